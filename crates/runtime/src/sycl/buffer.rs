//! Buffers: where their contents are, and which commands must wait for which.
//!
//! A device always works on a copy of the program's own memory, as a GPU would. A buffer is cut into segments where its
//! sub-buffers start and end, and each segment knows which replicas are current. All this is settled at submission.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::lane::Lane;
use super::movement::{self, Block};
use super::node::{self, Node};
use super::{Result, devices, usm};
use crate::backend::{Address, MemoryKind};
use crate::memory::Owned;
use crate::system::Unpoisoned;
use crate::{Device, Runtime};

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Access {
    pub writes: bool,
    /// The old contents are not wanted.
    pub discards: bool,
    pub on_host: bool,
}

/// A whole buffer, or a sub-buffer.
#[derive(Clone)]
pub struct Buffer {
    storage: Arc<Storage>,
    range: Range<usize>,
}

struct Storage {
    bytes: usize,
    /// The program's memory, which is then the host's replica.
    given: Option<Address>,
    /// By device ordinal, or `None` for the host's.
    allocations: Mutex<BTreeMap<Option<usize>, Owned>>,
    segments: Mutex<Vec<Segment>>,
    is_written: AtomicBool,
}

#[derive(Clone)]
struct Segment {
    range: Range<usize>,
    current: Vec<Replica>,
    /// Those whom the next writer waits for.
    users: Vec<Arc<Node>>,
}

/// Memory that can hold the whole buffer.
#[derive(Clone)]
struct Home {
    start: Address,
    /// Of the device that has it, unless it is the host's.
    lane: Option<Arc<Lane>>,
}

#[derive(Clone)]
struct Replica {
    home: Home,
    /// Whom a reader waits for.
    filled_by: Option<Arc<Node>>,
}

pub(super) struct Requirement {
    buffer: Buffer,
    access: Access,
    home: Home,
}

/// Copies that bring replicas up to date. They start when the plan is complete, since one may block.
#[derive(Default)]
pub(super) struct Plan {
    transfers: Vec<Transfer>,
    pub dependencies: Vec<Arc<Node>>,
}

struct Transfer {
    node: Arc<Node>,
    after: Option<Arc<Node>>,
    to: Block,
    from: Block,
    /// Keeps the memory.
    storage: Arc<Storage>,
}

/// Held while a command takes its place among those of its buffers and its queue, so that all agree on one order.
pub(super) fn planning() -> MutexGuard<'static, ()> {
    static PLANNING: Mutex<()> = Mutex::new(());
    PLANNING.lock().unpoisoned()
}

impl Buffer {
    pub fn new(bytes: usize, given: Option<Address>) -> Self {
        let current = given.map(|start| Replica { home: Home { start, lane: None }, filled_by: None });
        let segments =
            Mutex::new(vec![Segment { range: 0..bytes, current: current.into_iter().collect(), users: Vec::new() }]);
        let storage = Storage { bytes, given, allocations: Mutex::default(), segments, is_written: false.into() };
        Self { storage: Arc::new(storage), range: 0..bytes }
    }

    pub fn part(&self, offset: usize, bytes: usize) -> Self {
        let range = self.range.start + offset..self.range.start + offset + bytes;
        let _planning = planning();
        let mut segments = self.storage.segments.lock().unpoisoned();
        for cut in [range.start, range.end] {
            if let Some(index) = segments.iter().position(|it| it.range.start < cut && cut < it.range.end) {
                let mut upper = segments[index].clone();
                (segments[index].range.end, upper.range.start) = (cut, cut);
                segments.insert(index + 1, upper);
            }
        }
        Self { storage: Arc::clone(&self.storage), range }
    }

    pub fn is_written(&self) -> bool {
        self.storage.is_written.load(Ordering::Relaxed)
    }

    pub fn host_address(&self) -> Result<Address> {
        Ok(self.storage.home(None)?.start.offset(self.range.start))
    }

    /// Waits until the host may use the contents, and keeps commands from them until the result is dropped.
    pub fn access_on_host(&self, access: Access) -> Result<HostAccess> {
        let requirement = self.require(access, None)?;
        let (node, mut plan) = (Node::new(None), Plan::default());
        let planning = planning();
        let planned = plan.add(&[requirement], &node);
        drop(planning);
        let (granted, dependencies) = (HostAccess(node), plan.start());
        planned?;
        dependencies.iter().try_for_each(|node| node.wait()).map(|()| granted)
    }

    /// Waits for every command that uses the buffer.
    pub fn wait(&self) -> Result<()> {
        let mut users = Vec::new();
        self.each_segment(|segment| users.extend_from_slice(&segment.users));
        users.iter().try_for_each(|node| node.wait())
    }

    pub(super) fn require(&self, access: Access, lane: Option<&Arc<Lane>>) -> Result<Requirement> {
        let home = self.storage.home(lane.filter(|_| !access.on_host))?;
        Ok(Requirement { buffer: self.clone(), access, home })
    }

