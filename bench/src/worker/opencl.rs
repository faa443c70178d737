//! Runs a plan on an OpenCL runtime, by its cheapest path: arguments set once, and no events.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{self, null, null_mut};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use libloading::Library;

use crate::plan::{Argument, Buffer, Launch, Machine, Plan};
use crate::timing::timed;

type Handle = *mut c_void;
/// An optional argument that is always left out.
type Unused = *const c_void;

const DEVICE_TYPE_DEFAULT: u64 = 1;
const MEM_READ_WRITE: u64 = 1;
const PROGRAM_BUILD_LOG: u32 = 0x1183;
const BLOCKING: u32 = 1;

super::functions!(Api {
    clGetPlatformIDs(u32, &mut Handle, Unused) -> i32;
    clGetDeviceIDs(Handle, u64, u32, &mut Handle, Unused) -> i32;
    clCreateContext(Unused, u32, &Handle, Unused, Unused, &mut i32) -> Handle;
    clCreateCommandQueueWithProperties(Handle, Handle, Unused, &mut i32) -> Handle;
    clCreateProgramWithSource(Handle, u32, &*const c_char, Unused, &mut i32) -> Handle;
    clBuildProgram(Handle, u32, &Handle, *const c_char, Unused, Unused) -> i32;
    clGetProgramBuildInfo(Handle, Handle, u32, usize, *mut u8, &mut usize) -> i32;
    clCreateKernel(Handle, *const c_char, &mut i32) -> Handle;
    clSetKernelArg(Handle, u32, usize, *const c_void) -> i32;
    clCreateBuffer(Handle, u64, usize, Unused, &mut i32) -> Handle;
    clReleaseMemObject(Handle) -> i32;
    clReleaseKernel(Handle) -> i32;
    clReleaseCommandQueue(Handle) -> i32;
    clEnqueueWriteBuffer(Handle, Handle, u32, usize, usize, *const u8, u32, Unused, Unused) -> i32;
    clEnqueueReadBuffer(Handle, Handle, u32, usize, usize, *mut u8, u32, Unused, Unused) -> i32;
    clEnqueueNDRangeKernel(Handle, Handle, u32, Unused, &[usize; 3], &[usize; 3], u32, Unused, Unused) -> i32;
    clFinish(Handle) -> i32;
});

fn check(status: i32) -> Result<()> {
    ensure!(status == 0, "OpenCL error {status}");
    Ok(())
}

fn create(call: impl FnOnce(&mut i32) -> Handle) -> Result<Handle> {
    let mut status = 0;
    let handle = call(&mut status);
    check(status).map(|()| handle)
}

pub struct Session<'plan> {
    api: Api,
    queue: Handle,
    buffers: Vec<Handle>,
    launches: Vec<(&'plan Launch, Handle)>,
}

