//! The rewrite: a token pass over a source file and the project's headers, which clang sees through a VFS overlay.

mod includes;
mod lexer;
mod repairs;
mod rules;
mod sycl;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{self, Component, Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use self::repairs::{Place, Remedy, Site};
use self::rules::Edit;
use crate::options::{Language, Options, Source};

/// A source file and the project's headers that it may include.
#[derive(Clone, Default)]
pub struct Rewrite {
    /// Each file with an edit, by absolute path.
    files: BTreeMap<PathBuf, File>,
    /// The `#include <...>` lines that the compiler meets before anything else, which may be precompiled.
    pub leading_includes: String,
    /// The code holds the time of its compilation.
    pub reads_clock: bool,
    /// The code may include our copy of Thrust, CUB or libcu++.
    pub uses_cccl: bool,
    /// The code may differ from one GPU architecture to the next.
    pub asks_architecture: bool,
    /// The code includes `sycl.hpp` somewhere, and would mean the same with that header first.
    pub may_start_with_sycl_header: bool,
}

#[derive(Clone, Default)]
struct File {
    text: Vec<u8>,
    edits: Vec<Edit>,
    /// Removes the file's share of the leading includes.
    precompiled: Vec<Edit>,
}

/// How a file was reached from the main file.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Main,
    Quoted,
    /// Through at least one `#include <...>`.
    Library,
}

const CCCL_DIRECTORIES: [&str; 4] = ["thrust", "cub", "cuda", "hipcub"];
const SYCL_HEADERS: [&str; 3] = ["sycl/sycl.hpp", "CL/sycl.hpp", "sycl.hpp"];

impl Rewrite {
    pub fn scan(Source { path: source, language }: &Source, options: &Options) -> Result<Self> {
        let mut rewrite = Self::default();
        let forced = options.forced_includes.iter().filter_map(|name| resolve(name, Some(Path::new("")), options));
        let mut pending: Vec<(PathBuf, Reach)> = forced.map(|path| (path, Reach::Library)).collect();
        pending.push((source.into(), Reach::Main));
        let mut seen = HashSet::new();
        let mut precompilable = options.forced_includes.is_empty();
        let (mut includes_sycl, mut configures_libraries) = (false, false);
        while let Some((path, reach)) = pending.pop() {
            if !seen.insert(normalised(&path)?) {
                continue;
            }
            let text = match fs::read(&path) {
                Ok(text) => text,
                Err(error) if reach == Reach::Main => Err(error).context(format!("cannot read {}", path.display()))?,
                // If it is really included, clang will say what is wrong with it.
                Err(_) => continue,
            };
            let tokens = lexer::tokenise(&text);
            for include in includes::all(&text, &tokens) {
                let reach = if include.angled || reach == Reach::Library { Reach::Library } else { Reach::Quoted };
                match resolve(include.name, path.parent().filter(|_| !include.angled), options) {
                    Some(header) => pending.push((header, reach)),
                    None if SYCL_HEADERS.iter().any(|it| include.name == Path::new(it)) => includes_sycl = true,
                    None => rewrite.uses_cccl |= CCCL_DIRECTORIES.iter().any(|it| include.name.starts_with(it)),
                }
            }
            let mentions = |name: &str| tokens.iter().any(|token| token.is(name));
            rewrite.reads_clock |= ["__DATE__", "__TIME__", "__TIMESTAMP__"].into_iter().any(mentions);
            rewrite.asks_architecture |= rewrite.uses_cccl || tokens.iter().any(asks_architecture);
            configures_libraries |= sycl::configures_libraries(&tokens);
            let mut edits =
                if *language == Language::Sycl { sycl::attributes(&tokens) } else { rules::nvcc_habits(&tokens) };
            // A header that knows about clang is better served by its clang branch.
            if reach == Reach::Main || (reach == Reach::Quoted && !mentions("__clang__")) {
                edits.extend(rules::compiler_macros(&tokens));
            }
            // Headers are precompiled as they are, and clang forgets which device variables their host code names.
            precompilable &= reach != Reach::Library || (edits.is_empty() && !may_have_device_variables(&tokens));
            if !edits.is_empty() {
                rewrite.file(&path, &text)?.edits = edits;
            }
        }
        rewrite.may_start_with_sycl_header = includes_sycl && !configures_libraries;
        // `sycl.hpp` holds the C++ library, so a layer on top of it would cost more than it saves.
        if precompilable && !(*language == Language::Sycl && rewrite.may_start_with_sycl_header) {
            rewrite.take_leading_includes(source, options)?;
        }
        Ok(rewrite)
    }

    fn file(&mut self, path: &Path, text: &[u8]) -> Result<&mut File> {
        Ok(self.files.entry(normalised(path)?).or_insert_with(|| File { text: text.into(), ..File::default() }))
    }

