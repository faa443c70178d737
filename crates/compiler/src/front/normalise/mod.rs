//! Settles what clang's device IR leaves open, in the same way for every target.
//!
//! Needs: the whole device program, unoptimised. Leaves: no dead function, no indirect call and no function address.
//! Guards that an NVIDIA GPU does not need, and that its back end cannot fold, are left to [`crate::lower`].

mod arguments;
mod arithmetic;
mod constant_math;
mod dispatch;
mod fusion;

use anywarp_llvm::{Function, Linkage, Module};

pub use arguments::settle_arguments;
pub use constant_math::fold_math;
pub use dispatch::TRAP_REASON;
pub use fusion::fuse;

const PTX_KERNEL: u32 = 71;

pub fn run(module: &mut Module<'_>) {
    drop_dead_functions(module);
    dispatch::run(module);
    arithmetic::run(module);
}

/// Whether this is the definition of a `__global__` function.
pub fn is_kernel(function: Function<'_>) -> bool {
    function.calling_convention() == PTX_KERNEL && !function.is_declaration()
}

fn drop_dead_functions(module: &mut Module<'_>) {
    // These lists would count as taking a function's address.
    for list in ["llvm.used", "llvm.compiler.used"] {
        module.remove_global(list);
    }
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        function.set_linkage(if is_kernel(function) { Linkage::External } else { Linkage::Internal });
    }
    for variable in module.globals().into_iter().filter(|variable| variable.is_externally_initialized()) {
        variable.set_linkage(Linkage::External);
    }
    module.run_passes("globaldce", None).expect("LLVM has this pass");
}
