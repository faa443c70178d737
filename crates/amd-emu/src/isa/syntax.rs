//! Reads the text of an instruction, as LLVM prints it.

use std::cell::RefCell;

use anyhow::{Context, Result, bail, ensure};

use super::Layout;
use super::number::Type;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::wave::special;

/// These only choose an encoding, or how caches are used.
const HARMLESS_MODIFIERS: [&str; 8] = ["glc", "slc", "dlc", "sc0", "sc1", "nt", "th", "scope"];
const ENCODINGS: [&str; 4] = ["e32", "e64", "dpp", "sdwa"];

pub struct Instruction<'a> {
    /// `s`, `v`, `ds`, `global` and so on.
    pub unit: &'a str,
    /// The rest of the mnemonic, without its encoding.
    pub name: &'a str,
    /// The name without the types at its end.
    pub stem: &'a str,
    /// The result's comes first.
    pub types: Vec<Type>,
    pub operands: Vec<&'a str>,
    /// Those that no decoder has asked for yet.
    modifiers: RefCell<Vec<&'a str>>,
    pub word: u32,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Scalar(usize),
    Vector(usize),
    Integer(i64),
    Float(f64),
    /// The 32 bits that follow the instruction.
    Literal(u32),
    /// `null` or `off`.
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub place: Place,
    pub registers: usize,
    /// The upper half of a register, as in `v1.h`.
    pub high: bool,
    pub negated: bool,
    pub absolute: bool,
    pub sign_extended: bool,
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        Self { place, registers: 1, high: false, negated: false, absolute: false, sign_extended: false }
    }
}

impl<'a> Instruction<'a> {
    pub fn parse(text: &'a str, word: u32, layout: Layout) -> Self {
        let mut depth = 0;
        let mut words = text.split(|character| {
            depth += i32::from(matches!(character, '(' | '[')) - i32::from(matches!(character, ')' | ']'));
            character == ' ' && depth == 0
        });
        let mnemonic = words.next().unwrap_or_default();
        let (unit, mut name) = mnemonic.split_once('_').unwrap_or((mnemonic, ""));
        while let Some((rest, _)) = name.rsplit_once('_').filter(|(_, last)| ENCODINGS.contains(last)) {
            name = rest;
        }
        let (mut stem, mut types) = (name, Vec::new());
        while let Some((rest, ty)) = stem.rsplit_once('_').and_then(|(rest, last)| Some((rest, Type::parse(last)?))) {
            stem = rest;
            types.insert(0, ty);
        }
        let mut operands = Vec::new();
        for word in words.by_ref() {
            operands.push(word.trim_end_matches(','));
            if !word.ends_with(',') {
                break;
            }
        }
        Self { unit, name, stem, types, operands, modifiers: RefCell::new(words.collect()), word, layout }
    }

