//! Keeps masks in the sign bits of whole lanes, for vector units without mask registers.
//!
//! LLVM passes a vector of flags from one basic block to the next as bytes, so it would pack and unpack it around every
//! branch. Needs: final code, since other passes would make flags again. Leaves: dead flags.

use std::collections::HashMap;

use anywarp_llvm::{Builder, Function, IntPredicate, Module, Opcode, Type, Value};

use super::unit::VectorUnit;
use crate::simt::cfg::closure;

pub fn run<'m>(module: &'m Module<'m>, function: Function<'m>, unit: VectorUnit) {
    let all: Vec<Value<'m>> = function.instructions().into_iter().filter(|&it| is_flags(it)).collect();
    let mut masks = Masks { module, unit, lane_bytes: HashMap::new(), wide: HashMap::new() };
    for &flags in &all {
        if !masks.lane_bytes.contains_key(&flags) {
            let web = Vec::from_iter(closure([flags], neighbours));
            let bytes = commonest_lane_bytes(module, &web);
            masks.lane_bytes.extend(web.into_iter().map(|flags| (flags, bytes)));
        }
    }
    let uses: Vec<_> = all.iter().flat_map(|&flags| flags.users().into_iter().map(move |user| (flags, user))).collect();
    for (flags, user) in uses.into_iter().filter(|&(_, user)| !is_logic(user)) {
        masks.rewrite_use(flags, user);
    }
}

fn is_flags(value: Value<'_>) -> bool {
    value.ty().is_vector() && value.ty().element().int_bits() == Some(1) && value.ty().count().is_power_of_two()
}

/// Whether it makes flags from flags.
fn is_logic(value: Value<'_>) -> bool {
    use Opcode::*;
    let is_whole = |it: Value<'_>| !it.ty().is_vector() || is_flags(it);
    is_flags(value)
        && value.is_instruction()
        && value.operands().all(is_whole)
        && value.is_one_of(&[Phi, And, Or, Xor, Select, Freeze, ShuffleVector])
}

fn neighbours(flags: Value<'_>) -> Vec<Value<'_>> {
    let operands = flags.operands().filter(|&it| is_logic(flags) && it.is_instruction() && is_flags(it));
    operands.chain(flags.users().into_iter().filter(|&user| is_logic(user))).collect()
}

/// The size of the lanes that these flags mostly come from and choose between.
fn commonest_lane_bytes(module: &Module<'_>, web: &[Value<'_>]) -> u64 {
    let compared = web.iter().filter(|it| it.is_one_of(&[Opcode::ICmp, Opcode::FCmp])).map(|it| it.operand(0));
    let chosen = web.iter().flat_map(|it| it.users()).filter(|&user| user.is(Opcode::Select) && !is_flags(user));
    let sizes: Vec<u64> = compared.chain(chosen).map(|it| module.size_of(it.ty().scalar())).collect();
    [1, 2, 8, 4].into_iter().max_by_key(|size| sizes.iter().filter(|it| *it == size).count()).expect("there are sizes")
}

struct Masks<'m> {
    module: &'m Module<'m>,
    unit: VectorUnit,
    lane_bytes: HashMap<Value<'m>, u64>,
    wide: HashMap<Value<'m>, Value<'m>>,
}

