//! The process that times one contender. Runtimes keep thread pools and copies of LLVM, so each gets its own.

mod cuda;
mod opencl;
mod thrust;

use std::collections::HashMap;
use std::io::{Write, stdin};
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use serde::{Deserialize, Serialize};

use crate::check::{Element, compare};
use crate::plan::{Buffer, Machine, Plan};
use crate::timing::{Method, measure, timed};
use crate::workloads::{self, Workload};

/// A request that takes longer has hung, and ends the worker.
const LIMIT_SECONDS: u32 = 120;

/// One line of JSON on the worker's standard input. The answer is one line of [`Reply`].
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub name: String,
    /// Workloads that will be asked for next, whose data may be made along with this one's.
    pub upcoming: Vec<String>,
    pub code: Code,
    pub machine: Machine,
    pub method: Method,
    /// Where the outputs go, one after another, if they are to be checked.
    pub output: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub enum Code {
    /// A workload, built into this shared library.
    Cuda(PathBuf),
    /// A workload, to build through this OpenCL loader.
    OpenCl(PathBuf),
    /// An algorithm of `programs/thrust.cu`, or of a program with the same functions, built into this shared library.
    Thrust(PathBuf),
}

pub type Reply = Result<Measurement, String>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Measurement {
    /// Loading, compiling and running once.
    pub first: Duration,
    pub warm: Duration,
    /// `warm` in each earlier run of the program.
    #[serde(default)]
    pub earlier: Vec<Duration>,
    /// The type and size in bytes of each output.
    pub outputs: Vec<(Element, usize)>,
    pub outliers: f64,
}

/// A plan's buffers and kernels, on a device.
trait Session {
    fn upload(&self, buffer: Buffer, contents: &[u8]) -> Result<()>;
    fn download(&self, buffer: Buffer, contents: &mut [u8]) -> Result<()>;
    /// Makes every launch of the plan and waits for the last.
    fn run(&self) -> Result<()>;
}

pub fn serve(cores: Option<usize>) -> Result<()> {
    if let Some(cores) = cores {
        keep_cores(cores)?;
    }
    let mut plans = HashMap::new();
    for line in stdin().lines() {
        let request: Request = serde_json::from_str(&line?)?;
        // SAFETY: `alarm` takes no pointer.
        unsafe { libc::alarm(LIMIT_SECONDS) };
        let reply: Reply = answer(&request, &mut plans).map_err(|error| format!("{error:#}"));
        // SAFETY: as above.
        unsafe { libc::alarm(0) };
        println!("{}", serde_json::to_string(&reply)?);
    }
    Ok(())
}

/// Narrows this process's affinity to the first `count` of its cores.
fn keep_cores(count: usize) -> Result<()> {
    // SAFETY: an all-zero set is valid, both calls get its true size, and every core number is within it.
    let status = unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&set), &mut set);
        let allowed: Vec<usize> = (0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &set)).collect();
        allowed.iter().skip(count).for_each(|&core| libc::CPU_CLR(core, &mut set));
        libc::sched_setaffinity(0, size_of_val(&set), &set)
    };
    ensure!(status == 0, "cannot set the affinity: {}", std::io::Error::last_os_error());
    Ok(())
}

/// Making data takes far longer than running on a GPU does, so each core makes one plan while nothing is being timed.
fn take_plan(request: &Request, ready: &mut HashMap<String, Plan>) -> Result<(&'static str, Plan)> {
    let source = workloads::named(&request.name).context("no such workload")?.source;
    if !ready.contains_key(&request.name) {
        let names = [&request.name].into_iter().chain(&request.upcoming).take(thread::available_parallelism()?.get());
        let make = |workload: &Workload| {
            let mut plan = Plan::new(request.machine);
            (workload.describe)(&mut plan);
            (workload.name.to_owned(), plan)
        };
        thread::scope(|scope| {
            let makers: Vec<_> =
                names.filter_map(|name| workloads::named(name)).map(|it| scope.spawn(move || make(it))).collect();
            ready.extend(makers.into_iter().filter_map(|maker| maker.join().ok()));
        });
    }
    Ok((source, ready.remove(&request.name).context("its data could not be made")?))
}

fn answer(request: &Request, plans: &mut HashMap<String, Plan>) -> Result<Measurement> {
    let mut describe = || take_plan(request, plans);
    match &request.code {
        Code::Cuda(library) => {
            let (_, plan) = describe()?;
            let (library, loading) = timed(|| open(library))?;
            time_plan(&cuda::Session::new(library, &plan)?, &plan, loading, request)
        }
        Code::OpenCl(loader) => {
            let (source, plan) = describe()?;
            let (session, building) = opencl::Session::new(open(loader)?, source, &plan)?;
            time_plan(&session, &plan, building, request)
        }
        Code::Thrust(library) => thrust::time(open(library)?, request),
    }
}

/// Libraries stay loaded, since runtimes leave threads behind in them.
fn open(path: &PathBuf) -> Result<&'static Library> {
    // SAFETY: the library is one that the benchmark has just built, or an OpenCL loader.
    let library = unsafe { Library::new(path) }.with_context(|| format!("cannot load {}", path.display()))?;
    Ok(Box::leak(Box::new(library)))
}

/// Declares a table of C functions, each named after its field, and `load` to fill it.
macro_rules! functions {
    ($table:ident { $($name:ident($($parameter:ty),*) -> $result:ty;)* }) => {
        #[allow(non_snake_case)]
        struct $table {
            $($name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl $table {
            fn load(library: &'static libloading::Library) -> anyhow::Result<Self> {
                // SAFETY: the signatures are those of the C declarations, and the library is never unloaded.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}
use functions;

fn time_plan(session: &impl Session, plan: &Plan, preparation: Duration, request: &Request) -> Result<Measurement> {
    let run_afresh = || -> Result<(Vec<Vec<u8>>, Duration)> {
        for (index, contents) in plan.buffers.iter().enumerate() {
            session.upload(Buffer(index), contents)?;
        }
        let ((), time) = timed(|| session.run())?;
        let outputs = plan.outputs.iter().filter(|_| request.output.is_some()).map(|&(buffer, _)| {
            let mut contents = vec![0; plan.buffers[buffer.0].len()];
            session.download(buffer, &mut contents).map(|()| contents)
        });
        Ok((outputs.collect::<Result<_>>()?, time))
    };
    let (cold, first) = run_afresh()?;
    let warm = measure(request.method, || session.run())?;
    let mut outputs = Vec::new();
    if let Some(path) = &request.output {
        // A hot kernel may have been compiled anew, so the code that was timed is checked too.
        let (hot, _) = run_afresh()?;
        let mut file = fs::File::create(path)?;
        for ((&(_, element), cold), hot) in plan.outputs.iter().zip(&cold).zip(&hot) {
            compare(element, cold, hot, plan.outliers).context("the last run differs from the first")?;
            outputs.push((element, hot.len()));
            file.write_all(hot)?;
        }
    }
    Ok(Measurement { first: preparation + first, warm, earlier: Vec::new(), outputs, outliers: plan.outliers })
}
