fn main() {
    // The loader finds a distribution's LLVM by itself, but not one in a conda environment.
    let prefix = std::env::var("LLVM_SYS_221_PREFIX").unwrap_or_default();
    if !prefix.is_empty() && !prefix.starts_with("/usr/") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
    }
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
}
