//! A branch that threads may disagree on, and what lies on its sides.

use std::collections::HashSet;

use super::Primitive;
use super::cfg::{Cfg, PostDominators};

pub struct Fork {
    pub block: usize,
    /// The successors that do not end the whole kernel.
    pub sides: Vec<usize>,
    /// The blocks whose running depends on the side taken.
    pub influence: HashSet<usize>,
    meeting: Option<usize>,
}

impl Fork {
    /// `None` if `block` leaves no choice.
    pub fn at(cfg: &Cfg<'_>, meetings: &PostDominators, block: usize) -> Option<Self> {
        let (sides, meeting) = (meetings.sides(cfg, block), meetings.meeting(block));
        (sides.len() > 1).then(|| Self { block, sides, influence: meetings.influence(cfg, block), meeting })
    }

    pub fn decides(&self, wanted: impl Fn(usize) -> bool) -> bool {
        self.influence.iter().any(|&block| wanted(block))
    }

    /// How many sides lead to each block without passing one that `stops` them.
    pub fn ways(&self, cfg: &Cfg<'_>, stops: impl Fn(usize) -> bool) -> Vec<u32> {
        let mut ways = vec![0; cfg.len()];
        self.sides.iter().flat_map(|&side| cfg.reach([side], &stops)).for_each(|block| ways[block] += 1);
        ways
    }

    /// Whether more than one side leads to a block for which `wanted` holds.
    pub fn has_rival_sides(&self, cfg: &Cfg<'_>, wanted: impl Fn(usize) -> bool) -> bool {
        self.sides.iter().filter(|&&side| cfg.reach([side], |_| false).into_iter().any(&wanted)).count() > 1
    }

    pub fn own_blocks(&self, cfg: &Cfg<'_>) -> OwnBlocks {
        let has_left = |block: usize| Some(block) == self.meeting || block <= self.block;
        let ways = self.ways(cfg, has_left);
        let own = |&side: &usize| cfg.reach([side], has_left).into_iter().filter(|&block| ways[block] == 1).collect();
        OwnBlocks(self.sides.iter().map(own).collect())
    }
}

/// For each side of a fork, the blocks that only it leads to, before the sides meet or a loop repeats.
pub struct OwnBlocks(Vec<Vec<usize>>);

impl OwnBlocks {
    pub fn all(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flatten().copied()
    }

    pub fn sides_with(&self, wanted: impl Fn(usize) -> bool) -> usize {
        self.0.iter().filter(|own| own.iter().any(|&block| wanted(block))).count()
    }

    /// Whether one side's warp operation may be waiting for the other's, or for its lanes to act and return.
    pub fn part_at_collective(&self, cfg: &Cfg<'_>, acts: impl Fn(usize) -> bool) -> bool {
        let calls = |block: usize| cfg.instructions([block]).filter_map(|it| Some((Primitive::of(it)?, it)));
        let has_collective = |block: usize| calls(block).any(|(primitive, _)| primitive.is_collective());
        let syncs_whole_warp = |block: usize| {
            calls(block)
                .any(|(primitive, it)| primitive == Primitive::WarpSync && it.operand(0).as_signed() == Some(-1))
        };
        self.sides_with(has_collective) > 1 || self.sides_with(syncs_whole_warp) > 0 && self.sides_with(acts) > 1
    }
}
