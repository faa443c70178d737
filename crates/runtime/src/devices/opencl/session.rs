//! All that a device holds from its first use until it is reset.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anywarp_image::opencl_abi::{Constants, DATA_ALIGN};

use super::context::{Context, Event};
use super::credits::Credits;
use super::description::Description;
use super::memory::Memory;
use super::reports::{Reports, Source};
use super::streams::{Covered, Streams};
use crate::Result;
use crate::backend::{HostWork, MemoryKind, StreamHandle, Work};
use crate::devices::cpu::transfer::Movement;
use crate::devices::limits::Limits;
use crate::devices::services::{KernelHeap, Log, Patch};
use crate::system::Unpoisoned;

/// CUDA's limit for a kernel's parameters.
const MAX_ARGUMENT_BYTES: usize = 32 << 10;

/// A bit of an event's handle, which is otherwise a multiple of 16.
pub const TIMED_EVENT: usize = 8;

pub struct Session {
    pub context: Arc<Context>,
    pub streams: Streams,
    pub memory: Memory,
    pub limits: Limits,
    pub credits: Credits,
    pub reports: Arc<Reports>,
    services: Option<usize>,
    has_heap: bool,
    /// A thread will reclaim what is lent, once the device is idle.
    pub is_watched: bool,
    /// By the slot of a stream.
    scratch: BTreeMap<usize, Scratch>,
    /// They outlive their kernels, which may have handed out pointers into them. Variants share equal ones.
    constants: BTreeMap<[u8; blake3::OUT_LEN], usize>,
}

/// Memory for the kernels of one stream, of which one runs at a time.
#[derive(Clone, Copy)]
pub struct Scratch {
    pub ticket: usize,
    pub arguments: usize,
}

/// What the submitting thread must do once it has let go of the session.
pub enum Sequel {
    Nothing,
    /// It is too far ahead of the device.
    Pace(Arc<Event>),
    /// Wait for these streams, and then move memory itself.
    Wait(Option<Covered>, Option<Movement>),
}

impl From<Option<Arc<Event>>> for Sequel {
    fn from(event: Option<Arc<Event>>) -> Self {
        event.map_or(Self::Nothing, Self::Pace)
    }
}

impl Session {
    pub fn new(device: &'static Description) -> Result<Self> {
        let context = Arc::new(Context::new(device)?);
        Ok(Self {
            streams: Streams::new(Arc::clone(&context))?,
            memory: Memory::new(Arc::clone(&context))?,
            context,
            limits: Limits::default(),
            credits: Credits::default(),
            reports: Arc::default(),
            services: None,
            has_heap: false,
            is_watched: false,
            scratch: BTreeMap::new(),
            constants: BTreeMap::new(),
        })
    }

    pub fn submit(&mut self, handle: StreamHandle, work: Work) -> Result<Sequel> {
        let stream = match work {
            Work::Copy(transfer) => return self.copy(handle, transfer),
            Work::Fill(fill) => return self.fill(handle, fill),
            Work::Host(work) => return self.call_back(handle, work),
            Work::Launch(launch) => self.launch(handle, launch)?,
            Work::Record(event) => {
                let stream = self.streams.open(handle)?;
                if event.0 & TIMED_EVENT != 0 {
                    stream.start_timing(&self.context)?;
                }
                let marker = stream.queue.marker()?;
                self.streams.set_record(event, Some(marker));
                return Ok(Sequel::Nothing);
            }
            Work::Wait(event) => {
                let Some(marker) = self.streams.record(event) else { return Ok(Sequel::Nothing) };
                let stream = self.streams.open(handle)?;
                stream.queue.hold_until(&marker).map(|()| stream)?
            }
            Work::Foreign(_) => unreachable!("no library queues work on OpenCL behind the runtime's back"),
        };
        stream.send().map(Sequel::from)
    }

