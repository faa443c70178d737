//! Passes a warp's records through shared memory, so that it stores whole lines.
//!
//! Where each thread stores a struct or a short row, every store instruction touches a part of many 32-byte sectors,
//! and the L2 cache takes several times as long as for the same bytes in whole ones. Whether the lanes' records lie
//! end to end is tested at run time, and the original stores remain for when they do not.
//!
//! Needs: a simplified kernel whose block is known.

use anywarp_image::WARP_SIZE;
use anywarp_llvm::{Block, Builder, Function, IntPredicate, Linkage, Module, Opcode, Value};

use super::effects::Effect;
use super::{GLOBAL_SPACE, SHARED_SPACE};
use crate::simt::address::Sum;
use crate::targets::common::pointers;

/// The widest store.
const PIECE: u32 = 16;
const RECORD_BYTES: std::ops::RangeInclusive<u32> = 12..=128;
const MOST_SHARED_BYTES: u32 = 16 << 10;
/// The static shared memory that the kernel itself may then have.
pub const SHARED_BYTES_LEFT: u32 = (48 << 10) - MOST_SHARED_BYTES - PIECE;

/// Stores that together fill some bytes exactly, and that may all wait until the last.
pub struct Record<'m> {
    /// In program order, each with its offset.
    stores: Vec<(Value<'m>, i64)>,
    bytes: u32,
}

pub fn find<'m>(module: &'m Module<'m>, kernel: Function<'m>, block: [u32; 3]) -> Vec<Record<'m>> {
    let threads: u32 = block.iter().product();
    let fits = |record: &Record<'m>| threads.next_multiple_of(WARP_SIZE) * record.bytes <= MOST_SHARED_BYTES;
    kernel.blocks().into_iter().flat_map(|block| records(module, block)).filter(fits).collect()
}

fn records<'m>(module: &'m Module<'m>, block: Block<'m>) -> Vec<Record<'m>> {
    let (mut found, mut run): (_, Vec<(Value<'m>, Sum<'m>)>) = (Vec::new(), Vec::new());
    for instruction in block.instructions() {
        let is_global = |address: Value<'m>| {
            pointers::origins(address).iter().all(|origin| origin.ty().address_space() == Some(GLOBAL_SPACE))
        };
        let effect = Effect::of(instruction);
        let address = instruction.address().filter(|&address| effect == Effect::Write && is_global(address));
        let sum = address.map(|address| Sum::of(module, address, &|_| true));
        let may_be_passed = match &sum {
            Some(sum) => run.first().is_none_or(|(_, first)| first.distance_to(sum).is_some()),
            None if instruction.is(Opcode::Load) => instruction.metadata("invariant.load").is_some(),
            None => effect == Effect::None && !instruction.is_terminator(),
        };
        if !may_be_passed {
            found.extend(Record::of(module, &std::mem::take(&mut run)));
        }
        run.extend(sum.map(|sum| (instruction, sum)));
    }
    found
}

impl<'m> Record<'m> {
    fn of(module: &'m Module<'m>, run: &[(Value<'m>, Sum<'m>)]) -> Option<Self> {
        let start = run.iter().map(|(_, sum)| sum.offset).min()?;
        let stores: Vec<(Value<'m>, i64)> = run.iter().map(|(store, sum)| (*store, sum.offset - start)).collect();
        let mut spans: Vec<(i64, i64)> = stores
            .iter()
            .map(|(store, offset)| (*offset, module.store_size_of(store.operand(0).ty()) as i64))
            .collect();
        spans.sort_unstable();
        let bytes = spans.iter().try_fold(0, |end, &(offset, size)| (offset == end).then_some(end + size))?;
        let is_aligned = spans.iter().all(|(offset, size)| offset % size == 0 && bytes % size == 0);
        let bytes = u32::try_from(bytes).ok()?;
        (is_aligned && bytes != PIECE && RECORD_BYTES.contains(&bytes)).then_some(Self { stores, bytes })
    }
}

pub fn run<'m>(module: &'m Module<'m>, records: &[Record<'m>], block: [u32; 3]) {
    let Some(largest) = records.iter().map(|record| record.bytes).max() else { return };
    let ty = module.int(8).array((block.iter().product::<u32>().next_multiple_of(WARP_SIZE) * largest).into());
    let stage = module.add_global("anywarp_stage", ty, SHARED_SPACE);
    stage.set_initializer(Some(ty.undef()));
    stage.set_linkage(Linkage::Internal);
    stage.set_alignment(PIECE);
    records.iter().for_each(|record| store_together(module, record, *stage, largest, block));
}

fn store_together<'m>(module: &'m Module<'m>, record: &Record<'m>, stage: Value<'m>, share: u32, block: [u32; 3]) {
    let (word, wide) = (module.int(32), module.int(64));
    let &(last, last_offset) = record.stores.last().expect("a record has stores");
    let builder = Builder::before(module, last);
    builder.split_before(last);
    let rest = last.block().expect("it is in a block");
    let nvvm = |name: &str, arguments: &[Value<'m>]| builder.intrinsic(&format!("llvm.nvvm.{name}"), &[], arguments);
    let times = |value: Value<'m>, factor: u32| builder.mul(value, word.constant(factor));

    let [x, y, z] = ["x", "y", "z"].map(|axis| nvvm(&format!("read.ptx.sreg.tid.{axis}"), &[]));
    let thread = builder.add(x, times(builder.add(y, times(z, block[1])), block[0]));
    let lane = builder.and(thread, word.constant(WARP_SIZE - 1));
    let own = builder.cast(Opcode::PtrToInt, builder.offset_by(last.operand(1), -last_offset), wide);
    let start = builder.sub(own, builder.resize(times(lane, record.bytes), wide, false));
    let present = nvvm("activemask", &[]);
    let alike = builder.extract_value(nvvm("match.all.sync.i64p", &[present, start]), 0);
    let is_whole_warp = builder.icmp(IntPredicate::Eq, alike, word.all_ones());
    let is_aligned = builder.icmp(IntPredicate::Eq, builder.and(start, wide.constant(PIECE - 1)), wide.zero());
    let (together, alone) = (builder.new_block("together"), builder.new_block("alone"));
    builder.branch(builder.and(is_whole_warp, is_aligned), together, alone);

    builder.move_to_end(together);
    let of_warp = builder.offset(stage, times(builder.sub(thread, lane), share));
    let of_lane = builder.offset(of_warp, times(lane, record.bytes));
    for &(store, offset) in &record.stores {
        builder.store(store.operand(0), builder.offset_by(of_lane, offset));
    }
    nvvm("bar.warp.sync", &[word.all_ones()]);
    let destination = builder.cast(Opcode::IntToPtr, start, module.pointer(GLOBAL_SPACE));
    let pieces = record.bytes * WARP_SIZE / PIECE;
    for first in (0..pieces).step_by(WARP_SIZE as usize) {
        let (copy, next) = (builder.new_block(""), builder.new_block(""));
        builder.branch(builder.icmp(IntPredicate::Ult, lane, word.constant(pieces - first)), copy, next);
        builder.move_to_end(copy);
        let offset = times(builder.add(lane, word.constant(first)), PIECE);
        builder
            .store(builder.load(word.vector(4), builder.offset(of_warp, offset)), builder.offset(destination, offset));
        builder.jump(next);
        builder.move_to_end(next);
    }
    // A lane must see its record in memory from here on, though another has stored it.
    nvvm("bar.warp.sync", &[word.all_ones()]);
    builder.jump(rest);

    builder.move_to_end(alone);
    record.stores.iter().for_each(|&(store, _)| builder.take(store));
    builder.jump(rest);
}
