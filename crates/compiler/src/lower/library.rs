//! The functions that a GPU's driver would supply.

use anywarp_llvm::{Function, Value};

use super::Result;
use super::scope::coerce;
use crate::expr::{Code, Expr};
use crate::front::normalise::TRAP_REASON;
use crate::simt::Primitive;

/// Whether a function that is only declared needs no lowering.
pub fn is_portable(name: &str) -> bool {
    let is_neutral_intrinsic = name.starts_with("llvm.") && !name.starts_with("llvm.nvvm.");
    is_neutral_intrinsic && !matches!(name, "llvm.trap" | "llvm.debugtrap") || name.starts_with("anywarp.")
}

pub fn lower<'b>(code: Code<'b>, call: Value<'b>, callee: Function<'b>) -> Result<Vec<Expr<'b>>> {
    if let Some(reason) = call.metadata(TRAP_REASON).and_then(|node| (*node.members().first()?)?.as_string()) {
        fail(code, call, &reason);
        return Ok(Vec::new());
    }
    let name = callee.name();
    let primitive = match name.as_str() {
        "vprintf" => Primitive::Printf,
        "__assertfail" | "__assert_fail" => Primitive::AssertFailed,
        "malloc" => Primitive::Malloc,
        "free" => Primitive::Free,
        "llvm.trap" | "llvm.debugtrap" | "abort" | "__cxa_pure_virtual" | "__cxa_deleted_virtual" => Primitive::Trap,
        "cudaLaunchDevice" | "cudaGetParameterBuffer" => {
            return Err("dynamic parallelism is not supported: launch this kernel from the host".to_owned());
        }
        _ => return Err(undefined(&name)),
    };
    let signature = primitive.declare(code.module()).value_type();
    let parameters = signature.parameter_types();
    let arguments: Vec<Expr<'b>> =
        call.arguments().into_iter().zip(&parameters).map(|(value, ty)| coerce(code.of(value), *ty, false)).collect();
    if arguments.len() < parameters.len() || call.ty() != signature.return_type() {
        return Err(format!("`{name}` is declared with the wrong type"));
    }
    let result = code.primitive(primitive, &arguments);
    Ok(if call.ty().is_void() { Vec::new() } else { vec![result] })
}

/// Stops the kernel as an assertion at `place` would.
pub fn fail<'b>(code: Code<'b>, place: Value<'b>, reason: &str) {
    let module = code.module();
    let text = |text: &str| code.of(*module.add_constant("", module.bytes(format!("{text}\0").as_bytes())));
    let (file, line) = place.source_line().map_or((String::new(), 0), |at| (at.file, at.line));
    let function = anywarp_image::demangled(&code.0.block().function().name());
    code.primitive(Primitive::AssertFailed, &[text(reason), text(&file), code.int(32, line), text(&function)]);
}

fn undefined(name: &str) -> String {
    let name = anywarp_image::demangled(name);
    let advice = "if another file defines it, build both with -rdc=true, or in SYCL declare it SYCL_EXTERNAL";
    format!("the device function `{name}` is not defined; {advice}")
}
