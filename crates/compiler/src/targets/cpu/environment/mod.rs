//! Binds a kernel to its launch, and applies what the job lets us assume about that launch.
//!
//! Needs: lowered IR. Leaves: a kernel without parameters, with its callees inlined where they can be and its control
//! flow untouched; no variable but read-only ones; and of the primitives only the indices, `Lane`, `Launch`,
//! `SharedBase`, barriers, warp operations, `Pause` and `Exit`.

mod launch;
mod services;
mod storage;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use anywarp_llvm::{Function, Module};

use super::Request;
use crate::targets::common::layout::Layout;
use crate::targets::common::{arguments, inlining, origins, pointers};

pub use inlining::mark as mark_for_inlining;
pub use launch::invariant_load;
pub use pointers::origins;

const SPLIT_LOCALS: &str = "function(sroa<preserve-cfg>)";

/// The first half, after which variables are still in the module.
pub fn bind_arguments(module: &mut Module<'_>, request: &Request<'_>, optimise: bool) -> Result<()> {
    if optimise {
        // Only within one function can we tell where a pointer comes from.
        module.run_passes(SPLIT_LOCALS, None)?;
        inlining::mark(module, kernel(module, request)?);
        module.run_passes(&format!("cgscc(inline<only-mandatory>,{SPLIT_LOCALS}),globaldce"), None)?;
    }
    arguments::bind(module, kernel(module, request)?, request.kernel, optimise)?;
    if optimise {
        module.run_passes(SPLIT_LOCALS, None)?;
    }
    Ok(())
}

/// Returns the offset of dynamic shared memory.
pub fn bind_rest(module: &mut Module<'_>, request: &Request<'_>) -> Result<u32> {
    let layout = Layout::new(module, request);
    let dynamic_shared_offset = layout.dynamic_shared_offset;
    origins::annotate(module, &layout, &request.specialisation.disjoint_pointers);
    arguments::fold_known(module, &request.specialisation.arguments);
    storage::relocate(module, &layout);
    launch::answer_queries(module, request.specialisation, dynamic_shared_offset);
    services::connect(module);
    module.run_passes("globaldce", None)?;
    Ok(dynamic_shared_offset)
}

fn kernel<'m>(module: &'m Module<'m>, request: &Request<'_>) -> Result<Function<'m>> {
    module.function(&request.kernel.name).context("the kernel was lost in lowering")
}
