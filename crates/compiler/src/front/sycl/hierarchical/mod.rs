//! Runs hierarchical kernels with a thread for each work-item.
//!
//! The headers bracket each `parallel_for_work_item` with two markers. What lies between them is *item scope*, and all
//! else is *group scope*, which SYCL runs once for a group. Here every thread runs it, with the same values, and only
//! its effects are left to the first thread.
//!
//! Needs: no indirect calls. Leaves: no marker.

mod effects;
mod variables;

use std::collections::HashSet;

use anywarp_llvm::{Function, Module, Opcode, Value};

use super::{PREFIX, features};
use crate::front::normalise::is_kernel;
use crate::simt::cfg::closure;
use crate::targets::common::calls::{function_of, reaching};
use crate::targets::common::inlining;

/// Starts a kernel's group scope, even if it has no item scope.
const GROUP: &str = "group";
const BEGIN: &str = "begin_items";
const END: &str = "end_items";
/// Takes the address of a `private_memory`.
const PRIVATE: &str = "private";

pub fn run(module: &mut Module<'_>) {
    if markers(module, GROUP).is_empty() {
        return;
    }
    features::pass_to_callers(module);
    inline(module);
    variables::share(module);
    kernels(module).into_iter().for_each(|kernel| effects::confine(module, kernel));
    for marker in [GROUP, BEGIN, END, PRIVATE].into_iter().flat_map(|name| markers(module, name)) {
        module.erase(marker);
    }
    module.run_passes("globaldce", None).expect("LLVM has this pass");
}

fn markers<'m>(module: &'m Module<'m>, name: &str) -> Vec<Value<'m>> {
    module.function(&format!("{PREFIX}{name}")).map(Function::calls).unwrap_or_default()
}

fn is_marker(instruction: Value<'_>, name: &str) -> bool {
    instruction.callee().is_some_and(|callee| callee.name().strip_prefix(PREFIX) == Some(name))
}

fn kernels<'m>(module: &'m Module<'m>) -> Vec<Function<'m>> {
    let hierarchical = reaching(markers(module, GROUP));
    module.functions().into_iter().filter(|it| is_kernel(*it) && hierarchical.contains(it)).collect()
}

/// A variable whose address goes to a call must be shared, so as few calls are left as can be.
fn inline(module: &mut Module<'_>) {
    let all = [GROUP, BEGIN, PRIVATE].into_iter().flat_map(|name| markers(module, name));
    for function in reaching(all).into_iter().filter(|function| !is_kernel(*function)) {
        inlining::force(module, function);
    }
    kernels(module).into_iter().for_each(|kernel| inlining::mark(module, kernel));
    module.run_passes("always-inline", None).expect("LLVM has this pass");
}

/// Leaves out the markers at its ends.
fn item_scope<'m>(module: &'m Module<'m>, kernel: Function<'m>) -> HashSet<Value<'m>> {
    let following = |instruction: Value<'m>| {
        let starts = if instruction.is_terminator() { instruction.successors() } else { Vec::new() };
        let next = instruction.next().into_iter().chain(starts.into_iter().filter_map(|it| it.first_instruction()));
        next.filter(|&next| !is_marker(next, END)).collect::<Vec<_>>()
    };
    let beginnings = markers(module, BEGIN).into_iter().filter(|&marker| function_of(marker) == kernel);
    closure(beginnings.flat_map(following), following)
}

/// Where code goes that must come first, and yet leave the stack's variables in the entry block.
fn after_locals(kernel: Function<'_>) -> Value<'_> {
    let mut instructions = kernel.entry().instructions().into_iter();
    instructions.find(|it| !it.is(Opcode::Alloca)).expect("a block ends in a terminator")
}
