//! Functions and the calls between them. Every call is direct by now.

use std::collections::HashSet;

use anywarp_llvm::{AttributePlace, Builder, Function, Linkage, Module, Type, Value};

use crate::simt::Primitive;
use crate::simt::cfg::closure;

pub fn definitions<'m>(module: &'m Module<'m>) -> Vec<Function<'m>> {
    module.functions().into_iter().filter(|function| !function.is_declaration()).collect()
}

/// The defined function that an instruction calls.
pub fn defined_callee(instruction: Value<'_>) -> Option<Function<'_>> {
    instruction.callee().filter(|callee| !callee.is_declaration())
}

pub fn function_of(instruction: Value<'_>) -> Function<'_> {
    instruction.block().expect("the instruction is in a block").function()
}

/// The functions from which one of `instructions` can be reached.
pub fn reaching<'m>(instructions: impl IntoIterator<Item = Value<'m>>) -> HashSet<Function<'m>> {
    let callers = |function: Function<'m>| function.calls().into_iter().map(function_of).collect();
    closure(instructions.into_iter().map(function_of), callers)
}

pub fn is_recursive(function: Function<'_>) -> bool {
    reaching(function.calls()).contains(&function)
}

/// Gives the name, the attributes and the body of `old`, which nothing calls, to a function of another signature.
pub fn with_signature<'m>(module: &'m Module<'m>, old: Function<'m>, signature: Type<'m>) -> Function<'m> {
    let name = old.name();
    old.set_name("anywarp.replaced");
    let new = module.add_function(&name, signature);
    for attribute in old.attributes(AttributePlace::Function) {
        new.add_attribute(AttributePlace::Function, attribute);
    }
    // What it said of memory, it said in terms of the old parameters.
    new.remove_attribute(AttributePlace::Function, "memory");
    new.take_body(old);
    new
}

/// Builds code that comes before all of a function's own.
pub fn builder_at_start<'m>(module: &'m Module<'m>, function: Function<'m>) -> Builder<'m> {
    let builder = Builder::before(module, function.entry().first_instruction().expect("a block is not empty"));
    // A debugger takes code without a line for the prologue.
    builder.set_location(None);
    builder
}

/// In a kernel's own body, to exit is to return.
pub fn return_at_exits<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    for exit in Primitive::Exit.calls(module).into_iter().filter(|&exit| function_of(exit) == kernel) {
        let builder = Builder::before(module, exit);
        builder.split_before(exit);
        builder.ret(None);
        module.erase(exit);
    }
}

/// Takes from a vendor's library only what `module` calls.
pub fn link_on_demand<'c>(module: &mut Module<'c>, library: Module<'c>) -> Result<(), anywarp_llvm::Error> {
    library.set_triple(&module.triple());
    library.set_data_layout(&module.data_layout());
    definitions(&library).into_iter().for_each(|function| function.set_linkage(Linkage::LinkOnceOdr));
    module.link(library)
}
