//! From a job to code: loads one kernel from an image, and hands it to a target.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context as _, Result, bail};
use anywarp_image::{Compiled, Image, Job, Specialisation, Target};
use anywarp_llvm::{Context, Linkage, Module, Value};

use crate::front::normalise;
use crate::targets::common::Request;
use crate::targets::{amd, cpu, nvidia, opencl};

/// The form in which a kernel's code is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Emit {
    /// LLVM IR, just before code generation.
    Ir,
    #[value(name = "asm")]
    Assembly,
    /// What the runtime loads.
    Object,
}

pub fn compile(image: &Image<'_>, job: &Job) -> Result<(Vec<u8>, Compiled)> {
    emit(image, job, Emit::Object)
}

pub fn emit(image: &Image<'_>, job: &Job, form: Emit) -> Result<(Vec<u8>, Compiled)> {
    let manifest = image.manifest();
    let Some(kernel) = manifest.kernels.iter().find(|kernel| kernel.name == job.kernel) else {
        bail!("{} has no kernel `{}`", manifest.source, job.kernel);
    };
    let context = Context::default();
    let mut module = load(&context, &image.bitcode()?, &kernel.name)?;
    let debuggable = manifest.device_debug && matches!(job.target, Target::Cpu { .. } | Target::CpuRef);
    if debuggable {
        cpu::debugger::keep_as_written(&module);
    }
    normalise::settle_arguments(&mut module);
    normalise::fold_math(&mut module);
    normalise::fuse(&mut module);
    checkpoint(&mut module, "loaded")?;
    let block = job.specialisation.block.or(kernel.features.required_block().filter(|_| !job.target.is_reference()));
    let specialisation = &Specialisation { block, ..job.specialisation.clone() };
    let request = Request { manifest, kernel, specialisation, form };
    match &job.target {
        _ if debuggable => cpu::compile(module, &request, None, cpu::Style::DebuggableFibers),
        Target::Cpu { processor } => cpu::compile(module, &request, processor.as_deref(), cpu::Style::Vectors),
        Target::CpuRef => cpu::compile(module, &request, None, cpu::Style::Fibers),
        Target::CpuCheck => cpu::compile(module, &request, None, cpu::Style::CheckedFibers),
        Target::Amd { processor } => amd::compile(module, &request, processor),
        Target::Nvidia { architecture } => nvidia::compile(module, &request, *architecture),
        Target::OpenCl(features) => opencl::compile(module, &request, features),
    }
}

/// Reads the kernel and what it reaches. The bodies of other functions are never parsed.
fn load<'c>(context: &'c Context, bitcode: &[u8], kernel: &str) -> Result<Module<'c>> {
    let whole = context.parse_lazily(bitcode).context("reading the image's bitcode")?;
    let is_wanted = |function: &Value<'_>| function.name() == kernel;
    for function in whole.functions().iter().filter(|function| !function.is_declaration()) {
        function.set_linkage(if is_wanted(function) { Linkage::External } else { Linkage::Internal });
    }
    let mut linkages = Vec::new();
    for global in whole.globals().iter().filter(|global| !global.is_declaration()) {
        if global.linkage() == Linkage::Appending {
            // Lists such as `llvm.used` would bring in all that they name.
            global.set_name("");
        }
        linkages.push((global.name(), global.linkage()));
        global.set_linkage(Linkage::Internal);
    }
    let mut module = context.empty_module(kernel);
    module.link(whole)?;
    for (name, linkage) in linkages {
        if let Some(global) = module.global(&name) {
            global.set_linkage(linkage);
        }
    }
    if module.function(kernel).is_none_or(|function| function.is_declaration()) {
        bail!("the image's bitcode does not define `{kernel}`");
    }
    Ok(module)
}

/// If `ANYWARP_DUMP` names a directory, writes the module there and verifies it.
pub fn checkpoint(module: &mut Module<'_>, stage: &str) -> Result<()> {
    static STAGES: AtomicU32 = AtomicU32::new(0);
    let Some(directory) = std::env::var_os("ANYWARP_DUMP").map(PathBuf::from) else { return Ok(()) };
    let number = STAGES.fetch_add(1, Ordering::Relaxed);
    let path = directory.join(format!("{}-{number:02}-{stage}.ll", std::process::id()));
    std::fs::create_dir_all(&directory)
        .and_then(|()| std::fs::write(&path, module.to_string()))
        .with_context(|| format!("writing {}", path.display()))?;
    module.verify().with_context(|| format!("{} is not valid", path.display()))
}
