//! `printf`, faults and `malloc` in kernels, where the vendor's own will not do.
//!
//! HIP's need atomic operations over PCIe, and end the whole program on a fault.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::{Duration, Instant};

use anywarp_image::services_abi::Header;

use super::context::{Context, Entered};
use super::driver::{Handle, call, fetch};
use crate::backend::{HostWork, Scope, StreamHandle};
use crate::devices::limits::Limits;
use crate::devices::services::{self, KernelHeap, Log, Patch};
use crate::system::{self, Unpoisoned};
use crate::{Error, Result};

const STACK_LIMIT: u32 = 0;
const NON_BLOCKING: u32 = 1;
/// How long exit waits for kernels that may still print, and may never end.
const EXIT_GRACE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Services(Mutex<State>);

#[derive(Default)]
struct State {
    limits: Limits,
    block: Option<Block>,
    launches: u64,
    /// The streams that may have left something unread, each with the number of its latest such launch.
    unread: BTreeMap<Handle, u64>,
    fault: Option<Error>,
}

struct Block {
    address: usize,
    heap: Option<usize>,
    log: Log,
    /// Pinned memory, where callbacks find a copy of the fault.
    fault_copy: usize,
    /// Reaches the block without waiting for the program's work.
    stream: Handle,
}

impl Block {
    fn new(driver: &Entered, limits: &Limits) -> Result<Self> {
        let log = Log::new(limits.printf_bytes());
        let address = fetch!(driver, cuMemAlloc_v2(log.block_bytes()))?;
        let fault_copy = fetch!(driver, cuMemHostAlloc(size_of::<u32>(), 0))?;
        let block = Self {
            address,
            heap: None,
            log,
            fault_copy,
            stream: fetch!(driver, cuStreamCreateWithPriority(NON_BLOCKING, 0))?,
        };
        block.set_up(driver, address, block.log.block_bytes(), &block.log.patch()).map(|()| block)
    }

    /// Zeroes new memory, and tells kernels of it.
    fn set_up(&self, driver: &Entered, memory: usize, zeroed_bytes: usize, patch: &Patch) -> Result<()> {
        call!(driver, cuMemsetD8Async(memory, 0, zeroed_bytes, self.stream)).check()?;
        self.copy(driver, self.address + patch.offset, patch.bytes.as_ptr() as usize, patch.bytes.len())
    }

    fn copy(&self, driver: &Entered, destination: usize, source: usize, bytes: usize) -> Result<()> {
        driver.vendor.copy(destination, source, bytes, self.stream)?;
        call!(driver, cuStreamSynchronize(self.stream)).check()
    }
}

impl Services {
    pub fn start(&self, driver: &Entered) -> Result<()> {
        driver.vendor.set_stack_bytes(self.limit(STACK_LIMIT)?)
    }

    pub fn limit(&self, limit: u32) -> Result<usize> {
        self.0.lock().unpoisoned().limits.get(limit)
    }

    pub fn set_limit(&self, driver: &Entered, limit: u32, value: usize, memory: usize) -> Result<()> {
        if limit == STACK_LIMIT {
            driver.vendor.set_stack_bytes(value)?;
        }
        self.0.lock().unpoisoned().limits.set(limit, value, memory)
    }

    /// Runs `launch` with the address of the block.
    pub fn with_block(
        &self,
        context: &Arc<Context>,
        driver: &Entered,
        (stream, uses_heap): (Handle, bool),
        launch: impl FnOnce(usize) -> Result<()>,
    ) -> Result<()> {
        let state = &mut *self.0.lock().unpoisoned();
        let block = match &mut state.block {
            Some(block) => block,
            empty => {
                drain_at_exit(context);
                empty.insert(Block::new(driver, &state.limits)?)
            }
        };
        if uses_heap && block.heap.is_none() {
            let heap = KernelHeap::new(state.limits.heap_bytes());
            let address = *block.heap.insert(fetch!(driver, cuMemAlloc_v2(heap.bytes()))?);
            block.set_up(driver, address, heap.zeroed_bytes(), &heap.patch(address))?;
        }
        state.launches += 1;
        state.unread.insert(stream, state.launches);
        launch(block.address)
    }

