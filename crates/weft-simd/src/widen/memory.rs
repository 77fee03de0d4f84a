//! The ways to load and store for a vector's lanes.
//!
//! Each takes the vectors to store and returns the vectors loaded, one for each member of a bundle or each chunk
//! of a pack.

use weft_llvm::{Attribute, Slot, Type, Value};

use super::{Widener, mask, shuffle};

/// One part's share of a bundle.
#[derive(Clone, Copy)]
pub struct Move<'a> {
    /// Each member's distance in elements from the lowest.
    pub distances: &'a [u32],
    pub part: usize,
    pub lanes: Value,
    /// The anchor's address, and the bytes from there to the lowest member.
    pub pointer: Value,
    pub to_lowest: i64,
    pub element: Type,
    pub align: u32,
    /// Empty for loads.
    pub stored: &'a [Value],
    /// For a pack, whose vectors are in memory's order, the elements of each.
    pub chunk: Option<u32>,
    /// Whether the stores bypass the caches.
    pub streams: bool,
}

impl Move<'_> {
    pub fn size(&self) -> i64 {
        (self.element.bits() / 8).into()
    }

    pub fn distances(&self) -> impl Iterator<Item = u32> {
        self.distances.iter().copied()
    }

    pub fn length(&self) -> u32 {
        self.distances().max().unwrap_or(0) + 1
    }

    /// The stored vectors by distance. They fill the gaps too: LLVM 22 cannot select some shuffles with poison there.
    fn in_order(&self, count: u32) -> Vec<Value> {
        let index = |distance| self.distances().position(|own| own == distance).unwrap_or(distance as usize);
        let at = |distance| self.stored[index(distance) % self.stored.len()];
        (0..count).map(at).collect()
    }
}

impl Widener<'_> {
    /// `address` if `any` holds, else harmless memory.
    pub(super) fn armed(&mut self, any: Value, address: Value) -> Value {
        if mask::is_full(any) {
            return address;
        }
        let sink = self.sink(address.ty());
        self.build.select(any, address, sink)
    }

    /// Lanes lie `pitch` elements apart from `base` on, if the guess `holds`.
    pub(super) fn regular(&mut self, job: Move, base: Value, pitch: i64, holds: Value) -> Vec<Value> {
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

    pub(super) fn dense(&mut self, job: Move, base: Value, pitch: i64) -> Vec<Value> {
        let (build, width, count) = (&self.build, self.tile.lanes, pitch.unsigned_abs() as u32);
        let upwards = |vector| if pitch < 0 { shuffle::reverse(build, vector) } else { vector };
        let start = job.to_lowest + pitch.min(0) * (i64::from(width) - 1) * job.size();
        let each = job.chunk.unwrap_or(width);
        let (lanes, ty, chunks) = (upwards(job.lanes), job.element.vector(each), 0..count * width / each);
        let chunk = |number: u32| {
            let elements = || number * each..(number + 1) * each;
            let wanted = |element: u32| job.distances().any(|distance| distance == element % count);
            // A load may read the gaps between what it needs.
            let inside = job.stored.is_empty()
                && mask::is_full(lanes)
                && (number + 1) * each <= (width - 1) * count + job.length();
            let on = match count {
                _ if inside => lanes.ty().scalar().vector(each).ones(),
                1 => lanes,
                _ => build.shuffle(
                    lanes,
                    lanes.ty().zero(),
                    elements().map(|at| if wanted(at) { at / count } else { width } as i32),
                ),
            };
            (build.offset(base, Value::i64(start + i64::from(number * each) * job.size())), on)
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
            let loaded: Vec<_> = chunks.map(chunk).map(load).collect();
            if job.chunk.is_some() {
                return loaded;
            }
            let members = shuffle::deinterleave(build, &loaded);
            return job.distances().map(|distance| upwards(members[distance as usize])).collect();
        }
        let stored = match job.chunk {
            Some(_) => job.stored.to_vec(),
            None => shuffle::interleave(build, &job.in_order(count).into_iter().map(upwards).collect::<Vec<_>>()),
        };
        for ((address, on), vector) in chunks.map(chunk).zip(stored) {
            if mask::is_full(on) {
                let hint = job.streams.then(|| Value::md_node(&[Value::i32(1)]));
                build.store(vector, address).set_alignment(job.align).set_metadata("nontemporal", hint);
            } else {
                aligned(build.intrinsic("llvm.masked.store", &[ty, address.ty()], &[vector, address, on]), 1);
            }
        }
        Vec::new()
    }

    pub(super) fn runs(&mut self, job: Move) -> Vec<Value> {
        let addresses = self.lane_pointers(job.pointer, job.to_lowest, job.part, job.lanes);
        let (build, count) = (&self.build, job.length());
        let block = 16 / job.size() as u32;
        if job.chunk.is_none() && count >= block && self.tile.lanes >= block {
            let blocks = |first| self.square_runs(job, &addresses, first, block);
            let members: Vec<_> = (0..count).step_by(block as usize).flat_map(blocks).collect();
            return job.distances().filter_map(|distance| members.get(distance as usize).copied()).collect();
        }
        if job.stored.is_empty() {
            let runs = addresses
                .into_iter()
                .map(|address| build.load(job.element.vector(count), address).set_alignment(job.align));
            let loaded = shuffle::rechunk(build, runs.collect(), job.chunk.unwrap_or(self.tile.lanes));
            if job.chunk.is_some() {
                return loaded;
            }
            let members = shuffle::deinterleave(build, &loaded);
            return job.distances().map(|distance| members[distance as usize]).collect();
        }
        let stored = match job.chunk {
            Some(_) => job.stored.to_vec(),
            None => shuffle::interleave(build, &job.in_order(count)),
        };
        shuffle::rechunk(build, stored, count)
            .into_iter()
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

    pub(super) fn scattered(&mut self, job: Move) -> Vec<Value> {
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
