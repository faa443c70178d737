//! Compiles one CUDA, HIP or SYCL file into an object with an embedded image.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use anyhow::Result;
use anywarp_image::embedding::without_nvidia_image;
use anywarp_runtime::trace::Notice;
use anywarp_toolchain::Part;

use super::flags::{self, Pass};
use super::precompiled::{Precompiled, is_cached};
use super::process::{Outcome, Waiting, colour_flag};
use super::{Build, Read, depfile, jobs};
use crate::options::{Language, Source};
use crate::rewrite::Rewrite;

/// How bitcode starts. Code generation gets this at once, so that it fails if the rest never comes.
const BITCODE_START: &[u8] = b"BC";

pub struct Unit<'a> {
    build: &'a Build<'a>,
    source: &'a Source,
    /// Intermediate files are named by adding extensions to this.
    stem: PathBuf,
    rewrite: Rewrite,
}

impl<'a> Unit<'a> {
    pub fn new(build: &'a Build<'a>, source: &'a Source, stem: PathBuf) -> Result<Self> {
        Ok(Self { build, source, stem, rewrite: Rewrite::scan(source, build.options)? })
    }

    /// With no `object`, stops after the checks.
    pub fn compile(&self, object: Option<&Path>) -> Result<(Outcome, Read)> {
        let (helper, generator) = (self.start_helper()?, object.map(|it| self.start_generator(it)).transpose()?);
        let (mut outcome, files) = self.parse_all(&helper)?;
        if !outcome.failed {
            helper.send(b"\n");
        }
        outcome = outcome.and(helper.finish()?);
        if let Some(generator) = generator.filter(|_| !outcome.failed) {
            generator.send(&fs::read(self.file("embedded.bc"))?[BITCODE_START.len()..]);
            outcome = outcome.and(generator.finish()?);
        }
        Ok((outcome, Read { files, clock: self.rewrite.reads_clock }))
    }

    /// The host pass comes first. Code that never asks about the architecture needs no NVIDIA-only image.
    fn passes(&self) -> Vec<Pass> {
        let nvidia = self.build.architectures.nvidia.filter(|it| it.is_specific || self.rewrite.asks_architecture);
        let nvidia = nvidia.filter(|_| self.source.language != Language::Sycl);
        [Pass::Host, Pass::Device].into_iter().chain(nvidia.map(Pass::Nvidia)).collect()
    }

    /// Runs the passes side by side, and releases `helper` as soon as it has the device's bitcode.
    fn parse_all(&self, helper: &Waiting) -> Result<(Outcome, BTreeSet<PathBuf>)> {
        let passes = self.passes();
        // An earlier build may have kept one.
        _ = fs::remove_file(self.file("nvidia.bc"));
        let awaited = AtomicUsize::new(passes.len() - 1);
        let results = jobs::all(&passes, |&pass| {
            let (mut outcome, files) = self.parse(pass)?;
            if outcome.failed && matches!(pass, Pass::Nvidia(_)) {
                let messages = without_nvidia_image(&self.source.path.to_string_lossy(), &outcome.messages);
                outcome = Outcome { messages, failed: false };
            }
            if pass != Pass::Host && !outcome.failed && awaited.fetch_sub(1, Ordering::AcqRel) == 1 {
                helper.send(b"\n");
            }
            anyhow::Ok((outcome, files))
        });
        let (mut outcome, mut files) = (Outcome::default(), BTreeSet::new());
        for (pass, result) in passes.iter().zip(results) {
            let (said, read) = result?;
            if !(outcome.failed && matches!(pass, Pass::Nvidia(_))) {
                outcome = outcome.and(said);
            }
            files.extend(read);
        }
        Ok((outcome.without_repeats(), files))
    }

    pub fn preprocess(&self, output: &Path) -> Result<Outcome> {
        self.build.capture(self.preprocessor(Pass::Host)?.args(["-E", "-o"]).arg(output))
    }

    /// The files that any pass includes. Nothing is compiled: build systems ask this with fewer flags.
    pub fn dependencies(&self) -> Result<(Outcome, Read)> {
        let (mut outcome, mut read) = (Outcome::default(), Read::default());
        for pass in self.passes() {
            let list = self.pass_file(pass, "d");
            let listed = self.build.capture(self.preprocessor(pass)?.args(["-M", "-MF"]).arg(&list))?;
            if !listed.failed {
                read.files.extend(depfile::read(&list)?);
            }
            if !outcome.failed && !matches!(pass, Pass::Nvidia(_)) {
                outcome = outcome.and(listed);
            }
        }
        Ok((outcome, read))
    }

    fn preprocessor(&self, pass: Pass) -> Result<Command> {
        let options = self.build.options;
        let mut clang = self.build.clang();
        clang.args(self.flags(pass)?);
        clang.arg("-include").arg(self.prelude()?).args(flags::forced_includes(options));
        if let Some(overlay) = self.rewrite.write_overlay(&self.file(pass.name()), false)? {
            clang.arg("-ivfsoverlay").arg(overlay);
        }
        clang.arg(&self.source.path);
        Ok(clang)
    }

    fn flags(&self, pass: Pass) -> Result<Vec<String>> {
        flags::parsing(self.build.options, self.build.architectures, self.source.language, self.rewrite.uses_cccl, pass)
    }

