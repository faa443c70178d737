//! GPUs, through NVIDIA's driver or AMD's HIP, which mirrors it. Addresses, streams and events are the vendor's own, in
//! the primary context, so programs can hand them to the vendor's libraries.

mod constants;
mod contest;
mod context;
pub mod driver;
mod foreign;
mod launch;
mod memory;
pub mod module;
mod services;
mod trials;
mod vendor;
mod waiters;

use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use anywarp_image::Target;
use context::{Context, Entered};
use driver::{call, fetch};
use module::Module;
pub use vendor::Vendor;

use crate::backend::{
    Address, Attribute, Backend, Code, EventHandle, ForeignWork, Hint, HostWork, LoadRequest, MemoryKind, Plane,
    SamplerHandle, Scope, SharedHandle, StreamHandle, Work,
};
use crate::{ErrorCode, Result, settings, system};

/// The driver's name for the host, where a device is expected.
const HOST: i32 = -1;

/// The GPUs, or why there are none. `library` names the vendor's for the user.
pub fn devices(vendor: impl Vendor + 'static, library: &str) -> Result<Vec<Box<dyn Backend>>, String> {
    let vendor: &'static dyn Vendor = Box::leak(Box::new(vendor));
    let broken = |error: crate::Error| format!("{library} cannot describe its GPUs: {error}");
    let form = settings::variable("ANYWARP_FORM").map(|value| {
        value
            .parse()
            .map_err(|_| format!("ANYWARP_FORM is `{value}`, and must be a number, such as 0 for the plain form"))
    });
    let form = form.transpose()?;
    let gpus = (0..fetch!(vendor.driver(), cuDeviceGetCount()).map_err(broken)?)
        .map(|ordinal| Gpu::new(vendor, ordinal, form));
    let gpus: &'static [Gpu] = gpus.collect::<Result<Vec<_>>>().map_err(broken)?.leak();
    if gpus.is_empty() {
        return Err(format!("{library} finds no GPU"));
    }
    Ok(gpus.iter().map(|gpu| Box::new(Device { vendor, gpu, all: gpus }) as Box<dyn Backend>).collect())
}

pub struct Gpu {
    id: i32,
    name: String,
    uuid: [u8; 16],
    memory: usize,
    target: Target,
    multiprocessors: u32,
    shared_bytes: u32,
    nanoseconds_per_tick: u32,
    /// The form of each kernel to run, if trials are not to decide.
    fixed_form: Option<usize>,
    /// The last large launch ran its blocks from last to first.
    went_backwards: AtomicBool,
    context: Mutex<Option<Arc<Context>>>,
}

impl Gpu {
    fn new(vendor: &dyn Vendor, ordinal: i32, fixed_form: Option<usize>) -> Result<Self> {
        let driver = vendor.driver();
        let id = fetch!(driver, cuDeviceGet(ordinal))?;
        let attribute = |attribute: Attribute| vendor.attribute(id, attribute).map(i32::unsigned_abs);
        let mut name = [0u8; 256];
        call!(driver, cuDeviceGetName(name.as_mut_ptr(), name.len() as i32 - 1, id)).check()?;
        Ok(Self {
            id,
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            uuid: fetch!(driver, cuDeviceGetUuid_v2(id))?,
            memory: fetch!(driver, cuDeviceTotalMem_v2(id))?,
            target: vendor.target(id)?,
            multiprocessors: attribute(Attribute::MultiProcessorCount)?,
            shared_bytes: attribute(Attribute::MaxSharedMemoryPerBlockOptin)?,
            nanoseconds_per_tick: vendor.nanoseconds_per_tick(id),
            fixed_form,
            went_backwards: AtomicBool::new(false),
            context: Mutex::new(None),
        })
    }

    fn context(&self, vendor: &'static dyn Vendor) -> Result<Arc<Context>> {
        let mut slot = self.context.lock().expect("no holder panics");
        match &*slot {
            Some(context) => Ok(Arc::clone(context)),
            None => Ok(Arc::clone(slot.insert(Arc::new(Context::retain(vendor, self.id)?)))),
        }
    }
}

struct Device {
    vendor: &'static dyn Vendor,
    gpu: &'static Gpu,
    /// Every GPU, by ordinal.
    all: &'static [Gpu],
}

impl Device {
    fn context(&self) -> Result<Arc<Context>> {
        self.gpu.context(self.vendor)
    }

    fn enter(&self) -> Result<Entered> {
        self.context()?.enter()
    }

    fn release(&self, release: impl FnOnce(&Entered) -> Result<()>) -> Result<()> {
        unless_unloading(self.enter().and_then(|driver| release(&driver)))
    }
}

/// It is no failure that the driver has shut down at exit, and released everything already.
fn unless_unloading(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.code == ErrorCode::CudartUnloading => Ok(()),
        outcome => outcome,
    }
}

