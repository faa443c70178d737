//! Spells out the intrinsics for which OpenCL has no function, or one that means something else.

use anywarp_llvm::{Function, Module, Opcode, Value};

use super::{intrinsic_name, operands, rewrite};
use crate::expr::{Code, Expr};
use crate::targets::opencl::builtin::{self, Builtin};

/// These only informed the optimiser.
const HINTS: &str = "assume experimental.noalias.scope.decl prefetch sideeffect lifetime.start lifetime.end donothing \
                     invariant.start invariant.end var.annotation stacksave stackrestore";
const IDENTITIES: &str = "expect expect.with.probability launder.invariant.group strip.invariant.group canonicalize \
                          annotation ptr.annotation arithmetic.fence";
const INTEGER: &str = "abs bitreverse bswap ctlz cttz fshl fshr scmp ucmp ptrmask uadd.sat usub.sat sadd.sat ssub.sat \
                       uadd.with.overflow usub.with.overflow umul.with.overflow sadd.with.overflow \
                       ssub.with.overflow smul.with.overflow";
/// OpenCL has these, up to 64 bits.
const NARROW: &str = "smin smax umin umax ctpop";
const FLOAT: &str = "fptosi.sat fptoui.sat is.fpclass minimum maximum lrint llrint frexp modf";

fn is_among(names: &str, call: Value<'_>) -> bool {
    intrinsic_name(call).is_some_and(|name| names.split(' ').any(|known| known == name))
}

pub fn drop_hints<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    for call in kernel.instructions() {
        if is_among(HINTS, call) {
            module.erase(call);
        } else if is_among(IDENTITIES, call) {
            module.replace(call, call.operand(0));
        }
    }
}

/// Needs: no vectors, and no short floats.
pub fn run<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    rewrite(module, kernel, |call| is_among(FLOAT, call), |code, call| Some(of_float(code, call)));
    let is_wide = |call: Value<'m>| call.ty().int_bits().is_some_and(|bits| bits > 64);
    let is_wanted = |call| is_among(INTEGER, call) || is_among(NARROW, call) && is_wide(call);
    rewrite(module, kernel, is_wanted, |code, call| Some(of_integer(code, call)));
}

fn pair<'b>(call: Value<'b>, first: Expr<'b>, second: Expr<'b>) -> Expr<'b> {
    let builder = first.code.0;
    first.code.of(builder.insert_value(builder.insert_value(call.ty().poison(), first.value, 0), second.value, 1))
}

fn of_integer<'b>(code: Code<'b>, call: Value<'b>) -> Expr<'b> {
    let (name, arguments) = (intrinsic_name(call).unwrap_or_default(), operands(code, call));
    let (a, b) = (arguments[0], *arguments.get(1).unwrap_or(&arguments[0]));
    let (bits, is_signed) = (a.width(), name.starts_with('s'));
    let less = |a: Expr<'b>, b: Expr<'b>| if is_signed { a.lt(b) } else { a.below(b) };
    match name.as_str() {
        "abs" => a.lt(0).pick(-a, a),
        "smin" | "umin" => less(a, b).pick(a, b),
        "smax" | "umax" => less(a, b).pick(b, a),
        "scmp" | "ucmp" => {
            let bits = code.module().bits_of(call.ty());
            less(b, a).unsigned(bits) - less(a, b).unsigned(bits)
        }
        "ptrmask" => a.offset(-(a.bits() & !b)),
        "ctpop" => count_ones(a),
        "cttz" => count_ones((a - 1) & !a),
        "ctlz" => leading_zeros(a),
        "bswap" => Expr::join(&(0..bits / 8).rev().map(|byte| a.part(8, byte)).collect::<Vec<_>>()),
        "bitreverse" => {
            let whole = bits.next_power_of_two();
            let swap = |x: Expr<'b>, level: u32| {
                let mask = (u128::MAX / ((1 << (1 << level)) + 1)) as i128;
                (x & mask) << (1_u32 << level) | x >> (1_u32 << level) & mask
            };
            ((0..whole.ilog2()).fold(a.unsigned(whole), swap) >> (whole - bits)).unsigned(bits)
        }
        "fshl" | "fshr" => {
            let by = arguments[2].binary(Opcode::URem, bits);
            let rest = by.like(bits - 1) - by;
            if name == "fshl" { a << by | b >> 1 >> rest } else { a << 1 << rest | b >> by }
        }
        _ => {
            let (result, overflows) = checked(&name[1..4], a, b, is_signed);
            let limit = match (is_signed, &name[1..4]) {
                _ if name.ends_with("overflow") => return pair(call, result, overflows),
                (true, _) => a.shift_right_signed(bits - 1) ^ (a.like(-1) >> 1),
                (false, "add") => a.like(-1),
                (false, _) => a.like(0),
            };
            overflows.pick(limit, result)
        }
    }
}

