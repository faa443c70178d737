//! Keeps small local arrays in registers although their indices vary, by selecting among all their elements.
//!
//! Needs: optimised code, in which short loops are unrolled.

use std::collections::HashSet;

use anyhow::Result;
use anywarp_llvm::{Builder, Function, IntPredicate, Module, Opcode, TargetMachine, Value};

use crate::simt::cfg::closure;
use crate::targets::common::calls::definitions;
use crate::targets::common::pointers;

const MOST_ELEMENTS: u64 = 16;
/// The selections that one array may add.
const BUDGET: u64 = 400;
/// Stands for the array's address, so that every pointer into it folds to this plus an offset.
const BASE: u64 = 0x1000;

/// A local array, or the locals that LLVM has cut one into and still chooses among.
struct Array<'m> {
    /// Each with its offset in the whole.
    locals: Vec<(Value<'m>, u64)>,
    elements: u64,
    element_bytes: u64,
    /// Loads, stores, and the calls that clear it or mark its lifetime.
    uses: Vec<Value<'m>>,
}

pub fn move_to_registers(module: &mut Module<'_>, machine: &TargetMachine) -> Result<()> {
    let locals = definitions(module).into_iter().flat_map(Function::instructions).filter(|it| it.is(Opcode::Alloca));
    let arrays: Vec<Array<'_>> = locals.filter_map(|local| Array::starting_with(module, local)).collect();
    if !arrays.is_empty() {
        arrays.into_iter().for_each(|array| array.split(module));
        module.run_passes("function(sroa,instcombine<no-verify-fixpoint>,simplifycfg,early-cse)", Some(machine))?;
    }
    Ok(())
}

fn is_derivation(user: &Value<'_>) -> bool {
    user.is_one_of(&[Opcode::GetElementPtr, Opcode::Phi, Opcode::Select])
}

fn calls(instruction: Value<'_>, prefix: &str) -> bool {
    instruction.callee().is_some_and(|callee| callee.name().starts_with(prefix))
}

