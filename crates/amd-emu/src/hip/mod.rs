//! The functions of `libamdhip64` that anywarp calls, for one device. They refuse what the real ones refuse.

/// Defines exported functions whose bodies give an [`Outcome`].
macro_rules! entries {
    ($(fn $name:ident($($parameter:tt: $ty:ty),* $(,)?) $body:block)*) => {$(
        /// # Safety
        /// The arguments are as HIP's documentation requires.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $ty),*) -> u32 {
            let call = || -> $crate::hip::Outcome { $body };
            call().map_or_else(|error| error as u32, |()| 0)
        }
    )*};
}

mod device;
mod memory;
mod modules;
mod streams;

use std::any::Any;
use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

/// A `hipError_t`.
#[derive(Clone, Copy)]
enum Error {
    InvalidValue = 1,
    OutOfMemory = 2,
    InvalidConfiguration = 9,
    InvalidPitch = 12,
    NoDevice = 100,
    InvalidDevice = 101,
    InvalidImage = 200,
    NoBinaryForGpu = 209,
    UnsupportedLimit = 215,
    InvalidHandle = 400,
    NotFound = 500,
    NotReady = 600,
    AlreadyRegistered = 712,
    NotRegistered = 713,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
    NotSupported = 801,
}

type Outcome<T = ()> = Result<T, Error>;

fn require(holds: bool, otherwise: Error) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// A pointer to where the caller wants a result.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

fn give<T>(out: Out<'_, T>, value: T) -> Outcome {
    out.ok_or(Error::InvalidValue)?.write(value);
    Ok(())
}

/// Names a stream, an event, a module or a function. None is used twice, so a stale one is refused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
struct Handle(usize);

static HANDLES: Mutex<BTreeMap<Handle, Arc<dyn Any + Send + Sync>>> = Mutex::new(BTreeMap::new());

impl Handle {
    fn new(object: Arc<dyn Any + Send + Sync>) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
        let handle = Self(NEXT.fetch_add(16, Ordering::Relaxed));
        HANDLES.lock().unwrap().insert(handle, object);
        handle
    }

    fn get<T: Send + Sync + 'static>(self) -> Outcome<Arc<T>> {
        let object = HANDLES.lock().unwrap().get(&self).cloned();
        object.and_then(|object| object.downcast().ok()).ok_or(Error::InvalidHandle)
    }

    fn release<T: Send + Sync + 'static>(self) -> Outcome {
        let _object = self.get::<T>()?;
        HANDLES.lock().unwrap().remove(&self);
        Ok(())
    }
}

macro_rules! unsupported {
    ($($name:ident)*) => {
        entries! { $(fn $name() { Err(Error::NotSupported) })* }
    };
}

unsupported! {
    hipDeviceEnablePeerAccess hipDeviceDisablePeerAccess hipIpcGetMemHandle hipIpcOpenMemHandle hipIpcCloseMemHandle
    hipIpcGetEventHandle hipIpcOpenEventHandle hipGraphInstantiateWithFlags hipGraphLaunch hipGraphExecDestroy
}
