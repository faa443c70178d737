//! Moves into shared memory the variables of group scope that threads cannot each have a copy of.
//!
//! At first every variable's address is in some closure. So all are *pinned*, which hides them from LLVM's promotion to
//! values, and each round frees those that only group scope writes. That dissolves a layer of closures, and shows more.

use std::collections::HashSet;

use anywarp_llvm::{AttributePlace, Builder, Function, Module, Opcode, Value};

use super::{PREFIX, PRIVATE, after_locals, is_marker, item_scope, kernels, markers};
use crate::front::sycl::local_memory::shared_variable;
use crate::simt::cfg::closure;
use crate::targets::common::calls::function_of;
use crate::targets::common::pointers::origins;

const PIN: &str = "pin";

pub(super) fn share(module: &mut Module<'_>) {
    for kernel in kernels(module) {
        copy_argument(module, kernel);
        pin_all(module, kernel);
    }
    loop {
        module.run_passes("function(sroa<preserve-cfg>)", None).expect("LLVM has this pass");
        let freed: Vec<Value<'_>> = kernels(module).into_iter().flat_map(|it| needless_pins(module, it)).collect();
        if freed.is_empty() {
            break;
        }
        freed.into_iter().for_each(|pin| module.erase(pin));
    }
    for pin in markers(module, PIN) {
        let local = pin.operand(0);
        module.erase(pin);
        local.users().into_iter().filter(|&user| is_lifetime(user)).for_each(|user| module.erase(user));
        let variable = shared_variable(module, local.allocated_type(), local.alignment());
        let builder = Builder::before(module, after_locals(function_of(local)));
        module.replace(local, builder.cast(Opcode::AddrSpaceCast, *variable, local.ty()));
    }
}

/// The functor is a variable of group scope too.
fn copy_argument<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let attribute = |name| kernel.attribute(AttributePlace::Parameter(0), name);
    let ty = attribute("byval").and_then(|it| it.as_type()).expect("a SYCL kernel takes one struct");
    let align = attribute("align").and_then(|it| it.as_integer()).map_or(1, |align| align as u32);
    let (builder, argument) = (Builder::before(module, after_locals(kernel)), kernel.parameters()[0]);
    let copy = builder.local(ty);
    copy.set_alignment(align);
    argument.replace_uses_with(copy);
    builder.copy_memory(copy, argument, module.int(64).constant(module.size_of(ty)), align);
}

/// Inlining has marked where each variable starts to live, so that counts as a use.
fn pin_all<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let (items, builder) = (item_scope(module, kernel), Builder::before(module, after_locals(kernel)));
    let pin = module.declare(&format!("{PREFIX}{PIN}"), module.void().function(&[module.pointer(0)]));
    for local in kernel.entry().instructions().into_iter().filter(|it| it.is(Opcode::Alloca)) {
        if local.users().iter().any(|user| !items.contains(user)) {
            builder.call(pin, &[local]);
        }
    }
}

fn needless_pins<'m>(module: &'m Module<'m>, kernel: Function<'m>) -> Vec<Value<'m>> {
    let items = item_scope(module, kernel);
    let is_needless = |pin: &Value<'m>| {
        let uses = uses_of(pin.operand(0));
        uses.iter().any(|&(user, _)| is_marker(user, PRIVATE))
            || uses.iter().all(|&(user, pointer)| keeps_copies_alike(user, pointer, &items))
    };
    markers(module, PIN).into_iter().filter(|&pin| function_of(pin) == kernel).filter(is_needless).collect()
}

/// Each user of an address within the variable, with that address.
fn uses_of<'m>(local: Value<'m>) -> Vec<(Value<'m>, Value<'m>)> {
    let stays_within = |user: &Value<'m>| user.ty().is_pointer() && origins(*user) == [local];
    let pointers = closure([local], |pointer| pointer.users().into_iter().filter(stays_within).collect());
    let uses = pointers.iter().flat_map(|&pointer| pointer.users().into_iter().map(move |user| (user, pointer)));
    uses.filter(|(user, _)| !pointers.contains(user)).collect()
}

fn keeps_copies_alike<'m>(user: Value<'m>, pointer: Value<'m>, items: &HashSet<Value<'m>>) -> bool {
    match user.callee().and_then(Function::intrinsic_name).as_deref() {
        Some("llvm.memcpy" | "llvm.memmove" | "llvm.memset") => user.operand(0) != pointer || !items.contains(&user),
        _ if user.is(Opcode::Store) => user.operand(0) != pointer && !items.contains(&user),
        _ => user.is_one_of(&[Opcode::Load, Opcode::ICmp]) || is_lifetime(user) || is_marker(user, PIN),
    }
}

fn is_lifetime(instruction: Value<'_>) -> bool {
    instruction.callee().is_some_and(|callee| callee.name().starts_with("llvm.lifetime."))
}
