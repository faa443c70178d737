//! `anywarp env`: lays out a tree shaped like the CUDA toolkit and like ROCm, and points builds at it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use anywarp_toolchain::Part;

use crate::build::{CUDA_VERSION, RUNTIME_ALIASES, shell_line};
use crate::options::PORTABLE_ARCHITECTURE;
use crate::vendor;

pub const HIP_VERSION: &str = "6.4.0";

/// HIP builds insist on an architecture. This one has warps of 32 lanes, as we do.
pub const NOMINAL_AMD_ARCHITECTURE: &str = "gfx1100";

const HIP_PACKAGE: &str = include_str!("hip-config.cmake");

#[derive(Debug)]
enum Node {
    Link(PathBuf),
    Text(String),
    Script(String),
}

pub fn run() -> Result<ExitCode> {
    let root = install(&tree()?)?;
    let quoted = |relative: &str| shell_line([root.join(relative).as_os_str()]);
    let root_text = shell_line([root.as_os_str()]);
    let mut script = String::new();
    for name in ["CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT", "ROCM_PATH", "HIP_PATH"] {
        script += &format!("export {name}={root_text}\n");
    }
    script += &format!("export CUDACXX={}\nexport HIPCXX={}\n", quoted("bin/nvcc"), quoted("llvm/bin/clang++"));
    for (name, first) in [("PATH", quoted("bin")), ("CMAKE_PREFIX_PATH", root_text), ("LIBRARY_PATH", quoted("lib64"))]
    {
        script += &format!("export {name}={first}\"${{{name}:+:${name}}}\"\n");
    }
    super::print(script)
}

fn tree() -> Result<Vec<(PathBuf, Node)>> {
    let [major, minor, build] = CUDA_VERSION;
    let (anywarp, cccl) = (std::env::current_exe()?, Part::Cccl.find()?.path);
    let mut tree: Vec<(PathBuf, Node)> = Vec::new();
    let mut add = |path: &str, node: Node| tree.push((path.into(), node));
    for name in ["anywarp", "nvcc", "hipcc", "amdclang++", "icpx", "icx", "dpcpp"] {
        add(&format!("bin/{name}"), Node::Link(anywarp.clone()));
    }
    add("llvm/bin/clang++", Node::Link(anywarp));
    add("lib64/cmake/IntelSYCL/IntelSYCLConfig.cmake", Node::Text(include_str!("intel-sycl-config.cmake").into()));
    add("bin/__nvcc_device_query", Node::Script(format!("printf {PORTABLE_ARCHITECTURE}")));
    add("bin/rocm_agent_enumerator", Node::Script(format!("echo {NOMINAL_AMD_ARCHITECTURE}")));
    add("bin/hipconfig", Node::Script(include_str!("hipconfig.sh").replace("@VERSION@", HIP_VERSION)));
    add("version.txt", Node::Text(format!("CUDA Version {major}.{minor}.{build}\n")));
    add("nvvm/libdevice/README", Node::Text("CMake knows a toolkit by this directory.\n".into()));
    add("lib", Node::Link("lib64".into()));
    add("include/cccl", Node::Link(cccl.clone()));
    for package in ["hip", "hip-lang"] {
        add(&format!("lib64/cmake/{package}/{package}-config.cmake"), Node::Text(HIP_PACKAGE.into()));
        let version = format!("set(PACKAGE_VERSION {HIP_VERSION})\nset(PACKAGE_VERSION_COMPATIBLE TRUE)\n");
        add(&format!("lib64/cmake/{package}/{package}-config-version.cmake"), Node::Text(version));
    }
    // Each library is a linker script that names the runtime by its path, so any linker yields a program that finds it.
    let open_mp = Part::OpenMp.find().map(|found| format!(" AS_NEEDED(\"{}\")", found.path.display()));
    let script = format!("INPUT(\"{}\"{})\n", Part::Runtime.find()?.path.display(), open_mp.unwrap_or_default());
    for name in RUNTIME_ALIASES {
        let extension = if matches!(name, "cudart" | "cuda" | "amdhip64" | "sycl") { "so" } else { "a" };
        add(&format!("lib64/lib{name}.{extension}"), Node::Text(script.clone()));
    }
    for directory in [Part::Headers.find()?.path, cccl] {
        for entry in fs::read_dir(&directory)? {
            let name = entry?.file_name();
            tree.push((Path::new("include").join(&name), Node::Link(directory.join(name))));
        }
    }
    for (ours, theirs) in [("include", vendor::include_dir()), ("lib64", vendor::library_dir())] {
        for file in theirs.iter().flat_map(|directory| vendor::files_in(directory)) {
            // CUDA_HOME may already name a tree like this one.
            let link = Path::new(ours).join(file.file_name().unwrap_or_default());
            tree.extend(file.canonicalize().map(|target| (link, Node::Link(target))));
        }
    }
    // The variables that led to these are about to name this tree.
    for (part, link) in [
        (Part::Libdevice, "nvvm/libdevice/libdevice.10.bc"),
        (Part::Ocml, "lib64/amdgcn/bitcode/ocml.bc"),
        (Part::HipRuntime, "lib64/libamdhip64.so.amd"),
    ] {
        if let Ok(found) = part.find() {
            tree.push((link.into(), Node::Link(found.path.canonicalize()?)));
        }
    }
    // Our own headers came first, and win.
    tree.sort_by(|a, b| a.0.cmp(&b.0));
    tree.dedup_by(|later, earlier| later.0 == earlier.0);
    Ok(tree)
}

/// The tree is named by its contents and appears whole or not at all. Build directories record its path, so it lies
/// outside the cache.
fn install(tree: &[(PathBuf, Node)]) -> Result<PathBuf> {
    let data = path::absolute(anywarp_toolchain::data_dir().context("there is no home directory: set XDG_DATA_HOME")?)?;
    let root = data.join(format!("toolkit-{}", &blake3::hash(format!("{tree:?}").as_bytes()).to_hex()[..12]));
    if root.is_dir() {
        return Ok(root);
    }
    fs::create_dir_all(&data).with_context(|| format!("cannot create {}", data.display()))?;
    let draft = tempfile::tempdir_in(&data)?;
    let draft_root = draft.path().join("toolkit");
    for (relative, node) in tree {
        let path = draft_root.join(relative);
        fs::create_dir_all(path.parent().unwrap_or(&draft_root))?;
        match node {
            Node::Link(target) => symlink(target, path)?,
            Node::Text(text) => fs::write(path, text)?,
            Node::Script(text) => {
                fs::write(&path, format!("#!/bin/sh\n{text}\n"))?;
                fs::set_permissions(path, Permissions::from_mode(0o755))?;
            }
        }
    }
    match fs::rename(draft_root, &root) {
        Err(error) if !root.is_dir() => Err(error).with_context(|| format!("cannot create {}", root.display())),
        _ => Ok(root),
    }
}
