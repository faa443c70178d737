//! Devices and kernels.

use std::ffi::c_char;

use anywarp_runtime::backend::Address;
use anywarp_runtime::sycl::{Aspect, devices, kernels};

use super::set_message;
use crate::pointers::{In, Out};

entries! {
    fn __anywarpSyclDeviceCount(out: Out<usize>) {
        Ok(out.write(devices::all()?.len())?)
    }

    fn __anywarpSyclDeviceHas(device: usize, aspect: Aspect, out: Out<bool>) {
        Ok(out.write(devices::has(devices::get(device)?, aspect)?)?)
    }

    fn __anywarpSyclDeviceNumber(device: usize, name: In<c_char>, out: Out<u64>) {
        Ok(out.write(devices::number(devices::get(device)?, &name.text()?.to_string_lossy())?)?)
    }

    fn __anywarpSyclDeviceText(device: usize, name: In<c_char>) {
        devices::text(devices::get(device)?, &name.text()?.to_string_lossy()).map(|text| set_message(&text))
    }

    /// Writes at most `count` ids, and sets it to how many there are.
    fn __anywarpSyclKernelIds(out: Out<Address>, count: Out<usize>) {
        let ids = kernels::ids();
        if !out.is_null() {
            out.write_many(ids.iter().copied().take(count.input().read()?))?;
        }
        Ok(count.write(ids.len())?)
    }

    fn __anywarpSyclKernelName(id: Address) {
        kernels::by_id(id).map(|function| set_message(&kernels::name(&function)))
    }

    fn __anywarpSyclResidentGroups(id: Address, device: usize, items: u32, local_bytes: usize, out: Out<u64>) {
        let function = kernels::by_id(id)?;
        Ok(out.write(kernels::resident_groups(&function, devices::get(device)?, items, local_bytes)?)?)
    }

    fn __anywarpSyclKernelNumber(id: Address, device: usize, name: In<c_char>, out: Out<u64>) {
        let function = kernels::by_id(id)?;
        Ok(out.write(kernels::number(&function, devices::get(device)?, &name.text()?.to_string_lossy())?)?)
    }
}

#[unsafe(no_mangle)]
extern "C" fn __anywarpSyclRegisterKernel(stub: Address, id: Address) {
    kernels::register(stub, id);
}
