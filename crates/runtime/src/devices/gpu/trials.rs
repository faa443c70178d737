//! Times the program's own launches, without ever waiting for one: to credit a variant that is not compiled yet, and to
//! hold the contests of one that is. Their state is kept in the cache.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use anywarp_image::CacheKey;
use anywarp_image::ptx_abi::Program;
use serde::{Deserialize, Serialize};

use super::contest::{Contest, Plan};
use super::context::Entered;
use super::driver::{Handle, call, fetch};
use super::module::Module;
use crate::Result;
use crate::backend::{Code, LoadRequest, Tuning};
use crate::kernels::Cache;
use crate::system::{self, Unpoisoned};
use crate::trace::{self, KernelName, Topic};

/// The runs of a program that may spend their launches on trials.
const FREE_RUNS: u32 = 2;
/// A first launch also sets the kernel up, so its time counts only if it is longer than this.
const SET_UP: Duration = Duration::from_millis(5);
const MOST_UNCREDITED: usize = 64;

/// Launches that favour different forms.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Class {
    /// The logarithm of the number of blocks.
    pub size: u32,
    /// A bit for each form that suits.
    pub forms: u32,
    pub may_turn: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    runs: u32,
    contests: Vec<(Class, Contest)>,
}

#[derive(Default)]
pub struct Trials {
    kernel: String,
    labels: Vec<String>,
    favourite: usize,
    ledger: Ledger,
    /// Where the ledger is kept, if there is more than one form.
    key: Option<CacheKey>,
    is_unsaved: bool,
    is_watched: bool,
    pending: VecDeque<Stopwatch>,
    spare_events: Vec<Handle>,
    launches: u64,
    /// How long the last timed launch took.
    latest: Option<Duration>,
    /// The variants that launches are to be credited to, once it is known how long one takes.
    uncredited: Vec<Arc<dyn Tuning>>,
}

/// Two events around a launch.
pub struct Stopwatch {
    events: [Handle; 2],
    is_first: bool,
    /// The contest that it belongs to, its number there, and the launch's blocks.
    trial: Option<(usize, usize, u64)>,
}

impl Trials {
    pub fn new(request: &LoadRequest<'_>, program: &Program, gpu: &str) -> Self {
        let kernel = request.kernel.name.clone();
        let label = |name: &str| name.get(kernel.len() + 1..).unwrap_or("plain").to_owned();
        let labels: Vec<String> = program.entries.iter().map(|entry| label(&entry.name)).collect();
        let key = (labels.len() > 1).then(|| CacheKey::of(&[b"contests", gpu.as_bytes(), request.bytes]));
        let stored = key.and_then(|key| serde_json::from_slice(&Cache::of_user()?.read_bytes(key)?).ok());
        let mut ledger: Ledger = stored.unwrap_or_default();
        ledger.runs += 1;
        if ledger.runs > FREE_RUNS {
            ledger.contests.iter_mut().for_each(|(_, contest)| contest.hold_back());
        }
        let mut trials = Self { kernel, labels, favourite: program.favourite, ledger, key, ..Self::default() };
        trials.is_unsaved = trials.ledger.runs <= FREE_RUNS;
        trials.save();
        trials
    }

    fn contest(&mut self, class: Class) -> usize {
        let contests = &mut self.ledger.contests;
        contests.iter().position(|(other, _)| *other == class).unwrap_or_else(|| {
            let forms: Vec<usize> = (0..self.labels.len()).filter(|form| class.forms >> form & 1 != 0).collect();
            let favourite = if forms.contains(&self.favourite) { self.favourite } else { 0 };
            contests.push((class, Contest::new(&forms, favourite, class.may_turn)));
            contests.len() - 1
        })
    }

    /// For a launch that cannot be timed.
    pub fn leader(&mut self, class: Class) -> Plan {
        let contest = self.contest(class);
        self.ledger.contests[contest].1.leader
    }

    /// A stopwatch that this starts goes to [`Self::stop`] after the launch.
    pub fn pick(
        &mut self,
        driver: &Entered,
        stream: Handle,
        (class, blocks): (Class, u64),
        tuning: Option<Arc<dyn Tuning>>,
    ) -> Result<(Plan, Option<Stopwatch>)> {
        self.collect(driver)?;
        self.launches += 1;
        let contest = self.contest(class);
        let (plan, trial) = self.ledger.contests[contest].1.next();
        // Outside contests, a rare sample tells the core how much a better variant is worth.
        let is_sample =
            tuning.is_some() && (self.launches.is_power_of_two() || self.latest.is_none() && self.pending.is_empty());
        match self.latest {
            Some(time) => tuning.into_iter().for_each(|tuning| tuning.record(time)),
            None if self.uncredited.len() < MOST_UNCREDITED => self.uncredited.extend(tuning),
            None => {}
        }
        if trial.is_none() && !is_sample {
            return Ok((plan, None));
        }
        let mut event = || self.spare_events.pop().map_or_else(|| fetch!(driver, cuEventCreate(0)), Ok);
        let (events, trial) = ([event()?, event()?], trial.map(|trial| (contest, trial, blocks)));
        call!(driver, cuEventRecord(events[0], stream)).check()?;
        Ok((plan, Some(Stopwatch { events, is_first: self.launches == 1, trial })))
    }

