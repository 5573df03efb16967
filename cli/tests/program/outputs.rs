//! Nothing is lost when a run or a write goes wrong.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::*;

#[test]
fn a_path_that_cannot_be_written_is_found_before_the_run() {
    let desk = Desk::new();
    for flag in ["--output", "--png", "--every 9 --frames"] {
        desk.refuses(&format!("{LONG_RUN} {flag} nowhere/x.png"), &["cannot write", "nowhere"]);
    }
    for folder in [".", "new/", "new/.", "nowhere/../x"] {
        desk.refuses(&format!("{LONG_RUN} --output {folder}"), &["folder"]);
    }
    desk.refuses("study reduce --svg nowhere/x.svg", &["cannot write"]);
    assert!(desk.names().is_empty());

    printed(desk.shell("mkdir f-00000000018.npy && ln -s circle circle"));
    desk.refuses(&format!("{LONG_RUN} --every 9 --frames f.npy"), &["f-00000000018.npy", "folder"]);
    desk.refuses(&format!("{LONG_RUN} --output circle"), &["cannot write circle"]);
}

#[test]
fn a_failed_write_leaves_the_earlier_file() {
    let desk = Desk::new();
    let earlier = npy(&[100, 100], &random(10_000));
    desk.write("x.npy", &earlier);
    let limited =
        desk.shell("trap '' XFSZ; ulimit -f 20; exec $0 heat --device cpu --steps 1 --input x.npy --output x.npy");
    assert_refused(limited, &["cannot write x.npy"]);
    assert_eq!((desk.names(), desk.read("x.npy")), (vec!["x.npy".to_owned()], earlier));
}

#[cfg(target_os = "linux")]
#[test]
fn neither_output_is_replaced_if_the_other_fails() {
    let desk = Desk::new();
    desk.write("x", "earlier");
    for outputs in ["--output x --png /dev/full", "--output /dev/full --png x"] {
        desk.refuses(&format!("heat --size 3x3 {outputs}"), &["cannot write /dev/full"]);
        assert_eq!((desk.names(), desk.read("x")), (vec!["x".to_owned()], b"earlier".to_vec()));
    }
}

#[test]
fn an_interrupt_leaves_whole_files_and_no_draft() {
    let desk = Desk::new();
    desk.write("x.npy", "earlier");
    let mut command = desk.command(&program(), &format!("{LONG_RUN} --output x.npy --every 1 --frames f.npy"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let start = Instant::now();
    while desk.names().len() < 5 && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(5));
    }
    printed(desk.shell(&format!("kill -TERM {}", child.id())));
    assert!(!child.wait().unwrap().success());
    assert_eq!(desk.read("x.npy"), b"earlier");
    let mut frames = desk.names();
    frames.retain(|name| name != "x.npy");
    assert!(
        frames.len() >= 3 && frames.iter().all(|name| name.starts_with("f-") && desk.read(name).len() == 80_128),
        "{frames:?}"
    );
}

#[test]
fn links_and_pipes() {
    let desk = Desk::new();
    printed(desk.shell("ln -s real.npy link.npy && $0 heat --size 3x3 --output link.npy && test -L link.npy"));
    assert_eq!(printed(desk.shell("cat real.npy | $0 reduce /dev/stdin")), printed(desk.run("reduce real.npy")));
    printed(desk.shell("mkfifo pipe; cat pipe > copy.npy & $0 heat --size 3x3 --output pipe && wait && test -p pipe"));
    assert_eq!(desk.read("copy.npy"), desk.read("real.npy"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_memory_cap_is_met_with_a_message() {
    let capped = Desk::new().shell("ulimit -v 1048576; exec $0 heat --device cpu --size 9000x9000");
    assert_refused(capped, &["out of memory"]);
    printed(Desk::new().shell("ulimit -v 1048576; exec $0 heat --device cpu --size 3000x3000 --steps 1"));
}
