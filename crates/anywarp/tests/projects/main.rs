//! Builds small projects the ways that users' build files do.

mod installing;
mod opencl;
#[path = "../support/mod.rs"]
mod support;
mod survival;
mod sycl;

use std::fs;
use std::path::Path;

use support::{ANYWARP, Finished, command, finish, repository};
use tempfile::TempDir;

/// A copy of a directory under `tests/projects/`, at a path with a space in it.
struct Project(TempDir);

impl Project {
    fn new(name: &str) -> Self {
        let project = Self(TempDir::with_prefix("a project ").unwrap());
        for entry in fs::read_dir(repository().join("tests/projects").join(name)).unwrap().flatten() {
            fs::copy(entry.path(), project.0.path().join(entry.file_name())).unwrap();
        }
        project
    }

    /// Runs a script as a user who has called `anywarp env`.
    fn attempt(&self, script: &str) -> Finished {
        let script = format!("eval \"$('{ANYWARP}' env)\"\n{script}");
        let mut shell = command("sh");
        shell.env("ANYWARP_CCCL", anywarp_toolchain::Part::Cccl.find().unwrap().path);
        shell.env("XDG_DATA_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("data"));
        finish(shell.current_dir(self.0.path()).args(["-ec", &script]))
    }

    #[track_caller]
    fn prints(&self, script: &str) -> String {
        let finished = self.attempt(script);
        assert_eq!(finished.status, Some(0), "{}{}", finished.stdout, finished.stderr);
        finished.stdout
    }

    #[track_caller]
    fn complains(&self, script: &str, message: &str) {
        let finished = self.attempt(script);
        assert!(finished.status == Some(1) && finished.stderr.contains(message), "{finished:?}");
    }
}

const SEPARABLE: &str = "6 11 16 21, 4 calls, bias 9\n";

#[test]
fn separable_code_links_in_one_step() {
    assert_eq!(Project::new("separable").prints("anywarp run -rdc=true main.cu scale.cu"), SEPARABLE);
}

#[test]
fn separable_code_links_from_an_archive_and_under_gcc() {
    let project = Project::new("separable");
    project.prints("nvcc -dc main.cu scale.cu && nvcc -lib scale.o -o libscale.a");
    assert_eq!(project.prints("nvcc main.o -L. -lscale -o a && ./a"), SEPARABLE);
    project.prints("nvcc -dlink main.o libscale.a -o link.o");
    assert_eq!(project.prints("g++ main.o link.o libscale.a -lcudadevrt -lcudart_static -o b && ./b"), SEPARABLE);
    assert_eq!(project.prints("nvcc main.o link.o libscale.a -o c && ./c"), SEPARABLE);
    project.complains("g++ main.o scale.o -lcudart", "needs_device_link");
}

#[test]
fn a_call_into_another_file_needs_separable_compilation() {
    let project = Project::new("separable");
    assert!(project.prints("nvcc -MM main.cu; nvcc -E main.cu").starts_with("main.o: main.cu\n"));
    project.complains("nvcc -c main.cu", "scale(int)");
    project.complains("test -e main.o || nvcc -rdc=true main.cu", "scale(int)");
}

const LIBRARY: &str = "total 4950\n";

#[test]
fn a_shared_library_can_be_opened_again_and_again() {
    let script = "nvcc -shared -Xcompiler -fPIC total.cu -o libtotal.so && gcc open.c -ldl -o open && ./open";
    assert_eq!(Project::new("library").prints(script), LIBRARY.repeat(3));
}

#[test]
fn host_files_use_the_runtime_and_openmp() {
    let project = Project::new("library");
    assert_eq!(
        project.prints("anywarp run -Xcompiler -fopenmp -lgomp main.cpp total.cu"),
        format!("2 threads\n{LIBRARY}")
    );
    let script =
        "nvcc -c total.cu && g++ -I\"$CUDA_HOME/include\" main.cpp total.o -L\"$CUDA_HOME/lib64\" -lcudart && ./a.out";
    assert_eq!(project.prints(script), LIBRARY);
}

#[test]
fn dependency_files_name_the_projects_headers() {
    let project = Project::new("library");
    project.prints("echo '-MMD -MP -c total.cu' > flags && nvcc --options-file flags -o out.o");
    assert_eq!(project.prints("cat out.d"), "out.o: total.cu \\\n  total.h\n\ntotal.h:\n");
    assert!(project.prints("nvcc -M total.cu").contains("cuda_runtime.h"));
}

#[test]
fn cmake_builds_cuda() {
    let script = "cmake -S . -B build >&2 && cmake --build build >&2 && build/main";
    assert_eq!(Project::new("separable").prints(script), SEPARABLE);
}

#[test]
fn cmake_builds_hip_and_finds_the_toolkit() {
    let script = "cmake -S . -B build >&2 && cmake --build build >&2 && build/main";
    assert_eq!(Project::new("library").prints(script), LIBRARY);
}

#[test]
fn hipcc_takes_cpp_files_as_hip() {
    assert_eq!(Project::new("library").prints("cp total.cu k.cpp && hipcc -Wall k.cpp main.cpp && ./a.out"), LIBRARY);
}

#[test]
fn run_passes_on_arguments_and_status() {
    let finished = Project::new("single").attempt("anywarp run answer.cu -- -o 'two words'");
    assert_eq!((finished.status, finished.stdout.as_str()), (Some(2), "42 two words\n"));
}

#[test]
fn run_builds_again_only_after_a_change() {
    let project = Project::new("single");
    let run = || project.attempt("anywarp run -v -Ifirst -Isecond answer.cu");
    project.prints(
        "mkdir first second && echo '#define EXTRA 0' > second/extra.h && sed -i '1i #include <extra.h>' answer.cu",
    );
    assert_eq!(run().stdout, "42\n");
    let again = run();
    assert_eq!((again.stdout.as_str(), again.stderr.as_str()), ("42\n", ""));
    for (change, printed) in [
        ("sed -i s/40/50/ answer.h", "52\n"),
        // The next two lie behind the precompiled header.
        ("cp -p second/extra.h old && echo '#define EXTRA 1' > second/extra.h && touch -r old second/extra.h", "53\n"),
        ("echo '#define EXTRA 2' > first/extra.h", "54\n"),
    ] {
        project.prints(change);
        assert_eq!(run().stdout, printed, "after {change}");
    }
}

#[test]
fn builds_do_without_a_cache_that_is_damaged_or_cannot_be_written() {
    let project = Project::new("single");
    assert_eq!(project.prints("ANYWARP_CACHE_DIR=answer.cu/no anywarp run answer.cu"), "42\n");
    let script = "export ANYWARP_CACHE_DIR=cache; nvcc answer.cu; truncate -s 999 cache/headers/*/*.pch; nvcc answer.cu; ./a.out";
    assert_eq!(project.prints(script), "42\n");
    let cleared =
        "export ANYWARP_CACHE_DIR=cache; touch cache/headers/mine.h; anywarp cache clear >&2; ls cache/headers";
    assert_eq!(project.prints(cleared), "mine.h\n");
}

#[test]
fn a_file_saved_on_windows_builds_the_same() {
    let script = r"{ printf '\357\273\277// caf\351\n'; cat answer.cu; } | sed 's/$/\r/' > 'my $file.cu'; anywarp run 'my $file.cu'";
    assert_eq!(Project::new("single").prints(script), "42\n");
}

#[test]
fn mistakes_are_named() {
    let project = Project::new("single");
    project.complains("nvcc absent.cu", "cannot read absent.cu");
    project.complains("nvcc answer.cu -o answer.cu", "both an input and the output");
    project.complains("nvcc -c answer.cu -o answer.cu", "both an input and the output");
    project.complains("nvcc answer.cu -lcublas", "no version of this vendor library");
    project.complains("ANYWARP_CLANG=/bin/true nvcc answer.cu", "not clang 22");
    project.complains("anywarp inspect answer.h", "no device code");
    project.complains("echo 'int x = ;' >> answer.cu; nvcc answer.cu", "error: expected expression");
}

#[test]
fn cccl_takes_no_header_from_an_installed_toolkit() {
    let script = "mkdir -p kit/include/nvtx3; cd kit/include; echo 'int from_cublas;' > cublas_v2.h
        for header in cuda_fp4.h cuda_fp6.h nvtx3/nvToolsExt.h nvtx3/nvtx3.hpp; do echo '#error' > $header; done
        cd ../..; printf '#include <cublas_v2.h>\\n#include <thrust/sort.h>\\n' > both.cu
        CUDA_HOME=$PWD/kit nvcc -E both.cu -o both.ii && grep from_cublas both.ii";
    assert_eq!(Project::new("single").prints(script), "int from_cublas;\n");
}

#[test]
fn inspect_lists_and_compiles_kernels() {
    let project = Project::new("single");
    let listing = project.prints("nvcc answer.cu --save-temps && test -s answer.cu.device.bc && anywarp inspect a.out");
    assert!(listing.contains("kernel answer(int*)") && listing.contains("offset 0, size 8, align 8"), "{listing}");
    assert!(project.prints("anywarp inspect a.out --target sm_90").contains(".target sm_90"));
    assert_eq!(project.prints("anywarp inspect a.out --target cpu --emit object -o out; ls out"), "0-_Z6answerPi.so\n");
}

#[test]
fn a_newer_architecture_adds_an_image_for_nvidia_gpus() {
    let project = Project::new("architectures");
    let stored = |flags: &str, target: &str| {
        project.prints(&format!("nvcc {flags} main.cu; anywarp inspect a.out --target {target} | grep -o ' [89]01;'"))
    };
    for flags in ["-arch=sm_90", "-rdc=true -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90"] {
        assert_eq!([stored(flags, "sm_100"), stored(flags, "sm_89")], [" 901;\n", " 801;\n"]);
        assert_eq!(project.prints("ANYWARP_DEVICE=cpu ./a.out"), "801\n");
    }
    assert_eq!([stored("-arch=sm_90a", "sm_90"), stored("-arch=sm_90a", "sm_100")], [" 901;\n", " 801;\n"]);
    for fault in ["BROKEN", "WIDER"] {
        let finished = project.attempt(&format!("nvcc -arch=sm_90 -D{fault} main.cu; anywarp inspect a.out"));
        assert!(finished.stderr.contains("will run the portable code") && finished.stdout.contains("(sm_80)"));
    }
}

#[test]
fn passes_take_turns_when_make_has_no_job_to_spare() {
    let script = r#"clang=$(realpath "$(anywarp doctor --path clang)"); mkdir bin; ln -s "${clang%/bin/*}/lib" lib
        cat > bin/clang <<END
#!/bin/sh
case "\$*" in *-emit-llvm*) mkdir busy || exit 1; trap 'rmdir busy' EXIT ;; esac
'$clang' "\$@"
END
        chmod +x bin/clang; mkfifo jobs
        MAKEFLAGS='-j2 --jobserver-auth=fifo:jobs' ANYWARP_CLANG=$PWD/bin/clang nvcc answer.cu; ./a.out"#;
    assert_eq!(Project::new("single").prints(script), "42\n");
}

