//! Lets other threads run in the middle of a loop.

use anywarp_llvm::{Block, Builder, IntPredicate, Module, Opcode, Value};

use crate::simt::cfg::Cfg;

/// The iterations that a waiting loop runs before it lets other threads in. Most loops that might wait never do.
pub const PATIENCE: u32 = 16;

/// Makes a loop run `stop`, in a block of its own, after every `period` iterations.
pub fn interrupt<'m>(
    module: &'m Module<'m>,
    cfg: &Cfg<'m>,
    header: usize,
    period: u32,
    stop: impl Fn(&Builder<'m>) -> Value<'m>,
) {
    let (body, word) = (cfg.blocks[header], module.int(32));
    let builder = Builder::before(module, after_phis(body));
    let top = builder.split_before(after_phis(body));
    let done = builder.phi(word, &[]);
    let more = builder.add(done, word.constant(1));
    let pause = builder.new_block("pause");
    builder.branch(builder.icmp(IntPredicate::Eq, done, word.constant(period)), pause, body);
    builder.move_to_end(pause);
    stop(&builder);
    builder.jump(body);
    builder.move_before(after_phis(body));
    let next = builder.phi(word, &[(more, top), (word.constant(1), pause)]);
    for from in top.as_value().users().into_iter().filter_map(Value::block) {
        let is_latch = cfg.number(from).is_some_and(|from| from >= header);
        done.add_incoming(if is_latch { next } else { word.zero() }, from);
    }
}

pub fn after_phis(block: Block<'_>) -> Value<'_> {
    block.instructions().into_iter().find(|it| !it.is(Opcode::Phi)).expect("a block has a terminator")
}
