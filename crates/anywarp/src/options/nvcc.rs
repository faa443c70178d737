//! The flags of nvcc and hipcc that the host compiler does not share, and what each means here.

use super::Goal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    Goal(Goal),
    /// `-dc`.
    SeparableObjects,
    Separable,
    WholeProgram,
    DeviceDebug,
    FastMath,
    MismatchIsWarning,
    KeepTemporaries,
    Verbose,
    Run,
    DependencyFile {
        skip_system_headers: bool,
    },
    PhonyTargets,
    /// Stands for this flag of the host compiler.
    Host(&'static str),
    /// Has no effect on what we build.
    Ignored,
    /// Asks for something that we do not make.
    Refused(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Valued {
    Output,
    OutputDir,
    Language,
    Standard,
    Architectures,
    OffloadArchitectures,
    Separable,
    FusedMultiplyAdd,
    FlushDenormals,
    DefaultStream,
    HostCompiler,
    HostFlags,
    LinkerFlags,
    TemporariesDir,
    DependencyPath,
    DependencyTarget,
    /// A comma-separated list, each item of which follows this flag of the host compiler.
    Host(&'static str),
    Ignored,
}

const NO_MODULES: &str = "loading modules through the driver API is not supported; \
                          `anywarp inspect BINARY --target sm_80 --emit asm` prints a program's PTX";

/// `name` is spelt as typed. nvcc gives every long flag two dashes and a short form with one.
pub fn switch(name: &str) -> Option<Switch> {
    Some(match name {
        "-c" | "--compile" | "-dw" | "--device-w" => Switch::Goal(Goal::Objects),
        "-dlink" | "--device-link" => Switch::Goal(Goal::DeviceLink),
        "-lib" | "--lib" | "--emit-static-lib" => Switch::Goal(Goal::Archive),
        "-E" | "--preprocess" => Switch::Goal(Goal::Preprocess),
        "-M" | "-MM" | "--generate-dependencies" | "--generate-nonsystem-dependencies" => {
            Switch::Goal(Goal::Dependencies)
        }
        "-fsyntax-only" | "-fdevice-syntax-only" => Switch::Goal(Goal::SyntaxOnly),
        "-V" | "--version" => Switch::Goal(Goal::Version),
        "-h" | "--help" => Switch::Goal(Goal::Help),
        "-arch-ls" | "--list-gpu-arch" => Switch::Goal(Goal::ListArchitectures("compute")),
        "-code-ls" | "--list-gpu-code" => Switch::Goal(Goal::ListArchitectures("sm")),
        "-dc" | "--device-c" => Switch::SeparableObjects,
        "-fgpu-rdc" | "-fcuda-rdc" => Switch::Separable,
        "-fno-gpu-rdc" | "-fno-cuda-rdc" => Switch::WholeProgram,
        "-G" | "--device-debug" => Switch::DeviceDebug,
        "-use_fast_math" | "--use_fast_math" | "-use-fast-math" | "--use-fast-math" => Switch::FastMath,
        "--warn-device-mismatch" => Switch::MismatchIsWarning,
        "-keep" | "--keep" | "-save-temps" | "--save-temps" => Switch::KeepTemporaries,
        "-v" | "--verbose" => Switch::Verbose,
        "-run" | "--run" => Switch::Run,
        "-MD" | "--generate-dependencies-with-compile" => Switch::DependencyFile { skip_system_headers: false },
        "-MMD" | "--generate-nonsystem-dependencies-with-compile" => {
            Switch::DependencyFile { skip_system_headers: true }
        }
        "-MP" | "--generate-dependency-targets" => Switch::PhonyTargets,
        "-extended-lambda" | "--extended-lambda" | "-expt-extended-lambda" | "--expt-extended-lambda" => {
            Switch::Host("-D__ANYWARP_WITH_FUNCTIONAL__")
        }
        "--debug" => Switch::Host("-g"),
        "--profile" => Switch::Host("-pg"),
        "--shared" => Switch::Host("-shared"),
        "--disable-warnings" => Switch::Host("-w"),
        "--no-exceptions" | "-noeh" => Switch::Host("-fno-exceptions"),
        "-ptx"
        | "--ptx"
        | "-cubin"
        | "--cubin"
        | "-fatbin"
        | "--fatbin"
        | "-optix-ir"
        | "--optix-ir"
        | "--genco"
        | "--cuda-device-only"
        | "--offload-device-only" => Switch::Refused(NO_MODULES),
        "-cuda" | "--cuda" => Switch::Refused("device code is never turned into C++ source; use -c"),
        "-S" => Switch::Refused("`anywarp inspect BINARY --emit asm` prints the code of kernels"),
        "-m32" | "--m32" => Switch::Refused("only 64-bit programs are supported"),
        "-static" => Switch::Refused("the runtime is a shared library; link other libraries by their .a files"),
        _ if IGNORED_SWITCHES.split_whitespace().any(|ignored| ignored == name.trim_start_matches('-')) => {
            Switch::Ignored
        }
        _ => return None,
    })
}

pub fn valued(name: &str) -> Option<Valued> {
    Some(match name {
        "-o" | "--output-file" | "--output" => Valued::Output,
        "-odir" | "--output-directory" => Valued::OutputDir,
        "-x" | "--x" => Valued::Language,
        "-std" | "--std" => Valued::Standard,
        "-arch" | "--gpu-architecture" | "-code" | "--gpu-code" | "-gencode" | "--generate-code"
        | "--cuda-gpu-arch" => Valued::Architectures,
        "--offload-arch" | "--amdgpu-target" => Valued::OffloadArchitectures,
        "-rdc" | "--relocatable-device-code" => Valued::Separable,
        "-fmad" | "--fmad" => Valued::FusedMultiplyAdd,
        "-ftz" | "--ftz" => Valued::FlushDenormals,
        "-default-stream" | "--default-stream" | "-fgpu-default-stream" => Valued::DefaultStream,
        "-ccbin" | "--compiler-bindir" => Valued::HostCompiler,
        "-Xcompiler" | "--compiler-options" | "-Xarch_host" => Valued::HostFlags,
        "-Xlinker" | "--linker-options" => Valued::LinkerFlags,
        "-keep-dir" | "--keep-dir" => Valued::TemporariesDir,
        "-MF" | "--dependency-output" => Valued::DependencyPath,
        "-MT" | "-MQ" | "--dependency-target-name" => Valued::DependencyTarget,
        "--optimize" => Valued::Host("-O"),
        "--define-macro" => Valued::Host("-D"),
        "--undefine-macro" => Valued::Host("-U"),
        "--include-path" => Valued::Host("-I"),
        "-isystem" | "--system-include" => Valued::Host("-isystem"),
        "-include" | "--pre-include" => Valued::Host("-include"),
        "--library" => Valued::Host("-l"),
        "--library-path" => Valued::Host("-L"),
        _ if IGNORED_VALUED.split_whitespace().any(|ignored| ignored == name.trim_start_matches('-')) => {
            Valued::Ignored
        }
        _ => return None,
    })
}

/// What may follow nvcc's `-Werror`. gcc's takes no separate word.
pub fn is_warning_kind(list: &str) -> bool {
    const KINDS: &str = "all-warnings cross-execution-space-call reorder default-stream-launch missing-launch-bounds \
                         ext-lambda-captures-this deprecated-declarations";
    list.split(',').all(|kind| KINDS.split_whitespace().any(|known| known == kind))
}

// These tune NVIDIA's or AMD's own tools, or ask for what is always on here.
const IGNORED_SWITCHES: &str = "
    link lineinfo generate-line-info m64 restrict expt-relaxed-constexpr
    forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts allow-unsupported-compiler
    Wno-deprecated-gpu-targets Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this
    dlto lto gen-opt-lto res-usage resource-usage src-in-ptx source-in-ptx keep-device-functions
    extra-device-vectorization ewp extensible-whole-program nodlink no-device-link no-compress
    err-no display-error-number no-err-no no-display-error-number noprof dont-use-profile objtemp objdir-as-tempdir
    no-host-device-initializer-list nohdinitlist no-host-device-move-forward nohdmoveforward use-local-env
    hip-link no-hip-rt offload-compress offload-new-driver no-offload-new-driver cuda-host-only offload-host-only
    munsafe-fp-atomics mno-unsafe-fp-atomics mcumode mno-cumode mwavefrontsize64 mno-wavefrontsize64
    fhip-new-launch-api fgpu-approx-transcendentals fno-gpu-approx-transcendentals fgpu-sanitize
    fhip-fp32-correctly-rounded-divide-sqrt fno-hip-fp32-correctly-rounded-divide-sqrt";

const IGNORED_VALUED: &str = "
    Xptxas ptxas-options Xnvlink nvlink-options Xfatbin Xcudafe Xcicc Xarchive archive-options Xarch_device
    Xoffload-linker maxrregcount maxregcount prec-div prec-sqrt t threads split-compile split-compile-extended
    cudart cudadevrt machine compress-mode dopt Ofc Ofast-compile time ldir libdevice-directory arbin archiver-binary
    diag-suppress diag-warn diag-error brief-diag brief-diagnostics target-dir target-directory optimization-info
    ftemplate-backtrace-limit static-global-template-stub device-entity-has-hidden-visibility host-linker-script
    frandom-seed jump-table-density rocm-path hip-path rocm-device-lib-path hip-device-lib-path cuda-path hip-version
    gpu-max-threads-per-block mcode-object-version parallel-jobs mllvm";
