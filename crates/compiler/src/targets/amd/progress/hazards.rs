//! Finds where lock step would hang a kernel or change its meaning, and the regions whose lanes must take turns.
//!
//! A wave runs one side of a divergent branch to where the sides meet, and then the other. That goes wrong if the first
//! side waits for the second: in a loop, at a barrier, or at a warp operation. Most kernels have no such place.
//!
//! Needs: loops in simplified and LCSSA form, and each barrier in a block of its own.

use std::collections::{BTreeSet, HashSet};

use anywarp_llvm::{AttributePlace, Function, Opcode, Value};

use crate::simt::Primitive;
use crate::simt::cfg::{Cfg, PostDominators, closure};
use crate::simt::fork::Fork;
use crate::simt::waiting::waiting_loops;
use crate::targets::amd::PRIVATE_SPACE;
use crate::targets::common::calls;

/// Blocks that lanes enter together, and leave together at a barrier or at the function's end.
pub struct Region<'m> {
    pub blocks: BTreeSet<usize>,
    /// The headers of its waiting loops.
    pub waits: Vec<usize>,
    pub barriers: Vec<Value<'m>>,
    /// The warp operations whose lanes may arrive apart.
    pub meetings: Vec<Value<'m>>,
}

pub struct Hazards<'a, 'm> {
    cfg: &'a Cfg<'m>,
    /// The branches at which the lanes of a wave may part.
    forks: Vec<Fork>,
    /// The blocks of those at which lanes of one warp may part too.
    splitting_warps: HashSet<usize>,
    waits: Vec<usize>,
    /// The barriers that a wave reaches whole, and at which regions end.
    gathering: HashSet<usize>,
}

impl<'a, 'm> Hazards<'a, 'm> {
    /// The closures say whether the lanes of a wave, and of a warp, may leave a block by different edges.
    pub fn of(cfg: &'a Cfg<'m>, splits_waves: impl Fn(usize) -> bool, splits_warps: impl Fn(usize) -> bool) -> Self {
        let (meetings, waits) = (PostDominators::of(cfg), waiting_loops(cfg));
        let acts = |block: &usize| waits.contains(block) || cfg.instructions([*block]).any(concerns_others);
        let leading_to_action = closure((0..cfg.len()).filter(acts), |block| cfg.predecessors[block].clone());
        let fork = |block: usize| {
            let mut fork = Fork::at(cfg, &meetings, block)?;
            // Lanes that only return hold nobody up.
            fork.sides.retain(|side| leading_to_action.contains(side));
            (fork.sides.len() > 1).then_some(fork)
        };
        let forks: Vec<Fork> = (0..cfg.len()).filter(|&block| splits_waves(block)).filter_map(fork).collect();
        let splitting_warps = forks.iter().map(|fork| fork.block).filter(|&block| splits_warps(block)).collect();
        let mut hazards = Self { cfg, forks, splitting_warps, waits, gathering: HashSet::new() };
        // Once lanes can be at different barriers, any barrier may be matched with any other.
        if !hazards.forks.iter().any(|fork| hazards.parts_at_barrier(fork)) {
            hazards.gathering = (0..cfg.len()).filter(|&block| hazards.has(block, is_barrier)).collect();
        }
        hazards
    }

