//! Turns divergent control flow into masks, and keeps uniform control flow as branches.
//!
//! Blocks are emitted along the dominator tree, each under a test that any lane has reached it. An edge only records
//! its lanes and its phis' values in locals. LLVM then threads the jumps where a single flag decided.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use anywarp_llvm::{Block, IntPredicate, Opcode, Value};

use super::super::aggregates::leaves;
use super::Widener;
use super::mask::Mask;
use super::values::Wide;
use crate::flow::Flow;
use crate::simt::cfg::Cfg;

pub struct Control<'m> {
    /// The blocks that each one dominates within its own loop.
    children: Vec<Vec<usize>>,
    /// For a loop's header, the blocks after the loop that it dominates.
    followers: Vec<Vec<usize>>,
    /// A local for each block: the lanes that have reached it, or just whether any has if it then gets them all.
    arrivals: RefCell<HashMap<usize, Value<'m>>>,
    /// For each loop that lanes leave one by one, a local with those that take its back edge.
    repeats: RefCell<HashMap<usize, Value<'m>>>,
    /// For each other loop, its top and what follows it. Nothing is pending on its edges, so they are plain jumps.
    uniform_loops: RefCell<HashMap<usize, (Block<'m>, Block<'m>)>>,
    phis: RefCell<HashMap<Value<'m>, Wide<'m>>>,
}

/// One vector serves both phis, since a lane that has left the loop is never written again.
struct Accumulator<'m> {
    carried: Value<'m>,
    next: Value<'m>,
    result: Value<'m>,
}

impl<'m> Control<'m> {
    pub fn new(cfg: &Cfg<'m>) -> Self {
        let (mut children, mut followers) = (vec![Vec::new(); cfg.len()], vec![Vec::new(); cfg.len()]);
        for block in 1..cfg.len() {
            let dominator = cfg.dominator[block];
            match cfg.nest(dominator).iter().find(|header| !cfg.nest(block).contains(header)) {
                Some(&left) => followers[left].push(block),
                None => children[dominator].push(block),
            }
        }
        let (arrivals, repeats, uniform_loops, phis) = Default::default();
        Self { children, followers, arrivals, repeats, uniform_loops, phis }
    }

    fn subtree(&self, block: usize) -> Vec<usize> {
        let below = self.children[block].iter().chain(&self.followers[block]);
        below.flat_map(|&child| self.subtree(child)).chain([block]).collect()
    }
}

