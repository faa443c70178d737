//! Drives clang, the compile helper and the linker from sources to what was asked for.

mod advice;
mod architecture;
mod depfile;
mod device_link;
mod flags;
mod host;
mod jobs;
mod link;
mod precompiled;
mod process;
mod unit;

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use anywarp_toolchain::Part;

use self::architecture::Architectures;
pub use self::flags::CUDA_VERSION;
pub use self::jobs::join_make;
pub use self::link::RUNTIME_ALIASES;
use self::process::Outcome;
pub use self::process::{Reported, shell_line};
use self::unit::Unit;
use crate::options::{Goal, Input, Language, Options, Source};
use crate::temporary::Temporary;

/// What a product depends on.
#[derive(Default)]
pub struct Read {
    pub files: BTreeSet<PathBuf>,
    pub clock: bool,
}

enum Scratch {
    Temporary(Temporary),
    Kept(PathBuf),
}

pub struct Build<'a> {
    options: &'a Options,
    architectures: Architectures,
    clang: PathBuf,
    /// Makes clang use the C++ library of the host compiler, and not the newest that is half installed.
    gcc_flag: Option<String>,
    scratch: Scratch,
}

impl<'a> Build<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let scratch = if options.keep_temporaries {
            let directory = options.temporaries_dir.clone().unwrap_or_else(|| ".".into());
            fs::create_dir_all(&directory).with_context(|| format!("cannot create {}", directory.display()))?;
            Scratch::Kept(directory)
        } else {
            Scratch::Temporary(Temporary::new()?)
        };
        Ok(Self {
            options,
            architectures: Architectures::of(options),
            clang: Part::Clang.find()?.path,
            gcc_flag: host::gcc_flag(options),
            scratch,
        })
    }

    /// Builds the goal, with `linked` as the name of a program or library.
    pub fn run(&self, linked: &Path) -> Result<Read> {
        let options = self.options;
        let sources: Vec<&Source> = options.sources().collect();
        let per_source = !matches!(options.goal, Goal::Link | Goal::DeviceLink | Goal::Archive);
        ensure!(!options.inputs.is_empty(), "no input files");
        ensure!(!per_source || !sources.is_empty(), "no source files: name a .cu, .hip, .cpp or .c file, or use -x");
        ensure!(
            !per_source || sources.len() == 1 || options.output.is_none(),
            "-o names one file, but there are several sources"
        );
        self.refuse_to_overwrite_an_input(linked)?;
        if options.goal == Goal::Preprocess {
            return sources.iter().try_for_each(|source| self.preprocess(source)).map(|()| Read::default());
        }
        let stems = self.stems(&sources);
        let mut objects = stems.iter().map(|stem| stem.with_added_extension("o"));
        let compiled = |input: &Input| match input {
            Input::Source(_) => objects.next().map(Input::File),
            other => Some(other.clone()),
        };
        let inputs: Vec<Input> = options.inputs.iter().filter_map(compiled).collect();
        let linker = (options.goal == Goal::Link).then(|| self.start_linker(&inputs, linked)).transpose()?;
        let mut read = self.compile_all(&sources, &stems)?;
        match (options.goal, linker) {
            (Goal::Archive, _) => self.archive(&inputs, linked)?,
            (Goal::DeviceLink, _) => self.device_link(&self.unlinked_units(&inputs)?, linked)?,
            (_, Some(linker)) => {
                let units = self.unlinked_units(&inputs)?;
                let object = (!units.is_empty()).then(|| self.scratch().join("device_link.o"));
                object.iter().try_for_each(|object| self.device_link(&units, object))?;
                read.files.extend(self.link(linker, object.as_deref())?);
            }
            (_, None) => {}
        }
        Ok(read)
    }

    fn refuse_to_overwrite_an_input(&self, output: &Path) -> Result<()> {
        let Ok(output) = output.canonicalize() else { return Ok(()) };
        for input in &self.options.inputs {
            if let Input::Source(Source { path, .. }) | Input::File(path) = input {
                ensure!(
                    path.canonicalize().ok().as_ref() != Some(&output),
                    "{} is both an input and the output",
                    path.display()
                );
            }
        }
        Ok(())
    }

    fn preprocess(&self, source: &Source) -> Result<()> {
        let output = self.options.output.as_deref().unwrap_or(Path::new("-"));
        match source.language {
            Language::Cuda | Language::Hip | Language::Sycl => {
                Unit::new(self, source, self.scratch().join("source"))?.preprocess(output)?
            }
            _ => self.capture(self.host_command(source)?.args(["-E", "-o"]).arg(output))?,
        }
        .report()
    }

    /// What each source's intermediate files are named after.
    fn stems(&self, sources: &[&Source]) -> Vec<PathBuf> {
        let mut taken = HashSet::new();
        let unique_stem = |(index, source): (usize, &&Source)| {
            let name = source.path.file_name().unwrap_or_default();
            let stem = self.scratch().join(name);
            if taken.insert(name.to_owned()) { stem } else { stem.with_added_extension(index.to_string()) }
        };
        sources.iter().enumerate().map(unique_stem).collect()
    }

    /// Compiles every source, several at a time, and reports all their faults before it fails.
    fn compile_all(&self, sources: &[&Source], stems: &[PathBuf]) -> Result<Read> {
        let tasks: Vec<(&&Source, &PathBuf)> = sources.iter().zip(stems).collect();
        let mut read = Read::default();
        for result in jobs::all(&tasks, |(source, stem)| self.compile(source, stem)) {
            let Read { files, clock } = result?;
            read.files.extend(files);
            read.clock |= clock;
        }
        Ok(read)
    }

    fn compile(&self, source: &Source, stem: &Path) -> Result<Read> {
        let options = self.options;
        let usual_name = Path::new(source.path.file_name().unwrap_or_default()).with_extension("o");
        let product = match options.goal {
            Goal::Dependencies => options.output_dir.clone().unwrap_or_default().join(usual_name),
            _ => options.output_or(&usual_name),
        };
        let object = if options.goal == Goal::Objects { product.clone() } else { stem.with_added_extension("o") };
        let wanted = (!matches!(options.goal, Goal::Dependencies | Goal::SyntaxOnly)).then_some(object.as_path());
        let (outcome, read) = match source.language {
            Language::Cuda | Language::Hip | Language::Sycl => {
                let unit = Unit::new(self, source, stem.into())?;
                if options.goal == Goal::Dependencies { unit.dependencies()? } else { unit.compile(wanted)? }
            }
            Language::Cxx | Language::C => self.compile_host(source, stem, wanted)?,
        };
        if outcome.failed && object.is_file() {
            // Make would take an object that failed its checks as up to date.
            _ = fs::remove_file(&object);
        }
        outcome.report()?;
        if options.dependency_file.wanted || options.goal == Goal::Dependencies {
            self.write_dependencies(source, &product, &read)?;
        }
        Ok(read)
    }

    fn write_dependencies(&self, source: &Source, product: &Path, read: &Read) -> Result<()> {
        let request = &self.options.dependency_file;
        let system = [Part::Headers.find()?.path, Part::Cccl.find()?.path, "/usr".into()];
        let is_system = |file: &Path| {
            system.iter().any(|root| file.starts_with(root))
                && !self.options.include_dirs.iter().any(|it| file.starts_with(it))
        };
        let headers = read.files.iter().filter(|file| !(request.skip_system_headers && is_system(file)));
        let targets = if request.targets.is_empty() { depfile::escape(product) } else { request.targets.join(" ") };
        let rule = depfile::rule(&targets, &source.path, headers, request.phony_targets);
        let path = match self.options.goal {
            Goal::Dependencies => request.path.clone().or_else(|| self.options.output.clone()),
            _ => Some(request.path.clone().unwrap_or_else(|| product.with_extension("d"))),
        };
        match path {
            Some(path) => fs::write(&path, rule).with_context(|| format!("cannot write {}", path.display()))?,
            None => print!("{rule}"),
        }
        Ok(())
    }

    fn scratch(&self) -> &Path {
        match &self.scratch {
            Scratch::Temporary(directory) => directory.path(),
            Scratch::Kept(directory) => directory,
        }
    }

    fn clang(&self) -> Command {
        let mut command = Command::new(&self.clang);
        command.args(&self.gcc_flag);
        command
    }

    fn helper(&self, subcommand: &str) -> Result<Command> {
        let mut command = Command::new(Part::CompileHelper.find()?.path);
        command.arg(subcommand).args(self.options.finished_targets.iter().map(|target| format!("--finish={target}")));
        Ok(command)
    }

    fn capture(&self, command: &mut Command) -> Result<Outcome> {
        process::capture(command, self.options.verbose)
    }
}
