//! Widens the instructions that touch no memory.

use anywarp_llvm::{Function, IntPredicate, Opcode, Type, Value};

use super::super::aggregates::leaves;
use super::super::regions::copy_with;
use super::Widener;
use super::mask::Mask;
use super::values::Wide;
use crate::flow::Flow;
use crate::simt::shape::{Linear, Shape};

/// Intrinsics that work lane by lane on vectors, and are overloaded on their first operand's type.
const ELEMENTWISE: &[&str] = &[
    "abs",
    "bitreverse",
    "bswap",
    "canonicalize",
    "ceil",
    "copysign",
    "ctlz",
    "ctpop",
    "cttz",
    "fabs",
    "floor",
    "fma",
    "fmuladd",
    "fshl",
    "fshr",
    "is.fpclass",
    "maximum",
    "maximumnum",
    "maxnum",
    "minimum",
    "minimumnum",
    "minnum",
    "nearbyint",
    "rint",
    "round",
    "roundeven",
    "sadd.sat",
    "sadd.with.overflow",
    "smax",
    "smin",
    "smul.with.overflow",
    "sqrt",
    "ssub.sat",
    "ssub.with.overflow",
    "trunc",
    "uadd.sat",
    "uadd.with.overflow",
    "umax",
    "umin",
    "umul.with.overflow",
    "usub.sat",
    "usub.with.overflow",
];

/// The same, but overloaded on the result's type as well.
const CONVERTING: &[&str] = &["fptosi.sat", "fptoui.sat", "llrint", "lrint", "scmp", "ucmp"];

/// The last operand of these is a flag that stays scalar.
const FLAGGED: &[&str] = &["abs", "ctlz", "cttz", "is.fpclass"];

