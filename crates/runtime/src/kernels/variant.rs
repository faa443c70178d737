//! One specialisation of a kernel on one device, from the time it is thought of until its code is loaded.

use std::fmt::Write;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anywarp_image::{CacheKey, Execution, Job, Specialisation, Target};

use super::ahead::Guessing;
use super::background;
use super::cache::{Cache, Description, Entry};
use super::helper::Helper;
use super::module::{Instance, Module};
use crate::backend::{Code, LoadRequest, Tuning};
use crate::trace::{self, KernelName, Notice, Topic};
use crate::{Device, ErrorCode, Result, system};

/// The most variants of a kernel that one process compiles for their arguments.
const MAX_TUNED: u32 = 12;
/// A GPU's time is worth this many times that of a host core which would stand idle.
const GPU_WORTH: u64 = 64;
/// The launches after which a kernel is expected to come again.
const REPEATED: u32 = 4;
/// The exits that may wait for a kernel's variants.
const MOST_DELAYS: usize = 6;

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
    launches: AtomicU32,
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

    fn job(&self, specialisation: Specialisation) -> Result<Job> {
        let kernel = self.module.manifest()?.kernels[self.index].name.clone();
        Ok(Job { kernel, target: self.target.clone(), specialisation })
    }

    fn key(&self, specialisation: Specialisation) -> Option<CacheKey> {
        Helper::get().ok()?.key(&self.module, &self.job(specialisation).ok()?).ok()
    }

    pub fn is_cached(&self, specialisation: &Specialisation) -> bool {
        Cache::of_user().zip(self.key(specialisation.clone())).is_some_and(|(cache, key)| cache.has(key))
    }

    /// Names a note that the cache keeps about this kernel, from one run to the next.
    fn note(&self, subject: &str) -> Option<(&'static Cache, CacheKey)> {
        let kernel = self.key(Specialisation::default())?.to_string();
        Some((Cache::of_user()?, CacheKey::of(&[subject.as_bytes(), kernel.as_bytes()])))
    }

    fn note_on_block(&self, launch: &Specialisation) -> Option<(&'static Cache, CacheKey)> {
        self.note(&format!("launched with {:?}", launch.block))
    }

    /// What was true of a launch with this block in the last run, if the kernel has ever been hot. `facts` replace it.
    pub fn last_run(&self, facts: &Specialisation) -> Option<Specialisation> {
        let (cache, key) = self.note_on_block(facts)?;
        let last = serde_json::from_slice(&cache.read_bytes(key)?).ok()?;
        if last != *facts {
            self.remember(facts);
        }
        Some(last)
    }

    fn remember(&self, facts: &Specialisation) {
        let note = self.note_on_block(facts).zip(serde_json::to_vec(facts).ok());
        note.inspect(|((cache, key), bytes)| _ = cache.write_bytes(*key, bytes));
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
        Ok(Self {
            family: Arc::clone(family),
            job: family.job(specialisation)?,
            parent: None,
            is_optional: false,
            code: OnceLock::new(),
            run_nanoseconds: AtomicU64::new(0),
            launches: AtomicU32::new(0),
            requested: AtomicBool::new(false),
        })
    }

    /// A variant that is there for speed. It is ready at once if an earlier run left it in the cache.
    pub fn optional(
        family: &Arc<Family>,
        specialisation: Specialisation,
        parent: Option<Arc<Self>>,
    ) -> Result<Arc<Self>> {
        let variant = Arc::new(Self { parent, is_optional: true, ..Self::new(family, specialisation)? });
        let start = Instant::now();
        if let Some(entry) = Helper::get().ok().and_then(|helper| helper.cached(&family.module, &variant.job)) {
            variant.requested.store(true, Ordering::Relaxed);
            match family.device.backend.can_load_now() {
                true => _ = variant.code.get_or_init(|| variant.load(&entry, "loaded", start)),
                false => background::compile(Arc::clone(&variant)),
            }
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
        let request = LoadRequest {
            bytes: &entry.code,
            path: entry.path.as_deref(),
            compiled,
            manifest,
            kernel: &manifest.kernels[family.index],
            variables: &family.instance.addresses,
        };
        let load = || family.device.backend.load(&request);
        let code = if self.is_optional && system::is_own_thread() { background::when_safe(load) } else { load() }?;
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

    pub fn leaves_host_idle(&self) -> bool {
        self.family.device.backend.leaves_host_idle()
    }

    /// True a few times for each kernel and cache.
    pub fn may_delay_exit(&self) -> bool {
        let claim = || {
            let (cache, key) = self.family.note("exits delayed")?;
            let tally = [cache.read_bytes(key).unwrap_or_default(), vec![1]].concat();
            (tally.len() <= MOST_DELAYS).then(|| cache.write_bytes(key, &tally))?
        };
        self.leaves_host_idle() && claim().is_some()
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
        let is_repeated = self.launches.fetch_add(1, Ordering::Relaxed) + 1 >= REPEATED;
        let worth = if is_repeated && self.leaves_host_idle() { GPU_WORTH } else { 1 };
        if total * worth * 2 < self.family.compile_nanoseconds.load(Ordering::Relaxed) * (earlier + 1) {
            // Arguments may keep changing before any one set has earned a compile.
            self.parent.iter().for_each(|parent| Arc::clone(parent).record(time / 2));
        } else if !self.requested.swap(true, Ordering::Relaxed) && self.family.may_tune() {
            self.family.remember(self.specialisation());
            background::compile(self);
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
