//! Writes a merged kernel. A `Block` here is LLVM's.
//!
//! Values that cross from one `Block` to another travel in locals, so the copies need no phis: `sroa` makes those.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anywarp_image::Specialisation;
use anywarp_image::ptx_abi::{Entry, Merging, Parameter};
use anywarp_llvm::{AttributePlace, Block, Builder, Function, IntPredicate, Module, Opcode, Value};

use super::members::{self, BLOCK_INDEX, GRID_WIDTH, Member, exact};
use super::variance::{Fork, Variance, block_of, blocks_of_uses, names_shared_memory};
use crate::targets::common::relocation;
use crate::targets::gpu::{launch, loops};

pub fn merged<'m>(
    module: &'m Module<'m>,
    kernel: Function<'m>,
    variance: &Variance<'m>,
    &Entry { ref name, merging }: &Entry,
    known: &Specialisation,
) {
    let word = module.int(32);
    let function = module.add_function(name, kernel.value_type());
    function.set_calling_convention(kernel.calling_convention());
    for place in [AttributePlace::Function, AttributePlace::Parameter(0)] {
        kernel.attributes(place).into_iter().for_each(|attribute| function.add_attribute(place, attribute));
    }
    if merging.abreast > 1 {
        // Launch bounds count the program's blocks.
        function.remove_attribute(AttributePlace::Function, "nvvm.minctasm");
    }
    if let Some(block) = known.block {
        launch::require_block(module, function, merging.launch_block(block));
    }
    let builder = &Builder::at_end(module, function.append_block("start"));
    let arguments = (kernel.parameters()[0], function.parameters()[0]);
    let emit = |members: Vec<Member<'m>>| {
        let mut walk = Walk::new(0..members.len());
        let mut emitter = Emitter { builder, variance, arguments, members, slots: HashMap::new() };
        builder.jump(emitter.copy_of(kernel.entry(), &mut walk));
        emitter.finish(&mut walk);
    };
    let (threads, place) = members::of_block(builder, merging, known.block);
    if merging.blocks == 1 && merging.abreast == 1 {
        return emit(threads);
    }

    let mut launched = builder.intrinsic(BLOCK_INDEX, &[], &[]);
    let width = known.grid.map_or(function.parameters()[Parameter::Width as usize], |[width, ..]| {
        launch::set_range(module, launched, merging.launch_width(width));
        word.constant(width)
    });
    let threads = members::combine(&threads, &[Member::from([(GRID_WIDTH.to_owned(), width)])]);
    let groups = builder.binary(Opcode::UDiv, width, word.constant(merging.blocks));
    if merging.abreast > 1 {
        launched = exact(builder.add(exact(builder.mul(launched, word.constant(merging.abreast))), place));
        let count = builder.add(groups, builder.binary(Opcode::URem, width, word.constant(merging.blocks)));
        let is_full = |[width, ..]: [u32; 3]| {
            Merging { abreast: 1, ..merging }.launch_width(width).is_multiple_of(merging.abreast)
        };
        if !known.grid.is_some_and(is_full) {
            let (inside, outside) = (function.append_block("inside"), function.append_block("outside"));
            builder.branch(builder.icmp(IntPredicate::Ult, launched, count), inside, outside);
            builder.move_to_end(outside);
            builder.ret(None);
            builder.move_to_end(inside);
        }
    }
    let blocks = members::blocks(builder, launched, merging.blocks);
    if merging.blocks == 1 || known.grid.is_some_and(|[width, ..]| width.is_multiple_of(merging.blocks)) {
        return emit(members::combine(&blocks, &threads));
    }
    let (together, left_over) = (function.append_block("together"), function.append_block("left_over"));
    builder.branch(builder.icmp(IntPredicate::Ult, launched, groups), together, left_over);

    builder.move_to_end(together);
    emit(members::combine(&blocks, &threads));

    builder.move_to_end(left_over);
    let (mut lone, skipped) = (blocks[0].clone(), exact(builder.mul(groups, word.constant(merging.blocks - 1))));
    lone.insert(BLOCK_INDEX.to_owned(), exact(builder.add(launched, skipped)));
    emit(members::combine(&[lone], &threads));
}

/// A local that carries a value between `Block`s.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Slot<'m> {
    value: Value<'m>,
    /// It holds what a phi will get, not what it has.
    incoming: bool,
    /// `None` is for all members.
    member: Option<usize>,
}

