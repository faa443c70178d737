//! Allocation, symbols and pools.

use std::ffi::c_int;

use anywarp_capi_macro::entry;
use anywarp_runtime::backend::{Address, Extent, Hint, MemoryKind};
use anywarp_runtime::memory::{self, PoolAttribute};
use anywarp_runtime::{Device, ErrorCode, Handle, Result, Runtime, Stream};

use crate::copies::PitchedPointer;
use crate::pointers::{In, Out};

/// `cudaHostAllocMapped`, which is always on.
const MAPPED: u32 = 2;

#[entry]
fn cudaMalloc(runtime: &'static Runtime, out: Out<Address>, bytes: usize) -> Result<()> {
    out.create_or_null(|| runtime.allocate(MemoryKind::Device, bytes, 0))
}

#[entry]
fn cudaMallocManaged(runtime: &'static Runtime, out: Out<Address>, bytes: usize, flags: u32) -> Result<()> {
    ErrorCode::InvalidValue.unless(matches!(flags, 1 | 2))?;
    out.create_or_null(|| runtime.allocate(MemoryKind::Managed, bytes, 0))
}

#[entry]
fn cudaHostAlloc(runtime: &'static Runtime, out: Out<Address>, bytes: usize, flags: u32) -> Result<()> {
    ErrorCode::InvalidValue.unless(flags < 8)?;
    out.create_or_null(|| runtime.allocate(MemoryKind::Pinned, bytes, flags))
}

#[entry]
fn cudaMallocHost(runtime: &'static Runtime, out: Out<Address>, bytes: usize) -> Result<()> {
    cudaHostAlloc(runtime, out, bytes, 0)
}

#[entry]
fn cudaMallocPitch(
    runtime: &'static Runtime,
    out: Out<Address>,
    pitch: Out<usize>,
    width: usize,
    height: usize,
) -> Result<()> {
    let row_bytes = memory::pitch(width)?;
    pitch.write(row_bytes)?;
    cudaMalloc(runtime, out, row_bytes.saturating_mul(height))
}

#[entry]
fn cudaMalloc3D(runtime: &'static Runtime, out: Out<PitchedPointer>, extent: Extent) -> Result<()> {
    let pitch = memory::pitch(extent.width)?;
    out.create(|| {
        let address = runtime.allocate(MemoryKind::Device, Extent { width: pitch, ..extent }.bytes(), 0)?;
        Ok(PitchedPointer { address, pitch, width: extent.width, height: extent.height })
    })
}

#[entry]
fn cudaFree(runtime: &'static Runtime, address: Address) -> Result<()> {
    runtime.free(address, false)
}

#[entry]
fn cudaFreeHost(runtime: &'static Runtime, address: Address) -> Result<()> {
    runtime.free(address, true)
}

#[entry]
fn cudaHostRegister(runtime: &'static Runtime, address: Address, bytes: usize, flags: u32) -> Result<()> {
    runtime.register_host(address, bytes, flags)
}

#[entry]
fn cudaHostUnregister(runtime: &'static Runtime, address: Address) -> Result<()> {
    runtime.unregister_host(address)
}

#[entry]
fn cudaHostGetDevicePointer(runtime: &'static Runtime, out: Out<Address>, address: Address, flags: u32) -> Result<()> {
    let allocation = runtime.allocation(address)?.filter(|found| found.kind != MemoryKind::Device && flags == 0);
    out.write(allocation.ok_or(ErrorCode::InvalidValue)?.device_address(address))
}

#[entry]
fn cudaHostGetFlags(runtime: &'static Runtime, out: Out<u32>, address: Address) -> Result<()> {
    let allocation = runtime.allocation(address)?.filter(|found| found.kind == MemoryKind::Pinned);
    out.write(allocation.ok_or(ErrorCode::InvalidValue)?.flags | MAPPED)
}

