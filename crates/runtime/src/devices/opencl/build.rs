//! Has the driver build OpenCL C, or takes the binary that it built before.

use std::ffi::CString;
use std::io::Write;
use std::time::Instant;

use anywarp_image::CacheKey;
use anywarp_image::opencl_abi::{Program, WITHOUT_SUB_GROUPS};

use super::context::{Context, Object};
use super::driver::{Info, call, create, raw};
use super::exit;
use crate::kernels::Cache;
use crate::trace::{self, KernelName, Topic};
use crate::{Error, ErrorCode, Result};

const PROGRAM_BINARY_SIZES: u32 = 0x1165;
const PROGRAM_BINARIES: u32 = 0x1166;
const PROGRAM_BUILD_LOG: u32 = 0x1183;

pub fn program(context: &Context, kernel: &str, source: &[u8], described: &Program) -> Result<Object> {
    let (device, start) = (context.device, Instant::now());
    let exact = if device.divides_exactly { " -cl-fp32-correctly-rounded-divide-sqrt" } else { "" };
    // Some drivers count their warnings on the program's standard error.
    let options = format!("{}{exact} -w", described.options);
    let cache = Cache::of_user().filter(|_| !device.keeps_own_cache);
    let key = CacheKey::of(&[device.identity.as_bytes(), options.as_bytes(), source]);
    let (driver, name) = (context.driver, KernelName(kernel));
    let build = |program: &Object, options: &str| {
        let options = CString::new(options).expect("options hold no nul");
        call!(driver, clBuildProgram(program.handle, 1, &device.id, options.as_ptr(), 0, 0))
    };
    let own = |handle| Object::new(handle, driver.clReleaseProgram);
    let report =
        |verb: &str| trace::line(Topic::Compiles, || format!("the driver {verb} {name} in {:.1?}", start.elapsed()));
    exit::while_building(|| {
        // A driver may refuse its own binary, as after an update that kept its version.
        let from_binary = cache.and_then(|cache| cache.read_bytes(key)).and_then(|binary| {
            let (length, bytes) = (binary.len(), binary.as_ptr());
            let program = create!(driver, clCreateProgramWithBinary(context.handle, 1, &device.id, &length, &bytes, 0));
            program.map(own).ok().filter(|program| build(program, &options).is_ok())
        });
        if let Some(program) = from_binary {
            report("loaded");
            return Ok(program);
        }
        let from_source = |options: &str| -> Result<Object> {
            let program =
                own(create!(driver, clCreateProgramWithSource(context.handle, 1, &source.as_ptr(), &source.len()))?);
            build(&program, options).map_err(|error| failure(context, &program, kernel, source, &error))?;
            Ok(program)
        };
        let mut program = from_source(&options)?;
        // Where Intel's CPU runtime cannot vectorise a kernel, it imitates sub-groups, and can get them wrong.
        if described.uses_sub_groups && build_log(context, &program).contains("was not vectorized") {
            program = from_source(&format!("{options} {WITHOUT_SUB_GROUPS}"))?;
        }
        if let Some((cache, binary)) = cache.and_then(|cache| Some((cache, binary(context, &program)?))) {
            cache.write_bytes(key, &binary);
        }
        report("built");
        Ok(program)
    })
}

fn binary(context: &Context, program: &Object) -> Option<Vec<u8>> {
    let mut binary =
        vec![0_u8; Info::of(context.driver.clGetProgramInfo, program.handle, PROGRAM_BINARY_SIZES).number()];
    let mut places = [binary.as_mut_ptr()];
    let (size, places) = (size_of_val(&places), places.as_mut_ptr().cast());
    call!(context.driver, clGetProgramInfo(program.handle, PROGRAM_BINARIES, size, places, &mut 0)).ok()?;
    Some(binary).filter(|binary| !binary.is_empty())
}

fn build_log(context: &Context, program: &Object) -> String {
    let (driver, device) = (context.driver, context.device);
    let log = Info::read(|size, value, length| {
        raw!(driver, clGetProgramBuildInfo(program.handle, device.id, PROGRAM_BUILD_LOG, size, value, length))
    });
    log.text()
}

fn failure(context: &Context, program: &Object, kernel: &str, source: &[u8], error: &Error) -> Error {
    let kept = tempfile::Builder::new().prefix("anywarp-").suffix(".cl").tempfile().and_then(|mut file| {
        file.write_all(source)?;
        Ok(file.keep()?.1)
    });
    let kept = kept.map_or_else(|error| format!("cannot be kept: {error}"), |path| format!("is in {}", path.display()));
    let (name, device, log) = (KernelName(kernel), &context.device.name, build_log(context, program));
    ErrorCode::NoKernelImageForDevice
        .because(format!("cannot build kernel {name} for {device}: {error}\n{log}\nThe generated source {kept}"))
}
