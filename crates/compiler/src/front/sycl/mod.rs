//! Makes the two modules of a SYCL file look like those of a CUDA file, so that all later steps serve both.
//!
//! A kernel is an instance of one function template in our headers, which has the same name on both sides. On the host
//! it is an empty stub. The headers and the rewrite say all else through annotations.

pub mod device;
pub mod features;
pub mod host;
mod library;
mod local_memory;

use anywarp_llvm::{Function, Module, Value};

use super::constants::annotations;

const PREFIX: &str = "anywarp.sycl.";

/// The functions that carry an annotation, each with its arguments.
fn marked<'m>(module: &'m Module<'m>, name: &str) -> Vec<(Function<'m>, Vec<Value<'m>>)> {
    let annotations = annotations(module, &format!("{PREFIX}{name}")).into_iter();
    annotations.filter_map(|annotation| Some((annotation.subject.as_function()?, annotation.arguments))).collect()
}
