//! Makes an image from the device pass's bitcode.

use std::collections::HashSet;

use anyhow::{Context as _, Result, ensure};
use anywarp_image::{Image, ImageWriter, Job, Manifest, Specialisation, Target};
use anywarp_llvm::{Context, Module, Value};

use super::agreement::Interface;
use super::constants::{globals_in, managed_variables};
use super::{describe, normalise, sycl};
use crate::diagnostics::Diagnostics;
use crate::{lower, pipeline};

#[derive(Clone, Copy, clap::Args)]
#[group(skip)]
pub struct Options {
    /// Makes a unit, for `link`.
    #[arg(long)]
    pub separable: bool,
    #[arg(long)]
    pub sycl: bool,
}

/// An image, or under separable compilation a unit, and what the host side must agree with.
///
/// `manifest` says how the source was compiled, and lists nothing yet. The image is made in spite of `diagnostics`, so
/// that the later checks can add their findings to the same build.
pub fn compile(
    bitcode: &[u8],
    manifest: Manifest,
    options: Options,
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<u8>, Interface)> {
    let context = Context::default();
    let mut module = context.parse(bitcode)?;
    let separable = options.separable || (options.sycl && sycl::device::is_separable(&module));
    if options.sycl {
        sycl::device::prepare(&mut module, separable, diagnostics);
    }
    if separable {
        tidy_unit(&module);
    }
    let interface = Interface::of_device(&module, separable);
    if !manifest.device_debug {
        module.run_passes("strip-nonlinetable-debuginfo", None)?;
    }
    let image = if separable {
        ImageWriter::default().finish(manifest, &module.bitcode())?
    } else {
        finish(module, manifest, diagnostics)?
    };
    Ok((image, interface))
}

fn tidy_unit<'m>(module: &'m Module<'m>) {
    // A static variable gets a name of its own once clang sees the host use it. Earlier code keeps the plain name.
    for global in module.globals() {
        if let Some(plain) = global.name().rsplit_once("__static__").and_then(|(name, _)| module.global(name)) {
            plain.replace_uses_with(*global);
        }
    }
    // This list tells a linker which archive members to take. We take them all.
    if let Some(list) = module.global("__clang_gpu_used_external") {
        list.set_initializer(Some(list.value_type().zero()));
        list.set_section("llvm.metadata");
    }
}

/// Joins units into one image.
pub fn link(units: &[Image<'_>]) -> Result<Vec<u8>> {
    let first = units.first().context("there is no device code to link")?.manifest();
    for Manifest { source, architecture, .. } in units.iter().map(Image::manifest) {
        ensure!(
            *architecture == first.architecture,
            "{source} was compiled for sm_{architecture} and {} for sm_{}: give both the same -arch",
            first.source,
            first.architecture
        );
    }
    join(&units.iter().collect::<Vec<_>>())
}

/// The same for the units' NVIDIA-only images, if any has one. The others take part with their portable code.
pub fn link_for_nvidia(units: &[Image<'_>]) -> Option<Result<Vec<u8>>> {
    let own: Vec<Option<Image<'_>>> = units.iter().map(Image::nvidia_image).collect();
    let chosen: Vec<&Image<'_>> = own.iter().zip(units).map(|(own, unit)| own.as_ref().unwrap_or(unit)).collect();
    own.iter().any(Option::is_some).then(|| join(&chosen))
}

fn join(units: &[&Image<'_>]) -> Result<Vec<u8>> {
    let context = Context::default();
    let mut module = context.parse(&units[0].bitcode()?)?;
    let mut manifest = units[0].manifest().clone();
    for unit in &units[1..] {
        let Manifest { source, architecture, architecture_specific, device_debug, .. } = unit.manifest();
        module
            .link(context.parse(&unit.bitcode()?)?)
            .with_context(|| format!("cannot link the device code of {source}"))?;
        manifest.source += &format!(", {source}");
        manifest.device_debug |= device_debug;
        (manifest.architecture, manifest.architecture_specific) =
            (manifest.architecture, manifest.architecture_specific).max((*architecture, *architecture_specific));
    }
    let mut diagnostics = Diagnostics::default();
    let image = finish(module, manifest, &mut diagnostics)?;
    Ok(diagnostics.into_result().map(|()| image)?)
}

/// Reports every construct in the image that a device without PTX could not compile.
pub fn verify(image: &Image<'_>) -> Result<()> {
    if image.manifest().kernels.is_empty() {
        return Ok(());
    }
    let context = Context::default();
    let mut diagnostics = Diagnostics::default();
    lower::check(&mut context.parse(&image.bitcode()?)?, &mut diagnostics);
    Ok(diagnostics.into_result()?)
}

/// The image with code for each target, compiled for any launch.
pub fn add_finished_code(image: &Image<'_>, targets: &[Target]) -> Result<Vec<u8>> {
    let mut writer = ImageWriter::extending(image);
    let can_run = |target: &&Target| !image.manifest().is_nvidia_only() || matches!(target, Target::Nvidia { .. });
    for target in targets.iter().filter(can_run).map(|target| target.for_finished_code(image)) {
        let usual = matches!(target, Target::Cpu { .. }).then(Specialisation::usual);
        for specialisation in usual.into_iter().chain([Specialisation::default()]) {
            for kernel in image.manifest().kernels.iter().map(|kernel| kernel.name.clone()) {
                let job = Job { kernel, target: target.clone(), specialisation: specialisation.clone() };
                let (code, compiled) = pipeline::compile(image, &job)?;
                writer.add_finished(&job, &code, &compiled)?;
            }
        }
    }
    Ok(writer.seal(image.manifest().clone())?)
}

fn finish(mut module: Module<'_>, mut manifest: Manifest, diagnostics: &mut Diagnostics) -> Result<Vec<u8>> {
    let managed: HashSet<String> = managed_variables(&module).iter().map(|global| global.name()).collect();
    keep_variables_that_the_host_names(&module);
    module.remove_global("llvm.global.annotations");
    normalise::run(&mut module);
    sycl::hierarchical::run(&mut module);
    let mut writer = ImageWriter::default();
    manifest.kernels = describe::kernels(&module, diagnostics);
    manifest.variables = describe::variables(&module, &managed, &mut writer, diagnostics)?;
    Ok(writer.finish(manifest, &module.bitcode())?)
}

fn keep_variables_that_the_host_names<'m>(module: &'m Module<'m>) {
    let mut named: Vec<Value<'m>> = managed_variables(module).iter().map(|global| **global).collect();
    if let Some(list) = module.global("llvm.compiler.used").and_then(|global| global.initializer()) {
        globals_in(list, &mut named);
    }
    named.into_iter().filter_map(Value::as_global).for_each(|global| global.set_externally_initialized(true));
}
