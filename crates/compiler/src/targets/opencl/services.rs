//! What a kernel asks of the runtime. OpenCL cannot end a kernel, so a thread that faults reports it and returns.

use std::mem::offset_of;

use anywarp_image::services_abi::Header;
use anywarp_llvm::{AttributePlace, Builder, Function, Module, Ordering};

use super::builtin::Builtin;
use super::interface::{self, SERVICES};
use crate::expr::Code;
use crate::simt::Primitive;
use crate::simt::cfg::Cfg;
use crate::simt::waiting::waiting_loops;
use crate::targets::common::loops::after_phis;
use crate::targets::common::{calls, services};

/// A thread that has faulted will never end another's wait, so waiting loops watch for faults.
///
/// Needs: loops in simplified form.
pub fn end_waits_at_faults<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    if [Primitive::Trap, Primitive::AssertFailed].iter().all(|fault| fault.calls(module).is_empty()) {
        return;
    }
    let cfg = Cfg::of(kernel);
    for header in waiting_loops(&cfg).into_iter().map(|header| cfg.blocks[header]) {
        let builder = Builder::before(module, after_phis(header));
        builder.split_before(after_phis(header));
        let code = Code(&builder);
        let services = code.of(interface::pointer(&builder, SERVICES));
        let fault = services.offset(offset_of!(Header, fault) as u64).load(module.int(32));
        fault.value.set_ordering(Ordering::Monotonic);
        fault.differs(0).when(|| {
            code.primitive(Primitive::Exit, &[]);
            code.dead_end();
        });
        builder.jump(header);
    }
}

/// Makes threads that fault or exit take part in the barriers that the others go on to, as any that return early do.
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
