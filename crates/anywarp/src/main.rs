//! The `anywarp` command. Called through a link named `nvcc`, `hipcc`, `icpx` or `clang++`, it is that compiler.

mod binaries;
mod build;
mod bundle;
mod cache;
mod commands;
mod options;
mod rewrite;
mod temporary;
mod vendor;

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser};

use crate::build::Reported;
use crate::commands::{cache::CacheAction, check::Check, inspect::Inspect};
use crate::options::Face;

/// Builds CUDA, HIP and SYCL programs into one binary that runs on CPUs and GPUs.
#[derive(Parser)]
#[command(name = "anywarp", version, after_help = VARIABLES)]
enum Command {
    /// Build a program and run it: [FLAGS] FILE... [-- ARGS]
    Run(Words),
    /// The compiler, with nvcc's flags: [FLAGS] FILE... -o OUT
    Cc(Words),
    /// Print shell commands that point make and CMake at anywarp: eval "$(anywarp env)"
    Env,
    /// List the devices and their limits
    Devices,
    /// Show where each part of the toolchain was found, or how to get it
    Doctor {
        #[arg(long)]
        json: bool,
        /// Hide the home directory and the user's name
        #[arg(long)]
        anonymize: bool,
        /// Print only where this part is, such as `cccl` or `runtime`
        #[arg(long, value_name = "PART")]
        path: Option<String>,
    },
    /// List a binary's kernels, or print their code for a target
    Inspect(Inspect),
    /// Run a program on the CPU and report memory faults, races and hangs: -- PROGRAM [ARGS]
    Check(Check),
    /// Show or empty the caches
    Cache {
        #[arg(value_enum)]
        action: CacheAction,
    },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// Only completions and `anywarp help` see these.
#[derive(clap::Args)]
struct Words {
    /// Files, and the flags that `anywarp cc --help` lists
    #[arg(value_hint = clap::ValueHint::FilePath, allow_hyphen_values = true)]
    words: Vec<PathBuf>,
}

const VARIABLES: &str = "\
Variables:
  ANYWARP_DEVICE     cpu, cpu-ref, nvidia[:N], amd[:N] or opencl[:N]. Unset: the GPUs if there are any, else cpu
  ANYWARP_CACHE_DIR  Where compiled kernels, headers and programs are kept
  ANYWARP_TRACE      Set to 1 to print API calls, launches and kernel compiles";

fn main() -> ExitCode {
    build::join_make();
    dispatch().unwrap_or_else(|error| {
        if !error.is::<Reported>() {
            eprintln!("anywarp: error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

fn dispatch() -> Result<ExitCode> {
    bundle::hand_over()?;
    let mut words = env::args_os();
    let called_as = PathBuf::from(words.next().unwrap_or_default());
    let words: Vec<_> = words.collect();
    // Compiler command lines follow nvcc's rules, not clap's.
    match (called_as.file_name().and_then(|name| name.to_str()), words.first().and_then(|word| word.to_str())) {
        (Some("nvcc"), _) => commands::compile::run(Face::Nvcc, &text(&words)?, &called_as),
        (Some("hipcc"), _) => commands::compile::run(Face::Hipcc, &text(&words)?, &called_as),
        (Some("clang++" | "amdclang++"), _) => commands::compile::run(Face::HipClang, &text(&words)?, &called_as),
        (Some("icpx" | "icx"), _) => commands::compile::run(Face::Icpx, &text(&words)?, &called_as),
        (Some("dpcpp"), _) => {
            commands::compile::run(Face::Icpx, &[vec!["-fsycl".into()], text(&words)?].concat(), &called_as)
        }
        (_, Some("cc")) => commands::compile::run(Face::Nvcc, &text(&words[1..])?, Path::new("anywarp")),
        (_, Some("run")) => {
            let mut parts = words[1..].splitn(2, |word| word == "--");
            commands::run::run(&text(parts.next().unwrap_or_default())?, parts.next().unwrap_or_default())
        }
        _ => match Command::parse() {
            Command::Run(_) | Command::Cc(_) => Err(anyhow!("`run` or `cc` must be the first word")),
            Command::Env => commands::env::run(),
            Command::Devices => commands::devices(),
            Command::Doctor { path: Some(part), .. } => commands::doctor::print_path(&part),
            Command::Doctor { json, anonymize, path: None } => commands::doctor::run(json, anonymize),
            Command::Inspect(request) => request.run(),
            Command::Check(request) => request.run(),
            Command::Cache { action } => commands::cache::run(action),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "anywarp", &mut script);
                commands::print(script)
            }
        },
    }
}

fn text(words: &[std::ffi::OsString]) -> Result<Vec<String>> {
    words.iter().map(|word| word.clone().into_string().map_err(|word| anyhow!("{word:?} is not UTF-8"))).collect()
}
