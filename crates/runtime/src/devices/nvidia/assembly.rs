//! Has the driver turn PTX into machine code.

use std::ffi::CStr;

use anywarp_image::ptx_abi::Program;

use super::Cuda;
use crate::Result;
use crate::backend::LoadRequest;
use crate::devices::gpu::driver::{Handle, call, fetch};
use crate::devices::gpu::module::{FUNCTION_LOCAL_BYTES, FUNCTION_REGISTERS, c_string};

const JIT_ERROR_LOG: u32 = 5;
const JIT_ERROR_LOG_BYTES: u32 = 6;

/// Left alone, the assembler may take a few registers too many for a second or third large block to fit on a
/// multiprocessor. It is then asked for one more block, and that is kept if it spills next to nothing.
pub fn assemble_for_occupancy(cuda: &Cuda, request: &LoadRequest<'_>, program: &Program) -> Result<Handle> {
    const REGISTERS: u32 = 64 << 10;
    const FEW_THREADS: u32 = 512;
    const SMALL_SPILL_BYTES: u32 = 32;

    let driver = &cuda.driver;
    let (ptx, assembled) = request.bytes.split_at(request.bytes.len() - program.assembled_bytes);
    // It is copied to be aligned. The driver refuses the work of a toolkit that is much newer than itself.
    let assembled = assembled.to_vec();
    if !assembled.is_empty()
        && let Ok(module) = fetch!(cuda.own, cuModuleLoadData(assembled.as_ptr()))
    {
        return Ok(module);
    }
    let plain = assemble(cuda, request, ptx)?;
    let ptx = String::from_utf8_lossy(ptx);
    let block = ptx.lines().find_map(|line| line.strip_prefix(".reqntid"));
    let threads: Option<u32> =
        block.and_then(|block| block.split(',').map(|it| it.trim().parse::<u32>().ok()).product());
    let Some(threads) = threads.filter(|_| program.entries.len() == 1 && !ptx.contains(".minnctapersm")) else {
        return Ok(plain);
    };
    let name = c_string(&program.entries[0].name)?;
    let measure = |module: Handle| -> Result<[u32; 3]> {
        let function = fetch!(driver, cuModuleGetFunction(module, name.as_ptr()))?;
        let attribute = |attribute: u32| fetch!(driver, cuFuncGetAttribute(attribute, function));
        let blocks = fetch!(driver, cuOccupancyMaxActiveBlocksPerMultiprocessor(function, threads, 0))?;
        Ok([blocks, attribute(FUNCTION_REGISTERS)?, attribute(FUNCTION_LOCAL_BYTES)?])
    };
    let Ok([blocks @ 1..=2, registers, local_bytes]) = measure(plain) else { return Ok(plain) };
    let allowance = REGISTERS / (threads * (blocks + 1));
    if threads * blocks > FEW_THREADS || !(registers * 3 / 4..registers).contains(&allowance) {
        return Ok(plain);
    }
    let tighter = ptx.replacen(".reqntid", &format!(".minnctapersm {}\n.reqntid", blocks + 1), 1);
    let Ok(tighter) = assemble(cuda, request, tighter.as_bytes()) else { return Ok(plain) };
    let is_better =
        measure(tighter).is_ok_and(|[more, _, local]| more > blocks && local <= local_bytes + SMALL_SPILL_BYTES);
    let (kept, other) = if is_better { (tighter, plain) } else { (plain, tighter) };
    call!(driver, cuModuleUnload(other)).check().map(|()| kept)
}

fn assemble(cuda: &Cuda, request: &LoadRequest<'_>, ptx: &[u8]) -> Result<Handle> {
    let ptx = c_string(ptx)?;
    let mut log = [0u8; 4096];
    let (options, mut values) = ([JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES], [log.as_mut_ptr() as usize, log.len() - 1]);
    fetch!(cuda.own, cuModuleLoadDataEx(ptx.as_ptr(), 2, options.as_ptr(), values.as_mut_ptr())).map_err(|error| {
        match CStr::from_bytes_until_nul(&log).map(CStr::to_string_lossy) {
            Ok(log) if !log.is_empty() => {
                error.code.because(format!("{}: the NVIDIA driver refused the kernel: {log}", request.kernel.location))
            }
            _ => error,
        }
    })
}
