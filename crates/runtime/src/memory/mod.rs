//! Every allocation of the process, and the calls that make and free plain ones.

mod array;
mod copy;
mod pool;
mod texture;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, RwLock, Weak};

use anywarp_image::Specialisation;
use anywarp_image::check::Problem;
pub use array::{Array, ChannelFormat};
pub use copy::{Direction, Region};
pub use pool::PoolAttribute;
pub use texture::{Resource, Sampling};

use crate::backend::{Address, Hint, MemoryKind, Scope, SharedHandle};
use crate::devices::check;
use crate::system::Unpoisoned;
use crate::{Device, ErrorCode, Handle, Result, Runtime};

#[derive(Clone, Copy)]
pub struct Allocation {
    pub start: Address,
    pub bytes: usize,
    pub kind: MemoryKind,
    pub device: &'static Device,
    /// Where kernels find `start`. It differs only for registered memory.
    device_start: Address,
    /// As the program gave them, for pinned memory.
    pub flags: u32,
    origin: Origin,
}

/// Says which call may free an allocation.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Program,
    Registered,
    /// Another process's.
    Opened,
    Pool(Handle),
    /// An [`Owned`] with this identity.
    Runtime(Handle),
}

/// Memory that the runtime holds for the program. When dropped, it is freed at the device's next idle moment.
pub struct Owned(Allocation);

#[derive(Default)]
pub(crate) struct Memory {
    allocations: RwLock<BTreeMap<Address, Allocation>>,
    /// How many are too large for [`Specialisation::small_allocations`].
    large: AtomicUsize,
    /// Rises after an allocation has come or gone.
    changes: AtomicUsize,
    retired: Mutex<Vec<Allocation>>,
    /// Spares each synchronisation a look at the pools and the retired memory.
    untidy: AtomicBool,
    of_graphs: Mutex<Vec<Weak<Owned>>>,
    /// Memory that a graph's launch allocated, and that has not been freed.
    from_graphs: Mutex<BTreeMap<Address, Arc<Owned>>>,
    pools: Mutex<pool::Pools>,
    arrays: Mutex<array::Arrays>,
    textures: Mutex<BTreeMap<Address, texture::Texture>>,
}

impl Allocation {
    /// Where kernels find an address within the allocation.
    pub fn device_address(&self, address: Address) -> Address {
        self.device_start.offset(address.get() - self.start.get())
    }

    fn is_large(&self) -> bool {
        self.bytes as u64 >= Specialisation::SMALL_ALLOCATION_BYTES
    }

    fn end(&self) -> Address {
        self.start.offset(self.bytes)
    }
}

impl Owned {
    pub fn address(&self) -> Address {
        self.0.start
    }

    pub(crate) fn device(&self) -> &'static Device {
        self.0.device
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let memory = &Runtime::get().memory;
        memory.retired.lock().unpoisoned().push(self.0);
        memory.untidy.store(true, Ordering::Release);
    }
}

impl Memory {
    /// The allocation that holds `address`.
    pub fn find(&self, address: Address) -> Option<Allocation> {
        let allocations = self.allocations.read().unpoisoned();
        allocations.range(..=address).next_back().map(|(_, found)| *found).filter(|found| address < found.end())
    }

    /// Lends a function from a pointer's value to the start of the allocation that it points into, or just past.
    pub fn with_starts<T>(&self, action: impl FnOnce(&dyn Fn(usize) -> Option<usize>) -> T) -> T {
        let allocations = self.allocations.read().unpoisoned();
        action(&|pointer| {
            let pointer = Address::NULL.offset(pointer);
            let mut below = allocations.range(..=pointer).rev().map(|(_, found)| found);
            let found = below.next().filter(|found| pointer <= found.end())?;
            if found.origin == Origin::Opened {
                // One allocation may be open at two addresses, so all of these count as one.
                return Some(0);
            }
            // Where two allocations touch, the end of one cannot be told from the start of the other.
            let is_ambiguous = pointer == found.start && below.next().is_some_and(|before| before.end() == pointer);
            (!is_ambiguous).then_some(found.start.get())
        })
    }

