//! The host's processor as a device: `cpu` and `cpu-ref`.

pub mod check;
mod claims;
mod code;
mod events;
mod fibers;
pub mod heap;
pub mod machine;
mod mapping;
mod printf;
mod queues;
mod runner;
mod scheduler;
mod services;
mod sharing;
mod signals;
mod task;
pub mod transfer;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use anywarp_image::Target;
use code::CpuCode;
use events::Events;
use heap::Heap;
use mapping::Mapping;
use queues::{Goal, StreamId, Streams, Ticket};
use scheduler::{MAX_SEATS, Operation, Scheduler};
use services::KernelHeap;
use sharing::SharedEvent;
use task::{Job, Task};
use transfer::Movement;

use crate::backend::{
    Address, Attribute, Backend, Code, EventHandle, LoadRequest, MemoryKind, Scope, SharedHandle, StreamHandle,
    Transfer, Work,
};
use crate::devices::limits::Limits;
use crate::events::INTERPROCESS;
use crate::system::Unpoisoned;
use crate::{ErrorCode, Result, settings};

/// A copy or fill up to this size is done by the thread that asks for it, if its stream has nothing else to do. If the
/// stream is busy, a pageable source up to this size is saved, so that the host need not wait.
const SMALL_TRANSFER_BYTES: usize = 64 << 10;

/// Programs take for granted that a device holds dozens of blocks, and divide by what would otherwise be zero. Blocks
/// beyond the cores get threads if they wait for each other.
pub const LEAST_RESIDENT_BLOCKS: u32 = 32;

pub struct CpuDevice {
    is_reference: bool,
    checker: Option<&'static check::Checker>,
    scheduler: &'static Scheduler,
    heap: Mutex<Heap>,
    /// Only the heap's size has an effect: stacks and the `printf` buffer are larger than a GPU's.
    limits: Mutex<Limits>,
    events: Events,
    /// Other processes' memory.
    opened: Mutex<BTreeMap<Address, Mapping>>,
    handles: AtomicUsize,
}

impl CpuDevice {
    pub fn new(is_reference: bool) -> Result<Self> {
        // Its threads live as long as the process.
        let scheduler = Box::leak(Box::new(Scheduler::new(machine::cores()?)));
        Ok(Self {
            is_reference,
            checker: check::active(),
            scheduler,
            heap: Mutex::new(Heap::new(256, machine::memory_bytes())),
            limits: Mutex::default(),
            events: Events::new(scheduler),
            opened: Mutex::default(),
            handles: AtomicUsize::new(1),
        })
    }

    fn new_stream(&self, blocking: bool) -> StreamId {
        StreamId::new(self.handles.fetch_add(1, Ordering::Relaxed), blocking)
    }

    fn stream(&self, handle: StreamHandle) -> StreamId {
        thread_local! {
            static OWN: Cell<Option<StreamId>> = const { Cell::new(None) };
        }
        if handle != StreamHandle::PER_THREAD {
            return StreamId(handle);
        }
        let own = OWN.get().unwrap_or_else(|| self.new_stream(true));
        OWN.set(Some(own));
        own
    }

    fn new_event(&self) -> EventHandle {
        EventHandle(self.handles.fetch_add(1, Ordering::Relaxed) * 16)
    }

    /// The streams whose work a wait for this one covers.
    fn streams(&self, stream: StreamHandle) -> Streams {
        if stream == StreamHandle::LEGACY { Streams::Blocking } else { Streams::One(self.stream(stream)) }
    }

    /// Returns what to wait for, unless the movement is already done.
    fn start_movement(&self, stream: StreamId, movement: Movement) -> Option<Goal> {
        if movement.bytes() <= SMALL_TRANSFER_BYTES && self.scheduler.is_clear(stream) {
            if self.scheduler.health().is_ok() {
                movement.run_all();
            }
            return None;
        }
        Some(self.scheduler.submit(stream, None, Task::new(Job::Move(movement)).into()))
    }

