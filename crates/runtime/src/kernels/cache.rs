//! Compiled kernels on disk, one file each.
//!
//! A file is the code, a JSON description, the description's length and a digest of all that. The code comes first so
//! that the dynamic loader, gdb and perf can read the file as it is. Files appear by renaming, so processes can share
//! the directory, and one with a wrong digest counts as absent.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{LazyLock, Once};
use std::time::{Duration, SystemTime};

use anywarp_image::{CacheKey, Compiled};
use anywarp_toolchain::{cache_entries, cache_limit, create_private, private_cache};
use serde::{Deserialize, Serialize};

use crate::trace;

const USUAL_LIMIT: u64 = 1 << 30;

/// Set when the cache turns out not to be writable.
static UNCACHED: Once = Once::new();

#[derive(Debug, PartialEq)]
pub struct Entry {
    pub code: Vec<u8>,
    pub description: Description,
    /// Where the entry is, if it could be stored.
    pub path: Option<PathBuf>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub compiled: Compiled,
    pub compile_time: Duration,
}

pub struct Cache {
    directory: PathBuf,
    limit: u64,
}

fn warn_uncached(error: &io::Error) {
    UNCACHED
        .call_once(|| trace::report(format_args!("cannot use the cache ({error}), so kernels compile on every run")));
}

impl Cache {
    pub fn of_user() -> Option<&'static Self> {
        static CACHE: LazyLock<io::Result<Cache>> =
            LazyLock::new(|| Ok(Cache { limit: cache_limit(USUAL_LIMIT)?, directory: private_cache("kernels")? }));
        CACHE.as_ref().inspect_err(|error| warn_uncached(error)).ok()
    }

    pub fn is_writable(&self) -> bool {
        !UNCACHED.is_completed()
    }

    fn path(&self, key: CacheKey) -> PathBuf {
        self.directory.join(key.to_string())
    }

    pub fn has(&self, key: CacheKey) -> bool {
        self.path(key).exists()
    }

    pub fn read(&self, key: CacheKey) -> Option<Entry> {
        let mut bytes = self.read_bytes(key)?;
        let (body, length) = bytes.split_last_chunk()?;
        let code_length = body.len().checked_sub(u32::from_le_bytes(*length) as usize)?;
        let description = serde_json::from_slice(&body[code_length..]).ok()?;
        bytes.truncate(code_length);
        Some(Entry { code: bytes, description, path: Some(self.path(key)) })
    }

    /// Returns the entry's path, or warns that it could not be stored.
    pub fn write(&self, key: CacheKey, entry: &Entry) -> Option<PathBuf> {
        let description = serde_json::to_vec(&entry.description).expect("a description is plain data");
        self.write_bytes(key, &[&entry.code[..], &description, &(description.len() as u32).to_le_bytes()].concat())
    }

    /// An entry without a description, such as a driver's binary.
    pub fn read_bytes(&self, key: CacheKey) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path(key)).ok()?;
        let digest = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
        (blake3::hash(&bytes) == digest[..]).then_some(bytes)
    }

    pub fn write_bytes(&self, key: CacheKey, bytes: &[u8]) -> Option<PathBuf> {
        let (path, digest) = (self.path(key), blake3::hash(bytes));
        let store = || -> io::Result<()> {
            // It may have been deleted since the program started.
            create_private(&self.directory)?;
            // Named like an entry, so that one left by a killed process is trimmed and cleared like any other.
            let mut file = tempfile::Builder::new().prefix(&format!("{key}.")).tempfile_in(&self.directory)?;
            file.write_all(bytes).and_then(|()| file.write_all(digest.as_bytes()))?;
            Ok(file.persist(&path).map(drop)?)
        };
        store().inspect_err(warn_uncached).ok()?;
        // Digests are random, so this looks at the whole directory about once for each sixteenth of the limit written.
        let lot = u64::from_le_bytes(*digest.as_bytes().first_chunk().expect("a digest is longer"));
        if lot % self.limit.div_ceil(16).max(1) < bytes.len() as u64 {
            self.trim();
        }
        Some(path)
    }

    /// Deletes the entries that were used longest ago, until the rest fit.
    fn trim(&self) {
        let describe = |path: PathBuf| -> Option<(SystemTime, u64, PathBuf)> {
            let metadata = fs::metadata(&path).ok()?;
            Some((metadata.accessed().ok()?.max(metadata.modified().ok()?), metadata.len(), path))
        };
        let mut files: Vec<_> = cache_entries(&self.directory).filter_map(describe).collect();
        files.sort();
        let mut bytes = 0;
        for (_, length, path) in files.iter().rev() {
            bytes += length;
            if bytes > self.limit {
                _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{File, FileTimes};

    use anywarp_image::{Execution, Image, ImageWriter, Job, Manifest, Specialisation, Target};

    use super::*;

    fn key(kernel: &str) -> CacheKey {
        let bytes = ImageWriter::default().finish(Manifest::default(), b"").unwrap();
        let job = Job { kernel: kernel.into(), target: Target::CpuRef, specialisation: Specialisation::default() };
        CacheKey::new(&Image::parse(&bytes).unwrap(), &job, "")
    }

    fn entry() -> Entry {
        let execution = Execution::Fibers { fallback_reason: None, dynamic_shared_offset: 16 };
        let compiled = Compiled { execution, remarks: vec!["slow".into()] };
        let description = Description { compiled, compile_time: Duration::from_millis(7) };
        Entry { code: b"code".into(), description, path: None }
    }

    #[test]
    fn an_entry_reads_back_and_any_damage_makes_it_absent() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache { directory: root.path().join("new directory"), limit: USUAL_LIMIT };
        let path = cache.write(key("a"), &entry()).unwrap();
        assert_eq!(cache.read(key("a")), Some(Entry { path: Some(path.clone()), ..entry() }));
        assert_eq!(cache.read(key("b")), None);
        let good = fs::read(&path).unwrap();
        for index in 0..good.len() {
            let mut flipped = good.clone();
            flipped[index] ^= 1;
            for bad in [&flipped[..], &good[..index]] {
                fs::write(&path, bad).unwrap();
                assert_eq!(cache.read(key("a")), None);
            }
        }
    }

    #[test]
    fn trimming_keeps_what_was_used_last_and_what_is_not_an_entry() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache { directory: root.path().into(), limit: USUAL_LIMIT };
        let foreign = root.path().join("saxpy.cu");
        fs::write(&foreign, [0; 4096]).unwrap();
        let [old, new] = ["old", "new"].map(|name| cache.write(key(name), &entry()).unwrap());
        let long_ago = FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH).set_modified(SystemTime::UNIX_EPOCH);
        File::open(&old).unwrap().set_times(long_ago).unwrap();
        Cache { limit: fs::metadata(&new).unwrap().len(), ..cache }.trim();
        assert_eq!([old, new, foreign].map(|path| path.exists()), [false, true, true]);
    }
}
