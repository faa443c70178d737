//! The three helpers around the Newton-Raphson steps of a division.
//!
//! The manuals' pseudocode scales in one direction only where their prose, and a right quotient, need both.

use super::float::{fused_singles, quiet};
use super::number::{F32, Type, power_of_two, real};

/// What operands are scaled by.
fn factor(ty: Type) -> f64 {
    power_of_two(if ty == F32 { 64 } else { 128 })
}

/// Scales `value`, which is one of the other two, so that no step meets a denormal. Also tells whether the quotient
/// changes by that.
pub fn scale([value, denominator, numerator]: [f64; 3], ty: Type) -> (f64, bool) {
    let exponent = |value: f64| ty.narrow(value.abs().to_bits() as i64) >> ty.float_shape().0;
    let is_tiny = |value: f64| value.abs() < ty.smallest_normal();
    let (huge_difference, tiny_exponent) = if ty == F32 { (96, 23) } else { (768, 53) };
    let (up, down) = (value * factor(ty), value / factor(ty));
    let only = |which: f64, scaled: f64| (if value == which { scaled } else { value }, true);
    if numerator == 0.0 || denominator == 0.0 {
        return (f64::NAN, false);
    }
    if exponent(numerator) - exponent(denominator) >= huge_difference {
        return only(denominator, up);
    }
    match (is_tiny(1.0 / denominator), is_tiny(numerator / denominator)) {
        (true, true) => only(denominator, down),
        (true, false) => (down, false),
        (false, true) => only(numerator, up),
        _ if is_tiny(denominator) || exponent(numerator) <= tiny_exponent => (up, false),
        _ => (value, false),
    }
}

/// A fused multiply-add onto the quotient so far, which may undo the scaling before it rounds.
pub fn last_step([a, b, quotient]: [f64; 3], undoes_scaling: bool, ty: Type) -> f64 {
    let sum = a.mul_add(b, quotient);
    if !undoes_scaling || quotient.abs() >= 1.0 {
        let sum = if ty == F32 { fused_singles(a, b, quotient) } else { sum };
        return if undoes_scaling { sum * factor(ty) } else { sum };
    }
    // The result may be denormal, and is then rounded twice. What the first rounding lost settles a tie in the second.
    let (rounded, smallest) = (ty.round(sum / factor(ty)), real(ty.widen(1)));
    let (cut, lost) = (sum - rounded * factor(ty), a.mul_add(b, quotient - sum));
    let is_false_tie = cut.abs() * 2.0 == smallest * factor(ty) && lost != 0.0 && (cut > 0.0) == (lost > 0.0);
    if is_false_tie { rounded + smallest.copysign(cut) } else { rounded }
}

/// Gives the quotient its sign, and replaces it where the operands are special or the steps left the range.
pub fn fix_up([quotient, denominator, numerator]: [f64; 3]) -> f64 {
    let exact = numerator / denominator;
    let is_special = |value: f64| value == 0.0 || !value.is_finite();
    if numerator.is_nan() {
        quiet(numerator)
    } else if is_special(numerator) || is_special(denominator) || !quotient.is_finite() {
        exact
    } else {
        quotient.copysign(exact)
    }
}
