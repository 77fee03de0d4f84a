//! A CUDA graph of one kernel, which the driver launches in half the time of the kernel itself.

use std::ffi::c_void;
use std::ptr;

use super::api::{Handle, KernelNode, Outcome, call};
use super::{Context, Current, Function, Grid, Stream};

pub struct Graph {
    context: Context,
    /// The description, which must outlive `node`.
    graph: Handle,
    node: Handle,
    /// Null only while it is being made.
    executable: Handle,
}

fn describe(function: Function, grid: Grid, parameters: &[*const c_void]) -> KernelNode {
    let Grid { groups, threads, shared_memory } = grid;
    let (function, parameters) = (function.0, parameters.as_ptr());
    KernelNode { function, groups, threads, shared_memory, parameters, unused: [0; 3] }
}

impl Graph {
    /// # Safety
    /// `parameters` must point to a value for each of the function's parameters, and its module outlive the result.
    pub unsafe fn new(
        current: &Current,
        function: Function,
        grid: Grid,
        parameters: &[*const c_void],
    ) -> Outcome<Self> {
        let (api, kernel, mut graph) = (current.api, describe(function, grid, parameters), Handle(0));
        // SAFETY: the caller's promise; the driver copies the values, and stores to live handles.
        unsafe {
            call!(api, cuGraphCreate(&mut graph, 0))?;
            let mut this = Self { context: **current, graph, node: Handle(0), executable: Handle(0) };
            call!(api, cuGraphAddKernelNode_v2(&mut this.node, graph, ptr::null(), 0, &kernel))?;
            call!(api, cuGraphInstantiateWithFlags(&mut this.executable, graph, 0))?;
            Ok(this)
        }
    }

    /// Changes what later launches do. Those that are in a stream already keep their values.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn update(
        &mut self,
        current: &Current,
        function: Function,
        grid: Grid,
        parameters: &[*const c_void],
    ) -> Outcome {
        let kernel = describe(function, grid, parameters);
        // SAFETY: the caller's promise, and the handles are this value's own.
        unsafe { call!(current.api, cuGraphExecKernelNodeSetParams_v2(self.executable, self.node, &kernel)) }
    }

    /// The launch also waits for this graph's earlier ones, in whichever stream.
    ///
    /// # Safety
    /// The memory that the kernel touches must live until the stream has passed it.
    pub unsafe fn launch(&mut self, current: &Current, stream: &Stream) -> Outcome {
        // SAFETY: the caller's promise, and both handles are owned by live values.
        unsafe { call!(current.api, cuGraphLaunch(self.executable, stream.handle)) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handles are this value's own; the driver lets a launch in flight finish.
        self.context.release(|api| unsafe {
            if self.executable != Handle(0) {
                (api.cuGraphExecDestroy)(self.executable);
            }
            (api.cuGraphDestroy)(self.graph)
        });
    }
}
