//! Works out which threads reach each resume point together, and so what they can share there.
//!
//! A divergent branch *separates* lanes if one side can stop at a point while another goes on. Code that separated
//! lanes may reach at different times is *scattered*, up to the next point that *gathers* them all. In scattered code
//! nothing is shared across a point, a load is not uniform, and a warp operation has to wait for its lanes.

use std::collections::HashSet;

use anywarp_llvm::{Function, Module, Opcode, Value};

use super::gang::Gang;
use super::marker::Marker;
use super::points::{self, Stop};
use super::sharing;
use crate::simt::Primitive;
use crate::simt::cfg::{Cfg, PostDominators};
use crate::simt::fork::Fork;
use crate::simt::shape::{Lanes, Shape};
use crate::simt::uniformity::Uniformity;
pub use crate::targets::common::aliasing::is_invariant;

/// Which threads of the block are at a point when it resumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Block,
    /// Of each gang, all lanes or none.
    Gangs,
    /// Any lanes, but those of a gang came the same way at the same time.
    Lanes,
    Scattered,
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub block: usize,
    pub stop: Stop,
    /// Every thread that has not exited comes to this one barrier, so it resumes when nothing else can.
    pub is_held: bool,
    pub arrival: Arrival,
}

pub struct Timing<'m> {
    pub cfg: Cfg<'m>,
    pub in_gang: Uniformity<'m>,
    pub in_block: Uniformity<'m>,
    pub points: Vec<Point>,
}

/// Adds a meeting to each warp operation that needs one and a point where regions should share code, then describes all points.
pub fn analyse<'m>(module: &'m Module<'m>, kernel: Function<'m>, gang: &Gang) -> Timing<'m> {
    let mut late: HashSet<Value<'m>> = HashSet::new();
    loop {
        let cfg = Cfg::of(kernel);
        let source = |it: Value<'m>| if late.contains(&it) { Some(Shape::Varying) } else { gang.shape_of(it) };
        let in_gang = Uniformity::analyse(module, &cfg, gang.lanes, source);
        let in_block = Uniformity::analyse(module, &cfg, Lanes { width: 2, small_allocations: false }, across_block);
        let survey = Survey::new(&cfg, &in_gang, &in_block);
        let scattered = survey.scattered();

        let reads = |it: &Value<'m>| it.is(Opcode::Load) && !is_invariant(*it) || is_warp_result(*it);
        let late_before = late.len();
        if gang.width() > 1 {
            late.extend(cfg.instructions(scattered.iter().copied()).filter(reads));
        }
        let unmet = survey.unmet_collectives(&scattered);
        if !unmet.is_empty() {
            // A meeting of the whole warp may spare those after it.
            let count = unmet.iter().position(|&it| names_whole_warp(it)).map_or(unmet.len(), |last| last + 1);
            unmet[..count].iter().for_each(|&collective| points::mark_meeting(module, collective));
            late.clear();
        } else if late.len() == late_before {
            let joins = sharing::joins_to_share(&cfg);
            if joins.is_empty() {
                let points = survey.points(&scattered);
                return Timing { cfg, in_gang, in_block, points };
            }
            joins.into_iter().for_each(|join| points::mark_join(module, cfg.blocks[join]));
        }
    }
}

fn names_whole_warp(collective: Value<'_>) -> bool {
    collective.operand(0).as_signed() == Some(-1)
}

fn is_warp_result(instruction: Value<'_>) -> bool {
    matches!(Primitive::of(instruction), Some(Primitive::ActiveMask | Primitive::Ballot | Primitive::Shuffle))
}

/// Gangs run one after another, so they may disagree on any memory that can change.
fn across_block(instruction: Value<'_>) -> Option<Shape> {
    if Marker::of(instruction) == Some(Marker::Votes) {
        return Some(Shape::Linear(crate::simt::flat(instruction.ty(), 2)));
    }
    (instruction.is(Opcode::Load) && !is_invariant(instruction) || is_warp_result(instruction))
        .then_some(Shape::Varying)
}

struct Survey<'a, 'm> {
    cfg: &'a Cfg<'m>,

    stops: Vec<Option<Stop>>,
    /// The warp operations of each block.
    collectives: Vec<Vec<Value<'m>>>,
    gang_forks: Vec<Fork>,
    block_forks: Vec<Fork>,
    held: HashSet<usize>,
    gathering: HashSet<usize>,
}