    pub fn are_all_small(&self) -> bool {
        self.large.load(Ordering::Acquire) == 0
    }

    pub fn changes(&self) -> usize {
        self.changes.load(Ordering::Acquire)
    }

    fn insert(&self, allocation: Allocation) {
        self.large.fetch_add(usize::from(allocation.is_large()), Ordering::AcqRel);
        self.allocations.write().unpoisoned().insert(allocation.start, allocation);
        self.changes.fetch_add(1, Ordering::Release);
    }

    /// Takes an allocation out of the table, if it is still there.
    fn remove(&self, allocation: &Allocation) -> bool {
        let mut allocations = self.allocations.write().unpoisoned();
        let is_there = allocations.get(&allocation.start).is_some_and(|found| found.origin == allocation.origin);
        if is_there {
            allocations.remove(&allocation.start);
            self.large.fetch_sub(usize::from(allocation.is_large()), Ordering::AcqRel);
            self.changes.fetch_add(1, Ordering::Release);
        }
        is_there
    }

    fn allocate(&self, device: &'static Device, kind: MemoryKind, bytes: usize, origin: Origin) -> Result<Allocation> {
        let start = self.obtain(device, kind, bytes)?;
        let allocation = Allocation { start, bytes, kind, device, device_start: start, flags: 0, origin };
        self.insert(allocation);
        Ok(allocation)
    }

    /// Asks the back end, and if it has nothing left, gives back all that the runtime is sitting on and asks again.
    fn obtain(&self, device: &Device, kind: MemoryKind, bytes: usize) -> Result<Address> {
        if self.untidy.load(Ordering::Acquire) && self.has_backlog() {
            self.drain(device)?;
        }
        device.backend.allocate(kind, bytes).or_else(|error| {
            if error.code != ErrorCode::MemoryAllocation || !self.untidy.load(Ordering::Acquire) {
                return Err(error);
            }
            self.drain(device)?;
            self.pools.lock().unpoisoned().trim_device(device, true)?;
            device.backend.allocate(kind, bytes)
        })
    }

    /// So much is retired that freeing it is worth a synchronisation.
    fn has_backlog(&self) -> bool {
        let retired = self.retired.lock().unpoisoned();
        retired.len() > 1024 || retired.iter().map(|retired| retired.bytes).sum::<usize>() > 256 << 20
    }

    pub fn allocate_owned(&self, device: &'static Device, kind: MemoryKind, bytes: usize) -> Result<Owned> {
        self.allocate(device, kind, bytes.max(1), Origin::Runtime(Handle::new())).map(Owned)
    }

    /// No queued work may use the allocation.
    fn release(&self, allocation: &Allocation) -> Result<()> {
        let backend = &allocation.device.backend;
        match allocation.origin {
            _ if !self.remove(allocation) => Ok(()),
            Origin::Registered => backend.unregister_host(allocation.start),
            Origin::Opened => backend.close_memory(allocation.start),
            // The block is its pool's to free.
            Origin::Pool(_) => Ok(()),
            _ => backend.free(allocation.kind, allocation.start, allocation.bytes),
        }
    }

    /// Waits for the device, then frees what only its queued work could still use.
    pub fn drain(&self, device: &Device) -> Result<()> {
        if !self.untidy.load(Ordering::Acquire) {
            return device.backend.synchronize(Scope::Device);
        }
        let retired: Vec<Allocation> =
            self.retired.lock().unpoisoned().extract_if(.., |retired| retired.device == device).collect();
        device.backend.synchronize(Scope::Device)?;
        retired.iter().try_for_each(|retired| self.release(retired))?;
        let mut pools = self.pools.lock().unpoisoned();
        pools.trim_device(device, false)?;
        let retired = self.retired.lock().unpoisoned();
        self.untidy.store(!retired.is_empty() || pools.hold_spare_blocks(), Ordering::Release);
        Ok(())
    }

