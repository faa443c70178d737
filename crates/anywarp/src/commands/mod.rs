//! One module for each command.

pub mod cache;
pub mod check;
pub mod compile;
pub mod doctor;
pub mod env;
pub mod inspect;
pub mod run;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;

pub fn devices() -> Result<ExitCode> {
    print(anywarp_runtime::device_report())
}

/// Writes a command's result. A reader that stops early, such as `head`, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<ExitCode> {
    match io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