/// One copy of the kernel's control flow, or of a fork's region.
struct Walk<'m> {
    members: Range<usize>,
    /// A lone member makes its own copy of all that is computed here.
    private: HashSet<Block<'m>>,
    copies: HashMap<Block<'m>, Block<'m>>,
    pending: Vec<Block<'m>>,
    /// Where to go in place of returning.
    end: Option<Block<'m>>,
    is_rare: bool,
}

impl Walk<'_> {
    fn new(members: Range<usize>) -> Self {
        Self {
            members,
            private: HashSet::new(),
            copies: HashMap::new(),
            pending: Vec::new(),
            end: None,
            is_rare: false,
        }
    }
}

/// Each member's copy of what the current `Block` has computed or loaded.
type Known<'m> = HashMap<(Value<'m>, usize), Value<'m>>;

struct Emitter<'a, 'm> {
    builder: &'a Builder<'m>,
    variance: &'a Variance<'m>,
    /// The old kernel's parameter and the new one's.
    arguments: (Value<'m>, Value<'m>),
    members: Vec<Member<'m>>,
    slots: HashMap<Slot<'m>, Value<'m>>,
}

impl<'m> Emitter<'_, 'm> {
    fn copy_of(&self, block: Block<'m>, walk: &mut Walk<'m>) -> Block<'m> {
        *walk.copies.entry(block).or_insert_with(|| {
            walk.pending.push(block);
            self.builder.block().function().append_block("")
        })
    }

    fn finish(&mut self, walk: &mut Walk<'m>) {
        while let Some(block) = walk.pending.pop() {
            self.builder.move_to_end(walk.copies[&block]);
            let mut known = Known::new();
            for instruction in block.instructions().into_iter().filter(|it| !it.is_terminator()) {
                self.instruction(instruction, walk, &mut known);
            }
            self.pass_to_phis(block, walk, &mut known);
            match self.variance.fork(block).filter(|_| walk.members.len() > 1) {
                Some(fork) => self.fork(block, fork, walk, &mut known),
                None => self.terminator(block, walk, &mut known),
            }
        }
    }

    /// The members that compute `value` for themselves. Where it is the same for all, the first does.
    fn owners(&self, value: Value<'m>, walk: &Walk<'m>) -> Range<usize> {
        if self.variance.varies(value) { walk.members.clone() } else { walk.members.start..walk.members.start + 1 }
    }

    fn slot(&mut self, value: Value<'m>, incoming: bool, member: usize, walk: &Walk<'m>) -> Value<'m> {
        let is_own = self.variance.varies(value) || walk.private.contains(&block_of(value));
        let slot = Slot { value, incoming, member: is_own.then_some(member) };
        *self.slots.entry(slot).or_insert_with(|| self.builder.local(value.ty()))
    }

    fn instruction(&mut self, old: Value<'m>, walk: &Walk<'m>, known: &mut Known<'m>) {
        for member in self.owners(old, walk) {
            let new = if old.is(Opcode::Phi) {
                let slot = self.slot(old, true, member, walk);
                self.builder.load(old.ty(), slot)
            } else if let Some(&view) = old.callee().and_then(|register| self.members[member].get(&register.name())) {
                view
            } else if old.is(Opcode::Alloca) {
                let local = self.builder.local(old.allocated_type());
                local.set_alignment(old.alignment());
                local
            } else if old.callee().is_some_and(|callee| callee.name().starts_with("llvm.lifetime.")) {
                // These must name their local directly, and it travels in a slot.
                return;
            } else {
                self.copy(old, member, walk, known)
            };
            let sharers = if self.variance.varies(old) { member..member + 1 } else { walk.members.clone() };
            known.extend(sharers.map(|sharer| ((old, sharer), new)));
            if travels(old) {
                let slot = self.slot(old, false, member, walk);
                self.builder.store(new, slot);
            }
        }
    }

    fn copy(&mut self, old: Value<'m>, member: usize, walk: &Walk<'m>, known: &mut Known<'m>) -> Value<'m> {
        let operands: Vec<Value<'m>> = old.operands().map(|operand| self.value(operand, member, walk, known)).collect();
        let new = self.builder.copy(old);
        operands.into_iter().enumerate().for_each(|(index, operand)| new.set_operand(index, operand));
        new
    }

    fn value(&mut self, old: Value<'m>, member: usize, walk: &Walk<'m>, known: &mut Known<'m>) -> Value<'m> {
        if let Some(&new) = known.get(&(old, member)) {
            new
        } else if old.is_instruction() {
            let slot = self.slot(old, false, member, walk);
            *known.entry((old, member)).or_insert(self.builder.load(old.ty(), slot))
        } else if old == self.arguments.0 {
            self.arguments.1
        } else if let Some(global) = old.as_global() {
            self.members[member].get(&global.name()).copied().unwrap_or(old)
        } else if names_shared_memory(old) {
            let operands: Vec<Value<'m>> = old.operands().map(|part| self.value(part, member, walk, known)).collect();
            relocation::rebuild(self.builder, old, &operands)
        } else {
            old
        }
    }

    fn pass_to_phis(&mut self, block: Block<'m>, walk: &Walk<'m>, known: &mut Known<'m>) {
        for phi in block.successors().into_iter().flat_map(Block::phis) {
            let (old, _) = phi.incoming().into_iter().find(|(_, from)| *from == block).expect("it is a successor");
            for member in self.owners(phi, walk) {
                let (value, slot) = (self.value(old, member, walk, known), self.slot(phi, true, member, walk));
                self.builder.store(value, slot);
            }
        }
    }

    fn terminator(&mut self, block: Block<'m>, walk: &mut Walk<'m>, known: &mut Known<'m>) {
        let old = block.terminator().expect("the block is whole");
        if let Some(end) = walk.end.filter(|_| old.is(Opcode::Ret)) {
            self.builder.jump(end);
            return;
        }
        let new = self.copy(old, walk.members.start, walk, known);
        if walk.is_rare {
            loops::keep_rolled(self.builder.module(), new);
        }
        for (index, successor) in old.successors().into_iter().enumerate() {
            new.set_successor(index, self.copy_of(successor, walk));
        }
    }

    fn fork(&mut self, block: Block<'m>, fork: &Fork<'m>, walk: &mut Walk<'m>, known: &mut Known<'m>) {
        if fork.usually_agrees {
            self.continue_if_agreed(block, walk, known);
        }
        let carried: Vec<Value<'m>> = fork.region.iter().flat_map(|block| block.instructions()).collect();
        let carried = carried.into_iter().filter(|&value| travels(value) && !self.variance.varies(value));
        let carried: Vec<Value<'m>> = carried.collect();
        for member in walk.members.clone() {
            let next = self.builder.new_block("");
            let mut alone = Walk::new(member..member + 1);
            alone.private.extend(&fork.region);
            alone.copies.extend(fork.join.map(|join| (join, next)));
            (alone.end, alone.is_rare) = (Some(next), fork.usually_agrees);
            for &value in &carried {
                let (common, own) = (self.slot(value, false, member, walk), self.slot(value, false, member, &alone));
                self.builder.store(self.builder.load(value.ty(), common), own);
            }
            self.pass_to_phis(block, &alone, known);
            self.terminator(block, &mut alone, known);
            self.finish(&mut alone);
            self.builder.move_to_end(next);
        }
        match fork.join {
            Some(join) => self.builder.jump(self.copy_of(join, walk)),
            None => self.builder.ret(None),
        };
    }

    /// Leaves the builder where the members disagree.
    fn continue_if_agreed(&mut self, block: Block<'m>, walk: &mut Walk<'m>, known: &mut Known<'m>) {
        let branch = block.terminator().expect("the block is whole");
        let condition = branch.condition().expect("a fork has a condition");
        let votes: Vec<Value<'m>> = walk.members.clone().map(|it| self.value(condition, it, walk, known)).collect();
        let mut sides: Vec<(bool, Block<'m>)> = [true, false].into_iter().zip(branch.successors()).collect();
        // The side that does more is tested first, since it is the one that is taken most.
        let join = self.variance.fork(block).and_then(|fork| fork.join);
        sides.sort_by_key(|&(_, successor)| Some(successor) == join);
        for (taken, successor) in sides {
            let votes = votes.iter().map(|&vote| if taken { vote } else { self.builder.not(vote) });
            let all = votes.reduce(|left, right| self.builder.and(left, right)).expect("there are members");
            let otherwise = self.builder.new_block("");
            self.builder.branch(all, self.copy_of(successor, walk), otherwise);
            self.builder.move_to_end(otherwise);
        }
    }
}

/// Whether a value is used outside its `Block`.
fn travels(value: Value<'_>) -> bool {
    blocks_of_uses(value).any(|user| Some(user) != value.block())
}
