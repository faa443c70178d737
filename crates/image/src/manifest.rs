//! What an image holds, readable without LLVM.
//!
//! Manifests are stored in users' binaries: a field added later needs `#[serde(default)]`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::sycl::{self, Features};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The source file, as the user named it.
    pub source: String,
    /// The `sm_` number that the device pass saw, such as 80.
    pub architecture: u32,
    /// As `sm_90a`: the code may use what only GPUs of just that number have.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub architecture_specific: bool,
    /// Built with `-G`.
    pub device_debug: bool,
    pub kernels: Vec<Kernel>,
    pub variables: Vec<Variable>,
    /// Kernels on which host and device disagree, by the name that the host registers, each with the explanation.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub mismatches: BTreeMap<String, String>,
}

/// The architecture that device code is compiled for when none is named, and the newest that every device runs.
pub const PORTABLE_ARCHITECTURE: u32 = 80;

impl Manifest {
    pub fn is_nvidia_only(&self) -> bool {
        self.architecture > PORTABLE_ARCHITECTURE
    }

    /// Why a kernel must not be launched.
    pub fn mismatch(&self, name: &str) -> Option<&str> {
        self.mismatches.get(name).map(String::as_str)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// The mangled name in the bitcode, which is also the name that the host registers.
    pub name: String,
    /// `file:line` of the definition.
    pub location: String,
    pub parameters: Vec<Parameter>,
    /// The integers and pointers among the parameters, nested ones included, in rising order.
    pub fields: Vec<Field>,
    pub static_shared_bytes: u32,
    /// From `__launch_bounds__`.
    pub max_threads: Option<u32>,
    /// SYCL's optional kernel features.
    #[serde(default, skip_serializing_if = "Features::are_none")]
    pub features: Features,
}

impl Kernel {
    /// Size of the buffer that holds every argument at its parameter's offset.
    pub fn argument_bytes(&self) -> usize {
        self.parameters.last().map_or(0, |last| (last.offset + last.size) as usize)
    }
}

/// A parameter's place in the argument buffer, which is laid out like a C struct.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub offset: u32,
    pub size: u32,
    pub align: u32,
}

/// A scalar in the argument buffer that a kernel may be specialised on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub offset: u32,
    pub size: u32,
    pub kind: FieldKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FieldKind {
    Integer,
    Pointer,
}

/// Storage that every kernel of an image shares, and that the runtime therefore owns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// The name in the bitcode, which is also the name that the host registers.
    pub name: String,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// The section that holds the leading bytes of the initial value. The rest is zero.
    pub initial_section: Option<String>,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Space {
    Global,
    Constant,
    Managed,
}

/// A pointer inside a variable's initial value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    /// Index into [`Manifest::variables`].
    pub target: usize,
    pub addend: i64,
}

/// A kernel's or a variable's name as the source would spell it.
pub fn demangled(name: &str) -> String {
    // Separable compilation adds these to static names.
    let name =
        ["__intern__", "__static__"].iter().find_map(|mark| name.rsplit_once(mark)).map_or(name, |parts| parts.0);
    // Without the prefix, a plain name such as `s` would be read as a type.
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    let whole = symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or_else(|| name.into());
    sycl::kernel_name(&whole).map(String::from).unwrap_or(whole)
}
