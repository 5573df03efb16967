//! What the host knows of each kernel for the matrix product, to choose among them.

use cuda_std::launch::{Kernel, Ptr, PtrMut, Value};

use crate::matmul::{Shape, Sizes};

/// One kernel, and what it asks of a product.
pub struct Multiplier<T> {
    /// `(shape, alpha, a, b, beta, c)`.
    #[allow(clippy::type_complexity, reason = "it is named once")]
    pub kernel: fn() -> Kernel<(Value<Shape>, Value<T>, Ptr<T>, Ptr<T>, Value<T>, PtrMut<T>)>,
    /// Those of its blocks.
    pub sizes: Sizes,
    /// The elements in a packet of A, and of B.
    pub packets: [usize; 2],
    /// Those of a staged kernel, which its launch provides. The others have none.
    pub stages: usize,
    /// About the TFLOP/s that it reaches on an H100.
    pub speed: usize,
}

impl<T> Multiplier<T> {
    /// Whether it can take a product of operands at these addresses.
    pub fn takes(&self, shape: &Shape, addresses: [usize; 2]) -> bool {
        let is_staged = self.stages > 0;
        let takes_side = |side: usize| {
            let (strides, lines, packet) = (shape.strides[side], shape.lines[side], self.packets[side]);
            let (run, pitch) = if strides.run_along_k() { (shape.k, strides.line) } else { (lines, strides.k) };
            let has_packets = (run | pitch).is_multiple_of(packet) && addresses[side].is_multiple_of(16);
            // A copy cannot take a packet apart, as one that runs along k must be.
            let suits_copies = lines >= self.sizes.tile[side] && (packet == 1 || !strides.run_along_k());
            (packet == 1 || has_packets) && (!is_staged || suits_copies)
        };
        takes_side(0) && takes_side(1) && (!is_staged || (1..=u32::MAX as usize).contains(&shape.k))
    }
}
