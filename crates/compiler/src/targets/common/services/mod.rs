//! `printf`, `assert`, traps, `malloc` and `free` as plain IR over the block of [`anywarp_image::services_abi`].
//!
//! Needs: a lowered module. Leaves: none of those primitives, but calls of internal functions over generic pointers.
//! They use 32-bit atomic operations, and neither wait nor recurse. A thread that faults calls [`Primitive::Exit`].

mod heap;
mod log;

use std::mem::offset_of;

use anywarp_image::services_abi::{Fault, Header, TO_STANDARD_ERROR};
use anywarp_llvm::{AtomicOp, Builder, Function, Linkage, Module, Ordering, Type, Value};

use crate::expr::{Code, Expr};
use crate::simt::{Axis, Primitive};

#[derive(Clone, Copy, Debug, Default)]
pub struct Used {
    pub any: bool,
    pub heap: bool,
}

/// `address` builds a generic pointer to the block, at each call of a service.
pub fn lower<'m>(module: &'m Module<'m>, address: &dyn Fn(&Builder<'m>) -> Value<'m>) -> Used {
    use Primitive::{AssertFailed, Free, Malloc, Printf, Trap};
    let mut used = Used::default();
    for primitive in [Printf, AssertFailed, Trap, Malloc, Free] {
        for call in primitive.calls(module) {
            let builder = Builder::before(module, call);
            let code = Code(&builder);
            let block = code.of(address(&builder));
            let arguments: Vec<Expr<'_>> = call.arguments().into_iter().map(|value| code.of(value)).collect();
            let result = match primitive {
                Printf => Some(log::print(block, code.int(32, 0), arguments[0], arguments[1])),
                Malloc => Some(heap::allocate(block, arguments[0])),
                Free => {
                    heap::free(block, arguments[0]);
                    None
                }
                _ => {
                    if primitive == AssertFailed {
                        report_assertion(block, &arguments);
                    }
                    note_fault(block, if primitive == Trap { Fault::Trap } else { Fault::Assertion });
                    code.primitive(Primitive::Exit, &[]);
                    None
                }
            };
            result.inspect(|result| call.replace_uses_with(result.value));
            module.erase(call);
            used = Used { any: true, heap: used.heap || matches!(primitive, Malloc | Free) };
        }
    }
    used
}

fn report_assertion<'b>(block: Expr<'b>, arguments: &[Expr<'b>]) {
    let (code, &[message, file, line, function]) = (block.code, arguments) else { unreachable!("it has four") };
    let place = [Primitive::BlockIndex, Primitive::ThreadIndex].map(|index| Axis::ALL.map(index));
    let place = place.as_flattened().iter().map(|&index| code.primitive(index, &[]));
    let values: Vec<Expr<'b>> = [file, line, function].into_iter().chain(place).chain([message]).collect();
    let buffer = code.of(code.0.local(code.module().int(64).array(values.len() as u64)));
    let mut offset = 0_u32;
    for value in values {
        let size = value.width() / 8;
        buffer.offset(offset.next_multiple_of(size)).store(value);
        offset = offset.next_multiple_of(size) + size;
    }
    let format = "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n";
    log::print(block, code.int(32, TO_STANDARD_ERROR), text(code, "anywarp.assertion", format), buffer);
}

fn note_fault(block: Expr<'_>, fault: Fault) {
    atomic(AtomicOp::Xchg, field(block, offset_of!(Header, fault)), block.code.int(32, fault as u32));
}

fn field(block: Expr<'_>, offset: usize) -> Expr<'_> {
    block.offset(offset as u64)
}

/// Gives the old value.
fn atomic<'b>(op: AtomicOp, address: Expr<'b>, value: Expr<'b>) -> Expr<'b> {
    address.code.of(address.code.0.atomic_rmw(op, address.value, value.value, Ordering::Monotonic))
}

fn text<'b>(code: Code<'b>, name: &str, text: &str) -> Expr<'b> {
    let module = code.module();
    code.of(*module
        .global(name)
        .unwrap_or_else(|| module.add_constant(name, module.bytes(format!("{text}\0").as_bytes()))))
}

/// Calls the function of this name, which `body` defines from its parameters the first time.
fn call_shared<'b, const N: usize>(
    name: &str,
    result: Type<'b>,
    arguments: [Expr<'b>; N],
    body: impl for<'f> FnOnce([Expr<'f>; N]) -> Option<Expr<'f>>,
) -> Expr<'b> {
    let (code, module) = (arguments[0].code, arguments[0].code.module());
    if module.function(name).is_none() {
        let function: Function<'b> = module.add_function(name, result.function(&arguments.map(Expr::ty)));
        function.set_linkage(Linkage::Internal);
        let (builder, parameters) = (Builder::at_end(module, function.append_block("")), function.parameters());
        let returned = body(std::array::from_fn(|index| Code(&builder).of(parameters[index])));
        builder.ret(returned.map(|returned| returned.value));
    }
    code.call(name, result, &arguments)
}
