//! Floating-point operations and conversions. Results are rounded to their type afterwards.
//!
//! Where the hardware only approximates a function, the result here is as exact as the host's.

use std::f64::consts::TAU;

use super::division;
use super::number::{F16, F32, F64, QUIET, Type, low_bits, narrow_to_half, power_of_two, real, wide};
use super::operation::{Meaning, of};

fn of_reals<const N: usize>(function: impl Fn([f64; N]) -> f64 + Send + Sync + 'static) -> Meaning {
    of(move |sources: [i64; N]| wide(function(std::array::from_fn(|index| real(sources[index])))))
}

/// `ty` is that of the sources.
pub fn meaning(stem: &str, result: Type, ty: Type) -> Option<Meaning> {
    // These know no denormals, whatever the mode.
    let transcendental = |function: fn(f64) -> f64| match ty {
        F32 => of_reals(move |[a]| F32.flush(function(F32.flush(a)))),
        _ => of_reals(move |[a]| function(a)),
    };
    let to_integer = |round: fn(f64) -> f64| of(move |[a]| result.clamp(round(real(a)) as i64, false));
    Some(match stem {
        "mov" => of(|[a]| a),
        "add" => of_reals(|[a, b]| a + b),
        "sub" => of_reals(|[a, b]| a - b),
        "mul" => of_reals(|[a, b]| a * b),
        "fma" if ty == F32 => of_reals(|[a, b, c]| fused_singles(a, b, c)),
        "fma" => of_reals(|[a, b, c]| a.mul_add(b, c)),
        "mad" => of_reals(move |[a, b, c]| ty.flush(ty.flush(ty.round(ty.flush(a) * ty.flush(b))) + ty.flush(c))),
        "mul_legacy" => of_reals(|[a, b]| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }),
        "fma_legacy" => of_reals(|[a, b, c]| if a == 0.0 || b == 0.0 { c } else { fused_singles(a, b, c) }),

        "min" => of_reals(|[a, b]| min(a, b)),
        "max" => of_reals(|[a, b]| max(a, b)),
        "min3" => of_reals(|[a, b, c]| min(min(a, b), c)),
        "max3" => of_reals(|[a, b, c]| max(max(a, b), c)),
        "minmax" => of_reals(|[a, b, c]| max(min(a, b), c)),
        "maxmin" => of_reals(|[a, b, c]| min(max(a, b), c)),
        "med3" => of_reals(|[a, b, c]| match a.is_nan() || b.is_nan() || c.is_nan() {
            true => min(min(a, b), c),
            false => max(min(a, b), min(max(a, b), c)),
        }),
        "minimum" => of_reals(|[a, b]| minimum(a, b)),
        "maximum" => of_reals(|[a, b]| maximum(a, b)),
        "minimum3" => of_reals(|[a, b, c]| minimum(minimum(a, b), c)),
        "maximum3" => of_reals(|[a, b, c]| maximum(maximum(a, b), c)),
        "minimummaximum" => of_reals(|[a, b, c]| maximum(minimum(a, b), c)),
        "maximumminimum" => of_reals(|[a, b, c]| minimum(maximum(a, b), c)),

        "trunc" => of_reals(|[a]| quiet(a.trunc())),
        "floor" => of_reals(|[a]| quiet(a.floor())),
        "ceil" => of_reals(|[a]| quiet(a.ceil())),
        "rndne" => of_reals(|[a]| quiet(a.round_ties_even())),
        "fract" => {
            let below_one = 1.0 - power_of_two(-1 - i64::from(ty.float_shape().0));
            of_reals(move |[a]| (a - a.floor()).clamp(0.0, below_one))
        }
        "frexp_mant" => of(|[a]| wide(scaled(real(a), -exponent_of(real(a))))),
        "frexp_exp" => of(|[a]| exponent_of(real(a))),
        "ldexp" => of(|[a, exponent]| wide(scaled(real(a), exponent))),

        "rcp" => transcendental(f64::recip),
        "rsq" => transcendental(|a| a.sqrt().recip()),
        "sqrt" => transcendental(f64::sqrt),
        "exp" => transcendental(f64::exp2),
        "log" => transcendental(f64::log2),
        "sin" => of_reals(|[a]| if a == 0.0 { a } else { sine_of_turns(a % 1.0) }),
        "cos" => of_reals(|[a]| sine_of_turns(a % 1.0 + 0.25)),
        "trig_preop" => of(|[a, segment]| wide(bits_of_two_over_pi(a >> 52 & 0x7ff, segment & 31))),

        "div_scale" => of_reals(move |sources| division::scale(sources, ty).0),
        "div_fmas" => of(move |[a, b, c, undo]| wide(division::last_step([a, b, c].map(real), undo != 0, ty))),
        "div_fixup" => of_reals(division::fix_up),

        "cvt" if !result.is_float() => to_integer(f64::trunc),
        "cvt" if !ty.is_float() => of(|[a]| wide(a as f64)),
        "cvt" => of_reals(|[a]| quiet(a)),
        "cvt_floor" => to_integer(f64::floor),
        "cvt_nearest" => to_integer(|a| F32.round(a + 0.5).floor()),
        "cvt_off" => of(|[a]| wide(a as f64 / 16.0)),
        "cvt_rtz" => of(|[a]| F16.widen(half_toward_zero(real(a)))),
        "cvt_pk_rtz" => of(|[a, b]| half_toward_zero(real(a)) | half_toward_zero(real(b)) << 16),
        "cvt_norm" => {
            let most = result.clamp(i64::MAX, false);
            of(move |[a]| result.clamp((real(a).clamp(-1.0, 1.0) * most as f64).round_ties_even() as i64, false))
        }
        _ => return None,
    })
}

