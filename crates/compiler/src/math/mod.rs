//! Defines the `__nv_*` functions that CUDA's math headers call, only those that a module uses.
//!
//! Each comes from the first of three sources: a PTX instruction ([`instructions`]), IR built here ([`catalogue`]),
//! or libclc ([`libclc`]). What kernels spend their time in is built here, because libclc's versions branch and
//! look up tables, which vectorises badly. Polynomials are minimax fits, by Remez's algorithm.

mod amd;
pub mod approximate;
mod bessel;
mod catalogue;
mod error_function;
mod exponential;
mod gamma;
mod instructions;
mod libclc;
mod logarithm;
mod native;
mod parts;
mod trigonometric;

use anywarp_llvm::{AttributePlace, Builder, Function, Linkage, Module, Opcode};

use crate::diagnostics::Diagnostics;
use crate::expr::{Code, Expr};

const PREFIX: &str = "__nv_";

/// LLVM's intrinsics that a back end would turn into calls of the C library.
const LIBRARY_INTRINSICS: &str = "acos asin atan atan2 cos cosh exp exp10 exp2 frexp ldexp llrint llround log log10 \
                                  log2 modf pow powi round sin sinh tan tanh";

/// Defines every math function that `module` only declares, as one that is always inlined.
///
/// Some bodies are inline PTX, which an NVIDIA GPU runs as it is and [`crate::lower`] handles for all other devices.
pub fn link(module: &mut Module<'_>, diagnostics: &mut Diagnostics) {
    redirect_intrinsics(module);
    define_all(module);
    if libclc::link(module, diagnostics) {
        redirect_intrinsics(module);
        define_all(module);
    }
}

/// [`link`], with the versions that suit an NVIDIA GPU.
pub fn link_for_nvidia(module: &mut Module<'_>, diagnostics: &mut Diagnostics) {
    for function in wanted(module) {
        if let Some(body) = native::body(&function.name()[PREFIX.len()..]) {
            give_body(module, function, body);
        }
    }
    link(module, diagnostics);
}

/// [`link`], with the versions that suit an AMD GPU, even where another function is built on one.
pub fn link_for_amd(module: &mut Module<'_>, diagnostics: &mut Diagnostics) {
    let defines = |function: &Function<'_>| match amd::body(&function.name()[PREFIX.len()..]) {
        Some(body) => {
            give_body(module, *function, body);
            true
        }
        None => define(module, *function),
    };
    while wanted(module).into_iter().filter(defines).count() > 0 {}
    link(module, diagnostics);
}

/// `__builtin_expf` and its kin mean the same as CUDA's functions.
pub fn redirect_intrinsics(module: &Module<'_>) {
    for instruction in module.functions().into_iter().flat_map(|function| function.instructions()) {
        let (name, arguments) = match instruction.callee().and_then(Function::intrinsic_name) {
            Some(name) if LIBRARY_INTRINSICS.split(' ').any(|known| known == &name["llvm.".len()..]) => {
                (name["llvm.".len()..].to_owned(), instruction.arguments())
            }
            None if instruction.is(Opcode::FRem) => ("fmod".to_owned(), instruction.operands().collect()),
            _ => continue,
        };
        let suffix = match arguments[0].ty() {
            ty if ty == module.float(32) => "f",
            ty if ty == module.float(64) => "",
            _ => continue,
        };
        let builder = Builder::before(module, instruction);
        // Where an intrinsic gives a pair, the function stores the second part through a pointer.
        let ty = instruction.ty();
        let second = ty.is_aggregate().then(|| builder.local(ty.member(1)));
        let arguments: Vec<Expr<'_>> = arguments.into_iter().chain(second).map(|it| Code(&builder).of(it)).collect();
        let first_type = second.map_or(ty, |_| ty.member(0));
        let first = Code(&builder).call(&format!("{PREFIX}{name}{suffix}"), first_type, &arguments).value;
        let pair =
            |at| builder.insert_value(builder.insert_value(ty.poison(), first, 0), builder.load(ty.member(1), at), 1);
        module.replace(instruction, second.map_or(first, pair));
    }
}

/// The part of [`link`] that needs no library. It goes on until no new definition calls for another.
pub fn define_all(module: &Module<'_>) {
    while wanted(module).into_iter().filter(|function| define(module, *function)).count() > 0 {}
}

fn wanted<'m>(module: &'m Module<'m>) -> Vec<Function<'m>> {
    let mut functions = module.functions();
    functions.retain(|it| it.is_declaration() && it.name().starts_with(PREFIX) && !it.parameters().is_empty());
    functions
}

fn define<'m>(module: &'m Module<'m>, function: Function<'m>) -> bool {
    let name = &function.name()[PREFIX.len()..];
    let takes_float = function.parameters().iter().any(|parameter| parameter.ty() == module.float(32));
    let returns_float = function.value_type().return_type() == module.float(32);
    let stem = name.strip_suffix('f').filter(|_| takes_float || returns_float).unwrap_or(name);
    if let Some(template) = instructions::template(name) {
        give_body(module, function, |x| x[0].code.ptx(&template, x[0].code.return_type(), x));
    } else if let Some(body) = catalogue::body(stem) {
        give_body(module, function, body);
    } else if libclc::supplies(stem) {
        give_body(module, function, |x| libclc::call(stem, x));
    }
    !function.is_declaration()
}

fn give_body<'m>(module: &'m Module<'m>, function: Function<'m>, body: impl for<'b> FnOnce(&[Expr<'b>]) -> Expr<'b>) {
    let builder = Builder::at_end(module, function.append_block(""));
    let arguments: Vec<Expr<'_>> = function.parameters().into_iter().map(|it| Code(&builder).of(it)).collect();
    let (result, result_type) = (body(&arguments), function.value_type().return_type());
    builder.ret(match result_type.int_bits() {
        Some(bits) => Some(result.unsigned(bits).value),
        None => (!result_type.is_void()).then_some(result.value),
    });
    always_inline(module, function);
}

fn always_inline(module: &Module<'_>, function: Function<'_>) {
    function.set_linkage(Linkage::Internal);
    for name in ["convergent", "target-features", "target-cpu"] {
        function.remove_attribute(AttributePlace::Function, name);
    }
    function.add_attribute(AttributePlace::Function, module.attribute("alwaysinline", 0));
}
