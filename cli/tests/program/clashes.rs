//! Two paths that lead to one file are refused before the run.

use crate::support::*;

/// A desk with the field `name`, after a shell line that makes links and folders.
fn desk_with(name: &str, setup: &str) -> Desk {
    let desk = Desk::new();
    desk.write(name, npy(&[4, 4], &random(16)));
    printed(desk.shell(setup));
    desk
}

/// The run is refused, and the folder is as it was.
#[track_caller]
fn assert_clash(desk: &Desk, args: &str, words: &[&str]) {
    let contents = || Vec::from_iter(desk.names().into_iter().map(|name| (std::fs::read(desk.path(&name)).ok(), name)));
    let before = contents();
    desk.refuses(&format!("heat {args}"), &[words, &["would overwrite"]].concat());
    assert_eq!(contents(), before);
}

#[test]
fn two_outputs_are_one_file_by_any_path() {
    let links = "mkdir -p sub/deep; ln -s . here; ln -s sub/deep deep; ln -s x link; ln -s ../link sub/chain";
    for existing in ["x", "unrelated"] {
        let desk = desk_with(existing, links);
        let absolute = desk.path("x");
        for path in ["x", "./x", "sub/../x", "here/x", "deep/../../x", "link", "sub/chain", absolute.to_str().unwrap()]
        {
            assert_clash(&desk, &format!("--output x --png {path}"), &["--output x", path]);
        }
        // After a link, `..` is the parent of its target.
        desk.json("heat --size 3x3 --output x --png deep/../x");
        assert!(desk.read("x").starts_with(b"\x93NUMPY") && desk.read("sub/x").starts_with(b"\x89PNG"));
    }
}

#[test]
fn only_the_output_may_replace_the_input() {
    let desk = desk_with("p-100.npy", "ln -s p-100.npy link; ln -s . here; ln -s p-100.npy q-050.png");
    for input in ["p-100.npy", "link", "here/p-100.npy"] {
        for output in ["--png p-100.npy", "--png link", "--frames p.npy", "--frames here/p.npy", "--frames q.png"] {
            assert_clash(&desk, &format!("--input {input} --steps 100 --every 50 {output}"), &["--input"]);
        }
    }
    let before = desk.read("p-100.npy");
    desk.json("heat --input link --output here/p-100.npy");
    assert_ne!(desk.read("p-100.npy"), before);
}

#[test]
fn any_of_very_many_frames_is_kept_from_other_files() {
    let desk = desk_with("f-50000000000000.npy", "ln -s f-70000000000000.png dangling");
    for other in [
        "f.npy --input f-50000000000000.npy",
        "f.npy --output f-00000000000000.npy",
        "f.npy --output ./f-99999999999999.npy",
        "f.png --png f-12345678901234.png",
        "f.png --output dangling",
    ] {
        assert_clash(&desk, &format!("--steps 99999999999999 --every 1 --frames {other}"), &["the frame f-"]);
    }
}

#[test]
fn frames_that_are_links_are_followed() {
    for target in ["out.npy", "f-00.npy", "f-20.npy"] {
        let desk = desk_with("in.npy", &format!("ln -s {target} f-10.npy"));
        assert_clash(&desk, "--steps 20 --every 10 --frames f.npy --output out.npy", &["f-10.npy", target]);
    }
}

#[test]
fn a_name_that_only_looks_like_a_frame_is_free() {
    for name in ["p-070.npy", "p-150.npy", "p-50.npy", "p-0050.npy", "p-+50.npy", "p-050.png", "sub/p-050.npy"] {
        let desk = desk_with("in.npy", &format!("mkdir sub; cp in.npy {name}"));
        desk.json(&format!("heat --input {name} --steps 120 --every 50 --frames p.npy"));
        assert_eq!(desk.read(name), desk.read("in.npy"));
    }
}

#[test]
fn replacing_a_hard_link_spares_the_others() {
    let desk = desk_with("in.npy", "ln in.npy p-1.npy; ln in.npy out; ln in.npy picture");
    let before = desk.read("in.npy");
    desk.json("heat --input in.npy --steps 1 --every 1 --frames p.npy --output out --png picture");
    assert_eq!((desk.read("in.npy"), desk.read("out")), (before, desk.read("p-1.npy")));
    assert!(desk.read("picture").starts_with(b"\x89PNG"));
}

#[test]
fn outputs_may_share_the_null_device_but_not_a_pipe() {
    let desk = desk_with("in.npy", "mkfifo pipe");
    printed(desk.shell("$0 heat --size 3x3 --output /dev/null --png /dev/null --json > /dev/null 2>&1"));
    desk.refuses("heat --output pipe --png ./pipe", &["same file"]);
}
