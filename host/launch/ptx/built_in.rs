//! The built-in kernels' PTX.

use std::io;

use flate2::read::GzDecoder;
use gridstride_kernels::catalogue::{self, MODULE_WITH_CONSTANTS};
use gridstride_std::launch::Entry;

use crate::types::{Error, Result};

/// The PTX of one top-level module of the kernel crate.
pub(in crate::launch) struct Module {
    name: &'static str,
    pub gzipped: &'static [u8],
}

/// build.rs lists them.
static MODULES: &[Module] = &include!(concat!(env!("OUT_DIR"), "/modules.rs"));

impl Module {
    fn named(name: &str) -> Option<&'static Self> {
        MODULES.iter().find(|module| module.name == name)
    }

    pub fn of(entry: &Entry) -> Option<&'static Self> {
        Self::named(catalogue::module_of(entry)?)
    }

    pub fn with_constants() -> &'static Self {
        Self::named(MODULE_WITH_CONSTANTS).expect("it is one of the kernel crate's modules")
    }

    /// Then its kernels are compiled together, since they share those.
    pub fn has_constants(&self) -> bool {
        self.name == MODULE_WITH_CONSTANTS
    }

    pub fn text(&self) -> Result<String> {
        let text = io::read_to_string(GzDecoder::new(self.gzipped));
        text.map_err(|error| Error::Ptx(format!("the built-in PTX is damaged: {error}")))
    }
}
