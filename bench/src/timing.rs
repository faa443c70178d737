//! The one way in which every contender is timed.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

const WARM_UP: Duration = Duration::from_millis(400);
const MEASUREMENT: Duration = Duration::from_millis(150);
const LEAST_RUNS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
enum Statistic {
    Median,
    /// Steadier on a busy machine.
    Minimum,
}

#[derive(Clone, Copy, Serialize, Deserialize, clap::Args)]
pub struct Method {
    #[arg(long, default_value = "median")]
    statistic: Statistic,
    /// Milliseconds to run each kernel before timing it. anywarp compiles a hot kernel anew in that time.
    /// [default: 400, but on a GPU the third run of a short program is timed]
    #[arg(long)]
    warm_up: Option<u64>,
    /// How often that short program runs each kernel.
    #[arg(long, default_value = "30")]
    repeats: usize,
    #[arg(skip)]
    pub is_short: bool,
}

impl Method {
    /// No warming up and few repeats, unless the user has asked otherwise.
    pub fn shortened(self) -> Self {
        Self { is_short: self.warm_up.is_none(), ..self }
    }
}

pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    let result = work()?;
    Ok((result, start.elapsed()))
}

/// The time of one `run`, once warm.
pub fn measure(method: Method, mut run: impl FnMut() -> Result<()>) -> Result<Duration> {
    let mut sample = |runs: usize, budget: Duration| -> Result<Vec<Duration>> {
        let (mut times, start) = (Vec::new(), Instant::now());
        while times.len() < runs || start.elapsed() < budget {
            times.push(timed(&mut run)?.1);
        }
        Ok(times)
    };
    let mut times = if method.is_short {
        sample(method.repeats.max(1), Duration::ZERO)?
    } else {
        sample(LEAST_RUNS, method.warm_up.map_or(WARM_UP, Duration::from_millis))?;
        sample(LEAST_RUNS, MEASUREMENT)?
    };
    times.sort();
    Ok(match method.statistic {
        Statistic::Median => times[times.len() / 2],
        Statistic::Minimum => times[0],
    })
}
