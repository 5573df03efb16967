//! Shuffles, votes and warp barriers: lanes meet, swap values and go on.

use crate::Site;

pub(crate) const LANES: usize = 32;

/// What the lanes meet for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Barrier,
    Vote,
    Match,
    /// Whichever lanes have come to this place.
    RollCall(Site),
    Shuffle {
        bytes: usize,
    },
}

/// One lane's part in a meeting.
pub(crate) struct Exchange {
    pub purpose: Purpose,
    pub mask: u32,
    pub vote: bool,
    /// What it matches.
    pub key: u64,
    pub source_lane: u32,
    /// The value will be used even if its lane is not there.
    pub needs_source: bool,
    pub offered: *const u8,
    pub received: *mut u8,
    pub site: Site,
}

impl Exchange {
    pub fn new(purpose: Purpose, mask: u32, site: Site) -> Self {
        let (offered, received) = (std::ptr::null(), std::ptr::null_mut());
        Self { purpose, mask, vote: false, key: 0, source_lane: 0, needs_source: false, offered, received, site }
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.purpose == other.purpose && self.mask == other.mask
    }

    pub fn name(&self) -> &'static str {
        match self.purpose {
            Purpose::Barrier => "warp barrier",
            Purpose::Vote | Purpose::RollCall(_) => "vote",
            Purpose::Match => "match",
            Purpose::Shuffle { .. } => "shuffle",
        }
    }

    /// Takes the value that `source`, a lane at the same meeting, offers.
    pub fn receive(&self, source: &Self) {
        if let Purpose::Shuffle { bytes } = self.purpose {
            // SAFETY: both lanes are suspended in a shuffle of this size, with distinct slots.
            unsafe { std::ptr::copy_nonoverlapping(source.offered, self.received, bytes) };
        }
    }
}

/// The lanes whose bits are set, lowest first.
pub(crate) fn lanes(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
