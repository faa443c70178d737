//! What each part of the toolchain is, and where it may be.

use std::env;
use std::path::{Path, PathBuf};

use crate::{CCCL_VERSION, LLVM_VERSION, Machine, Place, data_dir, sdk};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Clang,
    /// `ld.lld`.
    Linker,
    /// `anywarp-compile`.
    CompileHelper,
    /// `libanywarp.so`.
    Runtime,
    /// The directory of our CUDA and HIP headers.
    Headers,
    /// The directory that holds Thrust, CUB and libcu++.
    Cccl,
    /// LLVM's OpenMP library, for host code.
    OpenMp,
    /// The portable math bitcode.
    Libclc,
    /// NVIDIA's math bitcode.
    Libdevice,
    /// The root of a CUDA toolkit that has cuBLAS and its kin.
    VendorLibraries,
    /// AMD's math bitcode.
    Ocml,
    /// `libamdhip64`.
    HipRuntime,
}

impl Part {
    pub const ALL: [Self; 12] = [
        Self::Clang,
        Self::Linker,
        Self::CompileHelper,
        Self::Runtime,
        Self::Headers,
        Self::Cccl,
        Self::OpenMp,
        Self::Libclc,
        Self::Libdevice,
        Self::VendorLibraries,
        Self::Ocml,
        Self::HipRuntime,
    ];

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// The environment variable that overrides the search.
    pub fn variable(self) -> &'static str {
        self.facts().1
    }

    /// Whether CUDA programs can be built and run without it.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::OpenMp | Self::Libdevice | Self::VendorLibraries | Self::Ocml | Self::HipRuntime)
    }

    /// How to get the part.
    pub fn remedy(self) -> &'static str {
        self.facts().2
    }

    fn facts(self) -> (&'static str, &'static str, &'static str) {
        const REINSTALL: &str = "run `make` or `make install` in anywarp's source tree";
        match self {
            Self::Clang => ("clang 22", "ANYWARP_CLANG", "run `sudo apt-get install clang-22`"),
            Self::Linker => ("ld.lld", "ANYWARP_LINKER", "run `sudo apt-get install lld-22`"),
            Self::CompileHelper => ("anywarp-compile", "ANYWARP_COMPILE", REINSTALL),
            Self::Runtime => ("libanywarp.so", "ANYWARP_RUNTIME", REINSTALL),
            Self::Headers => ("anywarp's headers", "ANYWARP_HEADERS", REINSTALL),
            Self::Cccl => ("CCCL", "ANYWARP_CCCL", REINSTALL),
            Self::OpenMp => ("libomp", "ANYWARP_OPENMP", "run `sudo apt-get install libomp-22-dev`"),
            Self::Libclc => ("libclc", "ANYWARP_LIBCLC", "run `sudo apt-get install libclc-22`"),
            Self::Libdevice => ("libdevice", "ANYWARP_LIBDEVICE", "install a CUDA toolkit and set CUDA_HOME"),
            Self::VendorLibraries => {
                ("cuBLAS and its kin", "ANYWARP_VENDOR_LIBRARIES", "install a CUDA toolkit and set CUDA_HOME")
            }
            Self::Ocml => ("ocml", "ANYWARP_OCML", "install rocm-device-libs and set ROCM_PATH to its prefix"),
            Self::HipRuntime => {
                ("AMD's HIP runtime", "ANYWARP_HIP_RUNTIME", "install ROCm 6.0 or later and set ROCM_PATH")
            }
        }
    }

    pub(crate) fn places(self, machine: &Machine) -> Vec<Place> {
        match self {
            Self::Clang => llvm_tool(machine, "clang"),
            Self::Linker => llvm_tool(machine, "ld.lld"),
            Self::CompileHelper => own("libexec/anywarp/anywarp-compile", Some("anywarp-compile")),
            Self::Runtime => own("lib/libanywarp.so", Some("libanywarp.so")),
            Self::Headers => {
                let source_tree = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
                let in_source = Place::all(source_tree.map(|root| root.join("include")), "the source tree");
                [own("share/anywarp/include", None), in_source].concat()
            }
            Self::Cccl => {
                let fetched = data_dir().map(|data| data.join(format!("cccl-{CCCL_VERSION}")));
                [own("share/anywarp/cccl", None), Place::all(fetched, "fetched by set-up")].concat()
            }
            Self::OpenMp => Place::all(clang_prefix().map(|prefix| prefix.join("lib/libomp.so")), "beside clang"),
            Self::Libclc => {
                let system = ["/usr/lib/clc", "/usr/share/clc"].map(|root| Path::new(root).join(LIBCLC));
                let fetched = Place::all(data_dir().map(|data| data.join("libclc").join(LIBCLC)), "fetched by set-up");
                [
                    own(&format!("share/anywarp/{LIBCLC}"), None),
                    Place::all(system, "the distribution's package"),
                    fetched,
                ]
                .concat()
            }
            Self::Libdevice => sdk::libdevice(machine),
            Self::VendorLibraries => sdk::cuda_targets(machine),
            Self::Ocml => sdk::ocml(machine),
            Self::HipRuntime => sdk::hip_runtime(machine),
        }
    }
}

const LIBCLC: &str = "nvptx64--nvidiacl.bc";

/// One of our own files: in the installed tree, or beside the executable in a build directory.
fn own(installed: &str, built: Option<&str>) -> Vec<Place> {
    let Ok(executable) = env::current_exe() else { return Vec::new() };
    let levels_to_prefix =
        if executable.parent().is_some_and(|parent| parent.ends_with("libexec/anywarp")) { 3 } else { 2 };
    let installed = executable.ancestors().nth(levels_to_prefix).map(|prefix| prefix.join(installed));
    let built = built.map(|name| executable.with_file_name(name));
    [Place::all(built, "beside the executable"), Place::all(installed, "the installed tree")].concat()
}

fn llvm_tool(machine: &Machine, name: &str) -> Vec<Place> {
    let versioned = format!("{name}-{LLVM_VERSION}");
    let fetched = data_dir().map(|data| data.join(format!("llvm-{LLVM_VERSION}/bin")));
    [
        Place::all(machine.on_path(&versioned), "on PATH"),
        Place::all([format!("/usr/lib/llvm-{LLVM_VERSION}/bin/{name}").into()], "the distribution's package"),
        Place::all(fetched.iter().flat_map(|bin| [bin.join(&versioned), bin.join(name)]), "fetched by set-up"),
        Place::all(machine.on_path(name), "on PATH"),
    ]
    .concat()
}

fn clang_prefix() -> Option<PathBuf> {
    Some(Part::Clang.find().ok()?.path.canonicalize().ok()?.ancestors().nth(2)?.into())
}
