//! A device's primary context, which vendor libraries in the same process share.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};

use super::constants::ConstantCopies;
use super::driver::{Driver, Handle, call, fetch};
use super::services::Services;
use super::vendor::Vendor;
use super::waiters::Waiters;
use crate::Result;
use crate::backend::Scope;

/// The context from its first use until the device is reset.
pub struct Context {
    vendor: &'static dyn Vendor,
    device: i32,
    pub handle: Handle,
    pub constants: ConstantCopies,
    pub waiters: Waiters,
    pub services: Option<Services>,
    /// False after a reset, which destroys every module and event.
    alive: AtomicBool,
}

/// While this lives, the context is the calling thread's current one.
pub struct Entered {
    pub vendor: &'static dyn Vendor,
    /// Another context, which the program expects to find again.
    displaced: Option<Handle>,
}

impl Context {
    pub fn retain(vendor: &'static dyn Vendor, device: i32) -> Result<Self> {
        let handle = vendor.retain_context(device)?;
        let (constants, services) = (ConstantCopies::default(), (!vendor.has_services()).then(Services::default));
        let context = Self {
            vendor,
            device,
            handle,
            constants,
            waiters: Waiters::default(),
            services,
            alive: AtomicBool::new(true),
        };
        if let Some(services) = &context.services {
            services.start(&context.enter()?)?;
        }
        Ok(context)
    }

    pub fn enter(&self) -> Result<Entered> {
        let current = self.vendor.current_context()?;
        if current != self.handle {
            self.make_current()?;
        }
        Ok(Entered { vendor: self.vendor, displaced: (current != 0 && current != self.handle).then_some(current) })
    }

    /// For releasing what the context owns, unless it is gone.
    pub fn enter_if_alive(&self) -> Option<Entered> {
        self.alive.load(Ordering::Acquire).then(|| self.enter().ok()).flatten()
    }

    pub fn make_current(&self) -> Result<()> {
        self.vendor.set_context(self.handle)
    }

    /// Runs a wait or a query of `scope`, which says whether its work is done.
    pub fn observe(&self, scope: Scope, wait: impl FnOnce(&Entered) -> Result<bool>) -> Result<bool> {
        let driver = self.enter()?;
        match &self.services {
            Some(services) => services.after(&driver, scope, || wait(&driver)),
            None => wait(&driver),
        }
    }

    pub fn reset(&self) -> Result<()> {
        if let Some((services, driver)) = self.services.as_ref().and_then(|it| Some((it, self.enter_if_alive()?))) {
            services.release(&driver);
        }
        self.alive.store(false, Ordering::Release);
        self.vendor.reset_context(self.device)
    }
}

impl Entered {
    /// Queues work on a stream of its own and waits for it, so as not to wait for the program's or spoil a capture.
    pub fn aside(&self, queue: impl FnOnce(Handle) -> Result<()>) -> Result<()> {
        const NON_BLOCKING: u32 = 1;
        let stream = fetch!(self, cuStreamCreateWithPriority(NON_BLOCKING, 0))?;
        let queued = queue(stream);
        let finished = call!(self, cuStreamSynchronize(stream));
        let destroyed = call!(self, cuStreamDestroy_v2(stream));
        queued.and(finished.check()).and(destroyed.check())
    }
}

impl Deref for Entered {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        self.vendor.driver()
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        if let Some(displaced) = self.displaced {
            // It fails only if that context has been destroyed meanwhile.
            let _ = self.vendor.set_context(displaced);
        }
    }
}
