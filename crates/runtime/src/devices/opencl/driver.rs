//! The OpenCL loader, opened on demand. All calls into it are declared here.

use std::ffi::{CStr, c_char, c_void};

use libloading::Library;

use crate::{Error, ErrorCode, Result};

/// A platform, device, context, queue, event, buffer, program or kernel of the driver's.
pub type Handle = usize;
/// An optional argument that is always left out, as 0.
type Unused = usize;

/// A `cl_int` that a call returns.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
#[must_use]
pub struct Status(pub i32);

impl Status {
    const ALLOCATION_FAILURE: i32 = -4;
    const OUT_OF_HOST_MEMORY: i32 = -6;
    const INVALID_BUFFER_SIZE: i32 = -61;

    pub fn check(self, function: &str) -> Result<()> {
        if self.0 == 0 { Ok(()) } else { Err(self.error(function)) }
    }

    #[cold]
    fn error(self, function: &str) -> Error {
        let code = match self.0 {
            Self::ALLOCATION_FAILURE | Self::OUT_OF_HOST_MEMORY | Self::INVALID_BUFFER_SIZE => {
                return ErrorCode::MemoryAllocation.into();
            }
            _ if function == "clEnqueueNDRangeKernel" => ErrorCode::LaunchOutOfResources,
            // A wait fails only when a command has, and OpenCL then promises nothing more of the context.
            _ if matches!(function, "clFinish" | "clWaitForEvents") => ErrorCode::LaunchFailure,
            _ => ErrorCode::Unknown,
        };
        code.because(format!("the OpenCL driver failed in {function}, with error {}", self.0))
    }
}

/// Calls a function of the driver, and gives what it returns.
macro_rules! raw {
    ($table:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let function = $table.$name;
        // SAFETY: the signature is the driver's, and this module owns every handle. Pointers to Rust data outlive the
        // call or the command that it queues, and an `Address` carries its own promise.
        unsafe { function($($argument),*) }
    }};
}
pub(super) use raw;

/// Calls a function that returns a [`Status`].
macro_rules! call {
    ($table:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::devices::opencl::driver::raw!($table, $name($($argument),*)).check(stringify!($name))
    };
}
pub(super) use call;

/// Calls a function that returns a handle, and whose last parameter receives a [`Status`].
macro_rules! create {
    ($table:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let mut status = $crate::devices::opencl::driver::Status::default();
        let handle = $crate::devices::opencl::driver::raw!($table, $name($($argument,)* &mut status));
        status.check(stringify!($name)).map(|()| handle)
    }};
}
pub(super) use create;

macro_rules! functions {
    ($($(#[$about:meta])* $table:ident { $($name:ident($($parameter:ty),*) -> $result:ty;)* })*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy)]
        #[allow(non_snake_case, reason = "the driver's names")]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl $table {
            /// `find` gives a function's address, or 0. The error is the name of one that is missing.
            fn bind(find: impl Fn(&CStr) -> usize) -> Result<Self, &'static str> {
                type Function<F> = Option<F>;
                Ok(Self {$($name: {
                    let name = concat!(stringify!($name), "\0").as_bytes();
                    let address = find(CStr::from_bytes_with_nul(name).expect("each name ends in a nul"));
                    // SAFETY: each signature is the documented one, and the loader is never closed.
                    unsafe { std::mem::transmute::<usize, Function<_>>(address) }.ok_or(stringify!($name))?
                },)*})
            }
        }
    )*};
}

/// The signature of `clGetDeviceInfo` and its kin.
pub type Query = unsafe extern "C" fn(Handle, u32, usize, *mut u8, &mut usize) -> Status;
pub type Release = unsafe extern "C" fn(Handle) -> Status;
type Corner<'a> = &'a [usize; 3];

