//! Jobs of one to four ranks on this machine, under Open MPI.

use std::process::{Command, Output};

use serde_json::Value;

use crate::support::*;

/// A number of ranks, and their arguments.
type Job<'a> = (usize, &'a str);

fn mpirun(desk: &Desk, jobs: &[Job]) -> Output {
    let jobs: Vec<_> = jobs.iter().map(|(ranks, args)| format!("-n {ranks} {} {args}", program())).collect();
    launcher(desk, &jobs.join(" : ")).output().unwrap()
}

/// Runs a shell line on each of three ranks. In it, `$0` is the program.
fn mpirun_shell(desk: &Desk, line: &str) -> Output {
    launcher(desk, "-n 3 bash -o pipefail -c").args([line, &program()]).output().unwrap()
}

/// A job that hangs is ended, and fails.
fn launcher(desk: &Desk, args: &str) -> Command {
    let mut command = desk.command("timeout", &format!("100 mpirun --oversubscribe {args}"));
    let settings = [
        ("ALLOW_RUN_AS_ROOT", "1"),
        ("ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("MCA_btl", "self,vader"),
        ("MCA_pml", "ob1"),
        ("MCA_mpi_yield_when_idle", "1"),
    ];
    command.envs(settings.map(|(name, value)| (format!("OMPI_{name}"), value)));
    command
}

#[test]
fn any_number_of_ranks_gives_the_same_bits() {
    let desk = Desk::new();
    for (shape, options) in [
        (&[70, 131][..], "--fused-steps 16 --steps 37"),
        (&[5, 9], "--steps 150 --dtype f32"),
        (&[301], "--fused-steps 5 --steps 37"),
        (&[14, 5, 9], "--fused-steps 3 --steps 10"),
    ] {
        let save = if shape.len() == 1 { npy } else { fortran_npy };
        desk.write("in.npy", save(shape, &random(shape.iter().product())));
        for boundary in ["fixed", "insulated", "periodic"] {
            let args = format!("heat --input in.npy --output out.npy --png out.png --boundary {boundary} {options}");
            let alone = desk.json(&args);
            let files = [desk.read("out.npy"), desk.read("out.png")];
            let sums = [1, 2, 3, 4].map(|ranks| {
                desk.write("out.npy", "earlier");
                let found: Value =
                    serde_json::from_str(&printed(mpirun(&desk, &[(ranks, &format!("{args} --json"))]))).unwrap();
                assert!(files == [desk.read("out.npy"), desk.read("out.png")], "{shape:?}, {boundary}, {ranks} ranks");
                assert_eq!(
                    [&found["ranks"], &found["min"], &found["max"]],
                    [&ranks.into(), &alone["min"], &alone["max"]]
                );
                ["sum", "sum_squares", "l2"].map(|key| (found[key].as_f64().unwrap(), alone[key].as_f64().unwrap()))
            });
            assert!(sums.iter().all(|sum| *sum == sums[0]), "{sums:?}");
            assert!(sums[0].iter().all(|(split, whole)| (split / whole - 1.0).abs() < 1e-6), "{sums:?}");
        }
    }
}

#[test]
fn materials_sides_and_convergence_are_the_same_across_ranks() {
    let desk = Desk::new();
    desk.write("k.npy", fortran_npy(&[13, 5, 9], &random(13 * 5 * 9)));
    for sides in ["--front flux:3 --back convective:1,5 --west fixed:7", "--front periodic --back periodic"] {
        let args = format!("heat --conductivity k.npy --source k.npy {sides} --until 0.01 --fused-steps 2 --print");
        let field = |output: Output| {
            let notes = String::from_utf8_lossy(&output.stderr).into_owned();
            (notes.lines().find(|line| line.starts_with("converged")).unwrap().to_owned(), printed(output))
        };
        assert_eq!(field(mpirun(&desk, &[(3, &args)])), field(desk.run(&args)));
    }
    desk.write("k.npy", npy(&[9, 3], &[vec![1.0; 18], vec![2.0; 9]].concat()));
    assert_refused(mpirun(&desk, &[(3, "heat --conductivity k.npy --dt 1")]), &["largest", "0.125"]);
}

#[test]
fn the_leader_prints_every_slab() {
    let (desk, args) = (Desk::new(), "heat --size 5x5 --steps 2 --print");
    assert_eq!(printed(mpirun(&desk, &[(3, args)])), printed(desk.run(args)));
    let split: Value = serde_json::from_str(&printed(mpirun(&desk, &[(3, &format!("{args} --json"))]))).unwrap();
    assert_eq!(split["field"], desk.json(args)["field"]);
}

#[test]
fn a_failure_on_one_rank_is_one_message_and_spares_the_output() {
    let desk = Desk::new();
    desk.write("out.npy", "earlier");
    desk.write("in.npy", npy(&[6, 2], &[vec![0.0; 11], vec![f64::NAN]].concat()));
    desk.write("huge.npy", npy(&[9, 3], &[vec![0.0; 21], vec![f64::MAX; 6]].concat()));
    let good = "heat --size 8x8 --output out.npy";
    let cases: [(&[Job], &[&str]); 7] = [
        (&[(3, "heat --input in.npy --output out.npy")], &["rank 2", "[5, 1] is NaN"]),
        (&[(4, "heat --size 3x9 --output out.npy")], &["too small for 4 ranks"]),
        (&[(3, "heat --size 2 --output out.npy")], &["each needs a cell"]),
        (&[(2, "heat --output nowhere/out.npy")], &["rank 0", "cannot write"]),
        (&[(3, "heat --input huge.npy --steps 99999999999 --output out.npy")], &["overflowed"]),
        (&[(2, "heat --output out.npy --png ./out.npy")], &["overwrite"]),
        (&[(1, good), (1, &format!("{good} --device gpu:99"))], &["rank 1"]),
    ];
    for (jobs, words) in cases {
        let output = mpirun(&desk, jobs);
        assert_eq!(String::from_utf8_lossy(&output.stderr).matches("gridstride: ").count(), 1, "{output:?}");
        assert_refused(output, words);
        assert_eq!((desk.read("out.npy"), desk.names().len()), (b"earlier".to_vec(), 3));
    }
}

#[test]
fn the_leader_writes_every_slab_to_a_stream() {
    let (desk, args) = (Desk::new(), "heat --size 7x5 --steps 9 --output");
    printed(desk.run(&format!("{args} alone.npy")));
    let streamed = mpirun(&desk, &[(3, &format!("{args} /dev/stdout"))]);
    assert!(streamed.status.success() && streamed.stdout == desk.read("alone.npy"), "{streamed:?}");
}

#[test]
fn a_closed_pipe_ends_every_rank_unless_files_are_due() {
    let desk = Desk::new();
    for options in ["", "--json", "--every 1"] {
        printed(mpirun_shell(&desk, &format!("$0 {LONG_RUN} {options} | true")));
    }
    let unread = mpirun_shell(&desk, &format!("$0 {LONG_RUN} --output /dev/stdout | true"));
    assert_refused(unread, &["cannot write /dev/stdout"]);

    let args = "heat --size 300x300 --steps 9 --print --output";
    printed(desk.run(&format!("{args} alone.npy")));
    printed(mpirun_shell(&desk, &format!("$0 {args} split.npy | true")));
    assert!(desk.read("split.npy") == desk.read("alone.npy"));
}
