//! Merging: one thread of the GPU does the work of several of the program's, instruction by instruction.
//!
//! Ordinary kernels give a thread too little to do. Merged with its counterparts in neighbouring blocks, it has several
//! loads in flight, and pays once for barriers and for all that does not depend on the block. Merged with its
//! neighbours in the block, it also shares their loads and makes wide ones. Any interleaving is a valid schedule of
//! threads that do not wait for each other, so results do not change. Which form is fastest is hard to foresee, so
//! several are written, and the runtime times them.
//!
//! This is the coarsening of Ivanov and others, "Retargeting and Respecializing GPU Workloads for Performance
//! Portability" (CGO 2024), except that a branch which may differ keeps the threads together while they agree.
//!
//! Needs: a simplified kernel in which no thread waits, and whose one parameter holds its arguments. Leaves: new
//! kernels, with values in locals.

mod emit;
mod members;
#[cfg(test)]
mod tests;
mod variance;

use anywarp_image::ptx_abi::{Entry, Merging};
use anywarp_image::{Specialisation, WARP_SIZE};
use anywarp_llvm::{Function, Module};

use variance::Variance;

const fn form(blocks: u32, x: u32, y: u32) -> Merging {
    Merging { blocks, threads: [x, y] }
}

/// The first merges nothing, and differs from the plain kernel in how far its loops are unrolled.
const FORMS: [Merging; 10] = [
    form(1, 1, 1),
    form(2, 1, 1),
    form(4, 1, 1),
    form(8, 1, 1),
    form(1, 4, 1),
    form(1, 1, 4),
    form(1, 2, 2),
    form(1, 4, 2),
    form(2, 4, 1),
    form(1, 2, 4),
];
/// Instructions in one form, with those that run when its members disagree. It bounds the time to compile.
const SIZE_LIMIT: usize = 4000;
const STATIC_SHARED_LIMIT: u64 = 48 << 10;

/// Adds the forms that `kernel` allows. Also returns why others were left out, where the kernel's text is the cause.
pub fn run<'m>(
    module: &'m Module<'m>,
    kernel: Function<'m>,
    launch: &Specialisation,
) -> (Vec<Entry>, Vec<&'static str>) {
    let (mut entries, mut reasons) = (Vec::new(), Vec::new());
    let (size, shared_bytes) = (kernel.instructions().len(), members::static_shared_bytes(module));
    for merging in FORMS.into_iter().filter(|&merging| suits(merging, launch)) {
        let members = (merging.blocks * merging.threads[0] * merging.threads[1]) as usize;
        if size * members > SIZE_LIMIT || shared_bytes * u64::from(merging.blocks) > STATIC_SHARED_LIMIT {
            continue;
        }
        match Variance::of(kernel, merging) {
            Ok(variance) if variance.size() * members <= SIZE_LIMIT => {
                let entry = Entry { name: format!("{}_{merging}", kernel.name()), merging };
                emit::merged(module, kernel, &variance, &entry, launch);
                entries.push(entry);
            }
            Err(reason) if !reasons.contains(&reason) => reasons.push(reason),
            _ => {}
        }
    }
    (entries, reasons)
}

fn suits(merging: Merging, launch: &Specialisation) -> bool {
    let divides = |block: [u32; 3]| {
        block[0].is_multiple_of(merging.threads[0])
            && block[1].is_multiple_of(merging.threads[1])
            && merging.launch_block(block).iter().product::<u32>() >= WARP_SIZE * 3 / 4
    };
    (merging.threads == [1, 1] || launch.block.is_some_and(divides))
        && launch.grid.is_none_or(|grid| grid[0] >= merging.blocks)
}
