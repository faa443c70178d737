//! Rounding in every direction, on hardware that rounds to nearest.
//!
//! An operation gives its nearest result and the sign of what that lost, which says whether to step to a neighbour.
//! A result on its way to a narrower type is rounded to odd, so that the second rounding is right.

use anywarp_ptx::{Class, Type};

use crate::expr::{Expr, Wide};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Nearest,
    TowardZero,
    Down,
    Up,
    Odd,
}

impl Mode {
    pub fn from_name(name: &str) -> Option<Self> {
        let modes = [("rn", Self::Nearest), ("rz", Self::TowardZero), ("rm", Self::Down), ("rp", Self::Up)];
        modes.into_iter().find(|(known, _)| *known == name).map(|(_, mode)| mode)
    }

    /// Moves `nearest`, as bits. `error` has the sign of the exact result less `nearest`; a NaN counts as zero.
    fn step<'b>(self, nearest: Expr<'b>, error: Expr<'b>) -> Expr<'b> {
        let (is_negative, too_low, too_high) = (nearest.lt(0), error.gt(0.0), error.lt(0.0));
        let toward_zero = || {
            let error_sign = (error.bits() >> (error.width() - nearest.width())).unsigned(nearest.width());
            nearest - ((nearest ^ error_sign) >> (nearest.width() - 1))
        };
        let upward = is_negative.pick(nearest.like(-1), 1);
        match self {
            Self::Nearest => nearest,
            Self::TowardZero => nearest.unless(too_low | too_high, toward_zero()),
            Self::Odd => nearest.unless(too_low | too_high, toward_zero() | 1),
            Self::Up => nearest.unless(too_low, nearest + upward),
            Self::Down => nearest.unless(too_high, nearest - upward),
        }
    }

    /// `result.low` need only have the right sign.
    pub fn round(self, result: Wide<'_>) -> Expr<'_> {
        self.step(result.high.bits(), result.low).bits_as_float()
    }
}

/// An element of type `ty` as a `float`, or as a `double` if it is one.
pub fn widen(element: Expr<'_>, ty: Type) -> Expr<'_> {
    match (ty.class, ty.bits) {
        (Class::BFloat, _) => (element.bits().unsigned(32) << 16).bits_as_float(),
        (_, 16) => element.bits_as_float().float(32),
        _ => element.bits_as_float(),
    }
}

/// Rounds a `float` or a `double` to an element of type `ty`. One of 16 bits is an integer.
pub fn narrow(value: Expr<'_>, ty: Type, mode: Mode) -> Expr<'_> {
    if ty.bits >= value.width() {
        return value.float(ty.bits);
    }
    let value = if ty.bits == 16 { narrow(value, Type::F32, Mode::Odd) } else { value };
    let nearest = match ty.class {
        Class::BFloat => (value.bits() + 0x7fff + (value.bits() >> 16 & 1)).part(16, 1).unless(value.is_nan(), 0x7fff),
        _ if ty.bits == 16 => value.float(16).bits(),
        _ => value.float(32),
    };
    match mode {
        Mode::Nearest => nearest,
        _ => mode.step(nearest.bits(), value - widen(nearest, ty).float(value.width())).reinterpret(nearest.ty()),
    }
}

/// Below this, the error of a `double` operation could underflow, so it is found on scaled operands.
const TINY: f64 = power_of_two(-900);

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn scale_if_below<'b>(value: Expr<'b>, exponent: i64) -> Expr<'b> {
    value.abs().lt(TINY).pick(value.like(power_of_two(exponent)), 1.0)
}

/// An infinite result of finite operands is too large.
fn minding_overflow<'b>(high: Expr<'b>, low: Expr<'b>, operands: &[Expr<'b>]) -> Wide<'b> {
    let overflowed = operands.iter().fold(high.is_infinite(), |all, operand| all & operand.is_finite());
    Wide { high, low: low.unless(overflowed, -high) }
}

pub fn sum<'b>(a: Expr<'b>, b: Expr<'b>) -> Wide<'b> {
    let a_is_larger = a.abs().gt(b.abs());
    Wide::ordered_sum(a_is_larger.pick(a, b), a_is_larger.pick(b, a))
}

/// `a * b + c` on 16-bit elements that were widened to `float`. Their product is exact, unless that of two bfloats
/// leaves the range; the sum is then nowhere near a tie.
pub fn short_multiply_add<'b>(a: Expr<'b>, b: Expr<'b>, c: Expr<'b>) -> Wide<'b> {
    Wide { high: a.fma(b, c), ..Wide::sum(a * b, c) }
}

pub fn product<'b>(a: Expr<'b>, b: Expr<'b>) -> Wide<'b> {
    let high = a * b;
    let scale = scale_if_below(high, 600);
    Wide { high, low: (a * scale).fma(b * scale, -high * scale * scale) }
}

pub fn quotient<'b>(a: Expr<'b>, b: Expr<'b>) -> Wide<'b> {
    let (high, scale) = (a / b, scale_if_below(a, 300));
    let remainder = (-high * scale).fma(b, a * scale);
    Wide { high, low: remainder.unless(b.lt(0.0), -remainder) }
}

pub fn square_root(a: Expr<'_>) -> Wide<'_> {
    let (high, scale) = (a.sqrt(), scale_if_below(a, 300));
    Wide { high, low: (-high * scale).fma(high * scale, a * scale * scale) }
}

/// After Boldo and Muller, "Exact and approximated error of the FMA".
pub fn multiply_add<'b>(a: Expr<'b>, b: Expr<'b>, c: Expr<'b>) -> Wide<'b> {
    let high = a.fma(b, c);
    let up = scale_if_below(a * b, 600).unless(a.equals(0.0) | b.equals(0.0), 1.0);
    let scale = up.unless((a * b).is_infinite(), 0.5);
    let product = Wide::product(a * scale, b * scale);
    let tail = sum(c * scale * scale, product.low);
    let head = sum(product.high, tail.high);
    let error = (head.high - high * scale * scale) + head.low + tail.low;
    // An addend too large to scale up swallows the product whole.
    let swallows = scale.gt(1.0) & c.abs().gt(power_of_two(-300)) & c.is_finite();
    minding_overflow(high, error.unless(swallows, product.high), &[a, b, c])
}
