//! Finds the stores that may bypass the caches.
//!
//! An ordinary store first reads its line from memory. Where a launch writes more than the caches hold, and does not
//! read it back, that read is a third of the traffic and nothing is gained by keeping the line. Whether a launch is that
//! large is tested when it runs.

use std::mem::offset_of;

use anywarp_image::Specialisation;
use anywarp_image::cpu_abi::Launch;
use anywarp_llvm::{Builder, Function, IntPredicate, Module, Opcode, Ordering, Value};

use super::super::environment::invariant_load;
use super::marker::Marker;
use super::slots::is_scratch;
use super::unit::VectorUnit;
use crate::simt::address::roots;
use crate::simt::cfg::{Cfg, closure};
use crate::simt::{Primitive, is_ordered};

const MARK: &str = "anywarp.streams";

/// No last-level cache is smaller.
const SMALLEST_CACHE_BYTES: u64 = 4 << 20;

/// What the marked stores of one thread write.
#[derive(Clone, Copy, Default)]
pub struct Output {
    bytes_per_thread: u64,
}

impl Output {
    /// Needs: the scalar kernel, with its index queries.
    pub fn mark<'m>(module: &'m Module<'m>, kernel: Function<'m>, unit: VectorUnit, known: &Specialisation) -> Self {
        // Such stores are not ordered by a release, which is no instruction at all on x86.
        if !unit.is_x86 || module.functions().into_iter().flat_map(Function::instructions).any(is_light_release) {
            return Self::default();
        }
        let cfg = Cfg::of(kernel);
        let reads = cfg.instructions(0..cfg.len()).filter(|instruction| !instruction.is(Opcode::Store));
        let read: Vec<Value<'m>> = reads.filter_map(Value::address).flat_map(roots).collect();
        let is_output = |store: &Value<'m>| {
            let Some(address) = store.address().filter(|_| store.is(Opcode::Store)) else { return false };
            let is_written_only = || roots(address).iter().all(|root| !read.contains(root));
            !is_ordered(*store) && !is_scratch(address, &[]) && is_written_only() && follows_block_index(address)
        };
        let once = (0..cfg.len()).filter(|&block| cfg.nest(block).is_empty());
        let outputs: Vec<Vec<Value<'m>>> = once.map(|it| cfg.instructions([it]).filter(is_output).collect()).collect();
        let bytes = |stores: &Vec<Value<'m>>| stores.iter().map(|store| module.size_of(store.operand(0).ty())).sum();
        let bytes_per_thread: u64 = outputs.iter().map(bytes).max().unwrap_or(0);
        let sizes = known.grid.zip(known.block).map(|(grid, block)| grid.into_iter().chain(block).map(u64::from));
        if sizes.is_some_and(|sizes| sizes.fold(bytes_per_thread, u64::saturating_mul) < SMALLEST_CACHE_BYTES) {
            return Self::default();
        }
        outputs.concat().into_iter().for_each(|store| store.set_metadata(MARK, Some(module.metadata_node(&[]))));
        Self { bytes_per_thread }
    }

    /// Whether this launch writes more than the caches hold.
    pub fn is_large<'m>(self, builder: &Builder<'m>, launch: Value<'m>) -> Value<'m> {
        let word = builder.module().int(32);
        if self.bytes_per_thread == 0 {
            return builder.module().int(1).zero();
        }
        let room = invariant_load(builder, word, launch, offset_of!(Launch, cache_bytes_per_thread));
        builder.icmp(IntPredicate::Ugt, word.constant(self.bytes_per_thread), room)
    }
}

pub fn is_marked(store: Value<'_>) -> bool {
    store.metadata(MARK).is_some()
}

fn is_light_release(instruction: Value<'_>) -> bool {
    instruction.is_one_of(&[Opcode::Fence, Opcode::Store])
        && matches!(instruction.ordering(), Ordering::Release | Ordering::AcquireRelease)
}

/// Otherwise all blocks write the same few lines.
fn follows_block_index(address: Value<'_>) -> bool {
    let is_computed = |value: Value<'_>| value.is_instruction() && !value.is(Opcode::Load);
    let sources = closure([address], |value| if is_computed(value) { value.operands().collect() } else { Vec::new() });
    let is_index = |source: Value<'_>| {
        matches!(Primitive::of(source), Some(Primitive::BlockIndex(_))) || Marker::of(source) == Some(Marker::Column)
    };
    sources.into_iter().any(is_index)
}
