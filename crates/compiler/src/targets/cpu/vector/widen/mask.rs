//! The lanes that are active.

use std::ops::Range;

use anywarp_llvm::{IntPredicate, Type, Value};

use super::{Widener, lowest_bit};
use crate::flow::Flow;

#[derive(Clone, Copy, PartialEq)]
pub enum Mask<'m> {
    Full,
    /// A vector of flags, at least one of them set and none poison.
    Some(Value<'m>),
}

impl<'m> Widener<'_, 'm> {
    pub(super) fn flags(&self, mask: Mask<'m>) -> Value<'m> {
        match mask {
            Mask::Full => self.wide_type(self.module.int(1)).all_ones(),
            Mask::Some(flags) => flags,
        }
    }

    /// The active lanes for which `condition` holds. There may be none.
    pub(super) fn narrowed(&self, mask: Mask<'m>, condition: Value<'m>) -> Value<'m> {
        match mask {
            Mask::Full => condition,
            Mask::Some(flags) => self.builder.select(flags, condition, condition.ty().zero()),
        }
    }

    /// `new` in the active lanes, and `old` in the others.
    pub(super) fn blend(&self, mask: Mask<'m>, new: Value<'m>, old: Value<'m>) -> Value<'m> {
        match mask {
            Mask::Full => new,
            Mask::Some(flags) => self.builder.select(flags, new, old),
        }
    }

    /// A vector of flags as an integer of as many bits.
    pub(super) fn packed(&self, flags: Value<'m>) -> Value<'m> {
        let ty = self.module.int(flags.ty().count() as u32);
        if flags == flags.ty().all_ones() { ty.all_ones() } else { self.builder.reinterpret(flags, ty) }
    }

    /// An integer that has a bit for each lane.
    pub(super) fn word(&self) -> Type<'m> {
        self.module.int(self.width.max(32) as u32)
    }

    pub(super) fn bits(&self, flags: Value<'m>) -> Value<'m> {
        self.builder.resize(self.packed(flags), self.word(), false)
    }

    pub(super) fn mask_from_bits(&self, bits: Value<'m>) -> Value<'m> {
        let packed = self.builder.resize(bits, self.module.int(self.width as u32), false);
        self.builder.reinterpret(packed, self.wide_type(self.module.int(1)))
    }

    pub(super) fn any(&self, flags: Value<'m>) -> Value<'m> {
        self.builder.is_nonzero(self.packed(flags))
    }

    pub(super) fn all(&self, flags: Value<'m>) -> Value<'m> {
        let packed = self.packed(flags);
        self.builder.icmp(IntPredicate::Eq, packed, packed.ty().all_ones())
    }

    /// Whether `condition` holds in every active lane.
    pub(super) fn holds_for_all(&self, mask: Mask<'m>, condition: Value<'m>) -> Value<'m> {
        self.builder.not(self.any(self.narrowed(mask, self.builder.not(condition))))
    }

    /// The active lanes of `lanes`, as bits in their own places.
    pub(super) fn active_among(&self, mask: Mask<'m>, lanes: Range<usize>) -> Value<'m> {
        let wanted = (u128::MAX >> (128 - lanes.len()) << lanes.start) as u64;
        self.builder.and(self.bits(self.flags(mask)), self.word().constant(wanted))
    }

    pub(super) fn any_among(&self, mask: Mask<'m>, lanes: Range<usize>) -> Value<'m> {
        if lanes.len() == self.width {
            return self.module.int(1).all_ones();
        }
        self.builder.is_nonzero(self.active_among(mask, lanes))
    }

    /// The first active lane of `lanes`, which has one.
    pub(super) fn first_among(&self, mask: Mask<'m>, lanes: Range<usize>) -> Value<'m> {
        match mask {
            Mask::Full => self.word().constant(lanes.start as u64),
            Mask::Some(_) => lowest_bit(self.builder, self.active_among(mask, lanes)),
        }
    }

    pub(super) fn when_full(&self, mask: Mask<'m>, full: impl FnOnce(), partial: impl FnOnce()) {
        self.builder.when_else(self.all(self.flags(mask)), full, partial);
    }

    /// The values of `full` if every lane is active, and otherwise those of `partial`.
    pub(super) fn by_fullness(
        &self,
        mask: Mask<'m>,
        full: impl FnOnce() -> Vec<Value<'m>>,
        partial: impl FnOnce() -> Vec<Value<'m>>,
    ) -> Vec<Value<'m>> {
        self.builder.either(self.all(self.flags(mask)), full, partial)
    }
}
