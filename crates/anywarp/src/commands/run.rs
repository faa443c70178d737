//! `anywarp run`: builds a program unless the cache has it, and becomes that program.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use anywarp_toolchain::Part;

use crate::build::Build;
use crate::cache::{Cache, stamp};
use crate::options::{Face, Goal, Options};
use crate::temporary::Temporary;

pub fn run(flags: &[String], arguments: &[OsString]) -> Result<ExitCode> {
    let options = Options::parse(Face::Nvcc, flags)?;
    if options.goal == Goal::Help {
        return super::print(super::compile::HELP);
    }
    ensure!(options.goal == Goal::Link, "`anywarp run` builds whole programs; use `anywarp cc` for anything else");
    let name = options.sources().next().and_then(|source| source.path.file_stem()).unwrap_or("a.out".as_ref());
    // These ask for the build's by-products, which the cache does not keep.
    let cacheable = !(options.output.is_some() || options.keep_temporaries || options.dependency_file.wanted);
    let key = key(&options)?;
    let entry = cacheable.then(|| Cache::Programs.entry(key)).flatten();
    let cached = entry.as_ref().map(|entry| entry.directory.join("bin").join(name)).unwrap_or_default();
    if entry.as_ref().is_none_or(|entry| entry.current(&cached).is_none()) {
        let directory = Temporary::new()?;
        let program = options.output.clone().unwrap_or_else(|| directory.path().join(name));
        let read = Build::new(&options)?.run(&program)?;
        // A full disk is no reason not to run.
        let Some(entry) = entry.as_ref().filter(|_| store(&program, &cached).is_ok()) else {
            drop(entry);
            return wait_for(&program, arguments);
        };
        if !read.clock {
            let files: BTreeSet<PathBuf> = read.files.iter().map(path::absolute).collect::<Result<_, _>>()?;
            entry.commit(&cached, files, search_dirs(&options)?);
        }
    }
    // The entry's lock goes when this process becomes the program.
    Err(Command::new(&cached).args(arguments).exec()).with_context(|| format!("cannot run {}", cached.display()))
}

fn store(program: &Path, cached: &Path) -> io::Result<u64> {
    fs::create_dir_all(cached.with_file_name(""))?;
    // An earlier build may still be running.
    _ = fs::remove_file(cached);
    fs::copy(program, cached).inspect_err(|_| _ = fs::remove_file(cached))
}

/// Runs a program to its end, and gives its status as a shell would.
pub fn wait_for(program: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let status = Command::new(path::absolute(program)?).args(arguments).status();
    let status = status.with_context(|| format!("cannot run {}", program.display()))?;
    Ok(ExitCode::from(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default()) as u8))
}

/// All that shapes the program, apart from the files that the build reads.
fn key(options: &Options) -> Result<String> {
    let tools = [env::current_exe()?, Part::Clang.find()?.path, Part::CompileHelper.find()?.path];
    let places = [Part::Headers.find()?.path, Part::Cccl.find()?.path, Part::Runtime.find()?.path];
    let host_compiler = options.host_compiler_path().map(|compiler| stamp(&compiler));
    Ok(format!("{options:?}{:?}{places:?}{host_compiler:?}{:?}", tools.map(|tool| stamp(&tool)), env::current_dir()?))
}

fn search_dirs(options: &Options) -> Result<BTreeSet<PathBuf>> {
    let beside_sources = options.sources().map(|source| source.path.with_file_name("."));
    let named = options.include_dirs.iter().chain(&options.library_dirs).cloned();
    Ok(beside_sources.chain(named).map(path::absolute).collect::<Result<_, _>>()?)
}
