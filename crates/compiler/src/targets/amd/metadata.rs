//! Reads the metadata note of a code object, and checks it against what was asked for.
//!
//! LLVM drops a note that it finds invalid and still reports success, and ROCm then finds no kernel in the object.

use anyhow::{Context, Result, ensure};
use anywarp_image::amd_abi::Launch;
use object::elf::FileHeader64;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol};
use serde::Deserialize;

const NT_AMDGPU_METADATA: u32 = 32;
/// That of code object version 5.
const METADATA_VERSION: [u32; 2] = [1, 2];

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.version")]
    version: [u32; 2],
    #[serde(rename = "amdhsa.target")]
    target: String,
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
pub struct Kernel {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    descriptor: String,
    #[serde(rename = ".args")]
    arguments: Vec<Argument>,
    #[serde(rename = ".wavefront_size")]
    wave_size: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    most_threads: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    block: Option<[u32; 3]>,
}

#[derive(Deserialize)]
struct Argument {
    #[serde(rename = ".size")]
    size: usize,
    #[serde(rename = ".value_kind")]
    kind: String,
}

/// What the metadata must say of one entry.
pub struct Expected {
    pub name: String,
    pub argument_bytes: usize,
    pub most_threads: u32,
    pub block: Option<[u32; 3]>,
}

pub fn validate(code: &[u8], processor: &str, entries: &[Expected]) -> Result<()> {
    let file = ElfFile64::<LittleEndian>::parse(code)?;
    let note: Note = rmp_serde::from_slice(find_note(&file)?.context("it has no metadata note")?)?;
    ensure!(note.version == METADATA_VERSION, "its metadata has version {:?}", note.version);
    ensure!(note.target == format!("amdgcn-amd-amdhsa--{processor}"), "it is for {}", note.target);
    if let Some(symbol) = file.dynamic_symbols().find(|symbol| symbol.is_undefined()) {
        anyhow::bail!("it needs the symbol `{}`", symbol.name()?);
    }
    for entry in entries {
        let kernel = note.kernels.iter().find(|kernel| kernel.name == entry.name);
        let kernel = kernel.with_context(|| format!("its metadata lacks {}", entry.name))?;
        let has_descriptor = file.dynamic_symbols().any(|symbol| symbol.name() == Ok(&kernel.descriptor));
        ensure!(has_descriptor, "it lacks the descriptor {}", kernel.descriptor);
        ensure!(
            kernel.wave_size == anywarp_image::amd_abi::wave_size(processor),
            "its waves have {}",
            kernel.wave_size
        );
        let bounds = (kernel.most_threads, kernel.block);
        ensure!(bounds == (entry.most_threads, entry.block), "its launch bounds are {bounds:?}");
        let sizes: Vec<usize> = kernel.arguments.iter().map(|argument| argument.size).collect();
        ensure!(sizes.starts_with(&[size_of::<Launch>(), entry.argument_bytes]), "its arguments take {sizes:?} bytes");
        // ROCm refuses to launch such a kernel where PCIe has no atomic operations.
        ensure!(kernel.arguments.iter().all(|it| it.kind != "hidden_hostcall_buffer"), "it asks for host calls");
    }
    Ok(())
}

fn find_note<'a>(file: &ElfFile64<'a, LittleEndian>) -> Result<Option<&'a [u8]>> {
    for segment in file.elf_program_headers() {
        let notes: Option<object::read::elf::NoteIterator<'a, FileHeader64<LittleEndian>>> =
            segment.notes(LittleEndian, file.data())?;
        for note in notes.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA {
                return Ok(Some(note.desc()));
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use anywarp_llvm::{Context, Output};

    use super::*;
    use crate::targets::common::link::Linker;

    fn verdict(extents: &str, block: [u32; 3]) -> Result<(), String> {
        let text = format!(
            "target triple = \"amdgcn-amd-amdhsa\"
            define amdgpu_kernel void @kernel([{} x i8] %launch, i32 %n) #0 !reqd_work_group_size !0 {{ ret void }}
            attributes #0 = {{ \"amdgpu-flat-work-group-size\"=\"64,64\" \"amdgpu-no-implicitarg-ptr\" }}
            !llvm.module.flags = !{{!1}}
            !0 = !{{{extents}}}
            !1 = !{{i32 1, !\"amdhsa_code_object_version\", i32 500}}",
            size_of::<Launch>()
        );
        let context = Context::default();
        let machine = super::super::machine("gfx906").unwrap();
        let mut module = context.parse(text.as_bytes()).unwrap();
        module.set_data_layout(&machine.data_layout());
        let object = machine.emit(&mut module, Output::Object).unwrap();
        let code = Linker::start([]).unwrap().shared_object(&object).unwrap();
        let expected = Expected { name: "kernel".into(), argument_bytes: 4, most_threads: 64, block: Some(block) };
        validate(&code, "gfx906", &[expected]).map_err(|error| error.to_string())
    }

    #[test]
    fn a_note_that_llvm_drops_or_that_says_otherwise_is_caught() {
        assert_eq!(verdict("i32 8, i32 8, i32 1", [8, 8, 1]), Ok(()));
        assert_eq!(verdict("i32 8, i32 8", [8, 8, 1]), Err("it has no metadata note".into()));
        assert_eq!(
            verdict("i32 8, i32 8, i32 1", [64, 1, 1]),
            Err("its launch bounds are (64, Some([8, 8, 1]))".into())
        );
    }
}
