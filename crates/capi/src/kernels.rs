//! Launches, kernel attributes and occupancy.

use std::ffi::{c_char, c_int};
use std::fmt;
use std::mem::MaybeUninit;

use anywarp_capi_macro::entry;
use anywarp_runtime::backend::{Address, Geometry, StreamHandle};
use anywarp_runtime::kernels::KernelCall;
use anywarp_runtime::{Command, Device, ErrorCode, Result, Runtime, Stream};

use crate::call;
use crate::pointers::{In, Out};

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Dim3(pub [u32; 3]);

impl fmt::Debug for Dim3 {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

pub fn geometry(grid: Dim3, block: Dim3, dynamic_shared_bytes: usize, cooperative: bool) -> Geometry {
    Geometry { grid: grid.0, block: block.0, dynamic_shared_bytes, cooperative }
}

pub fn kernel_command(
    runtime: &Runtime,
    device: &Device,
    stub: Address,
    geometry: Geometry,
    arguments: In<*const u8>,
) -> Result<Command> {
    // SAFETY: the caller's promise, which `In` carries.
    unsafe { KernelCall::new(device, runtime.function(stub)?, geometry, arguments.raw()) }.map(Command::Kernel)
}

#[entry]
fn cudaLaunchKernel(
    runtime: &'static Runtime,
    stub: Address,
    grid: Dim3,
    block: Dim3,
    arguments: In<*const u8>,
    shared_bytes: usize,
    stream: Stream,
) -> Result<()> {
    let geometry = geometry(grid, block, shared_bytes, false);
    runtime.enqueue(stream, kernel_command(runtime, stream.device, stub, geometry, arguments)?)
}

#[entry]
fn cudaLaunchCooperativeKernel(
    runtime: &'static Runtime,
    stub: Address,
    grid: Dim3,
    block: Dim3,
    arguments: In<*const u8>,
    shared_bytes: usize,
    stream: Stream,
) -> Result<()> {
    let geometry = geometry(grid, block, shared_bytes, true);
    runtime.enqueue(stream, kernel_command(runtime, stream.device, stub, geometry, arguments)?)
}

#[derive(Clone, Copy)]
#[repr(C)]
struct LaunchConfig {
    grid: Dim3,
    block: Dim3,
    shared_bytes: usize,
    stream: StreamHandle,
    attributes: In<LaunchAttribute>,
    attribute_count: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct LaunchAttribute {
    id: u32,
    _padding: MaybeUninit<u32>,
    value: AttributeValue,
}

/// A `cudaLaunchAttributeValue`.
pub type AttributeValue = [MaybeUninit<u32>; 16];

pub fn apply_attribute(geometry: &mut Geometry, id: u32, value: AttributeValue) -> Result<()> {
    // SAFETY: the attribute's id says which words the program has set.
    let word = |index: usize| unsafe { value[index].assume_init() };
    match id {
        2 => geometry.cooperative = word(0) != 0,
        4 if (0..3).all(|index| word(index) == 1) => {}
        // Hints about caches, priority and overlap, which change no result.
        0 | 1 | 3 | 5 | 6 | 8..=11 | 14 => {}
        4 => return Err(ErrorCode::NotSupported.because("thread block clusters are not supported")),
        _ => return Err(ErrorCode::NotSupported.because(format!("launch attribute {id} is not supported"))),
    }
    Ok(())
}

#[entry]
fn cudaLaunchKernelExC(
    runtime: &'static Runtime,
    config: In<LaunchConfig>,
    stub: Address,
    arguments: In<*const u8>,
    #[implied] default: Stream,
) -> Result<()> {
    let config = config.read()?;
    let mut geometry = geometry(config.grid, config.block, config.shared_bytes, false);
    for LaunchAttribute { id, value, .. } in config.attributes.read_many(config.attribute_count as usize)? {
        apply_attribute(&mut geometry, id, value)?;
    }
    let stream = call::stream(runtime, config.stream, default.handle)?;
    runtime.enqueue(stream, kernel_command(runtime, stream.device, stub, geometry, arguments)?)
}

#[derive(Default)]
#[repr(C)]
struct FuncAttributes {
    shared_bytes: usize,
    constant_bytes: usize,
    local_bytes: usize,
    max_threads: u32,
    registers: u32,
    ptx_version: u32,
    binary_version: u32,
    cache_mode: u32,
    max_dynamic_shared_bytes: u32,
    carveout: i32,
    clusters_and_reserved: [u32; 22],
}

#[entry]
fn cudaFuncGetAttributes(runtime: &'static Runtime, out: Out<FuncAttributes>, stub: Address) -> Result<()> {
    let found = runtime.function(stub)?.attributes(runtime.current_device()?)?;
    out.write(FuncAttributes {
        shared_bytes: found.static_shared_bytes,
        constant_bytes: found.constant_bytes,
        local_bytes: found.usage.local_bytes,
        max_threads: found.usage.max_threads,
        registers: found.usage.registers,
        ptx_version: found.architecture,
        binary_version: found.architecture,
        max_dynamic_shared_bytes: found.max_dynamic_shared_bytes as u32,
        carveout: found.carveout,
        ..FuncAttributes::default()
    })
}

#[entry]
fn cudaFuncSetAttribute(runtime: &'static Runtime, stub: Address, attribute: u32, value: c_int) -> Result<()> {
    let function = runtime.function(stub)?;
    match attribute {
        8 => function.set_max_dynamic_shared_bytes(runtime.current_device()?, value),
        9 => function.set_carveout(value),
        10..=15 => Err(ErrorCode::NotSupported.because("thread block clusters are not supported")),
        _ => Err(ErrorCode::InvalidValue.into()),
    }
}

#[entry]
fn cudaFuncSetCacheConfig(runtime: &'static Runtime, stub: Address, preference: u32) -> Result<()> {
    runtime.function(stub).and(ErrorCode::InvalidValue.unless(preference < 4))
}

#[entry]
fn cudaFuncSetSharedMemConfig(runtime: &'static Runtime, stub: Address, bank_size: u32) -> Result<()> {
    runtime.function(stub).and(ErrorCode::InvalidValue.unless(bank_size < 3))
}

#[entry]
fn cudaFuncGetName(runtime: &'static Runtime, out: Out<*const c_char>, stub: Address) -> Result<()> {
    out.write(runtime.function(stub)?.name.as_ptr())
}

#[entry]
fn cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    runtime: &'static Runtime,
    out: Out<u32>,
    stub: Address,
    threads: c_int,
    shared_bytes: usize,
) -> Result<()> {
    out.write(runtime.function(stub)?.resident_blocks(
        runtime.current_device()?,
        threads.max(0) as u32,
        shared_bytes,
    )?)
}

#[entry]
fn cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    runtime: &'static Runtime,
    out: Out<u32>,
    stub: Address,
    threads: c_int,
    shared_bytes: usize,
    flags: u32,
) -> Result<()> {
    ErrorCode::InvalidValue.unless(flags <= 1)?;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(runtime, out, stub, threads, shared_bytes)
}

#[entry]
fn cudaOccupancyAvailableDynamicSMemPerBlock(
    runtime: &'static Runtime,
    out: Out<usize>,
    stub: Address,
    blocks: c_int,
    threads: c_int,
) -> Result<()> {
    let (function, device) = (runtime.function(stub)?, runtime.current_device()?);
    out.write(function.spare_shared_bytes(device, blocks.max(0) as u32, threads.max(0) as u32)?)
}
