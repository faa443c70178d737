//! Branches, calls, barriers, clocks and hardware registers.

use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use super::number::{U32, U64, low_bits};
use super::operand::Source;
use super::syntax::Instruction;
use super::{Flow, Step, plain, scalar};
use crate::wave::special::{self, M0, MODE, SCC, VCC};
use crate::wave::{Wave, mode};

/// The shader clock. The real-time counter runs at 100 MHz.
pub const CLOCK_KILOHERTZ: u32 = 1_000_000;

/// Every instruction here completes before the next starts, and there are no caches. A barrier that is signalled and
/// awaited separately counts at the wait.
#[rustfmt::skip]
const WITHOUT_EFFECT: [&str; 25] = [
    "s_nop", "v_nop", "ds_nop", "s_wait", "s_delay_alu", "s_clause", "s_setprio", "s_wakeup", "s_inst_prefetch",
    "s_set_inst_prefetch_distance", "s_prefetch", "s_dcache_inv", "s_dcache_wb", "s_icache_inv", "s_gl1_inv",
    "buffer_wbinvl1", "buffer_wbl2", "buffer_inv", "buffer_gl0_inv", "buffer_gl1_inv", "global_inv", "global_wb",
    "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", "s_barrier_signal -1", "v_pipeflush",
];

pub fn has_no_effect(text: &str) -> bool {
    WITHOUT_EFFECT.iter().any(|start| text.starts_with(start))
}

fn cycles() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

fn real_time() -> u64 {
    cycles() / 10
}

