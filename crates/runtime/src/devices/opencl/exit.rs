//! The end of the process. A driver's static destructors take its compiler and its threads' data away, so builds and
//! queued work must end first, and no call may follow them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, RwLock};
use std::time::{Duration, Instant};

use crate::system::{self, Unpoisoned};
use crate::{ErrorCode, Result};

/// How long exit waits for queued work, which may never end.
const GRACE: Duration = Duration::from_millis(2000);

static OWNER: OnceLock<u32> = OnceLock::new();
static BEGUN: AtomicBool = AtomicBool::new(false);
/// Work that exit must wait for holds it for reading.
static CLOSED: RwLock<bool> = RwLock::new(false);

/// Call once the drivers are loaded: handlers run last first, so ours then runs before theirs.
pub fn watch() {
    extern "C" fn leave() {
        wind_down();
        BEGUN.store(true, Ordering::Relaxed);
    }
    if OWNER.set(std::process::id()).is_ok() {
        system::at_exit(leave);
    }
}

/// The driver may be gone.
pub fn has_begun() -> bool {
    BEGUN.load(Ordering::Relaxed)
}

/// Exit waits for `work`. Once it has begun, the runtime's own threads do no more.
pub fn unless_closed<T>(work: impl FnOnce() -> T) -> Option<T> {
    let closed = CLOSED.read().unpoisoned();
    (!(*closed && system::is_own_thread())).then(work)
}

/// Runs the driver's compiler, which makes statics as it goes.
pub fn while_building<T>(build: impl FnOnce() -> Result<T>) -> Result<T> {
    let built = unless_closed(build).ok_or(ErrorCode::CudartUnloading)?;
    system::at_exit(wind_down);
    built
}

extern "C" fn wind_down() {
    static START: OnceLock<Instant> = OnceLock::new();
    // In a child made by `fork`, the threads that would end the work are absent.
    if OWNER.get() == Some(&std::process::id()) {
        *CLOSED.write().unpoisoned() = true;
        let start = START.get_or_init(Instant::now);
        while !super::all_idle() && start.elapsed() < GRACE {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}
