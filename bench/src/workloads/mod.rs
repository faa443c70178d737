//! The benchmark's kernels, with their sizes and launch shapes.

mod algebra;
mod collectives;
mod irregular;
mod learning;
mod simulation;
mod stencils;

use crate::plan::Plan;

pub struct Workload {
    pub name: &'static str,
    /// Compiles as CUDA and as OpenCL C, after the matching header in `dialect/`.
    pub source: &'static str,
    pub describe: fn(&mut Plan),
}

/// A workload is named after its function. Its text is the file of that name, or the one after `in`.
macro_rules! workloads {
    ($($name:ident $(in $file:ident)?),* $(,)?) => {
        pub const WORKLOADS: &[$crate::workloads::Workload] = &[$($crate::workloads::Workload {
            name: stringify!($name),
            source: $crate::workloads::workloads!(@text $($file)? $name),
            describe: $name,
        }),*];
    };
    (@text $file:ident $($name:ident)?) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", stringify!($file), ".cu"))
    };
}
use workloads;

/// Launches of a kernel that does nothing.
pub const EMPTY: &[Workload] = &[
    Workload { name: "empty", source: workloads!(@text empty), describe: |plan| empty(plan, 1) },
    Workload { name: "empty_100", source: workloads!(@text empty), describe: |plan| empty(plan, 100) },
];

fn empty(plan: &mut Plan, launches: usize) {
    (0..launches).for_each(|_| plan.launch("empty", [1], [1], &[&0u32]));
}

pub fn all() -> impl Iterator<Item = &'static Workload> {
    [
        algebra::WORKLOADS,
        stencils::WORKLOADS,
        collectives::WORKLOADS,
        irregular::WORKLOADS,
        simulation::WORKLOADS,
        learning::WORKLOADS,
    ]
    .into_iter()
    .flatten()
}

pub fn named(name: &str) -> Option<&'static Workload> {
    all().chain(EMPTY).find(|workload| workload.name == name)
}
