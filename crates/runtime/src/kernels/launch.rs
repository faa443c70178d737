//! Checks and starts launches, and answers questions about kernels.

use std::collections::btree_map::Entry;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anywarp_image::{Space, WARP_SIZE};

use super::Function;
use super::variant::Family;
use super::variants::Variants;
use crate::backend::{Arguments, Attribute, Code, CodeUsage, Geometry, Launch, Scope, Tuning, Work};
use crate::system::Unpoisoned;
use crate::trace::{self, KernelName, Topic};
use crate::{Device, ErrorCode, Result, Runtime, Stream, settings};

/// A kernel with all that it needs to be launched.
#[derive(Clone)]
pub struct KernelCall {
    pub function: Arc<Function>,
    pub geometry: Geometry,
    arguments: Arguments,
}

pub struct FunctionAttributes {
    pub usage: CodeUsage,
    pub static_shared_bytes: usize,
    pub constant_bytes: usize,
    pub max_dynamic_shared_bytes: usize,
    pub carveout: i32,
    /// The `sm_` number that the device pass saw, which CUB dispatches on.
    pub architecture: u32,
}

impl KernelCall {
    /// # Safety
    /// `values` is null, or holds a pointer to a value for each of the kernel's parameters.
    pub unsafe fn new(
        device: &Device,
        function: Arc<Function>,
        geometry: Geometry,
        values: *const *const u8,
    ) -> Result<Self> {
        let (kernel, limits) = (function.kernel()?, device.limits()?);
        let fits =
            |sizes: [u32; 3], most: [u32; 3]| sizes.iter().zip(most).all(|(size, most)| (1..=most).contains(size));
        ErrorCode::InvalidValue.unless(
            fits(geometry.grid, limits.grid)
                && fits(geometry.block, limits.block)
                && geometry.threads() <= function.max_threads(device)?
                && geometry.dynamic_shared_bytes <= function.max_dynamic_shared_bytes(device)?
                && (kernel.parameters.is_empty() || !values.is_null()),
        )?;
        let mut arguments = Arguments::zeroed(kernel.argument_bytes());
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            // SAFETY: the caller's promise.
            let value = unsafe { *values.add(index) };
            ErrorCode::InvalidValue.unless(!value.is_null())?;
            // SAFETY: the caller's promise.
            let value = unsafe { std::slice::from_raw_parts(value, parameter.size as usize) };
            arguments.bytes_mut()[parameter.offset as usize..][..value.len()].copy_from_slice(value);
        }
        Ok(Self { function, geometry, arguments })
    }

    /// Where this call keeps each argument. The addresses hold for as long as it lives, even if it moves.
    pub(crate) fn argument_addresses(&self) -> Result<Vec<usize>> {
        let start = self.arguments.bytes().as_ptr() as usize;
        Ok(self.function.kernel()?.parameters.iter().map(|parameter| start + parameter.offset as usize).collect())
    }
}

impl Function {
    fn with_variants<T>(&self, device: &'static Device, action: impl FnOnce(&mut Variants) -> Result<T>) -> Result<T> {
        match self.variants.lock().unpoisoned().entry(device.ordinal) {
            Entry::Occupied(entry) => action(entry.into_mut()),
            Entry::Vacant(entry) => {
                action(entry.insert(Variants::new(Family::new(&self.module, self.index()?, device)?)?))
            }
        }
    }

    fn max_threads(&self, device: &Device) -> Result<u32> {
        Ok(self.kernel()?.max_threads.unwrap_or(u32::MAX).min(device.limits()?.threads))
    }

    fn shared_bytes_left(&self, limit: usize) -> Result<usize> {
        Ok(limit.saturating_sub(self.kernel()?.static_shared_bytes as usize))
    }

    fn max_dynamic_shared_bytes(&self, device: &Device) -> Result<usize> {
        let chosen = usize::try_from(self.max_dynamic_shared_bytes.load(Ordering::Relaxed));
        chosen.or_else(|_| self.shared_bytes_left(device.limits()?.shared_bytes))
    }

    pub fn set_max_dynamic_shared_bytes(&self, device: &Device, bytes: i32) -> Result<()> {
        let most = self.shared_bytes_left(device.limits()?.shared_bytes_on_request)?;
        ErrorCode::InvalidValue.unless(usize::try_from(bytes).is_ok_and(|bytes| bytes <= most))?;
        self.max_dynamic_shared_bytes.store(bytes, Ordering::Relaxed);
        Ok(())
    }

    pub fn set_carveout(&self, percent: i32) -> Result<()> {
        ErrorCode::InvalidValue.unless((-1..=100).contains(&percent))?;
        self.carveout.store(percent, Ordering::Relaxed);
        Ok(())
    }

