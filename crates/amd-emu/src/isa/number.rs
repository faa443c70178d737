//! The types of operands. Operations work on *wide* values: integers extended to `i64`, and floats as the bits of an
//! `f64`. That has over twice the precision of the smaller floats, so rounding a sum, product, quotient or root from it
//! is the same as rounding once.

use crate::wave::CHUNK;

/// A value for each lane of a chunk.
pub type Lanes = [i64; CHUNK];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

pub const U16: Type = Type::Unsigned(16);
pub const U32: Type = Type::Unsigned(32);
pub const U64: Type = Type::Unsigned(64);
pub const I32: Type = Type::Signed(32);
pub const F16: Type = Type::Float(16);
pub const F32: Type = Type::Float(32);
pub const F64: Type = Type::Float(64);

pub const QUIET: i64 = 1 << 51;
const INFINITY: i64 = 0x7ff << 52;

pub fn real(wide: i64) -> f64 {
    f64::from_bits(wide as u64)
}

pub fn wide(real: f64) -> i64 {
    real.to_bits() as i64
}

/// For exponents of normal numbers.
pub fn power_of_two(exponent: i64) -> f64 {
    real((exponent + 1023) << 52)
}

pub fn low_bits(count: u32) -> i64 {
    if count >= 64 { -1 } else { !(-1 << count) }
}

impl Type {
    pub fn parse(text: &str) -> Option<Self> {
        let (kind, bits) = text.split_at_checked(1)?;
        let bits = bits.parse().ok()?;
        match kind {
            "b" | "u" => Some(Self::Unsigned(bits)),
            "i" => Some(Self::Signed(bits)),
            "f" => Some(Self::Float(bits)),
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        let (Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits)) = self;
        bits
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    /// Ignores the bits above the type's own. A signalling NaN stays one.
    #[inline(always)]
    pub fn widen(self, raw: i64) -> i64 {
        match self {
            Self::Unsigned(bits) => raw & low_bits(bits),
            Self::Signed(bits) => {
                let sign = 1 << (bits - 1);
                ((raw & low_bits(bits)) ^ sign).wrapping_sub(sign)
            }
            F16 => widen_half(raw),
            F32 => {
                let single = f32::from_bits(raw as u32);
                wide(single.into()) & !(i64::from(single.is_nan()) << 51 & !raw << 29)
            }
            Self::Float(_) => raw,
        }
    }

    /// Wraps an integer, and rounds a float to the nearest.
    #[inline(always)]
    pub fn narrow(self, value: i64) -> i64 {
        match self {
            F16 => narrow_to_half(real(value), f64::round_ties_even),
            F32 => (real(value) as f32).to_bits().into(),
            _ => value & low_bits(self.bits()),
        }
    }

    pub fn round(self, value: f64) -> f64 {
        real(self.widen(self.narrow(wide(value))))
    }

    /// What the `clamp` modifier does.
    pub fn clamp(self, value: i64, keeps_nan: bool) -> i64 {
        match self {
            Self::Unsigned(64) | Self::Signed(64) => value,
            Self::Unsigned(bits) => value.clamp(0, low_bits(bits)),
            Self::Signed(bits) => value.clamp(!low_bits(bits - 1), low_bits(bits - 1)),
            Self::Float(_) if real(value).is_nan() && !keeps_nan => 0,
            Self::Float(_) => wide(real(value).clamp(0.0, 1.0)),
        }
    }

    /// The bits of a float's fraction, and the bias of its exponent.
    pub fn float_shape(self) -> (u32, i64) {
        match self {
            F16 => (10, 15),
            F32 => (23, 127),
            _ => (52, 1023),
        }
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.float_shape().1)
    }

    /// Makes a denormal zero.
    pub fn flush(self, value: f64) -> f64 {
        if value.abs() < self.smallest_normal() { 0f64.copysign(value) } else { value }
    }

    /// Applies `change` to each lane. Naming the common types lets the compiler vectorise each one's loop.
    #[inline(always)]
    pub fn for_lanes(self, lanes: &mut Lanes, change: impl Fn(Self, i64) -> i64) {
        macro_rules! each {
            ($ty:expr) => {
                for lane in lanes {
                    *lane = change($ty, *lane);
                }
            };
        }
        match self {
            Self::Unsigned(bits) => each!(Self::Unsigned(bits)),
            Self::Signed(bits) => each!(Self::Signed(bits)),
            F16 => each!(F16),
            F32 => each!(F32),
            Self::Float(_) => each!(F64),
        }
    }
}

fn widen_half(raw: i64) -> i64 {
    let (exponent, fraction) = (raw >> 10 & 0x1f, raw & 0x3ff);
    let magnitude = match exponent {
        0 => wide(fraction as f64 * power_of_two(-24)),
        0x1f => INFINITY | fraction << 42,
        _ => (exponent + 1023 - 15) << 52 | fraction << 42,
    };
    raw >> 15 << 63 | magnitude
}

pub fn narrow_to_half(value: f64, round: fn(f64) -> f64) -> i64 {
    let sign = i64::from(value.is_sign_negative()) << 15;
    if value.is_nan() {
        return sign | 0x7c00 | (wide(value) >> 42 & 0x3ff).max(1);
    }
    let magnitude = value.abs().min(65536.0);
    let exponent = ((wide(magnitude) >> 52) - 1023).max(-14);
    // The leading one of a normal number carries into the exponent.
    sign | (((exponent + 14) << 10) + round(magnitude * power_of_two(10 - exponent)) as i64)
}
