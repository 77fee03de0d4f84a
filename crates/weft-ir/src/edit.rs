//! Changes to functions that several transforms make.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Block, Builder, Module, Slot, Type, Value};

/// A function with the parameters and attributes of `like`, then `extra` parameters, and no body.
pub fn declare_like(module: &Module, like: Value, extra: &[Type]) -> Value {
    let params = [&like.value_type().params(), extra].concat();
    let function = module.add_function("", Type::function(like.value_type().result(), &params));
    for slot in (0..like.params().len() as u32).map(Slot::Param).chain([Slot::Function]) {
        function.copy_attributes(slot, like, slot);
    }
    function
}

/// Erases `old`, which nothing calls, and gives `new` its name and debug information.
pub fn succeed(old: Value, new: Value) {
    let name = old.name();
    new.set_metadata("dbg", old.metadata("dbg"));
    old.erase();
    new.set_name(&name);
}

/// Copies `blocks`, in which definitions precede uses, into `function`, and adds what became of each value to `map`.
///
/// Phis lose their edges from other blocks.
pub fn copy_blocks(blocks: &[Block], function: Value, map: &mut FxHashMap<Value, Value>) -> Vec<Block> {
    let copies: Vec<_> = blocks.iter().map(|_| function.append_block("")).collect();
    map.extend(blocks.iter().zip(&copies).map(|(block, copy)| (block.as_value(), copy.as_value())));
    let mut phis = Vec::new();
    for (block, &copy) in blocks.iter().zip(&copies) {
        let build = Builder::at_end(copy);
        for inst in block.instructions() {
            let new = if inst.is(LLVMPHI) { build.phi(inst.ty(), &[]) } else { build.copy(inst) };
            if inst.is(LLVMPHI) {
                phis.push((inst, new));
            } else {
                for index in 0..new.operand_count() {
                    map.get(&new.operand(index)).inspect(|&&operand| new.set_operand(index, operand));
                }
            }
            map.insert(inst, new);
        }
    }
    for (old, new) in phis {
        for (value, from) in old.incoming() {
            if let Some(from) = map.get(&from.as_value()).and_then(|from| from.as_block()) {
                new.add_incoming(map.get(&value).copied().unwrap_or(value), from);
            }
        }
    }
    copies
}

pub fn copy_function(module: &Module, function: Value) -> Value {
    let copy = declare_like(module, function, &[]);
    let blocks = crate::cfg::reverse_post_order(function.entry(), Block::successors);
    copy_blocks(&blocks, copy, &mut function.params().into_iter().zip(copy.params()).collect());
    copy
}

/// Gives `function` a new entry block, which holds its `alloca`s and has no terminator yet.
pub fn prepend_entry(function: Value) -> Block {
    let old = function.entry();
    let entry = function.append_block("");
    entry.move_before(old);
    let build = Builder::at_end(entry);
    old.instructions().into_iter().filter(|inst| inst.is(LLVMAlloca)).for_each(|alloca| build.move_here(alloca));
    entry
}

/// A stack variable of `function`.
pub fn variable(function: Value, ty: Type) -> Value {
    let build = Builder::at_start(function.entry());
    build.locate(None);
    build.alloca(ty)
}

/// Makes each return in `blocks` a branch to `to`, and gives the blocks that had one.
pub fn redirect_returns(blocks: &[Block], to: Block) -> Vec<Block> {
    let returns: Vec<_> = blocks.iter().filter_map(|block| block.terminator()).filter(|end| end.is(LLVMRet)).collect();
    let redirect = |end: Value| {
        let block = Builder::before(end).br(to).block();
        end.erase();
        block
    };
    returns.into_iter().map(redirect).collect()
}

/// A loop that runs at least once, with `index` counting up from zero.
pub struct CountedLoop {
    pub index: Value,
    header: Block,
}

impl CountedLoop {
    /// Leaves `build` in the loop's first block.
    pub fn open(build: &Builder, index_type: Type) -> Self {
        let (before, start) = (build.block(), index_type.zero());
        let header = before.function().append_block("");
        header.move_after(before);
        build.br(header);
        build.seek_end(header);
        Self { index: build.phi(index_type, &[(start, before)]), header }
    }

    /// Repeats while the index is below `end`, and leaves `build` after the loop.
    pub fn close(self, build: &Builder, end: Value) {
        let step = end.ty().const_int(1);
        let (latch, next) = (build.block(), build.add(self.index, step).set_no_wrap(true, true));
        let after = latch.function().append_block("");
        after.move_after(latch);
        self.index.add_incoming(next, latch);
        build.cond_br(build.icmp(LLVMIntULT, next, end), self.header, after);
        build.seek_end(after);
    }
}

/// Metadata for a loop's last branch.
pub fn never_unroll() -> Value {
    Value::md_loop(&[Value::md_node(&[Value::md_string("llvm.loop.unroll.disable")])])
}

/// Tells LLVM how often each side of `branch` is taken.
pub fn weigh(branch: Value, [taken, other]: [i32; 2]) {
    let weights = [Value::md_string("branch_weights"), Value::i32(taken), Value::i32(other)];
    branch.set_metadata("prof", Some(Value::md_node(&weights)));
}

/// Makes LLVM's `always-inline` take every call of `function`.
pub fn force_inlining(function: Value) {
    for holder in function.calls().into_iter().chain([function]) {
        holder.remove_attribute(Slot::Function, "noinline");
    }
    function.add_attribute(Slot::Function, Attribute::flag("alwaysinline"));
}

/// The given functions, and all that call them, directly or not.
pub fn with_callers(functions: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
    let (mut pending, mut found) = (Vec::from_iter(functions), FxHashSet::default());
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(function.calls().into_iter().map(Value::function));
        }
    }
    found
}

/// Each use: the user, the operand's index, and the instruction before which the value is needed.
pub fn uses(value: Value) -> Vec<(Value, u32, Value)> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    for user in value.users().into_iter().filter(|&user| seen.insert(user)) {
        let incoming = if user.is(LLVMPHI) { user.incoming() } else { Vec::new() };
        for index in (0..user.operand_count()).filter(|&index| user.operand(index) == value) {
            let at = incoming.get(index as usize).and_then(|(_, from)| from.terminator());
            found.push((user, index, at.unwrap_or(user)));
        }
    }
    found
}
