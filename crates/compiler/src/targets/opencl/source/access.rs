//! Loads, stores and atomic operations. One through a tagged address tests the tag, and has a form for each space.

use anywarp_llvm::{AtomicOp, Opcode, Value};

use super::Writer;
use super::text::{CType, Text};
use super::values::{bits, holder};
use crate::simt::address::gep_parts;
use crate::simt::is_ordered;
use crate::targets::opencl::spaces::Space;

impl<'m> Writer<'_, 'm> {
    /// An expression that makes the access, and has the value that it read.
    pub(super) fn access(&mut self, access: Value<'m>) -> Text {
        let pointer = access.address().expect("this is an access");
        let is_atomic = access.is_one_of(&[Opcode::AtomicRmw, Opcode::AtomicCmpXchg]);
        let mut spaces: Vec<Space> = self.spaces.of(pointer).iter().collect();
        // No GPU has atomic operations on private memory.
        spaces.retain(|&space| !is_atomic || space != Space::Private);
        let Some((&first, others)) = spaces.split_first() else { return self.unsupported(access) };
        let mut text = self.access_in(access, first);
        for &space in others {
            let test = Text::call(&format!("is_{space}").to_uppercase(), &[self.address(pointer)], CType::Bool);
            text = test.pick(&self.access_in(access, space), &text);
        }
        if access.is(Opcode::Store) { text } else { self.held_as(text, access) }
    }

    pub(super) fn pointer_in(&mut self, pointer: Value<'m>, space: Space) -> Text {
        match self.text(pointer) {
            text if text.ty == CType::Pointer(space) => text,
            address => self.pointer_at(address, space),
        }
    }

    fn access_in(&mut self, access: Value<'m>, space: Space) -> Text {
        match access.opcode() {
            Some(Opcode::Load) => self.place(access, space),
            Some(Opcode::Store) => {
                let (place, value) = (self.place(access, space), self.scalar_for_memory(access.operand(0)));
                Text::compound(format!("{place} = {value}"), place.ty)
            }
            _ => self.atomic(access, space),
        }
    }

    fn place(&mut self, access: Value<'m>, space: Space) -> Text {
        let (pointer, ty) = access.address().zip(access.accessed_type()).expect("this is an access");
        let size = self.module.store_size_of(ty);
        let alias = self.alias(holder(ty), u64::from(access.alignment()).min(size), size);
        let qualifier = if is_ordered(access) { "volatile " } else { "" };
        let cast = format!("({qualifier}{space} {alias} *)");
        match self.subscript(pointer, size as i64) {
            Some((base, index)) => Text::primary(format!("({cast}{})[{index}]", base.operand()), holder(ty)),
            None => Text::prefixed(format!("*{cast}{}", self.pointer_in(pointer, space).operand()), holder(ty)),
        }
    }

    /// An address that has no variable of its own, as an array of elements of `size` and an index.
    fn subscript(&mut self, pointer: Value<'m>, size: i64) -> Option<(Text, Text)> {
        let is_typed = matches!(self.type_of(pointer), CType::Pointer(_));
        (is_typed && pointer.is(Opcode::GetElementPtr) && self.inlined.contains(&pointer)).then_some(())?;
        let index = match gep_parts(self.module, pointer) {
            (offset, scales) if scales.is_empty() && offset % size == 0 => {
                Text::primary((offset / size).to_string(), CType::LONG)
            }
            (0, scales) if scales.len() == 1 && scales[0].1 == size => self.index(pointer.operand(scales[0].0)),
            _ => return None,
        };
        Some((self.text_like(pointer.operand(0), pointer), index))
    }

    /// Names a type through which any memory may be read, whatever was stored there.
    fn alias(&mut self, ty: CType, align: u64, size: u64) -> String {
        let (name, alignment) = match align < size {
            true => (format!("{ty}_a{align}"), format!(", aligned({align})")),
            false => (format!("{ty}_m"), String::new()),
        };
        self.aliases.insert(format!("typedef {ty} __attribute__((may_alias{alignment})) {name};"));
        name
    }

    fn atomic(&mut self, access: Value<'m>, space: Space) -> Text {
        let operation = access.is(Opcode::AtomicRmw).then(|| access.atomic_op());
        let (name, signed) = match operation {
            None => ("cmpxchg", false),
            Some(AtomicOp::Xchg) => ("xchg", false),
            Some(AtomicOp::Add) => ("add", false),
            Some(AtomicOp::Sub) => ("sub", false),
            Some(AtomicOp::And) => ("and", false),
            Some(AtomicOp::Or) => ("or", false),
            Some(AtomicOp::Xor) => ("xor", false),
            Some(AtomicOp::Min | AtomicOp::UMin) => ("min", operation == Some(AtomicOp::Min)),
            Some(AtomicOp::Max | AtomicOp::UMax) => ("max", operation == Some(AtomicOp::Max)),
            Some(AtomicOp::FAdd) => {
                let arguments = [self.pointer_in(access.operand(0), space), self.text(access.operand(1))];
                return Text::call(&format!("add_{space}_{}", arguments[1].ty), &arguments, arguments[1].ty);
            }
            Some(_) => return self.unsupported(access),
        };
        let ty = CType::promoted(bits(access.operand(1).ty()), signed);
        let pointer = self.pointer_in(access.operand(0), space).operand();
        let mut arguments = vec![Text::prefixed(format!("(volatile {space} {ty} *){pointer}"), ty)];
        arguments.extend(access.operands().skip(1).map(|operand| self.text(operand).cast(ty)));
        let family = if bits(access.operand(1).ty()) == 64 { "atom" } else { "atomic" };
        Text::call(&format!("{family}_{name}"), &arguments, ty)
    }
}
