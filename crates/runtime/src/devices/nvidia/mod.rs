//! NVIDIA GPUs, through the driver alone.

mod assembly;
mod driver;
mod sampler;

use anywarp_image::{Execution, Target};
use driver::{BoxCopy, BoxSide, Functions};

use super::gpu::driver::{Api, Driver, Handle, call, fetch, open};
use super::gpu::{self, Vendor};
use crate::backend::{Attribute, Backend, Fill, LoadRequest, Place, Plane, SamplerHandle, Transfer};
use crate::{ErrorCode, Result};

const LIBRARY: &str = "libcuda.so.1";
/// CUDA 12.8 is the first to read the version of PTX that the compiler writes.
const LEAST_DRIVER: u32 = 12_080;
const MEMORY_TYPE_HOST: u32 = 1;
const MEMORY_TYPE_UNIFIED: u32 = 4;
const FUNCTION_MAX_DYNAMIC_SHARED_BYTES: u32 = 8;

/// The GPUs, or why there are none.
pub fn devices() -> Result<Vec<Box<dyn Backend>>, String> {
    gpu::devices(Cuda::start()?, "the NVIDIA driver")
}

struct Cuda {
    driver: Driver,
    own: Functions,
}

impl Cuda {
    /// Loads and starts the driver, or says why it cannot be used.
    fn start() -> Result<Self, String> {
        let library = open(LIBRARY).map_err(|reason| format!("the NVIDIA driver cannot be loaded ({reason})"))?;
        let missing = |name: &str| format!("the NVIDIA driver is too old or damaged: {LIBRARY} has no {name}");
        let driver = Driver::bind(library, Api::Cuda).map_err(missing)?;
        let own = Functions::bind(library, Api::Cuda).map_err(missing)?;
        let started = call!(driver, cuInit(0)).check().and_then(|()| fetch!(own, cuDriverGetVersion()));
        let version = started.map_err(|error| match error.code {
            ErrorCode::NoDevice => "the NVIDIA driver finds no GPU".to_owned(),
            ErrorCode::StubLibrary => format!("{LIBRARY} is a toolkit's stub for linking, not the NVIDIA driver"),
            ErrorCode::SystemDriverMismatch => {
                format!("{LIBRARY} and NVIDIA's kernel module differ in version; a restart usually mends that")
            }
            code => format!("the NVIDIA driver does not start: {error} ({code:?})"),
        })?;
        if version < LEAST_DRIVER {
            let (major, minor) = (version / 1000, version % 1000 / 10);
            return Err(format!(
                "the NVIDIA driver is for CUDA {major}.{minor}; 12.8 (release 570) or later is needed"
            ));
        }
        Ok(Self { driver, own })
    }
}

impl Vendor for Cuda {
    fn driver(&self) -> &Driver {
        &self.driver
    }

    fn attribute(&self, device: i32, attribute: Attribute) -> Result<i32> {
        match fetch!(self.own, cuDeviceGetAttribute(attribute.0, device)) {
            // A driver that predates an attribute lacks the feature.
            Err(error) if error.code == ErrorCode::InvalidValue && (1..Attribute::END).contains(&attribute.0) => Ok(0),
            outcome => outcome,
        }
    }

    fn target(&self, device: i32) -> Result<Target> {
        let major = self.attribute(device, Attribute::ComputeCapabilityMajor)?;
        let minor = self.attribute(device, Attribute::ComputeCapabilityMinor)?;
        Ok(Target::Nvidia { architecture: (10 * major + minor).unsigned_abs() })
    }

    fn retain_context(&self, device: i32) -> Result<Handle> {
        fetch!(self.own, cuDevicePrimaryCtxRetain(device))
    }

    fn current_context(&self) -> Result<Handle> {
        fetch!(self.own, cuCtxGetCurrent())
    }

    fn set_context(&self, context: Handle) -> Result<()> {
        call!(self.own, cuCtxSetCurrent(context)).check()
    }

    fn reset_context(&self, device: i32) -> Result<()> {
        call!(self.own, cuDevicePrimaryCtxReset_v2(device)).check()?;
        call!(self.own, cuDevicePrimaryCtxRelease_v2(device)).check()
    }

    fn set_peer_access(&self, peer_context: Handle, enabled: bool) -> Result<()> {
        match enabled {
            true => call!(self.own, cuCtxEnablePeerAccess(peer_context, 0)).check(),
            false => call!(self.own, cuCtxDisablePeerAccess(peer_context)).check(),
        }
    }

    fn copy(&self, destination: usize, source: usize, bytes: usize, stream: Handle) -> Result<()> {
        call!(self.own, cuMemcpyAsync(destination, source, bytes, stream)).check()
    }

    fn copy_box(&self, &Transfer { destination, source, extent }: &Transfer, stream: Handle) -> Result<()> {
        let side = |place: Place| BoxSide {
            memory_type: if place.kind.is_some() { MEMORY_TYPE_UNIFIED } else { MEMORY_TYPE_HOST },
            host: place.address.get(),
            device: place.address.get(),
            pitch: place.pitch,
            rows: extent.height.max(place.slice_pitch / place.pitch),
            ..BoxSide::default()
        };
        let copy = BoxCopy { source: side(source), destination: side(destination), extent };
        call!(self.own, cuMemcpy3DAsync_v2(&copy, stream)).check()
    }

    fn fill_rows(&self, start: usize, fill: &Fill, stream: Handle) -> Result<()> {
        let Fill { destination: Place { pitch, .. }, extent, value, element_bytes } = *fill;
        let (count, rows) = (extent.width / element_bytes, extent.height);
        match element_bytes {
            1 => call!(self.own, cuMemsetD2D8Async(start, pitch, value as u8, count, rows, stream)),
            2 => call!(self.own, cuMemsetD2D16Async(start, pitch, value as u16, count, rows, stream)),
            _ => call!(self.own, cuMemsetD2D32Async(start, pitch, value, count, rows, stream)),
        }
        .check()
    }

    fn records_launches(&self) -> bool {
        true
    }

    fn create_sampler(&self, plane: &Plane) -> Option<SamplerHandle> {
        sampler::create(&self.own, plane)
    }

    fn destroy_sampler(&self, sampler: SamplerHandle) -> Result<()> {
        call!(self.own, cuTexObjectDestroy(sampler.0)).check()
    }

    fn load(&self, request: &LoadRequest<'_>) -> Result<Handle> {
        match &request.compiled.execution {
            Execution::Ptx(program) => assembly::assemble_for_occupancy(self, request, program),
            _ => Err(ErrorCode::InvalidKernelImage.into()),
        }
    }

    fn allow_dynamic_shared(&self, function: Handle, bytes: u32) -> Result<()> {
        call!(self.own, cuFuncSetAttribute(function, FUNCTION_MAX_DYNAMIC_SHARED_BYTES, bytes)).check()
    }
}
