//! One specialisation of a kernel on one device, from the time it is thought of until its code is loaded.

use std::fmt::Write;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, mpsc};
use std::time::{Duration, Instant};

use anywarp_image::{Execution, Job, Specialisation, Target};

use super::ahead::Guessing;
use super::cache::{Description, Entry};
use super::helper::Helper;
use super::module::{Instance, Module};
use crate::backend::{Code, LoadRequest, Tuning};
use crate::trace::{self, KernelName, Notice, Topic};
use crate::{Device, ErrorCode, Result, system};

/// The most variants of a kernel that one process compiles for their arguments.
const MAX_TUNED: u32 = 12;

/// What all variants of a kernel on a device share.
pub struct Family {
    pub module: Arc<Module>,
    pub index: usize,
    pub device: &'static Device,
    pub target: Target,
    instance: Arc<Instance>,
    /// How long its latest variant took to compile.
    compile_nanoseconds: AtomicU64,
    tuned: AtomicU32,
}

pub struct Variant {
    family: Arc<Family>,
    job: Job,
    /// A variant that assumes less, and that launches would use without this one.
    parent: Option<Arc<Variant>>,
    /// It is only there for speed, so a failure to compile it is no error.
    is_optional: bool,
    code: OnceLock<Result<Arc<dyn Code>>>,
    run_nanoseconds: AtomicU64,
    requested: AtomicBool,
}

impl Family {
    pub fn new(module: &Arc<Module>, index: usize, device: &'static Device) -> Result<Self> {
        Ok(Self {
            module: Arc::clone(module),
            index,
            device,
            target: device.backend.target(module.manifest()?.device_debug),
            instance: module.instance(device)?,
            compile_nanoseconds: AtomicU64::new(0),
            tuned: AtomicU32::new(0),
        })
    }

    /// Counts one more compile for arguments, if the kernel may have one.
    pub fn may_tune(&self) -> bool {
        self.tuned
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| (count < MAX_TUNED).then_some(count + 1))
            .is_ok()
    }
}

impl Variant {
    pub fn new(family: &Arc<Family>, specialisation: Specialisation) -> Result<Self> {
        let kernel = family.module.manifest()?.kernels[family.index].name.clone();
        Ok(Self {
            family: Arc::clone(family),
            job: Job { kernel, target: family.target.clone(), specialisation },
            parent: None,
            is_optional: false,
            code: OnceLock::new(),
            run_nanoseconds: AtomicU64::new(0),
            requested: AtomicBool::new(false),
        })
    }

    /// A variant that is there for speed. It is ready at once if an earlier run left it in the cache.
    pub fn optional(family: &Arc<Family>, specialisation: Specialisation, parent: Option<Arc<Self>>) -> Result<Self> {
        let variant = Self { parent, is_optional: true, ..Self::new(family, specialisation)? };
        let start = Instant::now();
        if let Some(entry) = Helper::get().ok().and_then(|helper| helper.cached(&family.module, &variant.job)) {
            variant.requested.store(true, Ordering::Relaxed);
            variant.code.get_or_init(|| variant.load(&entry, "loaded", start));
        }
        Ok(variant)
    }

    pub fn specialisation(&self) -> &Specialisation {
        &self.job.specialisation
    }

    /// Its code exists, or is on its way.
    pub fn is_requested(&self) -> bool {
        self.requested.load(Ordering::Relaxed)
    }

    /// Compiles on the calling thread if need be.
    pub fn code(&self) -> Result<Arc<dyn Code>> {
        let code = self.code.get_or_init(|| {
            self.requested.store(true, Ordering::Relaxed);
            let (module, start) = (&self.family.module, Instant::now());
            let compiled = Helper::get().and_then(|helper| match helper.cached(module, &self.job) {
                Some(entry) => Ok((entry, "loaded")),
                None => {
                    let _while_a_launch_waits = (!self.is_optional).then(|| {
                        let (name, device) = (KernelName(&self.job.kernel), &self.family.device.name);
                        let notice = Notice::if_slow(|| format!("compiling {name} for {device}; later runs reuse it"));
                        (notice, Guessing::start(helper, module, self.family.index, &self.job))
                    });
                    Ok((helper.compile(module, &self.job)?, "compiled"))
                }
            });
            let (entry, verb) =
                compiled.or_else(|error| self.finished().map(|entry| (entry, "unpacked")).ok_or(error))?;
            self.load(&entry, verb, start)
        });
        code.clone()
    }

    /// The code that `--offload-arch` put into the image, for machines where the helper cannot run.
    fn finished(&self) -> Option<Entry> {
        let read = self.family.module.with_image(|image| Ok(image.finished(&self.job)));
        let (code, compiled) = read.ok().flatten().filter(|_| !self.is_optional)?;
        Some(Entry { code, description: Description { compiled, compile_time: Duration::ZERO }, path: None })
    }

