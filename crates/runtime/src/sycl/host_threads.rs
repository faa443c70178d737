//! Threads for host tasks. A task may block on another, so each gets a thread at once.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::{Errc, Result};
use crate::spin::spin_until;
use crate::system::{self, Unpoisoned};

const IDLE_LIFETIME: Duration = Duration::from_secs(2);

type Task = Box<dyn FnOnce() + Send>;

struct Pool {
    tasks: VecDeque<Task>,
    /// Threads that wait for a task, less the tasks that wait for them.
    idle: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { tasks: VecDeque::new(), idle: 0 });
static ADDED: Condvar = Condvar::new();

pub fn run(task: impl FnOnce() + Send + 'static) -> Result<()> {
    let mut pool = POOL.lock().unpoisoned();
    match pool.idle.checked_sub(1) {
        Some(idle) => pool.idle = idle,
        None => system::spawn("anywarp-host-task", serve)
            .map_err(|error| Errc::Runtime.because(format!("cannot start a thread for a host task: {error}")))?,
    }
    pool.tasks.push_back(Box::new(task));
    ADDED.notify_one();
    Ok(())
}

fn serve() {
    loop {
        spin_until(|| POOL.try_lock().is_ok_and(|pool| !pool.tasks.is_empty()));
        let pool = POOL.lock().unpoisoned();
        let mut pool = ADDED.wait_timeout_while(pool, IDLE_LIFETIME, |pool| pool.tasks.is_empty()).unpoisoned().0;
        let Some(task) = pool.tasks.pop_front() else {
            pool.idle -= 1;
            return;
        };
        drop(pool);
        task();
        POOL.lock().unpoisoned().idle += 1;
    }
}
