//! Compiles ahead on cores that would stand idle while a launch waits for its kernel.
//!
//! An image lists kernels in about the order in which the source uses them. A kernel with launch bounds, as nearly all
//! of CUB's have, is nearly always launched with just that many threads, and of the others two in three have the block
//! of the kernel before. So the next jobs can be guessed.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anywarp_image::{Job, Specialisation, Target};

use super::helper::Helper;
use super::module::Module;
use crate::system;
use crate::trace::{self, KernelName, Topic};

/// Each compile is a process with LLVM in it, so this bounds their memory.
const MAX_THREADS: usize = 7;

static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Guessing goes on until this is dropped. Compiles that have begun then still end.
pub struct Guessing(Arc<Guesses>);

struct Guesses {
    wanted: AtomicBool,
    /// An index into the image's kernels.
    next: AtomicUsize,
}

impl Guessing {
    /// Starts on the kernels after the one at `index`, which is about to be compiled as `job`.
    pub fn start(helper: &'static Helper, module: &Arc<Module>, index: usize, job: &Job) -> Self {
        let guesses = Arc::new(Guesses { wanted: AtomicBool::new(true), next: AtomicUsize::new(index + 1) });
        let has_later = module.manifest().is_ok_and(|manifest| index + 1 < manifest.kernels.len());
        let most = if helper.can_cache() && has_later { spare_cores() } else { 0 };
        let take = |threads: usize| (threads < most.min(MAX_THREADS)).then_some(threads + 1);
        while THREADS.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok() {
            let (guesses, module, job) = (Arc::clone(&guesses), Arc::clone(module), job.clone());
            let guess = move || {
                while let Some(job) = guesses.next(&module, &job) {
                    if let Some(time) = helper.prepare(&module, &job) {
                        let name = KernelName(&job.kernel);
                        trace::line(Topic::Compiles, || format!("prepared {name} ahead of need in {time:.1?}"));
                    }
                }
                THREADS.fetch_sub(1, Ordering::Relaxed);
            };
            // A thread that fails to start keeps its place in the count, which ends the guessing.
            _ = system::spawn("anywarp-ahead", guess);
        }
        Self(guesses)
    }
}

impl Drop for Guessing {
    fn drop(&mut self) {
        self.0.wanted.store(false, Ordering::Relaxed);
    }
}

impl Guesses {
    fn next(&self, module: &Module, like: &Job) -> Option<Job> {
        self.wanted.load(Ordering::Relaxed).then_some(())?;
        let kernel = module.manifest().ok()?.kernels.get(self.next.fetch_add(1, Ordering::Relaxed))?;
        let bounds = kernel.max_threads.filter(|_| like.target != Target::CpuRef).map(|threads| [threads, 1, 1]);
        let specialisation =
            Specialisation { block: bounds.or(like.specialisation.block), ..like.specialisation.clone() };
        Some(Job { kernel: kernel.name.clone(), target: like.target.clone(), specialisation })
    }
}

/// Cores that this process may use and that nothing runs on, besides the caller's.
fn spare_cores() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let runnable = load.split([' ', '/']).nth(3).and_then(|count| count.parse::<usize>().ok()).unwrap_or(usize::MAX);
    let others = runnable.saturating_sub(THREADS.load(Ordering::Relaxed)).max(1);
    (allowed - 1).min(system::configuration(libc::_SC_NPROCESSORS_ONLN).saturating_sub(others))
}
