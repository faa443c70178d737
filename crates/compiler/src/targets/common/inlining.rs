//! Marks for inlining every function that is not recursive, not `noinline`, and not too large for its many callers.

use std::collections::HashMap;

use anywarp_llvm::{AttributePlace, Function, Module};

use super::calls;
use crate::simt::{Primitive, is_ordered};

/// The instructions that the extra copies of one function may add. Call trees can grow exponentially.
const GROWTH_LIMIT: usize = 100_000;

pub fn mark<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    inlined_size(module, kernel, &mut HashMap::new());
}

/// Marks every function through which a thread may work with others, even against its wish, unless it is recursive.
pub fn mark_cooperating<'m>(module: &'m Module<'m>) {
    let ordered = calls::definitions(module).into_iter().flat_map(Function::instructions).filter(|&it| is_ordered(it));
    let primitives = Primitive::all().filter(|it| !it.is_query()).flat_map(|primitive| primitive.calls(module));
    for function in calls::reaching(ordered.chain(primitives)) {
        if !function.calls().is_empty() && !calls::is_recursive(function) {
            force(module, function);
        }
    }
}

/// Marks a function, even against its wish.
pub fn force<'m>(module: &'m Module<'m>, function: Function<'m>) {
    for site in function.calls().into_iter().chain([*function]) {
        ["noinline", "optnone"].iter().for_each(|name| site.remove_attribute(AttributePlace::Function, name));
    }
    function.add_attribute(AttributePlace::Function, module.attribute("alwaysinline", 0));
}

/// Decides on `function` and its callees, and returns the instructions that a call of it turns into.
fn inlined_size<'m>(module: &'m Module<'m>, function: Function<'m>, sizes: &mut HashMap<Function<'m>, usize>) -> usize {
    if let Some(&size) = sizes.get(&function) {
        return size;
    }
    sizes.insert(function, 1);
    let size_of = |instruction| calls::defined_callee(instruction).map_or(1, |to| inlined_size(module, to, sizes));
    let size: usize = function.instructions().into_iter().map(size_of).sum();
    let copies = function.calls().len();
    let refuses = function.attribute(AttributePlace::Function, "noinline").is_some();
    if refuses || copies == 0 || size * (copies - 1) > GROWTH_LIMIT || calls::is_recursive(function) {
        return 1;
    }
    function.add_attribute(AttributePlace::Function, module.attribute("alwaysinline", 0));
    sizes.insert(function, size);
    size
}
