//! Code for AMD GPUs, and life with a whole, broken or absent ROCm. No GPU is involved.

mod support;

use std::fs;
use std::path::Path;

use anywarp_image::amd_abi::PROCESSORS;
use anywarp_toolchain::Part;
use object::{Object, ObjectSymbol};
use tempfile::TempDir;

use support::{ANYWARP, Finished, command, finish, repository};

const PROGRAM: &str = r#"#include <cstdio>
#include <hip/hip_runtime.h>
__global__ void __launch_bounds__(96) bounded(float *data) { *data = expf(*data) + sinf(*data); }
__global__ void masked(unsigned long *data, unsigned a, unsigned b) {
  data[threadIdx.x] += (unsigned long)((a + threadIdx.x) & 0xffffff) * ((b + threadIdx.x) & 0xffffff);
}
__global__ void scopes(int *data) {
  atomicAdd(data, 1);
  atomicExch_system(data + 1, 2);
  __threadfence_block();
  data[2] = 3;
  __threadfence();
  data[3] = 4;
  __threadfence_system();
}
int main() {
  unsigned long *data;
  if (hipMallocManaged(&data, 64 * sizeof *data) != hipSuccess) return 1;
  data[0] = 5, data[1] = 0;
  masked<<<1, 2>>>(data, 0xff000002, 0x7f000003);
  bounded<<<1, 1>>>((float *)(data + 1));
  if (hipDeviceSynchronize() != hipSuccess) return 2;
  printf("%lu %.3f\n", data[0], *(float *)(data + 1));
}
"#;
const OUTPUT: &str = "11 1.000\n";

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let directory = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(directory.path().join("app.hip"), PROGRAM).unwrap();
        Self(directory)
    }

    fn attempt(&self, script: &str) -> Finished {
        let path = format!("{}:{}", Path::new(ANYWARP).with_file_name("").display(), std::env::var("PATH").unwrap());
        let mut shell = command("bash");
        shell.args(["-euo", "pipefail", "-c", script]).current_dir(&self.0).env("PATH", path);
        finish(
            shell.env("ANYWARP_CACHE_DIR", self.0.path().join("cache")).env("CASES", repository().join("tests/cases")),
        )
    }

    fn run(&self, script: &str) -> String {
        let finished = self.attempt(script);
        assert_eq!(finished.status, Some(0), "{finished:#?}");
        finished.stdout
    }
}

#[test]
fn every_processor_gets_a_valid_code_object() {
    let script = format!(
        "anywarp cc -c app.hip; for name in {}; do anywarp inspect app.o --kernel bounded --target $name --emit object \
         -o $name; done; ls */*.hsaco",
        PROCESSORS.join(" ")
    );
    assert_eq!(Project::new().run(&script).lines().count(), PROCESSORS.len());
}

#[test]
fn bounds_and_blocks_of_any_dimension_reach_the_metadata() {
    let project = Project::new();
    project.run("anywarp cc -c app.hip");
    let metadata = |flags: &str| {
        let inspect = format!("anywarp inspect app.o --kernel bounded --target gfx90a {flags}");
        project.run(&format!("{inspect} --emit object -o out; {inspect} | tr -d ' \n'"))
    };
    let unspecialised = metadata("");
    assert!(unspecialised.contains(".max_flat_workgroup_size:96.") && !unspecialised.contains(".reqd_workgroup_size"));
    for (block, sizes) in [("64", "-64-1-1."), ("8,4", "-8-4-1."), ("2,3,4", "-2-3-4.")] {
        assert!(metadata(&format!("--block {block}")).contains(&format!(".reqd_workgroup_size:{sizes}")), "{block}");
    }
}

#[test]
fn atomics_and_fences_keep_their_scopes() {
    let ir =
        Project::new().run("anywarp cc -c app.hip; anywarp inspect app.o --kernel scopes --target gfx942 --emit ir");
    let scope = |line: &str| line.split_once("syncscope(\"").map_or("system", |it| &it.1[..5]).to_owned();
    let ordered = ir.lines().filter(|line| line.contains(" atomicrmw ") || line.starts_with("  fence "));
    assert_eq!(ordered.map(scope).collect::<Vec<_>>(), ["agent", "system", "workg", "agent", "system"]);
}

#[test]
fn finished_code_runs_without_the_compiler() {
    let project = Project::new();
    project.run("anywarp cc app.hip --offload-arch=gfx906:xnack-,gfx1100 -o app");
    for processor in ["gfx906", "gfx1100"] {
        assert_eq!(project.run(&format!("ANYWARP_COMPILE=/nowhere amd-emu {processor} ./app")), OUTPUT);
    }
    assert!(project.attempt("ANYWARP_COMPILE=/nowhere amd-emu gfx942 ./app").stderr.contains("/nowhere"));
}

