//! Keeps each loaded kernel's copies of `__constant__` variables equal to their storage.
//!
//! A constant bank belongs to one module, and each variant of each kernel is a module. So a write to a variable is
//! repeated on its copies, in the same stream. Once the program has a variable's address, a kernel or a library may
//! write to it unseen, and its copies are refreshed before each launch that reads them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::context::Entered;
use super::driver::{Handle, call, fetch};
use super::foreign;
use crate::{ErrorCode, Result};

const EVENT_WITHOUT_TIMING: u32 = 2;

#[derive(Default)]
pub struct ConstantCopies(RwLock<State>);

#[derive(Default)]
struct State {
    storage: Vec<Range<usize>>,
    copies: Vec<ConstantCopy>,
    /// An event after each write that may not have been made yet, for new copies to wait for.
    writes: VecDeque<Handle>,
    /// The storage of variables whose address the program has taken.
    exposed: Vec<usize>,
}

#[derive(Clone, PartialEq)]
pub struct ConstantCopy {
    pub storage: Range<usize>,
    pub address: usize,
}

impl ConstantCopy {
    /// Copies whatever part of the storage lies in `written`.
    fn refresh(&self, driver: &Entered, written: &Range<usize>, stream: Handle) -> Result<()> {
        let part = self.storage.start.max(written.start)..self.storage.end.min(written.end);
        if part.is_empty() {
            return Ok(());
        }
        let destination = self.address + (part.start - self.storage.start);
        driver.vendor.copy(destination, part.start, part.len(), stream)
    }
}

impl ConstantCopies {
    fn read(&self) -> RwLockReadGuard<'_, State> {
        self.0.read().expect("no holder panics")
    }

    fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.0.write().expect("no holder panics")
    }

    pub fn declare(&self, storage: Range<usize>) {
        self.write().storage.push(storage);
    }

    /// Fills new copies. Until [`Self::forget`], they follow their storage.
    pub fn adopt(&self, driver: &Entered, copies: &[ConstantCopy]) -> Result<()> {
        if copies.is_empty() {
            return Ok(());
        }
        let mut state = self.write();
        driver.aside(|stream| {
            state.writes.iter().try_for_each(|&write| call!(driver, cuStreamWaitEvent(stream, write, 0)).check())?;
            copies.iter().try_for_each(|copy| copy.refresh(driver, &copy.storage, stream))
        })?;
        state.copies.extend_from_slice(copies);
        Ok(())
    }

    pub fn forget(&self, copies: &[ConstantCopy]) {
        self.write().copies.retain(|copy| !copies.contains(copy));
    }

    /// Whether it is a constant that was not exposed before.
    pub fn expose(&self, storage: usize) -> bool {
        let mut state = self.write();
        let is_news = state.storage.iter().any(|it| it.start == storage) && !state.exposed.contains(&storage);
        state.exposed.extend(is_news.then_some(storage));
        is_news
    }

    /// Call this once a write to any memory is queued.
    pub fn after_write(&self, driver: &Entered, written: Range<usize>, stream: Handle) -> Result<()> {
        if !self.read().storage.iter().any(|storage| storage.start < written.end && written.start < storage.end) {
            return Ok(());
        }
        // Later copies would miss the write.
        ErrorCode::NotSupported.unless(!foreign::is_recording())?;
        let mut state = self.write();
        state.copies.iter().try_for_each(|copy| copy.refresh(driver, &written, stream))?;
        while let Some(&oldest) = state.writes.front()
            && call!(driver, cuEventQuery(oldest)).check().is_ok()
        {
            state.writes.pop_front();
            call!(driver, cuEventDestroy_v2(oldest)).check()?;
        }
        let event = fetch!(driver, cuEventCreate(EVENT_WITHOUT_TIMING))?;
        state.writes.push_back(event);
        call!(driver, cuEventRecord(event, stream)).check()
    }

    pub fn before_launch(&self, driver: &Entered, copies: &[ConstantCopy], stream: Handle) -> Result<()> {
        let mut exposed = copies.iter().filter(|copy| self.read().exposed.contains(&copy.storage.start));
        exposed.try_for_each(|copy| copy.refresh(driver, &copy.storage, stream))
    }
}
