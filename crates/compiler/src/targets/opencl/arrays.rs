//! Frees private arrays of accesses to one of a few fixed elements, so that they can become values.
//!
//! Such an access is what is left of a search or an insertion once its loop is unrolled.

use anywarp_llvm::{Builder, Function, IntPredicate, Module, Opcode, Value};

use crate::simt::is_ordered;
use crate::targets::common::pointers;

const MOST_CHOICES: usize = 16;

/// Replaces an access through a phi of fixed elements by one to each, with selections between them.
pub fn spell_out_choices<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let is_plain = |it: &Value<'m>| it.is_one_of(&[Opcode::Load, Opcode::Store]) && !is_ordered(*it);
    for access in kernel.instructions().into_iter().filter(is_plain) {
        let Some((phi, ty)) = access.address().filter(|it| it.is(Opcode::Phi)).zip(access.accessed_type()) else {
            continue;
        };
        let place = |element: Value<'m>| {
            let &[array] = pointers::origins(element).as_slice() else { return None };
            let size = array.is(Opcode::Alloca).then(|| module.size_of(array.allocated_type()))?;
            let offset = pointers::offset_from(module, array, element)?;
            (offset + module.store_size_of(ty) <= size).then_some((array, offset))
        };
        let places: Option<Vec<(Value<'m>, u64)>> = phi.operands().map(place).collect();
        let Some(places) = places.filter(|places| places.len() <= MOST_CHOICES) else { continue };

        let (builder, word) = (Builder::before(module, phi), module.int(32));
        let numbered: Vec<_> = (0..).zip(phi.incoming()).map(|(number, (_, from))| (from, number)).collect();
        // Two edges from one block must bring the same number.
        let first_number = |from| numbered.iter().find(|(other, _)| *other == from).map_or(0, |(_, number)| *number);
        let incoming: Vec<_> = numbered.iter().map(|&(from, _)| (word.constant(first_number(from)), from)).collect();
        let choice = builder.phi(word, &incoming);
        builder.move_before(access);
        let mut loaded = ty.poison();
        for (number, (array, offset)) in (0..).zip(places) {
            let is_chosen = builder.icmp(IntPredicate::Eq, choice, word.constant(number));
            let address = builder.offset_by(array, offset as i64);
            let old = builder.load(ty, address);
            old.set_alignment(1);
            if access.is(Opcode::Store) {
                builder.store(builder.select(is_chosen, access.operand(0), old), address).set_alignment(1);
            } else {
                loaded = builder.select(is_chosen, old, loaded);
            }
        }
        if access.is(Opcode::Store) { module.erase(access) } else { module.replace(access, loaded) }
    }
}
