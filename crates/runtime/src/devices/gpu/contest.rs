//! Decides among the forms of a kernel, from the times of launches that may differ in their work.

/// Launches in a row that one form gets, so that a cycle of unequal launches treats all forms alike.
const STINT: usize = 8;
const ROUNDS: usize = 3;
/// A form that is this much slower than the leader gets no further stint.
const CUT: f32 = 1.15;
/// What a form must gain over an earlier one.
const MARGIN: f32 = 1.02;

pub struct Contest {
    /// Each form with its best score so far.
    pub scores: Vec<(usize, f32)>,
    /// Indices into `scores` of those in this round. Empty once the contest is over.
    entrants: Vec<usize>,
    /// The times that are in, by trial.
    times: Vec<f32>,
    started: usize,
    finished: usize,
    round: usize,
    pub leader: usize,
}

impl Contest {
    /// `forms` has a bit for each form that takes part, the plain one included.
    pub fn new(forms: u32) -> Self {
        let scores: Vec<(usize, f32)> =
            (0..32).filter(|form| forms >> form & 1 != 0).map(|it| (it, f32::MAX)).collect();
        let entrants: Vec<usize> = (0..scores.len()).filter(|_| scores.len() > 1).collect();
        Self {
            times: vec![0.0; entrants.len() * STINT],
            scores,
            entrants,
            started: 0,
            finished: 0,
            round: 0,
            leader: 0,
        }
    }

    /// The form to launch, and the trial's number if the launch is to be timed. Between rounds, the leader runs.
    pub fn next(&mut self) -> (usize, Option<usize>) {
        let trial = self.started;
        let Some(&entrant) = self.entrants.get(trial / STINT) else { return (self.leader, None) };
        self.started += 1;
        (self.scores[entrant].0, Some(trial))
    }

    /// Whether that ended the contest.
    pub fn report(&mut self, trial: usize, time: f32) -> bool {
        self.times[trial] = time;
        self.finished += 1;
        if self.finished < self.entrants.len() * STINT {
            return false;
        }
        for (&entrant, times) in self.entrants.iter().zip(self.times.chunks(STINT)) {
            // The longest is left out, since a launch may have had to share the GPU.
            let score = times.iter().sum::<f32>() - times.iter().copied().fold(0.0, f32::max);
            self.scores[entrant].1 = self.scores[entrant].1.min(score);
        }
        let better = |lead: (usize, f32), other: (usize, f32)| if other.1 * MARGIN < lead.1 { other } else { lead };
        let (leader, best) = self.scores.iter().copied().fold(self.scores[0], better);
        (self.leader, self.round, self.started, self.finished) = (leader, self.round + 1, 0, 0);
        // The plain form always stays, so that no passing disturbance can leave a kernel slower than it was.
        self.entrants.retain(|&entrant| entrant == 0 || self.scores[entrant].1 <= best * CUT);
        if self.round == ROUNDS || self.entrants.len() == 1 {
            self.entrants.clear();
        }
        self.entrants.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner, and the launches that each form got.
    fn hold(forms: u32, costs: &[f32], weight: impl Fn(usize) -> f32) -> (usize, Vec<usize>) {
        let (mut contest, mut launches) = (Contest::new(forms), vec![0; costs.len()]);
        loop {
            let (form, Some(trial)) = contest.next() else { return (contest.leader, launches) };
            contest.report(trial, costs[form] * weight(launches.iter().sum()));
            launches[form] += 1;
        }
    }

    #[test]
    fn the_fastest_form_wins_and_slow_ones_leave_early() {
        assert_eq!(hold(0b1111, &[3.0, 2.0, 1.0, 1.1], |_| 1.0), (2, vec![24, 8, 24, 24]));
        assert_eq!(hold(0b1011, &[3.0, 2.0, 1.0, 1.1], |_| 1.0), (3, vec![24, 8, 0, 24]));
        assert_eq!(hold(0b1, &[1.0], |_| 1.0), (0, vec![0]));
    }

    #[test]
    fn a_tie_goes_to_the_plainer() {
        assert_eq!(hold(0b111, &[1.0, 0.99, 1.2], |_| 1.0).0, 0);
    }

    #[test]
    fn unequal_launches_and_one_stall_do_not_decide() {
        assert_eq!(hold(0b11, &[2.0, 1.0], |launch| if launch % 2 == 1 { 50.0 } else { 1.0 }).0, 1);
        assert_eq!(hold(0b11, &[2.0, 1.0], |launch| if launch == STINT { 1000.0 } else { 1.0 }).0, 1);
    }
}
