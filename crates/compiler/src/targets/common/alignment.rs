//! Makes true what the source says about alignment, where a GPU would forgive it and a processor would not.

use anywarp_llvm::{AttributePlace, Module, Opcode, Value};

use crate::targets::common::calls;

/// A GPU's widest access. A larger promise is never tested there, and CUB breaks some: it puts structs that ask for 32
/// bytes into storage that has 16.
const WIDEST_ACCESS: u32 = 16;

pub fn run(module: &Module<'_>) {
    for function in calls::definitions(module) {
        limit_parameters(module, *function, function.parameters().len());
        for instruction in function.instructions() {
            if instruction.is(Opcode::Alloca) {
                // A small array lives in a GPU's registers, so code freely reads one as a vector.
                let size = module.size_of(instruction.allocated_type()).min(WIDEST_ACCESS.into()) as u32;
                instruction.set_alignment(instruction.alignment().max(1 << size.max(1).ilog2()));
            } else if instruction.address().is_some() {
                instruction.set_alignment(instruction.alignment().min(WIDEST_ACCESS));
            } else if instruction.is_call() {
                limit_parameters(module, instruction, instruction.arguments().len());
            }
        }
    }
}

fn limit_parameters(module: &Module<'_>, site: Value<'_>, count: usize) {
    for place in (0..count as u32).map(AttributePlace::Parameter).chain([AttributePlace::Return]) {
        let promised = site.attribute(place, "align").and_then(|attribute| attribute.as_integer());
        if promised.is_some_and(|bytes| bytes > WIDEST_ACCESS.into()) && site.attribute(place, "byval").is_none() {
            site.remove_attribute(place, "align");
            site.add_attribute(place, module.attribute("align", WIDEST_ACCESS.into()));
        }
    }
}
