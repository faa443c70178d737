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
//! Needs: a simplified kernel in which no thread waits, and whose first parameter holds its arguments. Leaves: new
//! kernels, with values in locals.

mod emit;
mod members;
mod menu;
#[cfg(test)]
mod tests;
mod variance;

use anywarp_image::Specialisation;
use anywarp_image::ptx_abi::{Entry, Merging};
use anywarp_llvm::{Function, Module};

use variance::Variance;

/// Instructions in one form, with those that run when its members disagree. It bounds the time to compile.
const SIZE_LIMIT: usize = 4000;
/// The same for all forms together.
const TOTAL_SIZE_LIMIT: usize = 7000;
const STATIC_SHARED_LIMIT: u64 = 48 << 10;

/// Adds the forms that `kernel` allows. Also returns why others were left out, where the kernel's text is the cause.
pub fn run<'m>(
    module: &'m Module<'m>,
    kernel: Function<'m>,
    launch: &Specialisation,
) -> (Vec<Entry>, Vec<&'static str>) {
    let (mut entries, mut reasons) = (Vec::new(), Vec::new());
    let (size, shared_bytes) = (kernel.instructions().len(), members::static_shared_bytes(module));
    let mut room = TOTAL_SIZE_LIMIT;
    for merging in menu::for_kernel(module, kernel, launch) {
        let members = (merging.blocks * merging.threads[0] * merging.threads[1]) as usize;
        if size * members > SIZE_LIMIT || shared_bytes * u64::from(merging.blocks) > STATIC_SHARED_LIMIT {
            continue;
        }
        match Variance::of(kernel, merging) {
            Ok(variance) if variance.size() * members <= SIZE_LIMIT.min(room) => {
                room -= variance.size() * members;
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

/// Adds a copy of `kernel` that merges nothing, for another pass to make a form of.
pub fn copy<'m>(module: &'m Module<'m>, kernel: Function<'m>, label: &str, launch: &Specialisation) -> Entry {
    let entry = Entry { name: format!("{}_{label}", kernel.name()), merging: Merging::NONE };
    let variance = Variance::of(kernel, Merging::NONE).expect("a lone member differs from nobody");
    emit::merged(module, kernel, &variance, &entry, launch);
    entry
}
