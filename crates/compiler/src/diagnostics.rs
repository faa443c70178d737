//! Problems in users' code, gathered so that one build shows them all.

use std::collections::BTreeSet;
use std::fmt;

use anywarp_llvm::{SourceLine, Value};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub line: Option<SourceLine>,
    pub message: String,
}

/// Errors in source order. A line that is inlined or instantiated many times is reported once.
#[derive(Debug, Default)]
pub struct Diagnostics(BTreeSet<Diagnostic>);

impl Diagnostics {
    /// Reports a problem at an instruction, a function or a global.
    pub fn error(&mut self, at: Value<'_>, message: impl Into<String>) {
        self.error_at(at.source_line().or_else(|| at.block()?.function().source_line()), message);
    }

    pub fn error_at(&mut self, line: Option<SourceLine>, message: impl Into<String>) {
        self.0.insert(Diagnostic { line, message: message.into() });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_result(self) -> Result<(), Self> {
        if self.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Diagnostic { line, message } in &self.0 {
            match line {
                Some(line) => writeln!(formatter, "{line}: error: {message}")?,
                None => writeln!(formatter, "error: {message}")?,
            }
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostics {}
