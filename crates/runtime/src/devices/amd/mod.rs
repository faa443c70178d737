//! AMD GPUs, through the module API of HIP's runtime, which owns queues and scratch memory.

mod attributes;

use std::ffi::CStr;

use anywarp_image::{Target, amd_abi};
use anywarp_toolchain::{Machine, Part};

use super::gpu::driver::{Api, Driver, Handle, call, fetch, functions, open};
use super::gpu::{self, Vendor};
use crate::backend::{Attribute, Backend, Extent, Fill, LoadRequest, StreamHandle, Transfer};
use crate::{ErrorCode, Result};

/// `hipMemcpyDefault`: the addresses tell the direction.
const BY_ADDRESS: u32 = 4;

/// A `hipDeviceProp_t` of HIP 6. Nothing else tells the processor's name.
#[repr(C, align(8))]
pub struct Properties {
    before: [u8; 1160],
    processor: [u8; 256],
    after: [u8; 56],
}

functions! {
    Functions:
    hipGetDevicePropertiesR0600(&mut Properties, i32);
    hipDeviceGetAttribute(&mut i32, u32, i32);
    hipGetDevice(&mut i32);
    hipSetDevice(i32);
    hipDeviceReset();
    hipDeviceEnablePeerAccess(i32, u32);
    hipDeviceDisablePeerAccess(i32);
    hipMemcpyAsync(usize, usize, usize, u32, Handle);
    hipMemcpy2DAsync(usize, usize, usize, usize, usize, usize, u32, Handle);
    hipMemset2DAsync(usize, usize, u32, usize, usize, Handle);
    hipModuleLoadData(&mut Handle, *const u8);
}

/// The GPUs, or why there are none.
pub fn devices() -> Result<Vec<Box<dyn Backend>>, String> {
    gpu::devices(Hip::start()?, "AMD's HIP runtime")
}

/// Whether it is worth loading HIP's runtime to look for a GPU, which takes tens of milliseconds.
pub fn has_kernel_driver() -> bool {
    std::path::Path::new("/dev/kfd").exists()
}

struct Hip {
    driver: Driver,
    own: Functions,
}

impl Hip {
    /// Loads and starts the runtime, or says why it cannot be used.
    fn start() -> Result<Self, String> {
        let mut library = None;
        let found = Part::HipRuntime.find_on(&Machine::this(), |path| {
            // Its own libraries lie beside the real file.
            let opened = open(path.canonicalize().as_deref().unwrap_or(path));
            opened.map(|opened| library = Some(opened)).map_err(|reason| {
                // Such as conda's libstdc++, which comes too late once the program has loaded the system's.
                format!("cannot be loaded ({reason}); if it needs the libraries beside it, put them on LD_LIBRARY_PATH")
            })
        });
        let path = found.map_err(|missing| missing.to_string())?.path;
        let (library, shown) = (library.expect("what is found has been opened"), path.display());
        let missing = |name: &str| format!("{shown} has no {name}; HIP 6.0 or later is needed");
        let driver = Driver::bind(library, Api::Hip).map_err(missing)?;
        let own = Functions::bind(library, Api::Hip).map_err(missing)?;
        // Counting starts the runtime too, and tells an absent GPU from other failures.
        fetch!(driver, cuDeviceGetCount()).map_err(|error| match error.code {
            ErrorCode::NoDevice if has_kernel_driver() => {
                "AMD's HIP runtime finds no GPU; a user needs access to /dev/kfd, usually by the group `render`".into()
            }
            ErrorCode::NoDevice => "AMD's HIP runtime finds no GPU, and there is no /dev/kfd".to_owned(),
            code => format!("AMD's HIP runtime does not start: {error} ({code:?})"),
        })?;
        Ok(Self { driver, own })
    }
}

/// HIP has no contexts, only a current device. Its number stands for one, and must not be 0.
fn context_of(device: i32) -> Handle {
    device as Handle + 1
}

fn device_of(context: Handle) -> i32 {
    context as i32 - 1
}

impl Vendor for Hip {
    fn driver(&self) -> &Driver {
        &self.driver
    }

    fn attribute(&self, device: i32, attribute: Attribute) -> Result<i32> {
        match attributes::in_hip(attribute) {
            Some(number) => fetch!(self.own, hipDeviceGetAttribute(number, device)),
            None => Ok(attributes::fixed(attribute)),
        }
    }

    fn has_services(&self) -> bool {
        false
    }

