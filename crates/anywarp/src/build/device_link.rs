//! Joins the device code of separately compiled objects into one image.
//!
//! Each such object holds a unit, and registers its kernels by calling a function named after that unit. The object
//! made here defines those functions, and holds the image.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use anywarp_image::Image;
use anywarp_image::embedding::{IMAGE_SECTION, UNIT_SECTION, registration_symbol};
use object::{Object, ObjectSymbol};

use super::Build;
use crate::binaries;
use crate::options::Input;

/// Units by the name of their registration function.
pub type Units = BTreeMap<String, Vec<u8>>;

impl Build<'_> {
    /// The units among `inputs` that no earlier device link has taken.
    pub(super) fn unlinked_units(&self, inputs: &[Input]) -> Result<Units> {
        let (mut units, mut defined) = (Units::new(), Vec::new());
        for path in inputs.iter().filter_map(|input| self.static_input(input)) {
            let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            for object in binaries::objects(&bytes).iter().filter(|it| it.kind() == object::ObjectKind::Relocatable) {
                for unit in binaries::images(object, UNIT_SECTION).with_context(|| path.display().to_string())? {
                    units.insert(registration_symbol(&unit), unit.bytes().into());
                }
                let definitions = object.symbols().filter(|symbol| symbol.is_global() && symbol.is_definition());
                defined.extend(definitions.filter_map(|symbol| Some(symbol.name().ok()?.to_owned())));
            }
        }
        defined.iter().for_each(|name| _ = units.remove(name));
        Ok(units)
    }

    fn static_input(&self, input: &Input) -> Option<PathBuf> {
        match input {
            Input::File(path) => Some(path.clone()),
            Input::Library(name) => {
                let names = [format!("lib{name}.so"), format!("lib{name}.a")];
                let candidates = self.options.library_dirs.iter().flat_map(|it| names.iter().map(|name| it.join(name)));
                candidates.into_iter().find(|path| path.is_file())
            }
            _ => None,
        }
        .filter(|path| path.extension().is_none_or(|extension| extension != "so"))
    }

    pub(super) fn device_link(&self, units: &Units, output: &Path) -> Result<()> {
        let source = self.scratch().join("device_link.c");
        let mut text = String::new();
        if !units.is_empty() {
            let image = source.with_extension("image");
            let mut helper = self.helper("link")?;
            for (name, unit) in units {
                let path = self.scratch().join(name);
                fs::write(&path, unit)?;
                helper.arg(path);
            }
            self.capture(helper.arg("--output").arg(&image))?.report()?;
            text = registration_source(units, &Image::parse(&fs::read(&image)?)?);
        }
        fs::write(&source, text)?;
        self.capture(
            self.clang().args(["-Qunused-arguments", "-std=c23", "-fPIC", "-c"]).arg(&source).arg("-o").arg(output),
        )?
        .report()
    }
}

fn registration_source(units: &Units, image: &Image<'_>) -> String {
    let bytes = image.bytes().len();
    let mut text = format!(
        r#"void *__cudaRegisterFatBinary(const void *wrapper);
void __cudaRegisterFatBinaryEnd(void *handle);
void __cudaUnregisterFatBinary(void *handle);
int atexit(void (*)(void));

[[gnu::section("{IMAGE_SECTION}")]] alignas(8) static const unsigned char image[{bytes}] = {{
#embed "device_link.image"
}};
static const struct {{ int magic, version; const void *image, *unused; }} wrapper = {{0x466243b1, 1, image}};
static void *handle;

static void unregister(void) {{ __cudaUnregisterFatBinary(handle); }}

static void register_unit(void (*register_globals)(void *)) {{
  if (!handle) {{
    handle = __cudaRegisterFatBinary(&wrapper);
    atexit(unregister);
  }}
  register_globals(handle);
  __cudaRegisterFatBinaryEnd(handle);
}}
"#
    );
    for name in units.keys() {
        text += &format!(
            "[[gnu::visibility(\"hidden\")]] void {name}(void (*globals)(void *)) {{ register_unit(globals); }}\n"
        );
    }
    text
}