    fn load(&self, entry: &Entry, verb: &str, start: Instant) -> Result<Arc<dyn Code>> {
        let (family, compiled) = (&self.family, &entry.description.compiled);
        let (manifest, loading) = (family.module.manifest()?, Instant::now());
        let code = family.device.backend.load(&LoadRequest {
            bytes: &entry.code,
            path: entry.path.as_deref(),
            compiled,
            manifest,
            kernel: &manifest.kernels[family.index],
            variables: &family.instance.addresses,
        })?;
        // A driver may compile the code further.
        let cost = entry.description.compile_time + loading.elapsed();
        family.compile_nanoseconds.store(cost.as_nanos() as u64, Ordering::Relaxed);
        trace::line(Topic::Compiles, || {
            let (name, assumed) = (KernelName(&self.job.kernel), assumptions(self.specialisation()));
            let (device, time, execution) = (&family.device.name, start.elapsed(), execution(&compiled.execution));
            format!("{verb} {name} for {device} ({assumed}) in {time:.1?}: {execution}")
        });
        compiled.remarks.iter().for_each(|remark| trace::line(Topic::Remarks, || format!("  {remark}")));
        if self.is_optional && matches!(compiled.execution, Execution::Fibers { .. }) {
            return Err(ErrorCode::NotSupported.because("it is not vectorised"));
        }
        Ok(code)
    }

    /// One compile at a time, so that most cores stay with the program.
    fn compile_in_background(self: Arc<Self>) {
        static QUEUE: LazyLock<mpsc::Sender<Arc<Variant>>> = LazyLock::new(|| {
            let (sender, receiver) = mpsc::channel::<Arc<Variant>>();
            // Without the thread, sending fails and the kernel goes on as it is.
            _ = system::spawn("anywarp-compile", move || {
                for variant in receiver {
                    if let Err(error) = variant.code() {
                        trace::line(Topic::Compiles, || format!("dropped a specialised variant: {error}"));
                    }
                }
            });
            sender
        });
        _ = QUEUE.send(self);
    }
}

impl Tuning for Variant {
    fn ready(&self) -> Option<Arc<dyn Code>> {
        self.code.get().and_then(|code| code.as_ref().ok()).cloned()
    }

    /// A variant earns its compile when it has run for half as long as one takes. Each further one must run longer.
    fn record(self: Arc<Self>, time: Duration) {
        if self.is_requested() {
            return;
        }
        let nanoseconds = time.as_nanos() as u64;
        let total = self.run_nanoseconds.fetch_add(nanoseconds, Ordering::Relaxed) + nanoseconds;
        let earlier = u64::from(self.family.tuned.load(Ordering::Relaxed));
        if total * 2 < self.family.compile_nanoseconds.load(Ordering::Relaxed) * (earlier + 1) {
            // Arguments may keep changing before any one set has earned a compile.
            self.parent.iter().for_each(|parent| Arc::clone(parent).record(time / 2));
        } else if !self.requested.swap(true, Ordering::Relaxed) && self.family.may_tune() {
            self.compile_in_background();
        }
    }
}

fn assumptions(assumed: &Specialisation) -> String {
    let shape = |[x, y, z]: [u32; 3]| format!("{x}x{y}x{z}");
    let mut text = assumed.block.map_or_else(|| "any block".into(), |block| format!("block {}", shape(block)));
    if let Some(grid) = assumed.grid {
        _ = write!(text, ", grid {}", shape(grid));
    }
    let counts = [
        (assumed.arguments.len(), "known integers"),
        (assumed.disjoint_pointers.len(), "disjoint pointers"),
        (assumed.aligned_pointers.len(), "aligned pointers"),
    ];
    for (count, what) in counts.into_iter().filter(|&(count, _)| count > 0) {
        _ = write!(text, ", {count} {what}");
    }
    text
}

fn execution(execution: &Execution) -> String {
    match execution {
        Execution::Vectorised { width, lane_by_lane, waits, .. } => {
            let waits = if *waits { ", waits" } else { "" };
            format!("vector width {width}, {:.0}% lane by lane{waits}", lane_by_lane * 100.0)
        }
        Execution::Fibers { fallback_reason: Some(reason), .. } => format!("fibers, because {reason}"),
        Execution::Fibers { .. } => "fibers".into(),
        Execution::Ptx(_) => "PTX".into(),
        Execution::CodeObject(_) => "AMD code object".into(),
        Execution::OpenCl(program) => format!("OpenCL C, {}", program.summary),
    }
}
