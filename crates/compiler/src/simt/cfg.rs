//! A snapshot of a function's control flow, with dominators and loops.
//!
//! Needs: reducible control flow. Blocks are numbered so that every edge but a loop's back edge rises, and so that each
//! loop is a range of numbers that starts with its header. Unreachable blocks are left out.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::ops::Range;

use anywarp_llvm::{Block, Function, Opcode, Value};

pub struct Cfg<'m> {
    pub blocks: Vec<Block<'m>>,
    /// Without repeats.
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    /// Each block's immediate dominator. The entry names itself.
    pub dominator: Vec<usize>,
    numbers: HashMap<Block<'m>, usize>,
    /// The headers of the loops around each block, outermost first.
    nests: Vec<Vec<usize>>,
}

impl<'m> Cfg<'m> {
    pub fn of(function: Function<'m>) -> Self {
        let draft = Self::in_order(reverse_postorder(function.entry(), Block::successors));
        let mut order: Vec<usize> = (0..draft.len()).collect();
        order.sort_by_cached_key(|&block| [draft.nests[block].as_slice(), &[block]].concat());
        Self::in_order(order.into_iter().map(|block| draft.blocks[block]).collect())
    }

    fn in_order(blocks: Vec<Block<'m>>) -> Self {
        let numbers: HashMap<Block<'m>, usize> = blocks.iter().copied().zip(0..).collect();
        let distinct_successors = |block: &Block<'m>| {
            let mut successors: Vec<usize> = block.successors().iter().map(|next| numbers[next]).collect();
            successors.sort_unstable();
            successors.dedup();
            successors
        };
        let successors: Vec<Vec<usize>> = blocks.iter().map(distinct_successors).collect();
        let predecessors = reversed(&successors);
        let mut nests = vec![Vec::new(); blocks.len()];
        for header in 0..blocks.len() {
            let latches = predecessors[header].iter().copied().filter(|&from| from >= header);
            let body = closure(latches, |block| if block == header { Vec::new() } else { predecessors[block].clone() });
            body.into_iter().for_each(|block| nests[block].push(header));
        }
        Self { dominator: immediate_dominators(&predecessors), blocks, successors, predecessors, numbers, nests }
    }

    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn number(&self, block: Block<'m>) -> Option<usize> {
        self.numbers.get(&block).copied()
    }

    /// The number of the block that holds `value`, if it is a reachable instruction.
    pub fn home(&self, value: Value<'m>) -> Option<usize> {
        self.number(value.block()?)
    }

    pub fn terminator(&self, block: usize) -> Value<'m> {
        self.blocks[block].terminator().expect("a block ends in a terminator")
    }

    pub fn instructions(&self, blocks: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Value<'m>> {
        blocks.into_iter().flat_map(|block| self.blocks[block].instructions())
    }

    pub fn dominates(&self, earlier: usize, mut later: usize) -> bool {
        while later > earlier {
            later = self.dominator[later];
        }
        later == earlier
    }

    /// The headers of the loops around `block`, outermost first.
    pub fn nest(&self, block: usize) -> &[usize] {
        &self.nests[block]
    }

    pub fn is_header(&self, block: usize) -> bool {
        self.nests[block].last() == Some(&block)
    }

    pub fn headers(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&block| self.is_header(block))
    }

    pub fn body(&self, header: usize) -> Range<usize> {
        header..header + self.nests[header..].iter().take_while(|nest| nest.contains(&header)).count()
    }

    /// The edges that leave a loop.
    pub fn exits(&self, header: usize) -> Vec<(usize, usize)> {
        let body = self.body(header);
        let edges = body.clone().flat_map(|from| self.successors[from].iter().map(move |&to| (from, to)));
        edges.filter(|(_, to)| !body.contains(to)).collect()
    }

    /// The blocks that paths from `starts` reach without entering one that `stops` them.
    pub fn reach(&self, starts: impl IntoIterator<Item = usize>, stops: impl Fn(usize) -> bool) -> HashSet<usize> {
        let onward = |block: usize| self.successors[block].iter().copied().filter(|&next| !stops(next)).collect();
        closure(starts.into_iter().filter(|&block| !stops(block)), onward)
    }
}