    /// Programs size their stacks for NVIDIA's frames. AMD's save more registers, and an overflow is not caught.
    fn set_stack_bytes(&self, bytes: usize) -> Result<()> {
        const STACK_LIMIT: u32 = 0;
        let set = |bytes: usize| call!(self.driver, cuCtxSetLimit(STACK_LIMIT, bytes)).check();
        set(bytes.saturating_mul(4)).or_else(|_| set(bytes))
    }

    fn nanoseconds_per_tick(&self, device: i32) -> u32 {
        const USUAL_KHZ: i32 = 100_000;
        let rate = fetch!(self.own, hipDeviceGetAttribute(attributes::STEADY_COUNTER_KHZ, device));
        (1_000_000 / rate.ok().filter(|&rate| rate > 0).unwrap_or(USUAL_KHZ)).max(1) as u32
    }

    fn target(&self, device: i32) -> Result<Target> {
        let mut properties = Properties { before: [0; _], processor: [0; _], after: [0; _] };
        call!(self.own, hipGetDevicePropertiesR0600(&mut properties, device)).check()?;
        let name = CStr::from_bytes_until_nul(&properties.processor).unwrap_or_default().to_string_lossy();
        let unknown = || ErrorCode::NoKernelImageForDevice.because(format!("anywarp cannot compile for {name}"));
        Ok(Target::Amd { processor: amd_abi::processor(&name).ok_or_else(unknown)?.into() })
    }

    fn retain_context(&self, device: i32) -> Result<Handle> {
        Ok(context_of(device))
    }

    fn current_context(&self) -> Result<Handle> {
        fetch!(self.own, hipGetDevice()).map(context_of)
    }

    fn set_context(&self, context: Handle) -> Result<()> {
        call!(self.own, hipSetDevice(device_of(context))).check()
    }

    fn reset_context(&self, device: i32) -> Result<()> {
        let current = self.current_context()?;
        self.set_context(context_of(device))?;
        call!(self.own, hipDeviceReset()).check().and(self.set_context(current))
    }

    fn set_peer_access(&self, peer_context: Handle, enabled: bool) -> Result<()> {
        match enabled {
            true => call!(self.own, hipDeviceEnablePeerAccess(device_of(peer_context), 0)).check(),
            false => call!(self.own, hipDeviceDisablePeerAccess(device_of(peer_context))).check(),
        }
    }

    /// Before 6.2, HIP knows the legacy stream only as 0.
    fn stream(&self, stream: StreamHandle) -> Handle {
        if stream == StreamHandle::LEGACY { 0 } else { stream.0 }
    }

    fn copy(&self, destination: usize, source: usize, bytes: usize, stream: Handle) -> Result<()> {
        call!(self.own, hipMemcpyAsync(destination, source, bytes, BY_ADDRESS, stream)).check()
    }

    fn copy_box(&self, &Transfer { destination, source, extent }: &Transfer, stream: Handle) -> Result<()> {
        let Extent { width, height, depth } = extent;
        for slice in 0..depth {
            let [to, from] = [destination, source].map(|place| place.address.get() + slice * place.slice_pitch);
            let (to_pitch, from_pitch) = (destination.pitch, source.pitch);
            call!(self.own, hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, BY_ADDRESS, stream))
                .check()?;
        }
        // Unlike a plain copy, this one may read a pageable source after it has returned.
        if source.kind.is_none() { call!(self.driver, cuStreamSynchronize(stream)).check() } else { Ok(()) }
    }

    fn fill_rows(&self, start: usize, fill: &Fill, stream: Handle) -> Result<()> {
        let Fill { destination, extent: Extent { width, height, .. }, value, element_bytes } = *fill;
        if element_bytes == 1 {
            return call!(self.own, hipMemset2DAsync(start, destination.pitch, value & 0xff, width, height, stream))
                .check();
        }
        (0..height).map(|row| start + row * destination.pitch).try_for_each(|row| match element_bytes {
            2 => call!(self.driver, cuMemsetD16Async(row, value as u16, width / 2, stream)).check(),
            _ => call!(self.driver, cuMemsetD32Async(row, value, width / 4, stream)).check(),
        })
    }

    fn load(&self, request: &LoadRequest<'_>) -> Result<Handle> {
        fetch!(self.own, hipModuleLoadData(request.bytes.as_ptr())).map_err(|error| {
            error.code.because(format!("{}: AMD's HIP runtime refused the kernel: {error}", request.kernel.location))
        })
    }
}
