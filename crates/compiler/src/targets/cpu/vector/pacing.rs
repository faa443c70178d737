//! Keeps the gangs of a block abreast in loops that stride through memory.
//!
//! Left alone, a gang would take a few cache lines from each of many pages, and the next gang would visit them all
//! again. A barrier every few iterations makes the block use each page while it is at hand.

use anywarp_llvm::{Builder, Function, Module, Opcode, Value};

use super::gang::Gang;
use super::points::{self, after_phis};
use super::slots::is_scratch;
use super::unit::PAGE_BYTES;
use crate::simt::address::step;
use crate::simt::cfg::{Cfg, PostDominators};
use crate::simt::uniformity::Uniformity;
use crate::simt::{Primitive, is_ordered};

/// The iterations between barriers: few enough streams for a prefetcher, and enough work to hide the barrier.
const STRETCH: u32 = 8;

/// Needs a kernel without waiting loops, whose threads could be waiting for one that is held at such a barrier.
pub fn run<'m>(module: &'m Module<'m>, kernel: Function<'m>, gang: &Gang) {
    if gang.most() == 1 || gang.crosses_blocks || !gang.is_one_row() {
        return;
    }
    let cfg = Cfg::of(kernel);
    let (meetings, uniformity) =
        (PostDominators::of(&cfg), Uniformity::analyse(module, &cfg, gang.lanes, |it| gang.shape_of(it)));
    // The blocks outside loops that every thread runs.
    let spine =
        std::iter::successors(Some(0), |&block| meetings.meeting(block)).filter(|&block| cfg.nest(block).is_empty());
    let spine: Vec<usize> = spine.collect();
    let cooperates = |it: Value<'m>| {
        is_ordered(it) && !it.is(Opcode::AtomicRmw) || Primitive::of(it).is_some_and(|it| !it.is_query())
    };
    let mut paced = Vec::new();
    for stretch in spine.windows(2) {
        let between = cfg.reach(cfg.successors[stretch[0]].iter().copied(), |block| block == stretch[1]);
        let headers: Vec<usize> = cfg.headers().filter(|header| between.contains(header)).collect();
        if let [header] = headers[..]
            && !cfg.instructions(between).any(cooperates)
            && strides_far(module, &cfg, &uniformity, header)
        {
            paced.push((header, stretch[1]));
        }
    }
    let needs_gathering = cfg.instructions(0..cfg.len()).any(cooperates);
    for (header, end) in paced {
        points::interrupt(module, &cfg, header, STRETCH, |builder| Primitive::Barrier.call(builder, &[]));
        if needs_gathering {
            Primitive::Barrier.call(&Builder::before(module, after_phis(cfg.blocks[end])), &[]);
        }
    }
}

/// Whether the loop has an access that is in order across threads, but moves a page or more in each iteration.
fn strides_far<'m>(module: &Module<'_>, cfg: &Cfg<'m>, uniformity: &Uniformity<'m>, header: usize) -> bool {
    let is_dense = |address: Value<'m>| {
        let shape = uniformity.shape(address);
        shape.linear().is_some_and(|shape| shape.span > 1 && (1..=64).contains(&shape.distance(0, 1)))
            && !is_scratch(address, &[])
    };
    let mut addresses =
        cfg.instructions(cfg.body(header)).filter_map(Value::address).filter(|&address| is_dense(address));
    addresses.any(|address| step(module, cfg, header, address).is_none_or(|step| step.unsigned_abs() >= PAGE_BYTES))
}
