//! Turns each call through a pointer into a switch over direct calls of the functions that have its type.
//!
//! The whole program is known, and the SPIR-V reader has made each pointer a number. A function that itself calls
//! through pointers would seem to call itself, so it is copied for each set of functions that are running, and its
//! switches leave those out. A pointer that no case takes is invalid or recursive, and is reported as a failure.

use std::collections::{BTreeSet, HashMap, HashSet};

use weft_ir::edit;
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Slot, Type, Value};

use crate::lower::{call_graph, printf};
use crate::spirv::marks::FUNCTION_TABLE;
use crate::{Error, Result, portable};

/// Functions of one type that all call through pointers of that type need a copy for each of their subsets.
const MAX_COPIES: usize = 4096;

const FAILURE: &str = "a kernel called through a pointer that is recursive, or names no function of the program\n";

pub fn lower(module: &Module) -> Result<()> {
    let Some(table) = module.variable(FUNCTION_TABLE).and_then(Value::initializer) else { return Ok(()) };
    let has_indirect_call = |function: &Value| function.instructions().into_iter().any(is_indirect_call);
    let dispatching = call_graph::with_callers(module.functions().into_iter().filter(has_indirect_call));
    let mut copier = Copier {
        module,
        targets: targets(table),
        dispatching: dispatching.iter().copied().collect(),
        copies: HashMap::new(),
        pending: Vec::new(),
    };
    // The originals are left unused.
    copier.pending.extend(dispatching.into_iter().filter(|&f| portable::is_kernel(f)).map(|f| (f, Running::new())));
    while let Some((function, running)) = copier.pending.pop() {
        copier.resolve_calls(function, &running);
        if copier.copies.len() > MAX_COPIES {
            return Err(Error::Limit(format!(
                "calls through pointers are over the limit of {MAX_COPIES} copies of functions"
            )));
        }
    }
    Ok(())
}

fn is_indirect_call(inst: Value) -> bool {
    inst.is(LLVMCall) && inst.callee().is_none() && inst.inline_assembly().is_none()
}

/// Each defined function with its number, once, though several modules may list it.
fn targets(table: Value) -> Vec<(u64, Value)> {
    let row = |index| {
        let row = table.const_member(index)?;
        let is_callable = |f: &Value| f.is_function() && !f.is_declaration() && !portable::is_kernel(*f);
        Some((row.const_member(0)?.as_uint()?, row.const_member(1).filter(is_callable)?))
    };
    let mut targets: Vec<_> = (0..table.ty().count() as u32).filter_map(row).collect();
    targets.sort_by_key(|&(number, _)| number);
    targets.dedup_by_key(|&mut (number, _)| number);
    targets
}

/// The numbers of the functions that were entered through a pointer and have not returned.
type Running = BTreeSet<u64>;

struct Copier<'a> {
    module: &'a Module,
    targets: Vec<(u64, Value)>,
    /// The functions that call through a pointer, directly or not.
    dispatching: HashSet<Value>,
    copies: HashMap<(Value, Running), Value>,
    /// The functions whose calls are not yet resolved.
    pending: Vec<(Value, Running)>,
}

impl Copier<'_> {
    /// What to call in place of `function`.
    fn version(&mut self, function: Value, running: Running) -> Value {
        if !self.dispatching.contains(&function) || portable::is_kernel(function) {
            return function;
        }
        *self.copies.entry((function, running.clone())).or_insert_with(|| {
            let copy = edit::copy_function(self.module, function);
            copy.set_name(&function.name());
            copy.set_linkage(LLVMInternalLinkage);
            self.pending.push((copy, running));
            copy
        })
    }

    fn resolve_calls(&mut self, function: Value, running: &Running) {
        for inst in function.instructions() {
            if let Some(callee) = inst.callee() {
                inst.set_operand(inst.operand_count() - 1, self.version(callee, running.clone()));
            } else if is_indirect_call(inst) {
                let cases = self.cases(inst.called_type(), running);
                switch_over(self.module, inst, &cases);
            }
        }
    }

    fn cases(&mut self, ty: Type, running: &Running) -> Vec<(u64, Value)> {
        let mut cases = self.targets.clone();
        cases.retain(|(number, target)| target.value_type() == ty && !running.contains(number));
        for (number, target) in &mut cases {
            *target = self.version(*target, running.iter().copied().chain([*number]).collect());
        }
        cases
    }
}

fn switch_over(module: &Module, call: Value, cases: &[(u64, Value)]) {
    let (function, join, args) = (call.function(), call.block(), call.args());
    let branch = join.split_off_head(call).terminator().expect("the head branches to the rest");
    let (build, unknown) = (Builder::before(branch), function.append_block(""));
    let switch = build.switch(build.pointer_cast(call.called_value(), Type::i64()), unknown, &[]);
    branch.erase();

    let mut results = Vec::new();
    for &(number, callee) in cases {
        let block = function.append_block("");
        switch.add_case(Value::i64(number as i64), block);
        build.seek_end(block);
        let direct = build.call(callee, &args);
        (0..args.len() as u32).map(Slot::Param).for_each(|slot| direct.copy_attributes(slot, callee, slot));
        build.br(join);
        results.push((direct, block));
    }
    build.seek_end(unknown);
    printf::report_failure(module, &build, FAILURE, &[]);
    build.br(join);

    if !call.ty().is_void() {
        results.push((call.ty().zero(), unknown));
        call.replace_uses(Builder::before(call).phi(call.ty(), &results));
    }
    call.erase();
}
