//! Finds vendors' files in trees laid out as each package manager does, and in broken ones.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anywarp_toolchain::{Found, Machine, Missing, Part, Place};
use tempfile::TempDir;

/// What clang makes of C text.
fn compile(source: &str, flags: &[&str]) -> Vec<u8> {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("in.c"), source).unwrap();
    let mut clang = Command::new(Part::Clang.find().unwrap().path);
    assert!(clang.current_dir(&directory).args(flags).args(["in.c", "-o", "out"]).status().unwrap().success());
    fs::read(directory.path().join("out")).unwrap()
}

fn bitcode(function: &str) -> Vec<u8> {
    compile(&format!("float {function}(float x) {{ return x; }}"), &["-c", "-emit-llvm"])
}

fn library(functions: &[&str]) -> Vec<u8> {
    let source: String = functions.iter().map(|name| format!("void {name}(void) {{}}")).collect();
    compile(&source, &["-shared", "-nostdlib"])
}

static OCML: LazyLock<Vec<u8>> = LazyLock::new(|| bitcode("__ocml_sin_f32"));
static LIBDEVICE: LazyLock<Vec<u8>> = LazyLock::new(|| bitcode("__nv_sinf"));
static HIP: LazyLock<Vec<u8>> = LazyLock::new(|| library(&["hipModuleLaunchKernel", "hipGetDevicePropertiesR0600"]));

/// A machine's whole file system. Every path in it has a space.
struct Tree {
    directory: TempDir,
}

impl Tree {
    fn new() -> Self {
        Self { directory: TempDir::with_prefix("an sdk ").unwrap() }
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.directory.path().join(relative)
    }

    fn prepare(&self, relative: &str) -> PathBuf {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        self.path(relative)
    }

    fn file(self, relative: &str, contents: &[u8]) -> Self {
        fs::write(self.prepare(relative), contents).unwrap();
        self
    }

    fn link(self, relative: &str, target: &str) -> Self {
        symlink(self.path(target), self.prepare(relative)).unwrap();
        self
    }

    /// Each setting is `NAME=path`, where the path lies in the tree.
    fn find(&self, part: Part, settings: &[&str]) -> Result<Found, Missing> {
        let settings = settings.iter().filter_map(|setting| setting.split_once('='));
        let variables = settings.map(|(name, path)| (name.into(), self.path(path).into())).collect();
        part.find_on(&Machine { root: self.directory.path().into(), variables }, |_| Ok(()))
    }

    /// Why the search turned down this path, and found nothing else.
    fn refusal(&self, part: Part, settings: &[&str], relative: &str) -> String {
        fault_of(&self.find(part, settings).unwrap_err().refused, &self.path(relative))
    }
}

fn fault_of(refused: &[Place], path: &Path) -> String {
    let place = refused.iter().find(|place| place.path == path);
    place.and_then(|place| place.fault.clone()).unwrap_or_else(|| panic!("{path:?} is not among {refused:#?}"))
}

fn assert_found(part: Part, contents: &[u8], file: &str, setting: &str) {
    let tree = Tree::new().file(file, contents);
    let found = tree.find(part, &[setting]).unwrap_or_else(|missing| panic!("{file} with `{setting}`: {missing}"));
    assert_eq!(found.path, tree.path(file));
}

const OCML_FILE: &str = "amdgcn/bitcode/ocml.bc";
const IN_ROCM: &str = "rocm/amdgcn/bitcode/ocml.bc";

#[test]
fn ocml_is_found_in_every_layout() {
    for (folder, setting) in [
        ("opt/rocm", ""),
        ("opt/rocm-6.2.4", ""),
        ("opt/rocm/lib/llvm/lib/clang/19/lib", ""),
        ("opt/rocm/llvm/lib/clang/17", ""),
        ("therock/lib/llvm", "ROCM_PATH=therock"),
        ("venv/lib/python3.12/site-packages/_rocm_sdk_core/lib/llvm", "VIRTUAL_ENV=venv"),
        ("packages/_rocm_sdk_core/lib/llvm", "PYTHONPATH=packages"),
        ("me/.local/lib/python3.11/site-packages/_rocm_sdk_core/lib/llvm", "HOME=me"),
        ("spack/llvm-amdgpu-6.2.1-abcdef", "CMAKE_PREFIX_PATH=spack/llvm-amdgpu-6.2.1-abcdef"),
        ("spack/rocm-device-libs-6.2.1-abcdef", "HIP_PATH=spack/rocm-device-libs-6.2.1-abcdef"),
        ("usr/lib/x86_64-linux-gnu", ""),
        ("usr/lib/llvm-17/lib/clang/17", ""),
        ("usr/lib64", ""),
        ("usr/lib/clang/18", ""),
        ("usr/lib64/rocm/llvm/lib/clang/19", ""),
        ("usr/lib64/rocm/llvm/lib/clang/19/lib", ""),
        ("conda/lib", "CONDA_PREFIX=conda"),
        ("anywhere", "HIP_DEVICE_LIB_PATH=anywhere/amdgcn/bitcode"),
        ("anywhere", "DEVICE_LIB_PATH=anywhere/amdgcn/bitcode"),
    ] {
        assert_found(Part::Ocml, &OCML, &format!("{folder}/{OCML_FILE}"), setting);
    }
}

