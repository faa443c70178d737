//! What differs between the members of a merged thread.

use std::collections::{HashMap, HashSet};

use anywarp_image::ptx_abi::Merging;
use anywarp_llvm::{Block, Function, Opcode, Value};

use super::members::{BLOCK_INDEX, THREAD_INDEX};
use crate::simt::cfg::{Cfg, PostDominators};
use crate::targets::common::relocation;
use crate::targets::gpu::SHARED_SPACE;
use crate::targets::gpu::effects::Effect;

pub struct Variance<'m> {
    varying: HashSet<Value<'m>>,
    /// The forks, by the block that each ends.
    forks: HashMap<Block<'m>, Fork<'m>>,
    instructions: usize,
}

/// A branch that members may take differently. Each then runs the region alone, and they meet again at the join.
pub struct Fork<'m> {
    pub region: Vec<Block<'m>>,
    /// `None` is the kernel's end.
    pub join: Option<Block<'m>>,
    /// Whether it is worth staying together when all agree.
    pub usually_agrees: bool,
}

impl<'m> Variance<'m> {
    /// Fails with the reason why the kernel cannot be merged in this way.
    pub fn of(kernel: Function<'m>, merging: Merging) -> Result<Self, &'static str> {
        let counts = [
            (BLOCK_INDEX, merging.blocks),
            (THREAD_INDEX[0], merging.threads[0]),
            (THREAD_INDEX[1], merging.threads[1]),
        ];
        let is_merged_index = |name: &str| counts.iter().any(|&(index, count)| index == name && count > 1);
        let cfg = Cfg::of(kernel);
        let meetings = PostDominators::of(&cfg);
        let instructions = kernel.instructions();
        let mut pending = Vec::new();
        for &instruction in &instructions {
            let varies = match Effect::of(instruction) {
                _ if merging == Merging::NONE => false,
                Effect::Unknown => return Err("it has a call or PTX whose effect is unknown"),
                Effect::Exchange if merging.threads != [1, 1] => return Err("threads work together within warps"),
                Effect::Update | Effect::HiddenAccess | Effect::Signal | Effect::Exchange => true,
                Effect::None | Effect::Write | Effect::Barrier => {
                    instruction.is(Opcode::Alloca)
                        || instruction.callee().is_some_and(|callee| is_merged_index(&callee.name()))
                        || merging.blocks > 1 && instruction.operands().any(names_shared_memory)
                }
            };
            pending.extend(varies.then_some(instruction));
        }
        let mut variance = Self { varying: HashSet::new(), forks: HashMap::new(), instructions: instructions.len() };
        while let Some(value) = pending.pop() {
            if !variance.varying.insert(value) {
                continue;
            }
            pending.extend(value.users());
            if value.is_terminator() {
                let block = block_of(value);
                let join = cfg.number(block).and_then(|block| meetings.meeting(block));
                let fork = Fork::at(block, join.map(|join| cfg.blocks[join]))?;
                pending.extend(fork.results());
                variance.forks.insert(block, fork);
            }
        }
        for (block, fork) in &mut variance.forks {
            let branch = block.terminator().expect("a fork is a terminator");
            let is_loop_exit = fork.region.contains(block);
            fork.usually_agrees =
                branch.is(Opcode::Br) && (is_loop_exit || !depends_on_data(branch, &variance.varying));
        }
        Ok(variance)
    }

    pub fn varies(&self, value: Value<'m>) -> bool {
        self.varying.contains(&value)
    }

    pub fn fork(&self, block: Block<'m>) -> Option<&Fork<'m>> {
        self.forks.get(&block)
    }

    /// Whether members may leave a loop at different times.
    pub fn has_uneven_loop(&self) -> bool {
        self.forks.iter().any(|(block, fork)| fork.region.contains(block))
    }

    /// An upper bound on the instructions that each member adds.
    pub fn size(&self) -> usize {
        let regions = self.forks.values().flat_map(|fork| &fork.region);
        self.instructions + regions.map(|block| block.instructions().len()).sum::<usize>()
    }
}

impl<'m> Fork<'m> {
    fn at(block: Block<'m>, join: Option<Block<'m>>) -> Result<Self, &'static str> {
        let region = reachable(&block.successors(), join);
        if region.iter().flat_map(|block| block.instructions()).any(|it| Effect::of(it) >= Effect::Barrier) {
            return Err("not all of the merged threads may reach a barrier or a warp operation");
        }
        Ok(Self { region, join, usually_agrees: false })
    }

    /// The values that depend on the way that a member took through the region.
    fn results(&self) -> Vec<Value<'m>> {
        let Some(join) = self.join else { return Vec::new() };
        let mut results = join.phis();
        for &block in &self.region {
            let later: HashSet<Block<'m>> = reachable(&[join], Some(block)).into_iter().collect();
            let outlives = |value: &Value<'m>| blocks_of_uses(*value).any(|user| later.contains(&user));
            results.extend(block.instructions().into_iter().filter(outlives));
        }
        results
    }
}

pub fn block_of(instruction: Value<'_>) -> Block<'_> {
    instruction.block().expect("the instruction is in a block")
}

/// A phi uses a value at the end of the block that it comes from.
pub fn blocks_of_uses(value: Value<'_>) -> impl Iterator<Item = Block<'_>> {
    value.users().into_iter().flat_map(move |user| match user.is(Opcode::Phi) {
        true => user.incoming().into_iter().filter(|(incoming, _)| *incoming == value).map(|(_, from)| from).collect(),
        false => vec![block_of(user)],
    })
}

pub fn names_shared_memory(value: Value<'_>) -> bool {
    relocation::names(value, &|global| global.address_space() == SHARED_SPACE)
}

/// Guards on indices come out alike in nearly all neighbours. Tests of what each has loaded do not.
fn depends_on_data<'m>(branch: Value<'m>, varying: &HashSet<Value<'m>>) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![branch]);
    while let Some(value) = pending.pop() {
        if value.is(Opcode::Load) {
            return true;
        }
        pending.extend(value.operands().filter(|operand| varying.contains(operand) && seen.insert(*operand)));
    }
    false
}

fn reachable<'m>(starts: &[Block<'m>], avoided: Option<Block<'m>>) -> Vec<Block<'m>> {
    let (mut found, mut pending) = (Vec::new(), starts.to_vec());
    let mut seen: HashSet<Block<'m>> = avoided.into_iter().collect();
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            found.push(block);
            pending.extend(block.successors());
        }
    }
    found
}
