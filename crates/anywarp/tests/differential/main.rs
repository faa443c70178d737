//! Runs random race-free kernels on `cpu`, on emulated AMD GPUs and on OpenCL, and compares all that they write with
//! `cpu-ref`, bit for bit.
//!
//! `ANYWARP_TEST_SEEDS=100..2000` chooses the kernels. One that fails is made as small as it can be, and saved as a
//! program.

mod cooperation;
mod expressions;
mod generator;
mod statements;
#[path = "../support/mod.rs"]
#[allow(dead_code, reason = "each test program uses a part")]
mod support;
mod tree;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use support::{ANYWARP, Finished, command, finish};
use tree::Kernel;

const MINIMISED_FAILURES: usize = 4;
const KERNELS_IN_PROGRAM: usize = 20;
/// Ends a kernel or a compile that never would. Processor time, unlike the clock, ignores the machine's other work.
const PROCESSOR_SECONDS: u32 = 10;

/// The variables that choose a device, and how it compiles.
type Setting = &'static [(&'static str, &'static str)];
const REFERENCE: Setting = &[("ANYWARP_DEVICE", "cpu-ref")];
const VECTORISED: &[Setting] = &[
    &[("ANYWARP_SPECIALISE", "never")],
    &[("ANYWARP_SPECIALISE", "always")],
    // A vector unit without mask registers gets quite different code.
    #[cfg(target_arch = "x86_64")]
    &[("ANYWARP_SPECIALISE", "never"), ("ANYWARP_CPU", "haswell")],
];
const EMULATED: &[Setting] = &[
    &[(EMULATED_ARCH, "gfx906"), ("ANYWARP_SPECIALISE", "never")],
    &[(EMULATED_ARCH, "gfx942"), ("ANYWARP_SPECIALISE", "always")],
    &[(EMULATED_ARCH, "gfx1100"), ("ANYWARP_SPECIALISE", "never")],
];
const EMULATED_ARCH: &str = "AMD_EMU_ARCH";
const OPENCL: &[Setting] = &[
    &[("ANYWARP_DEVICE", "opencl:0"), ("ANYWARP_SPECIALISE", "never")],
    &[("ANYWARP_DEVICE", "opencl:0"), ("ANYWARP_SPECIALISE", "always"), ("ANYWARP_OPENCL_DISABLE", "all")],
];

/// A digest of a kernel's outputs, or why there is none.
type Outcome = Result<String, String>;

struct Program {
    directory: TempDir,
    kernels: usize,
}

impl Program {
    fn build(kernels: &[Kernel]) -> Result<Self, String> {
        let directory = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(directory.path().join("random.cu"), tree::program(kernels)).unwrap();
        let built =
            finish(command(ANYWARP).current_dir(&directory).args(["cc", "-w", "-O1", "random.cu", "-o", "random"]));
        if built.status == Some(0) { Ok(Self { directory, kernels: kernels.len() }) } else { Err(built.stderr) }
    }

    fn run(&self, setting: Setting) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        while outcomes.len() < self.kernels {
            let mut program = command("prlimit");
            let arch = setting.iter().find_map(|&(name, value)| (name == EMULATED_ARCH).then_some(value));
            program.arg(format!(
                "--cpu={}",
                PROCESSOR_SECONDS * if arch.is_some() || OPENCL.contains(&setting) { 10 } else { 1 }
            ));
            if let Some(arch) = arch {
                program.arg(Path::new(ANYWARP).with_file_name("amd-emu")).arg(arch);
            }
            program.arg(self.directory.path().join("random")).arg(outcomes.len().to_string());
            program.envs(setting.iter().copied()).env("ANYWARP_TRACE", "compiles");
            let Finished { status, stdout, stderr } = finish(program.env("ANYWARP_CACHE_DIR", self.directory.path()));
            outcomes.extend(stdout.lines().map(|line| {
                let fallback = format!(" {}: fibers", line.split(' ').next().unwrap_or(line));
                match stderr.split_once(&fallback).filter(|_| setting != REFERENCE) {
                    Some((_, rest)) => Err(format!("not vectorised{}", rest.lines().next().unwrap_or_default())),
                    None => Ok(line.into()),
                }
            }));
            if outcomes.len() < self.kernels {
                let lines: Vec<&str> = stderr.lines().collect();
                outcomes.push(Err(format!("status {status:?}\n{}", lines[lines.len().saturating_sub(3)..].join("\n"))));
            }
        }
        outcomes
    }
}

