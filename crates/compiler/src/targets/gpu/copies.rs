//! Turns copies of small structs into loads and stores, which can then be widened and take the read-only path.

use anywarp_llvm::{AttributePlace, Builder, Function, Module, Opcode, Value};

use crate::targets::common::pointers;

const MOST_PIECES: u64 = 32;

pub fn expand<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let is_copy =
        |it: &Value<'m>| it.callee().and_then(Function::intrinsic_name).is_some_and(|name| name == "llvm.memcpy");
    // LLVM does better with a local that it sees copied whole.
    let is_local = |pointer: Value<'m>| pointers::origins(pointer).iter().any(|origin| origin.is(Opcode::Alloca));
    for copy in kernel.instructions().into_iter().filter(is_copy) {
        let [to, from, bytes, is_volatile] = [0, 1, 2, 3].map(|index| copy.operand(index));
        let Some(bytes) = bytes.as_unsigned() else { continue };
        let alignment = |index: u32| {
            copy.attribute(AttributePlace::Parameter(index), "align").and_then(|it| it.as_integer()).unwrap_or(1)
        };
        let piece = largest_power_dividing(alignment(0) | alignment(1) | bytes | 4);
        if bytes / piece > MOST_PIECES || !is_volatile.is_zero() || is_local(to) || is_local(from) {
            continue;
        }
        let (builder, ty) = (Builder::before(module, copy), module.int(8 * piece as u32));
        let offsets = (0..bytes).step_by(piece as usize);
        let aligned = |access: Value<'m>, side: u32, offset: u64| {
            access.set_alignment(largest_power_dividing(alignment(side) | offset) as u32);
            access
        };
        let load = |offset: u64| aligned(builder.load(ty, builder.offset_by(from, offset as i64)), 1, offset);
        let values: Vec<Value<'m>> = offsets.clone().map(load).collect();
        for (offset, value) in offsets.zip(values) {
            aligned(builder.store(value, builder.offset_by(to, offset as i64)), 0, offset);
        }
        module.erase(copy);
    }
}

fn largest_power_dividing(number: u64) -> u64 {
    1 << number.trailing_zeros()
}
