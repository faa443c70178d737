//! Decides where each value lives while its thread is parked.

use std::collections::{HashMap, HashSet};

use anywarp_llvm::{Module, Type, Value};

use super::aggregates::leaves;
use super::gang::Gang;
use super::liveness::Liveness;
use super::marker::Marker;
use super::points::Stop;
use super::timing::{Arrival, Point, Timing};
use super::unit::CACHE_LINE;
use crate::simt::Primitive;
use crate::simt::SHARED_SPACE;
use crate::simt::address::roots;
use crate::simt::shape::{Linear, Shape};

#[derive(Clone, Debug)]
pub struct Slot {
    pub home: Home,
    /// It holds a pointer into shared or private memory.
    pub is_scratch: bool,
}

/// Offsets count from the start of a gang's record.
#[derive(Clone, Debug)]
pub enum Home {
    /// One value for the block, in a local of the scheduler.
    Block,
    /// The first lane of each span.
    Gang { shape: Linear, offset: u64 },
    /// A vector for each leaf of the type.
    Lanes { offset: u64 },
}

pub const MOST_STREAMS: u64 = 64;

/// Each gang has a record in the workspace: its private memory, then its meeting place, then its slots.
#[derive(Clone, Copy, Debug)]
pub struct Workspace {
    /// Zero where gangs run to their end one after another, and so can use the same record.
    pub record_stride: u64,
    /// Three vectors of 64-bit lanes: the masks that lanes wait for, the values they bring, and those delivered.
    pub meeting_offset: u64,
    /// After the records: two addresses for each of [`MOST_STREAMS`], which outlast the block.
    pub history_offset: u64,
    pub bytes: u64,
}

pub struct Slots<'m> {
    pub table: Vec<Slot>,
    /// For each point, the slot of each kept value.
    pub at_point: Vec<HashMap<Value<'m>, usize>>,
    pub workspace: Workspace,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sharing {
    Block,
    /// A point at which only some of a gang's lanes may be parked needs slots of its own.
    Gang {
        only_at: Option<usize>,
    },
    None,
}

impl<'m> Slots<'m> {
    pub fn assign(
        module: &'m Module<'m>,
        timing: &Timing<'m>,
        liveness: &Liveness<'m>,
        gang: &Gang,
        private: u64,
    ) -> Self {
        let width = gang.width() as u64;
        let mut points_of: HashMap<(Value<'m>, Sharing), HashSet<usize>> = HashMap::new();
        let mut order = Vec::new();
        for (number, point) in timing.points.iter().enumerate() {
            for key in liveness.kept[number].iter().map(|&value| (value, sharing(timing, point, value))) {
                let points = points_of.entry(key).or_default();
                order.extend(points.is_empty().then_some(key));
                points.insert(number);
            }
        }

        let has_meetings = timing.points.iter().any(|point| point.stop == Stop::Meet);
        let mut record = Record { bytes: private + if has_meetings { 3 * 8 * width } else { 0 }, vectors: Vec::new() };
        let (mut table, mut at_point) = (Vec::new(), vec![HashMap::new(); timing.points.len()]);
        // Vectors first, so that they stay aligned.
        order.sort_by_key(|(_, sharing)| *sharing != Sharing::None);
        for (value, sharing) in order {
            let points = &points_of[&(value, sharing)];
            let home = match (sharing, timing.in_gang.shape(value)) {
                (Sharing::Block, _) => Home::Block,
                (Sharing::Gang { .. }, Shape::Linear(shape)) => {
                    let bytes = module.size_of(value.ty()) * width / shape.span as u64;
                    Home::Gang { offset: record.add(bytes, module.align_of(value.ty()).into()), shape }
                }
                _ => {
                    let lane_bytes: u64 =
                        leaves(value.ty()).into_iter().map(|leaf| module.size_of(stored(module, leaf))).sum();
                    Home::Lanes { offset: record.add_vector(lane_bytes * width, value.ty(), points) }
                }
            };
            points.iter().for_each(|&point| _ = at_point[point].insert(value, table.len()));
            table.push(Slot { home, is_scratch: value.ty().is_pointer() && is_scratch(value, &[]) });
        }

        // An odd number of line pairs spreads the gangs over the cache's sets.
        let stride = (record.bytes.div_ceil(2 * CACHE_LINE) | 1) * 2 * CACHE_LINE;
        let record_stride = if timing.points.is_empty() { 0 } else { stride };
        let history_offset = stride + record_stride * u64::from(gang.most() - 1);
        let bytes = history_offset + 16 * MOST_STREAMS;
        Self { table, at_point, workspace: Workspace { record_stride, meeting_offset: private, history_offset, bytes } }
    }
}

fn sharing<'m>(timing: &Timing<'m>, point: &Point, value: Value<'m>) -> Sharing {
    match timing.in_gang.shape(value) {
        _ if point.arrival == Arrival::Scattered => Sharing::None,
        _ if point.is_held && timing.in_block.is_uniform(value) && timing.in_gang.is_uniform(value) => Sharing::Block,
        Shape::Linear(linear) if linear.exact => {
            Sharing::Gang { only_at: (!point.is_held && point.arrival == Arrival::Lanes).then_some(point.block) }
        }
        _ => Sharing::None,
    }
}

struct Record<'m> {
    bytes: u64,
    /// Each vector's offset and type, and the points at which it is in use.
    vectors: Vec<(u64, Type<'m>, HashSet<usize>)>,
}

impl<'m> Record<'m> {
    fn add(&mut self, bytes: u64, align: u64) -> u64 {
        self.bytes = self.bytes.next_multiple_of(align) + bytes;
        self.bytes - bytes
    }

    /// Values of one type share a vector if no point needs both. A lane then only ever touches its own part.
    fn add_vector(&mut self, bytes: u64, ty: Type<'m>, points: &HashSet<usize>) -> u64 {
        if let Some((offset, _, used)) =
            self.vectors.iter_mut().find(|(_, held, used)| *held == ty && used.is_disjoint(points))
        {
            used.extend(points);
            return *offset;
        }
        let offset = self.add(bytes, bytes.next_power_of_two().min(CACHE_LINE));
        self.vectors.push((offset, ty, points.clone()));
        offset
    }
}

/// The type in which a vector of `leaf` lies in memory: LLVM would pack odd integers bit by bit.
pub fn stored<'m>(module: &'m Module<'m>, leaf: Type<'m>) -> Type<'m> {
    leaf.int_bits().map_or(leaf, |bits| module.int(bits.next_power_of_two().max(8)))
}

/// Whether `pointer` is into shared or private memory, which only this worker touches and which has margins.
pub fn is_scratch(pointer: Value<'_>, slots: &[Slot]) -> bool {
    let is_scratch_root = |root: Value<'_>| match Marker::of(root) {
        Some(Marker::Private) => true,
        Some(Marker::Restore) => slots[super::marker::number(root)].is_scratch,
        _ => Primitive::of(root) == Some(Primitive::SharedBase),
    };
    pointer.ty().address_space() == Some(SHARED_SPACE) || roots(pointer).into_iter().all(is_scratch_root)
}
