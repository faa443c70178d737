//! Copies the code between resume points into functions of its own. They are still scalar, and hold no barrier.
//!
//! A region that reaches a point saves what that point needs, parks, and returns. Code that several points lead to is
//! copied into each of their regions.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use anywarp_llvm::{Block, Builder, Function, Linkage, Module, Opcode, Value};

use super::gang::Gang;
use super::liveness::Liveness;
use super::marker::Marker;
use super::points::Stop;
use super::slots::{Home, Slot, Slots, Workspace};
use super::timing::{self, Arrival, Timing};
use crate::flow::Flow;

/// Region 0 is the kernel's start, and region `n + 1` resumes from point `n`.
pub struct Plan {
    pub regions: Vec<Region>,
    pub slots: Vec<Slot>,
    pub workspace: Workspace,
}

pub struct Region {
    pub function: String,
    pub stop: Stop,
    pub is_held: bool,
    pub arrival: Arrival,
    /// The regions that threads may go on to.
    pub successors: Vec<usize>,
}

pub fn cut<'m>(module: &'m Module<'m>, kernel: Function<'m>, gang: &Gang, private_bytes: u64) -> Plan {
    let timing = timing::analyse(module, kernel, gang);
    let liveness = Liveness::of(&timing);
    let slots = Slots::assign(module, &timing, &liveness, gang, private_bytes);
    let starts = [None].into_iter().chain((0..timing.points.len()).map(Some));
    let regions = starts.map(|point| Copier::new(module, &timing, &liveness, &slots, point).copy()).collect();
    Plan { regions, slots: slots.table, workspace: slots.workspace }
}

struct Copier<'a, 'm> {
    module: &'m Module<'m>,
    timing: &'a Timing<'m>,
    liveness: &'a Liveness<'m>,
    slots: &'a Slots<'m>,
    point: Option<usize>,
    function: Function<'m>,
    /// The region's blocks in the kernel, in order.
    members: Vec<usize>,
    blocks: HashMap<usize, Block<'m>>,
    /// Builds what the region starts with.
    prologue: Builder<'m>,
    copies: RefCell<HashMap<Value<'m>, Value<'m>>>,
    /// Values as they were at the point, and the block that fetched them.
    resumed: RefCell<HashMap<(Value<'m>, Block<'m>), Value<'m>>>,
    /// Locals for the values that the region both resumes and defines again.
    redefined: HashMap<Value<'m>, Value<'m>>,
}

impl<'a, 'm> Copier<'a, 'm> {
    fn new(
        module: &'m Module<'m>,
        timing: &'a Timing<'m>,
        liveness: &'a Liveness<'m>,
        slots: &'a Slots<'m>,
        point: Option<usize>,
    ) -> Self {
        let cfg = &timing.cfg;
        let start = point.map_or(0, |point| timing.points[point].block);
        let stops: HashSet<usize> = timing.points.iter().map(|point| point.block).collect();
        let mut members = Vec::from_iter(cfg.reach(cfg.successors[start].clone(), |block| stops.contains(&block)));
        members.push(start);
        members.sort_unstable();

        let function = module.add_function("region", module.void().function(&[]));
        let prologue = Builder::at_end(module, function.append_block("resume"));
        let blocks: HashMap<usize, Block<'m>> =
            members.iter().map(|&block| (block, function.append_block(""))).collect();
        prologue.move_before(prologue.jump(blocks[&start]));
        let (copies, resumed, redefined) = Default::default();
        Self { module, timing, liveness, slots, point, function, members, blocks, prologue, copies, resumed, redefined }
    }

    fn copy(mut self) -> Region {
        let cfg = &self.timing.cfg;
        let is_redefined = |value: &Value<'m>| self.point.is_some_and(|at| self.liveness.available[at].contains(value));
        let redefined = cfg.instructions(self.members.clone()).filter(is_redefined);
        let locals = redefined.map(|value| (value, self.prologue.variable(self.resume(value, &self.prologue))));
        self.redefined = locals.collect();

        let mut successors = Vec::new();
        for &block in &self.members {
            let builder = Builder::at_end(self.module, self.blocks[&block]);
            let phis = cfg.blocks[block].phis();
            let copies: Vec<Value<'m>> = phis.iter().map(|phi| builder.phi(phi.ty(), &[])).collect();
            phis.iter().zip(copies).for_each(|(&phi, copy)| self.define(phi, copy, &builder));
            let skipped = phis.len() + usize::from(Stop::at(cfg.blocks[block]).is_some());
            for instruction in cfg.instructions([block]).skip(skipped) {
                self.define(instruction, self.copy_instruction(instruction, &builder), &builder);
            }
            let branch = self.blocks[&block].terminator().expect("it was copied last");
            for (index, target) in branch.successors().into_iter().enumerate() {
                let target = cfg.number(target).expect("it is reachable");
                let Some(point) = self.timing.points.iter().position(|point| point.block == target) else {
                    branch.set_successor(index, self.blocks[&target]);
                    continue;
                };
                builder.move_to_end(self.function.append_block("park"));
                branch.set_successor(index, builder.block());
                self.park(point, &builder);
                successors.push(point + 1);
            }
        }
        self.connect_phis();

        let point = self.point.map(|point| self.timing.points[point]);
        Region {
            function: self.function.name(),
            stop: point.map_or(Stop::Barrier, |point| point.stop),
            is_held: point.is_none_or(|point| point.is_held),
            arrival: point.map_or(Arrival::Block, |point| point.arrival),
            successors,
        }
    }

