use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// Packed tests are told where the program is.
pub fn program() -> String {
    std::env::var("GRIDSTRIDE_PROGRAM").unwrap_or_else(|_| env!("CARGO_BIN_EXE_gridstride").to_owned())
}

/// It would take hours.
#[cfg(unix)]
pub const LONG_RUN: &str = "heat --size 100x100 --steps 99999999999";

/// An empty folder to run in.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, program: &str, args: &str) -> Command {
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, args: &str) -> Output {
        self.command(&program(), args).output().unwrap()
    }

    /// Runs a shell line, in which `$0` is the program.
    #[cfg(unix)]
    pub fn shell(&self, line: &str) -> Output {
        self.command("sh", "-c").args([line, &program()]).output().unwrap()
    }

    /// The same, but it ends a line that would run for hours, with a status that fails the test.
    #[cfg(target_os = "linux")]
    pub fn guarded_shell(&self, line: &str) -> Command {
        let mut command = self.command("timeout", "100 sh -c");
        command.args([line, &program()]);
        command
    }

    #[track_caller]
    pub fn json(&self, args: &str) -> Value {
        serde_json::from_str(&printed(self.run(&format!("{args} --json")))).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, args: &str, words: &[&str]) {
        assert_refused(self.run(args), words);
    }
}

#[track_caller]
pub fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn assert_refused(output: Output, words: &[&str]) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{:?}: {message}", output.status);
    assert!(words.iter().all(|word| message.contains(word)), "`{message}` should have {words:?}");
}

/// A file in format `version`, with the fields written as in Python.
pub fn npy_with(version: u8, descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}   \n");
    let length = &(header.len() as u32).to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}

pub fn tuple(shape: &[usize]) -> String {
    format!("({})", shape.iter().map(|len| format!("{len}, ")).collect::<String>())
}

pub fn npy(shape: &[usize], values: &[f64]) -> Vec<u8> {
    npy_with(1, "'<f8'", "False", &tuple(shape), bytemuck::cast_slice(values))
}

/// The same array of two or three dimensions, in Fortran order.
pub fn fortran_npy(shape: &[usize], values: &[f64]) -> Vec<u8> {
    let (planes, cols) = (shape[0], shape[shape.len() - 1]);
    let rows = values.len() / planes / cols;
    let stored: Vec<f64> =
        (0..values.len()).map(|i| values[(i % planes * rows + i / planes % rows) * cols + i / planes / rows]).collect();
    npy_with(1, "'<f8'", "True", &tuple(shape), bytemuck::cast_slice(&stored))
}

pub fn random(len: usize) -> Vec<f64> {
    (0..len).map(|i| gridstride::reference::random(1, i)).collect()
}
