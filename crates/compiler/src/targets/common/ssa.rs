//! Puts values into locals, so that control flow can be rewired freely. `mem2reg` brings them back.

use anywarp_llvm::{Block, Builder, Function, Module, Opcode, Value};

use super::loops::after_phis;

/// Leaves no phi, and no value that is used outside its block but those of the entry. Blocks stay as they are.
pub fn demote<'m>(module: &'m Module<'m>, function: Function<'m>) {
    demote_phis(module, function);
    demote_values(module, function.blocks().into_iter().skip(1));
}

pub fn demote_phis<'m>(module: &'m Module<'m>, function: Function<'m>) {
    for phi in function.blocks().into_iter().flat_map(Block::phis) {
        let builder = Builder::before(module, after_phis(phi.block().expect("a phi is in a block")));
        let local = builder.local(phi.ty());
        let value = builder.load(phi.ty(), local);
        for (incoming, from) in phi.incoming() {
            builder.move_before(from.terminator().expect("a predecessor ends in a branch"));
            builder.store(incoming, local);
        }
        module.replace(phi, value);
    }
}

/// Needs: no phi. Each use in another block gets a load of its own, just before it.
pub fn demote_values<'m>(module: &'m Module<'m>, blocks: impl IntoIterator<Item = Block<'m>>) {
    for value in blocks.into_iter().flat_map(Block::instructions).filter(|value| !value.is(Opcode::Alloca)) {
        let elsewhere: Vec<Value<'m>> = value.users().into_iter().filter(|it| it.block() != value.block()).collect();
        let Some(next) = value.next().filter(|_| !elsewhere.is_empty()) else { continue };
        let builder = Builder::before(module, next);
        let local = builder.local(value.ty());
        builder.store(value, local);
        for user in elsewhere {
            builder.move_before(user);
            for (index, _) in user.operands().enumerate().filter(|(_, operand)| *operand == value) {
                user.set_operand(index, builder.load(value.ty(), local));
            }
        }
    }
}
