//! The NVIDIA target: PTX for one kernel, specialised for its launch. The driver turns that into machine code.

mod assembler;
mod direction;
mod libdevice;
mod progress;

use std::sync::Once;

use anyhow::{Context, Result};
use anywarp_image::{Compiled, Execution};
use anywarp_llvm::{Function, Module, Opcode, Ordering, Output, TargetMachine};

use super::common::{Request, calls};
use super::gpu;
use crate::pipeline::{Emit, checkpoint};

/// The architectures that PTX 8.7 knows. PTX for one runs on all that follow it.
const ARCHITECTURES: [u32; 8] = [70, 75, 80, 86, 89, 90, 100, 120];
const PTX_VERSION: &str = "+ptx87";
const LLVM_OPTIONS: [&str; 4] = [
    // There is no library to call for conversions of 128-bit integers.
    "-expand-fp-convert-bits=64",
    // As with nvcc: whole loops unroll readily, so that local arrays become registers, and others four times.
    "-unroll-max-count=4",
    "-unroll-threshold-aggressive=800",
    "-unroll-max-upperbound=32",
];

pub fn compile(mut module: Module<'_>, request: &Request<'_>, gpu_number: u32) -> Result<(Vec<u8>, Compiled)> {
    let architecture = ARCHITECTURES.into_iter().rfind(|&known| known <= gpu_number);
    let architecture = architecture.context("NVIDIA GPUs before Volta (sm_70) are not supported")?;
    let suffix = if request.manifest.architecture_specific { "a" } else { "" };
    let machine = TargetMachine::new(&module.triple(), &format!("sm_{architecture}{suffix}"), PTX_VERSION, true)?;
    static OPTIONS: Once = Once::new();
    OPTIONS.call_once(|| anywarp_llvm::set_options(&LLVM_OPTIONS));

    // With line tables, LLVM asks the driver for a debug build.
    module.strip_debug_info();
    let mut program = gpu::specialise(&mut module, request, |module| libdevice::link(module, architecture))?;
    narrow_swaps(&module);
    if program.may_wait {
        progress::gather_before_barriers(&module);
    }
    checkpoint(&mut module, "specialised")?;

    let remarks = gpu::add_forms(&mut module, request, &mut program, &machine)?;
    let is_hot = gpu::is_hot(request.specialisation) && !request.manifest.device_debug && !program.may_wait;
    let is_indifferent = is_hot && module.function(&request.kernel.name).is_some_and(direction::is_indifferent);
    // Alignment does not show through a cast of address space. Those casts must outlast `instcombine`, which would
    // otherwise read a constant as if it lay in local memory.
    module.run_passes("default<O3>", Some(&machine))?;
    gpu::arrays::move_to_registers(&mut module, &machine)?;
    module.run_passes("function(infer-address-spaces,infer-alignment)", Some(&machine))?;
    gpu::widen_accesses(&mut module, request, &machine)?;
    if is_indifferent {
        direction::make_reversible(&module, &mut program);
    }

    checkpoint(&mut module, "final")?;
    // Code generation from a broken module can give wrong code without a word.
    module.verify()?;
    let mut code = match request.form {
        Emit::Ir => module.to_string().into_bytes(),
        Emit::Assembly | Emit::Object => machine.emit(&mut module, Output::Assembly)?,
    };
    if is_hot && request.form == Emit::Object {
        let assembled = assembler::assemble(&code, &format!("sm_{gpu_number}{suffix}")).unwrap_or_default();
        program.assembled_bytes = assembled.len();
        code.extend(assembled);
    }
    Ok((code, Compiled { execution: Execution::Ptx(program), remarks }))
}

/// `atomicCAS` is atomic within the device. LLVM knows that of the other relaxed operations, but not of this one.
fn narrow_swaps(module: &Module<'_>) {
    let instructions = calls::definitions(module).into_iter().flat_map(Function::instructions);
    for swap in instructions.filter(|it| it.is(Opcode::AtomicCmpXchg) && it.ordering() == Ordering::Monotonic) {
        swap.set_sync_scope("device");
    }
}
