//! Caches, compiles and builds, on a machine where things go wrong.

use crate::Project;

/// A project with `a.out` built, and scripts that have a cache and a temporary directory of their own.
struct Built(Project);

impl Built {
    fn new() -> Self {
        let project = Project::new("single");
        project.prints("nvcc answer.cu; mkdir tmp");
        Self(project)
    }

    /// Standard error joins standard output. `await CONDITION` waits until that holds, and `helper TEXT` makes the
    /// compile helper a script.
    #[track_caller]
    fn prints(&self, script: &str) -> String {
        self.0.prints(&format!(
            r#"export ANYWARP_CACHE_DIR=cache TMPDIR=$PWD/tmp ANYWARP_NO_HEADER_CACHE=1; exec 2>&1
            await() {{ until eval "$1" 2>/dev/null; do sleep 0.05; done; }}
            is_gone() {{ ! grep -qs ') [^Z]' /proc/$1/stat; }}
            helper() {{ printf '#!/bin/sh\n%s\n' "$1" > helper; chmod +x helper; export ANYWARP_COMPILE=helper; }}
            {script}"#
        ))
    }

    #[track_caller]
    fn says(&self, script: &str, parts: &[&str]) {
        let printed = self.prints(script);
        assert!(parts.iter().all(|part| printed.contains(part)), "{parts:?} are not all in:\n{printed}");
    }

    /// The start of a command that writes half of any kernel to the cache, and then does `action` in C.
    fn failing_writes(&self, action: &str) -> &'static str {
        let source = format!(
            r#"#include <errno.h>\n#include <signal.h>\n#include <string.h>\n#include <sys/stat.h>
            #include <sys/syscall.h>\n#include <unistd.h>
            ssize_t write(int file, const void *bytes, size_t size) {{
                struct stat status;
                int is_kernel = size > 4 && !memcmp(bytes, "\\177ELF", 4) && !fstat(file, &status) && status.st_nlink;
                if (!is_kernel) return syscall(SYS_write, file, bytes, size);
                syscall(SYS_write, file, bytes, size / 2);
                {action};
                return -1;
            }}"#
        );
        self.prints(&format!("printf '{source}' | gcc -shared -fPIC -x c - -o failing.so"));
        "LD_PRELOAD=./failing.so"
    }
}

#[test]
fn thirty_two_processes_start_on_an_empty_cache() {
    let script = "for i in $(seq 32); do ./a.out & done; wait; ls cache/kernels | wc -l";
    assert_eq!(Built::new().prints(script), "42\n".repeat(32) + "1\n");
}

#[test]
fn a_kill_in_the_middle_of_a_write_leaves_only_what_clear_removes() {
    let built = Built::new();
    let killed = built.failing_writes("raise(SIGKILL)");
    let script = format!(
        "({killed} ./a.out || true) 2>/dev/null; ls cache/kernels | wc -l; ./a.out
         anywarp cache clear > /dev/null; ls -A cache/kernels tmp | wc -w; ./a.out"
    );
    // `ls` names its two directories.
    assert_eq!(built.prints(&script), "1\n42\n2\n42\n");
}

#[test]
fn a_full_disk_only_costs_time() {
    let built = Built::new();
    let full = built.failing_writes("errno = ENOSPC");
    built.says(&format!("{full} ./a.out; echo left $(ls -A cache/kernels)."), &["No space left", "42\n", "left .\n"]);
}

#[test]
fn a_home_that_is_missing_or_cannot_be_written_only_costs_time() {
    let built = Built::new();
    for home in ["/proc/absent", "/proc"] {
        let script = format!("unset ANYWARP_CACHE_DIR XDG_CACHE_HOME; HOME={home} anywarp run answer.cu");
        built.says(&script, &["cannot use the cache (/proc/", "42\n"]);
    }
}

#[test]
fn a_cache_is_private_and_one_that_others_can_write_to_is_not_used() {
    let built = Built::new();
    assert_eq!(built.prints("umask 0; anywarp run answer.cu; find cache -maxdepth 2 -perm /077"), "42\n");
    for open in ["cache", "cache/kernels cache/programs"] {
        let script = format!("chmod o+w {open}; ANYWARP_TRACE=compiles anywarp run -v answer.cu; chmod o-w {open}");
        built.says(&script, &["other users can write to it", "#$ ", "] compiled answer", "42\n"]);
    }
}

