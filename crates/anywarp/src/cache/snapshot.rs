//! Tells whether the files that a product was built from have changed.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Bounds the search for rivals, since symbolic links can form a cycle.
const RIVAL_DEPTH: u32 = 8;
const HEADER_EXTENSIONS: [&str; 5] = ["h", "hh", "hpp", "hxx", "cuh"];

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    pub files: BTreeSet<PathBuf>,
    /// Where a new file could hide one of `files` from the search that found it.
    search_dirs: BTreeSet<PathBuf>,
    digest: String,
}

impl Snapshot {
    /// `None` if a file changed after `started`, since the build may then have read either version.
    pub fn take(files: BTreeSet<PathBuf>, search_dirs: BTreeSet<PathBuf>, started: SystemTime) -> Option<Self> {
        let digest = digest(&files, &search_dirs);
        let settled = |file: &PathBuf| {
            let changed =
                fs::metadata(file).map(|status| Duration::new(status.ctime() as u64, status.ctime_nsec() as u32));
            changed.is_ok_and(|changed| SystemTime::UNIX_EPOCH + changed < started)
        };
        files.iter().all(settled).then_some(Self { files, search_dirs, digest })
    }

    pub fn is_current(&self) -> bool {
        digest(&self.files, &self.search_dirs) == self.digest
    }
}

fn digest(files: &BTreeSet<PathBuf>, search_dirs: &BTreeSet<PathBuf>) -> String {
    let names: HashSet<&OsStr> = files.iter().flat_map(|file| file.iter()).collect();
    let mut rivals = BTreeSet::new();
    search_dirs.iter().for_each(|directory| find_rivals(directory, &names, RIVAL_DEPTH, &mut rivals));
    // A library's own directories are searched too. Unlike a project's, they change only when something is installed.
    let is_searched = |directory: &Path| search_dirs.iter().any(|searched| directory.starts_with(searched));
    let others: HashSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
    let others: BTreeSet<&Path> = others.into_iter().filter(|directory| !is_searched(directory)).collect();
    let mut hasher = blake3::Hasher::new();
    for path in files.iter().map(PathBuf::as_path).chain(others) {
        hasher.update(path.as_os_str().as_encoded_bytes()).update(stamp(path).as_bytes());
    }
    rivals.iter().for_each(|path| _ = hasher.update(path.as_os_str().as_encoded_bytes()));
    hasher.finalize().to_string()
}

/// Collects what could hide a file, being named like it, and every header, which `__has_include` may have looked for.
fn find_rivals(directory: &Path, names: &HashSet<&OsStr>, depth: u32, rivals: &mut BTreeSet<PathBuf>) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let (path, is_namesake) = (entry.path(), names.contains(entry.file_name().as_os_str()));
        if is_namesake && depth > 0 && !entry.file_type().is_ok_and(|kind| kind.is_file()) {
            find_rivals(&path, names, depth - 1, rivals);
        }
        if is_namesake || path.extension().is_some_and(|it| HEADER_EXTENSIONS.iter().any(|header| it == *header)) {
            rivals.insert(path);
        }
    }
}

/// Changes whenever the file does, even if its modification time is put back.
pub fn stamp(path: &Path) -> String {
    let status = fs::metadata(path).ok();
    format!("{:?}", status.map(|status| (status.ino(), status.size(), status.ctime(), status.ctime_nsec())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_or_a_rival_is_noticed_and_a_stranger_is_not() {
        let [library, project] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let header = library.path().join("a.h");
        fs::write(&header, "1").unwrap();
        let take = |started| Snapshot::take([header.clone()].into(), [project.path().into()].into(), started);
        assert!(take(SystemTime::UNIX_EPOCH).is_none());

        let later = SystemTime::now() + Duration::from_secs(60);
        let snapshot = take(later).unwrap();
        fs::write(project.path().join("b.o"), "").unwrap();
        assert!(snapshot.is_current());
        fs::write(project.path().join("a.h"), "").unwrap();
        assert!(!snapshot.is_current());

        let nested = project.path().join(library.path().file_name().unwrap());
        fs::create_dir(&nested).unwrap();
        for change in [nested.join("a.h"), project.path().join("optional.h"), header.clone()] {
            let snapshot = take(later).unwrap();
            fs::write(&change, "22").unwrap();
            assert!(!snapshot.is_current(), "{change:?}");
        }
    }
}
