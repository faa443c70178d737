//! Gives each use of `group_local_memory` a shared variable of its own.

use anywarp_llvm::{Builder, Global, Linkage, Module, Opcode, Type};

use super::{PREFIX, features};
use crate::front::normalise::is_kernel;
use crate::simt::SHARED_SPACE;
use crate::targets::common::calls::reaching;
use crate::targets::common::inlining;

pub(super) fn allocate(module: &mut Module<'_>) {
    let name = format!("{PREFIX}local_memory");
    let Some(request) = module.function(&name) else { return };
    features::pass_to_callers(module);
    // A helper that asks for memory must get other memory at each of its own calls.
    for helper in reaching(request.calls()).into_iter().filter(|function| !is_kernel(*function)) {
        inlining::force(module, helper);
    }
    module.run_passes("always-inline", None).expect("LLVM has this pass");
    for call in module.function(&name).map_or(Vec::new(), |request| request.calls()) {
        let [bytes, alignment] =
            [0, 1].map(|index| call.operand(index).as_unsigned().expect("the header gives constants"));
        // Programs keep wider values in arrays of bytes.
        let variable = shared_variable(module, module.int(8).array(bytes), alignment.max(16) as u32);
        module.replace(call, Builder::before(module, call).cast(Opcode::AddrSpaceCast, *variable, call.ty()));
    }
}

pub(super) fn shared_variable<'m>(module: &'m Module<'m>, ty: Type<'m>, alignment: u32) -> Global<'m> {
    let variable = module.add_global("local_memory", ty, SHARED_SPACE);
    variable.set_initializer(Some(ty.undef()));
    variable.set_linkage(Linkage::Internal);
    variable.set_alignment(alignment);
    variable
}
