//! A vendor's library, loaded on demand, and the functions in which HIP mirrors CUDA's driver API.

use std::ffi::{OsStr, c_char, c_void};

use libloading::Library;

use crate::backend::SharedHandle;
use crate::{ErrorCode, Result};

/// A context, stream, event, graph, module or function of the driver's.
pub type Handle = usize;

/// A `CUresult` or a `hipError_t`, which agree on their numbers.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
#[must_use]
pub struct Status(u32);

impl Status {
    pub fn check(self) -> Result<()> {
        ErrorCode(self.0).unless(self.0 == 0)
    }

    /// For a query: whether the work is done.
    pub fn done(self) -> Result<bool> {
        if self.0 == ErrorCode::NotReady.0 { Ok(false) } else { self.check().map(|()| true) }
    }
}

/// Calls a function of the driver, and gives its [`Status`].
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let function = $driver.$name;
        // SAFETY: the signature is the driver's. Handles are live, since the core looks each up and this module
        // owns the rest. Pointers to Rust data outlive the call, and an `Address` carries its own promise.
        unsafe { function($($argument),*) }
    }};
}
pub(in crate::devices) use call;

/// Calls a function of the driver whose first parameter receives its result.
macro_rules! fetch {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let mut result = Default::default();
        $crate::devices::gpu::driver::call!($driver, $name(&mut result, $($argument),*)).check().map(|()| result)
    }};
}
pub(in crate::devices) use fetch;

/// Declares a table of functions. `or` gives HIP's name for one.
macro_rules! functions {
    ($table:ident: $($name:ident($($parameter:ty),*) $(or $hip:ident)?;)*) => {
        #[allow(non_snake_case, reason = "the driver's names")]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $crate::devices::gpu::driver::Status,)*
        }

        impl $table {
            /// The error is the name of a function that the library lacks.
            pub fn bind(
                library: &'static libloading::Library,
                api: $crate::devices::gpu::driver::Api,
            ) -> Result<Self, &'static str> {
                Ok(Self {
                    $($name: {
                        let name = api.pick(&[stringify!($name) $(, stringify!($hip))?]);
                        // SAFETY: each signature is the documented one, and the library stays loaded.
                        *unsafe { library.get(name) }.map_err(|_| name)?
                    },)*
                })
            }
        }
    };
}
pub(in crate::devices) use functions;

#[derive(Clone, Copy)]
pub enum Api {
    Cuda,
    Hip,
}

