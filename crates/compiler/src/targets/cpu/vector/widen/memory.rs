//! Widens loads and stores, each in the cheapest way that its addresses allow.

use std::mem::offset_of;
use std::ops::Range;

use anywarp_image::cpu_abi::{Launch, SCRATCH_MARGIN};
use anywarp_llvm::{Builder, IntPredicate, Module, Opcode, Ordering, Type, Value};

use super::super::regions::copy_with;
use super::super::slots;
use super::super::timing::is_invariant;
use super::super::unit::PAGE_BYTES;
use super::covered::Covered;
use super::groups::Group;
use super::mask::Mask;
use super::transposed::Strip;
use super::values::Wide;
use super::{Widener, load_unaligned, store_unaligned};
use crate::flow::Flow;
use crate::simt::Primitive;
use crate::simt::address::Sum;

/// Up to this many rows of memory for a register of lanes, shuffling the rows beats transposing.
const FEW_ROWS: usize = 4;

pub const CACHE_LINE: i64 = super::super::unit::CACHE_LINE as i64;

enum Way<'a, 'm> {
    Pieces(Covered<'a, 'm>),
    Strips(Strip),
    Gathers,
}

/// The size of a type that can be a lane of a vector in memory.
pub fn element_size(module: &Module<'_>, ty: Type<'_>) -> Option<u64> {
    let bits = (ty.is_int() || ty.is_float() || ty.is_pointer()).then(|| module.bits_of(ty))?;
    matches!(bits, 8 | 16 | 32 | 64).then_some(u64::from(bits) / 8)
}

