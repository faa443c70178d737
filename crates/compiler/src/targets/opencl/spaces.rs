//! Finds the address spaces that each pointer may lead to.
//!
//! A pointer's spaces follow it through integers and through memory. Memory is told apart by space alone, so a kernel
//! that stores one pointer to shared memory in a local array tests the tags of what it loads from local arrays only.

use std::collections::HashMap;
use std::fmt;
use std::ops::BitOr;

use anywarp_llvm::IntPredicate::{Sge, Sgt, Sle, Slt};
use anywarp_llvm::{Builder, Function, Module, Opcode, Value};

use super::interface::{self, SHARED, STACK};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Local,
    Private,
}

impl fmt::Display for Space {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["global", "local", "private"][*self as usize])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpaceSet(u8);

impl BitOr for SpaceSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl SpaceSet {
    const NONE: Self = Self(0);

    fn only(space: Space) -> Self {
        Self(1 << space as u8)
    }

    pub fn iter(self) -> impl Iterator<Item = Space> {
        [Space::Global, Space::Local, Space::Private].into_iter().filter(move |&space| self.has(space))
    }

    pub fn has(self, space: Space) -> bool {
        self.0 & Self::only(space).0 != 0
    }

    pub fn single(self) -> Option<Space> {
        self.iter().next().filter(|_| self.0.is_power_of_two())
    }

    /// A number may always be a global address, so only the other spaces are followed through numbers.
    fn tagged(self) -> Self {
        Self(self.0 & !Self::only(Space::Global).0)
    }
}

#[derive(Default)]
pub struct Spaces<'m> {
    values: HashMap<Value<'m>, SpaceSet>,
    /// For each space, those of the addresses that may be stored in it.
    contents: [SpaceSet; 3],
    /// The same for each local that [is a variable](is_variable).
    variables: HashMap<Value<'m>, SpaceSet>,
}

/// Whether a local is only ever loaded and stored whole.
pub fn is_variable(local: Value<'_>) -> bool {
    let is_whole = |user: Value<'_>| {
        user.is_one_of(&[Opcode::Load, Opcode::Store])
            && user.address() == Some(local)
            && user.accessed_type() == Some(local.allocated_type())
            && user.operands().filter(|&it| it == local).count() == 1
    };
    local.is(Opcode::Alloca) && local.users().into_iter().all(is_whole)
}

