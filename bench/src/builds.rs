//! Times builds beside nvcc's: with empty caches, and after an edit to a file's body.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, mem, thread};

use anyhow::{Context, Result, ensure};

use crate::contender::{Contender, Language};
use crate::timing::timed;
use crate::{Options, workloads};

const THRUST: &str = include_str!("../../examples/sort.cu");
const SMALL: &str = include_str!("../programs/start_up.cu");
/// Files of kernels in the project, which also has two that use Thrust.
const PROJECT_KERNELS: usize = 22;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    wall: Duration,
    processor: Duration,
}

/// Source files, of which the first is edited.
struct Subject {
    name: &'static str,
    sources: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let (anywarp, nvcc) = (Contender::anywarp("anywarp", options)?, Contender::nvcc(options)?);
    let subjects = [("Thrust file", vec![THRUST.into()]), ("small file", vec![SMALL.into()]), ("project", project())];
    println!("{:<36}{:>20}{:>20}{:>8}", "build: wall (processor), s", "anywarp", "nvcc", "ratio");
    for subject in
        subjects.map(|(name, sources)| Subject { name, sources }).iter().filter(|it| options.selects(it.name))
    {
        let row = |case: &str, ours: Cost, theirs: Cost| {
            let cell = |cost: Cost| format!("{:.3} ({:.3})", cost.wall.as_secs_f64(), cost.processor.as_secs_f64());
            let (title, ratio) = (format!("{}, {case}", subject.name), theirs.wall.div_duration_f64(ours.wall));
            println!("{title:<36}{:>20}{:>20}{ratio:>8.2}", cell(ours), cell(theirs));
        };
        // nvcc keeps no cache, so rebuilding a lone file costs what building it did.
        let whole = subject.median(|| subject.build_afresh(&nvcc))?;
        let part = if subject.sources.len() == 1 { whole } else { subject.rebuild(&nvcc)? };
        row("empty caches", subject.median(|| subject.build_afresh(&anywarp))?, whole);
        row("after an edit", median(3, || subject.rebuild(&anywarp))?, part);
        let built = subject.build_afresh(&anywarp)?;
        let ran = cost_of(&mut anywarp.command(&anywarp.folder.join("build/program")))?;
        row("first result", Cost { wall: built.wall + ran.wall, processor: built.processor + ran.processor }, whole);
    }
    println!(
        "The first result is a build and a run on {}, with empty caches, against nvcc's build alone.\n",
        options.device
    );
    Ok(())
}

fn project() -> Vec<String> {
    let dialect = include_str!("../dialect/cuda.h").split("// The runner's").next().unwrap_or_default();
    let plain = workloads::all().filter(|it| !it.source.contains("#include")).take(PROJECT_KERNELS);
    let kernels = plain.map(|it| format!("{dialect}namespace {}_file {{\n{}}}\n", it.name, it.source));
    [THRUST, include_str!("../programs/thrust.cu")].map(String::from).into_iter().chain(kernels).collect()
}

impl Subject {
    /// Short builds vary most.
    fn median(&self, build: impl FnMut() -> Result<Cost>) -> Result<Cost> {
        median(if self.sources == [SMALL] { 3 } else { 1 }, build)
    }

    fn build_afresh(&self, contender: &Contender) -> Result<Cost> {
        fs::remove_dir_all(&contender.folder)?;
        let folder = contender.folder.join("build");
        fs::create_dir_all(&folder)?;
        for (number, source) in self.sources.iter().enumerate() {
            fs::write(folder.join(format!("{number}.cu")), source)?;
        }
        self.build(contender, &folder)
    }

    fn rebuild(&self, contender: &Contender) -> Result<Cost> {
        let folder = contender.folder.join("build");
        let source = fs::read_to_string(folder.join("0.cu"))?;
        fs::write(folder.join("0.cu"), source.replacen("int main() {", "int main() {\n  cudaGetLastError();", 1))?;
        self.build(contender, &folder)
    }

    /// One file takes one command. Several go through make, on all cores.
    fn build(&self, contender: &Contender, folder: &Path) -> Result<Cost> {
        let Language::Compiled { command, .. } = &contender.language else { unreachable!("both are compilers") };
        if self.sources.len() == 1 {
            let mut compiler = contender.command(command[0].as_ref());
            return cost_of(compiler.args(&command[1..]).args(["0.cu", "-o", "program"]).current_dir(folder));
        }
        let objects: String = (0..self.sources.len()).map(|number| format!(" {number}.o")).collect();
        let compile = format!("\"$$COMPILER\" {}", command[1..].join(" ".as_ref()).display());
        let rules = format!("program:{objects}\n\t{compile} $^ -o $@\n%.o: %.cu\n\t{compile} -c $< -o $@\n");
        fs::write(folder.join("Makefile"), rules)?;
        let mut make = contender.command("make".as_ref());
        cost_of(
            make.arg(format!("-j{}", thread::available_parallelism()?))
                .env("COMPILER", &command[0])
                .current_dir(folder),
        )
    }
}

fn median(count: usize, mut build: impl FnMut() -> Result<Cost>) -> Result<Cost> {
    let mut costs: Vec<Cost> = (0..count).map(|_| build()).collect::<Result<_>>()?;
    costs.sort();
    Ok(costs[count / 2])
}

fn cost_of(command: &mut Command) -> Result<Cost> {
    let (before, name) = (time_of_children(), command.get_program().display().to_string());
    let (output, wall) = timed(|| command.output().with_context(|| format!("cannot run {name}")))?;
    ensure!(output.status.success(), "{name} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(Cost { wall, processor: time_of_children() - before })
}

fn time_of_children() -> Duration {
    // SAFETY: all-zero is a valid record, and the call only fills it.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|it| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000)).sum()
}
