//! Where images lie in object files.

use crate::Image;

/// Holds the images that the runtime loads.
pub const IMAGE_SECTION: &str = ".anywarp_image";

/// Holds units: images from separable compilation, whose bitcode is as clang left it and whose manifest lists nothing.
pub const UNIT_SECTION: &str = ".anywarp_unit";

/// The function that a unit's object calls at start-up, and that the device link defines.
pub fn registration_symbol(unit: &Image<'_>) -> String {
    let digest: String = unit.digest()[..12].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("__anywarp_needs_device_link_{digest}")
}

/// The warning for a file whose NVIDIA-only image is left out. `reason` may be a compiler's whole output.
pub fn without_nvidia_image(source: &str, reason: &str) -> String {
    let first_error = reason.lines().find(|line| line.contains("error: ")).unwrap_or(reason.trim_end());
    let cause = first_error.replacen("error: ", "", 1);
    format!("{source}: warning: newer NVIDIA GPUs will run the portable code, since theirs does not build\n  {cause}\n")
}
