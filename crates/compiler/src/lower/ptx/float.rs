//! Floating-point arithmetic. Half and bfloat16 elements are worked on as `float`.

use anywarp_ptx::{Class, Type};

use super::rounding::{self, Mode, narrow, widen};
use crate::expr::Expr;
use crate::lower::Result;
use crate::lower::op::{Op, WRONG_TYPE};
use crate::math::approximate;

/// The elements of an operand, each as a `float` or a `double`.
pub fn elements<'b>(op: &Op<'_, 'b>, index: usize, ty: Type, flush: bool) -> Result<Vec<Expr<'b>>> {
    let whole = op.read(index, ty)?;
    let element = |i| if ty.count == 1 { whole } else { whole.bits().part(ty.bits, i) };
    Ok((0..ty.count).map(element).map(|element| widen(flushed(element, ty, flush), ty)).collect())
}

/// With `flush`, a subnormal element becomes a zero of the same sign.
fn flushed(element: Expr<'_>, ty: Type, flush: bool) -> Expr<'_> {
    let exponent: u64 = match (ty.class, ty.bits) {
        _ if !flush => return element,
        (Class::BFloat, _) => 0x7f80,
        (_, 16) => 0x7c00,
        (_, 32) => 0x7f80_0000,
        _ => 0x7ff << 52,
    };
    let bits = element.bits();
    bits.has(exponent).pick(bits, bits & 1_u64 << (ty.bits - 1)).reinterpret(element.ty())
}

/// The modifiers that turn a computed value into a result.
pub struct Finish {
    pub mode: Mode,
    pub flush: bool,
    saturate: bool,
    rectify: bool,
}

impl Finish {
    pub fn of(op: &mut Op<'_, '_>) -> Self {
        let mode = op.take(Mode::from_name).unwrap_or(Mode::Nearest);
        Self { mode, flush: op.flag("ftz"), saturate: op.flag("sat"), rectify: op.flag("relu") }
    }

    pub fn apply<'b>(&self, mut value: Expr<'b>, ty: Type) -> Expr<'b> {
        if self.saturate {
            value = value.gt(0.0).pick(value, 0.0).at_most(1.0);
        }
        if self.rectify {
            value = value.unless(value.le(0.0), 0.0);
        }
        flushed(narrow(value, ty, self.mode), ty, self.flush)
    }
}

pub fn write_elements<'b>(op: &Op<'_, 'b>, elements: &[Expr<'b>]) -> Result {
    op.write(if let [only] = elements { *only } else { Expr::join(elements) })
}

pub fn arithmetic(op: &mut Op<'_, '_>) -> Result {
    let (ty, finish, opcode) = (op.ty()?, Finish::of(op), op.opcode);
    op.ignore(&["approx", "full"]);
    let is_approximation = matches!(opcode, "sin" | "cos" | "lg2" | "ex2" | "tanh");
    if !ty.is_float() || is_approximation && ty.bits == 64 {
        return Err(WRONG_TYPE.to_owned());
    }
    let arity = match opcode {
        "fma" | "mad" => 3,
        "add" | "sub" | "mul" | "div" | "min" | "max" | "copysign" => 2,
        _ => 1,
    };
    let keeps_nan = op.flag("NaN");
    let operands = (1..=arity).map(|index| elements(op, index, ty, finish.flush)).collect::<Result<Vec<_>>>()?;
    let results = (0..ty.count as usize).map(|element| {
        let [a, b, c] = [0, 1, 2].map(|index| operands[index % arity][element]);
        let value = match opcode {
            "abs" => a.abs(),
            "neg" => -a,
            "copysign" => b.with_sign_of(a),
            "min" | "max" => {
                a.extreme(b, opcode == "max").unless((a.is_nan() | b.is_nan()) & i32::from(keeps_nan), f64::NAN)
            }
            "rsqrt" => a.sqrt().recip(),
            "sin" => approximate::sin(a),
            "cos" => approximate::cos(a),
            "lg2" => approximate::log2(a),
            "ex2" => approximate::exp2(a),
            "tanh" => approximate::tanh(a),
            "sub" => rounded("add", [a, -b, c], ty, finish.mode),
            "rcp" => rounded("div", [a.like(1.0), a, c], ty, finish.mode),
            _ => rounded(opcode, [a, b, c], ty, finish.mode),
        };
        finish.apply(value, ty)
    });
    write_elements(op, &results.collect::<Vec<_>>())
}

/// An exact operation, rounded so that narrowing it to `ty` in `mode` is right.
pub fn rounded<'b>(opcode: &str, [a, b, c]: [Expr<'b>; 3], ty: Type, mode: Mode) -> Expr<'b> {
    let is_fused = matches!(opcode, "fma" | "mad");
    if mode == Mode::Nearest {
        return match opcode {
            "add" => a + b,
            "mul" => a * b,
            "div" => a / b,
            "sqrt" => a.sqrt(),
            _ if ty.bits == 16 => Mode::Odd.round(rounding::short_multiply_add(a, b, c)),
            _ => a.fma(b, c),
        };
    }
    // Only when rounding down is the sum of opposites a negative zero.
    if mode == Mode::Down && (is_fused || opcode == "add") {
        return -rounded(opcode, [-a, if is_fused { b } else { -b }, -c], ty, Mode::Up);
    }
    // The product of two halves is exact as a float, and that of two floats as a double.
    let [a, b, c] = [a, b, c].map(|x| x.float(if ty.element() == Type::new(Class::Float, 16) { 32 } else { 64 }));
    let is_narrow = ty.bits < a.width();
    let mode = if is_narrow { Mode::Odd } else { mode };
    match opcode {
        "add" => mode.round(rounding::sum(a, b)),
        "mul" if is_narrow => a * b,
        "div" if is_narrow => a / b,
        "sqrt" if is_narrow => a.sqrt(),
        _ if is_narrow => mode.round(rounding::sum(a * b, c)),
        "mul" => mode.round(rounding::product(a, b)),
        "div" => mode.round(rounding::quotient(a, b)),
        "sqrt" => mode.round(rounding::square_root(a)),
        _ => mode.round(rounding::multiply_add(a, b, c)),
    }
}

pub fn test(op: &mut Op<'_, '_>) -> Result {
    let bits = if op.one_of(&["f32", "f64"])? == "f32" { 32 } else { 64 };
    let a = op.read(1, Type::new(Class::Float, bits))?;
    let is_subnormal = a.abs().lt(a.smallest_normal()) & a.differs(0.0);
    let outcome = match op.one_of(&["finite", "infinite", "number", "notanumber", "normal", "subnormal"])? {
        "finite" => a.is_finite(),
        "infinite" => a.is_infinite(),
        "number" => !a.is_nan(),
        "notanumber" => a.is_nan(),
        "normal" => a.is_finite() & !is_subnormal,
        _ => is_subnormal,
    };
    op.write(outcome)
}
