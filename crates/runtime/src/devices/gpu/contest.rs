//! Decides how to launch a kernel, from the times of launches that may differ in their work.
//!
//! Programs are often short, so a *screening* comes first: two launches of each form, with the plain form in between
//! to show whether launches are alike enough for so few to count. Longer *rounds* among the best then follow.

use serde::{Deserialize, Serialize};

/// Launches in a row that one plan gets in a round, so that a cycle of unequal launches treats all plans alike.
const STINT: usize = 8;
/// Forms between two launches of the plain one, in the screening.
const GROUP: usize = 3;
/// Launches are alike if the plain form's differ by less.
const STEADY: f32 = 1.1;
/// A plan that is this much slower than the leader is out.
const CUT: f32 = 1.1;
const FINALISTS: usize = 3;
/// What a plan must gain over an earlier one.
const MARGIN: f32 = 1.015;
/// Launches that go untimed after each stint, once little is left to gain. Timing one costs a few microseconds.
const REST: u32 = 24;
/// A contest that two runs have not settled goes on only in a run with more launches than this.
const LONG_RUN: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub form: usize,
    /// Its blocks run in the opposite order to those of the launch before.
    pub turns: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Stage {
    Screening,
    /// For all forms, where the screening could tell nothing.
    FirstRound,
    LastRound,
    Over,
}

#[derive(Serialize, Deserialize)]
pub struct Contest {
    pub leader: Plan,
    /// From the latest evidence, the plain form first.
    pub scores: Vec<(Plan, f32)>,
    stage: Stage,
    /// This stage's launches, each with its time once that is in.
    trials: Vec<(Plan, Option<f32>)>,
    #[serde(skip)]
    started: usize,
    #[serde(skip)]
    rest: u32,
    #[serde(skip)]
    is_paced: bool,
}

impl Contest {
    /// `forms` starts with the plain one. `favourite` runs until there is evidence.
    pub fn new(forms: &[usize], favourite: usize, may_turn: bool) -> Self {
        let plan = |form: usize| Plan { form, turns: may_turn };
        let groups = forms[1..].chunks(GROUP).flat_map(|group| group.iter().flat_map(|&form| [form; 2]).chain([0]));
        let trials = [0; 2].into_iter().chain(groups).filter(|_| forms.len() > 1);
        let trials: Vec<(Plan, Option<f32>)> = trials.map(|form| (plan(form), None)).collect();
        let stage = if trials.is_empty() { Stage::Over } else { Stage::Screening };
        Self { leader: plan(favourite), scores: Vec::new(), stage, trials, started: 0, rest: 0, is_paced: false }
    }

    /// From now on it must not disturb a short run.
    pub fn hold_back(&mut self) {
        (self.rest, self.is_paced) = (LONG_RUN, true);
    }

    /// The plan to launch, and the trial's number if the launch is to be timed.
    pub fn next(&mut self) -> (Plan, Option<usize>) {
        self.rest = self.rest.saturating_sub(1);
        let open = (self.started..self.trials.len()).find(|&trial| self.trials[trial].1.is_none());
        let Some(trial) = open.filter(|_| self.rest == 0) else { return (self.leader, None) };
        self.started = trial + 1;
        if self.is_paced && self.started.is_multiple_of(STINT) {
            self.rest = REST;
        }
        (self.trials[trial].0, Some(trial))
    }

    /// Whether that ended a stage.
    pub fn report(&mut self, trial: usize, time: f32) -> bool {
        self.trials[trial].1 = Some(time);
        let timed: Vec<(Plan, f32)> = self.trials.iter().map_while(|&(plan, time)| Some((plan, time?))).collect();
        let is_complete = timed.len() == self.trials.len();
        let is_telling = match self.stage {
            Stage::Screening => self.screen(&timed),
            _ if is_complete => {
                // The longest is left out, since a launch may have had to share the GPU.
                self.score(&timed, |times| times.iter().sum::<f32>() - times.iter().copied().fold(0.0, f32::max));
                true
            }
            _ => false,
        };
        if is_complete {
            self.advance(is_telling);
        }
        is_complete
    }

    pub fn is_over(&self) -> bool {
        self.stage == Stage::Over
    }

    /// Scores the forms that lie between launches of the plain one, if those are alike.
    fn screen(&mut self, timed: &[(Plan, f32)]) -> bool {
        // A form's first launch is slow, with nothing in the instruction cache.
        let plain: Vec<f32> = timed.iter().skip(1).filter(|(plan, _)| plan.form == 0).map(|&(_, time)| time).collect();
        let least = |times: &[f32]| times.iter().copied().fold(f32::MAX, f32::min);
        let alike = plain.iter().filter(|&&time| time <= least(&plain) * STEADY).count();
        // Of many, one may have been disturbed.
        let is_steady = alike >= 2 && alike + plain.len() / 4 >= plain.len();
        if is_steady && timed.last().is_some_and(|(plan, _)| plan.form == 0) {
            self.score(timed, least);
        }
        is_steady
    }

