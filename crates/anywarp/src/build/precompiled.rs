//! The header cache: the prelude is precompiled once for each set of flags, and a file's leading includes on top of it.
//!
//! Only `#include <...>` lines are taken. Libraries are where the time goes, and they seldom change.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::Result;

use super::{Build, depfile};
use crate::cache::{self, Cache};

const STEM: &str = "includes";

#[derive(Default)]
pub struct Precompiled {
    /// Each header builds on the one before.
    pub chain: Vec<PathBuf>,
    pub read_files: BTreeSet<PathBuf>,
    /// What clang said of the headers, which it will not say again.
    pub warnings: String,
}

impl Precompiled {
    /// Forgets the headers, here and in the cache.
    pub fn discard(&mut self) {
        std::mem::take(self).chain.iter().for_each(|header| cache::discard(header));
    }
}

impl Build<'_> {
    /// Precompiles `layers` of text, or finds them done. It stops at one that fails, which the ordinary compilation
    /// then reports in its place.
    pub(super) fn precompile(&self, flags: &[String], layers: &[&str]) -> Result<Precompiled> {
        let search_dirs: BTreeSet<PathBuf> =
            self.options.include_dirs.iter().map(path::absolute).collect::<Result<_, _>>()?;
        let mut done = Precompiled::default();
        for text in layers.iter().filter(|text| !text.is_empty()) {
            let base = done.chain.last();
            let key = (cache::stamp(&self.clang), &self.gcc_flag, flags, &search_dirs, text, base);
            let Some(entry) = Cache::Headers.entry(key) else { break };
            let [source, header, dependencies, warnings] =
                ["h", "pch", "d", "log"].map(|extension| entry.directory.join(STEM).with_extension(extension));
            // A base that was built again leaves this layer stale.
            let text = format!("{text}// {:?}\n", base.map(|base| cache::stamp(base)));
            let same_base = fs::read_to_string(&source).is_ok_and(|old| old == text);
            let files = match entry.current(&header).filter(|_| same_base) {
                Some(files) => files,
                None => {
                    cache::discard(&header);
                    let mut clang = self.clang();
                    clang.args(flags).args(["-S", "-Xclang", "-emit-pch", "-fpch-instantiate-templates", "-MD", "-MF"]);
                    clang.arg(&dependencies).args(base.iter().flat_map(|base| [Path::new("-include-pch"), base]));
                    clang.arg(&source).arg("-o").arg(&header);
                    // A full disk is no reason to fail the build.
                    let Ok(()) = fs::write(&source, text) else { break };
                    let outcome = self.capture(&mut clang)?;
                    if outcome.failed || fs::write(&warnings, outcome.messages).is_err() {
                        break;
                    }
                    let files = depfile::read(&dependencies)?.into_iter().filter(|file| !is_cached(file));
                    let files: BTreeSet<PathBuf> = files.map(path::absolute).collect::<Result<_, _>>()?;
                    entry.commit(&header, files.clone(), search_dirs.clone());
                    files
                }
            };
            done.chain.push(header);
            done.read_files.extend(files);
            done.warnings += &fs::read_to_string(warnings).unwrap_or_default();
        }
        Ok(done)
    }
}

/// Whether a dependency is one of the cache's own files.
pub fn is_cached(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem == STEM)
        && Cache::Headers.directory().is_some_and(|it| file.starts_with(it))
}