    /// The value of `name:value`, or nothing for a bare `name`. Each modifier can be taken once.
    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        let mut modifiers = self.modifiers.borrow_mut();
        let index = modifiers.iter().position(|modifier| modifier.split(':').next() == Some(name))?;
        Some(modifiers.remove(index).split_once(':').map_or("", |(_, value)| value))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.modifier(name).is_some()
    }

    pub fn number(&self, name: &str) -> Result<Option<i64>> {
        self.modifier(name).map(integer).transpose()
    }

    pub fn list(&self, name: &str) -> Result<Option<Vec<usize>>> {
        let parse = |list: &str| list.trim_matches(['[', ']']).split(',').map(|item| Ok(item.parse()?)).collect();
        self.modifier(name).map(parse).transpose()
    }

    /// A list of zeros and ones, with one for each operand.
    pub fn choices(&self, name: &str, default: bool) -> Result<[bool; 4]> {
        let list = self.list(name)?.unwrap_or_default();
        Ok(std::array::from_fn(|index| list.get(index).map_or(default, |&choice| choice == 1)))
    }

    pub fn check_modifiers_are_used(&self) -> Result<()> {
        for name in HARMLESS_MODIFIERS {
            self.modifier(name);
        }
        let unused = self.modifiers.borrow();
        ensure!(unused.is_empty(), "unknown modifier `{}`", unused.join(" "));
        Ok(())
    }

    pub fn operand(&self, index: usize) -> Result<Operand> {
        let mut text = *self.operands.get(index).context("an operand is missing")?;
        let mut unwrap = |before: &str, after: &str| {
            let inner = text.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
            let inner = inner.filter(|inner| before != "-" || !inner.starts_with(|first: char| first.is_ascii_digit()));
            inner.map(|inner| text = inner).is_some()
        };
        let negated = unwrap("-", "") || unwrap("neg(", ")");
        let (absolute, sign_extended) = (unwrap("|", "|"), unwrap("sext(", ")"));
        let high = !unwrap("", ".l") && unwrap("", ".h");
        unwrap("lit(", ")");
        let (place, registers) = self.place(text).with_context(|| format!("operand `{text}`"))?;
        Ok(Operand { place, registers, high, negated, absolute, sign_extended })
    }

    pub fn vector(&self, index: usize) -> Result<usize> {
        match self.operand(index)?.place {
            Place::Vector(register) => Ok(register),
            _ => bail!("`{}` is not a vector register", self.operands[index]),
        }
    }

    /// A scalar register that is written.
    pub fn scalar(&self, index: usize) -> Result<usize> {
        match self.operand(index)?.place {
            Place::Scalar(register) => Ok(register),
            Place::Nothing => Ok(special::DISCARD),
            _ => bail!("`{}` is not a scalar register", self.operands[index]),
        }
    }

    fn place(&self, text: &str) -> Result<(Place, usize)> {
        let scalar = |register, registers| (Place::Scalar(register), registers);
        Ok(match text {
            "null" | "off" => (Place::Nothing, 1),
            "vcc" => scalar(special::VCC, 2),
            "vcc_lo" => scalar(special::VCC, 1),
            "vcc_hi" => scalar(special::VCC + 1, 1),
            "exec" => scalar(special::EXEC, 2),
            "exec_lo" => scalar(special::EXEC, 1),
            "exec_hi" => scalar(special::EXEC + 1, 1),
            "flat_scratch" => scalar(special::FLAT_SCRATCH, 2),
            "flat_scratch_lo" => scalar(special::FLAT_SCRATCH, 1),
            "flat_scratch_hi" => scalar(special::FLAT_SCRATCH + 1, 1),
            "m0" => scalar(special::M0, 1),
            "src_scc" => scalar(special::SCC, 1),
            "src_shared_base" => (Place::Integer(LDS_APERTURE as i64), 1),
            "src_private_base" => (Place::Integer(SCRATCH_APERTURE as i64), 1),
            _ if text.starts_with("0x") => (Place::Literal(integer(text)? as u32), 1),
            _ if text.starts_with(char::is_alphabetic) => self.registers(text)?,
            _ if text.contains('.') => (Place::Float(text.parse()?), 1),
            _ => (Place::Integer(integer(text)?), 1),
        })
    }

    /// Such as `s4` or `v[2:3]`.
    fn registers(&self, text: &str) -> Result<(Place, usize)> {
        let numbers = text.trim_start_matches(char::is_alphabetic);
        let range = numbers.trim_matches(['[', ']']);
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (first, last): (usize, usize) = (first.parse()?, last.parse()?);
        let Layout { first_accumulator, vector_registers, .. } = self.layout;
        let (start, end, place): (_, _, fn(usize) -> Place) = match &text[..text.len() - numbers.len()] {
            "s" => (0, special::VCC, Place::Scalar),
            "ttmp" => (special::TRAP_TEMPORARIES, special::M0, Place::Scalar),
            "v" => (0, first_accumulator, Place::Vector),
            "a" => (first_accumulator, vector_registers, Place::Vector),
            _ => bail!("unknown register"),
        };
        ensure!(start + last < end, "the kernel descriptor allots only {} such registers", end - start);
        Ok((place(start + first), last + 1 - first))
    }
}

fn integer(text: &str) -> Result<i64> {
    let radix = if text.contains("0x") { 16 } else { 10 };
    i64::from_str_radix(&text.replace("0x", ""), radix).with_context(|| format!("`{text}` is not a number"))
}