#[test]
fn libdevice_is_found_in_every_layout() {
    for (folder, setting) in [
        ("usr/local/cuda/nvvm", ""),
        ("usr/local/cuda-12.8/nvvm", ""),
        ("toolkit/nvvm", "CUDA_HOME=toolkit"),
        ("toolkit/nvvm", "CUDA_PATH=toolkit"),
        ("conda/nvvm", "CONDA_PREFIX=conda"),
        ("venv/lib/python3.12/site-packages/nvidia/cuda_nvcc/nvvm", "VIRTUAL_ENV=venv"),
        ("usr/local/lib/python3.11/dist-packages/nvidia/cu13/nvvm", ""),
        ("opt/nvidia/hpc_sdk/Linux_x86_64/25.3/cuda/12.8/nvvm", ""),
        ("hpc/cuda/12.8/nvvm", "NVHPC_ROOT=hpc"),
        ("usr/lib/nvidia-cuda-toolkit", ""),
    ] {
        assert_found(Part::Libdevice, &LIBDEVICE, &format!("{folder}/libdevice/libdevice.10.bc"), setting);
    }
    let file = "hpc/cuda/12.8/nvvm/libdevice/libdevice.10.bc";
    let tree = Tree::new().file(file, &LIBDEVICE).file("hpc/compilers/bin/nvcc", b"");
    assert_eq!(tree.find(Part::Libdevice, &["PATH=hpc/compilers/bin"]).unwrap().path, tree.path(file));
}

#[test]
fn the_runtime_is_found_in_every_layout() {
    for (folder, setting) in [
        ("opt/rocm/lib", ""),
        ("usr/lib/x86_64-linux-gnu", ""),
        ("usr/lib64", ""),
        ("conda/lib", "CONDA_PREFIX=conda"),
        ("venv/lib/python3.12/site-packages/_rocm_sdk_core/lib", "VIRTUAL_ENV=venv"),
        ("spack/hip-6.2.1-abcdef/lib", "HIP_PATH=spack/hip-6.2.1-abcdef"),
        ("anywhere", "LD_LIBRARY_PATH=anywhere"),
    ] {
        assert_found(Part::HipRuntime, &HIP, &format!("{folder}/libamdhip64.so.6"), setting);
    }
}

#[test]
fn spacks_hip_has_no_bitcode_and_leads_to_its_own_version_beside_it() {
    let settings = ["PATH=spack/hip-6.2.1-abc/bin"];
    let tree =
        Tree::new().file("spack/hip-6.2.1-abc/bin/hipcc", b"").file("spack/hip-6.2.1-abc/lib/libamdhip64.so", &HIP);
    assert_eq!(tree.refusal(Part::Ocml, &settings, "spack/hip-6.2.1-abc"), "holds no amdgcn/bitcode/ocml.bc");
    assert!(tree.find(Part::HipRuntime, &settings).is_ok());
    let [same, newer] = ["6.2.1-def", "6.4.0-ghi"].map(|version| format!("spack/llvm-amdgpu-{version}/{OCML_FILE}"));
    let tree = tree.file(&same, &OCML).file(&newer, &OCML).file(&format!("opt/{IN_ROCM}"), &OCML);
    assert_eq!(tree.find(Part::Ocml, &settings).unwrap().path, tree.path(&same));
}

#[test]
fn our_own_hipcc_is_no_sign_of_an_sdk() {
    let tree = Tree::new().file(IN_ROCM, &OCML).file("ours/anywarp", b"").link("rocm/bin/hipcc", "ours/anywarp");
    assert!(tree.find(Part::Ocml, &["PATH=rocm/bin"]).is_err());
    assert!(tree.file("rocm/bin/rocminfo", b"").find(Part::Ocml, &["PATH=rocm/bin"]).is_ok());
}

