//! Barriers: those of the block, those for part of it, and `mbarrier` objects in shared memory.

use anywarp_llvm::{AtomicOp, Builder, Linkage, Module, Ordering};
use anywarp_ptx::Type;

use super::atomic::take_ordering;
use super::memory::take_space;
use super::special::thread_number;
use crate::expr::{Code, Expr};
use crate::lower::op::Op;
use crate::lower::{Result, shared_window};
use crate::simt::{Primitive, Reach};

/// One 64-bit word of shared memory for each of the 16 named barriers. See [`arrive_by_name`].
const NAMED_BARRIERS: &str = "anywarp.named_barriers";
const NAMED_BARRIER_COUNT: u32 = 16;

pub fn block(op: &mut Op<'_, '_>) -> Result {
    let code = op.code;
    op.ignore(&["cta", "aligned"]);
    let action = op.one_of(&["sync", "arrive", "red"])?;
    if op.flag("warp") {
        code.primitive(Primitive::WarpSync, &[op.read(0, Type::U32)?]);
        return Ok(());
    }
    if action != "red" {
        let name = op.read(0, Type::U32)?;
        if op.operand_count() == 1 && action == "sync" {
            code.primitive(Primitive::Barrier, &[]);
        } else {
            arrive_by_name(name, op.read(1, Type::U32)?, code.int(1, 0), action == "sync");
        }
        return Ok(());
    }
    let reduction = op.one_of(&["popc", "and", "or"])?;
    op.integer_type(&[1, 32])?;
    let vote = op.read(op.operand_count().clamp(3, 4) - 1, Type::PREDICATE)? ^ i32::from(reduction == "and");
    let count = match op.operand_count() {
        3 => code.primitive(Primitive::BarrierCount, &[vote]),
        _ => arrive_by_name(op.read(1, Type::U32)?, op.read(2, Type::U32)?, vote, true),
    };
    op.write(match reduction {
        "popc" => count,
        "and" => count.equals(0),
        _ => count.differs(0),
    })
}

fn add<'b>(address: Expr<'b>, amount: Expr<'b>) -> Expr<'b> {
    let update = address.code.0.atomic_rmw(AtomicOp::Add, address.value, amount.value, Ordering::AcquireRelease);
    address.code.of(Reach::Block.record(address.code.module(), update))
}

fn acquire(address: Expr<'_>) -> Expr<'_> {
    let word = address.load(address.code.module().int(64));
    word.value.set_ordering(Ordering::Acquire);
    Reach::Block.record(address.code.module(), word.value);
    word
}

/// A barrier for `expected` threads, which gives the count of true votes. As in the hardware, a warp counts as 32.
///
/// From the low end, the word's 16-bit fields are the arrivals, their votes, the last round's votes and the round.
fn arrive_by_name<'b>(name: Expr<'b>, expected: Expr<'b>, vote: Expr<'b>, waits: bool) -> Expr<'b> {
    let (code, module) = (name.code, name.code.module());
    let words = module.global(NAMED_BARRIERS).unwrap_or_else(|| {
        let ty = module.int(64).array(NAMED_BARRIER_COUNT.into());
        let words = module.add_global(NAMED_BARRIERS, ty, shared_window::ADDRESS_SPACE);
        words.set_initializer(Some(ty.undef()));
        words.set_linkage(Linkage::Internal);
        words.set_alignment(8);
        words
    });
    let (address, all) = (code.of(*words).offset((name & (NAMED_BARRIER_COUNT - 1)) * 8), code.int(32, -1));
    code.primitive(Primitive::WarpSync, &[all]);
    let leader = code.primitive(Primitive::Ballot, &[all, code.int(1, 1)]).trailing_zeros();
    let arrival = (code.primitive(Primitive::Ballot, &[all, vote]).count_ones() << 16 | 32).unsigned(64);
    let [round] = code.primitive(Primitive::Lane, &[]).equals(leader).branch([all], || {
        let now = add(address, arrival) + arrival;
        now.part(16, 0).unsigned(32).equals(expected).when(|| {
            let next = Expr::join(&[code.int(16, 0), code.int(16, 0), now.part(16, 1), now.part(16, 3) + 1]);
            add(address, next - now)
        });
        [now.part(16, 3).unsigned(32)]
    });
    if !waits {
        return round;
    }
    let round = code.primitive(Primitive::Shuffle, &[all, round, leader]);
    let [word] = code.repeat([arrival], |_| {
        let word = acquire(address);
        ([word], word.part(16, 3).unsigned(32).equals(round))
    });
    word.part(16, 2).unsigned(32)
}

