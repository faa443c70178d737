//! Computes with `half` and `bfloat` in `float`, which has the bits to round an operation on them correctly.
//!
//! Leaves: short floats only as bits that are moved, and as the arguments and results of the library's conversions.

use anywarp_llvm::{Builder, Function, Module, Opcode, Type, TypeKind, Value};

use super::{operands, rewrite};
use crate::expr::{Code, Expr};
use crate::targets::opencl::builtin::Builtin;

fn short_name(ty: Type<'_>) -> Option<&'static str> {
    [(TypeKind::Half, "half"), (TypeKind::BFloat, "bfloat")].iter().find(|(kind, _)| *kind == ty.kind()).map(|it| it.1)
}

/// Needs: no vectors.
pub fn run<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    use Opcode::*;
    let computes = |it: Value<'m>| {
        let is_intrinsic = it.callee().and_then(Function::intrinsic_name).is_some_and(|name| name != "llvm.is.fpclass");
        is_intrinsic
            || it.is_one_of(&[FAdd, FSub, FMul, FDiv, FRem, FNeg, FCmp, FPExt, FPTrunc, FPToSI, FPToUI, SIToFP, UIToFP])
    };
    let is_short = |it: Value<'m>| it.operands().chain([it]).any(|value| short_name(value.ty()).is_some());
    rewrite(module, kernel, |it| computes(it) && is_short(it), |code, it| Some(in_float(code, it)));
}

fn in_float<'b>(code: Code<'b>, instruction: Value<'b>) -> Expr<'b> {
    let (ty, float, short) = (instruction.ty(), code.module().float(32), operands(code, instruction));
    let name = instruction.callee().and_then(Function::intrinsic_name);
    match (instruction.opcode(), name.as_deref()) {
        (Some(Opcode::FNeg), _) => return (short[0].bits() ^ 0x8000).reinterpret(ty),
        (_, Some("llvm.fabs")) => return (short[0].bits() & 0x7fff).reinterpret(ty),
        _ => {}
    }
    let widen = |x: &Expr<'b>| {
        short_name(x.ty()).map_or(*x, |name| Builtin::Pure.call(code, &format!("{name}_to_float"), float, &[*x]))
    };
    let wide: Vec<Expr<'b>> = short.iter().map(widen).collect();
    let wide_ty = if short_name(ty).is_some() { float } else { ty };
    let result = match (instruction.opcode().expect("this is an instruction"), name) {
        (_, Some(name)) => {
            let overloads = if name.ends_with(".sat") { vec![ty, float] } else { vec![float] };
            code.of(code.0.intrinsic(&name, &overloads, &wide.iter().map(|x| x.value).collect::<Vec<_>>()))
        }
        (Opcode::FCmp, _) => code.of(code.0.fcmp(instruction.float_predicate(), wide[0].value, wide[1].value)),
        (Opcode::FPTrunc, _) => wide[0],
        (opcode, _) if opcode.is_cast() => wide[0].cast(opcode, wide_ty),
        (opcode, _) => wide[0].binary(opcode, wide[1]),
    };
    let Some(name) = short_name(ty) else { return result };
    Builtin::Pure.call(code, &format!("{}_to_{name}", result.by_precision("float", "double")), ty, &[result])
}

/// Lets a device without doubles store one that is a constant or a widened `float`, as `printf` needs.
pub fn store_doubles_as_bits<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let stores = kernel.instructions().into_iter().filter(|it| it.is(Opcode::Store));
    for store in stores.filter(|store| store.operand(0).ty() == module.float(64)) {
        let (builder, stored) = (Builder::before(module, store), store.operand(0));
        let code = Code(&builder);
        if stored.is_constant() {
            store.set_operand(0, code.of(stored).bits().value);
        } else if stored.is(Opcode::FPExt) && stored.operand(0).ty() == module.float(32) {
            store.set_operand(
                0,
                Builtin::Pure.call(code, "widened_bits", module.int(64), &[code.of(stored.operand(0))]).value,
            );
        }
    }
}
