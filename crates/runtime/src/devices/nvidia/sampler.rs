//! The driver's texture objects, over the pitched memory that the core keeps texels in.

use std::ptr;

use super::driver::Functions;
use crate::backend::{Plane, SamplerHandle};
use crate::devices::gpu::driver::fetch;

const PITCHED: u32 = 3;
const READ_AS_INTEGER: u32 = 1;
const NORMALIZED_COORDINATES: u32 = 2;
const SRGB: u32 = 0x10;

/// A `CUDA_RESOURCE_DESC` of pitched memory.
#[derive(Default)]
#[repr(C)]
pub struct Resource {
    kind: u32,
    address: usize,
    format: u32,
    channels: u32,
    size: [usize; 2],
    pitch: usize,
    reserved: [usize; 12],
}

/// A `CUDA_TEXTURE_DESC`.
#[derive(Default)]
#[repr(C)]
pub struct Sampling {
    address_mode: [u32; 3],
    filter: u32,
    flags: u32,
    mipmapping: [u32; 5],
    border: [f32; 4],
    reserved: [u32; 12],
}

const _: () = assert!(size_of::<Resource>() == 144 && size_of::<Sampling>() == 104);

/// Nothing if the plane is too large for the hardware, or not aligned for it.
pub fn create(driver: &Functions, plane: &Plane) -> Option<SamplerHandle> {
    let width = plane.channel_bytes.ilog2();
    // A `CUarray_format`, from the signed, unsigned or floating-point `cudaChannelFormatKind`.
    let format = match plane.channel_kind {
        0 => 8 + width,
        1 => 1 + width,
        _ => 8 << width,
    };
    let resource = Resource {
        kind: PITCHED,
        address: plane.address.get(),
        format,
        channels: plane.channels,
        size: plane.size,
        pitch: plane.pitch,
        ..Resource::default()
    };
    let flags = [
        (!plane.normalized_values, READ_AS_INTEGER),
        (plane.normalized_coordinates, NORMALIZED_COORDINATES),
        (plane.srgb, SRGB),
    ];
    let sampling = Sampling {
        address_mode: plane.address_mode,
        filter: plane.filter,
        flags: flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum(),
        border: plane.border,
        ..Sampling::default()
    };
    fetch!(driver, cuTexObjectCreate(&resource, &sampling, ptr::null())).ok().map(SamplerHandle)
}
