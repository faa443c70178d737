//! A device's context, and the driver's objects in it, each released when dropped.

use std::time::Duration;

use super::description::Description;
use super::driver::{Driver, Handle, Info, Release, Status, call, create, raw};
use super::exit;
use crate::Result;

const CONTEXT_PLATFORM: usize = 0x1084;
const QUEUE_PROFILING: u64 = 2;
const EVENT_EXECUTION_STATUS: u32 = 0x11D3;
const PROFILING_END: u32 = 0x1283;
const COMPLETE: i32 = 0;
pub const MEM_READ_WRITE: u64 = 1;

pub struct Object {
    pub handle: Handle,
    release: Release,
}

impl Object {
    pub fn new(handle: Handle, release: Release) -> Self {
        Self { handle, release }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        if !exit::has_begun() {
            // SAFETY: this is the one owner of its reference. The driver keeps what queued commands still use.
            _ = unsafe { (self.release)(self.handle) };
        }
    }
}

pub struct Context {
    pub driver: &'static Driver,
    pub device: &'static Description,
    pub handle: Handle,
    _owner: Object,
}

impl Context {
    pub fn new(device: &'static Description) -> Result<Self> {
        let (driver, properties) = (&device.loader.driver, [CONTEXT_PLATFORM, device.platform, 0]);
        let handle = create!(driver, clCreateContext(&properties, 1, &device.id, 0, 0))?;
        Ok(Self { driver, device, handle, _owner: Object::new(handle, driver.clReleaseContext) })
    }

    /// Timing doubles the cost of a small copy, so only a queue that needs it has it.
    pub fn queue(&self, is_timed: bool) -> Result<Queue> {
        let (driver, properties) = (self.driver, if is_timed { QUEUE_PROFILING } else { 0 });
        let handle = create!(driver, clCreateCommandQueue(self.handle, self.device.id, properties))?;
        Ok(Queue {
            driver,
            device: self.device,
            handle,
            is_timed,
            _owner: Object::new(handle, driver.clReleaseCommandQueue),
        })
    }

    /// An event that the host completes, with [`Event::complete`].
    pub fn gate(&self) -> Result<Event> {
        Ok(Event::new(self.driver, create!(self.driver, clCreateUserEvent(self.handle))?))
    }

    /// `host` is the address that `flags` speak of, or 0.
    pub fn buffer(&self, flags: u64, bytes: usize, host: usize) -> Result<Object> {
        let handle = create!(self.driver, clCreateBuffer(self.handle, MEM_READ_WRITE | flags, bytes, host))?;
        Ok(Object::new(handle, self.driver.clReleaseMemObject))
    }
}

/// Runs its commands in order.
pub struct Queue {
    driver: &'static Driver,
    pub device: &'static Description,
    pub handle: Handle,
    pub is_timed: bool,
    _owner: Object,
}

impl Queue {
    /// Completes after all that is queued now. It is sent to the device, so another queue may wait for it.
    pub fn marker(&self) -> Result<Event> {
        let mut handle = 0;
        call!(self.driver, clEnqueueMarkerWithWaitList(self.handle, 0, 0, &mut handle))?;
        let event = Event::new(self.driver, handle);
        self.flush().map(|()| event)
    }

    pub fn hold_until(&self, event: &Event) -> Result<()> {
        call!(self.driver, clEnqueueBarrierWithWaitList(self.handle, 1, &event.owner.handle, 0))
    }

    pub fn flush(&self) -> Result<()> {
        call!(self.driver, clFlush(self.handle))
    }

    pub fn finish(&self) -> Result<()> {
        call!(self.driver, clFinish(self.handle))
    }
}

pub struct Event {
    driver: &'static Driver,
    owner: Object,
}

impl Event {
    fn new(driver: &'static Driver, handle: Handle) -> Self {
        Self { driver, owner: Object::new(handle, driver.clReleaseEvent) }
    }

    /// The error is that of a command that has failed.
    pub fn is_done(&self) -> Result<bool> {
        let status = Info::of(self.driver.clGetEventInfo, self.owner.handle, EVENT_EXECUTION_STATUS).number() as i32;
        Status(status.min(COMPLETE)).check("clWaitForEvents").map(|()| status == COMPLETE)
    }

    pub fn wait(&self) -> Result<()> {
        call!(self.driver, clWaitForEvents(1, &self.owner.handle))
    }

    pub fn complete(&self) {
        // It fails only for an event that is complete already.
        _ = raw!(self.driver, clSetUserEventStatus(self.owner.handle, COMPLETE));
    }

    /// When a command of a timed queue ended, on the device's clock.
    pub fn end(&self) -> Duration {
        let nanoseconds = Info::of(self.driver.clGetEventProfilingInfo, self.owner.handle, PROFILING_END).number();
        Duration::from_nanos(nanoseconds as u64)
    }
}
