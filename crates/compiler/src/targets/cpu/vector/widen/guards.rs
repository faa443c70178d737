//! Tells from scalars alone that a whole gang passes a guard such as `i < n`. Such gangs then compute no mask.

use anywarp_llvm::{IntPredicate, Opcode, Value};

use super::super::marker::Marker;
use super::Widener;
use crate::flow::Flow;

/// Beyond this many comparisons of scalars, one of vectors is cheaper.
const MOST_SPANS: usize = 4;

impl<'m> Widener<'_, 'm> {
    /// A flag that is set if `test` has this `outcome` in every lane, except perhaps where an index wraps.
    pub(super) fn surely(&self, test: Value<'m>, outcome: bool) -> Option<Value<'m>> {
        let builder = self.builder;
        let both = |left, right| {
            let (left, right) = (self.surely(left, outcome)?, self.surely(right, outcome)?);
            // The right one may be poison unless the left one holds.
            Some(builder.select(left, right, left.ty().zero()))
        };
        if self.uniformity.is_uniform(test) {
            return Some(if outcome { self.scalar(test) } else { builder.not(self.scalar(test)) });
        }
        if Marker::of(test) == Some(Marker::HasColumn) && outcome {
            let lanes =
                builder.resize(builder.get(self.frame.claimed_lanes), self.module.int(self.width as u32), false);
            return Some(builder.icmp(IntPredicate::Eq, lanes, lanes.ty().all_ones()));
        }
        match test.opcode()? {
            Opcode::And if outcome => both(test.operand(0), test.operand(1)),
            Opcode::Or if !outcome => both(test.operand(0), test.operand(1)),
            Opcode::Select if outcome && test.operand(2).is_zero() => both(test.operand(0), test.operand(1)),
            Opcode::Select if !outcome && test.operand(1) == test.ty().all_ones() => {
                both(test.operand(0), test.operand(2))
            }
            Opcode::ICmp => self.surely_ordered(test, outcome),
            _ => None,
        }
    }

    /// An order holds for a span if it holds for the least and the greatest lane, with no wrap between them.
    fn surely_ordered(&self, test: Value<'m>, outcome: bool) -> Option<Value<'m>> {
        use IntPredicate::*;
        let (builder, predicate) = (self.builder, test.int_predicate());
        let rising = match predicate {
            Ugt | Uge | Ult | Ule => Ule,
            Sgt | Sge | Slt | Sle => Sle,
            Eq | Ne => return None,
        };
        let side = usize::from(self.uniformity.is_uniform(test.operand(0)));
        let (index, bound) = (test.operand(side), test.operand(1 - side));
        let shape = self.uniformity.shape(index).linear().filter(|shape| shape.exact && shape.bits >= 32)?.clone();
        let (least, greatest) = shape.extent();
        let is_simple = self.uniformity.is_uniform(bound) && self.width / shape.span <= MOST_SPANS;
        (is_simple && greatest.abs_diff(least) < 1 << 31).then_some(())?;
        let mut all = test.ty().all_ones();
        for span in self.spans(shape.span) {
            let ends = [span.clone().min_by_key(|&it| shape.offset(it))?, span.max_by_key(|&it| shape.offset(it))?];
            let ends = ends.map(|lane| self.in_lane(index, lane));
            all = builder.and(all, builder.icmp(rising, ends[0], ends[1]));
            for end in ends {
                let operands = [end, self.scalar(bound)];
                let holds = builder.icmp(predicate, operands[side], operands[1 - side]);
                all = builder.and(all, if outcome { holds } else { builder.not(holds) });
            }
        }
        Some(all)
    }
}
