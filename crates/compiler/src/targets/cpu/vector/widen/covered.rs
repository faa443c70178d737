//! Makes accesses with linear addresses as plain vector accesses and shuffles.

use anywarp_image::cpu_abi::SCRATCH_MARGIN;
use anywarp_llvm::{Type, Value};

use super::super::streaming;
use super::groups::Group;
use super::mask::Mask;
use super::memory::{CACHE_LINE, element_size};
use super::pieces::{Kind, Pattern, Piece};
use super::{Widener, load_unaligned, store_unaligned};
use crate::flow::Flow;
use crate::simt::shape::{Linear, low_bits};

/// A group of accesses whose lanes are covered by pieces.
pub struct Covered<'a, 'm> {
    group: &'a Group<'m>,
    shape: Linear,
    offsets: Vec<i64>,
    size: i64,
    pieces: Vec<Piece>,
    /// Idle lanes may be read and written back, since they stay within the margins of scratch memory.
    has_margin: bool,
}

struct Bases<'m> {
    span: usize,
    addresses: Vec<Value<'m>>,
}

/// For each element of a row, the member and the lane of its piece that touch it.
type Sources = Vec<Option<(usize, usize)>>;

impl Covered<'_, '_> {
    /// The most rows that one piece takes.
    pub fn rows(&self) -> usize {
        self.pieces.iter().map(Piece::rows).max().unwrap_or(0)
    }

    /// Whether two lanes of a window touch one element, so that its mask is no shuffle of theirs.
    fn repeats(&self) -> bool {
        let repeats = |piece: &Piece| {
            let places =
                self.offsets[piece.lanes.clone()].iter().flat_map(|at| self.group.iter().map(move |(_, by)| at + by));
            places.collect::<std::collections::HashSet<i64>>().len() < piece.lanes.len() * self.group.len()
        };
        self.pieces.iter().filter(|piece| matches!(piece.kind, Kind::Window { .. })).any(repeats)
    }

    /// The rows of a piece and their length, if it fills a stretch of memory as long as some cache lines.
    fn whole_lines(&self, piece: &Piece) -> Option<(Vec<i64>, usize)> {
        let (rows, length) = match &piece.kind {
            Kind::Run if self.group.len() == 1 => (vec![self.offsets[piece.lanes.start]], piece.lanes.len()),
            Kind::Window { rows, length } => (rows.clone(), *length),
            _ => return None,
        };
        let bytes = length as i64 * self.size;
        let is_dense = rows.windows(2).all(|pair| pair[1] - pair[0] == bytes)
            && rows.iter().all(|&row| self.sources(piece, row, length).iter().all(Option::is_some));
        (is_dense && length.is_power_of_two() && bytes * rows.len() as i64 % CACHE_LINE == 0).then_some((rows, length))
    }

    fn sources(&self, piece: &Piece, row: i64, length: usize) -> Sources {
        let source = |element: usize| {
            let place = row + element as i64 * self.size;
            let lane = |distance: i64| piece.lanes.clone().position(|lane| self.offsets[lane] + distance == place);
            self.group.iter().enumerate().rev().find_map(|(member, &(_, distance))| Some((member, lane(distance)?)))
        };
        (0..length).map(source).collect()
    }
}

