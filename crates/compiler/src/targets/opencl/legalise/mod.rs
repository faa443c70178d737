//! Rewrites what OpenCL C has no form for, in terms of what it has.

pub mod atomics;
pub mod floats;
pub mod intrinsics;
pub mod memory;
pub mod wide;

use anywarp_llvm::{Builder, Function, Module, Value};

use crate::expr::{Code, Expr};

/// Replaces each `wanted` instruction by what `build` makes of it, which may branch. `None` is for one without a value.
fn rewrite<'m>(
    module: &'m Module<'m>,
    kernel: Function<'m>,
    wanted: impl Fn(Value<'m>) -> bool,
    build: impl for<'b> Fn(Code<'b>, Value<'b>) -> Option<Expr<'b>>,
) {
    for instruction in kernel.instructions() {
        if instruction.block().is_none() || !wanted(instruction) {
            continue;
        }
        let (builder, rest) = (Builder::before(module, instruction), instruction.block().expect("it is in a block"));
        builder.split_before(instruction);
        build(Code(&builder), instruction).inspect(|result| instruction.replace_uses_with(result.value));
        builder.jump(rest);
        module.erase(instruction);
    }
}

fn intrinsic_name(call: Value<'_>) -> Option<String> {
    Some(call.callee()?.intrinsic_name()?.strip_prefix("llvm.")?.to_owned())
}

fn operands<'b>(code: Code<'b>, instruction: Value<'b>) -> Vec<Expr<'b>> {
    let values = if instruction.is_call() { instruction.arguments() } else { instruction.operands().collect() };
    values.into_iter().map(|value| code.of(value)).collect()
}
