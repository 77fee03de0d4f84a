//! Moves variables into a block whose address is known only at run time.
//!
//! A constant expression cannot hold such an address, so each one that mentions a moved variable becomes
//! instructions at the start of the function that uses it.

use std::collections::{HashMap, HashSet};

use weft_llvm::names::*;
use weft_llvm::{Builder, Layout, Type, Value};

/// The metadata on the address of a moved variable: its symbol and its size.
pub const VARIABLE_TAG: &str = "weft.variable";

/// Each variable with its offset in the block.
pub type Offsets = Vec<(Value, u64)>;

pub fn alignment(layout: Layout, variable: Value) -> u64 {
    variable.alignment().max(layout.align(variable.value_type())).into()
}

/// The instructions and variables that refer to `value`, directly or through constants.
pub fn holders(value: Value) -> Vec<Value> {
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![value]);
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|&user| seen.insert(user)) {
            if user.is_instruction() || user.is_variable() { found.push(user) } else { pending.push(user) }
        }
    }
    found
}

pub fn instructions_using(value: Value) -> impl Iterator<Item = Value> {
    holders(value).into_iter().filter(|holder| holder.is_instruction())
}

/// Rewrites all uses and erases the variables. `base` emits the address of the block.
pub fn run(layout: Layout, offsets: &Offsets, base: impl Fn(&Builder) -> Value) {
    let by_variable: HashMap<_, _> = offsets.iter().copied().collect();
    let (mut functions, mut seen) = (Vec::new(), HashSet::new());
    for &(variable, _) in offsets {
        functions.extend(instructions_using(variable).map(Value::function).filter(|&function| seen.insert(function)));
    }
    for function in functions {
        let instructions = function.instructions();
        // After the allocas, which the inliner expects in one run.
        let start = instructions.iter().find(|inst| !inst.is(LLVMAlloca)).expect("a block has a terminator");
        let build = Builder::before(*start);
        let mut rewriter = Rewriter { layout, offsets: &by_variable, base: base(&build), build, done: HashMap::new() };
        for inst in &instructions {
            for (operand, index) in inst.operands().into_iter().zip(0..) {
                rewriter.rewrite(operand).inspect(|&new| inst.set_operand(index, new));
            }
        }
        if function.metadata("dbg").is_some() {
            rewriter.show_to_debuggers(offsets, *start);
        }
    }
    for &(variable, _) in offsets {
        variable.forget_debug_name();
        variable.replace_and_erase(variable.ty().poison());
    }
}

struct Rewriter<'a> {
    layout: Layout,
    offsets: &'a HashMap<Value, u64>,
    build: Builder,
    base: Value,
    done: HashMap<Value, Option<Value>>,
}

impl Rewriter<'_> {
    /// `None` for a value that mentions no moved variable.
    fn rewrite(&mut self, value: Value) -> Option<Value> {
        let compound = matches!(
            value.kind(),
            LLVMConstantExprValueKind
                | LLVMConstantArrayValueKind
                | LLVMConstantStructValueKind
                | LLVMConstantVectorValueKind
        );
        if !compound && !value.is_variable() {
            return None;
        }
        if let Some(&known) = self.done.get(&value) {
            return known;
        }
        let new = if compound { self.rebuild(value) } else { self.address(value) };
        self.done.insert(value, new);
        new
    }

    /// Each moved variable that the function uses becomes one of its own, behind a pointer.
    fn show_to_debuggers(&self, offsets: &Offsets, start: Value) {
        for &(variable, _) in offsets {
            if let Some(&Some(address)) = self.done.get(&variable) {
                let slot = Builder::at_start(start.block()).alloca(address.ty());
                self.build.store(address, slot);
                variable.declare_through(slot, start);
            }
        }
    }

    fn address(&self, variable: Value) -> Option<Value> {
        let offset = Value::i64(*self.offsets.get(&variable)? as i64);
        let address = self.build.pointer_cast(self.build.inbounds_gep(Type::i8(), self.base, &[offset]), variable.ty());
        let size = Value::i64(self.layout.size(variable.value_type()) as i64);
        address.set_metadata(VARIABLE_TAG, Some(Value::md_node(&[Value::md_string(&variable.name()), size])));
        Some(address)
    }

    fn rebuild(&mut self, constant: Value) -> Option<Value> {
        let old = constant.operands();
        let new: Vec<_> = old.iter().map(|&operand| self.rewrite(operand).unwrap_or(operand)).collect();
        (new != old).then(|| match (constant.opcode(), new.as_slice()) {
            (None, _) => self.build.aggregate(constant.ty(), new.iter().copied()),
            (Some(LLVMGetElementPtr), _) => self.build.gep(constant.gep_source(), new[0], &new[1..]),
            (Some(LLVMExtractElement), _) => self.build.extract_element(new[0], new[1]),
            (Some(LLVMInsertElement), _) => self.build.insert_element(new[0], new[1], new[2]),
            (Some(cast), &[value]) => self.build.cast(cast, value, constant.ty()),
            (Some(binary @ (LLVMAdd | LLVMSub | LLVMXor)), &[a, b]) => self.build.binary(binary, a, b),
            (Some(other), _) => unreachable!("no front end makes a constant {other:?} of an address"),
        })
    }
}
