//! What optimises a kernel as one thread's code, and still keeps lanes together.
//!
//! Jump threading, unswitching and partial redundancy elimination are left out: they copy code into the sides of
//! divergent branches, or turn strided values into phis that vary.

use anywarp_image::Specialisation;
use anywarp_llvm::{Module, Value};

use crate::simt::{Axis, Primitive};

pub const SIMPLIFY: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>";
pub const UNROLL: &str = "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm),\
    simplifycfg,instcombine<no-verify-fixpoint>,loop(loop-deletion,loop-unroll-full)";
pub const FINISH: &str = "gvn<no-pre;no-load-pre>,sccp,correlated-propagation,bdce,dse,loop-mssa(licm),adce";

pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// Tells LLVM the range of each index, from which it proves that index arithmetic does not wrap.
pub fn bound_indices(module: &Module<'_>, specialisation: &Specialisation) {
    let (block, grid) = (specialisation.block.unwrap_or(MAX_BLOCK), specialisation.grid.unwrap_or(MAX_GRID));
    let per_axis = |(index, axis): (usize, Axis)| {
        [(Primitive::ThreadIndex(axis), block[index]), (Primitive::BlockIndex(axis), grid[index])]
    };
    let lane = (Primitive::Lane, anywarp_image::WARP_SIZE);
    for (query, limit) in Axis::ALL.into_iter().enumerate().flat_map(per_axis).chain([lane]) {
        for call in query.calls(module) {
            if limit == 1 { module.replace(call, call.ty().zero()) } else { bound(module, call, limit) }
        }
    }
}

/// States that `value` is below `limit`.
pub fn bound(module: &Module<'_>, value: Value<'_>, limit: u32) {
    let bounds = [0, limit].map(|bound| module.metadata_constant(value.ty().constant(bound)));
    value.set_metadata("range", Some(module.metadata_node(&bounds)));
}
