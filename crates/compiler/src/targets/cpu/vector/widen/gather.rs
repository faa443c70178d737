//! Accesses whose lanes' addresses follow no pattern that we can prove.

use anywarp_llvm::{IntPredicate, Opcode, Type, Value};

use super::super::marker::Marker;
use super::mask::Mask;
use crate::flow::Flow;

use super::{Widener, load_unaligned, store_unaligned};
use crate::simt::address::{Sum, Term, Widening};
use crate::simt::cfg::closure;

enum Addresses<'m> {
    Pointers(Value<'m>),
    /// A scalar base, 32-bit signed indices and a scale. One gather takes twice as many of these.
    Indexed(Value<'m>, Value<'m>, i64),
}

impl<'m> Widener<'_, 'm> {
    /// Loads an `element` for each lane, from `distance` bytes past where `access` points.
    pub(super) fn gather(&self, access: Value<'m>, distance: i64, element: Type<'m>, mask: Mask<'m>) -> Value<'m> {
        let (builder, addresses) = (self.builder, self.addresses(access, distance));
        let ty = self.wide_type(element);
        let gather = || {
            self.report.remark(access, "this load became a gather");
            vec![self.gather_from(access, &addresses, element, mask)]
        };
        let Some(size) = self.size_if_hopeful(access, element) else { return gather()[0] };
        let (is_run, start) = self.test_stride(&addresses, size, mask);
        let run = || match mask {
            Mask::Full => vec![self.described(load_unaligned(builder, ty, start), access)],
            Mask::Some(flags) => vec![self.masked_load(access, element, start, flags)],
        };
        let otherwise = || {
            let (is_same, only) = self.test_stride(&addresses, 0, mask);
            let same = || vec![builder.splat(load_unaligned(builder, ty.element(), only), self.width as u32)];
            builder.either(is_same, same, gather)
        };
        builder.either(is_run, run, otherwise)[0]
    }

    pub(super) fn scatter(&self, access: Value<'m>, distance: i64, vector: Value<'m>, mask: Mask<'m>) {
        let (builder, addresses) = (self.builder, self.addresses(access, distance));
        let scatter = || {
            self.report.remark(access, "this store became a scatter");
            let pointers = self.pointers(&addresses);
            // Where the processor has no scatter, LLVM would emit a branch for each lane.
            if !self.unit.has_masks() || self.module.bits_of(vector.ty().element()) < 32 {
                self.report.count_serial(access);
                let store = |lane: &[Value<'m>]| self.described(store_unaligned(builder, lane[0], lane[1]), access);
                return drop(self.map_lanes(mask, &[vector, pointers], self.module.void(), store));
            }
            let arguments = [vector, pointers, self.flags(mask)].map(|it| self.cut(it, access));
            let overloads = [arguments[0].ty(), arguments[1].ty()];
            self.described(builder.intrinsic("llvm.masked.scatter", &overloads, &arguments), access);
        };
        let Some(size) = self.size_if_hopeful(access, vector.ty().element()) else { return scatter() };
        let (is_run, start) = self.test_stride(&addresses, size, mask);
        let run = || _ = self.described(self.masked_store(vector, start, self.flags(mask)), access);
        builder.when_else(is_run, run, scatter);
    }

    fn gather_from(
        &self,
        access: Value<'m>,
        addresses: &Addresses<'m>,
        element: Type<'m>,
        mask: Mask<'m>,
    ) -> Value<'m> {
        let (builder, size) = (self.builder, self.module.store_size_of(element) as i64);
        if size >= 4 {
            let [pointers, flags] = [self.pointers(addresses), self.flags(mask)].map(|it| self.cut(it, access));
            let short = element.vector(flags.ty().count() as u32);
            let gather =
                builder.intrinsic("llvm.masked.gather", &[short, pointers.ty()], &[pointers, flags, short.zero()]);
            let kept = |lane: u32| (u64::from(lane) < short.count()).then_some(lane);
            let lanes: Vec<Option<u32>> = (0..self.width as u32).map(kept).collect();
            return builder.shuffle(self.described(gather, access), short.poison(), &lanes);
        }
        if i64::from(access.alignment()) < size {
            self.report.count_serial(access);
            let load = |lane: &[Value<'m>]| self.described(load_unaligned(builder, element, lane[0]), access);
            return self.map_lanes(mask, &[self.pointers(addresses)], element, load)[0];
        }
        // No processor gathers elements narrower than a word, but the aligned word around one is in the same page.
        let (around, byte) = self.words_around(addresses, size);
        let found = self.gather_from(access, &around, self.module.int(32), mask);
        let shifted = builder.lshr(found, builder.shl(byte, byte.ty().constant(3)));
        let bits = builder.resize(shifted, self.wide_type(self.module.int(8 * size as u32)), false);
        builder.reinterpret(bits, self.wide_type(element))
    }

    /// The aligned word that holds each lane's element, and the byte of it at which that starts.
    fn words_around(&self, addresses: &Addresses<'m>, size: i64) -> (Addresses<'m>, Value<'m>) {
        let (builder, long) = (self.builder, self.module.int(64));
        let words = self.wide_type(self.module.int(32));
        let align = |pointer: Value<'m>, ty: Type<'m>| {
            let skew = builder.and(builder.reinterpret(pointer, ty), ty.constant(3));
            (builder.offset(pointer, builder.sub(ty.zero(), skew)), skew)
        };
        let Addresses::Indexed(base, indices, scale) = *addresses else {
            let (aligned, skew) = align(self.pointers(addresses), self.wide_type(long));
            return (Addresses::Pointers(aligned), builder.resize(skew, words, false));
        };
        if scale != size && scale % 4 != 0 {
            return self.words_around(&Addresses::Pointers(self.pointers(addresses)), size);
        }
        let (aligned, skew) = align(base, long);
        let skew = builder.splat(builder.resize(skew, words.element(), false), self.width as u32);
        if scale != size {
            return (Addresses::Indexed(aligned, indices, scale), skew);
        }
        let per_word = 4 / size;
        let byte =
            builder.add(builder.mul(builder.and(indices, words.constant(per_word - 1)), words.constant(size)), skew);
        let word =
            builder.add(builder.ashr(indices, words.constant(per_word.ilog2())), builder.lshr(byte, words.constant(2)));
        (Addresses::Indexed(aligned, word, 4), builder.and(byte, words.constant(3)))
    }

    /// The lanes of `vector` up to the last that may be active at `access`, rounded up.
    fn cut(&self, vector: Value<'m>, access: Value<'m>) -> Value<'m> {
        let lanes = (u64::BITS - self.candidates_at(access).leading_zeros()).next_power_of_two();
        self.slice(vector, 0..lanes as usize)
    }

    /// The element's size, if the address comes from thread indices alone. Clamped indices, and those split by a
    /// division, are contiguous in most gangs, so a test at run time pays.
    fn size_if_hopeful(&self, access: Value<'m>, element: Type<'m>) -> Option<i64> {
        let address = access.address().filter(|&address| self.is_varying(address))?;
        let varying_inputs = |value: Value<'m>| value.operands().filter(|&input| self.is_varying(input)).collect();
        let is_data = |value: Value<'m>| {
            let is_arithmetic = || value.callee().is_some_and(|callee| callee.intrinsic_name().is_some());
            let is_opaque = value.is_call() && !is_arithmetic() && Marker::of(value) != Some(Marker::Restore);
            is_opaque || value.address().is_some() || value.ty().is_float() || value.is(Opcode::Xor)
        };
        let size = self.module.store_size_of(element);
        let is_alone = self.groups.of(access).len() as u64 * self.module.store_size_of(access.accessed_type()?) == size;
        (is_alone && !closure([address], varying_inputs).into_iter().any(is_data)).then_some(size as i64)
    }

    /// Whether the active lanes lie `stride` bytes apart, and where lane 0 would then be.
    fn test_stride(&self, addresses: &Addresses<'m>, stride: i64, mask: Mask<'m>) -> (Value<'m>, Value<'m>) {
        let (builder, long) = (self.builder, self.module.int(64));
        // Narrow indices could seem adjacent across their wrap, were an allocation large enough.
        let indexed = match *addresses {
            Addresses::Indexed(base, indices, scale) if stride % scale == 0 => Some((base, indices, scale)),
            _ => None,
        };
        let indexed = indexed.filter(|_| self.frame.gang.lanes.small_allocations);
        let (keys, step) = match indexed {
            Some((_, indices, scale)) => (indices, stride / scale),
            None => (builder.reinterpret(self.pointers(addresses), self.wide_type(long)), stride),
        };
        let starts = builder.sub(keys, keys.ty().element().constants((0..self.width as i64).map(|lane| lane * step)));
        let lane = self.first_among(mask, 0..self.width);
        let start = builder.extract_element(starts, lane);
        let agree =
            self.holds_for_all(mask, builder.icmp(IntPredicate::Eq, starts, builder.splat(start, self.width as u32)));
        let address = match indexed {
            Some((base, _, scale)) => {
                let steps = builder.mul(builder.resize(lane, start.ty(), false), start.ty().constant(step));
                let index = builder
                    .sub(builder.resize(builder.add(start, steps), long, true), builder.resize(steps, long, true));
                builder.offset(base, builder.mul(index, long.constant(scale)))
            }
            None => builder.reinterpret(start, self.module.pointer(0)),
        };
        (agree, address)
    }

    fn addresses(&self, access: Value<'m>, distance: i64) -> Addresses<'m> {
        let address = access.address().expect("it is an access");
        match self.indexed(address) {
            Some((base, indices, scale)) => Addresses::Indexed(self.builder.offset_by(base, distance), indices, scale),
            None => Addresses::Pointers(self.builder.offset_by(self.vector(address), distance)),
        }
    }

    fn pointers(&self, addresses: &Addresses<'m>) -> Value<'m> {
        match *addresses {
            Addresses::Pointers(pointers) => pointers,
            Addresses::Indexed(base, indices, scale) => {
                let indices = self.builder.resize(indices, self.wide_type(self.module.int(64)), true);
                self.builder.gep(self.module.int(8).array(scale as u64), base, &[indices])
            }
        }
    }

    fn indexed(&self, address: Value<'m>) -> Option<(Value<'m>, Value<'m>, i64)> {
        let (builder, word, long) = (self.builder, self.module.int(32), self.module.int(64));
        let words = self.wide_type(word);
        if let Some(shape) =
            self.uniformity.shape(address).linear().filter(|shape| shape.span == self.width && shape.exact)
        {
            let (least, greatest) = shape.extent();
            let offsets = word.constants((0..self.width).map(|lane| shape.offset(lane)));
            return (i32::try_from(least).is_ok() && i32::try_from(greatest).is_ok())
                .then(|| (self.scalar(address), offsets, 1));
        }
        let is_wide = |value: Value<'m>| value.ty().is_pointer() || value.ty() == long;
        let sum = Sum::of(self.module, address, &|value| is_wide(value) && !self.uniformity.is_uniform(value));
        let (fixed, differing): (Vec<Term<'m>>, Vec<Term<'m>>) =
            sum.terms.iter().partition(|term| self.uniformity.is_uniform(term.index));
        let is_scratch = self.is_scratch(address);
        let fits = matches!(differing[..], [Term { index, scale: 1.., .. }] if index.ty().int_bits() <= Some(32));
        if !self.uniformity.is_uniform(sum.base) || differing.is_empty() || !(fits || is_scratch) {
            return None;
        }
        let widened =
            |term: &Term<'m>, value: Value<'m>, ty| builder.resize(value, ty, term.widening == Widening::Signed);
        let add_fixed = |base, term: &Term<'m>| {
            builder.offset(base, builder.mul(widened(term, self.scalar(term.index), long), long.constant(term.scale)))
        };
        let base = builder.offset_by(fixed.iter().fold(self.scalar(sum.base), add_fixed), sum.offset);
        if is_scratch {
            // Scratch memory is small, so 32 bits hold any offset into it.
            let scale = 1 << differing.iter().map(|term| term.scale.trailing_zeros()).fold(3, u32::min);
            let part = |term: &Term<'m>| {
                builder.mul(widened(term, self.vector(term.index), words), words.constant(term.scale / scale))
            };
            return Some((base, differing.iter().map(part).reduce(|left, right| builder.add(left, right))?, scale));
        }
        let term = &differing[0];
        let indices = widened(term, self.vector(term.index), words);
        if term.widening == Widening::Signed || term.index.ty() != word {
            return Some((base, indices, term.scale));
        }
        let middle = builder.offset_by(base, term.scale.checked_mul(1 << 31)?);
        Some((middle, builder.xor(indices, words.constant(i32::MIN)), term.scale))
    }
}
