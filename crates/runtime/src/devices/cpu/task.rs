//! Work that several threads share: the blocks of a launch, or the pieces of a copy or fill.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::claims::Claims;
use super::code::CpuCode;
use super::runner::Runner;
use super::transfer::Movement;
use crate::backend::{Code, Launch};

/// Below this much work, bringing in another thread costs more than it saves.
const LARGE_NANOSECONDS: f32 = 8000.0;
/// What each further thread adds to the start and the end of a task.
const THREAD_NANOSECONDS: f32 = 400.0;
/// What a thread loses to cache misses in a task that it shares, however little it does there.
const SHARING_TIME: Duration = Duration::from_micros(2);
/// A compile in the background displaces a worker, and blocks that wait are all held up by that one. So they must run
/// this many times as long to earn it.
const WAITING_DISCOUNT: u32 = 8;
/// Claims that take this long hide the cost of claiming.
const CLAIM_NANOSECONDS: f32 = 1500.0;

pub enum Job {
    Kernel(Launch),
    Move(Movement),
}

pub struct Task {
    job: Job,
    pub units: u64,
    claims: Claims,
    /// Set for a task that threads are called to at once.
    began: Option<Instant>,
}

/// What the thread that completed a task did itself, which leaves out what sharing the task cost.
pub struct Sample {
    start: Instant,
    time: Duration,
    units: u64,
}

fn cpu_code(code: &Arc<dyn Code>) -> &CpuCode {
    (&**code as &dyn Any).downcast_ref().expect("code runs on the device that loaded it")
}

/// The count at which one more thread would cost what it saves. It is rounded so that it seldom changes between
/// launches, since that moves blocks away from the cache that holds their data.
fn useful_threads(nanoseconds: f32, cores: usize) -> usize {
    let best = (nanoseconds / THREAD_NANOSECONDS).sqrt() as usize;
    if best >= cores { cores } else { 1 << best.max(1).ilog2() }
}

impl Task {
    pub fn new(job: Job) -> Self {
        let units = match &job {
            Job::Kernel(launch) => launch.geometry.blocks(),
            Job::Move(movement) => movement.pieces(),
        };
        Self { job, units, claims: Claims::one_at_a_time(units), began: None }
    }

    /// Plans the task when its turn comes, since a host may queue launches long before the first has been timed.
    /// Returns how many threads it is worth, which is none if it is too small to wake anybody for.
    pub fn prepare(&mut self, cores: usize) -> usize {
        let (unit_nanoseconds, waits) = match &mut self.job {
            Job::Kernel(launch) => {
                if let Some(better) = launch.tuning.as_ref().and_then(|tuning| tuning.ready()) {
                    launch.code = better;
                }
                let code = cpu_code(&launch.code);
                (code.block_nanoseconds(), code.waits())
            }
            Job::Move(movement) => (Some(movement.piece_nanoseconds()), false),
        };
        let nanoseconds = unit_nanoseconds.map_or(f32::INFINITY, |unit| unit * self.units as f32);
        let threads = if nanoseconds > LARGE_NANOSECONDS { useful_threads(nanoseconds, cores) } else { 0 };
        if !waits && self.units > 1 {
            // The estimate comes from other arguments, so always leave enough claims to go round.
            let smallest = unit_nanoseconds.map_or(1, |unit| (CLAIM_NANOSECONDS / unit) as u64);
            let smallest = smallest.min(self.units.div_ceil(2 * cores as u64));
            self.claims = Claims::new(self.units, threads, if cores == 1 { self.units } else { smallest });
        }
        self.began = (threads > 0).then(Instant::now);
        threads
    }

    /// How many threads must be in the task at once for it to end, where that is more than one.
    pub fn residency(&self) -> Option<usize> {
        let Job::Kernel(launch) = &self.job else { return None };
        (self.units > 1 && cpu_code(&launch.code).needs_whole_grid(&launch.geometry)).then_some(self.units as usize)
    }

    pub fn unclaimed(&self) -> u64 {
        self.claims.unclaimed()
    }

    /// Runs units until none is left to claim, or drops them after a fault. The thread that completes the task gets a
    /// sample, and must tell the scheduler.
    pub fn run(&self, runner: &mut Runner) -> Option<Sample> {
        let scheduler = runner.scheduler();
        let mut share = self.claims.share(runner.home);
        let Some(first) = share.next() else {
            share.end();
            return None;
        };
        let start = Instant::now();
        let claims = std::iter::once(first).chain(&mut share).take_while(|_| scheduler.health().is_ok());
        match &self.job {
            Job::Kernel(launch) => {
                cpu_code(&launch.code).run(launch, runner, claims).unwrap_or_else(|error| scheduler.fail(error));
            }
            Job::Move(movement) => claims.for_each(|pieces| movement.run(pieces)),
        }
        let units = share.units;
        share.end().then(|| Sample { start, time: start.elapsed(), units })
    }

    /// Learns from a task that has ended. `stalled` says that it had to wait for more threads.
    pub fn conclude(&self, sample: &Sample, threads: usize, stalled: bool) {
        let Job::Kernel(launch) = &self.job else { return };
        let time = sample.time + self.began.map_or(Duration::ZERO, |began| sample.start - began);
        let code = cpu_code(&launch.code);
        let is_shared = sample.units < self.units;
        let work = if is_shared { sample.time.saturating_sub(SHARING_TIME).max(sample.time / 4) } else { sample.time };
        code.record(work.as_nanos().max(1) as f32 / sample.units as f32, time, threads);
        if stalled && threads as u64 >= self.units {
            code.record_whole_grid(self.units);
        }
        if let Some(tuning) = &launch.tuning {
            Arc::clone(tuning).record(if code.waits() { time / WAITING_DISCOUNT } else { time });
        }
    }
}