impl<'m> Spaces<'m> {
    /// Needs: no copy of memory by an intrinsic.
    pub fn of_function(function: Function<'m>) -> Self {
        let (instructions, mut spaces) = (function.instructions(), Self::default());
        spaces.variables = instructions.iter().filter(|&&it| is_variable(it)).map(|&it| (it, SpaceSet::NONE)).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &instruction in &instructions {
                let found = spaces.evaluate(instruction) | spaces.known(instruction);
                changed |= spaces.note_store(instruction);
                changed |= found != SpaceSet::NONE && spaces.values.insert(instruction, found) != Some(found);
            }
        }
        spaces
    }

    /// Never empty.
    pub fn of(&self, pointer: Value<'m>) -> SpaceSet {
        Some(self.known(pointer)).filter(|&set| set != SpaceSet::NONE).unwrap_or(SpaceSet::only(Space::Global))
    }

    fn known(&self, value: Value<'m>) -> SpaceSet {
        match value.is_constant() && value.ty().is_pointer() && !value.is_undefined() {
            true => SpaceSet::only(Space::Global),
            false => self.values.get(&value).copied().unwrap_or_default(),
        }
    }

    fn evaluate(&self, instruction: Value<'m>) -> SpaceSet {
        use Opcode::*;
        let of_operands =
            || instruction.operands().map(|operand| self.known(operand)).fold(SpaceSet::NONE, BitOr::bitor);
        let from_number = |set: SpaceSet| match instruction.ty().is_pointer() {
            true => set | SpaceSet::only(Space::Global),
            false => set.tagged(),
        };
        let is_small = |operand: Value<'m>| operand.as_unsigned().is_some_and(|number| number >> 30 == 0);
        match instruction.opcode() {
            Some(Alloca) => SpaceSet::only(Space::Private),
            Some(Call) if interface::name_read_by(instruction).is_some_and(|it| it == SHARED) => {
                SpaceSet::only(Space::Local)
            }
            Some(Call) if interface::name_read_by(instruction).is_some_and(|it| it == STACK) => {
                SpaceSet::only(Space::Private)
            }
            Some(GetElementPtr) if instruction.operand(0).is_zero() => from_number(of_operands()),
            Some(GetElementPtr | AddrSpaceCast) => self.known(instruction.operand(0)),
            Some(Phi | Select | Freeze) => of_operands(),
            Some(ICmp | FCmp | Store) => SpaceSet::NONE,
            Some(And) if is_small(instruction.operand(1)) => SpaceSet::NONE,
            // The distance between two addresses leads nowhere, until it is added to a third.
            Some(Sub) if instruction.operands().all(|operand| operand.is(PtrToInt)) => SpaceSet::NONE,
            Some(Load) if self.variables.contains_key(&instruction.operand(0)) => {
                self.variables[&instruction.operand(0)]
            }
            Some(Load | AtomicRmw | AtomicCmpXchg) => {
                let spaces = self.known(instruction.operand(0)).iter();
                from_number(spaces.map(|space| self.contents[space as usize]).fold(SpaceSet::NONE, BitOr::bitor))
            }
            _ => from_number(of_operands()),
        }
    }

    /// Gives whether it learnt anything.
    fn note_store(&mut self, access: Value<'m>) -> bool {
        let Some(address) = access.address().filter(|_| !access.is(Opcode::Load)) else { return false };
        let stored = self.known(access.operand(if access.is(Opcode::Store) { 0 } else { access.operand_count() - 1 }));
        let add = |set: &mut SpaceSet, more: SpaceSet| std::mem::replace(set, *set | more) != *set;
        if let Some(variable) = self.variables.get_mut(&address) {
            return add(variable, stored);
        }
        self.known(address).iter().filter(|&space| add(&mut self.contents[space as usize], stored.tagged())).count() > 0
    }
}

/// If the address of a private array may be taken as a number, moves all of them into one, the *stack*, from which
/// such addresses count. Gives its size and alignment.
pub fn gather_private<'m>(module: &'m Module<'m>, kernel: Function<'m>) -> Option<(u64, u32)> {
    use Opcode::*;
    let (spaces, instructions) = (Spaces::of_function(kernel), kernel.instructions());
    let is_private = |pointer: Value<'m>| spaces.of(pointer).single() == Some(Space::Private);
    let stays_typed = |user: Value<'m>, pointer: Value<'m>| match user.opcode() {
        Some(GetElementPtr | AddrSpaceCast | Freeze | Phi | Select) => is_private(user),
        Some(ICmp) => ![Sgt, Sge, Slt, Sle].contains(&user.int_predicate()) && user.operands().all(is_private),
        Some(Store) => user.operand(0) != pointer,
        _ => user.is(Load),
    };
    let mut pointers = instructions.iter().filter(|it| it.ty().is_pointer() && spaces.of(**it).has(Space::Private));
    if pointers.all(|&it| is_private(it) && it.users().into_iter().all(|user| stays_typed(user, it))) {
        return None;
    }
    let (mut end, mut align) = (0u64, 16);
    for local in instructions.into_iter().filter(|it| it.is(Alloca)) {
        let Some(count) = local.operand(0).as_unsigned() else { continue };
        let (builder, offset) = (Builder::before(module, local), end.next_multiple_of(local.alignment().into()));
        (end, align) = (offset + count * module.size_of(local.allocated_type()), align.max(local.alignment()));
        let stack = interface::read(&builder, STACK, local.ty());
        module.replace(local, builder.offset_by(stack, offset as i64));
    }
    Some((end.max(1), align))
}
