//! `anywarp inspect`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};
use anywarp_image::embedding::{IMAGE_SECTION, UNIT_SECTION};
use anywarp_image::{Compiled, Execution, Image, Job, Kernel, Manifest, Specialisation, Target, demangled};
use anywarp_toolchain::Part;

use crate::binaries;

#[derive(clap::Args)]
pub struct Inspect {
    /// A program, library or object that anywarp built
    binary: PathBuf,
    /// Compile the kernels for cpu, cpu-ref, opencl, sm_NN or gfxNNN; no device is needed
    #[arg(long)]
    target: Option<Target>,
    /// What to print [default: asm]
    #[arg(long, value_parser = ["ir", "asm", "object"])]
    emit: Option<String>,
    /// Only kernels whose name holds this text
    #[arg(long)]
    kernel: Option<String>,
    /// Compile for this block shape, as a launch would: X[,Y[,Z]]
    #[arg(long, value_delimiter = ',', num_args = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    block: Vec<u32>,
    /// Write one file for each kernel into this directory
    #[arg(short)]
    output: Option<PathBuf>,
}

impl Inspect {
    pub fn run(&self) -> Result<ExitCode> {
        let shown = self.binary.display();
        let bytes = fs::read(&self.binary).with_context(|| format!("cannot read {shown}"))?;
        let objects = binaries::objects(&bytes);
        let in_section = |section: &str| -> Result<Vec<Image<'_>>> {
            let found = objects.iter().map(|object| binaries::images(object, section)).collect::<Result<Vec<_>>>()?;
            Ok(found.into_iter().flatten().collect())
        };
        let images = in_section(IMAGE_SECTION)?;
        if images.is_empty() {
            ensure!(in_section(UNIT_SECTION)?.is_empty(), "{shown} holds separable device code: link it first");
            bail!("{shown} holds no device code that anywarp built");
        }
        let for_target =
            |image| self.target.clone().and_then(|it| Image::newer_for(&image, [it].into_iter())).unwrap_or(image);
        let images: Vec<Image<'_>> = images.into_iter().map(for_target).collect();
        if self.target.is_none() && self.emit.is_none() && self.output.is_none() {
            return super::print(images.iter().map(|image| self.listing(image)).collect::<String>());
        }
        ensure!(self.output.is_some() || self.emit.as_deref() != Some("object"), "--emit object needs -o DIR");
        let kernels = images.iter().flat_map(|image| self.chosen(image.manifest()).map(move |kernel| (image, kernel)));
        let kernels: Vec<(&Image<'_>, &Kernel)> = kernels.collect();
        ensure!(!kernels.is_empty(), "{shown} has no such kernel");
        for (number, (image, kernel)) in kernels.into_iter().enumerate() {
            self.emit(image, kernel, number).with_context(|| format!("cannot compile {}", demangled(&kernel.name)))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn chosen<'a>(&'a self, manifest: &'a Manifest) -> impl Iterator<Item = &'a Kernel> {
        let wanted = self.kernel.as_deref().unwrap_or_default();
        manifest.kernels.iter().filter(move |it| it.name.contains(wanted) || demangled(&it.name).contains(wanted))
    }

    fn listing(&self, image: &Image<'_>) -> String {
        let manifest = image.manifest();
        let newer = image.nvidia_image().map(|it| format!(", and sm_{} for NVIDIA GPUs", it.manifest().architecture));
        let mut text =
            format!("image of {} (sm_{}{})\n", manifest.source, manifest.architecture, newer.unwrap_or_default());
        for kernel in self.chosen(manifest) {
            text += &format!("  kernel {}\n    defined at {}\n", demangled(&kernel.name), kernel.location);
            for (number, it) in (1..).zip(&kernel.parameters) {
                text += &format!("    argument {number}: offset {}, size {}, align {}\n", it.offset, it.size, it.align);
            }
            text += &format!("    static shared memory: {} bytes\n", kernel.static_shared_bytes);
            text.extend(kernel.max_threads.map(|threads| format!("    at most {threads} threads\n")));
            text.extend(kernel.features.lines().iter().map(|line| format!("    {line}\n")));
        }
        for it in manifest.variables.iter().filter(|_| self.kernel.is_none()) {
            let space = format!("{:?}", it.space).to_lowercase();
            text += &format!("  {space} variable {}: size {}, align {}\n", demangled(&it.name), it.size, it.align);
        }
        text
    }

    fn emit(&self, image: &Image<'_>, kernel: &Kernel, number: usize) -> Result<()> {
        let target = self.target.clone().unwrap_or(Target::Cpu { processor: None });
        let form = self.emit.as_deref().unwrap_or("asm");
        let extension = match (form, &target) {
            ("ir", _) => "ll",
            (_, Target::Nvidia { .. }) => "ptx",
            (_, Target::OpenCl(_)) => "cl",
            ("asm", _) => "s",
            (_, Target::Amd { .. }) => "hsaco",
            _ => "so",
        };
        ensure!(self.block.len() <= 3, "--block takes at most three numbers");
        let block = (!self.block.is_empty()).then(|| [0, 1, 2].map(|axis| self.block.get(axis).copied().unwrap_or(1)));
        let job = Job {
            kernel: kernel.name.clone(),
            target,
            specialisation: Specialisation { block, ..Specialisation::default() },
        };
        let (code, compiled) = compile(image, &job, form)?;
        eprintln!("{}: {}", demangled(&kernel.name), summary(&compiled));
        let Some(directory) = &self.output else { return super::print(code).map(drop) };
        // Mangled names run past what a file system allows, and two images may share one.
        let stem: String =
            kernel.name.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '_').take(100).collect();
        let path = directory.join(format!("{number}-{stem}.{extension}"));
        fs::create_dir_all(directory)
            .and_then(|()| fs::write(&path, code))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

fn compile(image: &Image<'_>, job: &Job, form: &str) -> Result<(Vec<u8>, Compiled)> {
    let output = tempfile::NamedTempFile::new()?;
    let mut helper = Command::new(Part::CompileHelper.find()?.path);
    helper.args(["kernel", "--emit", form, "--output"]).arg(output.path());
    let mut helper = helper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let request = [&serde_json::to_vec(job)?, b"\n".as_slice(), image.bytes()].concat();
    // If the helper has died, its status says more than the broken pipe.
    _ = helper.stdin.take().map(|mut input| input.write_all(&request));
    let answer = helper.wait_with_output()?;
    ensure!(answer.status.success(), "anywarp-compile ended with {}", answer.status);
    Ok((fs::read(output.path())?, serde_json::from_slice(&answer.stdout)?))
}

fn summary(compiled: &Compiled) -> String {
    let mut text = match &compiled.execution {
        Execution::Vectorised { width, lane_by_lane, .. } => {
            format!("vectors of {width} lanes, {:.0}% lane by lane", lane_by_lane * 100.0)
        }
        Execution::Fibers { fallback_reason: Some(reason), .. } => format!("fibers, because {reason}"),
        Execution::Fibers { .. } => "fibers".into(),
        Execution::Ptx(_) => "PTX".into(),
        Execution::CodeObject(_) => "AMD code object".into(),
        Execution::OpenCl(program) => format!("OpenCL C, {}", program.summary),
    };
    text.extend(compiled.remarks.iter().map(|remark| format!("\n  {remark}")));
    text
}
