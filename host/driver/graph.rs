//! CUDA graphs.

use std::ptr::null_mut;

use cust::context::Context;
use cust::stream::Stream;
use cust::sys::{self, CUresult};

use super::copy::describe;
use super::{Outcome, check};
use crate::backend::{Borrowed, Work};

/// An instantiated CUDA graph. It must be dropped with its context current.
pub(crate) struct Graph(sys::CUgraphExec);

// SAFETY: a handle may be used from any thread. Graphs are not thread-safe, so it is not `Sync`.
unsafe impl Send for Graph {}

/// A graph under construction, in which each node follows the last. Capturing a stream would be
/// shorter, but fails whenever another thread waits for the device.
struct Chain {
    graph: sys::CUgraph,
    last: Option<sys::CUgraphNode>,
}

impl Chain {
    /// `add` is given the place for the new node, the graph, and the nodes to follow with their count.
    fn push(
        &mut self,
        add: impl FnOnce(*mut sys::CUgraphNode, sys::CUgraph, *const sys::CUgraphNode, usize) -> CUresult,
    ) -> Outcome {
        let mut node = null_mut();
        let earlier = self.last.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        check(add(&mut node, self.graph, earlier, usize::from(self.last.is_some())))?;
        self.last = Some(node);
        Ok(())
    }

    fn push_work(&mut self, work: &Borrowed<'_>, context: sys::CUcontext) -> Outcome {
        match *work {
            Work::Launch { kernel, launch, params } => {
                let ([x, y, z], [width, height, depth]) = (launch.grid(), launch.block());
                let mut pointers = params.pointers();
                let node = sys::CUDA_KERNEL_NODE_PARAMS {
                    func: kernel.function().to_raw(),
                    gridDimX: x,
                    gridDimY: y,
                    gridDimZ: z,
                    blockDimX: width,
                    blockDimY: height,
                    blockDimZ: depth,
                    sharedMemBytes: launch.shared_bytes() as u32,
                    kernelParams: pointers.as_mut_ptr(),
                    extra: null_mut(),
                };
                // SAFETY: the driver copies the description and the parameters.
                self.push(|new, graph, earlier, count| unsafe {
                    sys::cuGraphAddKernelNode(new, graph, earlier, count, &node)
                })
            }
            Work::Copy(transfer) => transfer.rectangles().try_for_each(|rectangle| {
                let node = describe(&rectangle);
                // SAFETY: the driver copies the description.
                self.push(|new, graph, earlier, count| unsafe {
                    sys::cuGraphAddMemcpyNode(new, graph, earlier, count, &node, context)
                })
            }),
            Work::Zero { address, bytes } => {
                let node = sys::CUDA_MEMSET_NODE_PARAMS {
                    dst: address as u64,
                    pitch: 0,
                    value: 0,
                    elementSize: 1,
                    width: bytes,
                    height: 1,
                };
                // SAFETY: the driver copies the description.
                self.push(|new, graph, earlier, count| unsafe {
                    sys::cuGraphAddMemsetNode(new, graph, earlier, count, &node, context)
                })
            }
        }
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and what was instantiated from it does not depend on it.
        unsafe { sys::cuGraphDestroy(self.graph) };
    }
}

impl Graph {
    /// A graph that does `work` in order.
    pub fn new<'a>(mut work: impl Iterator<Item = Borrowed<'a>>, context: &Context) -> Outcome<Self> {
        let (mut graph, mut runnable) = (null_mut(), null_mut());
        // SAFETY: it writes one handle.
        check(unsafe { sys::cuGraphCreate(&mut graph, 0) })?;
        let mut chain = Chain { graph, last: None };
        work.try_for_each(|work| chain.push_work(&work, context.as_raw()))?;
        // SAFETY: it writes one handle, and is given no log.
        check(unsafe { sys::cuGraphInstantiate_v2(&mut runnable, graph, null_mut(), null_mut(), 0) })?;
        Ok(Self(runnable))
    }

    /// # Safety
    /// The memory and the modules that it uses must be alive until the stream has run it.
    pub unsafe fn launch(&mut self, stream: &Stream) -> Outcome {
        // SAFETY: the caller's condition.
        check(unsafe { sys::cuGraphLaunch(self.0, stream.as_inner()) })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handle is ours. The driver frees a running graph when it completes.
        unsafe { sys::cuGraphExecDestroy(self.0) };
    }
}
