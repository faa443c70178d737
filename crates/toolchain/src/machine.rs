//! The environment and the file system that a search looks at.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

pub struct Machine {
    /// Stands for `/` in the places where systems install things.
    pub root: PathBuf,
    pub variables: HashMap<OsString, OsString>,
}

impl Machine {
    pub fn this() -> Self {
        Self { root: "/".into(), variables: env::vars_os().collect() }
    }

    /// The path in a variable, unless it is unset or empty.
    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        path::absolute(self.variables.get(&OsString::from(name))?).ok()
    }

    /// The paths in a variable such as `PATH`.
    pub(crate) fn paths(&self, name: &str) -> Vec<PathBuf> {
        let list = self.variables.get(&OsString::from(name)).into_iter().flat_map(env::split_paths);
        list.filter_map(|path| path::absolute(path).ok()).collect()
    }

    /// Every file called `name` in a directory on PATH, in order.
    pub(crate) fn on_path(&self, name: &str) -> Vec<PathBuf> {
        self.paths("PATH").into_iter().map(|directory| directory.join(name)).filter(|path| path.is_file()).collect()
    }
}

/// What is there of `pattern` under `base`, the highest version first. A name may hold one `*`. Dangling links count.
pub fn matching(base: &Path, pattern: &str) -> Vec<PathBuf> {
    pattern.split('/').filter(|name| !name.is_empty()).fold(vec![base.to_owned()], |directories, name| {
        directories.iter().flat_map(|directory| entries(directory, name)).collect()
    })
}

fn entries(directory: &Path, name: &str) -> Vec<PathBuf> {
    let Some((start, end)) = name.split_once('*') else {
        return Vec::from_iter(Some(directory.join(name)).filter(|path| path.symlink_metadata().is_ok()));
    };
    let names =
        directory.read_dir().into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<String> = names.filter(|name| name.starts_with(start) && name.ends_with(end)).collect();
    names.sort_by_cached_key(|name| std::cmp::Reverse((numbers_in(name), name.clone())));
    names.into_iter().map(|name| directory.join(name)).collect()
}

fn numbers_in(name: &str) -> Vec<u64> {
    name.split(|it: char| !it.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}
