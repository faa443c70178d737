//! What an AMD code object for one kernel expects of the runtime.
//!
//! It follows [`crate::ptx_abi`], except that every entry takes a [`Launch`] ahead of its other parameters.

use serde::{Deserialize, Serialize};

/// The processors that the compiler knows.
pub const PROCESSORS: [&str; 26] = [
    "gfx900", "gfx906", "gfx908", "gfx90a", "gfx90c", "gfx942", "gfx950", "gfx1010", "gfx1011", "gfx1012", "gfx1030",
    "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx1100", "gfx1101", "gfx1102", "gfx1103",
    "gfx1150", "gfx1151", "gfx1152", "gfx1200", "gfx1201",
];

/// The processor in a name such as `gfx90a:sramecc+:xnack-`. Our code runs with either setting of each feature.
pub fn processor(name: &str) -> Option<&'static str> {
    PROCESSORS.into_iter().find(|&known| name.split(':').next() == Some(known))
}

/// The lanes that run in lock step: one warp on RDNA, and two on GCN and CDNA.
pub fn wave_size(processor: &str) -> u32 {
    if processor.starts_with("gfx9") { 64 } else { 32 }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    /// Of the GPU's steady counter.
    pub nanoseconds_per_tick: u32,
    /// Where the kernel prints, reports faults and allocates, if [`Needs::services`].
    pub services: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub entries: crate::ptx_abi::Program,
    pub needs: Needs,
}

/// What the code uses of [`crate::services_abi`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Needs {
    pub services: bool,
    pub heap: bool,
}
