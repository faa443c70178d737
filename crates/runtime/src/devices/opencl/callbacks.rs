//! Work for the host, in a stream's order.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, mpsc};

use super::context::{Context, Queue};
use super::driver::call;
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

/// For work that never blocks, which a driver for the host's processor runs on its own threads.
pub fn enqueue_brief(context: &Context, queue: &Queue, work: impl FnOnce() + Send + 'static) -> Result<()> {
    unsafe extern "C" fn run(argument: *mut c_void) {
        // SAFETY: the argument is the driver's copy of the pointer to the box below, and the command runs once.
        unsafe { Box::from_raw(argument.cast::<*mut Step>().read_unaligned())() }
    }
    if !context.device.runs_host_code {
        return enqueue(context, queue, work);
    }
    let step = Box::<Step>::into_raw(Box::new(Box::new(work))).cast();
    call!(context.driver, clEnqueueNativeKernel(queue.handle, run, &step, size_of_val(&step), 0, 0, 0, 0, 0, 0))
}
