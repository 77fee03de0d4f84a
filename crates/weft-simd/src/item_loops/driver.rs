//! The code that runs in place of a loop: for each chunk, the generators, the vector function and the accumulators.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use weft_ir::edit::{self, CountedLoop};
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value, space};

use super::body::Body;
use super::counted::Counted;
use super::recurrences::{Chain, Recurrences};
use super::scratch::{CHUNK, Column};
use crate::options::Extent;
use crate::widen::TEMPORARY_ALIGN;

/// Whether the iterations run a chunk at a time, and not all at once.
pub fn has_chunks(counted: &Counted) -> bool {
    !counted.carried.is_empty() && counted.known_iterations().is_none_or(|iterations| iterations > CHUNK)
}

/// The iterations of one call of the vector function.
pub fn extent(counted: &Counted) -> Extent {
    match counted.known_iterations() {
        Some(iterations) if !has_chunks(counted) => Extent::Exactly(iterations),
        Some(iterations) if iterations.is_multiple_of(CHUNK) => Extent::Exactly(CHUNK),
        _ => Extent::MultipleOf(1),
    }
}

/// Calls `range` in place of the loop, where that has an `allowed` number of iterations.
pub fn call_before(
    counted: &Counted,
    recurrences: &Recurrences,
    body: &Body,
    range: Value,
    allowed: RangeInclusive<u64>,
) {
    let (function, entry) = (counted.preheader.function(), counted.preheader.terminator());
    let entry = entry.expect("a block ends in a terminator");
    let build = Builder::before(entry);
    let (iterations, is_exact) = counted.iterations(&build);
    let constant = |value: u64| iterations.ty().const_int(value as i64);
    let beyond_least = build.sub(iterations, constant(*allowed.start()));
    let fits = build.icmp(LLVMIntULE, beyond_least, constant(allowed.end() - allowed.start()));
    let in_vectors = function.append_block("");
    in_vectors.move_after(counted.preheader);
    build.cond_br(build.and(is_exact, fits), in_vectors, counted.blocks[0]);
    entry.erase();
    build.seek_end(in_vectors);

    let scratch = match body.scratch.bytes {
        0 => Type::ptr(space::PRIVATE).zero(),
        bytes => edit::variable(function, Type::i8().array(bytes)).set_alignment(TEMPORARY_ALIGN),
    };
    let state = counted.carried.iter().map(|found| (found.phi, edit::variable(function, found.phi.ty()))).collect();
    let driver = Driver { counted, recurrences, body, range, build: &build, scratch, state };
    counted.carried.iter().for_each(|found| _ = build.store(found.start, driver.state[&found.phi]));
    driver.run_chunks(build.zext(iterations, Type::i32()));
    for phi in counted.exit.phis() {
        let found = counted.carried.iter().find(|found| found.next == phi.operand(0));
        let variable = driver.state[&found.expect("only last values leave the loop").phi];
        phi.add_incoming(build.load(phi.ty(), variable), build.block());
    }
    build.br(counted.exit);
}

struct Driver<'a> {
    counted: &'a Counted,
    recurrences: &'a Recurrences,
    body: &'a Body,
    range: Value,
    build: &'a Builder,
    scratch: Value,
    /// The variable that holds each carried value.
    state: FxHashMap<Value, Value>,
}

