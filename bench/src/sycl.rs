//! Times the kernels as SYCL, beside DPC++ and beside the same kernels as CUDA on anywarp.

use anyhow::{Result, ensure};

use crate::Options;
use crate::contender::Contender;
use crate::plan::Machine;
use crate::race::{Race, as_cuda, kernel_names};
use crate::table::geomean;
use crate::workloads::{self, Workload};

pub fn run(options: &Options) -> Result<()> {
    let mut contenders = vec![Contender::anywarp("sycl", options)?.with_flags(SYCL_FLAGS)];
    contenders.push(Contender::anywarp("cuda", options)?);
    if !options.alone && options.machine() == Machine::Cpu {
        contenders.push(Contender::dpcpp(options)?.with_flags(SYCL_FLAGS));
    }
    let mut race = Race::new(contenders, options, options.machine());
    let chosen: Vec<&Workload> = workloads::all().filter(|it| options.selects(it.name)).collect();
    ensure!(!chosen.is_empty(), "no kernel's name matches");
    race.build(&chosen.iter().map(|it| (it.name, in_both_languages(it.source))).collect::<Vec<_>>());

    let names: Vec<String> = race.contenders.iter().map(|contender| contender.name.clone()).collect();
    let cells = |cell: &dyn Fn(usize) -> String, from: usize| -> String {
        (from..names.len()).map(|index| format!("{:>11}", cell(index))).collect()
    };
    println!("{:<20}{}{}", "kernel", cells(&|it| names[it].clone(), 0), cells(&|it| format!("vs {}", names[it]), 1));
    let (mut ratios, mut failures) = (vec![Vec::new(); names.len()], 0);
    for workload in chosen {
        let results = race.run_workload(workload.name);
        let time = |index: usize| results[index].as_ref().ok().map(|measurement| measurement.warm);
        let ratio = |index: usize| Some(time(index)?.div_duration_f64(time(0)?));
        let times = cells(&|it| time(it).map_or("failed".to_owned(), |time| format!("{time:.2?}")), 0);
        let speeds = cells(&|it| ratio(it).map_or("-".to_owned(), |ratio| format!("{ratio:.2}")), 1);
        println!("{:<20}{times}{speeds}", workload.name);
        for (index, result) in results.iter().enumerate() {
            ratios[index].extend(ratio(index));
            if let Err(error) = result {
                println!("    {}: {error:#}", names[index]);
                failures += 1;
            }
        }
    }
    for (name, ratios) in names.iter().zip(&ratios).skip(1) {
        let lowest = ratios.iter().copied().fold(f64::INFINITY, f64::min);
        let mean = geomean(ratios.iter().copied());
        println!("against {name}, geomean of {}: {mean:.2}; lowest: {lowest:.2}", ratios.len());
    }
    println!();
    ensure!(failures == 0, "{failures} runs failed or gave a wrong result");
    Ok(())
}

const SYCL_FLAGS: &[&str] = &["-fsycl", "-x", "c++"];

/// One file for every contender, since a race builds the same text on each.
fn in_both_languages(source: &str) -> String {
    format!("#ifdef SYCL_LANGUAGE_VERSION\n{}#else\n{}#endif\n", as_sycl(source), as_cuda(source))
}

fn as_sycl(source: &str) -> String {
    let attributes = if source.contains("USES_WARPS") { "[[sycl::reqd_sub_group_size(32)]]" } else { "" };
    let launchers: String = kernel_names(source).map(|name| format!("KERNEL({name}, {attributes})\n")).collect();
    let body: String = source.lines().map(|line| with_local_memory(line).unwrap_or(line.to_owned()) + "\n").collect();
    [include_str!("../dialect/sycl.h"), &body, &launchers].concat()
}

/// Turns `__shared__ float a[8], b[4][4];` into a reference to local memory for each array.
fn with_local_memory(line: &str) -> Option<String> {
    let (element, arrays) = line.trim().strip_prefix("__shared__ ")?.strip_suffix(';')?.split_once(' ')?;
    let declare = |array: &str| {
        let (name, extents) = array.split_at(array.find('[')?);
        Some(format!("auto &{name} = SHARED({element}{extents});"))
    };
    arrays.split(", ").map(declare).collect()
}
