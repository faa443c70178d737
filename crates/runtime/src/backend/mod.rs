//! What a kind of device must provide. Arguments and handles are checked above this layer, so a back end only
//! translates, and reports only what its caller could not foresee.

mod attribute;
mod launch;
mod sampler;
mod transfer;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use anywarp_image::Target;
pub use attribute::Attribute;
pub use launch::{Arguments, Code, CodeUsage, Geometry, Launch, LoadRequest, Tuning};
pub use sampler::{Plane, SamplerHandle};
pub use transfer::{Address, Extent, Fill, Place, Transfer};

use crate::{ErrorCode, Result};

/// The back end's own handle for a stream, which programs see as `cudaStream_t`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct StreamHandle(pub usize);

impl fmt::Debug for StreamHandle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}

impl StreamHandle {
    /// Waits for the device's blocking streams, and they for it.
    pub const LEGACY: Self = Self(1);
    /// A blocking stream of the calling thread's own.
    pub const PER_THREAD: Self = Self(2);
}

/// The back end's own handle for an event, which programs see as `cudaEvent_t`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct EventHandle(pub usize);

impl fmt::Debug for EventHandle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Device,
    /// Host memory that every device reaches at the same address.
    Pinned,
    Managed,
}

/// A `cudaIpcMemHandle_t` or `cudaIpcEventHandle_t`, whose meaning is the back end's own.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct SharedHandle(pub [usize; 8]);

fn cannot_share<T>() -> Result<T> {
    Err(ErrorCode::NotSupported.because("this device cannot share memory or events between processes"))
}

/// Something for a stream to do, in order.
pub enum Work {
    Launch(Launch),
    Copy(Transfer),
    Fill(Fill),
    Record(EventHandle),
    /// Waits for the event's latest record at the time of the call.
    Wait(EventHandle),
    /// Runs on a thread of the back end's.
    Host(HostWork),
    /// What this back end's [`Backend::stop_intercepting`] or [`Backend::record`] returned.
    Foreign(ForeignWork),
}

/// Takes the error of the device's fault, if it has had one.
pub type HostWork = Box<dyn FnOnce(Option<ErrorCode>) + Send>;

/// Work that a vendor library queued on a capturing stream, in a form that its back end can run again and again.
pub type ForeignWork = Arc<dyn Any + Send + Sync>;

/// What a host thread can wait for.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    Device,
    Stream(StreamHandle),
    Event(EventHandle),
}

/// A hint about managed memory. `device` is an ordinal, or `None` for the host.
#[derive(Clone, Copy, Debug)]
pub enum Hint {
    /// `advice` is a `cudaMemoryAdvise`.
    Advise {
        advice: u32,
        device: Option<usize>,
    },
    Prefetch {
        stream: StreamHandle,
        device: Option<usize>,
    },
}

/// One device. Any thread may call any method. Creating one must be cheap: set up on first real use.
pub trait Backend: Send + Sync {
    fn name(&self) -> String;
    /// What else `anywarp devices` should say of it.
    fn summary(&self) -> Option<String> {
        None
    }
    fn uuid(&self) -> [u8; 16];
    fn total_memory(&self) -> usize;
    fn attribute(&self, attribute: Attribute) -> Result<i32>;
    /// What the compile helper must produce for this device.
    fn target(&self, device_debug: bool) -> Target;

    /// The program chose this device on the calling thread, so vendor libraries must see it as current.
    fn activate(&self) -> Result<()> {
        Ok(())
    }
    /// Forgets a fault. Every allocation, stream, event and [`Code`] has been released, or its release tried.
    fn reset(&self) -> Result<()>;
    /// `limit` is a `cudaLimit`.
    fn limit(&self, limit: u32) -> Result<usize>;
    fn set_limit(&self, limit: u32, value: usize) -> Result<()>;
    /// The least and the greatest priority of a stream.
    fn priority_range(&self) -> Result<(i32, i32)>;

