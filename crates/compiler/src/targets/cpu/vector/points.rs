//! Marks resume points. Each is a block of its own that starts with its marker or barrier, and has one predecessor.
//!
//! Every edit here keeps loops in simplified and LCSSA form.

use anywarp_llvm::{Block, Builder, Function, Module, Value};

use super::marker::Marker;
use crate::simt::cfg::Cfg;
use crate::simt::{Primitive, waiting};
use crate::targets::common::loops::PATIENCE;
pub use crate::targets::common::loops::{after_phis, interrupt};
use crate::targets::common::resume::start_block_at;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Barrier,
    Wait,
    Meet,
}

impl Stop {
    /// The resume point that `block` is.
    pub fn at(block: Block<'_>) -> Option<Self> {
        let first = block.first_instruction()?;
        match Marker::of(first) {
            Some(Marker::Wait) => Some(Self::Wait),
            Some(Marker::Meet) => Some(Self::Meet),
            _ => (Primitive::of(first) == Some(Primitive::Barrier)).then_some(Self::Barrier),
        }
    }
}

/// Returns whether any loop waits.
pub fn mark_waiting_loops<'m>(module: &'m Module<'m>, kernel: Function<'m>) -> bool {
    let cfg = Cfg::of(kernel);
    let headers = waiting::waiting_loops(&cfg);
    for &header in &headers {
        interrupt(module, &cfg, header, PATIENCE, |builder| Marker::Wait.call(builder, module.void(), &[]));
    }
    Primitive::Pause.calls(module).into_iter().for_each(|pause| module.erase(pause));
    !headers.is_empty()
}

pub fn mark_barriers<'m>(module: &'m Module<'m>) {
    for count in Primitive::BarrierCount.calls(module) {
        let builder = Builder::before(module, count);
        Marker::Vote.call(&builder, module.void(), &[count.operand(0)]);
        Primitive::Barrier.call(&builder, &[]);
        module.replace(count, Marker::Votes.call(&builder, count.ty(), &[]));
    }
    Primitive::Barrier.calls(module).into_iter().for_each(|barrier| _ = start_block_at(module, barrier));
}

/// Makes the lanes of a warp operation wait for each other, and exchange their values through memory.
pub fn mark_meeting<'m>(module: &'m Module<'m>, collective: Value<'m>) {
    let (builder, long) = (Builder::before(module, collective), module.int(64));
    let brought = collective.arguments().get(1).copied();
    let published = brought.map_or(long.zero(), |value| builder.resize(value, long, false));
    let meet = Marker::Meet.call(&builder, module.void(), &[collective.operand(0), published]);
    if let Some(value) = brought {
        collective.set_operand(1, Marker::Delivered.call(&builder, value.ty(), &[]));
    }
    start_block_at(module, meet);
}

/// Makes threads park where paths join. They go on at once, as after a wait.
pub fn mark_join<'m>(module: &'m Module<'m>, join: Block<'m>) {
    start_block_at(module, Marker::Wait.call(&Builder::before(module, after_phis(join)), module.void(), &[]));
}
