//! Loads, stores and atomic operations. The lanes of one take their turns, lowest first.

use anyhow::{Context, Result, bail, ensure};

use super::number::{F16, F32, I32, Type, U32, U64, low_bits, real, wide};
use super::operand::{Origin, Source};
use super::operation::{Meaning, Operation, canonical, of};
use super::syntax::{Instruction, Place};
use super::{Flow, Step, Surroundings};
use crate::memory::{Bytes, LDS_APERTURE, SCRATCH_APERTURE};
use crate::wave::{Wave, lanes_of, special};

/// How the sum of an instruction's address operands is understood.
#[derive(Clone, Copy, PartialEq)]
enum Segment {
    Global,
    Lds,
    Scratch,
    /// Its upper half tells which of the others.
    Flat,
    /// Scratch, through the buffer descriptor in these scalar registers and an offset for the whole wave.
    Buffer(usize, Source),
}

/// What is loaded or stored.
#[derive(Clone, Copy)]
struct Shape {
    bytes: usize,
    signed: bool,
    /// The shift of the half of the register that is used, if it is not used whole.
    half: Option<u32>,
}

enum Action {
    Load(Shape, usize),
    Store(Shape, usize),
    Atomic { bytes: usize, update: Meaning, operands: Vec<Source>, returns_in: Option<usize> },
}

struct Access {
    segment: Segment,
    varying: Source,
    uniform: Source,
    /// Each with its offset from the address.
    actions: Vec<(i64, Action)>,
    /// The kernel has to set FLAT_SCRATCH itself.
    needs_flat_scratch: bool,
}

pub fn decode(instruction: &Instruction<'_>) -> Result<Option<Step>> {
    let words: Vec<&str> = instruction.name.split('_').collect();
    let access = match (instruction.unit, words[0]) {
        ("s", "load") => return scalar_load(instruction, &words).map(Some),
        ("global" | "flat" | "scratch" | "buffer", "load" | "store" | "atomic") => vector_memory(instruction, &words)?,
        ("ds", _) => local_memory(instruction, &words)?,
        _ => None,
    };
    let Some(access) = access else { return Ok(None) };
    let may_wait = match access.actions[0].1 {
        Action::Load(..) => ["glc", "sc1", "scope"].into_iter().any(|past_caches| instruction.flag(past_caches)),
        Action::Store(..) => false,
        Action::Atomic { returns_in, .. } => returns_in.is_some(),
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

    fn extend(self, word: u32) -> u32 {
        if self.signed { Type::Signed(8 * self.bytes as u32).widen(word.into()) as u32 } else { word }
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
            Action::Atomic { bytes: registers * 4, operands: operands.collect(), update, returns_in }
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
            (Segment::Buffer(instruction.scalar(2)?, term(3)?), ZERO)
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
        let action = Action::Atomic { bytes: ty.bits() as usize / 8, update, operands, returns_in };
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

impl Access {
    fn run(&self, wave: &mut Wave, surroundings: &mut Surroundings<'_>) -> Result<()> {
        let uniform = match self.segment {
            Segment::Buffer(descriptor, offset) => {
                // The wave's scratch is interleaved by lane, so each lane gets a share of the wave's offset.
                let base = (wave.pair(descriptor) as i64 & low_bits(48)) + offset.value(wave);
                let is_scratch = wave.scalars[descriptor + 1] >> 31 != 0;
                ensure!(is_scratch || wave.exec() == 0, "the buffer descriptor is not that of scratch memory");
                (base - wave.scratch_address as i64) / wave.lanes as i64
            }
            _ => self.uniform.value(wave),
        };
        for lane in lanes_of(wave.exec()) {
            let base = self.varying.in_lane(wave, lane).wrapping_add(uniform);
            for (offset, action) in &self.actions {
                let outcome = self.run_in_lane(wave, surroundings, lane, [base, *offset], action);
                outcome.with_context(|| format!("in lane {lane}"))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn run_in_lane(
        &self,
        wave: &mut Wave,
        surroundings: &mut Surroundings<'_>,
        lane: usize,
        [base, offset]: [i64; 2],
        action: &Action,
    ) -> Result<()> {
        let address = base.wrapping_add(offset) as u64;
        // The hardware looks at a flat address before it adds the offset.
        let segment = match (self.segment, base as u64 >> 32 << 32) {
            (Segment::Flat, LDS_APERTURE) => Segment::Lds,
            (Segment::Flat, SCRATCH_APERTURE) => Segment::Scratch,
            (other, _) => other,
        };
        let mut words = [[0; 4]; 4];
        let mut values = [0; 5];
        let (length, writes) = match action {
            Action::Load(shape, _) => (shape.bytes, false),
            Action::Store(shape, first) => {
                for (register, word) in (*first..).zip(&mut words[..shape.bytes.div_ceil(4)]) {
                    *word = (wave.row(register)[lane] >> shape.half.unwrap_or(0)).to_le_bytes();
                }
                (shape.bytes, true)
            }
            Action::Atomic { bytes, operands, .. } => {
                ensure!(address.is_multiple_of(*bytes as u64), "the atomic operation at {address:#x} is misaligned");
                ensure!(!matches!(segment, Segment::Scratch), "scratch memory has no atomic operations");
                for (value, operand) in values[1..].iter_mut().zip(operands) {
                    *value = operand.in_lane(wave, lane);
                }
                (*bytes, true)
            }
        };
        let bytes = match segment {
            Segment::Global | Segment::Flat => surroundings.memory.bytes(address, length, writes)?,
            Segment::Lds => Bytes::within(surroundings.lds, address as u32, length, writes, "LDS")?,
            Segment::Scratch | Segment::Buffer(..) => {
                if self.needs_flat_scratch && wave.pair(special::FLAT_SCRATCH) != wave.scratch_address {
                    bail!("FLAT_SCRATCH does not point at the wave's scratch memory");
                }
                let size = wave.scratch.len() / wave.lanes;
                Bytes::within(&mut wave.scratch[lane * size..][..size], address as u32, length, writes, "scratch")?
            }
        };
        match action {
            Action::Store(..) => bytes.write(&words.as_flattened()[..length]),
            Action::Load(shape, first) => {
                bytes.read(&mut words.as_flattened_mut()[..length]);
                for (register, word) in (*first..).zip(&words[..length.div_ceil(4)]) {
                    let (place, value) = (&mut wave.row_mut(register)[lane], shape.extend(u32::from_le_bytes(*word)));
                    *place = shape.half.map_or(value, |shift| *place & !(0xffff << shift) | (value & 0xffff) << shift);
                }
            }
            Action::Atomic { update, returns_in, .. } => {
                let old = bytes.update(|old| {
                    values[0] = old as i64;
                    update.one(&values) as u64
                });
                for (index, register) in returns_in.iter().flat_map(|&first| first..first + length / 4).enumerate() {
                    wave.row_mut(register)[lane] = (old >> (32 * index)) as u32;
                }
            }
        }
        Ok(())
    }
}