pub fn decode(instruction: &Instruction<'_>) -> Result<Option<Step>> {
    if instruction.unit != "s" {
        return Ok(None);
    }
    let immediate = instruction.word & 0xffff;
    let distance = i64::from(immediate as i16) * 4;
    let flow = |flow: Flow| -> Step { Box::new(move |_, _| Ok(flow)) };
    let branch = |is_taken: fn(&Wave) -> bool| {
        plain(move |wave| wave.pc = wave.pc.wrapping_add_signed(if is_taken(wave) { distance } else { 0 }))
    };
    let source = |index, ty| Source::uniform(instruction.operand(index)?, ty);
    let clock = |read: fn() -> u64| -> Result<Step> {
        let (register, ty) = (instruction.scalar(0)?, instruction.types.first().copied().unwrap_or(U64));
        Ok(plain(move |wave| scalar::write(wave, register, ty, read() as i64)))
    };
    Ok(Some(match instruction.stem {
        "endpgm" => flow(Flow::End),
        "barrier" => flow(Flow::Barrier),
        "barrier_wait" if immediate == 0xffff => flow(Flow::Barrier),
        "sleep" | "sleep_var" => flow(Flow::Yield),
        // With no debugger, the handler returns from a breakpoint.
        "trap" if immediate == 3 => flow(Flow::Next),
        "trap" => Box::new(|_, _| bail!("the kernel trapped")),
        "code_end" => Box::new(|_, _| bail!("the wave ran past the end of the code")),

        "branch" => branch(|_| true),
        "cbranch_scc0" => branch(|wave| wave.scalars[SCC] == 0),
        "cbranch_scc1" => branch(|wave| wave.scalars[SCC] != 0),
        "cbranch_vccz" => branch(|wave| wave.mask(VCC) == 0),
        "cbranch_vccnz" => branch(|wave| wave.mask(VCC) != 0),
        "cbranch_execz" => branch(|wave| wave.exec() == 0),
        "cbranch_execnz" => branch(|wave| wave.exec() != 0),
        "getpc" | "call" => {
            let (link, distance) = (instruction.scalar(0)?, if instruction.stem == "call" { distance } else { 0 });
            plain(move |wave| {
                wave.set_pair(link, wave.pc);
                wave.pc = wave.pc.wrapping_add_signed(distance);
            })
        }
        "setpc" | "swappc" => {
            let link = if instruction.stem == "swappc" { instruction.scalar(0)? } else { special::DISCARD };
            let target = source(instruction.operands.len() - 1, U64)?;
            plain(move |wave| {
                let target = target.value(wave) as u64;
                wave.set_pair(link, wave.pc);
                wave.pc = target;
            })
        }

        "memtime" => clock(cycles)?,
        "memrealtime" => clock(real_time)?,
        "sendmsg_rtn" if instruction.operands.ends_with(&["sendmsg(MSG_RTN_GET_REALTIME)"]) => clock(real_time)?,
        "getreg" => {
            let (destination, HardwareField { id, shift, mask }) = (instruction.scalar(0)?, immediate.into());
            let read: fn(&Wave) -> u32 = match (id, instruction.layout.arch.generation) {
                (1, _) => |wave| wave.scalars[MODE],
                (29, 10 | 11) => |_| cycles() as u32 & 0xfffff,
                (29, 12) => |_| cycles() as u32,
                (30, 12) => |_| (cycles() >> 32) as u32,
                _ => bail!("unknown hardware register"),
            };
            plain(move |wave| wave.scalars[destination] = read(wave) >> shift & mask)
        }
        "setreg" | "setreg_imm32" => set_field(instruction, immediate.into(), source(1, U32)?)?,
        "round_mode" => set_field(instruction, HardwareField { id: 1, shift: 0, mask: 0xf }, source(0, U32)?)?,
        "denorm_mode" => set_field(instruction, HardwareField { id: 1, shift: 4, mask: 0xf }, source(0, U32)?)?,

        "set_gpr_idx_on" => {
            let (index, operands) = (source(0, U32)?, immediate >> 8 & 0xf);
            plain(move |wave| {
                wave.scalars[M0] = wave.scalars[M0] & !0xf0ff | index.value(wave) as u32 & 0xff | operands << 12;
                wave.scalars[MODE] |= mode::REGISTER_INDEXING;
            })
        }
        "set_gpr_idx_off" => plain(|wave| wave.scalars[MODE] &= !mode::REGISTER_INDEXING),
        "movrels" | "movreld" => {
            let (ty, to, from) = (instruction.types[0], instruction.scalar(0)?, source(1, instruction.types[0])?);
            let first = (instruction.stem == "movrels").then(|| instruction.scalar(1)).transpose()?;
            plain(move |wave| {
                // A source out of range is the first register, and such a result is dropped.
                let indexed = |first: usize| Some(first + wave.scalars[M0] as usize).filter(|&register| register < VCC);
                let (to, value) = match first {
                    Some(first) => (to, wave.pair(indexed(first).unwrap_or(0)) as i64),
                    None => (indexed(to).unwrap_or(special::DISCARD), from.value(wave)),
                };
                scalar::write(wave, to, ty, value);
            })
        }
        _ => return Ok(None),
    }))
}

struct HardwareField {
    id: u32,
    shift: u32,
    mask: u32,
}

impl From<u32> for HardwareField {
    fn from(immediate: u32) -> Self {
        Self { id: immediate & 0x3f, shift: immediate >> 6 & 0x1f, mask: low_bits((immediate >> 11) + 1) as u32 }
    }
}

fn set_field(instruction: &Instruction<'_>, field: HardwareField, value: Source) -> Result<Step> {
    let HardwareField { id, shift, mask } = field;
    let register = match (id, instruction.layout.arch.generation) {
        (1, _) => MODE,
        (20, 10..) => special::FLAT_SCRATCH,
        (21, 10..) => special::FLAT_SCRATCH + 1,
        _ => bail!("unknown hardware register"),
    };
    Ok(Box::new(move |wave, _| {
        wave.scalars[register] = wave.scalars[register] & !(mask << shift) | (value.value(wave) as u32 & mask) << shift;
        ensure!(wave.scalars[MODE] & mode::ROUNDING == 0, "only rounding to nearest is emulated");
        Ok(Flow::Next)
    }))
}
