//! The AMD target: a code object for one kernel, specialised for its launch.

mod atomics;
mod conversions;
mod metadata;
mod ocml;
mod progress;
mod queries;
mod retarget;
mod services;
mod wave;

use std::sync::Once;

use anyhow::{Context, Result};
use anywarp_image::{Compiled, Execution, amd_abi};
use anywarp_llvm::{Builder, Function, Module, Output, TargetMachine, Type, Value};

use super::common::link::Linker;
use super::common::{Request, calls, inlining};
use super::gpu;
use crate::diagnostics::Diagnostics;
use crate::expr::{Code, Expr};
use crate::pipeline::{Emit, checkpoint};
use crate::simt::Primitive;
use crate::{lower, math};
use ocml::Ocml;
use wave::Wave;

const TRIPLE: &str = "amdgcn-amd-amdhsa";
const PRIVATE_SPACE: u32 = 5;

/// Alignment does not show through a cast of address space.
const OPTIMISE: &str = "default<O3>,function(infer-address-spaces,infer-alignment,slp-vectorizer,vector-combine)";
/// Shares and hoists the index arithmetic of warp operations, and works out which registers each entry needs set up.
const TIDY: &str = "function(mem2reg,lower-switch,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
                    loop-mssa(licm),adce),globaldce,amdgpu-attributor";

pub fn compile(mut module: Module<'_>, request: &Request<'_>, processor: &str) -> Result<(Vec<u8>, Compiled)> {
    let linker = (request.form == Emit::Object).then(|| Linker::start([])).transpose()?;
    let (machine, wave) = (machine(processor)?, Wave { size: amd_abi::wave_size(processor) });
    let mut diagnostics = Diagnostics::default();

    module.strip_debug_info();
    let mut ocml = None;
    let entries = gpu::specialise(&mut module, request, |module| {
        math::redirect_intrinsics(module);
        ocml = Ocml::claim(module);
        math::link_for_amd(module, &mut diagnostics);
        Ok(())
    });
    let mut entries = entries?;
    let dialect =
        TargetMachine::new(&module.triple(), &format!("sm_{}", request.manifest.architecture), "+ptx87", true)?;
    let mut remarks = gpu::add_forms(&mut module, request, &mut entries, &dialect)?;
    checkpoint(&mut module, "specialised")?;

    conversions::keep(&module);
    lower::run(&mut module, &mut diagnostics);
    inlining::mark_cooperating(&module);
    module.run_passes("always-inline,globaldce,function(sroa,lower-switch,fix-irreducible,loop-simplify)", None)?;
    let needs = services::lower(&module, &mut diagnostics);
    diagnostics.into_result()?;
    retarget::run(&mut module, &machine);
    atomics::run(&module);
    queries::lower(&module, wave);
    wave::count_through_memory(&module);
    wave::pin_volatile_accesses(&module);
    if let Some(ocml) = ocml {
        ocml.link(&mut module, processor)?;
    }
    checkpoint(&mut module, "lowered")?;

    module.run_passes(OPTIMISE, Some(&machine))?;
    gpu::widen_accesses(&mut module, request, &machine)?;
    checkpoint(&mut module, "optimised")?;
    if !progress::run(&mut module, wave, retarget::required_block)?.is_empty() {
        remarks
            .push(format!("{}: lanes of a wave may wait for each other, so they take turns", request.kernel.location));
    }
    wave.lower(&module);
    checkpoint(&mut module, "scheduled")?;
    module.run_passes(TIDY, Some(&machine))?;
    conversions::select(&module);
    checkpoint(&mut module, "final")?;
    // Code generation from a broken module can give wrong code without a word.
    module.verify()?;

    let code = match linker {
        Some(linker) => code_object(&mut module, request, &machine, linker)?,
        None if request.form == Emit::Assembly => machine.emit(&mut module, Output::Assembly)?,
        None => module.to_string().into_bytes(),
    };
    Ok((code, Compiled { execution: Execution::CodeObject(amd_abi::Program { entries, needs }), remarks }))
}

fn machine(processor: &str) -> Result<TargetMachine> {
    // With this pass, LLVM 22 drops the masks of a 24-bit product that feeds a 64-bit sum.
    static OPTIONS: Once = Once::new();
    OPTIONS.call_once(|| anywarp_llvm::set_options(&["-amdgpu-codegenprepare-mul24=0"]));
    // Its new use of 16-bit registers loses the upper half of some values.
    let features = if processor.starts_with("gfx1") { "-real-true16" } else { "" };
    Ok(TargetMachine::new(TRIPLE, processor, features, true)?)
}

fn code_object(
    module: &mut Module<'_>,
    request: &Request<'_>,
    machine: &TargetMachine,
    linker: Linker,
) -> Result<Vec<u8>> {
    let expect = |kernel: Function<'_>| metadata::Expected {
        name: kernel.name(),
        argument_bytes: request.kernel.argument_bytes().max(1),
        most_threads: retarget::most_threads(kernel),
        block: retarget::required_block(kernel),
    };
    let expected: Vec<_> =
        calls::definitions(module).into_iter().filter(|&it| retarget::is_kernel(it)).map(expect).collect();
    let code = linker.shared_object(&machine.emit(module, Output::Object)?)?;
    metadata::validate(&code, &machine.processor(), &expected).context("LLVM wrote an invalid code object")?;
    Ok(code)
}

/// Calls `llvm.amdgcn.NAME`.
fn intrinsic<'b>(code: Code<'b>, name: &str, overloads: &[Type<'b>], arguments: &[Expr<'b>]) -> Expr<'b> {
    let arguments: Vec<Value<'b>> = arguments.iter().map(|argument| argument.value).collect();
    code.of(code.0.intrinsic(&format!("llvm.amdgcn.{name}"), overloads, &arguments))
}

/// Replaces each call of `primitive` by what `build` makes of its arguments, which may branch.
fn replace_calls(module: &Module<'_>, primitive: Primitive, build: impl for<'b> Fn(Code<'b>, &[Expr<'b>]) -> Expr<'b>) {
    for call in primitive.calls(module) {
        let builder = Builder::before(module, call);
        let code = Code(&builder);
        builder.split_before(call);
        let arguments: Vec<Expr<'_>> = call.arguments().into_iter().map(|argument| code.of(argument)).collect();
        let result = build(code, &arguments);
        builder.jump(call.block().expect("the call is still in place"));
        if call.ty().is_void() { module.erase(call) } else { module.replace(call, result.value) }
    }
}
