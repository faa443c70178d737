//! Tells LLVM, from where pointers come from, which accesses cannot overlap and which memory never changes.
//!
//! Only plain loads and stores are marked. Barriers, atomics and volatile accesses stay ordered against everything.

use std::collections::BTreeSet;

use anywarp_image::Space;
use anywarp_llvm::{Function, Module, Value};

use super::layout::{Home, Layout};
use super::{aliasing, arguments, calls, pointers};
use crate::simt::is_ordered;

#[derive(Clone, Copy)]
enum Origin {
    Variable(Home),
    /// A pointer among the arguments, by its offset.
    Argument(u64),
}

/// Sorts origins into classes that do not overlap. It says nothing of an origin that it gives no class.
type Partition<'a> = &'a dyn Fn(Origin) -> Option<u64>;

pub fn annotate<'m>(module: &'m Module<'m>, layout: &Layout<'m>, disjoint_pointers: &[u32]) {
    let is_plain = |access: &Value<'m>| !is_ordered(*access);
    let origin = |value: Value<'m>| match layout.home(value) {
        Some(home) => Some(Origin::Variable(home)),
        None => arguments::offset_read_by(module, value).map(Origin::Argument),
    };
    let mut accesses = Vec::new();
    for access in calls::definitions(module).into_iter().flat_map(Function::instructions).filter(is_plain) {
        let Some(address) = access.address() else { continue };
        let origins: Option<Vec<Origin>> = pointers::origins(address).into_iter().map(origin).collect();
        match origins {
            Some(origins) if origins.iter().all(is_constant) && !access.ty().is_void() => {
                aliasing::mark_invariant(module, access);
            }
            Some(origins) => accesses.push((access, origins)),
            None => {}
        }
    }

    const NOT_SHARED: u64 = u64::MAX;
    let shared: Partition<'_> = &|origin| match origin {
        Origin::Variable(Home::Shared { offset }) => Some(offset.into()),
        _ => Some(NOT_SHARED),
    };
    // An argument may point into one of these, so they are no part of the next partition.
    let variables: Partition<'_> = &|origin| match origin {
        Origin::Variable(Home::Runtime { index, .. }) => Some(index as u64),
        _ => None,
    };
    let allocations: Partition<'_> = &|origin| match origin {
        Origin::Argument(offset) if disjoint_pointers.contains(&(offset as u32)) => Some(offset),
        _ => None,
    };
    for partition in [shared, variables, allocations] {
        separate(module, &accesses, partition);
    }
}

fn is_constant(origin: &Origin) -> bool {
    matches!(origin, Origin::Variable(Home::Arguments | Home::Runtime { space: Space::Constant, .. }))
}

fn separate<'m>(module: &'m Module<'m>, accesses: &[(Value<'m>, Vec<Origin>)], partition: Partition<'_>) {
    let classify = |(access, origins): &(Value<'m>, Vec<Origin>)| {
        Some((*access, origins.iter().map(|&origin| partition(origin)).collect::<Option<BTreeSet<u64>>>()?))
    };
    let classified: Vec<(Value<'m>, BTreeSet<u64>)> = accesses.iter().filter_map(classify).collect();
    aliasing::separate(module, &classified);
}