    /// The code that answers questions of occupancy, and so the code that a cooperative launch must run. A block that
    /// fills the launch bounds is the usual launch, which then needs no second compile.
    fn measured_code(&self, device: &'static Device, block: [u32; 3]) -> Result<Arc<dyn Code>> {
        let bounds = self.kernel()?.max_threads.map(|threads| [threads, 1, 1]);
        self.with_variants(device, |variants| variants.base(bounds.filter(|&bounds| bounds == block)))?.code()
    }

    /// Does now what the first launch with this block would otherwise wait for.
    pub(crate) fn compile(&self, device: &'static Device, block: [u32; 3]) -> Result<()> {
        self.with_variants(device, |variants| variants.base(Some(block)))?.code().map(drop)
    }

    pub fn attributes(&self, device: &'static Device) -> Result<FunctionAttributes> {
        let (manifest, max_threads) = (self.module.manifest()?, self.max_threads(device)?);
        let usage = match device.backend.fixed_residency() {
            Some(_) => CodeUsage::NOMINAL,
            None => self.measured_code(device, [max_threads, 1, 1])?.usage()?,
        };
        let constants = manifest.variables.iter().filter(|variable| variable.space == Space::Constant);
        Ok(FunctionAttributes {
            usage: CodeUsage { max_threads: usage.max_threads.min(max_threads), ..usage },
            static_shared_bytes: self.kernel()?.static_shared_bytes as usize,
            constant_bytes: constants.map(|variable| variable.size as usize).sum(),
            max_dynamic_shared_bytes: self.max_dynamic_shared_bytes(device)?,
            carveout: self.carveout.load(Ordering::Relaxed),
            architecture: manifest.architecture,
        })
    }

    /// How many such blocks run at once on a multiprocessor.
    pub fn resident_blocks(&self, device: &'static Device, threads: u32, dynamic_shared_bytes: usize) -> Result<u32> {
        ErrorCode::InvalidValue.unless(threads > 0)?;
        let shared_bytes_left = self.max_dynamic_shared_bytes(device)?;
        match device.backend.fixed_residency() {
            _ if threads > self.max_threads(device)? || dynamic_shared_bytes > shared_bytes_left => Ok(0),
            Some(blocks) => {
                let limit = |attribute: Attribute| device.attribute(attribute).map(|value| value as u32);
                let shared_bytes = self.kernel()?.static_shared_bytes + dynamic_shared_bytes as u32;
                let shared_bytes = shared_bytes + limit(Attribute::ReservedSharedMemoryPerBlock)?;
                let by_threads = limit(Attribute::MaxThreadsPerMultiProcessor)? / threads.next_multiple_of(WARP_SIZE);
                Ok(blocks.min(by_threads).min(limit(Attribute::MaxSharedMemoryPerMultiprocessor)? / shared_bytes))
            }
            None => self.measured_code(device, [threads, 1, 1])?.resident_blocks(threads, dynamic_shared_bytes),
        }
    }

    /// The most dynamic shared memory with which `blocks` blocks still run at once on a multiprocessor.
    pub fn spare_shared_bytes(&self, device: &'static Device, blocks: u32, threads: u32) -> Result<usize> {
        let (mut fitting, mut too_much) = (0, self.max_dynamic_shared_bytes(device)? + 1);
        let blocks = blocks.min(self.resident_blocks(device, threads, 0)?);
        ErrorCode::InvalidValue.unless(blocks > 0)?;
        while fitting + 1 < too_much {
            let middle = fitting.midpoint(too_much);
            *if self.resident_blocks(device, threads, middle)? >= blocks { &mut fitting } else { &mut too_much } =
                middle;
        }
        Ok(fitting)
    }
}

impl Runtime {
    pub(crate) fn launch(&self, stream: Stream, call: KernelCall) -> Result<()> {
        let (KernelCall { function, geometry, arguments }, device) = (call, stream.device);
        trace::line(Topic::Launches, || {
            let Geometry { grid, block, dynamic_shared_bytes, .. } = geometry;
            let (name, stream) = (KernelName(&function.name.to_string_lossy()).to_string(), stream.handle.0);
            format!("launch {name}<<<{grid:?}, {block:?}, {dynamic_shared_bytes}, {stream:#x}>>> on {}", device.name)
        });
        let (code, tuning) = if geometry.cooperative && device.backend.fixed_residency().is_none() {
            (function.measured_code(device, geometry.block)?, None)
        } else {
            let (choice, better) = function.with_variants(device, |all| all.choose(&geometry, arguments.bytes()))?;
            (choice.code()?, better.map(|better| better as Arc<dyn Tuning>))
        };
        let submit =
            || device.backend.submit(stream.handle, Work::Launch(Launch { code, tuning, geometry, arguments }));
        if geometry.cooperative { device.cooperative_turn.take_turn(stream, submit) } else { submit() }?;
        if settings::launches_block() { device.backend.synchronize(Scope::Stream(stream.handle)) } else { Ok(()) }
    }
}
