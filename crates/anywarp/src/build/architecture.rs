//! Which GPU architectures a file's device code is compiled for.

use std::{env, fmt, fs};

use anywarp_runtime::Runtime;
use anywarp_runtime::backend::Attribute;

use crate::cache::Cache;
use crate::options::{Architecture, Options, PORTABLE_ARCHITECTURE};

/// Those above the portable one that clang and our version of PTX know.
const NEWER: [u32; 5] = [86, 89, 90, 100, 120];
/// The first to differ much from the portable one.
const HOPPER: u32 = 90;

#[derive(Clone, Copy)]
pub struct Architectures {
    /// Its image runs on every device.
    pub portable: Architecture,
    /// Its image is for NVIDIA GPUs that are new enough.
    pub nvidia: Option<Architecture>,
}

impl Architectures {
    pub fn of(options: &Options) -> Self {
        let native = options.native_architecture.then(installed_gpu).flatten().map(Architecture::plain);
        let requested = options.requested_architectures.iter().copied().chain(native);
        Self { portable: Architecture::plain(options.architecture()), nvidia: best_of(requested) }
    }
}

/// As `__CUDA_ARCH_LIST__` has them.
impl fmt::Display for Architectures {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}0", self.portable.number)?;
        self.nvidia.map_or(Ok(()), |nvidia| write!(formatter, ",{}0", nvidia.number))
    }
}

/// An image also runs on every later GPU, so of several the one that serves most of the newer GPUs is taken.
fn best_of(requested: impl Iterator<Item = Architecture>) -> Option<Architecture> {
    let known = requested.filter_map(|wanted| {
        let number = NEWER.into_iter().rfind(|&known| known <= wanted.number)?;
        Some(Architecture { number, is_specific: wanted.is_specific && number == wanted.number })
    });
    known.min_by_key(|it| (it.number < HOPPER, it.number.abs_diff(HOPPER), !it.is_specific))
}

/// Starting the driver takes longer than a small build, so its answer is kept until the machine restarts.
fn installed_gpu() -> Option<u32> {
    let choice = ["ANYWARP_DEVICE", "CUDA_VISIBLE_DEVICES"].map(env::var_os);
    let entry = Cache::Headers.entry(("GPU", fs::read_to_string("/proc/sys/kernel/random/boot_id").ok(), choice));
    let file = entry.as_ref().map(|entry| entry.directory.join("architecture"));
    let kept = file.as_ref().and_then(|file| fs::read_to_string(file).ok()?.parse().ok());
    kept.or_else(|| {
        let device = Runtime::get().devices().ok()?.first().filter(|device| device.name.starts_with("nvidia"))?;
        let [major, minor] = [Attribute::ComputeCapabilityMajor, Attribute::ComputeCapabilityMinor]
            .map(|attribute| device.attribute(attribute).map(i32::unsigned_abs).ok());
        let number = 10 * major? + minor?;
        _ = file.map(|file| fs::write(file, number.to_string()));
        Some(number)
    })
    .filter(|&number| number > PORTABLE_ARCHITECTURE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_of_several_architectures_gets_the_second_image() {
        let best = |numbers: &[u32]| best_of(numbers.iter().copied().map(Architecture::plain)).map(|it| it.number);
        assert_eq!(best(&[70, 80]), None);
        assert_eq!(best(&[80, 86, 89]), Some(89));
        assert_eq!(best(&[89, 120, 90, 100]), Some(90));
        assert_eq!(best(&[89, 103]), Some(100));
    }
}
