//! What CUDA's driver API and HIP do differently.

use anywarp_image::Target;

use super::driver::{Driver, Handle};
use crate::Result;
use crate::backend::{Attribute, Fill, LoadRequest, Plane, SamplerHandle, StreamHandle, Transfer};

/// A `device` is the vendor's number for a GPU. A method that takes none works in the current context.
pub trait Vendor: Send + Sync {
    fn driver(&self) -> &Driver;
    fn attribute(&self, device: i32, attribute: Attribute) -> Result<i32>;
    fn target(&self, device: i32) -> Result<Target>;

    /// The context that vendor libraries use too. It is never 0.
    fn retain_context(&self, device: i32) -> Result<Handle>;
    /// 0 if the calling thread has none.
    fn current_context(&self) -> Result<Handle>;
    fn set_context(&self, context: Handle) -> Result<()>;
    /// Destroys all that the context holds, and releases it.
    fn reset_context(&self, device: i32) -> Result<()>;
    fn set_peer_access(&self, peer_context: Handle, enabled: bool) -> Result<()>;
    fn stream(&self, stream: StreamHandle) -> Handle {
        stream.0
    }

    /// Whether kernels print, report faults and allocate by the vendor's own means.
    fn has_services(&self) -> bool {
        true
    }
    /// Sets `cudaLimitStackSize`, where the vendor has no services and so does not keep the limits.
    fn set_stack_bytes(&self, _bytes: usize) -> Result<()> {
        Ok(())
    }
    /// Of the counter that kernels read, where it is not in nanoseconds.
    fn nanoseconds_per_tick(&self, _device: i32) -> u32 {
        1
    }

    /// A pageable source has been read when this returns, as with [`Self::copy_box`].
    fn copy(&self, destination: usize, source: usize, bytes: usize, stream: Handle) -> Result<()>;
    fn copy_box(&self, transfer: &Transfer, stream: Handle) -> Result<()>;
    /// Fills the slice that starts at `start`, and has several rows.
    fn fill_rows(&self, start: usize, fill: &Fill, stream: Handle) -> Result<()>;

    /// Whether launches may be recorded into graphs of the driver's.
    fn records_launches(&self) -> bool {
        false
    }

    fn create_sampler(&self, _plane: &Plane) -> Option<SamplerHandle> {
        None
    }
    fn destroy_sampler(&self, _sampler: SamplerHandle) -> Result<()> {
        Ok(())
    }

    /// Makes a module of the code, which outlives it.
    fn load(&self, request: &LoadRequest<'_>) -> Result<Handle>;
    fn allow_dynamic_shared(&self, _function: Handle, _bytes: u32) -> Result<()> {
        Ok(())
    }
}
