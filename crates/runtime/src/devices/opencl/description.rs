//! The drivers' devices, what each can do, and how that looks as a CUDA device.

use anywarp_image::opencl_abi::{Features, Memory, RESERVED_LOCAL_BYTES, Warps};

use super::driver::{BufferAddresses, Handle, Info, Loader, Svm, Usm, raw};
use crate::backend::Attribute;
use crate::devices::cpu::machine;
use crate::settings;

const PLATFORM_NAME: u32 = 0x0902;
const TYPE: u32 = 0x1000;
const COMPUTE_UNITS: u32 = 0x1002;
const MAX_GROUP_SIZE: u32 = 0x1004;
const MAX_ITEM_SIZES: u32 = 0x1005;
const CLOCK_MEGAHERTZ: u32 = 0x100C;
const MAX_ALLOCATION: u32 = 0x1010;
const SINGLE_PRECISION: u32 = 0x101B;
const GLOBAL_MEMORY: u32 = 0x101F;
const LOCAL_MEMORY: u32 = 0x1023;
const COMPILER_AVAILABLE: u32 = 0x1028;
const EXECUTION_CAPABILITIES: u32 = 0x1029;
const NAME: u32 = 0x102B;
const DRIVER_VERSION: u32 = 0x102D;
const VERSION: u32 = 0x102F;
const EXTENSIONS: u32 = 0x1030;
const SVM_CAPABILITIES: u32 = 0x1053;
const ATOMIC_CAPABILITIES: u32 = 0x1063;
const NVIDIA_MAJOR: u32 = 0x4000;
const SUB_GROUP_SIZES: u32 = 0x4108;
const USM_HOST: u32 = 0x4190;
const USM_DEVICE: u32 = 0x4191;
const USM_SHARED: u32 = 0x4192;

const TYPE_CPU: usize = 2;
const ALL_TYPES: u64 = 0xFFFF_FFFF;
const NATIVE_KERNELS: usize = 2;
const SVM_COARSE: usize = 1;
const SVM_FINE: usize = 2;
const SVM_SYSTEM: usize = 4;
const SEQUENTIAL_AND_DEVICE_WIDE: usize = 1 << 2 | 1 << 5;
const CORRECTLY_ROUNDED_DIVISION: usize = 1 << 7;

const SWITCH: &str = "ANYWARP_OPENCL_DISABLE";
/// What the switch can turn off. `all` is every one but the last two, which kernels cannot do without.
const OPTIONAL: [&str; 10] = [
    "system-svm",
    "usm",
    "fine-svm",
    "svm",
    "device-addresses",
    "sub-groups",
    "ordered-atomics",
    "native-kernels",
    "doubles",
    "long-atomics",
];

/// Where allocations come from, best first.
#[derive(Clone, Copy)]
pub enum Addressing {
    /// The device is the host's processor, and reaches all of the process's memory.
    System,
    Usm {
        usm: Usm,
        svm: Svm,
        migrates: bool,
    },
    Svm {
        svm: Svm,
        is_fine: bool,
    },
    /// `cl_ext_buffer_device_address`.
    BufferAddresses(BufferAddresses),
    /// One buffer holds everything.
    Pool,
}

pub struct Description {
    pub loader: &'static Loader,
    pub platform: Handle,
    pub id: Handle,
    pub name: String,
    /// All that a binary depends on besides its source.
    pub identity: String,
    pub is_cpu: bool,
    /// PoCL does, and would compile a kernel a second time to hand out its binary.
    pub keeps_own_cache: bool,
    pub addressing: Addressing,
    pub features: Features,
    pub divides_exactly: bool,
    pub runs_host_code: bool,
    pub memory_bytes: usize,
    pub max_allocation: usize,
    pub local_bytes: usize,
    pub units: usize,
    megahertz: usize,
    max_threads: usize,
    max_block: Vec<usize>,
}

