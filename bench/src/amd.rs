//! What anywarp's kernels take of an AMD GPU, beside plain clang's from the same text. Nothing is run or timed.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use anywarp_toolchain::Part;

use crate::Options;
use crate::contender::{Contender, Language};
use crate::plan::{Machine, Plan};
use crate::table::geomean;
use crate::workloads::{self, Workload};

const PROCESSORS: [&str; 6] = ["gfx906", "gfx90a", "gfx942", "gfx1031", "gfx1100", "gfx1201"];
const MEASURES: [&str; 4] = ["vector regs", "scalar regs", "scratch bytes", "instructions"];
const DIALECT: &str = include_str!("../dialect/cuda.h");
const TOLERANCE: f64 = 1.1;

/// One of each of [`MEASURES`].
type Counts = [u32; 4];

struct Row {
    kernel: &'static str,
    ours: Counts,
    plain: Counts,
}

pub fn run(options: &Options) -> Result<()> {
    let contender = Contender::anywarp_on("amd", "amd", options)?;
    let processors = options.arch.as_deref().map_or(PROCESSORS.into(), |list| Vec::from_iter(list.split(',')));
    let mut tables: Vec<Vec<Row>> = processors.iter().map(|_| Vec::new()).collect();
    let mut seen = BTreeSet::new();
    for workload in workloads::all().filter(|it| options.selects(it.name)) {
        let mut plan = Plan::new(Machine::Cpu);
        (workload.describe)(&mut plan);
        plan.launches.retain(|launch| seen.insert((workload.source, launch.kernel)));
        let library = contender.library(workload.name);
        contender.build(&[DIALECT, workload.source].concat(), &library)?;
        for (processor, table) in processors.iter().zip(&mut tables) {
            let plain = with_plain_clang(workload, processor, &library.with_extension("hip"))?;
            for launch in &plan.launches {
                let ours = with_anywarp(&contender, &library, processor, launch.kernel, launch.block)?;
                let [ours, plain] = [&ours, &plain].map(|assembly| count(assembly, launch.kernel));
                let rows = ours.zip(plain).with_context(|| format!("{} is not in the assembly", launch.kernel))?;
                table.push(Row { kernel: launch.kernel, ours: rows.0, plain: rows.1 });
            }
        }
    }
    ensure!(!seen.is_empty(), "no kernel's name matches");
    processors.iter().zip(&tables).for_each(|(processor, table)| print(processor, table));
    Ok(())
}

fn with_plain_clang(workload: &Workload, processor: &str, file: &Path) -> Result<String> {
    let names = DIALECT.split("// The runner's").next().unwrap_or_default();
    fs::write(file, [include_str!("../dialect/amd.h"), names, workload.source].concat())?;
    let ocml = Part::Ocml.find()?.path;
    let mut clang = Command::new(Part::Clang.find()?.path);
    clang.args("-x hip -O3 -S -o - --cuda-device-only -nogpuinc -mcode-object-version=5".split(' '));
    // As anywarp's, these atomic operations work on managed and pinned memory.
    clang.args(["-fatomic-fine-grained-memory", "-fatomic-remote-memory", &format!("--offload-arch={processor}")]);
    output(clang.arg(format!("--hip-device-lib-path={}", ocml.with_file_name("").display())).arg(file))
}

/// The variant of a kernel's first launch, which knows only the shape of the block.
fn with_anywarp(
    contender: &Contender,
    library: &Path,
    processor: &str,
    kernel: &str,
    block: [u32; 3],
) -> Result<String> {
    let Language::Compiled { command, .. } = &contender.language else { unreachable!("anywarp is a compiler") };
    let block = block.map(|extent| extent.to_string()).join(",");
    let mut inspect = contender.command(Path::new(&command[0]));
    output(inspect.arg("inspect").arg(library).args(["--target", processor, "--block", &block, "--kernel", kernel]))
}

fn output(command: &mut Command) -> Result<String> {
    let result = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(result.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&result.stderr));
    Ok(String::from_utf8(result.stdout)?)
}

fn count(assembly: &str, kernel: &str) -> Option<Counts> {
    let symbol = format!("_Z{}{kernel}", kernel.len());
    let body =
        assembly.lines().skip_while(|line| !line.starts_with(&symbol)).take_while(|it| !it.starts_with(".Lfunc_end"));
    let is_instruction = |line: &&str| line.strip_prefix('\t').is_some_and(|rest| rest.starts_with(char::is_lowercase));
    let entry = assembly.split("\n  - .a").find(|entry| entry.contains(&format!(".symbol:         {symbol}")))?;
    let field = |name: &str| entry.lines().find_map(|line| line.trim().strip_prefix(name)?.trim().parse().ok());
    let instructions = body.filter(is_instruction).count() as u32;
    Some([field(".vgpr_count:")?, field(".sgpr_count:")?, field(".private_segment_fixed_size:")?, instructions])
}

fn print(processor: &str, table: &[Row]) {
    println!("{processor:<24}{}  (anywarp / plain clang)", MEASURES.map(|name| format!("{name:>16}")).concat());
    let is_over = |row: &Row, measure: usize| f64::from(row.ours[measure]) > TOLERANCE * f64::from(row.plain[measure]);
    for row in table {
        let mark = |measure: usize| if is_over(row, measure) { "*" } else { " " };
        let cell = |it: usize| format!("{:>16}", format!("{} / {}{}", row.ours[it], row.plain[it], mark(it)));
        println!("{:<24}{}", row.kernel, (0..MEASURES.len()).map(cell).collect::<String>());
    }
    // Most kernels need no scratch memory, and none counts as one byte.
    let ratio = |row: &Row, measure: usize| f64::from(row.ours[measure].max(1)) / f64::from(row.plain[measure].max(1));
    let means = (0..MEASURES.len()).map(|it| format!("{:>15.2} ", geomean(table.iter().map(|row| ratio(row, it)))));
    let over = (0..MEASURES.len()).map(|it| format!("{:>15} ", table.iter().filter(|row| is_over(row, it)).count()));
    println!("{:<24}{}", format!("geomean of {}", table.len()), means.collect::<String>());
    println!("{:<24}{}\n", "* over by 10% or more", over.collect::<String>());
}
