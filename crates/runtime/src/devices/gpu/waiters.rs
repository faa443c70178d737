//! Knows whether a kernel that may wait for another is still running.
//!
//! The driver lets running kernels end before it loads code, and holds up launches meanwhile. If one of those is what
//! the running kernel waits for, nothing ever ends.

use std::sync::{Mutex, MutexGuard};

use super::context::Entered;
use super::driver::{Handle, call, fetch};
use crate::Result;
use crate::backend::StreamHandle;
use crate::system::Unpoisoned;

const EVENT_WITHOUT_TIMING: u32 = 2;
/// Beyond this many, finished launches are looked for at each new one.
const MOST_KEPT: usize = 16;

#[derive(Default)]
pub struct Waiters(Mutex<Running>);

/// An event after each such launch, with its stream. While this is locked, none starts.
#[derive(Default)]
pub struct Running(Vec<(Handle, Handle)>);

impl Waiters {
    pub fn lock(&self) -> MutexGuard<'_, Running> {
        self.0.lock().unpoisoned()
    }

    /// Takes the lock's holder for a load in the background, during which none runs.
    pub fn try_is_any(&self, driver: &Entered) -> bool {
        self.0.try_lock().is_ok_and(|mut running| running.is_any(driver))
    }

    /// Makes a launch that may wait.
    pub fn launch(&self, driver: &Entered, stream: Handle, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut running = self.lock();
        launch()?;
        if running.0.len() > MOST_KEPT {
            running.is_any(driver);
        }
        // One handle names every thread's own stream, so its event cannot be recorded anew.
        let is_shared = stream == driver.vendor.stream(StreamHandle::PER_THREAD);
        let event = match running.0.iter().find(|(other, _)| *other == stream && !is_shared) {
            Some(&(_, event)) => event,
            None => fetch!(driver, cuEventCreate(EVENT_WITHOUT_TIMING)).inspect(|&it| running.0.push((stream, it)))?,
        };
        call!(driver, cuEventRecord(event, stream)).check()
    }
}

impl Running {
    pub fn is_any(&mut self, driver: &Entered) -> bool {
        // After a fault nothing runs, and a reset frees the event.
        let has_ended = |&mut (_, event): &mut (Handle, Handle)| call!(driver, cuEventQuery(event)).done() != Ok(false);
        self.0.extract_if(.., has_ended).for_each(|(_, event)| _ = call!(driver, cuEventDestroy_v2(event)));
        !self.0.is_empty()
    }
}
