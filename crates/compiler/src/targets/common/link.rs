//! Links an object file into a shared object that the runtime can load.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use anywarp_toolchain::Part;
use tempfile::TempDir;

const INPUT: &str = "kernel.o";
const OUTPUT: &str = "kernel.so";

/// A linker that is already running. It takes as long to start as a small kernel takes to compile.
pub struct Linker {
    /// It reads more arguments from standard input, and so waits until we close that.
    process: Option<Child>,
    directory: TempDir,
}

impl Linker {
    pub fn start(libraries: impl IntoIterator<Item = PathBuf>) -> Result<Self> {
        let path = std::path::absolute(Part::Linker.find()?.path)?;
        let directory = tempfile::tempdir().context("making a temporary directory")?;
        let process = Command::new(&path)
            .current_dir(&directory)
            .args(["-shared", "-Bsymbolic", "--no-undefined", "--eh-frame-hdr", "--build-id", "--threads=1"])
            .args(["-z", "now", "-z", "noexecstack", "-o", OUTPUT, INPUT, "@/proc/self/fd/0", "--as-needed"])
            .args(libraries)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("running {}", path.display()))?;
        Ok(Self { process: Some(process), directory })
    }

    pub fn shared_object(mut self, object: &[u8]) -> Result<Vec<u8>> {
        let input = self.directory.path().join(INPUT);
        std::fs::write(&input, object).with_context(|| format!("writing {}", input.display()))?;
        let outcome = self.process.take().expect("a linker is used once").wait_with_output()?;
        ensure!(outcome.status.success(), "linking the kernel failed: {}", String::from_utf8_lossy(&outcome.stderr));
        Ok(std::fs::read(self.directory.path().join(OUTPUT))?)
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
