//! `malloc` and `free` without a lock: next fit over a bitmap.
//!
//! Each thread draws its own starting place from a counter, so in a heap with room, no two try the same granules.

use std::mem::offset_of;

use anywarp_image::services_abi::{Fault, GRANULE_BYTES, Header};
use anywarp_llvm::{AtomicOp, Opcode, Ordering};

use super::{atomic, call_shared, field, note_fault};
use crate::expr::Expr;

#[derive(Clone, Copy)]
struct Heap<'b> {
    start: Expr<'b>,
    bitmap: Expr<'b>,
    granules: Expr<'b>,
}

pub fn allocate<'b>(block: Expr<'b>, bytes: Expr<'b>) -> Expr<'b> {
    call_shared("anywarp_malloc", block.ty(), [block, bytes], |[block, bytes]| {
        let (code, heap) = (block.code, Heap::of(block));
        let (null, total) = (code.of(block.ty().zero()), heap.granules);
        let [pointer] = bytes.below((total - 1).unsigned(64) * GRANULE_BYTES + 1).branch([null], || {
            let count = ((bytes + (2 * GRANULE_BYTES - 1)) / GRANULE_BYTES).unsigned(32);
            let cursor = atomic(AtomicOp::Add, field(block, offset_of!(Header, heap_cursor)), count);
            let first = cursor.binary(Opcode::URem, total);
            let [start, _, is_claimed] = code.repeat([first, total.like(0), code.int(1, 0)], |[start, searched, _]| {
                let fits = (start + count).le(total);
                let [next] = fits.branch([total], || [heap.claim(start, start + count)]);
                let (is_claimed, searched) = (next.equals(start), searched + (next - start));
                ([next.unless(next.ge(total), 0), searched, is_claimed], !is_claimed & searched.lt(total))
            });
            is_claimed.branch([null], || {
                code.0.fence(Ordering::Acquire);
                let header = heap.start.offset(start.unsigned(64) * GRANULE_BYTES);
                header.store(count);
                [header.offset(GRANULE_BYTES)]
            })
        });
        Some(pointer)
    })
}

pub fn free<'b>(block: Expr<'b>, pointer: Expr<'b>) {
    call_shared("anywarp_free", block.code.module().void(), [block, pointer], |[block, pointer]| {
        pointer.bits().differs(0).when(|| {
            let heap = Heap::of(block);
            let (zero, offset) = (heap.granules.like(0), pointer.bits() - heap.start.bits() - GRANULE_BYTES);
            let is_inside = offset.below(heap.granules.unsigned(64) * GRANULE_BYTES) & !offset.has(GRANULE_BYTES - 1);
            let [count] = is_inside.branch([zero], || [atomic(AtomicOp::Xchg, heap.start.offset(offset), zero)]);
            let start = (offset / GRANULE_BYTES).unsigned(32);
            let is_valid = (count - 1).below(heap.granules - start);
            is_valid.when(|| {
                block.code.0.fence(Ordering::Release);
                heap.release(start, start + count);
            });
            (!is_valid).when(|| note_fault(block, Fault::BadFree));
        });
        None
    });
}

impl<'b> Heap<'b> {
    fn of(block: Expr<'b>) -> Self {
        Self {
            start: field(block, offset_of!(Header, heap.start)).load(block.ty()),
            bitmap: field(block, offset_of!(Header, heap.bitmap)).load(block.ty()),
            granules: field(block, offset_of!(Header, heap.granules)).load(block.code.module().int(64)).unsigned(32),
        }
    }

    /// The word that holds granule `at`, its bits for the granules from there to `end`, and the granule after those.
    fn piece(self, at: Expr<'b>, end: Expr<'b>) -> [Expr<'b>; 3] {
        let after = ((at | 31) + 1).min(end, false);
        let mask = (at.like(-1) >> (at.like(32) - (after - at))) << (at & 31);
        [self.bitmap.offset((at >> 5).unsigned(64) * 4), mask, after]
    }

    /// Takes all the granules or none. Gives `start` if it took them, and otherwise the next place worth trying.
    fn claim(self, start: Expr<'b>, end: Expr<'b>) -> Expr<'b> {
        let [_, next] = start.code.repeat([start, start], |[at, _]| {
            let [word, mask, after] = self.piece(at, end);
            let old = atomic(AtomicOp::Or, word, mask);
            let clashes = old.has(mask);
            let [next] = clashes.branch([start], || {
                atomic(AtomicOp::And, word, !(mask & !old));
                start.differs(at).when(|| self.release(start, at));
                let past_clash = (at | 31) + 1 - (old & mask).leading_zeros();
                [past_clash.unless(old.equals(-1), (at | 31) + 1)]
            });
            ([after, next], !clashes & after.differs(end))
        });
        next
    }

    fn release(self, start: Expr<'b>, end: Expr<'b>) {
        start.code.repeat([start], |[at]| {
            let [word, mask, after] = self.piece(at, end);
            atomic(AtomicOp::And, word, !mask);
            ([after], after.differs(end))
        });
    }
}
