//! What a SYCL kernel asks of a device and of its launches.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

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

    /// A line for each, as the source would spell it.
    pub fn lines(&self) -> Vec<String> {
        let groups = [("reqd_work_group_size", &self.required_group), ("work_group_size_hint", &self.hinted_group)];
        let group = |(name, group): (&str, &Option<GroupSize>)| {
            group.as_ref().map(|group| format!("{name} {:?}, which as x, y and z is {:?}", group.0, group.padded()))
        };
        let sub_group = self.sub_group_size.map(|size| format!("reqd_sub_group_size {size}"));
        let aspects = self.aspects.iter().map(|aspect| format!("needs aspect::{}", aspect.name()));
        groups.into_iter().filter_map(group).chain(sub_group).chain(aspects).collect()
    }

    /// The block of every launch, unless no device has blocks so large.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        let group = self
            .required_group
            .as_ref()
            .filter(|group| (1..=u64::from(crate::MAX_BLOCK_THREADS)).contains(&group.items()))?;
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

/// The program's name for a SYCL kernel, or else its functor's type, taken from the whole demangled name.
pub fn kernel_name(demangled: &str) -> Option<&str> {
    let mut name =
        *template_arguments(demangled.strip_prefix("void ").unwrap_or(demangled), "sycl::detail::run<")?.first()?;
    if name == "sycl::detail::unnamed" {
        name = demangled.split_once("sycl::detail::unnamed, ")?.1;
        while let Some(arguments) = template_arguments(name, "sycl::detail::").filter(|_| wraps_functor(name)) {
            name = arguments.last()?;
        }
    }
    Some(name)
}

fn wraps_functor(name: &str) -> bool {
    name.split_once('<').is_some_and(|(template, _)| template.ends_with("_body") || template.contains("::with_"))
}

fn template_arguments<'a>(name: &'a str, prefix: &str) -> Option<Vec<&'a str>> {
    let (mut arguments, mut depth) = (Vec::new(), 0);
    let mut start = name.starts_with(prefix).then(|| name.find('<'))?? + 1;
    for (index, character) in name.char_indices().skip(start) {
        depth += i32::from("<(".contains(character)) - i32::from(">)".contains(character));
        if depth < 0 || (depth == 0 && character == ',') {
            arguments.push(name[std::mem::replace(&mut start, index + 1)..index].trim());
        }
        if depth < 0 {
            return Some(arguments);
        }
    }
    None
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
    fn a_kernel_goes_by_its_name_or_its_functor() {
        let named =
            "void sycl::detail::run<Scale<int, 2>, sycl::detail::task_body<F> >(sycl::detail::task_body<F> const&)";
        let unnamed = "sycl::detail::run<sycl::detail::unnamed, \
                       sycl::detail::range_body<2, sycl::detail::with_offset<2, f(int, char)::{lambda()#1}> > >";
        let names = [named, unnamed, "void run<A, B>()"].map(kernel_name);
        assert_eq!(names, [Some("Scale<int, 2>"), Some("f(int, char)::{lambda()#1}"), None]);
    }

    #[test]
    fn the_number_of_dimensions_is_kept() {
        assert_ne!(requiring(&[16]), requiring(&[1, 16]));
        assert_eq!(Aspect::FP64.name(), "fp64");
    }
}
