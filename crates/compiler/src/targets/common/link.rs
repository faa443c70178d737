//! Links an object file into a shared object that the runtime can load.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use anywarp_toolchain::Part;

/// A linker that is already running. It takes as long to start as a small kernel takes to compile.
pub struct Linker {
    /// It waits for the object on standard input. No file is made, so a kill leaves nothing behind.
    process: Option<Child>,
}

impl Linker {
    pub fn start(libraries: impl IntoIterator<Item = PathBuf>) -> Result<Self> {
        let path = std::path::absolute(Part::Linker.find()?.path)?;
        let process = Command::new(&path)
            .args(["-shared", "-Bsymbolic", "--no-undefined", "--eh-frame-hdr", "--build-id", "--threads=1"])
            .args(["-z", "now", "-z", "noexecstack", "-o", "-", "/proc/self/fd/0", "--as-needed"])
            .args(libraries)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("running {}", path.display()))?;
        Ok(Self { process: Some(process) })
    }

    pub fn shared_object(mut self, object: &[u8]) -> Result<Vec<u8>> {
        let mut process = self.process.take().expect("a linker is used once");
        // If it has died, its status says more than the broken pipe.
        _ = process.stdin.take().expect("it is piped").write_all(object);
        let outcome = process.wait_with_output()?;
        ensure!(outcome.status.success(), "linking the kernel failed: {}", String::from_utf8_lossy(&outcome.stderr));
        Ok(outcome.stdout)
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        if let Some(mut unused) = self.process.take() {
            _ = unused.kill();
            _ = unused.wait();
        }
    }
}
