//! Optimises the kernel as one thread's code, with only the passes that keep lanes together.

use anywarp_image::Specialisation;
use anywarp_llvm::{Builder, Function, Module, Opcode, TargetMachine};

use super::marker::Marker;
use super::unit::VectorUnit;
use super::{ANALYSABLE, aggregates, columns, kernel, unrolling};
pub use crate::targets::common::one_thread::bound;
use crate::targets::common::one_thread::{FINISH, SIMPLIFY, UNROLL, bound_indices};

pub fn optimise(
    module: &mut Module<'_>,
    name: &str,
    machine: &TargetMachine,
    unit: VectorUnit,
    specialisation: &Specialisation,
) -> anyhow::Result<()> {
    bound_indices(module, specialisation);
    module.run_passes("function(sroa,early-cse)", Some(machine))?;
    columns::mark(module, specialisation);
    for access in kernel(module, name).instructions().into_iter().filter(|access| access.is_volatile()) {
        Marker::LockStep.call(&Builder::before(module, access), module.void(), &[]);
    }
    module.run_passes(&format!("function(lower-expect,lower-constant-intrinsics,{SIMPLIFY},sccp)"), Some(machine))?;
    unrolling::request_full(module, kernel(module, name));
    module.run_passes(&format!("function({UNROLL},{SIMPLIFY},{UNROLL},sroa)"), Some(machine))?;
    aggregates::expand_block_copies(module, kernel(module, name));
    module.run_passes(&format!("function({SIMPLIFY},{FINISH})"), Some(machine))?;
    aggregates::expand_vector_casts(module, kernel(module, name));
    let tidy = format!("early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,{ANALYSABLE}");
    module.run_passes(&format!("function(scalarizer<load-store>,{tidy})"), Some(machine))?;
    if unrolling::request_along_rows(module, kernel(module, name), unit) {
        module.run_passes(&format!("function({},simplifycfg,{tidy})", unrolling::PARTIAL), Some(machine))?;
    }
    Ok(())
}

/// Removes what only informed the scalar passes.
pub fn drop_hints<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    const HINTS: &[&str] = &["llvm.assume", "llvm.experimental.noalias.scope.decl", "llvm.prefetch", "llvm.sideeffect"];
    for call in kernel.instructions().into_iter().filter(|instruction| instruction.is(Opcode::Call)) {
        let is_hint = call.callee().and_then(Function::intrinsic_name).is_some_and(|name| HINTS.contains(&&*name));
        if is_hint || Marker::of(call) == Some(Marker::LockStep) {
            module.erase(call);
        }
    }
}