    fn call_back(&mut self, handle: StreamHandle, work: HostWork) -> Result<Sequel> {
        // The callback may use managed memory, so nothing may be lent until it has run.
        self.memory.reclaim(&mut self.streams)?;
        self.locate_reports();
        let (stream, reports) = (self.streams.open(handle)?, Arc::clone(&self.reports));
        stream.host.enqueue(&self.context, &stream.queue, move || {
            /// NVIDIA's runtime runs one callback at a time, and programs have come to rely on it.
            static TURN: Mutex<()> = Mutex::new(());
            let _turn = TURN.lock().unpoisoned();
            work(reports.drain(false).err().map(|error| error.code));
        })?;
        let sequel = stream.send()?.into();
        if self.memory.has_mirrors() {
            stream.queue.finish()?;
        }
        Ok(sequel)
    }

    /// The host has seen some work end: brings it what that work wrote and printed.
    pub fn settle(&mut self) -> Result<()> {
        self.credits.pay();
        self.memory.reclaim(&mut self.streams)?;
        self.report()
    }

    pub fn report(&self) -> Result<()> {
        self.locate_reports();
        self.reports.drain(self.streams.pending(Covered::All).is_empty())
    }

    fn locate_reports(&self) {
        self.services.inspect(|&address| self.reports.relocate(self.memory.site(address)));
    }

    /// Device memory of the runtime's own, which starts with so many zeros.
    fn allocate(&mut self, bytes: usize, zeros: usize) -> Result<usize> {
        let address = self.memory.allocate(MemoryKind::Device, bytes, &mut self.streams)?;
        self.memory.site(address).write(&self.memory.queue, &vec![0; zeros]).map(|()| address)
    }

    fn apply(&self, block: usize, patch: &Patch) -> Result<()> {
        self.memory.site(block + patch.offset).write(&self.memory.queue, &patch.bytes)
    }

    /// The address of the block, for a kernel that is about to use it.
    pub fn services(&mut self, uses_heap: bool) -> Result<usize> {
        let block = match self.services {
            Some(block) => block,
            None => {
                let log = Log::new(self.limits.printf_bytes());
                let block = self.allocate(log.block_bytes(), log.block_bytes())?;
                self.apply(block, &log.patch())?;
                self.reports.open(Source { log, site: self.memory.site(block), queue: Arc::clone(&self.memory.queue) });
                *self.services.insert(block)
            }
        };
        if uses_heap && !self.has_heap {
            let heap = KernelHeap::new(self.limits.heap_bytes());
            let address = self.allocate(heap.bytes(), heap.zeroed_bytes())?;
            self.apply(block, &heap.patch(address))?;
            self.has_heap = true;
        }
        self.reports.expect();
        Ok(block)
    }

    pub fn scratch(&mut self, handle: StreamHandle) -> Result<Scratch> {
        let slot = self.streams.slot(handle)?;
        if !self.scratch.contains_key(&slot) {
            let ticket = self.allocate(DATA_ALIGN + MAX_ARGUMENT_BYTES, size_of::<u32>())?;
            self.scratch.insert(slot, Scratch { ticket, arguments: ticket + DATA_ALIGN });
        }
        Ok(self.scratch[&slot])
    }

    /// The address of a copy of a program's constants, or 0 if it has none.
    pub fn constants(&mut self, constants: &Constants) -> Result<usize> {
        if constants.bytes.is_empty() {
            return Ok(0);
        }
        let mut bytes = constants.bytes.clone();
        fn word(bytes: &mut [u8], offset: u64) -> &mut [u8; 8] {
            bytes[offset as usize..].first_chunk_mut().expect("a pointer lies within the constants")
        }
        let own = constants.own_pointers.iter().flat_map(|offset| offset.to_ne_bytes());
        let key = *blake3::hash(&bytes.iter().copied().chain(own).collect::<Vec<u8>>()).as_bytes();
        if !self.constants.contains_key(&key) {
            let address = self.allocate(bytes.len(), 0)?;
            for &offset in &constants.own_pointers {
                let pointer = word(&mut bytes, offset);
                *pointer = usize::from_ne_bytes(*pointer).wrapping_add(address).to_ne_bytes();
            }
            self.apply(address, &Patch { offset: 0, bytes })?;
            self.constants.insert(key, address);
        }
        Ok(self.constants[&key])
    }
}