pub fn flag(stem: &str, ty: Type) -> Option<Meaning> {
    (stem == "div_scale").then(|| of(move |[a, b, c]| division::scale([a, b, c].map(real), ty).1.into()))
}

/// The sources are two pairs of factors, and an addend.
pub fn dot_product(result: Type) -> Meaning {
    of_reals(move |[a, b, c, d, addend]| result.round(addend + a * b) + c * d)
}

/// The bit of `v_cmp_class` that stands for a value.
pub fn class(raw: i64, ty: Type) -> u32 {
    let value = real(ty.widen(raw));
    let distance_from_zero = match value.abs() {
        _ if value.is_nan() => return u32::from(!is_signalling(value)),
        0.0 => 0,
        f64::INFINITY => 3,
        magnitude if magnitude < ty.smallest_normal() => 1,
        _ => 2,
    };
    if value.is_sign_negative() { 5 - distance_from_zero } else { 6 + distance_from_zero }
}

pub fn fused_singles(a: f64, b: f64, c: f64) -> f64 {
    (a as f32).mul_add(b as f32, c as f32).into()
}

pub fn quiet(value: f64) -> f64 {
    if value.is_nan() { real(wide(value) | QUIET) } else { value }
}

fn half_toward_zero(value: f64) -> i64 {
    narrow_to_half(if value.is_finite() { value.clamp(-65504.0, 65504.0) } else { quiet(value) }, f64::trunc)
}

fn is_signalling(value: f64) -> bool {
    value.is_nan() && wide(value) & QUIET == 0
}

/// As in IEEE mode, which every compute kernel starts in: only a signalling NaN wins over a number.
fn choose(a: f64, b: f64, first_wins: bool) -> f64 {
    if is_signalling(a) {
        quiet(a)
    } else if is_signalling(b) {
        quiet(b)
    } else if !a.is_nan() && (b.is_nan() || first_wins) {
        a
    } else {
        b
    }
}

fn min(a: f64, b: f64) -> f64 {
    choose(a, b, a.total_cmp(&b).is_lt())
}

fn max(a: f64, b: f64) -> f64 {
    choose(a, b, a.total_cmp(&b).is_gt())
}

fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { a + b } else { min(a, b) }
}

fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { a + b } else { max(a, b) }
}

/// As `frexp` gives it.
fn exponent_of(value: f64) -> i64 {
    match value {
        _ if value.is_normal() => (wide(value) >> 52 & 0x7ff) - 1022,
        _ if value.is_subnormal() => exponent_of(value * power_of_two(64)) - 64,
        _ => 0,
    }
}

/// `value` times two to the `exponent`, rounded once.
fn scaled(value: f64, exponent: i64) -> f64 {
    let own = exponent_of(value);
    let fraction = value * power_of_two(-own / 2) * power_of_two(own / 2 - own);
    let total = (own + exponent).clamp(-1200, 1200);
    fraction * power_of_two(total / 2) * power_of_two(total - total / 2)
}

/// Exact at multiples of a quarter.
fn sine_of_turns(turns: f64) -> f64 {
    let turns = turns - turns.round_ties_even();
    (TAU * if turns.abs() > 0.25 { 0.5f64.copysign(turns) - turns } else { turns }).sin()
}

/// The 53 bits of 2/π that the range reduction of a number with this biased exponent needs next.
fn bits_of_two_over_pi(exponent: i64, segment: i64) -> f64 {
    #[rustfmt::skip]
    const FRACTION: [u64; 19] = [
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
        0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
        0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
        0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
    ];
    let skipped = segment * 53 + (exponent - 1077).max(0);
    let word = |index: i64| u128::from(FRACTION.get((skipped / 64 + index) as usize).copied().unwrap_or(0));
    let precision = F64.float_shape().0 + 1;
    let bits = ((word(0) << 64 | word(1)) >> (128 - precision - skipped as u32 % 64)) as i64 & low_bits(precision);
    scaled(bits as f64, if exponent >= 1968 { 128 } else { 0 } - 53 - skipped)
}
