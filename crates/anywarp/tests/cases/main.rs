//! Builds each program under `tests/cases/AREA/` once, and runs it on every device.
//!
//! Run `cargo build` first: the tests use the runtime and the compile helper that it leaves beside `anywarp`.

mod amd;
mod case;
mod opencl;
#[path = "../support/mod.rs"]
mod support;
mod thrust_examples;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};

use crate::case::Case;
use crate::support::{ANYWARP, command, finish, repository};

fn main() -> ExitCode {
    let has_gpu = !finish(command(ANYWARP).arg("devices")).stdout.contains("nvidia: none");
    if !has_gpu {
        eprintln!("There is no NVIDIA GPU, so the tests that end in `nvidia` are skipped.");
    }
    let root = repository().join("tests/cases");
    let mut trials = Vec::new();
    for source in entries(&root).iter().flat_map(|area| sources_in(area)) {
        let name = source.strip_prefix(&root).unwrap_or(&source).with_extension("").display().to_string();
        let case = Arc::new(Case::new(name.clone(), source));
        match name.split('/').next() {
            Some("rejected") => trials.push(Trial::test(name, move || case.is_rejected())),
            Some("faults") => trials.push(Trial::test(name, move || case.is_caught())),
            _ => trials.extend(case.devices().into_iter().map(|device| {
                let case = case.clone();
                on_device(&name, device, has_gpu, move || case.prints_expected(device))
            })),
        }
    }
    trials.extend(thrust_examples::trials(has_gpu));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn on_device(
    name: &str,
    device: &str,
    has_gpu: bool,
    test: impl FnOnce() -> Result<(), Failed> + Send + 'static,
) -> Trial {
    Trial::test(format!("{name}::{device}"), test).with_ignored_flag(device == "nvidia" && !has_gpu)
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(directory).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

fn sources_in(directory: &Path) -> Vec<PathBuf> {
    let mut paths = entries(directory);
    paths.retain(|path| {
        path.extension().is_some_and(|extension| ["cu", "hip", "cpp"].iter().any(|it| extension == *it))
    });
    paths
}