/// Bitcode that says it comes from LLVM 92. A character takes six bits, and the fifth starts at bit 62 of its block.
fn from_the_future() -> Vec<u8> {
    let mut bytes = OCML.clone();
    let start = u128::from_le_bytes(bytes[12..28].try_into().unwrap());
    bytes[12..28].copy_from_slice(&(start + (7 << 62)).to_le_bytes());
    bytes
}

#[test]
fn broken_bitcode_is_refused_with_its_fault() {
    let refusal =
        |contents: &[u8]| Tree::new().file(IN_ROCM, contents).refusal(Part::Ocml, &["ROCM_PATH=rocm"], IN_ROCM);
    assert_eq!(refusal(b""), "is not LLVM bitcode");
    assert_eq!(refusal(b"version https://git-lfs.example/spec/v1\n"), "is not LLVM bitcode");
    assert_eq!(refusal(&LIBDEVICE), "is other bitcode: it has no __ocml_sin_f32");
    assert!(refusal(&from_the_future()).starts_with("is too new: LLVM92."), "{}", refusal(&from_the_future()));
    for length in (4..OCML.len()).step_by(4) {
        assert_eq!(refusal(&OCML[..length]), "is truncated", "at {length} bytes");
    }
}

#[test]
fn a_broken_runtime_is_refused_with_its_fault() {
    const FILE: &str = "opt/rocm/lib/libamdhip64.so";
    let refusal = |contents: &[u8]| Tree::new().file(FILE, contents).refusal(Part::HipRuntime, &[], FILE);
    assert_eq!(refusal(&HIP[..HIP.len() / 2]), "is not a whole 64-bit shared library");
    assert_eq!(refusal(&library(&["hipModuleLaunchKernel"])), "is too old: HIP 6.0 or later is needed");
    assert_eq!(refusal(&library(&["other"])), "is not AMD's HIP runtime");
}

#[test]
fn a_variable_may_name_a_file_or_nothing() {
    let tree = Tree::new().file(IN_ROCM, &OCML);
    assert_eq!(tree.refusal(Part::Ocml, &[&format!("ROCM_PATH={IN_ROCM}")], IN_ROCM), "is a file, not a directory");
    assert_eq!(tree.refusal(Part::Ocml, &["ROCM_PATH=gone"], "gone"), "not there");
    assert_eq!(tree.refusal(Part::Ocml, &["ANYWARP_OCML=rocm", "ROCM_PATH=rocm"], "rocm"), "not a file");
}

#[test]
fn dangling_links_are_named() {
    let tree = Tree::new().link("opt/rocm", "opt/removed").link(IN_ROCM, "removed.bc");
    for (link, target) in [("opt/rocm", "opt/removed"), (IN_ROCM, "removed.bc")] {
        let fault = tree.refusal(Part::Ocml, &["ROCM_PATH=rocm"], link);
        assert_eq!(fault, format!("is a dangling link to {}", tree.path(target).display()));
    }
}

#[test]
fn of_two_versions_the_chosen_one_wins_and_then_the_newest_that_works() {
    let [old, new, broken] = ["6.9.0", "6.10.1", "7.0.0"].map(|version| format!("opt/rocm-{version}/{OCML_FILE}"));
    let tree = Tree::new().file(&old, &OCML).file(&new, &OCML).file(&broken, &from_the_future());
    assert_eq!(tree.find(Part::Ocml, &["ROCM_PATH=opt/rocm-6.9.0"]).unwrap().path, tree.path(&old));
    let found = tree.find(Part::Ocml, &[]).unwrap();
    assert_eq!(found.path, tree.path(&new));
    assert!(fault_of(&found.refused, &tree.path(&broken)).starts_with("is too new"));
}

#[test]
fn clang_and_cccl_are_known_by_their_contents() {
    let tree = Tree::new().file("bin/clang", b"").file("cccl/thrust/version.h", b"#define THRUST_VERSION 300500\n");
    let refusal = |part: Part, path: &str| tree.refusal(part, &[&format!("{}={path}", part.variable())], path);
    assert_eq!(refusal(Part::Clang, "bin/clang"), "not clang 22, or its headers are missing");
    assert_eq!(refusal(Part::Cccl, "bin"), "has no thrust/version.h");
    assert_eq!(refusal(Part::Cccl, "cccl"), "has Thrust, but no cub/cub.cuh");
    let tree = tree.file("cccl/cub/cub.cuh", b"").file("cccl/cuda/std/version", b"");
    assert_eq!(tree.find(Part::Cccl, &["ANYWARP_CCCL=cccl"]).unwrap().version.unwrap(), "3.5.0");
}