#[entry]
fn cudaMemGetInfo(runtime: &'static Runtime, free: Out<usize>, total: Out<usize>) -> Result<()> {
    let backend = &runtime.current_device()?.backend;
    free.offer(backend.free_memory()?);
    total.offer(backend.total_memory());
    Ok(())
}

#[derive(Default)]
#[repr(C)]
struct PointerAttributes {
    memory_type: u32,
    device: c_int,
    on_device: Address,
    on_host: Address,
    reserved: [i64; 8],
}

#[entry]
fn cudaPointerGetAttributes(runtime: &'static Runtime, out: Out<PointerAttributes>, address: Address) -> Result<()> {
    let Some(allocation) = runtime.allocation(address)? else {
        return out.write(PointerAttributes { device: -2, on_host: address, ..PointerAttributes::default() });
    };
    let (memory_type, on_host) = match allocation.kind {
        MemoryKind::Pinned => (1, address),
        MemoryKind::Device => (2, Address::NULL),
        MemoryKind::Managed => (3, address),
    };
    let (device, on_device) = (allocation.device.ordinal as c_int, allocation.device_address(address));
    out.write(PointerAttributes { memory_type, device, on_device, on_host, reserved: [0; 8] })
}

/// A `cudaMemLocation`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Location {
    kind: u32,
    id: c_int,
}

impl Location {
    /// `None` is the host.
    pub fn device(self, runtime: &'static Runtime) -> Result<Option<&'static Device>> {
        match self.kind {
            1 => runtime.device(self.id).map(Some),
            2..=4 => Ok(None),
            _ => Err(ErrorCode::InvalidValue.into()),
        }
    }
}

#[entry]
fn cudaMemAdvise(
    runtime: &'static Runtime,
    address: Address,
    bytes: usize,
    advice: u32,
    location: Location,
) -> Result<()> {
    let device = match advice {
        1 | 2 | 4 => None,
        3 | 5 | 6 => location.device(runtime)?.map(|device| device.ordinal),
        _ => return Err(ErrorCode::InvalidValue.into()),
    };
    runtime.hint(runtime.current_device()?, address, bytes, Hint::Advise { advice, device })
}

#[entry]
fn cudaMemPrefetchAsync(
    runtime: &'static Runtime,
    address: Address,
    bytes: usize,
    location: Location,
    flags: u32,
    stream: Stream,
) -> Result<()> {
    ErrorCode::InvalidValue.unless(flags == 0)?;
    let device = location.device(runtime)?.map(|device| device.ordinal);
    runtime.hint(stream.device, address, bytes, Hint::Prefetch { stream: stream.handle, device })
}

/// Host and device may use managed memory at the same time, so which stream it belongs to changes nothing.
#[entry]
fn cudaStreamAttachMemAsync(
    runtime: &'static Runtime,
    _stream: Stream,
    address: Address,
    _bytes: usize,
    flags: u32,
) -> Result<()> {
    let is_managed = runtime.allocation(address)?.is_some_and(|found| found.kind == MemoryKind::Managed);
    ErrorCode::InvalidValue.unless(is_managed && matches!(flags, 1 | 2 | 4))
}

#[entry]
fn cudaGetSymbolAddress(runtime: &'static Runtime, out: Out<Address>, symbol: Address) -> Result<()> {
    let address = runtime.symbol(symbol)?.0;
    runtime.expose_variable(address)?;
    out.write(address)
}

#[entry]
fn cudaGetSymbolSize(runtime: &'static Runtime, out: Out<usize>, symbol: Address) -> Result<()> {
    out.write(runtime.symbol(symbol)?.1)
}

#[entry]
fn cudaMallocAsync(runtime: &'static Runtime, out: Out<Address>, bytes: usize, stream: Stream) -> Result<()> {
    cudaMallocFromPoolAsync(runtime, out, bytes, runtime.current_pool(stream.device)?, stream)
}

#[entry]
fn cudaMallocFromPoolAsync(
    runtime: &'static Runtime,
    out: Out<Address>,
    bytes: usize,
    pool: Handle,
    stream: Stream,
) -> Result<()> {
    out.create_or_null(|| runtime.allocate_async(pool, bytes, stream))
}

#[entry]
fn cudaFreeAsync(runtime: &'static Runtime, address: Address, stream: Stream) -> Result<()> {
    runtime.free_async(address, stream)
}

#[entry]
fn cudaDeviceGetDefaultMemPool(runtime: &'static Runtime, out: Out<Handle>, ordinal: c_int) -> Result<()> {
    out.write(runtime.default_pool(runtime.device(ordinal)?)?)
}

#[entry]
fn cudaDeviceGetMemPool(runtime: &'static Runtime, out: Out<Handle>, ordinal: c_int) -> Result<()> {
    out.write(runtime.current_pool(runtime.device(ordinal)?)?)
}

#[entry]
fn cudaDeviceSetMemPool(runtime: &'static Runtime, ordinal: c_int, pool: Handle) -> Result<()> {
    runtime.set_current_pool(runtime.device(ordinal)?, pool)
}

/// A `cudaMemPoolProps`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PoolProperties {
    allocation_type: u32,
    handle_types: u32,
    pub location: Location,
    security_attributes: usize,
    max_bytes: usize,
    reserved: [u8; 56],
}

