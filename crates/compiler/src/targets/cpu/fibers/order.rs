//! Orders a function's blocks so that every join comes after the paths into it, and every loop before its exits.
//!
//! This is Bourdoncle's weak topological order (1993). Loops are nested strongly connected components, so irreducible
//! control flow needs no special care.

use std::collections::HashMap;

use anywarp_llvm::{Block, Function};

use crate::simt::cfg::reverse_postorder;

pub enum Step<'m> {
    Block(Block<'m>),
    /// The end of a loop, with its blocks. Each cycle in it that is no inner loop passes through the first.
    EndOfLoop(Vec<Block<'m>>),
}

pub fn of(function: Function<'_>) -> Vec<Step<'_>> {
    let blocks = reverse_postorder(function.entry(), Block::successors);
    let mut predecessors: HashMap<Block<'_>, Vec<Block<'_>>> = HashMap::new();
    for &block in &blocks {
        block.successors().into_iter().for_each(|next| predecessors.entry(next).or_default().push(block));
    }
    let mut steps = Vec::new();
    arrange(&blocks, &predecessors, &mut steps);
    steps
}

/// Kosaraju's algorithm: in reverse postorder, each block's component is what reaches it and is not yet placed.
fn arrange<'m>(blocks: &[Block<'m>], predecessors: &HashMap<Block<'m>, Vec<Block<'m>>>, steps: &mut Vec<Step<'m>>) {
    let mut unplaced: HashMap<Block<'m>, usize> = blocks.iter().copied().zip(0..).collect();
    let before = |block: Block<'m>| predecessors.get(&block).into_iter().flatten().copied();
    for &head in blocks {
        let (mut members, mut pending) = (Vec::new(), vec![head]);
        while let Some(block) = pending.pop() {
            if let Some(position) = unplaced.remove(&block) {
                members.push(position);
                pending.extend(before(block));
            }
        }
        if members.is_empty() {
            continue;
        }
        steps.push(Step::Block(head));
        if members.len() > 1 || before(head).any(|block| block == head) {
            members.sort_unstable();
            let members: Vec<Block<'m>> = members.into_iter().map(|position| blocks[position]).collect();
            arrange(&members[1..], predecessors, steps);
            steps.push(Step::EndOfLoop(members));
        }
    }
}
