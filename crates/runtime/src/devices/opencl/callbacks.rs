//! Work for the host, in a stream's order.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use super::context::{Context, Queue};
use super::driver::call;
use crate::{ErrorCode, Result, system};

type Step = Box<dyn FnOnce() + Send>;

/// A stream's thread, which starts at its first use and ends with the stream. It waits for markers itself, since a
/// driver promises no time by which it calls back.
#[derive(Default)]
pub struct HostThread(Option<mpsc::Sender<Step>>);

impl HostThread {
    /// Holds up the queue while `work` runs. It may block, and call the driver.
    pub fn enqueue(&mut self, context: &Context, queue: &Queue, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let thread = match &mut self.0 {
            Some(thread) => thread,
            none => {
                let (sender, receiver) = mpsc::channel::<Step>();
                system::spawn("anywarp-callback", move || receiver.iter().for_each(|step| step()))
                    .map_err(|error| ErrorCode::OperatingSystem.because(format!("cannot start a thread: {error}")))?;
                none.insert(sender)
            }
        };
        let (reached, gate) = (queue.marker()?, context.gate()?);
        queue.hold_until(&gate)?;
        let step: Step = Box::new(move || {
            // A failure shows at the program's next wait.
            _ = reached.wait();
            // A panic has been reported by now, and must not hold up the stream for ever.
            _ = catch_unwind(AssertUnwindSafe(work));
            gate.complete();
        });
        thread.send(step).map_err(|_| ErrorCode::OperatingSystem.into())
    }

    /// For work that never blocks, which a driver for the host's processor runs on its own threads.
    pub fn enqueue_brief(
        &mut self,
        context: &Context,
        queue: &Queue,
        work: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        unsafe extern "C" fn run(argument: *mut c_void) {
            // SAFETY: the argument is the driver's copy of the pointer to the box below, and the command runs once.
            unsafe { Box::from_raw(argument.cast::<*mut Step>().read_unaligned())() }
        }
        if !context.device.runs_host_code {
            return self.enqueue(context, queue, work);
        }
        let step = Box::<Step>::into_raw(Box::new(Box::new(work))).cast();
        call!(context.driver, clEnqueueNativeKernel(queue.handle, run, &step, size_of_val(&step), 0, 0, 0, 0, 0, 0))
    }
}
