//! Finished code in an image, which lets a program run on a machine without LLVM.

use crate::{Compiled, Image, ImageError, ImageWriter, Job, Specialisation, Target};

impl Target {
    /// This target, narrowed to what finished code may assume of a machine that is not known yet.
    pub fn for_finished_code(&self, image: &Image<'_>) -> Self {
        match *self {
            Self::Nvidia { architecture } => {
                Self::Nvidia { architecture: architecture.max(image.manifest().architecture) }
            }
            Self::Amd { .. } => self.clone(),
            _ => Self::Cpu { processor: Some(BASELINE_PROCESSOR.into()) },
        }
    }
}

impl Specialisation {
    /// What most launches have in common. On a CPU, code that assumes less must gather nearly every access.
    pub fn usual() -> Self {
        Self { has_even_rows: true, small_allocations: true, ..Self::default() }
    }
}

const BASELINE_PROCESSOR: &str = if cfg!(target_arch = "x86_64") { "x86-64-v3" } else { "generic" };

fn is_baseline_processor() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// Names how finished code and the runtime call each other. Stored code must keep running, so [`crate::cpu_abi`] and
/// its kin only ever gain fields at the end of their structures.
const CONVENTIONS: &str = "7098139c736e1780";

fn section(kernel: &str, target: &Target, is_usual: bool) -> String {
    let target = match target {
        Target::Nvidia { architecture } => format!("sm_{architecture}"),
        Target::Amd { processor } => processor.clone(),
        _ if is_usual => format!("{BASELINE_PROCESSOR}-usual"),
        _ => BASELINE_PROCESSOR.into(),
    };
    format!("finished/{CONVENTIONS}/{target}/{kernel}")
}

impl ImageWriter {
    pub fn add_finished(&mut self, job: &Job, code: &[u8], compiled: &Compiled) -> Result<(), ImageError> {
        let name = section(&job.kernel, &job.target, job.specialisation == Specialisation::usual());
        self.add_section(&format!("{name}/description"), &serde_json::to_vec(compiled)?)?;
        self.add_section(&name, code)
    }
}

impl Image<'_> {
    /// Code that runs on this machine, in place of what `job` asks for.
    pub fn finished(&self, job: &Job) -> Option<(Vec<u8>, Compiled)> {
        let Job { kernel, target, specialisation } = job;
        let read_form = |target: &Target, is_usual: bool| {
            let name = section(kernel, target, is_usual);
            let compiled = serde_json::from_slice(&self.section(&format!("{name}/description")).ok()?).ok()?;
            Some((self.section(&name).ok()?, compiled))
        };
        let has_even_rows = specialisation.block.map_or(specialisation.has_even_rows, Specialisation::are_rows_even);
        let is_usual = has_even_rows && specialisation.small_allocations;
        let read = |target: &Target| read_form(target, is_usual).or_else(|| read_form(target, false));
        match *target {
            Target::Cpu { .. } if is_baseline_processor() => read(target),
            Target::Amd { .. } => read(target),
            // The driver takes PTX that was written for an older GPU.
            Target::Nvidia { architecture } => (self.manifest().architecture..=architecture)
                .rev()
                .find_map(|architecture| read(&Target::Nvidia { architecture })),
            _ => None,
        }
    }
}
