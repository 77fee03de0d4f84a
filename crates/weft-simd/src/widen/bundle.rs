//! Chooses how each part moves a bundle of loads or stores.

use weft_llvm::names::*;
use weft_llvm::{Type, Value};

use super::memory::Move;
use super::{Widener, mask};
use crate::analysis::access::{Bundle, Pattern};
use crate::analysis::effects::accessed_type;
use crate::analysis::shape::Sources;
use crate::analysis::slope;
use crate::plan::caches::LINE;
use crate::plan::packs::columns;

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

        let pack = self.packs.of(anchor);
        let across =
            (bundle.pattern == Pattern::Scattered).then(|| slope::transposed(self.facts, anchor, self.tile.dim));
        for parts in self.tile.columns(sources, across.flatten()) {
            let stored = match pack {
                _ if !stores => Vec::new(),
                Some(pack) => self.chunks(pack, &columns(&pack.members)[0], parts[0]),
                None => {
                    let stored = |(part, store): (usize, Value)| {
                        let vector = self.vector(store.operand(0), part);
                        self.reinterpret(vector, element)
                    };
                    parts.iter().flat_map(|&part| members().map(move |at| (part, at))).map(stored).collect()
                }
            };
            let (part, lanes) = (parts[0], self.lanes_of(&self.mask, sources, parts[0]));
            let (distances, stored) = (&distances[..], &stored[..]);
            let chunk = pack.map(|pack| pack.width);
            let job =
                Move { distances, part, lanes, pointer, to_lowest, element, align, stored, chunk, streams: false };
            if let Some(pack) = pack {
                let loaded = self.emit_move(job, bundle.pattern, anchor);
                self.define_chunks(pack, part, loaded);
                continue;
            }
            let loaded =
                if parts.len() > 1 { self.transpose(job, &parts, sources) } else { self.emit_words(job, bundle) };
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

    fn emit_uniform_access(&mut self, access: Value, pointer: Value, sources: Sources, part: usize) {
        let address = self.armed(self.any_of(&self.mask, sources, part), self.scalar(pointer, part));
        let align = access.alignment().min(8);
        if access.is(LLVMStore) {
            self.build.store(self.scalar(access.operand(0), part), address).set_alignment(align);
        } else {
            self.define(access, sources, part, self.build.load(access.ty(), address).set_alignment(align));
        }
    }

    /// Moves small members that fill words, such as a pixel's channels, as those words.
    fn emit_words(&mut self, job: Move, bundle: &Bundle) -> Vec<Value> {
        let (count, bits) = (job.distances.len() as u32, job.element.bits());
        let each = (32 / bits).min(count);
        let pattern = match bundle.pattern {
            _ if each < 2 || !each.is_power_of_two() || count != job.length() || !count.is_multiple_of(each) => None,
            Pattern::Dense(pitch) => (pitch % i64::from(each) == 0).then(|| Pattern::Dense(pitch / i64::from(each))),
            _ => Some(if count > each { Pattern::Runs } else { Pattern::Scattered }),
        };
        let Some(pattern) = pattern else { return self.emit_move(job, bundle.pattern, bundle.anchor()) };

        let (build, element) = (&self.build, Type::int(bits * each));
        let [narrow, wide] = [Type::int(bits), element].map(|ty| ty.vector(self.tile.lanes));
        let place = |distance: u32| wide.const_int((distance % each * bits).into());
        let mut stored = vec![wide.zero(); job.stored.len() / each as usize];
        for (&vector, distance) in job.stored.iter().zip(job.distances()) {
            // One member's poison must not spread to the others.
            let piece = build.shl(build.zext(build.bitcast(build.freeze(vector), narrow), wide), place(distance));
            let word = &mut stored[(distance / each) as usize];
            *word = build.or(*word, piece);
        }
        let distances: Vec<_> = (0..count / each).collect();
        let words =
            self.emit_move(Move { distances: &distances, element, stored: &stored, ..job }, pattern, bundle.anchor());
        let member = |distance: u32| {
            let bits =
                self.build.zext(self.build.lshr(*words.get((distance / each) as usize)?, place(distance)), narrow);
            Some(self.build.bitcast(bits, job.element.vector(self.tile.lanes)))
        };
        job.distances().filter_map(member).collect()
    }

    fn emit_move(&mut self, job: Move, pattern: Pattern, anchor: Value) -> Vec<Value> {
        let full = Move { lanes: self.mask_type().ones(), ..job };
        let all_on = mask::all(&self.build, job.lanes);
        let pitch = match pattern {
            Pattern::Scattered => return self.scattered(job),
            Pattern::Runs if self.shape(job.pointer).is_varying() => return self.runs(job),
            Pattern::Runs => return self.either(all_on, |this| this.runs(full), |this| this.runs(job)),
            Pattern::Same => 0,
            Pattern::Dense(pitch) => pitch,
        };
        let holds = self.guess_holds(job.pointer, job.part);
        let holds = if holds.is_constant() { holds } else { self.build.freeze(holds) };
        let base = self.base(job.pointer, job.part);
        let bytes = i64::from(self.tile.lanes) * job.size();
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
}
