//! Allocations, copies and fills.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::{Error, Handle, Out, Outcome, give, require};
use crate::memory::{Allocation, Kind, Region, is_device_address, reserve_addresses};
use crate::stream;

pub const TOTAL: usize = 8 << 30;
const MOST_STAGED: usize = 1 << 20;

/// Values of `hipPointer_attribute`.
const MEMORY_TYPE: u32 = 2;
const IS_MANAGED: u32 = 8;

static ALLOCATIONS: Mutex<BTreeMap<u64, Allocation>> = Mutex::new(BTreeMap::new());

pub fn free_all() {
    ALLOCATIONS.lock().unwrap().clear();
}

fn free_bytes() -> usize {
    let allocations = ALLOCATIONS.lock().unwrap();
    TOTAL.saturating_sub(allocations.values().filter(|it| it.0.kind == Kind::Device).map(|it| it.0.length).sum())
}

fn keep(allocation: Allocation) -> u64 {
    let address = allocation.0.address;
    ALLOCATIONS.lock().unwrap().insert(address, allocation);
    address
}

fn allocate(out: Out<'_, u64>, kind: Kind, bytes: usize) -> Outcome {
    require(bytes <= if kind == Kind::Device && bytes > 1 << 20 { free_bytes() } else { TOTAL }, Error::OutOfMemory)?;
    give(out, if bytes == 0 { 0 } else { keep(Allocation::new(kind, bytes).map_err(|_| Error::OutOfMemory)?) })
}

/// Waits for the whole device first, as the real library does.
fn free(address: u64, kinds: &[Kind]) -> Outcome {
    stream::wait_for_all();
    let mut allocations = ALLOCATIONS.lock().unwrap();
    require(
        address == 0 || allocations.get(&address).is_some_and(|it| kinds.contains(&it.0.kind)),
        Error::InvalidValue,
    )?;
    allocations.remove(&address);
    Ok(())
}

fn region(address: u64) -> Outcome<Arc<Region>> {
    Region::holding(address).ok_or(Error::InvalidValue)
}

/// One side of a copy or a fill.
struct Rows {
    host: usize,
    pitch: usize,
    /// None for pageable memory. It keeps the bytes alive.
    region: Option<Arc<Region>>,
}

impl Rows {
    fn new(address: u64, pitch: usize, [width, height]: [usize; 2]) -> Outcome<Self> {
        require(width <= pitch, Error::InvalidPitch)?;
        let region = Region::holding(address);
        let host = match &region {
            Some(region) => region.on_host(address, pitch * (height - 1) + width),
            None => (address != 0 && !is_device_address(address)).then_some(address as usize),
        };
        Ok(Self { host: host.ok_or(Error::InvalidValue)?, pitch, region })
    }

    fn start(&self, row: usize) -> *mut u8 {
        (self.host + row * self.pitch) as *mut u8
    }
}

/// A copy to or from pageable memory is over when the call returns, unless it is a small upload, which is staged.
fn copy(to: (u64, usize), from: (u64, usize), size: [usize; 2], stream: Handle) -> Outcome {
    let stream = stream.stream()?;
    if size.contains(&0) {
        return Ok(());
    }
    let (to, mut from) = (Rows::new(to.0, to.1, size)?, Rows::new(from.0, from.1, size)?);
    if to.region.is_some() && from.region.is_none() && size[1] == 1 && size[0] <= MOST_STAGED {
        // SAFETY: the caller answers for pageable memory.
        let bytes = unsafe { std::slice::from_raw_parts(from.start(0), size[0]) };
        let staged = Allocation::copy_of(Kind::ReadOnly, reserve_addresses(size[0]), bytes);
        let staged = staged.map_err(|_| Error::OutOfMemory)?;
        from = Rows::new(staged.0.address, from.pitch, size)?;
    }
    let is_pageable = to.region.is_none() || from.region.is_none();
    let completion = stream.submit(move || {
        // SAFETY: a region's bounds were checked, and the caller answers for pageable memory.
        (0..size[1]).for_each(|row| unsafe { std::ptr::copy(from.start(row), to.start(row), size[0]) });
    });
    stream::wait_for(is_pageable.then_some(completion));
    Ok(())
}

