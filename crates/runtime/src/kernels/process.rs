//! Runs `anywarp-compile` on one job. It needs no directory, and neither outlives the program nor holds it up for ever.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use super::cache::{Description, Entry};
use crate::system;

/// The exit status of a program whose libraries are missing.
const LOADER_FAILURE: i32 = 127;

/// The input is a file, since a pipe to a helper that has died would raise SIGPIPE in the program. The code replaces it.
pub fn compile(helper: &Path, input: &[u8], limit: Duration) -> io::Result<Entry> {
    let start = Instant::now();
    let (mut exchange, mut answer) = (system::memory_file()?, system::memory_file()?);
    exchange.write_all(input).and_then(|()| exchange.rewind())?;
    let (complaints, stderr) = UnixStream::pair()?;
    let mut child = Command::new(helper)
        .args(["kernel", "--output", "/proc/self/fd/0"])
        // What is preloaded for the program, such as a sanitiser or a profiler, is not meant for LLVM.
        .env_remove("LD_PRELOAD")
        // A Ctrl-C that the program survives must not fail its kernel, and a hung helper is killed with its linker.
        .process_group(0)
        .stdin(exchange.try_clone()?)
        .stdout(answer.try_clone()?)
        .stderr(OwnedFd::from(stderr))
        .spawn()
        .map_err(|error| io::Error::other(format!("cannot start {}: {error}", helper.display())))?;
    // A child that the program has forked meanwhile holds the socket open too.
    let complaint = read_until_ended(complaints, start + limit, || !matches!(child.try_wait(), Ok(None)));
    if complaint.is_none() {
        system::kill_group(child.id());
    }
    // A program that ignores SIGCHLD, or reaps every child, leaves no status. The answer tells instead.
    let status = child.wait().ok();
    let complaint = complaint.ok_or_else(|| {
        io::Error::other(format!(
            "anywarp-compile was stopped after {limit:?}; ANYWARP_COMPILE_SECONDS sets that limit"
        ))
    })?;
    match serde_json::from_slice(&contents(&mut answer)?) {
        Ok(compiled) if status.is_none_or(|status| status.success()) => {
            let description = Description { compiled, compile_time: start.elapsed() };
            Ok(Entry { code: contents(&mut exchange)?, description, path: None })
        }
        _ => {
            let lacks_library = status.is_some_and(|status| status.code() == Some(LOADER_FAILURE));
            let help = if lacks_library { "\nhelp: run `sudo apt-get install libllvm22 lld-22`" } else { "" };
            let status = status.map_or_else(|| "no answer".into(), |status| status.to_string());
            let complaint = String::from_utf8_lossy(&complaint);
            Err(io::Error::other(format!("anywarp-compile failed ({status})\n{}{help}", complaint.trim())))
        }
    }
}

/// `None` if the deadline came first.
fn read_until_ended(mut socket: UnixStream, deadline: Instant, mut has_ended: impl FnMut() -> bool) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    socket.set_read_timeout(Some(Duration::from_millis(200))).ok()?;
    while socket.read_to_end(&mut bytes).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) && !has_ended() {
        if Instant::now() > deadline {
            return None;
        }
    }
    Some(bytes)
}

fn contents(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
}
