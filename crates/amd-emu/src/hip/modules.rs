//! Code objects and launches.

use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::{env, slice};

use object::LittleEndian as Little;
use object::elf::{ELFMAG, FileHeader64};

use super::device::{MOST_THREADS, STACK_BYTES, arch};
use super::{Error, Handle, Out, Outcome, give, require};
use crate::dispatch::{COMPUTE_UNITS, Dispatch, Geometry, LDS_BYTES, occupancy};
use crate::kernel::Kernel;
use crate::program::Program;
use crate::wave::poisoned;
use crate::{STEP_LIMIT_VARIABLE, stop};

const DEFAULT_STEP_LIMIT: u64 = 500_000_000;
/// The real library cuts a dynamic stack down to this.
const MOST_DYNAMIC_STACK: usize = 16 << 10;

struct Module {
    program: Arc<Program>,
    functions: Mutex<Vec<Handle>>,
}

impl Drop for Module {
    fn drop(&mut self) {
        self.functions.get_mut().unwrap().iter().for_each(|function| _ = function.release::<Kernel>());
    }
}

/// The real library would give only the code.
fn invalid_image(cause: anyhow::Error) -> Error {
    eprintln!("amd-emu: cannot load a code object: {cause:#}");
    Error::InvalidImage
}

fn check(kernel: &Kernel, geometry: &Geometry) -> Outcome {
    let Geometry { grid, block, dynamic_lds } = *geometry;
    require(
        grid.iter().zip([i32::MAX as u32, 1 << 16, 1 << 16]).all(|(&size, most)| size <= most),
        Error::InvalidValue,
    )?;
    require(grid[0].checked_mul(block[0]).is_some(), Error::InvalidConfiguration)?;
    require(geometry.groups() != 0 && (1..=MOST_THREADS).contains(&geometry.threads()), Error::InvalidValue)?;
    require(kernel.lds_bytes() + dynamic_lds <= LDS_BYTES, Error::InvalidValue)?;
    require(geometry.threads() <= kernel.metadata.most_threads as usize, Error::LaunchFailure)?;
    require(kernel.metadata.required_shape.is_none_or(|shape| shape == block), Error::LaunchFailure)
}

/// # Safety
/// `values` has a pointer for each of the kernel's explicit arguments.
unsafe fn launch(function: Handle, geometry: Geometry, stream: Handle, values: *const *const u8) -> Outcome {
    let (kernel, stream) = (function.get::<Kernel>()?, stream.stream()?);
    check(&kernel, &geometry)?;
    let mut arguments = poisoned(kernel.metadata.argument_bytes);
    for (index, argument) in kernel.metadata.arguments.iter().filter(|it| !it.kind.starts_with("hidden_")).enumerate() {
        require(!values.is_null(), Error::InvalidValue)?;
        // SAFETY: the caller's promise.
        let value = unsafe { slice::from_raw_parts(*values.add(index), argument.size) };
        let place = arguments.get_mut(argument.offset..argument.offset + argument.size);
        place.ok_or(Error::InvalidImage)?.copy_from_slice(value);
    }
    let scratch_bytes = match kernel.has_dynamic_stack() {
        true => kernel.fixed_scratch_bytes().max(STACK_BYTES.load(Ordering::Relaxed)).min(MOST_DYNAMIC_STACK),
        false => kernel.fixed_scratch_bytes(),
    };
    let step_limit = env::var(STEP_LIMIT_VARIABLE).ok().and_then(|it| it.parse().ok()).unwrap_or(DEFAULT_STEP_LIMIT);
    let dispatch = Dispatch { kernel, geometry, scratch_bytes, arguments, step_limit };
    stream.submit(|| dispatch.run().unwrap_or_else(|cause| stop(&cause)));
    Ok(())
}

entries! {
    fn hipModuleLoadData(module: Out<'_, Handle>, header: Option<&FileHeader64<Little>>) {
        let header = header.filter(|header| header.e_ident.magic == ELFMAG).ok_or(Error::InvalidImage)?;
        let sections = usize::from(header.e_shnum.get(Little)) * usize::from(header.e_shentsize.get(Little));
        let start = std::ptr::from_ref(header).expose_provenance() as *const u8;
        // SAFETY: the call has no length. As the real library does, it takes the section table to end the file.
        let file = unsafe { slice::from_raw_parts(start, header.e_shoff.get(Little) as usize + sections) };
        let program = Arc::new(Program::load(file).map_err(invalid_image)?);
        require(program.arch == arch()?, Error::NoBinaryForGpu)?;
        give(module, Handle::new(Arc::new(Module { program, functions: Mutex::default() })))
    }

    fn hipModuleUnload(module: Handle) { module.release::<Module>() }

    fn hipModuleGetFunction(function: Out<'_, Handle>, module: Handle, name: *const c_char) {
        // SAFETY: the caller passes a C string.
        let (module, name) = (module.get::<Module>()?, unsafe { CStr::from_ptr(name) }.to_string_lossy());
        let metadata = module.program.kernels.iter().find(|kernel| kernel.name == name).ok_or(Error::NotFound)?;
        let kernel = Kernel::new(module.program.clone(), metadata.clone()).map_err(invalid_image)?;
        let handle = Handle::new(Arc::new(kernel));
        module.functions.lock().unwrap().push(handle);
        give(function, handle)
    }

    fn hipModuleGetGlobal(address: Out<'_, u64>, bytes: Out<'_, usize>, module: Handle, name: *const c_char) {
        // SAFETY: the caller passes a C string.
        let (module, name) = (module.get::<Module>()?, unsafe { CStr::from_ptr(name) }.to_string_lossy());
        let &(offset, size) = module.program.symbols.get(&*name).ok_or(Error::NotFound)?;
        // Either may be null.
        _ = (give(address, module.program.base + offset as u64), give(bytes, size));
        Ok(())
    }

    fn hipFuncGetAttribute(value: Out<'_, u32>, which: u32, function: Handle) {
        let kernel = function.get::<Kernel>()?;
        match which {
            0 => give(value, kernel.metadata.most_threads),
            1 => give(value, kernel.lds_bytes() as u32),
            3 => give(value, kernel.fixed_scratch_bytes() as u32),
            4 => give(value, kernel.metadata.registers),
            _ => Err(Error::InvalidValue),
        }
    }

    fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        groups: Out<'_, u32>, function: Handle, threads: u32, lds: usize,
    ) {
        let kernel = function.get::<Kernel>()?;
        require(threads != 0, Error::InvalidValue)?;
        give(groups, if threads as usize > MOST_THREADS { 0 } else { occupancy(&kernel, threads as usize, lds) as u32 })
    }

    fn hipModuleLaunchKernel(
        function: Handle, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, lds: u32, stream: Handle,
        values: *const *const u8, extra: usize,
    ) {
        require(extra == 0, Error::NotSupported)?;
        let geometry = Geometry { grid: [x, y, z], block: [width, height, depth], dynamic_lds: lds as usize };
        // SAFETY: the caller's promise.
        unsafe { launch(function, geometry, stream, values) }
    }

    fn hipModuleLaunchCooperativeKernel(
        function: Handle, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, lds: u32, stream: Handle,
        values: *const *const u8,
    ) {
        let geometry = Geometry { grid: [x, y, z], block: [width, height, depth], dynamic_lds: lds as usize };
        let resident = COMPUTE_UNITS * occupancy(&*function.get::<Kernel>()?, geometry.threads(), geometry.dynamic_lds);
        require(geometry.groups() <= resident, Error::CooperativeLaunchTooLarge)?;
        // SAFETY: the caller's promise.
        unsafe { launch(function, geometry, stream, values) }
    }
}