    /// The size of the allocations that graphs hold on the device.
    pub fn graph_bytes(&self, device: &Device) -> usize {
        let mut all = self.of_graphs.lock().unpoisoned();
        all.retain(|memory| memory.strong_count() > 0);
        all.iter()
            .filter_map(Weak::upgrade)
            .filter(|memory| memory.device() == device)
            .map(|memory| memory.0.bytes)
            .sum()
    }

    fn allocate_for_graph(&self, device: &'static Device, kind: MemoryKind, bytes: usize) -> Result<Arc<Owned>> {
        let memory = Arc::new(self.allocate_owned(device, kind, bytes)?);
        let mut all = self.of_graphs.lock().unpoisoned();
        if all.len() == all.capacity() {
            all.retain(|memory| memory.strong_count() > 0);
        }
        all.push(Arc::downgrade(&memory));
        Ok(memory)
    }

    pub fn keep_graph_memory(&self, memory: Arc<Owned>) -> Result<()> {
        self.from_graphs.lock().unpoisoned().insert(memory.address(), memory);
        Ok(())
    }

    pub fn release_graph_memory(&self, address: Address) -> Result<()> {
        ErrorCode::InvalidValue.unless(self.from_graphs.lock().unpoisoned().remove(&address).is_some())
    }

    /// Frees everything on an idle device. Errors are dropped, since a device that has faulted refuses every call.
    pub fn forget(&self, device: &Device) {
        self.textures.lock().unpoisoned().retain(|_, texture| texture.device() != device);
        self.arrays.lock().unpoisoned().forget(device);
        self.from_graphs.lock().unpoisoned().retain(|_, memory| memory.device() != device);
        self.pools.lock().unpoisoned().forget(device);
        let all: Vec<Allocation> = self.allocations.read().unpoisoned().values().copied().collect();
        all.iter().filter(|allocation| allocation.device == device).for_each(|allocation| _ = self.release(allocation));
    }
}

/// The width of a row that keeps the next one aligned for any access and any texture.
pub fn pitch(width: usize) -> Result<usize> {
    Ok(width.checked_next_multiple_of(512).ok_or(ErrorCode::MemoryAllocation)?)
}

impl Runtime {
    /// `flags` are only remembered.
    pub fn allocate(&'static self, kind: MemoryKind, bytes: usize, flags: u32) -> Result<Address> {
        let device = self.current_device()?;
        self.graphs.forbid_unsafe_call()?;
        if bytes == 0 {
            return Ok(Address::NULL);
        }
        let start = self.memory.obtain(device, kind, bytes)?;
        self.memory.insert(Allocation {
            start,
            bytes,
            kind,
            device,
            device_start: start,
            flags,
            origin: Origin::Program,
        });
        check::active().inspect(|checker| checker.memory.attribute_to_caller(start.get()));
        Ok(start)
    }

    /// `cudaFreeHost` if `pinned`, else `cudaFree`.
    pub fn free(&'static self, address: Address, pinned: bool) -> Result<()> {
        let device = self.current_device()?;
        if address.is_null() {
            // Programs free nothing to start the device.
            return device.backend.activate();
        }
        self.graphs.forbid_unsafe_call()?;
        let allocation = self.memory.find(address).filter(|found| found.start == address);
        let allocation = allocation.filter(|found| pinned == (found.kind == MemoryKind::Pinned));
        let allocation = allocation.ok_or_else(|| check::refusal(Problem::InvalidFree, address))?;
        match allocation.origin {
            Origin::Program => self.memory.drain(allocation.device).and_then(|()| self.memory.release(&allocation)),
            Origin::Pool(_) => {
                self.memory.drain(allocation.device)?;
                check::active().inspect(|checker| checker.memory.mark_freed(address.get()));
                self.memory.recycle(allocation, None)
            }
            Origin::Runtime(_) => self.memory.release_graph_memory(address),
            Origin::Registered | Origin::Opened => Err(ErrorCode::InvalidValue.into()),
        }
    }

