//! Takes math functions from AMD's ocml, where it is installed.

use anyhow::{Context, Result};
use anywarp_llvm::{AttributePlace, Builder, Linkage, Module};
use anywarp_toolchain::Part;

use super::retarget;
use crate::targets::common::calls;

/// The functions in which ocml keeps to CUDA's error bounds and signs of zero, by CUDA's name and, where that differs,
/// by ocml's.
const FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 fmod hypot j0 j1 \
    ldexp lgamma log log10 log2 pow rcbrt remainder rhypot round rsqrt scalbn sin sincos sinh tan tanh y0 y1 \
    norm3d:len3 norm4d:len4 rnorm3d:rlen3 rnorm4d:rlen4 normcdf:ncdf powi:pown";

/// Lowering leaves functions with this prefix alone.
const CLAIMED: &str = "anywarp.ocml.";

pub struct Ocml {
    bitcode: Vec<u8>,
    path: std::path::PathBuf,
}

impl Ocml {
    /// Keeps what ocml has from the portable library. `None` if nothing is wanted, or no usable ocml is installed.
    pub fn claim(module: &Module<'_>) -> Option<Self> {
        let names = FUNCTIONS.split(' ').map(|name| name.split_once(':').unwrap_or((name, name)));
        let both = names.flat_map(|(cuda, ocml)| {
            [("f", 32), ("", 64)]
                .map(|(suffix, bits)| (format!("__nv_{cuda}{suffix}"), format!("__ocml_{ocml}_f{bits}")))
        });
        let wanted =
            |(cuda, ocml): (String, String)| Some((module.function(&cuda).filter(|it| it.is_declaration())?, ocml));
        let wanted: Vec<_> = both.filter_map(wanted).collect();
        wanted.first()?;
        let path = Part::Ocml.find().ok()?.path;
        let bitcode = std::fs::read(&path).ok()?;
        let supplied = supplied(&bitcode, wanted.iter().map(|(_, name)| name.as_str()))?;
        for (function, name) in wanted.iter().filter(|(_, name)| supplied.contains(name)) {
            function.set_name(&format!("{CLAIMED}{name}"));
            function.remove_attribute(AttributePlace::Function, "convergent");
            if !function.value_type().return_type().is_void() {
                // Threads can then be merged across the call.
                for attribute in ["memory", "norecurse", "nounwind", "willreturn"] {
                    function.add_attribute(AttributePlace::Function, module.attribute(attribute, 0));
                }
            }
        }
        Some(Self { bitcode, path })
    }

    /// Defines the claimed functions. Needs: a module for AMD.
    pub fn link(&self, module: &mut Module<'_>, processor: &str) -> Result<()> {
        let failure = || format!("cannot use {}", self.path.display());
        forward_claimed(module);
        let library = module.context().parse_lazily(&self.bitcode).with_context(failure)?;
        calls::link_on_demand(module, library).with_context(failure)?;
        for function in calls::definitions(module).into_iter().filter(|it| it.name().starts_with("__ocml")) {
            function.set_linkage(Linkage::Internal);
            retarget::adopt(function);
        }
        answer_controls(module, processor);
        Ok(())
    }
}

/// Those of `names` that the library defines. A trial link, in a context of its own, shows damage before it can hurt.
fn supplied<'a>(bitcode: &[u8], names: impl Iterator<Item = &'a str>) -> Option<Vec<String>> {
    let context = anywarp_llvm::Context::default();
    let (mut trial, library) = (context.empty_module(""), context.parse_lazily(bitcode).ok()?);
    let declare = |name: &str| Some(trial.add_function(name, library.function(name)?.value_type()).name());
    let supplied = names.filter_map(declare).collect();
    trial.set_triple(&library.triple());
    trial.set_data_layout(&library.data_layout());
    calls::link_on_demand(&mut trial, library).ok()?;
    trial.verify().ok()?;
    trial.functions().iter().all(|it| !it.is_declaration() || it.intrinsic_name().is_some()).then_some(supplied)
}

fn forward_claimed(module: &Module<'_>) {
    for function in module.functions() {
        let Some(name) = function.name().strip_prefix(CLAIMED).map(str::to_owned) else { continue };
        let (builder, x) = (Builder::at_end(module, function.append_block("")), function.parameters());
        if function.value_type().return_type().is_void() {
            // ocml returns the sine, and stores the cosine on the stack.
            let cosine = builder.local(x[0].ty());
            let both = module.declare(&name, x[0].ty().function(&[x[0].ty(), cosine.ty()]));
            builder.store(builder.call(both, &[x[0], cosine]), x[1]);
            builder.store(builder.load(x[0].ty(), cosine), x[2]);
            builder.ret(None);
        } else {
            builder.ret(Some(builder.call(module.declare(&name, function.value_type()), &x)));
        }
        function.set_linkage(Linkage::Internal);
        function.add_attribute(AttributePlace::Function, module.attribute("alwaysinline", 0));
        retarget::adopt(function);
    }
}

/// ocml reads its options from constants. All that would trade accuracy for speed are off.
fn answer_controls(module: &Module<'_>, processor: &str) {
    for control in module.globals().into_iter().filter(|it| it.is_declaration() && it.name().starts_with("__oclc_")) {
        let value = match &control.name()["__oclc_".len()..] {
            "ISA_version" => isa_version(processor),
            "correctly_rounded_sqrt32" => 1,
            "wavefrontsize64" => (anywarp_image::amd_abi::wave_size(processor) == 64).into(),
            _ => 0,
        };
        control.set_initializer(Some(control.value_type().constant(value)));
        control.set_read_only(true);
        control.set_linkage(Linkage::Internal);
    }
}

/// `gfx90a` is 9010, and `gfx1031` is 10301.
fn isa_version(processor: &str) -> u32 {
    let (major, rest) = processor["gfx".len()..].split_at(processor.len() - "gfx".len() - 2);
    let rest = u32::from_str_radix(rest, 16).expect("a processor's name ends in two digits");
    1000 * major.parse::<u32>().expect("and starts with a number") + 100 * (rest >> 4) + (rest & 15)
}
