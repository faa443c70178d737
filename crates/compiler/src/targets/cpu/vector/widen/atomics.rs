//! Widens atomic operations. Lanes take their turns in rising order.

use anywarp_llvm::{AtomicOp, IntPredicate, Opcode, Ordering, Value};

use super::super::aggregates::put_together;
use super::Widener;
use super::mask::Mask;
use super::values::Wide;
use crate::flow::Flow;

impl<'m> Widener<'_, 'm> {
    pub(super) fn atomic(&self, instruction: Value<'m>, mask: Mask<'m>) -> Wide<'m> {
        let (builder, address) = (self.builder, instruction.operand(0));
        let is_scratch = self.is_scratch(address);
        let vectors = if instruction.is(Opcode::AtomicRmw) && self.uniformity.is_uniform(address) && self.width > 1 {
            self.combined(instruction, mask)
        } else if !is_scratch {
            self.prefetch_for_writing(address, mask);
            self.lane_by_lane(instruction, mask, "this atomic operation runs lane by lane")
        } else if instruction.is(Opcode::AtomicRmw) && self.has_distinct_lanes(address, instruction.ty()) {
            let old = self.read(&[(instruction, 0)], mask)[0];
            self.write(instruction, self.updated(instruction, old, self.vector(instruction.operand(1))), mask);
            vec![old]
        } else {
            // One worker runs the whole block, so nothing can come between a load and a store of its scratch memory.
            self.report.count_serial(instruction);
            self.report.remark(instruction, "this atomic operation runs lane by lane");
            self.with_each_lane(mask, instruction.operands(), instruction.ty(), |lane| {
                let (address, operand) = (lane(address), lane(instruction.operand(1)));
                let old = builder.load(operand.ty(), address);
                if instruction.is(Opcode::AtomicRmw) {
                    builder.store(self.updated(instruction, old, operand), address);
                    return old;
                }
                let matches = builder.icmp(IntPredicate::Eq, old, operand);
                builder.store(builder.select(matches, lane(instruction.operand(2)), old), address);
                put_together(builder, instruction.ty(), &mut [old, matches].into_iter())
            })
        };
        self.result(instruction, vectors)
    }

    /// Applies all lanes' operations on one address as a single change.
    fn combined(&self, instruction: Value<'m>, mask: Mask<'m>) -> Vec<Value<'m>> {
        let (builder, ty) = (self.builder, instruction.ty());
        let (address, operands) = (self.scalar(instruction.operand(0)), self.vector(instruction.operand(1)));
        let is_scratch = self.is_scratch(instruction.operand(0));
        let apply = |operand: Value<'m>| match is_scratch {
            true => {
                let old = builder.load(ty, address);
                builder.store(self.updated(instruction, old, operand), address);
                old
            }
            false => builder.atomic_rmw(instruction.atomic_op(), address, operand, instruction.ordering()),
        };
        let is_used = !instruction.users().is_empty();
        if let Some((reduction, neutral)) = reduction(instruction) {
            let operands = self.blend(mask, operands, operands.ty().constant(neutral));
            if !is_used {
                apply(builder.intrinsic(reduction, &[operands.ty()], &[operands]));
                return vec![operands.ty().poison()];
            }
            if instruction.atomic_op() == AtomicOp::Add {
                let sums = self.running_sums(operands);
                let old = apply(self.element(sums, self.width - 1));
                return vec![builder.add(builder.splat(old, self.width as u32), builder.sub(sums, operands))];
            }
        }

        self.report.count_serial(instruction);
        self.report.remark(instruction, "this atomic operation runs lane by lane");
        let (inputs, results) = (self.spill(operands), self.spill_space(ty));
        let after_all_lanes = |old: Value<'m>| {
            let current = builder.variable(old);
            self.for_each_lane(mask, |lane| {
                self.write_lane(results, lane, builder.get(current));
                builder.store(self.updated(instruction, builder.get(current), self.read_lane(inputs, lane)), current);
            });
            builder.get(current)
        };
        if is_scratch {
            builder.store(after_all_lanes(builder.load(ty, address)), address);
        } else {
            let first = builder.load(self.module.int(self.module.bits_of(ty)), address);
            first.set_ordering(Ordering::Monotonic);
            builder.repeat(&[first], |seen| {
                let new = builder.reinterpret(after_all_lanes(builder.reinterpret(seen[0], ty)), first.ty());
                let outcome = builder.compare_exchange(address, seen[0], new, instruction.ordering());
                (builder.not(builder.extract_value(outcome, 1)), vec![builder.extract_value(outcome, 0)])
            });
        }
        vec![self.unspill(results)]
    }

    /// The sum of each lane and those before it.
    fn running_sums(&self, vector: Value<'m>) -> Value<'m> {
        let width = self.width as u32;
        (0..width.trailing_zeros()).fold(vector, |sums, step| {
            let lanes: Vec<Option<u32>> = (0..width).map(|lane| lane.checked_sub(1 << step).or(Some(width))).collect();
            self.builder.add(sums, self.builder.shuffle(sums, sums.ty().zero(), &lanes))
        })
    }

    /// What an `atomicrmw` leaves in memory. It works on vectors too.
    fn updated(&self, instruction: Value<'m>, old: Value<'m>, operand: Value<'m>) -> Value<'m> {
        let (builder, ty) = (self.builder, old.ty());
        let call = |name: &str| builder.intrinsic(name, &[ty], &[old, operand]);
        let compare = |predicate: IntPredicate| builder.icmp(predicate, old, operand);
        match instruction.atomic_op() {
            AtomicOp::Xchg => operand,
            AtomicOp::Add => builder.add(old, operand),
            AtomicOp::Sub => builder.sub(old, operand),
            AtomicOp::And => builder.and(old, operand),
            AtomicOp::Nand => builder.not(builder.and(old, operand)),
            AtomicOp::Or => builder.or(old, operand),
            AtomicOp::Xor => builder.xor(old, operand),
            AtomicOp::Max => call("llvm.smax"),
            AtomicOp::Min => call("llvm.smin"),
            AtomicOp::UMax => call("llvm.umax"),
            AtomicOp::UMin => call("llvm.umin"),
            AtomicOp::FAdd => builder.binary(Opcode::FAdd, old, operand),
            AtomicOp::FSub => builder.binary(Opcode::FSub, old, operand),
            AtomicOp::FMax => call("llvm.maxnum"),
            AtomicOp::FMin => call("llvm.minnum"),
            AtomicOp::FMaximum => call("llvm.maximum"),
            AtomicOp::FMinimum => call("llvm.minimum"),
            AtomicOp::UIncWrap => {
                builder.select(compare(IntPredicate::Uge), ty.zero(), builder.add(old, ty.constant(1)))
            }
            AtomicOp::UDecWrap => {
                let lower = builder.sub(old, ty.constant(1));
                builder.select(builder.icmp(IntPredicate::Uge, lower, operand), operand, lower)
            }
            AtomicOp::USubCond => builder.select(compare(IntPredicate::Uge), builder.sub(old, operand), old),
            AtomicOp::USubSat => call("llvm.usub.sat"),
        }
    }
}

/// For an operation whose order does not matter: the intrinsic that merges operands, and the one that changes nothing.
fn reduction(instruction: Value<'_>) -> Option<(&'static str, i128)> {
    let least = i128::MIN >> (128 - instruction.ty().int_bits()?);
    Some(match instruction.atomic_op() {
        AtomicOp::Add | AtomicOp::Sub => ("llvm.vector.reduce.add", 0),
        AtomicOp::And => ("llvm.vector.reduce.and", -1),
        AtomicOp::Or => ("llvm.vector.reduce.or", 0),
        AtomicOp::Xor => ("llvm.vector.reduce.xor", 0),
        AtomicOp::Max => ("llvm.vector.reduce.smax", least),
        AtomicOp::Min => ("llvm.vector.reduce.smin", !least),
        AtomicOp::UMax => ("llvm.vector.reduce.umax", 0),
        AtomicOp::UMin => ("llvm.vector.reduce.umin", -1),
        _ => return None,
    })
}
