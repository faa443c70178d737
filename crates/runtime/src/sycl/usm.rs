//! Unified shared memory.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::{Errc, Result};
use crate::backend::{Address, MemoryKind};
use crate::devices::check;
use crate::memory::Owned;
use crate::system::Unpoisoned;
use crate::{Device, ErrorCode, Runtime};

/// What every back end aligns to.
const NATURAL_ALIGNMENT: usize = 256;

struct Entry {
    memory: Owned,
    bytes: usize,
    kind: MemoryKind,
    context: u64,
}

/// By the address that the program got.
static ALLOCATIONS: Mutex<BTreeMap<Address, Entry>> = Mutex::new(BTreeMap::new());

/// `context` is only remembered. An `alignment` of 0 asks for nothing.
pub fn allocate(
    device: &'static Device,
    kind: MemoryKind,
    bytes: usize,
    alignment: usize,
    context: u64,
) -> Result<Address> {
    if bytes == 0 || !(alignment == 0 || alignment.is_power_of_two()) {
        return Ok(Address::NULL);
    }
    let slack = alignment.saturating_sub(NATURAL_ALIGNMENT);
    let memory = obtain(device, kind, bytes.saturating_add(slack))?;
    let start = memory.address();
    let address = start.offset(start.get().next_multiple_of(alignment.max(1)) - start.get());
    ALLOCATIONS.lock().unpoisoned().insert(address, Entry { memory, bytes, kind, context });
    Ok(address)
}

/// Memory that `anywarp check` traces to the program's call.
pub(super) fn obtain(device: &'static Device, kind: MemoryKind, bytes: usize) -> Result<Owned> {
    let memory = Runtime::get().memory.allocate_owned(device, kind, bytes)?;
    check::active().inspect(|checker| checker.memory.attribute_to_caller(memory.address().get()));
    Ok(memory)
}

/// Like `cudaFree`, this waits for the device.
pub fn free(address: Address) -> Result<()> {
    if address.is_null() {
        return Ok(());
    }
    let entry = ALLOCATIONS.lock().unpoisoned().remove(&address);
    let entry =
        entry.ok_or_else(|| Errc::Invalid.because(format!("{address:?} is not the start of a USM allocation")))?;
    let device = entry.memory.device();
    drop(entry);
    // Destructors free memory while the exception for a fault is on its way, and must not throw another.
    _ = Runtime::get().memory.drain(device);
    Ok(())
}

/// Where a device keeps a `device_global`. One that is constant, or that no kernel uses, stays with the host.
pub fn variable(on_host: Address, device: &'static Device) -> Result<Address> {
    match Runtime::get().symbol_on(device, on_host) {
        Err(error) if error.code == ErrorCode::InvalidSymbol => Ok(on_host),
        found => Ok(found?.0),
    }
}

/// The kind and the device of the context's allocation that holds `address`.
pub fn find(address: Address, context: u64) -> Option<(MemoryKind, &'static Device)> {
    let allocations = ALLOCATIONS.lock().unpoisoned();
    let (start, entry) = allocations.range(..=address).next_back()?;
    (address < start.offset(entry.bytes) && entry.context == context).then(|| (entry.kind, entry.memory.device()))
}
