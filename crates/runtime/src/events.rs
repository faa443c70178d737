//! The program's events, and those that the runtime uses to order its own work.

use std::collections::BTreeMap;
use std::sync::{Mutex, RwLock};

use crate::backend::{EventHandle, Scope, SharedHandle, Work};
use crate::graphs::CapturePoint;
use crate::system::Unpoisoned;
use crate::{Command, Device, ErrorCode, Result, Runtime, Stream};

pub(crate) const DISABLE_TIMING: u32 = 2;
pub(crate) const INTERPROCESS: u32 = 4;

#[derive(Clone)]
struct Event {
    device: &'static Device,
    flags: u32,
    /// Set while the latest record is one that a capture took.
    captured: Option<CapturePoint>,
}

#[derive(Default)]
pub(crate) struct Events(RwLock<BTreeMap<EventHandle, Event>>);

impl Events {
    fn get(&self, handle: EventHandle) -> Result<Event> {
        Ok(self.0.read().unpoisoned().get(&handle).ok_or(ErrorCode::InvalidResourceHandle)?.clone())
    }

    pub fn forget(&self, device: &Device) {
        for (handle, _) in self.0.write().unpoisoned().extract_if(.., |_, event| event.device == device) {
            _ = device.backend.destroy_event(handle);
        }
    }
}

impl Runtime {
    pub fn create_event(&'static self, flags: u32) -> Result<EventHandle> {
        ErrorCode::InvalidValue.unless(flags < 8 && (flags & INTERPROCESS == 0 || flags & DISABLE_TIMING != 0))?;
        let device = self.current_device()?;
        let handle = device.backend.create_event(flags)?;
        self.events.0.write().unpoisoned().insert(handle, Event { device, flags, captured: None });
        Ok(handle)
    }

    pub fn export_event(&self, handle: EventHandle) -> Result<SharedHandle> {
        let event = self.observable_event(handle)?;
        ErrorCode::InvalidResourceHandle.unless(event.flags & INTERPROCESS != 0)?;
        event.device.backend.export_event(handle)
    }

    pub fn open_event(&'static self, shared: &SharedHandle) -> Result<EventHandle> {
        let (device, flags) = (self.current_device()?, INTERPROCESS | DISABLE_TIMING);
        let handle = device.backend.open_event(shared)?;
        self.events.0.write().unpoisoned().insert(handle, Event { device, flags, captured: None });
        Ok(handle)
    }

    pub fn destroy_event(&self, handle: EventHandle) -> Result<()> {
        self.check_usable()?;
        let event = self.events.0.write().unpoisoned().remove(&handle).ok_or(ErrorCode::InvalidResourceHandle)?;
        event.device.backend.destroy_event(handle)
    }

    pub fn check_event(&self, handle: EventHandle) -> Result<()> {
        self.events.get(handle).map(drop)
    }

    /// In a capture, an `external` record becomes a node, and any other only marks a place to wait for.
    pub fn record_event(&'static self, handle: EventHandle, stream: Stream, external: bool) -> Result<()> {
        let event = self.events.get(handle)?;
        ErrorCode::InvalidResourceHandle.unless(event.device == stream.device)?;
        let captured = if external { None } else { self.graphs.capture_point(stream)? };
        if captured.is_none() {
            self.enqueue(stream, Command::Record(handle))?;
        }
        if captured.is_some() || event.captured.is_some() {
            self.events.0.write().unpoisoned().entry(handle).and_modify(|event| event.captured = captured);
        }
        Ok(())
    }

    pub fn wait_for_event(&'static self, stream: Stream, handle: EventHandle, external: bool) -> Result<()> {
        match self.events.get(handle)?.captured {
            Some(point) if !external => self.graphs.join(stream, &point),
            _ if !external && self.graphs.capture_point(stream)?.is_some() => {
                // An event that has nothing left to wait for adds no dependency.
                let is_done = self.query_event(handle).is_ok();
                if is_done { Ok(()) } else { self.graphs.refuse(stream, ErrorCode::StreamCaptureIsolation) }
            }
            _ => self.enqueue(stream, Command::Wait(handle)),
        }
    }

    fn observable_event(&self, handle: EventHandle) -> Result<Event> {
        self.check_usable()?;
        let event = self.events.get(handle)?;
        ErrorCode::CapturedEvent.unless(event.captured.is_none())?;
        Ok(event)
    }

    pub fn query_event(&self, handle: EventHandle) -> Result<()> {
        ErrorCode::NotReady.unless(self.observable_event(handle)?.device.backend.is_done(Scope::Event(handle))?)
    }

    pub fn synchronize_event(&self, handle: EventHandle) -> Result<()> {
        self.observable_event(handle)?.device.backend.synchronize(Scope::Event(handle))
    }

    pub fn elapsed_milliseconds(&self, start: EventHandle, end: EventHandle) -> Result<f32> {
        let (first, last) = (self.observable_event(start)?, self.observable_event(end)?);
        let are_timed = (first.flags | last.flags) & DISABLE_TIMING == 0;
        ErrorCode::InvalidResourceHandle.unless(are_timed && first.device == last.device)?;
        first.device.backend.elapsed_milliseconds(start, end)
    }
}

/// A place in a stream, for the runtime's own use.
pub(crate) struct Mark {
    stream: Stream,
    event: EventHandle,
}

impl Mark {
    pub fn new(stream: Stream) -> Result<Self> {
        Self::with_flags(stream, DISABLE_TIMING)
    }

    pub fn timed(stream: Stream) -> Result<Self> {
        Self::with_flags(stream, 0)
    }

    fn with_flags(stream: Stream, flags: u32) -> Result<Self> {
        let mark = Self { stream, event: stream.device.backend.create_event(flags)? };
        stream.device.backend.submit(stream.handle, Work::Record(mark.event))?;
        Ok(mark)
    }

    pub fn scope(&self) -> Scope {
        Scope::Event(self.event)
    }

    pub fn is_passed(&self) -> bool {
        self.stream.device.backend.is_done(self.scope()) == Ok(true)
    }

    pub fn wait(&self) -> Result<()> {
        self.stream.device.backend.synchronize(self.scope())
    }

    /// Makes later work on `stream` wait for the mark.
    pub fn hold_back(&self, stream: Stream) -> Result<()> {
        stream.device.backend.submit(stream.handle, Work::Wait(self.event))
    }

    /// Both marks are timed, and passed.
    pub fn milliseconds_since(&self, earlier: &Self) -> Result<f32> {
        self.stream.device.backend.elapsed_milliseconds(earlier.event, self.event)
    }

    /// Whether work queued on `stream` now is sure to run after the mark.
    pub fn precedes(&self, stream: Stream) -> bool {
        self.stream.id == stream.id || self.is_passed()
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        // This fails only on a device that has faulted, whose reset releases the event.
        _ = self.stream.device.backend.destroy_event(self.event);
    }
}

/// Makes pieces of work take turns, whichever streams they are on.
#[derive(Default)]
pub(crate) struct Fence(Mutex<Option<Mark>>);

impl Fence {
    pub fn take_turn(&self, stream: Stream, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut last = self.0.lock().unpoisoned();
        match &*last {
            Some(mark) if mark.stream.id == stream.id => {
                work()?;
                stream.device.backend.submit(stream.handle, Work::Record(mark.event))
            }
            earlier => {
                if let Some(mark) = earlier {
                    mark.hold_back(stream)?;
                }
                work()?;
                *last = Some(Mark::new(stream)?);
                Ok(())
            }
        }
    }

    pub fn forget(&self) {
        *self.0.lock().unpoisoned() = None;
    }
}
