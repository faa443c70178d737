//! Makes barriers, warp operations and waiting work where OpenCL promises nothing.
//!
//! A barrier must be reached by the whole work-group, and a work-item that waits for another may wait for ever. So
//! [`plan`] finds the *regions* in which threads may go different ways past a *point*: a place where they must
//! cooperate. [`sweep`] then takes the whole block through each region, with every thread running only its own part.
//! A kernel without such a region keeps its control flow as it is.

mod operations;
mod plan;
mod state;
mod sweep;

use anywarp_image::opencl_abi::{Features, Warps};
use anywarp_llvm::{Builder, Function, Module, Opcode, Value};

use super::builtin::Builtin;
use crate::expr::Code;
use crate::simt::cfg::Cfg;
use crate::simt::{Primitive, waiting};
use crate::targets::common::resume::start_block_at;
use crate::targets::common::{calls, loops, ssa};
use operations::Operations;
use plan::Kind;

const LOCK_STEP: &str = "lock_step";
const TURN: &str = "turn";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Point {
    Barrier,
    /// A warp operation with a mask.
    Collective,
    /// An operation of the lanes that happen to be there: `__activemask`, or a volatile access.
    Together,
    /// A loop that waits lets the other threads run.
    Turn,
}

impl Point {
    fn of(instruction: Value<'_>) -> Option<Self> {
        match (Primitive::of(instruction), Builtin::name_of(instruction).as_deref()) {
            (Some(primitive), _) if primitive.is_barrier() => Some(Self::Barrier),
            (Some(primitive), _) if primitive.is_collective() => Some(Self::Collective),
            (Some(Primitive::ActiveMask), _) | (_, Some(LOCK_STEP)) => Some(Self::Together),
            (_, Some(TURN)) => Some(Self::Turn),
            _ => None,
        }
    }
}

pub struct Outcome {
    pub may_wait: bool,
    /// The driver may start blocks in any order, and one may wait for an earlier one.
    pub takes_tickets: bool,
    pub summary: String,
}

/// Whether each row of the block is made of whole warps.
pub fn has_whole_rows(block: Option<[u32; 3]>) -> bool {
    block.is_some_and(|[width, ..]| width % anywarp_image::WARP_SIZE == 0)
}

/// Old code counts on the lanes of a warp making a volatile access together. Comes before optimising, so that such an
/// access is not copied into the sides of a branch.
pub fn mark_lock_step<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    for block in kernel.blocks() {
        let mut follows_read = false;
        for access in block.instructions().into_iter().filter(|access| access.is_volatile()) {
            let is_read = access.is(Opcode::Load);
            if !(std::mem::replace(&mut follows_read, is_read) && is_read) {
                Builtin::Pinned.call(Code(&Builder::before(module, access)), LOCK_STEP, module.void(), &[]);
            }
        }
    }
}

/// Needs: one `ret`, and the form that the uniformity analysis needs. Leaves: values in locals; of the primitives, only
/// the queries and the services.
pub fn run<'m>(module: &'m Module<'m>, kernel: Function<'m>, features: &Features, block: Option<[u32; 3]>) -> Outcome {
    let cfg = Cfg::of(kernel);
    let waiting = waiting::waiting_loops(&cfg);
    let may_wait = !waiting.is_empty();
    Primitive::Pause.calls(module).into_iter().for_each(|pause| module.erase(pause));
    let builder = calls::builder_at_start(module, kernel);
    let code = Code(&builder);
    let operations = Operations::new(code);
    if features.warps == Warps::Ptx {
        operations.lower_natively(kernel, may_wait);
        return Outcome { may_wait, takes_tickets: false, summary: "warps in PTX".into() };
    }

    for header in waiting {
        loops::interrupt(module, &cfg, header, loops::PATIENCE, |at| {
            builder.move_to_end(at.block());
            Builtin::Pinned.call(code, TURN, module.void(), &[]).value
        });
    }
    isolate_points(module, kernel);
    let regions = plan::regions(module, kernel, has_whole_rows(block), features.needs_flat_barriers);
    if !regions.is_empty() {
        ssa::demote(module, kernel);
        regions.iter().for_each(|region| sweep::run(kernel, region, &operations));
    }
    operations.lower_rest(kernel);
    operations.start(kernel);

    let in_rounds = regions.iter().filter(|region| region.kind == Kind::Rounds).count();
    let summary = match (regions.len() - in_rounds, in_rounds) {
        (0, 0) => "plain".into(),
        (swept, in_rounds) => format!("regions swept once: {swept}, in rounds: {in_rounds}"),
    };
    Outcome { may_wait, takes_tickets: may_wait, summary }
}

/// Gives each point and the `ret` a block to itself, and leaves the entry with nothing but a jump to decide.
fn isolate_points<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let instructions = kernel.instructions();
    start_block_at(module, kernel.entry().terminator().expect("a block has a terminator"));
    for instruction in instructions {
        if instruction.is(Opcode::Ret) {
            start_block_at(module, instruction);
        } else if Point::of(instruction).is_some() {
            start_block_at(module, instruction);
            start_block_at(module, instruction.next().expect("a call is no terminator"));
        }
    }
}
