//! Carries out barriers and warp operations: in PTX, on sub-groups, or by the functions of `library/emulated.cl`.

use std::cell::{Cell, OnceCell};

use anywarp_llvm::{Builder, Function, Opcode, Type, Value};

use super::Point;
use crate::expr::{Code, Expr};
use crate::simt::Primitive;
use crate::targets::opencl::builtin::{self, Builtin};
use crate::targets::opencl::interface;

/// The library's `enum Stop`.
#[derive(Clone, Copy)]
enum Stop {
    End,
    Barrier,
    Turn,
    Shuffle,
    Ballot,
    Match,
}

pub struct Operations<'m> {
    pub code: Code<'m>,
    /// A local that counts the exchanges through local memory, once there is one.
    round: OnceCell<Expr<'m>>,
    has_votes: Cell<bool>,
}

impl<'m> Operations<'m> {
    pub fn new(code: Code<'m>) -> Self {
        Self { code, round: OnceCell::new(), has_votes: Cell::new(false) }
    }

    pub fn counts(call: Value<'m>) -> bool {
        Primitive::of(call) == Some(Primitive::BarrierCount)
    }

    fn call(&self, name: &str, result: Type<'m>, arguments: &[Expr<'m>]) -> Expr<'m> {
        Builtin::Pinned.call(self.code, name, result, arguments)
    }

    /// Calls a function of the library in the next round.
    fn emulate(&self, name: &str, result: Type<'m>, arguments: &[Expr<'m>]) -> Expr<'m> {
        self.in_round(self.code.int(32, 1), name, result, arguments)
    }

    /// The same for one that may run on sub-groups. It then passes no barrier, and takes no round.
    fn in_warp(&self, name: &str, arguments: &[Expr<'m>]) -> Expr<'m> {
        let word = self.code.module().int(32);
        self.in_round(self.code.of(interface::read(self.code.0, "WARP_ROUNDS", word)), name, word, arguments)
    }

    fn in_round(&self, step: Expr<'m>, name: &str, result: Type<'m>, arguments: &[Expr<'m>]) -> Expr<'m> {
        let counter = *self.round.get_or_init(|| self.code.of(self.code.0.local(step.ty())));
        let round = counter.load(step.ty()) + step;
        counter.store(round);
        builtin::emulate(self.code, name, result, &[&[round], arguments].concat())
    }

    fn operands(&self, call: Value<'m>) -> Vec<Expr<'m>> {
        call.arguments().into_iter().map(|argument| self.code.of(argument)).collect()
    }

    fn points(kernel: Function<'m>) -> impl Iterator<Item = Value<'m>> {
        kernel.instructions().into_iter().filter(|&instruction| Point::of(instruction).is_some())
    }

    /// Lowers the points that are in no region.
    pub fn lower_rest(&self, kernel: Function<'m>) {
        for call in Self::points(kernel) {
            self.code.0.move_before(call);
            self.replace(call, self.code.int(1, 1));
        }
    }

    /// Carries out a point where the builder is, for the threads that are there.
    pub fn replace(&self, call: Value<'m>, is_here: Expr<'m>) {
        let (module, operands) = (self.code.module(), self.operands(call));
        let (word, ballot) = (module.int(32), |condition: Expr<'m>| self.in_warp("ballot_lanes", &[condition]));
        let result = match Primitive::of(call) {
            Some(Primitive::Shuffle) => self.in_warp("shuffle_lanes", &operands[1..]),
            Some(Primitive::Ballot) => ballot(is_here.pick(operands[1], 0)) & operands[0],
            Some(Primitive::ActiveMask) => ballot(is_here),
            Some(Primitive::Match) => self.emulate("match_lanes", word, &[is_here, operands[1]]) & operands[0],
            Some(Primitive::BarrierCount) => self.emulate("count_threads", word, &[is_here.pick(operands[0], 0)]),

            _ => self.call("sync_block", module.void(), &[]),
        };
        self.finish(call, result);
    }

    fn finish(&self, call: Value<'m>, result: Expr<'m>) {
        let module = self.code.module();
        if call.ty().is_void() { module.erase(call) } else { module.replace(call, result.value) }
    }

    /// From Volta on, the hardware does all that CUDA promises.
    pub fn lower_natively(&self, kernel: Function<'m>, may_wait: bool) {
        for call in Self::points(kernel) {
            self.code.0.move_before(call);
            if may_wait && Point::of(call) == Some(Point::Barrier) {
                // The assembler may gather lanes at the top of a barrier's block, ahead of a store that ends a wait.
                self.call("warp_sync", self.code.module().void(), &[self.code.int(32, -1)]);
            }
            let name = match Primitive::of(call) {
                Some(Primitive::Barrier) => "sync_block",
                Some(Primitive::BarrierCount) => "sync_and_count",
                Some(Primitive::WarpSync) => "warp_sync",
                Some(Primitive::Shuffle) => "warp_shuffle",
                Some(Primitive::Ballot) => "warp_ballot",
                Some(Primitive::Match) => "warp_match",
                Some(Primitive::ActiveMask) => "warp_active",
                _ => {
                    self.code.module().erase(call);
                    continue;
                }
            };
            self.finish(call, self.call(name, call.ty(), &self.operands(call)));
        }
    }

    /// Whether `condition` holds for any thread of the block.
    pub fn any(&self, condition: Expr<'m>) -> Expr<'m> {
        self.has_votes.set(true);
        self.emulate("any_thread", condition.ty(), &[condition])
    }

    /// Gives whether this thread may go on, and whether any thread has yet to leave the region.
    pub fn end_round(&self, parking: Parking<'m>, counts: bool) -> (Expr<'m>, Expr<'m>) {
        let (word, long) = (self.code.module().int(32), self.code.module().int(64));
        let Parking { stop, mask, value, source, result } = parking;
        let waits_for = [stop.load(word), mask.load(word), value.load(long), source.load(word)];
        let arguments = [&waits_for[..], &[self.code.int(1, counts)]].concat();
        self.has_votes.set(true);
        let answer = self.emulate("end_round", long, &arguments);
        result.store(answer.unsigned(32));
        (answer.has(1_u64 << 32), answer.has(1_u64 << 33))
    }

    /// Prepares the exchanges, if there are any, before all else.
    pub fn start(&self, kernel: Function<'m>) {
        let Some(round) = self.round.get() else { return };
        // New locals come first in the entry.
        let first = kernel.entry().instructions().into_iter().find(|it| !it.is(Opcode::Alloca));
        self.code.0.move_before(first.expect("a block has a terminator"));
        round.store(self.code.int(32, 0));
        if self.has_votes.get() {
            builtin::emulate(self.code, "clear_votes", self.code.module().void(), &[]);
        }
    }
}

/// The locals in which a parked thread says what it waits for, and in which it finds the result.
#[derive(Clone, Copy)]
pub struct Parking<'m> {
    stop: Expr<'m>,
    mask: Expr<'m>,
    value: Expr<'m>,
    source: Expr<'m>,
    result: Expr<'m>,
}

impl<'m> Parking<'m> {
    pub fn new(code: Code<'m>) -> Self {
        let local = |bits: u32| code.of(code.0.local(code.module().int(bits)));
        Self { stop: local(32), mask: local(32), value: local(64), source: local(32), result: local(32) }
    }

    pub fn clear(self) {
        let code = self.stop.code;
        self.stop.store(code.int(32, Stop::End as u32));
        self.value.store(code.int(64, 0));
        for local in [self.mask, self.source] {
            local.store(code.int(32, 0));
        }
    }

    /// Notes what `call` waits for where the builder is, and replaces it by its result.
    pub fn park(self, call: Value<'m>) {
        let (code, module) = (self.stop.code, self.stop.code.module());
        let (stop, locals) = match Primitive::of(call) {
            Some(Primitive::Barrier | Primitive::BarrierCount) => (Stop::Barrier, vec![self.value]),
            Some(Primitive::Shuffle) => (Stop::Shuffle, vec![self.mask, self.value, self.source]),
            Some(Primitive::Ballot | Primitive::WarpSync) => (Stop::Ballot, vec![self.mask, self.value]),
            Some(Primitive::Match) => (Stop::Match, vec![self.mask, self.value]),
            _ => (Stop::Turn, Vec::new()),
        };
        self.stop.store(code.int(32, stop as u32));
        for (local, operand) in locals.into_iter().zip(call.arguments()) {
            local.store(code.of(operand).unsigned(module.bits_of(local.value.allocated_type())));
        }
        if !call.ty().is_void() {
            let builder = Builder::before(module, call);
            call.replace_uses_with(builder.load(call.ty(), self.result.value));
        }
        module.erase(call);
    }
}
