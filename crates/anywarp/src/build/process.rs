//! Runs the tools of a build, and passes on what they say.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::process::{Child, Command, Output, Stdio};
use std::{env, fmt};

use anyhow::{Context, Result, bail};

use super::advice;

/// A failure that a tool has already explained to the user.
#[derive(Debug)]
pub struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the build failed")
    }
}

impl std::error::Error for Reported {}

/// What one or more tools printed, and whether any failed.
#[derive(Default)]
#[must_use]
pub struct Outcome {
    pub messages: String,
    pub failed: bool,
}

impl Outcome {
    pub fn and(mut self, other: Self) -> Self {
        self.messages += &other.messages;
        self.failed |= other.failed;
        self
    }

    pub fn report(self) -> Result<()> {
        eprint!("{}", self.messages);
        advice::on(&self.messages).for_each(|note| eprintln!("note: {note}"));
        if self.failed { Err(Reported.into()) } else { Ok(()) }
    }

    /// Both passes read the same text, so most diagnostics come twice.
    pub fn without_repeats(self) -> Self {
        let mut seen = HashSet::new();
        let (mut messages, mut context) = (String::new(), String::new());
        let mut repeated = false;
        for line in self.messages.split_inclusive('\n') {
            if line.starts_with("In file included from") {
                context += line;
                continue;
            }
            if line.contains(" generated when compiling for ") {
                continue;
            }
            if !line.starts_with(' ') && (line.contains("error: ") || line.contains("warning: ")) {
                repeated = !seen.insert(line);
            }
            if !repeated {
                messages.extend([&context, line]);
            }
            context.clear();
        }
        Self { messages, failed: self.failed }
    }
}

pub fn capture(command: &mut Command, verbose: bool) -> Result<Outcome> {
    let program = prepare(command, verbose);
    outcome(&program, command.stdout(Stdio::inherit()).output().with_context(|| format!("cannot start {program}"))?)
}

/// Returns the program's name.
fn prepare(command: &mut Command, verbose: bool) -> String {
    // clang spends a tenth of its time on page faults and the heap's growth. Only glibc reads these.
    const TUNABLES: (&str, &str) = ("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216");
    if verbose {
        eprintln!("#$ {}", shell_line([command.get_program()].into_iter().chain(command.get_args())));
    }
    command.envs(env::var_os(TUNABLES.0).is_none().then_some(TUNABLES));
    // clang would take its directory from PWD, which may go through a symbolic link that the overlay does not.
    command.env_remove("PWD").get_program().to_string_lossy().into_owned()
}

fn outcome(program: &str, output: Output) -> Result<Outcome> {
    io::stdout().write_all(&output.stdout)?;
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.code().is_none() {
        bail!("{messages}{program} ended with {}", output.status);
    }
    Ok(Outcome { messages, failed: !output.status.success() })
}

/// A tool that is started ahead of its turn, and waits on its standard input. Loading LLVM takes as long as most steps
/// of a small build do.
pub struct Waiting {
    program: String,
    /// `None` once it has finished.
    child: Option<Child>,
    /// Input that makes it end without doing anything.
    dismissal: &'static [u8],
}

impl Waiting {
    pub fn start(command: &mut Command, verbose: bool, dismissal: &'static [u8]) -> Result<Self> {
        let program = prepare(command, verbose);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        Ok(Self { child: Some(child.with_context(|| format!("cannot start {program}"))?), program, dismissal })
    }

    pub fn send(&self, bytes: &[u8]) {
        // If it has died, its status says more than the broken pipe.
        _ = self.child.as_ref().and_then(|child| child.stdin.as_ref()).map(|mut input| input.write_all(bytes));
    }

    pub fn finish(mut self) -> Result<Outcome> {
        let child = self.child.take().expect("only this and `drop` take it");
        outcome(&self.program, child.wait_with_output()?)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.send(self.dismissal);
        _ = self.child.take().map(Child::wait_with_output);
    }
}

pub fn shell_line<'a>(words: impl IntoIterator<Item = &'a OsStr>) -> String {
    let quote = |word: &OsStr| {
        let word = word.to_string_lossy();
        let plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "+-./:=@_,".contains(c));
        if plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.into_iter().map(quote).collect::<Vec<String>>().join(" ")
}

/// Tools write to a pipe, so they must be told that a terminal is at the end of it.
pub fn colour_flag() -> Option<&'static str> {
    (io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none()).then_some("-fdiagnostics-color=always")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diagnostic_from_both_passes_shows_once() {
        let both = "In file included from a.cu:1:\nb.h:2:1: warning: odd\n    2 | x\nb.h:1:1: note: here\n";
        let host = "a.cu:9:1: error: bad\n";
        let messages = format!("{both}1 warning generated when compiling for sm_80.\n{both}{host}");
        assert_eq!(Outcome { messages, failed: true }.without_repeats().messages, format!("{both}{host}"));
    }
}
