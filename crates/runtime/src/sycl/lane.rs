//! A stream, with its work numbered, so that one wait settles all that came before.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::node::{Node, Released, Times};
use super::{Error, Result};
use crate::backend::{MemoryKind, Scope};
use crate::events::Mark;
use crate::memory::Owned;
use crate::system::Unpoisoned;
use crate::{Device, Runtime, Stream};

const MOST_SPARE_BLOCKS: usize = 16;

pub(super) struct Lane {
    pub stream: Stream,
    /// Held while work is issued.
    turn: Mutex<Turn>,
    issued: AtomicU64,
    passed: AtomicU64,
    /// From work that was issued after its submission had returned. The next wait reports it.
    failure: Mutex<Option<Error>>,
    /// Scratch memory that only work already in the stream uses.
    spare: Mutex<Vec<Scratch>>,
}

#[derive(Default)]
struct Turn {
    latest: Weak<Node>,
    anchor: Option<Arc<Anchor>>,
}

/// Ties a device's clock to the host's. Devices give times as short floats, so the anchor must be recent.
struct Anchor(Instant, Mark);

pub(super) struct DeviceTimes {
    anchor: Arc<Anchor>,
    marks: [Mark; 2],
}

impl DeviceTimes {
    pub fn start_and_end(&self) -> Result<[Instant; 2]> {
        let Anchor(time, anchor) = &*self.anchor;
        self.marks[1].wait()?;
        let at = |mark: &Mark| -> Result<Instant> {
            Ok(*time + Duration::from_secs_f64(f64::from(mark.milliseconds_since(anchor)?.max(0.0)) / 1000.0))
        };
        Ok([at(&self.marks[0])?, at(&self.marks[1])?])
    }
}

pub(super) struct Scratch {
    pub memory: Owned,
    bytes: usize,
}

impl Lane {
    pub fn new(device: &'static Device) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            stream: Stream::unlisted(device)?,
            turn: Mutex::default(),
            issued: AtomicU64::new(0),
            passed: AtomicU64::new(0),
            failure: Mutex::default(),
            spare: Mutex::default(),
        }))
    }

    /// Has `work` queue the node's commands behind its dependencies, none of which is held.
    pub fn issue(
        self: &Arc<Self>,
        node: &Arc<Node>,
        dependencies: &[Arc<Node>],
        timed: bool,
        work: impl FnOnce(Stream) -> Result<()>,
    ) -> Released {
        let mut turn = self.turn.lock().unpoisoned();
        let outcome = self
            .follow(&turn, dependencies)
            .and_then(|()| if timed { self.time(&mut turn, node, work) } else { work(self.stream) });
        if let Err(error) = outcome {
            self.fail(error);
        }
        turn.latest = Arc::downgrade(node);
        node.set_issued(self.issued.fetch_add(1, Ordering::AcqRel) + 1)
    }

    fn follow(self: &Arc<Self>, turn: &Turn, dependencies: &[Arc<Node>]) -> Result<()> {
        // A wait for the latest event must not take in the work that comes now.
        let is_awaited = |node: &Arc<Node>| node.is_watched.load(Ordering::Relaxed) && !node.precedes(None);
        if let Some(latest) = turn.latest.upgrade().filter(is_awaited) {
            self.mark_for(&latest)?;
        }
        for node in dependencies.iter().filter(|node| !node.precedes(Some(self))) {
            match node.lane.as_ref().filter(|other| other.stream.device == self.stream.device) {
                Some(other) => other.mark_for(node)?.hold_back(self.stream)?,
                None => node.wait()?,
            }
        }
        Ok(())
    }

    fn mark_for<'a>(&self, node: &'a Node) -> Result<&'a Mark> {
        if let Some(mark) = node.mark.get() {
            return Ok(mark);
        }
        let mark = Mark::new(self.stream)?;
        Ok(node.mark.get_or_init(|| mark))
    }

    fn time(&self, turn: &mut Turn, node: &Node, work: impl FnOnce(Stream) -> Result<()>) -> Result<()> {
        let anchor = match turn.anchor.take().filter(|_| !self.is_known_idle()) {
            Some(anchor) => anchor,
            None => Arc::new(Anchor(Instant::now(), Mark::timed(self.stream)?)),
        };
        turn.anchor = Some(Arc::clone(&anchor));
        let start = Mark::timed(self.stream)?;
        work(self.stream)?;
        _ = node.times.set(Times::Device(DeviceTimes { anchor, marks: [start, Mark::timed(self.stream)?] }));
        Ok(())
    }

    fn is_known_idle(&self) -> bool {
        self.has_passed(self.latest_number())
    }

    pub fn latest_number(&self) -> u64 {
        self.issued.load(Ordering::Acquire)
    }

    /// Going by earlier waits alone.
    pub fn has_passed(&self, number: u64) -> bool {
        self.passed.load(Ordering::Acquire) >= number
    }

    /// Without a mark, these two ask about the whole stream. A device that has faulted does no more work.
    pub fn poll(&self, number: u64, mark: Option<&Mark>) -> bool {
        let (scope, reached) = self.goal(number, mark);
        match self.stream.device.backend.is_done(scope) {
            Ok(true) => _ = self.passed.fetch_max(reached, Ordering::AcqRel),
            Ok(false) => {}
            Err(_) => return true,
        }
        self.has_passed(number)
    }

    pub fn wait(&self, number: u64, mark: Option<&Mark>) -> Result<()> {
        if !self.has_passed(number) {
            let (scope, reached) = self.goal(number, mark);
            self.stream.device.backend.synchronize(scope)?;
            self.passed.fetch_max(reached, Ordering::AcqRel);
        }
        self.take_failure()
    }

    fn goal(&self, number: u64, mark: Option<&Mark>) -> (Scope, u64) {
        mark.map_or((Scope::Stream(self.stream.handle), self.latest_number()), |mark| (mark.scope(), number))
    }

    pub fn fail(&self, error: Error) {
        self.failure.lock().unpoisoned().get_or_insert(error);
    }

    pub fn take_failure(&self) -> Result<()> {
        self.failure.lock().unpoisoned().take().map_or(Ok(()), Err)
    }

    pub fn scratch(&self, bytes: usize) -> Result<Scratch> {
        let bytes = bytes.checked_next_power_of_two().unwrap_or(bytes).max(256);
        let mut spare = self.spare.lock().unpoisoned();
        if let Some(index) = spare.iter().position(|block| block.bytes == bytes) {
            return Ok(spare.remove(index));
        }
        drop(spare);
        Ok(Scratch {
            memory: Runtime::get().memory.allocate_owned(self.stream.device, MemoryKind::Device, bytes)?,
            bytes,
        })
    }

    pub fn recycle(&self, blocks: Vec<Scratch>) {
        if !blocks.is_empty() {
            let mut spare = self.spare.lock().unpoisoned();
            spare.splice(..0, blocks);
            spare.truncate(MOST_SPARE_BLOCKS);
        }
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        // This fails only on a device that has faulted.
        _ = self.stream.device.backend.destroy_stream(self.stream.handle);
    }
}
