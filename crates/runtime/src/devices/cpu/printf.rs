//! `printf` in kernels. As on a GPU, output is held back until the host synchronises.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::check;
use super::runner::{self, Visit};
use super::scheduler::Scheduler;
use crate::devices::printf::{self, Values, expand};
use crate::system::{self, Unpoisoned};

/// Past this size, output is written early where a GPU would lose some.
const HELD_BYTES: usize = 1 << 20;

/// How long exit waits for queued work, which may never end.
const EXIT_GRACE: Duration = Duration::from_millis(500);

static HELD: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static ANY_HELD: AtomicBool = AtomicBool::new(false);

/// Returns the number of arguments, as CUDA's does.
pub unsafe extern "C" fn printf(format: *const c_char, arguments: *const u8) -> i32 {
    runner::with_visit(Visit::require_stack);
    if format.is_null() {
        return -1;
    }
    let mut arguments = Arguments { start: arguments, offset: 0, count: 0 };
    // SAFETY: the kernel answers for its pointers. No lock is held yet, so a bad one faults as the kernel's.
    let text = unsafe { expand(CStr::from_ptr(format.map_addr(check::real_address)).to_bytes(), &mut arguments) };
    let mut held = HELD.lock().unpoisoned();
    held.extend(text);
    ANY_HELD.store(true, Ordering::Release);
    if held.len() > HELD_BYTES {
        write_out(&mut held);
    }
    arguments.count
}

pub fn flush() {
    if ANY_HELD.load(Ordering::Acquire) {
        write_out(&mut HELD.lock().unpoisoned());
    }
}

/// Has the output of kernels that the program never waits for written at exit, as NVIDIA's runtime does.
pub fn flush_at_exit(scheduler: &'static Scheduler) {
    static OWNER: OnceLock<(u32, &'static Scheduler)> = OnceLock::new();
    extern "C" fn finish() {
        let Some((_, scheduler)) = OWNER.get().filter(|owner| owner.0 == std::process::id()) else { return };
        let start = Instant::now();
        while !scheduler.is_surely_idle() && start.elapsed() < EXIT_GRACE {
            std::thread::sleep(Duration::from_micros(200));
        }
        if let Ok(mut held) = HELD.try_lock() {
            write_out(&mut held);
        }
    }
    if OWNER.set((std::process::id(), scheduler)).is_ok() {
        system::at_exit(finish);
    }
}

fn write_out(held: &mut Vec<u8>) {
    printf::write_out(held);
    held.clear();
    ANY_HELD.store(false, Ordering::Release);
}

/// Values at their natural alignment, which match the format that they are used with.
struct Arguments {
    start: *const u8,
    offset: usize,
    count: i32,
}

impl Values for Arguments {
    fn are_absent(&self) -> bool {
        self.start.is_null()
    }

    fn next<const N: usize>(&mut self) -> [u8; N] {
        let offset = self.offset.next_multiple_of(N);
        (self.offset, self.count) = (offset + N, self.count + 1);
        // SAFETY: the kernel answers for its arguments.
        unsafe { self.start.wrapping_add(offset).cast::<[u8; N]>().read() }
    }

    fn string(&mut self) -> *const c_char {
        check::real_address(usize::from_ne_bytes(self.next())) as *const c_char
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_read_at_their_natural_alignment() {
        #[repr(C)]
        struct Values(i32, f64, i32, i32, i64, *const c_char, i32);
        let values = Values(-7, 2.5, 5, 255, 1 << 40, c"text".as_ptr(), 65);
        let mut arguments = Arguments { start: (&raw const values).cast(), offset: 0, count: 0 };
        // SAFETY: the values match the format.
        let text = unsafe { expand(b"%d %6.2lf|%-*x|%zu %.3s %c 100%% %n %", &mut arguments) };
        assert_eq!(String::from_utf8(text).unwrap(), "-7   2.50|ff   |1099511627776 tex A 100% %n %");
        assert_eq!(arguments.count, 7);
    }
}
