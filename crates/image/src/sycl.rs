//! What a SYCL kernel asks of a device and of its launches.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The most threads in a block, on any device.
const MOST_THREADS: u64 = 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Features {
    /// From `reqd_work_group_size`.
    pub required_group: Option<GroupSize>,
    /// From `work_group_size_hint`.
    pub hinted_group: Option<GroupSize>,
    /// From `reqd_sub_group_size`.
    pub sub_group_size: Option<u64>,
    /// What `device_has` names, and what the code uses.
    pub aspects: BTreeSet<Aspect>,
}

impl Features {
    pub fn are_none(&self) -> bool {
        *self == Self::default()
    }

    /// The block of every launch, unless no device has blocks so large.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        let group = self.required_group.as_ref().filter(|group| (1..=MOST_THREADS).contains(&group.items()))?;
        Some(group.padded().map(|size| size as u32))
    }
}

/// One to three sizes as the source gives them, so the last varies fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupSize(pub Vec<u64>);

impl GroupSize {
    /// As back ends want it: x, y and z.
    pub fn padded(&self) -> [u64; 3] {
        padded(&self.0)
    }

    pub fn items(&self) -> u64 {
        self.0.iter().fold(1, |items, &size| items.saturating_mul(size))
    }
}

/// Turns sizes in SYCL's order into x, y and z.
pub fn padded(sizes: &[u64]) -> [u64; 3] {
    std::array::from_fn(|axis| sizes.iter().rev().nth(axis).copied().unwrap_or(1))
}

/// A `sycl::aspect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Aspect(pub u32);

impl Aspect {
    pub const FP64: Self = Self(7);
    pub const ATOMIC64: Self = Self(8);

    /// In the order of the header's enumeration.
    const NAMES: &str = "cpu gpu accelerator custom emulated host_debuggable fp16 fp64 atomic64 image online_compiler \
                         online_linker queue_profiling usm_device_allocations usm_host_allocations \
                         usm_atomic_host_allocations usm_shared_allocations usm_atomic_shared_allocations \
                         usm_system_allocations";

    pub fn name(self) -> &'static str {
        Self::NAMES.split(' ').nth(self.0 as usize).unwrap_or("unknown")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn requiring(sizes: &[u64]) -> Features {
        Features { required_group: Some(GroupSize(sizes.into())), ..Features::default() }
    }

    #[test]
    fn back_ends_get_three_sizes_with_the_last_first() {
        assert_eq!(requiring(&[16]).required_block(), Some([16, 1, 1]));
        assert_eq!(requiring(&[2, 8]).required_block(), Some([8, 2, 1]));
        assert_eq!(requiring(&[2, 3, 4]).required_block(), Some([4, 3, 2]));
        assert_eq!(requiring(&[1 << 40, 1 << 40]).required_block(), None);
    }

    #[test]
    fn the_number_of_dimensions_is_kept() {
        assert_ne!(requiring(&[16]), requiring(&[1, 16]));
        assert_eq!(Aspect::FP64.name(), "fp64");
    }
}
