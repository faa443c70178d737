//! Moves every function that could not be inlined into the kernel. OpenCL has no recursion, so each call gets a frame
//! on a stack of our own, and a return is a `switch` over the places that call.

use std::collections::HashMap;

use anywarp_llvm::{AttributePlace, Block, Function, Module, Opcode, Value};

use crate::expr::{Code, Expr};
use crate::lower;
use crate::targets::common::{calls, ssa};

/// The stacks of one block. CPU drivers keep them on a worker's own stack.
const BLOCK_STACK_BYTES: u32 = 2 << 20;
/// A GPU sets this much aside for every thread that it can run at once.
const MOST_GPU_STACK_BYTES: u32 = 8 << 10;
const MOST_STACK_BYTES: u32 = 64 << 10;
const FRAME_ALIGN: u64 = 16;

pub fn stack_bytes(block: Option<[u32; 3]>, is_gpu: bool) -> u32 {
    let share = BLOCK_STACK_BYTES / block.map_or(1024, |block| block.iter().product());
    share.min(if is_gpu { MOST_GPU_STACK_BYTES } else { MOST_STACK_BYTES })
}

/// A frame starts with the number of the call that made it.
struct Callee<'m> {
    entry: Block<'m>,
    frame_bytes: u64,
    /// The offset of each parameter.
    parameters: Vec<u64>,
    /// A local of the kernel.
    result: Option<Expr<'m>>,
    /// Where every return leads.
    exit: Block<'m>,
    /// What follows each call.
    continuations: Vec<Block<'m>>,
}

/// Leaves: values in locals, and control flow that may be irreducible.
pub fn run<'m>(module: &'m Module<'m>, kernel: Function<'m>, stack_bytes: u32) {
    let functions = calls::definitions(module);
    let sites: Vec<Value<'m>> = functions.iter().flat_map(|function| function.calls()).collect();
    let builder = calls::builder_at_start(module, kernel);
    let (code, word) = (Code(&builder), module.int(32));
    let (stack, top) = (code.of(builder.local(module.int(8).array(stack_bytes.into()))), code.of(builder.local(word)));
    stack.value.set_alignment(FRAME_ALIGN as u32);
    top.store(code.int(32, stack_bytes));
    let frame = || stack.offset(top.load(word));

    for &call in &sites {
        copy_structs_passed(code, call);
        let (rest, block) = (call.next().expect("a call is no terminator"), call.block().expect("it is in a block"));
        builder.split_before(rest);
        builder.jump(block);
    }
    let mut callees = HashMap::new();
    for &function in &functions {
        // Even the values of its entry must outlive a call.
        ssa::demote_phis(module, function);
        ssa::demote_values(module, function.blocks());
        if function != kernel {
            callees.insert(function, adopt(code, kernel, function, &frame));
        }
    }
    for call in sites {
        let callee = callees.get_mut(&call.callee().expect("the call is direct")).expect("the kernel is not called");
        // What follows a call in its block only stores the result.
        let (rest, continuation) = (call.next().expect("it is no terminator"), call.block().expect("it is in a block"));
        builder.split_before(rest);
        let pushed = top.load(word) - callee.frame_bytes;
        pushed.lt(0).when(|| {
            let reason = format!("calls must fit in the {stack_bytes} bytes of stack that a thread has on this device");
            lower::fail(code, call, &reason);
            code.dead_end();
        });
        top.store(pushed);
        frame().store(code.int(32, callee.continuations.len() as u32));
        for (&offset, argument) in callee.parameters.iter().zip(call.arguments()) {
            frame().offset(offset).store(code.of(argument));
        }
        builder.jump(callee.entry);
        callee.continuations.push(continuation);
        builder.move_before(continuation.first_instruction().expect("a block is not empty"));
        callee.result.inspect(|result| call.replace_uses_with(result.load(call.ty()).value));
        module.erase(call);
    }
    for callee in functions.iter().filter_map(|function| callees.get(function)) {
        builder.move_to_end(callee.exit);
        let caller = frame().load(word);
        top.store(top.load(word) + callee.frame_bytes);
        let cases: Vec<_> = (0..).zip(&callee.continuations).map(|(number, &to)| (word.constant(number), to)).collect();
        builder.switch(caller.value, cases[0].1, &cases[1..]);
    }
}

/// A struct that is passed by value is the callee's own to change.
fn copy_structs_passed<'m>(code: Code<'m>, call: Value<'m>) {
    let (builder, callee) = (code.0, call.callee().expect("the call is direct"));
    builder.move_before(call);
    for (index, argument) in call.arguments().into_iter().enumerate() {
        let by_value = callee.attribute(AttributePlace::Parameter(index as u32), "byval").and_then(|it| it.as_type());
        let Some(ty) = by_value else { continue };
        let (copy, module) = (builder.local(ty), code.module());
        copy.set_alignment(FRAME_ALIGN as u32);
        builder.copy_memory(copy, argument, module.int(64).constant(module.size_of(ty)), module.align_of(ty));
        call.set_operand(index, copy);
    }
}

/// Moves the body of `function` into the kernel, and its parameters and locals into the current frame.
fn adopt<'m>(code: Code<'m>, kernel: Function<'m>, function: Function<'m>, frame: &dyn Fn() -> Expr<'m>) -> Callee<'m> {
    let (builder, module) = (code.0, code.module());
    let (entry, instructions, returned) =
        (function.entry(), function.instructions(), function.value_type().return_type());
    kernel.take_body(function);
    let mut end = size_of::<u32>() as u64;
    let mut place = |value: Value<'m>, bytes: u64, align: u32| {
        let offset = end.next_multiple_of(u64::from(align).min(FRAME_ALIGN));
        end = offset + bytes;
        for user in value.users() {
            builder.move_before(user);
            let slot = frame().offset(offset);
            let replacement = if value.is_parameter() { slot.load(value.ty()) } else { slot };
            let uses = user.operands().enumerate().filter(|(_, operand)| *operand == value);
            uses.for_each(|(index, _)| user.set_operand(index, replacement.value));
        }
        offset
    };
    let parameter = |it: Value<'m>| place(it, module.size_of(it.ty()), module.align_of(it.ty()));
    let parameters = function.parameters().into_iter().map(parameter).collect();
    for &local in instructions.iter().filter(|instruction| instruction.is(Opcode::Alloca)) {
        let Some(count) = local.operand(0).as_unsigned() else { continue };
        place(local, count * module.size_of(local.allocated_type()), local.alignment());
        module.erase(local);
    }
    let exit = kernel.append_block("return");
    builder.move_to_end(exit);
    let result = (!returned.is_void()).then(|| code.of(builder.local(returned)));
    for ret in instructions.into_iter().filter(|instruction| instruction.is(Opcode::Ret)) {
        builder.move_before(ret);
        result.inspect(|result| _ = result.store(code.of(ret.operand(0))));
        builder.jump(exit);
        module.erase(ret);
    }
    Callee {
        entry,
        frame_bytes: end.next_multiple_of(FRAME_ALIGN),
        parameters,
        result,
        exit,
        continuations: Vec::new(),
    }
}
