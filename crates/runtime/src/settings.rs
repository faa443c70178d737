//! The environment variables that steer the runtime. An empty one counts as unset, and a bad one is an error.

use std::env;
use std::sync::LazyLock;
use std::time::Duration;

use crate::{ErrorCode, Result};

pub fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn threads(most: usize) -> Result<Option<usize>> {
    let Some(value) = variable("ANYWARP_THREADS") else { return Ok(None) };
    match value.parse() {
        Ok(threads) if (1..=most).contains(&threads) => Ok(Some(threads)),
        _ => Err(ErrorCode::InitializationError
            .because(format!("ANYWARP_THREADS is `{value}`, and must be a number from 1 to {most}"))),
    }
}

/// A kernel's compile that takes longer has hung.
pub fn compile_time_limit() -> Result<Duration> {
    let value = variable("ANYWARP_COMPILE_SECONDS").unwrap_or_else(|| "600".into());
    let seconds: Option<u32> = value.parse().ok().filter(|&seconds| seconds > 0);
    seconds.map(|seconds| Duration::from_secs(seconds.into())).ok_or_else(|| {
        ErrorCode::InitializationError.because(format!("ANYWARP_COMPILE_SECONDS is `{value}`, and must be 1 or more"))
    })
}

/// An LLVM processor name to compile for, in place of this machine's.
pub fn processor() -> Option<String> {
    variable("ANYWARP_CPU")
}

/// CUDA's own variable, which makes a launch report its kernel's fault.
pub fn launches_block() -> bool {
    static BLOCKING: LazyLock<bool> = LazyLock::new(|| variable("CUDA_LAUNCH_BLOCKING").as_deref() == Some("1"));
    *BLOCKING
}

/// When a kernel is compiled for its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Specialise {
    Never,
    /// In the background, once it has run for long enough.
    Hot,
    /// Before the launch.
    Always,
}

pub fn specialise() -> Result<Specialise> {
    match variable("ANYWARP_SPECIALISE").as_deref() {
        None | Some("hot") => Ok(Specialise::Hot),
        Some("never") => Ok(Specialise::Never),
        Some("always") => Ok(Specialise::Always),
        Some(other) => Err(ErrorCode::InitializationError
            .because(format!("ANYWARP_SPECIALISE is `{other}`, and must be `never`, `hot` or `always`"))),
    }
}
