//! Atomic updates and fences.

use anywarp_llvm::{AtomicOp, Ordering};
use anywarp_ptx::{Class, Type};

use super::memory::{read_lanes, take_cache_hints, take_lanes, take_space};
use super::rounding::{Mode, narrow, widen};
use crate::expr::Expr;
use crate::lower::Result;
use crate::lower::op::{Op, WRONG_TYPE};
use crate::simt::Reach;

pub fn take_ordering(op: &mut Op<'_, '_>) -> Option<Ordering> {
    op.take(|name| match name {
        "relaxed" => Some(Ordering::Monotonic),
        "acquire" => Some(Ordering::Acquire),
        "release" => Some(Ordering::Release),
        "acq_rel" => Some(Ordering::AcquireRelease),
        "sc" => Some(Ordering::SequentiallyConsistent),
        _ => None,
    })
}

pub fn fence(op: &mut Op<'_, '_>) -> Result {
    op.ignore(&["proxy", "alias"]);
    let usual = if op.opcode == "membar" { Ordering::SequentiallyConsistent } else { Ordering::AcquireRelease };
    let reach = op.take(Reach::from_name).unwrap_or(Reach::System);
    match take_ordering(op).unwrap_or(usual) {
        Ordering::Monotonic => return Err("a fence cannot be relaxed".to_owned()),
        ordering => reach.record(op.code.module(), op.code.0.fence(ordering)),
    };
    Ok(())
}

pub fn update(op: &mut Op<'_, '_>) -> Result {
    let (is_shared, lanes, ty) = (take_space(op), take_lanes(op), op.ty()?);
    let ordering = take_ordering(op).unwrap_or(Ordering::Monotonic);
    let reach = op.take(Reach::from_name).unwrap_or(Reach::Device);
    take_cache_hints(op);
    op.ignore(&["noftz"]);
    let operation = match ty.is_float() {
        true => op.one_of(&["add", "exch"])?,
        false => op.one_of(&["add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas"])?,
    };
    if ty.bits < 16 {
        return Err(WRONG_TYPE.to_owned());
    }
    let first = usize::from(op.opcode == "atom");
    let base = op.address(first, is_shared)?;
    let mut old = Vec::new();
    for (value, lane) in read_lanes(op, first + 1, ty, lanes)?.into_iter().zip(0..) {
        let address = base.offset(lane * ty.total_bits() / 8);
        old.push(match operation {
            "cas" => compare_exchange(address, value, op.read(first + 2, ty)?, ordering, reach),
            "add" if ty.is_float() && ty.bits == 16 => add_short_floats(address, value, ty, ordering, reach),
            _ => {
                let update = op.code.0.atomic_rmw(llvm_operation(operation, ty), address.value, value.value, ordering);
                op.code.of(reach.record(op.code.module(), update))
            }
        });
    }
    if op.opcode == "atom" { op.write_all(&old, ty.is_signed()) } else { Ok(()) }
}

fn llvm_operation(name: &str, ty: Type) -> AtomicOp {
    match (name, ty.class) {
        ("add", Class::Float) => AtomicOp::FAdd,
        ("add", _) => AtomicOp::Add,
        ("and", _) => AtomicOp::And,
        ("or", _) => AtomicOp::Or,
        ("xor", _) => AtomicOp::Xor,
        ("min", Class::Signed) => AtomicOp::Min,
        ("max", Class::Signed) => AtomicOp::Max,
        ("min", _) => AtomicOp::UMin,
        ("max", _) => AtomicOp::UMax,
        ("inc", _) => AtomicOp::UIncWrap,
        ("dec", _) => AtomicOp::UDecWrap,
        _ => AtomicOp::Xchg,
    }
}

/// Gives the old value.
fn compare_exchange<'b>(
    address: Expr<'b>,
    expected: Expr<'b>,
    new: Expr<'b>,
    ordering: Ordering,
    reach: Reach,
) -> Expr<'b> {
    let builder = address.code.0;
    let swap = builder.compare_exchange(address.value, expected.value, new.value, ordering);
    address.code.of(builder.extract_value(reach.record(builder.module(), swap), 0))
}

fn add_short_floats<'b>(address: Expr<'b>, addend: Expr<'b>, ty: Type, ordering: Ordering, reach: Reach) -> Expr<'b> {
    let [old] = address.code.repeat([addend.like(0)], |[guess]| {
        let sum = |i| narrow(widen(guess.part(16, i), ty) + widen(addend.part(16, i), ty), ty, Mode::Nearest);
        let found =
            compare_exchange(address, guess, Expr::join(&(0..ty.count).map(sum).collect::<Vec<_>>()), ordering, reach);
        ([found], found.differs(guess))
    });
    old
}