impl<'m> Widener<'_, 'm> {
    pub(super) fn emit_region(&self, lanes: Option<Value<'m>>) {
        match lanes {
            Some(flags) => self.emit_child(0, flags, Mask::Full),
            None => self.emit_tree(0, Mask::Full),
        }
    }

    /// Whether to emit `blocks` twice. With every lane active, memory accesses need no masks.
    fn is_worth_copying(&self, blocks: impl IntoIterator<Item = usize>) -> bool {
        let instructions: Vec<Value<'m>> = self.cfg.instructions(blocks).collect();
        let gains = instructions.iter().any(|&instruction| self.prefers_full_mask(instruction));
        let left = self.frame.copy_budget.get().checked_sub(instructions.len()).filter(|_| gains);
        left.inspect(|&left| self.frame.copy_budget.set(left)).is_some()
    }

    fn emit_tree(&self, block: usize, mask: Mask<'m>) {
        if !self.cfg.is_header(block) {
            return self.emit_block(block, mask);
        }
        self.prepare(block, &self.control.followers[block]);
        for Accumulator { carried, result, .. } in self.accumulators(block) {
            let locals = self.control.phis.borrow()[&carried].clone();
            self.control.phis.borrow_mut().insert(result, locals);
        }
        if self.is_better_serial(block) {
            self.emit_serial_loop(block, mask)
        } else {
            self.emit_loop(block, mask)
        }
        self.emit_children(&self.control.followers[block], mask);
    }

    /// The values that a loop both carries and leaves behind, if lanes leave it one by one and only at its end.
    fn accumulators(&self, header: usize) -> Vec<Accumulator<'m>> {
        let latch = self.cfg.body(header).end - 1;
        let ([(from, exit)], true) = (&self.cfg.exits(header)[..], self.uniformity.thins(header)) else {
            return Vec::new();
        };
        let pair = |result: Value<'m>| {
            let next = result.operand(0);
            let carries =
                |phi: &Value<'m>| self.is_varying(*phi) && phi.incoming().contains(&(next, self.cfg.blocks[latch]));
            Some(Accumulator { carried: self.cfg.blocks[header].phis().into_iter().find(carries)?, next, result })
        };
        let ends_at_latch = *from == latch && self.cfg.successors[latch].contains(&header);
        self.cfg.blocks[*exit].phis().into_iter().filter(|_| ends_at_latch).filter_map(pair).collect()
    }

    fn emit_serial_loop(&self, header: usize, mask: Mask<'m>) {
        let exits = Vec::from_iter(self.cfg.exits(header).into_iter().map(|(_, to)| to).collect::<BTreeSet<usize>>());
        self.read_phis(header);
        for (&exit, (lanes, mut vectors)) in exits.iter().zip(self.run_serially(header, &exits, mask)) {
            let parts = |phi: Value<'m>| Some(vectors.drain(..leaves(phi.ty()).len()).collect());
            self.arrive(exit, false, Mask::Some(lanes), parts);
        }
    }

    fn emit_loop(&self, header: usize, mask: Mask<'m>) {
        let builder = self.builder;
        if !self.uniformity.thins(header) {
            let [after, top] = [(); 2].map(|()| builder.new_block(""));
            self.control.uniform_loops.borrow_mut().insert(header, (top, after));
            builder.jump(top);
            builder.move_to_end(top);
            self.emit_block(header, mask);
            builder.jump(after);
            return builder.move_to_end(after);
        }
        let iterate = |mask: Mask<'m>| {
            let repeats = self.arrival_local(true);
            self.control.repeats.borrow_mut().insert(header, repeats);
            self.emit_block(header, mask);
            builder.get(repeats)
        };
        let run_masked = |flags: Value<'m>| {
            builder.repeat(&[flags], |flags| {
                let staying = iterate(Mask::Some(flags[0]));
                (self.any(staying), vec![staying])
            });
        };
        if mask != Mask::Full || !self.is_worth_copying(self.cfg.body(header)) {
            return run_masked(self.flags(mask));
        }
        let staying = builder.repeat(&[], |_| {
            let staying = iterate(Mask::Full);
            (self.all(staying), vec![staying])
        })[0];
        builder.when(self.any(staying), || run_masked(staying));
    }

    fn arrival_local(&self, is_partial: bool) -> Value<'m> {
        let flag = self.module.int(1);
        self.builder.variable(if is_partial { self.wide_type(flag) } else { flag }.zero())
    }

    /// Makes fresh locals for the edges into `blocks`.
    fn prepare(&self, parent: usize, blocks: &[usize]) {
        for &block in blocks {
            let local = self.arrival_local(self.uniformity.is_partial(block, parent));
            self.control.arrivals.borrow_mut().insert(block, local);
            for phi in self.cfg.blocks[block].phis() {
                let locals = self.form(phi.ty(), &self.uniformity.shape(phi), |ty| self.builder.variable(ty.poison()));
                self.control.phis.borrow_mut().insert(phi, locals);
            }
        }
    }

    fn emit_children(&self, blocks: &[usize], mask: Mask<'m>) {
        for &block in blocks {
            let arrived = self.builder.get(self.control.arrivals.borrow()[&block]);
            if arrived.ty().is_vector() {
                self.emit_child(block, arrived, mask);
            } else {
                self.builder.when(arrived, || self.emit_tree(block, mask));
            }
        }
    }

    /// Emits a tree for the lanes in `flags`, which may have none, and is part of `outer`.
    fn emit_child(&self, block: usize, flags: Value<'m>, outer: Mask<'m>) {
        let masked = || self.builder.when(self.any(flags), || self.emit_tree(block, Mask::Some(flags)));
        if outer != Mask::Full || !self.is_worth_copying(self.control.subtree(block)) {
            return masked();
        }
        let is_full = self.guard(block).and_then(|(test, outcome)| self.surely(test, outcome));
        self.builder.when_else(
            is_full.unwrap_or_else(|| self.all(flags)),
            || self.emit_tree(block, Mask::Full),
            masked,
        );
    }

    /// The test and its outcome, if all lanes that come to `block` come straight from one branch outside any inner loop.
    fn guard(&self, block: usize) -> Option<(Value<'m>, bool)> {
        let parent = self.cfg.dominator[block];
        let (branch, from) = (self.cfg.terminator(parent), &self.cfg.predecessors[block]);
        let is_only_way =
            from[..] == [parent] && self.control.children[parent].contains(&block) && branch.is(Opcode::Br);
        Some((branch.condition().filter(|_| is_only_way)?, branch.successors()[0] == self.cfg.blocks[block]))
    }

    fn read_phis(&self, block: usize) {
        for phi in self.cfg.blocks[block].phis() {
            let Wide { bases, vectors } = self.control.phis.borrow()[&phi].clone();
            let read = |locals: Vec<Value<'m>>| locals.into_iter().map(|local| self.builder.get(local)).collect();
            self.values.borrow_mut().insert(phi, Wide { bases: read(bases), vectors: read(vectors) });
        }
    }

    fn emit_block(&self, block: usize, mask: Mask<'m>) {
        self.read_phis(block);
        let instructions = self.cfg.instructions([block]).skip_while(|it| it.is(Opcode::Phi));
        instructions.filter(|it| !it.is_terminator()).for_each(|instruction| self.emit(instruction, mask));
        self.prepare(block, &self.control.children[block]);
        self.leave(block, mask);
        self.emit_children(&self.control.children[block], mask);
    }

    fn leave(&self, block: usize, mask: Mask<'m>) {
        let (builder, terminator) = (self.builder, self.cfg.terminator(block));
        let targets = &self.cfg.successors[block];
        if terminator.is(Opcode::Unreachable) && terminator.previous().is_some_and(Value::is_call) {
            builder.unreachable();
            builder.move_to_end(builder.new_block("dead"));
        }
        let Some(test) = terminator.condition().filter(|_| targets.len() > 1) else {
            return targets.iter().for_each(|&target| self.take_edge(block, target, mask));
        };
        let number = |target| self.cfg.number(target).expect("it is reachable");
        if self.uniformity.splits(block) {
            let test = self.vector(test);
            let accumulators =
                targets.first().filter(|&&to| to <= block).map_or_else(Vec::new, |&to| self.accumulators(to));
            for accumulator in &accumulators {
                self.assign(accumulator.carried, self.vectors(accumulator.next), mask);
            }
            let is_settled = |phi: Value<'m>| accumulators.iter().any(|it| it.carried == phi || it.result == phi);
            for &target in targets {
                let lanes = self.narrowed(mask, self.chooses(terminator, test, |to| number(to) == target));
                let parts = |phi: Value<'m>| (!is_settled(phi)).then(|| self.incoming_parts(phi, block))?;
                self.arrive(target, target <= block, Mask::Some(lanes), parts);
            }
            return;
        }
        let after = builder.new_block("");
        let branch = super::super::regions::copy_with(builder, terminator, |test| self.scalar(test));
        branch.set_metadata("llvm.loop", None);
        for &target in targets {
            let edge = builder.new_block("");
            let ways = terminator.successors().into_iter().enumerate().filter(|&(_, to)| number(to) == target);
            ways.for_each(|(index, _)| branch.set_successor(index, edge));
            builder.move_to_end(edge);
            self.take_edge(block, target, mask);
            builder.jump(after);
        }
        builder.move_to_end(after);
    }

    /// The lanes that `terminator` sends to a block for which `is_target` holds.
    fn chooses(&self, terminator: Value<'m>, test: Value<'m>, is_target: impl Fn(Block<'m>) -> bool) -> Value<'m> {
        let builder = self.builder;
        let goes_first = is_target(terminator.successors()[0]);
        if terminator.is(Opcode::Br) {
            return if goes_first { test } else { builder.not(test) };
        }
        // A switch's first successor is its default, which takes the lanes that no other target's case matches.
        let cases = terminator.cases().into_iter().filter(|&(_, to)| is_target(to) != goes_first);
        let matches = cases.map(|(case, _)| builder.icmp(IntPredicate::Eq, test, self.vector(case)));
        let matched = matches.reduce(|left, right| builder.or(left, right)).expect("the switch has two targets");
        if goes_first { builder.not(matched) } else { matched }
    }

    fn incoming_parts(&self, phi: Value<'m>, from: usize) -> Option<Vec<Value<'m>>> {
        let (value, _) = phi.incoming().into_iter().find(|&(_, block)| block == self.cfg.blocks[from])?;
        (!value.is_undefined()).then(|| self.in_shape(value, &self.uniformity.shape(phi)).into_parts())
    }

    /// An edge that all lanes of `from` take.
    fn take_edge(&self, from: usize, to: usize, mask: Mask<'m>) {
        self.arrive(to, to <= from, mask, |phi| self.incoming_parts(phi, from));
        let innermost = self.cfg.nest(from).last();
        let Some((header, (top, after))) =
            innermost.and_then(|&it| Some((it, *self.control.uniform_loops.borrow().get(&it)?)))
        else {
            return;
        };
        if to == header || !self.cfg.nest(to).contains(&header) {
            self.builder.jump(if to == header { top } else { after });
            self.builder.move_to_end(self.builder.new_block("dead"));
        }
    }

    /// Sends lanes to a block, with what `parts` gives for each of its phis. Unlike other masks, this may be empty.
    fn arrive(
        &self,
        to: usize,
        is_back_edge: bool,
        mask: Mask<'m>,
        mut parts: impl FnMut(Value<'m>) -> Option<Vec<Value<'m>>>,
    ) {
        let builder = self.builder;
        let locals = if is_back_edge { &self.control.repeats } else { &self.control.arrivals };
        if let Some(&arrival) = locals.borrow().get(&to) {
            match arrival.allocated_type() {
                flags if flags.is_vector() => {
                    builder.store(builder.or(builder.get(arrival), self.flags(mask)), arrival)
                }
                flag => builder.store(flag.all_ones(), arrival),
            };
        }
        let written = if self.uniformity.joins(to) && !is_back_edge { mask } else { Mask::Full };
        for phi in self.cfg.blocks[to].phis() {
            parts(phi).into_iter().for_each(|parts| self.assign(phi, parts, written));
        }
    }

    fn assign(&self, phi: Value<'m>, parts: Vec<Value<'m>>, lanes: Mask<'m>) {
        let locals = self.control.phis.borrow()[&phi].clone().into_parts();
        for (part, local) in parts.into_iter().zip(locals) {
            self.builder.store(self.blend(lanes, part, self.builder.get(local)), local);
        }
    }
}
