//! Emits a bundle of loads or stores, as its [`Access`] says.

pub mod address;
mod moves;
mod words;

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

use self::moves::Move;
use super::code::Code;
use super::mask;
use super::values::{Values, guess, pack};
use crate::analysis::access::Bundle;
use crate::analysis::shape::Sources;
use crate::plan::access::{Access, Method, Prefetch};
use crate::plan::packs::{Pack, columns};

/// No scalar needs more, and the sink may have less than an access claims.
const MAX_SCALAR_ALIGN: u32 = 8;

pub fn emit(values: &mut Values, bundle: &Bundle, access: &Access) {
    let tile = values.plan.tile;
    let sources = bundle.instructions().fold(Sources::NONE, |sources, member| sources | values.shape(member).sources);
    let distances = bundle.members.iter().map(|member| member.1).collect();
    let emitter = Emitter { bundle, access, sources, distances };
    match (access.method, values.plan.packs.of(bundle.anchor())) {
        (Method::Scalar, _) => tile.leaders(sources).for_each(|part| emitter.scalar(values, part)),
        (_, Some(pack)) => tile.leaders(sources).for_each(|part| emitter.pack(values, pack, part)),
        (Method::Transposed { dim }, _) => {
            tile.columns(sources, dim).iter().for_each(|parts| emitter.members(values, parts))
        }
        _ => tile.leaders(sources).for_each(|part| emitter.members(values, &[part])),
    }
}

/// Takes a bundle's operands from the values, and records its results there.
struct Emitter<'a> {
    bundle: &'a Bundle,
    access: &'a Access,
    sources: Sources,
    distances: Vec<u32>,
}

impl Emitter<'_> {
    fn stores(&self) -> bool {
        self.bundle.anchor().is(LLVMStore)
    }

    fn scalar(&self, values: &mut Values, part: usize) {
        let (code, inst) = (values.code, self.bundle.anchor());
        let any = values.mask.any_of(code, self.sources, part);
        let address = code.or_sink(any, values.scalar(self.bundle.pointer(), part));
        let align = inst.alignment().min(MAX_SCALAR_ALIGN);
        if self.stores() {
            code.build.store(values.scalar(inst.operand(0), part), address).set_alignment(align);
        } else {
            values.define(inst, self.sources, part, code.build.load(inst.ty(), address).set_alignment(align));
        }
    }

    fn pack(&self, values: &mut Values, pack: &Pack, part: usize) {
        let stored =
            if self.stores() { pack::chunks(values, pack, &columns(&pack.members)[0], part) } else { Vec::new() };
        let job = Move { chunk: Some(pack.width), ..self.job(values, part, &stored) };
        let loaded = emit_move(values, job);
        pack::define(values, pack, part, loaded);
    }

    /// Moves a vector for each member of each of `parts`, of which only a transposed access has several.
    fn members(&self, values: &mut Values, parts: &[usize]) {
        let build = &values.code.build;
        let each = || parts.iter().flat_map(|&part| self.bundle.instructions().map(move |member| (part, member)));
        let operand = |(part, store): (usize, Value)| {
            reinterpret(build, values.vector(store.operand(0), part), self.access.member)
        };
        let stored = if self.stores() { each().map(operand).collect() } else { Vec::new() };
        let job = self.job(values, parts[0], &stored);
        let loaded = if parts.len() > 1 {
            emit_transposed(values, job, parts, self.sources)
        } else if self.access.joined > 1 {
            words::move_joined(values, job, emit_move)
        } else {
            emit_move(values, job)
        };
        for ((part, load), vector) in each().zip(loaded) {
            values.define(load, self.sources, part, reinterpret(build, vector, load.ty()));
        }
    }

    fn job<'j>(&'j self, values: &Values, part: usize, stored: &'j [Value]) -> Move<'j> {
        let (bundle, element) = (self.bundle, self.access.member);
        let size = element.bits() / 8;
        let anchor = bundle.members.iter().find(|member| member.0 == bundle.anchor());
        Move {
            access: self.access,
            distances: &self.distances,
            part,
            lanes: values.lanes_on(self.sources, part),
            pointer: bundle.pointer(),
            to_lowest: -i64::from(anchor.map_or(0, |member| member.1) * size),
            element,
            align: bundle.instructions().map(Value::alignment).fold(size, u32::min),
            stored,
            chunk: None,
            streams: false,
            ignores_mask: false,
        }
    }
}

