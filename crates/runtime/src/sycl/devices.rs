//! The devices that a SYCL program sees, and what it may ask of them.

use std::sync::OnceLock;

use anywarp_image::sycl::Aspect;
use anywarp_image::{Target, WARP_SIZE};

use super::{Errc, Result};
use crate::backend::Attribute;
use crate::{Device, Runtime, devices, settings};

/// The runtime's own come first. Unless the user chose among them, the CPU is there too, for its selector.
pub fn all() -> Result<&'static [&'static Device]> {
    static ALL: OnceLock<Vec<&'static Device>> = OnceLock::new();
    let visible = Runtime::get().devices()?;
    Ok(ALL.get_or_init(|| {
        let mut all: Vec<&'static Device> = visible.iter().collect();
        let host = (!is_chosen() && !visible.iter().any(is_cpu)).then(|| devices::named("cpu").ok()).flatten();
        for (name, backend) in host.into_iter().flatten() {
            all.push(Box::leak(Box::new(Device::new(all.len(), name, backend))));
        }
        all
    }))
}

pub fn get(ordinal: usize) -> Result<&'static Device> {
    all()?.get(ordinal).copied().ok_or_else(|| Errc::Invalid.because("there is no such device"))
}

fn is_chosen() -> bool {
    settings::variable("ANYWARP_DEVICE").is_some()
}

fn is_cpu(device: &Device) -> bool {
    kind(device).starts_with("cpu")
}

/// Each kind of device is a platform.
fn kind(device: &Device) -> &str {
    device.name.split(':').next().unwrap_or_default()
}

pub fn has(device: &Device, aspect: Aspect) -> Result<bool> {
    let is_set = |attribute: Attribute| device.attribute(attribute).map(|value| value != 0);
    Ok(match aspect.name() {
        "cpu" | "host_debuggable" | "usm_system_allocations" => is_cpu(device),
        "gpu" => !is_cpu(device),
        "fp16" | "online_compiler" | "online_linker" | "queue_profiling" | "usm_device_allocations" => true,
        "fp64" => !matches!(device.backend.target(false), Target::OpenCl(features) if !features.doubles),
        "atomic64" => !matches!(device.backend.target(false), Target::OpenCl(features) if !features.long_atomics),
        "usm_host_allocations" => is_set(Attribute::CanMapHostMemory)?,
        "usm_shared_allocations" => is_set(Attribute::ManagedMemory)?,
        "usm_atomic_host_allocations" | "usm_atomic_shared_allocations" => {
            is_set(Attribute::HostNativeAtomicSupported)?
        }
        _ => false,
    })
}

/// `name` is that of a descriptor in `sycl::info::device`, or one of the few that the headers build theirs from.
pub fn number(device: &Device, name: &str) -> Result<u64> {
    let get = |attribute: Attribute| device.attribute(attribute).map(|value| value as u64);
    let limits = device.limits()?;
    let axis = |prefix: &str| "xyz".find(name.strip_prefix(prefix)?).filter(|_| name.len() == prefix.len() + 1);
    if let Some(size) = axis("group_").map(|at| limits.block[at]).or(axis("groups_").map(|at| limits.grid[at])) {
        return Ok(size.into());
    }
    Ok(match name {
        "platform" => all()?.iter().position(|other| kind(other) == kind(device)).unwrap_or_default() as u64,
        // A program that asks for a GPU gets the default device, whatever that is, so that it runs in CI.
        "serves_as_gpu" => (device.ordinal < Runtime::get().devices()?.len()).into(),
        "serves_as_cpu" => (is_cpu(device) || is_chosen()).into(),
        "vendor_id" => vendor(device).0,
        "max_compute_units" => get(Attribute::MultiProcessorCount)?,
        "max_work_group_size" => limits.threads.into(),
        "max_num_sub_groups" => limits.threads.div_ceil(WARP_SIZE).into(),
        "max_clock_frequency" => get(Attribute::ClockRate)? / 1000,
        "global_mem_size" | "max_mem_alloc_size" => device.backend.total_memory() as u64,
        "free_memory" => device.backend.free_memory()? as u64,
        "global_mem_cache_size" => get(Attribute::L2CacheSize)?,
        "global_mem_cache_line_size" => 64 << u8::from(!is_cpu(device)),
        "max_constant_buffer_size" => get(Attribute::TotalConstantMemory)?,
        "local_mem_size" => limits.shared_bytes as u64,
        "error_correction_support" => get(Attribute::EccEnabled)?,
        "host_unified_memory" => device.backend.is_host_memory().into(),
        _ => return Err(unknown(name)),
    })
}

pub fn text(device: &Device, name: &str) -> Result<String> {
    Ok(match name {
        "name" => device.backend.name(),
        "vendor" => vendor(device).1.into(),
        "platform" => format!("anywarp {}", kind(device)),
        "driver_version" | "version" | "backend_version" => env!("CARGO_PKG_VERSION").into(),
        _ => return Err(unknown(name)),
    })
}

/// The PCI id and the name.
fn vendor(device: &Device) -> (u64, &'static str) {
    match kind(device) {
        "nvidia" => (0x10de, "NVIDIA Corporation"),
        "amd" => (0x1002, "AMD Corporation"),
        _ => (0, "anywarp"),
    }
}

pub(super) fn unknown(name: &str) -> super::Error {
    Errc::Invalid.because(format!("this runtime does not know the query `{name}`"))
}
