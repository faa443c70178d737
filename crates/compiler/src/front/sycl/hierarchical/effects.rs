//! Leaves the effects of group scope to the first thread, with barriers between them and the other threads' reads.

use anywarp_llvm::{Builder, Function, Module, Opcode, Value};

use super::{BEGIN, END, PREFIX, after_locals, is_marker, item_scope};
use crate::expr::Code;
use crate::front::sycl::local_memory::shared_variable;
use crate::simt::is_ordered;
use crate::targets::common::pointers::origins;

/// What an instruction of group scope does to memory that the group has in common.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    None,
    Read,
    /// Also anything that could give each thread another result.
    Effect,
}

pub(super) fn confine<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let items = item_scope(module, kernel);
    let blocks: Vec<Vec<Value<'m>>> = kernel.blocks().into_iter().map(|block| block.instructions()).collect();
    let builder = Builder::before(module, after_locals(kernel));
    let [x, y, z] =
        ["x", "y", "z"].map(|axis| builder.intrinsic(&format!("llvm.nvvm.read.ptx.sreg.tid.{axis}"), &[], &[]));
    let is_first = Code(&builder).of(builder.or(builder.or(x, y), z)).equals(0).value;
    for (index, block) in blocks.into_iter().enumerate() {
        // What there has been since the last barrier. No block ends with an effect still unpublished.
        let mut pending = if index == 0 { Role::None } else { Role::Read };
        for instruction in block.into_iter().filter(|instruction| !items.contains(instruction)) {
            let role = role(instruction);
            let needs_barrier = match role {
                _ if is_marker(instruction, END) => true,
                _ if is_marker(instruction, BEGIN) => pending != Role::None,
                Role::None => instruction.is_terminator() && pending == Role::Effect,
                Role::Read | Role::Effect => pending != Role::None && pending != role,
            };
            if needs_barrier {
                barrier(&Builder::before(module, instruction));
                pending = Role::None;
            }
            pending = match role {
                Role::None => pending,
                Role::Read => Role::Read,
                Role::Effect => leave_to_first(module, instruction, is_first),
            };
        }
    }
}

fn role(instruction: Value<'_>) -> Role {
    let is_common = |pointer| origins(pointer).into_iter().any(|it| !it.is(Opcode::Alloca) && !it.is_parameter());
    let if_common = |pointer, role| if is_common(pointer) { role } else { Role::None };
    let callee = instruction.callee().filter(|callee| callee.is_declaration()).map(|it| it.name()).unwrap_or_default();
    let takes_addresses = || instruction.arguments().iter().any(|argument| argument.ty().is_pointer());
    match instruction.opcode() {
        Some(Opcode::Load) if !is_ordered(instruction) => if_common(instruction.operand(0), Role::Read),
        Some(Opcode::Load) => if_common(instruction.operand(0), Role::Effect),
        Some(Opcode::Store) => if_common(instruction.operand(1), Role::Effect),
        Some(Opcode::AtomicRmw | Opcode::AtomicCmpXchg) => Role::Effect,
        Some(Opcode::Call) if callee.starts_with("llvm.mem") => match instruction.arguments()[..2] {
            [to, _] if is_common(to) => Role::Effect,
            [_, from] if from.ty().is_pointer() => if_common(from, Role::Read),
            _ => Role::None,
        },
        Some(Opcode::Call) if callee.starts_with("llvm.") || callee.starts_with(PREFIX) => Role::None,
        Some(Opcode::Call) if callee.starts_with("__nv_") && !takes_addresses() => Role::None,
        Some(Opcode::Call) => Role::Effect,
        _ => Role::None,
    }
}

/// Returns what is pending afterwards. A result reaches the other threads through shared memory.
fn leave_to_first<'m>(module: &'m Module<'m>, instruction: Value<'m>, is_first: Value<'m>) -> Role {
    let (builder, ty) = (Builder::before(module, instruction), instruction.ty());
    let slot = (!instruction.users().is_empty()).then(|| *shared_variable(module, ty, module.align_of(ty)));
    builder.split_before(instruction);
    Code(&builder).of(is_first).when(|| {
        let result = builder.copy(instruction);
        slot.map(|slot| builder.store(result, slot))
    });
    if let Some(slot) = slot {
        barrier(&builder);
        instruction.replace_uses_with(builder.load(ty, slot));
    }
    builder.jump(instruction.block().expect("it is still in place"));
    module.erase(instruction);
    if slot.is_some() { Role::Read } else { Role::Effect }
}

fn barrier(builder: &Builder<'_>) {
    builder.intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", &[], &[builder.module().int(32).zero()]);
}
