//! The generations of GPUs, and which of them the compiler knows.

use crate::target::TRIPLE;
use crate::toolchain::ask_rustc;
use crate::{CudaBuilderError, warn};

// A variant's number is its compute capability, plus one of these for a suffix.
const FAMILY: isize = 1000;
const ALONE: isize = 2000;

macro_rules! architectures {
    ($($(#[$attribute:meta])? $name:ident = $number:expr, $doc:literal;)*) => {
        /// The oldest GPU generation that the PTX must run on. Without a suffix, it also runs on every later one.
        ///
        /// For one that the compiler lacks, the builder warns, and writes the PTX of the nearest older one.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum NvvmArch {
            $(#[doc = $doc] $(#[$attribute])? $name = $number,)*
        }

        const ALL: &[NvvmArch] = &[$(NvvmArch::$name),*];
    };
}

architectures! {
    #[default] Compute70 = 70, "Volta: V100.";
    Compute72 = 72, "Volta: Jetson Xavier.";
    Compute73 = 73, "A name with no GPU of its own.";
    Compute75 = 75, "Turing: T4, RTX 20.";
    Compute80 = 80, "Ampere: A100.";
    Compute86 = 86, "Ampere: RTX 30.";
    Compute87 = 87, "Ampere: Jetson Orin.";
    Compute88 = 88, "Ampere.";
    Compute89 = 89, "Ada: L4, RTX 40.";
    Compute90 = 90, "Hopper: H100.";
    Compute90a = 90 + ALONE, "Only 9.0.";
    Compute100 = 100, "Blackwell: B200.";
    Compute100f = 100 + FAMILY, "Only the family of 10.0.";
    Compute100a = 100 + ALONE, "Only 10.0.";
    Compute101 = 101, "Blackwell: Jetson Thor, before CUDA 13.";
    Compute101f = 101 + FAMILY, "Only the family of 10.1.";
    Compute101a = 101 + ALONE, "Only 10.1.";
    Compute103 = 103, "Blackwell: B300.";
    Compute103f = 103 + FAMILY, "Only the family of 10.3.";
    Compute103a = 103 + ALONE, "Only 10.3.";
    Compute110 = 110, "Blackwell: Jetson Thor.";
    Compute110f = 110 + FAMILY, "Only the family of 11.0.";
    Compute110a = 110 + ALONE, "Only 11.0.";
    Compute120 = 120, "Blackwell: RTX 50.";
    Compute120f = 120 + FAMILY, "Only the family of 12.0.";
    Compute120a = 120 + ALONE, "Only 12.0.";
    Compute121 = 121, "Blackwell: GB10.";
    Compute121f = 121 + FAMILY, "Only the family of 12.1.";
    Compute121a = 121 + ALONE, "Only 12.1.";
}

/// As the compiler knows it.
pub(crate) struct Processor {
    /// Such as `sm_90a`.
    pub name: String,
    pub capability: isize,
}

impl NvvmArch {
    fn capability(self) -> isize {
        self as isize % FAMILY
    }

    fn suffix(self) -> &'static str {
        ["", "f", "a"][(self as isize / FAMILY) as usize]
    }

    fn name(self, prefix: &str) -> String {
        format!("{prefix}_{}{}", self.capability(), self.suffix())
    }

    /// Whether all that is written for `other` works here.
    fn includes(self, other: Self) -> bool {
        let is_no_older = self.capability() >= other.capability();
        match other.suffix() {
            "" => is_no_older,
            "f" => is_no_older && !self.suffix().is_empty() && self.capability() / 10 == other.capability() / 10,
            _ => self == other,
        }
    }

    fn nearest_among(self, is_known: impl Fn(&str) -> bool) -> Self {
        let is_fit = |other: &&Self| self.includes(**other) && is_known(&other.name("sm"));
        ALL.iter().rfind(is_fit).copied().unwrap_or_default()
    }

    pub(crate) fn nearest_known(self) -> Result<Processor, CudaBuilderError> {
        let known = ask_rustc(&["--print=target-cpus", "--target", TRIPLE])?;
        let nearest = self.nearest_among(|name| known.split_whitespace().any(|word| word == name));
        if nearest != self {
            warn(&format!("This compiler lacks {}, so the PTX is for {}.", self.name("sm"), nearest.name("sm")));
        }
        Ok(Processor { name: nearest.name("sm"), capability: nearest.capability() })
    }

    /// What rust-cuda's kernels test with `#[cfg(target_feature = "compute_70")]`.
    pub(crate) fn cfg_flags(self) -> Vec<String> {
        let too_old_to_build_for = [50, 52, 53, 60, 61, 62].map(|capability| format!("compute_{capability}"));
        let included = ALL.iter().filter(|&&other| self.includes(other)).map(|other| other.name("compute"));
        too_old_to_build_for
            .into_iter()
            .chain(included)
            .map(|name| format!("--cfg=target_feature=\"{name}\""))
            .collect()
    }
}

#[test]
fn a_missing_architecture_gets_the_nearest_whose_code_runs_on_it() {
    use NvvmArch::*;
    let known = ["sm_70", "sm_72", "sm_90", "sm_90a", "sm_100", "sm_100f", "sm_100a"];
    let nearest = [Compute73, Compute90a, Compute103, Compute103a, Compute120a, Compute70]
        .map(|arch| arch.nearest_among(|name| known.contains(&name)));
    assert_eq!(nearest, [Compute72, Compute90a, Compute100, Compute100f, Compute100, Compute70]);
}
