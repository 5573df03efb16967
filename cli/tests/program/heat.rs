use gridstride::{Boundary, reference};
use serde_json::json;

use crate::support::*;

#[test]
fn the_5x5_plate() {
    let desk = Desk::new();
    let plate = "100 100 100 100 100\n0 28 32 28 0\n0 4 4 4 0\n0 0 0 0 0\n0 0 0 0 0\n";
    for size in ["5x5", "5X5 --dtype f32", "5×5 --device cpu"] {
        assert_eq!(printed(desk.run(&format!("heat --size {size} --steps 2 --print"))), plate);
    }
    let found = desk.json("heat --size 5x5 --steps 2 --print");
    assert_eq!([&found["sum"], &found["sum_squares"], &found["min"], &found["max"]], [600.0, 52_640.0, 0.0, 100.0]);
    assert_eq!((&found["steps"], &found["field"][1]), (&json!(2), &json!([0.0, 28.0, 32.0, 28.0, 0.0])));
}

#[test]
fn files_match_the_reference_in_every_dimension() {
    let desk = Desk::new();
    let boundaries = [("fixed", Boundary::Fixed), ("insulated", Boundary::Insulated), ("periodic", Boundary::Periodic)];
    for (shape, r) in [(&[333][..], 0.2), (&[21, 131], 0.2), (&[5, 6, 7], 0.1)] {
        for (name, boundary) in boundaries {
            let field = random(shape.iter().product());
            desk.write("plate.npy", npy(shape, &field));
            // The input is also the output, and the second run resumes the first.
            for steps in [7, 4] {
                desk.json(&format!(
                    "heat --input plate.npy --output plate.npy --png plate.png --steps {steps} --boundary {name}"
                ));
            }
            let (written, expected) =
                (desk.read("plate.npy"), reference::heat(&field, shape, boundary, r, 11).unwrap());
            assert_eq!(&written[128..], bytemuck::cast_slice::<f64, u8>(&expected));
        }
    }
}

#[test]
fn only_scalars_come_back() {
    let found = Desk::new().json("heat --size 200x300 --steps 25 --every 10");
    assert_eq!(found["bytes_to_device"], 300 * 8);
    assert!(found["bytes_to_host"].as_u64().unwrap() < 400);
    assert_eq!(found["history"].as_array().unwrap().iter().map(|row| &row["step"]).collect::<Vec<_>>(), [10, 20]);
}

#[test]
fn pictures_and_frames() {
    let desk = Desk::new();
    desk.json("heat --size 30x40 --steps 20 --every 10 --frames f.png --png last.png");
    desk.json("heat --size 30x40 --steps 20 --every 20 --frames f.npy --output last.npy");
    assert_eq!(desk.names(), ["f-00.npy", "f-00.png", "f-10.png", "f-20.npy", "f-20.png", "last.npy", "last.png"]);
    assert_eq!(desk.read("f-20.npy"), desk.read("last.npy"));
    let mut reader = png::Decoder::new(std::io::Cursor::new(desk.read("last.png"))).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut pixels).unwrap().width as usize;
    let brightness = |y: usize| pixels[3 * (y * width + 300)..][..3].iter().map(|&value| u32::from(value)).sum::<u32>();
    assert!(brightness(25) > 600 && brightness(400) < 20, "the top should be hot, and the bottom cold");
    desk.refuses("heat --every 5 --frames frames", &[".png or .npy"]);
}

#[test]
fn unstable_steps_are_refused_with_the_largest_stable_one() {
    let desk = Desk::new();
    assert_eq!(desk.json("heat --size 5x5 --steps 1 --alpha 1 --dx 1 --dt 0.25")["r"], 0.25);
    assert_eq!(desk.json("heat --size 5x5 --steps 1 --alpha 0.3 --dx 0.3 --dt 0.075")["r"], 0.25);
    for step in
        ["--alpha 1 --dx 1 --dt 0.26", "--dt NaN", "--dt -1", "--r 0.26", "--r nan", "--r 0.250000001 --dtype f32"]
    {
        desk.refuses(&format!("heat --size 5x5 {step}"), &["unstable", "0.25"]);
    }
    desk.refuses("heat --size 5x5x5 --alpha 2 --dx 3 --dt 0.8", &["3D", "0.75"]);
    desk.refuses("heat --dt 0.1 --dx 0", &["--dx"]);
}

#[test]
fn bad_fields_are_refused() {
    let desk = Desk::new();
    for size in ["0x5", "5x", "2x2x2x2", "five", "99999999999999999999"] {
        desk.refuses(&format!("heat --size {size}"), &["512x512"]);
    }
    desk.refuses("heat --size 4000000x4000000", &["out of memory"]);
    desk.refuses("heat --size 9999999999x9999999999", &["more cells"]);
    let cases: [(&[usize], &[f64], &str); 4] = [
        (&[2, 2], &[0.0, 0.0, f64::NAN, 0.0], "[1, 0] is NaN"),
        (&[1], &[1e300], "infinite as f32"),
        (&[], &[1.0], "has 0"),
        (&[3, 0], &[], "empty"),
    ];
    for (shape, values, words) in cases {
        desk.write("in.npy", npy(shape, values));
        desk.refuses("heat --input in.npy --dtype f32", &[words]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_field_of_many_small_lists_is_printed_in_little_memory() {
    let desk = Desk::new();
    let line = "ulimit -d 200000; RAYON_NUM_THREADS=2 $0 heat --size 1100000x1x1 --steps 0 --device cpu --print --json";
    let text = printed(desk.shell(line));
    let field = format!(r#","field":[[[100.0]],{}[[0.0]]],"bytes"#, "[[0.0]],".repeat(1_099_998));
    assert!(text.contains(&field) && text.ends_with("}\n"));
}

#[test]
fn srun_s_tasks_do_not_each_run_the_job_and_a_batch_script_does() {
    let desk = Desk::new();
    let run = |variables: &str| {
        let variables = variables.split(' ').filter_map(|pair| pair.split_once('='));
        let variables = variables.map(|(name, value)| (format!("SLURM_{name}"), value));
        desk.command(&program(), "heat --size 4x4 --output out.npy").envs(variables).output().unwrap()
    };
    assert_refused(run("PROCID=0 NTASKS=4 STEP_ID=0 STEP_NUM_TASKS=4"), &["started as 4", "MPI"]);
    assert!(!run("PROCID=3 NTASKS=4").status.success() && desk.names().is_empty());
    for alone in ["PROCID=0 NTASKS=4", "PROCID=0 NTASKS=4 STEP_ID=4294967290", "PROCID=0 NTASKS=4 STEP_NUM_TASKS=1"] {
        printed(run(alone));
    }
}
