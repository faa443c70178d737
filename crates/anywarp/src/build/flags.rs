//! The flags of clang's passes over a CUDA, HIP or SYCL file.

use std::path::Path;

use anyhow::Result;
use anywarp_toolchain::Part;

use super::architecture::Architectures;
use crate::options::{Architecture, Face, Language, Options};
use crate::vendor;

/// The CUDA release that we present: major, minor and build.
pub const CUDA_VERSION: [u32; 3] = [13, 0, 88];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pass {
    Host,
    Device,
    /// A second device pass, for the NVIDIA-only image.
    Nvidia(Architecture),
}

impl Pass {
    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Device => "device",
            Self::Nvidia(_) => "nvidia",
        }
    }
}

/// Lets clang take a command line that was written for gcc, and repeated for every step.
pub const TOLERANT: [&str; 4] =
    ["--driver-mode=g++", "-Qunused-arguments", "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"];

const WITHOUT_SDK: [&str; 5] =
    ["-nocudainc", "-nocudalib", "--no-offload-new-driver", "--cuda-feature=+ptx87", "-Wno-unknown-cuda-version"];

/// Accepts what nvcc and gcc accept.
const LENIENT: [&str; 20] = [
    "-fno-strict-return",
    "-Wno-dynamic-exception-spec",
    "-ftemplate-depth=2048",
    "-fbracket-depth=2048",
    "-Wno-register",
    "-Wno-error=parentheses",
    "-Wno-return-mismatch",
    "-Wno-increment-bool",
    "-Wno-c++11-narrowing",
    "-Wno-reserved-user-defined-literal",
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-non-pod-varargs",
    "-Wno-invalid-constexpr",
    "-Wno-vla-cxx-extension",
    "-Wno-cuda-compat",
    "-Wno-unknown-pragmas",
    "-Wno-pass-failed",
    "-Wno-writable-strings",
    "-Wno-c99-designator",
    "-Wno-deprecated-literal-operator",
];

/// Flags about the host's machine code, which the device pass must not follow.
const HOST_ONLY: [&str; 19] = [
    "-O",
    "-g",
    "-pg",
    "--coverage",
    "-fprofile",
    "-ftest-coverage",
    "-fsanitize",
    "-fstack-",
    "-fcf-protection",
    "-ffast-math",
    "-ffinite-math",
    "-funsafe-math",
    "-fassociative-math",
    "-freciprocal-math",
    "-ffp-",
    "-ftrapv",
    "-fvisibility",
    "-finstrument",
    "-fstrict-aliasing",
];

/// Flags that only gcc has and that change nothing about a program's meaning, and link-time optimisation, which would
/// tie our objects to one linker.
const NOT_FOR_CLANG: [&str; 15] = [
    "-flto",
    "-fopt-info",
    "-ftree-loop",
    "-fno-tree-loop",
    "-floop-",
    "-fipa-",
    "-fno-ipa-",
    "-fgraphite",
    "-fconcepts",
    "-fdiagnostics-",
    "-fno-var-tracking",
    "-fno-gnu-unique",
    "-fno-aggressive-loop",
    "-fno-lifetime-dse",
    "-fcompare-debug",
];

/// The user's host flags that clang can take.
pub fn for_clang(options: &Options) -> impl Iterator<Item = &String> {
    // Code that is clean under nvcc may still draw clang's warnings.
    let is_nvcc_error_switch = |flag: &str| options.face == Face::Nvcc && flag.starts_with("-Werror");
    options.host_flags.iter().filter(move |flag| !has_prefix(flag, &NOT_FOR_CLANG) && !is_nvcc_error_switch(flag))
}

fn has_prefix(flag: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| flag.starts_with(prefix))
}

/// Puts our headers and CCCL after the user's directories, and an installed toolkit's last.
pub fn system_includes() -> Result<Vec<String>> {
    let ours = [Part::Headers.find()?.path, Part::Cccl.find()?.path].map(|it| format!("-isystem{}", it.display()));
    let theirs = vendor::include_dir().map(|it| format!("-idirafter{}", it.display()));
    // CCCL includes these wherever it finds them, and a toolkit's copies do not compile against our headers.
    let unwanted = ["NVFP4_SUPPORT", "NVFP6_SUPPORT", "NVTX"].map(|feature| format!("-DCCCL_DISABLE_{feature}"));
    Ok(ours.into_iter().chain(theirs).chain(unwanted).collect())
}

pub fn forced_includes(options: &Options) -> impl Iterator<Item = &Path> {
    options.forced_includes.iter().flat_map(|header| [Path::new("-include"), header])
}

