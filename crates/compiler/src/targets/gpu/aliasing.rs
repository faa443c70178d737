//! Tells LLVM which accesses cannot overlap, and which loads may take the read-only path (`ld.global.nc`).
//!
//! Only plain loads and stores are marked. `noalias` on a parameter would let them cross barriers.

use std::collections::BTreeSet;

use anywarp_image::Kernel;
use anywarp_llvm::{AttributePlace, Function, Module, Opcode, Value};

use super::SHARED_SPACE;
use super::effects::{Effect, signals};
use crate::targets::common::{aliasing, arguments, pointers};

/// Shared and local memory.
const ON_CHIP: u64 = u64::MAX;
/// All that arguments without `__restrict__` point to.
const UNRESTRICTED: u64 = u64::MAX - 1;

/// The offsets of the parameters that are declared `__restrict__`.
pub fn restricted(kernel: Function<'_>, description: &Kernel) -> Vec<u32> {
    let has_promise = |index: u32| kernel.attribute(AttributePlace::Parameter(index), "noalias").is_some();
    (0..).zip(&description.parameters).filter(|(index, _)| has_promise(*index)).map(|(_, it)| it.offset).collect()
}

pub fn annotate<'m>(module: &'m Module<'m>, kernel: Function<'m>, restricted: &[u32], disjoint: &[u32]) {
    let listed = |list: &[u32], offset: u64| list.contains(&(offset as u32)).then_some(offset);
    if !restricted.is_empty() {
        separate(module, kernel, &|offset| listed(restricted, offset).or(Some(UNRESTRICTED)));
    }
    if !disjoint.is_empty() {
        separate(module, kernel, &|offset| listed(disjoint, offset));
    }
}

/// `class_of` sorts pointer arguments, by their offsets, into classes that do not overlap.
fn separate<'m>(module: &'m Module<'m>, kernel: Function<'m>, class_of: &dyn Fn(u64) -> Option<u64>) {
    let classes = |address: Value<'m>| -> Option<BTreeSet<u64>> {
        let class = |origin: Value<'m>| {
            let is_shared = origin.as_global().is_some_and(|global| global.address_space() == SHARED_SPACE);
            if is_shared || origin.is(Opcode::Alloca) {
                return Some(ON_CHIP);
            }
            class_of(arguments::offset_read_by(module, origin)?)
        };
        pointers::origins(address).into_iter().map(class).collect()
    };
    let (mut accesses, mut written) = (Vec::new(), Some(BTreeSet::new()));
    for instruction in kernel.instructions() {
        let effect = Effect::of(instruction);
        let targets = match effect {
            // After a signal, even another kernel's or the host's writes must be seen.
            _ if signals(instruction) => None,
            Effect::None | Effect::Barrier | Effect::Exchange => Some(BTreeSet::new()),
            Effect::Write | Effect::Update => classes(instruction.address().unwrap_or(instruction.operand(0))),
            Effect::HiddenAccess | Effect::Unknown | Effect::Signal => None,
        };
        written = written.zip(targets).map(|(written, targets)| &written | &targets);
        if matches!(effect, Effect::None | Effect::Write) {
            accesses.extend(instruction.address().and_then(classes).map(|classes| (instruction, classes)));
        }
    }
    if let Some(mut changing) = written {
        changing.insert(ON_CHIP);
        for (load, _) in accesses.iter().filter(|(it, classes)| it.is(Opcode::Load) && classes.is_disjoint(&changing)) {
            load.set_metadata("invariant.load", Some(module.metadata_node(&[])));
        }
    }
    aliasing::separate(module, &accesses);
}