fn disabled() -> Result<Vec<&'static str>, String> {
    let (setting, mut disabled) = (settings::variable(SWITCH).unwrap_or_default(), Vec::new());
    for word in setting.split_terminator(',').map(str::trim) {
        match OPTIONAL.into_iter().find(|&name| name == word) {
            Some(name) => disabled.push(name),
            None if word == "all" => disabled.extend(&OPTIONAL[..OPTIONAL.len() - 2]),
            None => return Err(format!("{SWITCH} holds `{word}`, and the choices are all, {}", OPTIONAL.join(", "))),
        }
    }
    Ok(disabled)
}

/// Asks how many handles there are, and then for them.
fn list(query: impl Fn(u32, *mut Handle, &mut u32) -> super::driver::Status) -> Vec<Handle> {
    let mut count = 0;
    _ = query(0, std::ptr::null_mut(), &mut count);
    let mut handles = vec![0; count as usize];
    if count == 0 || query(count, handles.as_mut_ptr(), &mut count).0 != 0 { Vec::new() } else { handles }
}

/// Every device that can build kernels, with processors last.
pub fn discover() -> Result<Vec<Description>, String> {
    let (disabled, loader) = (disabled()?, Loader::open()?);
    let (driver, mut devices) = (&loader.driver, Vec::new());
    for platform in list(|room, handles, count| raw!(driver, clGetPlatformIDs(room, handles, count))) {
        let ids = list(|room, handles, count| raw!(driver, clGetDeviceIDs(platform, ALL_TYPES, room, handles, count)));
        let usable =
            ids.into_iter().filter(|&id| Info::of(driver.clGetDeviceInfo, id, COMPILER_AVAILABLE).number() != 0);
        devices.extend(usable.map(|id| Description::new(loader, platform, id, &disabled)));
    }
    if devices.is_empty() {
        return Err(
            "no OpenCL driver has a device; drivers are listed in /etc/OpenCL/vendors or OCL_ICD_VENDORS".into()
        );
    }
    devices.sort_by_key(|device| device.is_cpu);
    Ok(devices)
}

impl Description {
    fn new(loader: &'static Loader, platform: Handle, id: Handle, disabled: &[&str]) -> Self {
        let info = |name: u32| Info::of(loader.driver.clGetDeviceInfo, id, name);
        let vendor = Info::of(loader.driver.clGetPlatformInfo, platform, PLATFORM_NAME).text();
        let (extensions, is_cpu) = (info(EXTENSIONS).text(), info(TYPE).number() & TYPE_CPU != 0);
        let has = |extension: &str| extensions.split(' ').any(|other| other == extension);
        let may = |feature: &str| !disabled.contains(&feature);
        let has_svm = |kind: usize| may("svm") && info(SVM_CAPABILITIES).number() & kind != 0;

        let has_usm = may("usm") && [USM_HOST, USM_DEVICE].iter().all(|&kind| info(kind).number() != 0);
        let addressing = match (loader.svm, has_usm.then(|| loader.usm(platform)).flatten()) {
            _ if is_cpu && may("system-svm") && has_svm(SVM_SYSTEM) => Addressing::System,
            (Some(svm), Some(usm)) => Addressing::Usm { usm, svm, migrates: info(USM_SHARED).number() != 0 },
            (Some(svm), _) if has_svm(SVM_COARSE) => {
                Addressing::Svm { svm, is_fine: may("fine-svm") && has_svm(SVM_FINE) }
            }
            _ if may("device-addresses") && has("cl_ext_buffer_device_address") => {
                loader.buffer_addresses.map_or(Addressing::Pool, Addressing::BufferAddresses)
            }
            _ => Addressing::Pool,
        };

        let has_sub_groups = ["cl_khr_subgroup_shuffle", "cl_khr_subgroup_ballot"].into_iter().all(has)
            && info(SUB_GROUP_SIZES).sizes().contains(&(anywarp_image::WARP_SIZE as usize));
        let warps = match () {
            () if !may("sub-groups") => Warps::Emulated,
            () if vendor.starts_with("NVIDIA") && info(NVIDIA_MAJOR).number() >= 7 => Warps::Ptx,

            () if has_sub_groups => Warps::SubGroups,
            () => Warps::Emulated,
        };
        let is_pocl = vendor.starts_with("Portable Computing Language");
        let features = Features {
            memory: if matches!(addressing, Addressing::Pool) { Memory::Pooled } else { Memory::Addressed },
            warps,
            doubles: may("doubles") && has("cl_khr_fp64"),
            long_atomics: may("long-atomics") && has("cl_khr_int64_base_atomics"),
            ordered_atomics: may("ordered-atomics")
                && info(ATOMIC_CAPABILITIES).number() & SEQUENTIAL_AND_DEVICE_WIDE == SEQUENTIAL_AND_DEVICE_WIDE,
            needs_flat_barriers: is_pocl,
            repeats_loads: is_pocl && info(DRIVER_VERSION).text().starts_with("7."),
        };

        let (name, max_allocation) = (format!("{} ({vendor})", info(NAME).text()), info(MAX_ALLOCATION).number());
        Self {
            loader,
            platform,
            id,
            identity: format!("{name} {} {}", info(VERSION).text(), info(DRIVER_VERSION).text()),
            name,
            is_cpu,
            keeps_own_cache: vendor == "Portable Computing Language",
            addressing,
            features,
            runs_host_code: may("native-kernels") && info(EXECUTION_CAPABILITIES).number() & NATIVE_KERNELS != 0,
            divides_exactly: info(SINGLE_PRECISION).number() & CORRECTLY_ROUNDED_DIVISION != 0,
            memory_bytes: match addressing {
                Addressing::Pool => max_allocation,
                _ => info(GLOBAL_MEMORY).number(),
            },
            max_allocation,
            local_bytes: info(LOCAL_MEMORY).number(),
            units: info(COMPUTE_UNITS).number().max(1),
            megahertz: info(CLOCK_MEGAHERTZ).number(),
            max_threads: info(MAX_GROUP_SIZE).number(),
            max_block: info(MAX_ITEM_SIZES).sizes(),
        }
    }

