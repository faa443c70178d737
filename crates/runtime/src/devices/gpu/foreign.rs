//! Work that a vendor's libraries queue on a stream while the program captures it, kept as a graph of the driver's.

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
    Ok(executable.transpose()?.map(|executable| Arc::new(Graph { context, executable }) as ForeignWork))
}

pub fn replay(driver: &Entered, work: &ForeignWork, stream: Handle) -> Result<()> {
    let graph: &Graph = work.downcast_ref().ok_or(ErrorCode::InvalidValue)?;
    call!(driver, cuGraphLaunch(graph.executable, stream)).check()
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Some(driver) = self.context.enter_if_alive() {
            // Launches in flight still finish. It fails only after a fault, and a reset then frees the graph.
            let _ = call!(driver, cuGraphExecDestroy(self.executable));
        }
    }
}
