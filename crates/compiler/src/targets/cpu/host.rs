//! Makes a device module one for this machine. Types keep their layout: NVPTX and the 64-bit hosts align them alike.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result};
use anywarp_llvm::{AttributePlace, Builder, Function, Module, Opcode, TargetMachine, Value};

const C_CONVENTION: u32 = 0;

const DEVICE_ATTRIBUTES: &[&str] = &[
    "target-cpu",
    "target-features",
    "uniform-work-group-size",
    "nvvm.kernel",
    "nvvm.maxntid",
    "nvvm.reqntid",
    "nvvm.minctasm",
    "nvvm.maxnreg",
    "nvvm.maxclusterrank",
    "nvvm.cluster_dim",
];

/// Vector code has long blocks and many live values, on which these steps take quadratic time. A processor that runs
/// instructions out of order gains nothing from them.
const LLVM_OPTIONS: [&str; 4] = [
    "-post-RA-scheduler=false",
    "-dag-maps-huge-region=100",
    "-grow-region-complexity-budget=1000",
    // Line tables hold no variables to track.
    "-experimental-debug-variable-locations=false",
];

pub fn machine(processor: Option<&str>, optimise: bool) -> Result<TargetMachine> {
    static OPTIONS: Once = Once::new();
    OPTIONS.call_once(|| anywarp_llvm::set_options(&LLVM_OPTIONS));
    let (processor, features) = match processor {
        Some(name) => (name.into(), String::new()),
        None => (TargetMachine::host_processor(), TargetMachine::host_features()),
    };
    Ok(TargetMachine::new(&TargetMachine::host_triple(), &processor, &features, optimise)?)
}

pub fn retarget(module: &Module<'_>, machine: &TargetMachine, debug: bool) {
    module.set_triple(&machine.triple());
    module.set_data_layout(&machine.data_layout());
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        DEVICE_ATTRIBUTES.iter().for_each(|name| function.remove_attribute(AttributePlace::Function, name));
        if !debug {
            function.remove_attribute(AttributePlace::Function, "frame-pointer");
        }
        for site in function.calls().into_iter().chain([*function]) {
            site.set_calling_convention(C_CONVENTION);
            // `__restrict__` speaks of one thread, and must not let an access cross a barrier.
            for index in 0..function.parameters().len() {
                site.remove_attribute(AttributePlace::Parameter(index as u32), "noalias");
            }
        }
    }
}

/// LLVM 22 on x86 makes `pmulhw` of a 64-bit product that is shifted down and cut to 16 bits, and so loses its sign.
/// A `freeze` hides the product. Needs to be the last step before code generation.
pub fn hide_wide_products(module: &Module<'_>) {
    let width = |value: Value<'_>| value.ty().scalar().int_bits().unwrap_or(0);
    let is_cut = |user: &Value<'_>| user.is(Opcode::Trunc) && width(*user) <= 16;
    for shift in module.functions().into_iter().flat_map(Function::instructions) {
        if shift.is_one_of(&[Opcode::LShr, Opcode::AShr])
            && shift.ty().is_vector()
            && width(shift) > 32
            && shift.operand(0).is(Opcode::Mul)
            && shift.users().iter().any(is_cut)
        {
            shift.set_operand(0, Builder::before(module, shift).freeze(shift.operand(0)));
        }
    }
}

/// What generated code may call: `memcpy`, `fmod`, 128-bit division, thread-local storage. This process has them all
/// loaded, so no C toolchain is needed to find them.
pub fn system_libraries() -> Result<BTreeSet<PathBuf>> {
    const SYSTEM_LIBRARIES: [&str; 4] = ["libc.so", "libm.so", "libgcc_s.so", "ld-linux"];
    let maps = std::fs::read("/proc/self/maps").context("reading /proc/self/maps")?;
    let is_wanted = |path: &&Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        SYSTEM_LIBRARIES.iter().any(|library| name.starts_with(library))
    };
    let maps = String::from_utf8_lossy(&maps);
    let paths = maps.lines().filter_map(|line| line.find('/').map(|start| Path::new(&line[start..])));
    Ok(paths.filter(is_wanted).map(Path::to_path_buf).collect())
}
