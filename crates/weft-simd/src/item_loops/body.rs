//! Outlines one iteration of a loop, without its recurrences.

use rustc_hash::FxHashMap;
use weft_ir::{Primitive, edit};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Block, Builder, Module, Slot, Type, Value, space};

use super::counted::Counted;
use super::recurrences::{Chain, Recurrences};
use super::scratch::{Column, Scratch};

/// A function that runs one iteration.
pub struct Body {
    /// Takes the inputs, the scratch arrays, the number of the range's first iteration, and the range's length.
    pub function: Value,
    /// What the loop uses of the code before it.
    pub inputs: Vec<Value>,
    /// What became of each value.
    pub copies: FxHashMap<Value, Value>,
    pub scratch: Scratch,
    /// For each generator and each term, its values. For each phi among the accumulators' steps, the edge taken.
    pub columns: FxHashMap<Value, Column>,
    /// Whether an iteration changes any accumulator, unless all do.
    pub changes: Option<Column>,
}

impl Body {
    pub fn outline(module: &Module, counted: &Counted, recurrences: &Recurrences) -> Self {
        let (outer, inputs) = (counted.preheader.function(), counted.inputs());
        let extra = [Type::ptr(space::PRIVATE), Type::i32(), Type::i32()];
        let params: Vec<_> = inputs.iter().map(|input| input.ty()).chain(extra).collect();
        let function = module.add_function(&format!("{}.loop", outer.name()), Type::function(Type::void(), &params));
        function.copy_attributes(Slot::Function, outer, Slot::Function);
        // The kernel's own need not allow for the scratch arrays.
        function.remove_attribute(Slot::Function, "memory");
        function.add_attribute(Slot::Param(inputs.len() as u32), Attribute::flag("noalias"));
        let build = Builder::at_end(function.append_block(""));
        let mut copies: FxHashMap<_, _> = inputs.iter().copied().zip(function.params()).collect();
        let blocks = edit::copy_blocks(&counted.blocks, function, &mut copies);
        build.seek_before(build.br(blocks[0]));

        let (scratch, columns) = Default::default();
        let mut body = Self { function, inputs, copies, scratch, columns, changes: None };
        let item = Primitive::Item.call_for(module, &build, 0);
        let back_edge = body.copies[&counted.back_edge()];
        let end = Builder::before(back_edge).ret(None);
        back_edge.erase();
        body.pass_on_terms(recurrences, &build, &Builder::before(end), item);
        body.replace_phis(counted, recurrences, &build, item);
        body
    }

    fn scratch_param(&self) -> Value {
        self.function.param(self.inputs.len() as u32)
    }

    fn copy(&self, value: Value) -> Value {
        self.copies.get(&value).copied().unwrap_or(value)
    }

    fn replace_phis(&mut self, counted: &Counted, recurrences: &Recurrences, build: &Builder, item: Value) {
        let mut values = Vec::new();
        let first = if super::driver::has_chunks(counted) {
            self.function.param(self.inputs.len() as u32 + 1)
        } else {
            Value::i32(0)
        };
        let iteration = build.add(first, item).set_no_wrap(true, true);
        for variable in &counted.variables {
            values.push((variable.phi, variable.in_iteration(build, self.copy(variable.start), iteration)));
        }
        for generator in &recurrences.generators.carried {
            let column = self.scratch.add(generator.phi.ty());
            self.columns.insert(generator.phi, column);
            values.push((generator.phi, column.load(build, self.scratch_param(), item)));
        }
        // Nothing that stays depends on these.
        values.extend(recurrences.accumulators.carried.iter().map(|found| (found.phi, found.phi.ty().poison())));
        for (phi, value) in values {
            self.copies.insert(phi, value).inspect(|copy| copy.replace_and_erase(value));
        }
    }

    /// Stores all that the accumulators need, at the iteration's `end`. What it did not compute is zero.
    fn pass_on_terms(&mut self, recurrences: &Recurrences, start: &Builder, end: &Builder, item: Value) {
        let accumulators = &recurrences.accumulators;
        let terms = recurrences.terms.iter().map(|&term| (term, self.copy(term)));
        let edges = accumulators.steps.iter().filter(|step| step.is(LLVMPHI)).map(|&phi| (phi, self.edge_taken(phi)));
        for (key, value) in terms.chain(edges).collect::<Vec<_>>() {
            let variable = edit::variable(self.function, value.ty());
            start.store(value.ty().zero(), variable);
            Builder::after(value).store(value, variable);
            let column = self.scratch.add(value.ty());
            column.store(end, self.scratch_param(), item, end.load(value.ty(), variable));
            self.columns.insert(key, column);
        }

        let each = accumulators.carried.iter().map(|found| self.changed(accumulators, found.phi, found.next, 0));
        let flags: Vec<_> = each.collect();
        if !flags.is_empty() && !flags.contains(&Value::bool(true)) {
            let any = flags.into_iter().fold(Value::bool(false), |any, flag| end.or(any, flag));
            let column = self.scratch.add(Type::i1());
            column.store(end, self.scratch_param(), item, any);
            self.changes = Some(column);
        }
    }

    fn copy_of_block(&self, block: Block) -> Block {
        self.copy(block.as_value()).as_block().expect("a block's copy is a block")
    }

    /// The first position, among the incoming values of the loop's `phi`, of the edge that the iteration took.
    fn edge_taken(&self, phi: Value) -> Value {
        let blocks: Vec<_> = phi.incoming().into_iter().map(|(_, from)| from).collect();
        let position = |from: &Block| blocks.iter().position(|block| block == from).unwrap_or(0) as i32;
        let edges: Vec<_> = blocks.iter().map(|from| (Value::i32(position(from)), self.copy_of_block(*from))).collect();
        Builder::before(self.copy(phi)).phi(Type::i32(), &edges)
    }

    /// Whether `value` may differ from the `accumulator` that it is computed from. It is defined where `value` is.
    fn changed(&self, chain: &Chain, accumulator: Value, value: Value, depth: u32) -> Value {
        /// The most choices that are looked through.
        const MAX_DEPTH: u32 = 4;
        let inner = |value| self.changed(chain, accumulator, value, depth + 1);
        let is_step = depth < MAX_DEPTH && chain.steps.contains(&value);
        if is_step && value.is(LLVMPHI) {
            // A phi that names one block twice needs the same value both times.
            let mut flags = FxHashMap::default();
            let edge = |(value, from)| (*flags.entry(from).or_insert_with(|| inner(value)), self.copy_of_block(from));
            let edges: Vec<_> = value.incoming().into_iter().map(edge).collect();
            if edges.iter().all(|edge| edge.0 == Value::bool(true)) {
                return Value::bool(true);
            }
            Builder::before(self.copy(value)).phi(Type::i1(), &edges)
        } else {
            Value::bool(value != accumulator)
        }
    }
}
