//! Takes the whole block through a region in program order.
//!
//! The region is cut into *pieces*, at its points and at the edges of the loops around them. Each thread keeps the
//! number of the block that it is *at*, and runs a piece only if that is one of its blocks. A point is carried out
//! between two pieces, by all threads for those that are at it, and a loop goes on while any thread is at its header.
//!
//! In a region that takes rounds, a thread *parks* at a point that may have to wait. At the end of each round the block
//! works out together who may go on, and sweeps again until every thread has left.
//!
//! Needs: values in locals.

use std::collections::HashMap;

use anywarp_llvm::{Block, Function, Opcode, Value};

use super::operations::{Operations, Parking};
use super::plan::{Kind, Region, Step};
use super::{Point, state};
use crate::expr::{Code, Expr};

/// No block has this number.
const PARKED: i32 = -1;

/// Where a thread goes on after it has set its place.
#[derive(Clone, Copy)]
enum Place<'m> {
    Outside,
    Piece { number: usize, end: Block<'m> },
}

struct Piece<'m> {
    /// Ends in a jump to the block that the thread is at.
    dispatch: Block<'m>,
    end: Block<'m>,
    entries: Vec<Block<'m>>,
}

struct Sweep<'a, 'm> {
    code: Code<'m>,
    operations: &'a Operations<'m>,
    at: Expr<'m>,
    is_uniform: bool,
    /// With rounds: the place at which a parked thread goes on, and what it waits for.
    rounds: Option<(Expr<'m>, Parking<'m>)>,
    numbers: HashMap<Block<'m>, i32>,
    places: HashMap<Block<'m>, Place<'m>>,
    pieces: Vec<Piece<'m>>,
    /// The calls of the points at which threads park.
    parked: HashMap<Block<'m>, Value<'m>>,
    /// The headers of the loops that are swept.
    headers: Vec<Block<'m>>,
}

pub fn run<'m>(kernel: Function<'m>, region: &Region<'m>, operations: &Operations<'m>) {
    let (code, blocks) = (operations.code, kernel.blocks());
    let (builder, word) = (code.0, code.module().int(32));
    let start = kernel.append_block("sweep");
    builder.move_to_end(start);
    builder.set_location(None);
    let local = || code.of(builder.local(word));
    let mut sweep = Sweep {
        code,
        operations,
        at: local(),
        is_uniform: region.kind == Kind::Uniform,
        rounds: (region.kind == Kind::Rounds).then(|| (local(), Parking::new(code))),
        numbers: HashMap::new(),
        places: HashMap::new(),
        pieces: Vec::new(),
        parked: HashMap::new(),
        headers: Vec::new(),
    };
    if let Some((resume, parking)) = sweep.rounds {
        resume.store(code.int(32, PARKED));
        parking.clear();
        code.repeat([], |[]| {
            sweep.lay_out(&region.steps);
            let counts = sweep.parked.values().any(|&call| Operations::counts(call));
            let (goes_on, again) = operations.end_round(parking, counts);
            goes_on.when(|| {
                sweep.at.store(resume.load(word));
                parking.clear();
            });
            ([], again)
        });
    } else {
        sweep.lay_out(&region.steps);
    }
    let finish = builder.block();
    let exits = sweep.reroute(&blocks, start);
    builder.move_to_end(finish);
    match exits.split_last() {
        Some((&last, others)) => sweep.dispatch(others, last),
        None => _ = builder.unreachable(),
    }
    for piece in std::mem::take(&mut sweep.pieces) {
        builder.move_to_end(piece.dispatch);
        sweep.dispatch(&piece.entries, piece.end);
    }
    if let (Some(_), &[top]) = (sweep.rounds, start.successors().as_slice()) {
        state::keep_in_memory(kernel, top, &sweep.places.into_keys().collect(), sweep.parked.len());
    }
}

