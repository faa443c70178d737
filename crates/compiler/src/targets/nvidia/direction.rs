//! Lets a launch run its blocks from the last to the first.
//!
//! The end of what one kernel read or wrote is still in the L2 cache when the next starts. Starting there saves that
//! much traffic to memory, where starting at the front would push it out before it is reached.
//!
//! Needs: the optimised module, so that no pass loses what it knew of the block index's range.

use anywarp_image::ptx_abi::{Parameter, Program};
use anywarp_llvm::{Builder, Function, Module, Opcode, Value};

use crate::simt::SHARED_SPACE;
use crate::targets::common::pointers;
use crate::targets::gpu::effects::Effect;

/// CUDA promises no order of blocks, but racy programs get by on the usual one. So a thread may read only what no
/// thread writes, what lies on the chip, and places that it writes itself.
pub fn is_indifferent(kernel: Function<'_>) -> bool {
    let instructions = kernel.instructions();
    let is_private = |origin: &Value<'_>| {
        origin.is(Opcode::Alloca)
            || origin.as_global().is_some_and(|global| global.address_space() >= SHARED_SPACE)
            || kernel.parameters().contains(origin)
    };
    let is_on_chip =
        |access: Value<'_>| access.address().is_some_and(|address| pointers::origins(address).iter().all(is_private));
    instructions.iter().all(|&instruction| match Effect::of(instruction) {
        _ if is_on_chip(instruction) => true,
        Effect::None if instruction.is(Opcode::Load) => {
            let is_written = |user: &Value<'_>| user.is(Opcode::Store) && user.operand(1) == instruction.operand(0);
            instruction.metadata("invariant.load").is_some() || instruction.operand(0).users().iter().any(is_written)
        }
        Effect::None | Effect::Write | Effect::Update | Effect::Barrier => true,
        Effect::Exchange => instruction.is_call(),
        Effect::HiddenAccess | Effect::Signal | Effect::Unknown => false,
    })
}

pub fn make_reversible(module: &Module<'_>, program: &mut Program) {
    for entry in program.entries.iter().filter_map(|entry| module.function(&entry.name)) {
        let backwards = entry.parameters()[Parameter::Backwards as usize];
        for read in entry.instructions() {
            let name = read.callee().map(|callee| callee.name()).unwrap_or_default();
            let Some(axis) = name.strip_prefix("llvm.nvvm.read.ptx.sreg.ctaid.") else { continue };
            let builder = Builder::before(module, read);
            let extent = builder.intrinsic(&format!("llvm.nvvm.read.ptx.sreg.nctaid.{axis}"), &[], &[]);
            let flipped = builder.binary(Opcode::Xor, builder.copy(read), backwards);
            module.replace(read, builder.add(flipped, builder.and(extent, backwards)));
        }
    }
    program.is_reversible = true;
}