    /// What is included first, and precompiled once for all files.
    fn prelude(&self) -> Result<PathBuf> {
        Ok(Part::Headers.find()?.path.join(match self.source.language {
            Language::Sycl if self.rewrite.may_start_with_sycl_header => "sycl/sycl.hpp",
            Language::Sycl => "anywarp/sycl/prelude.h",
            _ => "anywarp/prelude.h",
        }))
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.stem.with_added_extension(extension)
    }

    fn pass_file(&self, pass: Pass, extension: &str) -> PathBuf {
        self.file(pass.name()).with_added_extension(extension)
    }

    /// Runs one of clang's passes, to unoptimised bitcode.
    fn parse(&self, pass: Pass) -> Result<(Outcome, BTreeSet<PathBuf>)> {
        let flags = self.flags(pass)?;
        let layers = [&format!("#include \"{}\"\n", self.prelude()?.display()), self.rewrite.leading_includes.as_str()];
        let cached = env::var_os("ANYWARP_NO_HEADER_CACHE").is_none();
        let notice = (pass == Pass::Host).then(|| {
            Notice::if_slow(|| {
                format!("precompiling the headers of {}, for quick rebuilds", self.source.path.display())
            })
        });
        let mut headers = if cached { self.build.precompile(&flags, &layers)? } else { Precompiled::default() };
        drop(notice);
        let mut rewrite = self.rewrite.clone();
        loop {
            let (outcome, files) = self.parse_once(pass, &flags, &rewrite, &headers.chain)?;
            // clang has the last word on whether a precompiled header still fits.
            let refused = ["precompiled", "PCH file", "AST file"].iter().any(|text| outcome.messages.contains(text));
            if outcome.failed && refused && !headers.chain.is_empty() {
                headers.discard();
            } else if outcome.failed && rewrite.repair(&outcome.messages)? {
                if headers.read_files.iter().any(|file| rewrite.edits(file)) {
                    headers = Precompiled::default();
                }
            } else {
                return Ok((
                    Outcome { messages: headers.warnings, failed: false }.and(outcome),
                    &files | &headers.read_files,
                ));
            }
        }
    }

    fn parse_once(
        &self,
        pass: Pass,
        flags: &[String],
        rewrite: &Rewrite,
        headers: &[PathBuf],
    ) -> Result<(Outcome, BTreeSet<PathBuf>)> {
        let options = self.build.options;
        let mut clang = self.build.clang();
        match headers.last() {
            Some(header) => clang.arg("-include-pch").arg(header),
            None => clang.arg("-include").arg(self.prelude()?),
        };
        clang.args(flags).args(flags::forced_includes(options)).args(colour_flag()).args([
            "-c",
            "-emit-llvm",
            "-Xclang",
            "-disable-llvm-passes",
        ]);
        if let Some(overlay) = rewrite.write_overlay(&self.file(pass.name()), headers.len() > 1)? {
            clang.arg("-ivfsoverlay").arg(overlay);
        }
        // Under separable compilation, this tells one file's static names from another's.
        clang.arg(format!("-cuid={:?}", (path::absolute(&self.source.path)?, &options.host_flags, &options.output)));
        // The agreement check reads types from the debug information. What was not asked for is stripped later.
        clang.args(["-g", "-Xclang", "-debug-info-kind=standalone"]);
        if pass == Pass::Host && self.source.language != Language::Sycl {
            // Without an image, clang would register no kernels.
            let placeholder = self.file("placeholder");
            fs::write(&placeholder, "image")?;
            clang.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang"]).arg(placeholder);
        }
        let dependencies = self.pass_file(pass, "d");
        clang.args(["-MD", "-MF"]).arg(&dependencies).arg("-o").arg(self.pass_file(pass, "bc"));
        let outcome = self.build.capture(clang.arg(&self.source.path))?;
        let mut files = if outcome.failed { BTreeSet::new() } else { depfile::read(&dependencies)? };
        files.retain(|file| !is_cached(file) && !file.starts_with(self.build.scratch()));
        Ok((outcome, files))
    }

    /// The helper makes the image, checks it, and embeds it in the host's bitcode.
    fn start_helper(&self) -> Result<Waiting> {
        let (options, nvidia) = (self.build.options, self.build.architectures.nvidia);
        let mut helper = self.build.helper("unit")?;
        helper.arg(path::absolute(&self.stem)?).arg(format!("--source={}", self.source.path.display()));
        helper.arg(format!("--architecture={}", options.architecture()));
        helper.args(nvidia.map(|it| format!("--nvidia-architecture={}", it.number)));
        let switches = [
            ("--architecture-specific", nvidia.is_some_and(|it| it.is_specific)),
            ("--device-debug", options.device_debug),
            ("--separable", options.separable),
            ("--sycl", self.source.language == Language::Sycl),
            ("--host-debug", options.host_debug()),
            ("--mismatch-is-warning", options.mismatch_is_warning),
        ];
        helper.args(switches.into_iter().filter_map(|(flag, on)| on.then_some(flag)));
        Waiting::start(&mut helper, options.verbose, b"")
    }

    fn start_generator(&self, object: &Path) -> Result<Waiting> {
        let options = self.build.options;
        let mut clang = self.build.clang();
        clang.args(flags::TOLERANT).args(flags::optimises_by_default(options).then_some("-O3"));
        clang.args(flags::for_clang(options)).args(["-Wno-pass-failed", "-c", "-x", "ir", "-", "-o"]).arg(object);
        let generator = Waiting::start(&mut clang, options.verbose, b"")?;
        generator.send(BITCODE_START);
        Ok(generator)
    }
}
