//! Makes a group's accesses as one short vector access for each lane, and transposes. For a struct at an arbitrary
//! address, or a long run of elements to each thread, that takes a fraction of a gather for each member.

use anywarp_llvm::Value;

use super::groups::Group;
use super::mask::Mask;
use super::memory::element_size;
use super::{Widener, load_unaligned};

/// Each lane's part of memory: a power of two of elements that holds every member.
pub struct Strip {
    /// Its distance from the group's first access.
    start: i64,
    /// The member at each element.
    members: Vec<Option<usize>>,
    /// The lanes that are transposed at a time.
    chunk: usize,
}

impl<'m> Widener<'_, 'm> {
    /// `None` if transposing does not pay.
    pub(super) fn strip(&self, group: &Group<'m>) -> Option<Strip> {
        let size = element_size(self.module, group[0].0.accessed_type()?)? as i64;
        let distances = || group.iter().map(|(_, distance)| *distance);
        let start = distances().min()?;
        let length = (((distances().max()? - start) / size + 1) as usize).next_power_of_two();
        let members =
            (0..length as i64).map(|element| distances().position(|it| it == start + element * size)).collect();
        let chunk = self.unit.lanes(size as usize).min(self.width);
        // Without mask registers, a masked store is slow and one of narrow elements does not exist.
        let can_mask = self.unit.has_masks() || size >= 4 && !group[0].0.ty().is_void();
        let pays =
            group.len() >= 3 && (size >= 4 || group.len() == length) && 2 * group.len() > length && length <= chunk;
        (pays && (group.len() == length || can_mask)).then_some(Strip { start, members, chunk })
    }

    /// Gives the strip of each lane. An idle lane gets one that is safe to touch.
    fn strip_addresses(&self, group: &Group<'m>, strip: &Strip, mask: Mask<'m>) -> impl Fn(usize) -> Value<'m> {
        let (address, start) = (group[0].0.address().expect("it is an access"), strip.start);
        let pointers = (mask != Mask::Full || self.is_varying(address)).then(|| {
            let harmless = self.builder.splat(self.harmless_address(address.ty()), self.width as u32);
            self.spill(self.blend(mask, self.vector(address), harmless))
        });
        self.prefetch_next_gang(address);
        move |lane: usize| {
            let read = |pointers| {
                let pointer = self.read_lane(pointers, self.word().constant(lane as u64));
                // LLVM would otherwise take each lane out of its register, which is slower.
                pointer.set_volatile(true);
                pointer
            };
            self.builder.offset_by(pointers.map_or_else(|| self.in_lane(address, lane), read), start)
        }
    }

    fn occupied(&self, strip: &Strip) -> Value<'m> {
        self.module.int(1).constants(strip.members.iter().map(|member| i64::from(member.is_some())))
    }

    /// A vector for each member, in the type of the first.
    pub(super) fn read_strips(&self, group: &Group<'m>, strip: &Strip, mask: Mask<'m>) -> Vec<Value<'m>> {
        let (access, length) = (group[0].0, strip.members.len());
        let is_plain = group.len() == length || self.is_scratch(access.operand(0));
        let address_of = self.strip_addresses(group, strip, mask);
        let load = |address: Value<'m>| match is_plain {
            true => self.described(load_unaligned(self.builder, access.ty().vector(length as u32), address), access),
            false => self.masked_load(access, access.ty(), address, self.occupied(strip)),
        };
        let transpose = |lanes: std::ops::Range<usize>| {
            let strips: Vec<Value<'m>> = lanes.map(|lane| load(address_of(lane))).collect();
            let registers = strips.chunks(strip.chunk / length).map(|strips| self.joined(strips)).collect();
            (0..length.ilog2()).fold(registers, |registers: Vec<Value<'m>>, _| {
                let pick = |odd: usize| {
                    registers.chunks(2).map(move |pair| self.pair_lanes(pair[0], pair[1], |lane| 2 * lane + odd))
                };
                pick(0).chain(pick(1)).collect()
            })
        };
        let chunks: Vec<Vec<Value<'m>>> = self.spans(strip.chunk).map(transpose).collect();
        let whole = |member: usize| {
            let element = strip.members.iter().position(|&it| it == Some(member)).expect("every member has a place");
            self.joined(&chunks.iter().map(|chunk| chunk[element]).collect::<Vec<_>>())
        };
        (0..group.len()).map(whole).collect()
    }

    pub(super) fn write_strips(&self, group: &Group<'m>, strip: &Strip, vectors: &[Value<'m>], mask: Mask<'m>) {
        let (length, chunk) = (strip.members.len(), strip.chunk);
        let address_of = self.strip_addresses(group, strip, mask);
        for lanes in self.spans(chunk) {
            let part = |member: &Option<usize>| {
                self.slice(member.map_or(vectors[0].ty().poison(), |member| vectors[member]), lanes.clone())
            };
            let registers =
                (0..length.ilog2()).fold(strip.members.iter().map(part).collect(), |registers: Vec<_>, _| {
                    let (first, second) = registers.split_at(length / 2);
                    let zip = |(&first, &second)| {
                        [0, chunk / 2]
                            .map(|half| self.pair_lanes(first, second, |lane| half + lane / 2 + lane % 2 * chunk))
                    };
                    first.iter().zip(second).flat_map(zip).collect()
                });
            for (lane, address) in lanes.map(&address_of).enumerate() {
                let (register, first) = (registers[lane * length / chunk], lane * length % chunk);
                let store =
                    self.masked_store(self.slice(register, first..first + length), address, self.occupied(strip));
                self.described(store, group[0].0);
            }
        }
    }

    fn pair_lanes(&self, first: Value<'m>, second: Value<'m>, pick: impl Fn(usize) -> usize) -> Value<'m> {
        let lanes: Vec<Option<u32>> = (0..first.ty().count() as usize).map(|lane| Some(pick(lane) as u32)).collect();
        self.builder.shuffle(first, second, &lanes)
    }
}
