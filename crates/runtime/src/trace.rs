//! What the runtime says on standard error: errors always, and more under `ANYWARP_TRACE`.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use cpp_demangle::{DemangleOptions, Symbol};

use crate::{settings, system};

#[derive(Clone, Copy)]
pub enum Topic {
    Calls = 1,
    Launches = 2,
    Compiles = 4,
    Remarks = 8,
}

struct Trace {
    topics: u8,
    start: Instant,
}

static TRACE: LazyLock<Trace> = LazyLock::new(|| {
    let setting = settings::variable("ANYWARP_TRACE").unwrap_or_default();
    let topics = setting.split_terminator(',').map(|word| match word.trim() {
        "0" | "off" => 0,
        "calls" => Topic::Calls as u8,
        "launches" => Topic::Launches as u8,
        "compiles" => Topic::Compiles as u8,
        "remarks" => Topic::Compiles as u8 | Topic::Remarks as u8,
        "all" => u8::MAX,
        _ => !(Topic::Remarks as u8),
    });
    Trace { topics: topics.fold(0, |all, topic| all | topic), start: Instant::now() }
});

#[inline]
pub fn is_on(topic: Topic) -> bool {
    TRACE.topics & topic as u8 != 0
}

#[inline]
pub fn line(topic: Topic, text: impl FnOnce() -> String) {
    if is_on(topic) {
        report(format_args!("[{:9.3} ms] {}", TRACE.start.elapsed().as_secs_f64() * 1000.0, text()));
    }
}

/// One write for each line, so that lines from several threads do not mix.
pub fn report(text: fmt::Arguments<'_>) {
    // With standard error closed, there is nobody to tell.
    _ = io::stderr().write_all(format!("anywarp: {text}\n").as_bytes());
}

/// Tells someone at a terminal what is taking so long, unless it is dropped first.
pub struct Notice {
    _pending: Option<mpsc::Sender<()>>,
}

impl Notice {
    pub fn if_slow(text: impl FnOnce() -> String) -> Self {
        const PATIENCE: Duration = Duration::from_millis(1500);
        let pending = io::stderr().is_terminal().then(|| {
            let ((pending, dropped), text) = (mpsc::channel(), text());
            // Without the thread there is only silence.
            _ = system::spawn("anywarp-notice", move || {
                if dropped.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
                    report(format_args!("{text}"));
                }
            });
            pending
        });
        Self { _pending: pending }
    }
}

/// Shows a mangled name as source would, without template arguments where they make it too long to read.
pub struct KernelName<'a>(pub &'a str);

impl fmt::Display for KernelName<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = DemangleOptions::new().no_params().no_return_type().recursion_limit(512);
        let mangled = self.0.rsplit_once("__intern__").map_or(self.0, |parts| parts.0);
        let symbol = mangled.starts_with("_Z").then(|| Symbol::new(mangled).ok()).flatten();
        let name = symbol.and_then(|symbol| symbol.demangle_with_options(&options).ok());
        let name = name.as_deref().unwrap_or(self.0);
        let name = anywarp_image::sycl::kernel_name(name).unwrap_or(name);
        match name.split_once('<') {
            Some((template, _)) if name.len() > 100 => write!(formatter, "{template}<...>"),
            _ => formatter.write_str(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernel_names_read_as_in_source() {
        assert_eq!(KernelName("_Z5scaleIfEvPT_").to_string(), "scale<float>");
        assert_eq!(KernelName("f").to_string(), "f");
        assert_eq!(KernelName(&format!("_Z4sortI120{}Evv", "x".repeat(120))).to_string(), "sort<...>");
    }
}
