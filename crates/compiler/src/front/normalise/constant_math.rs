//! Works out elementary functions of constants, as nvcc does.
//!
//! Programs count on `pow(2.0, 23.0)` being exact, which it is not in every math library.
//! Needs: math that is not yet linked.

use anywarp_llvm::{Function, Module, Value};

use super::fusion::expose;

type Exact = fn(&[f64]) -> f64;

const FUNCTIONS: [(&str, Exact); 12] = [
    ("pow", |x| x[0].powf(x[1])),
    ("exp", |x| x[0].exp()),
    ("exp2", |x| x[0].exp2()),
    ("exp10", |x| 10_f64.powf(x[0])),
    ("log", |x| x[0].ln()),
    ("log2", |x| x[0].log2()),
    ("log10", |x| x[0].log10()),
    ("sin", |x| x[0].sin()),
    ("cos", |x| x[0].cos()),
    ("tan", |x| x[0].tan()),
    ("acos", |x| x[0].acos()),
    ("atan", |x| x[0].atan()),
];

pub fn fold_math(module: &mut Module<'_>) {
    if !module.functions().into_iter().any(|function| exact(function).is_some()) {
        return;
    }
    expose(module);
    for call in module.functions().into_iter().flat_map(|function| function.instructions()) {
        let Some(function) = call.callee().and_then(exact) else { continue };
        let arguments: Option<Vec<f64>> = call.arguments().into_iter().map(Value::as_float).collect();
        // The bits of a NaN are the device's own.
        if let Some(result) = arguments.map(|arguments| function(&arguments)).filter(|result| !result.is_nan()) {
            module.replace(call, call.ty().float_constant(result));
        }
    }
}

fn exact(function: Function<'_>) -> Option<Exact> {
    let name = function.name();
    let name = name.strip_prefix("__nv_")?;
    FUNCTIONS.iter().find(|(stem, _)| name.strip_suffix('f').unwrap_or(name) == *stem).map(|(_, exact)| *exact)
}
