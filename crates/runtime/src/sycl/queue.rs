//! Queues, and the events of their commands.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use super::lane::Lane;
use super::node::{Node, Times};
use super::{Errc, Result};
use crate::Device;
use crate::system::Unpoisoned;

/// Even a queue that is not in order has one stream: its commands overtake only those that wait for the host.
#[derive(Clone)]
pub struct Queue {
    pub(super) lane: Arc<Lane>,
    pub(super) is_profiled: bool,
    is_in_order: bool,
    history: Arc<Mutex<History>>,
}

#[derive(Default)]
struct History {
    /// Every command that may still be held, and the latest.
    recent: VecDeque<Arc<Node>>,
    /// What all later commands wait for.
    barrier: Option<Arc<Node>>,
}

impl Queue {
    pub fn new(device: &'static Device, is_in_order: bool, is_profiled: bool) -> Result<Self> {
        LazyLock::force(&EPOCH);
        Ok(Self { lane: Lane::new(device)?, is_profiled, is_in_order, history: Arc::default() })
    }

    pub(super) fn device(&self) -> &'static Device {
        self.lane.stream.device
    }

    /// Adds a command, and what the queue makes it depend on.
    pub(super) fn admit(&self, node: &Arc<Node>, is_barrier: bool, dependencies: &mut Vec<Arc<Node>>) {
        let mut history = self.history.lock().unpoisoned();
        dependencies.extend(history.barrier.clone());
        if is_barrier {
            dependencies.extend(history.recent.iter().cloned());
        }
        if is_barrier || self.is_in_order {
            history.barrier = Some(Arc::clone(node));
        }
        while history.recent.front().is_some_and(|oldest| !oldest.is_held()) {
            history.recent.pop_front();
        }
        history.recent.push_back(Arc::clone(node));
    }

    fn recent(&self) -> VecDeque<Arc<Node>> {
        self.history.lock().unpoisoned().recent.clone()
    }

    pub fn wait(&self) -> Result<()> {
        self.recent().iter().for_each(|node| _ = node.wait_until_issued());
        self.lane.wait(self.lane.latest_number(), None)
    }

    pub fn is_empty(&self) -> bool {
        !self.recent().iter().any(|node| node.is_held()) && self.lane.poll(self.lane.latest_number(), None)
    }
}

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

pub struct Event {
    pub(super) node: Arc<Node>,
    /// Kept by a queue that profiles.
    submitted: Option<Instant>,
}

impl Event {
    pub(super) fn new(node: &Arc<Node>, queue: &Queue) -> Self {
        node.is_watched.store(true, Ordering::Relaxed);
        Self { node: Arc::clone(node), submitted: queue.is_profiled.then(Instant::now) }
    }

    pub fn wait(&self) -> Result<()> {
        self.node.wait()
    }

    pub fn is_complete(&self) -> bool {
        self.node.is_complete()
    }

    /// In nanoseconds: `moment` 0 is the command's submission, 1 its start and 2 its end. The last two wait for it.
    pub fn time(&self, moment: usize) -> Result<u64> {
        let without_profiling = || Errc::Invalid.because("the queue lacks property::queue::enable_profiling");
        let mut time = self.submitted.ok_or_else(without_profiling)?;
        if let Some(index) = moment.checked_sub(1) {
            self.wait()?;
            time = time.max(match self.node.times.get() {
                Some(Times::Host(times)) => times[index],
                Some(Times::Device(times)) => times.start_and_end()?[index],
                None => return Err(Errc::Runtime.because("the command failed, so it has no times")),
            });
        }
        Ok(time.duration_since(*EPOCH).as_nanos() as u64)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.node.is_watched.store(false, Ordering::Relaxed);
    }
}
