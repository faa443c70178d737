//! CUDA's streams and events on command queues: one queue for each stream, and markers between them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Weak};

use super::callbacks::HostThread;
use super::context::{Context, Event, Queue};
use crate::backend::{EventHandle, StreamHandle};
use crate::{ErrorCode, Handle, Result};

/// Counts the submissions to a device, so "since then" is a comparison.
type Ticket = u64;

/// Drivers queue without bound, so a thread that is this many submissions ahead of its stream waits.
const MAX_AHEAD: u64 = 1024;

/// A place in a stream.
struct Milestone {
    submissions: u64,
    marker: Arc<Event>,
    /// What the commands before it read.
    _kept: Vec<u8>,
}

pub struct Stream {
    pub queue: Arc<Queue>,
    pub host: HostThread,
    slot: usize,
    blocking: bool,
    /// The stream goes, once idle, when this is dead.
    owner: Weak<()>,
    submissions: u64,
    latest: Ticket,
    /// Its work up to here is known to have ended.
    done: Ticket,
    /// Its work from here on is already ordered after all earlier work that the legacy stream's rule names.
    joined: Ticket,
    milestones: VecDeque<Milestone>,
    /// The marker that was last polled, and the ticket that it covers.
    probe: Option<(Ticket, Event)>,
}

impl Stream {
    /// Whether it is known to have nothing left to do.
    fn is_idle(&self) -> bool {
        self.done == self.latest
    }

    fn poll(&mut self) -> Result<bool> {
        if !self.is_idle() {
            let (ticket, marker) = match self.probe.take() {
                Some((ticket, marker)) if ticket == self.latest => (ticket, marker),
                _ => (self.latest, self.queue.marker()?),
            };
            if marker.is_done()? {
                self.done = ticket;
                self.drop_passed_milestones();
            } else {
                self.probe = Some((ticket, marker));
            }
        }
        Ok(self.is_idle())
    }

    /// Holds on to what the queued commands read, until they have ended.
    pub fn keep(&mut self, bytes: Vec<u8>) -> Result<()> {
        let marker = Arc::new(self.queue.marker()?);
        self.milestones.push_back(Milestone { submissions: self.submissions, marker, _kept: bytes });
        Ok(())
    }

    fn drop_passed_milestones(&mut self) {
        while self.milestones.pop_front_if(|milestone| milestone.marker.is_done() != Ok(false)).is_some() {}
    }

    /// From now on, its markers know their time.
    pub fn start_timing(&mut self, context: &Context) -> Result<()> {
        if !self.queue.is_timed {
            let timed = context.queue(true)?;
            timed.hold_until(&self.queue.marker()?)?;
            self.queue = Arc::new(timed);
        }
        Ok(())
    }

    /// Ends a submission. Returns what the submitting thread should wait for, if it is too far ahead.
    pub fn send(&mut self) -> Result<Option<Arc<Event>>> {
        if self.submissions.is_multiple_of(MAX_AHEAD / 4) {
            self.keep(Vec::new())?;
        }
        self.queue.flush()?;
        self.drop_passed_milestones();
        let oldest = self.milestones.front().filter(|oldest| self.submissions - oldest.submissions > MAX_AHEAD);
        Ok(oldest.map(|oldest| Arc::clone(&oldest.marker)))
    }
}

/// The streams that a wait covers.
#[derive(Clone, Copy)]
pub enum Covered {
    All,
    Blocking,
    One(StreamHandle),
    OneAndLegacy(StreamHandle),
}

impl Covered {
    pub fn by(stream: StreamHandle) -> Self {
        if stream == StreamHandle::LEGACY { Self::Blocking } else { Self::One(resolve(stream).0) }
    }

    fn holds(self, handle: StreamHandle, stream: &Stream) -> bool {
        match self {
            Self::All => true,
            Self::Blocking => stream.blocking,
            Self::One(one) => one == handle,
            Self::OneAndLegacy(one) => one == handle || handle == StreamHandle::LEGACY,
        }
    }
}

/// Work to wait for without the device's lock.
pub struct Pending {
    covered: Covered,
    ticket: Ticket,
    queues: Vec<Arc<Queue>>,
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        self.queues.is_empty()
    }

    pub fn wait(&self) -> Result<()> {
        self.queues.iter().try_for_each(|queue| queue.finish())
    }
}

/// Gives a per-thread stream a handle of its own, and the token that dies with the thread.
fn resolve(handle: StreamHandle) -> (StreamHandle, Weak<()>) {
    thread_local! {
        static OWN: (StreamHandle, Arc<()>) = (StreamHandle(Handle::new().0), Arc::new(()));
    }
    if handle != StreamHandle::PER_THREAD {
        return (handle, Weak::new());
    }
    // A thread's destructors may run after this one's. The legacy stream is ordered with all that the thread queued.
    OWN.try_with(|(own, token)| (*own, Arc::downgrade(token))).unwrap_or((StreamHandle::LEGACY, Weak::new()))
}

pub struct Streams {
    context: Arc<Context>,
    table: BTreeMap<StreamHandle, Stream>,
    /// What keeps each stream that has not been destroyed.
    tokens: BTreeMap<StreamHandle, Arc<()>>,
    /// The latest record of each event that has one.
    records: BTreeMap<EventHandle, Arc<Event>>,
    ticket: Ticket,
}

