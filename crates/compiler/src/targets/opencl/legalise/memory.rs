//! Leaves only scalars as values, and only accesses whose size is a power of two.

use anywarp_llvm::{AttributePlace, Builder, Function, Module, Opcode, Type, Value};

use super::{intrinsic_name, operands, rewrite};
use crate::expr::{Code, Expr};
use crate::flow::Flow;
use crate::simt::is_ordered;
use crate::targets::common::aggregates::{leaves, put_together, take_apart};
use crate::targets::common::aliasing::is_invariant;
use crate::targets::common::loops::after_phis;
use crate::targets::opencl::builtin;

/// Turns the copies and fills that are too long to unroll into loops.
pub fn expand_long_copies<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let is_copy = |it| {
        intrinsic_name(it).is_some_and(|name| ["memcpy", "memmove", "memset"].iter().any(|it| name.starts_with(it)))
    };
    rewrite(module, kernel, is_copy, |code, call| {
        let (name, arguments) = (intrinsic_name(call)?, operands(code, call));
        let (to, from, bytes) = (arguments[0], arguments[1], arguments[2].unsigned(64));
        let is_fill = name.starts_with("memset");
        let alignment = |index: u32| {
            call.attribute(AttributePlace::Parameter(index), "align").and_then(|it| it.as_integer()).unwrap_or(1)
        };
        let known = alignment(0) | if is_fill { 8 } else { alignment(1) } | bytes.value.as_unsigned().unwrap_or(1) | 8;
        let size = 1_u32 << known.trailing_zeros();
        let (piece, count) = (code.module().int(8 * size), bytes / size);
        let copy_piece = |index| {
            let index = code.of(index);
            let index =
                if name == "memmove" { from.bits().below(to.bits()).pick(count - 1 - index, index) } else { index };
            let value = if is_fill {
                from.unsigned(8 * size) * (u64::MAX / 0xff)
            } else {
                from.offset(index * size).load(piece)
            };
            to.offset(index * size).store(value);
        };
        count.differs(0).when(|| code.0.count_to(count.value, copy_piece));
        None
    });
}

/// Splits the accesses, phis and selections of structs and arrays. What joins and parts them again then folds away.
pub fn split_aggregates<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    use Opcode::*;
    for instruction in kernel.instructions() {
        let Some(ty) = instruction.accessed_type().or(Some(instruction.ty())).filter(|ty| ty.is_aggregate()) else {
            continue;
        };
        let builder = Builder::before(module, instruction);
        let apart = |index: usize| take_apart(&builder, instruction.operand(index));
        let parts: Vec<Value<'m>> = match instruction.opcode() {
            Some(Load | Store) => {
                let mut stored = instruction.is(Store).then(|| apart(0).into_iter());
                let access = |(offset, leaf)| {
                    part_of_access(&builder, instruction, offset, leaf, stored.as_mut().and_then(Iterator::next))
                };
                placed_leaves(module, ty, 0).into_iter().map(access).collect()
            }
            Some(Select) => {
                apart(1).into_iter().zip(apart(2)).map(|(a, b)| builder.select(instruction.operand(0), a, b)).collect()
            }
            Some(Freeze) => apart(0).into_iter().map(|part| builder.freeze(part)).collect(),
            Some(Phi) => {
                let phis: Vec<Value<'m>> = leaves(ty).into_iter().map(|leaf| builder.phi(leaf, &[])).collect();
                for (value, from) in instruction.incoming() {
                    builder.move_before(from.terminator().expect("a predecessor ends in a branch"));
                    phis.iter().zip(take_apart(&builder, value)).for_each(|(phi, part)| phi.add_incoming(part, from));
                }
                builder.move_before(after_phis(instruction.block().expect("a phi is in a block")));
                phis
            }
            _ => continue,
        };
        if !instruction.is(Store) {
            instruction.replace_uses_with(put_together(&builder, ty, &mut parts.into_iter()));
        }
        module.erase(instruction);
    }
}

fn placed_leaves<'m>(module: &'m Module<'m>, ty: Type<'m>, offset: u64) -> Vec<(u64, Type<'m>)> {
    if !ty.is_aggregate() && !ty.is_vector() {
        return vec![(offset, ty)];
    }
    let member = |index: u32| placed_leaves(module, ty.member(index), offset + module.offset_of(ty, index));
    (0..ty.count() as u32).flat_map(member).collect()
}

/// A load, or a store of `stored`, at an offset from the address of `whole`.
fn part_of_access<'m>(
    builder: &Builder<'m>,
    whole: Value<'m>,
    offset: u64,
    ty: Type<'m>,
    stored: Option<Value<'m>>,
) -> Value<'m> {
    let address = builder.offset_by(whole.address().expect("this is an access"), offset as i64);
    let part = stored.map_or_else(|| builder.load(ty, address), |value| builder.store(value, address));
    part.set_alignment(1 << (u64::from(whole.alignment()) | offset).trailing_zeros());
    part.set_volatile(is_ordered(whole));
    part
}

/// Splits accesses of integers that C has no type for. An ordered one of 16 bytes stays one access, of a vector.
pub fn split_odd_accesses<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let is_odd = |access: Value<'m>| {
        let bits = access.accessed_type().and_then(Type::int_bits);
        access.is_one_of(&[Opcode::Load, Opcode::Store]) && bits.is_some_and(|bits| !matches!(bits, 8 | 16 | 32 | 64))
    };
    rewrite(module, kernel, is_odd, |code, access| {
        let (module, ty) = (code.module(), access.accessed_type()?);
        let bytes = module.store_size_of(ty) as u32;
        let stored = access.is(Opcode::Store).then(|| code.of(access.operand(0)).unsigned(8 * bytes));
        if bytes == 16 && is_ordered(access) {
            return as_pair(code, access, stored);
        }
        let (mut offset, mut loaded) = (0, code.int(8 * bytes, 0));
        while offset < bytes {
            let bits = 8 << (bytes - offset).min(8).ilog2();
            let value = stored.map(|whole| (whole >> (8 * offset)).unsigned(bits).value);
            let part = code.of(part_of_access(code.0, access, offset.into(), module.int(bits), value));
            if stored.is_none() {
                loaded = loaded | part.unsigned(8 * bytes) << (8 * offset);
            }
            offset += bits / 8;
        }
        stored.is_none().then(|| loaded.unsigned(module.bits_of(ty)))
    });
}

fn as_pair<'b>(code: Code<'b>, access: Value<'b>, stored: Option<Expr<'b>>) -> Option<Expr<'b>> {
    let pair = code.module().int(64).vector(2);
    let value = stored.map(|whole| put_together(code.0, pair, &mut (0..2).map(|half| whole.part(64, half).value)));
    let vector = part_of_access(code.0, access, 0, pair, value);
    let halves = || take_apart(code.0, vector).into_iter().map(|half| code.of(half)).collect::<Vec<_>>();
    stored.is_none().then(|| Expr::join(&halves()))
}

/// Passes each value that is read from memory that may change through the library's `keep`.
pub fn keep_loaded_values<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let may_change = |it: &Value<'m>| it.is(Opcode::Load) && !is_ordered(*it) && !is_invariant(*it);
    for load in kernel.instructions().into_iter().filter(may_change) {
        let builder = Builder::before(module, load);
        let bits = Code(&builder).of(builder.copy(load)).bits();
        let kept = builtin::apply("keep", &[bits.unsigned(bits.width().max(32))]);
        module.replace(load, kept.unsigned(bits.width()).reinterpret(load.ty()).value);
    }
}
