//! Keeps threads that wait for each other from deadlocking.
//!
//! The GPU lets the lanes of a warp take turns at a waiting loop. But `bar.sync` promises that they arrive together,
//! so the assembler may gather them at the top of its basic block. If LLVM has moved the store that ends another
//! lane's wait into that block, the store is never made. A `bar.warp.sync` in front pins the place where they gather.
//! The unaligned `barrier.sync` would do too, but then every warp operation after it needs a divergent version.

use anywarp_llvm::{Builder, Function, Module};

pub fn gather_before_barriers(module: &Module<'_>) {
    let is_aligned = |name: String| name.starts_with("llvm.nvvm.barrier.cta.") && name.contains(".aligned");
    let barriers = module.functions().into_iter().filter(|function| function.intrinsic_name().is_some_and(is_aligned));
    for barrier in barriers.flat_map(Function::calls) {
        Builder::before(module, barrier).intrinsic("llvm.nvvm.bar.warp.sync", &[], &[module.int(32).all_ones()]);
    }
}
