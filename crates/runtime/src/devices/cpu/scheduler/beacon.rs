//! Tells spinning threads that there is news.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::spin::spin_until;

/// A counter to spin on. Its alignment keeps it away from data that others write.
#[derive(Default)]
#[repr(align(128))]
pub struct Beacon(AtomicU64);

impl Beacon {
    pub fn count(&self) -> u64 {
        self.0.load(Ordering::Acquire)
    }

    pub fn advance(&self) {
        self.0.fetch_add(1, Ordering::Release);
    }

    /// Returns when the counter moves, or after a moment.
    pub fn spin(&self, seen: u64) {
        spin_until(|| self.count() != seen);
    }
}
