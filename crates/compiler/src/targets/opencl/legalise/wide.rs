//! Splits integers of 65 to 128 bits into halves. The bits of the high half that lie past the width are zero.
//!
//! Needs: no access, intrinsic, division or conversion of floats on such an integer.

use std::collections::HashMap;

use anywarp_llvm::{Builder, Function, IntPredicate, Module, Opcode, Value};

use crate::expr::{Code, Expr};
use crate::simt::cfg::Cfg;
use crate::targets::opencl::builtin;

/// The low half, then the high one.
type Halves<'b> = [Expr<'b>; 2];

/// The bits of the high half.
fn high_bits(value: Value<'_>) -> Option<u32> {
    value.ty().int_bits().filter(|bits| (65..=128).contains(bits)).map(|bits| bits - 64)
}

/// What it cannot split stays, for the writer to report.
pub fn run<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let cfg = Cfg::of(kernel);
    let touches = |it: &Value<'m>| it.operands().chain([*it]).any(|value| high_bits(value).is_some());
    let instructions: Vec<Value<'m>> = cfg.instructions(0..cfg.len()).filter(touches).collect();
    let builder = Builder::at_end(module, kernel.entry());
    let mut splitter = Splitter { code: Code(&builder), halves: HashMap::new() };
    for &instruction in &instructions {
        builder.move_before(instruction);
        if high_bits(instruction).is_some() {
            splitter.split(instruction).map(|halves| splitter.halves.insert(instruction, halves));
        } else if let Some(result) = splitter.narrow(instruction) {
            module.replace(instruction, result.value);
        }
    }
    for phi in instructions.into_iter().filter(|instruction| instruction.is(Opcode::Phi)) {
        for (value, from) in phi.incoming() {
            builder.move_before(from.terminator().expect("a predecessor ends in a branch"));
            let parts = splitter.halves[&phi].into_iter().zip(splitter.of(value));
            parts.for_each(|(half, part)| half.value.add_incoming(part.value, from));
        }
    }
}

struct Splitter<'b> {
    code: Code<'b>,
    halves: HashMap<Value<'b>, Halves<'b>>,
}

impl<'b> Splitter<'b> {
    fn of(&self, value: Value<'b>) -> Halves<'b> {
        let whole = self.code.of(value);
        self.halves.get(&value).copied().unwrap_or_else(|| [whole.unsigned(64), (whole >> 64).unsigned(64)])
    }

    /// With the sign extended through the high half.
    fn signed(&self, value: Value<'b>) -> Halves<'b> {
        let [low, high] = self.of(value);
        [low, high.unsigned(high_bits(value).expect("it is wide")).signed(64)]
    }

    fn split(&self, instruction: Value<'b>) -> Option<Halves<'b>> {
        use Opcode::*;
        let (code, opcode) = (self.code, instruction.opcode()?);
        let of = |index: usize| self.of(instruction.operand(index));
        let source = || code.of(instruction.operand(0));
        let [low, high] = match opcode {
            Phi => return Some([(); 2].map(|()| code.of(code.0.phi(code.module().int(64), &[])))),
            Select => return Some([0, 1].map(|half| source().pick(of(1)[half], of(2)[half]))),
            Freeze => of(0).map(|half| code.of(code.0.freeze(half.value))),
            ZExt | Trunc if high_bits(instruction.operand(0)).is_some() => of(0),
            SExt if high_bits(instruction.operand(0)).is_some() => self.signed(instruction.operand(0)),
            ZExt => [source().unsigned(64), code.int(64, 0)],
            SExt => [source().signed(64), source().signed(64).shift_right_signed(63)],
            PtrToInt => [source().bits(), code.int(64, 0)],
            And | Or | Xor => [0, 1].map(|half| of(0)[half].binary(opcode, of(1)[half])),
            Add | Sub | Mul => arithmetic(opcode, of(0), of(1)),
            Shl | LShr => shift(opcode, of(0), of(1)[0]),
            AShr => shift(opcode, self.signed(instruction.operand(0)), of(1)[0]),
            _ => return None,
        };
        Some([low, high.unsigned(high_bits(instruction)?).unsigned(64)])
    }

    /// An instruction with a wide operand and a result that is not.
    fn narrow(&self, instruction: Value<'b>) -> Option<Expr<'b>> {
        use IntPredicate::*;
        let builder = self.code.0;
        match instruction.opcode()? {
            Opcode::Trunc => Some(self.of(instruction.operand(0))[0].cast(Opcode::Trunc, instruction.ty())),
            Opcode::IntToPtr => Some(self.of(instruction.operand(0))[0].reinterpret(instruction.ty())),
            Opcode::ICmp => {
                let predicate = instruction.int_predicate();
                let unsigned =
                    [(Sgt, Ugt), (Sge, Uge), (Slt, Ult), (Sle, Ule)].into_iter().find(|it| it.0 == predicate);
                let operand = |index| instruction.operand(index);
                let [a, b] =
                    [0, 1].map(
                        |index| if unsigned.is_some() { self.signed(operand(index)) } else { self.of(operand(index)) },
                    );
                let test = |predicate, half: usize| self.code.of(builder.icmp(predicate, a[half].value, b[half].value));
                Some(test(Eq, 1).pick(test(unsigned.map_or(predicate, |it| it.1), 0), test(predicate, 1)))
            }
            _ => None,
        }
    }
}

fn arithmetic<'b>(opcode: Opcode, [a, high_a]: Halves<'b>, [b, high_b]: Halves<'b>) -> Halves<'b> {
    match opcode {
        Opcode::Add => [a + b, high_a + high_b + (a + b).below(a).unsigned(64)],
        Opcode::Sub => [a - b, high_a - high_b - a.below(b).unsigned(64)],
        _ => [a * b, builtin::apply("mul_hi", &[a, b]) + a * high_b + high_a * b],
    }
}

fn shift<'b>(opcode: Opcode, [low, high]: Halves<'b>, amount: Expr<'b>) -> Halves<'b> {
    let (by, is_far) = (amount & 63, amount.has(64));
    if opcode == Opcode::Shl {
        return [is_far.pick(low.like(0), low << by), is_far.pick(low << by, high << by | low >> 1 >> (by ^ 63))];
    }
    let fill = if opcode == Opcode::AShr { high.shift_right_signed(63) } else { high.like(0) };
    let shifted = high.binary(opcode, by);
    [is_far.pick(shifted, low >> by | high << 1 << (by ^ 63)), is_far.pick(fill, shifted)]
}