impl Streams {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        let mut streams =
            Self { context, table: BTreeMap::new(), tokens: BTreeMap::new(), records: BTreeMap::new(), ticket: 0 };
        streams.create(StreamHandle::LEGACY, true).map(|()| streams)
    }

    pub fn create(&mut self, handle: StreamHandle, blocking: bool) -> Result<()> {
        let owner = Arc::downgrade(self.tokens.entry(handle).or_default());
        self.insert(handle, blocking, owner)
    }

    fn insert(&mut self, handle: StreamHandle, blocking: bool, owner: Weak<()>) -> Result<()> {
        self.table.retain(|_, stream| stream.owner.strong_count() > 0 || stream.poll() != Ok(true));
        let (queue, milestones) = (Arc::new(self.context.queue(false)?), VecDeque::new());
        let taken: BTreeSet<usize> = self.table.values().map(|stream| stream.slot).collect();
        let slot = (0..).find(|slot| !taken.contains(slot)).expect("the numbers are endless");
        let stream = Stream {
            queue,
            host: HostThread::default(),
            slot,
            blocking,
            owner,
            submissions: 0,
            latest: 0,
            done: 0,
            joined: 0,
            milestones,
            probe: None,
        };
        self.table.insert(handle, stream);
        Ok(())
    }

    pub fn destroy(&mut self, handle: StreamHandle) {
        self.tokens.remove(&handle);
    }

    /// The streams with work that a submission to `handle` must follow, and that it does not follow yet.
    fn predecessors(&self, handle: StreamHandle) -> impl Iterator<Item = &Stream> {
        let (blocking, joined) = self.table.get(&handle).map_or((true, 0), |stream| (stream.blocking, stream.joined));
        let others = match handle {
            StreamHandle::LEGACY => self.table.range(StreamHandle::PER_THREAD..),
            _ => self.table.range(..StreamHandle::PER_THREAD),
        };
        let others = others.map(|(_, other)| other);
        others.filter(move |other| blocking && other.blocking && !other.is_idle() && other.latest > joined)
    }

    /// Whether work submitted now is known to be able to start at once.
    pub fn is_clear(&self, handle: StreamHandle) -> bool {
        let handle = resolve(handle).0;
        self.table.get(&handle).is_none_or(Stream::is_idle) && self.predecessors(handle).next().is_none()
    }

    /// The streams whose work a submission to this one would follow.
    pub fn ahead_of(&self, handle: StreamHandle) -> Covered {
        match Covered::by(handle) {
            Covered::One(one) if self.table.get(&one).is_none_or(|stream| stream.blocking) => {
                Covered::OneAndLegacy(one)
            }
            covered => covered,
        }
    }

    /// The stream's key in the table. A thread's own is made at its first use.
    fn enter(&mut self, handle: StreamHandle) -> Result<StreamHandle> {
        let (handle, owner) = resolve(handle);
        if owner.strong_count() > 0 && !self.table.contains_key(&handle) {
            self.insert(handle, true, owner)?;
        }
        ErrorCode::InvalidResourceHandle.unless(self.table.contains_key(&handle)).map(|()| handle)
    }

    /// A small number that no other stream has at the same time.
    pub fn slot(&mut self, handle: StreamHandle) -> Result<usize> {
        self.enter(handle).map(|handle| self.table[&handle].slot)
    }

    /// Begins a submission: the stream's next command will wait for all that it must.
    pub fn open(&mut self, handle: StreamHandle) -> Result<&mut Stream> {
        let handle = self.enter(handle)?;
        let earlier: Vec<Event> = self.predecessors(handle).map(|other| other.queue.marker()).collect::<Result<_>>()?;
        let stream = self.table.get_mut(&handle).expect("it has been entered");
        earlier.iter().try_for_each(|marker| stream.queue.hold_until(marker))?;
        self.ticket += 1;
        (stream.latest, stream.joined) = (self.ticket, self.ticket);
        stream.submissions += 1;
        Ok(stream)
    }

    pub fn pending(&self, covered: Covered) -> Pending {
        let busy = self.table.iter().filter(|&(&handle, stream)| covered.holds(handle, stream) && !stream.is_idle());
        Pending { covered, ticket: self.ticket, queues: busy.map(|(_, stream)| Arc::clone(&stream.queue)).collect() }
    }

    /// The wait for `pending` has ended.
    pub fn note_done(&mut self, pending: &Pending) {
        for (_, stream) in self.table.iter_mut().filter(|(handle, stream)| pending.covered.holds(**handle, stream)) {
            stream.done = stream.done.max(stream.latest.min(pending.ticket));
            stream.drop_passed_milestones();
        }
    }

    /// Waits with the device's lock held, so that nothing is queued when it returns.
    pub fn finish_all(&mut self) -> Result<()> {
        let pending = self.pending(Covered::All);
        pending.wait().map(|()| self.note_done(&pending))
    }

    pub fn are_done(&mut self, covered: Covered) -> Result<bool> {
        let mut streams = self.table.iter_mut().filter(|(handle, stream)| covered.holds(**handle, stream));
        streams.try_fold(true, |all, (_, stream)| Ok(stream.poll()? && all))
    }

    /// Changes with each submission.
    pub fn ticket(&self) -> Ticket {
        self.ticket
    }

    pub fn set_record(&mut self, event: EventHandle, marker: Option<Event>) {
        match marker {
            Some(marker) => self.records.insert(event, Arc::new(marker)),
            None => self.records.remove(&event),
        };
    }

    pub fn record(&self, event: EventHandle) -> Option<Arc<Event>> {
        self.records.get(&event).cloned()
    }
}