    /// `code` is the module that holds these trials.
    pub fn stop(&mut self, driver: &Entered, stream: Handle, stopwatch: Stopwatch, code: &Arc<dyn Code>) -> Result<()> {
        call!(driver, cuEventRecord(stopwatch.events[1], stream)).check()?;
        self.pending.push_back(stopwatch);
        if !std::mem::replace(&mut self.is_watched, true) {
            watch(code);
        }
        ANY_PENDING.store(true, Ordering::Release);
        Ok(())
    }

    fn collect(&mut self, driver: &Entered) -> Result<()> {
        // A fault shows here too, but is for the program's next synchronisation to report.
        let has_ended = |stopwatch: &mut Stopwatch| call!(driver, cuEventQuery(stopwatch.events[1])).check().is_ok();
        while let Some(Stopwatch { events, is_first, trial }) = self.pending.pop_front_if(has_ended) {
            self.spare_events.extend(events);
            let milliseconds: f32 = fetch!(driver, cuEventElapsedTime(events[0], events[1]))?;
            let time = Duration::from_secs_f32(milliseconds.max(0.0) / 1000.0);
            if !is_first || time > SET_UP {
                self.latest = Some(time);
                self.uncredited.drain(..).for_each(|tuning| tuning.record(time));
            }
            if let Some((contest, trial, blocks)) = trial {
                self.report(contest, trial, milliseconds / blocks as f32);
            }
        }
        Ok(())
    }

    fn report(&mut self, contest: usize, trial: usize, time: f32) {
        let contest = &mut self.ledger.contests[contest].1;
        self.is_unsaved = true;
        if contest.report(trial, time) && !contest.scores.is_empty() {
            trace::line(Topic::Compiles, || summary(&self.kernel, &self.labels, contest));
        }
        // A long run may well end by a signal.
        if contest.is_over() {
            self.save();
        }
    }

    pub fn save(&mut self) {
        if let Some((key, cache)) = self.key.filter(|_| std::mem::take(&mut self.is_unsaved)).zip(Cache::of_user()) {
            cache.write_bytes(key, &serde_json::to_vec(&self.ledger).expect("a ledger is plain data"));
        }
    }

    pub fn abandon(&mut self, driver: &Entered) {
        for event in self.pending.drain(..).flat_map(|stopwatch| stopwatch.events).chain(self.spare_events.drain(..)) {
            // It fails only after a fault, and a reset then frees the event.
            let _ = call!(driver, cuEventDestroy_v2(event));
        }
    }
}

/// The modules that have had a launch timed.
static WATCHED: Mutex<Vec<Weak<dyn Code>>> = Mutex::new(Vec::new());
static ANY_PENDING: AtomicBool = AtomicBool::new(false);

fn watch(code: &Arc<dyn Code>) {
    static PARENT: OnceLock<u32> = OnceLock::new();
    extern "C" fn save_all() {
        // In a child made by `fork`, the locks may have no owner.
        if PARENT.get() == Some(&std::process::id()) {
            for_each_watched(|_, trials| trials.save());
        }
    }
    PARENT.get_or_init(|| {
        system::at_exit(save_all);
        std::process::id()
    });
    let mut watched = WATCHED.lock().unpoisoned();
    watched.retain(|code| code.strong_count() > 0);
    watched.push(Arc::downgrade(code));
}

/// Passes over a module that another thread is launching.
fn for_each_watched(mut action: impl FnMut(&Module, &mut Trials)) {
    let watched: Vec<Arc<dyn Code>> = WATCHED.lock().unpoisoned().iter().filter_map(Weak::upgrade).collect();
    for module in watched.iter().filter_map(|code| (&**code as &dyn Any).downcast_ref::<Module>()) {
        _ = module.trials.try_lock().map(|mut trials| action(module, &mut trials));
    }
}

/// Call this after a wait, since a kernel's last launches may have no other to collect their times.
pub fn collect_all() {
    if ANY_PENDING.load(Ordering::Relaxed) && ANY_PENDING.swap(false, Ordering::Acquire) {
        for_each_watched(|module, trials| {
            if !trials.pending.is_empty()
                && let Some(driver) = module.context.enter_if_alive()
            {
                // The program's own calls report a fault.
                _ = trials.collect(&driver);
                ANY_PENDING.fetch_or(!trials.pending.is_empty(), Ordering::Relaxed);
            }
        });
    }
}

fn summary(kernel: &str, labels: &[String], contest: &Contest) -> String {
    let name =
        |Plan { form, turns }: Plan| format!("{form} ({}{})", labels[form], if turns { ", turning" } else { "" });
    let speed = |&(plan, score): &(Plan, f32)| format!("{} {:.2}", name(plan), contest.scores[0].1 / score);
    let speeds: Vec<String> = contest.scores.iter().map(speed).collect();
    let verb = if contest.is_over() { "chose" } else { "favours" };
    format!("{verb} form {} of {} from these speeds: {}", name(contest.leader), KernelName(kernel), speeds.join(", "))
}
