//! `gridstride new`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::args::{NewArgs, Origin};
use crate::output::Report;

/// Each file of a project but its manifest.
const FILES: [(&str, &str); 5] = [
    ("build.rs", include_str!("../template/build.rs")),
    ("src/kernels.rs", include_str!("../template/kernels.rs")),
    ("src/main.rs", include_str!("../template/main.rs")),
    ("rust-toolchain.toml", include_str!("../template/toolchain.toml")),
    (".gitignore", "/target\n"),
];

/// Where a checkout has the crates that the manifest names.
const CRATES: [&str; 4] = ["", "toolchain/std", "toolchain/builder", "toolchain/find-cuda"];

/// Cargo refuses a program with one of these names.
const TAKEN_NAMES: [&str; 4] = ["build", "deps", "examples", "incremental"];

pub fn run(args: &NewArgs) -> Result<Report> {
    let (folder, shown) = (&args.folder, args.folder.display());
    ensure!(
        folder.components().collect::<PathBuf>().symlink_metadata().is_err(),
        "{shown} already exists, and was left as it is"
    );
    let name = package_name(folder)?;
    let manifest = manifest(&name, &args.origin)?;
    let files: Vec<(&str, &str)> = [("Cargo.toml", &*manifest)].into_iter().chain(FILES).collect();

    let cannot = || format!("cannot make {shown}");
    folder.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::create_dir(folder)).with_context(cannot)?;
    let written = files.iter().try_for_each(|(file, text)| {
        let file = folder.join(file);
        file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, text))
    });
    // Half a project would be in the way of a second try.
    written.inspect_err(|_| _ = fs::remove_dir_all(folder)).with_context(cannot)?;
    Ok(Report {
        text: format!("Made the project `{name}` in {shown}. There, try `cargo run` and `cargo test`.\n"),
        json: json!({ "folder": shown.to_string(), "name": name }),
    })
}

/// The folder's name, changed as little as cargo needs.
fn package_name(folder: &Path) -> Result<String> {
    let given = folder.file_name().with_context(|| format!("{} does not end in a name", folder.display()))?;
    let given = given.to_string_lossy().to_lowercase();
    let words = given.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    let is_fit = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !TAKEN_NAMES.contains(&&*name)
        && name.split(['-', '_']).next() != Some("gridstride");
    Ok(if is_fit { name } else { format!("my-{name}").trim_end_matches('-').to_owned() })
}

fn manifest(name: &str, origin: &Origin) -> Result<String> {
    let sources = match (&origin.path, &origin.git) {
        (Some(checkout), _) => {
            let shown = checkout.display();
            let whole = fs::canonicalize(checkout).with_context(|| format!("cannot find the checkout {shown}"))?;
            let folders = CRATES.map(|folder| whole.join(folder).components().collect::<PathBuf>());
            let is_checkout = folders.iter().all(|folder| folder.join("Cargo.toml").is_file());
            ensure!(is_checkout, "{shown} is not the top folder of a gridstride checkout");
            ensure!(whole.to_str().is_some(), "cargo needs a path in Unicode, and {} is not", whole.display());
            folders.map(|folder| ("path", folder.display().to_string()))
        }
        (None, url) => {
            let url = url.as_deref().unwrap_or_default().trim();
            ensure!(
                url.contains("://"),
                "cargo needs a whole URL, such as https://host/path, ssh://git@host/path or file:///path, and `{url}` is not one"
            );
            CRATES.map(|_| ("git", url.to_owned()))
        }
    };
    // A string in JSON is one in TOML too.
    let [library, std, builder, finder] = sources.map(|(key, place)| format!("{key} = {}", json!(place)));
    Ok(format!(
        include_str!("../template/manifest.toml"),
        name = name,
        library = library,
        std = std,
        builder = builder,
        finder = finder
    ))
}
