//! Kernel ids, and which devices a kernel can run on.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anywarp_image::{WARP_SIZE, demangled};

use super::{Errc, Result, devices};
use crate::backend::Address;
use crate::kernels::Function;
use crate::system::Unpoisoned;
use crate::{Device, ErrorCode, Runtime};

/// The stubs of each id, which is an address that stands for a kernel's name. Each file has stubs of its own.
static STUBS: Mutex<BTreeMap<Address, Vec<Address>>> = Mutex::new(BTreeMap::new());

pub fn register(stub: Address, id: Address) {
    STUBS.lock().unpoisoned().entry(id).or_default().push(stub);
}

/// Leaves out the kernels of libraries that have been closed.
pub fn ids() -> Vec<Address> {
    let ids: Vec<Address> = STUBS.lock().unpoisoned().keys().copied().collect();
    ids.into_iter().filter(|&id| by_id(id).is_ok()).collect()
}

pub fn by_id(id: Address) -> Result<Arc<Function>> {
    let found = STUBS.lock().unpoisoned().get(&id).into_iter().flatten().find_map(|&stub| by_stub(stub).ok());
    found.ok_or_else(|| Errc::Runtime.because("the program has no kernel of this name"))
}

pub(super) fn by_stub(stub: Address) -> Result<Arc<Function>> {
    Runtime::get().function(stub).map_err(|error| match error.code {
        ErrorCode::InvalidResourceHandle => Errc::Kernel.because("this kernel's file was compiled without -fsycl"),
        _ => error.into(),
    })
}

pub fn name(function: &Function) -> String {
    demangled(&function.name.to_string_lossy())
}

/// Says which optional feature the device lacks.
pub fn check_support(function: &Function, device: &Device) -> Result<()> {
    let (features, limits) = (&function.kernel()?.features, device.limits()?);
    let require = |holds: bool, what: &dyn Fn() -> String| {
        Errc::KernelNotSupported.unless(holds, || format!("the kernel needs {}, which {} lacks", what(), device.name))
    };
    for &aspect in &features.aspects {
        require(devices::has(device, aspect)?, &|| format!("aspect::{}", aspect.name()))?;
    }
    if let Some(size) = features.sub_group_size {
        require(size == u64::from(WARP_SIZE), &|| format!("sub-groups of {size} rather than {WARP_SIZE}"))?;
    }
    if let Some(group) = &features.required_group {
        let fits = group.padded().into_iter().zip(limits.block).all(|(size, most)| (1..=most.into()).contains(&size));
        require(fits && group.items() <= limits.threads.into(), &|| format!("work-groups of {:?}", group.0))?;
    }
    Ok(())
}

/// How many work-groups run at once on the whole device.
pub fn resident_groups(function: &Function, device: &'static Device, items: u32, local_bytes: usize) -> Result<u64> {
    let units = devices::number(device, "max_compute_units")?;
    Ok(units * u64::from(function.resident_blocks(device, items, local_bytes)?))
}

/// `name` is that of a descriptor in `sycl::info::kernel_device_specific`, or one that the headers build theirs from.
pub fn number(function: &Function, device: &'static Device, name: &str) -> Result<u64> {
    let features = &function.kernel()?.features;
    let required = |index: usize| features.required_group.as_ref().map_or(0, |it| it.0.get(index).map_or(1, |&it| it));
    Ok(match name {
        "is_compatible" => check_support(function, device).is_ok().into(),
        "work_group_size" => match &features.required_group {
            Some(group) => group.items(),
            None => device.limits()?.threads.into(),
        },
        "private_mem_size" => function.attributes(device)?.usage.local_bytes as u64,
        "compile_sub_group_size" => features.sub_group_size.unwrap_or_default(),
        "required_0" => required(0),
        "required_1" => required(1),
        "required_2" => required(2),
        _ => return Err(devices::unknown(name)),
    })
}
