//! The caches' directories. They hold code that is run, so each belongs to one user.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{self, Path, PathBuf};

use crate::directories::{cache_dir, variable};

/// How many hexadecimal digits name an entry.
pub const KEY_DIGITS: usize = 32;

/// The absolute path of one cache, which this creates. The error says why it must not be used.
pub fn private_cache(name: &str) -> io::Result<PathBuf> {
    let root = path::absolute(cache_dir().ok_or_else(|| io::Error::other("there is no home directory"))?)?;
    let directory = root.join(name);
    for level in [&root, &directory] {
        let private = create_private(level).and_then(|()| check_private(level));
        private.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", level.display())))?;
    }
    Ok(directory)
}

/// Creates a directory and its parents, for this user alone.
pub fn create_private(directory: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(directory)
}

fn check_private(directory: &Path) -> io::Result<()> {
    // SAFETY: these touch no memory.
    let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
    let status = fs::metadata(directory)?;
    // Where each user has a group of the same number, directories are writable by it as a matter of course.
    let others = if status.gid() == group && group == user { 0o002 } else { 0o022 };
    match () {
        () if ![user, 0].contains(&status.uid()) => Err(io::Error::other("it belongs to another user")),
        () if status.mode() & others != 0 => Err(io::Error::other("other users can write to it")),
        () => Ok(()),
    }
}

/// What is in a cache. The directory may hold other things, so only what is named by a key counts.
pub fn cache_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_key = |name: &[u8]| name.get(..KEY_DIGITS).is_some_and(|key| key.iter().all(u8::is_ascii_hexdigit));
    let all = fs::read_dir(directory).into_iter().flatten().flatten();
    all.filter(move |entry| is_key(entry.file_name().as_encoded_bytes())).map(|entry| entry.path())
}

/// The most bytes that a cache may keep: `ANYWARP_CACHE_LIMIT` MiB, or else `usual`.
pub fn cache_limit(usual: u64) -> io::Result<u64> {
    let Some(setting) = variable("ANYWARP_CACHE_LIMIT") else { return Ok(usual) };
    let mebibytes = setting.to_str().and_then(|text| text.trim().parse::<f64>().ok()).filter(|&number| number > 0.0);
    let refusal = || io::Error::other(format!("ANYWARP_CACHE_LIMIT is {setting:?}, and must be a number of MiB"));
    Ok((mebibytes.ok_or_else(refusal)? * f64::from(1 << 20)) as u64)
}
