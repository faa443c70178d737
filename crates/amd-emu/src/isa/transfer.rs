//! Decodes loads, stores and atomic operations.

use anyhow::{Context, Result};

use super::access::{Access, Action, Atomic, Segment, Shape};
use super::number::{F16, F32, I32, Type, U32, U64, real, wide};
use super::operand::{Origin, Source};
use super::operation::{Meaning, Operation, canonical, of};
use super::syntax::{Instruction, Place};
use super::{Flow, Step};

pub fn decode(instruction: &Instruction<'_>) -> Result<Option<Step>> {
    let words: Vec<&str> = instruction.name.split('_').collect();
    let access = match (instruction.unit, words[0]) {
        ("s", "load") => return scalar_load(instruction, &words).map(Some),
        ("global" | "flat" | "scratch" | "buffer", "load" | "store" | "atomic") => vector_memory(instruction, &words)?,
        ("ds", _) => local_memory(instruction, &words)?,
        _ => None,
    };
    let Some(access) = access else { return Ok(None) };
    let may_wait = match &access.actions[0].1 {
        Action::Load(..) => ["glc", "sc1", "scope"].into_iter().any(|past_caches| instruction.flag(past_caches)),
        Action::Store(..) => false,
        Action::Atomic(atomic) => atomic.returns_in.is_some(),
    };
    let flow = if may_wait { Flow::Yield } else { Flow::Next };
    Ok(Some(Box::new(move |wave, surroundings| access.run(wave, surroundings).map(|()| flow))))
}

impl Shape {
    /// `words` are those of the mnemonic after the verb.
    fn parse(words: &[&str]) -> Option<Self> {
        let (mut ty, mut half) = (None, None);
        for word in words {
            match *word {
                "d16" => half = Some(0),
                "hi" => half = Some(16),
                "byte" | "ubyte" => ty = Some(Type::Unsigned(8)),
                "sbyte" => ty = Some(Type::Signed(8)),
                "short" | "ushort" => ty = Some(Type::Unsigned(16)),
                "sshort" => ty = Some(Type::Signed(16)),
                "dword" => ty = Some(U32),
                _ => {
                    let dwords = word.strip_prefix("dwordx").and_then(|count| count.parse::<u32>().ok());
                    ty = Some(dwords.map(|count| Type::Unsigned(32 * count)).or(Type::parse(word))?);
                }
            }
        }
        ty.map(|ty| Self { bytes: ty.bits() as usize / 8, signed: ty.is_signed(), half })
    }
}

fn scalar_load(instruction: &Instruction<'_>, words: &[&str]) -> Result<Step> {
    let shape = Shape::parse(&words[1..]).context("unknown size")?;
    let (first, base) = (instruction.scalar(0)?, Source::uniform(instruction.operand(1)?, U64)?);
    let offset = instruction.operand(2)?;
    let offset = Source::uniform(offset, if matches!(offset.place, Place::Scalar(_)) { U32 } else { I32 })?;
    let constant = instruction.number("offset")?.unwrap_or(0);
    let alignment = !(shape.bytes.min(4) as i64 - 1);
    Ok(Box::new(move |wave, surroundings| {
        // Each term loses its low bits, and not only their sum.
        let terms = [base.value(wave), offset.value(wave), constant];
        let address = terms.into_iter().fold(0i64, |sum, term| sum.wrapping_add(term & alignment));
        let mut bytes = [0; 64];
        surroundings.memory.bytes(address as u64, shape.bytes, false)?.read(&mut bytes[..shape.bytes]);
        for (register, word) in (first..).zip(&bytes.as_chunks().0[..shape.bytes.div_ceil(4)]) {
            wave.scalars[register] = shape.extend(u32::from_le_bytes(*word));
        }
        Ok(Flow::Next)
    }))
}

fn vector_memory(instruction: &Instruction<'_>, words: &[&str]) -> Result<Option<Access>> {
    let (unit, verb, count) = (instruction.unit, words[0], instruction.operands.len());
    let returns = verb == "load" || verb == "atomic" && count == if unit == "flat" { 3 } else { 4 };
    // The places of the operands.
    let (address, data) = match unit {
        "buffer" => (1, 0),
        _ => (usize::from(returns), usize::from(returns) + 1),
    };
    let action = match (verb, Shape::parse(&words[1..])) {
        ("load", Some(shape)) => Action::Load(shape, instruction.vector(0)?),
        ("store", Some(shape)) => Action::Store(shape, instruction.vector(data)?),
        ("atomic", _) if unit != "buffer" => {
            let Some((ty, update)) = atomic(&words[1..]) else { return Ok(None) };
            let (first, registers) = (instruction.vector(data)?, ty.bits() as usize / 32);
            let operands =
                (0..update.arity() - 1).map(|index| Source::plain(Origin::Vector(first + index * registers), ty));
            let returns_in = returns.then(|| instruction.vector(0)).transpose()?;
            Action::Atomic(Atomic { bytes: registers * 4, operands: operands.collect(), update, returns_in })
        }
        _ => return Ok(None),
    };
    let term = |index: usize| -> Result<Source> {
        let operand = instruction.operand(index)?;
        Ok(Source::new(operand, if operand.registers == 2 { U64 } else { U32 }))
    };
    let (segment, uniform) = match unit {
        "global" => (Segment::Global, term(count - 1)?),
        "scratch" => (Segment::Scratch, term(count - 1)?),
        "flat" => (Segment::Flat, ZERO),
        _ => {
            instruction.flag("offen");
            (Segment::Buffer(instruction.scalar(2)?), term(3)?)
        }
    };
    let actions = vec![(instruction.number("offset")?.unwrap_or(0), action)];
    let needs_flat_scratch = unit != "buffer" && !instruction.layout.arch.architected_scratch;
    Ok(Some(Access { segment, varying: term(address)?, uniform, actions, needs_flat_scratch }))
}

