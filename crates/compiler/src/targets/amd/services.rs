//! `printf`, `assert`, `malloc`, and the ways that a thread stops.

use std::mem::offset_of;

use anywarp_image::amd_abi::{Launch, Needs};
use anywarp_llvm::{AttributePlace, Module, Opcode};

use super::{intrinsic, progress, replace_calls};
use crate::diagnostics::Diagnostics;
use crate::front::normalise;
use crate::simt::Primitive;
use crate::targets::common::{calls, services};
use crate::targets::gpu::GLOBAL_SPACE;

pub fn lower<'m>(module: &'m Module<'m>, diagnostics: &mut Diagnostics) -> Needs {
    let own = calls::definitions(module);
    own.iter().filter(|&&it| normalise::is_kernel(it)).for_each(|&kernel| calls::return_at_exits(module, kernel));
    for exit in Primitive::Exit.calls(module) {
        diagnostics.error(exit, "on AMD GPUs, a thread cannot exit from within a recursive function");
    }
    let used = services::lower(module, &|builder| {
        let field = builder.offset_by(Primitive::Launch.call(builder, &[]), offset_of!(Launch, services) as i64);
        let block = builder.load(module.pointer(GLOBAL_SPACE), field);
        builder.cast(Opcode::AddrSpaceCast, block, module.pointer(0))
    });
    // A fault ends its whole wave, so no lane has to wait for one that has faulted.
    replace_calls(module, Primitive::Exit, |code, _| intrinsic(code, "endpgm", &[], &[]));
    for service in calls::definitions(module).into_iter().filter(|function| !own.contains(function)) {
        service.add_attribute(AttributePlace::Function, module.attribute("noinline", 0));
        service.add_attribute(AttributePlace::Function, module.string_attribute(progress::NEVER_WAITS, ""));
    }
    Needs { services: used.any, heap: used.heap }
}
