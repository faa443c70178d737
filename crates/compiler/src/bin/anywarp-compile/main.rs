//! The compile helper: all of anywarp's work on LLVM IR, at build time and at a kernel's first launch.

mod unit;

use std::fs;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use anywarp_compiler::diagnostics::Diagnostics;
use anywarp_compiler::front::agreement::Disagreement;
use anywarp_compiler::front::device;
use anywarp_compiler::pipeline::{self, Emit};
use anywarp_image::embedding::without_nvidia_image;
use anywarp_image::{Image, Job, Target};
use clap::Parser;

/// anywarp's compile helper. `anywarp` and the runtime call it; its command line may change in any release.
#[derive(Parser)]
#[command(version)]
enum Task {
    /// Makes an image from the device passes' bitcode, checks the host pass's against it, and embeds it there.
    Unit(unit::Unit),
    /// Joins units into an image, and checks that.
    Link {
        units: Vec<PathBuf>,
        #[arg(long)]
        output: PathBuf,
        /// A target whose finished code is added.
        #[arg(long)]
        finish: Vec<Target>,
    },
    /// Compiles one kernel. Standard input holds the job as a line of JSON, then the image.
    Kernel {
        #[arg(long)]
        output: PathBuf,
        #[arg(long, value_enum, default_value_t = Emit::Object)]
        emit: Emit,
    },
}

fn main() -> ExitCode {
    // A program that ignores SIGCHLD passes that on, and we could then not wait for the linker.
    // SAFETY: the default disposition runs no code of ours.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    let results = match Task::parse() {
        Task::Unit(unit) => unit.run(),
        Task::Link { units, output, finish } => vec![link(&units, &output, &finish)],
        Task::Kernel { output, emit } => vec![kernel(&output, emit)],
    };
    for error in results.iter().filter_map(|result| result.as_ref().err()) {
        if error.is::<Diagnostics>() || error.is::<Disagreement>() {
            eprint!("{}", error.root_cause());
        } else {
            eprintln!("anywarp: error: {error:#}");
        }
    }
    if results.iter().all(Result::is_ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn link(units: &[PathBuf], output: &Path, finish: &[Target]) -> Result<()> {
    let units: Vec<Vec<u8>> = units.iter().map(|path| read(path)).collect::<Result<_>>()?;
    let units: Vec<Image<'_>> = units.iter().map(|bytes| Image::parse(bytes)).collect::<Result<_, _>>()?;
    let portable = device::link(&units)?;
    let portable = Image::parse(&portable)?;
    device::verify(&portable)?;
    let mut image = device::add_finished_code(&portable, finish)?;
    match device::link_for_nvidia(&units).map(|linked| device::add_finished_code(&Image::parse(&linked?)?, finish)) {
        Some(Ok(nvidia)) => image = Image::parse(&image)?.with_nvidia_image(&nvidia)?,
        Some(Err(reason)) => eprint!("{}", without_nvidia_image(&portable.manifest().source, &format!("{reason:#}"))),
        None => {}
    }
    write(output, &image)
}

fn kernel(output: &Path, form: Emit) -> Result<()> {
    // A compile in the background must not outlive the program that asked for it.
    // SAFETY: this touches no memory.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    let mut input = io::stdin().lock();
    let (mut line, mut image) = (String::new(), Vec::new());
    input.read_line(&mut line)?;
    input.read_to_end(&mut image)?;
    let job: Job = serde_json::from_str(&line).context("the job is not understood")?;
    let (code, compiled) = pipeline::emit(&Image::parse(&image)?, &job, form)?;
    write(output, &code)?;
    Ok(serde_json::to_writer(io::stdout(), &compiled)?)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}