/// What shapes the parse, and so a precompiled header.
pub fn parsing(
    options: &Options,
    architectures: Architectures,
    language: Language,
    uses_cccl: bool,
    pass: Pass,
) -> Result<Vec<String>> {
    let (sycl, device) = (language == Language::Sycl, pass != Pass::Host);
    let mut flags: Vec<String> = TOLERANT.iter().chain(&LENIENT).map(|&flag| flag.into()).collect();
    flags.extend(if sycl { for_sycl(options, pass) } else { for_cuda(options, architectures, language, pass) });
    flags.push(format!("-std={}", standard(options, uses_cccl || sycl)));
    flags.extend(those_that_apply(&[
        (true, &["-D__ANYWARP__"]),
        (options.fast_math, &["-D__USE_FAST_MATH__"]),
        (options.flush_denormals, &["-fgpu-flush-denormals-to-zero"]),
        // Kernels pun types freely, and get away with it under nvcc.
        (device, &["-O2", "-fno-strict-aliasing"]),
        (device && options.no_fused_multiply_add, &["-ffp-contract=off"]),
        // clang keeps OpenMP out of the device pass, which must still see the same declarations.
        // From version 5 on, omp.h would need the pragmas to work.
        (device && options.has_host_flag("-fopenmp"), &["-D_OPENMP=201511", "-Wno-source-uses-openmp"]),
        // Host code was tested under gcc, which lets through many overflows that clang would take for dead code.
        (!device && language == Language::Cuda, &["-fwrapv"]),
        (!device && optimises_by_default(options), &["-O3"]),
    ]));
    let is_for_host = |flag: &str| has_prefix(flag, &HOST_ONLY) || (sycl && has_prefix(flag, &["-m", "-fopenmp"]));
    flags.extend(for_clang(options).filter(|flag| !(device && is_for_host(flag))).cloned());
    flags.extend(system_includes()?);
    flags.extend(["-x".into(), if sycl { "c++" } else { "cuda" }.into()]);
    Ok(flags)
}

fn for_cuda(options: &Options, architectures: Architectures, language: Language, pass: Pass) -> Vec<String> {
    let [major, minor, build] = CUDA_VERSION;
    let architecture = if let Pass::Nvidia(newer) = pass { newer } else { architectures.portable };
    let mut flags = vec![
        if pass == Pass::Host { "--cuda-host-only" } else { "--cuda-device-only" }.into(),
        format!("--cuda-gpu-arch={architecture}"),
        // Thrust's names hold this list, so every pass must see the same.
        "-U__CUDA_ARCH_LIST__".into(),
        format!("-D__CUDA_ARCH_LIST__={architectures}"),
        "-Xclang".into(),
        format!("-target-sdk-version={major}.{minor}"),
        format!("-D__CUDACC_VER_MAJOR__={major}"),
        format!("-D__CUDACC_VER_MINOR__={minor}"),
        format!("-D__CUDACC_VER_BUILD__={build}"),
    ];
    let hip = language == Language::Hip;
    flags.extend(those_that_apply(&[
        (true, &WITHOUT_SDK),
        (true, &["-D__CUDACC__", "-D__CUDACC_EXTENDED_LAMBDA__", "-D__CUDACC_RELAXED_CONSTEXPR__"]),
        (hip, &["-D__ANYWARP_HIP__", "-D__HIPCC__"]),
        (!hip, &["-D__ANYWARP_NVCC__"]),
        (options.separable, &["-fgpu-rdc"]),
        (options.device_debug, &["-D__CUDACC_DEBUG__"]),
        (options.fast_math, &["-fgpu-approx-transcendentals"]),
    ]));
    flags
}

fn for_sycl(options: &Options, pass: Pass) -> Vec<String> {
    let (device, processor) = (pass != Pass::Host, format!("sm_{}", options.architecture()));
    those_that_apply(&[
        (!options.wide_sycl_ids, &["-D__SYCL_ID_QUERIES_FIT_IN_INT__=1"]),
        (!device, &["-Xclang", "-fsycl-is-host"]),
        (device, &["-fsycl", "-fsycl-device-only", "--offload-targets=nvptx64-nvidia-cuda", "-nocudalib"]),
        (device, &["--cuda-feature=+ptx87", "-Xclang", "-target-cpu", "-Xclang", &processor]),
        // Code that sees these reaches for CUDA's functions, or for DPC++'s extensions for NVIDIA.
        (device, &["-U__CUDA_ARCH__", "-U__NVPTX__"]),
        // Math is then calls that we can name, and a complex product calls nothing.
        (device, &["-ffp-contract=fast", "-fmath-errno", "-fcomplex-arithmetic=improved"]),
    ])
}

fn those_that_apply(groups: &[(bool, &[&str])]) -> Vec<String> {
    groups.iter().filter(|(applies, _)| *applies).flat_map(|(_, flags)| *flags).map(|&flag| flag.into()).collect()
}

pub fn optimises_by_default(options: &Options) -> bool {
    matches!(options.face, Face::Hipcc | Face::Icpx) && !options.has_host_flag("-O")
}

/// Our headers need C++14, and CCCL and SYCL need C++17, though many projects that use them still ask for less.
fn standard(options: &Options, needs_17: bool) -> &str {
    match options.standard.as_deref().and_then(|standard| Some((standard, standard.split_once("++")?.1))) {
        Some((_, "98" | "03" | "0x" | "11" | "1y" | "14")) if !needs_17 => "gnu++14",
        Some((_, "98" | "03" | "0x" | "11" | "1y" | "14")) | None => "gnu++17",
        Some((standard, _)) => standard,
    }
}