    fn copy(&self, stream: StreamId, transfer: Transfer) -> Result<()> {
        let (from_pageable, to_pageable) = (transfer.source.kind.is_none(), transfer.destination.kind.is_none());
        if from_pageable
            && !to_pageable
            && transfer.extent.bytes() <= SMALL_TRANSFER_BYTES
            && !self.scheduler.is_clear(stream)
        {
            self.start_movement(stream, Movement::staged(transfer));
            return Ok(());
        }
        let pending = self.start_movement(stream, transfer.into());
        if !from_pageable && !to_pageable {
            return Ok(());
        }
        if let Some(goal) = pending {
            self.scheduler.wait(goal.streams, Some(goal.ticket));
        }
        self.scheduler.health()
    }
}

impl Backend for CpuDevice {
    fn name(&self) -> String {
        let processor = machine::processor_name().unwrap_or_else(|| std::env::consts::ARCH.into());
        format!("{processor} (anywarp {})", if self.is_reference { "cpu-ref" } else { "cpu" })
    }

    fn uuid(&self) -> [u8; 16] {
        *if self.is_reference { b"anywarp cpu-ref\0" } else { b"anywarp cpu\0\0\0\0\0" }
    }

    fn total_memory(&self) -> usize {
        self.heap.lock().unpoisoned().capacity()
    }

    fn attribute(&self, attribute: Attribute) -> Result<i32> {
        Ok(machine::attribute(attribute, self.scheduler.cores()))
    }

    fn target(&self, device_debug: bool) -> Target {
        if self.checker.is_some() {
            Target::CpuCheck
        } else if self.is_reference || device_debug {
            Target::CpuRef
        } else {
            Target::Cpu { processor: settings::processor() }
        }
    }

    fn reset(&self) -> Result<()> {
        *KernelHeap::lock() = KernelHeap::new();
        *self.limits.lock().unpoisoned() = Limits::default();
        self.scheduler.forget_fault();
        Ok(())
    }

    fn limit(&self, limit: u32) -> Result<usize> {
        self.limits.lock().unpoisoned().get(limit)
    }

    fn set_limit(&self, limit: u32, value: usize) -> Result<()> {
        let mut limits = self.limits.lock().unpoisoned();
        limits.set(limit, value, self.total_memory())?;
        KernelHeap::lock().heap.set_capacity(limits.heap_bytes());
        Ok(())
    }

    /// Priorities are hints, which the scheduler does not take.
    fn priority_range(&self) -> Result<(i32, i32)> {
        Ok((0, -5))
    }

