//! Launches one kernel: directly at first, and through a graph on a stream that keeps launching it.
//!
//! A graph's launches never overlap, so each stream has a graph of its own.

use std::ffi::c_void;

use smallvec::SmallVec;
use weft_abi::gpu;
use weft_abi::program::KernelInfo;
use weft_runtime::sync::BlockingMutex;

use crate::driver::{Current, Function, Graph, Grid, Outcome, Stream, StreamId};

/// Making a graph takes about as long as it saves in this many launches.
const DIRECT_LAUNCHES: u32 = 64;
/// Past this many streams, the one that came first is forgotten.
const STREAMS: usize = 16;

pub struct Launcher {
    pub function: Function,
    routes: BlockingMutex<Vec<Route>>,
}

struct Route {
    stream: StreamId,
    direct_launches: u32,
    graph: Option<Graph>,
    /// What the graph is set to.
    shape: Option<(Grid, gpu::Launch)>,
    args: Vec<u8>,
}

/// One driver launch.
pub struct Call<'a> {
    pub info: &'a KernelInfo,
    pub grid: Grid,
    pub record: gpu::Launch,
    pub args: &'a [u8],
}

impl Call<'_> {
    /// The addresses of the parameters that [`gpu`] describes.
    fn parameters(&self) -> SmallVec<[*const c_void; 16]> {
        let slots = self.info.args.iter().map(|arg| self.args[arg.offset as usize..].as_ptr().cast());
        [(&raw const self.record).cast()].into_iter().chain(slots).collect()
    }
}

impl Launcher {
    pub fn new(function: Function) -> Self {
        Self { function, routes: BlockingMutex::default() }
    }

    /// # Safety
    /// `call` must be of this kernel, whose module must outlive `self`. The memory that the launch touches must live
    /// until the stream has passed it.
    pub unsafe fn launch(&self, current: &Current, stream: &Stream, call: &Call) -> Outcome {
        // A launch blocks while its stream is full, which must not hold up another stream.
        if let Some(mut routes) = self.routes.try_lock() {
            let route = Route::find(&mut routes, stream.id());
            // SAFETY: the caller's promise.
            unsafe {
                if let Some(graph) = route.prepare(current, self.function, call) {
                    return graph.launch(current, stream);
                }
            }
        }
        // SAFETY: the caller's promise.
        unsafe { stream.launch(current, self.function, call.grid, &call.parameters()) }
    }
}

impl Route {
    fn find(routes: &mut Vec<Self>, stream: StreamId) -> &mut Self {
        let index = routes.iter().position(|route| route.stream == stream).unwrap_or_else(|| {
            if routes.len() == STREAMS {
                routes.remove(0);
            }
            routes.push(Self { stream, direct_launches: 0, graph: None, shape: None, args: Vec::new() });
            routes.len() - 1
        });
        &mut routes[index]
    }

    /// The graph, set for this launch. Without one the launch goes directly, and reports whatever was wrong with it.
    ///
    /// # Safety
    /// As for [`Graph::new`].
    unsafe fn prepare(&mut self, current: &Current, function: Function, call: &Call) -> Option<&mut Graph> {
        if let Some(graph) = &mut self.graph {
            // An update costs much of what the graph saves.
            if self.shape == Some((call.grid, call.record)) && self.args == call.args {
                return self.graph.as_mut();
            }
            // SAFETY: the caller's promise.
            if unsafe { graph.update(current, function, call.grid, &call.parameters()) }.is_err() {
                self.graph = None;
            }
        } else if self.direct_launches < DIRECT_LAUNCHES {
            self.direct_launches += 1;
            return None;
        } else {
            self.direct_launches = 0;
            // SAFETY: the caller's promise.
            self.graph = unsafe { Graph::new(current, function, call.grid, &call.parameters()) }.ok();
        }
        self.shape = Some((call.grid, call.record));
        call.args.clone_into(&mut self.args);
        self.graph.as_mut()
    }
}
