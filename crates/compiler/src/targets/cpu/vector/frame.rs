//! The scheduler's state for the block that is running. Widened regions read and update it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use anywarp_llvm::{Builder, Type, Value};

use super::gang::Gang;
use super::points::Stop;
use super::regions::Plan;
use super::slots::MOST_STREAMS;
use super::streaming::Output;
use super::timing::Arrival;
use crate::flow::Flow;

const COPY_BUDGET: usize = 2000;

/// One word of lanes for each gang.
#[derive(Clone, Copy)]
pub struct LaneSets<'m>(Value<'m>);

impl<'m> LaneSets<'m> {
    pub fn empty(builder: &Builder<'m>, gang: &Gang) -> Self {
        let word = builder.module().int(gang.width().max(32) as u32);
        let sets = builder.local(word.array(gang.most().into()));
        Self(sets).clear(builder);
        Self(sets)
    }

    pub fn word(self) -> Type<'m> {
        self.0.allocated_type().element()
    }

    fn bytes(self, builder: &Builder<'m>) -> Value<'m> {
        builder.module().int(64).constant(builder.module().size_of(self.0.allocated_type()))
    }

    fn clear(self, builder: &Builder<'m>) {
        builder.fill_memory(self.0, builder.module().int(8).zero(), self.bytes(builder), 4);
    }

    pub fn move_to(self, builder: &Builder<'m>, other: Self) {
        builder.copy_memory(other.0, self.0, self.bytes(builder), 4);
        self.clear(builder);
    }

    pub fn get(self, builder: &Builder<'m>, gang: Value<'m>) -> Value<'m> {
        builder.load(self.word(), builder.gep(self.word(), self.0, &[gang]))
    }

    pub fn set(self, builder: &Builder<'m>, gang: Value<'m>, lanes: Value<'m>) {
        builder.store(lanes, builder.gep(self.word(), self.0, &[gang]));
    }
}

/// The three vectors of a gang's meeting place.
#[derive(Clone, Copy)]
pub enum Meeting {
    Wanted,
    Brought,
    Delivered,
}

pub struct Frame<'a, 'm> {
    pub plan: &'a Plan,
    pub gang: &'a Gang,
    pub launch: Value<'m>,
    pub shared: Value<'m>,
    pub workspace: Value<'m>,
    pub has_large_output: Value<'m>,
    /// Locals that hold the block's index.
    pub block_index: [Value<'m>; 3],
    /// For gangs that cross blocks: locals with the run of columns, and with its lanes that are in claimed blocks.
    pub column_run: Value<'m>,
    pub claimed_lanes: Value<'m>,
    /// The region of the held barrier that threads have reached, or zero.
    pub next_held: Value<'m>,
    /// For each region, the lanes that are parked there. `None` where it is always the whole block.
    pub parked: Vec<Option<LaneSets<'m>>>,
    /// For each region that is not held, whether any lane is parked there. All waits and meetings share one flag.
    pub pending: Vec<Option<Value<'m>>>,
    pub restless: Value<'m>,
    /// The lanes that the last meeting let go.
    pub released: LaneSets<'m>,
    pub votes_cast: Value<'m>,
    pub votes_counted: Value<'m>,
    /// How many more instructions may be emitted a second time, for gangs whose lanes are all active.
    pub copy_budget: Cell<usize>,
    streams: Cell<u64>,
    block_slots: RefCell<HashMap<usize, Value<'m>>>,
}

impl<'a, 'm> Frame<'a, 'm> {
    /// Every block leaves the frame as it found it, so one serves a whole run of blocks.
    pub fn new(
        builder: &Builder<'m>,
        plan: &'a Plan,
        gang: &'a Gang,
        parameters: &[Value<'m>],
        output: Output,
    ) -> Self {
        let (flag, word) = (builder.module().int(1), builder.module().int(32));
        let restless = builder.variable(flag.zero());
        let regions = || plan.regions.iter();
        let pending = |stop: Stop| if stop == Stop::Barrier { builder.variable(flag.zero()) } else { restless };
        Self {
            plan,
            gang,
            launch: parameters[0],
            shared: parameters[1],
            workspace: parameters[2],
            has_large_output: output.is_large(builder, parameters[0]),
            block_index: [(); 3].map(|()| builder.local(word)),
            column_run: builder.local(builder.module().int(64)),
            claimed_lanes: builder.local(builder.module().int(64)),
            next_held: builder.local(word),
            parked: regions()
                .map(|it| (it.arrival != Arrival::Block).then(|| LaneSets::empty(builder, gang)))
                .collect(),
            pending: regions().map(|region| (!region.is_held).then(|| pending(region.stop))).collect(),
            restless,
            released: LaneSets::empty(builder, gang),
            votes_cast: builder.variable(word.zero()),
            votes_counted: builder.variable(word.zero()),
            copy_budget: Cell::new(COPY_BUDGET),
            streams: Cell::new(0),
            block_slots: RefCell::default(),
        }
    }

    pub fn block_slot(&self, builder: &Builder<'m>, slot: usize, ty: Type<'m>) -> Value<'m> {
        *self.block_slots.borrow_mut().entry(slot).or_insert_with(|| builder.local(ty))
    }

    /// Room for the last two addresses of a stream. It may hold anything at first.
    pub fn new_history(&self, builder: &Builder<'m>) -> Option<[Value<'m>; 2]> {
        let stream = self.streams.replace(self.streams.get() + 1);
        let offset = (self.plan.workspace.history_offset + 16 * stream) as i64;
        (stream < MOST_STREAMS).then(|| [offset, offset + 8].map(|offset| builder.offset_by(self.workspace, offset)))
    }

    /// An address in a gang's record.
    pub fn in_record(&self, builder: &Builder<'m>, gang: Value<'m>, offset: u64) -> Value<'m> {
        let long = builder.module().int(64);
        let record = match self.plan.workspace.record_stride {
            0 => self.workspace,
            stride => {
                builder.offset(self.workspace, builder.mul(builder.resize(gang, long, false), long.constant(stride)))
            }
        };
        builder.offset_by(record, offset as i64)
    }

    pub fn in_meeting(&self, builder: &Builder<'m>, gang: Value<'m>, part: Meeting) -> Value<'m> {
        self.in_record(builder, gang, self.plan.workspace.meeting_offset + part as u64 * 8 * self.gang.width() as u64)
    }

    /// Records that the `lanes` of a gang go on from `region` later.
    pub fn park(&self, builder: &Builder<'m>, region: usize, gang: Value<'m>, lanes: Value<'m>) {
        if let Some(parked) = self.parked[region] {
            let lanes = builder.resize(lanes, parked.word(), false);
            parked.set(builder, gang, builder.or(parked.get(builder, gang), lanes));
        }
        match self.pending[region] {
            Some(pending) => builder.store(builder.module().int(1).all_ones(), pending),
            None => builder.store(builder.module().int(32).constant(region as u64), self.next_held),
        };
    }
}
