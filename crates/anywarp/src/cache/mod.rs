//! The build caches. An entry is a directory of products, valid while the files they were built from are unchanged.

mod snapshot;

use std::collections::BTreeSet;
use std::env;
use std::fmt::Debug;
use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use anywarp_toolchain::{KEY_DIGITS, cache_entries, cache_limit, create_private, private_cache};

use self::snapshot::Snapshot;
pub use self::snapshot::stamp;

/// Variables that steer the compilers and the linker.
const BUILD_VARIABLES: [&str; 6] =
    ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "CCC_OVERRIDE_OPTIONS"];

const SNAPSHOT_FILE: &str = "inputs.json";

#[derive(Clone, Copy, PartialEq)]
pub enum Cache {
    /// Precompiled headers.
    Headers,
    /// What `anywarp run` built.
    Programs,
    /// The runtime's own.
    Kernels,
}

impl Cache {
    pub const ALL: [Self; 3] = [Self::Kernels, Self::Headers, Self::Programs];

    pub fn name(self) -> &'static str {
        match self {
            Self::Headers => "headers",
            Self::Programs => "programs",
            Self::Kernels => "kernels",
        }
    }

    pub fn directory(self) -> Option<PathBuf> {
        path::absolute(anywarp_toolchain::cache_dir()?.join(self.name())).ok()
    }

    /// Locks the entry for `key`. `None` where no cache can be written: builds then do without.
    pub fn entry(self, key: impl Debug) -> Option<Entry> {
        let key = format!("{key:?}{:?}", BUILD_VARIABLES.map(env::var_os));
        let usual: u64 = if self == Self::Headers { 4 << 30 } else { 1 << 30 };
        let usable = cache_limit(usual).and_then(|limit| Ok((limit, private_cache(self.name())?)));
        let (limit, directory) = usable.inspect_err(warn_uncached).ok()?;
        let directory = directory.join(&blake3::hash(key.as_bytes()).to_hex()[..KEY_DIGITS]);
        create_private(&directory).ok()?;
        let lock = File::create(directory.join("lock")).ok()?;
        lock.lock().ok()?;
        Some(Entry { cache: self, limit, directory, opened: SystemTime::now(), _lock: lock })
    }

    pub fn clear(self) -> io::Result<()> {
        self.entries().try_for_each(|path| if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) })
    }

    pub fn entries(self) -> impl Iterator<Item = PathBuf> {
        self.directory().into_iter().flat_map(|directory| cache_entries(&directory))
    }

    /// Removes the entries used longest ago, until the rest fit. One that a build holds stays.
    fn trim(self, limit: u64) {
        let used = |path: PathBuf| Some((fs::metadata(path.join("lock")).ok()?.modified().ok()?, path));
        let mut entries: Vec<(SystemTime, PathBuf)> = self.entries().filter_map(used).collect();
        entries.sort();
        let mut kept = 0;
        for (_, directory) in entries.iter().rev() {
            kept += bytes_under(directory);
            let is_free = || File::open(directory.join("lock")).is_ok_and(|lock| lock.try_lock().is_ok());
            if kept > limit && is_free() {
                _ = fs::remove_dir_all(directory);
            }
        }
    }
}

fn warn_uncached(error: &io::Error) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| eprintln!("anywarp: cannot use the cache ({error}), so builds are slower"));
}

pub struct Entry {
    cache: Cache,
    limit: u64,
    pub directory: PathBuf,
    opened: SystemTime,
    /// Opening it anew also marks the entry as used.
    _lock: File,
}

impl Entry {
    /// The files that the products were built from, if neither they nor `product` have changed.
    pub fn current(&self, product: &Path) -> Option<BTreeSet<PathBuf>> {
        let record = self.directory.join(SNAPSHOT_FILE);
        let (built, snapshot): (String, Snapshot) = serde_json::from_slice(&fs::read(&record).ok()?).ok()?;
        if stamp(product) == built && snapshot.is_current() {
            return Some(snapshot.files);
        }
        _ = fs::remove_file(record);
        None
    }

    /// Marks the products as built from `files`, which were found through `search_dirs`.
    pub fn commit(&self, product: &Path, files: BTreeSet<PathBuf>, mut search_dirs: BTreeSet<PathBuf>) {
        let listed = ["CPATH", "CPLUS_INCLUDE_PATH"].into_iter().filter_map(env::var_os);
        search_dirs.extend(listed.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>()));
        search_dirs.insert("/usr/local/include".into());
        let record = Snapshot::take(files, search_dirs, self.opened)
            .and_then(|it| serde_json::to_vec(&(stamp(product), it)).ok());
        // Without the record, the next build is only slower.
        _ = record.map(|record| fs::write(self.directory.join(SNAPSHOT_FILE), record));
        self.cache.trim(self.limit);
    }
}

/// Makes the entry that holds `product` stale.
pub fn discard(product: &Path) {
    _ = fs::remove_file(product.with_file_name(SNAPSHOT_FILE));
}

pub fn bytes_under(directory: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(status) if status.is_dir() => bytes_under(&entry.path()),
        status => status.map_or(0, |status| status.len()),
    };
    fs::read_dir(directory).into_iter().flatten().flatten().map(size).sum()
}
