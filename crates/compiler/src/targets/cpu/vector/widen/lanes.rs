//! Runs scalar code for each active lane in turn.

use anywarp_llvm::{Type, Value};

use super::super::aggregates::{leaves, put_together, take_apart};
use super::super::regions::copy_with;
use super::super::slots::stored;
use super::mask::Mask;
use super::{Widener, lowest_bit};
use crate::flow::Flow;

/// A vector on the stack, whose lanes can be reached by a number that is not constant.
#[derive(Clone, Copy)]
pub struct Spilled<'m> {
    local: Value<'m>,
    element: Type<'m>,
}

impl<'m> Widener<'_, 'm> {
    pub(super) fn for_each_lane(&self, mask: Mask<'m>, body: impl FnOnce(Value<'m>)) {
        let builder = self.builder;
        let Mask::Some(flags) = mask else { return builder.count_to(self.word().constant(self.width as u64), body) };
        builder.repeat(&[self.bits(flags)], |left| {
            body(lowest_bit(builder, left[0]));
            let rest = builder.and(left[0], builder.sub(left[0], self.word().constant(1)));
            (builder.is_nonzero(rest), vec![rest])
        });
    }

    pub(super) fn spill_space(&self, element: Type<'m>) -> Spilled<'m> {
        let local = self.builder.local(self.wide_type(stored(self.module, element)));
        local.set_alignment(local.alignment().min(self.unit.register_bytes as u32));
        Spilled { local, element }
    }

    pub(super) fn spill(&self, vector: Value<'m>) -> Spilled<'m> {
        let spilled = self.spill_space(vector.ty().element());
        self.builder.store(self.as_stored(vector), spilled.local).set_alignment(spilled.local.alignment());
        spilled
    }

    pub(super) fn unspill(&self, spilled: Spilled<'m>) -> Value<'m> {
        let vector = self.builder.get(spilled.local);
        vector.set_alignment(spilled.local.alignment());
        self.converted(vector, self.wide_type(spilled.element))
    }

    pub(super) fn lane_address(&self, spilled: Spilled<'m>, lane: Value<'m>) -> Value<'m> {
        self.builder.gep(stored(self.module, spilled.element), spilled.local, &[lane])
    }

    pub(super) fn read_lane(&self, spilled: Spilled<'m>, lane: Value<'m>) -> Value<'m> {
        let value = self.builder.load(stored(self.module, spilled.element), self.lane_address(spilled, lane));
        self.converted(value, spilled.element)
    }

    pub(super) fn write_lane(&self, spilled: Spilled<'m>, lane: Value<'m>, value: Value<'m>) {
        self.builder
            .store(self.converted(value, stored(self.module, spilled.element)), self.lane_address(spilled, lane));
    }

    pub(super) fn as_stored(&self, vector: Value<'m>) -> Value<'m> {
        self.converted(vector, self.wide_type(stored(self.module, vector.ty().element())))
    }

    /// To or from the type that a value is stored as.
    pub(super) fn converted(&self, value: Value<'m>, ty: Type<'m>) -> Value<'m> {
        if value.ty() == ty { value } else { self.builder.resize(value, ty, false) }
    }

    /// Gives `body` each active lane of `inputs`, and collects its results as a vector for each leaf.
    pub(super) fn map_lanes(
        &self,
        mask: Mask<'m>,
        inputs: &[Value<'m>],
        result: Type<'m>,
        body: impl FnOnce(&[Value<'m>]) -> Value<'m>,
    ) -> Vec<Value<'m>> {
        let inputs: Vec<Spilled<'m>> = inputs.iter().map(|&vector| self.spill(vector)).collect();
        let outputs: Vec<Spilled<'m>> = leaves(result).into_iter().map(|leaf| self.spill_space(leaf)).collect();
        self.for_each_lane(mask, |lane| {
            let value = body(&inputs.iter().map(|&input| self.read_lane(input, lane)).collect::<Vec<_>>());
            for (&output, leaf) in outputs.iter().zip(take_apart(self.builder, value)) {
                self.write_lane(output, lane, leaf);
            }
        });
        outputs.into_iter().map(|output| self.unspill(output)).collect()
    }

    /// Runs `body` for each active lane, with a function that gives that lane's value of any of `operands`.
    pub(super) fn with_each_lane(
        &self,
        mask: Mask<'m>,
        operands: impl Iterator<Item = Value<'m>>,
        result: Type<'m>,
        body: impl FnOnce(&dyn Fn(Value<'m>) -> Value<'m>) -> Value<'m>,
    ) -> Vec<Value<'m>> {
        let differing: Vec<Value<'m>> = operands.filter(|&operand| !self.uniformity.is_uniform(operand)).collect();
        let inputs: Vec<Value<'m>> = differing.iter().flat_map(|&operand| self.vectors(operand)).collect();
        self.map_lanes(mask, &inputs, result, |lanes| {
            let mut leaves = lanes.iter().copied();
            let own: Vec<Value<'m>> =
                differing.iter().map(|it| put_together(self.builder, it.ty(), &mut leaves)).collect();
            body(&|operand| match differing.iter().position(|&it| it == operand) {
                Some(index) => own[index],
                None => self.scalar(operand),
            })
        })
    }

    pub(super) fn lane_by_lane(&self, instruction: Value<'m>, mask: Mask<'m>, why: &'static str) -> Vec<Value<'m>> {
        if self.width > 1 {
            self.report.count_serial(instruction);
            self.report.remark(instruction, why);
        }
        let copy = |lane: &dyn Fn(Value<'m>) -> Value<'m>| copy_with(self.builder, instruction, lane);
        self.with_each_lane(mask, instruction.operands(), instruction.ty(), copy)
    }
}
