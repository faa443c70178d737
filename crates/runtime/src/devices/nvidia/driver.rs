//! The functions of NVIDIA's driver that HIP does not mirror.

use std::ffi::{c_char, c_void};

use crate::backend::Extent;
use crate::devices::gpu::driver::{Handle, functions};

/// One side of a [`BoxCopy`].
#[derive(Default)]
#[repr(C)]
pub struct BoxSide {
    pub origin_and_level: [usize; 4],
    pub memory_type: u32,
    pub host: usize,
    pub device: usize,
    pub array_and_reserved: [usize; 2],
    pub pitch: usize,
    pub rows: usize,
}

/// A `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct BoxCopy {
    pub source: BoxSide,
    pub destination: BoxSide,
    pub extent: Extent,
}

functions! {
    Functions:
    cuDriverGetVersion(&mut u32);
    cuDeviceGetAttribute(&mut i32, u32, i32);
    cuDevicePrimaryCtxRetain(&mut Handle, i32);
    cuDevicePrimaryCtxRelease_v2(i32);
    cuDevicePrimaryCtxReset_v2(i32);
    cuCtxGetCurrent(&mut Handle);
    cuCtxSetCurrent(Handle);
    cuCtxEnablePeerAccess(Handle, u32);
    cuCtxDisablePeerAccess(Handle);
    cuTexObjectCreate(&mut u64, &super::sampler::Resource, &super::sampler::Sampling, *const c_void);
    cuTexObjectDestroy(u64);
    cuMemcpyAsync(usize, usize, usize, Handle);
    cuMemcpy3DAsync_v2(&BoxCopy, Handle);
    cuMemsetD2D8Async(usize, usize, u8, usize, usize, Handle);
    cuMemsetD2D16Async(usize, usize, u16, usize, usize, Handle);
    cuMemsetD2D32Async(usize, usize, u32, usize, usize, Handle);
    cuModuleLoadData(&mut Handle, *const u8);
    cuModuleLoadDataEx(&mut Handle, *const c_char, u32, *const u32, *mut usize);
    cuFuncSetAttribute(Handle, u32, u32);
}
