//! Each way to install gives a tree that stands alone.

use std::path::Path;

use crate::Project;
use crate::support::{ANYWARP, repository};

/// Runs a script that knows `$source` and `$build`, as a user with an empty home. `alone PROGRAM` checks that an
/// installed `anywarp` takes every part from its own tree, and runs a kernel.
fn as_new_user(script: &str) -> String {
    let script = format!(
        r#"source='{}' build='{}'
        alone() (
            unset ANYWARP_CCCL; export XDG_DATA_HOME=$PWD/home
            for part in compile runtime headers cccl libclc; do "$1" doctor --path $part | grep -qF "$PWD/"; done
            "$1" run answer.cu
        )
        {script}"#,
        repository().display(),
        Path::new(ANYWARP).with_file_name("").display()
    );
    Project::new("single").prints(&script)
}

#[test]
fn an_installed_tree_and_its_programs_can_be_moved() {
    let script = r#""$source/scripts/install" "$build" here >&2; mv here there; alone there/bin/anywarp
        there/bin/anywarp cc answer.cu -o there/bin/answer; mv there elsewhere; elsewhere/bin/answer
        cd elsewhere/share; test -s doc/anywarp/LICENSE; test -s doc/anywarp/NOTICE
        ls doc/anywarp/third-party/blake3/LICENSE* >&2
        bash -c '. bash-completion/completions/anywarp; COMP_WORDS=(anywarp insp) COMP_CWORD=1; _anywarp anywarp insp anywarp
            echo $COMPREPLY'"#;
    assert_eq!(as_new_user(script), "42\n42\ninspect\n");
}

#[test]
fn the_tarball_and_the_debian_package_stand_alone() {
    let script = r#""$source/scripts/package" "$build" a.tar.gz >&2; tar xf a.tar.gz; alone anywarp-*/bin/anywarp
        "$source/scripts/package" "$build" a.deb >&2; dpkg -x a.deb root; alone root/usr/bin/anywarp"#;
    assert_eq!(as_new_user(script), "42\n42\n");
}

#[test]
#[ignore = "it builds everything again: run `make test-install`"]
fn cargo_install_needs_no_checkout_afterwards() {
    let script = r#"git clone -q "$source" checkout; unset ANYWARP_IN_SOURCE_TREE CARGO_TARGET_DIR
        XDG_DATA_HOME=$PWD/fetched cargo install -q --locked --git "file://$PWD/checkout" --root root anywarp
        cp checkout/examples/sort.cu .; rm -rf checkout fetched; alone root/bin/anywarp
        ANYWARP_CCCL= XDG_DATA_HOME=$PWD/home root/bin/anywarp run sort.cu >&2"#;
    assert_eq!(as_new_user(script), "42\n");
}

#[test]
fn a_shipped_program_needs_only_the_runtime_library() {
    let script = r#"nvcc --offload-arch=cpu answer.cu; mkdir shipped; cp a.out "$build/libanywarp.so" shipped
        ANYWARP_CACHE_DIR=empty ANYWARP_TRACE=compiles LD_LIBRARY_PATH=shipped shipped/a.out 2> trace
        grep -c unpacked trace; ldd shipped/libanywarp.so | grep -ci llvm || true"#;
    assert_eq!(as_new_user(script), "42\n1\n0\n");
}

#[test]
fn set_up_gives_the_command_for_what_it_may_not_install() {
    let script = r#"mkdir bin; printf '#!/bin/sh\n' > bin/dpkg-query; cp bin/dpkg-query bin/micromamba; chmod +x bin/*
        ! LLVM_SYS_221_PREFIX= PATH=$PWD/bin:$PATH "$source/scripts/set-up" --check 2>&1"#;
    let said = as_new_user(script);
    assert!(said.contains("sudo apt-get install clang-22") && said.contains("conda-forge"), "{said}");
}
