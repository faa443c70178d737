//! Computes indices in 64 bits from the thread's own, where 32-bit arithmetic is known not to wrap.
//!
//! A CPU driver makes one vector access of neighbouring threads' only if it sees that their addresses are adjacent. A
//! widening on the way hides that from Intel's.

use anywarp_llvm::{Builder, Function, Module, NoWrap, Opcode, Value};

use super::builtin::Builtin;

/// The most operations between a thread's index and its widening.
const DEEPEST: u32 = 6;

pub fn widen<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let is_index = |it: &Value<'m>| it.users().iter().any(|user| user.is(Opcode::GetElementPtr));
    let is_widening = |it: &Value<'m>| it.is_one_of(&[Opcode::SExt, Opcode::ZExt]) && it.ty() == module.int(64);
    for widening in kernel.instructions().into_iter().filter(is_widening).filter(is_index) {
        let signs: &[bool] = if widening.is_non_negative() { &[true, false] } else { &[widening.is(Opcode::SExt)] };
        if let Some(&signed) = signs.iter().find(|&&signed| follows_thread(widening.operand(0), signed, DEEPEST)) {
            let builder = Builder::before(module, widening);
            module.replace(widening, widened(&builder, widening.operand(0), signed));
        }
    }
}

fn is_thread_index(value: Value<'_>) -> bool {
    value.is(Opcode::Trunc)
        && value.ty().int_bits() == Some(32)
        && Builtin::name_of(value.operand(0)).is_some_and(|name| name == "get_local_id")
}

fn follows_thread(value: Value<'_>, signed: bool, depth: u32) -> bool {
    let NoWrap { signed: as_signed, unsigned: as_unsigned } = value.no_wrap();
    let is_exact = value.is_disjoint() || !value.is(Opcode::Trunc) && if signed { as_signed } else { as_unsigned };
    is_thread_index(value) || is_exact && depth > 0 && value.operands().any(|it| follows_thread(it, signed, depth - 1))
}

fn widened<'m>(builder: &Builder<'m>, value: Value<'m>, signed: bool) -> Value<'m> {
    if is_thread_index(value) {
        return value.operand(0);
    }
    let Some(opcode) = value.opcode().filter(|_| follows_thread(value, signed, DEEPEST)) else {
        return builder.resize(value, builder.module().int(64), signed);
    };
    let [left, right] = [0, 1].map(|index| widened(builder, value.operand(index), signed));
    let result = builder.binary(if opcode == Opcode::Or { Opcode::Add } else { opcode }, left, right);
    result.set_no_wrap(NoWrap { signed: true, unsigned: false });
    result
}
