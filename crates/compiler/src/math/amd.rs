//! Faster functions for AMD GPUs, which have much the same approximate instructions as NVIDIA's.

use std::f64::consts::TAU;

use super::catalogue::Body;
use crate::expr::Expr;

pub fn body(name: &str) -> Option<Body> {
    Some(match name {
        "fmin" | "fminf" => |x| x[0].intrinsic("llvm.minimumnum", &x[1..]),
        "fmax" | "fmaxf" => |x| x[0].intrinsic("llvm.maximumnum", &x[1..]),
        "exp2f" | "fast_exp2f" => |x| {
            let is_tiny = x[0].lt(-126.0);
            instruction("exp2", x[0] + is_tiny.pick(x[0].like(64.0), 0.0)) * is_tiny.pick(power(x[0], -64), 1.0)
        },
        "fast_log2f" => |x| {
            let (is_tiny, scaled) = normalised(x[0]);
            instruction("log", scaled) - is_tiny.pick(x[0].like(32.0), 0.0)
        },
        "rsqrtf" => |x| {
            let (is_tiny, scaled) = normalised(x[0]);
            instruction("rsq", scaled) * is_tiny.pick(power(x[0], 16), 1.0)
        },
        "fast_fdividef" => |x| {
            let (is_tiny, scaled) = normalised(x[1]);
            x[0] * is_tiny.pick(power(x[0], 32), 1.0) * instruction("rcp", scaled)
        },
        "fast_sinf" => |x| instruction("sin", part_of_turn(x[0])),
        "fast_cosf" => |x| instruction("cos", part_of_turn(x[0])),
        _ => return None,
    })
}

fn instruction<'b>(name: &str, x: Expr<'b>) -> Expr<'b> {
    x.intrinsic(&format!("llvm.amdgcn.{name}"), &[])
}

/// The instructions take an angle in turns, and older ones only a small one.
fn part_of_turn(x: Expr<'_>) -> Expr<'_> {
    x.fma(TAU.recip(), -(x * TAU.recip()).round_to_even())
}

fn power(like: Expr<'_>, exponent: i32) -> Expr<'_> {
    like.like(2_f64.powi(exponent))
}

/// The instructions take subnormal numbers for zero, so those are scaled by `2^32`.
fn normalised(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let is_tiny = x.lt(x.smallest_normal());
    (is_tiny, x * is_tiny.pick(power(x, 32), 1.0))
}
