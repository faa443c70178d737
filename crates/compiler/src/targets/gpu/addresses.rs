//! Shows LLVM which accesses are neighbours and how they are aligned, so that it can join them into wide ones.

use anywarp_llvm::{Builder, Function, Module, Opcode, Value};

use crate::simt::address::{Sum, gep_parts};

/// The widest access has 16 bytes.
const MOST_BITS: u32 = 4;
/// Values to look at for one address.
const EFFORT: u32 = 200;

pub fn relate<'m>(module: &'m Module<'m>, function: Function<'m>) {
    for block in function.blocks() {
        let mut anchors: Vec<(Value<'m>, Sum<'m>)> = Vec::new();
        for access in block.instructions().into_iter().filter(|it| it.is_one_of(&[Opcode::Load, Opcode::Store])) {
            let operand = usize::from(access.is(Opcode::Store));
            let address = access.operand(operand);
            let bits = Zeros { module, phis: Vec::new(), effort: EFFORT }.of(address);
            access.set_alignment(access.alignment().max(1 << bits));
            let sum = Sum::of(module, address, &|_| true);
            let mut same_space = anchors.iter().filter(|(anchor, _)| anchor.ty() == address.ty());
            match same_space.find_map(|(anchor, other)| Some((*anchor, other.distance_to(&sum)?))) {
                Some((anchor, bytes)) => {
                    access.set_operand(operand, Builder::before(module, access).offset_by(anchor, bytes))
                }
                None => anchors.push((address, sum)),
            }
        }
    }
}

/// LLVM's alias analysis takes `llvm.ptrmask` to leave an offset as it is, and so loses the stores that `va_arg` reads.
pub fn spell_out_masks(module: &Module<'_>) {
    let masks =
        module.functions().into_iter().filter(|it| it.intrinsic_name().is_some_and(|name| name == "llvm.ptrmask"));
    for call in masks.flat_map(Function::calls) {
        let (builder, pointer, mask) = (Builder::before(module, call), call.operand(0), call.operand(1));
        let address = builder.cast(Opcode::PtrToInt, pointer, mask.ty());
        module.replace(call, builder.offset(pointer, builder.sub(builder.and(address, mask), address)));
    }
}

/// Counts the low bits of a value that are zero. LLVM's own search stops short of most indices in loops.
struct Zeros<'m> {
    module: &'m Module<'m>,
    /// Those being looked at. No operation here has fewer zeros than all its operands, so a cycle loses none.
    phis: Vec<Value<'m>>,
    effort: u32,
}

impl<'m> Zeros<'m> {
    fn of(&mut self, value: Value<'m>) -> u32 {
        let Some(effort) = self.effort.checked_sub(1) else { return 0 };
        self.effort = effort;
        let zeros = match value.opcode() {
            None if value.as_global().is_some() => value.alignment().max(1).ilog2(),
            None => value.as_unsigned().map_or(0, u64::trailing_zeros),
            Some(Opcode::Load) => {
                let promise = value.metadata("align").and_then(|node| node.members()[0]?.as_constant()?.as_unsigned());
                promise.map_or(0, u64::ilog2)
            }
            Some(Opcode::GetElementPtr) => {
                let (offset, scales) = gep_parts(self.module, value);
                let fixed = self.of(value.operand(0)).min(offset.trailing_zeros());
                let term = |(operand, scale): (usize, i64)| match scale.trailing_zeros() {
                    zeros @ MOST_BITS.. => zeros,
                    zeros => zeros + self.of(value.operand(operand)),
                };
                scales.into_iter().map(term).fold(fixed, u32::min)
            }
            Some(Opcode::SExt | Opcode::ZExt | Opcode::Trunc | Opcode::AddrSpaceCast) => self.of(value.operand(0)),
            Some(Opcode::Add | Opcode::Sub | Opcode::Or | Opcode::Xor) => self.least(value.operands()),
            Some(Opcode::Select) => self.least(value.operands().skip(1)),
            Some(Opcode::And) => self.of(value.operand(1)).max(self.of(value.operand(0))),
            Some(Opcode::Mul) => self.of(value.operand(1)) + self.of(value.operand(0)),
            Some(Opcode::Shl) => value.operand(1).as_unsigned().unwrap_or(0).min(64) as u32 + self.of(value.operand(0)),
            Some(Opcode::Phi) if self.phis.contains(&value) => MOST_BITS,
            Some(Opcode::Phi) => {
                self.phis.push(value);
                let zeros = self.least(value.operands());
                self.phis.pop();
                zeros
            }
            Some(_) => 0,
        };
        zeros.min(MOST_BITS)
    }

    fn least(&mut self, values: impl Iterator<Item = Value<'m>>) -> u32 {
        values.map(|value| self.of(value)).min().unwrap_or(0)
    }
}