    /// Whether host code, such as an MPI library, can use device memory directly.
    fn is_host_memory(&self) -> bool {
        false
    }
    /// Whether kernels leave the host's cores free for compiling.
    fn leaves_host_idle(&self) -> bool {
        false
    }
    fn free_memory(&self) -> Result<usize>;
    /// At least one byte, aligned to 256.
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address>;
    /// No queued work uses the allocation any more.
    fn free(&self, kind: MemoryKind, address: Address, bytes: usize) -> Result<()>;
    /// Pins the program's own memory, and returns the address that kernels use for it.
    fn register_host(&self, address: Address, _bytes: usize, _flags: u32) -> Result<Address> {
        Ok(address)
    }
    fn unregister_host(&self, _address: Address) -> Result<()> {
        Ok(())
    }
    /// The kind of memory at an address that a vendor library allocated.
    fn foreign_memory(&self, _address: Address) -> Option<MemoryKind> {
        None
    }
    /// This is the storage of a `__constant__` variable. Nothing is being written to it now.
    fn declare_constant(&self, _address: Address, _bytes: usize) -> Result<()> {
        Ok(())
    }
    /// The program has the address of a `__constant__` variable, so it may be written other than through `submit`.
    /// Returns whether that changes what a launch does.
    fn expose_constant(&self, _address: Address) -> Result<bool> {
        Ok(false)
    }
    fn hint(&self, _address: Address, _bytes: usize, _hint: Hint) -> Result<()> {
        Ok(())
    }
    /// `peer` is the ordinal of another device of the same kind.
    fn can_access_peer(&self, _peer: usize) -> Result<bool> {
        Ok(false)
    }
    fn set_peer_access(&self, _peer: usize, _enabled: bool) -> Result<()> {
        Err(ErrorCode::PeerAccessUnsupported.into())
    }

    /// Has the device's texture units sample a plane, if they can. Otherwise device code does it in software.
    fn create_sampler(&self, _plane: &Plane) -> Option<SamplerHandle> {
        None
    }
    fn destroy_sampler(&self, _sampler: SamplerHandle) {}

    fn create_stream(&self, blocking: bool, priority: i32) -> Result<StreamHandle>;
    /// Returns at once. Queued work still runs.
    fn destroy_stream(&self, stream: StreamHandle) -> Result<()>;
    /// `flags` are those of `cudaEventCreateWithFlags`.
    fn create_event(&self, flags: u32) -> Result<EventHandle>;
    fn destroy_event(&self, event: EventHandle) -> Result<()>;
    fn elapsed_milliseconds(&self, start: EventHandle, end: EventHandle) -> Result<f32>;

    /// Lets other processes open a whole allocation of device memory.
    fn export_memory(&self, _address: Address, _bytes: usize) -> Result<SharedHandle> {
        cannot_share()
    }
    /// Returns the allocation's address and size.
    fn open_memory(&self, _handle: &SharedHandle) -> Result<(Address, usize)> {
        cannot_share()
    }
    fn close_memory(&self, _address: Address) -> Result<()> {
        cannot_share()
    }
    fn export_event(&self, _event: EventHandle) -> Result<SharedHandle> {
        cannot_share()
    }
    fn open_event(&self, _handle: &SharedHandle) -> Result<EventHandle> {
        cannot_share()
    }

    /// Queues the work, under CUDA's rules for the legacy stream.
    fn submit(&self, stream: StreamHandle, work: Work) -> Result<()>;
    /// Waits for all that was queued before the call, and writes out what kernels have printed.
    fn synchronize(&self, scope: Scope) -> Result<()>;
    fn is_done(&self, scope: Scope) -> Result<bool>;

    /// The stream is being captured, so what vendor libraries queue on it must be kept rather than run. Nothing is
    /// submitted to the stream until [`Self::stop_intercepting`].
    fn intercept(&self, _stream: StreamHandle) -> Result<()> {
        Ok(())
    }
    /// Returns what was kept, if there is anything.
    fn stop_intercepting(&self, _stream: StreamHandle) -> Result<Option<ForeignWork>> {
        Ok(None)
    }

    /// Keeps the launches, copies and fills that `submit` gives the stream that it is handed, to be run as one.
    fn record(&self, _submit: &dyn Fn(StreamHandle) -> Result<()>) -> Option<ForeignWork> {
        None
    }

    /// On a thread of the runtime's own, this may fail with `NotReady` where [`Self::can_load_now`] is false.
    fn load(&self, request: &LoadRequest<'_>) -> Result<Arc<dyn Code>>;
    /// False while a load would wait for a kernel that may itself be waiting for a later launch.
    fn can_load_now(&self) -> bool {
        true
    }
    /// The most blocks that run at once on a multiprocessor, where nothing in a kernel's [`Code`] limits that.
    fn fixed_residency(&self) -> Option<u32> {
        None
    }
}
