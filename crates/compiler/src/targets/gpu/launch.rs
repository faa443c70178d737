//! Gives the kernel its parameters, and applies what the job says about the launch's shape.

use anywarp_image::{Kernel, Specialisation};
use anywarp_llvm::{AttributePlace, Builder, Function, Module, Opcode, Value};

use super::GLOBAL_SPACE;
use crate::targets::common::{arguments, calls, relocation};

const PTX_KERNEL: u32 = 71;

/// Turns the argument buffer of [`arguments::bind`] into a parameter, which lies in the constant bank.
pub fn add_parameter<'m>(module: &'m Module<'m>, old: Function<'m>, description: &Kernel, aligned: &[u32]) {
    let kernel = calls::with_signature(
        module,
        old,
        module.void().function(&[module.pointer(0), module.int(32), module.int(32)]),
    );
    kernel.set_calling_convention(PTX_KERNEL);
    let bytes = module.int(8).array(description.argument_bytes().max(1) as u64);
    let align = description.parameters.iter().map(|parameter| parameter.align).fold(8, u32::max);
    for attribute in [
        module.type_attribute("byval", bytes),
        module.attribute("align", align.into()),
        module.attribute("readonly", 0),
        module.string_attribute("nvvm.grid_constant", ""),
    ] {
        kernel.add_attribute(AttributePlace::Parameter(0), attribute);
    }
    let Some(buffer) = arguments::buffer(module) else { return };
    for load in kernel.instructions() {
        if let Some(offset) = arguments::offset_read_by(module, load).filter(|_| load.ty() == module.pointer(0)) {
            assume_global(module, load, aligned.contains(&(offset as u32)));
        }
    }
    relocation::relocate(module, kernel, &|global| global == buffer, &|_, _| kernel.parameters()[0]);
}

/// The host can name no shared or local memory.
fn assume_global<'m>(module: &'m Module<'m>, load: Value<'m>, is_aligned: bool) {
    let builder = Builder::before(module, load);
    let global = builder.load(module.pointer(GLOBAL_SPACE), load.operand(0));
    global.set_alignment(load.alignment());
    if is_aligned {
        promise_alignment(module, global, Specialisation::POINTER_ALIGN);
    }
    module.replace(load, builder.cast(Opcode::AddrSpaceCast, global, load.ty()));
}

pub fn specialise<'m>(module: &'m Module<'m>, kernel: Function<'m>, specialisation: &Specialisation) {
    for (index, extents) in [("tid", specialisation.block), ("ctaid", specialisation.grid)] {
        for (axis, extent) in ["x", "y", "z"].into_iter().zip(extents.into_iter().flatten()) {
            let reads = |prefix: &str| {
                let register = module.function(&format!("llvm.nvvm.read.ptx.sreg.{prefix}{index}.{axis}"));
                register.map(Function::calls).unwrap_or_default()
            };
            reads("n").into_iter().for_each(|read| module.replace(read, read.ty().constant(extent)));
            reads("").into_iter().for_each(|read| set_range(module, read, extent));
        }
    }
    if let Some(block) = specialisation.block {
        require_block(module, kernel, block);
    }
}

pub fn require_block(module: &Module<'_>, kernel: Function<'_>, [x, y, z]: [u32; 3]) {
    // PTX allows one or the other.
    kernel.remove_attribute(AttributePlace::Function, "nvvm.maxntid");
    kernel.add_attribute(AttributePlace::Function, module.string_attribute("nvvm.reqntid", &format!("{x},{y},{z}")));
}

/// Says that `load` gives a pointer to a multiple of `bytes`.
pub fn promise_alignment(module: &Module<'_>, load: Value<'_>, bytes: u64) {
    load.set_metadata("align", Some(module.metadata_node(&[module.metadata_constant(module.int(64).constant(bytes))])));
}

pub fn set_range(module: &Module<'_>, read: Value<'_>, end: u32) {
    let bounds = [0, end].map(|bound| module.metadata_constant(read.ty().constant(bound)));
    read.set_metadata("range", Some(module.metadata_node(&bounds)));
}
