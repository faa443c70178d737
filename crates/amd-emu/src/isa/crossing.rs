//! Instructions that move values between lanes, or between registers chosen at run time.

use anyhow::{Result, bail};

use super::number::U32;
use super::operand::{Origin, Source};
use super::syntax::Instruction;
use super::{Step, plain};
use crate::wave::special::{M0, MODE};
use crate::wave::{Wave, lanes_of, mode};

/// What a lane does when the lane that it reads is switched off, or does not exist.
#[derive(Clone, Copy)]
struct Edges {
    reads_inactive: bool,
    /// Otherwise the lane leaves its result alone.
    reads_zero: bool,
}

const ZERO_AT_EDGES: Edges = Edges { reads_inactive: false, reads_zero: true };

/// Gives each active lane of `to` the value that `from` has in another. Returns the lanes that got one.
fn gather(wave: &mut Wave, [to, from]: [usize; 2], edges: Edges, pick: impl Fn(usize) -> Option<usize>) -> u64 {
    let (exec, mut values, mut written) = (wave.exec(), [0; 64], 0);
    values[..wave.lanes].copy_from_slice(wave.row(from));
    let row = wave.row_mut(to);
    for lane in lanes_of(exec) {
        let other = pick(lane).filter(|&other| other < row.len() && (edges.reads_inactive || exec >> other & 1 != 0));
        if let Some(value) = other.map(|other| values[other]).or(edges.reads_zero.then_some(0)) {
            row[lane] = value;
            written |= 1 << lane;
        }
    }
    written
}

/// The modifiers that make an instruction take its first source from other lanes.
pub struct Dpp {
    /// The source, and the spare register that stands in for it.
    registers: [usize; 2],
    lane_read: Vec<Option<usize>>,
    edges: Edges,
    enabled: u64,
}

type Pattern = fn(usize, usize) -> Option<usize>;

/// The lane that each reads, given the modifier's number. A row is 16 lanes.
const PATTERNS: [(&str, Pattern); 13] = [
    ("row_shl", |lane, count| (lane % 16 + count < 16).then_some(lane + count)),
    ("row_shr", |lane, count| (lane % 16 >= count).then(|| lane - count)),
    ("row_ror", |lane, count| Some(lane & !15 | (lane + 16 - count) & 15)),
    ("wave_shl", |lane, _| Some(lane + 1)),
    ("wave_shr", |lane, _| lane.checked_sub(1)),
    ("wave_rol", |lane, _| Some((lane + 1) % 64)),
    ("wave_ror", |lane, _| Some((lane + 63) % 64)),
    ("row_mirror", |lane, _| Some(lane ^ 15)),
    ("row_half_mirror", |lane, _| Some(lane ^ 7)),
    ("row_bcast", |lane, last| (lane & !last).checked_sub(1)),
    ("row_share", |lane, other| Some(lane & !15 | other)),
    ("row_newbcast", |lane, other| Some(lane & !15 | other)),
    ("row_xmask", |lane, mask| Some(lane ^ mask)),
];

impl Dpp {
    /// Redirects `source`, if the instruction has these modifiers.
    pub fn decode(instruction: &Instruction<'_>, source: &mut Source) -> Result<Option<Self>> {
        let (lanes, within_eight) = (0..instruction.layout.lanes, instruction.list("dpp8")?);
        let reads_zero = within_eight.is_some() || instruction.flag("bound_ctrl");
        let pattern = PATTERNS.iter().find_map(|(name, pattern)| Some((instruction.modifier(name)?, pattern)));
        let lane_read = match (within_eight.or(instruction.list("quad_perm")?), pattern) {
            (Some(list), _) => lanes.map(|lane| Some(lane - lane % list.len() + list[lane % list.len()])).collect(),
            (_, Some((number, pattern))) => lanes.map(|lane| pattern(lane, number.parse().unwrap_or(0))).collect(),
            _ => return Ok(None),
        };
        let [rows, banks] =
            [instruction.number("row_mask")?, instruction.number("bank_mask")?].map(|it| it.unwrap_or(15));
        let enabled =
            (0..64).fold(0, |all, lane| all | (rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1) << lane) as u64;
        let (Origin::Vector(register), false) = (source.origin, source.is_pair) else {
            bail!("DPP is emulated only for one vector register")
        };
        let spare = instruction.layout.vector_registers;
        source.origin = Origin::Vector(spare);
        let edges = Edges { reads_inactive: instruction.flag("fi"), reads_zero };
        Ok(Some(Self { registers: [spare, register], lane_read, edges, enabled }))
    }

    /// Returns the lanes that carry out the instruction.
    pub fn fetch(&self, wave: &mut Wave) -> u64 {
        self.enabled & gather(wave, self.registers, self.edges, |lane| self.lane_read[lane])
    }
}

