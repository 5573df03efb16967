//! `gridstride new`. CI also builds and runs the project.

use crate::support::{Desk, assert_refused};

/// A stand-in, since a packed test has no checkout beside it.
fn desk_with_checkout(name: &str) -> Desk {
    let desk = Desk::new();
    for folder in ["", "toolchain/std", "toolchain/builder", "toolchain/find-cuda"] {
        std::fs::create_dir_all(desk.path(name).join(folder)).unwrap();
        std::fs::write(desk.path(name).join(folder).join("Cargo.toml"), "").unwrap();
    }
    desk
}

fn manifest(desk: &Desk, folder: &str) -> String {
    String::from_utf8(desk.read(&format!("{folder}/Cargo.toml"))).unwrap()
}

#[test]
#[cfg(unix)]
fn a_project_finds_its_checkout_from_anywhere() {
    let desk = desk_with_checkout("o'ur\"clone");
    assert_eq!(desk.json("--device gpu:99 new far/down/solver/ --path o'ur\"clone/")["name"], "solver");
    let whole = desk.path("").canonicalize().unwrap().display().to_string();
    let expected = format!(r#"gridstride-std = {{ path = "{whole}/o'ur\"clone/toolchain/std" }}"#);
    assert!(manifest(&desk, "far/down/solver").contains(&expected));
    assert_eq!(std::fs::read_dir(desk.path("far/down/solver/src")).unwrap().count(), 2);
}

#[test]
fn any_folder_gives_a_name_that_cargo_takes() {
    let desk = Desk::new();
    for (folder, name) in [
        ("Heat_2D.v2", "heat_2d-v2"),
        ("3d", "my-3d"),
        ("build", "my-build"),
        ("热", "my"),
        ("gridstride", "my-gridstride"),
    ] {
        assert_eq!(desk.json(&format!("new {folder} --git file:///repository"))["name"], name);
        assert_eq!(manifest(&desk, folder).matches(r#"{ git = "file:///repository" }"#).count(), 4);
    }
}

#[test]
fn a_refusal_changes_nothing() {
    let desk = desk_with_checkout("clone");
    desk.write("file", "kept");
    std::fs::create_dir(desk.path("empty")).unwrap();
    for (args, words) in [
        ("new clone --path clone", "clone already exists"),
        ("new empty --path clone", "empty already exists"),
        ("new file/ --path clone", "already exists"),
        ("new . --path clone", "already exists"),
        ("new file/below --path clone", "cannot make file/below"),
        ("new a/b --path nowhere", "cannot find the checkout nowhere"),
        ("new a/b --path clone/toolchain/std", "not the top folder"),
        ("new a/b --git git@host:path", "ssh://git@host/path"),
        ("new a/b", "--path <CHECKOUT>|--git <URL>"),
        ("new a/b --path clone --git file:///repository", "cannot be used with"),
    ] {
        assert_refused(desk.run(args), &[words]);
    }
    assert_eq!(desk.names(), ["clone", "empty", "file"]);
    assert_eq!((desk.read("file"), desk.read("clone/Cargo.toml")), (b"kept".to_vec(), vec![]));
    assert_eq!(std::fs::read_dir(desk.path("empty")).unwrap().count(), 0);
}
