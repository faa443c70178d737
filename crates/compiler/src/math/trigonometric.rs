//! Sine, cosine, tangent and arctangent.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

use crate::expr::{Expr, Wide};

const HALF_PI: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// `(sin(r) - r) / r^3` and `(cos(r) - 1) / r^2` in `r^2`, for `|r| <= pi / 4`.
const SIN_SINGLE: &[f64] = &[-0.16666654, 0.008332106, -0.00019507884];
const COS_SINGLE: &[f64] = &[-0.5, 0.041666646, -0.0013887298, 2.4430085e-05];
const SIN_DOUBLE: &[f64] = &[
    -0.16666666666666627,
    0.008333333333321067,
    -0.0001984126982869614,
    2.755731329771465e-06,
    -2.5050695322916484e-08,
    1.5893103614688147e-10,
];
const COS_DOUBLE: &[f64] = &[
    -0.5,
    0.04166666666666658,
    -0.001388888888887097,
    2.4801587287527957e-05,
    -2.755731379156634e-07,
    2.0875647490620132e-09,
    -1.1355744064446894e-11,
];

/// `(atan(t) - t) / t^3` in `t^2`, for `|t| <= 1`.
#[rustfmt::skip]
const ATAN_SINGLE: &[f64] = &[
    -0.33333153, 0.19993767, -0.14211008, 0.10665823, -0.075518414, 0.043207638, -0.016365431, 0.0029200898,
];
#[rustfmt::skip]
const ATAN_DOUBLE: &[f64] = &[
    -0.3333333333333307, 0.1999999999995175, -0.14285714282588194, 0.11111111007345327, -0.09090907007856056,
    0.07692279889552174, -0.06666404428325329, 0.058805298370811956, -0.052535269114240044, 0.047223488220792476,
    -0.042192448600169116, 0.03664318807968232, -0.029905795365472766, 0.021987140585084754, -0.013902639390090338,
    0.007197929236349425, -0.002885631701617779, 0.0008315672296845154, -0.00015221276083240466,
    1.3230159999272009e-05,
];

/// The bits of `2 / pi`, after one word for its integer part.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 20] = [
    0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
];

/// The integer nearest to `x * factor`, and an integer as wide as `x` whose low bits are the same as its.
pub fn nearest_multiple(x: Expr<'_>, factor: f64) -> (Expr<'_>, Expr<'_>) {
    let shifter = 1.5 * 2_f64.powi(x.fraction_bits() as i32);
    let shifted = x.fma(factor, shifter);
    (shifted - shifter, shifted.bits())
}

/// Gives the quarter turns in `x`, and the angle that is left. This is Cody and Waite's method, while it lasts.
fn reduce(x: Expr<'_>) -> [Expr<'_>; 2] {
    let (turns, quadrant) = nearest_multiple(x, FRAC_2_PI);
    let [first, second] = [f64::from(HALF_PI[0] as f32), f64::from((HALF_PI[0] - f64::from(HALF_PI[0] as f32)) as f32)];
    let steps = x.by_precision([first, second, HALF_PI[0] - first - second + HALF_PI[1]], HALF_PI);
    let rest = steps.into_iter().fold(x, |rest, step| turns.fma(-step, rest));
    x.abs().gt(x.by_precision(1e6, 1e12)).branch([quadrant, rest], || {
        let [quadrant, rest] = reduce_exactly(x);
        [quadrant.unsigned(x.width()), rest.unless(x.is_infinite(), f64::NAN)]
    })
}

/// Payne and Hanek's method: multiplies by just those 192 bits of `2 / pi` that decide the result modulo 4.
///
/// A `float` needs no `double` on the way, since some devices have none.
fn reduce_exactly(x: Expr<'_>) -> [Expr<'_>; 2] {
    let (code, word) = (x.code, x.code.module().int(64));
    // Its bits as a `double`. It is too large to be subnormal.
    let magnitude =
        (x.abs().bits().unsigned(64) << (52 - x.fraction_bits())) + ((1023 - x.exponent_bias() as u64) << 52);
    let table = code.module().global("anywarp.two_over_pi").unwrap_or_else(|| {
        let words = TWO_OVER_PI.map(|bits| word.constant(bits));
        code.module().add_constant("anywarp.two_over_pi", word.array(words.len() as u64).aggregate(&words))
    });
    let mantissa = magnitude & ((1_u64 << 52) - 1) | 1_u64 << 52;
    // Bits before this one would add multiples of 4.
    let start = (magnitude >> 52).max(1013, false) - 1013;
    let loaded = [0, 1, 2, 3].map(|index| code.of(*table).offset(((start >> 6) + index) * 8).load(word));
    let [top, middle, bottom] =
        [0, 1, 2].map(|index| loaded[index].intrinsic("llvm.fshl", &[loaded[index + 1], start]));
    let upper = mantissa.wide_mul(middle, false);
    let low = upper.part(64, 0) + mantissa.wide_mul(bottom, false).part(64, 1);
    let high = mantissa * top + upper.part(64, 1) + low.below(upper.part(64, 0)).unsigned(64);
    let quadrant = (high + (1_u64 << 61)) >> 62;
    // Each piece converts exactly.
    let pieces = x.by_precision(
        [((high << 2).shift_right_signed(42), -22), (high >> 19 & 0x1f_ffff, -43), (high & 0x7_ffff, -62)],
        [((high << 2).shift_right_signed(12), -52), ((high & 0x3ff) << 42 | low >> 22, -104), (low & 0x3f_ffff, -126)],
    );
    let [a, b, c] = pieces.map(|(piece, power)| piece.signed(x.width()).float(x.width()) * 2_f64.powi(power));
    let fraction = Wide::sum(a, b);
    let rest = Wide { high: fraction.high, low: fraction.low + c }.times(Wide::constant(x, [HALF_PI[0], HALF_PI[1]]));
    [quadrant.unless(x.lt(0.0), -quadrant), rest.rounded().unless(x.lt(0.0), -rest.rounded())]
}

