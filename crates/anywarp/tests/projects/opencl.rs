//! What the OpenCL device says when it cannot run a kernel, and each way in which it can use a driver's memory.

use std::fs;

use crate::Project;
use crate::support::repository;

const ON_OPENCL: &str =
    concat!("export ANYWARP_DEVICE=opencl:0 TMPDIR=$PWD POCL_CACHE_DIR='", env!("CARGO_TARGET_TMPDIR"), "/pocl'");

#[test]
fn a_missing_feature_fails_only_the_kernel_that_needs_it() {
    let project = Project::new("opencl");
    let devices = project.prints(&format!("{ON_OPENCL}; anywarp devices"));
    let device = devices.lines().find_map(|line| line.strip_prefix("opencl:0 (default): ")).expect(&devices);
    let ran = project.attempt(&format!("{ON_OPENCL}; ANYWARP_OPENCL_DISABLE=doubles anywarp run needs.cu"));
    assert_eq!(ran.stdout, "cudaErrorNotSupported 0 6\ncudaSuccess 0 2\n");
    assert!(["third<double>", "cl_khr_fp64", device].iter().all(|part| ran.stderr.contains(part)), "{}", ran.stderr);
}

#[test]
fn a_failed_build_shows_the_log_and_keeps_the_source() {
    let script = format!(
        r#"{ON_OPENCL}; nvcc needs.cu
        printf '#!/bin/sh\n"%s" "$@" && echo \\#error spoilt by >> "$3"\n' "$(anywarp doctor --path compile)" > helper
        chmod +x helper; ANYWARP_CACHE_DIR=cache ANYWARP_COMPILE=helper ./a.out 2> said
        grep -q 'error.*spoilt by' said; grep -c anywarp_kernel "$(sed -n 's/^The generated source is in //p' said | head -1)""#
    );
    let failed = "cudaErrorNoKernelImageForDevice 0 6\n";
    assert_eq!(Project::new("opencl").prints(&script), failed.repeat(2) + "1\n");
}

#[test]
fn a_trap_lasts_until_a_reset() {
    let printed = Project::new("opencl").prints(&format!("{ON_OPENCL}; anywarp run faults.cu 2>&1"));
    let parts = ["Assertion `value == 1` failed", "cudaErrorAssert 710", "cudaErrorLaunchFailure 719", "cudaSuccess 0"];
    assert!(parts.iter().all(|part| printed.contains(part)), "{printed}");
}

#[test]
fn every_kind_of_memory_that_the_driver_has_gives_the_same() {
    let case = repository().join("tests/cases/runtime/managed_and_pinned.cu");
    let script = format!(
        "{ON_OPENCL}; nvcc '{}'
         for off in system-svm system-svm,usm system-svm,usm,fine-svm usm,svm; do ANYWARP_OPENCL_DISABLE=$off ./a.out; done",
        case.display()
    );
    let expected = fs::read_to_string(case.with_extension("expected")).unwrap();
    assert_eq!(Project::new("opencl").prints(&script), expected.repeat(4));
}

#[test]
fn an_absent_driver_or_a_bad_switch_is_named() {
    let project = Project::new("opencl");
    for (setting, message) in [
        ("ANYWARP_OPENCL_DISABLE=svn", "ANYWARP_OPENCL_DISABLE holds `svn`"),
        ("OCL_ICD_VENDORS=$PWD", "no OpenCL driver has a device"),
        ("ANYWARP_DEVICE=opencl:99", "such devices, numbered from 0"),
    ] {
        let printed = project.prints(&format!("{ON_OPENCL}; {setting} anywarp devices"));
        assert!(
            printed.lines().any(|line| line.starts_with("There is no default") && line.contains(message)),
            "{printed}"
        );
    }
}

#[test]
fn single_precision_math_and_printf_need_no_doubles() {
    let script = format!("{ON_OPENCL}; ANYWARP_OPENCL_DISABLE=doubles anywarp run singles.cu");
    assert_eq!(Project::new("opencl").prints(&script), "-0.4875 -1.4587e-40 0 -inf 2.5\n");
}

#[test]
fn a_fault_ends_the_threads_that_wait_and_recursion_has_a_limit() {
    let ran = Project::new("opencl").attempt(&format!("{ON_OPENCL}; anywarp run stops.cu"));
    assert_eq!(ran.stdout, "cudaErrorAssert\ncudaSuccess\ncudaErrorAssert\n");
    assert!(["Assertion `good`", "bytes of stack"].iter().all(|part| ran.stderr.contains(part)), "{}", ran.stderr);
}

#[test]
fn source_is_plain_where_the_kernel_allows() {
    let project = Project::new("opencl");
    project.prints("nvcc -c source.cu");
    let source = |kernel: &str| {
        project.prints(&format!("anywarp inspect source.o --target opencl --block 64 --kernel {kernel}"))
    };
    let tiled = source("tiled");
    assert!(tiled.contains("for (;;)") && tiled.matches("sync_block();").count() == 2, "{tiled}");
    assert!(["goto", "scratch", "IS_LOCAL"].iter().all(|word| !tiled.contains(word)), "{tiled}");
    let either = source("eitherSpace");
    assert!(either.contains("IS_LOCAL(") && !either.contains("IS_PRIVATE"), "{either}");
}

#[test]
fn a_file_name_stays_in_its_comment() {
    let script = "name=$(printf 'a\\n#error b\\\\.cu'); cp source.cu \"$name\"; nvcc -c \"$name\" -o odd.o
                  anywarp inspect odd.o --target opencl --kernel tiled | sed -n 2,3p";
    assert_eq!(Project::new("opencl").prints(script), "// a_#error b_.cu:3\n\n");
}