/// Makes each kernel clear the named barriers, if any are used.
pub fn finish(module: &Module<'_>) {
    let Some(words) = module.global(NAMED_BARRIERS) else { return };
    for kernel in module.functions().into_iter().filter(|function| crate::front::normalise::is_kernel(*function)) {
        let body = kernel.entry().instructions().into_iter().find(|first| !first.is(anywarp_llvm::Opcode::Alloca));
        let body = body.expect("a block has a terminator");
        let builder = Builder::before(module, body);
        let code = Code(&builder);
        builder.split_before(body);
        let size = code.int(32, 8 * NAMED_BARRIER_COUNT);
        thread_number(code).equals(0).when(|| builder.fill_memory(*words, code.int(8, 0).value, size.value, 8));
        code.primitive(Primitive::Barrier, &[]);
        builder.jump(body.block().expect("the body is in place"));
    }
}

/// An `mbarrier` holds its pending count in its low bits, its expected count above, and its phase in the sign.
const EXPECTED_SHIFT: u32 = 32;
const COUNT_MASK: u64 = (1 << 20) - 1;
const PHASE: i64 = i64::MIN;

/// Gives the state before the arrival.
fn arrive<'b>(address: Expr<'b>, count: Expr<'b>, leaves: bool) -> Expr<'b> {
    let change = if leaves { count | count << EXPECTED_SHIFT } else { count };
    let state = add(address, -change);
    let now = state - change;
    (!now.has(COUNT_MASK)).when(|| add(address, now >> EXPECTED_SHIFT & COUNT_MASK | PHASE));
    state
}

pub fn in_memory(op: &mut Op<'_, '_>) -> Result {
    let action = op.one_of(&["init", "inval", "arrive", "arrive_drop", "test_wait", "pending_count"])?;
    let is_shared = take_space(op);
    op.integer_type(&[64])?;
    op.ignore(&["noComplete"]);
    take_ordering(op);
    op.take(Reach::from_name);
    match action {
        "init" => {
            let count = op.read(1, Type::U32)?.unsigned(64);
            op.address(0, is_shared)?.store(count | count << EXPECTED_SHIFT);
            Ok(())
        }
        "inval" => op.address(0, is_shared).map(drop),
        "pending_count" => op.write((op.read(1, Type::U64)? & COUNT_MASK).unsigned(32)),
        "test_wait" => {
            let awaited = if op.flag("parity") { op.read(2, Type::U32)?.has(1) } else { op.read(2, Type::U64)?.lt(0) };
            op.write(acquire(op.address(1, is_shared)?).lt(0) ^ awaited)
        }
        _ => {
            let count = if op.operand_count() > 2 { op.read(2, Type::U32)?.unsigned(64) } else { op.code.int(64, 1) };
            op.write(arrive(op.address(1, is_shared)?, count, action == "arrive_drop"))
        }
    }
}

/// `cp.async.mbarrier.arrive`. The copies are done, so an arrival that first raises the count changes nothing.
pub fn after_copies(op: &mut Op<'_, '_>) -> Result {
    op.one_of(&["arrive"])?;
    op.integer_type(&[64])?;
    let is_shared = take_space(op);
    let address = op.address(0, is_shared)?;
    if op.flag("noinc") {
        arrive(address, op.code.int(64, 1), false);
    }
    Ok(())
}
