//! The memory that a stream's reductions share, so that none of them allocates.

use gridstride_std::__private::SCRATCH_WORDS;

use crate::{Buffer, Device, Pod, Result, View};

/// Room for the largest result, an `ExactSum`.
const RESULT_WORDS: usize = 128;

pub(crate) struct Workspace {
    scratch: Buffer<u64>,
    result: Buffer<u64>,
}

impl Workspace {
    pub fn get<'a>(slot: &'a mut Option<Self>, device: &Device) -> Result<&'a Self> {
        let workspace = match slot.take() {
            Some(workspace) => workspace,
            None => Self { scratch: device.zeros(SCRATCH_WORDS)?, result: device.zeros(RESULT_WORDS)? },
        };
        Ok(slot.insert(workspace))
    }

    pub fn scratch(&self) -> View<'_, u64> {
        View::from(&self.scratch)
    }

    pub fn result<R: Pod>(&self) -> View<'_, R> {
        View::of(&self.result.allocation, 1)
    }
}
