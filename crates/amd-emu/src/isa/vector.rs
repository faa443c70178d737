//! The vector unit's arithmetic. An instruction is one or two *parts*: a result and its carry, the halves of a packed
//! operation, or the two operations of a dual issue. All parts read before any writes.

use anyhow::{Context, Result, bail, ensure};

use super::crossing::{self, Dpp};
use super::number::{F16, F32, Lanes, Type, U16, U32};
use super::operand::{Destination, Field, Origin, Source, mask_of};
use super::operation::{MOST_SOURCES, Meaning, Operation, canonical, of};
use super::syntax::{Instruction, Operand, Place};
use super::{Flow, Step, float, integer, unknown_opcode};
use crate::wave::{CHUNK, mode, special};

/// Room for the values of one instruction.
#[derive(Default)]
pub struct Workspace {
    sources: [Lanes; MOST_SOURCES],
    results: [Lanes; 2],
}

struct Part {
    /// None for a part that shares the sources of the one before it.
    sources: Vec<Source>,
    meaning: Meaning,
    target: Target,
}

enum Target {
    Vector(Destination),
    /// Scalar registers that get a bit for each lane.
    Masks(Vec<usize>),
}

fn step(parts: Vec<Part>, dpp: Option<Dpp>) -> Step {
    Box::new(move |wave, surroundings| {
        ensure!(wave.scalars[special::MODE] & mode::REGISTER_INDEXING == 0, "only moves can have indexed registers");
        let Workspace { sources, results } = surroundings.workspace;
        let enabled = dpp.as_ref().map_or(wave.exec(), |dpp| dpp.fetch(wave));
        let mut mask = 0;
        for chunk in 0..wave.lanes / CHUNK {
            let enabled = (enabled >> (chunk * CHUNK)) as u32;
            if enabled == 0 {
                continue;
            }
            for (part, results) in parts.iter().zip(results.iter_mut()) {
                for (source, lanes) in part.sources.iter().zip(sources.iter_mut()) {
                    source.read(wave, chunk, lanes);
                }
                part.meaning.all(sources, results);
            }
            for (part, results) in parts.iter().zip(results.iter_mut()) {
                match &part.target {
                    Target::Vector(destination) => destination.write(wave, chunk, enabled, results),
                    Target::Masks(_) => mask |= u64::from(mask_of(results) & enabled) << (chunk * CHUNK),
                }
            }
        }
        if let Some(Part { target: Target::Masks(registers), .. }) = parts.last() {
            registers.iter().for_each(|&register| wave.set_mask(register, mask));
        }
        Ok(Flow::Next)
    })
}

