//! Texture and surface objects: the address of a descriptor in device memory, which device code reads.

use super::{ChannelFormat, Owned, Region};
use crate::backend::{Address, Extent, MemoryKind, Plane, SamplerHandle};
use crate::system::Unpoisoned;
use crate::{Device, ErrorCode, Handle, Result, Runtime};

const CLAMP: u32 = 1;
const BORDER: u32 = 3;

/// The memory behind a texture.
#[derive(Clone, Copy, Debug)]
pub enum Resource {
    Array(Handle),
    Mipmap(Handle),
    Linear { address: Address, format: ChannelFormat, bytes: usize },
    Pitched { address: Address, format: ChannelFormat, width: usize, height: usize, pitch: usize },
}

/// A `cudaTextureDesc`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Sampling {
    address_mode: [u32; 3],
    filter: u32,
    read_mode: u32,
    srgb: u32,
    border: [f32; 4],
    normalized_coordinates: u32,
    max_anisotropy: u32,
    level_filter: u32,
    level_bias: f32,
    min_level: f32,
    max_level: f32,
    exact_trilinear: u32,
    seamless_cubemap: u32,
}

pub(super) struct Texture {
    descriptor: Owned,
    sampler: Option<SamplerHandle>,
    resource: Resource,
    sampling: Sampling,
}

impl Texture {
    pub fn device(&self) -> &'static Device {
        self.descriptor.device()
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        if let Some(sampler) = self.sampler {
            self.device().backend.destroy_sampler(sampler);
        }
    }
}

struct Level {
    region: Region,
    size: [usize; 3],
    format: ChannelFormat,
}

impl Sampling {
    fn check(&self, format: ChannelFormat) -> Result<()> {
        let modes_exist = self.address_mode.iter().all(|&mode| mode <= BORDER) && (self.filter | self.read_mode) <= 1;
        ErrorCode::InvalidValue.unless(modes_exist)?;
        let (is_float, normalizes) = (format.kind == ChannelFormat::FLOAT, self.read_mode == 1);
        ErrorCode::InvalidNormSetting.unless(!normalizes || (!is_float && format.bits[0] < 32))?;
        ErrorCode::InvalidFilterSetting.unless(self.filter == 0 || is_float || normalizes)
    }

    /// Only normalised coordinates can wrap or mirror.
    fn address_modes(&self) -> [u32; 3] {
        self.address_mode.map(|mode| if self.normalized_coordinates != 0 || mode == BORDER { mode } else { CLAMP })
    }

    fn plane(&self, Level { region, size, format }: &Level) -> Plane {
        Plane {
            address: region.address,
            pitch: region.pitch,
            size: [size[0], size[1]],
            channels: format.channels() as u32,
            channel_bytes: format.bits[0] as u32 / 8,
            channel_kind: format.kind,
            address_mode: self.address_modes(),
            filter: self.filter,
            normalized_values: self.read_mode != 0,
            normalized_coordinates: self.normalized_coordinates != 0,
            srgb: self.srgb != 0,
            border: self.border,
        }
    }

    /// A `struct __anywarp_texture`, as `include/anywarp/api/texture_descriptor.h` lays it out.
    fn describe(&self, level: &Level, levels: usize, sampler: Option<SamplerHandle>) -> Vec<u8> {
        let Level { region, size, format } = level;
        let is_normalized = self.normalized_coordinates != 0;
        let words = [
            &size.map(|size| size as u32)[..],
            &[format.channels() as u32, format.bits[0] as u32 / 8, format.kind],
            &self.address_modes(),
            &[self.filter, self.read_mode, is_normalized.into(), self.srgb],
            &self.border.map(f32::to_bits),
            &[levels as u32, self.level_filter],
            &[self.level_bias, self.min_level, self.max_level].map(f32::to_bits),
        ];
        let sampler = sampler.map_or(0, |sampler| sampler.0 as usize);
        let memory = [region.address.get(), region.pitch, region.pitch * region.rows, sampler].map(usize::to_ne_bytes);
        memory.into_iter().flatten().chain(words.concat().into_iter().flat_map(u32::to_ne_bytes)).collect()
    }
}

