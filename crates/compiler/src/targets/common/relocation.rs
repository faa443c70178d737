//! Replaces variables by addresses that are known only at run time, even inside constant expressions.

use std::collections::HashMap;

use anywarp_llvm::{Builder, Function, Global, Module, Opcode, Value};

use super::calls;

pub type Moves<'a, 'm> = &'a dyn Fn(Global<'m>) -> bool;
/// Builds the address of a variable that moves, in any address space.
pub type AddressOf<'a, 'm> = &'a dyn Fn(&mut Relocator<'_, 'm>, Global<'m>) -> Value<'m>;

pub fn relocate<'m>(module: &'m Module<'m>, function: Function<'m>, moves: Moves<'_, 'm>, address: AddressOf<'_, 'm>) {
    let instructions = function.instructions();
    let builder = calls::builder_at_start(module, function);
    let mut relocator = Relocator { builder, moves, address, built: HashMap::new() };
    for instruction in instructions {
        for (index, operand) in instruction.operands().enumerate() {
            if names(operand, moves) {
                instruction.set_operand(index, relocator.build(operand));
            }
        }
    }
}

/// Whether `value` is a constant that names one of the `chosen` variables.
pub fn names<'m>(value: Value<'m>, chosen: Moves<'_, 'm>) -> bool {
    if value.is_global_value() {
        return value.as_global().is_some_and(chosen);
    }
    value.is_constant() && value.operands().any(|operand| names(operand, chosen))
}

/// Rebuilds constants as instructions at the start of one function.
pub struct Relocator<'a, 'm> {
    pub builder: Builder<'m>,
    moves: Moves<'a, 'm>,
    address: AddressOf<'a, 'm>,
    built: HashMap<Value<'m>, Value<'m>>,
}

impl<'m> Relocator<'_, 'm> {
    /// For a constant that holds addresses that are known only at run time.
    pub fn copy_to_stack(&mut self, global: Global<'m>) -> Value<'m> {
        let copy = self.builder.local(global.value_type());
        copy.set_alignment(copy.alignment().max(global.alignment()));
        let value = self.build(global.initializer().expect("it is on the stack for its initial value"));
        self.builder.store(value, copy);
        copy
    }

    pub fn build(&mut self, constant: Value<'m>) -> Value<'m> {
        if let Some(&value) = self.built.get(&constant) {
            return value;
        }
        let value = match constant.as_global() {
            _ if !names(constant, self.moves) => constant,
            Some(global) => {
                let address = (self.address)(self, global);
                self.builder.cast(Opcode::AddrSpaceCast, address, constant.ty())
            }
            None => {
                let operands: Vec<Value<'m>> = constant.operands().map(|operand| self.build(operand)).collect();
                rebuild(&self.builder, constant, &operands)
            }
        };
        self.built.insert(constant, value);
        value
    }
}

/// A constant expression or aggregate, with other operands.
pub fn rebuild<'m>(builder: &Builder<'m>, constant: Value<'m>, operands: &[Value<'m>]) -> Value<'m> {
    let ty = constant.ty();
    match constant.opcode() {
        Some(Opcode::GetElementPtr) => builder.gep(constant.indexed_type(), operands[0], &operands[1..]),
        Some(Opcode::AddrSpaceCast) if operands[0].is(Opcode::AddrSpaceCast) => {
            builder.cast(Opcode::AddrSpaceCast, operands[0].operand(0), ty)
        }
        Some(opcode) if opcode.is_cast() => builder.cast(opcode, operands[0], ty),
        Some(opcode) => builder.binary(opcode, operands[0], operands[1]),
        None => (0u32..).zip(operands).fold(ty.poison(), |whole, (index, &member)| match ty.is_vector() {
            true => builder.insert_element(whole, member, builder.module().int(32).constant(index)),
            false => builder.insert_value(whole, member, index),
        }),
    }
}