impl<'m> Array<'m> {
    fn starting_with(module: &'m Module<'m>, first: Value<'m>) -> Option<Self> {
        let related = |pointer: Value<'m>| {
            let sources =
                pointer.operands().filter(|it| is_derivation(&pointer) && it.ty().is_pointer() && !it.is_undefined());
            let users = pointer.is_instruction().then(|| pointer.users()).into_iter().flatten();
            users.filter(is_derivation).chain(sources).collect()
        };
        let inside = closure([first], related);
        let is_local = |it: &Value<'m>| it.is(Opcode::Alloca) && it.operand(0).as_unsigned() == Some(1);
        inside.iter().all(|it| is_local(it) || it.is_instruction() && is_derivation(it)).then_some(())?;
        let users: HashSet<Value<'m>> = inside.iter().flat_map(|pointer| pointer.users()).collect();
        let (mut locals, mut uses, mut bytes) = (Vec::new(), Vec::new(), 0);
        for instruction in first.block()?.function().instructions() {
            if is_local(&instruction) && inside.contains(&instruction) {
                locals.push((instruction, bytes));
                bytes += module.size_of(instruction.allocated_type());
            }
            uses.extend((users.contains(&instruction) && !is_derivation(&instruction)).then_some(instruction));
        }
        let element_bytes = module.size_of(uses.iter().find_map(|it| it.accessed_type())?);
        let is_aligned = |&(local, start): &(Value<'m>, u64)| {
            u64::from(local.alignment()) >= element_bytes && start.is_multiple_of(element_bytes)
        };
        (locals[0].0 == first && locals.iter().all(is_aligned)).then_some(())?;
        let offset = |pointer: Value<'m>| offset_in(module, &locals, pointer);
        let is_whole = |bytes: Option<u64>| bytes.is_some_and(|bytes| bytes.is_multiple_of(element_bytes));
        let is_simple = |it: &Value<'m>| match it.opcode() {
            Some(Opcode::Load | Opcode::Store) => {
                let ty = it.accessed_type().filter(|ty| ty.is_float() || ty.int_bits().is_some_and(|bits| bits >= 8));
                ty.is_some_and(|ty| module.size_of(ty) == element_bytes)
                    && u64::from(it.alignment()) >= element_bytes
                    && !it.is_volatile()
            }
            _ if calls(*it, "llvm.memset") => {
                it.operand(1).is_zero() && is_whole(offset(it.operand(0))) && is_whole(it.operand(2).as_unsigned())
            }
            _ => calls(*it, "llvm.lifetime"),
        };
        let varying = uses.iter().filter_map(|it| it.address()).filter(|&address| offset(address).is_none()).count();
        let elements = bytes / element_bytes;
        let is_worthwhile = elements <= MOST_ELEMENTS && (1..=BUDGET).contains(&(varying as u64 * elements));
        (is_worthwhile && uses.iter().all(is_simple)).then_some(Self { locals, elements, element_bytes, uses })
    }

    /// Leaves one local for each element.
    fn split(self, module: &'m Module<'m>) {
        let (builder, word) = (Builder::before(module, self.locals[0].0), module.int(32));
        let bits = module.int(8 * self.element_bytes as u32);
        let slots: Vec<Value<'m>> = (0..self.elements).map(|_| builder.local(bits)).collect();
        for &access in &self.uses {
            builder.move_before(access);
            let Some(address) = access.address() else {
                if calls(access, "llvm.memset") {
                    let [start, length] =
                        [offset_in(module, &self.locals, access.operand(0)), access.operand(2).as_unsigned()]
                            .map(|bytes| (bytes.expect("it was checked") / self.element_bytes) as usize);
                    slots.iter().skip(start).take(length).for_each(|&slot| _ = builder.store(bits.zero(), slot));
                }
                module.erase(access);
                continue;
            };
            let place = builder.cast(Opcode::PtrToInt, address, word);
            let ty = access.accessed_type().expect("it has an address");
            let elements = (0..).zip(&slots).map(|(index, &slot): (u64, _)| {
                let is_meant = builder.icmp(IntPredicate::Eq, place, word.constant(BASE + index * self.element_bytes));
                (is_meant, builder.load(ty, slot), slot)
            });
            if access.is(Opcode::Load) {
                let chosen =
                    elements.fold(ty.poison(), |other, (is_meant, old, _)| builder.select(is_meant, old, other));
                module.replace(access, chosen);
            } else {
                for (is_meant, old, slot) in elements {
                    builder.store(builder.select(is_meant, access.operand(0), old), slot);
                }
                module.erase(access);
            }
        }
        for (local, start) in self.locals {
            module.replace(local, module.int(64).constant(BASE + start).constant_to_pointer(local.ty()));
        }
    }
}

fn offset_in<'m>(module: &Module<'_>, locals: &[(Value<'m>, u64)], pointer: Value<'m>) -> Option<u64> {
    locals.iter().find_map(|&(local, start)| Some(start + pointers::offset_from(module, local, pointer)?))
}

#[cfg(test)]
mod tests {
    use anywarp_llvm::Context;

    use super::*;

    /// What is left of a function that fills two locals, runs `body`, and returns `%result`.
    fn moved(body: &str) -> String {
        let text = format!(
            "declare void @other(ptr)
            define i32 @test(i64 %index, i1 %flag) {{
                %pair = alloca [2 x i32]
                %lone = alloca i32
                %second = getelementptr i8, ptr %pair, i64 4
                store i32 10, ptr %pair
                store i32 20, ptr %second
                store i32 30, ptr %lone
                %chosen = getelementptr i32, ptr %pair, i64 %index
                {body}
                ret i32 %result
            }}"
        );
        let context = Context::default();
        let mut module = context.parse(text.as_bytes()).unwrap();
        move_to_registers(&mut module, &TargetMachine::new("nvptx64-nvidia-cuda", "sm_80", "", true).unwrap()).unwrap();
        module.verify().unwrap();
        module.to_string()
    }

    #[test]
    fn varying_accesses_become_selections() {
        let text = moved(
            "%either = select i1 %flag, ptr %chosen, ptr %lone
            store i32 7, ptr %either
            %result = load i32, ptr %second",
        );
        assert!(!text.contains("alloca") && text.contains("i32 7, i32 20"), "{text}");
    }

    #[test]
    fn an_array_stays_if_it_escapes_or_is_read_in_other_pieces() {
        for other_use in ["call void @other(ptr %chosen)", "store i8 1, ptr %chosen"] {
            assert!(moved(&format!("{other_use}\n%result = load i32, ptr %chosen")).contains("alloca [2 x i32]"));
        }
    }
}
