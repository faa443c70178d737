//! The CPU target: the steps that the vectoriser and the fibers share, and the choice between the two.

pub mod debugger;
mod environment;
mod fibers;
mod host;
mod locations;
pub mod vector;

use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow};
use anywarp_image::{Compiled, Execution};
use anywarp_llvm::{Function, Module, Opcode, Output, TargetMachine};

use super::common::link::Linker;
use super::common::{Request, alignment, calls};
use crate::diagnostics::Diagnostics;
use crate::lower;
use crate::pipeline::{Emit, checkpoint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// With fibers as the fallback.
    Vectors,
    Fibers,
    CheckedFibers,
    /// Unoptimised, for `-G`.
    DebuggableFibers,
}

/// `processor` is an LLVM processor name, or `None` for this machine's.
pub fn compile(
    mut module: Module<'_>,
    request: &Request<'_>,
    processor: Option<&str>,
    style: Style,
) -> Result<(Vec<u8>, Compiled)> {
    let (name, debug) = (&request.kernel.name, style == Style::DebuggableFibers);
    let linker = (request.form == Emit::Object).then(|| Linker::start(host::system_libraries()?)).transpose()?;
    let mut diagnostics = Diagnostics::default();
    lower::run(&mut module, &mut diagnostics);
    refuse_huge_locals(&module, &mut diagnostics);
    diagnostics.into_result()?;
    checkpoint(&mut module, "lowered")?;
    let machine = host::machine(processor, !debug)?;
    host::retarget(&module, &machine, debug);
    alignment::run(&module);
    environment::bind_arguments(&mut module, request, !debug)?;
    match style {
        Style::CheckedFibers => fibers::checks::mark(&module),
        Style::DebuggableFibers => debugger::describe_variables(&mut module, request)?,
        Style::Vectors | Style::Fibers => {}
    }
    let dynamic_shared_offset = environment::bind_rest(&mut module, request)?;
    checkpoint(&mut module, "environment")?;

    let fallback_reason = match style {
        Style::Fibers | Style::CheckedFibers | Style::DebuggableFibers => None,
        Style::Vectors => {
            let mut attempt = module.duplicate();
            match vectorise(&mut attempt, request, &machine) {
                Ok(vector::Vectorised { width, lane_by_lane, workspace_bytes, waits, remarks }) => {
                    let execution =
                        Execution::Vectorised { width, lane_by_lane, workspace_bytes, dynamic_shared_offset, waits };
                    return Ok((
                        finish(&mut attempt, &machine, request.form, linker)?,
                        Compiled { execution, remarks },
                    ));
                }
                Err(error) if error.is::<vector::Unsupported>() => Some(error.to_string()),
                Err(error) => Some(format!("internal error: {}", format!("{error:#}").replace('\n', " "))),
            }
        }
    };
    fibers::run(&mut module, name, dynamic_shared_offset)?;
    checkpoint(&mut module, "fibers")?;
    module.run_passes(if debug { "always-inline,globaldce" } else { "default<O1>" }, Some(&machine))?;
    verify(&mut module)?;
    let execution = Execution::Fibers { fallback_reason, dynamic_shared_offset };
    Ok((finish(&mut module, &machine, request.form, linker)?, Compiled { execution, remarks: Vec::new() }))
}

/// Such a frame could reach past the end of a stack, and a block of them past the end of memory.
fn refuse_huge_locals(module: &Module<'_>, diagnostics: &mut Diagnostics) {
    const LOCAL_MEMORY_KIB: u64 = 512;
    let instructions = module.functions().into_iter().flat_map(Function::instructions);
    for local in instructions.filter(|instruction| instruction.is(Opcode::Alloca)) {
        let bytes = module.size_of(local.allocated_type());
        if bytes > LOCAL_MEMORY_KIB << 10 {
            let limit = format!("as on a GPU, a thread has {LOCAL_MEMORY_KIB} KiB of local memory");
            diagnostics.error(local, format!("a local variable takes {bytes} bytes; {limit}"));
        }
    }
}

/// A fault of the vectoriser's costs the user speed, and the trace says why. It does not cost the result.
fn vectorise(module: &mut Module<'_>, request: &Request<'_>, machine: &TargetMachine) -> Result<vector::Vectorised> {
    let attempt = AssertUnwindSafe(|| vector::run(module, &request.kernel.name, machine, request.specialisation));
    let vectorised = panic::catch_unwind(attempt).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        anyhow!("{}", text.unwrap_or("a panic"))
    })??;
    verify(module)?;
    Ok(vectorised)
}

/// Code generation from a broken module can give wrong code without a word.
fn verify(module: &mut Module<'_>) -> Result<()> {
    checkpoint(module, "final")?;
    Ok(module.verify()?)
}

fn finish(module: &mut Module<'_>, machine: &TargetMachine, form: Emit, linker: Option<Linker>) -> Result<Vec<u8>> {
    host::hide_wide_products(module);
    match linker {
        Some(linker) => linker.shared_object(&machine.emit(module, Output::Object)?),
        None if form == Emit::Assembly => Ok(machine.emit(module, Output::Assembly)?),
        None => Ok(module.to_string().into_bytes()),
    }
}
