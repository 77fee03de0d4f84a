//! A CUDA graph that runs kernels one after another. The driver launches a whole one in half the time of one kernel.

use std::ptr;

use super::api::{Handle, KernelNode, Outcome, call};
use super::{Context, Current, Grid, Launch, Stream};

/// It knows its launches, and so keeps their modules loaded.
pub struct Graph {
    context: Context,
    /// The description, which must outlive the nodes.
    graph: Handle,
    nodes: Vec<(Handle, Launch)>,
    /// Null only while it is being made.
    executable: Handle,
}

/// Lends `work` the description of a node that does `launch`.
fn describe<T>(launch: &Launch, work: impl FnOnce(&KernelNode) -> T) -> T {
    let Grid { groups, threads, shared_memory } = launch.grid;
    let (function, parameters) = (launch.kernel.function, launch.parameters());
    work(&KernelNode { function, groups, threads, shared_memory, parameters: parameters.as_ptr(), unused: [0; 3] })
}

impl Graph {
    pub fn new(current: &Current, launches: &[Launch]) -> Outcome<Self> {
        let (api, mut graph) = (current.api, Handle(0));
        // SAFETY: `graph` is live.
        unsafe { call!(api, cuGraphCreate(&mut graph, 0))? };
        let mut this = Self { context: **current, graph, nodes: Vec::new(), executable: Handle(0) };
        for launch in launches {
            let (mut node, previous) = (Handle(0), this.nodes.last().map(|(node, _)| node));
            let (after, count) = (previous.map_or(ptr::null(), ptr::from_ref), usize::from(previous.is_some()));
            // SAFETY: a launch has a value for each parameter, which the driver copies.
            describe(launch, |kernel| unsafe {
                call!(api, cuGraphAddKernelNode_v2(&mut node, graph, after, count, kernel))
            })?;
            this.nodes.push((node, launch.clone()));
        }
        // SAFETY: the graph is this value's own.
        unsafe { call!(api, cuGraphInstantiateWithFlags(&mut this.executable, graph, 0))? };
        Ok(this)
    }

    /// Whether it has the kernels of `launches`, in their order.
    pub fn fits(&self, launches: &[Launch]) -> bool {
        self.nodes.iter().map(|(_, own)| own.kernel.function).eq(launches.iter().map(|launch| launch.kernel.function))
    }

    /// Sets it to `launches`, which it [`Self::fits`]. Earlier runs that are in a stream keep their values.
    pub fn update(&mut self, current: &Current, launches: &[Launch]) -> Outcome {
        for ((node, own), launch) in self.nodes.iter_mut().zip(launches).filter(|((_, own), launch)| own != *launch) {
            // SAFETY: as in `new`, and the handles are this value's own.
            describe(launch, |kernel| unsafe {
                call!(current.api, cuGraphExecKernelNodeSetParams_v2(self.executable, *node, kernel))
            })?;
            own.clone_from(launch);
        }
        Ok(())
    }

    /// The run also waits for this graph's earlier ones, in whichever stream.
    ///
    /// # Safety
    /// As for [`Stream::launch`], for each launch.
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
