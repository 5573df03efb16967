//! The builder, as far as it goes with no compiler at hand. build.rs has the rest.

use std::io;
use std::path::{Path, PathBuf};

use gridstride_builder::{CudaBuilder, CudaBuilderError, NvvmArch};

#[test]
fn a_missing_crate_is_an_error() {
    let builder = CudaBuilder::new(Path::new("no-such-crate"))
        .arch(NvvmArch::default())
        .build_args(&["--locked".to_owned()])
        .copy_to("no-such-crate/kernels.ptx")
        .target_dir("no-such-crate/target");
    let outcome: Result<PathBuf, CudaBuilderError> = builder.build();
    let Err(CudaBuilderError::CratePathDoesntExist(folder)) = outcome else { panic!("{outcome:?}") };
    assert!(folder.ends_with("no-such-crate"));
}

#[test]
fn architectures_have_their_numbers() {
    let all = [
        NvvmArch::Compute70,
        NvvmArch::Compute75,
        NvvmArch::Compute80,
        NvvmArch::Compute86,
        NvvmArch::Compute89,
        NvvmArch::Compute90,
    ];
    assert_eq!(all.map(|arch| arch as u32), [70, 75, 80, 86, 89, 90]);
    assert_eq!(NvvmArch::default(), NvvmArch::Compute70);
}

fn io_failure(error: CudaBuilderError) -> Option<(PathBuf, io::Error)> {
    if let CudaBuilderError::Io { path, source, .. } = error { Some((path, source)) } else { None }
}

#[test]
fn an_error_prints_its_message() {
    for error in [
        CudaBuilderError::CratePathDoesntExist(PathBuf::from("culprit")),
        CudaBuilderError::MissingRustSrc(PathBuf::from("culprit")),
        CudaBuilderError::UntestedCompiler(String::from("culprit")),
        CudaBuilderError::BuildFailed(String::from("culprit")),
        CudaBuilderError::UnresolvedSymbols(vec![String::from("culprit")]),
    ] {
        assert!(error.to_string().contains("culprit"));
        assert_eq!(format!("{error:?}"), error.to_string());
        assert!(io_failure(error).is_none());
    }
}
