//! A built kernel, and its launch.

use std::any::Any;
use std::ffi::CString;
use std::sync::{Arc, Mutex};

use anywarp_image::Execution;
use anywarp_image::opencl_abi::{ENTRY, Parameter, Program};

use super::build;
use super::context::{Context, Object};
use super::description::Addressing;
use super::driver::{Info, call, create, raw};
use super::memory::Memory;
use super::session::Session;
use super::streams::Stream;
use crate::backend::{Code, CodeUsage, Geometry, Launch, LoadRequest, StreamHandle};
use crate::system::Unpoisoned;
use crate::trace::KernelName;
use crate::{Error, ErrorCode, Result};

const KERNEL_LOCAL_MEMORY: u32 = 0x11B2;
const EXECUTION_SVM_POINTERS: u32 = 0x11B6;
const EXECUTION_DEVICE_POINTERS: u32 = 0x5002;
/// Of host, device and shared memory.
const EXECUTION_INDIRECT_USM: [u32; 3] = [0x4200, 0x4201, 0x4202];

pub struct Kernel {
    name: String,
    context: Arc<Context>,
    object: Object,
    parameters: Vec<Parameter>,
    variables: Vec<usize>,
    constants: usize,
    /// What the driver counts before any is passed as an argument.
    own_local_bytes: usize,
    bound: Mutex<Bound>,
}

/// What the driver's object has been told. It keeps that from launch to launch.
#[derive(Default)]
struct Bound {
    generation: (u64, usize),
    /// By parameter.
    values: Vec<Vec<u8>>,
}

impl Code for Kernel {
    fn usage(&self) -> Result<CodeUsage> {
        Ok(CodeUsage::NOMINAL)
    }

    fn resident_blocks(&self, _threads: u32, _dynamic_shared_bytes: usize) -> Result<u32> {
        Ok(1)
    }
}

impl Kernel {
    pub fn program<'a>(request: &LoadRequest<'a>) -> Result<&'a Program> {
        match &request.compiled.execution {
            Execution::OpenCl(program) => Ok(program),
            _ => Err(ErrorCode::InvalidKernelImage.into()),
        }
    }

    /// `constants` is the address of the program's.
    pub fn build(context: Arc<Context>, request: &LoadRequest<'_>, constants: usize) -> Result<Self> {
        let (program, name, device) = (Self::program(request)?, &request.kernel.name, context.device);
        if let Some(need) = program.needs.iter().find(|&&need| !device.features.has(need)) {
            let reason = format!("kernel {} needs {need}, which {} lacks", KernelName(name), device.name);
            return Err(ErrorCode::NotSupported.because(reason));
        }
        let (built, driver) = (build::program(&context, name, request.bytes, program)?, context.driver);
        let entry = CString::new(ENTRY).expect("the name holds no nul");
        let handle = create!(driver, clCreateKernel(built.handle, entry.as_ptr()))?;
        let local = Info::read(|size, value, length| {
            raw!(driver, clGetKernelWorkGroupInfo(handle, device.id, KERNEL_LOCAL_MEMORY, size, value, length))
        });
        Ok(Self {
            name: name.clone(),
            object: Object::new(handle, driver.clReleaseKernel),
            parameters: program.parameters.clone(),
            variables: request.variables.iter().map(|address| address.get()).collect(),
            constants,
            own_local_bytes: local.number(),
            bound: Mutex::new(Bound { values: vec![Vec::new(); program.parameters.len()], ..Bound::default() }),
            context,
        })
    }

    fn refusal(&self, code: ErrorCode, reason: impl std::fmt::Display) -> Error {
        code.because(format!(
            "cannot launch kernel {} on {}: {reason}",
            KernelName(&self.name),
            self.context.device.name
        ))
    }

    /// Names the memory that the kernel may reach through addresses.
    fn declare_memory(&self, memory: &Memory) -> Result<()> {
        let (handle, blocks) = (self.object.handle, memory.reachable_blocks());
        let (size, list) = (size_of_val(&blocks[..]), blocks.as_ptr().cast());
        match self.context.device.addressing {
            Addressing::Usm { svm, .. } => EXECUTION_INDIRECT_USM.into_iter().try_for_each(|kind| {
                call!(svm, clSetKernelExecInfo(handle, kind, size_of::<u32>(), 1_u32.to_ne_bytes().as_ptr()))
            }),
            _ if blocks.is_empty() => Ok(()),
            Addressing::Svm { svm, .. } => call!(svm, clSetKernelExecInfo(handle, EXECUTION_SVM_POINTERS, size, list)),
            Addressing::BufferAddresses(driver) => {
                call!(driver, clSetKernelExecInfo(handle, EXECUTION_DEVICE_POINTERS, size, list))
            }
            Addressing::System | Addressing::Pool => Ok(()),
        }
    }

    fn local_bytes(&self, static_bytes: u32, geometry: &Geometry) -> Result<usize> {
        let (bytes, most) = (static_bytes as usize + geometry.dynamic_shared_bytes, self.context.device.local_bytes);
        if bytes + self.own_local_bytes > most {
            let reason = format!("it needs {} bytes of local memory, of {most}", bytes + self.own_local_bytes);
            return Err(self.refusal(ErrorCode::LaunchOutOfResources, reason));
        }
        Ok(bytes.max(1))
    }

    fn bind(&self, memory: &Memory, addresses: Addresses, launch: &Launch) -> Result<()> {
        let (driver, handle, mut bound) = (self.context.driver, self.object.handle, self.bound.lock().unpoisoned());
        if bound.generation != memory.generation() {
            self.declare_memory(memory)?;
            bound.values.iter_mut().for_each(Vec::clear);
            bound.generation = memory.generation();
        }
        let mut value = Vec::new();
        for ((parameter, known), index) in self.parameters.iter().zip(&mut bound.values).zip(0..) {
            value.clear();
            let mut put = |number: usize| value.extend(number.to_ne_bytes());
            match *parameter {
                Parameter::Arguments { offset, size } => {
                    let rest = launch.arguments.bytes().get(offset as usize..).unwrap_or_default();
                    value.extend(&rest[..rest.len().min(size as usize)]);
                    value.resize(size as usize, 0);
                }
                Parameter::ArgumentsInMemory => put(addresses.arguments),
                Parameter::Pool => put(memory.pool().1),
                Parameter::PoolBase => put(memory.pool().0),
                Parameter::Variable(index) => put(self.variables[index]),
                Parameter::Constants => put(self.constants),
                Parameter::Shared { static_bytes } => put(self.local_bytes(static_bytes, &launch.geometry)?),
                Parameter::DynamicSharedBytes => {
                    value.extend((launch.geometry.dynamic_shared_bytes as u32).to_ne_bytes());
                }
                Parameter::Ticket => put(addresses.ticket),
                Parameter::Services { .. } => put(addresses.services),
            }
            if value != *known {
                let (size, pointer) = match *parameter {
                    Parameter::Shared { static_bytes } => {
                        (self.local_bytes(static_bytes, &launch.geometry)?, std::ptr::null())
                    }
                    _ => (value.len(), value.as_ptr()),
                };
                call!(driver, clSetKernelArg(handle, index, size, pointer))?;
                known.clone_from(&value);
            }
        }
        Ok(())
    }

    fn enqueue(&self, stream: &Stream, geometry: &Geometry) -> Result<()> {
        let local = geometry.block.map(|size| size as usize);
        let global = std::array::from_fn(|axis| geometry.grid[axis] as usize * local[axis]);
        let (driver, queue) = (self.context.driver, stream.queue.handle);
        call!(driver, clEnqueueNDRangeKernel(queue, self.object.handle, 3, 0, &global, &local, 0, 0, 0))
            .map_err(|error| self.refusal(error.code, format_args!("with blocks of {local:?}, {error}")))
    }
}

