//! Barriers and warp operations, on waves that hold one warp or two.
//!
//! Needs: the lanes of each operation reach it together, which [`super::progress`] sees to.

use anywarp_image::WARP_SIZE;
use anywarp_llvm::{AtomicOp, Builder, Linkage, Module, Ordering};

use super::{intrinsic, replace_calls};
use crate::expr::{Code, Expr};
use crate::simt::{Primitive, SHARED_SPACE};

#[derive(Clone, Copy)]
pub struct Wave {
    pub size: u32,
}

impl Wave {
    fn holds_two_warps(self) -> bool {
        self.size > WARP_SIZE
    }

    /// The thread's place in its wave.
    pub fn lane(self, code: Code<'_>) -> Expr<'_> {
        let all = code.int(32, -1);
        let low = intrinsic(code, "mbcnt.lo", &[], &[all, code.int(32, 0)]);
        if self.holds_two_warps() { intrinsic(code, "mbcnt.hi", &[], &[all, low]) } else { low }
    }

    /// The lane of the wave at which the thread's warp starts.
    fn first_lane(self, code: Code<'_>) -> Expr<'_> {
        if self.holds_two_warps() { self.lane(code) & WARP_SIZE } else { code.int(32, 0) }
    }

    /// The running lanes of the wave in which `vote` holds.
    pub fn ballot(self, vote: Expr<'_>) -> Expr<'_> {
        intrinsic(vote.code, "ballot", &[vote.code.module().int(self.size)], &[vote])
    }

    pub fn warp_ballot(self, vote: Expr<'_>) -> Expr<'_> {
        self.own_warp(self.ballot(vote))
    }

    fn own_warp(self, lanes: Expr<'_>) -> Expr<'_> {
        (lanes >> self.first_lane(lanes.code).unsigned(self.size)).unsigned(WARP_SIZE)
    }

    /// The running lanes of the warp that have the same `value`. The loop takes one distinct value at a time.
    pub fn matching(self, value: Expr<'_>) -> Expr<'_> {
        let (code, running) = (value.code, self.ballot(value.code.int(1, 1)));
        let [_, peers] = code.repeat([running, running], |[pending, peers]| {
            let chosen = intrinsic(code, "readlane", &[value.ty()], &[value, pending.trailing_zeros().unsigned(32)]);
            let alike = self.ballot(value.equals(chosen));
            let pending = pending & !alike;
            ([pending, value.equals(chosen).pick(alike, peers)], pending.differs(0))
        });
        self.own_warp(peers)
    }

    pub fn lower(self, module: &Module<'_>) {
        replace_calls(module, Primitive::Barrier, |code, _| between_fences(code, "workgroup", "s.barrier"));
        replace_calls(module, Primitive::WarpSync, |code, _| between_fences(code, "wavefront", "wave.barrier"));
        replace_calls(module, Primitive::Shuffle, |code, x| {
            intrinsic(code, "ds.bpermute", &[], &[(x[2] | self.first_lane(code)) << 2, x[1]])
        });
        replace_calls(module, Primitive::Ballot, |_, x| self.warp_ballot(x[1]) & x[0]);
        replace_calls(module, Primitive::Match, |_, x| self.matching(x[1]) & x[0]);
        replace_calls(module, Primitive::ActiveMask, |code, _| self.warp_ballot(code.int(1, 1)));
        replace_calls(module, Primitive::Pause, |code, _| intrinsic(code, "s.sleep", &[], &[code.int(32, 1)]));
    }
}

fn between_fences<'b>(code: Code<'b>, scope: &str, barrier: &str) -> Expr<'b> {
    code.0.fence(Ordering::Release).set_sync_scope(scope);
    let call = intrinsic(code, barrier, &[], &[]);
    code.0.fence(Ordering::Acquire).set_sync_scope(scope);
    call
}

/// The hardware's barrier carries no data, so votes are counted in shared memory between plain ones.
pub fn count_through_memory(module: &Module<'_>) {
    if Primitive::BarrierCount.calls(module).is_empty() {
        return;
    }
    let votes = module.add_global("votes", module.int(32), SHARED_SPACE);
    votes.set_initializer(Some(module.int(32).undef()));
    votes.set_linkage(Linkage::Internal);
    let name = votes.name();
    replace_calls(module, Primitive::BarrierCount, |code, x| {
        let votes = code.of(*code.module().global(&name).expect("it was just added"));
        let barrier = || code.primitive(Primitive::Barrier, &[]);
        votes.store(code.int(32, 0));
        barrier();
        x[0].when(|| {
            let vote = code.0.atomic_rmw(AtomicOp::Add, votes.value, code.int(32, 1).value, Ordering::Monotonic);
            vote.set_sync_scope("workgroup");
        });
        barrier();
        let count = votes.load(code.module().int(32));
        barrier();
        count
    });
}

/// Old code counts on the lanes of a warp making each volatile access together, so LLVM must not copy one.
pub fn pin_volatile_accesses(module: &Module<'_>) {
    let instructions = module.functions().into_iter().flat_map(|function| function.instructions());
    for access in instructions.filter(|access| access.is_volatile()) {
        intrinsic(Code(&Builder::before(module, access)), "wave.barrier", &[], &[]);
    }
}
