//! A kernel's shared object, loaded and called.

use std::io::Write;
use std::ops::Range;
use std::os::fd::IntoRawFd;
use std::path::Path;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use anywarp_image::check::Problem;
use anywarp_image::cpu_abi::{self, BLOCKS_ENTRY, BlocksEntry};
use anywarp_image::{Execution, fiber_abi};
use libloading::Library;

use super::runner::{Abandoned, Runner};
use super::scheduler::MAX_SEATS;
use super::services::SERVICES;
use super::{check, fibers, machine, signals};
use crate::backend::{Address, Code, CodeUsage, Geometry, Launch, LoadRequest};
use crate::trace::{self, KernelName, Topic};
use crate::{Error, ErrorCode, Result, system};

pub struct CpuCode {
    name: String,
    location: String,
    entry: Entry,
    dynamic_shared_offset: usize,
    variables: Box<[Address]>,
    /// An `f32`: what a block has lately taken, or 0 before the first launch has ended.
    block_nanoseconds: AtomicU32,
    /// The largest grid that could end only once all of its blocks ran at once.
    whole_grid: AtomicU64,
}

enum Entry {
    Blocks {
        run: BlocksEntry,
        workspace_bytes: usize,
        waits: bool,
    },
    /// The address of a [`fiber_abi::Program`].
    Fibers(usize),
}

impl CpuCode {
    pub fn load(request: &LoadRequest<'_>) -> Result<Self> {
        let failure = |reason: String| {
            let name = KernelName(&request.kernel.name);
            ErrorCode::SharedObjectInitFailed.because(format!("cannot load kernel {name}: {reason}"))
        };
        // The cache may be on a file system that allows no code, or may just have been cleared.
        let from_cache = request.path.and_then(|path| open(path).ok());
        let library = from_cache.map_or_else(|| open_bytes(request.bytes), Ok).map_err(failure)?;
        let missing = |error: libloading::Error| failure(error.to_string());
        let (entry, dynamic_shared_offset) = match request.compiled.execution {
            Execution::Vectorised { workspace_bytes, dynamic_shared_offset, waits, .. } => {
                // SAFETY: the symbol has this type in every vectorised kernel.
                let run = *unsafe { library.get::<BlocksEntry>(BLOCKS_ENTRY) }.map_err(missing)?;
                (Entry::Blocks { run, workspace_bytes: workspace_bytes as usize, waits }, dynamic_shared_offset)
            }
            Execution::Fibers { dynamic_shared_offset, .. } => {
                // SAFETY: only the symbol's address is taken.
                let program = *unsafe { library.get::<*const u8>(fiber_abi::PROGRAM) }.map_err(missing)?;
                if let Some(checker) = check::active() {
                    // SAFETY: the symbol has this type in every kernel for fibers.
                    let [start, end] = unsafe { &*(program as *const fiber_abi::Program) }.extent;
                    // Other kernels may reach its constants too, as through an object's table of virtual functions.
                    checker.memory.register(start.addr()..end.addr());
                }
                (Entry::Fibers(program as usize), dynamic_shared_offset)
            }
            _ => return Err(failure("it was compiled for another device".into())),
        };
        // Never unloaded: workers may be inside it at exit, and a profiler still wants its symbols.
        std::mem::forget(library);
        signals::install();
        Ok(Self {
            name: request.kernel.name.clone(),
            location: request.kernel.location.clone(),
            entry,
            dynamic_shared_offset: dynamic_shared_offset as usize,
            variables: request.variables.into(),
            block_nanoseconds: AtomicU32::new(0),
            whole_grid: AtomicU64::new(0),
        })
    }

    pub fn waits(&self) -> bool {
        matches!(self.entry, Entry::Blocks { waits: true, .. } | Entry::Fibers(_))
    }

    pub fn needs_whole_grid(&self, geometry: &Geometry) -> bool {
        self.waits()
            && (geometry.cooperative || geometry.blocks() <= self.whole_grid.load(Ordering::Relaxed))
            && geometry.blocks() <= MAX_SEATS as u64
    }

    pub fn block_nanoseconds(&self) -> Option<f32> {
        Some(f32::from_bits(self.block_nanoseconds.load(Ordering::Relaxed))).filter(|&time| time > 0.0)
    }

    pub fn record_whole_grid(&self, blocks: u64) {
        self.whole_grid.fetch_max(blocks, Ordering::Relaxed);
    }

