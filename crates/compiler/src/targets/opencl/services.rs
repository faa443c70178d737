//! What a kernel asks of the runtime. OpenCL cannot end a kernel, so a thread that faults reports it and returns.

use anywarp_llvm::{AttributePlace, Builder, Function, Module};

use super::builtin::Builtin;
use super::interface::{self, SERVICES};
use crate::expr::Code;
use crate::simt::Primitive;
use crate::targets::common::{calls, services};

/// Makes such threads take part in the barriers that the others go on to, as any that return early do.
pub fn return_after_faults(module: &Module<'_>) {
    for primitive in [Primitive::Exit, Primitive::Trap, Primitive::AssertFailed] {
        for call in primitive.calls(module) {
            let builder = Builder::before(module, call);
            builder.split_before(call.next().expect("a call is no terminator"));
            builder.ret(None);
            call.remove_attribute(AttributePlace::Function, "noreturn");
        }
        primitive.declare(module).remove_attribute(AttributePlace::Function, "noreturn");
    }
}

/// Leaves: calls of functions that are marked for inlining. Gives whether the kernel uses the heap.
pub fn lower<'m>(module: &'m Module<'m>, kernel: Function<'m>, has_clock: bool) -> bool {
    let used = services::lower(module, &|builder| interface::pointer(builder, SERVICES));
    Primitive::Exit.calls(module).into_iter().for_each(|exit| module.erase(exit));
    for function in calls::definitions(module).into_iter().filter(|&function| function != kernel) {
        function.add_attribute(AttributePlace::Function, module.attribute("alwaysinline", 0));
    }
    let builder = calls::builder_at_start(module, kernel);
    let (code, long) = (Code(&builder), module.int(64));
    if has_clock {
        interface::answer(code, Primitive::Nanoseconds, || Builtin::Pinned.call(code, "nanoseconds", long, &[]));
    } else if !Primitive::Nanoseconds.calls(module).is_empty() {
        // OpenCL has no clock. A thread's own advances at each reading, so a loop that waits for time to pass ends.
        const NANOSECONDS_PER_READING: u32 = 16;
        let clock = code.of(builder.local(long));
        clock.store(code.int(64, 0));
        interface::answer(code, Primitive::Nanoseconds, || {
            let now = clock.load(long) + NANOSECONDS_PER_READING;
            clock.store(now);
            now
        });
    }
    used.heap
}
