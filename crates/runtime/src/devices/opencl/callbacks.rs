//! Work for the host, in a stream's order.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, mpsc};

use super::context::{Context, Queue};
use crate::{ErrorCode, Result, system};

type Step = Box<dyn FnOnce() + Send>;

/// Holds up the queue while `work` runs on a thread of ours, where it may block and call the driver.
pub fn enqueue(context: &Context, queue: &Queue, work: impl FnOnce() + Send + 'static) -> Result<()> {
    static THREAD: LazyLock<Result<mpsc::Sender<Step>>> = LazyLock::new(|| {
        let (sender, receiver) = mpsc::channel::<Step>();
        let started = system::spawn("anywarp-callback", move || receiver.iter().for_each(|step| step()));
        started
            .map(|()| sender)
            .map_err(|error| ErrorCode::OperatingSystem.because(format!("cannot start a thread: {error}")))
    });
    let (thread, reached, gate) = (THREAD.clone()?, queue.marker()?, context.gate()?);
    queue.hold_until(&gate)?;
    let step: Step = Box::new(move || {
        // A panic has been reported by now, and must not hold up the stream for ever.
        _ = catch_unwind(AssertUnwindSafe(work));
        gate.complete();
    });
    reached.then(move || _ = thread.send(step))
}
