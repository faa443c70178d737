//! What can be measured.

use std::iter;
use std::thread::available_parallelism;

use anyhow::{Result, ensure};

use crate::contender::Contender;
use crate::plan::Machine;
use crate::race::{Race, workload_code};
use crate::table::{Table, geomean};
use crate::timing::measure;
use crate::worker::Code;
use crate::workloads::{self, Workload};
use crate::{Options, amd, builds, sycl};

const THRUST_ALGORITHMS: [&str; 5] = ["sort", "scan", "reduce", "copy_if", "transform"];
const COMPUTE_BOUND: [&str; 4] = ["matmul_tiled", "asian_option", "mandelbrot", "nbody"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Suite {
    /// Ordinary kernels, beside PoCL and Intel's OpenCL runtime or beside nvcc.
    Kernels,
    /// Thrust on 16 Mi elements, beside its OpenMP back end or beside nvcc.
    Thrust,
    /// An empty launch, a hundred of them, and a graph of twenty, each with the wait.
    Latency,
    /// A whole small program, with a warm cache.
    StartUp,
    /// Compute-bound kernels on one core, two, four and so on.
    Scaling,
    /// Building a file or a project, beside nvcc.
    Builds,
    /// Registers, scratch memory and instructions on AMD GPUs, beside plain clang. `--arch` may list processors.
    Amd,
    /// The kernels as SYCL, beside DPC++ and beside themselves as CUDA.
    Sycl,
}

impl Suite {
    pub fn run(self, options: &Options) -> Result<()> {
        match self {
            Self::Kernels => {
                let chosen: Vec<&Workload> = workloads::all().filter(|it| options.selects(it.name)).collect();
                ensure!(!chosen.is_empty(), "no kernel's name matches");
                kernels(&chosen, options)
            }
            Self::Thrust => thrust(options),
            Self::Latency => latency(options),
            Self::StartUp => start_up(options),
            Self::Scaling => scaling(options),
            Self::Amd => amd::run(options),
            Self::Builds => builds::run(options),
            Self::Sycl => sycl::run(options),
        }
    }
}

fn line_up(options: &Options, cpu_peers: impl FnOnce() -> Result<Vec<Contender>>) -> Result<Race<'_>> {
    let mut contenders = vec![Contender::anywarp("anywarp", options)?];
    match options.machine() {
        _ if options.alone => {}
        Machine::Cpu => contenders.extend(cpu_peers()?),
        Machine::Gpu if options.opencl.is_some() => {
            contenders.push(Contender::anywarp_on("native", "nvidia", options)?)
        }
        Machine::Gpu => contenders.push(Contender::nvcc(options)?),
    }
    Ok(Race::new(contenders, options, options.machine()))
}

fn line_up_with_opencl(options: &Options) -> Result<Race<'_>> {
    if let Some(driver) = options.opencl.as_ref().filter(|_| !options.alone) {
        let contenders = vec![Contender::anywarp("anywarp", options)?, Contender::opencl(driver, options)?];
        return Ok(Race::new(contenders, options, options.machine()));
    }
    line_up(options, || ["pocl", "intel"].iter().map(|name| Contender::opencl(name, options)).collect())
}

fn kernels(chosen: &[&Workload], options: &Options) -> Result<()> {
    let mut race = line_up_with_opencl(options)?;
    race.build_workloads(chosen);
    race.run_twice_before(&chosen.iter().map(|it| it.name).collect::<Vec<_>>(), workload_code);
    let mut table = Table::start("kernel", &race);
    for workload in chosen {
        table.add(workload.name, &race.run_workload(workload.name));
    }
    table.finish()
}

fn latency(options: &Options) -> Result<()> {
    let mut race = line_up_with_opencl(options)?;
    race.build_workloads(&workloads::EMPTY.iter().collect::<Vec<_>>());
    let mut table = Table::start("launch and wait", &race);
    for workload in workloads::EMPTY {
        table.add(workload.name, &race.run_workload(workload.name));
    }
    if options.device == "nvidia" {
        race.build(&[("graph", include_str!("../programs/graph.cu").to_owned())]);
        table.add("graph_20", &race.run("graph", |contender| Code::Thrust(contender.library("graph"))));
    }
    table.finish()
}

fn thrust(options: &Options) -> Result<()> {
    let mut race = line_up(options, || Ok(vec![Contender::thrust_openmp(options)?]))?;
    race.build(&[("thrust", include_str!("../programs/thrust.cu").to_owned())]);
    let chosen: Vec<&str> = THRUST_ALGORITHMS.into_iter().filter(|name| options.selects(name)).collect();
    let code = |contender: &Contender| Code::Thrust(contender.library("thrust"));
    race.run_twice_before(&chosen, |contender, _| code(contender));
    let mut table = Table::start("Thrust", &race);
    for name in chosen {
        table.add(name, &race.run(name, code));
    }
    table.finish()
}

fn start_up(options: &Options) -> Result<()> {
    for contender in &line_up(options, || Ok(Vec::new()))?.contenders {
        let program = contender.folder.join("start_up");
        contender.build(include_str!("../programs/start_up.cu"), &program)?;
        let time = measure(options.method, || {
            let status = contender.command(&program).status()?;
            ensure!(status.success(), "the program failed on {} ({status})", contender.name);
            Ok(())
        })?;
        println!("start, launch and exit on {}: {time:.2?}", contender.name);
    }
    println!();
    Ok(())
}

fn scaling(options: &Options) -> Result<()> {
    let all = available_parallelism()?.get();
    let counts: Vec<usize> = iter::successors(Some(1), |&cores| (cores < all).then(|| all.min(2 * cores))).collect();
    let contenders = counts.iter().map(|&cores| {
        let mut contender = Contender::anywarp(&format!("anywarp-{cores}"), options)?;
        contender.cores = Some(cores);
        Ok(contender)
    });
    // The larger sizes give every core a fair number of blocks.
    let mut race = Race::new(contenders.collect::<Result<_>>()?, options, Machine::Gpu);
    let chosen: Vec<&Workload> = workloads::all().filter(|it| COMPUTE_BOUND.contains(&it.name)).collect();
    race.build_workloads(&chosen);
    println!("{:<20}{}", "speed-up on cores", counts.iter().map(|cores| format!("{cores:>8}")).collect::<String>());
    let mut on_all_cores = Vec::new();
    for workload in chosen {
        let times = race.run_workload(workload.name).into_iter().collect::<Result<Vec<_>>>()?;
        let speed_ups: Vec<f64> = times.iter().map(|time| times[0].warm.div_duration_f64(time.warm)).collect();
        println!("{:<20}{}", workload.name, speed_ups.iter().map(|it| format!("{it:>8.2}")).collect::<String>());
        on_all_cores.extend(speed_ups.last().copied());
    }
    println!("geomean on {all} cores: {:.2}\n", geomean(on_all_cores.into_iter()));
    Ok(())
}
