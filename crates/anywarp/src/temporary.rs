//! Temporary directories that also go when the process is interrupted.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::{fs, mem, ptr, thread};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub struct Temporary(TempDir);

impl Temporary {
    pub fn new() -> Result<Self> {
        static WATCH: Once = Once::new();
        WATCH.call_once(watch);
        let mut live = LIVE.lock().expect("no holder panics");
        let directory = TempDir::with_prefix("anywarp-").context("cannot create a temporary directory")?;
        live.push(directory.path().into());
        Ok(Self(directory))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // After a signal this waits for the end, so that the process dies of the signal and not of its tools' deaths.
        let mut live = LIVE.lock().expect("no holder panics");
        _ = fs::remove_dir_all(self.path());
        live.retain(|path| path != self.path());
    }
}

fn watch() {
    // Without the thread, an interrupted build only leaves its directory behind.
    let Ok(mut signals) = Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&it| !is_ignored(it))) else {
        return;
    };
    thread::spawn(move || {
        for signal in signals.forever() {
            let live = LIVE.lock().expect("no holder panics");
            live.iter().for_each(|path| _ = fs::remove_dir_all(path));
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

/// As under `nohup`, or in a script's background job.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all-zero is a valid `sigaction`, and this only reads the setting.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
