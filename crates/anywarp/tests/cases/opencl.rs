//! The cases on the first OpenCL device. A driver builds slowly, so only a few run unless `ANYWARP_TEST_OPENCL` is set.

use std::path::Path;
use std::process::Command;

use crate::case::Case;

/// The same device as `opencl`, used as a plain OpenCL 1.2 one.
const PLAIN: &str = "opencl-plain";

const QUICK: [&str; 7] = [
    "core/across_kernels",
    "core/closure_pointers",
    "core/streams_graph",
    "core/warp_collectives",
    "progress/locks",
    "runtime/device_output",
    "runtime/managed_and_pinned",
];

pub fn devices(case: &Case) -> &'static [&'static str] {
    let is_chosen = QUICK.contains(&&*case.name) || std::env::var_os("ANYWARP_TEST_OPENCL").is_some();
    match (is_chosen && case.suits("opencl"), case.suits(PLAIN)) {
        (false, _) => &[],
        (true, false) => &["opencl"],
        (true, true) => &["opencl", PLAIN],
    }
}

pub fn configure(program: &mut Command, device: &str) {
    if device.starts_with("opencl") {
        program.env("ANYWARP_DEVICE", "opencl:0");
        program.env("POCL_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl"));
        program.envs((device == PLAIN).then_some(("ANYWARP_OPENCL_DISABLE", "all")));
    }
}
