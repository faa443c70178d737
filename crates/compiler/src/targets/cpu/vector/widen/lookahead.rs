//! Asks for memory before it is needed.
//!
//! Between barriers a block touches memory in bursts, which the processor does not follow. Nor can the next burst be
//! worked out here: it depends on the block that this worker claims next. So each *stream* of accesses remembers where
//! the last two sweeps of its region were, and takes the next to lie as far on again.

use std::collections::HashMap;
use std::ops::Range;

use anywarp_llvm::{Builder, Value};

use super::super::frame::Frame;
use super::super::slots;
use super::Widener;
use super::mask::Mask;
use super::memory::{CACHE_LINE, element_size};
use crate::simt::address::Sum;
use crate::simt::cfg::Cfg;
use crate::simt::is_ordered;
use crate::simt::uniformity::Uniformity;

/// Short sweeps look several ahead, so that a stream asks for at least this much before it is used.
const LEAD_BYTES: u64 = 4096;

/// The accesses of a region that lie a constant apart.
#[derive(Clone, Copy)]
struct Stream<'m> {
    /// Where the first access notes its address.
    first: Value<'m>,
    latest: Value<'m>,
    /// The distance to prefetch at, in this sweep.
    ahead: Value<'m>,
}

pub struct Streams<'m>(HashMap<Value<'m>, Stream<'m>>);

impl<'m> Streams<'m> {
    /// Call it before the sweep.
    pub fn start(builder: &Builder<'m>, frame: &Frame<'_, 'm>, cfg: &Cfg<'m>, uniformity: &Uniformity<'m>) -> Self {
        let (module, mut streams) = (builder.module(), HashMap::new());
        if frame.plan.regions.len() == 1 || !frame.gang.is_one_row() {
            return Self(streams);
        }
        for block in (0..cfg.len()).filter(|&block| cfg.nest(block).is_empty()) {
            let mut families: Vec<(Sum<'m>, Vec<Value<'m>>)> = Vec::new();
            for access in cfg.instructions([block]).filter(|&access| is_run(builder, frame, uniformity, access)) {
                let sum = Sum::of(module, access.address().expect("it is an access"), &|_| true);
                match families.iter_mut().find(|(other, _)| other.distance_to(&sum).is_some()) {
                    Some((_, members)) => members.push(access),
                    None => families.push((sum, vec![access])),
                }
            }
            for (_, members) in families {
                let Some(history) = frame.new_history(builder) else { return Self(streams) };
                let long = module.int(64);
                let [latest, earlier] = history.map(|place| builder.freeze(builder.load(long, place)));
                builder.store(latest, history[1]);
                let size = members[0].accessed_type().map_or(1, |ty| module.size_of(ty));
                let bytes = size * members.len() as u64 * frame.gang.width() as u64 * u64::from(frame.gang.most());
                let ahead = builder.mul(builder.sub(latest, earlier), long.constant(LEAD_BYTES.div_ceil(bytes)));

                let stream = Stream { first: members[0], latest: history[0], ahead };
                streams.extend(members.into_iter().map(|access| (access, stream)));
            }
        }
        Self(streams)
    }
}

/// Whether neighbouring lanes touch neighbouring elements of global memory.
fn is_run<'m>(builder: &Builder<'m>, frame: &Frame<'_, 'm>, uniformity: &Uniformity<'m>, access: Value<'m>) -> bool {
    let is_global = |address: &Value<'m>| !is_ordered(access) && !slots::is_scratch(*address, &frame.plan.slots);
    let Some(address) = access.address().filter(is_global) else { return false };
    let size = access.accessed_type().and_then(|ty| element_size(builder.module(), ty));
    let shape = uniformity.shape(address);
    shape.linear().zip(size).is_some_and(|(shape, size)| shape.span > 1 && shape.distance(0, 1) == size as i64)
}

impl<'m> Widener<'_, 'm> {
    /// Asks for what these neighbouring lanes of `access` will touch in a later sweep, or a later block of their row.
    pub(super) fn prefetch_run(&self, access: Value<'m>, lanes: Range<usize>, size: i64) {
        let (builder, gang) = (self.builder, self.frame.gang);
        let (address, bytes) = (access.address().expect("it is an access"), lanes.len() as i64 * size);

        if let Some(stream) = self.streams.0.get(&access) {
            let start = self.in_lane(address, lanes.start);
            if stream.first == access && lanes.start == 0 {
                builder.store(start, stream.latest);
            }
            self.prefetch(builder.offset(start, stream.ahead), 0..bytes, Level::First);
        } else if self.frame.plan.regions.len() > 1 && !gang.is_one_row() && !self.is_scratch(address) {
            let ahead = (2 * i64::from(gang.row_length()) * size).max(2 * CACHE_LINE);
            self.prefetch(self.in_lane(address, lanes.start), ahead..ahead + bytes, Level::Second);
        }
    }

    /// Strips that fill a stretch of memory are not touched in rising order, so the processor does not run ahead.
    pub(super) fn prefetch_next_gang(&self, address: Value<'m>) {
        let shape = self.uniformity.shape(address);
        let stride = shape.linear().filter(|shape| shape.span == self.width).map(|shape| shape.distance(0, 1));
        if let Some(stride @ 1..=64) = stride.filter(|_| !self.is_scratch(address)) {
            let bytes = stride * self.width as i64;
            self.prefetch(self.scalar(address), 2 * bytes..3 * bytes, Level::Second);
        }
    }

    /// Atomic operations wait for their lines one at a time, so ask for all of a gang's first.
    pub(super) fn prefetch_for_writing(&self, address: Value<'m>, mask: Mask<'m>) {
        if self.is_varying(address) {
            let pointers = self.spill(self.vector(address));
            self.for_each_lane(mask, |lane| self.prefetch_line(self.read_lane(pointers, lane), true, Level::First));
        }
    }

    /// Asks for the lines at these distances from `address`, which need not be valid.
    fn prefetch(&self, address: Value<'m>, bytes: Range<i64>, level: Level) {
        for offset in bytes.step_by(CACHE_LINE as usize) {
            self.prefetch_line(self.builder.offset_by(address, offset), false, level);
        }
    }

    fn prefetch_line(&self, line: Value<'m>, will_write: bool, level: Level) {
        let word = self.module.int(32);
        let [intent, level, data] = [u64::from(will_write), level as u64, 1].map(|number| word.constant(number));
        self.builder.intrinsic("llvm.prefetch", &[line.ty()], &[line, intent, level, data]);
    }
}

/// The cache to fill, as LLVM numbers it. The rows of a tile often share one set of the first.
#[derive(Clone, Copy)]
enum Level {
    First = 3,
    Second = 2,
}
