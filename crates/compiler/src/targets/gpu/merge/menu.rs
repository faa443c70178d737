//! The cost model: which ways of merging are worth compiling for a kernel, the most promising first.
//!
//! Merging pays where threads are many and have little to do each. It loses where it leaves the GPU short of threads,
//! and mostly where merged threads leave a loop at different times.

use anywarp_image::ptx_abi::Merging;
use anywarp_image::{Specialisation, WARP_SIZE};
use anywarp_llvm::{Function, Module, Opcode};

use super::variance::{Variance, names_shared_memory};
use crate::targets::gpu::effects::Effect;

/// With fewer, a large GPU has too few warps to hide latency even before any are merged.
const FEW_THREADS: u64 = 100_000;
/// The forms of a kernel with fewer instructions cost so little that they are left to the contest even then.
const SHORT: usize = 100;
const USUAL_BLOCK: u32 = 256;

const fn form(blocks: u32, x: u32, y: u32) -> Merging {
    Merging { blocks, threads: [x, y], ..Merging::NONE }
}

pub fn for_kernel<'m>(module: &'m Module<'m>, kernel: Function<'m>, launch: &Specialisation) -> Vec<Merging> {
    let count = |extents: [u32; 3]| extents.into_iter().map(u64::from).product::<u64>();
    let threads = launch.grid.zip(launch.block).map(|(grid, block)| count(grid).saturating_mul(count(block)));
    let instructions = kernel.instructions();
    if threads.is_some_and(|threads| threads < FEW_THREADS) && instructions.len() >= SHORT {
        return Vec::new();
    }
    let cooperates = instructions.iter().any(|it| {
        it.operands().any(names_shared_memory) || it.callee().is_some_and(|callee| callee.name().contains(".barrier."))
    });
    let uses_warps = instructions.iter().any(|&it| Effect::of(it) >= Effect::Exchange);
    let has_uneven_loop = Variance::of(kernel, form(2, 1, 1)).is_ok_and(|variance| variance.has_uneven_loop());
    let is_narrow = instructions.iter().any(|it| it.is(Opcode::Store) && module.size_of(it.operand(0).ty()) < 4);

    // Blocks may stand abreast only if their threads share nothing. That fills warps, and widens what a warp accesses.
    let wide = |merging: Merging| match launch.block {
        Some(block) if !cooperates && !uses_warps => abreast(merging, block, launch.grid.map(|[width, ..]| width)),
        _ => merging,
    };
    let wastes_lanes = launch.block.is_some_and(|block| !count(block).is_multiple_of(WARP_SIZE.into()));
    let blocks = |count: u32| if wastes_lanes { wide(form(count, 1, 1)) } else { form(count, 1, 1) };
    let has_rows = launch.block.is_some_and(|[_, y, _]| y > 1);
    let mut menu = match (has_uneven_loop, has_rows, cooperates) {
        (true, ..) => vec![blocks(1), blocks(4)],
        (_, true, true) => {
            vec![form(1, 2, 4), Merging { has_spread_rows: true, ..form(1, 2, 4) }, form(1, 1, 4), blocks(4), blocks(2)]
        }
        (_, true, false) => {
            vec![wide(form(1, 2, 2)), wide(form(1, 4, 2)), blocks(4), blocks(8), wide(form(1, 4, 4)), blocks(2)]
        }
        (_, false, _) => {
            let rest = if is_narrow { wide(form(1, 8, 1)) } else { form(2, 4, 1) };
            vec![blocks(4), wide(form(1, 4, 1)), blocks(8), blocks(2), rest]
        }
    };
    menu.retain(|&merging| merging != Merging::NONE && suits(merging, launch));
    menu
}

/// Puts as many blocks abreast as waste the fewest lanes.
fn abreast(merging: Merging, block: [u32; 3], width: Option<u32>) -> Merging {
    let threads: u32 = merging.launch_block(block).iter().product::<u32>().max(1);
    let share_used = |used: u32, unit: u32| f64::from(used) / u64::from(used).next_multiple_of(unit.into()) as f64;
    let merit = |count: u32| {
        let of_grid = width.map_or(1.0, |width| share_used(merging.launch_width(width), count));
        let oddness = (f64::from(threads * count) / f64::from(USUAL_BLOCK)).log2().abs();
        share_used(threads * count, WARP_SIZE) * of_grid - 0.03 * oddness
    };
    let best = (1..=2 * USUAL_BLOCK / threads).max_by(|&left, &right| merit(left).total_cmp(&merit(right)));
    Merging { abreast: best.unwrap_or(1), ..merging }
}

fn suits(merging: Merging, launch: &Specialisation) -> bool {
    let divides = |block: [u32; 3]| {
        block[0].is_multiple_of(merging.threads[0])
            && block[1].is_multiple_of(merging.threads[1])
            && merging.launch_block(block).iter().product::<u32>() >= WARP_SIZE * 3 / 4
    };
    (merging.threads == [1, 1] || launch.block.is_some_and(divides))
        && launch.grid.is_none_or(|grid| grid[0] >= merging.blocks * merging.abreast)
}
