//! What NVIDIA's and AMD's targets both do to a kernel, while it is still in the dialect of the device pass.

mod addresses;
mod aliasing;
pub mod arrays;
pub mod copies;
pub mod effects;
mod forms;
mod launch;
mod loops;
mod merge;
mod staging;
mod variables;

use anyhow::{Context, Result};
use anywarp_image::ptx_abi::{Entry, Merging, Program};
use anywarp_llvm::{AttributePlace, Function, Linkage, Module, TargetMachine};

pub use self::forms::{add_forms, is_hot};
use super::common::{Request, arguments, calls, inlining};
use crate::diagnostics::Diagnostics;
use crate::lower;
use crate::simt::SHARED_SPACE;
use crate::simt::cfg::Cfg;
use crate::simt::waiting::waiting_loops;

pub const GLOBAL_SPACE: u32 = 1;
pub const CONSTANT_SPACE: u32 = 4;

/// Leaves one kernel, with its calls inlined, its arguments in one parameter, and the job's assumptions applied.
pub fn specialise(
    module: &mut Module<'_>,
    request: &Request<'_>,
    link_math: impl FnOnce(&mut Module<'_>) -> Result<()>,
) -> Result<Program> {
    let Request { manifest, kernel: description, specialisation, .. } = *request;
    let name = description.name.as_str();
    addresses::spell_out_masks(module);
    inline(module, name)?;
    let mut program = Program { may_wait: may_wait(module)?, ..Program::default() };
    link_math(module)?;
    adopt_functions(module, name);
    inline(module, name)?;
    calls::definitions(module).into_iter().for_each(|it| variables::copy_tables_of_shared_addresses(module, it));

    let restricted = aliasing::restricted(kernel(module, name)?, description);
    arguments::bind(module, kernel(module, name)?, description, true)?;
    module.run_passes("function(sroa,early-cse)", None)?;
    copies::expand(module, kernel(module, name)?);
    aliasing::annotate(module, kernel(module, name)?, &restricted, &specialisation.disjoint_pointers);
    arguments::fold_known(module, &specialisation.arguments);
    launch::add_parameter(module, kernel(module, name)?, description, &specialisation.aligned_pointers);
    launch::specialise(module, kernel(module, name)?, specialisation);
    variables::bind(module, manifest, &mut program);
    module.run_passes("globaldce", None)?;
    program.entries.push(Entry { name: name.to_owned(), merging: Merging::NONE });
    Ok(program)
}

/// Joins the neighbouring accesses of merged threads, once the module is optimised.
pub fn widen_accesses(module: &mut Module<'_>, request: &Request<'_>, machine: &TargetMachine) -> Result<()> {
    if is_hot(request.specialisation) {
        calls::definitions(module).into_iter().for_each(|function| addresses::relate(module, function));
        module.run_passes("function(early-cse<memssa>,load-store-vectorizer,dce)", Some(machine))?;
    }
    Ok(())
}

/// Needs: calls inlined, and locals promoted to values.
fn may_wait(module: &mut Module<'_>) -> Result<bool> {
    if !calls::definitions(module).into_iter().flat_map(Function::instructions).any(effects::signals) {
        return Ok(false);
    }
    // The analysis knows no PTX.
    let (mut lowered, mut diagnostics) = (module.duplicate(), Diagnostics::default());
    lower::check(&mut lowered, &mut diagnostics);
    if diagnostics.into_result().is_err() {
        return Ok(true);
    }
    lowered.run_passes("always-inline,function(sroa,lower-switch,fix-irreducible,loop-simplify)", None)?;
    Ok(calls::definitions(&lowered).into_iter().any(|function| !waiting_loops(&Cfg::of(function)).is_empty()))
}

/// Only within one function can we tell where a pointer comes from, or merge threads.
fn inline(module: &mut Module<'_>, name: &str) -> Result<()> {
    module.run_passes("function(sroa)", None)?;
    inlining::mark(module, kernel(module, name)?);
    let passes = "cgscc(inline<only-mandatory>,function(sroa,early-cse,simplifycfg),function-attrs),globaldce";
    Ok(module.run_passes(passes, None)?)
}

fn kernel<'m>(module: &'m Module<'m>, name: &str) -> Result<Function<'m>> {
    module.function(name).context("the kernel was lost")
}

/// Compiles every function for this GPU, whatever the device pass assumed, and exports only the kernel.
fn adopt_functions(module: &Module<'_>, kernel: &str) {
    // The device's heap is small, so LLVM must not assume that an allocation succeeds.
    for function in ["malloc", "free"].into_iter().filter_map(|name| module.function(name)) {
        function.add_attribute(AttributePlace::Function, module.attribute("nobuiltin", 0));
    }
    for function in calls::definitions(module) {
        for attribute in ["target-cpu", "target-features"] {
            function.remove_attribute(AttributePlace::Function, attribute);
        }
        if function.name() != kernel {
            function.set_linkage(Linkage::Internal);
        }
    }
}
