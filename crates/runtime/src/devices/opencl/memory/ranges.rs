//! The free parts of an address space.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Every range starts and ends at a multiple of this.
pub const GRAIN: usize = 256;

#[derive(Default)]
pub struct Ranges {
    /// From each start to its end. No two ranges touch.
    ends: BTreeMap<usize, usize>,
    /// Each length with its start.
    lengths: BTreeSet<(usize, usize)>,
}

impl Ranges {
    /// Takes from the shortest range that is sure to fit.
    pub fn take(&mut self, bytes: usize, align: usize) -> Option<usize> {
        let &(length, start) = self.lengths.range((bytes + align - GRAIN, 0)..).next()?;
        self.remove(&(start..start + length));
        let taken = start.next_multiple_of(align);
        self.insert(start..taken);
        self.insert(taken + bytes..start + length);
        Some(taken)
    }

    /// Returns the free range that it has become part of.
    pub fn give(&mut self, mut range: Range<usize>) -> Range<usize> {
        if let Some((&start, _)) = self.ends.range(..range.start).next_back().filter(|(_, end)| **end == range.start) {
            self.remove(&(start..range.start));
            range.start = start;
        }
        if let Some(&end) = self.ends.get(&range.end) {
            self.remove(&(range.end..end));
            range.end = end;
        }
        self.insert(range.clone());
        range
    }

    /// Whether exactly this range is free.
    pub fn holds(&self, range: &Range<usize>) -> bool {
        self.ends.get(&range.start) == Some(&range.end)
    }

    /// Takes a range that [`Self::holds`].
    pub fn remove(&mut self, range: &Range<usize>) {
        self.ends.remove(&range.start);
        self.lengths.remove(&(range.len(), range.start));
    }

    fn insert(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.ends.insert(range.start, range.end);
            self.lengths.insert((range.len(), range.start));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taken_ranges_never_overlap_and_all_join_up_again() {
        let whole = GRAIN..1 << 26;
        let (mut ranges, mut live, mut seed) = (Ranges::default(), BTreeMap::<usize, usize>::new(), 1_u64);
        ranges.give(whole.clone());
        for _ in 0..5000 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            if seed >> 63 == 0 && live.len() > 30 {
                let (&start, &end) = live.iter().nth((seed >> 32) as usize % live.len()).unwrap();
                live.remove(&start);
                ranges.give(start..end);
            } else {
                let (bytes, align) = (GRAIN * (1 + (seed >> 20) as usize % 300), GRAIN << ((seed >> 50) % 5));
                let start = ranges.take(bytes, align).unwrap();
                assert!(start.is_multiple_of(align) && whole.start <= start && start + bytes <= whole.end);
                assert!(live.range(..start + bytes).next_back().is_none_or(|(_, &end)| end <= start));
                live.insert(start, start + bytes);
            }
        }
        assert_eq!(ranges.take(whole.len(), GRAIN), None);
        live.into_iter().for_each(|(start, end)| _ = ranges.give(start..end));
        assert!(ranges.holds(&whole));
    }
}