    pub fn record(&self, block_nanoseconds: f32, time: Duration, threads: usize) {
        let old = self.block_nanoseconds().unwrap_or(0.0);
        let estimate = match block_nanoseconds / old {
            // Ignoring jitter keeps the plan steady, and this cache line in every worker's cache.
            0.8..1.25 => old,
            // The first launch under a new plan finds its data in other cores' caches, and must not undo the plan.
            1.25..6.0 => old * 1.25,
            // Taking a large launch for a small one costs more than the reverse, so the estimate falls slowly.
            _ => block_nanoseconds.max(old / 2.0),
        };
        if estimate != old {
            self.block_nanoseconds.store(estimate.to_bits(), Ordering::Relaxed);
        }
        trace::line(Topic::Launches, || format!("ran {} in {time:.1?} on {threads} threads", KernelName(&self.name)));
    }

    /// Runs each claim of blocks on the calling thread.
    pub fn run(&self, launch: &Launch, runner: &mut Runner, claims: impl Iterator<Item = Range<u64>>) -> Result<()> {
        let Geometry { grid, block, dynamic_shared_bytes, .. } = launch.geometry;
        let queued = launch;
        let launch = cpu_abi::Launch {
            arguments: launch.arguments.bytes().as_ptr(),
            variables: self.variables.as_ptr().cast(),
            services: &SERVICES,
            grid,
            block,
            dynamic_shared_bytes: dynamic_shared_bytes as u32,
            cache_bytes_per_thread: machine::cache_bytes_per_thread(&launch.geometry, runner.scheduler().cores()),
        };
        let workspace_bytes = if let Entry::Blocks { workspace_bytes, .. } = self.entry { workspace_bytes } else { 0 };
        let scratch = runner.scratch(self.dynamic_shared_offset + dynamic_shared_bytes, workspace_bytes);
        let (shared, workspace) = scratch.map_err(|_| self.fault(ErrorCode::LaunchFailure, "ran out of memory"))?;
        let shared_range = shared.addr()..shared.addr() + self.dynamic_shared_offset + dynamic_shared_bytes;
        let mut watch = check::active().map(|checker| check::Watch::new(checker, &self.name, queued, shared_range));
        let outcome = runner.enter(|| match self.entry {
            Entry::Blocks { run, .. } => {
                // SAFETY: the launch meets the code's assumptions, and the scratch memory has the size that it needs.
                claims.for_each(|ids| unsafe { run(&launch, shared, workspace, ids.start, ids.end - ids.start) });
                Ok(())
            }
            // SAFETY: as above, and the address is that of the object's program.
            Entry::Fibers(program) => claims.flatten().try_for_each(|block| unsafe {
                fibers::run_block(&*(program as *const fiber_abi::Program), &launch, shared, block, watch.as_mut())
            }),
        });
        if let Some(checker) = check::active() {
            match &outcome {
                Ok(Ok(())) | Err(Abandoned::Cancelled) => {}
                Ok(Err(fibers::Fault::Deadlock(who))) => checker.kernel_failed(&self.name, Problem::Deadlock, who),
                Ok(Err(fault)) => checker.kernel_failed(&self.name, Problem::KernelFailed, fault),
                Err(reason) => checker.kernel_failed(&self.name, Problem::KernelFailed, reason),
            }
        }
        match outcome {
            Ok(Ok(())) | Err(Abandoned::Cancelled) => Ok(()),
            Ok(Err(fault @ fibers::Fault::StackOverflow)) => Err(self.fault(ErrorCode::IllegalAddress, fault)),
            Ok(Err(fault)) => Err(self.fault(ErrorCode::LaunchFailure, fault)),
            Err(reason) => Err(self.fault(reason.code(), reason)),
        }
    }

    fn fault(&self, code: ErrorCode, reason: impl std::fmt::Display) -> Error {
        code.because(format!("kernel {} ({}) failed: {reason}", KernelName(&self.name), self.location))
    }
}

impl Code for CpuCode {
    fn usage(&self) -> Result<CodeUsage> {
        Ok(CodeUsage::NOMINAL)
    }

    fn resident_blocks(&self, _threads: u32, _dynamic_shared_bytes: usize) -> Result<u32> {
        Ok(1)
    }
}

fn open(path: &Path) -> Result<Library, String> {
    // SAFETY: the compile helper's objects have no initialisers.
    unsafe { Library::new(path) }
        .map_err(|error| std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
}

fn open_bytes(bytes: &[u8]) -> Result<Library, String> {
    let mut file = system::memory_file().map_err(|error| error.to_string())?;
    file.write_all(bytes).map_err(|error| error.to_string())?;
    // The loader tells objects apart by name, so the descriptor's number must never be used again.
    open(Path::new(&format!("/proc/{}/fd/{}", std::process::id(), file.into_raw_fd())))
}
