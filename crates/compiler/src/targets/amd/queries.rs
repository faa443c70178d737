//! Tells a thread where it is, and what its launch is.

use std::mem::offset_of;

use anywarp_image::WARP_SIZE;
use anywarp_image::amd_abi::Launch;
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode};

use super::retarget::{ARGUMENTS, is_kernel};
use super::wave::Wave;
use super::{intrinsic, replace_calls};
use crate::expr::{Code, Expr};
use crate::simt::{Axis, Primitive, SHARED_SPACE};
use crate::targets::common::one_thread::MAX_BLOCK;
use crate::targets::gpu::CONSTANT_SPACE;

/// Where an HSA dispatch packet holds the address of the kernel's arguments.
const PACKET_ARGUMENTS: i64 = 40;
const MOST_BLOCKS: [u32; 3] = [i32::MAX as u32, 65535, 65535];

pub fn lower(module: &Module<'_>, wave: Wave) {
    for (index, (axis, name)) in Axis::ALL.into_iter().zip(["x", "y", "z"]).enumerate() {
        let register = |query: Primitive, kind: &str, end: u32| {
            for call in query.calls(module) {
                let builder = Builder::before(module, call);
                let read = intrinsic(Code(&builder), &format!("{kind}.id.{name}"), &[], &[]);
                module.replace(call, within(read, 0, end).value);
            }
        };
        register(Primitive::ThreadIndex(axis), "workitem", MAX_BLOCK[index]);
        register(Primitive::BlockIndex(axis), "workgroup", MOST_BLOCKS[index]);
        for (query, field, most) in [
            (Primitive::BlockSize(axis), offset_of!(Launch, block), MAX_BLOCK[index]),
            (Primitive::GridSize(axis), offset_of!(Launch, grid), MOST_BLOCKS[index]),
        ] {
            replace_calls(module, query, |code, _| within(word(code, field + 4 * index), 1, most + 1));
        }
    }
    replace_calls(module, Primitive::Launch, |code, _| {
        launch(code).cast(Opcode::AddrSpaceCast, code.module().pointer(0))
    });
    replace_calls(module, Primitive::Lane, |code, _| wave.lane(code) & (WARP_SIZE - 1));
    replace_calls(module, Primitive::StaticSharedBytes, |code, _| intrinsic(code, "groupstaticsize", &[], &[]));
    replace_calls(module, Primitive::DynamicSharedBytes, |code, _| {
        word(code, offset_of!(Launch, dynamic_shared_bytes))
    });
    replace_calls(module, Primitive::Nanoseconds, |code, _| {
        let ticks = code.of(code.0.intrinsic("llvm.readsteadycounter", &[], &[]));
        ticks * word(code, offset_of!(Launch, nanoseconds_per_tick)).unsigned(64)
    });
    lower_shared_base(module);
}

/// An offset into shared memory is an address in its own address space, so LLVM sees what such a pointer may alias.
fn lower_shared_base(module: &Module<'_>) {
    fn at(offset: Expr<'_>) -> Expr<'_> {
        let module = offset.code.module();
        let address = offset.unsigned(32).cast(Opcode::IntToPtr, module.pointer(SHARED_SPACE));
        address.cast(Opcode::AddrSpaceCast, module.pointer(0))
    }
    for element in Primitive::SharedBase.calls(module).into_iter().flat_map(|base| base.users()) {
        if element.is(Opcode::GetElementPtr) && element.indexed_type() == module.int(8) {
            let builder = Builder::before(module, element);
            module.replace(element, at(Code(&builder).of(element.operand(1))).value);
        }
    }
    replace_calls(module, Primitive::SharedBase, |code, _| at(code.int(32, 0)));
}

/// A function that the kernel calls finds the [`Launch`] through the dispatch packet.
fn launch(code: Code<'_>) -> Expr<'_> {
    let function = code.0.block().function();
    if is_kernel(function) {
        let launch = code.0.intrinsic(ARGUMENTS, &[], &[]);
        launch.add_attribute(
            AttributePlace::Return,
            code.module().attribute("dereferenceable", size_of::<Launch>() as u64),
        );
        return code.of(launch);
    }
    intrinsic(code, "dispatch.ptr", &[], &[]).offset(PACKET_ARGUMENTS).load(code.module().pointer(CONSTANT_SPACE))
}

fn word(code: Code<'_>, offset: usize) -> Expr<'_> {
    launch(code).offset(offset as u32).load(code.module().int(32))
}

fn within(read: Expr<'_>, start: u32, end: u32) -> Expr<'_> {
    let module = read.code.module();
    let bounds = [start, end].map(|bound| module.metadata_constant(read.ty().constant(bound)));
    read.value.set_metadata("range", Some(module.metadata_node(&bounds)));
    read
}
