//! What instructions mean. LLVM's disassembler gives the text of one, and [`decode`] turns that into a [`Step`].
//!
//! A mnemonic is a unit, a stem and types, as in `v_max_i16`. Each stem is defined once, in [`integer`] or [`float`],
//! over values that are widened to 64 bits. That serves every type, the scalar, vector, packed and atomic forms, and
//! every architecture.

mod access;
mod control;
mod crossing;
mod division;
mod float;
mod integer;
mod number;
mod operand;
mod operation;
mod scalar;
mod syntax;
mod transfer;
mod vector;

use anyhow::{Result, anyhow};

use crate::arch::Arch;
use crate::memory::View;
use crate::wave::Wave;
pub use control::CLOCK_KILOHERTZ;
use syntax::Instruction;
pub use vector::Workspace;

/// What the meaning of an instruction's text depends on, from the kernel descriptor.
#[derive(Clone, Copy)]
pub struct Layout {
    pub arch: &'static Arch,
    pub lanes: usize,
    pub vector_registers: usize,
    pub first_accumulator: usize,
}

/// What a wave works on besides its own state.
pub struct Surroundings<'a> {
    pub lds: &'a mut [u8],
    pub memory: &'a mut View,
    pub workspace: &'a mut Workspace,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// The wave may be waiting for another, so its turn ends.
    Yield,
    Barrier,
    End,
}

/// Carries out an instruction. The wave's program counter is already past it.
pub type Step = Box<dyn Fn(&mut Wave, &mut Surroundings<'_>) -> Result<Flow> + Send + Sync>;

/// `word` is the first of the instruction's encoding. A modifier that nothing here acts on is an error.
pub fn decode(text: &str, word: u32, layout: Layout) -> Result<Step> {
    if control::has_no_effect(text) {
        return Ok(plain(|_| {}));
    }
    if let Some((first, second)) = text.split_once(" :: ") {
        return vector::dual([Instruction::parse(first, word, layout), Instruction::parse(second, word, layout)]);
    }
    let instruction = Instruction::parse(text, word, layout);
    let mut decoders =
        [control::decode, crossing::decode, transfer::decode, scalar::decode, vector::decode].into_iter();
    let step = decoders.find_map(|decode| decode(&instruction).transpose()).ok_or_else(unknown_opcode)??;
    instruction.check_modifiers_are_used()?;
    Ok(step)
}

fn unknown_opcode() -> anyhow::Error {
    anyhow!("unknown opcode")
}

/// A step that touches only the wave, and cannot fail.
fn plain(effect: impl Fn(&mut Wave) + Send + Sync + 'static) -> Step {
    Box::new(move |wave, _| {
        effect(wave);
        Ok(Flow::Next)
    })
}
