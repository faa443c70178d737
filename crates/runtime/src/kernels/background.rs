//! Compiles variants that have earned it, beside the program.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Duration;

use super::variant::Variant;
use crate::system::{self, Unpoisoned};
use crate::trace::{self, Topic};
use crate::{ErrorCode, Result};

/// Each compile is a process with LLVM in it, so this bounds their memory.
const MOST_WORKERS: usize = 6;
/// How long an exit may be put off.
const GRACE: Duration = Duration::from_millis(1500);
/// How long an exit waits for a load, which would crash if the driver were torn down under it.
const LOAD_LIMIT: Duration = Duration::from_secs(20);

struct Queue {
    waiting: VecDeque<Arc<Variant>>,
    running: Vec<Arc<Variant>>,
    workers: usize,
    loads: usize,
    is_exiting: bool,
}

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { waiting: VecDeque::new(), running: Vec::new(), workers: 0, loads: 0, is_exiting: false });
static IDLE: Condvar = Condvar::new();
static PARENT: OnceLock<u32> = OnceLock::new();

/// The exiting thread's destructors run before all that `atexit` holds, even what the driver puts there later.
struct ExitOfMain;

impl Drop for ExitOfMain {
    fn drop(&mut self) {
        finish();
    }
}

pub fn compile(variant: Arc<Variant>) {
    thread_local!(static EXIT_OF_MAIN: ExitOfMain = const { ExitOfMain });
    PARENT.get_or_init(|| {
        system::at_exit(finish);
        std::process::id()
    });
    if system::is_main_thread() {
        _ = EXIT_OF_MAIN.try_with(|_| {});
    }
    // Kernels that run on the host need its cores themselves.
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let most = if variant.leaves_host_idle() { (cores / 2).clamp(1, MOST_WORKERS) } else { 1 };
    let mut queue = QUEUE.lock().unpoisoned();
    if queue.is_exiting {
        return;
    }
    queue.waiting.push_back(variant);
    // Without a thread, the kernel goes on as it is.
    if queue.workers < most && system::spawn("anywarp-compile", work).is_ok() {
        queue.workers += 1;
    }
}

fn work() {
    let mut queue = QUEUE.lock().unpoisoned();
    while let Some(variant) = queue.waiting.pop_front() {
        queue.running.push(Arc::clone(&variant));
        drop(queue);
        if let Err(error) = variant.code() {
            trace::line(Topic::Compiles, || format!("dropped a specialised variant: {error}"));
        }
        QUEUE.lock().unpoisoned().running.retain(|other| !Arc::ptr_eq(other, &variant));
        drop(variant);
        queue = QUEUE.lock().unpoisoned();
    }
    queue.workers -= 1;
    IDLE.notify_all();
}

/// Runs a worker's `load` once the device allows it, unless the program is exiting.
pub fn when_safe<T>(load: impl Fn() -> Result<T>) -> Result<T> {
    loop {
        let mut queue = QUEUE.lock().unpoisoned();
        ErrorCode::CudartUnloading.unless(!queue.is_exiting)?;
        queue.loads += 1;
        drop(queue);
        let loaded = load();
        QUEUE.lock().unpoisoned().loads -= 1;
        IDLE.notify_all();
        match loaded {
            Err(error) if error.code == ErrorCode::NotReady => std::thread::sleep(Duration::from_millis(2)),
            loaded => return loaded,
        }
    }
}

/// A program that is shorter than a compile would never get its result, so a kernel may delay a few exits.
extern "C" fn finish() {
    // In a child made by `fork`, there are no workers and the lock may have no owner.
    if PARENT.get() != Some(&std::process::id()) {
        return;
    }
    let mut queue = QUEUE.lock().unpoisoned();
    let unfinished = queue.running.iter().chain(&queue.waiting);
    if !queue.is_exiting && unfinished.filter(|variant| variant.may_delay_exit()).count() > 0 {
        queue = IDLE.wait_timeout_while(queue, GRACE, |queue| queue.workers > 0).unpoisoned().0;
    }
    queue.is_exiting = true;
    let abandoned = std::mem::take(&mut queue.waiting);
    drop((IDLE.wait_timeout_while(queue, LOAD_LIMIT, |queue| queue.loads > 0), abandoned));
}
