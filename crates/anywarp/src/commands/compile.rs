//! `anywarp cc`, `nvcc`, `hipcc`, `icpx` and `clang++`, with the answers that build systems probe those compilers for.

use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Result;
use anywarp_toolchain::{Part, on_path};

use super::env::{HIP_VERSION, NOMINAL_AMD_ARCHITECTURE};
use super::print;
use crate::build::{Build, CUDA_VERSION, shell_line};
use crate::options::{Face, Goal, Options};

pub const HELP: &str = "\
Usage: anywarp cc [FLAGS] FILE... -o OUT
       anywarp run [FLAGS] FILE... [-- ARGS]

.cu files are CUDA and .hip files are HIP. C and C++ files go to the host compiler.
The flags are nvcc's, hipcc's and DPC++'s; any other goes to the host compiler.

  -c, -dc, -dlink, -lib, -shared   Make objects, separable objects, a device link, or a library
  -I, -D, -L, -l, -O, -g, -std=    As for any C++ compiler
  -fsycl                           Take C++ files as SYCL
  -Xcompiler, -Xlinker             Pass flags to the host compiler or the linker
  -arch=sm_NN                      What __CUDA_ARCH__ says: 75 below sm_80, otherwise 80
  -rdc=true                        Let device code call across files
  -G                               Make kernels debuggable
  --use_fast_math, --fmad=false    Trade accuracy for speed, or forbid fused multiply-adds
  --warn-device-mismatch           Build even if host and device disagree
  --save-temps, --keep-dir DIR     Keep the intermediate files
  -v                               Show each command
";

const ARCHITECTURES: [u32; 12] = [75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121];

pub fn run(face: Face, words: &[String], called_as: &Path) -> Result<ExitCode> {
    let options = Options::parse(face, words)?;
    let disguised = called_as != Path::new("anywarp");
    if options.verbose && disguised && face != Face::Icpx {
        eprint!("{}", verbose_banner(&options, &toolkit_root(called_as)?));
    }
    let default_name = match options.goal {
        Goal::Help => return print(HELP),
        Goal::Version if !disguised => return print(concat!("anywarp ", env!("CARGO_PKG_VERSION"), "\n")),
        Goal::Version => return print(version(face)),
        Goal::ListArchitectures(prefix) => return print(ARCHITECTURES.map(|it| format!("{prefix}_{it}\n")).concat()),
        Goal::Link if options.verbose && options.inputs.is_empty() && face != Face::Nvcc => {
            return print(version(face));
        }
        Goal::DeviceLink => "a_dlink.o",
        Goal::Archive => "a.a",
        _ => "a.out",
    };
    if options.host_flags.iter().any(|flag| is_question(flag)) {
        let compiler = options.host_compiler_path().map_or_else(|| Part::Clang.find().map(|it| it.path), Ok)?;
        let answered = Command::new(compiler).args(&options.host_flags).status()?.success();
        return Ok(if answered { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let output = options.output_or(Path::new(default_name));
    Build::new(&options)?.run(&output)?;
    if options.run_afterwards { super::run::wait_for(&output, &[]) } else { Ok(ExitCode::SUCCESS) }
}

/// A flag that makes the host compiler print something about itself, and do nothing else.
fn is_question(flag: &str) -> bool {
    matches!(flag, "--version" | "-dumpversion" | "-dumpfullversion" | "-dumpmachine")
        || flag.trim_start_matches('-').starts_with("print-")
}

/// Build systems pick their rules by these texts.
fn version(face: Face) -> String {
    let [major, minor, build] = CUDA_VERSION;
    let ours = concat!("anywarp ", env!("CARGO_PKG_VERSION"));
    match face {
        Face::Nvcc => format!(
            "nvcc: NVIDIA (R) Cuda compiler driver is the interface that this program presents; it is {ours}\n\
             Cuda compilation tools, release {major}.{minor}, V{major}.{minor}.{build}\n"
        ),
        Face::Icpx => format!("{ours}, a SYCL 2020 compiler, on clang version {}\n", anywarp_toolchain::LLVM_VERSION),
        Face::Hipcc | Face::HipClang => {
            format!("HIP version: {HIP_VERSION}\n{ours}, on clang version {}\n", anywarp_toolchain::LLVM_VERSION)
        }
    }
}

/// The directory above the `bin` that we were called through.
fn toolkit_root(called_as: &Path) -> Result<PathBuf> {
    let searched =
        called_as.to_str().filter(|name| !name.contains('/')).and_then(|name| on_path(name).into_iter().next());
    let program = path::absolute(searched.as_deref().unwrap_or(called_as))?;
    Ok(program.ancestors().skip(2).find(|root| root.join("nvvm").is_dir()).unwrap_or(&program).into())
}

/// What CMake reads from `-v`: the toolkit's root, the default architecture, and how to link without us.
fn verbose_banner(options: &Options, root: &Path) -> String {
    let shown = root.display();
    if options.face != Face::Nvcc {
        return format!(
            "Found HIP installation: {shown}, version {HIP_VERSION}\n -target-cpu {NOMINAL_AMD_ARCHITECTURE} \n"
        );
    }
    let libraries = format!("\"-L{shown}/lib64\"");
    let linker = options.host_compiler_path().unwrap_or_else(|| "c++".into());
    let (linker, architecture) = (shell_line([linker.as_os_str()]), options.architecture());
    format!(
        "#$ TOP={shown}\n#$ NVVMIR_LIBRARY_DIR={shown}/nvvm/libdevice\n#$ PATH={shown}/bin\n\
         #$ INCLUDES=\"-I{shown}/include\"\n#$ SYSTEM_INCLUDES=\"-isystem\" \"{shown}/include/cccl\"\n\
         #$ LIBRARIES={libraries}\n#$ : -arch compute_{architecture}\n\
         #$ {linker} {libraries} -lcudadevrt -lcudart_static -lrt -lpthread -ldl\n"
    )
}
