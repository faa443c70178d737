//! One program under test: how it is built, and what it must do.
//!
//! A program's comments may hold these lines:
//!
//! | Line | Meaning |
//! |---|---|
//! | `// Flags: -O2 other.cu` | More arguments for `anywarp cc`, which runs in the program's directory |
//! | `// Devices: cpu cpu-ref` | Run on these alone |
//! | `// Environment: NAME=VALUE` | Run with this variable |
//! | `// Not on: amd` | Run on all but these |
//! | `// Exit status: 1` | Expect this instead of 0 |
//! | `// Allows fibers` | On `cpu`, a kernel may fall back to fibers |
//! | `// Message names: TEXT` | The messages must hold this text |
//!
//! Under `rejected/` the build must fail, and under `faults/` so must `anywarp check`. Elsewhere the program must
//! print its `.expected` file. A `.cpp` file is SYCL.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libtest_mimic::Failed;

use crate::support::{ANYWARP, Finished, command, finish};
use crate::{amd, opencl};

pub const DEVICES: [&str; 3] = ["cpu", "cpu-ref", "nvidia"];

pub struct Case {
    pub name: String,
    pub source: PathBuf,
    pub flags: Vec<String>,
    text: String,
    built: OnceLock<Finished>,
}

impl Case {
    pub fn new(name: String, source: PathBuf) -> Self {
        let text = String::from_utf8_lossy(&fs::read(&source).expect("a case can be read")).into_owned();
        let mut case = Self { name, source, flags: Vec::new(), text, built: OnceLock::new() };
        case.flags = case.lines("Flags:").flat_map(str::split_whitespace).map(String::from).collect();
        case.flags.extend(case.source.extension().is_some_and(|it| it == "cpp").then(|| "-fsycl".into()));
        case
    }

    fn lines<'a>(&'a self, label: &'a str) -> impl Iterator<Item = &'a str> {
        self.text.lines().filter_map(move |line| Some(line.strip_prefix("// ")?.strip_prefix(label)?.trim()))
    }

    pub fn devices(&self) -> Vec<&'static str> {
        let others = amd::processors(self).iter().chain(opencl::devices(self)).copied();
        DEVICES.into_iter().filter(|device| self.suits(device)).chain(others).collect()
    }

    pub fn suits(&self, kind_of_device: &str) -> bool {
        let names = |label: &str| self.lines(label).next().map(|list| list.split(' ').any(|it| it == kind_of_device));
        names("Devices:") != Some(false) && names("Not on:") != Some(true)
    }

    pub fn program(&self) -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("cases").join(&self.name)
    }

    /// Every device runs the same binary.
    fn build(&self) -> &Finished {
        self.built.get_or_init(|| {
            let program = self.program();
            fs::create_dir_all(program.with_file_name("")).expect("the target directory is writable");
            let mut compiler = command(ANYWARP);
            compiler.current_dir(self.source.with_file_name("")).arg("cc").arg(&self.source).args(&self.flags);
            finish(compiler.arg("-o").arg(program))
        })
    }

    fn built_program(&self) -> Result<PathBuf, Failed> {
        let built = self.build();
        require(built.status == Some(0), || format!("the build failed:\n{}", built.stderr))?;
        Ok(self.program())
    }

    /// Runs the program, and returns what it printed.
    pub fn run(&self, device: &str) -> Result<String, Failed> {
        let mut program = amd::command(device, &self.built_program()?);
        program.current_dir(self.program().with_file_name("")).env("ANYWARP_DEVICE", device).env("ANYWARP_TRACE", "1");
        opencl::configure(&mut program, device);
        let ran = finish(program.envs(self.lines("Environment:").filter_map(|line| line.split_once('='))));
        let expected: i32 = self.lines("Exit status:").next().map_or(Ok(0), str::parse)?;
        require(ran.status == Some(expected), || {
            format!("exit status {:?}\n{}{}", ran.status, ran.stdout, tail(&ran.stderr))
        })?;
        self.names_messages(&ran.stderr)?;
        if device == "cpu" && self.lines("Allows fibers").next().is_none() {
            let fallbacks: Vec<&str> = ran.stderr.lines().filter(|line| is_fallback(line)).collect();
            require(fallbacks.is_empty(), || format!("not vectorised:\n{}", fallbacks.join("\n")))?;
        }
        // Shows that the trace still says what the check above looks for.
        if device == "cpu-ref" && ran.stderr.contains(" launch ") {
            require(ran.stderr.lines().any(is_fallback), || "the trace does not say that fibers ran".into())?;
        }
        Ok(ran.stdout)
    }

    pub fn prints_expected(&self, device: &str) -> Result<(), Failed> {
        let expected = fs::read_to_string(self.source.with_extension("expected"))?;
        same_lines(&expected, &self.run(device)?, |a, b| a == b)
    }

    pub fn is_rejected(&self) -> Result<(), Failed> {
        self.fails_with_messages(self.build())
    }

    pub fn is_caught(&self) -> Result<(), Failed> {
        self.fails_with_messages(&finish(command(ANYWARP).args(["check", "--"]).arg(self.built_program()?)))
    }

    fn fails_with_messages(&self, finished: &Finished) -> Result<(), Failed> {
        require(self.lines("Message names:").next().is_some(), || "the case names no message".into())?;
        require(finished.status != Some(0), || format!("it succeeded\n{}", finished.stderr))?;
        // A quoted source line must not pass for the message.
        let messages =
            finished.stdout.lines().chain(finished.stderr.lines()).filter(|it| !it.contains("Message names:"));
        self.names_messages(&messages.collect::<Vec<&str>>().join("\n"))
    }

    fn names_messages(&self, messages: &str) -> Result<(), Failed> {
        self.lines("Message names:").try_for_each(|text| {
            require(messages.contains(text), || format!("`{text}` is not in:\n{}", tail(messages)))
        })
    }
}

fn is_fallback(trace_line: &str) -> bool {
    trace_line.contains(": fibers")
}

pub fn same_lines(expected: &str, printed: &str, same: impl Fn(&str, &str) -> bool) -> Result<(), Failed> {
    let [expected, printed] = [expected, printed].map(|text| text.lines().chain(["(the end)"]));
    match (1..).zip(expected.zip(printed)).find(|(_, (a, b))| !same(a, b)) {
        Some((number, (a, b))) => Err(format!("line {number} differs\nexpected: {a}\nprinted:  {b}").into()),
        None => Ok(()),
    }
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), Failed> {
    if holds { Ok(()) } else { Err(message().into()) }
}

fn tail(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    lines[lines.len().saturating_sub(40)..].join("\n")
}