impl<'m> Sweep<'_, 'm> {
    fn number(&mut self, block: Block<'m>) -> Expr<'m> {
        let next = self.numbers.len() as i32;
        self.code.int(32, *self.numbers.entry(block).or_insert(next))
    }

    fn is_at(&mut self, block: Block<'m>) -> Expr<'m> {
        self.at.load(self.code.module().int(32)).equals(self.number(block))
    }

    fn dispatch(&mut self, blocks: &[Block<'m>], otherwise: Block<'m>) {
        let cases: Vec<(Value<'m>, Block<'m>)> =
            blocks.iter().map(|&block| (self.number(block).value, block)).collect();
        self.code.0.switch(self.at.load(self.code.module().int(32)).value, otherwise, &cases);
    }

    fn parks(&self, call: Value<'m>) -> bool {
        self.rounds.is_some() && Point::of(call) != Some(Point::Together)
    }

    /// Builds the path that the whole block takes. Gives whether there is a point on it.
    fn lay_out(&mut self, steps: &[Step<'m>]) -> bool {
        let (code, builder) = (self.code, self.code.0);
        let (mut open, mut has_point) = (None, false);
        for step in steps {
            let block = match *step {
                Step::Loop(ref body) => {
                    let Some(&Step::Block(header)) = body.first() else { unreachable!("a point is no header") };
                    self.headers.push(header);
                    code.repeat([], |[]| {
                        let needs_block = self.lay_out(body);
                        has_point |= needs_block;
                        let goes_on = self.is_at(header);
                        ([], if needs_block && !self.is_uniform { self.operations.any(goes_on) } else { goes_on })
                    });
                    open = None;
                    continue;
                }
                Step::Point(block, call) if self.parks(call) => {
                    self.parked.insert(block, call);
                    block
                }
                Step::Point(block, call) => {
                    let is_here = self.is_at(block);
                    self.take_operands(call);
                    self.operations.replace(call, is_here);
                    (open, has_point) = (None, true);
                    block
                }
                Step::Block(block) => block,
            };
            let place = *open.get_or_insert_with(|| {
                let (dispatch, end) = (builder.block(), builder.new_block("swept"));
                builder.move_to_end(end);
                self.pieces.push(Piece { dispatch, end, entries: Vec::new() });
                Place::Piece { number: self.pieces.len() - 1, end }
            });
            self.places.insert(block, place);
        }
        has_point
    }

    /// Moves here the loads that give a point its operands.
    fn take_operands(&self, call: Value<'m>) {
        let instructions = call.block().expect("the call is in a block").instructions();
        instructions.into_iter().take_while(|&it| it != call).for_each(|load| self.code.0.take(load));
    }

    /// Makes every edge between pieces, into the region or out of it set the thread's place. Gives the exits.
    fn reroute(&mut self, blocks: &[Block<'m>], start: Block<'m>) -> Vec<Block<'m>> {
        let (builder, mut exits) = (self.code.0, Vec::new());
        for &from in blocks {
            let branch = from.terminator().expect("a block has a terminator");
            for (index, to) in branch.successors().into_iter().enumerate() {
                let [source, target] = [from, to].map(|it| self.places.get(&it).copied().unwrap_or(Place::Outside));
                let is_cut = self.parked.contains_key(&to) || self.headers.contains(&to);
                let next = match (source, target) {
                    (Place::Outside, Place::Outside) => continue,
                    (Place::Outside, _) => start,
                    (Place::Piece { number, .. }, Place::Piece { number: same, .. }) if number == same && !is_cut => {
                        continue;
                    }
                    _ if to.first_instruction().is_some_and(|it| it.is(Opcode::Unreachable)) => continue,
                    (Place::Piece { end, .. }, _) => end,
                };
                let entries = match target {
                    Place::Piece { number, .. } => &mut self.pieces[number].entries,
                    Place::Outside => &mut exits,
                };
                entries.extend((!entries.contains(&to)).then_some(to));
                builder.move_to_end(from.function().append_block(""));
                branch.set_successor(index, builder.block());
                self.arrive(to);
                builder.jump(next);
            }
        }
        exits
    }

    fn arrive(&mut self, block: Block<'m>) {
        let number = self.number(block);
        let Some(((resume, parking), call)) = self.rounds.zip(self.parked.get(&block).copied()) else {
            self.at.store(number);
            return;
        };
        self.at.store(number.like(PARKED));
        resume.store(number);
        self.take_operands(call);
        parking.park(call);
    }
}
