//! Metadata and source locations.

use std::marker::PhantomData;
use std::ptr::null_mut;

use llvm_sys::prelude::*;

use crate::module::Borrow;
use crate::{Module, Value, text};

/// A metadata node, string or wrapped constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Metadata<'m>(pub(crate) Value<'m>);

/// A debug location, with the calls that it was inlined through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location<'m> {
    pub(crate) raw: LLVMMetadataRef,
    borrow: Borrow<'m>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

impl std::fmt::Display for SourceLine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

impl Module<'_> {
    /// A module flag that linked modules must agree on.
    pub fn add_flag(&self, key: &str, value: u32) {
        let value = ffi!(LLVMValueAsMetadata(self.int(32).constant(value).raw));
        let on_conflict = llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorError;
        ffi!(LLVMAddModuleFlag(self.raw, on_conflict, key.as_ptr().cast(), key.len(), value));
    }

    fn wrap(&self, raw: LLVMMetadataRef) -> Metadata<'_> {
        Metadata(Value::new(ffi!(LLVMMetadataAsValue(self.raw_context(), raw))))
    }

    pub fn metadata_node(&self, members: &[Metadata<'_>]) -> Metadata<'_> {
        let mut raws: Vec<LLVMMetadataRef> = members.iter().map(|member| member.raw()).collect();
        self.wrap(ffi!(LLVMMDNodeInContext2(self.raw_context(), raws.as_mut_ptr(), raws.len())))
    }

    /// A node whose first member is the node itself, as loops and alias scopes need.
    pub fn self_referring_node(&self, rest: &[Metadata<'_>]) -> Metadata<'_> {
        let placeholder = ffi!(debuginfo::LLVMTemporaryMDNode(self.raw_context(), null_mut(), 0));
        let mut raws: Vec<LLVMMetadataRef> = [placeholder].into_iter().chain(rest.iter().map(|m| m.raw())).collect();
        let node = ffi!(LLVMMDNodeInContext2(self.raw_context(), raws.as_mut_ptr(), raws.len()));
        ffi!(debuginfo::LLVMMetadataReplaceAllUsesWith(placeholder, node));
        self.wrap(node)
    }

    pub fn metadata_string(&self, string: &str) -> Metadata<'_> {
        self.wrap(ffi!(LLVMMDStringInContext2(self.raw_context(), string.as_ptr().cast(), string.len())))
    }

    pub fn metadata_constant(&self, constant: Value<'_>) -> Metadata<'_> {
        self.wrap(ffi!(LLVMValueAsMetadata(constant.raw)))
    }

    /// Tells debuggers that the source variables of `from` are at the address of `to`, after this DWARF expression.
    pub fn move_debug_variables(&self, from: crate::Global<'_>, to: crate::Global<'_>, expression: &[u64]) {
        const DEBUG_KIND: u32 = 0;
        const EXPRESSION_OPERAND: u32 = 1;
        let (builder, mut steps) = (ffi!(debuginfo::LLVMCreateDIBuilder(self.raw)), expression.to_vec());
        let expression = ffi!(debuginfo::LLVMDIBuilderCreateExpression(builder, steps.as_mut_ptr(), steps.len()));
        ffi!(debuginfo::LLVMDisposeDIBuilder(builder));
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(from.raw, &mut count));
        for index in (0..count as u32).filter(|&it| ffi!(LLVMValueMetadataEntriesGetKind(entries, it)) == DEBUG_KIND) {
            let variable = self.wrap(ffi!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
            ffi!(LLVMReplaceMDNodeOperandWith(variable.0.raw, EXPRESSION_OPERAND, expression));
            ffi!(LLVMGlobalAddDebugInfo(to.raw, variable.raw()));
        }
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        ffi!(LLVMGlobalEraseMetadata(from.raw, DEBUG_KIND));
    }
}

impl<'m> Metadata<'m> {
    pub(crate) fn raw(self) -> LLVMMetadataRef {
        ffi!(LLVMValueAsMetadata(self.0.raw))
    }

    /// A node's members. A null member is `None`.
    pub fn members(self) -> Vec<Option<Self>> {
        if ffi!(LLVMIsAMDNode(self.0.raw)).is_null() {
            return Vec::new();
        }
        let mut raws = vec![null_mut(); ffi!(LLVMGetMDNodeNumOperands(self.0.raw)) as usize];
        ffi!(LLVMGetMDNodeOperands(self.0.raw, raws.as_mut_ptr()));
        raws.into_iter().map(|raw| Value::optional(raw).map(Self)).collect()
    }

    pub fn as_string(self) -> Option<String> {
        let mut length = 0;
        let start = ffi!(LLVMGetMDString(self.0.raw, &mut length));
        (!start.is_null()).then(|| text::borrowed(start, length as usize))
    }

    /// The constant that a node's member wraps.
    pub fn as_constant(self) -> Option<Value<'m>> {
        self.0.is_constant().then_some(self.0)
    }
}

impl<'m> Location<'m> {
    pub(crate) fn optional(raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, borrow: PhantomData })
    }

    pub fn source_line(self) -> SourceLine {
        let scope = ffi!(debuginfo::LLVMDILocationGetScope(self.raw));
        let file = ffi!(debuginfo::LLVMDIScopeGetFile(scope));
        let mut length = 0;
        let name = if file.is_null() { null_mut() } else { ffi!(debuginfo::LLVMDIFileGetFilename(file, &mut length)) };
        SourceLine {
            file: text::borrowed(name, length as usize),
            line: ffi!(debuginfo::LLVMDILocationGetLine(self.raw)),
        }
    }

    /// This line, then each call that it was inlined into, outermost last.
    pub fn inlining_chain(self) -> Vec<SourceLine> {
        let caller = |at: &Self| Self::optional(ffi!(debuginfo::LLVMDILocationGetInlinedAt(at.raw)));
        std::iter::successors(Some(self), caller).map(Self::source_line).collect()
    }
}