#[test]
fn every_merged_form_gives_the_same_answers() {
    let project = Project::new();
    project.run("anywarp cc -DLAUNCHES=1 $CASES/nvidia/merged_blocks.cu -o app");
    let expected = fs::read_to_string(repository().join("tests/cases/nvidia/merged_blocks.expected")).unwrap();
    for form in 0..8 {
        assert_eq!(project.run(&format!("ANYWARP_FORM={form} amd-emu gfx906 ./app")), expected, "form {form}");
    }
    assert!(!project.run("grep -rl _4b1x1 cache").is_empty(), "no blocks were merged");
}

/// HIP's runtime calls its own functions by name, and would get ours.
#[test]
fn nothing_exports_a_name_of_hips() {
    let project = Project::new();
    project.run("anywarp cc -O0 -Xlinker --export-dynamic $CASES/hip/stencil_stream.hip -o app");
    for file in [project.0.path().join("app"), Path::new(ANYWARP).with_file_name("libanywarp.so")] {
        let bytes = fs::read(&file).unwrap();
        let object = object::File::parse(&*bytes).unwrap();
        let names: Vec<&str> = object.dynamic_symbols().filter_map(|symbol| symbol.name().ok()).collect();
        assert!(names.contains(&"cudaMalloc"));
        let theirs = names.iter().find(|name| name.trim_start_matches('_').starts_with("hip"));
        assert_eq!(theirs, None, "in {}", file.display());
    }
}

/// A Spack module's `hipcc` with nothing behind it, and ruins where the libraries should be.
const BROKEN_SDK: &str = r#"sdk="$PWD/hip-6.2.1-abc def"; mkdir -p "$sdk"/{bin,lib,amdgcn/bitcode}
    printf '#!/bin/sh\nexit 1\n' > "$sdk/bin/hipcc"; chmod +x "$sdk/bin/hipcc"
    head -c 3000 "$(anywarp doctor --path libclc)" > "$sdk/amdgcn/bitcode/ocml.bc"
    head -c 3000 "$(anywarp doctor --path runtime)" > "$sdk/lib/libamdhip64.so.6"
    export PATH="$sdk/bin:$PATH" HIP_PATH="$sdk" ROCM_PATH="$PWD/app.hip" CUDA_HOME="$PWD/gone"
"#;

#[test]
fn a_broken_sdk_harms_nothing_that_can_do_without_it() {
    let script = "anywarp cc app.hip -o app; ./app; amd-emu gfx906 ./app; anywarp devices >&2; anywarp doctor";
    let output = Project::new().run(&format!("{BROKEN_SDK}{script}"));
    assert!(output.starts_with(&OUTPUT.repeat(2)), "{output}");
    for complaint in ["(ROCM_PATH): is a file", "(HIP_PATH): is truncated", "(HIP_PATH): is not a whole 64-bit"] {
        assert!(output.contains(complaint), "{output}");
    }
}

#[test]
fn asking_for_an_absent_gpu_is_an_error_that_names_the_cause() {
    let project = Project::new();
    project.run("anywarp cc app.hip -o app");
    for program in ["./app", "anywarp doctor >&2"] {
        let finished = project.attempt(&format!("ANYWARP_DEVICE=amd ANYWARP_HIP_RUNTIME=app.hip {program}"));
        assert_eq!((finished.status, &*finished.stdout), (Some(1), ""));
        assert!(finished.stderr.contains("app.hip (ANYWARP_HIP_RUNTIME): is not a whole"), "{finished:#?}");
    }
}

#[test]
fn an_anonymous_report_names_nobody() {
    let script =
        "export USER=marina HOSTNAME=node17.example HOME=$PWD/mh XDG_DATA_HOME=${XDG_DATA_HOME:-~/.local/share}
        export ROCM_PATH=$HOME/sdk HIP_PATH=/scratch/marina/node17 CUDA_HOME=/home/bob/cuda
        anywarp doctor --anonymize; anywarp doctor --anonymize --json";
    let report = Project::new().run(script);
    assert!(["~/sdk", "/scratch/USER/HOST", "/home/USER/cuda"].iter().all(|path| report.matches(path).count() >= 2));
    assert!(["marina", "node17", "/mh", "bob"].iter().all(|secret| !report.contains(secret)), "{report}");
}

/// `make test-rocm` installs the real library, and runs this.
#[test]
fn the_real_runtime_loads_and_finds_no_gpu() {
    if Part::HipRuntime.find().is_err() || Path::new("/dev/kfd").exists() {
        return eprintln!("skipped: this needs AMD's HIP runtime, and no AMD GPU");
    }
    let script = r#"anywarp cc app.hip -o app; export LD_LIBRARY_PATH=$(dirname "$(anywarp doctor --path hip_runtime)")
        ANYWARP_DEVICE= ./app; ANYWARP_DEVICE=amd ./app"#;
    let finished = Project::new().attempt(script);
    assert_eq!((finished.status, &*finished.stdout), (Some(1), OUTPUT));
    assert!(finished.stderr.contains("AMD's HIP runtime finds no GPU"), "{finished:#?}");
}