impl<'plan> Session<'plan> {
    /// Also returns the time that building `source` took.
    pub fn new(loader: &'static Library, source: &str, plan: &'plan Plan) -> Result<(Self, Duration)> {
        let api = Api::load(loader)?;
        let (mut platform, mut device) = (null_mut(), null_mut());
        // SAFETY: each handle comes from an earlier call that succeeded, and each pointer outlives its call.
        unsafe {
            check((api.clGetPlatformIDs)(1, &mut platform, null()))?;
            check((api.clGetDeviceIDs)(platform, DEVICE_TYPE_DEFAULT, 1, &mut device, null()))?;
            let context = create(|status| (api.clCreateContext)(null(), 1, &device, null(), null(), status))?;
            let queue = create(|status| (api.clCreateCommandQueueWithProperties)(context, device, null(), status))?;
            let (program, building) = timed(|| build(&api, context, device, source, plan.machine == Machine::Cpu))?;
            let buffers = plan.buffers.iter().map(|contents| {
                create(|status| (api.clCreateBuffer)(context, MEM_READ_WRITE, contents.len(), null(), status))
            });
            let buffers: Vec<Handle> = buffers.collect::<Result<_>>()?;
            let mut launches = Vec::new();
            for launch in &plan.launches {
                let name = CString::new(launch.kernel)?;
                let kernel = create(|status| (api.clCreateKernel)(program, name.as_ptr(), status))?;
                for (index, argument) in (0..).zip(&launch.arguments) {
                    let (size, value) = match argument {
                        Argument::Buffer(buffer) => (size_of::<Handle>(), ptr::from_ref(&buffers[buffer.0]).cast()),
                        Argument::Scalar(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                    };
                    check((api.clSetKernelArg)(kernel, index, size, value))?;
                }
                launches.push((launch, kernel));
            }
            Ok((Self { api, queue, buffers, launches }, building))
        }
    }
}

/// # Safety
/// `context` is live and holds `device`.
unsafe fn build(api: &Api, context: Handle, device: Handle, source: &str, is_cpu: bool) -> Result<Handle> {
    let text = CString::new([include_str!("../../dialect/opencl.h"), source].concat())?;
    // Sub-groups need OpenCL C 2.0 or later, where whole work-groups are no longer assumed by default.
    // NVIDIA's driver has neither sub-groups nor the option.
    let options = if is_cpu { c"-cl-std=CL3.0 -cl-uniform-work-group-size -w" } else { c"-w" };
    // SAFETY: the caller's promise; each pointer outlives its call.
    unsafe {
        let program = create(|status| (api.clCreateProgramWithSource)(context, 1, &text.as_ptr(), null(), status))?;
        if (api.clBuildProgram)(program, 1, &device, options.as_ptr(), null(), null()) != 0 {
            let (mut log, mut length) = (vec![0u8; 1 << 20], 0);
            let buffer = log.as_mut_ptr();
            check((api.clGetProgramBuildInfo)(program, device, PROGRAM_BUILD_LOG, log.len(), buffer, &mut length))?;
            bail!("{}", String::from_utf8_lossy(&log[..length]));
        }
        Ok(program)
    }
}

impl super::Session for Session<'_> {
    fn upload(&self, buffer: Buffer, contents: &[u8]) -> Result<()> {
        let (buffer, size, data) = (self.buffers[buffer.0], contents.len(), contents.as_ptr());
        // SAFETY: the handles are live, and the call ends before the borrow of the slice does.
        check(unsafe {
            (self.api.clEnqueueWriteBuffer)(self.queue, buffer, BLOCKING, 0, size, data, 0, null(), null())
        })
    }

    fn download(&self, buffer: Buffer, contents: &mut [u8]) -> Result<()> {
        let (buffer, size, data) = (self.buffers[buffer.0], contents.len(), contents.as_mut_ptr());
        // SAFETY: the handles are live, and the call ends before the borrow of the slice does.
        check(unsafe { (self.api.clEnqueueReadBuffer)(self.queue, buffer, BLOCKING, 0, size, data, 0, null(), null()) })
    }

    fn run(&self) -> Result<()> {
        for &(launch, kernel) in &self.launches {
            let local = launch.block.map(|extent| extent as usize);
            let global = std::array::from_fn(|axis| launch.grid[axis] as usize * local[axis]);
            let axes = global.iter().rposition(|&extent| extent > 1).map_or(1, |last| last as u32 + 1);
            // SAFETY: the handles are live, and the kernel's arguments are set.
            check(unsafe {
                (self.api.clEnqueueNDRangeKernel)(self.queue, kernel, axes, null(), &global, &local, 0, null(), null())
            })?;
        }
        // SAFETY: the queue is live.
        check(unsafe { (self.api.clFinish)(self.queue) })
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        // SAFETY: the session created each handle, and nothing uses it any more.
        unsafe {
            for &(_, kernel) in &self.launches {
                (self.api.clReleaseKernel)(kernel);
            }
            for &buffer in &self.buffers {
                (self.api.clReleaseMemObject)(buffer);
            }
            (self.api.clReleaseCommandQueue)(self.queue);
        }
    }
}
