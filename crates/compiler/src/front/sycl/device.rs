//! Turns the device pass's module into one that could have come from CUDA.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anywarp_llvm::{AttributePlace, DebugKind, DebugType, Function, Linkage, Module};

use super::{features, library, local_memory, location, marked, variables};
use crate::diagnostics::Diagnostics;
use crate::front::normalise::is_kernel;

/// Whether the file shares functions or variables with others, and so needs a device link.
pub fn is_separable(module: &Module<'_>) -> bool {
    !marked(module, "external").is_empty() || variables::are_shared(module)
}

pub fn prepare(module: &mut Module<'_>, separable: bool, diagnostics: &mut Diagnostics) {
    // Another file may have static names like this one's.
    let hash = separable.then(|| BuildHasherDefault::<DefaultHasher>::new().hash_one(module.bitcode()));
    let suffix = hash.map_or_else(String::new, |hash| format!("__intern__{hash:x}"));
    for (function, _) in marked(module, "kernel") {
        make_kernel(function, &suffix);
        report_references(function, diagnostics);
    }
    features::attach(module);
    library::redirect(module);
    variables::prepare(module, &suffix, diagnostics);
    for function in module.functions() {
        // SYCL forbids recursion, but programs have it, and our devices run it.
        function.remove_attribute(AttributePlace::Function, "norecurse");
    }
    module.remove_global("llvm.global.annotations");
    local_memory::allocate(module);
    module.run_passes("globaldce", None).expect("LLVM has this pass");
}

/// clang's own kernel only calls `function`, and has neither the host's name for it nor types to compare.
fn make_kernel(function: Function<'_>, suffix: &str) {
    let callers = function.calls().into_iter().filter_map(|call| Some(call.block()?.function()));
    for entry in callers.filter(|caller| is_kernel(*caller)) {
        function.set_calling_convention(entry.calling_convention());
        for attribute in entry.attributes(AttributePlace::Parameter(0)) {
            function.add_attribute(AttributePlace::Parameter(0), attribute);
        }
        entry.set_linkage(Linkage::Internal);
    }
    if function.linkage() == Linkage::Internal {
        function.set_name(&(function.name() + suffix));
    }
    function.set_linkage(Linkage::WeakOdr);
}

/// What a functor refers to stays on the host's stack, and is often gone when the kernel runs.
fn report_references(kernel: Function<'_>, diagnostics: &mut Diagnostics) {
    let mut pending: Vec<DebugType<'_>> =
        kernel.debug_parameter_types().into_iter().filter_map(|it| it?.base()).collect();
    while let Some(ty) = pending.pop() {
        match ty.kind() {
            DebugKind::Record => pending.extend(ty.members()),
            DebugKind::Member if ty.base().is_some_and(DebugType::is_reference) => {
                let problem = format!("a SYCL kernel cannot capture `{}` by reference; use [=]", ty.name());
                diagnostics.error_at(location(kernel), problem);
            }
            DebugKind::Member | DebugKind::Alias | DebugKind::Array => pending.extend(ty.base()),
            _ => {}
        }
    }
}
