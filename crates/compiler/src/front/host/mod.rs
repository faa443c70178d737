//! Completes the host pass's module: checks it against the device side, and puts the image in.

mod managed;
pub(super) mod registration;

use anyhow::{Result, bail};
use anywarp_image::embedding::{IMAGE_SECTION, UNIT_SECTION, registration_symbol, without_nvidia_image};
use anywarp_image::{Image, ImageWriter};
use anywarp_llvm::{Context, Linkage, Module};

use self::registration::Registration;
use super::agreement::{self, Interface, Mismatch};
use super::sycl;

pub struct Options {
    pub keep_debug_info: bool,
    pub mismatch_is_warning: bool,
}

pub struct Embedded {
    pub bitcode: Vec<u8>,
    pub image: Vec<u8>,
    pub warnings: String,
}

/// `nvidia` is the NVIDIA-only image, if one was tried. It goes in too, if it can stand in for the portable one.
pub fn embed(
    bitcode: &[u8],
    image: &Image<'_>,
    device: &Interface,
    nvidia: Option<Result<(Vec<u8>, Interface)>>,
    options: &Options,
) -> Result<Embedded> {
    let context = Context::default();
    let mut module = context.parse(bitcode)?;
    sycl::host::add_registration(&mut module, device)?;
    let mismatches = agreement::check(&module, device);
    let report = |severity: &str| mismatches.iter().map(|mismatch| mismatch.report(severity)).collect::<String>();
    if !mismatches.is_empty() && !options.mismatch_is_warning {
        bail!(agreement::Disagreement(report("error")));
    }
    let mut manifest = image.manifest().clone();
    manifest
        .mismatches
        .extend(mismatches.iter().map(|it: &Mismatch| (it.name.clone(), it.report("error").trim_end().into())));
    let (source, mut warnings) = (&image.manifest().source, report("warning"));
    let mut image = ImageWriter::extending(image).seal(manifest)?;
    let checked =
        |(bytes, newer): (Vec<u8>, Interface)| agreement::check_stand_in(&module, device, &newer).map(|()| bytes);
    match nvidia.filter(|_| mismatches.is_empty()).map(|made| made.and_then(checked)) {
        Some(Ok(nvidia)) => image = Image::parse(&image)?.with_nvidia_image(&nvidia)?,
        Some(Err(reason)) => warnings += &without_nvidia_image(source, &format!("{reason:#}")),
        None => {}
    }
    insert_image(&module, &Image::parse(&image)?);
    managed::redirect(&module, device);
    registration::run_early(&module);
    if !options.keep_debug_info {
        module.strip_debug_info();
    }
    Ok(Embedded { bitcode: module.bitcode(), image, warnings })
}

fn insert_image<'m>(module: &'m Module<'m>, image: &Image<'_>) {
    // clang makes none for a file with neither kernels nor variables.
    let Some(wrapper) = module.global("__cuda_fatbin_wrapper") else { return };
    let placeholder = wrapper.initializer().and_then(|fields| fields.operand(2).as_global());
    let placeholder = placeholder.expect("clang's wrapper points to the placeholder");
    let register_unit = module.functions().into_iter().find(|it| it.name().starts_with("__cudaRegisterLinkedBinary"));
    let global = module.add_constant("anywarp.image", module.bytes(image.bytes()));
    global.set_alignment(8);
    global.set_section(if register_unit.is_some() { UNIT_SECTION } else { IMAGE_SECTION });
    placeholder.set_section("");
    placeholder.replace_uses_with(*global);
    if register_unit.is_none() {
        // Each file's copy of a template kernel uses that file's variables, so the linker must not merge their stubs.
        let stubs = Registration::kernels(module).into_iter().map(Registration::subject);
        stubs
            .filter(|stub| stub.linkage() == Linkage::LinkOnceOdr)
            .for_each(|stub| stub.set_linkage(Linkage::Internal));
    }
    if let Some(register_unit) = register_unit {
        // clang's own names for these come from the source's path, which two files may share.
        let symbol = registration_symbol(image);
        register_unit.set_name(&symbol);
        for alias in wrapper.users().into_iter().filter(|user| user.is_global_value()) {
            alias.set_name(&format!("{symbol}_wrapper"));
        }
    }
}
