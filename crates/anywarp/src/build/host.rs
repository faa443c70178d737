//! Compiles C and C++ files that hold no device code. As with nvcc, they go to the host compiler.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::process::{Outcome, colour_flag};
use super::{Build, Read, depfile, flags};
use crate::options::{Language, Options, Source};
use crate::rewrite::Rewrite;

impl Build<'_> {
    /// With no `object`, only checks the file.
    pub(super) fn compile_host(&self, source: &Source, stem: &Path, object: Option<&Path>) -> Result<(Outcome, Read)> {
        let clock = Rewrite::scan(source, self.options)?.reads_clock;
        let dependencies = stem.with_added_extension("d");
        let mut compiler = self.host_command(source)?;
        compiler.args(colour_flag()).args(["-MD", "-MF"]).arg(&dependencies);
        match object {
            Some(object) => compiler.arg("-c").arg("-o").arg(object),
            None => compiler.arg("-fsyntax-only"),
        };
        let outcome = self.capture(&mut compiler)?;
        // Plain assembly has no dependency file.
        let files = if dependencies.exists() { depfile::read(&dependencies)? } else { [source.path.clone()].into() };
        Ok((outcome, Read { files, clock }))
    }

    pub(super) fn host_command(&self, source: &Source) -> Result<Command> {
        let mut compiler = Command::new(self.options.host_compiler_path().as_ref().unwrap_or(&self.clang));
        compiler
            .args(&self.options.host_flags)
            .args(flags::system_includes()?)
            .args(flags::forced_includes(self.options));
        let is_cxx = source.language == Language::Cxx;
        let standard = self.options.standard.as_deref().filter(|standard| standard.contains("++") == is_cxx);
        compiler.args(standard.map(|standard| format!("-std={standard}")));
        let language = match source.path.extension().and_then(|extension| extension.to_str()) {
            _ if is_cxx => "c++",
            Some("s" | "S") => "none",
            _ => "c",
        };
        compiler.args(["-x", language]).arg(&source.path);
        Ok(compiler)
    }
}

/// Names the installation of gcc that the host compiler belongs to.
pub fn gcc_flag(options: &Options) -> Option<String> {
    (!options.has_host_flag("--gcc-") && !options.has_host_flag("--sysroot")).then_some(())?;
    let compiler = options.host_compiler_path().unwrap_or_else(|| "g++".into());
    let answer = Command::new(compiler).arg("-print-libgcc-file-name").output().ok()?.stdout;
    let directory = Path::new(str::from_utf8(&answer).ok()?.trim()).parent()?;
    directory.join("crtbegin.o").is_file().then(|| format!("--gcc-install-dir={}", directory.display()))
}
