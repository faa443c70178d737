//! A code object in device memory, with the text of its instructions.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use anywarp_toolchain::Part;
use object::elf::{EM_AMDGPU, ET_DYN, PF_W, PT_LOAD};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian as Little, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};
use serde::Deserialize;

use crate::arch::{ARCHITECTURES, Arch};
use crate::memory::{Allocation, Kind, reserve_addresses};

const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;

type Elf<'a> = ElfFile64<'a, Little>;

pub struct Program {
    pub arch: &'static Arch,
    /// The device address of the object's address zero.
    pub base: u64,
    /// As it was loaded.
    pub image: Vec<u8>,
    /// The offset in the image, and the size.
    pub symbols: HashMap<String, (usize, usize)>,
    pub kernels: Vec<KernelMetadata>,
    /// One place for each four bytes from `code_address` on.
    pub lines: Vec<Option<Line>>,
    pub code_address: u64,
    _segments: Vec<Allocation>,
}

#[derive(Clone)]
pub struct Line {
    pub text: Box<str>,
    pub first_word: u32,
    pub bytes: u32,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
}

#[derive(Clone, Deserialize)]
pub struct KernelMetadata {
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".symbol")]
    pub descriptor: String,
    #[serde(rename = ".args", default)]
    pub arguments: Vec<Argument>,
    #[serde(rename = ".kernarg_segment_size")]
    pub argument_bytes: usize,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub most_threads: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    pub required_shape: Option<[u32; 3]>,
    #[serde(rename = ".vgpr_count")]
    pub registers: u32,
}

#[derive(Clone, Deserialize)]
pub struct Argument {
    #[serde(rename = ".offset")]
    pub offset: usize,
    #[serde(rename = ".size")]
    pub size: usize,
    #[serde(rename = ".value_kind")]
    pub kind: String,
}

impl Program {
    pub fn load(file: &[u8]) -> Result<Self> {
        let elf = Elf::parse(file)?;
        let header = elf.elf_header();
        ensure!((header.e_machine(Little), header.e_type(Little)) == (EM_AMDGPU, ET_DYN), "not a linked code object");
        let arch = ARCHITECTURES.iter().find(|arch| arch.machine == header.e_flags(Little) & 0xff);
        let arch = arch.context("the code object is for an architecture that is not emulated")?;

        let segments = || elf.elf_program_headers().iter().filter(|segment| segment.p_type(Little) == PT_LOAD);
        let span = |segment: &object::elf::ProgramHeader64<Little>| {
            segment.p_vaddr(Little) as usize..(segment.p_vaddr(Little) + segment.p_memsz(Little)) as usize
        };
        let mut image = vec![0; segments().map(|segment| span(segment).end).max().unwrap_or(0)];
        for segment in segments() {
            let bytes = segment.data(Little, file).ok().context("a segment is cut short")?;
            (&mut image[span(segment)]).write_all(bytes)?;
        }
        let base = reserve_addresses(image.len());
        relocate(&elf, &mut image, base)?;
        let loaded = segments().map(|segment| {
            let kind = if segment.p_flags(Little) & PF_W != 0 { Kind::Device } else { Kind::ReadOnly };
            Allocation::copy_of(kind, base + segment.p_vaddr(Little), &image[span(segment)])
        });
        let _segments = loaded.collect::<Result<_>>()?;

        let symbols =
            elf.dynamic_symbols().map(|it| Ok((it.name()?.into(), (it.address() as usize, it.size() as usize))));
        let (symbols, kernels) = (symbols.collect::<Result<_>>()?, metadata(&elf)?.kernels);
        let code = elf.section_by_name(".text").context("the code object has no code")?;
        let mut lines = vec![None; code.size() as usize / 4];
        for (address, line) in disassemble(file)?.lines().filter_map(parse_line) {
            if let Some(place) = lines.get_mut(address.wrapping_sub(code.address()) as usize / 4) {
                *place = Some(line);
            }
        }
        ensure!(lines.iter().any(Option::is_some), "llvm-objdump found no instructions");
        Ok(Self { arch, base, image, symbols, kernels, lines, code_address: base + code.address(), _segments })
    }
}

fn relocate(elf: &Elf<'_>, image: &mut [u8], base: u64) -> Result<()> {
    for (offset, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let target = match (relocation.flags(), relocation.target()) {
            (RelocationFlags::Elf { r_type: R_AMDGPU_RELATIVE64 }, _) => 0,
            (RelocationFlags::Elf { r_type: R_AMDGPU_ABS64 }, RelocationTarget::Symbol(index)) => {
                let symbol = elf.dynamic_symbols().find(|symbol| symbol.index() == index).context("no such symbol")?;
                ensure!(!symbol.is_undefined(), "`{}` is undefined", symbol.name()?);
                symbol.address()
            }
            (other, _) => bail!("unknown relocation {other:?}"),
        };
        let mut place = image.get_mut(offset as usize..).context("a relocation is outside the object")?;
        place.write_all(&(base + target).wrapping_add_signed(relocation.addend()).to_le_bytes())?;
    }
    Ok(())
}

fn metadata(elf: &Elf<'_>) -> Result<Metadata> {
    for segment in elf.elf_program_headers() {
        for note in segment.notes(Little, elf.data())?.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(Little) == NT_AMDGPU_METADATA {
                return rmp_serde::from_slice(note.desc()).context("the metadata is malformed");
            }
        }
    }
    bail!("the code object has no metadata")
}

/// A child process keeps LLVM out of the program's own, as the product does.
fn disassemble(file: &[u8]) -> Result<String> {
    let tool = Part::Clang.find()?.path.canonicalize()?.with_file_name("llvm-objdump");
    let child = Command::new(&tool).args(["--disassemble", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("cannot run {}", tool.display()))?;
    child.stdin.take().context("no pipe")?.write_all(file)?;
    let mut listing = String::new();
    child.stdout.take().context("no pipe")?.read_to_string(&mut listing)?;
    // There is no status to get if the program ignores SIGCHLD.
    ensure!(child.wait().map_or(true, |status| status.success()), "{} failed", tool.display());
    Ok(listing)
}

/// Reads `TEXT // ADDRESS: WORD...`.
fn parse_line(line: &str) -> Option<(u64, Line)> {
    let (text, comment) = line.split_once("// ")?;
    let (address, encoding) = comment.split_once(':')?;
    let mut words = encoding.split_whitespace().map_while(|word| u32::from_str_radix(word, 16).ok());
    let line = Line { text: text.trim().into(), first_word: words.next()?, bytes: 4 + 4 * words.count() as u32 };
    Some((u64::from_str_radix(address, 16).ok()?, line))
}
