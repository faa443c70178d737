//! One variant of a kernel, as a module of the driver's.

use std::ffi::CString;
use std::sync::{Arc, Mutex};

use anywarp_image::Execution;
use anywarp_image::amd_abi::Needs;
use anywarp_image::ptx_abi::{self, Merging, Program};

use super::Gpu;
use super::constants::ConstantCopy;
use super::context::{Context, Entered};
use super::driver::{Handle, call, fetch};
use super::trials::Trials;
use crate::backend::{Code, CodeUsage, LoadRequest};
use crate::system::Unpoisoned;
use crate::{ErrorCode, Result};

const FUNCTION_MAX_THREADS: u32 = 0;
const FUNCTION_SHARED_BYTES: u32 = 1;
pub const FUNCTION_LOCAL_BYTES: u32 = 3;
pub const FUNCTION_REGISTERS: u32 = 4;

pub struct Module {
    pub context: Arc<Context>,
    handle: Handle,
    /// HIP keeps a pointer to it.
    _code: Box<[u8]>,
    /// The first merges nothing.
    pub functions: Vec<Function>,
    pub constants: Vec<ConstantCopy>,
    pub may_wait: bool,
    pub is_reversible: bool,
    /// Only AMD's code has these.
    pub needs: Option<Needs>,
    pub trials: Mutex<Trials>,
}

pub struct Function {
    pub handle: Handle,
    pub merging: Merging,
    pub max_dynamic_shared_bytes: usize,
}

impl Module {
    pub fn load(context: &Arc<Context>, request: &LoadRequest<'_>, gpu: &Gpu) -> Result<Self> {
        let (program, needs) = match &request.compiled.execution {
            Execution::Ptx(program) => (program, None),
            Execution::CodeObject(program) => (&program.entries, Some(program.needs)),
            _ => return Err(ErrorCode::InvalidKernelImage.into()),
        };
        let driver = context.enter()?;
        let code: Box<[u8]> = request.bytes.into();
        let mut module = Self {
            context: Arc::clone(context),
            handle: driver.vendor.load(&LoadRequest { bytes: &code, ..*request })?,
            _code: code,
            functions: Vec::new(),
            constants: Vec::new(),
            may_wait: program.may_wait,
            is_reversible: program.is_reversible,
            needs,
            trials: Mutex::new(Trials::new(request, program, &gpu.name)),
        };
        for entry in &program.entries {
            let name = c_string(&entry.name)?;
            let handle = fetch!(driver, cuModuleGetFunction(module.handle, name.as_ptr()))?;
            // The core enforces the kernel's own limit, so the driver's can be as high as it goes.
            let dynamic =
                gpu.shared_bytes.saturating_sub(fetch!(driver, cuFuncGetAttribute(FUNCTION_SHARED_BYTES, handle))?);
            driver.vendor.allow_dynamic_shared(handle, dynamic)?;
            module.functions.push(Function {
                handle,
                merging: entry.merging,
                max_dynamic_shared_bytes: dynamic as usize,
            });
        }
        module.bind_variables(&driver, program, request)?;
        Ok(module)
    }

    fn bind_variables(&mut self, driver: &Entered, program: &Program, request: &LoadRequest<'_>) -> Result<()> {
        let global = |name: &str| -> Result<usize> {
            let name = c_string(name)?;
            fetch!(driver, cuModuleGetGlobal_v2(&mut 0, self.handle, name.as_ptr()))
        };
        if !program.addressed.is_empty() {
            let addresses: Vec<usize> = program.addressed.iter().map(|&index| request.variables[index].get()).collect();
            let (table, source, bytes) =
                (global(ptx_abi::ADDRESSES)?, addresses.as_ptr() as usize, size_of_val(&*addresses));
            driver.aside(|stream| driver.vendor.copy(table, source, bytes, stream))?;
        }
        let copies = program.copied.iter().map(|&index| {
            let (start, size) = (request.variables[index].get(), request.manifest.variables[index].size as usize);
            Ok(ConstantCopy { storage: start..start + size, address: global(&ptx_abi::constant_copy(index))? })
        });
        self.constants = copies.collect::<Result<_>>()?;
        self.context.constants.adopt(driver, &self.constants)
    }
}

pub fn c_string(text: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(text.as_ref()).map_err(|_| ErrorCode::InvalidKernelImage.into())
}

impl Code for Module {
    fn usage(&self) -> Result<CodeUsage> {
        let driver = self.context.enter()?;
        let attribute = |attribute: u32| fetch!(driver, cuFuncGetAttribute(attribute, self.functions[0].handle));
        Ok(CodeUsage {
            registers: attribute(FUNCTION_REGISTERS)?,
            local_bytes: attribute(FUNCTION_LOCAL_BYTES)? as usize,
            max_threads: attribute(FUNCTION_MAX_THREADS)?,
        })
    }

    fn resident_blocks(&self, threads: u32, dynamic_shared_bytes: usize) -> Result<u32> {
        let (driver, function) = (self.context.enter()?, self.functions[0].handle);
        fetch!(driver, cuOccupancyMaxActiveBlocksPerMultiprocessor(function, threads, dynamic_shared_bytes))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.context.constants.forget(&self.constants);
        let trials = self.trials.get_mut().unpoisoned();
        trials.save();
        if let Some(driver) = self.context.enter_if_alive() {
            // Launches hold no reference to their module. After a fault these fail, and a reset frees all.
            let _ = call!(driver, cuCtxSynchronize());
            trials.abandon(&driver);
            let _ = call!(driver, cuModuleUnload(self.handle));
        }
    }
}