#[entry]
fn cudaMemPoolCreate(runtime: &'static Runtime, out: Out<Handle>, properties: In<PoolProperties>) -> Result<()> {
    let PoolProperties { allocation_type, handle_types, location, max_bytes, .. } = properties.read()?;
    if handle_types != 0 {
        return Err(ErrorCode::NotSupported.because("pools cannot be shared between processes"));
    }
    let device = location.device(runtime)?;
    let kind = match (allocation_type, device) {
        (1, Some(_)) => MemoryKind::Device,
        (1, None) => MemoryKind::Pinned,
        (2, _) => MemoryKind::Managed,
        _ => return Err(ErrorCode::InvalidValue.into()),
    };
    out.create(|| runtime.create_pool(device.map_or_else(|| runtime.current_device(), Ok)?, kind, max_bytes))
}

#[entry]
fn cudaMemPoolDestroy(runtime: &'static Runtime, pool: Handle) -> Result<()> {
    runtime.destroy_pool(pool)
}

#[entry]
fn cudaMemPoolTrimTo(runtime: &'static Runtime, pool: Handle, bytes: usize) -> Result<()> {
    runtime.trim_pool(pool, bytes)
}

#[entry]
fn cudaMemPoolSetAttribute(
    runtime: &'static Runtime,
    pool: Handle,
    attribute: PoolAttribute,
    value: In<u64>,
) -> Result<()> {
    let value = if attribute.is_switch() { value.cast::<u32>().read()?.into() } else { value.read()? };
    runtime.set_pool_attribute(pool, attribute, value)
}

#[entry]
fn cudaMemPoolGetAttribute(
    runtime: &'static Runtime,
    pool: Handle,
    attribute: PoolAttribute,
    out: Out<u64>,
) -> Result<()> {
    let value = runtime.pool_attribute(pool, attribute)?;
    if attribute.is_switch() { out.cast().write(value as u32) } else { out.write(value) }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Access {
    location: Location,
    flags: u32,
}

#[entry]
fn cudaMemPoolSetAccess(runtime: &'static Runtime, pool: Handle, accesses: In<Access>, count: usize) -> Result<()> {
    let owner = runtime.pool_device(pool)?;
    for Access { location, flags } in accesses.read_many(count)? {
        if let Some(peer) = location.device(runtime)?.filter(|&device| device != owner && flags != 0) {
            // A pool's blocks are ordinary allocations, which a peer reaches all together or not at all.
            let enabled = peer.backend.set_peer_access(owner.ordinal, true);
            enabled
                .or_else(|error| if error.code == ErrorCode::PeerAccessAlreadyEnabled { Ok(()) } else { Err(error) })?;
        }
    }
    Ok(())
}
