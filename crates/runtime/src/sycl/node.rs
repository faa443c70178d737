//! Commands as others wait for them.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Instant;

use super::Result;
use super::lane::{DeviceTimes, Lane};
use crate::events::Mark;
use crate::spin::spin_until;
use crate::system::Unpoisoned;

#[derive(Default)]
pub(super) struct Node {
    /// Where the work goes. The host's own has none.
    pub lane: Option<Arc<Lane>>,
    /// A place in the lane at or after the work. It is made only when needed, since it costs as much as a launch.
    pub mark: OnceLock<Mark>,
    /// The program holds an event for it.
    pub is_watched: AtomicBool,
    pub times: OnceLock<Times>,
    state: Mutex<State>,
    changed: Condvar,
}

pub(super) enum Times {
    Host([Instant; 2]),
    Device(DeviceTimes),
}

enum State {
    Held {
        waiters: Released,
        sleepers: bool,
    },
    /// It has this number in its lane. The host's own work is over by then.
    Issued(u64),
}

impl Default for State {
    fn default() -> Self {
        Self::Held { waiters: Vec::new(), sleepers: false }
    }
}

/// Work that starts when the last of its dependencies is no longer held.
pub(super) struct Waiter {
    remaining: AtomicUsize,
    start: Mutex<Option<Start>>,
}

type Start = Box<dyn FnOnce() -> Released + Send>;

/// Those who have one dependency fewer. They go to [`release`], which unlike recursion can follow a chain of any length.
pub(super) type Released = Vec<Arc<Waiter>>;

impl Node {
    pub fn new(lane: Option<Arc<Lane>>) -> Arc<Self> {
        Arc::new(Self { lane, ..Self::default() })
    }

    #[must_use]
    pub fn set_issued(&self, number: u64) -> Released {
        let before = mem::replace(&mut *self.state.lock().unpoisoned(), State::Issued(number));
        let State::Held { waiters, sleepers } = before else { unreachable!("a node is issued once") };
        if sleepers {
            self.changed.notify_all();
        }
        waiters
    }

    /// Ends the host's own work.
    pub fn finish(&self) {
        release(self.set_issued(0));
    }

    fn number(&self) -> Option<u64> {
        match *self.state.lock().unpoisoned() {
            State::Issued(number) => Some(number),
            State::Held { .. } => None,
        }
    }

    pub fn is_held(&self) -> bool {
        self.number().is_none()
    }

    /// Whether anything that `lane` gets from now on is sure to come later. It asks no device.
    pub fn precedes(&self, lane: Option<&Arc<Lane>>) -> bool {
        self.number().is_some_and(|number| {
            self.lane.as_ref().is_none_or(|own| own.has_passed(number) || lane.is_some_and(|it| Arc::ptr_eq(it, own)))
        })
    }

    pub fn is_complete(&self) -> bool {
        self.number().is_some_and(|number| self.lane.as_ref().is_none_or(|lane| lane.poll(number, self.mark.get())))
    }

    pub fn wait_until_issued(&self) -> u64 {
        spin_until(|| !self.is_held());
        let mut state = self.state.lock().unpoisoned();
        loop {
            match &mut *state {
                State::Issued(number) => return *number,
                State::Held { sleepers, .. } => *sleepers = true,
            }
            state = self.changed.wait(state).unpoisoned();
        }
    }

    pub fn wait(&self) -> Result<()> {
        let number = self.wait_until_issued();
        self.lane.as_ref().map_or(Ok(()), |lane| lane.wait(number, self.mark.get()))
    }
}

/// Calls `start` with the dependencies once none is held, on the thread that issues the last of them.
pub(super) fn after(dependencies: Vec<Arc<Node>>, start: impl FnOnce(&[Arc<Node>]) -> Released + Send + 'static) {
    if !dependencies.iter().any(|node| node.is_held()) {
        return release(start(&dependencies));
    }
    let all = dependencies.clone();
    let start: Start = Box::new(move || start(&all));
    let waiter = Arc::new(Waiter { remaining: AtomicUsize::new(1), start: Mutex::new(Some(start)) });
    for node in dependencies {
        if let State::Held { waiters, .. } = &mut *node.state.lock().unpoisoned() {
            waiter.remaining.fetch_add(1, Ordering::AcqRel);
            waiters.push(Arc::clone(&waiter));
        }
    }
    release(vec![waiter]);
}

fn release(released: Released) {
    let mut pending = VecDeque::from(released);
    while let Some(waiter) = pending.pop_front() {
        if waiter.remaining.fetch_sub(1, Ordering::AcqRel) == 1 {
            let start = waiter.start.lock().unpoisoned().take();
            pending.extend(start.into_iter().flat_map(|start| start()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follower(dependencies: &[&Arc<Node>]) -> Arc<Node> {
        let node = Node::new(None);
        let own = Arc::clone(&node);
        after(dependencies.iter().copied().cloned().collect(), move |_| own.set_issued(0));
        node
    }

    #[test]
    fn a_node_is_held_until_its_last_dependency_ends() {
        let [first, second] = [None, None].map(Node::new);
        let both = follower(&[&first, &second, &first]);
        first.finish();
        assert!(both.is_held());
        second.finish();
        assert!(both.is_complete() && follower(&[&both]).is_complete());
    }

    #[test]
    fn a_long_chain_needs_no_deep_stack() {
        let first = Node::new(None);
        let last = (0..100_000).fold(Arc::clone(&first), |previous, _| follower(&[&previous]));
        assert!(last.is_held());
        first.finish();
        assert!(last.is_complete());
    }
}
