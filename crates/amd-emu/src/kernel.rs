//! A kernel's descriptor, and the state that it asks each wave to start in.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};

use crate::isa::{self, Layout, Step};
use crate::program::{KernelMetadata, Line, Program};
use crate::wave::{Wave, mode, special};

/// The 64 bytes that the hardware reads, as words.
struct Descriptor([u32; 16]);

/// A word of the descriptor, its first bit and its number of bits.
type Field = (usize, u32, u32);

const LDS_BYTES: Field = (0, 0, 32);
const SCRATCH_BYTES: Field = (1, 0, 32);
const ENTRY_OFFSET: Field = (4, 0, 32);
const ACCUMULATOR_BLOCKS: Field = (11, 0, 6);
const REGISTER_BLOCKS: Field = (12, 0, 6);
const FLOAT_MODE: Field = (12, 12, 8);
const DX10_CLAMP: Field = (12, 21, 1);
const IEEE: Field = (12, 23, 1);
const HAS_SCRATCH: Field = (13, 0, 1);
const USER_REGISTERS: Field = (13, 1, 5);
/// The work-group's three ids, and a word about the wave's place in it.
const SYSTEM_VALUES: Field = (13, 7, 4);
const LAST_ID_DIMENSION: Field = (13, 11, 2);
const USER_VALUES: Field = (14, 0, 7);
const WAVE32: Field = (14, 10, 1);
const DYNAMIC_STACK: Field = (14, 11, 1);

impl Descriptor {
    fn get(&self, (word, shift, bits): Field) -> usize {
        self.0[word] as usize >> shift & ((1 << bits) - 1)
    }

    fn has(&self, field: Field) -> bool {
        self.get(field) != 0
    }
}

pub struct Kernel {
    pub program: Arc<Program>,
    pub metadata: KernelMetadata,
    pub layout: Layout,
    descriptor: Descriptor,
    entry: u64,
    /// Beside the program's lines. Each is decoded when a wave first reaches it, and has its length.
    steps: Vec<OnceLock<(Step, u32)>>,
}

/// What a launch tells all its waves.
pub struct Setting {
    pub packet: u64,
    pub arguments: u64,
    pub block: [u32; 3],
    pub scratch_bytes: usize,
}

/// Nothing is here: scratch is only reached through instructions that know that it is scratch.
const SCRATCH_BASE: u64 = 0x1f00_0000_0000;
const QUEUE: u64 = 0x1e00_0000_0000;

