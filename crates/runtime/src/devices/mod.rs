//! The kinds of device, and which of them a program sees.

mod amd;
mod cpu;
mod gpu;
mod limits;
mod nvidia;
mod opencl;
mod printf;
mod services;

use std::fmt::Write;

use crate::backend::{Attribute, Backend};
use crate::{ErrorCode, Result, settings};

/// A back end, and its name in `ANYWARP_DEVICE`.
pub type Named = (String, Box<dyn Backend>);

pub use cpu::check;

/// The devices that the program sees, in the order of their ordinals.
pub fn select() -> Result<Vec<Named>> {
    match settings::variable("ANYWARP_DEVICE") {
        Some(name) => named(&name).map_err(|error| error.code.because(format!("ANYWARP_DEVICE is `{name}`: {error}"))),
        None => {
            let amd = |absent| if amd::has_kernel_driver() { named("amd") } else { Err(absent) };
            named("nvidia").or_else(amd).or_else(|_| named("cpu"))
        }
    }
}

/// The name in `ANYWARP_DEVICE` and the model of the device that programs start on.
pub fn default_device() -> Result<(String, String)> {
    let (name, backend) = select()?.swap_remove(0);
    Ok((name, backend.name()))
}

pub fn named(name: &str) -> Result<Vec<Named>> {
    let absent = |reason: String| ErrorCode::NoDevice.because(reason);
    let (kind, index) = name.split_once(':').map_or((name, None), |(kind, index)| (kind, Some(index)));
    let mut found: Vec<Named> = match (kind, index) {
        ("cpu" | "cpu-ref", None) => vec![(kind.into(), Box::new(cpu::CpuDevice::new(kind == "cpu-ref")?))],
        ("nvidia", _) => (0..).map(|index| format!("nvidia:{index}")).zip(nvidia::devices().map_err(absent)?).collect(),
        ("opencl", _) => (0..).map(|index| format!("opencl:{index}")).zip(opencl::devices().map_err(absent)?).collect(),
        ("amd", _) => (0..).map(|index| format!("amd:{index}")).zip(amd::devices().map_err(absent)?).collect(),
        _ => return Err(absent("the choices are cpu, cpu-ref, nvidia[:N], amd[:N] and opencl[:N]".into())),
    };
    let count = found.len();
    found.retain(|(candidate, _)| index.is_none() || candidate == name);
    if found.is_empty() { Err(absent(format!("there are {count} such devices, numbered from 0"))) } else { Ok(found) }
}

/// Every device with its limits, which of them programs see, and why any kind is absent.
pub fn device_report() -> String {
    let selected = select();
    let mut report = String::new();
    for kind in ["cpu", "cpu-ref", "nvidia", "amd", "opencl"] {
        match named(kind) {
            Ok(devices) => devices.iter().for_each(|(name, backend)| {
                let is_default = selected.iter().flatten().any(|(selected, _)| selected == name);
                let limits = limits(&**backend).unwrap_or_else(|error| format!("  {error}\n"));
                _ = write!(
                    report,
                    "{name}{}: {}\n{limits}",
                    if is_default { " (default)" } else { "" },
                    backend.name()
                );
            }),
            Err(error) => _ = writeln!(report, "{kind}: none ({error})"),
        }
    }
    if let Err(error) = selected {
        _ = writeln!(report, "There is no default: {error}");
    }
    report
}

fn limits(backend: &dyn Backend) -> Result<String> {
    let get = |attribute: Attribute| backend.attribute(attribute);
    Ok(format!(
        "  compute capability {}.{}, {} multiprocessors, {:.1} GiB of memory\n  \
         a block has up to {} threads and {} KiB of shared memory ({} KiB on request)\n{}",
        get(Attribute::ComputeCapabilityMajor)?,
        get(Attribute::ComputeCapabilityMinor)?,
        get(Attribute::MultiProcessorCount)?,
        backend.total_memory() as f64 / f64::from(1 << 30),
        get(Attribute::MaxThreadsPerBlock)?,
        get(Attribute::MaxSharedMemoryPerBlock)? >> 10,
        get(Attribute::MaxSharedMemoryPerBlockOptin)? >> 10,
        backend.summary().map_or_else(String::new, |summary| format!("  {summary}\n")),
    ))
}