fn fill<const N: usize>(to: (u64, usize), value: [u8; N], size: [usize; 2], stream: Handle) -> Outcome {
    let stream = stream.stream()?;
    if size.contains(&0) {
        return Ok(());
    }
    let to = Rows::new(to.0, to.1, size)?;
    require(to.region.is_some(), Error::InvalidValue)?;
    stream.submit(move || {
        // SAFETY: the region's bounds were checked.
        (0..size[1])
            .for_each(|row| unsafe { std::slice::from_raw_parts_mut(to.start(row).cast(), size[0] / N) }.fill(value));
    });
    Ok(())
}

fn fill_row<const N: usize>(to: u64, value: [u8; N], count: usize, stream: Handle) -> Outcome {
    fill((to, count * N), value, [count * N, 1], stream)
}

entries! {
    fn hipMemGetInfo(free: Out<'_, usize>, total: Out<'_, usize>) { give(free, free_bytes()).and(give(total, TOTAL)) }
    fn hipMalloc(out: Out<'_, u64>, bytes: usize) { allocate(out, Kind::Device, bytes) }
    fn hipMallocManaged(out: Out<'_, u64>, bytes: usize, _: u32) { allocate(out, Kind::Managed, bytes) }
    fn hipHostMalloc(out: Out<'_, u64>, bytes: usize, _: u32) { allocate(out, Kind::Pinned, bytes) }
    fn hipFree(address: u64) { free(address, &[Kind::Device, Kind::Managed, Kind::Pinned]) }
    fn hipHostFree(address: u64) { free(address, &[Kind::Pinned]) }
    fn hipHostUnregister(address: u64) { free(address, &[Kind::Registered]).map_err(|_| Error::NotRegistered) }
    fn hipMemAdvise(address: u64, _: usize, _: u32, _: i32) { region(address).map(|_| ()) }

    fn hipMemPrefetchAsync(address: u64, _: usize, _: i32, stream: Handle) {
        region(address).and(stream.stream()).map(|_| ())
    }

    fn hipHostRegister(address: usize, bytes: usize, _: u32) {
        require(address != 0 && bytes != 0, Error::InvalidValue)?;
        require(Region::holding(address as u64).is_none(), Error::AlreadyRegistered)?;
        // SAFETY: the caller keeps the memory until it unregisters it.
        keep(unsafe { Allocation::register(address, bytes) });
        Ok(())
    }

    fn hipHostGetDevicePointer(out: Out<'_, u64>, address: u64, _: u32) {
        region(address).and_then(|_| give(out, address))
    }

    fn hipMemGetAddressRange(start: Out<'_, u64>, bytes: Out<'_, usize>, address: u64) {
        let region = region(address).map_err(|_| Error::NotFound)?;
        give(start, region.address).and(give(bytes, region.length))
    }

    fn hipPointerGetAttribute(value: Out<'_, u32>, which: u32, address: u64) {
        let kind = region(address)?.kind;
        match which {
            MEMORY_TYPE => give(value, if is_device_address(address) { 2 } else { 1 }),
            IS_MANAGED => give(value, (kind == Kind::Managed).into()),
            _ => Err(Error::InvalidValue),
        }
    }

    fn hipMemcpyAsync(to: u64, from: u64, bytes: usize, _: u32, stream: Handle) {
        copy((to, bytes), (from, bytes), [bytes, 1], stream)
    }

    fn hipMemcpy2DAsync(
        to: u64, to_pitch: usize, from: u64, from_pitch: usize, width: usize, height: usize, _: u32, stream: Handle,
    ) {
        copy((to, to_pitch), (from, from_pitch), [width, height], stream)
    }

    fn hipMemsetD8Async(to: u64, value: u8, count: usize, stream: Handle) { fill_row(to, [value], count, stream) }

    fn hipMemsetD16Async(to: u64, value: u16, count: usize, stream: Handle) {
        fill_row(to, value.to_le_bytes(), count, stream)
    }

    fn hipMemsetD32Async(to: u64, value: u32, count: usize, stream: Handle) {
        fill_row(to, value.to_le_bytes(), count, stream)
    }

    fn hipMemset2DAsync(to: u64, pitch: usize, value: i32, width: usize, height: usize, stream: Handle) {
        fill((to, pitch), [value as u8], [width, height], stream)
    }
}
