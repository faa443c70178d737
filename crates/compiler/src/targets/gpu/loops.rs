//! Unrolls short inner loops further than LLVM would, so that the assembler can issue their loads together.

use anywarp_llvm::{Function, Metadata, Module, Value};

use crate::simt::cfg::Cfg;

/// Instructions in an unrolled body.
const BUDGET: usize = 320;
const MOST_COPIES: usize = 16;

/// The branches that close short inner loops, each with the copies of its body that fit the budget.
fn latches(function: Function<'_>) -> Vec<(Value<'_>, u32)> {
    let (cfg, mut found) = (Cfg::of(function), Vec::new());
    for header in cfg.headers() {
        let body = cfg.body(header);
        let copies = 1 << (BUDGET / cfg.instructions(body.clone()).count()).clamp(1, MOST_COPIES).ilog2();
        if copies == 1 || body.clone().skip(1).any(|block| cfg.is_header(block)) || cfg.exits(header).len() > 1 {
            continue;
        }
        let latches = cfg.predecessors[header].iter().filter(|&from| body.contains(from));
        let latches = latches.map(|&latch| cfg.terminator(latch)).filter(|&latch| !has_unroll_hint(latch));
        found.extend(latches.map(|latch| (latch, copies)));
    }
    found
}

pub fn can_unroll(function: Function<'_>) -> bool {
    !latches(function).is_empty()
}

pub fn unroll_deeply<'m>(module: &'m Module<'m>, function: Function<'m>) {
    for (latch, copies) in latches(function) {
        let count = module.metadata_constant(module.int(32).constant(copies));
        let hint = module.metadata_node(&[module.metadata_string("llvm.loop.unroll.count"), count]);
        latch.set_metadata("llvm.loop", Some(module.self_referring_node(&[hint])));
    }
}

/// If `branch` closes a loop, that loop is not unrolled.
pub fn keep_rolled(module: &Module<'_>, branch: Value<'_>) {
    let property = module.metadata_node(&[module.metadata_string("llvm.loop.unroll.disable")]);
    branch.set_metadata("llvm.loop", Some(module.self_referring_node(&[property])));
}

fn has_unroll_hint(latch: Value<'_>) -> bool {
    let properties = latch.metadata("llvm.loop").map(Metadata::members).unwrap_or_default();
    let mut names =
        properties.into_iter().skip(1).filter_map(|property| property?.members().first()?.as_ref()?.as_string());
    names.any(|name| name.starts_with("llvm.loop.unroll."))
}
