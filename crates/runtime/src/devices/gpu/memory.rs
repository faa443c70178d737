//! Allocations, copies and fills.

use super::context::Entered;
use super::driver::{Handle, call, fetch};
use crate::Result;
use crate::backend::{Address, Fill, MemoryKind, SharedHandle, Transfer};

const ATTACH_GLOBAL: u32 = 1;
/// Pinned for every context, and mapped into the device's address space.
const PORTABLE_AND_MAPPED: u32 = 1 | 2;
const MEMORY_TYPE_HOST: u32 = 1;
const POINTER_MEMORY_TYPE: u32 = 2;
const POINTER_IS_MANAGED: u32 = 8;

pub fn allocate(driver: &Entered, kind: MemoryKind, bytes: usize) -> Result<Address> {
    // The driver packs allocations end to end, and a pointer to the seam may belong to either, which keeps kernels from
    // being compiled for disjoint pointers. One more byte parts them, where that wastes little.
    let padded = bytes.saturating_add((!bytes.is_multiple_of(1 << 20) || bytes >= 16 << 20).into());
    let address = match kind {
        MemoryKind::Device => fetch!(driver, cuMemAlloc_v2(padded)).or_else(|_| fetch!(driver, cuMemAlloc_v2(bytes))),
        MemoryKind::Pinned => fetch!(driver, cuMemHostAlloc(bytes, PORTABLE_AND_MAPPED)),
        MemoryKind::Managed => fetch!(driver, cuMemAllocManaged(padded, ATTACH_GLOBAL)),
    }?;
    // SAFETY: the driver has just allocated it.
    Ok(unsafe { Address::new(address) })
}

pub fn free(driver: &Entered, kind: MemoryKind, address: Address) -> Result<()> {
    match kind {
        MemoryKind::Pinned => call!(driver, cuMemFreeHost(address.get())),
        MemoryKind::Device | MemoryKind::Managed => call!(driver, cuMemFree_v2(address.get())),
    }
    .check()
}

pub fn register(driver: &Entered, address: Address, bytes: usize, flags: u32) -> Result<Address> {
    call!(driver, cuMemHostRegister_v2(address.get(), bytes, flags | PORTABLE_AND_MAPPED)).check()?;
    let mapped = fetch!(driver, cuMemHostGetDevicePointer_v2(address.get(), 0))?;
    // SAFETY: it is the device's name for the memory at `address`.
    Ok(unsafe { Address::new(mapped) })
}

pub fn open_shared(driver: &Entered, handle: SharedHandle) -> Result<(Address, usize)> {
    const ENABLE_PEER_ACCESS: u32 = 1;
    let (address, mut bytes) = (fetch!(driver, cuIpcOpenMemHandle_v2(handle, ENABLE_PEER_ACCESS))?, 0);
    fetch!(driver, cuMemGetAddressRange_v2(&mut bytes, address))?;
    // SAFETY: the driver has just mapped it.
    Ok((unsafe { Address::new(address) }, bytes))
}

pub fn kind_at(driver: &Entered, address: Address) -> Option<MemoryKind> {
    let attribute = |attribute: u32| fetch!(driver, cuPointerGetAttribute(attribute, address.get())).ok();
    Some(if attribute(POINTER_IS_MANAGED)? != 0 {
        MemoryKind::Managed
    } else if attribute(POINTER_MEMORY_TYPE)? == MEMORY_TYPE_HOST {
        MemoryKind::Pinned
    } else {
        MemoryKind::Device
    })
}

pub fn copy(driver: &Entered, transfer: &Transfer, stream: Handle) -> Result<()> {
    let Transfer { destination, source, extent } = *transfer;
    if extent.is_linear() {
        driver.vendor.copy(destination.address.get(), source.address.get(), extent.width, stream)?;
    } else {
        driver.vendor.copy_box(transfer, stream)?;
    }
    // The driver stages a pageable source before it returns, but makes no promise about a destination.
    if destination.kind.is_none() {
        call!(driver, cuStreamSynchronize(stream)).check()?;
    }
    Ok(())
}

pub fn fill(driver: &Entered, fill: &Fill, stream: Handle) -> Result<()> {
    let Fill { destination, extent, value, element_bytes } = *fill;
    let count = extent.width / element_bytes;
    (0..extent.depth).try_for_each(|slice| {
        let start = destination.address.get() + slice * destination.slice_pitch;
        match (element_bytes, extent.height) {
            (1, 1) => call!(driver, cuMemsetD8Async(start, value as u8, count, stream)).check(),
            (2, 1) => call!(driver, cuMemsetD16Async(start, value as u16, count, stream)).check(),
            (_, 1) => call!(driver, cuMemsetD32Async(start, value, count, stream)).check(),
            _ => driver.vendor.fill_rows(start, fill, stream),
        }
    })
}
