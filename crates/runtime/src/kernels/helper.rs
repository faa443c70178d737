//! Gets a job's code from the cache, or from `anywarp-compile`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use anywarp_image::{CacheKey, Job, Target};
use anywarp_toolchain::Part;

use super::cache::{Cache, Entry};
use super::module::Module;
use super::process;
use crate::system::{self, Unpoisoned};
use crate::trace::KernelName;
use crate::{ErrorCode, Result, settings};

pub struct Helper {
    path: PathBuf,
    /// What shapes the code besides the job: the helper's build, and that with the processor.
    build: String,
    build_and_processor: String,
    cache: Option<&'static Cache>,
    time_limit: Duration,
    /// The jobs that are being compiled.
    busy: Mutex<Vec<CacheKey>>,
    finished: Condvar,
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
        let build = format!("{} {} {}", env!("CARGO_PKG_VERSION"), file.len(), file.mtime());
        let build_and_processor = format!("{build} {}", system::processor_identity());
        Ok(Self {
            path: path.clone(),
            build,
            build_and_processor,
            cache: Cache::of_user(),
            time_limit: settings::compile_time_limit()?,
            busy: Mutex::default(),
            finished: Condvar::new(),
        })
    }

    pub fn key(&self, module: &Module, job: &Job) -> Result<CacheKey> {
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
        let mut entry = process::compile(&self.path, &input, self.time_limit).map_err(|error| {
            let name = KernelName(&job.kernel);
            ErrorCode::NoKernelImageForDevice.because(format!("cannot compile kernel {name}: {error}"))
        })?;
        entry.path = self.cache.and_then(|cache| cache.write(key, &entry));
        Ok(entry)
    }
}
