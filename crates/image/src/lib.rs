//! The embedded image format, and what the runtime and the compiler agree on.

pub mod amd_abi;
pub mod check;
mod container;
pub mod cpu_abi;
pub mod embedding;
pub mod fiber_abi;
mod finished;
mod job;
mod manifest;
pub mod opencl_abi;
pub mod ptx_abi;
pub mod services_abi;
pub mod sycl;

pub use container::{FORMAT_VERSION, Image, ImageError, ImageWriter};
pub use job::{CacheKey, Compiled, Execution, Job, KnownArgument, Specialisation, Target};
pub use manifest::{
    Field, FieldKind, Kernel, Manifest, PORTABLE_ARCHITECTURE, Parameter, Relocation, Space, Variable, demangled,
};

/// Threads in a warp, on every device.
pub const WARP_SIZE: u32 = 32;

/// The most threads in a block, on every device.
pub const MAX_BLOCK_THREADS: u32 = 1024;
