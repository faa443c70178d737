//! Integer operations. Results are wrapped or clamped to their type afterwards.

use super::number::{Type, U64, low_bits};
use super::operation::{Meaning, of};

/// `ty` is that of the sources.
pub fn meaning(stem: &str, ty: Type) -> Option<Meaning> {
    let bits = ty.bits();
    let shift = move |count: i64| count as u32 & (bits - 1);
    let bias = if ty == U64 { i64::MIN } else { 0 };
    let min = move |a: i64, b: i64| (a ^ bias).min(b ^ bias) ^ bias;
    let max = move |a: i64, b: i64| (a ^ bias).max(b ^ bias) ^ bias;
    Some(match stem {
        "mov" | "cvt" => of(|[a]| a),
        "cndmask" => of(|[a, b, condition]| if condition != 0 { b } else { a }),
        "cselect" => of(|[a, b, condition]| if condition != 0 { a } else { b }),

        "not" => of(|[a]| !a),
        "and" => of(|[a, b]| a & b),
        "or" => of(|[a, b]| a | b),
        "xor" => of(|[a, b]| a ^ b),
        "nand" => of(|[a, b]| !(a & b)),
        "nor" => of(|[a, b]| !(a | b)),
        "xnor" => of(|[a, b]| !(a ^ b)),
        "andn1" => of(|[a, b]| !a & b),
        "andn2" => of(|[a, b]| a & !b),
        "orn1" => of(|[a, b]| !a | b),
        "orn2" => of(|[a, b]| a | !b),
        "or3" => of(|[a, b, c]| a | b | c),
        "xor3" => of(|[a, b, c]| a ^ b ^ c),
        "and_or" => of(|[a, b, c]| a & b | c),
        "bfi" => of(|[a, b, c]| a & b | !a & c),

        "add" => of(|[a, b]| a.wrapping_add(b)),
        "sub" => of(|[a, b]| a.wrapping_sub(b)),
        "addc" | "add3" => of(|[a, b, c]| a + b + c),
        "subb" => of(|[a, b, c]| a - b - c),
        "xad" => of(|[a, b, c]| (a ^ b) + c),
        "mul" => of(|[a, b]| a.wrapping_mul(b)),
        "mul_hi" => of(|[a, b]| a.wrapping_mul(b) >> 32),
        "mad" => of(|[a, b, c]| a.wrapping_mul(b).wrapping_add(c)),
        "abs" => of(|[a]| a.abs()),
        "absdiff" => of(move |[a, b]| ty.widen(a - b).abs()),
        "min" => of(move |[a, b]| min(a, b)),
        "max" => of(move |[a, b]| max(a, b)),
        "min3" => of(move |[a, b, c]| min(min(a, b), c)),
        "max3" => of(move |[a, b, c]| max(max(a, b), c)),
        "med3" => of(move |[a, b, c]| max(min(a, b), min(max(a, b), c))),
        "minmax" => of(move |[a, b, c]| max(min(a, b), c)),
        "maxmin" => of(move |[a, b, c]| min(max(a, b), c)),

        "lshl" => of(move |[a, b]| a << shift(b)),
        "lshr" => of(move |[a, b]| (a as u64 >> shift(b)) as i64),
        "ashr" => of(move |[a, b]| a >> shift(b)),
        "lshl_add" if bits == 64 => of(|[a, b, c]| (a << (b & 7)).wrapping_add(c)),
        "lshl_add" => of(move |[a, b, c]| (a << shift(b)).wrapping_add(c)),
        "add_lshl" => of(move |[a, b, c]| (a + b) << shift(c)),
        "lshl_or" => of(move |[a, b, c]| a << shift(b) | c),
        "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
            let count = scale_of(stem);
            of(move |[a, b]| (a << count) + b)
        }
        "alignbit" => of(|[a, b, c]| (a << 32 | b) >> (c & 31)),
        "alignbyte" => of(|[a, b, c]| (a << 32 | b) >> ((c & 3) * 8)),
        "bfe" => of(move |[a, b, c]| field(a, shift(b), shift(c), ty)),
        "scalar_bfe" => of(move |[a, b]| field(a, shift(b), (b >> 16 & 0x7f) as u32, ty)),
        "bfm" => of(move |[a, b]| low_bits(shift(a)) << shift(b)),
        "perm" => of(|[a, b, c]| each_byte(|at| permuted_byte(a << 32 | b, c >> at & 0xff))),
        "pack_ll" | "pack_lh" | "pack_hl" | "pack_hh" => {
            let [first, second] = [5, 6].map(|at| if stem.as_bytes()[at] == b'h' { 16 } else { 0 });
            of(move |[a, b]| a >> first & 0xffff | b >> second << 16)
        }

        "brev" => of(move |[a]| a.reverse_bits() >> (64 - bits)),
        "bcnt" => of(|[a, b]| i64::from(a.count_ones()) + b),
        "bcnt0" => of(move |[a]| (bits - a.count_ones()).into()),
        "bcnt1" => of(|[a]| a.count_ones().into()),
        "mbcnt_lo" => of(|[a, b, lane]| i64::from((a & low_bits(lane as u32)).count_ones()) + b),
        "mbcnt_hi" => of(|[a, b, lane]| i64::from((a << 32 & low_bits(lane as u32)).count_ones()) + b),
        "ctz" => of(|[a]| if a == 0 { -1 } else { a.trailing_zeros().into() }),
        "ff0" => of(move |[a]| if a == low_bits(bits) { -1 } else { a.trailing_ones().into() }),
        "clz" => of(move |[a]| match if ty.is_signed() && a < 0 { !a } else { a } {
            0 => -1,
            rest => (rest.leading_zeros() + bits - 64).into(),
        }),
        "bitset0" => of(move |[bit, old]| old & !(1 << shift(bit))),
        "bitset1" => of(move |[bit, old]| old | 1 << shift(bit)),
        "bitcmp0" => of(move |[a, b]| !a >> shift(b) & 1),
        "bitcmp1" => of(move |[a, b]| a >> shift(b) & 1),
        "bitreplicate" => of(|[a]| (0..64).fold(0, |all, bit| all | (a >> (bit / 2) & 1) << bit)),
        "quadmask" => of(|[a]| (0..16).fold(0, |all, quad| all | i64::from(a >> (quad * 4) & 0xf != 0) << quad)),
        "wqm" => of(|[a]| (0..64).fold(0, |all, bit| all | i64::from(a >> (bit & !3) & 0xf != 0) << bit)),

        "sad" => of(move |[a, b, c]| pairs(a, b, [ty; 2]).map(|(a, b)| (a - b).abs()).sum::<i64>() + c),
        "sad_hi" => of(move |[a, b, c]| (pairs(a, b, [ty; 2]).map(|(a, b)| (a - b).abs()).sum::<i64>() << 16) + c),
        "msad" => of(move |[a, b, c]| pairs(a, b, [ty; 2]).map(|(a, b)| (a - b).abs() * b.min(1)).sum::<i64>() + c),
        "lerp" => of(|[a, b, c]| each_byte(|at| ((a >> at & 0xff) + (b >> at & 0xff) + (c >> at & 1)) >> 1)),
        "sat_pk" => of(move |[a]| ty.widen(a).clamp(0, 255) | ty.widen(a >> 16).clamp(0, 255) << 8),

        // Atomic operations, whose first source is what memory held.
        "swap" => of(|[_, new]| new),
        "cmpswap" => of(|[old, new, expected]| if old == expected { new } else { old }),
        "rsub" => of(|[old, a]| a.wrapping_sub(old)),
        "csub" | "sub_clamp" => of(|[old, a]| (old - a).max(0)),
        "cond_sub" => of(|[old, a]| if old >= a { old - a } else { old }),
        "inc" => of(|[old, limit]| if old as u64 >= limit as u64 { 0 } else { old.wrapping_add(1) }),
        "dec" => of(|[old, limit]| if old == 0 || old as u64 > limit as u64 { limit } else { old.wrapping_sub(1) }),
        "mskor" => of(|[old, mask, a]| old & !mask | a),
        _ => return None,
    })
}