impl Kernel {
    pub fn new(program: Arc<Program>, metadata: KernelMetadata) -> Result<Self> {
        let &(offset, _) = program.symbols.get(&metadata.descriptor).context("the kernel has no descriptor")?;
        let bytes = program.image.get(offset..offset + 64).context("the descriptor is outside the object")?;
        let descriptor = Descriptor(std::array::from_fn(|word| u32::from_le_bytes(bytes.as_chunks().0[word])));
        let entry = (program.base + offset as u64).wrapping_add_signed((descriptor.get(ENTRY_OFFSET) as i32).into());
        ensure!(entry.is_multiple_of(256), "the kernel's entry is misaligned");
        ensure!(descriptor.get(FLOAT_MODE) as u32 & mode::ROUNDING == 0, "only rounding to nearest is emulated");

        let arch = program.arch;
        let lanes = if arch.generation >= 10 && descriptor.has(WAVE32) { 32 } else { 64 };
        let block = if arch.accumulators || lanes == 32 { 8 } else { 4 };
        let vector_registers = (descriptor.get(REGISTER_BLOCKS) + 1) * block;
        let first_accumulator = match arch.accumulators {
            true => vector_registers.min((descriptor.get(ACCUMULATOR_BLOCKS) + 1) * 4),
            false => vector_registers,
        };
        let layout = Layout { arch, lanes, vector_registers, first_accumulator };
        let steps = program.lines.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { program, metadata, layout, descriptor, entry, steps })
    }

    pub fn lds_bytes(&self) -> usize {
        self.descriptor.get(LDS_BYTES)
    }

    pub fn fixed_scratch_bytes(&self) -> usize {
        self.descriptor.get(SCRATCH_BYTES)
    }

    pub fn has_dynamic_stack(&self) -> bool {
        self.descriptor.has(DYNAMIC_STACK)
    }

    fn index(&self, pc: u64) -> usize {
        (pc.wrapping_sub(self.program.code_address).rotate_right(2)) as usize
    }

    pub fn line(&self, pc: u64) -> Option<&Line> {
        self.program.lines.get(self.index(pc))?.as_ref()
    }

    #[inline]
    pub fn step(&self, pc: u64) -> Result<&(Step, u32)> {
        match self.steps.get(self.index(pc)).and_then(OnceLock::get) {
            Some(step) => Ok(step),
            None => self.decode(pc),
        }
    }

    #[cold]
    fn decode(&self, pc: u64) -> Result<&(Step, u32)> {
        let line = self.line(pc).context("no instruction starts here")?;
        let step = isa::decode(&line.text, line.first_word, self.layout)?;
        Ok(self.steps[self.index(pc)].get_or_init(|| (step, line.bytes)))
    }

    /// Wave `index` of a work-group. Whatever the descriptor does not ask for is poison.
    pub fn start_wave(&self, setting: &Setting, group: [u32; 3], index: usize) -> Wave {
        let (descriptor, Layout { arch, lanes, vector_registers, .. }) = (&self.descriptor, self.layout);
        let scratch_bytes = if descriptor.has(HAS_SCRATCH) { setting.scratch_bytes } else { 0 };
        let mut wave = Wave::poisoned(lanes, vector_registers, scratch_bytes);
        let threads = setting.block.iter().product::<u32>() as usize;
        // Never zero, so that a kernel that forgets to add it is caught.
        let scratch_offset = (index + 1) * (scratch_bytes * lanes).next_multiple_of(1024);
        (wave.pc, wave.scratch_address) = (self.entry, SCRATCH_BASE + scratch_offset as u64);
        wave.set_mask(special::EXEC, u64::MAX >> (64 - lanes.min(threads - index * lanes)));
        wave.scalars[special::MODE] = descriptor.get(FLOAT_MODE) as u32
            | if descriptor.has(DX10_CLAMP) || arch.generation >= 12 { mode::DX10_CLAMP } else { 0 }
            | if descriptor.has(IEEE) { mode::IEEE } else { 0 };

        let pair = |value: u64| vec![value as u32, (value >> 32) as u32];
        let swizzled_buffer = [pair(SCRATCH_BASE | 1 << 63), vec![u32::MAX, 1 << 23]].concat();
        let (packet, arguments) = (pair(setting.packet), pair(setting.arguments));
        let user =
            [swizzled_buffer, packet, pair(QUEUE), arguments, pair(0), pair(SCRATCH_BASE), vec![scratch_bytes as u32]];
        let user = chosen(user, descriptor.get(USER_VALUES)).flatten();
        wave.scalars.iter_mut().zip(user).for_each(|(register, value)| *register = value);
        let [x, y, z] = group;
        if arch.generation >= 12 {
            wave.scalars[special::TRAP_TEMPORARIES + 7..][..3].copy_from_slice(&[y | z << 16, (index as u32) << 25, x]);
        } else {
            let place = u32::from(index == 0) << 31 | (index as u32) << 20 | threads.div_ceil(lanes) as u32;
            let offset = (descriptor.has(HAS_SCRATCH) && !arch.architected_scratch).then_some(scratch_offset as u32);
            let system = chosen([x, y, z, place], descriptor.get(SYSTEM_VALUES)).chain(offset);
            let registers = &mut wave.scalars[descriptor.get(USER_REGISTERS)..];
            registers.iter_mut().zip(system).for_each(|(register, value)| *register = value);
        }

        let [width, height, _] = setting.block;
        for (lane, thread) in (index * lanes..threads).take(lanes).map(|thread| thread as u32).enumerate() {
            let ids = [thread % width, thread / width % height, thread / width / height];
            let ids = &ids[..=descriptor.get(LAST_ID_DIMENSION).min(2)];
            if arch.packed_ids {
                wave.row_mut(0)[lane] = ids.iter().rev().fold(0, |packed, id| packed << 10 | id);
            } else {
                ids.iter().enumerate().for_each(|(register, &id)| wave.row_mut(register)[lane] = id);
            }
        }
        wave
    }
}

/// The values whose bits are set.
fn chosen<T, const N: usize>(values: [T; N], bits: usize) -> impl Iterator<Item = T> {
    values.into_iter().enumerate().filter(move |(bit, _)| bits >> bit & 1 != 0).map(|(_, value)| value)
}

/// Each instruction in a code object that would stop the emulator, with the reason.
pub fn unknown_instructions(file: &[u8]) -> Result<BTreeSet<String>> {
    let program = Arc::new(Program::load(file)?);
    let kernel = Kernel::new(program.clone(), program.kernels.first().context("it has no kernels")?.clone())?;
    let layout = Layout { vector_registers: 512, first_accumulator: 256, ..kernel.layout };
    let refusal =
        |line: &Line| Some(format!("{}: {:#}", line.text, isa::decode(&line.text, line.first_word, layout).err()?));
    Ok(program.lines.iter().flatten().filter_map(refusal).collect())
}
