//! The parts of instructions that are not operands.

use crate::Opcode::{self, *};
use crate::{AtomicOp, Block, FloatPredicate, Function, IntPredicate, Ordering, Type, Value, text};

#[derive(Clone, Debug)]
pub struct InlineAsm {
    pub template: String,
    pub constraints: String,
    pub has_side_effects: bool,
}

/// The overflows that an instruction promises to avoid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

impl<'m> Value<'m> {
    #[track_caller]
    fn expect_one_of(self, opcodes: &[Opcode]) {
        assert!(self.is_one_of(opcodes), "{self:?} is none of {opcodes:?}");
    }

    pub fn is_one_of(self, opcodes: &[Opcode]) -> bool {
        self.opcode().is_some_and(|opcode| opcodes.contains(&opcode))
    }

    /// The block of an instruction that has not been erased.
    pub fn block(self) -> Option<Block<'m>> {
        let raw = if self.is_instruction() { ffi!(LLVMGetInstructionParent(self.raw)) } else { std::ptr::null_mut() };
        (!raw.is_null()).then(|| Block::new(raw))
    }

    pub fn next(self) -> Option<Self> {
        self.block().and_then(|_| Self::optional(ffi!(LLVMGetNextInstruction(self.raw))))
    }

    pub fn previous(self) -> Option<Self> {
        self.block().and_then(|_| Self::optional(ffi!(LLVMGetPreviousInstruction(self.raw))))
    }

    pub fn is_terminator(self) -> bool {
        !ffi!(LLVMIsATerminatorInst(self.raw)).is_null()
    }

    /// For a conditional branch, the taken side first. For a switch, the default first.
    pub fn successors(self) -> Vec<Block<'m>> {
        let count = if self.is_terminator() { ffi!(LLVMGetNumSuccessors(self.raw)) } else { 0 };
        (0..count).map(|index| Block::new(ffi!(LLVMGetSuccessor(self.raw, index)))).collect()
    }

    pub fn set_successor(self, index: usize, block: Block<'_>) {
        assert!(index < self.successors().len());
        ffi!(LLVMSetSuccessor(self.raw, index as u32, block.raw));
    }

    /// What a conditional branch or a switch tests.
    pub fn condition(self) -> Option<Self> {
        match self.opcode()? {
            Br if ffi!(LLVMIsConditional(self.raw)) != 0 => Some(Self::new(ffi!(LLVMGetCondition(self.raw)))),
            Switch => Some(self.operand(0)),
            _ => None,
        }
    }

    /// A switch's cases, without the default.
    pub fn cases(self) -> Vec<(Self, Block<'m>)> {
        self.expect_one_of(&[Switch]);
        let case = |(index, block)| (Self::new(ffi!(LLVMGetSwitchCaseValue(self.raw, index as u32))), block);
        self.successors().into_iter().enumerate().skip(1).map(case).collect()
    }

    pub fn incoming(self) -> Vec<(Self, Block<'m>)> {
        self.expect_one_of(&[Phi]);
        let pair = |index| (self.operand(index), Block::new(ffi!(LLVMGetIncomingBlock(self.raw, index as u32))));
        (0..self.operand_count()).map(pair).collect()
    }

    pub fn add_incoming(self, value: Value<'_>, from: Block<'_>) {
        self.expect_one_of(&[Phi]);
        let (mut value, mut from) = (value.raw, from.raw);
        ffi!(LLVMAddIncoming(self.raw, &mut value, &mut from, 1));
    }

    pub fn is_call(self) -> bool {
        self.is_one_of(&[Call, Invoke])
    }

    /// What a call calls: a function, a pointer or inline assembly.
    pub fn called_value(self) -> Option<Self> {
        self.is_call().then(|| Self::new(ffi!(LLVMGetCalledValue(self.raw))))
    }

    pub fn callee(self) -> Option<Function<'m>> {
        self.called_value()?.as_function()
    }

    pub fn called_signature(self) -> Type<'m> {
        self.expect_one_of(&[Call, Invoke]);
        Type::new(ffi!(LLVMGetCalledFunctionType(self.raw)))
    }

    pub fn arguments(self) -> Vec<Self> {
        self.expect_one_of(&[Call, Invoke]);
        self.operands().take(ffi!(LLVMGetNumArgOperands(self.raw)) as usize).collect()
    }

    /// The inline assembly that a call runs.
    pub fn inline_asm(self) -> Option<InlineAsm> {
        let asm = Self::optional(ffi!(LLVMIsAInlineAsm(self.called_value()?.raw)))?.raw;
        let (mut template_length, mut constraints_length) = (0, 0);
        let template = ffi!(LLVMGetInlineAsmAsmString(asm, &mut template_length));
        let constraints = ffi!(LLVMGetInlineAsmConstraintString(asm, &mut constraints_length));
        Some(InlineAsm {
            template: text::borrowed(template, template_length),
            constraints: text::borrowed(constraints, constraints_length),
            has_side_effects: ffi!(LLVMGetInlineAsmHasSideEffects(asm)) != 0,
        })
    }

    pub fn int_predicate(self) -> IntPredicate {
        self.expect_one_of(&[ICmp]);
        ffi!(LLVMGetICmpPredicate(self.raw)).into()
    }

    pub fn float_predicate(self) -> FloatPredicate {
        self.expect_one_of(&[FCmp]);
        ffi!(LLVMGetFCmpPredicate(self.raw)).into()
    }

    pub fn allocated_type(self) -> Type<'m> {
        self.expect_one_of(&[Alloca]);
        Type::new(ffi!(LLVMGetAllocatedType(self.raw)))
    }

    /// The type that a `getelementptr` indexes.
    pub fn indexed_type(self) -> Type<'m> {
        self.expect_one_of(&[GetElementPtr]);
        Type::new(ffi!(LLVMGetGEPSourceElementType(self.raw)))
    }

    /// The lanes that a `shufflevector` picks, as [`crate::Builder::shuffle`] takes them.
    pub fn shuffled_lanes(self) -> Vec<Option<u32>> {
        assert!(self.is(ShuffleVector));
        (0..self.ty().count() as u32).map(|lane| ffi!(LLVMGetMaskValue(self.raw, lane)).try_into().ok()).collect()
    }

    /// The path of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        self.expect_one_of(&[ExtractValue, InsertValue]);
        let (start, count) = (ffi!(LLVMGetIndices(self.raw)), ffi!(LLVMGetNumIndices(self.raw)));
        // SAFETY: LLVM keeps `count` indices at `start` for as long as the instruction lives.
        unsafe { std::slice::from_raw_parts(start, count as usize) }.to_vec()
    }

    /// The address of a load, a store or an atomic operation.
    pub fn address(self) -> Option<Self> {
        match self.opcode()? {
            Load | AtomicRmw | AtomicCmpXchg => Some(self.operand(0)),
            Store => Some(self.operand(1)),
            _ => None,
        }
    }

    /// The type that a load, a store or an atomic operation finds in memory.
    pub fn accessed_type(self) -> Option<Type<'m>> {
        match self.opcode()? {
            Load => Some(self.ty()),
            Store => Some(self.operand(0).ty()),
            AtomicRmw | AtomicCmpXchg => Some(self.operand(1).ty()),
            _ => None,
        }
    }

    pub fn is_volatile(self) -> bool {
        self.address().is_some() && ffi!(LLVMGetVolatile(self.raw)) != 0
    }

    pub fn set_volatile(self, volatile: bool) {
        self.expect_one_of(&[Load, Store, AtomicRmw, AtomicCmpXchg]);
        ffi!(LLVMSetVolatile(self.raw, volatile.into()));
    }

    /// For a compare-and-swap, the order on success. `NotAtomic` for what has no order.
    pub fn ordering(self) -> Ordering {
        match self.opcode() {
            Some(Load | Store | AtomicRmw | Fence) => ffi!(LLVMGetOrdering(self.raw)).into(),
            Some(AtomicCmpXchg) => ffi!(LLVMGetCmpXchgSuccessOrdering(self.raw)).into(),
            _ => Ordering::NotAtomic,
        }
    }

    pub fn set_ordering(self, ordering: Ordering) {
        self.expect_one_of(&[Load, Store, AtomicRmw, Fence]);
        ffi!(LLVMSetOrdering(self.raw, ordering.into()));
    }

    /// Names the threads that an atomic access orders. The empty name is the whole system.
    pub fn set_sync_scope(self, scope: &str) {
        assert!(self.ordering() != Ordering::NotAtomic);
        let context = ffi!(LLVMGetTypeContext(self.ty().raw));
        let id = ffi!(LLVMGetSyncScopeID(context, scope.as_ptr().cast(), scope.len()));
        ffi!(LLVMSetAtomicSyncScopeID(self.raw, id));
    }

    pub fn atomic_op(self) -> AtomicOp {
        self.expect_one_of(&[AtomicRmw]);
        ffi!(LLVMGetAtomicRMWBinOp(self.raw)).into()
    }

    fn can_wrap(self) -> bool {
        self.is_instruction() && self.is_one_of(&[Add, Sub, Mul, Shl, Trunc])
    }

    pub fn no_wrap(self) -> NoWrap {
        if !self.can_wrap() {
            return NoWrap::default();
        }
        NoWrap { signed: ffi!(LLVMGetNSW(self.raw)) != 0, unsigned: ffi!(LLVMGetNUW(self.raw)) != 0 }
    }

    /// Does nothing to a value that cannot wrap, such as a folded constant.
    pub fn set_no_wrap(self, promise: NoWrap) {
        if self.can_wrap() {
            ffi!(LLVMSetNSW(self.raw, promise.signed.into()));
            ffi!(LLVMSetNUW(self.raw, promise.unsigned.into()));
        }
    }

    /// Whether this is an `or` of values that share no set bit.
    pub fn is_disjoint(self) -> bool {
        self.is_instruction() && self.is(Or) && ffi!(LLVMGetIsDisjoint(self.raw)) != 0
    }

    /// Whether this is a `zext` or a `uitofp` of a value that is not negative.
    pub fn is_non_negative(self) -> bool {
        self.is_instruction() && self.is_one_of(&[ZExt, UIToFP]) && ffi!(LLVMGetNNeg(self.raw)) != 0
    }

    fn has_fast_math(self) -> bool {
        self.is_instruction() && ffi!(LLVMCanValueUseFastMathFlags(self.raw)) != 0
    }

    /// LLVM's flag bits: reassoc 1, nnan 2, ninf 4, nsz 8, arcp 16, contract 32, afn 64.
    pub fn fast_math(self) -> u32 {
        if self.has_fast_math() { ffi!(LLVMGetFastMathFlags(self.raw)) } else { 0 }
    }

    /// Adds to the flags: the C API cannot clear one. Does nothing to a value that has none.
    pub fn add_fast_math(self, flags: u32) {
        if self.has_fast_math() {
            ffi!(LLVMSetFastMathFlags(self.raw, flags));
        }
    }
}
