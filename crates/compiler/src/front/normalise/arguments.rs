//! Settles how functions that are not kernels get their arguments. Needs: no indirect call.

use anywarp_llvm::{AttributePlace, Module, Opcode, Ordering, Value};

use super::is_kernel;
use crate::targets::common::calls::reaching;

pub fn settle_arguments(module: &mut Module<'_>) {
    pass_classes_in_place(module);
    pack_variable_arguments(module);
    drop_restrict_around_synchronisation(module);
}

/// The caller builds each class argument in a temporary of its own, and destroys that after the call. clang marks it
/// `byval` all the same, so the callee would get a copy of its bytes: an object that points into itself breaks, and one
/// that the callee moves from is freed twice.
fn pass_classes_in_place(module: &Module<'_>) {
    for function in module.functions().into_iter().filter(|&function| !is_kernel(function)) {
        let places = (0..function.parameters().len() as u32).map(AttributePlace::Parameter);
        for place in places.filter(|&place| function.attribute(place, "byval").is_some()) {
            function.calls().into_iter().chain([*function]).for_each(|site| site.remove_attribute(place, "byval"));
        }
    }
}

/// clang has already compiled `va_arg` to walk a buffer, as on NVIDIA. No other target's calls would make one.
fn pack_variable_arguments(module: &mut Module<'_>) {
    if module.functions().iter().any(|function| function.name().starts_with("llvm.va_start")) {
        anywarp_llvm::set_options(&["-expand-variadics-override=lowering"]);
        module.run_passes("expand-variadics", None).expect("LLVM has this pass");
    }
}

/// `__restrict__` speaks of one thread. Inlining would turn it into a promise that a barrier touches no such memory.
fn drop_restrict_around_synchronisation<'m>(module: &'m Module<'m>) {
    let instructions = module.functions().into_iter().flat_map(|function| function.instructions());
    for function in reaching(instructions.filter(|&it| may_synchronise(it))).into_iter().filter(|&it| !is_kernel(it)) {
        for place in (0..function.parameters().len() as u32).map(AttributePlace::Parameter) {
            function.calls().into_iter().chain([*function]).for_each(|site| site.remove_attribute(place, "noalias"));
        }
    }
}

fn may_synchronise(instruction: Value<'_>) -> bool {
    const INTRINSICS: [&str; 5] = ["bar", "membar", "fence", "mbarrier", "cp.async"];
    if !instruction.is(Opcode::Call) {
        return !matches!(instruction.ordering(), Ordering::NotAtomic | Ordering::Monotonic);
    }
    let is_listed = |name: &str| INTRINSICS.iter().any(|kind| name.starts_with(kind));
    // A call with no callee is inline PTX.
    instruction.callee().is_none_or(|callee| callee.name().strip_prefix("llvm.nvvm.").is_some_and(is_listed))
}
