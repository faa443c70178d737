//! A request to the compile helper, and its answer.
//!
//! `anywarp-compile kernel --output FILE` reads a [`Job`] as one line of JSON from standard input, followed by the
//! image. It writes the code to `FILE` and a [`Compiled`] as JSON to standard output. On failure it exits non-zero,
//! with the reason on standard error.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Image, amd_abi};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Job {
    /// The kernel's name in the manifest.
    pub kernel: String,
    pub target: Target,
    pub specialisation: Specialisation,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// A vectorised shared object. `processor` is an LLVM processor name, or `None` for this machine's.
    Cpu { processor: Option<String> },
    /// A shared object that runs one fiber per thread.
    CpuRef,
    /// The same, with every access sent through the runtime, for `anywarp check`.
    CpuCheck,
    /// PTX text for a GPU of this `sm_` number.
    Nvidia { architecture: u32 },
    /// A code object for one of [`amd_abi::PROCESSORS`].
    Amd { processor: String },
    /// OpenCL C for a driver with these features.
    OpenCl(crate::opencl_abi::Features),
}

impl std::str::FromStr for Target {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        if let Some(processor) = amd_abi::processor(name) {
            return Ok(Self::Amd { processor: processor.into() });
        }
        if let Some(features) = crate::opencl_abi::Features::named(name) {
            return Ok(Self::OpenCl(features));
        }
        match (name, name.strip_prefix("sm_").and_then(|number| number.trim_end_matches(['a', 'f']).parse().ok())) {
            ("cpu", _) => Ok(Self::Cpu { processor: None }),
            ("cpu-ref", _) => Ok(Self::CpuRef),

            (_, Some(architecture)) => Ok(Self::Nvidia { architecture }),
            _ => Err("the targets are cpu, cpu-ref, opencl[:plain|pocl|intel|nvidia], sm_NN and AMD's, such as gfx942"),
        }
    }
}

impl Target {
    /// Whether it gives a kernel its plain meaning, and so assumes nothing about a launch.
    pub fn is_reference(&self) -> bool {
        matches!(self, Self::CpuRef | Self::CpuCheck)
    }
}

/// What the compiler may assume. The runtime checks each assumption at every launch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Specialisation {
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    pub arguments: Vec<KnownArgument>,
    /// Offsets of pointer fields, each of which points into an allocation that no other listed field points into.
    pub disjoint_pointers: Vec<u32>,
    /// Offsets of pointer fields that are multiples of [`Self::POINTER_ALIGN`].
    #[serde(default)]
    pub aligned_pointers: Vec<u32>,
    /// Every allocation that the kernel can reach is smaller than [`Self::SMALL_ALLOCATION_BYTES`].
    pub small_allocations: bool,
    /// The block's shape is unknown, but its rows are multiples of [`Self::EVEN_ROW`] threads.
    #[serde(default)]
    pub has_even_rows: bool,
}

impl Specialisation {
    pub const EVEN_ROW: u32 = 16;

    pub fn are_rows_even([x, _, _]: [u32; 3]) -> bool {
        x.is_multiple_of(Self::EVEN_ROW)
    }

    pub const POINTER_ALIGN: u64 = 64;

    /// Below this size, the two sides of a wrapping 32-bit index cannot both lie in one allocation.
    pub const SMALL_ALLOCATION_BYTES: u64 = (4 << 30) - (16 << 20);
}

/// The value of an integer field of the argument buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KnownArgument {
    pub offset: u32,
    pub size: u32,
    pub value: u64,
}

/// What the runtime must know about the code that the helper wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compiled {
    pub execution: Execution,
    /// Where the kernel loses speed and why, one source line to an entry.
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Execution {
    /// The object exports a [`crate::cpu_abi::BlocksEntry`].
    Vectorised {
        /// Threads that run as one vector.
        width: u32,
        /// The share of the kernel's instructions that run lane by lane, from 0 to 1.
        lane_by_lane: f32,
        /// Size of the workspace that the entry needs.
        workspace_bytes: u64,
        /// Where dynamic shared memory starts in the shared memory of a block.
        dynamic_shared_offset: u32,
        /// A thread may wait for another, so blocks must be claimed one at a time.
        waits: bool,
    },
    /// The object runs one fiber per thread.
    Fibers {
        /// Why the kernel is not vectorised, where that was asked for.
        fallback_reason: Option<String>,
        dynamic_shared_offset: u32,
    },
    Ptx(crate::ptx_abi::Program),
    CodeObject(amd_abi::Program),
    OpenCl(crate::opencl_abi::Program),
}

/// Names a compiled kernel in the disk cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CacheKey(blake3::Hash);

impl CacheKey {
    /// `environment` identifies all else that shapes the code: the compiler's build and the processor.
    pub fn new(image: &Image<'_>, job: &Job, environment: &str) -> Self {
        let job = serde_json::to_vec(job).expect("a job is plain data");
        Self(blake3::Hasher::new().update(image.digest()).update(&job).update(environment.as_bytes()).finalize())
    }

    /// For what is made from other bytes, such as a driver's binary from its source.
    pub fn of(parts: &[&[u8]]) -> Self {
        let digests: Vec<[u8; blake3::OUT_LEN]> = parts.iter().map(|part| blake3::hash(part).into()).collect();
        Self(blake3::hash(digests.as_flattened()))
    }
}

impl fmt::Display for CacheKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.to_hex()[..32])
    }
}