    pub fn regions(&self) -> Vec<Region<'m>> {
        let is_hazard =
            |fork: &&Fork| self.parts_at_barrier(fork) || self.parts_at_collective(fork) || self.strands_writer(fork);
        let mut blocks: BTreeSet<usize> = self.forks.iter().filter(is_hazard).flat_map(|it| self.extent(it)).collect();
        // Lanes must enter together, so a region starts ahead of all that may have parted them.
        while let Some(fork) = self
            .forks
            .iter()
            .find(|fork| !blocks.contains(&fork.block) && fork.influence.iter().any(|block| blocks.contains(block)))
        {
            blocks.extend(self.extent(fork));
        }
        let mut regions = Vec::new();
        while let Some(&first) = blocks.first() {
            let neighbours = |block: usize| {
                let all = self.cfg.successors[block].iter().chain(&self.cfg.predecessors[block]);
                all.copied().filter(|next| blocks.contains(next)).collect()
            };
            let connected: BTreeSet<usize> = closure([first], neighbours).into_iter().collect();
            blocks = &blocks - &connected;
            regions.push(self.describe(connected));
        }
        regions
    }

    fn has(&self, block: usize, wanted: fn(Value<'m>) -> bool) -> bool {
        self.cfg.instructions([block]).any(wanted)
    }

    /// All that the lanes which part at `fork` may run before a barrier gathers them.
    fn extent(&self, fork: &Fork) -> HashSet<usize> {
        self.cfg.reach([fork.block], |block| self.gathering.contains(&block))
    }

    fn parts_at_barrier(&self, fork: &Fork) -> bool {
        fork.influence.iter().any(|&block| self.has(block, is_barrier))
    }

    fn parts_at_collective(&self, fork: &Fork) -> bool {
        self.splitting_warps.contains(&fork.block)
            && fork.own_blocks(self.cfg).part_at_collective(self.cfg, |block| self.has(block, concerns_others))
    }

    /// Whether some lanes may spin while others, which are held up outside the loop, have something to write.
    fn strands_writer(&self, fork: &Fork) -> bool {
        self.waits.iter().filter(|header| fork.influence.contains(header)).any(|&header| {
            let body = self.cfg.body(header);
            self.extent(fork).into_iter().any(|block| !body.contains(&block) && self.has(block, concerns_others))
        })
    }

    fn describe(&self, blocks: BTreeSet<usize>) -> Region<'m> {
        let waits: Vec<usize> = self.waits.iter().copied().filter(|header| blocks.contains(header)).collect();
        let barriers: Vec<Value<'m>> =
            self.cfg.instructions(blocks.iter().copied()).filter(|&it| is_barrier(it)).collect();
        // A warp is scattered from any branch at which some of its lanes can stop while others go on.
        let mut scattered: BTreeSet<usize> = BTreeSet::new();
        loop {
            let stops = |block: &usize| {
                waits.contains(block)
                    || self.has(*block, is_barrier)
                    || scattered.contains(block) && self.has(*block, is_collective)
            };
            let scatters = |fork: &&Fork| {
                blocks.contains(&fork.block)
                    && (self.splitting_warps.contains(&fork.block) && fork.influence.iter().any(stops)
                        || self.parts_at_collective(fork))
            };
            let wider: BTreeSet<usize> = self.forks.iter().filter(scatters).flat_map(|it| self.extent(it)).collect();
            if wider.len() == scattered.len() {
                let meetings = self.cfg.instructions(scattered).filter(|&it| is_collective(it)).collect();
                return Region { blocks, waits, barriers, meetings };
            }
            scattered = wider;
        }
    }
}

fn is_barrier(instruction: Value<'_>) -> bool {
    Primitive::of(instruction) == Some(Primitive::Barrier)
}

fn is_collective(instruction: Value<'_>) -> bool {
    Primitive::of(instruction).is_some_and(Primitive::is_collective)
}

/// Whether another thread could be waiting for this one to get past `instruction`.
fn concerns_others(instruction: Value<'_>) -> bool {
    let is_shared = |address: Value<'_>| address.ty().address_space() != Some(PRIVATE_SPACE);
    let intrinsic = instruction.callee().and_then(|callee| callee.intrinsic_name());
    match instruction.address() {
        Some(address) => !instruction.is(Opcode::Load) && is_shared(address),
        None if intrinsic.is_some_and(|name| name.starts_with("llvm.mem")) => is_shared(instruction.operand(0)),
        None => {
            is_barrier(instruction)
                || is_collective(instruction)
                || calls::defined_callee(instruction).is_some_and(uses_memory)
        }
    }
}

fn uses_memory(function: Function<'_>) -> bool {
    function.attribute(AttributePlace::Function, "memory").and_then(|memory| memory.as_integer()) != Some(0)
}
