//! Where vendors' SDKs keep their files.
//!
//! No root is taken to be *the* SDK. Package managers split one over many prefixes, so each file is looked for under
//! every root, in every layout.

use std::path::{Path, PathBuf};

use crate::machine::{Machine, matching};
use crate::search::{Place, absence};

pub struct Sdk {
    /// Those that name one root.
    variables: &'static [&'static str],
    /// Programs in a root's `bin`.
    programs: &'static [&'static str],
    /// Roots that need no variable.
    usual: &'static [&'static str],
    /// Roots among Python's packages.
    wheels: &'static [&'static str],
}

const ROCM: Sdk = Sdk {
    variables: &["ROCM_PATH", "ROCM_HOME", "HIP_PATH"],
    programs: &["hipcc", "amdclang", "rocminfo"],
    usual: &["opt/rocm", "opt/rocm-*", "usr/local", "usr"],
    wheels: &["_rocm_sdk_core"],
};

const CUDA: Sdk = Sdk {
    variables: &["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT", "NVHPC_ROOT"],
    programs: &["nvcc"],
    usual: &["usr/local/cuda", "usr/local/cuda-*", "opt/cuda", "opt/nvidia/hpc_sdk/Linux_*/*", "usr/local", "usr"],
    wheels: &["nvidia/cu1*", "nvidia/cuda_nvcc"],
};

pub fn ocml(machine: &Machine) -> Vec<Place> {
    const FOLDERS: [&str; 6] = ["", "lib", "lib64", "lib/llvm", "llvm", "lib/*-linux-gnu"];
    const COMPILERS: [&str; 5] = ["", "lib/llvm", "llvm", "lib/llvm-*", "lib64/rocm/llvm"];
    let resources = COMPILERS.iter().flat_map(|it| ["", "/lib"].map(|end| format!("{it}/lib/clang/*{end}")));
    let folders = FOLDERS.map(String::from).into_iter().chain(resources);
    let layouts: Vec<String> = folders.map(|folder| format!("{folder}/amdgcn/bitcode/ocml.bc")).collect();
    let named = named(machine, &["HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH"]);
    let mut roots = ROCM.roots(machine);
    roots.extend(roots.iter().flat_map(spack_siblings).collect::<Vec<_>>());
    // What the user has chosen, and its siblings, come before what merely lies about.
    roots.sort_by_key(|root| root.reason == USUAL);
    [within(named, &["ocml.bc"], "ocml.bc"), within(roots, &layouts, "amdgcn/bitcode/ocml.bc")].concat()
}

pub fn hip_runtime(machine: &Machine) -> Vec<Place> {
    const NAME: &str = "libamdhip64.so*";
    let loaded = machine.paths("LD_LIBRARY_PATH").into_iter().flat_map(|directory| matching(&directory, NAME));
    let layouts = ["lib", "lib64", "lib/*-linux-gnu"].map(|folder| format!("{folder}/{NAME}"));
    [Place::all(loaded, "LD_LIBRARY_PATH"), within(ROCM.roots(machine), &layouts, "libamdhip64")].concat()
}

pub fn libdevice(machine: &Machine) -> Vec<Place> {
    let folders = ["nvvm", "cuda/*/nvvm", "lib/nvidia-cuda-toolkit"];
    within(CUDA.roots(machine), &folders.map(|it| format!("{it}/libdevice/libdevice.10.bc")), "libdevice")
}

