//! Gives the lanes of a wave the independent progress that NVIDIA's threads have.
//!
//! Where [`hazards`] finds that lanes may wait for each other, they take turns. A lane parks at the end of each
//! iteration of a waiting loop, at a barrier, or at a *meeting*: a warp operation whose lanes may arrive apart. The
//! whole wave then runs the latch, which performs the barriers and meetings that are complete.
//!
//! Needs: an optimised module, since LLVM moves stores out of waiting loops. Leaves: values in locals.

mod hazards;
#[cfg(test)]
mod tests;

use anyhow::Result;
use anywarp_image::WARP_SIZE;
use anywarp_llvm::{AttributePlace, Block, Builder, Function, Module, Opcode, Value};

use super::wave::Wave;
use crate::expr::{Code, Expr};
use crate::simt::Primitive;
use crate::simt::cfg::Cfg;
use crate::simt::shape::{Lanes, Linear, Shape};
use crate::simt::uniformity::Uniformity;
use crate::targets::common::resume::{self, LEFT, PLACE, Point, Rounds};
use crate::targets::common::{calls, ssa};
use hazards::{Hazards, Region};

/// An attribute for a function whose loops only retry.
pub const NEVER_WAITS: &str = "anywarp.never_waits";

const AT_MEETING: u32 = 1 << 30;
const AT_BARRIER: u32 = 1 << 29;

/// Returns the names of the functions that it changed. `block_of` gives the shape of a kernel's blocks, if it is fixed.
pub fn run(
    module: &mut Module<'_>,
    wave: Wave,
    block_of: impl Fn(Function<'_>) -> Option<[u32; 3]>,
) -> Result<Vec<String>> {
    module.run_passes("function(lower-switch,fix-irreducible,loop-simplify,lcssa)", None)?;
    for barrier in Primitive::Barrier.calls(module) {
        resume::start_block_at(module, barrier);
        resume::start_block_at(module, barrier.next().expect("a block has a terminator"));
    }
    let changed = calls::definitions(module).into_iter().filter(|&it| take_turns(module, it, wave, block_of(it)));
    Ok(changed.map(|function| function.name()).collect())
}

fn take_turns<'m>(module: &'m Module<'m>, function: Function<'m>, wave: Wave, block: Option<[u32; 3]>) -> bool {
    if function.attribute(AttributePlace::Function, NEVER_WAITS).is_some() {
        return false;
    }
    let cfg = Cfg::of(function);
    let [in_wave, in_warp] = [wave.size, WARP_SIZE].map(|width| {
        let lanes = Lanes { width: width as usize, small_allocations: false };
        Uniformity::analyse(module, &cfg, lanes, |it| position(it, width, block))
    });
    // Only a kernel's parameters are known to be the same in all lanes.
    let is_called = !function.calls().is_empty();
    let hazards = Hazards::of(&cfg, |it| is_called || in_wave.splits(it), |it| is_called || in_warp.splits(it));
    let regions = hazards.regions();
    if regions.is_empty() {
        return false;
    }
    ssa::demote(module, function);
    for region in &regions {
        schedule(module, &cfg, region, wave);
    }
    true
}

/// How the thread's position differs among `width` adjacent lanes.
fn position(instruction: Value<'_>, width: u32, block: Option<[u32; 3]>) -> Option<Shape> {
    let lanes = width as usize;
    let rising = |known: u32| Shape::Linear(Linear::new(32, lanes, known, 0..width.into()));
    let within_row = block.is_some_and(|[x, y, z]| x % width == 0 || y * z == 1);
    Some(match instruction.callee()?.intrinsic_name()?.strip_prefix("llvm.amdgcn.")? {
        "workitem.id.x" if within_row => rising(width.ilog2()),
        "workitem.id.y" | "workitem.id.z" if within_row => Shape::Linear(Linear::flat(32, lanes, 0)),
        "workitem.id.x" | "workitem.id.y" | "workitem.id.z" | "mbcnt.lo" | "mbcnt.hi" => Shape::Varying,
        _ => return None,
    })
}