pub fn decode(instruction: &Instruction<'_>) -> Result<Option<Step>> {
    let source = |index| Source::uniform(instruction.operand(index)?, U32);
    let last_lane = instruction.layout.lanes - 1;
    Ok(Some(match (instruction.unit, instruction.stem) {
        ("v", "readfirstlane") => {
            let (to, from) = (instruction.scalar(0)?, instruction.vector(1)?);
            plain(move |wave| wave.scalars[to] = wave.row(from)[lanes_of(wave.exec()).next().unwrap_or(0)])
        }
        ("v", "readlane") => {
            let (to, from, lane) = (instruction.scalar(0)?, instruction.vector(1)?, source(2)?);
            plain(move |wave| wave.scalars[to] = wave.row(from)[lane.value(wave) as usize & last_lane])
        }
        ("v", "writelane") => {
            let (to, value, lane) = (instruction.vector(0)?, source(1)?, source(2)?);
            plain(move |wave| {
                let (value, lane) = (value.value(wave) as u32, lane.value(wave) as usize);
                wave.row_mut(to)[lane & last_lane] = value;
            })
        }
        ("v", "permlane16" | "permlanex16") => {
            let (registers, selectors) = ([instruction.vector(0)?, instruction.vector(1)?], [source(2)?, source(3)?]);
            let [reads_inactive, reads_zero, ..] = instruction.choices("op_sel", false)?;
            let other_row = if instruction.stem == "permlanex16" { 16 } else { 0 };
            plain(move |wave| {
                let selectors = (selectors[0].value(wave) | selectors[1].value(wave) << 32) as usize;
                let pick = |lane: usize| Some((lane & !15 ^ other_row) | selectors >> (lane % 16 * 4) & 15);
                gather(wave, registers, Edges { reads_inactive, reads_zero }, pick);
            })
        }
        ("ds", "swizzle") => {
            instruction.modifier("offset");
            let (registers, pattern) =
                ([instruction.vector(0)?, instruction.vector(1)?], instruction.word as u16 as usize);
            let pick: Pattern = match pattern {
                ..0x8000 => |lane, bits| Some(lane & 32 | ((lane & bits | bits >> 5) ^ bits >> 10) & 31),
                0x8000..0xc000 => |lane, bits| Some(lane & !3 | bits >> (lane % 4 * 2) & 3),
                _ => bail!("rotating and FFT swizzles are not emulated"),
            };
            plain(move |wave| _ = gather(wave, registers, ZERO_AT_EDGES, |lane| pick(lane, pattern)))
        }
        ("ds", "bpermute" | "permute") => permute(instruction)?,
        ("v", "movrels" | "movreld" | "movrelsd") => {
            let indexed = &instruction.stem["movrel".len()..];
            let (step, source, result) = (indexed_move(instruction)?, indexed.contains('s'), indexed.contains('d'));
            plain(move |wave| step(wave, [result, source].map(|is| if is { wave.scalars[M0] } else { 0 })))
        }
        _ => return Ok(None),
    }))
}

/// Each lane names another by four times its number: the one that it reads, or the one that it writes.
fn permute(instruction: &Instruction<'_>) -> Result<Step> {
    let [to, addresses, from] = [instruction.vector(0)?, instruction.vector(1)?, instruction.vector(2)?];
    let (offset, pulls) = (instruction.number("offset")?.unwrap_or(0) as usize, instruction.stem == "bpermute");
    let reach = if instruction.layout.arch.generation == 9 { 63 } else { 31 };
    Ok(plain(move |wave| {
        let mut lane_read = [None; 64];
        for lane in lanes_of(wave.exec()) {
            let named = lane & !reach | ((wave.row(addresses)[lane] as usize + offset) / 4) & reach;
            if pulls { lane_read[lane] = Some(named) } else { lane_read[named] = Some(lane) }
        }
        gather(wave, [to, from], ZERO_AT_EDGES, |lane| lane_read[lane]);
    }))
}

/// A move whose result and source have offsets added to their register numbers. A source out of range is the first
/// register, and such a result is dropped.
fn indexed_move(instruction: &Instruction<'_>) -> Result<impl Fn(&mut Wave, [u32; 2]) + use<>> {
    let (to, from) = (instruction.vector(0)?, Source::new(instruction.operand(1)?, U32));
    let registers = instruction.layout.vector_registers;
    Ok(move |wave: &mut Wave, offsets: [u32; 2]| {
        let indexed = |first: usize, offset: u32| Some(first + offset as usize).filter(|&index| index < registers);
        let Some(to) = indexed(to, offsets[0]) else { return };
        let mut from = from;
        if let Origin::Vector(register) = &mut from.origin {
            *register = indexed(*register, offsets[1]).unwrap_or(0);
        }
        for lane in lanes_of(wave.exec()) {
            wave.row_mut(to)[lane] = from.in_lane(wave, lane) as u32;
        }
    })
}

/// Makes `v_mov_b32` follow `s_set_gpr_idx_on`. Compilers index no other instruction.
pub fn follow_indexing(instruction: &Instruction<'_>, direct: Step) -> Result<Step> {
    let indexed = indexed_move(instruction)?;
    Ok(Box::new(move |wave, surroundings| {
        if wave.scalars[MODE] & mode::REGISTER_INDEXING == 0 {
            return direct(wave, surroundings);
        }
        let m0 = wave.scalars[M0];
        indexed(wave, [15, 12].map(|bit| if m0 >> bit & 1 != 0 { m0 & 0xff } else { 0 }));
        Ok(super::Flow::Next)
    }))
}
