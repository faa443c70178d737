//! Widens the primitives. A kernel with warp operations has one warp to a gang.

use anywarp_llvm::{IntPredicate, Opcode, Value};

use super::super::marker::Marker;
use super::Widener;
use super::mask::Mask;
use super::values::Wide;
use crate::flow::Flow;
use crate::simt::Primitive;

impl<'m> Widener<'_, 'm> {
    pub(super) fn primitive(&self, primitive: Primitive, call: Value<'m>, mask: Mask<'m>) -> Wide<'m> {
        match primitive {
            Primitive::BlockIndex(axis) => Wide::uniform(self.builder.get(self.frame.block_index[axis as usize])),
            Primitive::Launch => Wide::uniform(self.frame.launch),
            Primitive::SharedBase => Wide::uniform(self.frame.shared),
            Primitive::ActiveMask => Wide::uniform(self.bits(self.flags(mask))),
            Primitive::WarpSync => Wide::default(),
            Primitive::Shuffle => self.shuffle(call),
            Primitive::Ballot => self.ballot(call, mask),
            Primitive::Match => self.result(call, vec![self.matching_lanes(call, mask)]),
            _ => unreachable!("{primitive:?} is gone by now"),
        }
    }

    /// The lanes whose values a warp operation sees. After a meeting, some of them are in other regions.
    fn participants(&self, call: Value<'m>, mask: Mask<'m>) -> Mask<'m> {
        match Marker::of(call.operand(1)) {
            Some(Marker::Delivered) => {
                Mask::Some(self.mask_from_bits(self.frame.released.get(self.builder, self.gang.get())))
            }
            _ => mask,
        }
    }

    fn ballot(&self, call: Value<'m>, mask: Mask<'m>) -> Wide<'m> {
        let (builder, members) = (self.builder, call.operand(0));
        let ayes =
            self.bits(self.narrowed(self.participants(call, mask), builder.freeze(self.vector(call.operand(1)))));
        if self.uniformity.is_uniform(call) {
            return Wide::uniform(builder.and(ayes, self.scalar(members)));
        }
        self.result(call, vec![builder.and(builder.splat(ayes, self.width as u32), self.vector(members))])
    }

    fn shuffle(&self, call: Value<'m>) -> Wide<'m> {
        let (builder, word) = (self.builder, self.module.int(32));
        let (value, source) = (call.operand(1), call.operand(2));
        if self.uniformity.is_uniform(value) {
            return self.result(call, self.vectors(value));
        }
        let (values, last) = (builder.freeze(self.vector(value)), self.width as u64 - 1);
        if self.uniformity.is_uniform(source) {
            return Wide::uniform(
                builder.extract_element(values, builder.and(self.scalar(source), word.constant(last))),
            );
        }
        let sources = builder.and(self.vector(source), self.wide_type(word).constant(last));
        let fixed = |lane: u32| sources.constant_member(lane)?.as_unsigned().map(|source| Some(source as u32));
        let shuffled = match (0..self.width as u32).map(fixed).collect::<Option<Vec<Option<u32>>>>() {
            Some(lanes) => builder.shuffle(values, values.ty().poison(), &lanes),
            None => self.permuted(values, builder.freeze(sources)),
        };
        self.result(call, vec![shuffled])
    }

    /// LLVM has no portable shuffle by a vector of lane numbers.
    fn permuted(&self, values: Value<'m>, sources: Value<'m>) -> Value<'m> {
        let builder = self.builder;
        let halves = |vector: Value<'m>, lanes: usize| self.spans(lanes).map(move |span| self.slice(vector, span));
        if self.unit.is_x86 && self.unit.register_bytes == 64 && self.width == 32 {
            let [low, high] = [0..16, 16..32].map(|half| self.slice(values, half));
            let permute = |picks| builder.intrinsic("llvm.x86.avx512.vpermi2var.d.512", &[], &[low, picks, high]);
            return self.joined(&halves(sources, 16).map(permute).collect::<Vec<_>>());
        }
        let table = self.spill(values);
        let reads = (0..self.width).map(|lane| (lane, self.read_lane(table, self.element(sources, lane))));
        let index = self.module.int(32);
        reads.fold(values.ty().poison(), |all, (lane, it)| builder.insert_element(all, it, index.constant(lane as u64)))
    }

    /// Compares all lanes with each in turn.
    fn matching_lanes(&self, call: Value<'m>, mask: Mask<'m>) -> Value<'m> {
        let (builder, width) = (self.builder, self.width as u32);
        let value = call.operand(1);
        let narrow = if value.is_instruction() && value.is_one_of(&[Opcode::ZExt, Opcode::SExt]) {
            value.operand(0)
        } else {
            value
        };
        let (values, participants) = (builder.freeze(self.vector(narrow)), self.participants(call, mask));
        let table = self.spill(values);
        let matches = builder.variable(self.wide_type(self.word()).zero());
        self.for_each_lane(participants, |lane| {
            let equal = builder.icmp(IntPredicate::Eq, values, builder.splat(self.read_lane(table, lane), width));
            let more =
                builder.or(builder.get(matches), builder.splat(builder.shl(self.word().constant(1), lane), width));
            builder.store(builder.select(equal, more, builder.get(matches)), matches);
        });
        builder.and(builder.get(matches), self.vector(call.operand(0)))
    }
}
