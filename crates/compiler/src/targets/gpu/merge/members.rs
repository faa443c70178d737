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

/// `count` members for a register: `first`, and others at each `step` from it.
fn spaced<'m>(builder: &Builder<'m>, register: &str, first: Value<'m>, count: u32, step: u32) -> Vec<Member<'m>> {
    let index = |number: u32| exact(builder.add(first, first.ty().constant(number * step)));
    (0..count).map(|number| Member::from([(register.to_owned(), index(number))])).collect()
}

/// The `count` neighbours that stand at `index` of a register.
fn neighbours<'m>(builder: &Builder<'m>, register: &str, index: Value<'m>, count: u32) -> Vec<Member<'m>> {
    spaced(builder, register, exact(builder.mul(index, index.ty().constant(count))), count, 1)
}

/// The members within one block, x fastest, and which of the blocks that stand abreast they are in. `block` is the
/// shape that the program asked for.
pub fn of_block<'m>(builder: &Builder<'m>, merging: Merging, block: Option<[u32; 3]>) -> (Vec<Member<'m>>, Value<'m>) {
    let word = builder.module().int(32);
    let (mut members, mut place) = (vec![Member::new()], word.zero());
    for axis in [1, 0].into_iter().filter(|&axis| merging.threads[axis] > 1 || axis == 0 && merging.abreast > 1) {
        let block = block.expect("threads are rearranged only where the block is known");
        let (register, count) = (THREAD_INDEX[axis], merging.threads[axis]);
        let (mut index, extent) = (builder.intrinsic(register, &[], &[]), block[axis] / count);
        launch::set_range(builder.module(), index, merging.launch_block(block)[axis]);
        if axis == 0 && merging.abreast > 1 {
            place = builder.binary(Opcode::UDiv, index, word.constant(extent));
            index = builder.binary(Opcode::URem, index, word.constant(extent));
        }
        let views = match axis == 1 && merging.has_spread_rows {
            true => spaced(builder, register, index, count, extent),
            false => neighbours(builder, register, index, count),
        };
        members = combine(&members, &views);
    }
    (members, place)
}

/// The `count` blocks that the GPU's block `index` runs, each with shared memory of its own.
pub fn blocks<'m>(builder: &Builder<'m>, index: Value<'m>, count: u32) -> Vec<Member<'m>> {
    let (module, word) = (builder.module(), builder.module().int(32));
    let mut blocks = neighbours(builder, BLOCK_INDEX, index, count);
    for global in shared_variables(module).filter(|_| count > 1) {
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
