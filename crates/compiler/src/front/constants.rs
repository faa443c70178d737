//! Turns a constant into the bytes and pointers that it puts in memory.

use anywarp_llvm::{Global, Module, Opcode, Value};

/// A pointer inside a constant.
pub struct Pointer<'m> {
    pub offset: u64,
    pub target: Global<'m>,
    pub addend: i64,
}

#[derive(Default)]
pub struct Contents<'m> {
    /// The leading bytes. The rest is zero, as are the pointers' own bytes.
    pub bytes: Vec<u8>,
    pub pointers: Vec<Pointer<'m>>,
    /// Some part is neither a number nor the address of a variable.
    pub incomplete: bool,
}

impl<'m> Contents<'m> {
    pub fn of(module: &'m Module<'m>, global: Global<'m>) -> Self {
        let mut contents = Self::default();
        if let Some(value) = global.initializer() {
            contents.write(module, value, 0);
        }
        contents
    }

    fn write(&mut self, module: &'m Module<'m>, value: Value<'m>, offset: u64) {
        let ty = value.ty();
        if value.is_zero() || value.is_undefined() {
            return;
        }
        if let Some(bytes) = value.as_bytes() {
            return self.put(offset, &bytes);
        }
        if ty.is_aggregate() || ty.is_vector() {
            for index in 0..ty.count() as u32 {
                match value.constant_member(index) {
                    Some(member) => self.write(module, member, offset + module.offset_of(ty, index)),
                    None => self.incomplete = true,
                }
            }
            return;
        }
        let size = module.store_size_of(ty) as usize;
        if let Some(bits) = value.as_bits(module) {
            return self.put(offset, &bits.to_le_bytes()[..size]);
        }
        match evaluate(module, value) {
            Some((None, number)) => self.put(offset, &number.to_le_bytes()[..size]),
            Some((Some(target), addend)) if size == 8 => self.pointers.push(Pointer { offset, target, addend }),
            _ => self.incomplete = true,
        }
    }

    fn put(&mut self, offset: u64, bytes: &[u8]) {
        let range = offset as usize..offset as usize + bytes.len();
        self.bytes.resize(self.bytes.len().max(range.end), 0);
        self.bytes[range].copy_from_slice(bytes);
    }
}

/// A scalar as a number, added to the address of a variable if there is one.
fn evaluate<'m>(module: &'m Module<'m>, value: Value<'m>) -> Option<(Option<Global<'m>>, i64)> {
    if let Some(global) = value.as_global() {
        return Some((Some(global), 0));
    }
    if value.is_zero() {
        return Some((None, 0));
    }
    if let Some(number) = value.as_unsigned() {
        return Some((None, number as i64));
    }
    let opcode = value.opcode()?;
    let (base, number) = evaluate(module, value.operand(0))?;
    let moved_by = match opcode {
        Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::PtrToInt | Opcode::IntToPtr => 0,
        Opcode::Add => value.operand(1).as_signed()?,
        Opcode::Sub => value.operand(1).as_signed()?.wrapping_neg(),
        Opcode::GetElementPtr => {
            let mut ty = value.indexed_type();
            let mut bytes = value.operand(1).as_signed()? * module.size_of(ty) as i64;
            for index in value.operands().skip(2) {
                let index = u32::try_from(index.as_signed()?).ok()?;
                bytes += module.offset_of(ty, index) as i64;
                ty = ty.member(index);
            }
            bytes
        }
        _ => return None,
    };
    Some((base, number.wrapping_add(moved_by)))
}

/// The functions and globals that a constant names, without looking into their own contents.
pub fn globals_in<'m>(value: Value<'m>, found: &mut Vec<Value<'m>>) {
    if value.is_global_value() {
        found.push(value);
    } else if value.is_constant() {
        value.operands().for_each(|operand| globals_in(operand, found));
    }
}

/// The text of a global that holds a C string.
pub fn string_at(address: Value<'_>) -> Option<String> {
    let mut globals = Vec::new();
    globals_in(address, &mut globals);
    let bytes = globals.first()?.as_global()?.initializer()?.as_bytes()?;
    Some(String::from_utf8_lossy(bytes.strip_suffix(&[0])?).into_owned())
}

/// What `__attribute__((annotate))` left on a function or a variable.
pub struct Annotation<'m> {
    pub subject: Value<'m>,
    pub arguments: Vec<Value<'m>>,
}

pub fn annotations<'m>(module: &'m Module<'m>, text: &str) -> Vec<Annotation<'m>> {
    let first_global = |value: Value<'m>| {
        let mut found = Vec::new();
        globals_in(value, &mut found);
        found.first().copied()
    };
    let read = |entry: Value<'m>| {
        let list = first_global(entry.operand(4)).and_then(|list| list.as_global()?.initializer());
        let members = |list: Value<'m>| (0..list.ty().count() as u32).filter_map(move |at| list.constant_member(at));
        let arguments = list.into_iter().flat_map(members).collect();
        Some(Annotation { subject: first_global(entry.operand(0))?, arguments })
    };
    let entries = module.global("llvm.global.annotations").and_then(Global::initializer);
    let entries = entries.into_iter().flat_map(Value::operands);
    entries.filter(|entry| string_at(entry.operand(1)).is_some_and(|found| found == text)).filter_map(read).collect()
}

/// The variables that the headers marked as `__managed__`.
pub fn managed_variables<'m>(module: &'m Module<'m>) -> Vec<Global<'m>> {
    annotations(module, "anywarp.managed").iter().filter_map(|annotation| annotation.subject.as_global()).collect()
}
