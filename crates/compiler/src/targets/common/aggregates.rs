//! Breaks block copies and short vectors into scalars, which are what a lane holds.

use anywarp_llvm::{Builder, Function, Module, Opcode, Type, Value};

use crate::flow::Flow;
use crate::simt::address::roots;

/// A longer copy becomes a loop if it touches a local, and otherwise stays a call that each lane makes.
const UNROLLED_PIECES: u64 = 32;

pub fn expand_block_copies<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    for call in kernel.instructions() {
        let name = call.callee().and_then(Function::intrinsic_name);
        let Some(name @ ("llvm.memcpy" | "llvm.memmove" | "llvm.memset")) = name.as_deref() else { continue };
        let Some(bytes) = call.operand(2).as_unsigned() else { continue };
        let pointers = &call.arguments()[..if name == "llvm.memset" { 1 } else { 2 }];
        let local = pointers.iter().flat_map(|&pointer| roots(pointer)).find(|root| root.is(Opcode::Alloca));
        let natural = local.map_or(4, |local| module.size_of(first_leaf(local.allocated_type())));
        let piece_bytes = (0..pointers.len()).map(|index| alignment(call, index)).fold(natural.min(8), u64::min);
        let piece_bytes = 1 << (piece_bytes | bytes).trailing_zeros();
        let (piece, count) = (module.int(piece_bytes as u32 * 8), bytes / piece_bytes);
        let builder = Builder::before(module, call);
        let is_volatile = !call.operand(3).is_zero();
        let at = |pointer: usize, index: Value<'m>| builder.gep(piece, pointers[pointer], &[index]);
        let read = |index: Value<'m>| match pointers {
            [_] => builder.mul(builder.resize(call.operand(1), piece, false), piece.constant(u64::MAX / 0xff)),
            _ => builder.load(piece, at(1, index)),
        };
        if is_volatile || (count > UNROLLED_PIECES && (local.is_none() || name == "llvm.memmove")) {
            continue;
        } else if count > UNROLLED_PIECES {
            let tail = call.block().expect("the call is in a block");
            builder.split_before(call);
            builder.count_to(module.int(64).constant(count), |index| _ = builder.store(read(index), at(0, index)));
            builder.jump(tail);
        } else {
            let indices = (0..count).map(|index| module.int(64).constant(index));
            for (value, index) in indices.map(|index| (read(index), index)).collect::<Vec<_>>() {
                builder.store(value, at(0, index));
            }
        }
        module.erase(call);
    }
}

fn alignment(call: Value<'_>, argument: usize) -> u64 {
    let place = anywarp_llvm::AttributePlace::Parameter(argument as u32);
    call.attribute(place, "align").and_then(|align| align.as_integer()).unwrap_or(1)
}

fn first_leaf(ty: Type<'_>) -> Type<'_> {
    if (ty.is_aggregate() || ty.is_vector()) && ty.count() > 0 { first_leaf(ty.member(0)) } else { ty }
}

/// Rewrites casts between a vector and a scalar as shifts, which LLVM's scalariser then sees through.
pub fn expand_vector_casts<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    for cast in kernel.instructions().into_iter().filter(|instruction| instruction.is(Opcode::BitCast)) {
        let (source, ty) = (cast.operand(0), cast.ty());
        if source.ty().is_vector() == ty.is_vector() {
            continue;
        }
        let builder = Builder::before(module, cast);
        let vector = if ty.is_vector() { ty } else { source.ty() };
        let (whole, bits) = (module.int(module.bits_of(ty)), module.bits_of(vector.element()));
        let (part, index) = (module.int(bits), module.int(32));
        let lanes = (0..vector.count() as u32).map(|lane| (index.constant(lane), whole.constant(lane * bits)));
        let result = if ty.is_vector() {
            let packed = builder.reinterpret(source, whole);
            lanes.fold(ty.poison(), |unpacked, (lane, shift)| {
                let element = builder.resize(builder.lshr(packed, shift), part, false);
                builder.insert_element(unpacked, builder.reinterpret(element, ty.element()), lane)
            })
        } else {
            let packed = lanes.fold(whole.zero(), |packed, (lane, shift)| {
                let element = builder.reinterpret(builder.extract_element(source, lane), part);
                builder.or(packed, builder.shl(builder.resize(element, whole, false), shift))
            });
            builder.reinterpret(packed, ty)
        };
        module.replace(cast, result);
    }
}

/// The scalars that make up a value of type `ty`, in order.
pub fn leaves(ty: Type<'_>) -> Vec<Type<'_>> {
    match ty {
        _ if ty.is_aggregate() || ty.is_vector() => ty.members().into_iter().flat_map(leaves).collect(),
        _ if ty.is_void() => Vec::new(),
        _ => vec![ty],
    }
}

pub fn take_apart<'m>(builder: &Builder<'m>, value: Value<'m>) -> Vec<Value<'m>> {
    let (ty, index) = (value.ty(), builder.module().int(32));
    let members = || 0..ty.count() as u32;
    match ty {
        _ if ty.is_vector() => members().map(|lane| builder.extract_element(value, index.constant(lane))).collect(),
        _ if ty.is_aggregate() => {
            members().flat_map(|at| take_apart(builder, builder.extract_value(value, at))).collect()
        }
        _ if ty.is_void() => Vec::new(),
        _ => vec![value],
    }
}

pub fn put_together<'m>(builder: &Builder<'m>, ty: Type<'m>, leaves: &mut dyn Iterator<Item = Value<'m>>) -> Value<'m> {
    if !ty.is_aggregate() && !ty.is_vector() {
        return leaves.next().expect("there is a value for each leaf");
    }
    (0..ty.count() as u32).fold(ty.poison(), |whole, index| {
        let member = put_together(builder, ty.member(index), leaves);
        match ty.is_vector() {
            true => builder.insert_element(whole, member, builder.module().int(32).constant(index)),
            false => builder.insert_value(whole, member, index),
        }
    })
}
