//! Addresses made from a 32-bit index that might wrap between the lanes of a gang.
//!
//! The two sides of a wrap lie at least 4 GiB apart, and the runtime has checked that no allocation is that large. So
//! the lanes that make an access are all on one side, and any of them gives the right base. Only a gang with idle lanes
//! can hold a wrap at all, and it is rare, so that lane is looked for only then.

use anywarp_llvm::{IntPredicate, Opcode, Value};

use super::mask::Mask;
use super::{Widener, lowest_bit};
use crate::flow::Flow;
use crate::simt::cfg::closure;
use crate::simt::shape::{Linear, Shape};

/// The addresses that the lanes of an access have, or would have if they were active.
pub struct Places<'m> {
    pub shape: Linear,
    /// The first lane of each span.
    pub bases: Vec<Value<'m>>,
}

impl<'m> Widener<'_, 'm> {
    /// Needs a linear address.
    pub(super) fn places(&self, address: Value<'m>, mask: Mask<'m>) -> Places<'m> {
        let Shape::Linear(shape) = self.uniformity.shape(address) else { panic!("{address:?} varies") };
        let mut bases: Vec<Value<'m>> = self.spans(shape.span).map(|span| self.in_lane(address, span.start)).collect();
        if !shape.exact && mask != Mask::Full {
            let from_active_lanes = || {
                let firsts = self.with_offsets(self.vector(address), &shape, -1);
                // The span's last lane stands in where none is active.
                let lane = |span: std::ops::Range<usize>| {
                    let last = self.word().constant(1u64 << (span.end - 1));
                    lowest_bit(self.builder, self.builder.or(self.active_among(mask, span), last))
                };
                self.spans(shape.span)
                    .map(|span| self.builder.freeze(self.builder.extract_element(firsts, lane(span))))
                    .collect()
            };
            let is_rare = self.builder.intrinsic(
                "llvm.expect",
                &[self.module.int(1)],
                &[self.may_have_wrapped(address), self.module.int(1).zero()],
            );
            bases = self.builder.either(is_rare, from_active_lanes, || bases.clone());
        }
        Places { shape, bases }
    }

    pub(super) fn place(&self, places: &Places<'m>, lane: usize) -> Value<'m> {
        self.builder.offset_by(places.bases[lane / places.shape.span], places.shape.offset(lane))
    }

    fn may_have_wrapped(&self, address: Value<'m>) -> Value<'m> {
        let (builder, flag) = (self.builder, self.module.int(1));
        let is_inexact = |value: &Value<'m>| self.uniformity.shape(*value).linear().is_some_and(|shape| !shape.exact);
        let inputs =
            |value: Value<'m>| value.operands().filter(|it| !value.is(Opcode::Phi) && is_inexact(it)).collect();
        let parts = closure([address], inputs);
        if parts.iter().any(|part| part.is(Opcode::Phi)) {
            return flag.all_ones();
        }
        let mut wrapped = flag.zero();

        for extension in self.extensions.iter().copied().filter(|it| parts.contains(it)) {
            let Shape::Linear(index) = self.uniformity.shape(extension.operand(0)) else { continue };
            let (least, greatest) = index.extent();
            let above = if extension.is(Opcode::SExt) { IntPredicate::Sgt } else { IntPredicate::Ugt };
            for span in self.spans(index.span) {
                let base = self.in_lane(extension.operand(0), span.start);
                let [first, last] = [least, greatest].map(|offset| builder.add(base, base.ty().constant(offset)));
                wrapped = builder.or(wrapped, builder.icmp(above, first, last));
            }
        }
        wrapped
    }
}
