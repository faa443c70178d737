//! Gets a job's code from the cache, or from `anywarp-compile`.

use std::io::{Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use anywarp_image::{CacheKey, Job, Target};
use anywarp_toolchain::Part;

use super::cache::{Cache, Description, Entry};
use super::module::Module;
use crate::system::{self, Unpoisoned};
use crate::trace::KernelName;
use crate::{ErrorCode, Result, settings};

pub struct Helper {
    path: PathBuf,
    /// What shapes the code besides the job: the helper's build, and that with the processor.
    build: String,
    build_and_processor: String,
    cache: Option<&'static Cache>,
    /// The jobs that are being compiled.
    busy: Mutex<Vec<CacheKey>>,
    finished: Condvar,
}

/// A helper that works in the background, which must not outlive the process that started it.
struct Running {
    child: u32,
    directory: PathBuf,
}

/// `None` once the process has begun to exit.
static RUNNING: Mutex<Option<Vec<Running>>> = Mutex::new(Some(Vec::new()));
static PARENT: OnceLock<u32> = OnceLock::new();

extern "C" fn stop_helpers() {
    // In a child made by `fork`, the helpers are not its own and the lock may have no owner.
    if PARENT.get() == Some(&std::process::id()) {
        for helper in RUNNING.lock().unpoisoned().take().into_iter().flatten() {
            system::kill(helper.child);
            _ = fs::remove_dir_all(&helper.directory);
        }
    }
}

impl Helper {
    pub fn get() -> Result<&'static Self> {
        static HELPER: LazyLock<Result<Helper>> = LazyLock::new(Helper::find);
        HELPER.as_ref().map_err(Clone::clone)
    }

    fn find() -> Result<Self> {
        let part = Part::CompileHelper;
        let library = system::own_path().and_then(|path| path.canonicalize().ok()).unwrap_or_default();
        let candidates: Vec<PathBuf> = match settings::variable(part.variable()) {
            Some(path) => std::path::absolute(path).into_iter().collect(),
            None => ["", "../libexec/anywarp/"].map(|place| library.with_file_name(place).join(part.name())).into(),
        };
        let found = candidates.iter().find_map(|path| Some((path, fs::metadata(path).ok()?)));
        let (path, file) = found.ok_or_else(|| {
            let (name, remedy, variable) = (part.name(), part.remedy(), part.variable());
            ErrorCode::JitCompilerNotFound
                .because(format!("{name} is not at {candidates:?}: {remedy}, or set {variable}"))
        })?;
        PARENT.get_or_init(std::process::id);
        system::at_exit(stop_helpers);
        let build = format!("{} {} {}", env!("CARGO_PKG_VERSION"), file.len(), file.mtime());
        let build_and_processor = format!("{build} {}", system::processor_identity());
        Ok(Self {
            path: path.clone(),
            build,
            build_and_processor,
            cache: Cache::of_user(),
            busy: Mutex::default(),
            finished: Condvar::new(),
        })
    }

    fn key(&self, module: &Module, job: &Job) -> Result<CacheKey> {
        let environment = match job.target {
            Target::Cpu { processor: None } | Target::CpuRef | Target::CpuCheck => &self.build_and_processor,
            _ => &self.build,
        };
        module.with_image(|image| Ok(CacheKey::new(image, job, environment)))
    }

    pub fn cached(&self, module: &Module, job: &Job) -> Option<Entry> {
        self.cache.as_ref()?.read(self.key(module, job).ok()?)
    }

    pub fn can_cache(&self) -> bool {
        self.cache.is_some_and(Cache::is_writable)
    }

    /// If another thread is compiling the same job, this waits and takes its result from the cache.
    pub fn compile(&self, module: &Module, job: &Job) -> Result<Entry> {
        let key = self.key(module, job)?;
        let busy = self.finished.wait_while(self.busy.lock().unpoisoned(), |busy| busy.contains(&key)).unpoisoned();
        self.while_busy(busy, key, || self.cached(module, job).map_or_else(|| self.build(module, job, key), Ok))
    }

    /// Puts a job into the cache, unless it is there or on its way. Returns how long that took.
    pub fn prepare(&self, module: &Module, job: &Job) -> Option<Duration> {
        let key = self.key(module, job).ok()?;
        let busy = Some(self.busy.lock().unpoisoned()).filter(|busy| !busy.contains(&key))?;
        let build = || self.cached(module, job).is_none().then(|| self.build(module, job, key));
        Some(self.while_busy(busy, key, build)?.ok()?.description.compile_time)
    }

    fn while_busy<T>(&self, mut busy: MutexGuard<'_, Vec<CacheKey>>, key: CacheKey, work: impl FnOnce() -> T) -> T {
        busy.push(key);
        drop(busy);
        let result = work();
        self.busy.lock().unpoisoned().retain(|&other| other != key);
        self.finished.notify_all();
        result
    }

    fn build(&self, module: &Module, job: &Job, key: CacheKey) -> Result<Entry> {
        let line = serde_json::to_vec(job).expect("a job is plain data");
        let input = module.with_image(|image| Ok([&line[..], b"\n", image.bytes()].concat()))?;
        let mut entry = self.run(&input).map_err(|error| {
            let name = KernelName(&job.kernel);
            ErrorCode::NoKernelImageForDevice.because(format!("cannot compile kernel {name}: {error}"))
        })?;
        entry.path = self.cache.and_then(|cache| cache.write(key, &entry));
        Ok(entry)
    }

    /// Talks through files, since a pipe to a helper that has died would raise SIGPIPE in the program.
    fn run(&self, input: &[u8]) -> io::Result<Entry> {
        let start = Instant::now();
        let mut running = system::is_own_thread().then(|| RUNNING.lock().unpoisoned());
        if running.as_ref().is_some_and(|running| running.is_none()) {
            return Err(io::Error::other("the program is exiting"));
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix("anywarp-");
        let directory = builder.tempdir().or_else(|error| {
            let directory = self.cache.as_ref().ok_or(error)?.directory();
            fs::create_dir_all(directory).and_then(|()| builder.tempdir_in(directory))
        })?;
        let output = directory.path().join("code");
        let [mut stdin, stdout, stderr] = [system::memory_file()?, system::memory_file()?, system::memory_file()?];
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut child = Command::new(&self.path)
            .args(["kernel".as_ref(), "--output".as_ref(), output.as_os_str()])
            .env("TMPDIR", directory.path())
            // What is preloaded for the program, such as a sanitiser or a profiler, is not meant for LLVM.
            .env_remove("LD_PRELOAD")
            .stdin(stdin)
            .stdout(Stdio::from(stdout.try_clone()?))
            .stderr(Stdio::from(stderr.try_clone()?))
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start {}: {error}", self.path.display())))?;
        if let Some(Some(running)) = running.as_deref_mut() {
            running.push(Running { child: child.id(), directory: directory.path().into() });
        }
        drop(running);
        // A program that ignores SIGCHLD, or reaps every child, leaves no status. The answer tells instead.
        let status = child.wait().ok();
        RUNNING.lock().unpoisoned().iter_mut().for_each(|all| all.retain(|helper| helper.child != child.id()));
        let [answer, complaint] = [stdout, stderr].map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        });
        match serde_json::from_slice(&answer?) {
            Ok(compiled) if status.is_none_or(|status| status.success()) => {
                let description = Description { compiled, compile_time: start.elapsed() };
                Ok(Entry { code: fs::read(output)?, description, path: None })
            }
            _ => {
                let status = status.map_or_else(|| "no answer".into(), |status| status.to_string());
                let complaint = String::from_utf8_lossy(&complaint?).trim().to_owned();
                Err(io::Error::other(format!("anywarp-compile failed ({status})\n{complaint}")))
            }
        }
    }
}
