//! Prints results as they come: each contender's time, and anywarp's speed relative to the fastest peer.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::race::{Race, Results};
use crate::worker::Measurement;

pub struct Table {
    contenders: Vec<String>,
    /// Each entry's name, with its ratio once warm and on the first run.
    ratios: Vec<(String, f64, f64)>,
    /// The ratios in each earlier run of the program.
    earlier: [Vec<f64>; 2],
    failures: usize,
}

impl Table {
    pub fn start(title: &str, race: &Race<'_>) -> Self {
        let contenders: Vec<String> = race.contenders.iter().map(|contender| contender.name.clone()).collect();
        let names: String = contenders.iter().map(|name| format!("{name:>11}")).collect();
        if race.options.reuse_peers {
            println!("The peers' figures may be from an earlier run.");
        }
        let earlier = if race.earlier.is_empty() { "" } else { " | ratios in runs 1 and 2" };
        println!("{title:<20}{names}{:>8}  | first launch, no cache{earlier}", "ratio");
        Self { contenders, ratios: Vec::new(), earlier: Default::default(), failures: 0 }
    }

    pub fn add(&mut self, name: &str, results: &Results) {
        let cells = |time: fn(&Measurement) -> Duration| -> String {
            let cell = |result: &Result<Measurement>| {
                result.as_ref().map_or("failed".to_owned(), |it| format!("{:.2?}", time(it)))
            };
            results.iter().map(|result| format!("{:>11}", cell(result))).collect()
        };
        let ratio = |time: fn(&Measurement) -> Duration| -> Option<f64> {
            let fastest_peer = results[1..].iter().flatten().map(time).min()?;
            Some(fastest_peer.div_duration_f64(time(results[0].as_ref().ok()?)))
        };
        let ratios = ratio(|it| it.warm).zip(ratio(|it| it.first));
        let shown = ratios.map_or("-".to_owned(), |(warm, _)| format!("{warm:.2}"));
        let mut earlier = String::new();
        if let (Some((ratio, _)), Ok(last)) = (ratios, &results[0]) {
            for (all, &time) in self.earlier.iter_mut().zip(&last.earlier) {
                let ratio = ratio * last.warm.div_duration_f64(time);
                earlier += &format!("{ratio:>7.2}");
                all.push(ratio);
            }
        }
        println!("{name:<20}{}{shown:>8}  |{}{earlier}", cells(|it| it.warm), cells(|it| it.first));
        self.ratios.extend(ratios.map(|(warm, first)| (name.to_owned(), warm, first)));
        for (contender, result) in self.contenders.iter().zip(results) {
            if let Err(error) = result {
                println!("    {contender}: {error:#}");
                self.failures += 1;
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        let count = self.ratios.len();
        if let Some((name, lowest, _)) = self.ratios.iter().min_by(|left, right| left.1.total_cmp(&right.1))
            && count > 1
        {
            let (warm, first) =
                (geomean(self.ratios.iter().map(|it| it.1)), geomean(self.ratios.iter().map(|it| it.2)));
            println!("geomean of {count}: {warm:.2}; lowest: {lowest:.2} ({name}); first launches: {first:.2}");
            for (run, ratios) in (1..).zip(&self.earlier).filter(|(_, ratios)| !ratios.is_empty()) {
                println!("geomean in run {run} of the program: {:.2}", geomean(ratios.iter().copied()));
            }
        }
        if self.contenders.len() == 1 {
            println!("No peer ran, so each output was checked only against its own first run.");
        }
        println!();
        ensure!(self.failures == 0, "{} runs failed or gave a wrong result", self.failures);
        Ok(())
    }
}

pub fn geomean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}