    /// What OpenCL does not tell is as on the `cpu` device.
    pub fn attribute(&self, attribute: Attribute) -> i32 {
        use Attribute as A;
        let usual = machine::attribute(attribute, self.units);
        let at_most = |limit: usize| usual.min(limit.try_into().unwrap_or(i32::MAX));
        let along = |axis: usize| at_most(self.max_block.get(axis).copied().unwrap_or(1));
        match attribute {
            A::MaxThreadsPerBlock => at_most(self.max_threads),
            A::MaxBlockDimX => along(0),
            A::MaxBlockDimY => along(1),
            A::MaxBlockDimZ => along(2),
            A::MaxSharedMemoryPerBlock | A::MaxSharedMemoryPerBlockOptin => match self.features.warps {
                Warps::Ptx => at_most(self.local_bytes),
                _ => at_most(self.local_bytes.saturating_sub(RESERVED_LOCAL_BYTES as usize)),
            },
            A::ClockRate if self.megahertz != 0 => self.megahertz as i32 * 1000,
            A::ConcurrentManagedAccess
            | A::DirectManagedMemAccessFromHost
            | A::HostNativeAtomicSupported
            | A::CanUseHostPointerForRegisteredMem => matches!(self.addressing, Addressing::System).into(),
            A::CooperativeLaunch | A::IpcEventSupport => 0,
            _ => usual,
        }
    }

    /// How anywarp uses the driver, for `anywarp devices`.
    pub fn summary(&self) -> String {
        let memory = match self.addressing {
            Addressing::System => "system SVM",
            Addressing::Usm { .. } => "USM",
            Addressing::Svm { is_fine: true, .. } => "fine-grained SVM",
            Addressing::Svm { .. } => "coarse-grained SVM",
            Addressing::BufferAddresses(_) => "buffer device addresses",
            Addressing::Pool => "one pooled buffer",
        };
        let warps = match self.features.warps {
            Warps::Emulated => "emulated",
            Warps::SubGroups => "sub-groups",
            Warps::Ptx => "the GPU's own",
        };
        let lacks = [(self.features.doubles, "; no doubles"), (self.features.long_atomics, "; no 64-bit atomics")];
        let lacks: String = lacks.into_iter().filter(|(has, _)| !has).map(|(_, text)| text).collect();
        format!("memory is {memory}; warps are {warps}{lacks}")
    }
}
