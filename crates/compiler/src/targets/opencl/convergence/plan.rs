//! Finds the regions that the block must go through together.
//!
//! A *fork* is a branch that threads may disagree on. One that decides whether a point is reached makes a region of
//! itself and all that it decides. Sweeping that once in program order is right if threads that part never need each
//! other again before they rejoin. If they may, the region takes *rounds*, and goes on until the block is sure to meet.

use std::collections::{BTreeSet, HashSet};

use anywarp_image::WARP_SIZE;
use anywarp_llvm::{Block, Function, Module, Opcode, Value};

use super::Point;
use crate::simt::cfg::{Cfg, PostDominators, closure};
use crate::simt::shape::{Lanes, Linear, Shape};
use crate::simt::uniformity::Uniformity;
use crate::simt::{Axis, Primitive, flat};
use crate::targets::common::aliasing::is_invariant;
use crate::targets::opencl::interface;

/// In rising order of cost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// All threads go the same way. It is swept only so that no barrier lies under a branch.
    Uniform,
    Divergent,
    Rounds,
}

pub struct Region<'m> {
    pub steps: Vec<Step<'m>>,
    pub kind: Kind,
}

/// The blocks of a region, in program order.
pub enum Step<'m> {
    Block(Block<'m>),
    /// A block that holds nothing but this call.
    Point(Block<'m>, Value<'m>),
    /// A loop with a point in it. The first step is its header.
    Loop(Vec<Step<'m>>),
}

struct Draft {
    blocks: BTreeSet<usize>,
    kind: Kind,
}

struct Survey<'a, 'm> {
    cfg: &'a Cfg<'m>,
    meetings: PostDominators,
    points: Vec<Option<(Point, Value<'m>)>>,
    /// Whether each block does something that another thread can see.
    has_effect: Vec<bool>,
}

pub fn regions<'m>(
    module: &'m Module<'m>,
    kernel: Function<'m>,
    has_whole_rows: bool,
    needs_flat_barriers: bool,
) -> Vec<Region<'m>> {
    let cfg = Cfg::of(kernel);
    let points: Vec<Option<(Point, Value<'m>)>> =
        (0..cfg.len()).map(|block| cfg.instructions([block]).find_map(|it| Some((Point::of(it)?, it)))).collect();
    if points.iter().all(Option::is_none) {
        return Vec::new();
    }
    let has_effect = (0..cfg.len()).map(|block| cfg.instructions([block]).any(has_effect)).collect();
    let survey = Survey { cfg: &cfg, meetings: PostDominators::of(&cfg), points, has_effect };
    let mut drafts = survey.forks(module, has_whole_rows);
    drafts.extend(survey.waits(&drafts));
    if needs_flat_barriers {
        drafts.extend(survey.branches_over_points());
    }
    let finish = |draft: Draft| {
        let blocks: Vec<usize> = draft.blocks.into_iter().filter(|&block| !cfg.successors[block].is_empty()).collect();
        Region { steps: survey.steps(&blocks, None), kind: draft.kind }
    };
    merged(drafts).into_iter().map(finish).collect()
}

fn has_effect(instruction: Value<'_>) -> bool {
    let is_local = |address: Value<'_>| crate::simt::address::roots(address).iter().all(|root| root.is(Opcode::Alloca));
    match instruction.address() {
        Some(address) => !instruction.is(Opcode::Load) && !is_local(address),
        None => Point::of(instruction).is_some(),
    }
}

fn merged(drafts: Vec<Draft>) -> Vec<Draft> {
    let mut result: Vec<Draft> = Vec::new();
    for mut draft in drafts {
        let (apart, overlapping) = result.into_iter().partition(|other| other.blocks.is_disjoint(&draft.blocks));
        result = apart;
        for other in overlapping as Vec<Draft> {
            draft.blocks.extend(other.blocks);
            draft.kind = draft.kind.max(other.kind);
        }
        result.push(draft);
    }
    result
}

/// Which branches the whole block agrees on. Unless `trusts_loads`, memory may change between two threads' reads.
fn across_block<'m>(module: &Module<'_>, cfg: &Cfg<'m>, trusts_loads: bool) -> Uniformity<'m> {
    Uniformity::analyse(module, cfg, Lanes { width: 2, small_allocations: false }, |it| match Primitive::of(it) {
        Some(Primitive::BarrierCount) => Some(Shape::Linear(flat(it.ty(), 2))),
        Some(Primitive::Shuffle | Primitive::Ballot | Primitive::ActiveMask) => Some(Shape::Varying),
        _ if it.is(Opcode::Load) && !trusts_loads && !is_invariant(it) => Some(Shape::Varying),
        _ => interface::name_read_by(it).map(|_| Shape::Linear(flat(it.ty(), 2))),
    })
}

/// Which branches each warp agrees on, in a block whose rows are whole warps.
fn across_warp<'m>(module: &Module<'_>, cfg: &Cfg<'m>) -> Uniformity<'m> {
    let width = WARP_SIZE as usize;
    Uniformity::analyse(module, cfg, Lanes { width, small_allocations: false }, |it| match Primitive::of(it) {
        Some(Primitive::ThreadIndex(Axis::X)) => Some(Shape::Linear(Linear::new(32, width, 5, 0..width as i64))),
        Some(Primitive::ThreadIndex(_) | Primitive::BarrierCount) => Some(Shape::Linear(flat(it.ty(), width))),
        _ => interface::name_read_by(it).map(|_| Shape::Linear(flat(it.ty(), width))),
    })
}

impl<'m> Survey<'_, 'm> {
    fn is(&self, block: usize, point: Point) -> bool {
        self.points[block].is_some_and(|(kind, _)| kind == point)
    }

    fn forks(&self, module: &Module<'_>, has_whole_rows: bool) -> Vec<Draft> {
        let cfg = self.cfg;
        let (wary, trusting) = (across_block(module, cfg, false), across_block(module, cfg, true));
        let in_warp = has_whole_rows.then(|| across_warp(module, cfg));
        let splits_warp = |fork: usize| in_warp.as_ref().is_none_or(|it| it.splits(fork));
        let mut forks: Vec<(usize, HashSet<usize>)> = (0..cfg.len())
            .filter(|&block| wary.splits(block) && self.meetings.sides(cfg, block).len() > 1)
            .map(|fork| (fork, self.meetings.influence(cfg, fork)))
            .collect();
        // A program that takes a barrier on the strength of a read has made sure that its threads read the same. That
        // does not go for a plain early return, which is right either way.
        forks.retain(|(fork, decided)| {
            let has_barrier = decided.iter().any(|&block| self.is(block, Point::Barrier));
            trusting.splits(*fork) || !has_barrier || !decided.contains(fork) && self.busy_sides(*fork) < 2
        });
        let draft = |(fork, decided): &(usize, HashSet<usize>)| {
            if decided.iter().any(|&block| self.is(block, Point::Barrier)) && self.contests_barrier(*fork) {
                // Barriers pair up by their number, not their place, so all later ones are in doubt.
                return Draft { blocks: cfg.reach([*fork], |_| false).into_iter().collect(), kind: Kind::Rounds };
            }
            let kind =
                if splits_warp(*fork) && self.contests_collective(*fork) { Kind::Rounds } else { Kind::Divergent };
            Draft { blocks: decided.iter().copied().chain([*fork]).collect(), kind }
        };
        forks
            .iter()
            .filter(|(_, decided)| decided.iter().any(|&block| self.points[block].is_some()))
            .map(draft)
            .collect()
    }

    /// What follows a waiting loop may be what ends another thread's wait, up to a barrier that the block reaches as one.
    fn waits(&self, forks: &[Draft]) -> Vec<Draft> {
        let is_sure =
            |block: usize| self.is(block, Point::Barrier) && forks.iter().all(|it| !it.blocks.contains(&block));
        let turns = (0..self.cfg.len()).filter(|&block| self.is(block, Point::Turn));
        turns
            .map(|turn| Draft { blocks: self.cfg.reach([turn], is_sure).into_iter().collect(), kind: Kind::Rounds })
            .collect()
    }

    /// Every branch that decides whether a point is reached, but for the test at the end of a loop with no other exit.
    fn branches_over_points(&self) -> Vec<Draft> {
        let cfg = self.cfg;
        let only_repeats = |branch: usize| {
            let header = cfg.successors[branch][0];
            header <= branch && cfg.exits(header).len() == 1 && cfg.predecessors[header].len() == 2
        };
        let branches =
            (0..cfg.len()).filter(|&block| self.meetings.sides(cfg, block).len() > 1 && !only_repeats(block));
        let draft = |branch: usize| {
            let decided = self.meetings.influence(cfg, branch);
            let has_point = decided.iter().any(|&block| self.points[block].is_some());
            has_point.then(|| Draft { blocks: decided.into_iter().chain([branch]).collect(), kind: Kind::Uniform })
        };
        branches.filter_map(draft).collect()
    }

    /// The sides of a fork on which a thread does more than return.
    fn busy_sides(&self, fork: usize) -> usize {
        let is_busy = |side: &usize| self.cfg.reach([*side], |_| false).into_iter().any(|block| self.has_effect[block]);
        self.meetings.sides(self.cfg, fork).into_iter().filter(is_busy).count()
    }

    /// Whether a thread may be at another barrier, or have work left, when the sweep comes to the next barrier.
    fn contests_barrier(&self, fork: usize) -> bool {
        if self.busy_sides(fork) < 2 {
            return false;
        }
        let (cfg, is_barrier) = (self.cfg, |block: usize| self.is(block, Point::Barrier));
        let onward = |block: usize| if is_barrier(block) { Vec::new() } else { cfg.successors[block].clone() };
        let ahead = closure(self.meetings.sides(cfg, fork), onward);
        let &[barrier] = ahead.iter().copied().filter(|&block| is_barrier(block)).collect::<Vec<_>>().as_slice() else {
            return true;
        };
        let earlier = |block: usize| cfg.predecessors[block].iter().copied().filter(|&from| from < block).collect();
        let leads_there = closure([barrier], earlier);
        // Coming back to the top of a loop around the barrier, a thread would find it in another iteration.
        let skips = |block: &usize| cfg.nest(barrier).contains(block) && cfg.nest(fork).contains(block);
        ahead.iter().any(|block| skips(block) || self.has_effect[*block] && !leads_there.contains(block))
    }

    /// Whether two sides have warp operations of their own, which may name each other's lanes.
    fn contests_collective(&self, fork: usize) -> bool {
        let has_left = |block: usize| Some(block) == self.meetings.meeting(fork) || block <= fork;
        let sides: Vec<HashSet<usize>> =
            self.meetings.sides(self.cfg, fork).into_iter().map(|side| self.cfg.reach([side], has_left)).collect();
        let is_own = |block: &usize| sides.iter().filter(|side| side.contains(block)).count() == 1;
        let has_own =
            |side: &&HashSet<usize>| side.iter().any(|block| self.is(*block, Point::Collective) && is_own(block));
        sides.iter().filter(has_own).count() > 1
    }

    /// `blocks` are in rising order, and are the part of the loop of `own_header` that lies in the region.
    fn steps(&self, mut blocks: &[usize], own_header: Option<usize>) -> Vec<Step<'m>> {
        let mut steps = Vec::new();
        while let Some(&block) = blocks.first() {
            let is_inner_header = self.cfg.is_header(block) && own_header != Some(block);
            let end = if is_inner_header { self.cfg.body(block).end } else { block };
            let body = &blocks[..blocks.partition_point(|&other| other < end)];
            let is_loop = body.iter().any(|&inside| self.points[inside].is_some());
            steps.push(match self.points[block] {
                _ if is_loop => Step::Loop(self.steps(body, Some(block))),
                Some((_, call)) => Step::Point(self.cfg.blocks[block], call),
                None => Step::Block(self.cfg.blocks[block]),
            });
            blocks = &blocks[if is_loop { body.len() } else { 1 }..];
        }
        steps
    }
}
