//! The ways to load and store for a vector's lanes.
//!
//! Each takes the vectors to store and returns the vectors loaded, one for each member of a bundle or each chunk
//! of a pack.

use weft_llvm::{Attribute, Builder, Slot, Type, Value};

use super::address::{self, Indexed};
use crate::plan::access::{Access, Fallback, Partial};
use crate::widen::code::Code;
use crate::widen::values::Values;
use crate::widen::{mask, shuffle};

/// The bytes of a register within which shuffles are cheapest.
const SHUFFLE_BLOCK: u32 = 16;

/// One part's share of a bundle.
#[derive(Clone, Copy)]
pub struct Move<'a> {
    pub access: &'a Access,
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
    /// Whether the elements of lanes that are off may be loaded, and stored back.
    pub ignores_mask: bool,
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

    fn loads(&self) -> bool {
        self.stored.is_empty()
    }

    /// The same, for code that runs only when all lanes are on.
    pub fn unmasked(self) -> Self {
        Self { lanes: self.lanes.ty().ones(), ..self }
    }

    /// The stored vectors by distance. They fill the gaps too: LLVM 22 cannot select some shuffles with poison there.
    fn in_order(&self, count: u32) -> Vec<Value> {
        let index = |distance| self.distances().position(|own| own == distance).unwrap_or(distance as usize);
        let at = |distance| self.stored[index(distance) % self.stored.len()];
        (0..count).map(at).collect()
    }

    /// What is stored, in memory's order, where each lane has `count` elements. `orient` may turn each member round.
    fn stored_chunks(&self, build: &Builder, count: u32, orient: impl Fn(Value) -> Value) -> Vec<Value> {
        match self.chunk {
            Some(_) => self.stored.to_vec(),
            None => shuffle::interleave(build, &self.in_order(count).into_iter().map(orient).collect::<Vec<_>>()),
        }
    }

    /// The results, from what was loaded in memory's order.
    fn sort_loaded(&self, build: &Builder, chunks: Vec<Value>, orient: impl Fn(Value) -> Value) -> Vec<Value> {
        if self.chunk.is_some() {
            return chunks;
        }
        let members = shuffle::deinterleave(build, &chunks);
        self.distances().map(|distance| orient(members[distance as usize])).collect()
    }

    /// `call` is of a masked intrinsic, and `pointer` the place of its address.
    fn aligned(&self, call: Value, pointer: u32) -> Value {
        call.add_attribute(Slot::Param(pointer), Attribute::number("align", self.align.into()));
        call
    }

    /// For lanes that lie anywhere.
    pub fn fall_back(self, values: &mut Values) -> Vec<Value> {
        match self.access.fallback {
            Fallback::Runs => self.runs(values),
            Fallback::Gather => self.gather(values),
        }
    }

    /// Of several stores to one address, any may win.
    pub fn one_address(self, code: &Code, base: Value) -> Vec<Value> {
        let build = &code.build;
        let address = code.or_sink(mask::any(build, self.lanes), base);
        let [stored] = self.stored else {
            return vec![build.splat(build.load(self.element, address).set_alignment(self.align), code.tile.lanes)];
        };
        let bits = mask::bits(build, self.lanes);
        let lane = build.intrinsic("llvm.cttz", &[bits.ty()], &[bits, Value::bool(false)]);
        build.store(build.extract_element(*stored, lane), address).set_alignment(self.align);
        Vec::new()
    }

    /// As [`Self::wide`] if the guess `holds` and `partial` allows it.
    pub fn wide_or_fall_back(
        self,
        values: &mut Values,
        base: Value,
        pitch: i64,
        partial: Partial,
        holds: Value,
    ) -> Vec<Value> {
        let code = values.code;
        let all_on = mask::all(&code.build, self.lanes);
        let masked = |_: &mut Values| self.wide(code, base, pitch);
        let unmasked = |_: &mut Values| self.unmasked().wide(code, base, pitch);
        let fall_back = |values: &mut Values| self.fall_back(values);
        match partial {
            Partial::Masked => values.either(holds, masked, fall_back),
            Partial::MaskedAfterTest => {
                values.either(holds, |values| values.either(all_on, unmasked, masked), fall_back)
            }
            Partial::Blended if mask::is_full(self.lanes) => masked(values),
            Partial::Blended => self.blended(code, base),
            Partial::InMargin => values.either(holds, |values| self.in_margin(values, base, pitch), fall_back),
            Partial::FallsBack => values.either(mask::and(&code.build, holds, all_on), unmasked, fall_back),
        }
    }

    /// For local memory. If any lane is on, the others lie at worst in its margin.
    fn in_margin(self, values: &mut Values, base: Value, pitch: i64) -> Vec<Value> {
        let code = values.code;
        let whole = |_: &mut Values| Self { ignores_mask: true, ..self }.wide(code, base, pitch);
        let (width, count) = match self.chunk {
            Some(chunk) => (chunk, pitch.unsigned_abs() as u32 * code.tile.lanes / chunk),
            None => (code.tile.lanes, self.distances.len() as u32),
        };
        let nothing =
            |_: &mut Values| vec![self.element.vector(width).poison(); if self.loads() { count as usize } else { 0 }];
        values.either(mask::any(&code.build, self.lanes), whole, nothing)
    }

    /// For a row of an interleaved variable. It is whole if any lane is on, and else may be no row at all.
    fn blended(self, code: &Code, base: Value) -> Vec<Value> {
        let (build, ty) = (&code.build, self.element.vector(code.tile.lanes));
        let address = code.or_sink(mask::any(build, self.lanes), base);
        let old = build.load(ty, address).set_alignment(self.align);
        let [new] = *self.stored else { return vec![old] };
        self.store_blend(build, address, self.lanes, new, old);
        Vec::new()
    }

    fn store_blend(&self, build: &Builder, address: Value, on: Value, new: Value, old: Value) {
        // Without the `freeze`, LLVM makes a masked store of it again.
        build.store(build.select(on, new, build.freeze(old)), address).set_alignment(self.align);
    }

    /// Lanes lie `pitch` elements apart from `base` on.
    pub fn wide(self, code: &Code, base: Value, pitch: i64) -> Vec<Value> {
        let (build, width, count) = (&code.build, code.tile.lanes, pitch.unsigned_abs() as u32);
        // It moves all elements, so it must not pass the last that is wanted, nor store into a gap.
        let is_whole = count == if self.loads() { self.length() } else { self.distances.len() as u32 };
        if self.access.native_interleave && is_whole && mask::is_full(self.lanes) && !self.streams {
            return self.interleaved(build, build.offset(base, Value::i64(self.to_lowest)), width);
        }
        let upwards = |vector| if pitch < 0 { shuffle::reverse(build, vector) } else { vector };
        let start = self.to_lowest + pitch.min(0) * (i64::from(width) - 1) * self.size();
        let (lanes, each) = (upwards(self.lanes), self.chunk.unwrap_or(width));
        let places = (0..count * width).step_by(each as usize).map(|first| {
            let on = self.elements_on(build, lanes, count, first..first + each);
            (build.offset(base, Value::i64(start + i64::from(first) * self.size())), on)
        });
        if self.loads() {
            let loaded = places.map(|(address, on)| self.load_chunk(build, address, on)).collect();
            return self.sort_loaded(build, loaded, upwards);
        }
        let stored = self.stored_chunks(build, count, upwards);
        places.zip(stored).for_each(|((address, on), chunk)| self.store_chunk(build, chunk, address, on));
        Vec::new()
    }

    /// One long access, with shuffles of the form that LLVM folds into it.
    fn interleaved(self, build: &Builder, address: Value, width: u32) -> Vec<Value> {
        let count = self.length();
        if self.loads() {
            let all = build.load(self.element.vector(count * width), address).set_alignment(self.align);
            let member =
                |first| build.shuffle(all, all.ty().poison(), (0..width).map(|at| (first + at * count) as i32));
            return self.distances().map(member).collect();
        }
        let halves = shuffle::rechunk(build, self.in_order(count.next_power_of_two()), count.div_ceil(2) * width);
        let order = (0..count * width).map(|at| (at % count * width + at / count) as i32);
        build.store(build.shuffle(halves[0], halves[1], order), address).set_alignment(self.align);
        Vec::new()
    }

    /// The mask of some `elements` of a wide access, in which each of `lanes` has `count`.
    fn elements_on(&self, build: &Builder, lanes: Value, count: u32, elements: std::ops::Range<u32>) -> Value {
        let width = lanes.ty().count() as u32;
        // A load may read the gaps between what it needs.
        if self.loads() && mask::is_full(lanes) && elements.end <= (width - 1) * count + self.length() {
            return lanes.ty().scalar().vector(elements.len() as u32).ones();
        }
        if count == 1 {
            return lanes;
        }
        let is_wanted = |element: u32| self.distances().any(|distance| distance == element % count);
        let source = |element| if is_wanted(element) { element / count } else { width } as i32;
        build.shuffle(lanes, lanes.ty().zero(), elements.map(source))
    }

    fn load_chunk(&self, build: &Builder, address: Value, on: Value) -> Value {
        let ty = on.ty().with_scalar(self.element);
        if mask::is_full(on) || self.ignores_mask {
            return build.load(ty, address).set_alignment(self.align);
        }
        self.aligned(build.intrinsic("llvm.masked.load", &[ty, address.ty()], &[address, on, ty.zero()]), 0)
    }

    fn store_chunk(&self, build: &Builder, chunk: Value, address: Value, on: Value) {
        if mask::is_full(on) {
            let hint = self.streams.then(|| Value::md_node(&[Value::i32(1)]));
            build.store(chunk, address).set_alignment(self.align).set_metadata("nontemporal", hint);
        } else if self.ignores_mask {
            let old = build.load(chunk.ty(), address).set_alignment(self.align);
            self.store_blend(build, address, on, chunk, old);
        } else {
            self.aligned(build.intrinsic("llvm.masked.store", &[chunk.ty(), address.ty()], &[chunk, address, on]), 1);
        }
    }

    /// A short vector for each lane.
    pub fn runs(self, values: &mut Values) -> Vec<Value> {
        let addresses = address::each_lane(values, self.pointer, self.to_lowest, self.part, self.lanes);
        let (code, build, count) = (values.code, &values.code.build, self.length());
        let block = SHUFFLE_BLOCK / self.size() as u32;
        if self.chunk.is_none() && count >= block && code.tile.lanes >= block {
            let squares = |first| self.square_runs(code, &addresses, first, block);
            let members: Vec<_> = (0..count).step_by(block as usize).flat_map(squares).collect();
            return self.distances().filter_map(|distance| members.get(distance as usize).copied()).collect();
        }
        if self.loads() {
            let load = |address| build.load(self.element.vector(count), address).set_alignment(self.align);
            let runs = addresses.into_iter().map(load).collect();
            let chunks = shuffle::rechunk(build, runs, self.chunk.unwrap_or(code.tile.lanes));
            return self.sort_loaded(build, chunks, |vector| vector);
        }
        let runs = shuffle::rechunk(build, self.stored_chunks(build, count, |vector| vector), count);
        for (run, address) in runs.into_iter().zip(addresses) {
            build.store(run, address).set_alignment(self.align);
        }
        Vec::new()
    }

    /// Moves `block` elements of each lane's run, from `first` on, as squares. Gives what it loads by distance.
    fn square_runs(&self, code: &Code, addresses: &[Value], first: u32, block: u32) -> Vec<Value> {
        let build = &code.build;
        let row = |row| addresses.iter().skip(row).step_by(block as usize);
        let at = |&address: &Value| build.offset(address, Value::i64(i64::from(first) * self.size()));
        if self.loads() {
            let load = |address| build.load(self.element.vector(block), at(address)).set_alignment(self.align);
            let rows = (0..block as usize)
                .flat_map(|number| shuffle::rechunk(build, row(number).map(load).collect(), code.tile.lanes));
            return shuffle::transpose_blocks(build, &rows.collect::<Vec<_>>());
        }
        let members = &self.in_order(first + block)[first as usize..];
        for (number, vector) in shuffle::transpose_blocks(build, members).into_iter().enumerate() {
            for (run, address) in shuffle::rechunk(build, vec![vector], block).into_iter().zip(row(number)) {
                build.store(run, at(address)).set_alignment(self.align);
            }
        }
        Vec::new()
    }

    /// Loads bytes or shorts by the aligned words around them, which cannot lie in another page.
    fn gather_in_words(self, build: &Builder, at: Indexed) -> Value {
        let lanes = self.lanes.ty().count() as u32;
        let ty = Type::i32().vector(lanes);
        let from_byte = |byte: i64| {
            let (words, below) = at.plus(build, byte).words(build);
            let pointers = words.at(build, words.index);
            let call = build.intrinsic("llvm.masked.gather", &[ty, pointers.ty()], &[pointers, self.lanes, ty.zero()]);
            // The neighbours may never have been written.
            build.lshr(build.freeze(Self { align: 4, ..self }.aligned(call, 0)), below)
        };
        let mut bits = from_byte(0);
        if i64::from(self.align) < self.size() {
            bits = build.or(build.and(bits, ty.const_int(0xff)), build.shl(from_byte(1), ty.const_int(8)));
        }
        build.bitcast(build.zext(bits, Type::int(self.element.bits()).vector(lanes)), self.element.vector(lanes))
    }

    /// A gather or a scatter for each member.
    pub fn gather(self, values: &mut Values) -> Vec<Value> {
        let (code, build) = (values.code, &values.code.build);
        let (ty, mut loaded) = (self.element.vector(code.tile.lanes), Vec::new());
        for (number, distance) in self.distances().enumerate() {
            let offset = self.to_lowest + i64::from(distance) * self.size();
            if let Some(indexed) =
                self.access.gathers_words.then(|| Indexed::of(values, self.pointer, self.part)).flatten()
            {
                loaded.push(self.gather_in_words(build, indexed.plus(build, offset)));
                continue;
            }
            if self.loads() && !self.access.native_gather && mask::is_full(self.lanes) {
                let addresses = address::each_lane(values, self.pointer, offset, self.part, self.lanes).into_iter();
                let load = |address| build.load(self.element, address).set_alignment(self.align);
                loaded.push(build.aggregate(ty, addresses.map(load)));
                continue;
            }
            let (mut pointers, mut lanes) = (address::vector(values, self.pointer, offset, self.part), self.lanes);
            // LLVM would branch for each lane.
            if !self.access.native_gather {
                (pointers, lanes) = (code.or_sink(lanes, pointers), lanes.ty().ones());
            }
            let call = |name, args: [Value; 3]| build.intrinsic(name, &[ty, pointers.ty()], &args);
            match self.stored.get(number) {
                Some(&vector) => _ = self.aligned(call("llvm.masked.scatter", [vector, pointers, lanes]), 1),
                None => loaded.push(self.aligned(call("llvm.masked.gather", [pointers, lanes, ty.zero()]), 0)),
            }
        }
        loaded
    }
}