/// `(sin(r) - r) / r` and `(cos(r) - 1) / r^2`.
fn series(r: Expr<'_>) -> [Expr<'_>; 2] {
    let [sin, cos] = r.by_precision([SIN_SINGLE, COS_SINGLE], [SIN_DOUBLE, COS_DOUBLE]).map(|c| (r * r).polynomial(c));
    [sin * (r * r), cos]
}

/// Turns a sine and a cosine by a number of quarter turns.
fn rotate<'b>(quadrant: Expr<'b>, [sin, cos]: [Expr<'b>; 2]) -> [Expr<'b>; 2] {
    [quadrant, quadrant + 1]
        .map(|turn| (turn.has(1).pick(cos, sin).bits() ^ (turn & 2) << (turn.width() - 2)).bits_as_float())
}

pub fn sin_cos(x: Expr<'_>) -> [Expr<'_>; 2] {
    let [quadrant, rest] = reduce(x);
    let [sin, cos] = series(rest);
    let [sin, cos] = rotate(quadrant, [sin.fma(rest, rest), cos.fma(rest * rest, 1.0)]);
    [sin.unless(x.equals(0.0), x), cos]
}

/// The bound for `double` is tighter, so the quotient is corrected by what the sine and the cosine lost in rounding.
pub fn tan(x: Expr<'_>) -> Expr<'_> {
    if x.is_single() {
        let [sin, cos] = sin_cos(x);
        return sin / cos;
    }
    let [quadrant, rest] = reduce(x);
    let [sin, cos] = series(rest);
    let (sin, cos) = (Wide::ordered_sum(rest, sin * rest), Wide::ordered_sum(x.like(1.0), cos * (rest * rest)));
    let [(top, bottom), (top_low, bottom_low)] = [(sin.high, cos.high), (sin.low, cos.low)]
        .map(|(sin, cos)| (quadrant.has(1).pick(-cos, sin), quadrant.has(1).pick(sin, cos)));
    let rough = top * bottom.recip();
    (-rough).fma(bottom_low, (-rough).fma(bottom, top) + top_low).fma(bottom.recip(), rough).unless(x.equals(0.0), x)
}

pub fn atan2<'b>(y: Expr<'b>, x: Expr<'b>) -> Expr<'b> {
    let (a, b) = (y.abs(), x.abs());
    let is_steep = a.gt(b);
    let t = (is_steep.pick(b, a) / is_steep.pick(a, b)).unless(a.equals(b), a.equals(0.0).pick(a, 1.0));
    let excess = (t * t).polynomial(t.by_precision(ATAN_SINGLE, ATAN_DOUBLE)) * (t * t);
    // The angle is measured from the nearest axis, which is some quarter turns along.
    let turns = is_steep.pick(t.like(1.0), x.sign_is_set().pick(t.like(2.0), 0.0));
    let (t, quarter) = (t.unless(is_steep ^ x.sign_is_set(), -t), Wide::constant(t, [HALF_PI[0], HALF_PI[1]]));
    turns.fma(quarter.high, excess.fma(t, turns * quarter.low) + t).with_sign_of(y)
}

pub fn sin_cos_pi(x: Expr<'_>) -> [Expr<'_>; 2] {
    let within_turn = (x * 0.5).round_to_even().fma(-2.0, x);
    let (turns, quadrant) = nearest_multiple(within_turn, 2.0);
    let (rest, pi) = (turns.fma(-0.5, within_turn), Wide::constant(x, [PI, 2.0 * HALF_PI[1]]));
    let angle = pi.scaled(rest);
    let [excess, cos] = series(angle.high);
    let cos = cos.fma(angle.high * angle.high, 1.0);
    let sin = rest.fma(pi.high, excess.fma(angle.high, rest * pi.low));
    let [sin, cos] = rotate(quadrant, [sin, (-angle.low).fma(angle.high, cos)]);
    [sin.unless(sin.equals(0.0), sin.with_sign_of(x)), cos + 0.0]
}