    pub fn register_host(&'static self, start: Address, bytes: usize, flags: u32) -> Result<()> {
        let device = self.current_device()?;
        ErrorCode::InvalidValue.unless(!start.is_null() && start < start.offset(bytes) && flags < 16)?;
        let last =
            self.memory.allocations.read().unpoisoned().range(..start.offset(bytes)).next_back().map(|(_, a)| *a);
        match last.filter(|last| last.end() > start) {
            Some(Allocation { origin: Origin::Registered, .. }) => Err(ErrorCode::HostMemoryAlreadyRegistered),
            Some(_) => Err(ErrorCode::InvalidValue),
            None => Ok(()),
        }?;
        let device_start = device.backend.register_host(start, bytes, flags)?;
        let kind = MemoryKind::Pinned;
        self.memory.insert(Allocation { start, bytes, kind, device, device_start, flags, origin: Origin::Registered });
        Ok(())
    }

    pub fn unregister_host(&self, start: Address) -> Result<()> {
        self.check_usable()?;
        let allocation = self.memory.find(start).filter(|found| found.origin == Origin::Registered);
        let allocation = allocation.ok_or(ErrorCode::HostMemoryNotRegistered)?;
        ErrorCode::InvalidValue.unless(allocation.start == start)?;
        self.memory.drain(allocation.device)?;
        self.memory.release(&allocation)
    }

    /// As in CUDA, the handle opens at the start of the allocation, wherever in it `address` is.
    pub fn export_memory(&self, address: Address) -> Result<SharedHandle> {
        self.check_usable()?;
        let is_plain = |found: &Allocation| found.origin == Origin::Program && found.kind == MemoryKind::Device;
        let allocation = self.memory.find(address).filter(is_plain).ok_or(ErrorCode::InvalidValue)?;
        allocation.device.backend.export_memory(allocation.start, allocation.bytes)
    }

    pub fn open_memory(&'static self, handle: &SharedHandle) -> Result<Address> {
        let (device, kind) = (self.current_device()?, MemoryKind::Device);
        let (start, bytes) = device.backend.open_memory(handle)?;
        self.memory.insert(Allocation {
            start,
            bytes,
            kind,
            device,
            device_start: start,
            flags: 0,
            origin: Origin::Opened,
        });
        Ok(start)
    }

    pub fn close_memory(&self, start: Address) -> Result<()> {
        self.check_usable()?;
        let allocation = self.memory.find(start).filter(|found| found.origin == Origin::Opened && found.start == start);
        let allocation = allocation.ok_or(ErrorCode::InvalidValue)?;
        self.memory.drain(allocation.device)?;
        self.memory.release(&allocation)
    }

    /// The allocation that holds `address`. One that a vendor library made starts there, and has no known end.
    pub fn allocation(&'static self, address: Address) -> Result<Option<Allocation>> {
        let device = self.current_device()?;
        Ok(self.memory.find(address).or_else(|| {
            let (kind, bytes) = (device.backend.foreign_memory(address)?, usize::MAX - address.get());
            let origin = Origin::Runtime(Handle::NULL);
            Some(Allocation { start: address, bytes, kind, device, device_start: address, flags: 0, origin })
        }))
    }

    pub fn hint(&'static self, device: &Device, address: Address, bytes: usize, hint: Hint) -> Result<()> {
        let allocation = self.allocation(address)?.ok_or(ErrorCode::InvalidValue)?;
        let fits = bytes <= allocation.end().get() - address.get();
        ErrorCode::InvalidValue.unless(allocation.kind == MemoryKind::Managed && bytes > 0 && fits)?;
        device.backend.hint(address, bytes, hint)
    }
}
