//! Adds other forms of a hot kernel, for the runtime to try. All give the same results.

use anyhow::Result;
use anywarp_image::Specialisation;
use anywarp_image::ptx_abi::{Entry, Program};
use anywarp_llvm::{AttributePlace, Module, Opcode, TargetMachine};

use super::{arrays, kernel, loops, merge, staging};
use crate::pipeline::checkpoint;
use crate::simt::cfg::Cfg;
use crate::targets::common::Request;

/// A loop that strides by the block has a trip count that only an upper bound reveals.
const SIMPLIFY: &str = "thinlto-pre-link<O3>,function(loop-unroll<O3;upperbound;no-partial;no-runtime;no-peeling>,\
                        instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg,gvn)";
/// A kernel without loops and with fewer instructions than this nearly always gains from its first merged form.
const LIGHT: usize = 64;
/// A kernel with fewer instructions has no use for more registers.
const HEAVY: usize = 50;

/// The remarks say why there are not more forms.
pub fn add_forms(
    module: &mut Module<'_>,
    request: &Request<'_>,
    program: &mut Program,
    machine: &TargetMachine,
) -> Result<Vec<String>> {
    let Request { manifest, kernel: description, specialisation: launch, .. } = *request;
    if !is_hot(launch) || manifest.device_debug || program.may_wait {
        return Ok(Vec::new());
    }
    let name = description.name.as_str();
    module.run_passes(SIMPLIFY, Some(machine))?;
    arrays::move_to_registers(module, machine)?;
    module.run_passes("function(lower-switch,fix-irreducible)", Some(machine))?;
    checkpoint(module, "simplified")?;

    let plain = kernel(module, name)?;
    let (size, has_loop) = (plain.instructions().len(), Cfg::of(plain).headers().next().is_some());
    let loads = plain.instructions().iter().filter(|it| it.is(Opcode::Load) && !it.ty().is_pointer()).count();
    let copy = |is_wanted: bool, label: &str| is_wanted.then(|| merge::copy(module, plain, label, launch));
    let has_records = launch.block.is_some_and(|block| !staging::find(module, plain, block).is_empty());
    let staged = copy(has_records && description.static_shared_bytes <= staging::SHARED_BYTES_LEFT, "staged");
    let roomy = copy(has_loop && size >= HEAVY && launch.block.is_some(), "roomy");
    let unrolled = copy(loops::can_unroll(plain), "unrolled");
    let (merged, reasons) = merge::run(module, plain, launch);
    checkpoint(module, "merged")?;

    module.run_passes("function(sroa,early-cse<memssa>,simplifycfg,adce)", Some(machine))?;
    if let Some((entry, block)) = staged.as_ref().zip(launch.block) {
        staging::run(module, &staging::find(module, kernel(module, &entry.name)?, block), block);
    }
    if let Some(entry) = &roomy {
        // Told that one block on a multiprocessor is enough, the assembler takes all the registers that help.
        let attribute = module.string_attribute("nvvm.minctasm", "1");
        kernel(module, &entry.name)?.add_attribute(AttributePlace::Function, attribute);
    }
    for entry in merged.iter().chain(&unrolled) {
        loops::unroll_deeply(module, kernel(module, &entry.name)?);
    }

    if !has_loop && size < LIGHT && loads < LIGHT / 4 && staged.is_none() && !merged.is_empty() {
        program.favourite = program.entries.len();
    }
    let mut merged = merged.into_iter();
    let first: Vec<Entry> = staged.into_iter().chain(merged.by_ref().take(2)).collect();
    program.entries.extend(first.into_iter().chain(unrolled).chain(roomy).chain(merged));
    Ok(reasons.iter().map(|reason| format!("{}: less is merged: {reason}", description.location)).collect())
}

/// The runtime knows more than the block's shape only of a kernel that has earned a longer compilation.
pub fn is_hot(launch: &Specialisation) -> bool {
    let Specialisation { block, has_even_rows, small_allocations, .. } = *launch;
    *launch != Specialisation { block, has_even_rows, small_allocations, ..Specialisation::default() }
}
