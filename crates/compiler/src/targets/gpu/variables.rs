//! Binds the image's variables to the runtime's storage, which all kernels and all their variants share.
//!
//! A `__constant__` variable keeps a copy in the constant bank, for its speed. Any other is reached through a table.

use anywarp_image::ptx_abi::{self, Program};
use anywarp_image::{Manifest, Space};
use anywarp_llvm::{Function, Global, Linkage, Module, Opcode, Type};

use super::{CONSTANT_SPACE, GLOBAL_SPACE, SHARED_SPACE, launch};
use crate::targets::common::calls;
use crate::targets::common::relocation::{self, Relocator};

const CONSTANT_BANK_BYTES: u64 = 64 << 10;

/// Fills in `program.addressed` and `program.copied`.
pub fn bind<'m>(module: &'m Module<'m>, manifest: &Manifest, program: &mut Program) {
    let mut addressed: Vec<Global<'m>> = Vec::new();
    for (index, variable) in manifest.variables.iter().enumerate() {
        let Some(global) = module.global(&variable.name) else { continue };
        if variable.space == Space::Constant && global.address_space() == CONSTANT_SPACE {
            global.set_name(&ptx_abi::constant_copy(index));
            leave_to_runtime(global);
            program.copied.push(index);
        } else {
            global.set_initializer(Some(global.value_type().zero()));
            global.set_linkage(Linkage::Internal);
            addressed.push(global);
            program.addressed.push(index);
        }
    }
    if addressed.is_empty() {
        return;
    }
    let pointer = module.pointer(GLOBAL_SPACE);
    let table = add_table(module, pointer.array(addressed.len() as u64));
    let address = |Relocator { builder, .. }: &mut Relocator<'_, 'm>, global: Global<'m>| {
        let position = addressed.iter().position(|&it| it == global).expect("only these move");
        let address = builder.load(pointer, builder.offset_by(*table, 8 * position as i64));
        address.set_metadata("invariant.load", Some(module.metadata_node(&[])));
        launch::promise_alignment(module, address, global.alignment().max(1).into());
        address
    };
    for function in calls::definitions(module) {
        relocation::relocate(module, function, &|global| addressed.contains(&global), &address);
    }
}

/// In the constant bank, unless the program has filled that.
fn add_table<'m>(module: &'m Module<'m>, ty: Type<'m>) -> Global<'m> {
    let banked = module.globals().into_iter().filter(|global| global.address_space() == CONSTANT_SPACE);
    let used: u64 = banked.map(|global| module.size_of(global.value_type()) + u64::from(global.alignment())).sum();
    let space = if used + module.size_of(ty) + 8 <= CONSTANT_BANK_BYTES { CONSTANT_SPACE } else { GLOBAL_SPACE };
    let table = module.add_global(ptx_abi::ADDRESSES, ty, space);
    table.set_alignment(8);
    leave_to_runtime(table);
    table
}

fn leave_to_runtime(global: Global<'_>) {
    global.set_initializer(Some(global.value_type().zero()));
    global.set_externally_initialized(true);
    global.set_linkage(Linkage::External);
}

/// clang keeps the initial value of a local array of pointers in a constant, and no constant can name shared memory.
pub fn copy_tables_of_shared_addresses<'m>(module: &'m Module<'m>, function: Function<'m>) {
    let is_shared = |global: Global<'m>| global.address_space() == SHARED_SPACE;
    let is_table = |global: Global<'m>| {
        global.linkage() != Linkage::External
            && global.initializer().is_some_and(|value| relocation::names(value, &is_shared))
    };
    relocation::relocate(module, function, &is_table, &|relocator, table| {
        let builder = &relocator.builder;
        let copy = builder.local(table.value_type());
        copy.set_alignment(copy.alignment().max(table.alignment()));
        builder.store(table.initializer().expect("a table has a value"), copy);
        builder.cast(Opcode::AddrSpaceCast, copy, module.pointer(0))
    });
}
