//! CUDA graphs.

use std::ffi::c_void;
use std::ptr::null_mut;

use cust::context::Context;
use cust::function::Function;
use cust::stream::Stream;
use cust::sys::{self, CUresult};

use super::copy::describe;
use super::{Outcome, Transfer, check};

/// An instantiated CUDA graph. It must be dropped with its context current.
pub(crate) struct Graph(sys::CUgraphExec);

// SAFETY: a handle may be used from any thread. Graphs are not thread-safe, so it is not `Sync`.
unsafe impl Send for Graph {}

/// A graph under construction, in which each node follows the last. Capturing a stream would be
/// shorter, but fails whenever another thread waits for the device.
pub(crate) struct Chain {
    context: sys::CUcontext,
    graph: sys::CUgraph,
    last: Option<sys::CUgraphNode>,
}

impl Chain {
    pub fn new(context: &Context) -> Outcome<Self> {
        let mut graph = null_mut();
        // SAFETY: it writes one handle.
        check(unsafe { sys::cuGraphCreate(&mut graph, 0) })?;
        Ok(Self { context: context.as_raw(), graph, last: None })
    }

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

    /// # Safety
    /// `params` must point to each of the function's parameters.
    pub unsafe fn push_launch(
        &mut self,
        function: &Function<'_>,
        [[x, y, z], [width, height, depth]]: [[u32; 3]; 2],
        shared_bytes: usize,
        params: &mut [*mut c_void],
    ) -> Outcome {
        let node = sys::CUDA_KERNEL_NODE_PARAMS {
            func: function.to_raw(),
            gridDimX: x,
            gridDimY: y,
            gridDimZ: z,
            blockDimX: width,
            blockDimY: height,
            blockDimZ: depth,
            sharedMemBytes: shared_bytes as u32,
            kernelParams: params.as_mut_ptr(),
            extra: null_mut(),
        };
        // SAFETY: the driver copies the description and the parameters.
        self.push(|new, graph, earlier, count| unsafe { sys::cuGraphAddKernelNode(new, graph, earlier, count, &node) })
    }

    /// Has the launch that was just pushed start no block until all of them can run.
    pub fn make_last_cooperative(&mut self) -> Outcome {
        let node = self.last.expect("a launch was pushed");
        let attribute = sys::CUkernelNodeAttrID::CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE;
        // Newer drivers take a larger union.
        let value = [sys::CUkernelNodeAttrValue { cooperative: 1 }; 4];
        // SAFETY: the driver copies the value.
        check(unsafe { sys::cuGraphKernelNodeSetAttribute(node, attribute, value.as_ptr()) })
    }

    pub fn push_copy(&mut self, transfer: Transfer) -> Outcome {
        transfer.rectangles().try_for_each(|rectangle| {
            let (node, context) = (describe(&rectangle), self.context);
            // SAFETY: the driver copies the description.
            self.push(|new, graph, earlier, count| unsafe {
                sys::cuGraphAddMemcpyNode(new, graph, earlier, count, &node, context)
            })
        })
    }

    pub fn push_zero(&mut self, address: usize, bytes: usize) -> Outcome {
        let (dst, context) = (address as u64, self.context);
        let node = sys::CUDA_MEMSET_NODE_PARAMS { dst, pitch: 0, value: 0, elementSize: 1, width: bytes, height: 1 };
        // SAFETY: the driver copies the description.
        self.push(|new, graph, earlier, count| unsafe {
            sys::cuGraphAddMemsetNode(new, graph, earlier, count, &node, context)
        })
    }

    pub fn instantiate(self) -> Outcome<Graph> {
        let mut runnable = null_mut();
        // SAFETY: it writes one handle, and is given no log.
        check(unsafe { sys::cuGraphInstantiate_v2(&mut runnable, self.graph, null_mut(), null_mut(), 0) })?;
        Ok(Graph(runnable))
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and what was instantiated from it does not depend on it.
        unsafe { sys::cuGraphDestroy(self.graph) };
    }
}

impl Graph {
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
