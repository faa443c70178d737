//! Runs work side by side, on as many cores as make's jobserver grants, or else on all.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};
use std::{panic, thread};

use jobserver::{Acquired, Client};

/// Leave to run one more task than the one that every process may run.
enum Token {
    FromMake { _held: Acquired },
    Own,
}

static MAKE: LazyLock<Option<Client>> = LazyLock::new(|| {
    // SAFETY: the descriptors that MAKEFLAGS names are checked to be pipes, and nothing else here uses them.
    unsafe { Client::from_env_ext(true) }.client.ok()
});

/// One more task than there are cores may run, so that three passes share two cores evenly.
static SPARE: LazyLock<AtomicUsize> =
    LazyLock::new(|| AtomicUsize::new(thread::available_parallelism().map_or(1, NonZero::get)));

/// Call this before any file is opened. make closes its descriptors for most commands but still names them, and a pipe
/// of ours could take their numbers.
pub fn join_make() {
    LazyLock::force(&MAKE);
}

impl Token {
    fn take() -> Option<Self> {
        match MAKE.as_ref().map(Client::try_acquire) {
            Some(Ok(token)) => token.map(|_held| Self::FromMake { _held }),
            _ => {
                let taken = SPARE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |spare| spare.checked_sub(1));
                taken.ok().map(|_| Self::Own)
            }
        }
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        if let Self::Own = self {
            SPARE.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// The result of `run` for each task, in order.
pub fn all<T: Sync, R: Send>(tasks: &[T], run: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (taken, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let next = || Some(taken.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < tasks.len());
    let perform = |index: usize| {
        let result = run(&tasks[index]);
        results.lock().expect("no holder panics").push((index, result));
    };
    thread::scope(|scope| {
        let mut workers = Vec::new();
        while let Some(own) = next() {
            while let Some(token) = Token::take()
                && let Some(first) = next()
            {
                workers.push(scope.spawn(move || {
                    let _token = token;
                    std::iter::once(first).chain(std::iter::from_fn(next)).for_each(perform);
                }));
            }
            perform(own);
        }
        workers.into_iter().for_each(|worker| worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
    });
    let mut results = results.into_inner().expect("no holder panics");
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
