//! The streams that exist, and what a handle means.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::RwLock;

use crate::backend::{Scope, StreamHandle};
use crate::system::Unpoisoned;
use crate::{Device, ErrorCode, Handle, Result, Runtime};

#[derive(Clone, Copy)]
pub struct Stream {
    pub device: &'static Device,
    pub handle: StreamHandle,
    /// Unique in the process, where handles are shared by threads and devices, or used again by a driver.
    pub id: usize,
    pub blocking: bool,
    pub priority: i32,
}

impl Stream {
    /// A stream that the program has no handle for. Its maker destroys it.
    pub(crate) fn unlisted(device: &'static Device) -> Result<Self> {
        let handle = device.backend.create_stream(false, 0)?;
        Ok(Self { device, handle, id: new_id(), blocking: false, priority: 0 })
    }
}

#[derive(Default)]
pub(crate) struct Streams(RwLock<BTreeMap<StreamHandle, Stream>>);

impl Streams {
    pub fn forget(&self, device: &Device) {
        for (handle, _) in self.0.write().unpoisoned().extract_if(.., |_, stream| stream.device == device) {
            _ = device.backend.destroy_stream(handle);
        }
    }
}

/// An id with room below it for a device's ordinal.
fn new_id() -> usize {
    Handle::new().0 << 8
}

impl Runtime {
    pub fn stream(&'static self, handle: StreamHandle) -> Result<Stream> {
        thread_local! {
            static OWN_ID: Cell<usize> = Cell::new(new_id());
        }
        let device = self.current_device()?;
        let id = match handle {
            StreamHandle::LEGACY => 1,
            StreamHandle::PER_THREAD => OWN_ID.get(),
            _ => {
                return Ok(*self.streams.0.read().unpoisoned().get(&handle).ok_or(ErrorCode::InvalidResourceHandle)?);
            }
        };
        Ok(Stream { device, handle, id: id + device.ordinal, blocking: true, priority: 0 })
    }

    pub fn create_stream(&'static self, flags: u32, priority: i32) -> Result<StreamHandle> {
        const NON_BLOCKING: u32 = 1;
        ErrorCode::InvalidValue.unless(flags & !NON_BLOCKING == 0)?;
        let device = self.current_device()?;
        let (least, greatest) = device.backend.priority_range()?;
        let (blocking, priority) = (flags & NON_BLOCKING == 0, priority.clamp(greatest, least));
        let handle = device.backend.create_stream(blocking, priority)?;
        self.streams.0.write().unpoisoned().insert(handle, Stream { device, handle, id: new_id(), blocking, priority });
        Ok(handle)
    }

    pub fn destroy_stream(&self, handle: StreamHandle) -> Result<()> {
        self.check_usable()?;
        let stream = self.streams.0.write().unpoisoned().remove(&handle).ok_or(ErrorCode::InvalidResourceHandle)?;
        self.graphs.abandon_capture(stream);
        stream.device.backend.destroy_stream(handle)
    }

    pub fn synchronize_stream(&self, stream: Stream) -> Result<()> {
        self.graphs.forbid_on_stream(stream)?;
        stream.device.backend.synchronize(Scope::Stream(stream.handle))
    }

    pub fn query_stream(&self, stream: Stream) -> Result<()> {
        self.graphs.forbid_on_stream(stream)?;
        ErrorCode::NotReady.unless(stream.device.backend.is_done(Scope::Stream(stream.handle))?)
    }
}
