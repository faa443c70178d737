//! Runs a program that anywarp built, with the emulator in place of HIP's runtime library.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs};

use amd_emu::{ARCH_VARIABLE, ARCHITECTURES, STEP_LIMIT_VARIABLE, STOPPED};
use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;

/// Runs a program on an emulated AMD GPU. After a fault on that GPU, the exit status is 70.
#[derive(Parser)]
struct Arguments {
    /// Stop when a launch has run this many instructions without any wave ending
    #[arg(long, value_name = "STEPS")]
    step_limit: Option<u64>,
    /// Run nothing, and list the instructions in these code objects that are not emulated
    #[arg(long, value_name = "OBJECT", num_args = 1.., exclusive = true)]
    unknown_in: Vec<PathBuf>,
    #[arg(required = true, value_parser = PossibleValuesParser::new(ARCHITECTURES.iter().map(|arch| arch.name)))]
    arch: Option<String>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    program: Vec<OsString>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match &arguments.arch {
        Some(arch) => run(arch, &arguments),
        None => list_unknown(&arguments.unknown_in),
    };
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|cause| {
        eprintln!("amd-emu: {cause:#}");
        ExitCode::from(STOPPED as u8)
    })
}

fn run(arch: &str, arguments: &Arguments) -> Result<()> {
    let library = env::current_exe()?.with_file_name("libamd_emu.so");
    ensure!(library.is_file(), "{} is missing: run `make`", library.display());
    let mut program = Command::new(&arguments.program[0]);
    program.args(&arguments.program[1..]).env("ANYWARP_DEVICE", "amd").env("ANYWARP_HIP_RUNTIME", library);
    program.env(ARCH_VARIABLE, arch).envs(arguments.step_limit.map(|limit| (STEP_LIMIT_VARIABLE, limit.to_string())));
    Err(program.exec()).with_context(|| format!("cannot run {}", arguments.program[0].display()))
}

fn list_unknown(objects: &[PathBuf]) -> Result<()> {
    let mut count = 0;
    for path in objects {
        let unknown = fs::read(path).map_err(Into::into).and_then(|file| amd_emu::unknown_instructions(&file));
        for line in unknown.with_context(|| path.display().to_string())? {
            println!("{}: {line}", path.display());
            count += 1;
        }
    }
    ensure!(count == 0, "{count} instructions are not emulated");
    Ok(())
}
