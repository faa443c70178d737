//! How values are held, and how they read as operands.
//!
//! An integer of 32 or 64 bits is held as a signed one. Any other is held zero-extended, as are the bits of a short
//! float. A pointer that may lead to several spaces is held as a tagged address.

use anywarp_llvm::{Opcode, Type, TypeKind, Value};

use super::Writer;
use super::text::{CType, Text};
use crate::simt::shape::low_bits;
use crate::targets::opencl::spaces::Space;

/// The width of an integer, a short float or an address.
pub fn bits(ty: Type<'_>) -> u32 {
    ty.int_bits().unwrap_or(if ty.is_pointer() { 64 } else { 16 })
}

/// The type that holds a number or a vector.
pub fn holder(ty: Type<'_>) -> CType {
    match ty.kind() {
        TypeKind::Float => CType::Float,
        TypeKind::Double => CType::Double,
        TypeKind::Vector => CType::Vector { element: holder(ty.element()).scalar_name(), lanes: ty.count() },
        _ => match bits(ty) {
            1 => CType::Bool,
            _ if ty.is_pointer() => CType::ULONG,
            bits @ (8 | 16) => CType::Int { bits, signed: false },
            bits => CType::promoted(bits, bits == 32 || bits == 64),
        },
    }
}

/// Cuts a promoted integer to the width of `ty`.
pub fn wrap(text: Text, ty: Type<'_>) -> Text {
    match bits(ty) {
        bits @ (8 | 16) => text.cast(CType::Int { bits, signed: false }),
        bits @ (32 | 64) if matches!(text.ty, CType::Int { bits: own, .. } if own == bits) => text,
        32 | 64 => text.cast(holder(ty)),
        bits => {
            let unsigned = CType::promoted(bits, false);
            text.cast(unsigned).infix("&", &Text::integer(low_bits(bits), unsigned)).cast(holder(ty))
        }
    }
}

impl<'m> Writer<'_, 'm> {
    pub(super) fn type_of(&self, value: Value<'m>) -> CType {
        match value.ty().is_pointer().then(|| self.spaces.of(value).single()) {
            Some(Some(space)) => CType::Pointer(space),
            _ => holder(value.ty()),
        }
    }

    /// A value as it is held, except that an integer of 32 or 64 bits may have either sign.
    pub(super) fn text(&mut self, value: Value<'m>) -> Text {
        if let Some(text) = self.texts.get(&value) {
            return text.clone();
        }
        let ty = self.type_of(value);
        match (ty, value.opcode()) {
            (_, Some(Opcode::InsertElement)) | (CType::Vector { .. }, None) => self.vector(value),
            (_, Some(_)) => self.expression(value),
            (CType::Pointer(Space::Global), _) if value.is_zero() => {
                self.pointer_at(Text::integer(0, CType::ULONG), Space::Global)
            }
            (CType::Pointer(_), _) => Text::prefixed(format!("({ty})0"), ty),
            (CType::Float | CType::Double, _) => self.float_literal(value, ty),
            _ => {
                let number = value.as_bits(self.module).unwrap_or(0) as i64;
                let is_signed = matches!(ty, CType::Int { signed: true, .. });
                Text::integer(if is_signed { number } else { number & low_bits(bits(value.ty())) }, ty)
            }
        }
    }

    /// A value in the type that holds `like`.
    pub(super) fn text_like(&mut self, value: Value<'m>, like: Value<'m>) -> Text {
        match self.type_of(like) {
            ty @ CType::Pointer(_) if self.type_of(value) != ty => Text::prefixed(format!("({ty})0"), ty),
            CType::ULONG if like.ty().is_pointer() => self.address(value),
            _ => self.text(value),
        }
    }

    pub(super) fn unsigned(&mut self, value: Value<'m>) -> Text {
        let text = if value.ty().is_pointer() { self.address(value) } else { self.text(value) };
        text.cast(CType::promoted(bits(value.ty()), false))
    }

    pub(super) fn signed(&mut self, value: Value<'m>) -> Text {
        let (bits, promoted) = (bits(value.ty()), CType::promoted(bits(value.ty()), true));
        match (value.as_signed(), bits) {
            (Some(number), _) => Text::integer(number, promoted),
            _ if value.ty().is_pointer() => self.address(value).cast(promoted),
            (_, 1) => self.text(value).cast(promoted).prefix("-"),
            (_, 8 | 16 | 32 | 64) => self.text(value).cast(CType::Int { bits, signed: true }).cast(promoted),
            _ => {
                let spare = Text::integer((bits.max(32).next_power_of_two() - bits).into(), CType::UINT);
                self.unsigned(value).infix("<<", &spare).cast(promoted).infix(">>", &spare)
            }
        }
    }

    /// The tagged address of a pointer.
    pub(super) fn address(&mut self, pointer: Value<'m>) -> Text {
        match self.type_of(pointer) {
            _ if pointer.is_zero() || pointer.is_undefined() => Text::integer(0, CType::ULONG),
            CType::Pointer(space) => {
                Text::call(&format!("{space}_address").to_uppercase(), &[self.text(pointer)], CType::ULONG)
            }
            _ => self.text(pointer).cast(CType::ULONG),
        }
    }

    pub(super) fn pointer_at(&self, address: Text, space: Space) -> Text {
        Text::call(&format!("{space}_at").to_uppercase(), &[address], CType::Pointer(space))
    }

    fn float_literal(&self, value: Value<'m>, ty: CType) -> Text {
        let (number, is_single) = (value.as_float().unwrap_or(0.0), ty == CType::Float);
        if number.is_finite() {
            return Text::prefixed(if is_single { format!("{:?}f", number as f32) } else { format!("{number:?}") }, ty);
        }
        let pattern = value.as_bits(self.module).expect("a constant has bits") as i64;
        Text::call(
            &format!("as_{ty}"),
            &[Text::integer(pattern, if is_single { CType::UINT } else { CType::ULONG })],
            ty,
        )
    }

    /// A constant vector, or a chain of insertions.
    fn vector(&mut self, vector: Value<'m>) -> Text {
        let element = holder(vector.ty().element());
        let lanes: Vec<Text> = (0..vector.ty().count()).map(|lane| self.lane(vector, lane).cast(element)).collect();
        let ty = holder(vector.ty());
        Text::prefixed(Text::call(&format!("({ty})"), &lanes, ty).to_string(), ty)
    }

    pub(super) fn lane(&mut self, mut vector: Value<'m>, lane: u64) -> Text {
        while vector.is(Opcode::InsertElement) && !self.texts.contains_key(&vector) {
            if vector.operand(2).as_unsigned() == Some(lane) {
                return self.scalar_for_memory(vector.operand(1));
            }
            vector = vector.operand(0);
        }
        match vector.constant_member(lane as u32) {
            Some(member) => self.scalar_for_memory(member),
            None => Text::primary(format!("{}.s{lane:x}", self.text(vector).operand()), holder(vector.ty().element())),
        }
    }

    pub(super) fn scalar_for_memory(&mut self, value: Value<'m>) -> Text {
        if value.ty().is_pointer() { self.address(value) } else { self.text(value) }
    }

    /// Turns a tagged address, or any value that is no pointer, into the type that holds `value`.
    pub(super) fn held_as(&self, text: Text, value: Value<'m>) -> Text {
        match self.type_of(value) {
            CType::Pointer(space) => self.pointer_at(text, space),
            _ => text,
        }
    }
}
