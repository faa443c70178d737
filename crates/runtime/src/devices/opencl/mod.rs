//! The devices of any OpenCL driver, from version 1.2 on.

mod build;
mod callbacks;
mod context;
mod credits;
mod description;
mod driver;
mod exit;
mod kernel;
mod memory;
mod reports;
mod session;
mod streams;
mod transfers;

use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use anywarp_image::Target;
use description::{Addressing, Description};
use kernel::Kernel;
use session::{Sequel, Session, TIMED_EVENT};
use streams::Covered;

use crate::backend::{
    Address, Attribute, Backend, Code, EventHandle, LoadRequest, MemoryKind, Scope, StreamHandle, Work,
};
use crate::devices::cpu::LEAST_RESIDENT_BLOCKS;
use crate::events::DISABLE_TIMING;
use crate::system::{self, Unpoisoned};
use crate::{ErrorCode, Handle, Result};

/// They live as long as the process, so that exit can wait for them.
static DEVICES: LazyLock<Result<Vec<Device>, String>> = LazyLock::new(|| {
    let found = description::discover()?.into_iter().enumerate();
    exit::watch();
    Ok(found.map(|(index, description)| Device { index, description, session: Mutex::new(None) }).collect())
});

/// The devices, or why there are none.
pub fn devices() -> Result<Vec<Box<dyn Backend>>, String> {
    Ok(DEVICES.as_ref()?.iter().map(|device| Box::new(device) as Box<dyn Backend>).collect())
}

/// For exit. Writes out what kernels have printed on the devices that have nothing left to do.
fn all_idle() -> bool {
    DEVICES.iter().flatten().all(|device| {
        // Another thread may wait for ever with the lock.
        let Ok(mut session) = device.session.try_lock() else { return false };
        session.as_mut().is_none_or(|session| {
            let is_idle = session.streams.are_done(Covered::All) != Ok(false);
            _ = session.report();
            is_idle
        })
    })
}

struct Device {
    index: usize,
    description: Description,
    session: Mutex<Option<Session>>,
}

impl Device {
    fn with<T>(&'static self, action: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        ErrorCode::CudartUnloading.unless(!exit::has_begun())?;
        match &mut *self.session.lock().unpoisoned() {
            Some(session) => action(session),
            none => action(none.insert(Session::new(&self.description)?)),
        }
    }

    /// For what there is no need of before the first use, or after the driver has gone at exit.
    fn if_started<T>(&self, action: impl FnOnce(&mut Session) -> T) -> Option<T> {
        if exit::has_begun() { None } else { self.session.lock().unpoisoned().as_mut().map(action) }
    }

    /// A program may poll pinned memory rather than wait, so what is lent comes back once the device has stood idle.
    fn watch_lent_memory(&'static self) {
        const PERIOD: Duration = Duration::from_millis(4);
        let watch = move || {
            let mut seen = 0;
            let mut look = |session: &mut Session| {
                let is_quiet = std::mem::replace(&mut seen, session.streams.ticket()) == seen;
                let has_failed = is_quiet
                    && session.streams.are_done(Covered::All) != Ok(false)
                    && session.memory.reclaim(&mut session.streams).is_err();
                session.is_watched = session.memory.is_lent() && !has_failed;
                session.is_watched
            };
            while exit::unless_closed(|| self.if_started(&mut look)) == Some(Some(true)) {
                std::thread::sleep(PERIOD);
            }
        };
        // Without the thread, it still comes back at the next wait.
        _ = system::spawn("anywarp-reclaim", watch);
    }

    fn wait(&'static self, covered: Covered) -> Result<()> {
        let Some(pending) = self.if_started(|session| session.streams.pending(covered)) else { return Ok(()) };
        pending.wait()?;
        self.with(|session| {
            session.streams.note_done(&pending);
            session.settle()
        })
    }
}

