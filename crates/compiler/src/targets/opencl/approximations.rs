//! On NVIDIA's driver, OpenCL's `native_` functions are PTX's approximate instructions, so those need no lowering.

use anywarp_llvm::{Builder, Function, Module};

use super::builtin;
use crate::diagnostics::Diagnostics;
use crate::expr::{Code, Expr};
use crate::math;

const FUNCTIONS: [(&str, &str); 7] = [
    ("cos", "native_cos"),
    ("div", "native_divide"),
    ("ex2", "native_exp2"),
    ("lg2", "native_log2"),
    ("rcp", "native_recip"),
    ("rsqrt", "native_rsqrt"),
    ("sin", "native_sin"),
];

/// Links the math functions that suit an NVIDIA GPU. Comes before lowering.
pub fn link(module: &mut Module<'_>, diagnostics: &mut Diagnostics) {
    math::link_for_nvidia(module, diagnostics);
    let is_math = |function: &Function<'_>| function.name().starts_with("__nv_");
    for call in module.functions().into_iter().filter(is_math).flat_map(Function::instructions) {
        let Some(asm) = call.inline_asm() else { continue };
        let mnemonic: Vec<&str> = asm.template.split(' ').next().unwrap_or_default().split('.').collect();
        let ([opcode, "approx", "f32"] | [opcode, "approx", "ftz", "f32"]) = mnemonic[..] else { continue };
        let Some((_, name)) = FUNCTIONS.iter().find(|(known, _)| *known == opcode) else { continue };
        let builder = Builder::before(module, call);
        let arguments: Vec<Expr<'_>> = call.arguments().into_iter().map(|value| Code(&builder).of(value)).collect();
        module.replace(call, builtin::apply(name, &arguments).value);
    }
}