impl<'m> Widener<'_, 'm> {
    pub(super) fn is_scratch(&self, address: Value<'m>) -> bool {
        slots::is_scratch(address, &self.frame.plan.slots)
    }

    /// Whether the instruction is much cheaper when all lanes are known to be active.
    pub(super) fn prefers_full_mask(&self, instruction: Value<'m>) -> bool {
        let Some(address) = instruction.address().filter(|&it| !self.uniformity.is_uniform(it)) else { return false };
        !self.is_scratch(address) && !self.is_varying(address)
            || !self.unit.has_masks() && instruction.is(Opcode::Store)
    }

    pub(super) fn has_distinct_lanes(&self, address: Value<'m>, ty: Type<'m>) -> bool {
        let shape = self.uniformity.shape(address);
        let Some((shape, size)) = shape.linear().zip(element_size(self.module, ty)) else { return false };
        shape.span == self.width && (1..self.width).all(|lane| shape.distance(lane - 1, lane) >= size as i64)
    }

    /// Whether other workers must see this access whole and in its place.
    fn is_signal(&self, access: Value<'m>) -> bool {
        crate::simt::is_ordered(access) && !self.is_scratch(access.address().expect("it is an access"))
    }

    pub(super) fn load(&self, load: Value<'m>, mask: Mask<'m>) -> Wide<'m> {
        if let Some(value) = self.read_at_entry(load) {
            return Wide::uniform(value);
        }
        if let Some(shape) = self.uniformity.shape(load).linear() {
            let places = self.places(load.operand(0), mask);
            let read = |span: Range<usize>| {
                let address = self.valid_address(self.place(&places, span.start), span.clone(), mask);
                let copy = self.builder.copy(load);
                copy.set_operand(0, address);
                if span.len() < self.width {
                    ["noundef", "dereferenceable", "align"].iter().for_each(|fact| copy.set_metadata(fact, None));
                }
                copy
            };
            return Wide { bases: self.spans(shape.span).map(read).collect(), vectors: Vec::new() };
        }
        let group = self.groups.of(load);
        if group[0].0 != load {
            return self.values.borrow()[&load].clone();
        }
        let Some(vectors) = self.as_vector(load, || self.read(&group, mask)) else {
            return self.result(load, self.lane_by_lane(load, mask, "this load runs lane by lane"));
        };
        for (&(member, _), vector) in group.iter().zip(vectors) {
            let wide = self.result(member, vec![self.builder.reinterpret(vector, self.wide_type(member.ty()))]);
            self.values.borrow_mut().insert(member, wide);
        }
        self.values.borrow()[&load].clone()
    }

    /// Reads an argument, or another part of the launch, before all loops. LLVM cannot tell that this is safe.
    fn read_at_entry(&self, load: Value<'m>) -> Option<Value<'m>> {
        let place = |load: Value<'m>| {
            let address = is_invariant(load).then(|| Sum::of(self.module, load.operand(0), &|_| true))?;
            address.terms.is_empty().then_some((address.base, address.offset))
        };
        let is_launch = |base: Value<'m>| Primitive::of(base) == Some(Primitive::Launch);
        let tables = [offset_of!(Launch, arguments), offset_of!(Launch, variables)].map(|offset| offset as i64);
        let (base, offset) = place(load)?;
        let base = match base {
            _ if is_launch(base) => self.frame.launch,
            _ if place(base).is_some_and(|(of, field)| is_launch(of) && tables.contains(&field)) => {
                self.read_at_entry(base)?
            }
            _ => return None,
        };
        let start = Builder::before(self.module, self.builder.block().function().entry().terminator()?);
        let copy = copy_with(&start, load, |_| start.reinterpret(start.offset_by(base, offset), load.operand(0).ty()));
        copy.set_metadata("noundef", None);
        Some(copy)
    }

    pub(super) fn store(&self, store: Value<'m>, mask: Mask<'m>) -> Wide<'m> {
        if store.operands().all(|operand| self.uniformity.is_uniform(operand)) {
            copy_with(self.builder, store, |operand| self.scalar(operand));
            return Wide::default();
        }
        let write = || {
            self.write(store, self.vector(store.operand(0)), mask);
            Vec::new()
        };
        self.as_vector(store, write).unwrap_or_else(|| self.lane_by_lane(store, mask, "this store runs lane by lane"));
        Wide::default()
    }

    /// Emits `widened`, unless the access has to be made by each lane on its own.
    fn as_vector(&self, access: Value<'m>, widened: impl FnOnce() -> Vec<Value<'m>>) -> Option<Vec<Value<'m>>> {
        element_size(self.module, access.accessed_type()?)?;
        if !self.is_signal(access) {
            return Some(widened());
        }
        // A masked access cannot be volatile, so fences keep the compiler from moving or merging it.
        let fence = || self.builder.fence(Ordering::SequentiallyConsistent).set_sync_scope("singlethread");
        (access.ordering() == Ordering::NotAtomic).then(|| {
            fence();
            let result = widened();
            fence();
            result
        })
    }

    /// An address within the margin of scratch memory, for idle lanes to touch.
    pub(super) fn harmless_address(&self, ty: Type<'m>) -> Value<'m> {
        self.builder.reinterpret(self.builder.offset_by(self.frame.shared, -(SCRATCH_MARGIN as i64) / 2), ty)
    }

    /// `address` if any of `lanes` is active, and otherwise a harmless one.
    pub(super) fn valid_address(&self, address: Value<'m>, lanes: Range<usize>, mask: Mask<'m>) -> Value<'m> {
        let is_active = self.any_among(mask, lanes);
        if is_active.is_constant() {
            return address;
        }
        self.builder.select(is_active, address, self.harmless_address(address.ty()))
    }

    fn way<'a>(&self, group: &'a Group<'m>) -> Way<'a, 'm> {
        match (self.cover(group), self.strip(group).filter(|_| self.packing(group).is_none())) {
            (Some(covered), strip) if strip.is_none() || covered.rows() <= FEW_ROWS => Way::Pieces(covered),
            (_, Some(strip)) => Way::Strips(strip),
            _ => Way::Gathers,
        }
    }

    /// Gives `new` what is known of the object that `access` touches.
    pub(super) fn described(&self, new: Value<'m>, access: Value<'m>) -> Value<'m> {
        for kind in ["alias.scope", "noalias"] {
            new.set_metadata(kind, access.metadata(kind));
        }
        new
    }

    /// A vector for each load of a group, or for an atomic operation, in the type of the first.
    pub(super) fn read(&self, group: &Group<'m>, mask: Mask<'m>) -> Vec<Value<'m>> {
        let gather = || self.gather_group(group, mask);
        match self.way(group) {
            Way::Pieces(covered) if self.can_mask(&covered) => self.read_pieces(&covered, mask),
            Way::Pieces(covered) => self.by_fullness(mask, || self.read_pieces(&covered, Mask::Full), gather),
            Way::Strips(strip) => self.read_strips(group, &strip, mask),
            Way::Gathers => gather(),
        }
    }

    pub(super) fn masked_load(
        &self,
        access: Value<'m>,
        element: Type<'m>,
        address: Value<'m>,
        flags: Value<'m>,
    ) -> Value<'m> {
        let (builder, long) = (self.builder, self.module.int(64));
        let ty = element.vector(flags.ty().count() as u32);
        let masked = || {
            let load = builder.intrinsic("llvm.masked.load", &[ty, address.ty()], &[address, flags, ty.zero()]);
            vec![self.described(load, access)]
        };
        if self.unit.has_masks() || self.unit.is_x86 && self.module.size_of(element) >= 4 {
            return masked()[0];
        }
        // There is no such instruction. But where one lane may be read, so may the rest of its page.
        let address = builder.select(self.any(flags), address, self.harmless_address(address.ty()));
        let in_page = builder.urem(builder.reinterpret(address, long), long.constant(PAGE_BYTES));
        let fits = builder.icmp(IntPredicate::Ule, in_page, long.constant(PAGE_BYTES - self.module.size_of(ty)));
        builder.either(fits, || vec![builder.freeze(load_unaligned(builder, ty, address))], masked)[0]
    }

    pub(super) fn masked_store(&self, vector: Value<'m>, address: Value<'m>, flags: Value<'m>) -> Value<'m> {
        if flags == flags.ty().all_ones() {
            return store_unaligned(self.builder, vector, address);
        }
        self.builder.intrinsic("llvm.masked.store", &[vector.ty(), address.ty()], &[vector, address, flags])
    }

    /// Stores `vector` where a store or an atomic operation points.
    pub(super) fn write(&self, access: Value<'m>, vector: Value<'m>, mask: Mask<'m>) {
        let group = self.groups.of(access);
        if group.last().is_some_and(|(last, _)| *last != access) {
            return;
        }
        let ty = self.wide_type(group[0].0.accessed_type().expect("it is an access"));
        let earlier = group[..group.len() - 1].iter().map(|(member, _)| self.vector(member.operand(0)));
        let vectors: Vec<Value<'m>> = earlier.chain([vector]).map(|it| self.builder.reinterpret(it, ty)).collect();
        let scatter = || self.scatter_group(&group, &vectors, mask);
        match self.way(&group) {
            Way::Pieces(covered) if self.can_mask(&covered) => self.write_pieces(&covered, &vectors, mask),
            Way::Pieces(covered) => self.when_full(mask, || self.write_pieces(&covered, &vectors, Mask::Full), scatter),
            Way::Strips(strip) => self.write_strips(&group, &strip, &vectors, mask),
            Way::Gathers => scatter(),
        }
    }
}