impl Backend for &'static Device {
    fn name(&self) -> String {
        self.description.name.clone()
    }

    fn summary(&self) -> Option<String> {
        Some(self.description.summary())
    }

    fn uuid(&self) -> [u8; 16] {
        let digest = blake3::hash(format!("{} {}", self.description.name, self.index).as_bytes());
        *digest.as_bytes().first_chunk().expect("a digest is longer")
    }

    fn total_memory(&self) -> usize {
        self.description.memory_bytes
    }

    fn attribute(&self, attribute: Attribute) -> Result<i32> {
        Ok(self.description.attribute(attribute))
    }

    fn target(&self, _device_debug: bool) -> Target {
        Target::OpenCl(self.description.features)
    }

    fn reset(&self) -> Result<()> {
        *self.session.lock().unpoisoned() = None;
        Ok(())
    }

    fn limit(&self, limit: u32) -> Result<usize> {
        self.with(|session| session.limits.get(limit))
    }

    fn set_limit(&self, limit: u32, value: usize) -> Result<()> {
        self.with(|session| session.limits.set(limit, value, self.description.memory_bytes))
    }

    /// Priorities are hints, which are not taken.
    fn priority_range(&self) -> Result<(i32, i32)> {
        Ok((0, -5))
    }

    fn is_host_memory(&self) -> bool {
        matches!(self.description.addressing, Addressing::System)
    }

    fn free_memory(&self) -> Result<usize> {
        self.with(|session| Ok(session.memory.available()))
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address> {
        let address = self.with(|session| session.memory.allocate(kind, bytes, &mut session.streams))?;
        // SAFETY: the memory stays until it is freed.
        Ok(unsafe { Address::new(address) })
    }

    fn free(&self, kind: MemoryKind, address: Address, bytes: usize) -> Result<()> {
        self.if_started(|session| session.memory.free(kind, address.get(), bytes)).unwrap_or(Ok(()))
    }

    fn register_host(&self, address: Address, bytes: usize, _flags: u32) -> Result<Address> {
        let address = self.with(|session| session.memory.register(address.get(), bytes, &mut session.streams))?;
        // SAFETY: it is the device's name for the registered memory.
        Ok(unsafe { Address::new(address) })
    }

    fn unregister_host(&self, address: Address) -> Result<()> {
        self.if_started(|session| session.memory.unregister(address.get())).unwrap_or(Ok(()))
    }

    fn create_stream(&self, blocking: bool, _priority: i32) -> Result<StreamHandle> {
        let handle = StreamHandle(Handle::new().0);
        self.with(|session| session.streams.create(handle, blocking)).map(|()| handle)
    }

    fn destroy_stream(&self, stream: StreamHandle) -> Result<()> {
        self.if_started(|session| session.streams.destroy(stream));
        Ok(())
    }

    fn create_event(&self, flags: u32) -> Result<EventHandle> {
        Ok(EventHandle(Handle::new().0 | if flags & DISABLE_TIMING == 0 { TIMED_EVENT } else { 0 }))
    }

    fn destroy_event(&self, event: EventHandle) -> Result<()> {
        self.if_started(|session| session.streams.set_record(event, None));
        Ok(())
    }

    fn elapsed_milliseconds(&self, start: EventHandle, end: EventHandle) -> Result<f32> {
        let records = self.with(|session| Ok(session.streams.record(start).zip(session.streams.record(end))))?;
        let (start, end) = records.ok_or(ErrorCode::InvalidResourceHandle)?;
        ErrorCode::NotReady.unless(start.is_done()? && end.is_done()?)?;
        Ok(((end.end().as_secs_f64() - start.end().as_secs_f64()) * 1000.0) as f32)
    }

    fn submit(&self, stream: StreamHandle, work: Work) -> Result<()> {
        let sequel = self.with(|session| {
            let sequel = session.submit(stream, work);
            if session.memory.is_lent() && !std::mem::replace(&mut session.is_watched, true) {
                self.watch_lent_memory();
            }
            sequel
        });
        match sequel? {
            Sequel::Nothing => Ok(()),
            Sequel::Pace(event) => event.wait(),
            Sequel::Wait(covered, movement) => {
                covered.map_or(Ok(()), |covered| self.wait(covered))?;
                movement.inspect(|movement| movement.run_all());
                Ok(())
            }
        }
    }

    fn synchronize(&self, scope: Scope) -> Result<()> {
        match scope {
            Scope::Device => self.wait(Covered::All),
            Scope::Stream(stream) => self.wait(Covered::by(stream)),
            Scope::Event(event) => {
                self.with(|session| Ok(session.streams.record(event)))?.map_or(Ok(()), |marker| marker.wait())?;
                self.with(Session::settle)
            }
        }
    }

    fn is_done(&self, scope: Scope) -> Result<bool> {
        self.with(|session| {
            let is_done = match scope {
                Scope::Device => session.streams.are_done(Covered::All),
                Scope::Stream(stream) => session.streams.are_done(Covered::by(stream)),
                Scope::Event(event) => session.streams.record(event).map_or(Ok(true), |marker| marker.is_done()),
            }?;
            if is_done { session.settle().map(|()| true) } else { Ok(false) }
        })
    }

    fn load(&self, request: &LoadRequest<'_>) -> Result<Arc<dyn Code>> {
        let constants = &Kernel::program(request)?.constants;
        let (context, constants) =
            self.with(|session| Ok((Arc::clone(&session.context), session.constants(constants)?)))?;
        Ok(Arc::new(Kernel::build(context, request, constants)?))
    }

    /// OpenCL does not tell. Threads and shared memory lower the figure for a GPU to about what it holds.
    fn fixed_residency(&self) -> Option<u32> {
        let Description { is_cpu, units, .. } = self.description;
        Some(if is_cpu { LEAST_RESIDENT_BLOCKS.div_ceil(units as u32) } else { 32 })
    }
}
