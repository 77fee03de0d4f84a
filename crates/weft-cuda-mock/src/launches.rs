//! Modules, launches and graphs. A module's image is its PTX.

use std::ffi::{CStr, CString, c_char};
use std::sync::Arc;

use crate::cards::current;
use crate::kernels::{self, Body};
use crate::streams::Stream;
use crate::{Error, Outcome, export};

/// A module has one kernel, whose handle is the module's.
struct Module {
    name: String,
    parameter_sizes: Vec<usize>,
    registers: i32,
}

/// `CUDA_KERNEL_NODE_PARAMS_v2`.
#[repr(C)]
struct KernelNode {
    function: *const Module,
    _grid_and_shared_memory: [u32; 7],
    parameters: *const *const u8,
}

/// A kernel with its values.
#[derive(Clone)]
struct Launch(Body, Arc<[Vec<u8>]>);

/// Each node must depend on the one before it. A node's handle is its number, from 1.
type Graph = Vec<Launch>;

impl Module {
    fn parse(ptx: &str) -> Option<Self> {
        let (name, rest) = ptx.split_once(".entry ")?.1.split_once('(')?;
        let (parameters, rest) = rest.split_once(')')?;
        let size = |parameter: &str| {
            let bits = parameter
                .split_whitespace()
                .find_map(|word| word.strip_prefix('.')?.get(1..)?.parse::<usize>().ok())?;
            let count = parameter.split(['[', ']']).nth(1).map_or(Ok(1), str::parse).ok()?;
            Some(bits / 8 * count)
        };
        let limit = rest.split_once(".maxnreg ").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
        let parameter_sizes = parameters.split(',').map(size).collect::<Option<_>>()?;
        Some(Self { name: name.trim().into(), parameter_sizes, registers: limit.unwrap_or(64) })
    }

    /// # Safety
    /// `parameters` must point to a value for each of the kernel's.
    unsafe fn launch(&self, parameters: *const *const u8) -> Outcome<Launch> {
        // SAFETY: the caller's promise.
        let value = |(index, &size)| unsafe { std::slice::from_raw_parts(*parameters.add(index), size).to_vec() };
        let body = kernels::find(&self.name).ok_or(Error::NotSupported)?;
        Ok(Launch(body, self.parameter_sizes.iter().enumerate().map(value).collect()))
    }
}

impl Launch {
    fn add_to(self, stream: &Stream) -> Outcome {
        let card = stream.card;
        stream.add(move || _ = self.0(card, &self.1))
    }
}

export! {
    fn cuLinkCreate_v2(_count: u32, _options: usize, _values: usize, linker: *mut Box<CString>) { linker.write(Box::default()) }

    fn cuLinkAddData_v2(
        linker: &mut CString, _kind: u32, ptx: *const c_char, _size: usize, _name: usize, _count: u32, _options: usize,
        _values: usize,
    ) {
        *linker = CStr::from_ptr(ptx).into()
    }

    fn cuLinkComplete(linker: &CString, image: *mut *const c_char, size: *mut usize) {
        (*image, *size) = (linker.as_ptr(), linker.count_bytes() + 1)
    }

    fn cuLinkDestroy(_linker: Box<CString>) {}

    fn cuModuleLoadData(module: *mut Box<Module>, image: *const c_char) {
        current()?;
        module.write(Box::new(Module::parse(&CStr::from_ptr(image).to_string_lossy()).ok_or(Error::InvalidValue)?))
    }

    fn cuModuleUnload(_module: Box<Module>) {}

    fn cuModuleGetFunction(function: *mut *const Module, module: &Module, name: *const c_char) {
        *function = (CStr::from_ptr(name).to_bytes() == module.name.as_bytes()).then_some(module).ok_or(Error::NotFound)?
    }

    fn cuFuncGetAttribute(value: *mut i32, name: u32, function: &Module) {
        const NUM_REGS: u32 = 4;
        *value = if name == NUM_REGS { function.registers } else { 0 }
    }

    fn cuFuncSetAttribute(_function: &Module, _name: u32, _value: i32) {}

    fn cuLaunchKernel(
        function: &Module, _gx: u32, _gy: u32, _gz: u32, _tx: u32, _ty: u32, _tz: u32, _shared: u32, stream: &Stream,
        parameters: *const *const u8, _extra: usize,
    ) {
        function.launch(parameters)?.add_to(stream)?
    }

    fn cuGraphCreate(graph: *mut Box<Graph>, _flags: u32) { graph.write(Box::default()) }
    fn cuGraphDestroy(_graph: Box<Graph>) {}
    fn cuGraphExecDestroy(_graph: Box<Graph>) {}

    fn cuGraphAddKernelNode_v2(node: *mut usize, graph: &mut Graph, after: *const usize, count: usize, kernel: &KernelNode) {
        if !graph.is_empty() && (count != 1 || *after != graph.len()) {
            Err(Error::NotSupported)?;
        }
        graph.push((*kernel.function).launch(kernel.parameters)?);
        *node = graph.len()
    }

    fn cuGraphInstantiateWithFlags(executable: *mut Box<Graph>, graph: &Graph, _flags: u64) {
        executable.write(Box::new(graph.clone()))
    }

    fn cuGraphExecKernelNodeSetParams_v2(graph: &mut Graph, node: usize, kernel: &KernelNode) {
        graph[node - 1] = (*kernel.function).launch(kernel.parameters)?
    }

    fn cuGraphLaunch(graph: &Graph, stream: &Stream) { graph.iter().try_for_each(|launch| launch.clone().add_to(stream))? }
}
