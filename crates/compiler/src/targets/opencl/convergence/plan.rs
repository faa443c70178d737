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
use crate::simt::fork::Fork;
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

impl Draft {
    fn of(fork: &Fork, kind: Kind) -> Self {
        Self { blocks: fork.influence.iter().copied().chain([fork.block]).collect(), kind }
    }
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
    let (forks, agreed) = survey.branches(module);
    let in_warp = has_whole_rows.then(|| across_warp(module, &cfg));
    let has_point = |block: usize| survey.points[block].is_some();
    let draft = |fork: &Fork| survey.draft(fork, in_warp.as_ref().is_none_or(|it| it.splits(fork.block)));
    let mut drafts: Vec<Draft> = forks.iter().filter(|fork| fork.decides(has_point)).map(draft).collect();
    drafts.extend(survey.waits(&drafts));

    // Threads return, or reach what cannot be reached, outside any region.
    let goes_on = |block: usize| !cfg.successors[block].is_empty();
    // The block enters a region as one, so a fork that decides on it is part of it.
    let flattened = agreed.iter().filter(|_| needs_flat_barriers);
    let mut others: Vec<(&Fork, Kind)> =
        forks.iter().map(|fork| (fork, Kind::Divergent)).chain(flattened.map(|it| (it, Kind::Uniform))).collect();
    loop {
        let swept: HashSet<usize> =
            drafts.iter().flat_map(|draft| draft.blocks.iter().copied()).filter(|&it| goes_on(it)).collect();
        let decides = |(fork, kind): &mut (&Fork, Kind)| {
            // A loop may stay as it is, unless its test lies in a region and would so become an exit from the middle.
            let may_stay = *kind == Kind::Uniform && survey.only_repeats(fork) && !swept.contains(&fork.block);
            !may_stay && fork.decides(|block| has_point(block) || swept.contains(&block))
        };
        let added: Vec<Draft> = others.extract_if(.., decides).map(|(fork, kind)| Draft::of(fork, kind)).collect();
        if added.is_empty() {
            break;
        }
        drafts.extend(added);
    }
    let finish = |draft: Draft| Region { steps: survey.steps(&Vec::from_iter(draft.blocks), None), kind: draft.kind };
    drafts.iter_mut().for_each(|draft| draft.blocks.retain(|&block| goes_on(block)));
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

    fn decides_barrier(&self, fork: &Fork) -> bool {
        fork.decides(|block| self.is(block, Point::Barrier))
    }

    /// The branches that threads may disagree on, and the others.
    fn branches(&self, module: &Module<'_>) -> (Vec<Fork>, Vec<Fork>) {
        let (wary, trusting) = (across_block(module, self.cfg, false), across_block(module, self.cfg, true));
        // A program that takes a barrier on the strength of a read has made sure that its threads read the same. That
        // does not go for a plain early return, which is right either way.
        let splits = |fork: &Fork| {
            let is_early_return = || !fork.influence.contains(&fork.block) && !self.has_busy_sides(fork);
            trusting.splits(fork.block) || wary.splits(fork.block) && (!self.decides_barrier(fork) || is_early_return())
        };
        (0..self.cfg.len()).filter_map(|block| Fork::at(self.cfg, &self.meetings, block)).partition(splits)
    }

    /// The region of a fork that decides on a point.
    fn draft(&self, fork: &Fork, splits_warps: bool) -> Draft {
        if self.decides_barrier(fork) && self.contests_barrier(fork) {
            // Barriers pair up by their number, not their place, so all later ones are in doubt.
            return Draft { blocks: self.cfg.reach([fork.block], |_| false).into_iter().collect(), kind: Kind::Rounds };
        }
        let acts = |block: usize| self.has_effect[block];
        let waits = splits_warps && fork.own_blocks(self.cfg).part_at_collective(self.cfg, acts);
        Draft::of(fork, if waits { Kind::Rounds } else { Kind::Divergent })
    }

    /// What follows a waiting loop may end another thread's wait, up to a barrier that the block reaches as one.
    fn waits(&self, forks: &[Draft]) -> Vec<Draft> {
        let is_sure =
            |block: usize| self.is(block, Point::Barrier) && forks.iter().all(|it| !it.blocks.contains(&block));
        let turns = (0..self.cfg.len()).filter(|&block| self.is(block, Point::Turn));
        turns
            .map(|turn| Draft { blocks: self.cfg.reach([turn], is_sure).into_iter().collect(), kind: Kind::Rounds })
            .collect()
    }

    /// Whether it is the test at the end of a loop that has no other exit.
    fn only_repeats(&self, branch: &Fork) -> bool {
        let header = branch.sides[0];
        header <= branch.block && self.cfg.exits(header).len() == 1 && self.cfg.predecessors[header].len() == 2
    }

    /// Whether threads do more than return on two of its sides.
    fn has_busy_sides(&self, fork: &Fork) -> bool {
        fork.has_rival_sides(self.cfg, |block| self.has_effect[block])
    }

    /// Whether a thread may be at another barrier, or have work left, when the sweep comes to the next barrier.
    fn contests_barrier(&self, fork: &Fork) -> bool {
        if !self.has_busy_sides(fork) {
            return false;
        }
        let (cfg, is_barrier) = (self.cfg, |block: usize| self.is(block, Point::Barrier));
        let onward = |block: usize| if is_barrier(block) { Vec::new() } else { cfg.successors[block].clone() };
        let ahead = closure(fork.sides.iter().copied(), onward);
        let &[barrier] = ahead.iter().copied().filter(|&block| is_barrier(block)).collect::<Vec<_>>().as_slice() else {
            return true;
        };
        let earlier = |block: usize| cfg.predecessors[block].iter().copied().filter(|&from| from < block).collect();
        let leads_there = closure([barrier], earlier);
        // Coming back to the top of a loop around the barrier, a thread would find it in another iteration.
        let skips = |block: &usize| cfg.nest(barrier).contains(block) && cfg.nest(fork.block).contains(block);
        ahead.iter().any(|block| skips(block) || self.has_effect[*block] && !leads_there.contains(block))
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
