//! The threads among which an atomic operation or a fence gives order.
//!
//! Lowering records it as metadata. As LLVM's own scope, it would make x86 drop its fences.

use anywarp_llvm::{Module, Value};

const KIND: &str = "anywarp.reach";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Block,
    Device,
    System,
}

impl Reach {
    /// From the name of a scope in PTX.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "cta" => Some(Self::Block),
            "gpu" | "gl" => Some(Self::Device),
            "sys" => Some(Self::System),
            _ => None,
        }
    }

    pub fn record<'m>(self, module: &Module<'_>, instruction: Value<'m>) -> Value<'m> {
        let name = module.metadata_string(["cta", "gpu", "sys"][self as usize]);
        instruction.set_metadata(KIND, Some(module.metadata_node(&[name])));
        instruction
    }

    pub fn of(instruction: Value<'_>) -> Option<Self> {
        Self::from_name(&(*instruction.metadata(KIND)?.members().first()?)?.as_string()?)
    }
}