impl<'m> Value<'m> {
    fn metadata_kind(self, name: &str) -> u32 {
        assert!(self.is_instruction());
        let context = ffi!(LLVMGetTypeContext(self.ty().raw));
        ffi!(LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32))
    }

    /// An instruction's metadata of one kind, such as `invariant.load`.
    pub fn metadata(self, kind: &str) -> Option<Metadata<'m>> {
        let kind = self.metadata_kind(kind);
        Value::optional(ffi!(LLVMGetMetadata(self.raw, kind))).map(Metadata)
    }

    pub fn set_metadata(self, kind: &str, node: Option<Metadata<'_>>) {
        let kind = self.metadata_kind(kind);
        ffi!(LLVMSetMetadata(self.raw, kind, node.map_or(null_mut(), |node| node.0.raw)));
    }

    pub fn location(self) -> Option<Location<'m>> {
        self.is_instruction().then(|| Location::optional(ffi!(debuginfo::LLVMInstructionGetDebugLoc(self.raw))))?
    }

    pub fn set_location(self, location: Option<Location<'_>>) {
        assert!(self.is_instruction());
        ffi!(debuginfo::LLVMInstructionSetDebugLoc(self.raw, location.map_or(null_mut(), |at| at.raw)));
    }

    /// Where an instruction, a function or a global stands in the source.
    pub fn source_line(self) -> Option<SourceLine> {
        if self.as_function().is_none() && self.as_global().is_none() {
            return self.location().map(Location::source_line);
        }
        let mut length = 0;
        let start = ffi!(LLVMGetDebugLocFilename(self.raw, &mut length));
        let file = text::borrowed(start, length as usize);
        (!file.is_empty()).then(|| SourceLine { file, line: ffi!(LLVMGetDebugLocLine(self.raw)) })
    }
}

impl<'m> crate::Function<'m> {
    /// Metadata of the function itself, such as `reqd_work_group_size`.
    pub fn attach(self, kind: &str, node: Metadata<'_>) {
        let context = ffi!(LLVMGetTypeContext(self.ty().raw));
        let kind = ffi!(LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32));
        let node = ffi!(LLVMValueAsMetadata(node.0.raw));
        ffi!(LLVMGlobalSetMetadata(self.raw, kind, node));
    }

    /// The start of this function, as a location for code that is added to it.
    pub fn start_location(self) -> Option<Location<'m>> {
        let scope = ffi!(debuginfo::LLVMGetSubprogram(self.raw));
        if scope.is_null() {
            return None;
        }
        let context = ffi!(LLVMGetTypeContext(self.ty().raw));
        let line = ffi!(debuginfo::LLVMDISubprogramGetLine(scope));
        Location::optional(ffi!(debuginfo::LLVMDIBuilderCreateDebugLocation(context, line, 0, scope, null_mut())))
    }

    /// Takes over the debug description of `other`, for a function that replaces it.
    pub fn take_subprogram(self, other: crate::Function<'_>) {
        let scope = ffi!(debuginfo::LLVMGetSubprogram(other.raw));
        if !scope.is_null() {
            ffi!(LLVMGlobalEraseMetadata(other.raw, 0));
            ffi!(debuginfo::LLVMSetSubprogram(self.raw, scope));
        }
    }
}
