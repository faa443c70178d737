//! Global variables. A `device_global` becomes what CUDA calls a `__device__` variable, and kernels may use no other.

use anywarp_image::demangled;
use anywarp_llvm::{DebugKind, DebugType, Global, Linkage, Module};

use crate::diagnostics::Diagnostics;
use crate::front::describe::instructions_using;
use crate::simt::SHARED_SPACE;

const CLASS: &str = "device_global<";

fn class_name(ty: DebugType<'_>) -> Option<String> {
    if ty.kind() == DebugKind::Alias { class_name(ty.base()?) } else { Some(ty.name()) }
}

/// Those that the module defines, each with whether its value can change.
fn defined<'m>(module: &'m Module<'m>) -> impl Iterator<Item = (Global<'m>, bool)> {
    module.globals().into_iter().filter_map(|global| {
        let is_const = class_name(global.debug_type()?)?.strip_prefix(CLASS)?.starts_with("const ");
        Some((global, !is_const && !global.is_read_only()))
    })
}

pub(super) fn changing<'m>(module: &'m Module<'m>) -> impl Iterator<Item = Global<'m>> {
    defined(module).filter_map(|(global, changes)| changes.then_some(global))
}

/// Whether the kernels of several files may have to share one.
pub(super) fn are_shared(module: &Module<'_>) -> bool {
    changing(module).any(|global| global.linkage() != Linkage::Internal)
}

pub(super) fn prepare(module: &Module<'_>, suffix: &str, diagnostics: &mut Diagnostics) {
    for (global, changes) in defined(module) {
        global.set_read_only(!changes);
        global.set_externally_initialized(changes);
        if changes && global.linkage() == Linkage::Internal {
            global.set_name(&(global.name() + suffix));
        }
    }
    // clang would give the device a copy of its own, which the host's writes never reach.
    let is_hosts = |it: &Global<'_>| !it.is_read_only() && !it.is_externally_initialized();
    for global in module.globals().into_iter().filter(|it| is_hosts(it) && it.address_space() != SHARED_SPACE) {
        for user in instructions_using(*global) {
            let name = demangled(&global.name());
            let advice = "make it constexpr or an inline device_global, or capture a local copy";
            diagnostics.error(user, format!("a SYCL kernel cannot use the global variable `{name}`; {advice}"));
        }
    }
}