impl Driver<'_> {
    fn run_chunks(&self, iterations: Value) {
        let (build, chunk) = (self.build, Value::i32(CHUNK as i32));
        if !has_chunks(self.counted) {
            return self.run_chunk(Value::i32(0), iterations);
        }
        let chunks = build.udiv(build.add(iterations, Value::i32(CHUNK as i32 - 1)), chunk);
        let each = CountedLoop::open(build, Type::i32());
        let first = build.mul(each.index, chunk).set_no_wrap(true, true);
        self.run_chunk(first, build.intrinsic("llvm.umin", &[Type::i32()], &[build.sub(iterations, first), chunk]));
        each.close(build, chunks);
    }

    fn run_chunk(&self, first: Value, length: Value) {
        let build = self.build;
        if !self.recurrences.generators.carried.is_empty() {
            self.for_each(length, |index| self.generate(first, index));
        }
        build.call(self.range, &[&self.body.inputs[..], &[self.scratch, first, length]].concat());
        if let Some(changes) = self.body.changes {
            self.for_each_marked(changes, length, |index| self.accumulate(index));
        } else if !self.recurrences.accumulators.carried.is_empty() {
            self.for_each(length, |index| self.accumulate(index));
        }
    }

    fn for_each(&self, length: Value, run: impl Fn(Value)) {
        let each = CountedLoop::open(self.build, Type::i32());
        run(each.index);
        each.close(self.build, length);
    }

    /// Runs the iterations whose flag is set, in order, with no branch for each of the others.
    fn for_each_marked(&self, flags: Column, length: Value, run: impl Fn(Value)) {
        let (build, word) = (self.build, Type::i64());
        let count = length.as_uint().map_or(CHUNK, |length| (length as u32).next_power_of_two());
        let flags = build.load(Type::i32().vector(count), flags.address(build, self.scratch, 0, Value::i32(0)));
        // Those past the end were never written.
        let set = build.icmp(LLVMIntNE, build.freeze(flags.set_alignment(TEMPORARY_ALIGN)), flags.ty().zero());
        let inside = build.lshr(word.ones(), build.sub(Value::i64(CHUNK.into()), build.zext(length, word)));
        let marked = build.and(build.zext(build.bitcast(set, Type::int(count)), word), inside);

        let before = build.block();
        let [after, each] = [(); 2].map(|()| before.function().append_block(""));
        [after, each].iter().for_each(|block| block.move_after(before));
        build.cond_br(build.icmp(LLVMIntNE, marked, word.zero()), each, after);
        build.seek_end(each);
        let left = build.phi(word, &[(marked, before)]);
        run(build.intrinsic("llvm.cttz", &[word], &[left, Value::bool(true)]));
        let rest = build.and(left, build.sub(left, Value::i64(1)));
        left.add_incoming(rest, each);
        build.cond_br(build.icmp(LLVMIntNE, rest, word.zero()), each, after);
        build.seek_end(after);
    }

    fn generate(&self, first: Value, index: Value) {
        let (build, chain) = (self.build, &self.recurrences.generators);
        let iteration = build.add(first, index).set_no_wrap(true, true);
        let counters = self.counted.variables.iter();
        let mut values = self.current(chain);
        for found in &chain.carried {
            self.body.columns[&found.phi].store(build, self.scratch, index, values[&found.phi]);
        }
        values.extend(counters.map(|counter| (counter.phi, counter.in_iteration(build, counter.start, iteration))));
        self.advance(chain, values, index);
    }

    fn accumulate(&self, index: Value) {
        let chain = &self.recurrences.accumulators;
        let mut values = self.current(chain);
        values.extend(self.recurrences.terms.iter().map(|&term| (term, self.recorded(term, index))));
        self.advance(chain, values, index);
    }

    fn recorded(&self, key: Value, index: Value) -> Value {
        self.body.columns[&key].load(self.build, self.scratch, index)
    }

    fn current(&self, chain: &Chain) -> FxHashMap<Value, Value> {
        let load = |phi: Value| (phi, self.build.load(phi.ty(), self.state[&phi]));
        chain.carried.iter().map(|found| load(found.phi)).collect()
    }

    /// Runs all of a chain's steps, whichever blocks they were in, given the `values` that they start from.
    fn advance(&self, chain: &Chain, mut values: FxHashMap<Value, Value>, index: Value) {
        let build = self.build;
        for &step in &chain.steps {
            let operands = step.operands().into_iter().map(|operand| values.get(&operand).copied().unwrap_or(operand));
            let result = if step.is(LLVMPHI) {
                let edge = self.recorded(step, index);
                let choose = |(earlier, _), (value, position)| {
                    (build.select(build.icmp(LLVMIntEQ, edge, Value::i32(position)), value, earlier), position)
                };
                operands.zip(0..).reduce(choose).expect("a phi has an edge").0
            } else {
                let copy = build.copy(step).drop_poison_flags();
                operands.zip(0..).for_each(|(operand, position)| copy.set_operand(position, operand));
                copy
            };
            values.insert(step, result);
        }
        for found in &chain.carried {
            build.store(values.get(&found.next).copied().unwrap_or(found.next), self.state[&found.phi]);
        }
    }
}
