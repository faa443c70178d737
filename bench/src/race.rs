//! Builds and times a list of entries on several contenders in turn, and checks their outputs against each other.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::Options;
use crate::check::compare;
use crate::contender::{Contender, Language};
use crate::plan::Machine;
use crate::timing::Method;
use crate::worker::{Code, Measurement, Request};
use crate::workloads::Workload;

/// anywarp first, then its peers.
pub struct Race<'a> {
    pub contenders: Vec<Contender>,
    pub options: &'a Options,
    /// The sizes to run.
    pub machine: Machine,
    pub method: Method,
    /// All that will be run, in order.
    pub programme: Vec<String>,
    /// anywarp's results in earlier runs of the whole programme.
    pub earlier: HashMap<String, Vec<Measurement>>,
}

/// One entry's result on each contender. A wrong output is an error.
pub type Results = Vec<Result<Measurement>>;

impl<'a> Race<'a> {
    pub fn new(contenders: Vec<Contender>, options: &'a Options, machine: Machine) -> Self {
        Self { contenders, options, machine, method: options.method, programme: Vec::new(), earlier: HashMap::new() }
    }

    /// On a GPU, makes the race the third run of a short program, by running that twice on anywarp.
    pub fn run_twice_before(&mut self, names: &[&str], code: impl Fn(&Contender, &str) -> Code) {
        if self.machine != Machine::Gpu {
            return;
        }
        (self.method, self.programme) = (self.method.shortened(), names.iter().map(|&name| name.into()).collect());
        for _ in 0..if self.method.is_short { 2 } else { 0 } {
            for &name in names {
                let request = self.request(name, code(&self.contenders[0], name), None);
                match self.contenders[0].measure(&request) {
                    Ok(measurement) => self.earlier.entry(name.into()).or_default().push(measurement),
                    Err(error) => eprintln!("{name} in an earlier run: {error:#}"),
                }
            }
            self.contenders[0].stop();
        }
    }

    fn request(&self, name: &str, code: Code, output: Option<PathBuf>) -> Request {
        let upcoming = self.programme.iter().skip_while(|it| *it != name).skip(1).cloned().collect();
        Request { name: name.into(), upcoming, code, machine: self.machine, method: self.method, output }
    }

    /// Builds each named source on each contender, on all cores. A library that failed to build is missing later.
    pub fn build(&self, sources: &[(&str, String)]) {
        let builds = self.contenders.iter().flat_map(|contender| sources.iter().map(move |source| (contender, source)));
        let builds = Mutex::new(builds);
        let next = || builds.lock().expect("no build panics").next();
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
                scope.spawn(|| {
                    while let Some((contender, (name, source))) = next() {
                        if let Err(error) = contender.build(source, &contender.library(name)) {
                            eprintln!("{name} on {}: {error:#}", contender.name);
                        }
                    }
                });
            }
        });
    }

    pub fn build_workloads(&self, workloads: &[&Workload]) {
        self.build(&workloads.iter().map(|workload| (workload.name, as_cuda(workload.source))).collect::<Vec<_>>());
    }

    pub fn run_workload(&mut self, name: &str) -> Results {
        self.run(name, |contender| workload_code(contender, name))
    }

    pub fn run(&mut self, name: &str, code: impl Fn(&Contender) -> Code) -> Results {
        let options = self.options;
        let outputs: Vec<PathBuf> =
            self.contenders.iter().map(|it| options.work.join(format!("{name}.{}.out", it.name))).collect();
        let mut results = Results::new();
        for (index, output) in outputs.iter().enumerate() {
            let request = self.request(name, code(&self.contenders[index]), Some(output.clone()));
            let (contender, reuse) = (&mut self.contenders[index], options.reuse_peers && index > 0);
            results.push(if reuse {
                recall_or_measure(contender, &request, output)
            } else {
                contender.measure(&request)
            });
        }
        if let (Some(earlier), Ok(last)) = (self.earlier.get(name), &mut results[0]) {
            (last.first, last.earlier) = (earlier[0].first, earlier.iter().map(|run| run.warm).collect());
        }
        // The last peer that ran is the reference for the others.
        if let Some(reference) = results.iter().rposition(Result::is_ok) {
            for index in 0..reference {
                if let Ok(measurement) = &results[index]
                    && let Err(error) = check(measurement, &outputs[reference], &outputs[index])
                {
                    results[index] = Err(error.context(format!("differs from {}", self.contenders[reference].name)));
                }
            }
        }
        if !options.reuse_peers {
            outputs.iter().for_each(|output| drop(fs::remove_file(output)));
        }
        results
    }
}

pub fn workload_code(contender: &Contender, name: &str) -> Code {
    match &contender.language {
        Language::Compiled { .. } => Code::Cuda(contender.library(name)),
        Language::OpenCl { loader } => Code::OpenCl(loader.clone()),
    }
}

fn recall_or_measure(contender: &mut Contender, request: &Request, output: &Path) -> Result<Measurement> {
    let saved = output.with_extension("json");
    if saved.exists() && output.exists() {
        return Ok(serde_json::from_slice(&fs::read(saved)?)?);
    }
    let measurement = contender.measure(request)?;
    fs::write(saved, serde_json::to_vec(&measurement)?)?;
    Ok(measurement)
}

fn check(measurement: &Measurement, expected: &Path, actual: &Path) -> Result<()> {
    let (expected, actual) = (fs::read(expected)?, fs::read(actual)?);
    ensure!(expected.len() == actual.len(), "the outputs differ in size");
    let mut start = 0;
    for (index, &(element, bytes)) in measurement.outputs.iter().enumerate() {
        let range = start..start + bytes;
        compare(element, &expected[range.clone()], &actual[range], measurement.outliers)
            .with_context(|| format!("output {index}"))?;
        start += bytes;
    }
    Ok(())
}

pub fn kernel_names(source: &str) -> impl Iterator<Item = &str> {
    source.split("__global__ void ").skip(1).filter_map(|rest| Some(rest.split_once('(')?.0))
}

/// The text as a whole CUDA file, with a function that gives the address of each kernel.
pub fn as_cuda(source: &str) -> String {
    let getters = kernel_names(source)
        .map(|name| format!("extern \"C\" void *bench_kernel_{name}() {{ return (void *){name}; }}\n"));
    [include_str!("../dialect/cuda.h"), "#line 1\n", source, &getters.collect::<String>()].concat()
}
