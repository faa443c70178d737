//! Builds the function that runs blocks: a loop over them, around the sweeps of the regions.
//!
//! Waiting lanes and meetings are served first, in turn, until none is left. Then all barriers that are not held open
//! together, and last the one that is.

use std::collections::HashMap;
use std::mem::offset_of;

use anywarp_image::cpu_abi::{BLOCKS_ENTRY, Launch, SCRATCH_ALIGN, Services};
use anywarp_llvm::{AttributePlace, Block, Builder, Function, IntPredicate, Module, Ordering, Value};

use super::frame::{Frame, LaneSets, Meeting};
use super::gang::Gang;
use super::points::Stop;
use super::regions::{self, Plan};
use super::report::{Report, Summary};
use super::streaming::Output;
use super::timing::Arrival;
use super::unit::VectorUnit;
use super::widen::{self, Widener};
use crate::flow::Flow;

/// How much of a row is walked at a time. The rows around it should still be in the cache for the next gang.
const STRIP_COLUMNS: u32 = 4096;

pub fn build<'m>(
    module: &'m Module<'m>,
    kernel: Function<'m>,
    gang: &Gang,
    unit: VectorUnit,
    plan: &Plan,
    output: Output,
) -> Summary {
    let entry = declare_entry(module, kernel, plan);
    let builder = Builder::at_end(module, entry.append_block("entry"));
    builder.set_location(entry.start_location());
    // Pins the prologue here. Were it moved down, LLVM 22's stack probe would overwrite a live register.
    builder.store(module.int(8).zero(), builder.local(module.int(8))).set_volatile(true);
    let parameters = entry.parameters();
    let frame = Frame::new(&builder, plan, gang, &parameters, output);
    let scheduler = Scheduler { builder: &builder, frame: &frame, unit, report: Report::default() };
    scheduler.run_blocks(parameters[3], parameters[4]);
    // Only a full fence orders stores that bypass the caches.
    builder.when(frame.has_large_output, || _ = builder.fence(Ordering::SequentiallyConsistent));
    builder.ret(None);
    regions::retire(module, kernel, plan);
    scheduler.report.summary()
}

fn declare_entry<'m>(module: &'m Module<'m>, kernel: Function<'m>, plan: &Plan) -> Function<'m> {
    let (pointer, long) = (module.pointer(0), module.int(64));
    let entry = module.add_function(BLOCKS_ENTRY, module.void().function(&[pointer, pointer, pointer, long, long]));
    entry.take_subprogram(kernel);

    entry.add_attribute(AttributePlace::Function, module.attribute("nounwind", 0));
    // LLVM would not align the stack just for spills, which then cross cache lines and pages.
    entry.add_attribute(AttributePlace::Function, module.attribute("alignstack", 64));
    entry.add_attribute(AttributePlace::Function, module.string_attribute("probe-stack", "inline-asm"));
    let scratch_align = SCRATCH_ALIGN as u64;
    let facts = [
        (0, "dereferenceable", size_of::<Launch>() as u64),
        (0, "align", align_of::<Launch>() as u64),
        (1, "align", scratch_align),
        (2, "align", scratch_align),
        (2, "dereferenceable", plan.workspace.bytes),
    ];
    for (parameter, name, value) in facts.into_iter().chain((0..3).map(|parameter| (parameter, "noalias", 0))) {
        entry.add_attribute(AttributePlace::Parameter(parameter), module.attribute(name, value));
    }
    entry
}

struct Scheduler<'a, 'm> {
    builder: &'a Builder<'m>,
    frame: &'a Frame<'a, 'm>,
    unit: VectorUnit,
    report: Report<'m>,
}

