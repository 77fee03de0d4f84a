//! Loads and stores, a bundle at a time.
//!
//! Each way of moving a bundle takes the vectors to store and returns the vectors loaded, one for each member.

use weft_llvm::names::*;
use weft_llvm::{Attribute, Slot, Type, Value};

use super::{Widener, mask, shuffle};
use crate::analysis::access::{Bundle, Pattern};
use crate::analysis::effects::accessed_type;
use crate::analysis::shape::Sources;
use crate::analysis::slope;
use crate::plan::caches::LINE;

/// One part's share of a bundle.
#[derive(Clone, Copy)]
struct Move<'a> {
    /// Each member's distance in elements from the lowest.
    distances: &'a [u32],
    part: usize,
    lanes: Value,
    /// The anchor's address, and the bytes from there to the lowest member.
    pointer: Value,
    to_lowest: i64,
    element: Type,
    align: u32,
    /// Empty for loads.
    stored: &'a [Value],
    /// Whether the stores bypass the caches.
    streams: bool,
}

impl Move<'_> {
    fn size(&self) -> i64 {
        (self.element.bits() / 8).into()
    }

    fn distances(&self) -> impl Iterator<Item = u32> {
        self.distances.iter().copied()
    }

    fn length(&self) -> u32 {
        self.distances().max().unwrap_or(0) + 1
    }

    /// The stored vectors by distance, with poison in the gaps.
    fn in_order(&self, count: u32) -> Vec<Value> {
        let at = |distance| {
            self.distances().position(|own| own == distance).map_or(self.stored[0].ty().poison(), |at| self.stored[at])
        };
        (0..count).map(at).collect()
    }
}

