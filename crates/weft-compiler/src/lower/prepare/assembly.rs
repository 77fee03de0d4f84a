//! Replaces `asm` statements that have no instructions, which programs use as fences for the optimiser.
//!
//! Such a statement gives each output the input that is tied to it. What it forbids stays forbidden: memory accesses
//! do not cross one that names memory, and floating-point operations are not merged across its operands.

use weft_builtins::Device;
use weft_llvm::names::*;
use weft_llvm::{Builder, Layout, Module, Type, Value};

pub fn remove_empty(module: &Module, device: Device) {
    for call in module.functions().into_iter().flat_map(Value::instructions) {
        if let Some((_, constraints)) = call.inline_assembly().filter(|(template, _)| is_empty(template)) {
            replace(call, &Operands::of(call, &constraints), module.layout(), device);
        }
    }
}

/// Whether a template has only blanks, separators and comments.
fn is_empty(mut template: &str) -> bool {
    loop {
        template = template.trim_start_matches(|c: char| c.is_whitespace() || c == ';');
        let comments = [("//", "\n"), ("#", "\n"), ("/*", "*/")];
        let Some((_, end)) = comments.into_iter().find(|(start, _)| template.starts_with(start)) else {
            return template.is_empty();
        };
        template = template.split_once(end).map_or("", |(_, rest)| rest);
    }
}

struct Output {
    /// Where it goes, unless it is part of the call's result.
    address: Option<Value>,
    tied_input: Option<Value>,
}

struct Operands {
    outputs: Vec<Output>,
    names_memory: bool,
}

impl Operands {
    /// LLVM lists outputs (`=`), then inputs, then clobbers (`~`). A `*` marks an address, and a number the output
    /// that an input is tied to. Inputs and addresses are the call's arguments.
    fn of(call: Value, constraints: &str) -> Self {
        let (mut args, mut outputs) = (call.args().into_iter(), Vec::new());
        for constraint in constraints.split(',').filter(|constraint| !constraint.starts_with('~')) {
            if constraint.starts_with('=') {
                let address = constraint.contains('*').then(|| args.next()).flatten();
                outputs.push(Output { address, tied_input: None });
                continue;
            }
            let input = args.next();
            let tie = constraint.trim_start_matches('%').split('|').find_map(|choice| choice.parse::<usize>().ok());
            if let Some(output) = tie.and_then(|index| outputs.get_mut(index)) {
                output.tied_input = input;
            }
        }
        Self { outputs, names_memory: constraints.contains('*') || constraints.contains("~{memory}") }
    }
}

fn replace(call: Value, operands: &Operands, layout: Layout, device: Device) {
    let build = Builder::before(call);
    let mut results = Vec::new();
    for output in &operands.outputs {
        match (output.address, output.tied_input) {
            (Some(address), Some(input)) => _ = build.store(input, address).set_alignment(1),
            (Some(_), None) => {}
            (None, input) => results.push(input),
        }
    }
    if operands.names_memory {
        fence_memory(&build, device);
    }
    // An output that nothing sets may be anything, but must be the same in every variant.
    let result = |input: Option<Value>, ty: Type| {
        input.map_or(ty.zero(), |input| fence_value(&build, reinterpret(&build, layout, input, ty), device))
    };
    match results[..] {
        [] => call.erase(),
        [only] => call.replace_and_erase(result(only, call.ty())),
        _ => {
            let members: Vec<_> =
                results.iter().zip(call.ty().fields()).map(|(&input, ty)| result(input, ty)).collect();
            call.replace_and_erase(build.aggregate(call.ty(), members));
        }
    }
}

fn fence_memory(build: &Builder, device: Device) {
    match device {
        Device::Cpu => build.fence(LLVMAtomicOrderingAcquireRelease).set_sync_scope("singlethread"),
        // A card's narrowest fence still costs an instruction.
        Device::Gpu => build.inline_asm(Type::void(), "", "~{memory}", &[], true),
    };
}

/// Only floating-point results can depend on what the optimiser sees. The CPU's back end fuses a sum only with a
/// product that is its direct operand, and reassociates nothing.
fn fence_value(build: &Builder, value: Value, device: Device) -> Value {
    match (device, value.ty()) {
        (Device::Gpu, ty) if ty == Type::float() => build.inline_asm(ty, "", "=f,0", &[value], false),
        (Device::Gpu, ty) if ty == Type::double() => build.inline_asm(ty, "", "=d,0", &[value], false),
        (_, ty) if ty.scalar().is_float() => build.freeze(value),
        _ => value,
    }
}

/// The bits of `value` as another type, as if both were in one register.
fn reinterpret(build: &Builder, layout: Layout, value: Value, to: Type) -> Value {
    if value.ty() == to {
        return value;
    }
    let room = Type::structure(&[to, value.ty()], false);
    let memory = Builder::at_start(build.block().function().entry()).alloca(room).set_alignment(layout.align(room));
    build.store(to.zero(), memory);
    build.store(value, memory);
    build.load(to, memory)
}
