//! The instructions that only compute, as C expressions.

use anywarp_llvm::{FloatPredicate, IntPredicate, Opcode, Value};

use super::Writer;
use super::text::{CType, Text};
use super::values::{bits, holder, wrap};
use crate::simt::address::gep_parts;
use crate::targets::opencl::builtin::Builtin;
use crate::targets::opencl::interface;
use crate::targets::opencl::spaces::Space;

/// LLVM's intrinsics on floats, and OpenCL's functions that give the same.
pub const FLOAT_FUNCTIONS: &[(&str, &str)] = &[
    ("llvm.ceil", "ceil"),
    ("llvm.copysign", "copysign"),
    ("llvm.fabs", "fabs"),
    ("llvm.floor", "floor"),
    ("llvm.fma", "fused"),
    ("llvm.fmuladd", "fused"),
    ("llvm.maximumnum", "fmax"),
    ("llvm.maxnum", "fmax"),
    ("llvm.minimumnum", "fmin"),
    ("llvm.minnum", "fmin"),
    ("llvm.nearbyint", "rint"),
    ("llvm.rint", "rint"),
    ("llvm.round", "round"),
    ("llvm.roundeven", "rint"),
    ("llvm.sqrt", "sqrt"),
    ("llvm.trunc", "trunc"),
];

