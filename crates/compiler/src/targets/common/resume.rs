//! Lets threads stop at chosen points in a region of a function, and take turns at going on.
//!
//! The region becomes the body of one loop. Its header sends each thread to the place that its *state* names. A thread
//! that reaches a point, or leaves the region, sets its state and goes to the latch, where the target decides who runs
//! next. This is delayed reconvergence (ElTantawy and Aamodt, "MIMD Synchronization on SIMT Architectures", MICRO 2016).
//!
//! Leaves: values in locals, a `switch`, and control flow that may be irreducible.

use std::collections::HashSet;

use anywarp_llvm::{Block, Builder, Module, Opcode, Value};

use super::ssa;

/// The bits of a state that name a place. A thread with any other bit set is parked: the header passes it to the latch.
pub const PLACE: u32 = 0xff_ffff;
/// The bit of a thread that has left the region. Those between it and [`PLACE`] are the target's.
pub const LEFT: u32 = 1 << 31;

pub struct Point<'m> {
    /// The thread stops ahead of this instruction, which is no phi.
    pub before: Value<'m>,
    /// The bits that keep it parked until the latch clears them. With none, it goes on in the next round.
    pub parks: u32,
}

pub struct Rounds<'m> {
    /// A local `i32`.
    pub state: Value<'m>,
    /// Empty. The target fills it, and ends it with a branch to `again` or `done`.
    pub latch: Block<'m>,
    pub again: Block<'m>,
    /// For when every thread has [`LEFT`].
    pub done: Block<'m>,
}

/// Returning counts as leaving the region.
pub fn run<'m>(module: &'m Module<'m>, region: &[Block<'m>], points: &[Point<'m>]) -> Rounds<'m> {
    let function = region[0].function();
    let mut inside: HashSet<Block<'m>> = region.iter().copied().collect();
    let start = function.entry().instructions().into_iter().find(|it| !it.is(Opcode::Alloca));
    start_block_at(module, start.expect("a block has a terminator"));
    let mut stops = Vec::new();
    for point in points {
        let head = start_block_at(module, point.before);
        inside.insert(head);
        stops.push((head, point.parks));
    }
    for &block in region {
        if let Some(exit) = block.terminator().filter(|it| it.is(Opcode::Ret)) {
            inside.insert(start_block_at(module, exit));
            inside.remove(&block);
        }
    }
    ssa::demote(module, function);

    let blocks = function.blocks();
    let [entrance, again, latch, done] = ["entrance", "again", "latch", "done"].map(|name| function.append_block(name));
    let (builder, word) = (Builder::at_end(module, entrance), module.int(32));
    let state = builder.local(word);
    builder.jump(again);
    let (mut within, mut beyond): (Vec<Block<'m>>, Vec<Block<'m>>) = (Vec::new(), Vec::new());
    for from in blocks {
        let branch = from.terminator().expect("a block has a terminator");
        let stop = stops.iter().find(|(head, _)| *head == from).map(|(_, parks)| *parks);
        for (index, to) in branch.successors().into_iter().enumerate() {
            let (value, next) = match (inside.contains(&from), inside.contains(&to), stop) {
                (false, true, _) => (number(&mut within, to), entrance),
                (true, true, Some(parks)) => (number(&mut within, to) | parks, latch),
                (true, false, _) => (number(&mut beyond, to) | LEFT, latch),
                _ => continue,
            };
            builder.move_to_end(function.append_block(""));
            builder.store(word.constant(value), state);
            builder.jump(next);
            branch.set_successor(index, builder.block());
        }
    }
    let cases = |places: &[Block<'m>], bits: u32| -> Vec<(Value<'m>, Block<'m>)> {
        (0..).zip(places).map(|(number, &place)| (word.constant(number | bits), place)).collect()
    };
    builder.move_to_end(again);
    builder.switch(builder.load(word, state), latch, &cases(&within, 0));
    builder.move_to_end(done);
    match cases(&beyond, LEFT).split_first() {
        Some(((_, first), others)) => builder.switch(builder.load(word, state), *first, others),
        None => builder.unreachable(),
    };
    Rounds { state, latch, again, done }
}

fn number<'m>(places: &mut Vec<Block<'m>>, place: Block<'m>) -> u32 {
    places.iter().position(|&known| known == place).unwrap_or_else(|| {
        places.push(place);
        places.len() - 1
    }) as u32
}

/// Returns the new block, which holds what came before `instruction`.
pub fn start_block_at<'m>(module: &'m Module<'m>, instruction: Value<'m>) -> Block<'m> {
    let (builder, block) = (Builder::before(module, instruction), instruction.block().expect("it is in a block"));
    let head = builder.split_before(instruction);
    builder.jump(block);
    head
}