impl Api {
    pub fn pick(self, names: &[&'static str]) -> &'static str {
        names.get(self as usize).unwrap_or(&names[0])
    }
}

functions! {
    Driver:
    cuInit(u32) or hipInit;
    cuDeviceGetCount(&mut i32) or hipGetDeviceCount;
    cuDeviceGet(&mut i32, i32) or hipDeviceGet;
    cuDeviceGetName(*mut u8, i32, i32) or hipDeviceGetName;
    cuDeviceGetUuid_v2(&mut [u8; 16], i32) or hipDeviceGetUuid;
    cuDeviceTotalMem_v2(&mut usize, i32) or hipDeviceTotalMem;
    cuDeviceCanAccessPeer(&mut i32, i32, i32) or hipDeviceCanAccessPeer;
    cuCtxSynchronize() or hipDeviceSynchronize;
    cuCtxGetLimit(&mut usize, u32) or hipDeviceGetLimit;
    cuCtxSetLimit(u32, usize) or hipDeviceSetLimit;
    cuCtxGetStreamPriorityRange(&mut i32, &mut i32) or hipDeviceGetStreamPriorityRange;
    cuMemGetInfo_v2(&mut usize, &mut usize) or hipMemGetInfo;
    cuMemAlloc_v2(&mut usize, usize) or hipMalloc;
    cuMemAllocManaged(&mut usize, usize, u32) or hipMallocManaged;
    cuMemHostAlloc(&mut usize, usize, u32) or hipHostMalloc;
    cuMemFree_v2(usize) or hipFree;
    cuMemFreeHost(usize) or hipHostFree;
    cuMemHostRegister_v2(usize, usize, u32) or hipHostRegister;
    cuMemHostUnregister(usize) or hipHostUnregister;
    cuMemHostGetDevicePointer_v2(&mut usize, usize, u32) or hipHostGetDevicePointer;
    cuPointerGetAttribute(&mut u32, u32, usize) or hipPointerGetAttribute;
    cuMemAdvise(usize, usize, u32, i32) or hipMemAdvise;
    cuMemPrefetchAsync(usize, usize, i32, Handle) or hipMemPrefetchAsync;
    cuMemsetD8Async(usize, u8, usize, Handle) or hipMemsetD8Async;
    cuMemsetD16Async(usize, u16, usize, Handle) or hipMemsetD16Async;
    cuMemsetD32Async(usize, u32, usize, Handle) or hipMemsetD32Async;
    cuStreamCreateWithPriority(&mut Handle, u32, i32) or hipStreamCreateWithPriority;
    cuStreamDestroy_v2(Handle) or hipStreamDestroy;
    cuStreamSynchronize(Handle) or hipStreamSynchronize;
    cuStreamQuery(Handle) or hipStreamQuery;
    cuStreamWaitEvent(Handle, Handle, u32) or hipStreamWaitEvent;
    cuEventCreate(&mut Handle, u32) or hipEventCreateWithFlags;
    cuEventDestroy_v2(Handle) or hipEventDestroy;
    cuEventRecord(Handle, Handle) or hipEventRecord;
    cuEventSynchronize(Handle) or hipEventSynchronize;
    cuEventQuery(Handle) or hipEventQuery;
    cuEventElapsedTime(&mut f32, Handle, Handle) or hipEventElapsedTime;
    cuStreamBeginCapture_v2(Handle, u32) or hipStreamBeginCapture;
    cuStreamEndCapture(Handle, &mut Handle) or hipStreamEndCapture;
    cuGraphGetNodes(Handle, usize, &mut usize) or hipGraphGetNodes;
    cuGraphInstantiateWithFlags(&mut Handle, Handle, u64) or hipGraphInstantiateWithFlags;
    cuGraphLaunch(Handle, Handle) or hipGraphLaunch;
    cuGraphDestroy(Handle) or hipGraphDestroy;
    cuGraphExecDestroy(Handle) or hipGraphExecDestroy;
    cuIpcGetMemHandle(&mut SharedHandle, usize) or hipIpcGetMemHandle;
    cuIpcOpenMemHandle_v2(&mut usize, SharedHandle, u32) or hipIpcOpenMemHandle;
    cuIpcCloseMemHandle(usize) or hipIpcCloseMemHandle;
    cuIpcGetEventHandle(&mut SharedHandle, Handle) or hipIpcGetEventHandle;
    cuIpcOpenEventHandle(&mut Handle, SharedHandle) or hipIpcOpenEventHandle;
    cuMemGetAddressRange_v2(&mut usize, &mut usize, usize) or hipMemGetAddressRange;
    cuStreamAddCallback(Handle, unsafe extern "C" fn(Handle, u32, *mut c_void), *mut c_void, u32)
        or hipStreamAddCallback;
    cuModuleUnload(Handle) or hipModuleUnload;
    cuModuleGetFunction(&mut Handle, Handle, *const c_char) or hipModuleGetFunction;
    cuModuleGetGlobal_v2(&mut usize, &mut usize, Handle, *const c_char) or hipModuleGetGlobal;
    cuFuncGetAttribute(&mut u32, u32, Handle) or hipFuncGetAttribute;
    cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut u32, Handle, u32, usize)
        or hipModuleOccupancyMaxActiveBlocksPerMultiprocessor;
    cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const u8, usize) or hipModuleLaunchKernel;
    cuLaunchCooperativeKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const u8)
        or hipModuleLaunchCooperativeKernel;
}

/// The library is never unloaded, since it keeps threads.
pub fn open(name: impl AsRef<OsStr>) -> Result<&'static Library, String> {
    // SAFETY: loading runs the vendor's initialisers, as in any GPU program.
    match unsafe { Library::new(name.as_ref()) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)),
    }
}
