//! Makes the two modules of a SYCL file look like those of a CUDA file, so that all later steps serve both.
//!
//! A kernel is an instance of one function template in our headers, which has the same name on both sides. On the host
//! it is an empty stub. The headers and the rewrite say all else through annotations.

pub mod device;
pub mod features;
pub mod hierarchical;
pub mod host;
mod library;
mod local_memory;
mod variables;

use anywarp_llvm::{Function, Module, SourceLine, Value};

use super::constants::annotations;

const PREFIX: &str = "anywarp.sycl.";

/// Where a kernel is defined. A SYCL kernel itself lies in our headers, but its name holds the place of its lambda.
pub fn location(kernel: Function<'_>) -> Option<SourceLine> {
    let own = kernel.source_line()?;
    let name = kernel.debug_name().filter(|_| is_in_headers(&own)).unwrap_or_default();
    let place = |rest: &str| {
        let (file, line) = rest.split(')').next()?.rsplit_once(':')?.0.rsplit_once(':')?;
        Some(SourceLine { file: file.into(), line: line.parse().ok()? })
    };
    let mut places = name.split("(lambda at ").skip(1).filter_map(place);
    Some(places.find(|place| !is_in_headers(place)).unwrap_or(own))
}

pub fn is_in_headers(place: &SourceLine) -> bool {
    place.file.contains("anywarp/sycl/")
}

/// The functions that carry an annotation, each with its arguments.
fn marked<'m>(module: &'m Module<'m>, name: &str) -> Vec<(Function<'m>, Vec<Value<'m>>)> {
    let annotations = annotations(module, &format!("{PREFIX}{name}")).into_iter();
    annotations.filter_map(|annotation| Some((annotation.subject.as_function()?, annotation.arguments))).collect()
}