    fn is_host_memory(&self) -> bool {
        true
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(self.heap.lock().unpoisoned().available())
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address> {
        let mut heap = self.heap.lock().unpoisoned();
        let address = match self.checker {
            Some(checker) => checker.memory.allocate(&mut heap, kind, bytes),
            None => heap.allocate(bytes),
        };
        let address = address.ok_or(ErrorCode::MemoryAllocation)?;
        // SAFETY: the memory stays mapped until it is freed.
        Ok(unsafe { Address::new(address) })
    }

    fn free(&self, _kind: MemoryKind, address: Address, bytes: usize) -> Result<()> {
        let mut heap = self.heap.lock().unpoisoned();
        match self.checker {
            Some(checker) => checker.memory.free(&mut heap, address.get(), bytes),
            None => heap.free(address.get(), bytes),
        }
        Ok(())
    }

    fn register_host(&self, address: Address, bytes: usize, _flags: u32) -> Result<Address> {
        self.checker.inspect(|checker| checker.memory.register(address.get()..address.get() + bytes));
        Ok(address)
    }

    fn unregister_host(&self, address: Address) -> Result<()> {
        self.checker.inspect(|checker| checker.memory.unregister(address.get()));
        Ok(())
    }

    fn create_stream(&self, blocking: bool, _priority: i32) -> Result<StreamHandle> {
        Ok(self.new_stream(blocking).0)
    }

    fn destroy_stream(&self, _stream: StreamHandle) -> Result<()> {
        Ok(())
    }

    fn create_event(&self, flags: u32) -> Result<EventHandle> {
        let handle = self.new_event();
        if flags & INTERPROCESS != 0 {
            let (event, shared) = SharedEvent::create()?;
            self.events.insert_shared(handle, event, shared);
        }
        Ok(handle)
    }

    fn destroy_event(&self, event: EventHandle) -> Result<()> {
        self.events.remove(event);
        Ok(())
    }

    fn elapsed_milliseconds(&self, start: EventHandle, end: EventHandle) -> Result<f32> {
        self.events.elapsed_milliseconds(start, end)
    }

    fn export_memory(&self, address: Address, bytes: usize) -> Result<SharedHandle> {
        self.scheduler.while_idle(|| sharing::export(check::real(address), bytes))
    }

    fn open_memory(&self, handle: &SharedHandle) -> Result<(Address, usize)> {
        let (mapping, address, bytes) = sharing::open(handle)?;
        self.opened.lock().unpoisoned().insert(address, mapping);
        self.register_host(address, bytes, 0)?;
        Ok((address, bytes))
    }

    fn close_memory(&self, address: Address) -> Result<()> {
        self.opened.lock().unpoisoned().remove(&address);
        self.unregister_host(address)
    }

    fn export_event(&self, event: EventHandle) -> Result<SharedHandle> {
        self.events.export(event)
    }

    fn open_event(&self, shared: &SharedHandle) -> Result<EventHandle> {
        let handle = self.new_event();
        self.events.insert_shared(handle, SharedEvent::open(shared)?, *shared);
        Ok(handle)
    }

    fn submit(&self, stream: StreamHandle, mut work: Work) -> Result<()> {
        let stream = self.stream(stream);
        if let Some(checker) = self.checker {
            checker.prepare(&mut work);
        }
        match work {
            Work::Launch(launch) => {
                let geometry = launch.geometry;
                ErrorCode::CooperativeLaunchTooLarge
                    .unless(!geometry.cooperative || geometry.blocks() <= MAX_SEATS as u64)?;
                signals::keep_installed();
                self.scheduler.submit(stream, None, Task::new(Job::Kernel(launch)).into());
            }
            Work::Copy(transfer) => self.copy(stream, transfer)?,
            Work::Fill(fill) => drop(self.start_movement(stream, fill.into())),
            Work::Record(event) => self.events.record(event, stream),
            Work::Wait(event) => self.events.make_wait(event, stream),
            Work::Foreign(_) => unreachable!("no library queues work on the CPU behind the runtime's back"),
            Work::Host(callback) => drop(self.scheduler.submit(stream, None, Operation::Host(Some(callback)))),
        }
        Ok(())
    }

    fn synchronize(&self, scope: Scope) -> Result<()> {
        match scope {
            Scope::Device => self.scheduler.wait(Streams::All, None),
            Scope::Stream(stream) => self.scheduler.wait(self.streams(stream), None),
            Scope::Event(event) => self.events.synchronize(event),
        }
        printf::flush();
        self.scheduler.health()
    }

    fn is_done(&self, scope: Scope) -> Result<bool> {
        let are_idle = |streams: Streams| self.scheduler.is_reached(Goal { streams, ticket: Ticket::MAX });
        let done = match scope {
            Scope::Device => are_idle(Streams::All),
            Scope::Stream(stream) => are_idle(self.streams(stream)),
            Scope::Event(event) => self.events.is_done(event),
        };
        if done {
            printf::flush();
        }
        self.scheduler.health().map(|()| done)
    }

    fn load(&self, request: &LoadRequest<'_>) -> Result<Arc<dyn Code>> {
        printf::flush_at_exit(self.scheduler);
        Ok(Arc::new(CpuCode::load(request)?))
    }

    fn fixed_residency(&self) -> Option<u32> {
        Some(LEAST_RESIDENT_BLOCKS.div_ceil(self.scheduler.cores() as u32))
    }
}