impl<'m> Writer<'_, 'm> {
    pub(super) fn expression(&mut self, value: Value<'m>) -> Text {
        use Opcode::*;
        let opcode = value.opcode().expect("this is an operation");
        let first = || value.operand(0);
        match opcode {
            FAdd | FSub | FMul | FDiv => self.text(first()).infix(operator(opcode), &self.text(value.operand(1))),
            FRem => Text::call("fmod", &[self.text(first()), self.text(value.operand(1))], holder(value.ty())),
            FNeg => self.text(first()).prefix("-"),
            _ if opcode.is_binary() => self.integer_operation(value, opcode),
            ICmp => self.integer_comparison(value),
            FCmp => self.float_comparison(value),
            Select => self.selection(value),
            Freeze | AddrSpaceCast => self.text_like(first(), value),
            _ if opcode.is_cast() => self.conversion(value, opcode),
            GetElementPtr => self.element(value),
            ExtractElement if value.operand(1).as_unsigned().is_some() => {
                let lane = self.lane(first(), value.operand(1).as_unsigned().unwrap_or(0));
                self.held_as(lane, value)
            }
            Call => self.call(value),
            _ => self.unsupported(value),
        }
    }

    fn integer_operation(&mut self, value: Value<'m>, opcode: Opcode) -> Text {
        use Opcode::*;
        let (ty, [left, right]) = (value.ty(), [0, 1].map(|index| value.operand(index)));
        let is_whole = matches!(bits(ty), 32 | 64);
        // C's signed arithmetic says that nothing wraps, which the driver needs to see that accesses are adjacent.
        let is_exact = is_whole && (value.no_wrap().signed || value.is_disjoint());
        match (opcode, right.as_signed()) {
            (Xor, Some(-1)) if bits(ty) == 1 => self.text(left).negated(),
            (And | Or | Xor, _) if bits(ty) == 1 => self.text(left).infix(operator(opcode), &self.text(right)),
            (Add, Some(number @ -0xffff..0)) if is_exact => {
                self.signed(left).infix("-", &Text::integer(-number, holder(ty)))
            }
            (Add | Or, _) if is_exact => self.signed(left).infix("+", &self.signed(right)),
            (Shl, Some(by @ 0..31)) if is_exact => self.signed(left).infix("*", &Text::integer(1 << by, holder(ty))),
            (Sub | Mul, _) if is_exact => self.signed(left).infix(operator(opcode), &self.signed(right)),
            (SDiv | SRem | AShr, _) => wrap(self.signed(left).infix(operator(opcode), &self.signed(right)), ty),
            (And | Or | Xor, _) if is_whole => {
                let left = self.text(left);
                left.infix(operator(opcode), &self.text(right).cast(left.ty))
            }
            _ => wrap(self.unsigned(left).infix(operator(opcode), &self.unsigned(right)), ty),
        }
    }

    fn integer_comparison(&mut self, comparison: Value<'m>) -> Text {
        use IntPredicate::*;
        let (predicate, [left, right]) = (comparison.int_predicate(), [0, 1].map(|index| comparison.operand(index)));
        let operator = match predicate {
            Eq => "==",
            Ne => "!=",
            Ugt | Sgt => ">",
            Uge | Sge => ">=",
            Ult | Slt => "<",
            Ule | Sle => "<=",
        };
        let [left, right] = match (predicate, self.type_of(left)) {
            (Sgt | Sge | Slt | Sle, _) => [self.signed(left), self.signed(right)],
            (_, ty @ CType::Pointer(_)) if ty == self.type_of(right) && !right.is_constant() => {
                [self.text(left), self.text(right)]
            }
            (Eq | Ne, _) if left.ty().is_int() => {
                let left = self.text(left);
                let right = self.text(right).cast(left.ty);
                [left, right]
            }
            _ => [self.unsigned(left), self.unsigned(right)],
        };
        left.compare_integers(operator, &right)
    }

    fn float_comparison(&mut self, comparison: Value<'m>) -> Text {
        use FloatPredicate::*;
        let [left, right] = [0, 1].map(|index| self.text(comparison.operand(index)));
        let test = |operator: &str| left.compare(operator, &right);
        let differ = || test("<").infix("|", &test(">"));
        let ordered = || match comparison.operand(1).as_float().is_some_and(|number| !number.is_nan()) {
            true => left.compare("==", &left),
            false => left.compare("==", &left).infix("&", &right.compare("==", &right)),
        };
        match comparison.float_predicate() {
            False => Text::integer(0, CType::Bool),
            True => Text::integer(1, CType::Bool),
            Oeq => test("=="),
            Ogt => test(">"),
            Oge => test(">="),
            Olt => test("<"),
            Ole => test("<="),
            Une => test("!="),
            Ugt => test("<=").negated(),
            Uge => test("<").negated(),
            Ult => test(">=").negated(),
            Ule => test(">").negated(),
            One => differ(),
            Ueq => differ().negated(),
            Ord => ordered(),
            Uno => ordered().negated(),
        }
    }

    fn selection(&mut self, select: Value<'m>) -> Text {
        let (condition, ty) = (self.text(select.operand(0)), self.type_of(select));
        let [then, otherwise] = [1, 2].map(|index| self.text_like(select.operand(index), select).cast(ty));
        match [1, 2].map(|index| select.operand(index).as_unsigned().filter(|_| ty == CType::Bool)) {
            [_, Some(0)] => condition.infix("&&", &then),
            [Some(1), _] => condition.infix("||", &otherwise),
            _ => condition.pick(&then, &otherwise),
        }
    }

    fn conversion(&mut self, value: Value<'m>, opcode: Opcode) -> Text {
        use Opcode::*;
        let (from, ty) = (value.operand(0), value.ty());
        match opcode {
            Trunc => wrap(self.text(from), ty),
            ZExt if value.is_non_negative() && bits(from.ty()) == 32 => self.signed(from).cast(holder(ty)),
            ZExt if bits(from.ty()) == 32 => self.unsigned(from).cast(holder(ty)),
            ZExt => self.text(from).cast(holder(ty)),
            SExt => wrap(self.signed(from), ty),
            FPToSI | FPToUI => wrap(self.text(from).cast(CType::promoted(bits(ty), opcode == FPToSI)), ty),
            UIToFP if !value.is_non_negative() => self.unsigned(from).cast(holder(ty)),
            SIToFP | UIToFP => self.signed(from).cast(holder(ty)),
            FPTrunc | FPExt => self.text(from).cast(holder(ty)),
            PtrToInt | PtrToAddr => wrap(self.address(from), ty),
            IntToPtr => {
                let is_converted_later = bits(from.ty()) == 64 && self.type_of(value) != CType::ULONG;
                let address = if is_converted_later { self.text(from) } else { self.unsigned(from).cast(CType::ULONG) };
                self.held_as(address, value)
            }
            _ if holder(ty) == holder(from.ty()) => self.text(from),
            _ => Text::call(&format!("as_{}", holder(ty)), &[self.text(from).cast(holder(from.ty()))], holder(ty)),
        }
    }

    fn element(&mut self, element: Value<'m>) -> Text {
        let (offset, scales) = gep_parts(self.module, element);
        let base = self.text_like(element.operand(0), element);
        let mut sum = base.clone();
        for (operand, scale) in scales {
            // Intel's vectoriser finds adjacent accesses only where the pointer's own type does the scaling.
            let unit = if base.ty == CType::ULONG { 1 } else { 1 << (scale | 8).trailing_zeros() };
            let mut index = self.index(element.operand(operand));
            if scale != unit {
                index = index.cast(CType::LONG).infix("*", &Text::integer(scale / unit, CType::LONG));
            }
            sum = match base.ty {
                CType::Pointer(space) if unit > 1 => {
                    let unit = CType::Int { bits: 8 * unit as u32, signed: true };
                    let moved = format!("({space} {unit} *){} + {}", sum.operand(), index.operand());
                    Text::prefixed(format!("({})({moved})", base.ty), base.ty)
                }
                _ => sum.infix("+", &index),
            };
        }
        match offset {
            0 => sum,
            _ => sum.infix(
                if offset < 0 { "-" } else { "+" },
                &Text::primary(offset.unsigned_abs().to_string(), CType::LONG),
            ),
        }
    }

    /// C widens an index by itself.
    pub(super) fn index(&mut self, index: Value<'m>) -> Text {
        self.signed(if index.is(Opcode::SExt) && self.inlined.contains(&index) { index.operand(0) } else { index })
    }

    fn call(&mut self, call: Value<'m>) -> Text {
        let ty = if call.ty().is_void() { CType::Bool } else { holder(call.ty()) };
        if let Some(name) = interface::name_read_by(call) {
            let name = Text::primary(name, if ty == CType::Bool { CType::UINT } else { self.type_of(call) });
            return if ty == CType::Bool { wrap(name, call.ty()) } else { name };
        }
        if let Some(name) = Builtin::name_of(call) {
            let argument = |argument: Value<'m>| match argument.ty() {
                ty if ty.is_pointer() => self.pointer_in(argument, Space::Global),
                ty if ty.is_int() && bits(ty) >= 32 => self.unsigned(argument),
                _ => self.text(argument),
            };
            let arguments: Vec<Text> = call.arguments().into_iter().map(argument).collect();
            return match ty {
                CType::Int { bits: bits @ 32.., .. } => {
                    Text::call(&name, &arguments, CType::promoted(bits, name == "ilogb"))
                }
                _ => Text::call(&name, &arguments, ty),
            };
        }
        let name = call.callee().and_then(|callee| callee.intrinsic_name()).unwrap_or_default();
        if let Some((_, function)) = FLOAT_FUNCTIONS.iter().find(|(intrinsic, _)| *intrinsic == name) {
            let arguments: Vec<Text> = call.arguments().into_iter().map(|argument| self.text(argument)).collect();
            return Text::call(function, &arguments, ty);
        }
        let (function, signed) = match name.as_str() {
            "llvm.smin" | "llvm.umin" => ("min", name == "llvm.smin"),
            "llvm.smax" | "llvm.umax" => ("max", name == "llvm.smax"),
            "llvm.ctpop" => ("popcount", false),
            _ => return self.unsupported(call),
        };
        let argument = |argument: Value<'m>| if signed { self.signed(argument) } else { self.unsigned(argument) };
        let arguments: Vec<Text> = call.arguments().into_iter().map(argument).collect();
        wrap(Text::call(function, &arguments, arguments[0].ty), call.ty())
    }

    pub(super) fn unsupported(&mut self, value: Value<'m>) -> Text {
        let text = format!("{value:?}");
        let text = text.split(", !").next().unwrap_or_default().trim();
        self.diagnostics.error(value, format!("OpenCL C has no form for `{text}`"));
        Text::integer(0, CType::UINT)
    }
}

fn operator(opcode: Opcode) -> &'static str {
    use Opcode::*;
    match opcode {
        Add | FAdd => "+",
        Sub | FSub => "-",
        Mul | FMul => "*",
        UDiv | SDiv | FDiv => "/",
        URem | SRem => "%",
        Shl => "<<",
        LShr | AShr => ">>",
        And => "&",
        Or => "|",
        _ => "^",
    }
}
