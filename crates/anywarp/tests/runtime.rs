//! The runtime's settings, its cache and its table of calls, as a built program meets them.

mod support;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anywarp_runtime::ErrorCode;
use object::{Object, ObjectSymbol};
use support::{ANYWARP, Finished, command, finish, repository};
use tempfile::TempDir;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("launches");
    let source = repository().join("tests/projects/launches/launches.cu");
    let built = finish(command(ANYWARP).arg("cc").arg(source).arg("-o").arg(&program));
    assert_eq!(built.status, Some(0), "{}", built.stderr);
    program
});

fn run(cache: &Path, settings: &[(&str, &str)], arguments: &[&dyn AsRef<OsStr>]) -> Finished {
    let mut program = command(&*PROGRAM);
    program.env("ANYWARP_CACHE_DIR", cache).env("ANYWARP_TRACE", "compiles").env("ANYWARP_THREADS", "3");
    finish(program.envs(settings.iter().copied()).args(arguments.iter().map(|argument| argument.as_ref())))
}

/// How many variants a run that got the right answer compiled, and how many it loaded.
#[track_caller]
fn work(finished: &Finished) -> [usize; 2] {
    assert_eq!(finished.stdout, "right on 3\n", "{}", finished.stderr);
    ["] compiled fill", "] loaded fill"].map(|verb| finished.stderr.matches(verb).count())
}

const PLAIN: (&str, &str) = ("ANYWARP_SPECIALISE", "never");

#[test]
fn processes_share_a_cache_and_replace_a_damaged_entry() {
    let cache = TempDir::with_prefix("a cache ").unwrap();
    let once = || work(&run(cache.path(), &[PLAIN], &[&"once"]));
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(once))));
    assert_eq!(once(), [0, 1]);
    let entries: Vec<PathBuf> =
        fs::read_dir(cache.path().join("kernels")).unwrap().map(|it| it.unwrap().path()).collect();
    assert_eq!(entries.len(), 1);
    fs::write(&entries[0], &fs::read(&entries[0]).unwrap()[..1000]).unwrap();
    assert_eq!([once(), once()], [[1, 0], [0, 1]]);
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let finished = run(&PROGRAM.join("under a file"), &[PLAIN], &[&"once"]);
    assert_eq!(work(&finished), [1, 0]);
    assert!(finished.stderr.contains("compile on every run"), "{}", finished.stderr);
}

#[test]
fn many_block_shapes_compile_a_bounded_number_of_variants() {
    let cache = TempDir::new().unwrap();
    // Six shapes of their own, and the shared variants for even rows and for any.
    assert_eq!(work(&run(cache.path(), &[PLAIN], &[&"shapes"])), [8, 0]);
}

#[test]
fn a_hot_kernel_is_specialised_and_the_next_run_starts_with_that() {
    let cache = TempDir::new().unwrap();
    // The base, a note of what the launches had in common, and the hot variant.
    work(&run(cache.path(), &[], &[&"until", &cache.path().join("kernels"), &"3"]));
    let warm = run(cache.path(), &[], &[&"once"]);
    assert_eq!(work(&warm)[0], 0);
    let first = warm.stderr.lines().next().unwrap_or_default();
    assert!(first.contains("grid 512x1x1, 1 known integers"), "{}", warm.stderr);

    // An argument that differs from run to run is no longer assumed, so the variant without it serves the next.
    assert_eq!(work(&run(cache.path(), &[("SLACK", "1"), ("ANYWARP_SPECIALISE", "always")], &[&"once"])), [1, 0]);
    let later = run(cache.path(), &[("SLACK", "2")], &[&"once"]);
    assert!(later.stderr.contains("grid 512x1x1, 1 disjoint pointers"), "{}", later.stderr);
}

