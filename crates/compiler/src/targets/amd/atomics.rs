//! Gives atomic operations and fences their scopes, which decide the caches that AMD's code must bypass or flush.

use anywarp_llvm::{Builder, InlineAsm, Module, Opcode, Ordering, Value};

use super::PRIVATE_SPACE;
use crate::simt::Reach;

/// The hardware moves this much in one piece, but LLVM's atomic loads and stores end at half of it.
const WIDEST_BITS: u32 = 128;

/// Needs: the scopes that [`crate::lower::run`] has just recorded.
pub fn run(module: &Module<'_>) {
    let instructions = module.functions().into_iter().flat_map(|function| function.instructions());
    for atomic in instructions.filter(|it| is_atomic(*it)) {
        let updates = atomic.is_one_of(&[Opcode::AtomicRmw, Opcode::AtomicCmpXchg]);
        // clang records no scope. NVIDIA takes a relaxed update to be within the device, and all else as system-wide.
        let usual = if updates && atomic.ordering() == Ordering::Monotonic { Reach::Device } else { Reach::System };
        let scope = match Reach::of(atomic).unwrap_or(usual) {
            Reach::Block => "workgroup",
            Reach::Device => "agent",
            Reach::System => "",
        };
        atomic.set_sync_scope(scope);
        if scope != "workgroup" && acquires(atomic) {
            stop_scalar_loads(module, atomic);
        }
        if updates {
            // CUDA has no atomics on local memory, so a generic address needs no test for it.
            let range =
                [PRIVATE_SPACE, PRIVATE_SPACE + 1].map(|it| module.metadata_constant(module.int(32).constant(it)));
            atomic.set_metadata("noalias.addrspace", Some(module.metadata_node(&range)));
        } else if atomic.accessed_type().and_then(|ty| ty.int_bits()) == Some(WIDEST_BITS) {
            make_volatile(module, atomic, scope);
        }
    }
}

fn is_atomic(instruction: Value<'_>) -> bool {
    (instruction.is(Opcode::Fence) || instruction.address().is_some()) && instruction.ordering() != Ordering::NotAtomic
}

fn acquires(atomic: Value<'_>) -> bool {
    matches!(atomic.ordering(), Ordering::Acquire | Ordering::AcquireRelease | Ordering::SequentiallyConsistent)
}

/// LLVM reads uniform addresses through the scalar cache unless it sees a write on the way, and no fence refreshes that
/// cache. Empty assembly counts as such a write.
fn stop_scalar_loads(module: &Module<'_>, atomic: Value<'_>) {
    let clobber = InlineAsm { template: String::new(), constraints: "~{memory}".into(), has_side_effects: true };
    Builder::before(module, atomic.next().expect("a block has a terminator")).inline_asm(&clobber, module.void(), &[]);
}

/// A volatile vector is one instruction that bypasses the caches. Fences give it its ordering.
fn make_volatile(module: &Module<'_>, access: Value<'_>, scope: &str) {
    let (builder, vector) = (Builder::before(module, access), module.int(32).vector(WIDEST_BITS / 32));
    let ordering = access.ordering();
    let fence = |needed: Ordering| {
        if ordering == needed || ordering == Ordering::SequentiallyConsistent {
            builder.fence(ordering).set_sync_scope(scope);
        }
    };
    fence(Ordering::Release);
    let whole = match access.is(Opcode::Load) {
        true => builder.load(vector, access.operand(0)),
        false => builder.store(builder.reinterpret(access.operand(0), vector), access.operand(1)),
    };
    whole.set_volatile(true);
    whole.set_alignment(WIDEST_BITS / 8);
    fence(Ordering::Acquire);
    match access.is(Opcode::Load) {
        true => module.replace(access, builder.reinterpret(whole, access.ty())),
        false => module.erase(access),
    }
}
