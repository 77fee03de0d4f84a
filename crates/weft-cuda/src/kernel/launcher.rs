//! Launches one kernel: directly at first, and through a graph on a stream that keeps launching it.
//!
//! A graph's launches never overlap, so each stream has a graph of its own.

use std::ffi::c_void;

use weft_runtime::sync::Mutex;

use crate::driver::{Current, Function, Graph, Grid, Outcome, Stream, StreamId};

/// Making a graph takes about as long as it saves in this many launches.
const DIRECT_LAUNCHES: u32 = 64;
/// Past this many streams, the one that came first is forgotten.
const STREAMS: usize = 16;

pub struct Launcher {
    pub function: Function,
    routes: Mutex<Vec<Route>>,
}

struct Route {
    stream: StreamId,
    direct_launches: u32,
    graph: Option<Graph>,
}

impl Launcher {
    pub fn new(function: Function) -> Self {
        Self { function, routes: Mutex::default() }
    }

    /// # Safety
    /// As for [`Stream::launch`], and the function's module must outlive `self`.
    pub unsafe fn launch(&self, current: &Current, stream: &Stream, grid: Grid, values: &[*const c_void]) -> Outcome {
        // A launch blocks while its stream is full, which must not hold up another stream.
        if let Some(mut routes) = self.routes.try_lock() {
            let route = Route::find(&mut routes, stream.id());
            // SAFETY: the caller's promise.
            unsafe {
                if let Some(graph) = route.prepare(current, self.function, grid, values) {
                    return graph.launch(current, stream);
                }
            }
        }
        // SAFETY: the caller's promise.
        unsafe { stream.launch(current, self.function, grid, values) }
    }
}

impl Route {
    fn find(routes: &mut Vec<Self>, stream: StreamId) -> &mut Self {
        let index = routes.iter().position(|route| route.stream == stream).unwrap_or_else(|| {
            if routes.len() == STREAMS {
                routes.remove(0);
            }
            routes.push(Self { stream, direct_launches: 0, graph: None });
            routes.len() - 1
        });
        &mut routes[index]
    }

    /// The graph, set for this launch. Without one the launch goes directly, and reports whatever was wrong with it.
    ///
    /// # Safety
    /// As for [`Graph::new`].
    unsafe fn prepare(
        &mut self,
        current: &Current,
        function: Function,
        grid: Grid,
        values: &[*const c_void],
    ) -> Option<&mut Graph> {
        if let Some(graph) = &mut self.graph {
            // SAFETY: the caller's promise.
            if unsafe { graph.update(current, function, grid, values) }.is_err() {
                self.graph = None;
            }
        } else if self.direct_launches < DIRECT_LAUNCHES {
            self.direct_launches += 1;
        } else {
            self.direct_launches = 0;
            // SAFETY: the caller's promise.
            self.graph = unsafe { Graph::new(current, function, grid, values) }.ok();
        }
        self.graph.as_mut()
    }
}
