//! Copies of runs and rectangles of bytes.

use std::ptr::null_mut;

use cust::stream::Stream;
use cust::sys::{self, CUmemorytype};

use super::{Outcome, check};

/// The driver's limit on a rectangle's pitch, rounded down.
const MAX_PITCH: usize = 1 << 30;

/// One end of a copy.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub address: usize,
    /// The bytes from one row to the next.
    pub pitch: usize,
    pub on_host: bool,
}

/// A copy of `rows` runs of bytes.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub from: Place,
    pub to: Place,
    pub row_bytes: usize,
    pub rows: usize,
}

impl Transfer {
    /// The same copy, in pieces whose pitches the driver accepts. A single run may come with any pitch.
    pub(super) fn rectangles(self) -> impl Iterator<Item = Self> {
        let fits = self.rows > 1 && self.from.pitch.max(self.to.pitch) <= MAX_PITCH;
        let runs = (0..if fits { 0 } else { self.rows }).flat_map(move |row| {
            (0..self.row_bytes).step_by(MAX_PITCH).map(move |start| {
                let row_bytes = MAX_PITCH.min(self.row_bytes - start);
                let moved = |place: Place| Place {
                    address: place.address + row * place.pitch + start,
                    pitch: row_bytes,
                    ..place
                };
                Self { from: moved(self.from), to: moved(self.to), row_bytes, rows: 1 }
            })
        });
        fits.then_some(self).into_iter().chain(runs)
    }
}

pub(super) fn describe(&Transfer { from, to, row_bytes, rows }: &Transfer) -> sys::CUDA_MEMCPY3D {
    let kind = |place: Place| match place.on_host {
        true => CUmemorytype::CU_MEMORYTYPE_HOST,
        false => CUmemorytype::CU_MEMORYTYPE_DEVICE,
    };
    sys::CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: kind(from),
        srcHost: from.address as _,
        srcDevice: from.address as _,
        srcArray: null_mut(),
        reserved0: null_mut(),
        srcPitch: from.pitch,
        srcHeight: rows,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: kind(to),
        dstHost: to.address as _,
        dstDevice: to.address as _,
        dstArray: null_mut(),
        reserved1: null_mut(),
        dstPitch: to.pitch,
        dstHeight: rows,
        WidthInBytes: row_bytes,
        Height: rows,
        Depth: 1,
    }
}

/// Queues a copy.
///
/// # Safety
/// Both places must be valid for the rows, and stay so until the stream has done the copy.
pub(crate) unsafe fn copy(stream: &Stream, transfer: &Transfer) -> Outcome {
    let (stream, Transfer { from, to, row_bytes, rows }) = (stream.as_inner(), *transfer);
    // SAFETY: the caller's condition.
    unsafe {
        if rows > 1 {
            return transfer
                .rectangles()
                .try_for_each(|rectangle| check(sys::cuMemcpy3DAsync_v2(&describe(&rectangle), stream)));
        }
        check(match (from.on_host, to.on_host) {
            (true, _) => sys::cuMemcpyHtoDAsync_v2(to.address as _, from.address as _, row_bytes, stream),
            (_, true) => sys::cuMemcpyDtoHAsync_v2(to.address as _, from.address as _, row_bytes, stream),
            _ => sys::cuMemcpyDtoDAsync_v2(to.address as _, from.address as _, row_bytes, stream),
        })
    }
}
