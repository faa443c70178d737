//! Tells LLVM which accesses cannot overlap.

use std::collections::{BTreeMap, BTreeSet};

use anywarp_llvm::{Metadata, Module, Opcode, Value};

/// Each access comes with the classes of memory that it may touch. No two classes overlap.
pub fn separate<'m>(module: &'m Module<'m>, accesses: &[(Value<'m>, BTreeSet<u64>)]) {
    let classes: BTreeSet<u64> = accesses.iter().flat_map(|(_, classes)| classes).copied().collect();
    if classes.len() < 2 {
        return;
    }
    let domain = module.self_referring_node(&[]);
    let scopes: BTreeMap<u64, Metadata<'m>> =
        classes.into_iter().map(|class| (class, module.self_referring_node(&[domain]))).collect();
    for (access, own) in accesses {
        for (kind, inside) in [("alias.scope", true), ("noalias", false)] {
            let earlier = access.metadata(kind).map(Metadata::members).unwrap_or_default().into_iter().flatten();
            let added = scopes.iter().filter(|(class, _)| own.contains(class) == inside).map(|(_, scope)| *scope);
            access.set_metadata(kind, Some(module.metadata_node(&earlier.chain(added).collect::<Vec<_>>())));
        }
    }
}

pub fn mark_invariant(module: &Module<'_>, load: Value<'_>) {
    load.set_metadata("invariant.load", Some(module.metadata_node(&[])));
}

pub fn is_invariant(load: Value<'_>) -> bool {
    load.is(Opcode::Load) && load.metadata("invariant.load").is_some()
}
