//! All that lies between clang's passes over one file and its code generation.
//!
//! The process starts with the passes, so that LLVM is loaded by the time they end. A first line on standard input says
//! that the device passes are done, and a second that the host pass is. If the input ends sooner, so does the work.

use std::path::PathBuf;
use std::{io, panic, thread};

use anyhow::Result;
use anywarp_compiler::diagnostics::Diagnostics;
use anywarp_compiler::front::agreement::Interface;
use anywarp_compiler::front::{device, host};
use anywarp_image::{Image, Manifest, Target};

use crate::{read, write};

#[derive(clap::Args)]
pub struct Unit {
    /// The files are this with `.device.bc`, `.nvidia.bc` (which may be absent) and `.host.bc`, and the results are
    /// this with `.image` and `.embedded.bc`.
    stem: PathBuf,
    #[arg(long)]
    source: String,
    #[arg(long)]
    architecture: u32,
    #[arg(long)]
    nvidia_architecture: Option<u32>,
    #[arg(long)]
    architecture_specific: bool,
    /// A target whose finished code is added.
    #[arg(long)]
    finish: Vec<Target>,
    #[arg(long)]
    device_debug: bool,
    #[command(flatten)]
    options: device::Options,
    #[arg(long)]
    host_debug: bool,
    #[arg(long)]
    mismatch_is_warning: bool,
}

fn is_released() -> bool {
    io::stdin().lines().next().is_some_and(|line| line.is_ok())
}

impl Unit {
    /// Goes on after a check has failed, so that one build reports every problem.
    pub fn run(&self) -> Vec<Result<()>> {
        if !is_released() {
            return Vec::new();
        }
        let mut diagnostics = Diagnostics::default();
        thread::scope(|scope| {
            let nvidia = scope.spawn(|| self.nvidia_image());
            let manifest = self.manifest(self.architecture);
            let (image, interface) = match self.image("device.bc", manifest, &mut diagnostics) {
                Ok(made) => made,
                Err(error) => return vec![Err(error)],
            };
            let described = diagnostics.into_result().map_err(Into::into);
            let (copy, separable) = (image.clone(), interface.separable);
            let verified = scope.spawn(move || if separable { Ok(()) } else { device::verify(&Image::parse(&copy)?) });
            let nvidia = nvidia.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
            let embedded = if is_released() { self.embed(&image, &interface, nvidia) } else { Ok(()) };
            vec![described, embedded, verified.join().unwrap_or_else(|cause| panic::resume_unwind(cause))]
        })
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.stem.with_added_extension(extension)
    }

    fn manifest(&self, architecture: u32) -> Manifest {
        Manifest { source: self.source.clone(), architecture, device_debug: self.device_debug, ..Manifest::default() }
    }

    fn image(&self, input: &str, manifest: Manifest, diagnostics: &mut Diagnostics) -> Result<(Vec<u8>, Interface)> {
        let (image, interface) = device::compile(&read(&self.file(input))?, manifest, self.options, diagnostics)?;
        if interface.separable || self.finish.is_empty() || !diagnostics.is_empty() {
            return Ok((image, interface));
        }
        Ok((device::add_finished_code(&Image::parse(&image)?, &self.finish)?, interface))
    }

    fn nvidia_image(&self) -> Option<Result<(Vec<u8>, Interface)>> {
        let architecture = self.nvidia_architecture.filter(|_| self.file("nvidia.bc").exists())?;
        let manifest = Manifest { architecture_specific: self.architecture_specific, ..self.manifest(architecture) };
        let mut diagnostics = Diagnostics::default();
        let made = self.image("nvidia.bc", manifest, &mut diagnostics);
        Some(made.and_then(|made| Ok(diagnostics.into_result().map(|()| made)?)))
    }

    fn embed(&self, image: &[u8], interface: &Interface, nvidia: Option<Result<(Vec<u8>, Interface)>>) -> Result<()> {
        let options = host::Options { keep_debug_info: self.host_debug, mismatch_is_warning: self.mismatch_is_warning };
        let embedded = host::embed(&read(&self.file("host.bc"))?, &Image::parse(image)?, interface, nvidia, &options)?;
        eprint!("{}", embedded.warnings);
        write(&self.file("image"), &embedded.image)?;
        write(&self.file("embedded.bc"), &embedded.bitcode)
    }
}
