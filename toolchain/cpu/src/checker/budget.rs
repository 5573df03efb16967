//! Keeps the checker's memory within what the process may have, since a failed allocation aborts.

use crate::FaultKind;
use crate::fault::Finding;

/// Each time this much more is in use, the system is asked whether there is room for `HEADROOM`.
const STEP: usize = 1 << 20;
/// Covers what is allocated until the next step, and the report.
const HEADROOM: usize = 16 << 20;

pub(super) struct Budget {
    used: usize,
    next_step: usize,
    limit: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { used: 0, next_step: STEP, limit }
    }

    /// Called before a small allocation of about `bytes`.
    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Result<(), Finding> {
        self.used += bytes;
        if self.used < self.next_step {
            return Ok(());
        }
        self.next_step = self.used + STEP;
        let has_room = std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(HEADROOM).is_ok();
        if has_room && self.used < self.limit { Ok(()) } else { Err(self.exhausted()) }
    }

    pub fn refund(&mut self, bytes: usize) {
        self.used -= bytes;
    }

    /// Takes the outcome of `try_reserve` on a collection that may be large, for an entry of `bytes`.
    pub fn grow<E>(&mut self, reserved: Result<(), E>, bytes: usize) -> Result<(), Finding> {
        reserved.map_err(|_| self.exhausted()).and_then(|()| self.spend(bytes))
    }

    fn exhausted(&self) -> Finding {
        let detail = format!(
            "the checker is out of memory, with {} MB of history: check a smaller problem",
            self.used.div_ceil(1_000_000)
        );
        Finding::new(FaultKind::Resources, detail)
    }
}
