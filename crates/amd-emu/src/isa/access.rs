//! Carries out loads, stores and atomic operations. The lanes of one take their turns, lowest first.

use anyhow::{Context, Result, bail, ensure};

use super::Surroundings;
use super::number::{Lanes, Type, low_bits};
use super::operand::Source;
use super::operation::{MOST_SOURCES, Meaning};
use crate::memory::{Bytes, LDS_APERTURE, SCRATCH_APERTURE};
use crate::wave::{CHUNK, Wave, lanes_of, special};

/// How the sum of an instruction's address operands is understood.
#[derive(Clone, Copy)]
pub enum Segment {
    Global,
    Lds,
    Scratch,
    /// Its upper half tells which of the others.
    Flat,
    /// Scratch, through the buffer descriptor in these scalar registers.
    Buffer(usize),
}

/// What is loaded or stored.
#[derive(Clone, Copy)]
pub struct Shape {
    pub bytes: usize,
    pub signed: bool,
    /// The shift of the half of the register that is used, if it is not used whole.
    pub half: Option<u32>,
}

impl Shape {
    pub fn extend(self, word: u32) -> u32 {
        if self.signed { Type::Signed(8 * self.bytes as u32).widen(word.into()) as u32 } else { word }
    }
}

pub enum Action {
    /// With the first register.
    Load(Shape, usize),
    Store(Shape, usize),
    Atomic(Atomic),
}

pub struct Atomic {
    pub bytes: usize,
    /// Of the old value and the operands.
    pub update: Meaning,
    pub operands: Vec<Source>,
    pub returns_in: Option<usize>,
}

pub struct Access {
    pub segment: Segment,
    pub varying: Source,
    pub uniform: Source,
    /// Each with its offset from the address.
    pub actions: Vec<(i64, Action)>,
    /// The kernel has to set FLAT_SCRATCH itself.
    pub needs_flat_scratch: bool,
}

/// One action of an access, for one chunk of a wave.
struct Batch<'a> {
    access: &'a Access,
    lanes: u64,
    bases: &'a Lanes,
    offset: i64,
}

impl Access {
    pub fn run(&self, wave: &mut Wave, surroundings: &mut Surroundings<'_>) -> Result<()> {
        let mut uniform = self.uniform.value(wave);
        if let Segment::Buffer(descriptor) = self.segment {
            let is_scratch = wave.scalars[descriptor + 1] >> 31 != 0;
            ensure!(is_scratch || wave.exec() == 0, "the buffer descriptor is not that of scratch memory");
            // The wave's scratch is interleaved by lane, so each lane gets a share of an offset for the whole wave.
            uniform += (wave.pair(descriptor) as i64 & low_bits(48)) - wave.scratch_address as i64;
            uniform /= wave.lanes as i64;
        }
        let mut bases = [0; CHUNK];
        for chunk in 0..wave.lanes / CHUNK {
            self.varying.read(wave, chunk, &mut bases);
            bases.iter_mut().for_each(|base| *base = base.wrapping_add(uniform));
            let lanes = wave.exec() & u64::from(u32::MAX) << (chunk * CHUNK);
            for (offset, action) in &self.actions {
                let batch = Batch { access: self, lanes, bases: &bases, offset: *offset };
                match *action {
                    Action::Load(shape, first) => batch.load(wave, surroundings, shape, first)?,
                    Action::Store(shape, first) => batch.store(wave, surroundings, shape, first)?,
                    Action::Atomic(ref atomic) => batch.update(wave, surroundings, atomic)?,
                }
            }
        }
        Ok(())
    }
}

impl Batch<'_> {
    fn load(&self, wave: &mut Wave, surroundings: &mut Surroundings<'_>, shape: Shape, first: usize) -> Result<()> {
        let mut values = [[[0; 4]; 4]; CHUNK];
        for lane in lanes_of(self.lanes) {
            self.bytes(wave, surroundings, lane, shape.bytes, false)?.read(values[lane % CHUNK].as_flattened_mut());
        }
        for (word, register) in (first..first + shape.bytes.div_ceil(4)).enumerate() {
            let row = wave.row_mut(register);
            for lane in lanes_of(self.lanes) {
                let (old, value) = (row[lane], shape.extend(u32::from_le_bytes(values[lane % CHUNK][word])));
                row[lane] = shape.half.map_or(value, |shift| old & !(0xffff << shift) | (value & 0xffff) << shift);
            }
        }
        Ok(())
    }

    fn store(&self, wave: &mut Wave, surroundings: &mut Surroundings<'_>, shape: Shape, first: usize) -> Result<()> {
        for lane in lanes_of(self.lanes) {
            let mut words = [[0; 4]; 4];
            for (register, word) in (first..).zip(&mut words[..shape.bytes.div_ceil(4)]) {
                *word = (wave.row(register)[lane] >> shape.half.unwrap_or(0)).to_le_bytes();
            }
            self.bytes(wave, surroundings, lane, shape.bytes, true)?.write(words.as_flattened());
        }
        Ok(())
    }

    fn update(&self, wave: &mut Wave, surroundings: &mut Surroundings<'_>, atomic: &Atomic) -> Result<()> {
        for lane in lanes_of(self.lanes) {
            let (segment, address) = self.address(lane);
            ensure!(address.is_multiple_of(atomic.bytes as u64), "in lane {lane}: {address:#x} is misaligned");
            ensure!(!matches!(segment, Segment::Scratch), "in lane {lane}: scratch memory has no atomic operations");
            let mut values = [0; MOST_SOURCES];
            for (value, operand) in values[1..].iter_mut().zip(&atomic.operands) {
                *value = operand.in_lane(wave, lane);
            }
            let old = self.bytes(wave, surroundings, lane, atomic.bytes, true)?.update(|old| {
                values[0] = old as i64;
                atomic.update.one(&values) as u64
            });
            if let Some(first) = atomic.returns_in {
                (0..atomic.bytes / 4).for_each(|word| wave.row_mut(first + word)[lane] = (old >> (32 * word)) as u32);
            }
        }
        Ok(())
    }

    /// The hardware looks at a flat address before it adds the offset.
    #[inline(always)]
    fn address(&self, lane: usize) -> (Segment, u64) {
        let base = self.bases[lane % CHUNK];
        let segment = match (self.access.segment, base as u64 >> 32 << 32) {
            (Segment::Flat, LDS_APERTURE) => Segment::Lds,
            (Segment::Flat, SCRATCH_APERTURE) => Segment::Scratch,
            (other, _) => other,
        };
        (segment, base.wrapping_add(self.offset) as u64)
    }

    #[inline(always)]
    fn bytes<'a>(
        &self,
        wave: &'a mut Wave,
        surroundings: &'a mut Surroundings<'_>,
        lane: usize,
        length: usize,
        writes: bool,
    ) -> Result<Bytes<'a>> {
        let bytes = match self.address(lane) {
            (Segment::Global | Segment::Flat, address) => surroundings.memory.bytes(address, length, writes),
            (Segment::Lds, offset) => Bytes::within(surroundings.lds, offset as u32, length, writes, "LDS"),
            (Segment::Scratch | Segment::Buffer(_), offset) => {
                if self.access.needs_flat_scratch && wave.pair(special::FLAT_SCRATCH) != wave.scratch_address {
                    bail!("FLAT_SCRATCH does not point at the wave's scratch memory");
                }
                let size = wave.scratch.len() >> wave.lanes.ilog2();
                Bytes::within(&mut wave.scratch[lane * size..][..size], offset as u32, length, writes, "scratch")
            }
        };
        bytes.with_context(|| format!("in lane {lane}"))
    }
}