/// Of what the session keeps for kernels. Each is 0 unless the kernel asks for it.
#[derive(Clone, Copy, Default)]
struct Addresses {
    services: usize,
    ticket: usize,
    arguments: usize,
}

impl Session {
    pub(super) fn launch(&mut self, handle: StreamHandle, launch: Launch) -> Result<&mut Stream> {
        let code = Arc::clone(&launch.code);
        let kernel: &Kernel = (&*code as &dyn Any).downcast_ref().ok_or(ErrorCode::InvalidDeviceFunction)?;
        // A GPU starts a block on each unit that is free, but a processor's driver may deal two to one thread.
        let device = self.context.device;
        if launch.geometry.cooperative && launch.geometry.blocks() > if device.is_cpu { 1 } else { device.units as u64 }
        {
            return Err(
                kernel.refusal(ErrorCode::NotSupported, "OpenCL cannot promise that so many blocks run at once")
            );
        }
        let mut addresses = Addresses::default();
        for parameter in &kernel.parameters {
            match *parameter {
                Parameter::Services { uses_heap } => addresses.services = self.services(uses_heap)?,
                Parameter::Ticket => addresses.ticket = self.scratch(handle)?.ticket,
                Parameter::ArgumentsInMemory => addresses.arguments = self.scratch(handle)?.arguments,
                Parameter::Pool => self.memory.make_pool(&mut self.streams)?,
                _ => {}
            }
        }
        self.memory.notice(launch.arguments.bytes(), &mut self.streams)?;
        if addresses.arguments != 0 {
            self.upload(handle, addresses.arguments, launch.arguments.bytes())?;
        }
        self.memory.lend(&mut self.streams)?;
        kernel.bind(&self.memory, addresses, &launch)?;
        launch.tuning.into_iter().for_each(|tuning| self.credits.add(tuning));
        let stream = self.streams.open(handle)?;
        kernel.enqueue(stream, &launch.geometry).map(|()| stream)
    }
}
