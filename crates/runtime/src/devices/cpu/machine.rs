//! What this process may use of the machine, and how that looks as a CUDA device.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::OnceLock;

use super::scheduler::MAX_SEATS;
use crate::backend::{Attribute, Geometry};
use crate::{Result, settings, system};

/// The standard library follows affinity and cgroup quotas.
pub fn cores() -> Result<usize> {
    system::remember_cores();
    let available = || std::thread::available_parallelism().map_or(1, usize::from).min(MAX_SEATS / 2);
    Ok(settings::threads(MAX_SEATS / 2)?.unwrap_or_else(available))
}

pub fn memory_bytes() -> usize {
    let physical = system::configuration(libc::_SC_PHYS_PAGES) * system::configuration(libc::_SC_PAGESIZE);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
        ("", group) => Some(("/sys/fs/cgroup", group, "memory.max")),
        ("memory", group) => Some(("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes")),
        _ => None,
    });
    let files = limits.flat_map(|(root, group, file)| {
        Path::new(group.trim_start_matches('/')).ancestors().map(move |group| Path::new(root).join(group).join(file))
    });
    files.filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok()).fold(physical, usize::min)
}

/// Each thread's share of the last-level caches. Where their size is not known, anything fits.
pub fn cache_bytes_per_thread(geometry: &Geometry, cores: usize) -> u32 {
    static BYTES: OnceLock<Option<u64>> = OnceLock::new();
    let bytes = BYTES.get_or_init(|| last_level_cache_bytes(cores));
    let share = bytes.map(|bytes| bytes / geometry.blocks().saturating_mul(geometry.threads().into()).max(1));
    share.and_then(|share| share.try_into().ok()).unwrap_or(u32::MAX)
}

/// `sysconf` would count the caches of cores that a virtual machine does not have.
fn last_level_cache_bytes(cores: usize) -> Option<u64> {
    let read = |name: &str| fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index3/{name}")).ok();
    let kibibytes: u64 = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
    let sharers: u32 =
        read("shared_cpu_map")?.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum();
    Some((kibibytes << 10) * (cores as u64).div_ceil(sharers.max(1).into()))
}

pub fn processor_name() -> Option<String> {
    let mut lines = BufReader::new(File::open("/proc/cpuinfo").ok()?).lines().map_while(std::io::Result::ok);
    Some(lines.find(|line| line.starts_with("model name"))?.split_once(':')?.1.trim().into())
}

/// An `sm_80` with one multiprocessor for each core. Programs size their work by these, so none of the sizes is zero.
pub fn attribute(attribute: Attribute, cores: usize) -> i32 {
    use Attribute as A;
    match attribute {
        A::MultiProcessorCount => cores as i32,
        A::ComputeCapabilityMajor => 8,
        A::WarpSize => anywarp_image::WARP_SIZE as i32,
        A::MaxThreadsPerBlock | A::MaxBlockDimX | A::MaxBlockDimY => 1024,
        A::MaxBlockDimZ => 64,
        A::MaxGridDimX | A::MaxPitch => i32::MAX,
        A::MaxGridDimY | A::MaxGridDimZ => 65535,
        A::MaxThreadsPerMultiProcessor => 2048,
        A::MaxBlocksPerMultiprocessor => 32,
        A::MaxSharedMemoryPerBlock => 48 << 10,
        A::MaxSharedMemoryPerBlockOptin => 163 << 10,
        A::MaxSharedMemoryPerMultiprocessor => 164 << 10,
        A::ReservedSharedMemoryPerBlock => 1 << 10,
        A::TotalConstantMemory | A::MaxRegistersPerBlock | A::MaxRegistersPerMultiprocessor => 64 << 10,
        // `clock()` counts nanoseconds.
        A::ClockRate => 1_000_000,
        A::MemoryClockRate => 2_400_000,
        A::GlobalMemoryBusWidth => 128,
        A::L2CacheSize => system::configuration(libc::_SC_LEVEL3_CACHE_SIZE).clamp(4 << 20, 128 << 20) as i32,
        A::SingleToDoublePrecisionPerfRatio | A::AsyncEngineCount => 2,
        A::TextureAlignment | A::SurfaceAlignment => 256,
        A::TexturePitchAlignment => 32,
        A::MaxTexture1DLinearWidth => 1 << 28,
        A::MaxTexture2DLinearPitch => (2 << 20) - 32,
        A::MaxTexture1DWidth | A::MaxTexture2DWidth | A::MaxTexture2DLinearWidth | A::MaxSurface2DWidth => 128 << 10,
        A::MaxTexture2DHeight | A::MaxTexture2DLinearHeight | A::MaxSurface2DHeight => 64 << 10,
        A::MaxTexture1DMipmappedWidth
        | A::MaxTexture2DMipmappedWidth
        | A::MaxTexture2DMipmappedHeight
        | A::MaxTexture2DGatherWidth
        | A::MaxTexture2DGatherHeight
        | A::MaxTexture1DLayeredWidth
        | A::MaxTexture2DLayeredWidth
        | A::MaxTexture2DLayeredHeight
        | A::MaxTextureCubemapWidth
        | A::MaxTextureCubemapLayeredWidth
        | A::MaxSurface1DWidth
        | A::MaxSurface1DLayeredWidth
        | A::MaxSurface2DLayeredWidth
        | A::MaxSurface2DLayeredHeight
        | A::MaxSurfaceCubemapWidth
        | A::MaxSurfaceCubemapLayeredWidth => 32 << 10,
        A::MaxTexture3DWidth
        | A::MaxTexture3DHeight
        | A::MaxTexture3DDepth
        | A::MaxTexture3DWidthAlt
        | A::MaxTexture3DHeightAlt
        | A::MaxTexture3DDepthAlt
        | A::MaxSurface3DWidth
        | A::MaxSurface3DHeight
        | A::MaxSurface3DDepth => 16 << 10,
        A::MaxTexture1DLayeredLayers
        | A::MaxTexture2DLayeredLayers
        | A::MaxTextureCubemapLayeredLayers
        | A::MaxSurface1DLayeredLayers
        | A::MaxSurface2DLayeredLayers
        | A::MaxSurfaceCubemapLayeredLayers => 2046,
        A::GpuOverlap
        | A::CanMapHostMemory
        | A::ConcurrentKernels
        | A::UnifiedAddressing
        | A::StreamPrioritiesSupported
        | A::GlobalL1CacheSupported
        | A::LocalL1CacheSupported
        | A::ManagedMemory
        | A::HostNativeAtomicSupported
        | A::ConcurrentManagedAccess
        | A::ComputePreemptionSupported
        | A::CanUseHostPointerForRegisteredMem
        | A::CooperativeLaunch
        | A::HostRegisterSupported
        | A::HostRegisterReadOnlySupported
        | A::DirectManagedMemAccessFromHost
        | A::MemoryPoolsSupported
        | A::IpcEventSupport
        | A::MemSyncDomainCount => 1,
        A::NumaId | A::HostNumaId => -1,
        _ => 0,
    }
}