/// The wrapped result, and whether it wrapped.
fn checked<'b>(operation: &str, a: Expr<'b>, b: Expr<'b>, is_signed: bool) -> (Expr<'b>, Expr<'b>) {
    match (operation, is_signed) {
        ("add", false) => (a + b, (a + b).below(a)),
        ("sub", false) => (a - b, a.below(b)),
        ("add", true) => (a + b, (((a + b) ^ a) & ((a + b) ^ b)).lt(0)),
        ("sub", true) => (a - b, ((a ^ b) & ((a - b) ^ a)).lt(0)),
        _ => {
            let whole = a.wide_mul(b, is_signed);
            (a * b, whole.differs((a * b).resize(whole.width(), is_signed)))
        }
    }
}

fn count_ones(x: Expr<'_>) -> Expr<'_> {
    match x.width() {
        ..=64 => x.count_ones(),
        bits => (x.unsigned(64).count_ones() + (x >> 64).unsigned(64).count_ones()).unsigned(bits),
    }
}

fn leading_zeros(x: Expr<'_>) -> Expr<'_> {
    let (bits, whole) = (x.width(), x.width().next_power_of_two().max(32));
    let count = match whole {
        ..=64 => builtin::apply("clz", &[x.unsigned(whole)]),
        _ => {
            let (low, high) = (x.unsigned(64), (x >> 64).unsigned(64));
            high.equals(0).pick(leading_zeros(low) + 64, leading_zeros(high))
        }
    };
    (count - (whole - bits)).unsigned(bits)
}

fn of_float<'b>(code: Code<'b>, call: Value<'b>) -> Expr<'b> {
    let (name, arguments) = (intrinsic_name(call).unwrap_or_default(), operands(code, call));
    let x = arguments[0];
    match name.as_str() {
        "minimum" | "maximum" => {
            let (y, is_larger) = (arguments[1], name == "maximum");
            let of_zeros = if is_larger { x.bits() & y.bits() } else { x.bits() | y.bits() };
            x.equals(y)
                .pick(of_zeros.bits_as_float(), x.extreme(y, is_larger))
                .unless(x.is_nan() | y.is_nan(), f64::NAN)
        }
        "is.fpclass" => is_of_class(x, arguments[1].value.as_unsigned().expect("the classes are constant")),
        "lrint" | "llrint" => saturated(x.round_to_even(), code.module().bits_of(call.ty()), true),
        "modf" => {
            let whole = x.intrinsic("llvm.trunc", &[]);
            pair(call, (x - whole).unless(x.is_infinite(), 0.0).with_sign_of(x), whole)
        }
        "frexp" => {
            let is_plain = x.is_finite() & x.differs(0.0);
            let exponent = is_plain.pick(Builtin::Pure.call(code, "ilogb", code.module().int(32), &[x]) + 1, 0);
            pair(call, builtin::apply("scale_by_power", &[x, -exponent]), exponent)
        }
        _ => saturated(x, code.module().bits_of(call.ty()), name == "fptosi.sat"),
    }
}

/// Selections, which drivers vectorise better than their own `convert_int_sat`.
fn saturated(x: Expr<'_>, bits: u32, is_signed: bool) -> Expr<'_> {
    let value_bits = bits - u32::from(is_signed);
    let (limit, greatest) = (2_f64.powi(value_bits as i32), (u128::MAX >> (128 - value_bits)) as i128);
    let converted = x.cast(if is_signed { Opcode::FPToSI } else { Opcode::FPToUI }, x.code.module().int(bits));
    let result = converted.unless(x.ge(limit), greatest);
    if is_signed { result.unless(x.le(-limit), !greatest).unless(x.is_nan(), 0) } else { x.gt(0.0).pick(result, 0) }
}

/// LLVM's classes, from bit 0: two kinds of NaN, then from minus infinity to plus infinity.
fn is_of_class(x: Expr<'_>, classes: u64) -> Expr<'_> {
    let (magnitude, is_negative) = (x.abs().bits(), x.bits().lt(0));
    let normal = 1_u64 << x.fraction_bits();
    let infinity = (u64::MAX >> (65 - x.width())) & !(normal - 1);
    let within = |first: u64, end: u64| (magnitude - first).below(end - first);
    let quiet = infinity + normal / 2;
    let sizes = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)];
    let test = |class: usize| match class {
        0 => within(infinity + 1, quiet),
        1 => within(quiet, infinity + normal),
        5 => x.bits().equals(1_u64 << (x.width() - 1)),
        6 => x.bits().equals(0),
        2..=4 => within(sizes[5 - class].0, sizes[5 - class].1) & is_negative,
        _ => within(sizes[class - 6].0, sizes[class - 6].1) & !is_negative,
    };
    (0..10).filter(|class| classes >> class & 1 != 0).map(test).fold(x.code.int(1, 0), |any, one| any | one)
}