/// The directories that may hold the `include` and `lib64` of a CUDA toolkit.
pub fn cuda_targets(machine: &Machine) -> Vec<Place> {
    let named = named(machine, &["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]);
    let roots = [named, Place::all([machine.root.join("usr/local/cuda")], USUAL)].concat();
    within(roots, &["", &format!("targets/{}-linux", std::env::consts::ARCH)], "toolkit")
}

const USUAL: &str = "a usual place";

impl Sdk {
    fn roots(&self, machine: &Machine) -> Vec<Place> {
        let mut roots = named(machine, self.variables);
        for name in self.programs {
            let programs = machine.on_path(name).into_iter().filter(|program| !is_ours(program));
            let homes = programs.flat_map(|program| [program.canonicalize().ok(), Some(program)]).flatten();
            roots
                .extend(Place::all(homes.filter_map(|program| prefix_of(&program)), &format!("holds {name}, on PATH")));
        }
        roots.extend(named(machine, &["CONDA_PREFIX", "VIRTUAL_ENV"]));
        roots.extend(Place::all(machine.paths("CMAKE_PREFIX_PATH"), "CMAKE_PREFIX_PATH"));
        let mut wheels = Vec::new();
        let user = Place::all(machine.path("HOME").map(|home| home.join(".local")), USUAL);
        let usual = Place::all(self.usual.iter().flat_map(|it| matching(&machine.root, it)), USUAL);
        for prefix in roots.iter().chain(&user).chain(&usual) {
            let packages = matching(&prefix.path, "lib/python*/*-packages");
            wheels.extend(Place::all(packages.iter().flat_map(|it| self.wheels_in(it)), &prefix.reason));
        }
        wheels.extend(Place::all(machine.paths("PYTHONPATH").iter().flat_map(|it| self.wheels_in(it)), "PYTHONPATH"));
        roots.extend(usual.into_iter().chain(wheels));
        roots.sort_by_key(|root| root.reason == USUAL);
        roots
    }

    fn wheels_in(&self, packages: &Path) -> Vec<PathBuf> {
        self.wheels.iter().flat_map(|wheel| matching(packages, wheel)).collect()
    }
}

fn named(machine: &Machine, variables: &[&str]) -> Vec<Place> {
    variables.iter().flat_map(|name| Place::all(machine.path(name), name)).collect()
}

/// `anywarp env` puts links to anywarp on PATH, under the names of the vendors' compilers.
fn is_ours(program: &Path) -> bool {
    program.canonicalize().is_ok_and(|real| real.ends_with("anywarp"))
}

/// NVIDIA's HPC SDK keeps its compilers one level further down.
fn prefix_of(program: &Path) -> Option<PathBuf> {
    let prefix = program.ancestors().nth(2)?;
    Some(if prefix.ends_with("compilers") { prefix.parent()? } else { prefix }.into())
}

/// Spack's `hip-VERSION-HASH` has no bitcode. The packages that do lie beside it, and the same version comes first.
fn spack_siblings(root: &Place) -> Vec<Place> {
    let name = root.path.file_name().unwrap_or_default().to_string_lossy();
    let version = name.strip_prefix("hip-").and_then(|rest| rest.split('-').next());
    let Some((version, parent)) = version.zip(root.path.parent()) else { return Vec::new() };
    let versions = [format!("{version}-*"), "*".into()];
    let patterns =
        versions.iter().flat_map(|it| ["rocm-device-libs", "llvm-amdgpu"].map(|name| format!("{name}-{it}")));
    Place::all(patterns.flat_map(|pattern| matching(parent, &pattern)), &format!("beside {name}"))
}

/// What each root holds in any of the layouts, or else the root itself with why it is of no use.
fn within(roots: Vec<Place>, layouts: &[impl AsRef<str>], wanted: &str) -> Vec<Place> {
    let look = |root: Place| {
        let found: Vec<PathBuf> = layouts.iter().flat_map(|layout| matching(&root.path, layout.as_ref())).collect();
        let fault = match absence(&root.path) {
            None if !root.path.is_dir() => "is a file, not a directory".to_owned(),
            None if found.is_empty() => format!("holds no {wanted}"),
            None => return Place::all(found, &root.reason),
            Some(fault) => fault,
        };
        vec![Place { fault: Some(fault), ..root }]
    };
    roots.into_iter().flat_map(look).collect()
}
