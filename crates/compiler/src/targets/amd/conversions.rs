//! Converts floats to 32-bit integers with one instruction, which saturates as PTX's does.

use anywarp_llvm::{Builder, Function, Module, Opcode};

use crate::expr::Code;

const KINDS: [(&str, &str, Opcode); 2] =
    [("i", "llvm.fptosi.sat", Opcode::FPToSI), ("ui", "llvm.fptoui.sat", Opcode::FPToUI)];

/// Takes these conversions out of the way of lowering, in a form that LLVM folds rightly.
pub fn keep(module: &Module<'_>) {
    for (from, (to, saturating, _)) in ["f", "d"].into_iter().flat_map(|from| KINDS.map(|kind| (from, kind))) {
        for call in module.function(&format!("llvm.nvvm.{from}2{to}.rz")).map(Function::calls).unwrap_or_default() {
            let builder = Builder::before(module, call);
            let source = Code(&builder).of(call.operand(0));
            let result = source.code.of(builder.intrinsic(saturating, &[call.ty(), source.ty()], &[source.value]));
            let result = if source.is_single() { result } else { result.unless(source.is_nan(), i32::MIN) };
            module.replace(call, result.value);
        }
    }
}

/// LLVM 22 would guard the instruction against what it already handles. Needs: no optimisation after this.
pub fn select(module: &Module<'_>) {
    for function in module.functions() {
        let Some((_, _, opcode)) = KINDS.iter().find(|kind| function.intrinsic_name().as_deref() == Some(kind.1))
        else {
            continue;
        };
        for call in function.calls().into_iter().filter(|call| call.ty().scalar() == module.int(32)) {
            let builder = Builder::before(module, call);
            let source = builder.freeze(call.operand(0));
            if module.bits_of(source.ty().scalar()) >= 32 {
                module.replace(call, builder.cast(*opcode, source, call.ty()));
            }
        }
    }
}
