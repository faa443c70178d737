//! Loaded kernels and their launches.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anywarp_image::cpu_abi::ARGUMENT_ALIGN;
use anywarp_image::{Compiled, Kernel, Manifest};

use super::Address;
use crate::Result;

/// What the compile helper wrote for one kernel.
pub struct LoadRequest<'a> {
    pub bytes: &'a [u8],
    /// A file that starts with `bytes`, if they are in the cache.
    pub path: Option<&'a Path>,
    pub compiled: &'a Compiled,
    pub manifest: &'a Manifest,
    pub kernel: &'a Kernel,
    /// The address of each variable of the manifest, in its order. They outlive the code.
    pub variables: &'a [Address],
}

/// One variant of a kernel, loaded on one device. Its back end downcasts it through [`Any`].
pub trait Code: Any + Send + Sync {
    fn usage(&self) -> Result<CodeUsage>;
    /// How many such blocks run at once on a multiprocessor.
    fn resident_blocks(&self, threads: u32, dynamic_shared_bytes: usize) -> Result<u32>;
}

#[derive(Clone, Copy, Debug)]
pub struct CodeUsage {
    pub registers: u32,
    pub local_bytes: usize,
    pub max_threads: u32,
}

impl CodeUsage {
    /// For devices on which a kernel's resources limit nothing.
    pub const NOMINAL: Self = Self { registers: 32, local_bytes: 0, max_threads: 1024 };
}

/// Links a launch to a more specialised variant that fits it, and that is compiled once it has earned it.
pub trait Tuning: Send + Sync {
    /// The variant, if it has become ready since the launch was queued.
    fn ready(&self) -> Option<Arc<dyn Code>>;
    /// Credits the variant with the time that a launch took, measured or estimated.
    fn record(self: Arc<Self>, time: Duration);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: usize,
    /// Every block must run at once.
    pub cooperative: bool,
}

impl Geometry {
    pub fn blocks(&self) -> u64 {
        self.grid.iter().map(|&size| u64::from(size)).product()
    }

    pub fn threads(&self) -> u32 {
        self.block.iter().fold(1, |threads, &size| size.saturating_mul(threads))
    }
}

/// A launch that is within the device's limits, and within the kernel's limit of dynamic shared memory.
pub struct Launch {
    pub code: Arc<dyn Code>,
    pub tuning: Option<Arc<dyn Tuning>>,
    pub geometry: Geometry,
    pub arguments: Arguments,
}

/// Every argument at its parameter's offset, aligned to [`ARGUMENT_ALIGN`].
pub struct Arguments {
    /// Over-allocated, since an aligned allocation costs several times as much.
    storage: Box<[u8]>,
    start: usize,
    length: usize,
}

impl Arguments {
    pub fn zeroed(length: usize) -> Self {
        // `calloc`, which the optimiser would make of this, passes by glibc's per-thread cache and takes a lock.
        let bytes = if length == 0 { 0 } else { length + ARGUMENT_ALIGN };
        let mut storage: Vec<u8> = std::hint::black_box(Vec::with_capacity(bytes));
        storage.resize(bytes, 0);
        let storage: Box<[u8]> = storage.into();
        let start = storage.as_ptr().align_offset(ARGUMENT_ALIGN).min(storage.len());
        Self { storage, start, length }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.storage[self.start..][..self.length]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..][..self.length]
    }
}

impl Clone for Arguments {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.length);
        copy.bytes_mut().copy_from_slice(self.bytes());
        copy
    }
}