#[test]
fn a_bad_setting_is_an_error_that_names_its_cause() {
    let cache = TempDir::new().unwrap();
    for (setting, error, message) in [
        (("ANYWARP_DEVICE", "gpu"), "cudaErrorNoDevice", "ANYWARP_DEVICE is `gpu`"),
        (("ANYWARP_DEVICE", "nvidia:99"), "cudaErrorNoDevice", "ANYWARP_DEVICE is `nvidia:99`"),
        (("ANYWARP_THREADS", "0"), "cudaErrorInitializationError", "ANYWARP_THREADS is `0`"),
        (("ANYWARP_SPECIALISE", "yes"), "cudaErrorInitializationError", "ANYWARP_SPECIALISE is `yes`"),
        (("ANYWARP_CPU", "abacus"), "cudaErrorNoKernelImageForDevice", "abacus"),
        (("ANYWARP_COMPILE", "/nowhere"), "cudaErrorJitCompilerNotFound", "/nowhere"),
        (("ANYWARP_COMPILE", "/bin/false"), "cudaErrorNoKernelImageForDevice", "cannot compile kernel fill"),
    ] {
        let finished = run(cache.path(), &[setting], &[&"once"]);
        assert!(finished.stdout.starts_with(error) && finished.stderr.contains(message), "{setting:?}: {finished:?}");
    }
}

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

#[test]
fn the_header_and_the_library_agree_on_error_codes() {
    let header = read("include/anywarp/api/errors.h");
    let list = &header[header.find('{').unwrap() + 1..header.find('}').unwrap()];
    for (name, value) in list.split(',').map(|entry| entry.trim().split_once(" = ").unwrap()) {
        assert_eq!(ErrorCode(value.parse().unwrap()).name().to_str(), Ok(name));
    }
}

#[test]
fn the_table_of_calls_is_true() {
    let manual = read("docs/runtime.md");
    let calls =
        |text: &str| -> BTreeSet<String> { text.split('`').skip(1).step_by(2).map(|it| format!("cuda{it}")).collect() };
    let table = manual.split_once("| Group | Calls |").unwrap().1;
    let (listed, unsupported) = (calls(table), calls(table.split_once("**Not supported**").unwrap().1));

    let headers = read("include/cuda_runtime_api.h") + &read("include/cuda_profiler_api.h");
    let heads =
        headers.lines().filter(|line| !line.starts_with([' ', '#', '/'])).filter_map(|line| line.split_once('('));
    let names = heads.filter_map(|(head, _)| head.rsplit([' ', '*']).next()).filter(|name| name.starts_with("cuda"));
    let declared: BTreeSet<String> = names.filter(|name| !name.ends_with("_ptsz")).map(String::from).collect();
    assert_eq!(listed.symmetric_difference(&declared).collect::<Vec<_>>(), [""; 0]);

    let library = fs::read(Path::new(ANYWARP).with_file_name("libanywarp.so")).unwrap();
    let library = object::File::parse(&*library).unwrap();
    let exported: BTreeSet<&str> =
        library.dynamic_symbols().filter(|it| it.is_definition()).flat_map(|it| it.name()).collect();
    let twins = headers
        .split("__ANYWARP_STREAM(cuda")
        .skip(1)
        .map(|rest| format!("cuda{}_ptsz", rest.split(')').next().unwrap()));
    let missing: Vec<String> =
        declared.iter().cloned().chain(twins).filter(|name| !exported.contains(&**name)).collect();
    assert_eq!(missing, [""; 0]);

    // Null arguments are no reason for any call to crash, or for a supported one to say that it is not.
    let returns_code = |name: &&String| headers.contains(&format!("cudaError_t {name}("));
    let probes = declared.iter().filter(returns_code).map(|name| {
        format!(
            "{{ extern int {name}(); if ({name}({}) == 801) puts(\"{name}\"); cudaGetLastError(); }}\n",
            ["0L"; 12].join(",")
        )
    });
    let source =
        format!("#include <stdio.h>\nint cudaGetLastError();\nint main() {{\n{}}}\n", probes.collect::<String>());
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("calls.c"), source).unwrap();
    let probed = finish(command(ANYWARP).current_dir(&directory).args(["run", "-Xcompiler=-std=c11", "calls.c"]));
    assert_eq!(probed.status, Some(0), "{}", probed.stderr);
    assert_eq!(probed.stdout.lines().map(String::from).collect::<BTreeSet<_>>(), unsupported);
    assert!(unsupported.iter().all(|name| probed.stderr.contains(&format!("{name}: "))), "{}", probed.stderr);
}