/// Whether a kernel, alone in a program, still goes wrong in the same way.
fn fails_alike(kernel: &Kernel, setting: Setting, before: &Outcome) -> bool {
    let Ok(program) = Program::build(std::slice::from_ref(kernel)) else { return false };
    let outcome = program.run(setting).remove(0);
    match before {
        Err(_) => outcome.is_err(),
        Ok(_) => outcome.is_ok() && program.run(REFERENCE)[0].as_ref().is_ok_and(|right| outcome.as_ref() != Ok(right)),
    }
}

fn minimise(mut kernel: Kernel, fails: impl Fn(&Kernel) -> bool) -> Kernel {
    // Going on from the last success, rather than from the start, keeps the number of tries near linear.
    let mut next = 0;
    while let Some((at, simpler)) = kernel.simplifications().into_iter().enumerate().skip(next).find(|it| fails(&it.1))
    {
        (kernel, next) = (simpler, at);
    }
    kernel
}

fn save(kernels: &[Kernel]) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seed-{}.cu", kernels[0].seed));
    fs::write(&path, tree::program(kernels)).unwrap();
    path
}

fn seeds(short_run: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("ANYWARP_TEST_SEEDS") else { return short_run };
    let bounds = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    bounds.expect("ANYWARP_TEST_SEEDS is a range, such as 100..2000")
}

#[test]
fn vectorised_kernels_agree_with_the_reference() {
    agree_with_the_reference(VECTORISED, seeds(0..40));
}

#[test]
fn amd_kernels_agree_with_the_reference() {
    agree_with_the_reference(EMULATED, seeds(0..5));
}

#[test]
fn opencl_kernels_agree_with_the_reference() {
    agree_with_the_reference(OPENCL, seeds(0..3));
}

fn agree_with_the_reference(under_test: &[Setting], seeds: Range<u64>) {
    let seeds: Vec<u64> = seeds.collect();
    let mut failed = Vec::new();
    for seeds in seeds.chunks(KERNELS_IN_PROGRAM) {
        let kernels: Vec<Kernel> = seeds.iter().copied().map(generator::kernel).collect();
        let program = Program::build(&kernels)
            .unwrap_or_else(|messages| panic!("{} does not build:\n{messages}", save(&kernels).display()));
        let expected = program.run(REFERENCE);
        let runs: Vec<_> = under_test.iter().map(|&setting| (setting, program.run(setting))).collect();
        for (index, kernel) in kernels.into_iter().enumerate() {
            let mut outcomes = runs.iter().map(|(setting, outcomes)| (*setting, &outcomes[index]));
            let wrong = match &expected[index] {
                failure @ Err(_) => Some((REFERENCE, failure)),
                right => outcomes.find(|(_, outcome)| *outcome != right),
            };
            let Some((setting, outcome)) = wrong else { continue };
            eprintln!(
                "seed {} on {setting:?}: {}",
                kernel.seed,
                outcome.as_ref().err().map_or("wrong result", |it| it)
            );
            failed.push(kernel.seed);
            let compiles_for_ever = outcome.as_ref().is_err_and(|why| why.contains("failed (signal: 9"));
            // Minimising is slow, and later failures tend to share their causes with the first ones.
            let kernel = if failed.len() <= MINIMISED_FAILURES && !compiles_for_ever {
                minimise(kernel, |it| fails_alike(it, setting, outcome))
            } else {
                kernel
            };
            eprintln!("saved as {}", save(&[kernel]).display());
        }
        eprintln!("ran seeds {}..{}", seeds[0], seeds[0] + seeds.len() as u64);
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}
