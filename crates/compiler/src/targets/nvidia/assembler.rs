//! Has a toolkit's `ptxas` assemble a hot kernel, where there is one.
//!
//! The driver could, but it assembles one module at a time, so a first launch would wait behind the tuning.

use std::io::Write;
use std::process::{Command, Stdio};

use anywarp_toolchain::Part;

/// `None` leaves the work, and the reporting of any fault in it, to the driver.
pub fn assemble(ptx: &[u8], processor: &str) -> Option<Vec<u8>> {
    let libdevice = Part::Libdevice.find().ok()?.path;
    let ptxas = libdevice.ancestors().skip(3).take(2).map(|root| root.join("bin/ptxas")).find(|path| path.is_file())?;
    let mut command = Command::new(ptxas);
    command.args(["-arch", processor, "--split-compile", "4", "-", "-o", "/proc/self/fd/1"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let written = child.stdin.take()?.write_all(ptx);
    let output = child.wait_with_output().ok()?;
    (written.is_ok() && output.status.success()).then_some(output.stdout)
}
