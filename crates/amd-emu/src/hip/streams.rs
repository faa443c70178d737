//! Streams, events and callbacks.

use std::sync::{Arc, Mutex};

use super::{Error, Handle, Out, Outcome, give, require};
use crate::stream::{Completion, LEGACY, PER_THREAD, Stream, wait_for};

const NON_BLOCKING: u32 = 1;
const DISABLE_TIMING: u32 = 2;

impl Handle {
    pub(super) fn stream(self) -> Outcome<Arc<Stream>> {
        match self.0 {
            0 | 1 => Ok(LEGACY.clone()),
            // A thread that is ending has lost its own.
            2 => Ok(PER_THREAD.try_with(Arc::clone).unwrap_or_else(|_| LEGACY.clone())),
            _ => self.get(),
        }
    }

    fn latest_record(self) -> Outcome<Option<Completion>> {
        Ok(self.get::<Event>()?.latest.lock().unwrap().clone())
    }
}

struct Event {
    is_timed: bool,
    latest: Mutex<Option<Completion>>,
}

/// anywarp captures only to catch the work of vendor libraries. None runs here, so every graph is empty.
struct EmptyGraph;

type Callback = extern "C" fn(Handle, u32, usize);

fn are_done(completions: impl IntoIterator<Item = Completion>) -> Outcome {
    require(completions.into_iter().all(|completion| completion.get().is_some()), Error::NotReady)
}

entries! {
    fn hipStreamCreateWithPriority(stream: Out<'_, Handle>, flags: u32, _: i32) {
        require(flags <= NON_BLOCKING, Error::InvalidValue)?;
        give(stream, Handle::new(Stream::new(flags != NON_BLOCKING)))
    }

    fn hipStreamDestroy(stream: Handle) { stream.release::<Stream>() }
    fn hipStreamSynchronize(stream: Handle) { stream.stream().map(|stream| wait_for(stream.outstanding())) }
    fn hipStreamQuery(stream: Handle) { are_done(stream.stream()?.outstanding()) }

    fn hipStreamWaitEvent(stream: Handle, event: Handle, _: u32) {
        let record = event.latest_record()?;
        stream.stream().map(|stream| _ = stream.submit(|| wait_for(record)))
    }

    fn hipStreamAddCallback(handle: Handle, callback: Option<Callback>, data: usize, flags: u32) {
        let callback = callback.filter(|_| flags == 0).ok_or(Error::InvalidValue)?;
        handle.stream().map(|stream| _ = stream.submit(move || callback(handle, 0, data)))
    }

    fn hipStreamBeginCapture(stream: Handle, _: u32) { stream.stream().map(|_| ()) }
    fn hipStreamEndCapture(_: Handle, graph: Out<'_, Handle>) { give(graph, Handle::new(Arc::new(EmptyGraph))) }

    fn hipGraphGetNodes(graph: Handle, _: usize, count: Out<'_, usize>) {
        graph.get::<EmptyGraph>().and(give(count, 0))
    }

    fn hipGraphDestroy(graph: Handle) { graph.release::<EmptyGraph>() }

    fn hipEventCreateWithFlags(event: Out<'_, Handle>, flags: u32) {
        give(event, Handle::new(Arc::new(Event { is_timed: flags & DISABLE_TIMING == 0, latest: Mutex::default() })))
    }

    fn hipEventDestroy(event: Handle) { event.release::<Event>() }
    fn hipEventSynchronize(event: Handle) { event.latest_record().map(wait_for) }
    fn hipEventQuery(event: Handle) { are_done(event.latest_record()?) }

    fn hipEventRecord(event: Handle, stream: Handle) {
        *event.get::<Event>()?.latest.lock().unwrap() = Some(stream.stream()?.submit(|| {}));
        Ok(())
    }

    fn hipEventElapsedTime(milliseconds: Out<'_, f32>, start: Handle, end: Handle) {
        let record = |event: Handle| {
            require(event.get::<Event>()?.is_timed, Error::InvalidHandle)?;
            event.latest_record()?.ok_or(Error::InvalidHandle)
        };
        let (start, end) = (record(start)?, record(end)?);
        let (&start, &end) = start.get().zip(end.get()).ok_or(Error::NotReady)?;
        give(milliseconds, ((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1000.0)
    }
}