    fn score(&mut self, timed: &[(Plan, f32)], statistic: impl Fn(&[f32]) -> f32) {
        let score = |plan: Plan| statistic(&timed.iter().filter(|it| it.0 == plan).map(|it| it.1).collect::<Vec<_>>());
        self.scores = distinct(timed.iter().map(|&(plan, _)| plan)).into_iter().map(|it| (it, score(it))).collect();
        let better = |lead: (Plan, f32), other: (Plan, f32)| if other.1 * MARGIN < lead.1 { other } else { lead };
        self.leader = self.scores.iter().copied().fold(self.scores[0], better).0;
    }

    fn advance(&mut self, is_telling: bool) {
        let entrants = match self.stage {
            Stage::Screening if !is_telling => {
                self.stage = Stage::FirstRound;
                distinct(self.trials.iter().map(|&(plan, _)| plan))
            }
            Stage::Screening | Stage::FirstRound => {
                (self.stage, self.is_paced, self.rest) = (Stage::LastRound, true, self.rest.max(REST));
                let mut ranking = self.scores.clone();
                ranking.sort_by(|left, right| left.1.total_cmp(&right.1));
                let best = ranking.iter().take(FINALISTS).filter(|it| it.1 <= ranking[0].1 * CUT).map(|it| it.0);
                // The plain launch always stays, so that no passing disturbance can leave a kernel slower than it was.
                let safe = [Plan { form: 0, turns: false }, Plan { turns: false, ..self.leader }];
                distinct(safe.into_iter().chain([self.leader]).chain(best))
            }
            Stage::LastRound | Stage::Over => {
                self.stage = Stage::Over;
                Vec::new()
            }
        };
        self.trials = entrants.into_iter().flat_map(|plan| [(plan, None); STINT]).collect();
        self.started = 0;
    }
}

fn distinct(plans: impl Iterator<Item = Plan>) -> Vec<Plan> {
    let mut found = Vec::new();
    plans.for_each(|plan| found.extend((!found.contains(&plan)).then_some(plan)));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes `launches` launches, each of which costs what `cost` says of its plan and number. Returns their forms.
    fn run(contest: &mut Contest, launches: usize, cost: impl Fn(Plan, usize) -> f32) -> Vec<usize> {
        let launch = |number: usize| {
            let (plan, trial) = contest.next();
            trial.inspect(|&trial| _ = contest.report(trial, cost(plan, number)));
            plan.form
        };
        (0..launches).map(launch).collect()
    }

    fn winner(may_turn: bool, cost: impl Fn(Plan, usize) -> f32) -> Plan {
        let mut contest = Contest::new(&[0, 1, 2], 0, may_turn);
        run(&mut contest, 300, cost);
        assert!(contest.is_over());
        contest.leader
    }

    #[test]
    fn a_short_run_finds_a_good_form_and_a_later_one_only_uses_it() {
        let cost = |plan: Plan, _| [3.0, 2.0, 1.0, 9.0, 4.0, 0.5][plan.form];
        let mut contest = Contest::new(&[0, 1, 2, 3, 4, 5], 0, false);
        assert_eq!(run(&mut contest, 10, cost), [0, 0, 1, 1, 2, 2, 3, 3, 0, 4]);
        let mut later: Contest = serde_json::from_slice(&serde_json::to_vec(&contest).unwrap()).unwrap();
        later.hold_back();
        assert_eq!(run(&mut later, 90, cost), [2; 90]);
        assert!(!run(&mut later, 300, cost).contains(&3));
        assert_eq!((later.leader.form, later.is_over()), (5, true));
    }

    #[test]
    fn a_tie_goes_to_the_plainer() {
        assert_eq!(winner(true, |plan, _| [1.0, 0.99, 1.2][plan.form]), Plan { form: 0, turns: false });
    }

    #[test]
    fn turning_stays_only_if_it_gains() {
        for (factor, turns) in [(0.9, true), (1.1, false)] {
            let cost = |plan: Plan, _| [2.0, 1.0, 3.0][plan.form] * if plan.turns { factor } else { 1.0 };
            assert_eq!(winner(true, cost), Plan { form: 1, turns });
        }
    }

    #[test]
    fn unequal_launches_and_one_stall_do_not_decide() {
        let weights: [fn(usize) -> f32; 3] = [
            |launch| (1 << (launch % 4)) as f32,
            |launch| (1 + launch % 8) as f32,
            |it| if it == 5 { 1e3 } else { 1.0 },
        ];
        for weight in weights {
            assert_eq!(winner(false, |plan, launch| [2.0, 1.5, 1.0][plan.form] * weight(launch)).form, 2);
        }
    }
}
