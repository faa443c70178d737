//! What kernels have printed, and whether one has faulted.

use std::sync::{Arc, Mutex};

use super::context::Queue;
use super::memory::site::Site;
use crate::devices::services::Log;
use crate::system::Unpoisoned;
use crate::{Error, ErrorCode, Result};

/// It has a lock of its own, because the thread that holds the device's may be waiting for a host callback.
#[derive(Default)]
pub struct Reports(Mutex<State>);

#[derive(Default)]
struct State {
    source: Option<Source>,
    /// A kernel that may report has been queued since the device was last seen idle.
    is_expecting: bool,
    fault: Option<ErrorCode>,
}

pub struct Source {
    pub log: Log,
    pub site: Site,
    pub queue: Arc<Queue>,
}

impl Reports {
    pub fn open(&self, source: Source) {
        self.0.lock().unpoisoned().source = Some(source);
    }

    /// The block has moved with the pool.
    pub fn relocate(&self, site: Site) {
        self.0.lock().unpoisoned().source.iter_mut().for_each(|source| source.site = site.clone());
    }

    pub fn expect(&self) {
        self.0.lock().unpoisoned().is_expecting = true;
    }

    /// Writes out what has been printed. The error is a fault, with its cause the first time.
    pub fn drain(&self, is_idle: bool) -> Result<()> {
        let state = &mut *self.0.lock().unpoisoned();
        let drained = match &mut state.source {
            Some(Source { log, site, queue }) if state.is_expecting && state.fault.is_none() => {
                log.drain(&|offset, bytes| site.offset(offset).read(queue, bytes))
            }
            _ => return state.fault.map_or(Ok(()), |code| Err(Error::from(code))),
        };
        state.is_expecting = !is_idle;
        drained.inspect_err(|error| state.fault = Some(error.code))
    }
}