const ZERO: Source =
    Source { origin: Origin::Constant(0), is_pair: false, field: None, absolute: false, negated: false, ty: U32 };

fn local_memory(instruction: &Instruction<'_>, words: &[&str]) -> Result<Option<Access>> {
    let loads = words[0].starts_with("read") || words[0] == "load";
    let stores = words[0].starts_with("write") || words[0] == "store";
    let address = usize::from(loads || words.contains(&"rtn"));
    let mut actions = Vec::new();
    if loads || stores {
        let is_double = words[0].contains('2') || words.contains(&"2addr");
        let is_far = words[0].ends_with("st64") || words.contains(&"stride64");
        let Some(shape) = Shape::parse(&words[if is_double { words.len() - 1 } else { 1 }..]) else { return Ok(None) };
        let (offsets, scale): (&[&str], _) = match is_double {
            true => (&["offset0", "offset1"], shape.bytes as i64 * if is_far { 64 } else { 1 }),
            false => (&["offset"], 1),
        };
        for (index, name) in offsets.iter().enumerate() {
            let action = match loads {
                true => Action::Load(shape, instruction.vector(0)? + index * shape.bytes / 4),
                false => Action::Store(shape, instruction.vector(1 + index)?),
            };
            actions.push((instruction.number(name)?.unwrap_or(0) * scale, action));
        }
    } else {
        let Some((ty, update)) = atomic(words) else { return Ok(None) };
        let operand = |index| Ok(Source::new(instruction.operand(address + index)?, ty));
        let mut operands = (1..update.arity()).map(operand).collect::<Result<Vec<Source>>>()?;
        if words[0] == "cmpst" {
            operands.reverse();
        }
        let returns_in = (address == 1).then(|| instruction.vector(0)).transpose()?;
        let action = Action::Atomic(Atomic { bytes: ty.bits() as usize / 8, update, operands, returns_in });
        actions.push((instruction.number("offset")?.unwrap_or(0), action));
    }
    let varying = Source::new(instruction.operand(address)?, U32);
    Ok(Some(Access { segment: Segment::Lds, varying, uniform: ZERO, actions, needs_flat_scratch: false }))
}

/// The unsigned type of an atomic operation's size, and its meaning on such raw bits.
fn atomic(words: &[&str]) -> Option<(Type, Meaning)> {
    let (last, rest) = words.split_last()?;
    if words[0] == "pk" {
        let add: fn(i64, i64) -> i64 = match *last {
            "f16" => |a, b| F16.narrow(wide(real(F16.widen(a)) + real(F16.widen(b)))),
            _ => |a, b| {
                let sum = F32.narrow(wide(real(F32.widen(a << 16)) + real(F32.widen(b << 16))));
                (sum + 0x7fff + (sum >> 16 & 1)) >> 16 & 0xffff
            },
        };
        return Some((U32, of(move |[old, a]| add(old, a) | add(old >> 16, a >> 16) << 16)));
    }
    // Older names have no type, but may have a letter for it before the stem.
    let (stem, ty) = match Type::parse(last) {
        Some(ty) => (canonical(&rest.join("_")), ty),
        None => {
            let bits = if *last == "x2" { 64 } else { 32 };
            match words[0] {
                "smin" | "smax" => (words[0][1..].into(), Type::Signed(bits)),
                "umin" | "umax" => (words[0][1..].into(), Type::Unsigned(bits)),
                "fmin" | "fmax" => (words[0][1..].into(), Type::Float(bits)),
                stem => (stem.into(), Type::Unsigned(bits)),
            }
        }
    };
    let meaning = Operation::named(if stem.starts_with("cmpst") { "cmpswap" } else { &stem }, &[ty])?.meaning;
    let arity = meaning.arity();
    let update = move |[old, a, b]: [i64; 3]| ty.narrow(meaning.one(&[old, a, b, 0, 0].map(|raw| ty.widen(raw))));
    Some((Type::Unsigned(ty.bits()), if arity == 3 { of(update) } else { of(move |[old, a]| update([old, a, 0])) }))
}