functions! {
    /// OpenCL 1.2.
    Driver {
        clGetPlatformIDs(u32, *mut Handle, &mut u32) -> Status;
        clGetPlatformInfo(Handle, u32, usize, *mut u8, &mut usize) -> Status;
        clGetExtensionFunctionAddressForPlatform(Handle, *const c_char) -> usize;
        clGetDeviceIDs(Handle, u64, u32, *mut Handle, &mut u32) -> Status;
        clGetDeviceInfo(Handle, u32, usize, *mut u8, &mut usize) -> Status;
        clCreateContext(&[usize; 3], u32, &Handle, Unused, Unused, &mut Status) -> Handle;
        clReleaseContext(Handle) -> Status;
        clCreateCommandQueue(Handle, Handle, u64, &mut Status) -> Handle;
        clReleaseCommandQueue(Handle) -> Status;
        clFlush(Handle) -> Status;
        clFinish(Handle) -> Status;
        clEnqueueMarkerWithWaitList(Handle, u32, Unused, &mut Handle) -> Status;
        clEnqueueBarrierWithWaitList(Handle, u32, &Handle, Unused) -> Status;
        clCreateUserEvent(Handle, &mut Status) -> Handle;
        clSetUserEventStatus(Handle, i32) -> Status;
        clWaitForEvents(u32, &Handle) -> Status;
        clGetEventInfo(Handle, u32, usize, *mut u8, &mut usize) -> Status;
        clGetEventProfilingInfo(Handle, u32, usize, *mut u8, &mut usize) -> Status;
        clReleaseEvent(Handle) -> Status;
        clCreateBuffer(Handle, u64, usize, usize, &mut Status) -> Handle;
        clGetMemObjectInfo(Handle, u32, usize, *mut u8, &mut usize) -> Status;
        clReleaseMemObject(Handle) -> Status;
        clEnqueueReadBuffer(Handle, Handle, u32, usize, usize, usize, u32, Unused, Unused) -> Status;
        clEnqueueWriteBuffer(Handle, Handle, u32, usize, usize, usize, u32, Unused, Unused) -> Status;
        clEnqueueReadBufferRect(
            Handle, Handle, u32, Corner, Corner, Corner, usize, usize, usize, usize, usize, u32, Unused, Unused
        ) -> Status;
        clEnqueueWriteBufferRect(
            Handle, Handle, u32, Corner, Corner, Corner, usize, usize, usize, usize, usize, u32, Unused, Unused
        ) -> Status;
        clEnqueueCopyBuffer(Handle, Handle, Handle, usize, usize, usize, u32, Unused, Unused) -> Status;
        clEnqueueFillBuffer(Handle, Handle, &u32, usize, usize, usize, u32, Unused, Unused) -> Status;
        clCreateProgramWithSource(Handle, u32, &*const u8, &usize, &mut Status) -> Handle;
        clCreateProgramWithBinary(Handle, u32, &Handle, &usize, &*const u8, Unused, &mut Status) -> Handle;
        clBuildProgram(Handle, u32, &Handle, *const c_char, Unused, Unused) -> Status;
        clGetProgramInfo(Handle, u32, usize, *mut u8, &mut usize) -> Status;
        clGetProgramBuildInfo(Handle, Handle, u32, usize, *mut u8, &mut usize) -> Status;
        clReleaseProgram(Handle) -> Status;
        clCreateKernel(Handle, *const c_char, &mut Status) -> Handle;
        clGetKernelWorkGroupInfo(Handle, Handle, u32, usize, *mut u8, &mut usize) -> Status;
        clSetKernelArg(Handle, u32, usize, *const u8) -> Status;
        clReleaseKernel(Handle) -> Status;
        clEnqueueNativeKernel(
            Handle, unsafe extern "C" fn(*mut c_void), &*mut c_void, usize, u32, Unused, Unused, u32, Unused, Unused
        ) -> Status;
        clEnqueueNDRangeKernel(Handle, Handle, u32, Unused, Corner, Corner, u32, Unused, Unused) -> Status;
    }
    /// Shared virtual memory, from OpenCL 2.0.
    Svm {
        clSVMAlloc(Handle, u64, usize, u32) -> usize;
        clSVMFree(Handle, usize) -> ();
        clEnqueueSVMMap(Handle, u32, u64, usize, usize, u32, Unused, Unused) -> Status;
        clEnqueueSVMUnmap(Handle, usize, u32, Unused, Unused) -> Status;
        clSetKernelExecInfo(Handle, u32, usize, *const u8) -> Status;
    }
    /// What `cl_ext_buffer_device_address` needs, from OpenCL 3.0.
    BufferAddresses {
        clCreateBufferWithProperties(Handle, &[u64; 3], u64, usize, Unused, &mut Status) -> Handle;
        clSetKernelExecInfo(Handle, u32, usize, *const u8) -> Status;
    }
    /// `cl_intel_unified_shared_memory`.
    Usm {
        clDeviceMemAllocINTEL(Handle, Handle, Unused, usize, u32, &mut Status) -> usize;
        clSharedMemAllocINTEL(Handle, Handle, Unused, usize, u32, &mut Status) -> usize;
        clHostMemAllocINTEL(Handle, Unused, usize, u32, &mut Status) -> usize;
        clMemFreeINTEL(Handle, usize) -> Status;
        clEnqueueMemcpyINTEL(Handle, u32, usize, usize, usize, u32, Unused, Unused) -> Status;
        clEnqueueMemFillINTEL(Handle, usize, &u32, usize, usize, u32, Unused, Unused) -> Status;
    }
}

