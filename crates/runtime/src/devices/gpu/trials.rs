//! Finds which form of a kernel is fastest by timing the program's own launches, without ever waiting for one.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use anywarp_image::ptx_abi::{Merging, Program};

use super::contest::Contest;
use super::context::Entered;
use super::driver::{Handle, call, fetch};
use crate::Result;
use crate::trace::{self, KernelName, Topic};

#[derive(Default)]
pub struct Trials {
    kernel: String,
    forms: Vec<Merging>,
    /// Grids of very different sizes favour different forms, so each power of two has its own contest.
    contests: BTreeMap<Class, Contest>,
    pending: VecDeque<Stopwatch>,
    launches: u64,
    /// How long the last timed launch took.
    pub latest: Duration,
}

/// The logarithm of the number of blocks, and the forms that suit.
type Class = (u32, u32);

/// Two events around a launch.
pub struct Stopwatch {
    start: Handle,
    end: Handle,
    /// The contest that it belongs to, its number there, and the launch's blocks.
    trial: Option<(Class, usize, u64)>,
}

impl Trials {
    pub fn new(kernel: &str, program: &Program) -> Self {
        let forms = program.entries.iter().map(|entry| entry.merging).collect();
        Self { kernel: kernel.to_owned(), forms, ..Self::default() }
    }

    /// Picks a form whose bit is set in `forms`. A stopwatch that it starts goes to [`Self::stop`] after the launch.
    pub fn pick(
        &mut self,
        driver: &Entered,
        stream: Handle,
        forms: u32,
        blocks: u64,
    ) -> Result<(usize, Option<Stopwatch>)> {
        self.collect(driver)?;
        self.launches += 1;
        let class = (blocks.ilog2(), forms);
        let (form, trial) = self.contests.entry(class).or_insert_with(|| Contest::new(forms)).next();
        // Outside contests, a rare sample tells the core how much a better variant is worth.
        if trial.is_none() && !(self.launches > 1 && self.launches.is_power_of_two()) {
            return Ok((form, None));
        }
        let (start, end) = (fetch!(driver, cuEventCreate(0))?, fetch!(driver, cuEventCreate(0))?);
        call!(driver, cuEventRecord(start, stream)).check()?;
        Ok((form, Some(Stopwatch { start, end, trial: trial.map(|trial| (class, trial, blocks)) })))
    }

    pub fn stop(&mut self, driver: &Entered, stream: Handle, stopwatch: Stopwatch) -> Result<()> {
        call!(driver, cuEventRecord(stopwatch.end, stream)).check()?;
        self.pending.push_back(stopwatch);
        Ok(())
    }

    fn collect(&mut self, driver: &Entered) -> Result<()> {
        while let Some(stopwatch) = self.pending.front() {
            // A fault shows here too, but is for the program's next synchronisation to report.
            if call!(driver, cuEventQuery(stopwatch.end)).check().is_err() {
                break;
            }
            let milliseconds: f32 = fetch!(driver, cuEventElapsedTime(stopwatch.start, stopwatch.end))?;
            self.latest = Duration::from_secs_f32(milliseconds.max(0.0) / 1000.0);
            if let Some((class, trial, blocks)) = stopwatch.trial
                && let Some(contest) = self.contests.get_mut(&class)
                && contest.report(trial, milliseconds / blocks as f32)
            {
                trace::line(Topic::Compiles, || summary(&self.kernel, &self.forms, contest));
            }
            stopwatch.destroy(driver);
            self.pending.pop_front();
        }
        Ok(())
    }

    pub fn abandon(&mut self, driver: &Entered) {
        self.pending.drain(..).for_each(|stopwatch| stopwatch.destroy(driver));
    }
}

impl Stopwatch {
    fn destroy(&self, driver: &Entered) {
        for event in [self.start, self.end] {
            // It fails only after a fault, and a reset then frees the event.
            let _ = call!(driver, cuEventDestroy_v2(event));
        }
    }
}

fn summary(kernel: &str, forms: &[Merging], contest: &Contest) -> String {
    let speed = |&(form, score): &(usize, f32)| format!("{form} ({}) {:.2}", forms[form], contest.scores[0].1 / score);
    let speeds: Vec<String> = contest.scores.iter().map(speed).collect();
    format!("chose form {} of {} from these speeds: {}", contest.leader, KernelName(kernel), speeds.join(", "))
}