impl Widener<'_> {
    pub(super) fn emit_bundle(&mut self, bundle: &Bundle) {
        let (anchor, members) = (bundle.anchor(), || bundle.members.iter().map(|member| member.0));
        let (stores, first_type) = (anchor.is(LLVMStore), accessed_type(anchor));
        let pointer = anchor.operand(stores.into());
        let sources = members().fold(Sources::NONE, |sources, member| sources | self.shape(member).sources);
        if self.shape(anchor).is_uniform() {
            return self.leaders(sources).for_each(|part| self.emit_uniform_access(anchor, pointer, sources, part));
        }
        let alike = members().all(|member| accessed_type(member) == first_type);
        let element = if alike { first_type } else { Type::int(first_type.bits()) };
        let size = element.bits() / 8;
        let own_distance = bundle.members.iter().find(|member| member.0 == anchor).map_or(0, |member| member.1);
        let distances: Vec<_> = bundle.members.iter().map(|member| member.1).collect();
        let (to_lowest, align) =
            (-i64::from(own_distance * size), members().map(Value::alignment).fold(size, u32::min));

        let across =
            (bundle.pattern == Pattern::Scattered).then(|| slope::transposed(self.facts, anchor, self.tile.dim));
        for parts in self.tile.columns(sources, across.flatten()) {
            let mut stored = Vec::new();
            for (part, store) in parts.iter().flat_map(|&part| members().filter(|_| stores).map(move |at| (part, at))) {
                let vector = self.vector(store.operand(0), part);
                stored.push(self.reinterpret(vector, element));
            }
            let (part, lanes) = (parts[0], self.lanes_of(&self.mask, sources, parts[0]));
            let (distances, stored) = (&distances[..], &stored[..]);
            let job = Move { distances, part, lanes, pointer, to_lowest, element, align, stored, streams: false };
            let loaded =
                if parts.len() > 1 { self.transpose(job, &parts, sources) } else { self.emit_move(job, bundle) };
            for ((part, load), vector) in parts.iter().flat_map(|&part| members().map(move |at| (part, at))).zip(loaded)
            {
                self.define(load, sources, part, self.reinterpret(vector, load.ty()));
            }
        }
    }

    /// Moves one access for several parts, whose elements are expected side by side. They are then its members.
    fn transpose(&mut self, job: Move, parts: &[usize], sources: Sources) -> Vec<Value> {
        let lanes: Vec<_> = parts.iter().map(|&part| self.lanes_of(&self.mask, sources, part)).collect();
        let build = &self.build;
        let address = |part| build.pointer_cast(self.scalar(job.pointer, part), Type::i64());
        let all_on = mask::all(build, lanes.iter().fold(job.lanes, |all, &more| mask::and(build, all, more)));
        let adjacent = parts.iter().zip(0..).skip(1).fold(Value::bool(true), |all, (&part, at)| {
            let distance = build.sub(address(part), address(job.part));
            mask::and(build, all, build.icmp(LLVMIntEQ, distance, Value::i64(at * job.size())))
        });
        let distances: Vec<_> = (0..parts.len() as u32).collect();
        let together = Move { distances: &distances, lanes: self.mask_type().ones(), ..job };
        let apart = |this: &mut Self| {
            let one =
                |(at, (&part, &lanes))| Move { part, lanes, stored: job.stored.get(at..=at).unwrap_or(&[]), ..job };
            parts.iter().zip(&lanes).enumerate().map(one).flat_map(|job| this.scattered(job)).collect()
        };
        self.either(build.select(all_on, adjacent, Value::bool(false)), |this| this.runs(together), apart)
    }

    fn reinterpret(&self, vector: Value, element: Type) -> Value {
        let ty = vector.ty().with_scalar(element);
        if element.is_ptr() || vector.ty().scalar().is_ptr() {
            self.build.pointer_cast(vector, ty)
        } else {
            self.build.bitcast(vector, ty)
        }
    }

    /// `address` if `any` holds, else harmless memory.
    fn armed(&mut self, any: Value, address: Value) -> Value {
        if mask::is_full(any) {
            return address;
        }
        let sink = self.sink(address.ty());
        self.build.select(any, address, sink)
    }

    fn emit_uniform_access(&mut self, access: Value, pointer: Value, sources: Sources, part: usize) {
        let address = self.armed(self.any_of(&self.mask, sources, part), self.scalar(pointer, part));
        let align = access.alignment().min(8);
        if access.is(LLVMStore) {
            self.build.store(self.scalar(access.operand(0), part), address).set_alignment(align);
        } else {
            self.define(access, sources, part, self.build.load(access.ty(), address).set_alignment(align));
        }
    }

    fn emit_move(&mut self, job: Move, bundle: &Bundle) -> Vec<Value> {
        let full = Move { lanes: self.mask_type().ones(), ..job };
        let all_on = mask::all(&self.build, job.lanes);
        let pitch = match bundle.pattern {
            Pattern::Scattered => return self.scattered(job),
            Pattern::Runs if self.shape(job.pointer).is_varying() => return self.runs(job),
            Pattern::Runs => return self.either(all_on, |this| this.runs(full), |this| this.runs(job)),
            Pattern::Same => 0,
            Pattern::Dense(pitch) => pitch,
        };
        let holds = self.guess_holds(job.pointer, job.part);
        let holds = if holds.is_constant() { holds } else { self.build.freeze(holds) };
        let base = self.base(job.pointer, job.part);
        let (bytes, anchor) = (i64::from(self.tile.lanes) * job.size(), bundle.anchor());
        if let Some(&ahead) = self.caches.prefetches.get(&anchor) {
            self.prefetch(self.build.offset(base, Value::i64(ahead)), bytes * pitch, job.part);
        }
        if self.caches.streams.contains(&anchor) && bytes >= 16 {
            let (build, align) = (&self.build, bytes.min(LINE.into()));
            let start = build.pointer_cast(build.offset(base, Value::i64(job.to_lowest)), Type::i64());
            let aligned = build.icmp(LLVMIntEQ, build.and(build.freeze(start), Value::i64(align - 1)), Value::i64(0));
            let streamed = Move { streams: true, align: align as u32, ..full };
            let usual = mask::and(build, mask::and(build, holds, all_on), aligned);
            return self.either(
                usual,
                |this| this.dense(streamed, base, pitch),
                |this| this.regular(job, base, pitch, holds),
            );
        }
        self.regular(job, base, pitch, holds)
    }

    /// Asks for the lines of a part's `bytes`, unless an earlier part has.
    fn prefetch(&self, address: Value, bytes: i64, part: usize) {
        let before = i64::from(self.tile.offset(part, self.tile.dim) / self.tile.lanes) * bytes;
        for offset in (0..bytes).filter(|offset| (before + offset) % i64::from(LINE) == 0) {
            let [read, keep, data] = [0, 3, 1].map(Value::i32);
            let line = self.build.offset(address, Value::i64(offset));
            self.build.intrinsic("llvm.prefetch", &[line.ty()], &[line, read, keep, data]);
        }
    }

    /// Lanes lie `pitch` elements apart from `base` on, if the guess `holds`.
    fn regular(&mut self, job: Move, base: Value, pitch: i64, holds: Value) -> Vec<Value> {
        let full = Move { lanes: self.mask_type().ones(), ..job };
        let (all_on, unit) = (mask::all(&self.build, job.lanes), self.options.unit);
        if pitch == 0 {
            self.either(holds, |this| this.same(job, base), |this| this.irregular(job))
        } else if job.element.bits() < unit.narrowest_masked {
            self.either(
                mask::and(&self.build, holds, all_on),
                |this| this.dense(full, base, pitch),
                |this| this.irregular(job),
            )
        } else if job.stored.is_empty() || unit.scatters {
            self.either(holds, |this| this.dense(job, base, pitch), |this| this.irregular(job))
        } else {
            let store = |this: &mut Self| {
                this.either(all_on, |this| this.dense(full, base, pitch), |this| this.dense(job, base, pitch))
            };
            self.either(holds, store, |this| this.irregular(job))
        }
    }

    /// For lanes that lie anywhere.
    fn irregular(&mut self, job: Move) -> Vec<Value> {
        let count = job.distances.len() as u32;
        if count > 1 && count.is_power_of_two() && count == job.length() { self.runs(job) } else { self.scattered(job) }
    }

    /// Of several stores to one address, any may win.
    fn same(&mut self, job: Move, base: Value) -> Vec<Value> {
        let address = self.armed(mask::any(&self.build, job.lanes), base);
        let build = &self.build;
        let [stored] = job.stored else {
            return vec![build.splat(build.load(job.element, address).set_alignment(job.align), self.tile.lanes)];
        };
        let bits = mask::bits(build, job.lanes);
        let lane = build.intrinsic("llvm.cttz", &[bits.ty()], &[bits, Value::bool(false)]);
        build.store(build.extract_element(*stored, lane), address).set_alignment(job.align);
        Vec::new()
    }

    fn dense(&mut self, job: Move, base: Value, pitch: i64) -> Vec<Value> {
        let (build, width, count) = (&self.build, self.tile.lanes, pitch.unsigned_abs() as u32);
        let upwards = |vector| if pitch < 0 { shuffle::reverse(build, vector) } else { vector };
        let start = job.to_lowest + pitch.min(0) * (i64::from(width) - 1) * job.size();
        let (lanes, ty) = (upwards(job.lanes), job.element.vector(width));
        let chunk = |number: u32| {
            let elements = || number * width..(number + 1) * width;
            let wanted = |element: u32| job.distances().any(|distance| distance == element % count);
            // A load may read the gaps between what it needs.
            let inside = job.stored.is_empty()
                && mask::is_full(lanes)
                && (number + 1) * width <= (width - 1) * count + job.length();
            let on = match count {
                _ if inside => lanes.ty().ones(),
                1 => lanes,
                _ => build.shuffle(
                    lanes,
                    lanes.ty().zero(),
                    elements().map(|at| if wanted(at) { at / count } else { width } as i32),
                ),
            };
            (build.offset(base, Value::i64(start + i64::from(number * width) * job.size())), on)
        };
        let aligned = |call: Value, pointer| {
            call.add_attribute(Slot::Param(pointer), Attribute::number("align", job.align.into()))
        };
        if job.stored.is_empty() {
            let load = |(address, on): (Value, Value)| match mask::is_full(on) {
                true => build.load(ty, address).set_alignment(job.align),
                false => {
                    let call = build.intrinsic("llvm.masked.load", &[ty, address.ty()], &[address, on, ty.zero()]);
                    aligned(call, 0);
                    call
                }
            };
            let members = shuffle::deinterleave(build, &(0..count).map(chunk).map(load).collect::<Vec<_>>());
            return job.distances().map(|distance| upwards(members[distance as usize])).collect();
        }
        let members: Vec<_> = job.in_order(count).into_iter().map(upwards).collect();
        for ((address, on), vector) in (0..count).map(chunk).zip(shuffle::interleave(build, &members)) {
            if mask::is_full(on) {
                let hint = job.streams.then(|| Value::md_node(&[Value::i32(1)]));
                build.store(vector, address).set_alignment(job.align).set_metadata("nontemporal", hint);
            } else {
                aligned(build.intrinsic("llvm.masked.store", &[ty, address.ty()], &[vector, address, on]), 1);
            }
        }
        Vec::new()
    }

    fn runs(&mut self, job: Move) -> Vec<Value> {
        let addresses = self.lane_pointers(job.pointer, job.to_lowest, job.part, job.lanes);
        let (build, count) = (&self.build, job.length());
        let block = 16 / job.size() as u32;
        if count >= block && self.tile.lanes >= block {
            let blocks = |first| self.square_runs(job, &addresses, first, block);
            let members: Vec<_> = (0..count).step_by(block as usize).flat_map(blocks).collect();
            return job.distances().filter_map(|distance| members.get(distance as usize).copied()).collect();
        }
        if job.stored.is_empty() {
            let runs = addresses
                .into_iter()
                .map(|address| build.load(job.element.vector(count), address).set_alignment(job.align));
            let members = shuffle::deinterleave(build, &shuffle::rechunk(build, runs.collect(), self.tile.lanes));
            return job.distances().map(|distance| members[distance as usize]).collect();
        }
        let runs = shuffle::rechunk(build, shuffle::interleave(build, &job.in_order(count)), count);
        runs.into_iter()
            .zip(addresses)
            .for_each(|(run, address)| _ = build.store(run, address).set_alignment(job.align));
        Vec::new()
    }

    /// Moves `block` elements of each lane's run, from `first` on, as squares. Gives what it loads by distance.
    fn square_runs(&self, job: Move, addresses: &[Value], first: u32, block: u32) -> Vec<Value> {
        let build = &self.build;
        let row = |row| addresses.iter().skip(row).step_by(block as usize);
        let at = |&address: &Value| build.offset(address, Value::i64(i64::from(first) * job.size()));
        if job.stored.is_empty() {
            let load = |address| build.load(job.element.vector(block), at(address)).set_alignment(job.align);
            let rows = (0..block as usize)
                .flat_map(|number| shuffle::rechunk(build, row(number).map(load).collect(), self.tile.lanes));
            return shuffle::transpose_blocks(build, &rows.collect::<Vec<_>>());
        }
        let members = &job.in_order(first + block)[first as usize..];
        for (number, vector) in shuffle::transpose_blocks(build, members).into_iter().enumerate() {
            for (run, address) in shuffle::rechunk(build, vec![vector], block).into_iter().zip(row(number)) {
                build.store(run, at(address)).set_alignment(job.align);
            }
        }
        Vec::new()
    }

    fn scattered(&mut self, job: Move) -> Vec<Value> {
        let (unit, ty) = (self.options.unit, job.element.vector(self.tile.lanes));
        let native = job.element.bits() >= 32 && if job.stored.is_empty() { unit.gathers } else { unit.scatters };
        let mut loaded = Vec::new();
        for (number, distance) in job.distances().enumerate() {
            let mut pointers = self.pointers(job.pointer, job.to_lowest + i64::from(distance) * job.size(), job.part);
            let mut lanes = job.lanes;
            // LLVM would branch for each lane.
            if !native {
                (pointers, lanes) = (self.disarm(pointers, lanes), lanes.ty().ones());
            }
            let types = [ty, pointers.ty()];
            let (call, position) = match job.stored.get(number) {
                Some(&vector) => (self.build.intrinsic("llvm.masked.scatter", &types, &[vector, pointers, lanes]), 1),
                None => (self.build.intrinsic("llvm.masked.gather", &types, &[pointers, lanes, ty.zero()]), 0),
            };
            call.add_attribute(Slot::Param(position), Attribute::number("align", job.align.into()));
            loaded.extend(job.stored.is_empty().then_some(call));
        }
        loaded
    }
}