fn reinterpret(build: &Builder, vector: Value, element: Type) -> Value {
    let ty = vector.ty().with_scalar(element);
    let has_pointers = element.is_ptr() || vector.ty().scalar().is_ptr();
    if has_pointers { build.pointer_cast(vector, ty) } else { build.bitcast(vector, ty) }
}

fn emit_move(values: &mut Values, job: Move) -> Vec<Value> {
    let code = values.code;
    let all_on = mask::all(&code.build, job.lanes);
    match job.access.method {
        Method::Gather | Method::Transposed { .. } => job.gather(values),
        Method::Runs { tests_mask: false } => job.runs(values),
        Method::Runs { .. } => values.either(all_on, |values| job.unmasked().runs(values), |values| job.runs(values)),
        Method::Scalar | Method::OneAddress => {
            let (holds, base) = test_stride(values, job);
            values.either(holds, |_| job.one_address(code, base), |values| job.fall_back(values))
        }
        Method::Wide { pitch, partial } => {
            let (holds, base) = test_stride(values, job);
            if let Some(prefetch) = job.access.prefetch {
                emit_prefetch(code, job, base, pitch, prefetch);
            }
            let cached = |values: &mut Values| job.wide_or_fall_back(values, base, pitch, partial, holds);
            let Some(align) = job.access.stream_align else { return cached(values) };
            let aligned = is_aligned(&code.build, code.build.offset(base, Value::i64(job.to_lowest)), align);
            let may_stream = mask::and(&code.build, mask::and(&code.build, holds, all_on), aligned);
            let streamed = Move { streams: true, align, ..job.unmasked() };
            values.either(may_stream, |_| streamed.wide(code, base, pitch), cached)
        }
    }
}

/// Whether the lanes have the planned stride, and the address of lane 0 if so.
fn test_stride(values: &mut Values, job: Move) -> (Value, Value) {
    let holds = guess::holds(values, job.pointer, job.part);
    let holds = if holds.is_constant() { holds } else { values.code.build.freeze(holds) };
    (holds, guess::base(values, job.pointer, job.part))
}

fn is_aligned(build: &Builder, address: Value, align: u32) -> Value {
    let number = build.freeze(build.pointer_cast(address, Type::i64()));
    build.icmp(LLVMIntEQ, build.and(number, Value::i64(i64::from(align) - 1)), Value::i64(0))
}

/// Asks for the lines that the part will need, unless an earlier part has.
fn emit_prefetch(Code { build, tile, .. }: &Code, job: Move, base: Value, pitch: i64, prefetch: Prefetch) {
    let address = build.offset(base, Value::i64(prefetch.ahead));
    let bytes = i64::from(tile.lanes) * job.size() * pitch;
    let before = i64::from(tile.offset(job.part, tile.dim) / tile.lanes) * bytes;
    for offset in (0..bytes).filter(|offset| (before + offset) % i64::from(prefetch.line_bytes) == 0) {
        let [read, keep, data] = [0, 3, 1].map(Value::i32);
        let line = build.offset(address, Value::i64(offset));
        build.intrinsic("llvm.prefetch", &[line.ty()], &[line, read, keep, data]);
    }
}

/// Moves one access for several parts, whose elements are expected side by side. They are then its members.
fn emit_transposed(values: &mut Values, job: Move, parts: &[usize], sources: Sources) -> Vec<Value> {
    let build = &values.code.build;
    let lanes: Vec<_> = parts.iter().map(|&part| values.lanes_on(sources, part)).collect();
    let address = |part| build.pointer_cast(values.scalar(job.pointer, part), Type::i64());
    let all_on = mask::all(build, lanes.iter().fold(job.lanes, |all, &more| mask::and(build, all, more)));
    let adjacent = parts.iter().zip(0..).skip(1).fold(Value::bool(true), |all, (&part, at)| {
        let distance = build.sub(address(part), address(job.part));
        mask::and(build, all, build.icmp(LLVMIntEQ, distance, Value::i64(at * job.size())))
    });
    let distances: Vec<_> = (0..parts.len() as u32).collect();
    let together = Move { distances: &distances, ..job.unmasked() };
    let apart = |values: &mut Values| {
        let one = |(at, (&part, &lanes))| Move { part, lanes, stored: job.stored.get(at..=at).unwrap_or(&[]), ..job };
        parts.iter().zip(&lanes).enumerate().map(one).flat_map(|job| job.gather(values)).collect()
    };
    values.either(build.select(all_on, adjacent, Value::bool(false)), |values| together.runs(values), apart)
}
