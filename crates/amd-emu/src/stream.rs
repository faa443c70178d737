//! Streams. Each has a thread, so the host, copies and the kernels of different streams all overlap.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::thread;
use std::time::Instant;

/// Gets the time at which some work was finished.
pub type Completion = Arc<OnceLock<Instant>>;

type Job = Box<dyn FnOnce() + Send>;

pub struct Stream {
    jobs: Sender<Job>,
    /// Whether it and the legacy stream wait for each other.
    blocking: bool,
    latest: Mutex<Option<Completion>>,
}

/// All that is queued and may be unfinished, with whether its stream is a blocking one.
static PENDING: Mutex<Vec<(Completion, bool)>> = Mutex::new(Vec::new());

pub static LEGACY: LazyLock<Arc<Stream>> = LazyLock::new(|| Stream::new(true));

thread_local! {
    pub static PER_THREAD: Arc<Stream> = Stream::new(true);
}

impl Stream {
    pub fn new(blocking: bool) -> Arc<Self> {
        let (jobs, queue) = mpsc::channel::<Job>();
        thread::spawn(move || {
            if panic::catch_unwind(AssertUnwindSafe(|| queue.into_iter().for_each(|job| job()))).is_err() {
                crate::stop(&anyhow::anyhow!("the emulator itself failed"));
            }
        });
        Arc::new(Self { jobs, blocking, latest: Mutex::default() })
    }

    pub fn submit(&self, work: impl FnOnce() + Send + 'static) -> Completion {
        let mut pending = PENDING.lock().unwrap();
        pending.retain(|(completion, _)| completion.get().is_none());
        let mut earlier = self.outstanding_among(&pending);
        if self.blocking {
            earlier.extend(LEGACY.latest.lock().unwrap().clone());
        }
        let completion = Completion::default();
        // Only the last of each stream needs waiting for.
        if let Some(before) = self.latest.lock().unwrap().replace(completion.clone()) {
            pending.retain(|(other, _)| !Arc::ptr_eq(other, &before));
        }
        pending.push((completion.clone(), self.blocking));
        let finished = completion.clone();
        let job = move || {
            wait_for(earlier);
            work();
            finished.get_or_init(Instant::now);
        };
        self.jobs.send(Box::new(job)).expect("the thread outlives its stream");
        completion
    }

    /// What a host thread that synchronises with this stream waits for.
    pub fn outstanding(&self) -> Vec<Completion> {
        self.outstanding_among(&PENDING.lock().unwrap())
    }

    fn outstanding_among(&self, pending: &[(Completion, bool)]) -> Vec<Completion> {
        match std::ptr::eq(self, &**LEGACY) {
            true => {
                pending.iter().filter(|(_, blocking)| *blocking).map(|(completion, _)| completion.clone()).collect()
            }
            false => self.latest.lock().unwrap().iter().cloned().collect(),
        }
    }
}

pub fn wait_for(completions: impl IntoIterator<Item = Completion>) {
    completions.into_iter().for_each(|completion| _ = completion.wait());
}

pub fn wait_for_all() {
    let pending = PENDING.lock().unwrap().clone();
    wait_for(pending.into_iter().map(|(completion, _)| completion));
}