    /// If `wait` finds the work of `scope` done, writes out what kernels have printed. The error may be their fault.
    pub fn after(&self, driver: &Entered, scope: Scope, wait: impl FnOnce() -> Result<bool>) -> Result<bool> {
        let earlier = self.0.lock().unpoisoned().launches;
        if !wait()? {
            return Ok(false);
        }
        let state = &mut *self.0.lock().unpoisoned();
        state.drain(driver);
        let is_covered = |stream: Handle| match scope {
            Scope::Device => true,
            Scope::Stream(waited) => waited != StreamHandle::PER_THREAD && driver.vendor.stream(waited) == stream,
            Scope::Event(_) => false,
        };
        state.unread.retain(|&stream, launch| *launch > earlier || !is_covered(stream));
        state.fault.clone().map_or(Ok(true), Err)
    }

    /// Makes `work`, which is about to be queued on `stream` and may not call the driver, hear of an earlier fault.
    pub fn inform(&self, driver: &Entered, stream: Handle, work: HostWork) -> Result<HostWork> {
        let state = self.0.lock().unpoisoned();
        let Some(&Block { address, fault_copy, .. }) = state.block.as_ref() else { return Ok(work) };
        driver.vendor.copy(fault_copy, address + offset_of!(Header, fault), size_of::<u32>(), stream)?;
        Ok(Box::new(move |error| {
            // SAFETY: the copy has been made, and a reset waits for callbacks before it frees the word.
            let fault = unsafe { (fault_copy as *const u32).read_volatile() };
            work(error.or(services::check(fault).err().map(|error| error.code)));
        }))
    }

    /// Before a reset, whose own failure says more than these would.
    pub fn release(&self, driver: &Entered) {
        let Some(block) = self.0.lock().unpoisoned().block.take() else { return };
        let _ = call!(driver, cuStreamDestroy_v2(block.stream));
        let _ = call!(driver, cuMemFreeHost(block.fault_copy));
        for address in block.heap.into_iter().chain([block.address]) {
            let _ = call!(driver, cuMemFree_v2(address));
        }
    }
}

impl State {
    fn drain(&mut self, driver: &Entered) {
        let Some(Block { address, log, stream, .. }) = self.block.as_mut().filter(|_| !self.unread.is_empty()) else {
            return;
        };
        let drained = log.drain(&|offset, bytes| {
            driver.vendor.copy(bytes.as_mut_ptr() as usize, *address + offset, bytes.len(), *stream)?;
            call!(driver, cuStreamSynchronize(*stream)).check()
        });
        self.fault = self.fault.take().or(drained.err());
    }
}

/// NVIDIA's runtime writes out what kernels printed even if the program never waits for them.
fn drain_at_exit(context: &Arc<Context>) {
    static CONTEXTS: Mutex<Vec<(u32, Weak<Context>)>> = Mutex::new(Vec::new());
    extern "C" fn finish() {
        let (contexts, start) = (CONTEXTS.try_lock().map(|it| it.clone()).unwrap_or_default(), Instant::now());
        let own = contexts.iter().filter(|(process, _)| *process == std::process::id());
        for context in own.filter_map(|(_, context)| context.upgrade()) {
            let state = context.services.as_ref().and_then(|services| services.0.try_lock().ok());
            let Some((driver, mut state)) = context.enter_if_alive().zip(state) else { continue };
            let is_busy = |&stream: &Handle| call!(driver, cuStreamQuery(stream)).done() == Ok(false);
            while state.unread.keys().any(is_busy) && start.elapsed() < EXIT_GRACE {
                std::thread::sleep(Duration::from_micros(200));
            }
            state.drain(&driver);
        }
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| system::at_exit(finish));
    CONTEXTS.lock().unpoisoned().push((std::process::id(), Arc::downgrade(context)));
}
