//! Reads sources and writes results, with all that modifiers and the wave's mode do to them.

use anyhow::{Result, bail};

use super::number::{F32, I32, Lanes, Type, U32, low_bits, real, wide};
use super::syntax::{Operand, Place};
use crate::wave::{CHUNK, Wave, mode, special};

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Constant(i64),
    Scalar(usize),
    Vector(usize),
    /// The lane's bit in a scalar register.
    Mask(usize),
    LaneNumber,
}

/// The part of a register that an operand uses.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub shift: u32,
    /// Its width, and how it is extended.
    pub ty: Type,
}

impl Field {
    pub fn unsigned(shift: u32, bits: u32) -> Self {
        Self { shift, ty: Type::Unsigned(bits) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Source {
    pub origin: Origin,
    pub is_pair: bool,
    pub field: Option<Field>,
    pub absolute: bool,
    pub negated: bool,
    pub ty: Type,
}

/// Whether the wave's mode keeps the denormal sources, and the denormal results, of a type.
fn keeps_denormals(wave: &Wave, ty: Type) -> [bool; 2] {
    let bits = wave.scalars[special::MODE] >> mode::DENORMALS_SHIFT >> if ty == F32 { 0 } else { 2 };
    [1, 2].map(|bit| bits & bit != 0 || !ty.is_float())
}

impl Source {
    pub fn plain(origin: Origin, ty: Type) -> Self {
        Self { origin, is_pair: ty.bits() == 64, field: None, absolute: false, negated: false, ty }
    }

    pub fn new(operand: Operand, ty: Type) -> Self {
        let origin = match operand.place {
            Place::Scalar(register) => Origin::Scalar(register),
            Place::Vector(register) => Origin::Vector(register),
            Place::Nothing => Origin::Constant(0),
            Place::Integer(value) => Origin::Constant(value),
            Place::Float(value) if ty.is_float() => Origin::Constant(ty.narrow(wide(value))),
            Place::Float(value) => Origin::Constant(Type::Float(ty.bits().max(32)).narrow(wide(value))),
            Place::Literal(bits) => Origin::Constant(match ty {
                Type::Float(64) => i64::from(bits) << 32,
                Type::Signed(64) => I32.widen(bits.into()),
                _ => bits.into(),
            }),
        };
        let field = operand.high.then(|| Field::unsigned(16, 16));
        Self { field, absolute: operand.absolute, negated: operand.negated, ..Self::plain(origin, ty) }
    }

    /// One that all lanes share.
    pub fn uniform(operand: Operand, ty: Type) -> Result<Self> {
        match operand.place {
            Place::Vector(_) => bail!("a vector register stands for a scalar operand"),
            _ => Ok(Self::new(operand, ty)),
        }
    }

    fn is_modified(&self) -> bool {
        self.field.is_some() || self.absolute || self.negated
    }

    fn modified(&self, raw: i64) -> i64 {
        let raw = self.field.map_or(raw, |field| field.ty.widen(raw >> field.shift));
        let sign = self.ty.bits() - 1;
        raw & !(i64::from(self.absolute) << sign) ^ i64::from(self.negated) << sign
    }

    pub fn in_lane(&self, wave: &Wave, lane: usize) -> i64 {
        let raw = match self.origin {
            Origin::Constant(value) => value,
            Origin::Scalar(register) if self.is_pair => wave.pair(register) as i64,
            Origin::Scalar(register) => wave.scalars[register].into(),
            Origin::Vector(register) => {
                let high = if self.is_pair { wave.row(register + 1)[lane] } else { 0 };
                i64::from(wave.row(register)[lane]) | i64::from(high) << 32
            }
            Origin::Mask(register) => (wave.mask(register) >> lane & 1) as i64,
            Origin::LaneNumber => lane as i64,
        };
        let value = self.ty.widen(if self.is_modified() { self.modified(raw) } else { raw });
        if keeps_denormals(wave, self.ty)[0] { value } else { wide(self.ty.flush(real(value))) }
    }

    pub fn value(&self, wave: &Wave) -> i64 {
        self.in_lane(wave, 0)
    }

    pub fn read(&self, wave: &Wave, chunk: usize, lanes: &mut Lanes) {
        let register = match self.origin {
            Origin::Vector(register) => register,
            Origin::Constant(_) | Origin::Scalar(_) => return lanes.fill(self.value(wave)),
            Origin::LaneNumber => return fill(lanes, |lane| (chunk * CHUNK + lane) as i64),
            Origin::Mask(register) => {
                let mask = wave.scalars[register + chunk];
                return fill(lanes, |lane| (mask & LANE_BITS[lane] != 0).into());
            }
        };
        let low = wave.chunk(register, chunk);
        // The commonest case, which is quicker where no NaN needs care.
        let has_nan = || low.iter().fold(false, |any, &bits| any | f32::from_bits(bits).is_nan());
        if self.ty == F32 && !self.is_modified() && keeps_denormals(wave, F32)[0] && !has_nan() {
            return fill(lanes, |lane| wide(f32::from_bits(low[lane]).into()));
        }
        if self.is_pair {
            let high = wave.chunk(register + 1, chunk);
            fill(lanes, |lane| i64::from(low[lane]) | i64::from(high[lane]) << 32);
        } else {
            fill(lanes, |lane| low[lane].into());
        }
        if self.is_modified() {
            lanes.iter_mut().for_each(|lane| *lane = self.modified(*lane));
        }
        if self.is_modified() || self.ty.bits() != 64 && (self.is_pair || self.ty != U32) {
            self.ty.for_lanes(lanes, Type::widen);
        }
        if !keeps_denormals(wave, self.ty)[0] {
            self.ty.for_lanes(lanes, |ty, value| wide(ty.flush(real(value))));
        }
    }
}

/// Spares the loops a shift by the lane number, which the host's baseline cannot vectorise.
const LANE_BITS: [u32; CHUNK] = {
    let (mut bits, mut lane) = ([0; CHUNK], 0);
    while lane < CHUNK {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

#[inline(always)]
fn fill<T>(lanes: &mut [T; CHUNK], value: impl Fn(usize) -> T) {
    for (lane, place) in lanes.iter_mut().enumerate() {
        *place = value(lane);
    }
}

/// The lanes that hold 1 rather than 0.
pub fn mask_of(truths: &Lanes) -> u32 {
    truths.iter().zip(LANE_BITS).fold(0, |mask, (&truth, bit)| mask | (truth as u32).wrapping_neg() & bit)
}

/// A vector register, or a pair, that takes a result.
#[derive(Clone, Copy)]
pub struct Destination {
    pub register: usize,
    pub ty: Type,
    /// Bits below the field become zero, and those above it follow its type.
    pub field: Option<Field>,
    /// Bits outside the field stay as they are instead.
    pub keeps_rest: bool,
    pub clamps: bool,
    pub factor: Option<f64>,
}

impl Destination {
    pub fn plain(register: usize, ty: Type) -> Self {
        Self { register, ty, field: None, keeps_rest: false, clamps: false, factor: None }
    }

    pub fn in_half(self, high: bool) -> Self {
        Self { field: Some(Field::unsigned(if high { 16 } else { 0 }, 16)), keeps_rest: true, ..self }
    }

    pub fn write(&self, wave: &mut Wave, chunk: usize, enabled: u32, lanes: &mut Lanes) {
        let ty = self.ty;
        if let Some(factor) = self.factor {
            lanes.iter_mut().for_each(|lane| *lane = wide(real(*lane) * factor));
        }
        if self.clamps {
            let keeps_nan = wave.scalars[special::MODE] & mode::DX10_CLAMP == 0;
            ty.for_lanes(lanes, |ty, value| ty.clamp(value, keeps_nan));
        }
        if !keeps_denormals(wave, ty)[1] {
            ty.for_lanes(lanes, |ty, value| wide(ty.flush(ty.round(real(value)))));
        }
        if ty.bits() < 32 || ty == F32 {
            ty.for_lanes(lanes, Type::narrow);
        }
        if let Some(Field { shift, ty }) = self.field {
            let kept = if self.keeps_rest { !(low_bits(ty.bits()) << shift) } else { 0 };
            for (lane, old) in lanes.iter_mut().zip(wave.chunk(self.register, chunk)) {
                *lane = ty.widen(*lane) << shift & !kept | i64::from(*old) & kept;
            }
        }
        store(wave.chunk_mut(self.register, chunk), enabled, |lane| lanes[lane] as u32);
        if ty.bits() == 64 {
            store(wave.chunk_mut(self.register + 1, chunk), enabled, |lane| (lanes[lane] >> 32) as u32);
        }
    }
}

#[inline(always)]
fn store(register: &mut [u32; CHUNK], enabled: u32, value: impl Fn(usize) -> u32) {
    let old = *register;
    match enabled {
        u32::MAX => fill(register, value),
        _ => fill(register, |lane| if enabled & LANE_BITS[lane] != 0 { value(lane) } else { old[lane] }),
    }
}
