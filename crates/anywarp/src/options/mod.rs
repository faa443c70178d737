//! What a compiler command line asks for. One parser serves `anywarp cc`, `nvcc`, `hipcc`, `icpx` and `clang++`.

mod dpcpp;
mod nvcc;
mod parse;
mod response;

use std::fmt;
use std::path::{Path, PathBuf};

pub use anywarp_image::PORTABLE_ARCHITECTURE;

/// CCCL supports nothing older.
const OLDEST_ARCHITECTURE: u32 = 75;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Architecture {
    pub number: u32,
    /// As `sm_90a`: the code may use what only GPUs of just that number have.
    pub is_specific: bool,
}

impl Architecture {
    pub fn plain(number: u32) -> Self {
        Self { number, is_specific: false }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "sm_{}{}", self.number, if self.is_specific { "a" } else { "" })
    }
}

/// Which compiler the user thinks they are calling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Face {
    #[default]
    Nvcc,
    /// Takes `.cu` and C++ files as HIP.
    Hipcc,
    /// ROCm's `clang++`, which CMake calls for HIP.
    HipClang,
    /// DPC++'s driver.
    Icpx,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Cuda,
    Hip,
    Sycl,
    Cxx,
    /// C or assembly.
    C,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Link,
    Objects,
    DeviceLink,
    Archive,
    Preprocess,
    Dependencies,
    SyntaxOnly,
    Version,
    Help,
    ListArchitectures(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub path: PathBuf,
    pub language: Language,
}

/// One item of the link line, where order matters.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Source(Source),
    /// An object or a library, by path.
    File(PathBuf),
    Library(String),
    LinkFlag(String),
}

#[derive(Clone, Debug, Default)]
pub struct DependencyFile {
    /// `-MD` or `-MMD` was given.
    pub wanted: bool,
    pub skip_system_headers: bool,
    pub phony_targets: bool,
    pub path: Option<PathBuf>,
    pub targets: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub face: Face,
    pub goal: Goal,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub output_dir: Option<PathBuf>,
    /// The user's include directories, in search order. They are among `host_flags` too.
    pub include_dirs: Vec<PathBuf>,
    pub forced_includes: Vec<PathBuf>,
    pub library_dirs: Vec<PathBuf>,
    /// In gcc's spelling.
    pub host_flags: Vec<String>,
    pub host_compiler: Option<PathBuf>,
    pub standard: Option<String>,
    pub requested_architectures: Vec<Architecture>,
    /// That of this machine's GPU is wanted too.
    pub native_architecture: bool,
    /// Targets whose finished code is embedded.
    pub finished_targets: Vec<String>,
    /// C++ files are SYCL.
    pub sycl: bool,
    /// SYCL's ranges may hold more items than an `int` counts.
    pub wide_sycl_ids: bool,
    pub separable: bool,
    pub device_debug: bool,
    pub fast_math: bool,
    pub flush_denormals: bool,
    pub no_fused_multiply_add: bool,
    pub mismatch_is_warning: bool,
    pub dependency_file: DependencyFile,
    pub keep_temporaries: bool,
    pub temporaries_dir: Option<PathBuf>,
    pub verbose: bool,
    pub run_afterwards: bool,
}

impl Options {
    /// The `sm_` number of the portable image.
    pub fn architecture(&self) -> u32 {
        match self.requested_architectures.iter().map(|it| it.number).max() {
            Some(requested) if requested < PORTABLE_ARCHITECTURE => OLDEST_ARCHITECTURE,
            _ => PORTABLE_ARCHITECTURE,
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Source(source) => Some(source),
            _ => None,
        })
    }

    pub fn has_host_flag(&self, prefix: &str) -> bool {
        self.host_flags.iter().any(|flag| flag.starts_with(prefix))
    }

    pub fn host_debug(&self) -> bool {
        let level = self.host_flags.iter().rfind(|flag| flag.starts_with("-g") && !flag.starts_with("-gno-"));
        self.device_debug || level.is_some_and(|flag| flag != "-g0")
    }

    /// The compiler for files without device code. `None` leaves them to clang.
    pub fn host_compiler_path(&self) -> Option<PathBuf> {
        match &self.host_compiler {
            Some(directory) if directory.is_dir() => Some(directory.join("g++")),
            Some(compiler) => Some(compiler.clone()),
            None => anywarp_toolchain::on_path("g++").into_iter().next().filter(|_| self.face == Face::Nvcc),
        }
    }

    /// Where a product goes when `-o` does not say.
    pub fn output_or(&self, default: &Path) -> PathBuf {
        self.output.clone().unwrap_or_else(|| self.output_dir.clone().unwrap_or_default().join(default))
    }
}
