//! Building instructions. Operations on constants fold, so a result is not always an instruction.

use std::ffi::c_char;
use std::ptr::null_mut;

use llvm_sys::LLVMInlineAsmDialect;
use llvm_sys::prelude::*;

use crate::{
    AtomicOp, Block, FloatPredicate, Function, InlineAsm, IntPredicate, Location, Module, Opcode, Ordering, Type, Value,
};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'m> {
    raw: LLVMBuilderRef,
    module: &'m Module<'m>,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.raw));
    }
}

macro_rules! binary_operators {
    ($($name:ident => $opcode:ident),*) => {$(
        pub fn $name(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

impl<'m> Builder<'m> {
    pub fn at_end(module: &'m Module<'m>, block: Block<'m>) -> Self {
        let builder = Self { raw: ffi!(LLVMCreateBuilderInContext(module.raw_context())), module };
        builder.move_to_end(block);
        builder
    }

    /// Builds before `instruction`, at its source location.
    pub fn before(module: &'m Module<'m>, instruction: Value<'m>) -> Self {
        let builder = Self::at_end(module, instruction.block().expect("the instruction is in a block"));
        builder.move_before(instruction);
        builder
    }

    pub fn module(&self) -> &'m Module<'m> {
        self.module
    }

    pub fn move_to_end(&self, block: Block<'m>) {
        ffi!(LLVMPositionBuilderAtEnd(self.raw, block.raw));
    }

    pub fn move_before(&self, instruction: Value<'m>) {
        assert!(instruction.block().is_some());
        ffi!(LLVMPositionBuilderBefore(self.raw, instruction.raw));
        self.set_location(instruction.location());
    }

    pub fn block(&self) -> Block<'m> {
        Block::new(ffi!(LLVMGetInsertBlock(self.raw)))
    }

    /// Adds an empty block after the current one.
    pub fn new_block(&self, name: &str) -> Block<'m> {
        let block = self.block().function().append_block(name);
        block.move_after(self.block());
        block
    }

    pub fn location(&self) -> Option<Location<'m>> {
        Location::optional(ffi!(LLVMGetCurrentDebugLocation2(self.raw)))
    }

    pub fn set_location(&self, location: Option<Location<'m>>) {
        ffi!(LLVMSetCurrentDebugLocation2(self.raw, location.map_or(null_mut(), |at| at.raw)));
    }

    /// Inserts a copy of `instruction`, with the same operands and source location.
    pub fn copy(&self, instruction: Value<'m>) -> Value<'m> {
        assert!(instruction.is_instruction());
        self.insert(Value::new(ffi!(LLVMInstructionClone(instruction.raw))))
    }

    /// Moves `instruction` here.
    pub fn take(&self, instruction: Value<'m>) {
        assert!(instruction.block().is_some());
        ffi!(LLVMInstructionRemoveFromParent(instruction.raw));
        self.insert(instruction);
    }

    fn insert(&self, instruction: Value<'m>) -> Value<'m> {
        let location = instruction.location();
        ffi!(LLVMInsertIntoBuilder(self.raw, instruction.raw));
        instruction.set_location(location.or(self.location()));
        instruction
    }

    /// Moves all that precedes `instruction` into a new block, which takes over the predecessors and has no terminator.
    /// The builder is left at its end. `instruction` then starts its old block, so the successors' phis stay right.
    pub fn split_before(&self, instruction: Value<'m>) -> Block<'m> {
        let tail = instruction.block().expect("the instruction is in a block");
        let head = tail.function().append_block("");
        ffi!(LLVMMoveBasicBlockBefore(head.raw, tail.raw));
        for branch in tail.as_value().users() {
            for (index, _) in branch.successors().iter().enumerate().filter(|(_, target)| **target == tail) {
                branch.set_successor(index, head);
            }
        }
        self.move_to_end(head);
        self.set_location(None);
        for earlier in tail.instructions().into_iter().take_while(|earlier| *earlier != instruction) {
            self.take(earlier);
        }
        self.set_location(instruction.location());
        head
    }

    pub fn ret(&self, value: Option<Value<'m>>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildRet(self.raw, value.map_or(null_mut(), |value| value.raw))))
    }

    pub fn jump(&self, target: Block<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildBr(self.raw, target.raw)))
    }

    pub fn branch(&self, condition: Value<'m>, taken: Block<'m>, otherwise: Block<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildCondBr(self.raw, condition.raw, taken.raw, otherwise.raw)))
    }

    pub fn switch(&self, value: Value<'m>, default: Block<'m>, cases: &[(Value<'m>, Block<'m>)]) -> Value<'m> {
        let switch = ffi!(LLVMBuildSwitch(self.raw, value.raw, default.raw, cases.len() as u32));
        for (case, target) in cases {
            ffi!(LLVMAddCase(switch, case.raw, target.raw));
        }
        Value::new(switch)
    }

    pub fn unreachable(&self) -> Value<'m> {
        Value::new(ffi!(LLVMBuildUnreachable(self.raw)))
    }

    pub fn phi(&self, ty: Type<'m>, incoming: &[(Value<'m>, Block<'m>)]) -> Value<'m> {
        let phi = Value::new(ffi!(LLVMBuildPhi(self.raw, ty.raw, UNNAMED)));
        if let Some(next) = phi.next().filter(|_| !ffi!(LLVMGetFirstDbgRecord(phi.raw)).is_null()) {
            // It took over the debug records of what it was put before, and a phi must have none.
            let ahead = Self::before(self.module, phi);
            ffi!(LLVMInstructionRemoveFromParent(phi.raw));
            ffi!(LLVMPositionBuilderBeforeInstrAndDbgRecords(ahead.raw, next.raw));
            ahead.insert(phi);
        }
        for (value, from) in incoming {
            phi.add_incoming(*value, *from);
        }
        phi
    }

    #[track_caller]
    pub fn binary(&self, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!(opcode.is_binary() && left.ty() == right.ty(), "{opcode:?} of {left:?} and {right:?}");
        Value::new(ffi!(LLVMBuildBinOp(self.raw, opcode.into(), left.raw, right.raw, UNNAMED)))
    }

    binary_operators!(add => Add, sub => Sub, mul => Mul, and => And, or => Or, xor => Xor);
    binary_operators!(shl => Shl, lshr => LShr, ashr => AShr, udiv => UDiv, urem => URem);

    pub fn not(&self, value: Value<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildNot(self.raw, value.raw, UNNAMED)))
    }

    pub fn fneg(&self, value: Value<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildFNeg(self.raw, value.raw, UNNAMED)))
    }

    pub fn freeze(&self, value: Value<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildFreeze(self.raw, value.raw, UNNAMED)))
    }

    #[track_caller]
    pub fn icmp(&self, predicate: IntPredicate, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!(left.ty() == right.ty(), "comparing {left:?} with {right:?}");
        Value::new(ffi!(LLVMBuildICmp(self.raw, predicate.into(), left.raw, right.raw, UNNAMED)))
    }

    #[track_caller]
    pub fn fcmp(&self, predicate: FloatPredicate, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!(left.ty() == right.ty(), "comparing {left:?} with {right:?}");
        Value::new(ffi!(LLVMBuildFCmp(self.raw, predicate.into(), left.raw, right.raw, UNNAMED)))
    }

    #[track_caller]
    pub fn select(&self, condition: Value<'m>, taken: Value<'m>, otherwise: Value<'m>) -> Value<'m> {
        assert!(taken.ty() == otherwise.ty(), "selecting {taken:?} or {otherwise:?}");
        Value::new(ffi!(LLVMBuildSelect(self.raw, condition.raw, taken.raw, otherwise.raw, UNNAMED)))
    }

    /// Returns `value` itself if it already has the type.
    pub fn cast(&self, opcode: Opcode, value: Value<'m>, ty: Type<'m>) -> Value<'m> {
        assert!(opcode.is_cast());
        Value::new(ffi!(LLVMBuildCast(self.raw, opcode.into(), value.raw, ty.raw, UNNAMED)))
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value<'m>, ty: Type<'m>, signed: bool) -> Value<'m> {
        Value::new(ffi!(LLVMBuildIntCast2(self.raw, value.raw, ty.raw, signed.into(), UNNAMED)))
    }

    /// The same bits as another type of the same size, pointers included.
    pub fn reinterpret(&self, value: Value<'m>, ty: Type<'m>) -> Value<'m> {
        let as_integers = |of: Type<'m>| {
            let address = self.module.int(64);
            if of.is_vector() { address.vector(of.count() as u32) } else { address }
        };
        match (value.ty().scalar().is_pointer(), ty.scalar().is_pointer()) {
            (true, true) => self.cast(Opcode::AddrSpaceCast, value, ty),
            (true, false) => self.reinterpret(self.cast(Opcode::PtrToInt, value, as_integers(value.ty())), ty),
            (false, true) => self.cast(Opcode::IntToPtr, self.reinterpret(value, as_integers(ty)), ty),
            (false, false) => self.cast(Opcode::BitCast, value, ty),
        }
    }

    /// Stack space in the function's entry block, wherever the builder is.
    pub fn local(&self, ty: Type<'m>) -> Value<'m> {
        let entry = self.block().function().entry();
        let builder = Self::at_end(self.module, entry);
        if let Some(first) = entry.first_instruction() {
            builder.move_before(first);
        }
        Value::new(ffi!(LLVMBuildAlloca(builder.raw, ty.raw, UNNAMED)))
    }

    /// Stack space for `count` values, here.
    pub fn allocate(&self, ty: Type<'m>, count: Value<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildArrayAlloca(self.raw, ty.raw, count.raw, UNNAMED)))
    }

    pub fn load(&self, ty: Type<'m>, address: Value<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildLoad2(self.raw, ty.raw, address.raw, UNNAMED)))
    }

    pub fn store(&self, value: Value<'m>, address: Value<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildStore(self.raw, value.raw, address.raw)))
    }

    pub fn gep(&self, ty: Type<'m>, base: Value<'m>, indices: &[Value<'m>]) -> Value<'m> {
        let mut raws = Value::raws(indices);
        Value::new(ffi!(LLVMBuildGEP2(self.raw, ty.raw, base.raw, raws.as_mut_ptr(), raws.len() as u32, UNNAMED)))
    }

    /// `base` moved by a signed number of bytes.
    pub fn offset(&self, base: Value<'m>, bytes: Value<'m>) -> Value<'m> {
        if bytes.is_zero() && !bytes.ty().is_vector() { base } else { self.gep(self.module.int(8), base, &[bytes]) }
    }

    pub fn offset_by(&self, base: Value<'m>, bytes: i64) -> Value<'m> {
        self.offset(base, self.module.int(64).constant(bytes))
    }

    pub fn fence(&self, ordering: Ordering) -> Value<'m> {
        Value::new(ffi!(LLVMBuildFence(self.raw, ordering.into(), 0, UNNAMED)))
    }

    pub fn atomic_rmw(&self, op: AtomicOp, address: Value<'m>, value: Value<'m>, ordering: Ordering) -> Value<'m> {
        Value::new(ffi!(LLVMBuildAtomicRMW(self.raw, op.into(), address.raw, value.raw, ordering.into(), 0)))
    }

    /// Gives the old value and whether it was replaced. A failure has the strongest order that `ordering` allows.
    pub fn compare_exchange(
        &self,
        at: Value<'m>,
        expected: Value<'m>,
        new: Value<'m>,
        ordering: Ordering,
    ) -> Value<'m> {
        let on_failure = match ordering {
            Ordering::Release => Ordering::Monotonic,
            Ordering::AcquireRelease => Ordering::Acquire,
            other => other,
        };
        let (success, failure) = (ordering.into(), on_failure.into());
        Value::new(ffi!(LLVMBuildAtomicCmpXchg(self.raw, at.raw, expected.raw, new.raw, success, failure, 0)))
    }

    pub fn copy_memory(&self, to: Value<'m>, from: Value<'m>, bytes: Value<'m>, align: u32) -> Value<'m> {
        Value::new(ffi!(LLVMBuildMemCpy(self.raw, to.raw, align, from.raw, align, bytes.raw)))
    }

    pub fn fill_memory(&self, to: Value<'m>, byte: Value<'m>, bytes: Value<'m>, align: u32) -> Value<'m> {
        Value::new(ffi!(LLVMBuildMemSet(self.raw, to.raw, byte.raw, bytes.raw, align)))
    }

    pub fn call(&self, function: Function<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let call = self.call_pointer(function.value_type(), *function, arguments);
        call.set_calling_convention(function.calling_convention());
        call
    }

    pub fn call_pointer(&self, signature: Type<'m>, callee: Value<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let mut raws = Value::raws(arguments);
        let count = raws.len() as u32;
        Value::new(ffi!(LLVMBuildCall2(self.raw, signature.raw, callee.raw, raws.as_mut_ptr(), count, UNNAMED)))
    }

    /// Calls an intrinsic by its name without type suffixes, such as `llvm.fma`.
    pub fn intrinsic(&self, name: &str, overloads: &[Type<'m>], arguments: &[Value<'m>]) -> Value<'m> {
        self.call(self.module.intrinsic(name, overloads), arguments)
    }

    pub fn inline_asm(&self, asm: &InlineAsm, result: Type<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let signature = result.function(&arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let callee = ffi!(LLVMGetInlineAsm(
            signature.raw,
            asm.template.as_ptr().cast(),
            asm.template.len(),
            asm.constraints.as_ptr().cast(),
            asm.constraints.len(),
            asm.has_side_effects.into(),
            0,
            LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            0,
        ));
        self.call_pointer(signature, Value::new(callee), arguments)
    }

    pub fn extract_value(&self, aggregate: Value<'m>, index: u32) -> Value<'m> {
        assert!(aggregate.ty().is_aggregate() && u64::from(index) < aggregate.ty().count());
        Value::new(ffi!(LLVMBuildExtractValue(self.raw, aggregate.raw, index, UNNAMED)))
    }

    pub fn insert_value(&self, aggregate: Value<'m>, member: Value<'m>, index: u32) -> Value<'m> {
        assert!(aggregate.ty().is_aggregate() && aggregate.ty().member(index) == member.ty());
        Value::new(ffi!(LLVMBuildInsertValue(self.raw, aggregate.raw, member.raw, index, UNNAMED)))
    }

    pub fn extract_element(&self, vector: Value<'m>, index: Value<'m>) -> Value<'m> {
        assert!(vector.ty().is_vector());
        Value::new(ffi!(LLVMBuildExtractElement(self.raw, vector.raw, index.raw, UNNAMED)))
    }

    pub fn insert_element(&self, vector: Value<'m>, element: Value<'m>, index: Value<'m>) -> Value<'m> {
        assert!(vector.ty().element() == element.ty());
        Value::new(ffi!(LLVMBuildInsertElement(self.raw, vector.raw, element.raw, index.raw, UNNAMED)))
    }

    /// Picks lanes of `first`, then of `second`, by number. `None` leaves a lane poison.
    pub fn shuffle(&self, first: Value<'m>, second: Value<'m>, lanes: &[Option<u32>]) -> Value<'m> {
        assert!(first.ty().is_vector() && first.ty() == second.ty());
        let index = self.module.int(32);
        let picks: Vec<Value<'m>> =
            lanes.iter().map(|lane| lane.map_or(index.poison(), |l| index.constant(l))).collect();
        let mask = index.vector(picks.len() as u32).aggregate(&picks);
        Value::new(ffi!(LLVMBuildShuffleVector(self.raw, first.raw, second.raw, mask.raw, UNNAMED)))
    }

    pub fn splat(&self, scalar: Value<'m>, lanes: u32) -> Value<'m> {
        let empty = scalar.ty().vector(lanes).poison();
        let first = self.insert_element(empty, scalar, self.module.int(32).zero());
        self.shuffle(first, empty, &vec![Some(0); lanes as usize])
    }
}
