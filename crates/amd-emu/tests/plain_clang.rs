//! Tests the emulator on code that plain clang compiles, so that no part of anywarp's compiler vouches for it.
//!
//! Run `cargo build` first: the tests use the library that it leaves beside `amd-emu`, and `anywarp`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use amd_emu::{ARCHITECTURES, STOPPED};
use anywarp_toolchain::Part;
use tempfile::TempDir;

const EMULATOR: &str = env!("CARGO_BIN_EXE_amd-emu");
const QUICK: [&str; 3] = ["gfx906", "gfx942", "gfx1100"];

/// Architectures and optimisation levels.
fn settings() -> Vec<(&'static str, &'static str)> {
    match std::env::var_os("ANYWARP_TEST_ALL_AMD") {
        Some(_) => ARCHITECTURES.iter().flat_map(|arch| ["-O0", "-O3"].map(|level| (arch.name, level))).collect(),
        None => QUICK.map(|arch| (arch, "-O3")).into(),
    }
}

fn built(name: &str) -> PathBuf {
    Path::new(EMULATOR).with_file_name(name)
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", text(&output));
}

fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

struct Program {
    source: PathBuf,
    directory: TempDir,
}

impl Program {
    fn new(name: &str) -> Self {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name).with_extension("hip");
        let program = Self { source, directory: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap() };
        let mut clang = program.clang(&["-xc++", "-Xclang", "-ffloat16-excess-precision=none"], "host");
        succeed(clang.arg("-xnone").arg(built("libamd_emu.so")));
        program
    }

    fn clang(&self, flags: &[&str], output: &str) -> Command {
        let mut clang = Command::new(Part::Clang.find().unwrap().path);
        clang.args(["--driver-mode=g++", "-std=c++20", "-w", "-fwrapv", "-ffp-contract=off"]).args(flags);
        clang.arg(&self.source).arg("-o").arg(self.directory.path().join(output));
        clang
    }

    fn compile_for(&self, (arch, level): (&str, &str)) {
        let alone = ["-xhip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib", level];
        succeed(self.clang(&alone, "module").arg("-mcode-object-version=5").arg(format!("--offload-arch={arch}")));
    }

    fn emulate(&self, arch: &str, command: &[&str]) -> Output {
        let mut emulator = Command::new(EMULATOR);
        emulator.current_dir(&self.directory).env("ANYWARP_CACHE_DIR", self.directory.path());
        emulator.args(["--step-limit", "5000000", arch]).args(command).output().unwrap()
    }
}

fn agrees_with_the_host(name: &str) {
    let program = Program::new(name);
    for setting in settings() {
        program.compile_for(setting);
        let output = program.emulate(setting.0, &["./host", "module"]);
        assert!(output.status.success(), "{setting:?}: {}\n{}", output.status, text(&output));
    }
}

#[test]
fn integers_agree_with_the_host() {
    agrees_with_the_host("integers");
}

#[test]
fn floats_agree_with_the_host() {
    agrees_with_the_host("floats");
}

#[test]
fn lanes_waves_and_groups_cooperate() {
    agrees_with_the_host("waves");
}

#[test]
fn faults_stop_the_program_and_fresh_state_is_poison() {
    const POISON: &str = "0xfffdfead";
    let program = Program::new("faults");
    for arch in QUICK {
        program.compile_for((arch, "-O3"));
        for (kernel, status, message) in [
            ("past_global", STOPPED, "out of bounds, at offset 32 of an allocation of 32 bytes"),
            ("before_global", STOPPED, "out of bounds, at offset -4 of an allocation of 32 bytes"),
            ("freed", STOPPED, "is out of bounds"),
            ("past_lds", STOPPED, "a write of 4 bytes at offset 32 is out of bounds of 32 bytes of LDS"),
            ("past_scratch", STOPPED, "bytes of scratch"),
            ("trap", STOPPED, "the kernel trapped"),
            ("unknown_opcode", STOPPED, "unknown opcode"),
            ("unallotted_register", STOPPED, "the kernel descriptor allots only"),
            ("fresh_global", 0, POISON),
            ("fresh_register", 0, POISON),
            ("fresh_lds", 0, POISON),
            ("fresh_scratch", 0, POISON),
        ] {
            let output = program.emulate(arch, &["./host", "module", kernel]);
            let said = text(&output);
            assert!(output.status.code() == Some(status) && said.contains(message), "{kernel} on {arch}: {said}");
        }
    }
}

#[test]
fn the_chain_that_anywarp_builds_finishes() {
    let program = Program::new("chain");
    let mut anywarp = Command::new(built("anywarp"));
    anywarp.current_dir(&program.directory).env("ANYWARP_CACHE_DIR", program.directory.path());
    succeed(anywarp.args(["cc", "-O3", "-DWHOLE_PROGRAM", "-o", "whole"]).arg(&program.source));
    for arch in QUICK {
        assert_eq!(text(&program.emulate(arch, &["./whole"])), "42\n", "{arch}");
    }
}

#[test]
fn the_chain_that_plain_clang_builds_hits_the_step_limit() {
    let program = Program::new("chain");
    for arch in QUICK {
        program.compile_for((arch, "-O3"));
        let output = program.emulate(arch, &["./host", "module"]);
        assert!(output.status.code() == Some(STOPPED) && text(&output).contains("step limit"), "{}", text(&output));
        // With the store still in the loop it ends, so the hang is the optimiser's doing.
        program.compile_for((arch, "-O0"));
        assert_eq!(text(&program.emulate(arch, &["./host", "module"])), "42\n", "{arch}");
    }
}
