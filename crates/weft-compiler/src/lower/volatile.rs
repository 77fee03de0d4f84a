//! Makes plain variables of the volatile ones that are set once.
//!
//! Programs for GPUs declare an index `volatile` to keep a compiler from spending registers on what follows from it.
//! Nothing can observe such a variable, yet it would hide each stride. One that is set again may be a delay, and stays.

use weft_llvm::Value;
use weft_llvm::names::*;

/// Comes before `zero-variables`, whose store would be a second one.
pub fn relax_constants(functions: &[Value]) {
    let variables = functions.iter().flat_map(|function| function.instructions()).filter(|inst| inst.is(LLVMAlloca));
    for variable in variables.filter(|variable| variable.allocated_type().is_int()) {
        let users: Vec<_> = variable.users().into_iter().filter(|&user| !weft_ir::effects::is_hint(user)).collect();
        let sets = |user: &&Value| user.is(LLVMStore) && user.operand(0) != variable;
        let stores = users.iter().filter(sets).count();
        if stores == 1 && stores + users.iter().filter(|user| user.is(LLVMLoad)).count() == users.len() {
            users.into_iter().for_each(|access| _ = access.set_volatile(false));
        }
    }
}
