//! Emits a scalar region as code for a whole gang.
//!
//! Two invariants keep this simple. No code runs without an active lane, so what is uniform runs once, unguarded. And
//! the value of an idle lane may be anything, poison included.

mod arithmetic;
mod atomics;
mod candidates;
mod control;
mod covered;
mod gather;
mod groups;
mod guards;
mod lanes;
mod lookahead;
mod markers;
mod mask;
mod memory;
mod packed;
mod pieces;
mod serial;
mod transposed;
mod values;
mod warp;
mod wrapping;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use anywarp_llvm::{Builder, Module, Opcode, Type, Value};

use super::frame::Frame;
use super::marker::{self, Marker};
use super::report::Report;
use super::slots::Home;
use super::unit::VectorUnit;
use crate::simt::cfg::Cfg;
use crate::simt::shape::Shape;
use crate::simt::uniformity::Uniformity;
use crate::simt::{Primitive, flat};
use control::Control;
use groups::Groups;
use lookahead::Streams;
use mask::Mask;
use values::Wide;

pub struct Widener<'a, 'm> {
    builder: &'a Builder<'m>,
    module: &'m Module<'m>,
    frame: &'a Frame<'a, 'm>,
    unit: VectorUnit,
    report: &'a Report<'m>,
    width: usize,
    cfg: Cfg<'m>,
    uniformity: Uniformity<'m>,
    control: Control<'m>,
    groups: Groups<'m>,
    streams: Streams<'m>,
    /// For each block, a bit for each lane that may be active in it.
    candidates: Vec<u64>,
    /// The region's `zext` and `sext` instructions whose lanes might wrap.
    extensions: Vec<Value<'m>>,
    values: RefCell<HashMap<Value<'m>, Wide<'m>>>,
    /// The gang that is being emitted.
    gang: Cell<Value<'m>>,
}

impl<'a, 'm> Widener<'a, 'm> {
    /// Call it before the sweep: it reads the block's slots, which the first gang may overwrite.
    pub fn new(
        builder: &'a Builder<'m>,
        frame: &'a Frame<'a, 'm>,
        unit: VectorUnit,
        report: &'a Report<'m>,
        region: usize,
    ) -> Self {
        let (module, width) = (builder.module(), frame.gang.width());
        let function = module.function(&frame.plan.regions[region].function).expect("regions are external");
        let cfg = Cfg::of(function);
        let restored =
            |it: Value<'m>| (Marker::of(it)? == Marker::Restore).then(|| &frame.plan.slots[marker::number(it)].home);
        let source = |instruction: Value<'m>| match restored(instruction) {
            Some(Home::Block) => Some(Shape::Linear(flat(instruction.ty(), width))),
            Some(Home::Gang { shape, .. }) => Some(Shape::Linear(shape.clone())),
            _ => frame.gang.shape_of(instruction),
        };
        let uniformity = Uniformity::analyse(module, &cfg, frame.gang.lanes, source);
        let read_early = |it: Value<'m>| {
            let slot = frame.block_slot(builder, marker::number(it), it.ty());
            (it, Wide::uniform(builder.load(it.ty(), slot)))
        };
        let from_block = cfg.instructions(0..cfg.len()).filter(|&it| matches!(restored(it), Some(Home::Block)));
        let values = RefCell::new(from_block.map(read_early).collect());
        let (control, groups) = (Control::new(&cfg), Groups::find(module, &cfg, &uniformity, unit));
        let streams = Streams::start(builder, frame, &cfg, &uniformity);
        let candidates = candidates::of_blocks(&cfg, &uniformity, width);
        let may_wrap = |it: &Value<'m>| {
            it.is_one_of(&[Opcode::ZExt, Opcode::SExt])
                && uniformity.shape(*it).linear().is_some_and(|shape| !shape.exact)
        };
        let extensions = cfg.instructions(0..cfg.len()).filter(may_wrap).collect();
        let gang = Cell::new(module.int(32).poison());
        Self {
            builder,
            module,
            frame,
            unit,
            report,
            width,
            cfg,
            uniformity,
            control,
            groups,
            streams,
            candidates,
            extensions,
            values,
            gang,
        }
    }

    /// Emits the region for `gang`. `lanes` is a word of the active lanes, or `None` for all of them.
    pub fn run(&self, gang: Value<'m>, lanes: Option<Value<'m>>) {
        let location = self.builder.location();
        self.gang.set(gang);
        self.emit_region(lanes.map(|lanes| self.mask_from_bits(lanes)));
        self.builder.set_location(location);
    }

    fn emit(&self, instruction: Value<'m>, mask: Mask<'m>) {
        self.builder.set_location(instruction.location().or(self.builder.location()));
        self.report.count(instruction);
        let wide = if let Some(marker) = Marker::of(instruction) {
            self.marker(marker, instruction, mask)
        } else if let Some(primitive) = Primitive::of(instruction) {
            self.primitive(primitive, instruction, mask)
        } else {
            match instruction.opcode().expect("it is an instruction") {
                Opcode::Load => self.load(instruction, mask),
                Opcode::Store => self.store(instruction, mask),
                Opcode::AtomicRmw | Opcode::AtomicCmpXchg => self.atomic(instruction, mask),
                Opcode::Fence => Wide::uniform(self.builder.copy(instruction)),
                _ => self.compute(instruction, mask),
            }
        };
        self.values.borrow_mut().insert(instruction, wide);
    }

    /// A bit for each lane that may be active at `instruction`.
    fn candidates_at(&self, instruction: Value<'m>) -> u64 {
        self.candidates[self.cfg.home(instruction).expect("it is in the region")]
    }

    fn wide_type(&self, element: Type<'m>) -> Type<'m> {
        element.vector(self.width as u32)
    }
}

pub fn load_unaligned<'m>(builder: &Builder<'m>, ty: Type<'m>, address: Value<'m>) -> Value<'m> {
    let load = builder.load(ty, address);
    load.set_alignment(1);
    load
}

pub fn store_unaligned<'m>(builder: &Builder<'m>, value: Value<'m>, address: Value<'m>) -> Value<'m> {
    let store = builder.store(value, address);
    store.set_alignment(1);
    store
}

/// The number of the lowest set bit of a word that is not zero.
pub fn lowest_bit<'m>(builder: &Builder<'m>, word: Value<'m>) -> Value<'m> {
    builder.intrinsic("llvm.cttz", &[word.ty()], &[word, builder.module().int(1).all_ones()])
}