impl<'m> Widener<'_, 'm> {
    pub(super) fn cover<'a>(&self, group: &'a Group<'m>) -> Option<Covered<'a, 'm>> {
        let (address, ty) = (group[0].0.address()?, group[0].0.accessed_type()?);
        let shape = self.uniformity.shape(address).linear()?.clone();
        let offsets: Vec<i64> = (0..self.width).map(|lane| shape.offset(lane)).collect();
        let distances: Vec<i64> = group.iter().map(|(_, distance)| *distance).collect();
        let size = element_size(self.module, ty)? as i64;
        let pattern = Pattern {
            offsets: &offsets,
            distances: &distances,
            candidates: self.candidates_at(group[0].0),
            size,
            unit: self.unit,
        };
        let pieces = self.spans(shape.span).map(|span| pattern.cover(span)).collect::<Option<Vec<_>>>()?.concat();
        let (least, greatest) = shape.extent();
        let has_margin = self.is_scratch(address) && greatest.abs_diff(least) < SCRATCH_MARGIN as u64 / 2 - 256;
        Some(Covered { group, shape, offsets, size, pieces, has_margin })
    }

    /// Whether the pieces can leave out idle lanes.
    pub(super) fn can_mask(&self, covered: &Covered<'_, 'm>) -> bool {
        let is_load = !covered.group[0].0.ty().is_void();
        let has_windows = covered.pieces.iter().any(|piece| matches!(piece.kind, Kind::Window { .. }));
        let has_masks = covered.has_margin || self.unit.has_masks() || covered.size >= 4;
        !has_windows || is_load && covered.has_margin || has_masks && !covered.repeats()
    }

    /// The address of each span's first lane.
    fn bases(&self, covered: &Covered<'_, 'm>, mask: Mask<'m>) -> Bases<'m> {
        let places = self.places(covered.group[0].0.address().expect("it is an access"), mask);
        let mask = if covered.has_margin { mask } else { Mask::Full };
        let spans = self.spans(covered.shape.span).zip(places.bases);
        Bases {
            span: covered.shape.span,
            addresses: spans.map(|(span, base)| self.valid_address(base, span, mask)).collect(),
        }
    }

    /// The address `offset` bytes past the first lane of the span that holds `piece`.
    fn address_in(&self, bases: &Bases<'m>, piece: &Piece, offset: i64) -> Value<'m> {
        self.builder.offset_by(bases.addresses[piece.lanes.start / bases.span], offset)
    }

    fn prefetch_ahead(&self, covered: &Covered<'_, 'm>, piece: &Piece) {
        if piece.kind == Kind::Run {
            self.prefetch_run(covered.group[0].0, piece.lanes.clone(), covered.size);
        }
    }

    /// The elements of a row that active lanes touch.
    fn row_flags(&self, piece: &Piece, sources: &Sources, mask: Mask<'m>) -> Value<'m> {
        let flags = self.slice(self.flags(mask), piece.lanes.clone());
        let lane = |source: &Option<(usize, usize)>| Some(source.map_or(piece.lanes.len(), |(_, lane)| lane) as u32);
        self.builder.shuffle(flags, flags.ty().zero(), &sources.iter().map(lane).collect::<Vec<_>>())
    }

    /// A vector for each member, in the type of the first.
    pub(super) fn read_pieces(&self, covered: &Covered<'_, 'm>, mask: Mask<'m>) -> Vec<Value<'m>> {
        let bases = self.bases(covered, mask);
        let pieces: Vec<Vec<Value<'m>>> =
            covered.pieces.iter().map(|piece| self.read_piece(covered, &bases, piece, mask)).collect();
        let whole = |member: usize| self.joined(&pieces.iter().map(|piece| piece[member]).collect::<Vec<_>>());
        (0..covered.group.len()).map(whole).collect()
    }

    fn read_piece(
        &self,
        covered: &Covered<'_, 'm>,
        bases: &Bases<'m>,
        piece: &Piece,
        mask: Mask<'m>,
    ) -> Vec<Value<'m>> {
        let (builder, lanes, access) = (self.builder, piece.lanes.clone(), covered.group[0].0);
        let element = access.accessed_type().expect("it is an access");
        self.prefetch_ahead(covered, piece);
        let load = |ty: Type<'m>, address: Value<'m>| self.described(load_unaligned(builder, ty, address), access);
        let needed = if covered.has_margin { Mask::Full } else { mask };
        let distances = covered.group.iter().map(|(_, distance)| *distance);
        let first = |distance: i64| self.address_in(bases, piece, covered.offsets[piece.first_lane()] + distance);
        match &piece.kind {
            Kind::Idle => distances.map(|_| element.vector(lanes.len() as u32).poison()).collect(),
            Kind::Same(_) => {
                let read = |distance| load(element, self.valid_address(first(distance), lanes.clone(), needed));
                distances.map(|distance| builder.splat(read(distance), lanes.len() as u32)).collect()
            }
            Kind::Run => {
                let read = |distance| match needed {
                    Mask::Full => load(element.vector(lanes.len() as u32), first(distance)),
                    Mask::Some(flags) => {
                        self.masked_load(access, element, first(distance), self.slice(flags, lanes.clone()))
                    }
                };
                distances.map(read).collect()
            }
            Kind::Window { rows, length } => {
                let read = |&row: &i64| {
                    let address = self.address_in(bases, piece, row);
                    let flags = || self.row_flags(piece, &covered.sources(piece, row, *length), mask);
                    match needed {
                        Mask::Full => load(element.vector(*length as u32), address),
                        Mask::Some(_) => self.masked_load(access, element, address, flags()),
                    }
                };
                let loaded: Vec<Value<'m>> = rows.iter().map(read).collect();
                let locate = |place: i64| {
                    let row = rows.iter().rposition(|&row| row <= place)?;
                    Some((row, ((place - rows[row]) / covered.size) as usize))
                };
                let picks = |distance: i64| {
                    lanes.clone().map(|lane| locate(covered.offsets[lane] + distance)).collect::<Vec<_>>()
                };
                distances.map(|distance| self.picked(&loaded, &picks(distance))).collect()
            }
        }
    }

    pub(super) fn write_pieces(&self, covered: &Covered<'_, 'm>, vectors: &[Value<'m>], mask: Mask<'m>) {
        let bases = self.bases(covered, mask);
        let cached = || covered.pieces.iter().for_each(|piece| self.write_piece(covered, &bases, piece, vectors, mask));
        let may_stream = mask == Mask::Full && covered.group.iter().all(|(store, _)| streaming::is_marked(*store));
        let lines = || covered.pieces.iter().map(|piece| covered.whole_lines(piece)).collect::<Option<Vec<_>>>();
        let Some(lines) = may_stream.then(lines).flatten() else { return cached() };
        let (builder, long) = (self.builder, self.module.int(64));
        let rows = || covered.pieces.iter().zip(&lines);
        let starts =
            rows().map(|(piece, (rows, _))| builder.reinterpret(self.address_in(&bases, piece, rows[0]), long));
        let low_bits =
            builder.and(starts.fold(long.zero(), |all, it| builder.or(all, it)), long.constant(CACHE_LINE as u64 - 1));
        let streamed = || {
            for (piece, (rows, length)) in rows() {
                let parts: Vec<Value<'m>> = vectors.iter().map(|&it| self.slice(it, piece.lanes.clone())).collect();
                for &row in rows {
                    let vector = self.picked(&parts, &covered.sources(piece, row, *length));
                    self.store_past_caches(vector, self.address_in(&bases, piece, row), covered.group[0].0);
                }
            }
        };
        let is_aligned = builder.not(builder.is_nonzero(low_bits));
        builder.when_else(builder.and(self.frame.has_large_output, is_aligned), streamed, cached);
    }

    fn store_past_caches(&self, vector: Value<'m>, address: Value<'m>, access: Value<'m>) {
        let store = self.described(self.builder.store(vector, address), access);
        store.set_alignment(self.module.size_of(vector.ty()).min(CACHE_LINE as u64) as u32);
        let yes = self.module.metadata_constant(self.module.int(32).constant(1));
        store.set_metadata("nontemporal", Some(self.module.metadata_node(&[yes])));
    }

    fn write_piece(
        &self,
        covered: &Covered<'_, 'm>,
        bases: &Bases<'m>,
        piece: &Piece,
        vectors: &[Value<'m>],
        mask: Mask<'m>,
    ) {
        let (builder, lanes, access) = (self.builder, piece.lanes.clone(), covered.group[0].0);
        self.prefetch_ahead(covered, piece);
        let store = |vector: Value<'m>, offset: i64, flags: Value<'m>| {
            let address = self.address_in(bases, piece, offset);
            if covered.has_margin && flags != flags.ty().all_ones() {
                // What is written back may belong to another object, so this carries no alias scopes.
                self.store_active(vector, address, Mask::Some(flags));
            } else {
                self.described(self.masked_store(vector, address, flags), access);
            }
        };
        let winner =
            || match (self.candidates_at(access) >> lanes.start & low_bits(lanes.len() as u32) as u64).count_ones() {
                1 => self.word().constant(piece.first_lane() as u64),
                _ => self.first_among(mask, lanes.clone()),
            };
        let firsts =
            covered.group.iter().map(|(_, distance)| covered.offsets[piece.first_lane()] + distance).zip(vectors);
        match &piece.kind {
            Kind::Idle => {}
            // Any lane may win.
            Kind::Same(_) => builder.when(self.any_among(mask, lanes.clone()), || {
                for (offset, &vector) in firsts {
                    let value = builder.extract_element(vector, winner());
                    self.described(store_unaligned(builder, value, self.address_in(bases, piece, offset)), access);
                }
            }),
            Kind::Run => {
                for (offset, &vector) in firsts {
                    store(self.slice(vector, lanes.clone()), offset, self.slice(self.flags(mask), lanes.clone()));
                }
            }
            Kind::Window { rows, length } => {
                let parts: Vec<Value<'m>> = vectors.iter().map(|&vector| self.slice(vector, lanes.clone())).collect();
                for &row in rows {
                    let sources = covered.sources(piece, row, *length);
                    store(self.picked(&parts, &sources), row, self.row_flags(piece, &sources, mask));
                }
            }
        }
    }
}
