//! Runs a loop for one lane after another, where vectors would only gather.
//!
//! In a loop over each thread's own list, as in a sparse row, every access is a gather and most lanes soon idle. Alone,
//! the thread reads its list in order.

use std::collections::HashMap;

use anywarp_llvm::{Block, Opcode, Value};

use super::super::marker::is_pure_call;
use super::super::regions::copy_with;
use super::Widener;
use super::mask::Mask;
use crate::flow::Flow;
use crate::simt::cfg::closure;

/// The scalar instructions that run in the time that one lane of a gather takes, with half the lanes idle.
const GATHER_COST: usize = 12;
const LONGEST_WINDOW: u64 = 16;

impl<'m> Widener<'_, 'm> {
    pub(super) fn is_better_serial(&self, header: usize) -> bool {
        let instructions: Vec<Value<'m>> = self.cfg.instructions(self.cfg.body(header)).collect();
        let needs_gang = |&it: &Value<'m>| match it.opcode() {
            Some(Opcode::Call) => {
                it.callee().is_none_or(|callee| callee.intrinsic_name().is_none()) || !is_pure_call(it)
            }
            Some(Opcode::Load | Opcode::Store) => crate::simt::is_ordered(it),
            opcode => opcode == Some(Opcode::Fence),
        };
        if !self.uniformity.thins(header) || instructions.iter().any(needs_gang) {
            return false;
        }
        let is_atomic = |it: &&Value<'m>| it.is_one_of(&[Opcode::AtomicRmw, Opcode::AtomicCmpXchg]);
        // Of the lanes that swap one address together, only one could succeed in each iteration.
        let is_contended = |it: &Value<'m>| it.is(Opcode::AtomicCmpXchg) && self.uniformity.is_uniform(it.operand(0));
        let is_irregular = |it: &&Value<'m>| it.address().is_some_and(|address| self.is_varying(address));
        let irregular: Vec<&Value<'m>> =
            instructions.iter().filter(|it| is_irregular(it) || is_contended(it)).collect();
        let is_local = |it: &Value<'m>| is_contended(it) || self.walks(header, *it);
        let has_scratch_atomics = instructions.iter().filter(is_atomic).any(|it| self.is_scratch(it.operand(0)));
        let cost = |it: &Value<'m>| {
            if it.is_one_of(&[Opcode::FDiv, Opcode::FRem]) { 8 } else { usize::from(!it.is(Opcode::Phi)) }
        };
        irregular.iter().any(|it| is_local(it))
            && !has_scratch_atomics
            && instructions.iter().map(cost).sum::<usize>() <= GATHER_COST * irregular.len()
    }

    /// Whether the address of `access` follows a counter that starts somewhere else in each lane.
    fn walks(&self, header: usize, access: Value<'m>) -> bool {
        let body = self.cfg.body(header);
        let steps = [Opcode::GetElementPtr, Opcode::SExt, Opcode::ZExt, Opcode::Add, Opcode::Shl, Opcode::Mul];
        let is_inside = |value: &Value<'m>| self.cfg.home(*value).is_some_and(|home| body.contains(&home));
        let inputs =
            |value: Value<'m>| value.operands().filter(|it| value.is_one_of(&steps) && is_inside(it)).collect();
        let counts = |phi: Value<'m>| {
            let is_step = |next: Value<'m>| {
                next.is_one_of(&[Opcode::Add, Opcode::GetElementPtr])
                    && next.operand(0) == phi
                    && next.operand(1).is_constant()
            };
            phi.is(Opcode::Phi) && phi.operands().any(is_step) && !self.spans_window(header, phi)
        };
        closure(access.address(), inputs).into_iter().any(|value| is_inside(&value) && counts(value))
    }

    /// Whether the loop ends a few steps after `counter` starts, as in pooling. Its lanes then stay together.
    fn spans_window(&self, header: usize, counter: Value<'m>) -> bool {
        let Some((start, _)) = counter.incoming().into_iter().min_by_key(|&(_, from)| self.cfg.number(from)) else {
            return false;
        };
        let start = if start.is_one_of(&[Opcode::ZExt, Opcode::SExt]) { start.operand(0) } else { start };
        let tests = self.cfg.exits(header).into_iter().filter_map(|(from, _)| self.cfg.terminator(from).condition());
        let is_computed = |value: Value<'m>| value.is_instruction() && !value.is_one_of(&[Opcode::Phi, Opcode::Load]);
        let inputs = |value: Value<'m>| value.operands().filter(|&it| is_computed(it)).collect();
        let is_end = |value: Value<'m>| {
            value.is(Opcode::Add)
                && value.operand(0) == start
                && value.operand(1).as_unsigned().is_some_and(|steps| steps <= LONGEST_WINDOW)
        };
        closure(tests, inputs).into_iter().any(is_end)
    }

    /// Gives, for each of `exits`, the lanes that left by it and a vector for each leaf of its phis.
    /// The header's phis must already have their first values.
    pub(super) fn run_serially(
        &self,
        header: usize,
        exits: &[usize],
        mask: Mask<'m>,
    ) -> Vec<(Value<'m>, Vec<Value<'m>>)> {
        let (builder, body, word) = (self.builder, self.cfg.body(header), self.module.int(32));
        self.report
            .remark(self.cfg.terminator(header), "this loop runs lane by lane, since its accesses would be gathers");
        self.cfg.instructions(body.clone()).for_each(|instruction| self.report.count_serial(instruction));
        let results: Vec<Value<'m>> = exits.iter().flat_map(|&exit| self.cfg.blocks[exit].phis()).collect();
        let firsts = self.cfg.blocks[header].phis();
        let is_outside = |value: &Value<'m>| self.cfg.home(*value).is_some_and(|home| !body.contains(&home));
        let users =
            self.cfg.instructions(body.clone()).filter(|it| !firsts.contains(it)).chain(results.iter().copied());
        let mut inputs = firsts.clone();
        let again =
            firsts.iter().flat_map(|phi| phi.incoming()).filter(|(_, from)| self.cfg.number(*from) >= Some(header));
        for operand in users.flat_map(Value::operands).chain(again.map(|(value, _)| value)).filter(is_outside) {
            inputs.extend((!inputs.contains(&operand)).then_some(operand));
        }

        let types: Vec<_> = [word].into_iter().chain(results.iter().map(|phi| phi.ty())).collect();
        let outcome_type = self.module.structure(&types, false);
        let mut vectors = self.with_each_lane(mask, inputs.into_iter(), outcome_type, |lane| {
            let outcome = builder.variable(outcome_type.poison());
            let after = builder.new_block("");
            for (number, (block, phis)) in self.copy_loop(header, exits, lane).into_iter().enumerate() {
                builder.move_to_end(block);
                let start = builder.insert_value(outcome_type.poison(), word.constant(number as u64), 0);
                let place =
                    |phi: Value<'m>| 1 + results.iter().position(|it| *it == phi).expect("it is a result") as u32;
                builder.store(
                    phis.into_iter().fold(start, |all, (phi, copy)| builder.insert_value(all, copy, place(phi))),
                    outcome,
                );
                builder.jump(after);
            }
            builder.move_to_end(after);
            builder.get(outcome)
        });
        let taken = vectors.remove(0);
        let of_exit = |(number, &exit): (usize, &usize)| {
            let leaves: usize =
                self.cfg.blocks[exit].phis().iter().map(|phi| super::super::aggregates::leaves(phi.ty()).len()).sum();
            let chosen = builder.icmp(anywarp_llvm::IntPredicate::Eq, taken, taken.ty().constant(number as u64));
            let lanes = if exits.len() == 1 { self.flags(mask) } else { self.narrowed(mask, chosen) };
            (lanes, vectors.drain(..leaves).collect())
        };
        exits.iter().enumerate().map(of_exit).collect()
    }

    /// Copies a loop for one lane. Gives an open block for each exit, with the copies of its phis.
    fn copy_loop(&self, header: usize, exits: &[usize], lane: &dyn Fn(Value<'m>) -> Value<'m>) -> Vec<OpenExit<'m>> {
        let (builder, body, before) = (self.builder, self.cfg.body(header), self.builder.block());
        let originals = || body.clone().chain(exits.iter().copied()).map(|block| self.cfg.blocks[block]);
        let blocks: HashMap<Block<'m>, Block<'m>> =
            originals().rev().map(|block| (block, builder.new_block(""))).collect();
        let firsts: Vec<_> = self.cfg.blocks[header].phis().into_iter().map(|phi| (phi, lane(phi))).collect();
        builder.jump(blocks[&self.cfg.blocks[header]]);
        let mut copies: HashMap<Value<'m>, Value<'m>> = HashMap::new();
        for block in originals() {
            builder.move_to_end(blocks[&block]);
            copies.extend(block.phis().into_iter().map(|phi| (phi, builder.phi(phi.ty(), &[]))));
        }
        let value = |copies: &HashMap<Value<'m>, Value<'m>>, it: Value<'m>| {
            copies.get(&it).copied().unwrap_or_else(|| lane(it))
        };
        for instruction in self.cfg.instructions(body.clone()).filter(|it| !it.is(Opcode::Phi)) {
            builder.move_to_end(blocks[&instruction.block().expect("it is in the loop")]);
            let copy = copy_with(builder, instruction, |operand| value(&copies, operand));
            copy.successors()
                .into_iter()
                .enumerate()
                .for_each(|(index, next)| copy.set_successor(index, blocks[&next]));
            copies.insert(instruction, copy);
        }
        firsts.into_iter().for_each(|(phi, first)| copies[&phi].add_incoming(first, before));
        for phi in originals().flat_map(Block::phis) {
            let inside = phi
                .incoming()
                .into_iter()
                .filter(|(_, from)| self.cfg.number(*from).is_some_and(|it| body.contains(&it)));
            inside.for_each(|(incoming, from)| copies[&phi].add_incoming(value(&copies, incoming), blocks[&from]));
        }
        let open = |exit: Block<'m>| (blocks[&exit], exit.phis().into_iter().map(|phi| (phi, copies[&phi])).collect());
        exits.iter().map(|&exit| open(self.cfg.blocks[exit])).collect()
    }
}

type OpenExit<'m> = (Block<'m>, Vec<(Value<'m>, Value<'m>)>);
