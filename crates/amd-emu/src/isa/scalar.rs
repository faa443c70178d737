//! The scalar unit's arithmetic.

use anyhow::{Result, ensure};

use super::number::Type;
use super::operand::{Field, Origin, Source};
use super::operation::{MOST_SOURCES, Operation, canonical};
use super::syntax::{Instruction, Place};
use super::{Step, plain};
use crate::wave::Wave;
use crate::wave::special::{EXEC, SCC};

/// These set SCC to whether their result is not zero. Others set it to their flag, if they have one.
#[rustfmt::skip]
const TEST_THEIR_RESULT: [&str; 21] = [
    "and", "or", "xor", "nand", "nor", "xnor", "andn1", "andn2", "orn1", "orn2", "not", "lshl", "lshr", "ashr",
    "scalar_bfe", "abs", "absdiff", "bcnt0", "bcnt1", "wqm", "quadmask",
];

pub fn decode(instruction: &Instruction<'_>) -> Result<Option<Step>> {
    // The vector unit has a few operations on scalars.
    let written = match (instruction.unit, instruction.stem.strip_prefix("s_")) {
        ("s", _) => instruction.stem,
        ("v", Some(stem)) => stem,
        _ => return Ok(None),
    };
    let (written, exec_use) = match written.rsplit_once('_') {
        Some((stem, last @ ("saveexec" | "wrexec"))) => (stem, Some(last)),
        _ => (written, None),
    };
    let stem = match written {
        "bfe" => "scalar_bfe".into(),
        "cmov" | "cmovk" => "cselect".into(),
        "cvt_hi" => "cvt".into(),
        _ => canonical(&written.replace("cmpk", "cmp")),
    };
    let Some(operation) = Operation::named(&stem, &instruction.types) else { return Ok(None) };

    let only_tests = stem.starts_with("cmp_") || stem.starts_with("bitcmp");
    let first_source = usize::from(!only_tests);
    let mut operands = (first_source..instruction.operands.len())
        .map(|index| instruction.operand(index))
        .collect::<Result<Vec<_>>>()?;
    let destination = if only_tests { SCC } else { instruction.scalar(0)? };
    let first_word = written.split('_').next().unwrap_or_default();
    if matches!(first_word, "movk" | "cmovk" | "addk" | "mulk" | "cmpk") {
        let ty = if operation.sources[0].is_signed() { Type::Signed(16) } else { Type::Unsigned(16) };
        operands.pop();
        operands.push(Place::Integer(ty.widen(instruction.word.into())).into());
    }
    if matches!(first_word, "cmov" | "cmovk" | "addk" | "mulk" | "bitset0" | "bitset1" | "fmac") {
        operands.push(Place::Scalar(destination).into());
    }
    if exec_use.is_some() {
        operands.push(Place::Scalar(EXEC).into());
    }
    if matches!(stem.as_str(), "cselect" | "addc" | "subb") {
        operands.push(Place::Scalar(SCC).into());
    }
    ensure!(operands.len() == operation.sources.len(), "unexpected operands");
    let sources = operands.into_iter().zip(&operation.sources).map(|(operand, &ty)| Source::uniform(operand, ty));
    let mut sources = sources.collect::<Result<Vec<Source>>>()?;
    if written == "cvt_hi" {
        sources[0].field = Some(Field::unsigned(16, 16));
    }

    let Operation { meaning, result, flag, .. } = operation;
    let tests_result = TEST_THEIR_RESULT.contains(&stem.as_str());
    let (writes_exec, saves_exec) = (exec_use.is_some(), exec_use == Some("saveexec"));
    let old_exec = Source::plain(Origin::Scalar(EXEC), result);
    Ok(Some(plain(move |wave| {
        let mut values = [0; MOST_SOURCES];
        for (value, source) in values.iter_mut().zip(&sources) {
            *value = source.value(wave);
        }
        let value = result.narrow(meaning.one(&values));
        write(wave, destination, result, if saves_exec { old_exec.value(wave) } else { value });
        if writes_exec {
            write(wave, EXEC, result, value);
        }
        if tests_result {
            wave.scalars[SCC] = (value != 0).into();
        } else if let Some(flag) = &flag {
            wave.scalars[SCC] = flag.one(&values) as u32;
        }
    })))
}

pub fn write(wave: &mut Wave, register: usize, ty: Type, raw: i64) {
    if ty.bits() == 64 { wave.set_pair(register, raw as u64) } else { wave.scalars[register] = raw as u32 }
}
