//! Waiting for a moment without the cost of a sleep.

use std::time::{Duration, Instant};

/// How long a thread with nothing to do looks for more before it sleeps.
const SPIN: Duration = Duration::from_micros(100);

/// Returns whether `is_over` came true within [`SPIN`].
pub fn spin_until(is_over: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..64 {
            if is_over() {
                return true;
            }
            std::hint::spin_loop();
        }
        match start.get_or_insert_with(Instant::now).elapsed() {
            waited if waited > SPIN => return false,
            // The thread that would end the wait may be waiting for this core.
            waited if waited > SPIN / 10 => std::thread::yield_now(),
            _ => {}
        }
    }
}
