//! `printf`, `assert`, `malloc`, and the ways that a thread stops.

use std::mem::offset_of;

use anywarp_image::amd_abi::{Launch, Needs};
use anywarp_image::services_abi::Header;
use anywarp_llvm::{AttributePlace, Builder, Function, Module, Opcode, Value};

use super::{intrinsic, progress, replace_calls};
use crate::diagnostics::Diagnostics;
use crate::expr::Code;
use crate::front::normalise;
use crate::simt::Primitive;
use crate::simt::cfg::Cfg;
use crate::simt::waiting::waiting_loops;
use crate::targets::common::{calls, services};
use crate::targets::gpu::GLOBAL_SPACE;

/// Needs: loops in simplified form.
pub fn lower<'m>(module: &'m Module<'m>, diagnostics: &mut Diagnostics) -> Needs {
    let own = calls::definitions(module);
    own.iter().filter(|&&it| normalise::is_kernel(it)).for_each(|&kernel| calls::return_at_exits(module, kernel));
    for exit in Primitive::Exit.calls(module) {
        diagnostics.error(exit, "on AMD GPUs, a thread cannot exit from within a recursive function");
    }
    if [Primitive::Trap, Primitive::AssertFailed].iter().any(|fault| !fault.calls(module).is_empty()) {
        own.iter().for_each(|&function| watch_for_faults(module, function));
    }
    let used = services::lower(module, &block);
    // A fault ends its whole wave, so no lane has to wait for one that has faulted.
    replace_calls(module, Primitive::Exit, |code, _| intrinsic(code, "endpgm", &[], &[]));
    for service in calls::definitions(module).into_iter().filter(|function| !own.contains(function)) {
        service.add_attribute(AttributePlace::Function, module.attribute("noinline", 0));
        service.add_attribute(AttributePlace::Function, module.string_attribute(progress::NEVER_WAITS, ""));
    }
    Needs { services: used.any, heap: used.heap }
}

fn block<'m>(builder: &Builder<'m>) -> Value<'m> {
    let module = builder.module();
    let field = builder.offset_by(Primitive::Launch.call(builder, &[]), offset_of!(Launch, services) as i64);
    builder.cast(Opcode::AddrSpaceCast, builder.load(module.pointer(GLOBAL_SPACE), field), module.pointer(0))
}

/// A fault does not stop other waves, and they may be waiting for the one that has ended.
fn watch_for_faults<'m>(module: &'m Module<'m>, function: Function<'m>) {
    let cfg = Cfg::of(function);
    for header in waiting_loops(&cfg) {
        let builder = Builder::before(module, cfg.terminator(header));
        let code = Code(&builder);
        builder.split_before(cfg.terminator(header));
        let fault = code.of(block(&builder)).offset(offset_of!(Header, fault) as u32).load(module.int(32));
        fault.value.set_volatile(true);
        fault.differs(0).when(|| {
            code.primitive(Primitive::Exit, &[]);
            code.dead_end();
        });
        builder.jump(cfg.blocks[header]);
    }
}
