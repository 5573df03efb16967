//! The tuned matrix product.
//!
//! A block owns a tile of C, whose sums stay in its threads' registers, and walks along k a step at a time. While it
//! multiplies one step's tiles of A and B from shared memory, later ones are on their way there. A kernel pairs a way
//! to bring them with a [`Unit`] that multiplies:
//!
//! | | [`Lanes`] | [`TensorCores`] |
//! |---|---|---|
//! | [`carried`], through registers | any GPU and any shape | |
//! | [`staged`], by asynchronous copies | f32 on Hopper | f64 on Hopper |
//!
//! In all of them, each element is one chain of fused multiply-adds in the order of k.

pub mod carried;
mod lanes;
pub mod staged;
mod tensor_cores;
mod tile;

use cuda_std::shared::Shared;

pub use self::lanes::Lanes;
pub use self::tensor_cores::TensorCores;
use self::tile::Tile;
use crate::number::Float;

/// How A or B lies in memory. A *line* is a row of A or a column of B.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Strides {
    /// From one line to the next.
    pub line: usize,
    /// From one k to the next. One of the two is 1.
    pub k: usize,
}

impl Strides {
    /// Whether neighbours in memory are neighbours along k.
    #[inline(always)]
    pub fn run_along_k(&self) -> bool {
        self.k == 1
    }
}

/// The sizes of a product, and how its matrices lie.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shape {
    /// The rows and columns of C, which are the lines of A and of B. Neither is zero.
    pub lines: [usize; 2],
    /// The terms of each sum.
    pub k: usize,
    /// Those of A and of B.
    pub strides: [Strides; 2],
    /// From one row of C to the next.
    pub c_pitch: usize,
}

/// `c = alpha * a * b + beta * c`. `c` overlaps neither of the others.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Product<T> {
    pub shape: Shape,
    pub alpha: T,
    /// A and B.
    pub operands: [*const T; 2],
    pub beta: T,
    pub c: *mut T,
}

/// What the host must know of a kernel.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// The rows and columns of C that a block owns.
    pub tile: [usize; 2],
    /// The threads in a block.
    pub threads: usize,
    /// How much of k a step takes.
    pub k_step: usize,
    /// The elements of shared memory for one step's tile of A, and of B.
    pub rooms: [usize; 2],
}

impl Sizes {
    /// The shared memory for one step.
    pub const fn stage_len(&self) -> usize {
        self.rooms[0] + self.rooms[1]
    }

    /// The tiles down C and across it.
    #[inline(always)]
    pub fn tiles(&self, shape: &Shape) -> [usize; 2] {
        [shape.lines[0].div_ceil(self.tile[0]), shape.lines[1].div_ceil(self.tile[1])]
    }

    /// A block copies an operand's tile in slabs of so many lines, with a packet of `width` for each thread.
    const fn slab(&self, width: usize) -> usize {
        self.threads * width / self.k_step
    }

    /// The line and the k at which a thread's packet of a slab starts.
    #[inline(always)]
    fn packet_of(&self, rank: usize, width: usize, strides: Strides) -> [usize; 2] {
        let (along, across) = (self.k_step / width, self.slab(width) / width);
        if strides.run_along_k() {
            [rank / along, rank % along * width]
        } else {
            [rank % across * width, rank / across]
        }
    }
}

/// The part of a kernel that multiplies. An operand's `side` is 0 for A and 1 for B.
pub trait Unit<T: Float> {
    /// Those of its blocks.
    const SIZES: Sizes;
    /// A step is so many turns.
    const TURNS: usize;
    /// A thread's part of the tile.
    type Sums: bytemuck::Zeroable;
    /// What it reads of A and B for one turn.
    type Fragments: Copy;

    /// Where an element of an operand's tile lies in its room.
    fn slot(side: usize, strides: Strides, at: [usize; 2]) -> usize;

    /// The first line and k that a thread reads of an operand's tile.
    fn first_read(side: usize, rank: usize) -> [usize; 2];

    /// Reads a turn's fragments, given where the first of each lies.
    ///
    /// # Safety
    /// The tiles must have been written.
    unsafe fn read(shared: Shared<T>, firsts: [usize; 2], turn: usize) -> Self::Fragments;

    /// Adds a turn's products.
    ///
    /// # Safety
    /// The whole warp must call it.
    unsafe fn multiply(sums: &mut Self::Sums, fragments: Self::Fragments);

    /// Finishes the thread's elements of C.
    ///
    /// # Safety
    /// The tile must be this block's alone.
    unsafe fn store(sums: &Self::Sums, rank: usize, tile: &Tile<T>);
}

/// Where a thread's first fragments of A and of B lie in a stage.
#[inline(always)]
fn first_slots<T: Float, U: Unit<T>>(shape: &Shape, rank: usize) -> [usize; 2] {
    let [a, b] = shape.strides;
    [U::slot(0, a, U::first_read(0, rank)), U::SIZES.rooms[0] + U::slot(1, b, U::first_read(1, rank))]
}

/// An element of C, given its `old` value, which counts for nothing if `beta` is zero.
#[inline(always)]
pub(crate) fn finish<T: Float>(alpha: T, sum: T, beta: T, old: T) -> T {
    if beta == T::zeroed() { alpha * sum } else { alpha.mul_add(sum, beta * old) }
}