/// The carry, the borrow or the overflow of a `result`.
pub fn flag(stem: &str, result: Type) -> Option<Meaning> {
    let overflows = move |exact: i64| i64::from(result.widen(exact) != exact);
    Some(match stem {
        "mad" if result.bits() == 64 => of(move |[a, b, c]| {
            let addend = if result.is_signed() { i128::from(c) } else { i128::from(c as u64) };
            ((i128::from(a) * i128::from(b) + addend) >> 64 & 1) as i64
        }),
        _ if result.bits() == 64 => return None,
        "add" => of(move |[a, b]| overflows(a + b)),
        "sub" => of(move |[a, b]| overflows(a - b)),
        "addc" => of(move |[a, b, c]| overflows(a + b + c)),
        "subb" => of(move |[a, b, c]| overflows(a - b - c)),
        "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
            let count = scale_of(stem);
            of(move |[a, b]| overflows((a << count) + b))
        }
        "min" => of(|[a, b]| (a < b).into()),
        "max" => of(|[a, b]| (a >= b).into()),
        _ => return None,
    })
}

/// The elements of two registers, of the given types, multiplied and added to a third source.
pub fn dot_product(elements: [Type; 2]) -> Meaning {
    of(move |[a, b, c]| pairs(a, b, elements).map(|(a, b)| a * b).sum::<i64>() + c)
}

fn pairs(a: i64, b: i64, [first, second]: [Type; 2]) -> impl Iterator<Item = (i64, i64)> {
    (0..32).step_by(first.bits() as usize).map(move |at| (first.widen(a >> at), second.widen(b >> at)))
}

fn scale_of(stem: &str) -> u8 {
    stem.as_bytes()["lshl".len()] - b'0'
}

fn field(value: i64, start: u32, width: u32, ty: Type) -> i64 {
    match ty {
        _ if width == 0 => 0,
        Type::Signed(_) => Type::Signed(width.min(64)).widen(value >> start),
        _ => (value as u64 >> start) as i64 & low_bits(width),
    }
}

fn each_byte(byte_at: impl Fn(u32) -> i64) -> i64 {
    [0, 8, 16, 24].into_iter().fold(0, |all, at| all | (byte_at(at) & 0xff) << at)
}

fn permuted_byte(bytes: i64, selector: i64) -> i64 {
    match selector {
        0..8 => bytes >> (selector * 8),
        8..12 => -(bytes >> ((selector - 8) * 16 + 15) & 1),
        12 => 0,
        _ => 0xff,
    }
}
