//! What `cargo install` installs: an executable that unpacks the real tree once, and then becomes its `anywarp`.

use std::convert::Infallible;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// The archive, and its digest.
#[cfg(bundled)]
const BUNDLE: Option<(&[u8], &str)> = Some((
    include_bytes!(concat!(env!("OUT_DIR"), "/bundle.tar.gz")),
    include_str!(concat!(env!("OUT_DIR"), "/bundle.tar.gz.sha256")),
));
#[cfg(not(bundled))]
const BUNDLE: Option<(&[u8], &str)> = None;

/// Returns only if this executable carries no tree, or on failure.
pub fn hand_over() -> Result<()> {
    BUNDLE.map_or(Ok(()), |(archive, digest)| start(archive, digest).map(drop))
}

/// Programs record where the runtime is, so the tree lies outside the cache.
fn start(archive: &[u8], digest: &str) -> Result<Infallible> {
    let data = path::absolute(anywarp_toolchain::data_dir().context("there is no home directory: set XDG_DATA_HOME")?)?;
    let root = data.join(format!("install-{}", &digest[..12]));
    if !root.is_dir() {
        unpack(archive, &data, &root).with_context(|| format!("cannot unpack anywarp into {}", root.display()))?;
    }
    let (mut words, program) = (env::args_os(), root.join("bin/anywarp"));
    let error = Command::new(&program).arg0(words.next().unwrap_or_default()).args(words).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}

/// The tree appears whole or not at all.
fn unpack(archive: &[u8], data: &Path, root: &Path) -> Result<()> {
    fs::create_dir_all(data)?;
    let draft = tempfile::tempdir_in(data)?;
    let mut tar = Command::new("tar");
    tar.args(["-xz", "--no-same-owner", "--strip-components=1"]).current_dir(&draft).stdin(Stdio::piped());
    let mut tar = tar.spawn().context("cannot run tar")?;
    let written = tar.stdin.take().expect("it is piped").write_all(archive);
    ensure!(tar.wait()?.success() && written.is_ok(), "tar failed");
    match fs::rename(&draft, root) {
        Err(error) if !root.is_dir() => Err(error.into()),
        _ => Ok(()),
    }
}
