//! anywarp and its peers: how each builds code, and the worker process that runs it.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::available_parallelism;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::Options;
use crate::worker::{Measurement, Reply, Request};

pub struct Contender {
    pub name: String,
    pub language: Language,
    /// Holds what it builds and caches, and is empty at first.
    pub folder: PathBuf,
    /// How many of this process's cores it may use, if not all.
    pub cores: Option<usize>,
    environment: Vec<(&'static str, OsString)>,
    worker: Option<Child>,
}

pub enum Language {
    /// A compiler with its flags, and the flags that make it build a shared library.
    Compiled {
        command: Vec<OsString>,
        shared: &'static [&'static str],
    },
    OpenCl {
        loader: PathBuf,
    },
}

const CUDA_SHARED: &[&str] = &["-shared", "-Xcompiler", "-fPIC"];

/// The loader of a driver, and the variables that select the driver. NVIDIA's is the machine's own.
fn opencl_driver(name: &str, options: &Options) -> Result<(PathBuf, Vec<(&'static str, OsString)>)> {
    if name == "nvidia" {
        return Ok(("libOpenCL.so.1".into(), Vec::new()));
    }
    let prefix = std::path::absolute(options.peers.join(name))?;
    let loader = prefix.join("lib/libOpenCL.so.1");
    ensure!(loader.exists(), "{} is missing; bench/install-peers installs it", loader.display());
    let environment = vec![
        ("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors").into()),
        ("LD_LIBRARY_PATH", prefix.join("lib").into()),
        // PoCL counts the machine's cores, where the others follow affinity and cgroup limits.
        ("POCL_CPU_MAX_CU_COUNT", available_parallelism()?.to_string().into()),
    ];
    Ok((loader, environment))
}

impl Contender {
    fn new(name: &str, language: Language, options: &Options) -> Result<Self> {
        let folder = std::path::absolute(options.work.join(name))?;
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        let caches = ["ANYWARP_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"];
        let environment = caches.map(|variable| (variable, folder.join("cache").into())).to_vec();
        Ok(Self { name: name.to_owned(), language, folder, cores: None, environment, worker: None })
    }

    pub fn anywarp(name: &str, options: &Options) -> Result<Self> {
        let Some(driver) = &options.opencl else { return Self::anywarp_on(name, &options.device, options) };
        let mut contender = Self::anywarp_on(name, "opencl:0", options)?;
        contender.environment.extend(opencl_driver(driver, options)?.1);
        Ok(contender)
    }

    pub fn anywarp_on(name: &str, device: &str, options: &Options) -> Result<Self> {
        let program =
            std::path::absolute(options.anywarp.clone().unwrap_or(env::current_exe()?.with_file_name("anywarp")))?;
        let command = vec![program.into(), "cc".into(), "-O3".into(), options.architecture_flag().into()];
        let mut contender = Self::new(name, Language::Compiled { command, shared: CUDA_SHARED }, options)?;
        contender.environment.push(("ANYWARP_DEVICE", device.into()));
        Ok(contender)
    }

    pub fn opencl(name: &str, options: &Options) -> Result<Self> {
        let (loader, environment) = opencl_driver(name, options)?;
        let mut contender = Self::new(name, Language::OpenCl { loader }, options)?;
        contender.environment.extend(environment);
        Ok(contender)
    }

    pub fn nvcc(options: &Options) -> Result<Self> {
        let installed = std::path::absolute(options.peers.join("nvcc/bin/nvcc"))?;
        let program = if installed.exists() { installed } else { "nvcc".into() };
        let command = vec![program.into(), "-O3".into(), options.architecture_flag().into()];
        Self::new("nvcc", Language::Compiled { command, shared: CUDA_SHARED }, options)
    }

    pub fn dpcpp(options: &Options) -> Result<Self> {
        let (_, environment) = opencl_driver("dpcpp", options)?;
        let command = vec![std::path::absolute(options.peers.join("dpcpp/bin/icpx"))?.into(), "-O3".into()];
        let mut contender = Self::new("dpcpp", Language::Compiled { command, shared: &["-shared", "-fPIC"] }, options)?;
        contender.environment.extend(environment);
        Ok(contender)
    }

    pub fn with_flags(mut self, flags: &[&str]) -> Self {
        if let Language::Compiled { command, .. } = &mut self.language {
            command.extend(flags.iter().map(OsString::from));
        }
        self
    }

    pub fn thrust_openmp(options: &Options) -> Result<Self> {
        let flags =
            "g++ -std=c++17 -O3 -march=native -fopenmp -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP -x c++ -I";
        let cccl = anywarp_toolchain::Part::Cccl.find()?.path;
        let command = flags.split(' ').map(OsString::from).chain([cccl.into()]).collect();
        Self::new("openmp", Language::Compiled { command, shared: &["-shared", "-fPIC"] }, options)
    }

    pub fn library(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.so"))
    }

    /// Builds `source` into `output`, a shared library if its name says so. OpenCL builds later, as it runs.
    pub fn build(&self, source: &str, output: &Path) -> Result<()> {
        let Language::Compiled { command, shared } = &self.language else { return Ok(()) };
        let file = output.with_extension("cu");
        fs::write(&file, source)?;
        let flags = if output.extension().is_some_and(|extension| extension == "so") { *shared } else { &[] };
        let result = Command::new(&command[0]).args(&command[1..]).args(flags).arg(file).arg("-o").arg(output).output();
        let result = result.with_context(|| format!("cannot run {}", command[0].display()))?;
        ensure!(result.status.success(), "the build failed:\n{}", String::from_utf8_lossy(&result.stderr));
        Ok(())
    }

    /// Runs `program` on this contender's device and caches.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.envs(self.environment.iter().cloned());
        command
    }

    pub fn measure(&mut self, request: &Request) -> Result<Measurement> {
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => {
                let mut command = self.command(&env::current_exe()?);
                command.arg("worker").args(self.cores.map(|cores| cores.to_string()));
                command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?
            }
        };
        writeln!(worker.stdin.as_mut().expect("piped"), "{}", serde_json::to_string(request)?)?;
        let mut line = String::new();
        if BufReader::new(worker.stdout.as_mut().expect("piped")).read_line(&mut line)? == 0 {
            bail!("the worker ended ({})", worker.wait()?);
        }
        let reply: Reply = serde_json::from_str(&line).with_context(|| format!("the worker printed {line:?}"))?;
        self.worker = Some(worker);
        if reply.is_err() {
            // A device's faults are sticky, so the next workload gets a new process.
            self.stop();
        }
        reply.map_err(|message| anyhow!(message))
    }

    /// Ends its process. The next request starts another.
    pub fn stop(&mut self) {
        if let Some(mut worker) = self.worker.take() {
            // Waiting closes its standard input, which ends it. Its results are already in.
            let _ = worker.wait();
        }
    }
}

impl Drop for Contender {
    fn drop(&mut self) {
        self.stop();
    }
}