impl<'m> Masks<'m> {
    fn rewrite_use(&mut self, flags: Value<'m>, user: Value<'m>) {
        let lane = self.module.int(8 * self.lane_bytes[&flags] as u32);
        let is_test = |test: &Value<'m>| {
            test.is(Opcode::ICmp)
                && matches!(test.int_predicate(), IntPredicate::Eq | IntPredicate::Ne)
                && [user.ty().zero(), user.ty().all_ones()].contains(&test.operand(1))
        };
        if user.is(Opcode::BitCast) && user.ty().is_int() {
            for test in user.users().into_iter().filter(is_test) {
                let wide = self.widened(flags, lane);
                self.rewrite_test(test, wide);
            }
        }
        if is_logic(flags) || flags.is(Opcode::BitCast) || flags.block() != user.block() {
            let signs = signs(&Builder::before(self.module, user), self.widened(flags, lane));
            let places = (0..user.operand_count()).filter(|&place| user.operand(place) == flags);
            places.for_each(|place| user.set_operand(place, signs));
        }
    }

    /// A test for any lane, or for all, folds the registers into one first.
    fn rewrite_test(&self, test: Value<'m>, mut wide: Value<'m>) {
        let (builder, is_any) = (Builder::before(self.module, test), test.operand(1).is_zero());
        while self.module.size_of(wide.ty()) > self.unit.register_bytes as u64 {
            let count = wide.ty().count() as u32;
            let [low, high] = [0..count / 2, count / 2..count]
                .map(|lanes| builder.shuffle(wide, wide.ty().poison(), &lanes.map(Some).collect::<Vec<_>>()));
            wide = if is_any { builder.or(low, high) } else { builder.and(low, high) };
        }
        let bits = builder.reinterpret(signs(&builder, wide), self.module.int(wide.ty().count() as u32));
        let against = if is_any { bits.ty().zero() } else { bits.ty().all_ones() };
        self.module.replace(test, builder.icmp(test.int_predicate(), bits, against));
    }

    fn widened(&mut self, flags: Value<'m>, lane: Type<'m>) -> Value<'m> {
        let ty = lane.vector(flags.ty().count() as u32);
        if !flags.is_instruction() {
            let sign = |index: u64| flags.constant_member(index as u32).and_then(Value::as_signed).unwrap_or(0);
            return lane.constants((0..ty.count()).map(sign));
        }
        if let Some(&wide) = self.wide.get(&flags) {
            return wide;
        }
        if flags.is(Opcode::Phi) {
            let phi = Builder::before(self.module, flags).phi(ty, &[]);
            self.wide.insert(flags, phi);
            flags.incoming().into_iter().for_each(|(value, from)| phi.add_incoming(self.widened(value, lane), from));
            return phi;
        }
        let operands: Vec<Value<'m>> = (flags.operands().filter(|_| is_logic(flags)))
            .map(|operand| if is_flags(operand) { self.widened(operand, lane) } else { operand })
            .collect();
        // A cycle through a phi may have come back to it.
        let builder = Builder::before(self.module, flags.next().expect("it is no terminator"));
        *self.wide.entry(flags).or_insert_with(|| compute(&builder, flags, &operands, ty))
    }
}

fn compute<'m>(builder: &Builder<'m>, flags: Value<'m>, operands: &[Value<'m>], ty: Type<'m>) -> Value<'m> {
    match (flags.opcode().expect("it is an instruction"), operands) {
        (Opcode::Freeze, &[wide]) => builder.freeze(wide),
        (Opcode::Select, &[test, yes, no]) if !test.ty().is_vector() => builder.select(test, yes, no),
        (Opcode::Select, &[test, yes, no]) if no.is_zero() => builder.and(test, builder.freeze(yes)),
        (Opcode::Select, &[test, yes, no]) if yes == ty.all_ones() => builder.or(test, builder.freeze(no)),
        (Opcode::Select, &[test, yes, no]) => builder.select(signs(builder, test), yes, no),
        (Opcode::ShuffleVector, &[first, second]) => builder.shuffle(first, second, &flags.shuffled_lanes()),
        (opcode, &[left, right]) => builder.binary(opcode, left, right),
        (Opcode::BitCast, _) if flags.operand(0).ty().is_int() && ty.count() <= 32 => {
            let (word, count) = (builder.module().int(32), ty.count() as u32);
            let bits = builder.splat(builder.resize(flags.operand(0), word, false), count);
            let raised = builder.shl(bits, word.constants((0..count).map(|lane| 31 - i64::from(lane))));
            if raised.ty() == ty { raised } else { builder.resize(signs(builder, raised), ty, true) }
        }
        _ => builder.resize(flags, ty, true),
    }
}

fn signs<'m>(builder: &Builder<'m>, wide: Value<'m>) -> Value<'m> {
    builder.icmp(IntPredicate::Slt, wide, wide.ty().zero())
}
