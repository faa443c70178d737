//! Chooses the fused multiply-adds, as nvcc and ptxas do between them.
//!
//! A product is fused if every use of it is a sum or a difference. Where both sides of a sum qualify, the left wins.
//! Needs: a kernel that is not yet specialised. Leaves: no `contract` flag, so no later pass makes another choice.

use std::collections::HashSet;

use anywarp_llvm::{Builder, Module, Opcode, Value};

use crate::expr::{Code, Expr};

const CONTRACT: u32 = 32;

/// Brings operations together across calls and variables. No target takes part, so all see the same result.
pub(super) fn expose(module: &mut Module<'_>) {
    module.run_passes("always-inline,cgscc(inline,function(sroa,early-cse,dce))", None).expect("LLVM has these passes");
}

pub fn fuse(module: &mut Module<'_>) {
    let contractible = |module: &Module<'_>| flagged(module).into_iter().any(|value| factors(value).is_some());
    if contractible(module) {
        expose(module);
    }
    let flagged = flagged(module);
    let fusible: HashSet<Value<'_>> =
        flagged.iter().copied().filter(|value| factors(*value).is_some() && only_feeds_sums(*value)).collect();
    let choices: Vec<(Value<'_>, usize)> =
        flagged.iter().filter(|value| is_sum(**value)).filter_map(|sum| Some((*sum, side(*sum, &fusible)?))).collect();
    for (sum, side) in choices {
        let builder = Builder::before(module, sum);
        module.replace(sum, fused(Code(&builder), sum, side).value);
    }
    // LLVM's C API cannot clear a flag, so each operation is built afresh.
    for old in flagged.into_iter().filter(|value| value.block().is_some()) {
        let opcode = old.opcode().expect("this is an instruction");
        let new = Builder::before(module, old).binary(opcode, old.operand(0), old.operand(1));
        new.add_fast_math(old.fast_math() & !CONTRACT);
        module.replace(old, new);
    }
}

fn flagged<'m>(module: &'m Module<'m>) -> Vec<Value<'m>> {
    let instructions = module.functions().into_iter().flat_map(|function| function.instructions());
    instructions
        .filter(|value| value.opcode().is_some_and(Opcode::is_binary) && value.fast_math() & CONTRACT != 0)
        .collect()
}

/// The two sides of a product. A division by a power of two is one.
fn factors(value: Value<'_>) -> Option<[Value<'_>; 2]> {
    match value.opcode()? {
        Opcode::FMul => Some([value.operand(0), value.operand(1)]),
        Opcode::FDiv => {
            let divisor = value.operand(1).as_float()?;
            let is_exact = divisor.to_bits() << 12 == 0 && (1e-4..1e4).contains(&divisor.abs());
            is_exact.then(|| [value.operand(0), value.ty().float_constant(divisor.recip())])
        }
        _ => None,
    }
}

fn is_sum(value: Value<'_>) -> bool {
    value.is_one_of(&[Opcode::FAdd, Opcode::FSub]) && value.fast_math() & CONTRACT != 0
}

fn only_feeds_sums(value: Value<'_>) -> bool {
    let takes_it_once = |user: Value<'_>| is_sum(user) && user.operand(0) != user.operand(1);
    value.users().into_iter().all(|user| takes_it_once(user) || user.is(Opcode::FNeg) && only_feeds_sums(user))
}

/// What lies under any negations, and whether there is an odd number of them.
fn without_negation(value: Value<'_>) -> (Value<'_>, bool) {
    if !value.is(Opcode::FNeg) {
        return (value, false);
    }
    let (inner, negated) = without_negation(value.operand(0));
    (inner, !negated)
}

/// The operand of `sum` to fuse. A product with one use goes first, since fusing it removes the multiplication.
fn side<'m>(sum: Value<'m>, fusible: &HashSet<Value<'m>>) -> Option<usize> {
    let product = |side: &usize| without_negation(sum.operand(*side)).0;
    (0..2).filter(|side| fusible.contains(&product(side))).min_by_key(|side| product(side).users().len() > 1)
}

fn fused<'b>(code: Code<'b>, sum: Value<'b>, side: usize) -> Expr<'b> {
    let (product, negated) = without_negation(sum.operand(side));
    let [left, right] = factors(product).expect("only products are chosen").map(|factor| code.of(factor));
    let is_subtracted = |side: usize| sum.is(Opcode::FSub) && side == 1;
    let addend = code.of(sum.operand(1 - side));
    let left = if negated != is_subtracted(side) { -left } else { left };
    left.fma(right, if is_subtracted(1 - side) { -addend } else { addend })
}