impl<'m> Scheduler<'_, 'm> {
    fn run_blocks(&self, first: Value<'m>, count: Value<'m>) {
        let (builder, frame) = (self.builder, self.frame);
        let (word, long) = (builder.module().int(32), builder.module().int(64));
        let grid = [0, 1].map(|axis| match frame.gang.grid {
            Some(grid) => word.constant(grid[axis]),
            None => builder.load(word, builder.offset_by(frame.launch, (offset_of!(Launch, grid) + 4 * axis) as i64)),
        });
        let mut rest = first;
        for (axis, &index) in frame.block_index.iter().enumerate() {
            let size = grid.get(axis).map(|&size| builder.resize(size, long, false));
            builder.store(builder.resize(size.map_or(rest, |size| builder.urem(rest, size)), word, false), index);
            rest = size.map_or(rest, |size| builder.udiv(rest, size));
        }
        builder.when(builder.is_nonzero(count), || {
            if frame.gang.crosses_blocks {
                return self.run_rows(count, &grid);
            }
            builder.count_to(count, |_| {
                self.run_block();
                self.advance(&frame.block_index, &grid);
            });
        });
    }

    /// Runs the first row of many blocks, then their second, and so on.
    fn run_rows(&self, count: Value<'m>, grid: &[Value<'m>]) {
        let (builder, frame, long) = (self.builder, self.frame, count.ty());
        let (x, row_length) = (frame.block_index[0], frame.gang.row_length());
        builder.repeat(&[count], |left| {
            let [first, end] = [builder.get(x), grid[0]].map(|index| builder.resize(index, long, false));
            let limits = [builder.sub(end, first), long.constant(STRIP_COLUMNS / row_length)];
            let blocks = limits
                .into_iter()
                .fold(left[0], |least, limit| builder.intrinsic("llvm.umin", &[long], &[least, limit]));
            let end = builder.add(first, blocks);
            let columns = [first, end].map(|block| builder.mul(block, long.constant(row_length)));
            let widener = self.widener(0);
            builder.count_to(frame.gang.count(builder, frame.launch), |row| {
                self.each_run(columns, || widener.run(row, None))
            });
            builder.store(builder.resize(builder.sub(end, long.constant(1)), grid[0].ty(), false), x);
            self.advance(&frame.block_index, grid);
            let left = builder.sub(left[0], blocks);
            (builder.is_nonzero(left), vec![left])
        });
    }

    /// Runs `body` for each aligned run of columns that has some of `first..end`.
    fn each_run(&self, [first, end]: [Value<'m>; 2], body: impl FnOnce()) {
        let (builder, long) = (self.builder, first.ty());
        let (width, last) = (long.constant(self.frame.gang.width() as u64), builder.sub(end, long.constant(1)));
        let (first_run, last_run) = (builder.udiv(first, width), builder.udiv(last, width));
        let from_first = builder.shl(long.all_ones(), builder.urem(first, width));
        let to_last = builder.lshr(long.all_ones(), builder.sub(long.constant(63), builder.urem(last, width)));
        builder.repeat(&[first_run, from_first], |carried| {
            let goes_on = builder.icmp(IntPredicate::Ne, carried[0], last_run);
            builder.store(carried[0], self.frame.column_run);
            builder
                .store(builder.select(goes_on, carried[1], builder.and(carried[1], to_last)), self.frame.claimed_lanes);
            body();
            (goes_on, vec![builder.add(carried[0], long.constant(1)), long.all_ones()])
        });
    }

    fn widener(&self, region: usize) -> Widener<'_, 'm> {
        Widener::new(self.builder, self.frame, self.unit, &self.report, region)
    }

    fn advance(&self, indices: &[Value<'m>], sizes: &[Value<'m>]) {
        let builder = self.builder;
        let next = builder.add(builder.get(indices[0]), builder.module().int(32).constant(1));
        builder.store(next, indices[0]);
        if let Some(&size) = sizes.first() {
            builder.when(builder.icmp(IntPredicate::Eq, next, size), || {
                builder.store(size.ty().zero(), indices[0]);
                self.advance(&indices[1..], &sizes[1..]);
            });
        }
    }

    fn regions(&self, wanted: impl Fn(&regions::Region) -> bool) -> Vec<usize> {
        (0..self.frame.plan.regions.len()).filter(|&region| wanted(&self.frame.plan.regions[region])).collect()
    }

    fn run_block(&self) {
        let (builder, frame) = (self.builder, self.frame);
        let word = builder.module().int(32);
        let [done, dispatch] = ["done", "dispatch"].map(|name| builder.new_block(name));
        let held = self.regions(|region| region.is_held);
        let starts: HashMap<usize, Block<'m>> = held.iter().rev().map(|&it| (it, builder.new_block("held"))).collect();
        let go_on = |candidates: &[usize]| {
            let cases: Vec<_> =
                candidates.iter().map(|region| (word.constant(*region as u64), starts[region])).collect();
            builder.switch(builder.get(frame.next_held), done, &cases);
        };
        builder.jump(starts[&0]);
        for &region in &held {
            builder.move_to_end(starts[&region]);
            builder.store(word.zero(), frame.next_held);
            self.count_votes();
            self.sweep(region, frame.parked[region], |_, _| {});
            match frame.plan.regions[region].successors.as_slice() {
                successors if successors.iter().all(|next| starts.contains_key(next)) => go_on(successors),
                _ => _ = builder.jump(dispatch),
            }
        }
        builder.move_to_end(dispatch);
        builder.repeat(&[], |_| {
            self.serve_waits();
            (self.open_barriers(), Vec::new())
        });
        go_on(&held[1..]);
        builder.move_to_end(done);
    }

    fn count_votes(&self) {
        let cast = self.builder.get(self.frame.votes_cast);
        self.builder.store(cast, self.frame.votes_counted);
        self.builder.store(cast.ty().zero(), self.frame.votes_cast);
    }

    /// Runs a region for each gang that has lanes in `lanes`, and then calls `after` with the gang and those lanes.
    fn sweep(&self, region: usize, lanes: Option<LaneSets<'m>>, after: impl FnOnce(Value<'m>, Value<'m>)) {
        let builder = self.builder;
        let widener = self.widener(region);
        builder.count_to(self.frame.gang.count(builder, self.frame.launch), |gang| {
            let Some(lanes) = lanes else { return widener.run(gang, None) };
            let present = lanes.get(builder, gang);
            builder.when(builder.is_nonzero(present), || {
                lanes.set(builder, gang, present.ty().zero());
                widener.run(gang, (self.frame.plan.regions[region].arrival != Arrival::Gangs).then_some(present));
                after(gang, present);
            });
        });
    }

    fn parked(&self, region: usize) -> LaneSets<'m> {
        self.frame.parked[region].expect("only a held barrier gets the whole block")
    }

    /// A place for the lanes that have been let go from each region, apart from those that arrive meanwhile.
    fn waiting_rooms(&self, regions: &[usize]) -> Vec<(usize, LaneSets<'m>)> {
        let entry = self.builder.block().function().entry();
        let start = Builder::before(self.builder.module(), entry.terminator().expect("the entry block is complete"));
        regions.iter().map(|&region| (region, LaneSets::empty(&start, self.frame.gang))).collect()
    }

    /// Opens the barriers that are not held. Returns whether any had threads.
    fn open_barriers(&self) -> Value<'m> {
        let builder = self.builder;
        let barriers = self.waiting_rooms(&self.regions(|region| region.stop == Stop::Barrier && !region.is_held));
        let mut open = Vec::new();
        for &(region, ready) in &barriers {
            let pending = self.frame.pending[region].expect("it is not held");
            open.push(builder.get(pending));
            builder.when(builder.get(pending), || self.parked(region).move_to(builder, ready));
            builder.store(builder.module().int(1).zero(), pending);
        }
        let any = open.iter().fold(builder.module().int(1).zero(), |any, &open| builder.or(any, open));
        builder.when(any, || self.count_votes());
        for ((region, ready), open) in barriers.into_iter().zip(open) {
            builder.when(open, || self.sweep(region, Some(ready), |_, _| {}));
        }
        any
    }

    fn serve_waits(&self) {
        let (builder, frame) = (self.builder, self.frame);
        let (flag, long) = (builder.module().int(1), builder.module().int(64));
        let waits = self.regions(|region| region.stop == Stop::Wait);
        let meetings = self.waiting_rooms(&self.regions(|region| region.stop == Stop::Meet));
        if waits.is_empty() && meetings.is_empty() {
            return;
        }
        let round = |idle_rounds: Value<'m>| {
            builder.store(flag.zero(), frame.restless);
            let moved = builder.variable(flag.zero());
            let note = |happened: Value<'m>| _ = builder.store(builder.or(builder.get(moved), happened), moved);
            for &region in &waits {
                let parked = self.parked(region);
                let compare = |gang, before| note(builder.icmp(IntPredicate::Ne, parked.get(builder, gang), before));
                self.sweep(region, Some(parked), compare);
            }
            if !meetings.is_empty() {
                builder.count_to(frame.gang.count(builder, frame.launch), |gang| {
                    self.release_meetings(gang, &waits, &meetings)
                });
            }
            for &(region, ready) in &meetings {
                self.sweep(region, Some(ready), |_, _| note(flag.all_ones()));
            }
            let idle_rounds =
                builder.select(builder.get(moved), long.zero(), builder.add(idle_rounds, long.constant(1)));
            builder.when(builder.is_nonzero(idle_rounds), || self.report_stall(idle_rounds));
            (builder.get(frame.restless), vec![idle_rounds])
        };
        builder.when(builder.get(frame.restless), || drop(builder.repeat(&[long.zero()], |carried| round(carried[0]))));
    }

    fn report_stall(&self, rounds: Value<'m>) {
        let (builder, module) = (self.builder, self.builder.module());
        let field =
            |of: Value<'m>, offset: usize| builder.load(module.pointer(0), builder.offset_by(of, offset as i64));
        let stalled = field(field(self.frame.launch, offset_of!(Launch, services)), offset_of!(Services, stalled));
        builder.call_pointer(module.void().function(&[rounds.ty()]), stalled, &[rounds]);
    }

    /// Lets go each group of lanes that names one mask, once no lane of that mask is still on its way.
    fn release_meetings(&self, gang: Value<'m>, waits: &[usize], meetings: &[(usize, LaneSets<'m>)]) {
        let (builder, frame) = (self.builder, self.frame);
        let (word, long, width) = (frame.released.word(), builder.module().int(64), frame.gang.width() as u32);
        let add_parked = |lanes: Value<'m>, region: usize| builder.or(lanes, self.parked(region).get(builder, gang));
        let present = meetings.iter().map(|(region, _)| *region).fold(word.zero(), add_parked);
        builder.when(builder.is_nonzero(present), || {
            let expected = waits.iter().copied().fold(present, add_parked);
            let place = |part: Meeting| frame.in_meeting(builder, gang, part);
            let all_wanted = widen::load_unaligned(builder, word.vector(width), place(Meeting::Wanted));
            let groups = builder.repeat(&[present, word.zero()], |carried| {
                let first = widen::lowest_bit(builder, carried[0]);
                let wanted = builder.load(word, builder.gep(word, place(Meeting::Wanted), &[first]));
                let agreeing = builder.icmp(IntPredicate::Eq, builder.freeze(all_wanted), builder.splat(wanted, width));
                let agreeing = builder.resize(builder.reinterpret(agreeing, builder.module().int(width)), word, false);
                let group = builder.and(agreeing, present);
                let is_short = builder.is_nonzero(builder.and(builder.and(wanted, expected), builder.not(group)));
                let rest = builder.and(carried[0], builder.not(group));
                (
                    builder.is_nonzero(rest),
                    vec![rest, builder.select(is_short, carried[1], builder.or(carried[1], group))],
                )
            });
            let released = groups[1];
            frame.released.set(builder, gang, released);
            builder.copy_memory(place(Meeting::Delivered), place(Meeting::Brought), long.constant(8 * width), 8);
            for &(region, ready) in meetings {
                let parked = self.parked(region).get(builder, gang);
                ready.set(builder, gang, builder.and(parked, released));
                self.parked(region).set(builder, gang, builder.and(parked, builder.not(released)));
            }
            let some_stay = builder.icmp(IntPredicate::Ne, released, present);
            builder.store(builder.or(builder.get(frame.restless), some_stay), frame.restless);
        });
    }
}
