//! Leaves only relaxed atomic operations that OpenCL 1.2 has, with fences around them. The rest become loops of swaps.

use anywarp_llvm::{AtomicOp, Builder, Function, Module, Opcode, Ordering, Value};

use super::{operands, rewrite};
use crate::expr::{Code, Expr};
use crate::simt::Reach;
use crate::simt::address::roots;

/// With `adds_floats`, the device has an instruction for that.
pub fn run<'m>(module: &'m Module<'m>, kernel: Function<'m>, adds_floats: bool) {
    kernel
        .instructions()
        .into_iter()
        .filter(|it| it.address().is_some())
        .for_each(|access| fence_around(module, access));
    let is_missing = |update: Value<'m>| {
        use AtomicOp::*;
        let ty = update.accessed_type().expect("this is an access");
        let operation = update.is(Opcode::AtomicRmw).then(|| update.atomic_op());
        match (operation, module.bits_of(ty)) {
            _ if is_private(update) => true,
            (Some(FAdd), 32 | 64) => !adds_floats,
            _ if !ty.is_int() => true,
            (None | Some(Xchg | Add | Sub), 32 | 64) | (Some(And | Or | Xor | Min | Max | UMin | UMax), 32) => false,
            _ => true,
        }
    };
    let is_update = |it: Value<'m>| it.is_one_of(&[Opcode::AtomicRmw, Opcode::AtomicCmpXchg]);
    rewrite(
        module,
        kernel,
        |it| is_update(it) && is_missing(it),
        |code, update| {
            let operands = operands(code, update);
            if update.is(Opcode::AtomicRmw) {
                return Some(apply(update, operands[0], operands[1], |old| {
                    combine(update.atomic_op(), old, operands[1])
                }));
            }
            let expected = operands[1].bits();
            let old = apply(update, operands[0], operands[1], |old| old.bits().equals(expected).pick(operands[2], old));
            let found = code.0.insert_value(update.ty().poison(), old.value, 0);
            Some(code.of(code.0.insert_value(found, old.bits().equals(expected).value, 1)))
        },
    );
}

/// OpenCL's swap gives only the value that it found. Comes after the last pass that could undo it.
pub fn compare_found_values<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let of_swap = |it: &Value<'m>| it.is(Opcode::ExtractValue) && it.operand(0).is(Opcode::AtomicCmpXchg);
    for success in kernel.instructions().into_iter().filter(|it| of_swap(it) && it.indices() == [1]) {
        let (builder, swap) = (Builder::before(module, success), success.operand(0));
        module.replace(
            success,
            Code(&builder).of(builder.extract_value(swap, 0)).equals(Code(&builder).of(swap.operand(1))).value,
        );
    }
}

fn is_private(update: Value<'_>) -> bool {
    roots(update.operand(0)).into_iter().all(|root| root.is(Opcode::Alloca))
}

fn fence_around<'m>(module: &'m Module<'m>, access: Value<'m>) {
    use Ordering::*;
    let (ordering, builder) = (access.ordering(), Builder::before(module, access));
    let fence = |ordering: Ordering| Reach::of(access).unwrap_or(Reach::System).record(module, builder.fence(ordering));
    if matches!(ordering, Release | AcquireRelease | SequentiallyConsistent) {
        fence(ordering);
    }
    if matches!(ordering, Acquire | AcquireRelease | SequentiallyConsistent) && !access.is(Opcode::Store) {
        builder.move_before(access.next().expect("an access is no terminator"));
        fence(Acquire);
    }
}

/// Replaces the value at `address`, which is of the type of `like`, by what `change` makes of it. Gives the old one.
fn apply<'b>(update: Value<'b>, address: Expr<'b>, like: Expr<'b>, change: impl Fn(Expr<'b>) -> Expr<'b>) -> Expr<'b> {
    let code: Code<'b> = address.code;
    if is_private(update) {
        let old = address.load(like.ty());
        address.store(change(old));
        return old;
    }
    let bits = code.module().bits_of(like.ty());
    let word_bits = bits.max(32);
    // A short value is changed within the word that holds it.
    let skipped = if bits < 32 { address.bits() & 3 } else { code.int(64, 0) };
    let (address, shift) = (address.offset(-skipped), (skipped * 8).unsigned(word_bits));
    let part = |word: Expr<'b>| (word >> shift).unsigned(bits).reinterpret(like.ty());
    let first = address.load(code.module().int(word_bits));
    first.value.set_ordering(Ordering::Monotonic);
    let [old] = code.repeat([first], |[guess]| {
        let changed = change(part(guess)).bits().unsigned(word_bits) << shift;
        let kept = guess & !(code.int(bits, -1).unsigned(word_bits) << shift);
        let swap = code.0.compare_exchange(address.value, guess.value, (kept | changed).value, Ordering::Monotonic);
        let found = code.of(code.0.extract_value(swap, 0));
        ([found], found.differs(guess))
    });
    part(old)
}

fn combine<'b>(operation: AtomicOp, old: Expr<'b>, value: Expr<'b>) -> Expr<'b> {
    use AtomicOp::*;
    match operation {
        Xchg => value,
        Add | FAdd => old + value,
        Sub | FSub => old - value,
        And => old & value,
        Nand => !(old & value),
        Or => old | value,
        Xor => old ^ value,
        Max | UMax => old.max(value, operation == Max),
        Min | UMin => old.min(value, operation == Min),
        FMax | FMin => old.extreme(value, operation == FMax),
        FMaximum => old.intrinsic("llvm.maximum", &[value]),
        FMinimum => old.intrinsic("llvm.minimum", &[value]),
        UIncWrap => old.below(value).pick(old + 1, 0),
        UDecWrap => (old.equals(0) | value.below(old)).pick(value, old - 1),
        USubCond => old.below(value).pick(old, old - value),
        USubSat => old.max(value, false) - value,
    }
}