pub fn dual(halves: [Instruction<'_>; 2]) -> Result<Step> {
    let mut parts = Vec::new();
    for mut half in halves {
        half.stem = half.stem.trim_start_matches("dual_");
        if half.stem == "cndmask" {
            half.operands.push("vcc_lo");
        }
        parts.extend(parts_of(&half)?.ok_or_else(unknown_opcode)?);
    }
    Ok(step(parts, None))
}

pub fn decode(instruction: &Instruction<'_>) -> Result<Option<Step>> {
    if instruction.unit != "v" {
        return Ok(None);
    }
    let Some(mut parts) = parts_of(instruction)? else { return Ok(None) };
    // Reversed operations have swapped their sources by now.
    let dpp = Dpp::decode(instruction, &mut parts[0].sources[usize::from(unreversed(instruction.stem).is_some())])?;
    let splits_first_source = instruction.stem.starts_with("pk_") || parts[0].sources.len() == MOST_SOURCES;
    ensure!(dpp.is_none() || !splits_first_source, "DPP is not emulated for packed sources");
    let may_be_indexed = instruction.name == "mov_b32" && instruction.layout.arch.generation == 9;
    let step = step(parts, dpp);
    Ok(Some(if may_be_indexed { crossing::follow_indexing(instruction, step)? } else { step }))
}

fn parts_of(instruction: &Instruction<'_>) -> Result<Option<Vec<Part>>> {
    match instruction.stem {
        "swap" => swap(instruction).map(Some),
        "pack" => side_by_side(instruction, "mov", &[F16]),
        "cvt_pk" if instruction.types[0].bits() == 16 => side_by_side(instruction, "cvt", &instruction.types),
        "cvt_pkrtz" | "cvt_pk_rtz" => side_by_side(instruction, "cvt_rtz", &instruction.types),
        "cvt_pknorm" | "cvt_pk_norm" => side_by_side(instruction, "cvt_norm", &instruction.types),
        stem if stem.starts_with("pk_") => packed(instruction),
        stem if stem.starts_with("dot") => dot_product(instruction),
        stem if stem.contains("_mix") => mixed(instruction),
        _ => ordinary(instruction),
    }
}

/// The stem of the operation that this one is with its first two sources swapped.
fn unreversed(stem: &str) -> Option<String> {
    (stem.contains("rev") && stem != "bfrev").then(|| stem.replace("rev", ""))
}

/// The operands from `first` on, and the destination again if the operation adds to it.
fn source_operands(instruction: &Instruction<'_>, first: usize) -> Result<Vec<Operand>> {
    let stem = instruction.stem;
    let accumulates = stem.contains("mac") || stem.starts_with("dot") && stem.ends_with('c');
    (first..instruction.operands.len())
        .chain(accumulates.then_some(0))
        .map(|index| instruction.operand(index))
        .collect()
}

fn destination(instruction: &Instruction<'_>, ty: Type) -> Result<Destination> {
    let factor =
        instruction.number("mul")?.map(|it| it as f64).or(instruction.number("div")?.map(|it| 1.0 / it as f64));
    Ok(Destination { clamps: instruction.flag("clamp"), factor, ..Destination::plain(instruction.vector(0)?, ty) })
}

/// Which byte `v_cvt_f32_ubyteN` converts.
fn converted_byte(instruction: &Instruction<'_>) -> Option<u32> {
    instruction.stem.strip_prefix("cvt_f32_ubyte")?.parse().ok()
}

/// The canonical stem of an instruction with one operation, and that operation.
fn operation_of(instruction: &Instruction<'_>) -> Option<(String, Operation)> {
    let written = unreversed(instruction.stem).unwrap_or(instruction.stem.replace("cmpx", "cmp"));
    let (stem, types) = match instruction.types.as_slice() {
        [] if converted_byte(instruction).is_some() => ("cvt".into(), &[F32, U32][..]),
        // These differ only in what becomes of the register's other half.
        types @ [ty] if ty.bits() == 16 => (canonical(written.trim_end_matches("_legacy")), types),
        types => (canonical(&written), types),
    };
    let operation = Operation::named(&stem, types)?;
    Some((stem, operation))
}

fn ordinary(instruction: &Instruction<'_>) -> Result<Option<Vec<Part>>> {
    let Some((stem, Operation { meaning, result, sources, flag })) = operation_of(instruction) else { return Ok(None) };
    let writes_exec = instruction.stem.starts_with("cmpx");
    let has_flag = instruction.stem.split('_').any(|word| word == "co")
        || matches!(stem.as_str(), "div_scale" | "mad") && flag.is_some();
    let results = if writes_exec && instruction.layout.arch.generation >= 10 { 0 } else { 1 + usize::from(has_flag) };
    let high_halves = instruction.list("op_sel")?.unwrap_or_default();
    let mut sources = ordinary_sources(instruction, results, sources, &high_halves)?;
    add_lane_sources(&stem, &mut sources)?;
    ensure!(sources.len() == meaning.arity(), "unexpected operands");

    if stem.starts_with("cmp_") {
        let named = (0..results).map(|index| instruction.scalar(index));
        let masks = named.chain(writes_exec.then_some(Ok(special::EXEC))).collect::<Result<_>>()?;
        return Ok(Some(vec![Part { sources, meaning, target: Target::Masks(masks) }]));
    }
    let mut destination = destination(instruction, result)?;
    // On GFX9, only the operations that can choose a half leave the other alone.
    let keeps_other_half = instruction.layout.arch.generation >= 10
        || sources.len() == 3 && instruction.stem == stem
        || matches!(instruction.name, "add_i16" | "sub_i16");
    if let Some(name) = instruction.modifier("dst_sel") {
        let rest = instruction.modifier("dst_unused");
        destination.field = Some(selected_field(name, rest == Some("UNUSED_SEXT"))?);
        destination.keeps_rest = rest == Some("UNUSED_PRESERVE");
    } else if result.bits() == 16 && keeps_other_half {
        destination = destination.in_half(instruction.operand(0)?.high || high_halves.last() == Some(&1));
    }
    let mut parts = vec![Part { sources, meaning, target: Target::Vector(destination) }];
    if has_flag && instruction.operand(1)?.place != Place::Nothing {
        let target = Target::Masks(vec![instruction.scalar(1)?]);
        parts.push(Part { sources: Vec::new(), meaning: flag.context("unknown carry")?, target });
    }
    Ok(Some(parts))
}

/// The sources that are written out, in the order of the operation's `types`.
fn ordinary_sources(
    instruction: &Instruction<'_>,
    first: usize,
    types: Vec<Type>,
    high_halves: &[usize],
) -> Result<Vec<Source>> {
    let mut operands: Vec<(usize, Operand)> = source_operands(instruction, first)?.into_iter().enumerate().collect();
    if unreversed(instruction.stem).is_some() {
        operands.swap(0, 1);
    }
    let source = |((index, operand), ty): ((usize, Operand), Type)| {
        let mut source =
            Source::new(Operand { high: operand.high || high_halves.get(index) == Some(&1), ..operand }, ty);
        if let Some(name) = instruction.modifier(&format!("src{index}_sel")) {
            source.field = Some(selected_field(name, operand.sign_extended)?);
        }
        if let Some(byte) = converted_byte(instruction) {
            source.field = Some(Field::unsigned(byte * 8 + source.field.map_or(0, |field| field.shift), 8));
        }
        Ok(source)
    };
    operands.into_iter().zip(types).map(source).collect()
}

/// Some operations also depend on the lane's number, or on its bit in a mask.
fn add_lane_sources(stem: &str, sources: &mut Vec<Source>) -> Result<()> {
    match stem {
        "div_fmas" => sources.push(Source::plain(Origin::Mask(special::VCC), U32)),
        "mbcnt_lo" | "mbcnt_hi" => sources.push(Source::plain(Origin::LaneNumber, U32)),
        "cndmask" | "addc" | "subb" => {
            let mask = &mut sources.last_mut().context("the lane mask is missing")?.origin;
            *mask = match *mask {
                Origin::Scalar(register) => Origin::Mask(register),
                Origin::Constant(all @ (0 | -1)) => Origin::Constant(all & 1),
                _ => bail!("unexpected lane mask"),
            };
        }
        _ => {}
    }
    Ok(())
}

/// The field that an SDWA modifier names.
fn selected_field(name: &str, signed: bool) -> Result<Field> {
    let (bits, index) = match name.split_once('_') {
        Some(("BYTE", index)) => (8, index.parse()?),
        Some(("WORD", index)) => (16, index.parse()?),
        _ => (32, 0),
    };
    Ok(Field { shift: bits * index, ty: if signed { Type::Signed(bits) } else { Type::Unsigned(bits) } })
}

/// The sources of the low and of the high half of a packed operation.
fn packed_sources(instruction: &Instruction<'_>, operands: &[Operand], ty: Type) -> Result<[Vec<Source>; 2]> {
    let half = |selectors: [bool; 4], negations: [bool; 4]| {
        let source = |(index, &operand): (usize, &Operand)| Source {
            is_pair: ty.bits() == 32,
            field: Some(Field::unsigned(u32::from(selectors[index]) * ty.bits(), ty.bits())),
            negated: negations[index],
            ..Source::new(operand, ty)
        };
        operands.iter().enumerate().map(source).collect()
    };
    Ok([
        half(instruction.choices("op_sel", false)?, instruction.choices("neg_lo", false)?),
        half(instruction.choices("op_sel_hi", true)?, instruction.choices("neg_hi", false)?),
    ])
}

fn packed(instruction: &Instruction<'_>) -> Result<Option<Vec<Part>>> {
    let (written, ty) = (&instruction.stem["pk_".len()..], *instruction.types.first().ok_or_else(unknown_opcode)?);
    let stem = unreversed(written).unwrap_or(written.into());
    let mut halves = packed_sources(instruction, &source_operands(instruction, 1)?, ty)?;
    if stem == "mov" {
        halves = [vec![halves[0][0]], vec![halves[0][1]]];
    }
    let (whole, mut parts) = (destination(instruction, ty)?, Vec::new());
    for (index, mut sources) in halves.into_iter().enumerate() {
        let Some(Operation { meaning, .. }) = Operation::named(&stem, &[ty]) else { return Ok(None) };
        ensure!(sources.len() == meaning.arity(), "unexpected operands");
        if stem != written {
            sources.swap(0, 1);
        }
        let half = match ty.bits() {
            16 => whole.in_half(index == 1),
            _ => Destination { register: whole.register + index, ..whole },
        };
        parts.push(Part { sources, meaning, target: Target::Vector(half) });
    }
    Ok(Some(parts))
}

/// One operation on each of two sources, for the halves of the result.
fn side_by_side(instruction: &Instruction<'_>, stem: &str, types: &[Type]) -> Result<Option<Vec<Part>>> {
    let (whole, high_halves) = (destination(instruction, types[0])?, instruction.choices("op_sel", false)?);
    let part = |index: usize| -> Result<Part> {
        let Operation { meaning, sources, .. } = Operation::named(stem, types).ok_or_else(unknown_opcode)?;
        let operand = instruction.operand(index + 1)?;
        let sources = vec![Source::new(Operand { high: operand.high || high_halves[index], ..operand }, sources[0])];
        let half = Destination { clamps: whole.clamps || !whole.ty.is_float(), ..whole.in_half(index == 1) };
        Ok(Part { sources, meaning, target: Target::Vector(half) })
    };
    Ok(Some(vec![part(0)?, part(1)?]))
}

/// A single-precision multiply-add whose sources and result may be halves.
fn mixed(instruction: &Instruction<'_>) -> Result<Option<Vec<Part>>> {
    let (stem, place) = instruction.stem.split_once("_mix").unwrap_or_default();
    let Some(Operation { meaning, .. }) = Operation::named(stem, &[F32]) else { return Ok(None) };
    let (is_half, is_high) = (instruction.choices("op_sel_hi", false)?, instruction.choices("op_sel", false)?);
    let source = |index: usize| {
        let operand = Operand { high: is_half[index] && is_high[index], ..instruction.operand(index + 1)? };
        Ok(Source::new(operand, if is_half[index] { F16 } else { F32 }))
    };
    let sources = (0..3).map(source).collect::<Result<_>>()?;
    let whole = destination(instruction, instruction.types[0])?;
    let target = Target::Vector(if place.is_empty() { whole } else { whole.in_half(place == "hi") });
    Ok(Some(vec![Part { sources, meaning, target }]))
}

fn dot_product(instruction: &Instruction<'_>) -> Result<Option<Vec<Part>>> {
    let operands = source_operands(instruction, 1)?;
    let &[a, b, addend] = operands.as_slice() else { bail!("unexpected operands") };
    let (result, elements) = match (instruction.name, instruction.types.as_slice()) {
        // Each factor has a modifier that says whether it is signed.
        ("dot4_i32_iu8" | "dot8_i32_iu4", _) => {
            let (bits, signed) =
                (if instruction.name.ends_with('8') { 8 } else { 4 }, instruction.choices("neg_lo", false)?);
            (
                Type::Signed(32),
                [0, 1].map(|index| if signed[index] { Type::Signed(bits) } else { Type::Unsigned(bits) }),
            )
        }
        (_, &[result, element]) if result.bits() == 32 => (result, [element; 2]),
        _ => return Ok(None),
    };
    let (sources, meaning) = if result.is_float() {
        let [low, high] = packed_sources(instruction, &operands, F16)?;
        let addend = Source { negated: low[2].negated, ..Source::new(addend, result) };
        (vec![low[0], low[1], high[0], high[1], addend], float::dot_product(result))
    } else {
        (vec![Source::new(a, U32), Source::new(b, U32), Source::new(addend, result)], integer::dot_product(elements))
    };
    Ok(Some(vec![Part { sources, meaning, target: Target::Vector(destination(instruction, result)?) }]))
}

fn swap(instruction: &Instruction<'_>) -> Result<Vec<Part>> {
    let ty = instruction.types[0];
    let part = |to: usize, from: usize| -> Result<Part> {
        let whole = Destination::plain(instruction.vector(to)?, ty);
        let target = Target::Vector(if ty == U16 { whole.in_half(instruction.operand(to)?.high) } else { whole });
        Ok(Part { sources: vec![Source::new(instruction.operand(from)?, ty)], meaning: of(|[a]| a), target })
    };
    Ok(vec![part(0, 1)?, part(1, 0)?])
}
