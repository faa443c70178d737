//! Carries out the markers: saving and restoring values, parking, and voting.

use anywarp_llvm::Value;

use super::super::aggregates::{leaves, put_together};
use super::super::frame::Meeting;
use super::super::marker::{Marker, number};
use super::super::slots::{Home, stored};
use super::mask::Mask;
use super::values::Wide;
use super::{Widener, load_unaligned, store_unaligned};
use crate::flow::Flow;
use crate::simt::flat;
use crate::simt::shape::Linear;

impl<'m> Widener<'_, 'm> {
    pub(super) fn marker(&self, marker: Marker, call: Value<'m>, mask: Mask<'m>) -> Wide<'m> {
        let (builder, frame, gang) = (self.builder, self.frame, self.gang.get());
        match marker {
            Marker::Lane => return Wide::uniform(call.ty().zero()),
            Marker::Gang => return Wide::uniform(gang),
            Marker::ColumnRun => return Wide::uniform(builder.resize(builder.get(frame.column_run), call.ty(), false)),
            Marker::HasColumn => return self.result(call, vec![self.mask_from_bits(builder.get(frame.claimed_lanes))]),
            Marker::Private => return Wide::uniform(frame.in_record(builder, gang, 0)),
            Marker::Votes => return Wide::uniform(builder.get(frame.votes_counted)),
            Marker::Restore => return self.restore(call),
            Marker::Delivered => {
                let place = frame.in_meeting(builder, gang, Meeting::Delivered);
                let delivered = load_unaligned(builder, self.wide_type(self.module.int(64)), place);
                return self.result(call, vec![builder.resize(delivered, self.wide_type(call.ty()), false)]);
            }
            Marker::Meet => {
                for (part, value) in [Meeting::Wanted, Meeting::Brought].into_iter().zip(call.arguments()) {
                    self.store_active(self.vector(value), frame.in_meeting(builder, gang, part), mask);
                }
            }
            Marker::Vote => {
                let ayes = self.bits(self.narrowed(mask, self.vector(call.operand(0))));
                let count =
                    builder.resize(builder.intrinsic("llvm.ctpop", &[ayes.ty()], &[ayes]), self.module.int(32), false);
                builder.store(builder.add(builder.get(frame.votes_cast), count), frame.votes_cast);
            }
            Marker::Save => self.save(call, mask),
            Marker::Park => frame.park(builder, number(call), gang, self.bits(self.flags(mask))),
            Marker::Column | Marker::LockStep | Marker::Wait => unreachable!("regions hold no {marker:?}"),
        }
        Wide::default()
    }

    /// Stores the active lanes to scratch memory. No other worker sees it, so the idle ones can be written back.
    pub(super) fn store_active(&self, vector: Value<'m>, address: Value<'m>, mask: Mask<'m>) {
        let whole = match mask {
            Mask::Full => vector,
            Mask::Some(flags) => self.builder.select(flags, vector, load_unaligned(self.builder, vector.ty(), address)),
        };
        store_unaligned(self.builder, whole, address);
    }

    fn in_record(&self, offset: u64) -> Value<'m> {
        self.frame.in_record(self.builder, self.gang.get(), offset)
    }

    /// The address of the vector for each leaf of `value`.
    fn leaf_addresses(&self, value: Value<'m>, mut offset: u64) -> Vec<Value<'m>> {
        let place = |leaf| {
            let address = self.in_record(offset);
            offset += self.module.size_of(stored(self.module, leaf)) * self.width as u64;
            address
        };
        leaves(value.ty()).into_iter().map(place).collect()
    }

    fn base_address(&self, value: Value<'m>, offset: u64, span: usize) -> Value<'m> {
        self.in_record(offset + span as u64 * self.module.size_of(value.ty()))
    }

    fn restore(&self, call: Value<'m>) -> Wide<'m> {
        match &self.frame.plan.slots[number(call)].home {
            Home::Block => self.values.borrow()[&call].clone(),
            Home::Gang { shape, offset } => {
                let load = |span: usize| self.builder.load(call.ty(), self.base_address(call, *offset, span));
                Wide { bases: (0..self.width / shape.span).map(load).collect(), vectors: Vec::new() }
            }
            Home::Lanes { offset } => {
                let load = |(leaf, address)| {
                    let vector = load_unaligned(self.builder, self.wide_type(stored(self.module, leaf)), address);
                    self.converted(vector, self.wide_type(leaf))
                };
                self.result(
                    call,
                    leaves(call.ty()).into_iter().zip(self.leaf_addresses(call, *offset)).map(load).collect(),
                )
            }
        }
    }

    fn save(&self, call: Value<'m>, mask: Mask<'m>) {
        let (builder, value) = (self.builder, call.operand(1));
        match &self.frame.plan.slots[number(call)].home {
            Home::Block => {
                let base = self.base_of(value, &flat(value.ty(), self.width), 0..self.width, mask);
                builder.store(base, self.frame.block_slot(builder, number(call), value.ty()));
            }
            Home::Gang { shape, offset } => {
                for (index, span) in self.spans(shape.span).enumerate() {
                    builder.when(self.any_among(mask, span.clone()), || {
                        builder.store(self.base_of(value, shape, span, mask), self.base_address(value, *offset, index));
                    });
                }
            }
            Home::Lanes { offset } => {
                for (vector, address) in self.vectors(value).into_iter().zip(self.leaf_addresses(value, *offset)) {
                    self.store_active(self.as_stored(vector), address, mask);
                }
            }
        }
    }

    /// The first lane of `span`, for a value that has `shape` in the whole kernel, though this region may not see why.
    fn base_of(&self, value: Value<'m>, shape: &Linear, span: std::ops::Range<usize>, mask: Mask<'m>) -> Value<'m> {
        if self.uniformity.shape(value).linear().is_some_and(|own| own.exact && own.is_parallel(shape, shape.span)) {
            return self.in_lane(value, span.start);
        }
        let lane = self.first_among(mask, span);
        let vectors = self.vectors(value).into_iter();
        let mut leaves = vectors.map(|vector| self.builder.extract_element(self.with_offsets(vector, shape, -1), lane));
        put_together(self.builder, value.ty(), &mut leaves)
    }
}
