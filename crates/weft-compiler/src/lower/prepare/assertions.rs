//! Makes a failed assertion report itself, and end its work-item.
//!
//! What follows an assertion may crash where it does not hold, and the report would be lost. So each function that
//! can fail takes the address of a flag, and each caller returns when it finds that set.

use weft_ir::edit;
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Slot, Type, Value, space};

use crate::lower::{call_graph, calls_of, printf};
use crate::spirv::marks::ASSERTION_FAILED;
use crate::{Error, Result, portable};

const MESSAGE: &str = "%s:%d: %s: global id: [%lu,%lu,%lu], local id: [%lu,%lu,%lu] Assertion `%s` failed.\n";

pub fn lower(module: &Module) -> Result<()> {
    let failures = calls_of(module, ASSERTION_FAILED);
    let fallible = call_graph::with_callers(failures.iter().map(|call| call.function()));
    let flags: Vec<_> = fallible.into_iter().map(|function| give_flag(module, function)).collect();
    let flag_of = |inst: Value| {
        let found = flags.iter().find(|flag| flag.function() == inst.function());
        *found.expect("each caller of a fallible function is fallible")
    };
    for call in failures {
        report(module, call, flag_of(call))?;
    }
    if let Some(declaration) = module.function(ASSERTION_FAILED).filter(|f| f.is_declaration() && !f.is_used()) {
        declaration.erase();
    }
    for callee in flags.iter().filter(|flag| flag.is_argument()).map(|flag| flag.function()) {
        for call in callee.calls() {
            call.set_operand(callee.params().len() as u32 - 1, flag_of(call));
            return_if_set(call, flag_of(call));
        }
    }
    Ok(())
}

/// Gives the address of the flag: a new last parameter, whose arguments are still null, or a kernel's own variable.
fn give_flag(module: &Module, function: Value) -> Value {
    let calls = function.calls();
    let only_called =
        calls.len() == function.users().len() && calls.iter().all(|call| call.called_type() == function.value_type());
    if portable::is_kernel(function) || calls.is_empty() || !only_called {
        let flag = edit::variable(function, Type::i8());
        Builder::after(flag).store(Type::i8().zero(), flag);
        return flag;
    }
    let address = Type::ptr(space::PRIVATE);
    let extended = edit::declare_like(module, function, &[address]);
    extended.set_linkage(function.linkage());
    extended.take_body(function);
    function.params().into_iter().zip(extended.params()).for_each(|(old, new)| old.replace_uses(new));
    for call in calls {
        let args = call.args();
        let new = Builder::before(call).call(extended, &[&args[..], &[address.zero()]].concat());
        (0..args.len() as u32).map(Slot::Param).for_each(|slot| new.copy_attributes(slot, call, slot));
        call.replace_and_erase(new);
    }
    edit::succeed(function, extended);
    extended.param(extended.params().len() as u32 - 1)
}

fn report(module: &Module, call: Value, flag: Value) -> Result<()> {
    let args = call.args();
    let (&[expression, file, line, function, ref ids @ ..], 10, false) = (&args[..], args.len(), call.is_used()) else {
        return Err(Error::Program(format!("'{ASSERTION_FAILED}' is declared with the wrong type")));
    };
    let build = Builder::before(call);
    printf::report_failure(module, &build, MESSAGE, &[&[file, line, function], ids, &[expression]].concat());
    return_if_set(build.store(Type::i8().const_int(1), flag), flag);
    call.erase();
    Ok(())
}

fn return_if_set(after: Value, flag: Value) {
    let (function, rest) = (after.function(), after.block());
    let head = rest.split_off_head(after.next().expect("a block ends with a terminator"));
    let (exit, result) = (function.append_block(""), function.value_type().result());
    Builder::at_end(exit).ret((!result.is_void()).then(|| result.zero()));

    let branch = head.terminator().expect("the head branches to the rest");
    let build = Builder::before(branch);
    let is_set = build.icmp(LLVMIntNE, build.load(Type::i8(), flag), Type::i8().zero());
    edit::weigh(build.cond_br(is_set, exit, rest), [1, 1000]);
    branch.erase();
}