/// # Safety
/// `work` comes from `Box::<HostWork>::into_raw`, and is not used again.
unsafe extern "C" fn run_host_work(_stream: usize, status: u32, work: *mut c_void) {
    // SAFETY: the caller's promise.
    let work = unsafe { Box::from_raw(work.cast::<HostWork>()) };
    // A panic has been reported by now, and must not unwind into the driver's thread.
    let _ = catch_unwind(AssertUnwindSafe(|| work((status != 0).then_some(ErrorCode(status)))));
}

impl Backend for Device {
    fn name(&self) -> String {
        self.gpu.name.clone()
    }

    fn uuid(&self) -> [u8; 16] {
        self.gpu.uuid
    }

    fn total_memory(&self) -> usize {
        self.gpu.memory
    }

    fn attribute(&self, attribute: Attribute) -> Result<i32> {
        self.vendor.attribute(self.gpu.id, attribute)
    }

    fn target(&self, _device_debug: bool) -> Target {
        self.gpu.target.clone()
    }

    fn activate(&self) -> Result<()> {
        self.context()?.make_current()
    }

    fn reset(&self) -> Result<()> {
        let context = self.gpu.context.lock().expect("no holder panics").take();
        context.map_or(Ok(()), |context| context.reset())
    }

    fn limit(&self, limit: u32) -> Result<usize> {
        let (context, driver) = (self.context()?, self.enter()?);
        context.services.as_ref().map_or_else(|| fetch!(driver, cuCtxGetLimit(limit)), |services| services.limit(limit))
    }

    fn set_limit(&self, limit: u32, value: usize) -> Result<()> {
        let driver = self.enter()?;
        match &self.context()?.services {
            Some(services) => services.set_limit(&driver, limit, value, self.gpu.memory),
            None => call!(driver, cuCtxSetLimit(limit, value)).check(),
        }
    }

    fn priority_range(&self) -> Result<(i32, i32)> {
        let (driver, mut greatest) = (self.enter()?, 0);
        Ok((fetch!(driver, cuCtxGetStreamPriorityRange(&mut greatest))?, greatest))
    }

    fn leaves_host_idle(&self) -> bool {
        true
    }