impl Runtime {
    fn levels(&'static self, resource: Resource) -> Result<Vec<Level>> {
        let of_array = |handle: Handle| {
            self.array(handle).map(|array| Level { region: array.whole(), size: array.size(), format: array.format })
        };
        let of_memory = |address: Address, format: ChannelFormat, width: usize, height: usize, pitch: usize| {
            let (region, texel_bytes) = (Region { address, pitch, rows: height }, format.texel_bytes()?);
            let extent = Extent { width: width.saturating_mul(texel_bytes), height, depth: 1 };
            let is_aligned = (address.get() | pitch).is_multiple_of(texel_bytes);
            ErrorCode::InvalidValue
                .unless(is_aligned && extent.bytes() > 0 && width.max(height) <= i32::MAX as usize)?;
            // Programs may describe more than they allocated, so long as they do not read it.
            self.allocation(address)?.ok_or(ErrorCode::InvalidValue)?;
            ErrorCode::InvalidValue.unless(pitch >= extent.width && pitch.checked_mul(height).is_some())?;
            Ok(vec![Level { region, size: [width, height, 1], format }])
        };
        match resource {
            Resource::Array(handle) => Ok(vec![of_array(handle)?]),
            Resource::Mipmap(handle) => self.mipmap_levels(handle)?.into_iter().map(of_array).collect(),
            Resource::Linear { address, format, bytes } => {
                let texel_bytes = format.texel_bytes()?;
                of_memory(address, format, bytes / texel_bytes, 1, bytes - bytes % texel_bytes)
            }
            Resource::Pitched { address, format, width, height, pitch } => {
                of_memory(address, format, width, height, pitch)
            }
        }
    }

    pub fn create_texture(&'static self, resource: Resource, sampling: Sampling) -> Result<Address> {
        let (device, levels) = (self.current_device()?, self.levels(resource)?);
        let effective = match resource {
            // Linear memory is fetched by index, and reads as zero out of range.
            Resource::Linear { .. } => {
                Sampling { address_mode: [BORDER; 3], read_mode: sampling.read_mode, ..Sampling::default() }
            }
            _ => sampling,
        };
        effective.check(levels[0].format)?;
        let Level { region, format, .. } = levels[0];
        // Kernels number the texels of a slice, and the words of wider texels, in 32 bits.
        if region.pitch * region.rows / format.texel_bytes()?.min(4) > 1 << 32 {
            return Err(ErrorCode::InvalidValue.because("a slice of a texture may have 2^32 texels and 16 GiB at most"));
        }
        let sampler = match (&levels[..], resource) {
            ([level], Resource::Array(_) | Resource::Pitched { .. }) if level.size[2] == 1 => {
                device.backend.create_sampler(&effective.plane(level))
            }
            _ => None,
        };
        let bytes: Vec<u8> = levels.iter().flat_map(|level| effective.describe(level, levels.len(), sampler)).collect();
        let descriptor = self.memory.allocate_owned(device, MemoryKind::Device, bytes.len())?;
        let address = descriptor.address();
        let texture = Texture { descriptor, sampler, resource, sampling };
        device.initialise(address, MemoryKind::Device, &bytes, bytes.len())?;
        self.memory.textures.lock().unpoisoned().insert(address, texture);
        Ok(address)
    }

    pub fn texture(&self, address: Address) -> Result<(Resource, Sampling)> {
        let textures = self.memory.textures.lock().unpoisoned();
        Ok(textures.get(&address).map(|texture| (texture.resource, texture.sampling)).ok_or(ErrorCode::InvalidValue)?)
    }

    pub fn destroy_texture(&self, address: Address) -> Result<()> {
        self.check_usable()?;
        let removed = self.memory.textures.lock().unpoisoned().remove(&address);
        ErrorCode::InvalidValue.unless(removed.is_some() || address.is_null())
    }
}
