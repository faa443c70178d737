//! Reads from the [`Launch`], which does not change while the kernel runs.

use std::mem::offset_of;

use anywarp_image::cpu_abi::Launch;
use anywarp_image::{MAX_BLOCK_THREADS, Specialisation};
use anywarp_llvm::{AttributePlace, Builder, Module, Type, Value};

use crate::simt::{Axis, Primitive};
use crate::targets::common::aliasing::mark_invariant;

const MAX_GRID_SIZE: u32 = i32::MAX as u32;

pub fn invariant_load<'m>(builder: &Builder<'m>, ty: Type<'m>, base: Value<'m>, offset: usize) -> Value<'m> {
    let load = builder.load(ty, builder.offset_by(base, offset as i64));
    mark_invariant(builder.module(), load);
    load
}

pub fn field<'m>(builder: &Builder<'m>, ty: Type<'m>, offset: usize) -> Value<'m> {
    let module = builder.module();
    let launch = Primitive::Launch.call(builder, &[]);
    launch.add_attribute(AttributePlace::Return, module.attribute("dereferenceable", size_of::<Launch>() as u64));
    launch.add_attribute(AttributePlace::Return, module.attribute("align", align_of::<Launch>() as u64));
    invariant_load(builder, ty, launch, offset)
}

/// Says what a loaded pointer points at, so that loads through it can leave loops and branches.
pub fn describe_pointer(module: &Module<'_>, load: Value<'_>, bytes: u64, align: u32) {
    for (kind, number) in [("dereferenceable", bytes), ("align", align.into())] {
        if number != 0 {
            let number = module.metadata_constant(module.int(64).constant(number));
            load.set_metadata(kind, Some(module.metadata_node(&[number])));
        }
    }
}

/// Replaces the primitives that ask for the launch's sizes.
pub fn answer_queries(module: &Module<'_>, specialisation: &Specialisation, static_shared_bytes: u32) {
    let word = module.int(32);
    let answer = |query: Primitive, known: Option<u32>, offset: usize, range: (u32, u32)| {
        for call in query.calls(module) {
            let value = known.map(|known| word.constant(known)).unwrap_or_else(|| {
                let load = field(&Builder::before(module, call), word, offset);
                let bounds = [range.0, range.1 + 1].map(|bound| module.metadata_constant(word.constant(bound)));
                load.set_metadata("range", Some(module.metadata_node(&bounds)));
                load
            });
            module.replace(call, value);
        }
    };
    for (index, axis) in Axis::ALL.into_iter().enumerate() {
        let [block, grid] = [specialisation.block, specialisation.grid].map(|known| Some(known?[index]));
        let within = index * size_of::<u32>();
        answer(Primitive::BlockSize(axis), block, offset_of!(Launch, block) + within, (1, MAX_BLOCK_THREADS));
        answer(Primitive::GridSize(axis), grid, offset_of!(Launch, grid) + within, (1, MAX_GRID_SIZE));
    }
    answer(Primitive::DynamicSharedBytes, None, offset_of!(Launch, dynamic_shared_bytes), (0, i32::MAX as u32));
    for call in Primitive::StaticSharedBytes.calls(module) {
        module.replace(call, word.constant(static_shared_bytes));
    }
}