impl<'a, 'm> Survey<'a, 'm> {
    fn new(cfg: &'a Cfg<'m>, in_gang: &Uniformity<'m>, in_block: &Uniformity<'m>) -> Self {
        let meetings = PostDominators::of(cfg);
        let stops: Vec<Option<Stop>> = cfg.blocks.iter().map(|&block| Stop::at(block)).collect();
        let is_collective = |it: &Value<'m>| Primitive::of(*it).is_some_and(Primitive::is_collective);
        let collectives: Vec<Vec<Value<'m>>> =
            (0..cfg.len()).map(|block| cfg.instructions([block]).filter(is_collective).collect()).collect();
        let fork = |block: usize| {
            let matters = |inside: usize| stops[inside].is_some() || !collectives[inside].is_empty();
            Fork::at(cfg, &meetings, block).filter(|fork| fork.decides(matters))
        };
        let gang_forks: Vec<Fork> = (0..cfg.len()).filter(|&block| in_gang.splits(block)).filter_map(fork).collect();
        let splits_block = |&block: &usize| in_block.splits(block) || in_gang.splits(block);
        let block_forks: Vec<Fork> = (0..cfg.len()).filter(splits_block).filter_map(fork).collect();

        // A point gets all threads unless some can choose between it and another of its kind.
        let uncontested = |stop: Stop, forks: &[Fork], is_rival: &dyn Fn(usize) -> bool| -> Vec<usize> {
            let contests: Vec<&Fork> = forks.iter().filter(|fork| fork.has_rival_sides(cfg, is_rival)).collect();
            let is_free = |block: &usize| contests.iter().all(|fork| !fork.influence.contains(block));
            (0..cfg.len()).filter(|&block| stops[block] == Some(stop)).filter(is_free).collect()
        };
        let is_barrier = |block: usize| stops[block] == Some(Stop::Barrier);
        let held: HashSet<usize> = uncontested(Stop::Barrier, &block_forks, &is_barrier).into_iter().collect();
        let names_all_lanes = |&block: &usize| names_whole_warp(collectives[block][0]);
        let synchronises = |block: usize| is_barrier(block) || !collectives[block].is_empty();
        let mut gathering = held.clone();
        // Once a gang's lanes can be at different barriers, only one that holds them brings them together again.
        let barriers = uncontested(Stop::Barrier, &gang_forks, &is_barrier);
        if barriers.len() == (0..cfg.len()).filter(|&block| is_barrier(block)).count() {
            gathering.extend(barriers);
            gathering.extend(uncontested(Stop::Meet, &gang_forks, &synchronises).into_iter().filter(names_all_lanes));
        }
        Self { cfg, stops, collectives, gang_forks, block_forks, held, gathering }
    }

    fn scattered(&self) -> HashSet<usize> {
        let gathers = |block: usize| self.gathering.contains(&block);
        let stops_some = |&block: &usize| self.stops[block].is_some() && !gathers(block);
        // A meeting that does not gather may let its lanes go in several groups.
        let meetings = (0..self.cfg.len()).filter(stops_some).filter(|&block| self.stops[block] == Some(Stop::Meet));
        let mut scattered = self.cfg.reach(meetings, gathers);
        for fork in self.gang_forks.iter().filter(|fork| fork.influence.iter().any(stops_some)) {
            let ways = fork.ways(self.cfg, gathers);
            scattered.extend((0..self.cfg.len()).filter(|&block| ways[block] > 1));
        }
        scattered
    }

    /// The warp operations whose lanes may come at different times, or by different sides of a branch.
    fn unmet_collectives(&self, scattered: &HashSet<usize>) -> Vec<Value<'m>> {
        let mut apart = scattered.clone();
        for fork in &self.gang_forks {
            let (own, has_collective) = (fork.own_blocks(self.cfg), |block: usize| !self.collectives[block].is_empty());
            if own.sides_with(has_collective) > 1 {
                apart.extend(own.all().filter(|&block| has_collective(block)));
            }
        }
        let unmet = |block: usize| &self.collectives[block][usize::from(self.stops[block] == Some(Stop::Meet))..];
        (0..self.cfg.len()).filter(|block| apart.contains(block)).flat_map(unmet).copied().collect()
    }

    fn points(&self, scattered: &HashSet<usize>) -> Vec<Point> {
        let describe = |block: usize| {
            let is_under = |forks: &[Fork]| forks.iter().any(|fork| fork.influence.contains(&block));
            let is_held = self.held.contains(&block);
            let arrival = match block {
                _ if scattered.contains(&block) => Arrival::Scattered,
                _ if is_under(&self.gang_forks) => Arrival::Lanes,
                _ if is_held && !is_under(&self.block_forks) => Arrival::Block,
                _ => Arrival::Gangs,
            };
            Some(Point { block, stop: self.stops[block]?, is_held, arrival })
        };
        (0..self.cfg.len()).filter_map(describe).collect()
    }
}
