//! Graphs of the driver's: of what vendor libraries queue on a stream that the program captures, and of our own work.

use std::cell::Cell;
use std::sync::Arc;

use super::context::{Context, Entered};
use super::driver::{Handle, call, fetch};
use crate::backend::ForeignWork;
use crate::{ErrorCode, Result};

/// The core enforces the mode that the program chose.
const CAPTURE_RELAXED: u32 = 2;

struct Graph {
    context: Arc<Context>,
    executable: Handle,
    may_wait: bool,
}

pub fn begin(driver: &Entered, stream: Handle) -> Result<()> {
    call!(driver, cuStreamBeginCapture_v2(stream, CAPTURE_RELAXED)).check()
}

pub fn end(context: Arc<Context>, stream: Handle) -> Result<Option<ForeignWork>> {
    let (driver, mut graph, mut nodes) = (context.enter()?, 0, 0);
    call!(driver, cuStreamEndCapture(stream, &mut graph)).check()?;
    let counted = call!(driver, cuGraphGetNodes(graph, 0, &mut nodes)).check();
    let executable = (nodes > 0).then(|| fetch!(driver, cuGraphInstantiateWithFlags(graph, 0)));
    call!(driver, cuGraphDestroy(graph)).check().and(counted)?;
    Ok(executable
        .transpose()?
        .map(|executable| Arc::new(Graph { context, executable, may_wait: MAY_WAIT.take() }) as ForeignWork))
}

thread_local! {
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    static MAY_WAIT: Cell<bool> = const { Cell::new(false) };
}

/// A kernel that is being recorded may wait for another.
pub fn note_waiter() {
    MAY_WAIT.set(true);
}

/// Whether this thread's work is being kept by [`record`].
pub fn is_recording() -> bool {
    IS_RECORDING.get()
}

pub fn record(context: Arc<Context>, submit: &dyn Fn(Handle) -> Result<()>) -> Result<Option<ForeignWork>> {
    let (driver, mut work) = (context.enter()?, None);
    driver.aside(|stream| {
        begin(&driver, stream)?;
        IS_RECORDING.set(true);
        let submitted = submit(stream);
        IS_RECORDING.set(false);
        work = end(context, stream)?;
        submitted
    })?;
    Ok(work)
}

pub fn replay(driver: &Entered, work: &ForeignWork, stream: Handle) -> Result<()> {
    let graph: &Graph = work.downcast_ref().ok_or(ErrorCode::InvalidValue)?;
    let launch = || call!(driver, cuGraphLaunch(graph.executable, stream)).check();
    if graph.may_wait { graph.context.waiters.launch(driver, stream, launch) } else { launch() }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Some(driver) = self.context.enter_if_alive() {
            // Launches in flight still finish. It fails only after a fault, and a reset then frees the graph.
            let _ = call!(driver, cuGraphExecDestroy(self.executable));
        }
    }
}