impl<'m> Widener<'_, 'm> {
    pub(super) fn compute(&self, instruction: Value<'m>, mask: Mask<'m>) -> Wide<'m> {
        let shape = self.uniformity.shape(instruction);
        let has_effects = instruction.is_call() && instruction.ty().is_void();
        let Some(linear) = shape.linear().filter(|_| !has_effects) else {
            return self.result(instruction, self.compute_vectors(instruction, mask));
        };
        if self.uniformity.is_uniform(instruction) && instruction.operands().all(|it| self.uniformity.is_uniform(it)) {
            return Wide::uniform(copy_with(self.builder, instruction, |operand| self.scalar(operand)));
        }
        Wide {
            bases: self.spans(linear.span).map(|span| self.compute_base(instruction, linear, span, mask)).collect(),
            vectors: if linear.exact { Vec::new() } else { self.compute_vectors(instruction, mask) },
        }
    }

    /// The first lane of a span. That lane may be idle, so nothing that could make it poison or trap is kept.
    fn compute_base(
        &self,
        instruction: Value<'m>,
        shape: &Linear,
        span: std::ops::Range<usize>,
        mask: Mask<'m>,
    ) -> Value<'m> {
        let (builder, ty) = (self.builder, instruction.ty());
        let operand = |index: usize| self.in_lane(instruction.operand(index), span.start);
        match instruction.opcode().expect("it is an instruction") {
            opcode if opcode.is_integer_division() => {
                let divisor = builder.select(self.any_among(mask, span.clone()), operand(1), ty.constant(1));
                builder.binary(opcode, operand(0), divisor)
            }
            Opcode::Or if instruction.is_disjoint() => builder.add(operand(0), operand(1)),
            opcode if opcode.is_binary() => builder.binary(opcode, operand(0), operand(1)),
            Opcode::ZExt if instruction.is_non_negative() => self.non_negative_base(operand(0), shape, ty),
            opcode if opcode.is_cast() => builder.cast(opcode, operand(0), ty),
            Opcode::ICmp => builder.icmp(instruction.int_predicate(), operand(0), operand(1)),
            Opcode::GetElementPtr => {
                let indices: Vec<Value<'m>> = (1..instruction.operand_count()).map(operand).collect();
                builder.gep(instruction.indexed_type(), operand(0), &indices)
            }
            _ => copy_with(builder, instruction, |operand| self.in_lane(operand, span.start)),
        }
    }

    /// An index that is not negative where it is used may be so in an idle lane, but its least lane does not wrap.
    fn non_negative_base(&self, base: Value<'m>, shape: &Linear, ty: Type<'m>) -> Value<'m> {
        let (builder, (least, _)) = (self.builder, shape.extent());
        builder.sub(builder.resize(builder.add(base, base.ty().constant(least)), ty, true), ty.constant(least))
    }

    fn compute_vectors(&self, instruction: Value<'m>, mask: Mask<'m>) -> Vec<Value<'m>> {
        let is_simple = |value: Value<'m>| !value.ty().is_aggregate() && !value.ty().is_vector();
        let direct = match instruction.opcode().expect("it is an instruction") {
            Opcode::Select if is_simple(instruction.operand(0)) => Some(self.select(instruction)),
            Opcode::Freeze => {
                Some(self.vectors(instruction.operand(0)).into_iter().map(|it| self.builder.freeze(it)).collect())
            }
            Opcode::ExtractValue | Opcode::InsertValue | Opcode::ExtractElement | Opcode::InsertElement => {
                self.member_access(instruction)
            }
            _ if !instruction.operands().all(is_simple) => None,
            Opcode::Call => self.intrinsic(instruction),
            opcode if is_simple(instruction) => self.operator(opcode, instruction, mask).map(|vector| vec![vector]),
            _ => None,
        };
        direct.unwrap_or_else(|| self.lane_by_lane(instruction, mask, "this runs lane by lane"))
    }

    /// An operand that may stay scalar if it is uniform.
    fn scalar_or_vector(&self, value: Value<'m>) -> Value<'m> {
        if self.uniformity.is_uniform(value) { self.scalar(value) } else { self.vector(value) }
    }

    fn select(&self, select: Value<'m>) -> Vec<Value<'m>> {
        let condition = self.scalar_or_vector(select.operand(0));
        let sides = self.vectors(select.operand(1)).into_iter().zip(self.vectors(select.operand(2)));
        sides.map(|(taken, otherwise)| self.builder.select(condition, taken, otherwise)).collect()
    }

    fn operator(&self, opcode: Opcode, instruction: Value<'m>, mask: Mask<'m>) -> Option<Value<'m>> {
        let (builder, ty) = (self.builder, self.wide_type(instruction.ty()));
        let operand = |index: usize| self.vector(instruction.operand(index));
        let result = match opcode {
            _ if opcode.is_integer_division() && !instruction.operand(1).is_constant() => {
                return Some(self.division(opcode, operand(0), self.blend(mask, operand(1), ty.constant(1)), mask));
            }
            _ if opcode.is_binary() => builder.binary(opcode, operand(0), operand(1)),
            Opcode::ZExt if instruction.is_non_negative() => builder.cast(Opcode::SExt, operand(0), ty),
            Opcode::SIToFP | Opcode::UIToFP if self.lacks_conversion(instruction) => {
                return Some(self.long_to_double(operand(0), opcode == Opcode::SIToFP));
            }
            Opcode::UIToFP if instruction.is_non_negative() => builder.cast(Opcode::SIToFP, operand(0), ty),
            _ if opcode.is_cast() => return Some(builder.cast(opcode, operand(0), ty)),
            Opcode::FNeg => builder.fneg(operand(0)),
            Opcode::ICmp => builder.icmp(instruction.int_predicate(), operand(0), operand(1)),
            Opcode::FCmp => builder.fcmp(instruction.float_predicate(), operand(0), operand(1)),
            Opcode::GetElementPtr => {
                let indices: Vec<Value<'m>> =
                    instruction.operands().skip(1).map(|it| self.scalar_or_vector(it)).collect();
                let has_vector = indices.iter().any(|index| index.ty().is_vector());
                let base = if has_vector { self.scalar_or_vector(instruction.operand(0)) } else { operand(0) };
                builder.gep(instruction.indexed_type(), base, &indices)
            }
            _ => return None,
        };
        result.set_no_wrap(instruction.no_wrap());
        result.add_fast_math(instruction.fast_math());
        Some(result)
    }

    fn lacks_conversion(&self, conversion: Value<'m>) -> bool {
        let is_long = |value: Value<'m>| self.module.bits_of(value.ty()) == 64;
        self.unit.is_x86 && !self.unit.has_masks() && is_long(conversion) && is_long(conversion.operand(0))
    }

    /// Puts each half into the mantissa of a power of two. Only the last addition rounds.
    fn long_to_double(&self, long: Value<'m>, is_signed: bool) -> Value<'m> {
        let (builder, ty, double) = (self.builder, long.ty(), self.wide_type(self.module.float(64)));
        let (low_unit, high_unit, bias) = (2f64.powi(52), 2f64.powi(84), u64::from(is_signed) << 31);
        let embed = |half, pattern: u64| builder.reinterpret(builder.xor(half, ty.constant(pattern)), double);
        let low = embed(builder.and(long, ty.constant(u32::MAX)), low_unit.to_bits());
        let high = embed(builder.lshr(long, ty.constant(32)), high_unit.to_bits() | bias);
        let excess = double.float_constant(high_unit + (bias << 32) as f64 + low_unit);
        builder.binary(Opcode::FAdd, builder.binary(Opcode::FSub, high, excess), low)
    }

    /// Vector units do not divide integers, but a double holds the quotient of any two 32-bit ones exactly enough.
    fn division(&self, opcode: Opcode, dividend: Value<'m>, divisor: Value<'m>, mask: Mask<'m>) -> Value<'m> {
        let (builder, ty) = (self.builder, dividend.ty());
        let through_floats = |dividend: Value<'m>, divisor: Value<'m>, is_signed: bool| {
            let ty = dividend.ty();
            let float = self.wide_type(self.module.float(if ty.element().int_bits() <= Some(16) { 32 } else { 64 }));
            let (to, from) =
                if is_signed { (Opcode::SIToFP, Opcode::FPToSI) } else { (Opcode::UIToFP, Opcode::FPToUI) };
            let exact =
                builder.binary(Opcode::FDiv, builder.cast(to, dividend, float), builder.cast(to, divisor, float));
            let quotient = builder.cast(from, exact, ty);
            match opcode {
                Opcode::UDiv | Opcode::SDiv => quotient,
                _ => builder.sub(dividend, builder.mul(quotient, divisor)),
            }
        };
        if ty.element().int_bits() <= Some(32) {
            return through_floats(dividend, divisor, matches!(opcode, Opcode::SDiv | Opcode::SRem));
        }
        let is_small = builder.icmp(IntPredicate::Ule, builder.or(dividend, divisor), ty.constant(i32::MAX));
        let [narrow_dividend, narrow_divisor] =
            [dividend, divisor].map(|it| builder.resize(it, self.wide_type(self.module.int(32)), false));
        let small = || vec![builder.resize(through_floats(narrow_dividend, narrow_divisor, true), ty, false)];
        let large =
            || self.map_lanes(mask, &[dividend, divisor], ty.element(), |it| builder.binary(opcode, it[0], it[1]));
        builder.either(self.holds_for_all(mask, is_small), small, large)[0]
    }

    fn intrinsic(&self, call: Value<'m>) -> Option<Vec<Value<'m>>> {
        let full_name = call.callee().and_then(Function::intrinsic_name)?;
        let name =
            full_name.strip_prefix("llvm.").filter(|name| ELEMENTWISE.contains(name) || CONVERTING.contains(name))?;
        let mut arguments = call.arguments();
        let flag = FLAGGED.contains(&name).then(|| arguments.pop()).flatten();
        let arguments: Vec<Value<'m>> =
            arguments.into_iter().map(|argument| self.vector(argument)).chain(flag).collect();
        let result_type = CONVERTING.contains(&name).then(|| self.wide_type(call.ty()));
        let overloads: Vec<Type<'m>> = result_type.into_iter().chain([arguments[0].ty()]).collect();
        let result = self.builder.intrinsic(&full_name, &overloads, &arguments);
        result.add_fast_math(call.fast_math());
        Some(match result.ty().is_aggregate() {
            true => vec![self.builder.extract_value(result, 0), self.builder.extract_value(result, 1)],
            false => vec![result],
        })
    }

    /// Reads or replaces a member at a constant place.
    fn member_access(&self, instruction: Value<'m>) -> Option<Vec<Value<'m>>> {
        let (whole, is_read) =
            (instruction.operand(0), instruction.is_one_of(&[Opcode::ExtractValue, Opcode::ExtractElement]));
        let path = match whole.ty().is_vector() {
            true => {
                vec![instruction.operands().last()?.as_unsigned().filter(|&lane| lane < whole.ty().count())? as u32]
            }
            false => instruction.indices(),
        };
        let (first, member) = path.into_iter().fold((0, whole.ty()), |(first, ty), index| {
            (first + (0..index).map(|earlier| leaves(ty.member(earlier)).len()).sum::<usize>(), ty.member(index))
        });
        let (mut vectors, place) = (self.vectors(whole), first..first + leaves(member).len());
        if is_read {
            return Some(vectors[place].to_vec());
        }
        vectors.splice(place, self.vectors(instruction.operand(1)));
        Some(vectors)
    }

    pub(super) fn is_varying(&self, value: Value<'m>) -> bool {
        self.uniformity.shape(value) == Shape::Varying
    }
}
