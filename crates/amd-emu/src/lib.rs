//! A wave-level emulator of AMD GPUs, behind the part of `libamdhip64` that anywarp calls. It is for tests only.
//!
//! `hip` checks calls and queues work on a `stream`. A launch becomes a `dispatch`, which starts each `wave` as the
//! `kernel` descriptor asks and gives them turns. `isa` carries out their instructions on checked `memory`.

mod arch;
mod dispatch;
mod hip;
mod isa;
mod kernel;
mod memory;
mod program;
mod stream;
mod wave;

pub use arch::{ARCHITECTURES, Arch};
pub use kernel::unknown_instructions;

/// How `amd-emu` tells the library in the program's process what to emulate.
pub const ARCH_VARIABLE: &str = "AMD_EMU_ARCH";
pub const STEP_LIMIT_VARIABLE: &str = "AMD_EMU_STEP_LIMIT";

/// The exit status of a program that the emulator has stopped.
pub const STOPPED: i32 = 70;

/// Ends the process, as the real runtime does after a fault on the GPU.
fn stop(cause: &anyhow::Error) -> ! {
    eprintln!("amd-emu: {cause:#}");
    // SAFETY: it has no conditions. Exit handlers must not run, since they would wait for this kernel.
    unsafe { libc::_exit(STOPPED) }
}
