//! Links objects against the runtime.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use anywarp_toolchain::Part;

use super::process::Waiting;
use super::{Build, depfile, flags};
use crate::options::Input;
use crate::vendor;

/// Vendors' libraries whose place our runtime takes.
pub const RUNTIME_ALIASES: [&str; 7] = ["cudart", "cudart_static", "cudadevrt", "culibos", "cuda", "amdhip64", "sycl"];

const READ_FILES: &str = "link.d";

impl Build<'_> {
    /// Starts the linker, which waits for [`Self::link`]. `inputs` holds no sources, and objects that may not exist yet.
    pub(super) fn start_linker(&self, inputs: &[Input], output: &Path) -> Result<Waiting> {
        let runtime = Part::Runtime.find()?.path;
        let runtime_dir = runtime.parent().context("the runtime has no directory")?;
        let mut clang = self.clang();
        clang.args(flags::TOLERANT).arg(joined("--ld-path=", Part::Linker.find()?.path));
        clang.args(flags::for_clang(self.options)).arg("-o").arg(output);
        clang.args(self.options.library_dirs.iter().map(|directory| joined("-L", directory)));
        for input in inputs {
            match input {
                Input::File(path) if !path.exists() => _ = clang.arg("-Xlinker").arg(path),
                Input::File(path) => _ = clang.arg(path),
                Input::Library(name) if RUNTIME_ALIASES.contains(&name.as_str()) => {}
                // LLVM's library serves gcc's objects too, and two in one process would each count their own threads.
                Input::Library(name) if name == "gomp" => _ = clang.arg("-fopenmp"),
                Input::Library(name) => _ = clang.arg(format!("-l{name}")),
                Input::LinkFlag(flag) => _ = clang.arg("-Xlinker").arg(flag),
                Input::Source(_) => unreachable!("sources were compiled first"),
            }
        }
        clang.arg("-Wl,@/dev/stdin");
        clang.args(vendor::library_dir().map(|directory| joined("-L", directory)));
        clang.arg(joined("-L", runtime_dir)).arg("-lanywarp");
        // A program that is moved finds the runtime beside itself, or through LD_LIBRARY_PATH.
        let mut run_paths: Vec<PathBuf> = vec![runtime_dir.into(), "$ORIGIN".into(), "$ORIGIN/../lib".into()];
        run_paths.extend(vendor::library_dir());
        if clang.get_args().any(|flag| flag == "-fopenmp") {
            run_paths.extend(Part::OpenMp.find()?.path.parent().map(PathBuf::from));
        }
        for directory in run_paths {
            clang.arg("-Xlinker").arg(joined("-rpath=", directory));
        }
        clang.args(["-pthread", "-ldl", "-Xlinker"]).arg(joined("--dependency-file=", self.scratch().join(READ_FILES)));
        Waiting::start(&mut clang, self.options.verbose, b"--version")
    }

    /// Links with one more object, if the device link made one. Returns the files that the linker read.
    pub(super) fn link(&self, linker: Waiting, device_link: Option<&Path>) -> Result<BTreeSet<PathBuf>> {
        let quoted = device_link.map(|object| shlex::bytes::try_quote(object.as_os_str().as_bytes())).transpose()?;
        linker.send(&quoted.unwrap_or_default());
        linker.finish()?.report()?;
        let (mut files, runtime) = (depfile::read(&self.scratch().join(READ_FILES))?, Part::Runtime.find()?.path);
        // A program loads the newest runtime without being linked again.
        files.retain(|file| !file.starts_with(self.scratch()) && *file != runtime && file != Path::new("/dev/stdin"));
        Ok(files)
    }

    pub(super) fn archive(&self, inputs: &[Input], output: &Path) -> Result<()> {
        // `ar` would add to an old archive.
        _ = std::fs::remove_file(output);
        let members = inputs.iter().filter_map(|input| match input {
            Input::File(path) => Some(path),
            _ => None,
        });
        self.capture(Command::new("ar").args(["qcs", "--"]).arg(output).args(members))?.report()
    }
}

fn joined(flag: &str, path: impl AsRef<Path>) -> OsString {
    [flag.as_ref(), path.as_ref().as_os_str()].into_iter().collect()
}