    /// Many projects keep their includes in a header of their own, so this follows the first such header down.
    fn take_leading_includes(&mut self, source: &Path, options: &Options) -> Result<()> {
        let (mut next, mut seen) = (Some(source.to_owned()), HashSet::new());
        let mut closers = String::new();
        while let Some(path) = next.take() {
            let Ok(text) = fs::read(&path) else { break };
            let tokens = lexer::tokenise(&text);
            let (condition, body) = match includes::guarded(&tokens) {
                _ if seen.is_empty() => ("#if 1".into(), tokens.as_slice()),
                Some(guarded) if !seen.contains(&normalised(&path)?) => guarded,
                _ => break,
            };
            seen.insert(normalised(&path)?);
            let (angled, quoted) = includes::leading(&text, body);
            self.leading_includes += &format!("{condition}\n");
            closers += "#endif\n";
            for include in angled {
                self.leading_includes += &format!("#include <{}>\n", include.name.display());
                self.file(&path, &text)?.precompiled.push(Edit::replacing(include.tokens, ""));
            }
            next = quoted.and_then(|include| resolve(include.name, path.parent(), options));
        }
        let has_any = self.leading_includes.contains("#include");
        self.leading_includes = if has_any { self.leading_includes.clone() + &closers } else { String::new() };
        Ok(())
    }

    /// Adds edits for those of clang's errors that nvcc would not give. Returns whether any is new.
    pub fn repair(&mut self, messages: &str) -> Result<bool> {
        // The messages speak of the files as they were, so all edits are found before any is added.
        let first_that_helps = |remedies: Vec<Remedy>| remedies.iter().find_map(|remedy| self.try_remedy(remedy));
        let found: Vec<(PathBuf, Vec<u8>, Vec<Edit>)> =
            repairs::remedies(messages).into_iter().filter_map(first_that_helps).collect();
        for (path, text, edits) in &found {
            let file = self.file(path, text)?;
            if !edits.iter().all(|edit| file.edits.contains(edit)) {
                file.edits.extend_from_slice(edits);
            }
        }
        Ok(!found.is_empty())
    }

    /// The file that a remedy changes, its text and the edits, if they are new.
    fn try_remedy(&self, Remedy { repair, place, model }: &Remedy) -> Option<(PathBuf, Vec<u8>, Vec<Edit>)> {
        let (text, model_text) = (fs::read(&place.file).ok()?, model.as_ref().and_then(|it| fs::read(&it.file).ok()));
        let site = |text, place: &Place| Site::new(text, self.edits_of(&place.file), place);
        let model = model.as_ref().zip(model_text.as_ref()).and_then(|(place, text)| site(text, place));
        let edits = repair(&Site { model: model.map(Box::new), ..site(&text, place)? })?;
        let is_new = !edits.iter().all(|edit| self.edits_of(&place.file).contains(edit));
        is_new.then(|| (place.file.clone(), text, edits))
    }

    fn edits_of(&self, path: &Path) -> &[Edit] {
        normalised(path).ok().and_then(|path| self.files.get(&path)).map_or(&[], |file| &file.edits)
    }

    pub fn edits(&self, path: &Path) -> bool {
        !self.edits_of(path).is_empty()
    }

    /// Writes the rewritten files and the overlay that names them. `None` if clang may read every file as it is.
    pub fn write_overlay(&self, stem: &Path, without_leading_includes: bool) -> Result<Option<PathBuf>> {
        let mut roots = Vec::new();
        for (path, file) in &self.files {
            let mut edits = file.edits.clone();
            if without_leading_includes {
                edits.extend_from_slice(&file.precompiled);
            }
            if !edits.is_empty() {
                let copy = path::absolute(stem.with_added_extension(format!("rewritten{}", roots.len())))?;
                fs::write(&copy, rules::apply(&file.text, edits))?;
                roots.push(json!({ "type": "file", "name": path.to_str(), "external-contents": copy.to_str() }));
            }
        }
        if roots.is_empty() {
            return Ok(None);
        }
        let overlay = stem.with_added_extension("overlay.json");
        fs::write(&overlay, json!({ "version": 0, "use-external-names": false, "roots": roots }).to_string())?;
        Ok(Some(overlay))
    }
}

fn asks_architecture(token: &lexer::Token<'_>) -> bool {
    [&b"__CUDA_ARCH"[..], b"NV_PROVIDES_", b"NV_IS_EXACTLY_"].iter().any(|prefix| token.text.starts_with(prefix))
}

fn may_have_device_variables(tokens: &[lexer::Token<'_>]) -> bool {
    tokens.iter().enumerate().any(|(index, token)| match token.text {
        b"__constant__" | b"__managed__" => true,
        b"__device__" => {
            let mut rest = lexer::line(&tokens[index..]).iter().map(|token| token.text);
            rest.find(|text| matches!(*text, b"(" | b"operator" | b";")) == Some(b";")
        }
        // Finds those that a macro declares.
        text => text.ends_with(b"ToSymbol") || text.ends_with(b"FromSymbol") || text.ends_with(b"GetSymbolAddress"),
    })
}

fn resolve(name: &Path, beside: Option<&Path>, options: &Options) -> Option<PathBuf> {
    let directories = beside.into_iter().chain(options.include_dirs.iter().map(PathBuf::as_path));
    directories.map(|directory| directory.join(name)).find(|path| path.is_file())
}

/// The absolute path with `..` folded away by spelling, which is how clang looks a file up in an overlay.
fn normalised(path: &Path) -> Result<PathBuf> {
    let mut result = PathBuf::new();
    for component in path::absolute(path)?.components() {
        match component {
            Component::ParentDir => _ = result.pop(),
            other => result.push(other),
        }
    }
    Ok(result)
}
