//! Reads clang's errors and their notes.

use std::path::PathBuf;

/// A place in the rewritten text. Lines and columns count from 1, and columns in bytes.
#[derive(Clone)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

pub struct Problem {
    pub place: Place,
    pub text: String,
    notes: Vec<(Place, String)>,
}

impl Problem {
    /// The places of the notes that hold `text`.
    pub fn notes(&self, text: &'static str) -> impl Iterator<Item = &Place> {
        self.notes.iter().filter(move |(_, note)| note.contains(text)).map(|(place, _)| place)
    }

    /// Where the offending code may be written: at the error, or in one of the macros that expand there.
    pub fn spellings(&self) -> impl Iterator<Item = &Place> {
        let expansions = self.notes.iter().take_while(|(_, note)| note.starts_with("expanded from macro"));
        [&self.place].into_iter().chain(expansions.map(|(place, _)| place))
    }
}

pub fn problems(messages: &str) -> Vec<Problem> {
    let (mut problems, mut follows_error) = (Vec::new(), false);
    for (place, severity, text) in messages.lines().filter_map(diagnostic) {
        match (severity, problems.last_mut()) {
            ("note", Some(Problem { notes, .. })) if follows_error => notes.push((place, text)),
            ("error", _) => problems.push(Problem { place, text, notes: Vec::new() }),
            _ => {}
        }
        follows_error = severity == "error" || (follows_error && severity == "note");
    }
    problems
}

fn diagnostic(line: &str) -> Option<(Place, &'static str, String)> {
    // Drops the escape sequences that colour it.
    let line: String = format!("m{line}").split('\u{1b}').filter_map(|piece| Some(piece.split_once('m')?.1)).collect();
    let split = |severity: &'static str| Some((severity, line.split_once(&format!(": {severity}: "))?));
    let (severity, (position, text)) = ["error", "warning", "note"].into_iter().find_map(split)?;
    let (position, column) = position.rsplit_once(':')?;
    let (file, line) = position.rsplit_once(':')?;
    Some((Place { file: file.into(), line: line.parse().ok()?, column: column.parse().ok()? }, severity, text.into()))
}
