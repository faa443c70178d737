//! Finished code in an image, which lets a program run on a machine without LLVM.

use crate::{Compiled, Image, ImageError, ImageWriter, Target};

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

const BASELINE_PROCESSOR: &str = if cfg!(target_arch = "x86_64") { "x86-64-v3" } else { "generic" };

fn is_baseline_processor() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// Finished code calls the runtime in ways that may change between releases, so its name holds their digest.
fn section(kernel: &str, target: &Target) -> String {
    let conventions: [&[u8]; 3] =
        [include_bytes!("cpu_abi.rs"), include_bytes!("fiber_abi.rs"), include_bytes!("ptx_abi.rs")];
    let digest = blake3::hash(&conventions.concat()).to_hex();
    let target = match target {
        Target::Nvidia { architecture } => format!("sm_{architecture}"),
        Target::Amd { processor } => {
            let conventions =
                blake3::hash(&[&include_bytes!("amd_abi.rs")[..], include_bytes!("services_abi.rs")].concat());
            format!("{processor}-{}", &conventions.to_hex()[..16])
        }
        _ => BASELINE_PROCESSOR.into(),
    };
    format!("finished/{}/{target}/{kernel}", &digest[..16])
}

impl ImageWriter {
    pub fn add_finished(
        &mut self,
        kernel: &str,
        target: &Target,
        code: &[u8],
        compiled: &Compiled,
    ) -> Result<(), ImageError> {
        let name = section(kernel, target);
        self.add_section(&format!("{name}/description"), &serde_json::to_vec(compiled)?)?;
        self.add_section(&name, code)
    }
}

impl Image<'_> {
    /// Code that runs on this machine's `target`, with any launch of the kernel.
    pub fn finished(&self, kernel: &str, target: &Target) -> Option<(Vec<u8>, Compiled)> {
        let read = |target: &Target| {
            let name = section(kernel, target);
            let compiled = serde_json::from_slice(&self.section(&format!("{name}/description")).ok()?).ok()?;
            Some((self.section(&name).ok()?, compiled))
        };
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
