//! Defines the `__nv_*` math functions: from NVIDIA's libdevice where it is installed, else from the portable library.

use anyhow::{Context, Result};
use anywarp_llvm::{AttributePlace, Module};
use anywarp_toolchain::Part;

use crate::diagnostics::Diagnostics;
use crate::math;
use crate::targets::common::{calls, pointers};

pub fn link(module: &mut Module<'_>, architecture: u32) -> Result<()> {
    math::redirect_intrinsics(module);
    let needs_math = module.functions().iter().any(|it| it.is_declaration() && it.name().starts_with("__nv_"));
    if needs_math && let Ok(found) = Part::Libdevice.find() {
        let failure = || format!("cannot use {}", found.path.display());
        let bitcode = std::fs::read(&found.path).with_context(failure)?;
        let library = module.context().parse_lazily(&bitcode).with_context(failure)?;
        // clang's `pow(float, int)` calls this, which is rougher than the `pow` that nvcc would call.
        for name in ["__nv_powi", "__nv_powif"] {
            library.function(name).inspect(|function| function.set_name(""));
        }
        calls::link_on_demand(module, library).with_context(failure)?;
        answer_reflection(module, architecture);
    }
    let mut diagnostics = Diagnostics::default();
    math::link_for_nvidia(module, &mut diagnostics);
    Ok(diagnostics.into_result()?)
}

/// libdevice asks how it is to round. LLVM would answer zero, which picks an approximate square root.
fn answer_reflection(module: &Module<'_>, architecture: u32) {
    let Some(reflect) = module.function("__nvvm_reflect") else { return };
    let flushes = module.functions().iter().any(|function| {
        let mode = function.attribute(AttributePlace::Function, "denormal-fp-math-f32").and_then(|it| it.as_string());
        mode.is_some_and(|mode| mode.starts_with("preserve-sign"))
    });
    for call in reflect.calls() {
        let text = pointers::origins(call.operand(0)).first().and_then(|it| it.as_global()?.initializer()?.as_bytes());
        let answer = match text.as_deref() {
            Some(b"__CUDA_ARCH\0") => 10 * architecture,
            Some(b"__CUDA_FTZ\0") => flushes.into(),
            Some(b"__CUDA_PREC_SQRT\0" | b"__CUDA_PREC_DIV\0") => (!flushes).into(),
            _ => 0,
        };
        module.replace(call, call.ty().constant(answer));
    }
}
