//! The cases on emulated AMD GPUs. Each of those compiles every kernel again, so only a few cases run, on three
//! architectures, unless `ANYWARP_TEST_ALL_AMD` is set.

use std::path::Path;
use std::process::Command;

use crate::case::Case;
use crate::support::{self, ANYWARP};

const PROCESSORS: [&str; 6] = ["gfx906", "gfx90a", "gfx942", "gfx1031", "gfx1100", "gfx1201"];
const QUICK_PROCESSORS: [&str; 3] = ["gfx906", "gfx942", "gfx1100"];
const QUICK_CASES: [&str; 10] = [
    "core/atomics_global",
    "core/calls_and_gotos",
    "core/streams_graph",
    "core/warp_collectives",
    "hip/chain",
    "hip/wave_reduce",
    "progress/locks",
    "progress/producer_consumer",
    "sycl/work_group_size",
    "thrust/cub_primitives",
];

pub fn processors(case: &Case) -> &'static [&'static str] {
    match case.suits("amd") {
        true if std::env::var_os("ANYWARP_TEST_ALL_AMD").is_some() => &PROCESSORS,
        true if QUICK_CASES.contains(&case.name.as_str()) => &QUICK_PROCESSORS,
        _ => &[],
    }
}

/// Runs the program under the emulator, if the device is one of its processors.
pub fn command(device: &str, program: &Path) -> Command {
    if !PROCESSORS.contains(&device) {
        return support::command(program);
    }
    let mut emulator = support::command(Path::new(ANYWARP).with_file_name("amd-emu"));
    emulator.arg(device).arg(program);
    emulator
}
