//! Passes class arguments in place.
//!
//! The caller builds each in a temporary of its own, and destroys that after the call. clang marks it `byval` all the
//! same, so the callee would get a copy of its bytes: an object that points into itself breaks, and one that the callee
//! moves from is freed twice.

use anywarp_llvm::{AttributePlace, Module};

use super::is_kernel;

/// Needs: no indirect call.
pub fn pass_in_place(module: &Module<'_>) {
    for function in module.functions().into_iter().filter(|&function| !is_kernel(function)) {
        let places = (0..function.parameters().len() as u32).map(AttributePlace::Parameter);
        for place in places.filter(|&place| function.attribute(place, "byval").is_some()) {
            function.calls().into_iter().chain([*function]).for_each(|site| site.remove_attribute(place, "byval"));
        }
    }
}
