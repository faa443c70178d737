//! Moves variables out of the module: into the runtime's storage, or into the block's shared memory.

use std::mem::offset_of;

use anywarp_image::cpu_abi::{ARGUMENT_ALIGN, Launch, SCRATCH_ALIGN};
use anywarp_llvm::{AttributePlace, Global, Linkage, Module, Value};

use super::launch;
use crate::simt::Primitive;
use crate::targets::common::calls;
use crate::targets::common::layout::{Home, Layout};
use crate::targets::common::relocation::{self, Relocator};
use crate::targets::cpu::fibers::CURRENT_THREAD;

pub fn relocate<'m>(module: &'m Module<'m>, layout: &Layout<'m>) {
    for function in calls::definitions(module) {
        relocation::relocate(module, function, &|global| layout.moves(global), &|relocator, global| {
            address(relocator, global, layout.home(*global).expect("it moves"))
        });
    }
    for global in
        module.globals().into_iter().filter(|global| !global.is_declaration() && global.name() != CURRENT_THREAD)
    {
        global.set_linkage(Linkage::Internal);
    }
}

fn address<'m>(relocator: &mut Relocator<'_, 'm>, global: Global<'m>, home: Home) -> Value<'m> {
    let (builder, module) = (&relocator.builder, relocator.builder.module());
    let (pointer, size) = (module.pointer(0), module.size_of(global.value_type()));
    match home {
        Home::Arguments => {
            let address = launch::field(builder, pointer, offset_of!(Launch, arguments));
            launch::describe_pointer(module, address, size, ARGUMENT_ALIGN as u32);
            address
        }
        Home::Runtime { index, .. } => {
            let table = launch::field(builder, pointer, offset_of!(Launch, variables));
            let address = launch::invariant_load(builder, pointer, table, index * size_of::<usize>());
            launch::describe_pointer(module, address, size, global.alignment());
            address
        }
        Home::Shared { offset } => {
            let base = Primitive::SharedBase.call(builder, &[]);
            base.add_attribute(AttributePlace::Return, module.attribute("align", SCRATCH_ALIGN as u64));
            builder.offset_by(base, offset.into())
        }
        Home::Stack => relocator.copy_to_stack(global),
    }
}