fn schedule<'m>(module: &'m Module<'m>, cfg: &Cfg<'m>, region: &Region<'m>, wave: Wave) {
    let mut blocks: Vec<Block<'m>> = region.blocks.iter().map(|&block| cfg.blocks[block]).collect();
    let mut points = Vec::new();
    for &header in &region.waits {
        let builder = Builder::at_end(module, cfg.blocks[header].function().append_block("wait"));
        for from in cfg.predecessors[header].iter().filter(|&&from| from >= header) {
            let branch = cfg.terminator(*from);
            let edges = branch.successors().into_iter().enumerate().filter(|(_, to)| *to == cfg.blocks[header]);
            edges.for_each(|(index, _)| branch.set_successor(index, builder.block()));
        }
        points.push(Point { before: builder.jump(cfg.blocks[header]), parks: 0 });
        blocks.push(builder.block());
    }
    let table = Table::new(&Builder::before(module, cfg.terminator(0)), &region.meetings);
    for &meeting in &region.meetings {
        points.push(Point { before: table.attend(module, meeting), parks: AT_MEETING });
    }
    points.extend(region.barriers.iter().map(|&before| Point { before, parks: AT_BARRIER }));
    let rounds = resume::run(module, &blocks, &points);
    region.barriers.iter().chain(&region.meetings).for_each(|&done_in_latch| module.erase(done_in_latch));
    fill_latch(module, &rounds, &table, !region.barriers.is_empty(), wave);
}

fn fill_latch<'m>(module: &'m Module<'m>, rounds: &Rounds<'m>, table: &Table<'m>, has_barriers: bool, wave: Wave) {
    let builder = Builder::at_end(module, rounds.latch);
    let code = Code(&builder);
    let slot = code.of(rounds.state);
    let state = slot.load(module.int(32));
    let release = || slot.store(state & PLACE);
    let is_inside = !state.has(LEFT);
    if !table.results.is_empty() {
        let present = wave.warp_ballot(is_inside);
        state.has(AT_MEETING).when(|| {
            let mask = code.of(table.mask).load(module.int(32));
            (mask & present & !wave.matching(mask)).equals(0).when(|| {
                table.exchange(mask);
                release();
            })
        });
    }
    if has_barriers {
        wave.ballot(is_inside & !state.has(AT_BARRIER)).equals(0).when(|| {
            is_inside.when(|| {
                code.primitive(Primitive::Barrier, &[]);
                release();
            })
        });
    }
    // The ballot makes the loop's exit uniform, and LLVM may neither copy it nor thread a jump past it.
    builder.branch(wave.ballot(is_inside).differs(0).value, rounds.again, rounds.done);
}

/// The locals in which a lane brings its operands to a meeting, and takes its result away.
struct Table<'m> {
    mask: Value<'m>,
    value: Value<'m>,
    source_lane: Value<'m>,
    /// One for each kind of operation in the region.
    results: Vec<(Primitive, Value<'m>)>,
}

impl<'m> Table<'m> {
    fn new(builder: &Builder<'m>, meetings: &[Value<'m>]) -> Self {
        let local = |bits: u32| builder.local(builder.module().int(bits));
        let kinds = Primitive::all().filter(|&kind| meetings.iter().any(|&it| Primitive::of(it) == Some(kind)));
        let results = kinds.map(|kind| (kind, local(32))).collect();
        Self { mask: local(32), value: local(64), source_lane: local(32), results }
    }

    /// Puts the operands of `meeting` on the table, and makes its users read the result. Returns where to stop.
    fn attend(&self, module: &'m Module<'m>, meeting: Value<'m>) -> Value<'m> {
        let builder = Builder::before(module, meeting);
        for (operand, slot) in meeting.arguments().into_iter().zip([self.mask, self.value, self.source_lane]) {
            builder.store(builder.resize(operand, slot.allocated_type(), false), slot);
        }
        let result = self.results.iter().find(|(kind, _)| Primitive::of(meeting) == Some(*kind));
        if let Some((_, slot)) = result.filter(|_| !meeting.ty().is_void()) {
            builder.move_before(meeting.next().expect("a block has a terminator"));
            meeting.replace_uses_with(builder.load(meeting.ty(), *slot));
        }
        meeting
    }

    /// Performs every kind of operation, since lanes may be at different ones. Each reads only its own kind's result.
    fn exchange<'b>(&self, mask: Expr<'b>)
    where
        'm: 'b,
    {
        let (code, module) = (mask.code, mask.code.module());
        for &(kind, slot) in &self.results {
            let types = kind.declare(module).value_type().parameter_types();
            let operand = |(slot, ty): (Value<'b>, _)| {
                let frozen = code.0.freeze(code.of(slot).load(slot.allocated_type()).value);
                code.of(frozen).cast(Opcode::Trunc, ty)
            };
            let operands: Vec<Expr<'b>> =
                [self.mask, self.value, self.source_lane].into_iter().zip(types).map(operand).collect();
            let result = code.primitive(kind, &operands);
            if !result.ty().is_void() {
                code.of(slot).store(result);
            }
        }
    }
}