/// Where the paths from each block meet again. Paths that end the whole kernel, as a failed assertion does, do not count.
pub struct PostDominators {
    meeting: Vec<Option<usize>>,
    doomed: Vec<bool>,
}

impl PostDominators {
    pub fn of(cfg: &Cfg<'_>) -> Self {
        let end = cfg.len();
        let mut doomed = vec![false; end];
        for block in (0..end).rev() {
            let returns = cfg.terminator(block).is(Opcode::Ret);
            doomed[block] = !returns && cfg.successors[block].iter().all(|&next| next > block && doomed[next]);
        }
        let mut successors: Vec<Vec<usize>> = (0..end)
            .map(|block| match cfg.terminator(block).is(Opcode::Ret) {
                true => vec![end],
                false => cfg.successors[block].iter().copied().filter(|&next| !doomed[next]).collect(),
            })
            .chain([Vec::new()])
            .collect();
        for header in cfg.headers().filter(|&header| cfg.exits(header).iter().all(|&(_, to)| doomed[to])) {
            successors[cfg.body(header).end - 1].push(end);
        }
        let predecessors = reversed(&successors);
        let order = reverse_postorder(end, |block| predecessors[block].clone());
        let place: HashMap<usize, usize> = order.iter().copied().zip(0..).collect();
        let renumbered =
            |&block: &usize| successors[block].iter().filter_map(|next| place.get(next).copied()).collect();
        let dominators = immediate_dominators(&order.iter().map(renumbered).collect::<Vec<_>>());
        let meeting = |block: usize| Some(order[dominators[*place.get(&block)?]]).filter(|&meeting| meeting != end);
        Self { meeting: (0..end).map(meeting).collect(), doomed }
    }

    /// The first block that every path from `block` passes.
    pub fn meeting(&self, block: usize) -> Option<usize> {
        self.meeting[block]
    }

    /// The successors of `block` that do not end the whole kernel.
    pub fn sides(&self, cfg: &Cfg<'_>, block: usize) -> Vec<usize> {
        cfg.successors[block].iter().copied().filter(|&next| !self.doomed[next]).collect()
    }

    /// The blocks whose running depends on the way that `branch` goes.
    pub fn influence(&self, cfg: &Cfg<'_>, branch: usize) -> HashSet<usize> {
        cfg.reach(self.sides(cfg, branch), |block| Some(block) == self.meeting[branch])
    }
}

/// All that `next` leads to from `starts`, those included.
pub fn closure<T: Copy + Eq + Hash>(starts: impl IntoIterator<Item = T>, next: impl Fn(T) -> Vec<T>) -> HashSet<T> {
    let mut found = HashSet::new();
    let mut work: Vec<T> = starts.into_iter().collect();
    while let Some(item) = work.pop() {
        if found.insert(item) {
            work.extend(next(item));
        }
    }
    found
}

/// A node's first successor comes before its others, where it can.
pub fn reverse_postorder<T: Copy + Eq + Hash>(start: T, next: impl Fn(T) -> Vec<T>) -> Vec<T> {
    let mut seen = HashSet::from([start]);
    let mut path = vec![(start, next(start))];
    let mut order = Vec::new();
    while let Some((node, unvisited)) = path.last_mut() {
        match unvisited.pop() {
            Some(child) if seen.insert(child) => path.push((child, next(child))),
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    reversed
}

/// Cooper, Harvey and Kennedy's algorithm, on nodes that are numbered in reverse postorder.
fn immediate_dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut dominators = vec![UNKNOWN; predecessors.len()];
    dominators[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for node in 1..predecessors.len() {
            let known = predecessors[node].iter().copied().filter(|&from| dominators[from] != UNKNOWN);
            let common = known.reduce(|mut left, mut right| {
                while left != right {
                    let later = if left > right { &mut left } else { &mut right };
                    *later = dominators[*later];
                }
                left
            });
            let common = common.expect("a node follows one of its predecessors");
            changed |= std::mem::replace(&mut dominators[node], common) != common;
        }
    }
    dominators
}