#[test]
fn the_caches_stay_within_their_limit() {
    let script = r"./a.out; bytes=$(cat cache/kernels/* | wc -c)
        export ANYWARP_CACHE_LIMIT=$((bytes * 5 / 2))e-6
        for extra in 1 2 3 4; do anywarp run -DEXTRA=$extra answer.cu; done
        ls cache/programs | wc -l; ls cache/kernels | wc -l";
    assert_eq!(Built::new().prints(script), "42\n43\n44\n45\n46\n1\n2\n");
}

#[test]
fn a_damaged_program_in_the_cache_is_built_again() {
    let script = "anywarp run answer.cu; truncate -s 999 cache/programs/*/bin/answer; anywarp run answer.cu";
    assert_eq!(Built::new().prints(script), "42\n42\n");
}

#[test]
fn a_compile_that_crashes_or_hangs_fails_its_launch_and_leaves_nothing() {
    let built = Built::new();
    built
        .says("helper 'echo dying >&2; kill -SEGV $$'; ./a.out", &["cannot compile kernel answer", "SIGSEGV", "dying"]);
    built.says("helper 'exit 127'; ./a.out", &["apt-get install libllvm22"]);
    let script = "helper 'sleep 600 & echo $! > pid; wait'; ANYWARP_COMPILE_SECONDS=1 ./a.out
        await 'is_gone $(cat pid)'; echo left $(ls -A tmp).";
    built.says(script, &["cannot compile kernel answer", "stopped after 1s", "left .\n"]);
}

#[test]
fn a_compile_ends_with_its_program() {
    // This linker reads its object and never answers.
    let script = r#"printf '#!/bin/sh\necho $PPID > helper; echo $$ > linker; cat > /dev/null; exec sleep 600\n' > ld.lld
        chmod +x ld.lld; ANYWARP_LINKER=ld.lld ./a.out & await 'test -s linker'
        kill -KILL $!; await 'is_gone $(cat helper)'; kill $(cat linker); echo left $(ls -A tmp)."#;
    Built::new().says(script, &["left .\n"]);
}

#[test]
fn an_interrupted_build_leaves_nothing() {
    let built = Built::new();
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let script = format!(
            "helper 'echo $$ > pid; exec sleep 600'; rm -f pid; env --default-signal anywarp run answer.cu > /dev/null &
             await 'test -s pid'; kill -{signal} $!; wait $! 2> /dev/null || echo $?; kill $(cat pid); ls -A tmp"
        );
        assert_eq!(built.prints(&script), format!("{status}\n"));
    }
}

#[test]
fn an_image_that_is_newer_or_damaged_is_refused_by_name() {
    let built = Built::new();
    for (offset, message) in [(8, "format version 122"), (100, "the image is damaged")] {
        let script = format!(
            r"start=$(grep -obUaP 'anywarp\x00\x01\x00\x00\x00' a.out | cut -d: -f1); cp a.out changed
            printf z | dd of=changed bs=1 seek=$((start + {offset})) conv=notrunc status=none
            ./changed; ! anywarp inspect changed"
        );
        assert!(built.prints(&script).matches(message).count() >= 2, "{message}");
    }
}

#[test]
fn awkward_paths_stay_paths() {
    let script = r#"odd='-dé "q" '\''s $(touch hit) `touch hit`;#'; mkdir -- "$odd" "$odd/tmp"; cp answer.h "./$odd"
        cp answer.cu "./$odd/$odd.cu"; export TMPDIR="$PWD/$odd/tmp" ANYWARP_CACHE_DIR="$PWD/$odd/cache"
        unset ANYWARP_NO_HEADER_CACHE; eval "$(XDG_DATA_HOME="$PWD/$odd" anywarp env)"; test "${CUDA_HOME#"$PWD/$odd/"}" != "$CUDA_HOME"
        anywarp run "./$odd/$odd.cu"; cd "./$odd"; nvcc -MD -c "./$odd.cu"; nvcc "./$odd.o" -o "$odd"; "./$odd"
        nvcc -lib "./$odd.o" -o "$odd.a"; test -s "./$odd.a"; find .. -name hit"#;
    assert_eq!(Built::new().prints(script), "42\n42\n");
}

#[test]
fn response_files_past_their_limits_are_refused() {
    let built = Built::new();
    built.says("! nvcc @/dev/zero", &["limit of 16 MiB"]);
    built.says("echo @self > self; ! nvcc @self", &["nest more than 16 deep"]);
    let doubling = "touch 15; for i in $(seq 0 14); do yes @$((i + 1)) | head -9 > $i; done; ! nvcc @0";
    built.says(doubling, &["1000 files"]);
}
