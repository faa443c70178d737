//! The whole-function vectoriser. A *gang* of threads runs as one vector, and one worker runs all gangs of a block.
//!
//! The kernel is cut at *resume points*: barriers, waiting loops, and warp operations whose lanes may arrive apart. The
//! code from one point to the next ones is a *region*. Each region is widened to a gang and swept over the block, and a
//! small scheduler picks the next region. Where control flow is the same for the whole block, that scheduler is just
//! the kernel's own branches.

mod columns;
mod frame;
mod gang;
mod liveness;
mod marker;
mod outlined;
mod pacing;
mod points;
mod private;
mod profile;
mod regions;
mod report;
mod scalar;
mod schedule;
mod sharing;
mod sign_masks;
mod slots;
mod streaming;
mod timing;
mod unit;
mod unrolling;
mod widen;

use anywarp_image::Specialisation;
use anywarp_image::cpu_abi::BLOCKS_ENTRY;
use anywarp_llvm::{Function, Module, TargetMachine};

use crate::pipeline::checkpoint;
use crate::targets::common::aggregates;
use gang::Gang;
use profile::Profile;
use unit::VectorUnit;

pub struct Vectorised {
    pub width: u32,
    pub lane_by_lane: f32,
    pub workspace_bytes: u64,
    pub waits: bool,
    pub remarks: Vec<String>,
}

/// Why a kernel must run on fibers.
#[derive(Debug)]
pub struct Unsupported(pub String);

impl std::fmt::Display for Unsupported {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Unsupported {}

/// The form that [`crate::simt::uniformity`] needs. LLVM crashes where a `switch` enters an irreducible cycle.
const ANALYSABLE: &str = "lower-switch,fix-irreducible,loop-simplify,lcssa";

/// Turns the widener's locals and flags back into values and branches, then shares work between gangs and iterations.
const TIDY_VECTORS: &str = "globaldce,function(lower-expect,sroa,early-cse,simplifycfg,adce,instcombine<no-verify-fixpoint>,\
    jump-threading,simplifycfg,loop-mssa(licm,simple-loop-unswitch),loop(loop-deletion,loop-unroll-full),\
    sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,gvn<no-pre;no-load-pre>,dse,\
    loop-mssa(licm),adce,sink,simplifycfg)";

/// Replaces the kernel by a [`anywarp_image::cpu_abi::BlocksEntry`]. Fails with [`Unsupported`] if it needs fibers.
pub fn run(
    module: &mut Module<'_>,
    name: &str,
    machine: &TargetMachine,
    specialisation: &Specialisation,
) -> anyhow::Result<Vectorised> {
    let unit = VectorUnit::of(module.context(), machine)?;
    outlined::inline_or_adapt(module, name)?;
    scalar::optimise(module, name, machine, unit, specialisation)?;
    checkpoint(module, "scalar")?;

    let gang = Gang::choose(&Profile::of(module, kernel(module, name), unit), unit, specialisation);
    let output = streaming::Output::mark(module, kernel(module, name), unit, specialisation);
    gang.place_threads(module, kernel(module, name));
    let private_bytes = private::relocate(module, kernel(module, name), &gang)?;
    let tidy = "early-cse,instcombine<no-verify-fixpoint>,simplifycfg,mergereturn";
    module.run_passes(&format!("function({tidy},{ANALYSABLE})"), Some(machine))?;
    scalar::drop_hints(module, kernel(module, name));

    let waits = points::mark_waiting_loops(module, kernel(module, name));
    if !waits {
        pacing::run(module, kernel(module, name), &gang);
    }
    points::mark_barriers(module);
    let plan = regions::cut(module, kernel(module, name), &gang, private_bytes);
    module.run_passes(&format!("function(mem2reg,early-cse,adce,simplifycfg,{ANALYSABLE})"), Some(machine))?;
    checkpoint(module, "regions")?;

    let report = schedule::build(module, kernel(module, name), &gang, unit, &plan, output);
    unit::favour_vectors(module, kernel(module, BLOCKS_ENTRY), machine);
    checkpoint(module, "widened")?;
    module.run_passes(TIDY_VECTORS, Some(machine))?;
    if !unit.has_masks() {
        sign_masks::run(module, kernel(module, BLOCKS_ENTRY), unit);
        module.run_passes("function(adce)", Some(machine))?;
    }
    Ok(Vectorised {
        width: gang.width() as u32,
        lane_by_lane: report.lane_by_lane(),
        workspace_bytes: plan.workspace.bytes,
        waits,
        remarks: report.remarks(),
    })
}

fn kernel<'m>(module: &'m Module<'m>, name: &str) -> Function<'m> {
    module.function(name).expect("passes keep the kernel, which is external")
}
