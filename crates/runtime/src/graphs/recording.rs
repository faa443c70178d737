//! Lets the device's driver replay a graph, which costs one call where node by node costs one for each.

use crate::backend::{ForeignWork, Work};
use crate::{Command, Result, Runtime, Stream, settings};

/// Launches before the first recording. A graph that is changed more often than this is not worth one.
const WARM_UP: u64 = 3;
/// By this many launches, the graph's kernels are taken to be tuned.
const SETTLED: u64 = 8192;

#[derive(Default)]
pub(super) struct Recording {
    launches: u64,
    work: Option<ForeignWork>,
    is_impossible: bool,
}

fn is_recordable(command: &Command) -> bool {
    match command {
        Command::Kernel(call) => !call.geometry.cooperative,
        Command::Copy(copy) => copy.source.kind.is_some() && copy.destination.kind.is_some(),
        Command::Graph(commands) => commands.iter().all(is_recordable),
        Command::Fill(_) | Command::Nothing => true,
        _ => false,
    }
}

/// A recording fixes each kernel's variant and form, and times nothing. So an eighth of the early launches go node by
/// node, in ever longer runs, and each run is followed by a new recording.
fn is_for_tuning(launch: u64) -> bool {
    launch < WARM_UP || (16..SETTLED).contains(&launch) && launch >> (launch.ilog2() - 3) == 8
}

impl Recording {
    pub fn launch(&mut self, runtime: &'static Runtime, stream: Stream, commands: &[&Command]) -> Result<()> {
        let replay = |stream: Stream| commands.iter().try_for_each(|command| runtime.replay(stream, command));
        let backend = &stream.device.backend;
        if is_for_tuning(self.launches) {
            self.work = None;
        } else if self.work.is_none() && !self.is_impossible {
            if commands.iter().copied().all(is_recordable) && !settings::launches_block() {
                self.work = backend.record(&|handle| replay(Stream { handle, ..stream }));
            }
            self.is_impossible = self.work.is_none();
        }
        self.launches += 1;
        match &self.work {
            Some(work) => backend.submit(stream.handle, Work::Foreign(work.clone())),
            None => replay(stream),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tuning_takes_an_eighth_of_the_early_launches_and_none_later() {
        let tuning: Vec<u64> = (0..4 * SETTLED).filter(|&launch| is_for_tuning(launch)).collect();
        assert_eq!(tuning[..9], [0, 1, 2, 16, 17, 32, 33, 34, 35]);
        assert!(tuning.len() as u64 <= SETTLED / 8 + WARM_UP && tuning.iter().all(|&launch| launch < SETTLED));
    }
}