    fn each_segment(&self, action: impl FnMut(&mut Segment)) {
        let is_inside = |it: &&mut Segment| it.range.start < self.range.end && self.range.start < it.range.end;
        self.storage.segments.lock().unpoisoned().iter_mut().filter(is_inside).for_each(action);
    }
}

impl Storage {
    fn home(&self, lane: Option<&Arc<Lane>>) -> Result<Home> {
        let shares_hosts = |device: &Device| self.given.is_none() && device.backend.is_host_memory();
        let lane = lane.filter(|lane| !shares_hosts(lane.stream.device)).cloned();
        let (device, kind) = match (&lane, self.given) {
            (None, Some(start)) => return Ok(Home { start, lane }),
            (None, None) => (devices::get(0)?, MemoryKind::Pinned),
            (Some(lane), _) => (lane.stream.device, MemoryKind::Device),
        };
        let start = match self.allocations.lock().unpoisoned().entry(lane.as_ref().map(|_| device.ordinal)) {
            Entry::Occupied(entry) => entry.get().address(),
            Entry::Vacant(entry) => entry.insert(usm::obtain(device, kind, self.bytes)?).address(),
        };
        Ok(Home { start, lane })
    }
}

impl Requirement {
    pub fn address(&self) -> Address {
        self.home.start.offset(self.buffer.range.start)
    }

    pub fn bytes(&self) -> usize {
        self.buffer.range.len()
    }

    pub fn on_host(&self) -> Result<Self> {
        self.buffer.require(self.access, None)
    }
}

impl Plan {
    /// Makes `node` the latest user of what it requires. The plan must be started even if this fails.
    pub fn add(&mut self, requirements: &[Requirement], node: &Arc<Node>) -> Result<()> {
        // One command may require a buffer twice, and must not wait for itself.
        let mut outcome = Ok(());
        for Requirement { buffer, access, home } in requirements {
            buffer.each_segment(|segment| {
                if !access.discards && outcome.is_ok() {
                    outcome = self.fetch(&buffer.storage, segment, home).map(|it| self.dependencies.extend(it));
                }
                if access.writes {
                    self.dependencies.extend_from_slice(&segment.users);
                }
            });
        }
        outcome?;
        for Requirement { buffer, access, home } in requirements {
            buffer.storage.is_written.fetch_or(access.writes, Ordering::Relaxed);
            buffer.each_segment(|segment| {
                if access.writes {
                    segment.current = vec![Replica { home: home.clone(), filled_by: Some(Arc::clone(node)) }];
                    segment.users.clear();
                }
                segment.add_user(node);
            });
        }
        Ok(())
    }

    /// Gives `home` a current replica, and returns whom a reader there waits for.
    fn fetch(&mut self, storage: &Arc<Storage>, segment: &mut Segment, home: &Home) -> Result<Option<Arc<Node>>> {
        if let Some(replica) = segment.current.iter().find(|replica| replica.home.start == home.start) {
            return Ok(replica.filled_by.clone());
        }
        let Some(first) = segment.current.first().cloned() else { return Ok(None) };
        // Devices of two kinds cannot reach each other.
        let source = if home.lane.is_some() {
            let host = storage.home(None)?;
            Replica { filled_by: self.fetch(storage, segment, &host)?, home: host }
        } else {
            first
        };
        let node = Node::new(home.lane.clone().or(source.home.lane));
        let [to, from] = [home.start, source.home.start]
            .map(|start| Block::linear(start.offset(segment.range.start), segment.range.len()));
        let (after, storage) = (source.filled_by, Arc::clone(storage));
        self.transfers.push(Transfer { node: Arc::clone(&node), after, to, from, storage });
        segment.add_user(&node);
        segment.current.push(Replica { home: home.clone(), filled_by: Some(Arc::clone(&node)) });
        Ok(Some(node))
    }

    /// Returns the command's dependencies.
    pub fn start(self) -> Vec<Arc<Node>> {
        for Transfer { node, after, to, from, storage } in self.transfers {
            node::after(after.into_iter().collect(), move |dependencies| {
                let (lane, _storage) = (node.lane.as_ref().expect("one end of a transfer is a device"), storage);
                lane.issue(&node, dependencies, false, |stream| {
                    Ok(Runtime::get().enqueue(stream, movement::copy(to, from)?)?)
                })
            });
        }
        self.dependencies
    }
}

impl Segment {
    fn add_user(&mut self, node: &Arc<Node>) {
        self.users.retain(|user| !user.precedes(node.lane.as_ref()) && !Arc::ptr_eq(user, node));
        self.users.push(Arc::clone(node));
    }
}

pub struct HostAccess(Arc<Node>);

impl Drop for HostAccess {
    fn drop(&mut self) {
        self.0.finish();
    }
}