#[test]
fn a_failed_build_leaves_no_object_and_keeps_the_old_program() {
    let script = "nvcc answer.cu; nvcc -c answer.cu; echo 'int x = ;' >> answer.cu
        nvcc answer.cu || nvcc -c answer.cu || test -e answer.o || ./a.out";
    assert_eq!(Project::new("single").prints(script), "42\n");
}

#[test]
fn doctor_names_what_is_missing() {
    let finished = Project::new("single").attempt("anywarp doctor >&2; ANYWARP_CCCL=/ anywarp doctor --json");
    let findings: Vec<serde_json::Value> = serde_json::from_str(&finished.stdout).unwrap();
    let faults: Vec<_> = findings.iter().filter(|it| it["required"] == true && it["usable"] == false).collect();
    assert_eq!((finished.status, faults.len(), &faults[0]["part"]), (Some(1), 1, &"CCCL".into()));
}

#[test]
fn finished_code_runs_without_the_compiler() {
    let project = Project::new("single");
    let run = "export ANYWARP_CACHE_DIR=empty ANYWARP_COMPILE=/absent; ./a.out";
    assert_eq!(project.prints(&format!("nvcc --offload-arch=cpu,sm_90 answer.cu; {run}")), "42\n");
    assert!(project.attempt(&format!("nvcc answer.cu; {run}")).stderr.contains("anywarp-compile"));
}

#[test]
fn objects_of_format_version_1_link_and_run() {
    const STORED: &str = "root 2.0, total 8256, cudaSuccess\n";
    let project = Project::new("stored-1");
    for objects in ["whole.o", "finished.o", "separable-main.o separable-part.o"] {
        let printed = project.prints(&format!("anywarp cc {objects} -o app; ./app"));
        assert_eq!(printed, STORED, "{objects}");
    }
    assert_eq!(project.prints("anywarp cc finished.o -o app; ANYWARP_COMPILE=/absent ./app"), STORED);
}
