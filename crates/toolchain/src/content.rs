//! How a usable copy of each part is recognised.

use std::fs::{self, File};
use std::path::Path;

use object::read::elf::ElfFile64;
use object::{NativeEndian, Object, ObjectSymbol, ReadCache};

use crate::{LLVM_VERSION, Part, bitcode};

/// The version that a copy gives, if any, or what is wrong with it.
type Verdict = Result<Option<String>, String>;

impl Part {
    pub(crate) fn validate(self, path: &Path) -> Verdict {
        let real = path.canonicalize().map_err(|error| error.to_string())?;
        let holds = |file: &str| real.join(file).is_file();
        let require = |condition: bool, fault: &str| if condition { Ok(None) } else { Err(fault.to_owned()) };
        match self {
            Self::Headers => require(holds("anywarp/prelude.h"), "has no anywarp/prelude.h"),
            Self::Cccl => cccl(&real),
            Self::VendorLibraries => {
                let headers = ["include/cublas_v2.h", "include/cufft.h", "include/curand.h"];
                require(headers.into_iter().any(holds), "has no cuBLAS, cuFFT or cuRAND")
            }
            _ if !real.is_file() => Err("not a file".into()),
            Self::Clang => clang(&real),
            Self::Libclc => bitcode::validate(&real, "_Z4acosf"),
            Self::Libdevice => bitcode::validate(&real, "__nv_sinf"),
            Self::Ocml => bitcode::validate(&real, "__ocml_sin_f32"),
            Self::HipRuntime => hip_runtime(&real),
            Self::Linker | Self::CompileHelper | Self::Runtime | Self::OpenMp => Ok(None),
        }
    }
}

/// Looking at the resource directory tells the version without starting clang.
fn clang(program: &Path) -> Verdict {
    let header = program.with_file_name(format!("../lib/clang/{LLVM_VERSION}/include/__clang_cuda_math.h"));
    match program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("clang")) {
        true if header.is_file() => Ok(None),
        true => Err(format!("not clang {LLVM_VERSION}, or its headers are missing")),
        false => Err(format!("not clang {LLVM_VERSION}")),
    }
}

fn cccl(directory: &Path) -> Verdict {
    let header = fs::read(directory.join("thrust/version.h")).map_err(|_| "has no thrust/version.h")?;
    if let Some(file) = ["cub/cub.cuh", "cuda/std/version"].into_iter().find(|file| !directory.join(file).is_file()) {
        return Err(format!("has Thrust, but no {file}"));
    }
    let header = String::from_utf8_lossy(&header);
    let definition = header.lines().find_map(|line| line.strip_prefix("#define THRUST_VERSION "));
    let number = definition.and_then(|rest| rest.split_whitespace().next()?.parse::<u32>().ok());
    Ok(number.map(|it| format!("{}.{}.{}", it / 100_000, it / 100 % 1000, it % 100)))
}

/// Loading a truncated library would crash the program, so its symbols are read from the file.
fn hip_runtime(library: &Path) -> Verdict {
    let cache = ReadCache::new(File::open(library).map_err(|error| error.to_string())?);
    let file = ElfFile64::<NativeEndian, _>::parse(&cache).map_err(|_| "is not a whole 64-bit shared library")?;
    let defines = |name: &str| file.dynamic_symbols().any(|it| it.is_definition() && it.name() == Ok(name));
    match (defines("hipModuleLaunchKernel"), defines("hipGetDevicePropertiesR0600")) {
        (true, true) => Ok(library.file_name().and_then(|name| Some(name.to_str()?.split_once(".so.")?.1.into()))),
        (true, false) => Err("is too old: HIP 6.0 or later is needed".into()),
        (false, _) => Err("is not AMD's HIP runtime".into()),
    }
}