    fn copy_instruction(&self, instruction: Value<'m>, builder: &Builder<'m>) -> Value<'m> {
        builder.set_location(instruction.location());
        copy_with(builder, instruction, |operand| self.value(operand, builder))
    }

    fn connect_phis(&self) {
        let cfg = &self.timing.cfg;
        for phi in self.members.iter().flat_map(|&block| cfg.blocks[block].phis()) {
            let copy = self.copies.borrow()[&phi];
            let mut by_block = HashMap::new();
            for (value, from) in phi.incoming() {
                let Some(&from) = cfg.number(from).and_then(|from| self.blocks.get(&from)) else { continue };
                let end = || Builder::before(self.module, from.terminator().expect("all blocks are complete"));
                copy.add_incoming(*by_block.entry(from).or_insert_with(|| self.value(value, &end())), from);
            }
        }
    }

    fn define(&self, original: Value<'m>, copy: Value<'m>, builder: &Builder<'m>) {
        self.copies.borrow_mut().insert(original, copy);
        if let Some(&local) = self.redefined.get(&original) {
            builder.store(copy, local);
        }
    }

    /// The region's counterpart of a kernel instruction, at the builder's place.
    fn value(&self, original: Value<'m>, builder: &Builder<'m>) -> Value<'m> {
        if let Some(&local) = self.redefined.get(&original) {
            return builder.get(local);
        }
        let copy = self.copies.borrow().get(&original).copied();
        copy.unwrap_or_else(|| if original.is_instruction() { self.resume(original, builder) } else { original })
    }

    fn slot_at(&self, point: Option<usize>, value: Value<'m>) -> Option<usize> {
        self.slots.at_point[point?].get(&value).copied()
    }

    /// A value as it was at the point. A vector is fetched only where it is used, to keep registers free.
    fn resume(&self, original: Value<'m>, here: &Builder<'m>) -> Value<'m> {
        let slot = self.slot_at(self.point, original);
        let is_vector = slot.is_some_and(|slot| matches!(self.slots.table[slot].home, Home::Lanes { .. }));
        let builder = if is_vector { here } else { &self.prologue };
        if let Some(&value) = self.resumed.borrow().get(&(original, builder.block())) {
            return value;
        }
        let value = match slot {
            Some(slot) => Marker::Restore.call(builder, original.ty(), &[self.number(slot)]),
            None => copy_with(builder, original, |operand| self.resume(operand, builder)),
        };
        self.resumed.borrow_mut().insert((original, builder.block()), value);
        value
    }

    fn park(&self, point: usize, builder: &Builder<'m>) {
        let is_in_place = |value: Value<'m>| {
            self.slot_at(self.point, value) == self.slot_at(Some(point), value) && !self.redefined.contains_key(&value)
        };
        // Everything is fetched before anything is saved, since slots are shared.
        let moved = self.liveness.kept[point].iter().filter(|&&value| !is_in_place(value));
        let saves: Vec<[Value<'m>; 2]> =
            moved.map(|value| [self.number(self.slots.at_point[point][value]), self.value(*value, builder)]).collect();
        let stop =
            self.timing.cfg.blocks[self.timing.points[point].block].first_instruction().expect("it has a marker");
        if Marker::of(stop) == Some(Marker::Meet) {
            self.copy_instruction(stop, builder);
        }
        saves.iter().for_each(|save| _ = Marker::Save.call(builder, self.module.void(), save));
        Marker::Park.call(builder, self.module.void(), &[self.number(point + 1)]);
        builder.ret(None);
    }

    fn number(&self, number: usize) -> Value<'m> {
        self.module.int(32).constant(number as u64)
    }
}

/// A copy of `instruction` in which `operand` has replaced each operand that is an instruction.
pub fn copy_with<'m>(
    builder: &Builder<'m>,
    instruction: Value<'m>,
    operand: impl Fn(Value<'m>) -> Value<'m>,
) -> Value<'m> {
    debug_assert!(!instruction.is(Opcode::Phi));
    let inputs = instruction.operands().enumerate().filter(|(_, input)| input.is_instruction());
    let operands: Vec<(usize, Value<'m>)> = inputs.map(|(index, input)| (index, operand(input))).collect();
    let copy = builder.copy(instruction);
    operands.into_iter().for_each(|(index, value)| copy.set_operand(index, value));
    copy
}

/// Lets the next `globaldce` remove the kernel and its regions.
pub fn retire(module: &Module<'_>, kernel: Function<'_>, plan: &Plan) {
    let regions = plan.regions.iter().filter_map(|region| module.function(&region.function));
    regions.chain([kernel]).for_each(|function| function.set_linkage(Linkage::Internal));
}
