//! The *members* of a merged thread: the program's threads that it stands for.

use std::collections::HashMap;

use anywarp_image::ptx_abi::{Merging, SHARED_ALIGN};
use anywarp_llvm::{Builder, Global, InlineAsm, Linkage, Module, NoWrap, Opcode, Value};

use crate::targets::gpu::{SHARED_SPACE, launch};

pub const BLOCK_INDEX: &str = "llvm.nvvm.read.ptx.sreg.ctaid.x";
pub const GRID_WIDTH: &str = "llvm.nvvm.read.ptx.sreg.nctaid.x";
pub const THREAD_INDEX: [&str; 2] = ["llvm.nvvm.read.ptx.sreg.tid.x", "llvm.nvvm.read.ptx.sreg.tid.y"];
const MERGED_SHARED: &str = "anywarp_merged_shared";

/// What one member sees in place of special registers and of shared variables, by their names.
pub type Member<'m> = HashMap<String, Value<'m>>;

/// Each member of `merged` with each of `views`.
pub fn combine<'m>(merged: &[Member<'m>], views: &[Member<'m>]) -> Vec<Member<'m>> {
    let pairs = merged.iter().flat_map(|member| views.iter().map(move |view| (member, view)));
    pairs.map(|(member, view)| member.clone().into_iter().chain(view.clone()).collect()).collect()
}

/// For an index, which cannot overflow.
pub fn exact(value: Value<'_>) -> Value<'_> {
    value.set_no_wrap(NoWrap { signed: true, unsigned: true });
    value
}

/// The `count` neighbours that stand at `index` of a register.
fn neighbours<'m>(builder: &Builder<'m>, register: &str, index: Value<'m>, count: u32) -> Vec<Member<'m>> {
    let first = exact(builder.mul(index, index.ty().constant(count)));
    let member =
        |number: u32| Member::from([(register.to_owned(), exact(builder.add(first, index.ty().constant(number))))]);
    (0..count).map(member).collect()
}

/// The members within one block, x fastest. `block` is the shape that the program asked for.
pub fn of_block<'m>(builder: &Builder<'m>, merging: Merging, block: Option<[u32; 3]>) -> Vec<Member<'m>> {
    let mut members = vec![Member::new()];
    for axis in [1, 0].into_iter().filter(|&axis| merging.threads[axis] > 1) {
        let index = builder.intrinsic(THREAD_INDEX[axis], &[], &[]);
        let launched = merging.launch_block(block.expect("threads are merged only where the block is known"));
        launch::set_range(builder.module(), index, launched[axis]);
        members = combine(&members, &neighbours(builder, THREAD_INDEX[axis], index, merging.threads[axis]));
    }
    members
}

/// The `count` blocks that the GPU's block `index` runs, each with shared memory of its own.
pub fn blocks<'m>(builder: &Builder<'m>, index: Value<'m>, count: u32) -> Vec<Member<'m>> {
    let (module, word) = (builder.module(), builder.module().int(32));
    let mut blocks = neighbours(builder, BLOCK_INDEX, index, count);
    for global in shared_variables(module) {
        let (all, share) = if global.is_declaration() {
            let (template, constraints) = ("mov.u32 $0, %dynamic_smem_size;".to_owned(), "=r".to_owned());
            let total = builder.inline_asm(&InlineAsm { template, constraints, has_side_effects: false }, word, &[]);
            let share = builder.binary(Opcode::UDiv, total, word.constant(count));
            // It is a multiple already; this tells LLVM so.
            (global, builder.and(share, word.constant(!(SHARED_ALIGN - 1))))
        } else {
            let ty = module.int(8).array(share_of(module, global) * u64::from(count));
            let all = module.add_global(MERGED_SHARED, ty, SHARED_SPACE);
            all.set_initializer(Some(ty.undef()));
            all.set_linkage(Linkage::Internal);
            all.set_alignment(alignment_of(global));
            (all, word.constant(share_of(module, global)))
        };
        for (number, block) in (0u32..).zip(&mut blocks) {
            block.insert(global.name(), builder.offset(*all, builder.mul(share, word.constant(number))));
        }
    }
    blocks
}

fn shared_variables<'m>(module: &'m Module<'m>) -> impl Iterator<Item = Global<'m>> {
    module
        .globals()
        .into_iter()
        .filter(|it| it.address_space() == SHARED_SPACE && !it.name().starts_with(MERGED_SHARED))
}

pub fn static_shared_bytes<'m>(module: &'m Module<'m>) -> u64 {
    shared_variables(module).filter(|global| !global.is_declaration()).map(|global| share_of(module, global)).sum()
}

/// The distance between two blocks' copies of a shared variable.
fn share_of(module: &Module<'_>, global: Global<'_>) -> u64 {
    module.size_of(global.value_type()).next_multiple_of(alignment_of(global).into())
}

fn alignment_of(global: Global<'_>) -> u32 {
    global.alignment().max(16)
}