const LIBRARY: &str = "libOpenCL.so.1";

/// The loader's functions. It is never unloaded, since drivers keep threads.
pub struct Loader {
    pub driver: Driver,
    pub svm: Option<Svm>,
    pub buffer_addresses: Option<BufferAddresses>,
}

impl Loader {
    pub fn open() -> Result<&'static Self, String> {
        // SAFETY: loading runs the loader's initialisers, as in any OpenCL program.
        let library = unsafe { Library::new(LIBRARY) }.map_err(|error| {
            let reason = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("the OpenCL loader cannot be loaded ({reason}); on Debian, install ocl-icd-libopencl1 and a driver")
        })?;
        let library: &Library = Box::leak(Box::new(library));
        // SAFETY: the symbol is only taken as an address.
        let find = |name: &CStr| unsafe { library.get::<usize>(name) }.map_or(0, |address| *address);
        let driver = Driver::bind(find).map_err(|name| format!("{LIBRARY} predates OpenCL 1.2: it has no {name}"))?;
        Ok(Box::leak(Box::new(Self {
            driver,
            svm: Svm::bind(find).ok(),
            buffer_addresses: BufferAddresses::bind(find).ok(),
        })))
    }

    pub fn usm(&self, platform: Handle) -> Option<Usm> {
        Usm::bind(|name| raw!(self.driver, clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()))).ok()
    }
}

/// The answer of a query such as `clGetDeviceInfo`. It is empty, and so reads as 0, where the driver has none.
#[derive(Default)]
pub struct Info(Vec<u8>);

impl Info {
    pub fn of(query: Query, object: Handle, name: u32) -> Self {
        // SAFETY: the handle is live, and the buffer has the size that is passed.
        Self::read(|size, value, length| unsafe { query(object, name, size, value, length) })
    }

    pub fn read(query: impl Fn(usize, *mut u8, &mut usize) -> Status) -> Self {
        let mut length = 0;
        if query(0, std::ptr::null_mut(), &mut length).0 != 0 {
            return Self::default();
        }
        let mut bytes = vec![0; length];
        if query(length, bytes.as_mut_ptr(), &mut length).0 != 0 { Self::default() } else { Self(bytes) }
    }

    pub fn number(&self) -> usize {
        self.0.iter().take(size_of::<usize>()).rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.0.as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect()
    }

    pub fn text(&self) -> String {
        CStr::from_bytes_until_nul(&self.0).unwrap_or_default().to_string_lossy().trim().to_owned()
    }
}
