//! Source-level types, as debug information describes them.

use crate::{Function, Global, Metadata, Value};

/// A type, or a member or base of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugType<'m>(Metadata<'m>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugKind {
    /// A typedef or a qualifier.
    Alias,
    /// A pointer or a reference.
    Pointer,
    Array,
    Record,
    /// A data member that is not static, or a base class.
    Member,
    /// A number or an enumeration.
    Scalar,
    Other,
}

// The C API has no accessors for these operands, so they are found by their place in LLVM 22's nodes.
const NAME: usize = 2;
const VARIABLE_TYPE: usize = 3;
const SUBPROGRAM_TYPE: usize = 4;
const BASE_TYPE: usize = 5;
const ELEMENTS: usize = 6;

fn operand(node: Metadata<'_>, index: usize) -> Option<Metadata<'_>> {
    node.members().get(index).copied().flatten()
}

impl<'m> DebugType<'m> {
    fn new(node: Metadata<'m>) -> Option<Self> {
        use llvm_sys::debuginfo::LLVMMetadataKind::*;
        let kind = ffi!(debuginfo::LLVMGetMetadataKind(node.raw()));
        matches!(kind, LLVMDIBasicTypeMetadataKind | LLVMDIDerivedTypeMetadataKind | LLVMDICompositeTypeMetadataKind)
            .then_some(Self(node))
    }

    pub fn is_reference(self) -> bool {
        // DWARF's tags for `&` and `&&`.
        matches!(ffi!(debuginfo::LLVMGetDINodeTag(self.0.raw())), 0x10 | 0x42)
    }

    pub fn kind(self) -> DebugKind {
        let has_flag = |flag| ffi!(debuginfo::LLVMDITypeGetFlags(self.0.raw())) & flag != 0;
        // DWARF's tags.
        match ffi!(debuginfo::LLVMGetDINodeTag(self.0.raw())) {
            0x16 | 0x26 | 0x35 | 0x37 | 0x47 => DebugKind::Alias,
            0x0f | 0x10 | 0x42 => DebugKind::Pointer,
            0x01 => DebugKind::Array,
            0x02 | 0x13 | 0x17 if !has_flag(llvm_sys::debuginfo::LLVMDIFlagFwdDecl) => DebugKind::Record,
            0x0d | 0x1c if !has_flag(llvm_sys::debuginfo::LLVMDIFlagStaticMember) => DebugKind::Member,
            0x04 | 0x24 => DebugKind::Scalar,
            _ => DebugKind::Other,
        }
    }

    pub fn name(self) -> String {
        operand(self.0, NAME).and_then(Metadata::as_string).unwrap_or_default()
    }

    pub fn size_in_bits(self) -> u64 {
        ffi!(debuginfo::LLVMDITypeGetSizeInBits(self.0.raw()))
    }

    pub fn offset_in_bits(self) -> u64 {
        ffi!(debuginfo::LLVMDITypeGetOffsetInBits(self.0.raw()))
    }

    /// Zero unless the source asks for an alignment.
    pub fn align_in_bits(self) -> u32 {
        ffi!(debuginfo::LLVMDITypeGetAlignInBits(self.0.raw()))
    }

    /// What an alias names, a pointer points to, an array holds or a member is. `None` for `void` and functions.
    pub fn base(self) -> Option<Self> {
        Self::new(operand(self.0, BASE_TYPE)?)
    }

    /// A record's data members and bases.
    pub fn members(self) -> Vec<Self> {
        let elements = operand(self.0, ELEMENTS).map(Metadata::members).unwrap_or_default();
        elements.into_iter().flatten().filter_map(Self::new).filter(|it| it.kind() == DebugKind::Member).collect()
    }
}

fn wrap(owner: Value<'_>, raw: llvm_sys::prelude::LLVMMetadataRef) -> Option<Metadata<'_>> {
    let context = ffi!(LLVMGetTypeContext(owner.ty().raw));
    (!raw.is_null()).then(|| Metadata(Value::new(ffi!(LLVMMetadataAsValue(context, raw)))))
}

impl<'m> Function<'m> {
    fn subprogram(self) -> Option<Metadata<'m>> {
        wrap(*self, ffi!(debuginfo::LLVMGetSubprogram(self.raw)))
    }

    /// The unqualified name with its template arguments, as the source spells it.
    pub fn debug_name(self) -> Option<String> {
        operand(self.subprogram()?, NAME)?.as_string()
    }

    pub fn debug_parameter_types(self) -> Vec<Option<DebugType<'m>>> {
        let signature = self.subprogram().and_then(|subprogram| operand(subprogram, SUBPROGRAM_TYPE));
        let types = signature.and_then(|signature| signature.members().pop()?).map(Metadata::members);
        types.unwrap_or_default().into_iter().skip(1).map(|node| DebugType::new(node?)).collect()
    }
}

impl<'m> Global<'m> {
    pub fn debug_type(self) -> Option<DebugType<'m>> {
        const DEBUG_KIND: u32 = 0;
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(self.raw, &mut count));
        let index =
            (0..count as u32).find(|&index| ffi!(LLVMValueMetadataEntriesGetKind(entries, index)) == DEBUG_KIND);
        let expression = index.map(|index| ffi!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        DebugType::new(operand(operand(wrap(*self, expression?)?, 0)?, VARIABLE_TYPE)?)
    }
}
