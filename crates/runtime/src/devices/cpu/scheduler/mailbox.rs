//! How a worker is given a task without taking the scheduler's lock, which many workers at once would queue for.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};

use crate::devices::cpu::task::Task;
use crate::spin::spin_until;

/// Values that no task's address can have.
const EMPTY: *mut Task = ptr::null_mut();
const ASLEEP: *mut Task = ptr::without_provenance_mut(1);
const LOOK: *mut Task = ptr::without_provenance_mut(2);

pub enum Letter {
    Task(Arc<Task>),
    /// Some task is short of threads.
    Look,
}

/// Holds one letter, and a new one replaces it. Its alignment keeps it away from data that others write.
#[derive(Default)]
#[repr(align(128))]
pub struct Mailbox {
    slot: AtomicPtr<Task>,
    owner: OnceLock<Thread>,
}

impl Mailbox {
    /// Returns the letter that the slot held, or whether the owner was asleep.
    fn exchange(&self, new: *mut Task) -> Result<Letter, bool> {
        match self.slot.swap(new, Ordering::AcqRel) {
            old if old == LOOK => Ok(Letter::Look),
            old if old == EMPTY || old == ASLEEP => Err(old == ASLEEP),
            // SAFETY: any other value comes from `Arc::into_raw` in `post`, and the swap has made it ours alone.
            task => Ok(Letter::Task(unsafe { Arc::from_raw(task) })),
        }
    }

    pub fn post(&self, letter: Letter) {
        let new = match letter {
            Letter::Task(task) => Arc::into_raw(task).cast_mut(),
            Letter::Look => LOOK,
        };
        if let Err(true) = self.exchange(new) {
            self.owner.get().expect("the owner is known before it sleeps").unpark();
        }
    }

    /// Only one thread, the owner, ever calls this.
    pub fn receive(&self) -> Letter {
        self.owner.get_or_init(thread::current);
        let holds = |value: *mut Task| self.slot.load(Ordering::Acquire) == value;
        if !spin_until(|| !holds(EMPTY)) {
            _ = self.slot.compare_exchange(EMPTY, ASLEEP, Ordering::AcqRel, Ordering::Acquire);
            while holds(ASLEEP) {
                thread::park();
            }
        }
        self.exchange(EMPTY).unwrap_or_else(|_| unreachable!("only the owner empties the slot"))
    }
}
