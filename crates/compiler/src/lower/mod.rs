//! Turns all that is particular to NVIDIA into target-neutral IR and [`Primitive`](crate::simt::Primitive) calls.
//!
//! Each operation's meaning is written once, for its PTX instruction in [`ptx`]. An NVVM intrinsic is first spelled as
//! the PTX that it stands for. What cannot be lowered is reported and left out, so one run shows every problem.
//!
//! Needs: a normalised module. Leaves: no inline assembly, no `llvm.nvvm.*` call and no undefined function.

mod asm;
mod division;
mod intrinsics;
mod library;
mod op;
mod ptx;
mod scope;
mod shared_window;
mod short_floats;
mod snippet;

use anywarp_llvm::{Builder, Function, Module, Value};

use crate::diagnostics::Diagnostics;
use crate::expr::{Code, Expr};
use crate::math;
pub(crate) use library::fail;
use scope::Scope;
use snippet::Snippet;

/// The error completes a sentence about the construct, for the user.
type Result<T = ()> = std::result::Result<T, String>;

pub fn run(module: &mut Module<'_>, diagnostics: &mut Diagnostics) {
    math::link(module, diagnostics);
    asm::inline_open_statements(module);
    shared_window::lower_casts(module);
    division::guard_all(module);
    lower_short_floats(module, diagnostics);
    lower_all_calls(module, diagnostics);
    ptx::finish(module);
    module.run_passes("function(mem2reg),strip-dead-prototypes", None).expect("LLVM has these passes");
}

/// Reports what [`run`] would, with less work. The module is of no use afterwards.
pub fn check(module: &mut Module<'_>, diagnostics: &mut Diagnostics) {
    math::define_all(module);
    asm::inline_open_statements(module);
    lower_all_calls(module, diagnostics);
}

fn lower_short_floats(module: &Module<'_>, diagnostics: &mut Diagnostics) {
    for instruction in module.functions().into_iter().flat_map(Function::instructions) {
        let Some(text) = short_floats::spell(instruction) else { continue };
        let builder = Builder::before(module, instruction);
        let code = Code(&builder);
        let values = [instruction.ty().zero()].into_iter().chain(instruction.operands());
        let registers: Vec<Expr<'_>> = values.take(4).map(|value| code.of(value)).collect();
        let snippet = Snippet { text: &text, registers: &registers, results: 1, is_volatile: false };
        if let Err(problem) = replace(code, instruction, || snippet.lower(&mut Scope::new(code))) {
            diagnostics.error(instruction, problem);
        }
    }
}

fn lower_all_calls(module: &Module<'_>, diagnostics: &mut Diagnostics) {
    for function in module.functions() {
        lower_calls(module, function, diagnostics);
    }
}

fn lower_calls<'m>(module: &'m Module<'m>, function: Function<'m>, diagnostics: &mut Diagnostics) {
    let calls: Vec<Value<'_>> = function.instructions().into_iter().filter(|call| needs_lowering(*call)).collect();
    let Some(first) = calls.first() else { return };
    let builder = Builder::before(module, *first);
    let code = Code(&builder);
    let mut scope = Scope::new(code);
    for call in calls {
        let outcome = replace(code, call, || match (call.inline_asm(), call.callee()) {
            (Some(asm), _) => asm::lower(&mut scope, call, &asm),
            (_, Some(callee)) if callee.name().starts_with("llvm.nvvm.") => intrinsics::lower(code, call, callee),
            (_, callee) => library::lower(code, call, callee.expect("only direct calls are left")),
        });
        if let Err(problem) = outcome {
            diagnostics.error(call, problem);
        }
    }
}

fn needs_lowering(call: Value<'_>) -> bool {
    match call.callee() {
        Some(callee) => callee.is_declaration() && !library::is_portable(&callee.name()),
        None => call.inline_asm().is_some(),
    }
}

/// Replaces `call` with what `build` makes, which may branch. Several results become the members of a struct.
fn replace<'b>(code: Code<'b>, call: Value<'b>, build: impl FnOnce() -> Result<Vec<Expr<'b>>>) -> Result {
    let builder = code.0;
    builder.split_before(call);
    let results = build();
    match results.as_deref() {
        Ok([]) | Err(_) => {}
        Ok(members) if call.ty().is_aggregate() => {
            let insert = |whole, (member, index): (&Expr<'b>, u32)| builder.insert_value(whole, member.value, index);
            call.replace_uses_with(members.iter().zip(0..).fold(call.ty().poison(), insert));
        }
        Ok([only, ..]) => call.replace_uses_with(only.value),
    }
    builder.jump(call.block().expect("the call is still in place"));
    code.module().erase(call);
    results.map(drop)
}

/// The types of a call's results.
fn result_types(call: Value<'_>) -> Vec<anywarp_llvm::Type<'_>> {
    match call.ty() {
        ty if ty.is_void() => Vec::new(),
        ty if ty.is_aggregate() => ty.members(),
        ty => vec![ty],
    }
}
