//! SYCL kernels call the host's C and C++ libraries. This points those calls at what CUDA's headers would have called.

use anywarp_llvm::{Builder, Function, Module};

use crate::expr::Code;

/// By their `double` names. The `float` ones end in `f`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 \
                    fabs fdim floor fma fmax fmin fmod frexp hypot ilogb j0 j1 jn ldexp lgamma llrint llround log \
                    log10 log1p log2 logb modf nan nearbyint nextafter pow remainder remquo rint round scalbn sin \
                    sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn";

pub(super) fn redirect(module: &Module<'_>) {
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let name = function.name();
        if let Some(twin) = math_twin(&name) {
            function.replace_uses_with(*module.declare(&twin, function.value_type()));
        } else if name == "__assert_fail" {
            assert_as_cuda(module, function);
        } else if is_failure(&name) {
            trap_instead_of(module, function);
        }
    }
}

fn math_twin(name: &str) -> Option<String> {
    // `long` is `long long`.
    let name = if name.starts_with("lrint") || name.starts_with("lround") { format!("l{name}") } else { name.into() };
    let is_known = |stem: &str| MATH.split(' ').any(|known| known == stem);
    (is_known(&name) || name.strip_suffix('f').is_some_and(is_known)).then(|| format!("__nv_{name}"))
}

/// A GPU's driver has only `__assertfail`, which also takes the size of a character.
fn assert_as_cuda<'m>(module: &'m Module<'m>, function: Function<'m>) {
    for call in function.calls() {
        let builder = Builder::before(module, call);
        let code = Code(&builder);
        let arguments = call.arguments().into_iter().map(|argument| code.of(argument)).chain([code.int(64, 1)]);
        code.call("__assertfail", call.ty(), &arguments.collect::<Vec<_>>());
        module.erase(call);
    }
}

/// What the C++ library calls to throw, or when a check of its own fails.
fn is_failure(name: &str) -> bool {
    name.starts_with("_ZSt") && ["__throw_", "__glibcxx_assert_fail", "9terminate"].iter().any(|it| name.contains(it))
}

fn trap_instead_of<'m>(module: &'m Module<'m>, function: Function<'m>) {
    for call in function.calls() {
        Builder::before(module, call).intrinsic("llvm.trap", &[], &[]);
        module.erase(call);
    }
}
