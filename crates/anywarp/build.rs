//! `cargo install` copies executables and nothing else, so the one that it builds carries a whole installed tree.
//!
//! It is told from a build in the source tree by `.cargo/config.toml`, which `cargo install --git` does not read.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

const IN_SOURCE_TREE: &str = "ANYWARP_IN_SOURCE_TREE";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(bundled)");
    println!("cargo::rerun-if-env-changed={IN_SOURCE_TREE}");
    if env::var_os(IN_SOURCE_TREE).is_some() {
        return;
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut make = Command::new("make");
    make.current_dir(&root).args(["bundle", "SET_UP=--check"]).env("CARGO_TARGET_DIR", out.join("target"));
    let made = make.env("BUNDLE", out.join("bundle.tar.gz")).stdout(io::stderr()).status();
    assert!(made.expect("building anywarp needs `make`").success(), "anywarp could not be built");
    ["crates", "include"].iter().for_each(|part| println!("cargo::rerun-if-changed={}", root.join(part).display()));
    println!("cargo::rustc-cfg=bundled");
}
