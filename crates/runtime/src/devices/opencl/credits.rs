//! Tells the variants that launches would gain from how long those took. Timing each launch would double its cost, so
//! the launches between two waits share that time equally.

use std::sync::Arc;
use std::time::Instant;

use crate::backend::Tuning;

/// A program that never waits is paced by the device all the same.
const MOST_LAUNCHES: usize = 256;

#[derive(Default)]
pub struct Credits {
    launches: Vec<Arc<dyn Tuning>>,
    first: Option<Instant>,
}

impl Credits {
    pub fn add(&mut self, launch: Arc<dyn Tuning>) {
        self.first.get_or_insert_with(Instant::now);
        self.launches.push(launch);
        if self.launches.len() == MOST_LAUNCHES {
            self.pay();
        }
    }

    pub fn pay(&mut self) {
        if let Some(first) = self.first.take() {
            let share = first.elapsed() / self.launches.len() as u32;
            self.launches.drain(..).for_each(|launch| launch.record(share));
        }
    }
}