    fn free_memory(&self) -> Result<usize> {
        let driver = self.enter()?;
        fetch!(driver, cuMemGetInfo_v2(&mut 0))
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address> {
        memory::allocate(&self.enter()?, kind, bytes)
    }

    fn free(&self, kind: MemoryKind, address: Address, _bytes: usize) -> Result<()> {
        self.release(|driver| memory::free(driver, kind, address))
    }

    fn register_host(&self, address: Address, bytes: usize, flags: u32) -> Result<Address> {
        memory::register(&self.enter()?, address, bytes, flags)
    }

    fn unregister_host(&self, address: Address) -> Result<()> {
        self.release(|driver| call!(driver, cuMemHostUnregister(address.get())).check())
    }

    fn foreign_memory(&self, address: Address) -> Option<MemoryKind> {
        memory::kind_at(&self.enter().ok()?, address)
    }

    fn export_memory(&self, address: Address, _bytes: usize) -> Result<SharedHandle> {
        let driver = self.enter()?;
        fetch!(driver, cuIpcGetMemHandle(address.get()))
    }

    fn open_memory(&self, handle: &SharedHandle) -> Result<(Address, usize)> {
        memory::open_shared(&self.enter()?, *handle)
    }

    fn close_memory(&self, address: Address) -> Result<()> {
        self.release(|driver| call!(driver, cuIpcCloseMemHandle(address.get())).check())
    }

    fn export_event(&self, event: EventHandle) -> Result<SharedHandle> {
        let driver = self.enter()?;
        fetch!(driver, cuIpcGetEventHandle(event.0))
    }

    fn open_event(&self, handle: &SharedHandle) -> Result<EventHandle> {
        let driver = self.enter()?;
        fetch!(driver, cuIpcOpenEventHandle(*handle)).map(EventHandle)
    }

    fn intercept(&self, stream: StreamHandle) -> Result<()> {
        foreign::begin(&self.enter()?, stream.0)
    }

    fn stop_intercepting(&self, stream: StreamHandle) -> Result<Option<ForeignWork>> {
        foreign::end(self.context()?, stream.0)
    }

    fn record(&self, submit: &dyn Fn(StreamHandle) -> Result<()>) -> Option<ForeignWork> {
        let context = self.vendor.records_launches().then(|| self.context().ok())??;
        foreign::record(context, &|stream| submit(StreamHandle(stream))).ok()?
    }

    fn declare_constant(&self, address: Address, bytes: usize) -> Result<()> {
        self.context()?.constants.declare(address.get()..address.get() + bytes);
        Ok(())
    }

    fn create_sampler(&self, plane: &Plane) -> Option<SamplerHandle> {
        self.enter().ok()?.vendor.create_sampler(plane)
    }

    fn destroy_sampler(&self, sampler: SamplerHandle) {
        // This fails only in a context that has faulted, whose objects go when it is reset.
        let _ = self.release(|driver| driver.vendor.destroy_sampler(sampler));
    }

    fn expose_constant(&self, address: Address) -> Result<bool> {
        Ok(self.context()?.constants.expose(address.get()))
    }

    fn hint(&self, address: Address, bytes: usize, hint: Hint) -> Result<()> {
        let driver = self.enter()?;
        let id = |device: Option<usize>| device.map_or(HOST, |ordinal| self.all[ordinal].id);
        match hint {
            Hint::Advise { advice, device } => call!(driver, cuMemAdvise(address.get(), bytes, advice, id(device))),
            Hint::Prefetch { stream, device } => {
                call!(driver, cuMemPrefetchAsync(address.get(), bytes, id(device), self.vendor.stream(stream)))
            }
        }
        .check()
    }

    fn can_access_peer(&self, peer: usize) -> Result<bool> {
        fetch!(self.vendor.driver(), cuDeviceCanAccessPeer(self.gpu.id, self.all[peer].id)).map(|can: i32| can != 0)
    }

    fn set_peer_access(&self, peer: usize, enabled: bool) -> Result<()> {
        let (peer, driver) = (self.all[peer].context(self.vendor)?.handle, self.enter()?);
        driver.vendor.set_peer_access(peer, enabled)
    }

    fn create_stream(&self, blocking: bool, priority: i32) -> Result<StreamHandle> {
        let driver = self.enter()?;
        fetch!(driver, cuStreamCreateWithPriority(u32::from(!blocking), priority)).map(StreamHandle)
    }

    fn destroy_stream(&self, stream: StreamHandle) -> Result<()> {
        self.release(|driver| call!(driver, cuStreamDestroy_v2(stream.0)).check())
    }

    fn create_event(&self, flags: u32) -> Result<EventHandle> {
        let driver = self.enter()?;
        fetch!(driver, cuEventCreate(flags)).map(EventHandle)
    }

    fn destroy_event(&self, event: EventHandle) -> Result<()> {
        self.release(|driver| call!(driver, cuEventDestroy_v2(event.0)).check())
    }

    fn elapsed_milliseconds(&self, start: EventHandle, end: EventHandle) -> Result<f32> {
        let driver = self.enter()?;
        fetch!(driver, cuEventElapsedTime(start.0, end.0))
    }

    fn submit(&self, stream: StreamHandle, work: Work) -> Result<()> {
        let stream = self.vendor.stream(stream);
        // Its code knows the context, which spares the commonest work a lock.
        if let Work::Launch(launch) = work {
            return launch::launch(launch, self.gpu, stream);
        }
        let context = self.context()?;
        let driver = &context.enter()?;
        match work {
            Work::Launch(_) => unreachable!("it was taken above"),
            Work::Copy(copy) => {
                memory::copy(driver, &copy, stream)?;
                context.constants.after_write(driver, copy.destination.span(copy.extent), stream)
            }
            Work::Fill(fill) => {
                memory::fill(driver, &fill, stream)?;
                context.constants.after_write(driver, fill.destination.span(fill.extent), stream)
            }
            Work::Record(event) => call!(driver, cuEventRecord(event.0, stream)).check(),
            Work::Wait(event) => call!(driver, cuStreamWaitEvent(stream, event.0, 0)).check(),
            Work::Foreign(work) => foreign::replay(driver, &work, stream),
            Work::Host(mut work) => {
                if let Some(services) = &context.services {
                    work = services.inform(driver, stream, work)?;
                }
                let work = Box::<HostWork>::into_raw(Box::new(work));
                call!(driver, cuStreamAddCallback(stream, run_host_work, work.cast(), 0)).check()
            }
        }
    }

    fn synchronize(&self, scope: Scope) -> Result<()> {
        let wait = |driver: &Entered| {
            match scope {
                Scope::Device => call!(driver, cuCtxSynchronize()),
                Scope::Stream(stream) => call!(driver, cuStreamSynchronize(self.vendor.stream(stream))),
                Scope::Event(event) => call!(driver, cuEventSynchronize(event.0)),
            }
            .done()
        };
        unless_unloading(self.context().and_then(|context| context.observe(scope, wait)).map(|_| trials::collect_all()))
    }

    fn is_done(&self, scope: Scope) -> Result<bool> {
        self.context()?.observe(scope, |driver| match scope {
            // The driver has no such query, and "not yet" is always a safe answer.
            Scope::Device => Ok(false),
            Scope::Stream(stream) => call!(driver, cuStreamQuery(self.vendor.stream(stream))).done(),
            Scope::Event(event) => call!(driver, cuEventQuery(event.0)).done(),
        })
    }

    fn load(&self, request: &LoadRequest<'_>) -> Result<Arc<dyn Code>> {
        let context = self.context()?;
        let mut waiters = system::is_own_thread().then(|| context.waiters.lock());
        if let Some(waiters) = &mut waiters {
            ErrorCode::NotReady.unless(!waiters.is_any(&context.enter()?))?;
        }
        Ok(Arc::new(Module::load(&context, request, self.gpu)?))
    }

    fn can_load_now(&self) -> bool {
        let context = self.gpu.context.lock().expect("no holder panics").clone();
        context.is_none_or(|it| it.enter().is_ok_and(|driver| !it.waiters.try_is_any(&driver)))
    }
}
