//! What the device says about itself.

use std::env;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Error, HANDLES, Out, Outcome, give, memory, require};
use crate::dispatch::{COMPUTE_UNITS, LDS_BYTES, THREADS_OF_UNIT};
use crate::isa::CLOCK_KILOHERTZ;
use crate::{ARCH_VARIABLE, Arch, stream};

pub const MOST_THREADS: usize = 1024;
const DEFAULT_STACK_BYTES: usize = 1024;
const MOST_STACK_BYTES: usize = 128 << 10;
const STACK_LIMIT: u32 = 0;
const HEAP_LIMIT: u32 = 2;

/// The size of `hipDeviceProp_t`, and the offset of its `gcnArchName`.
const PROPERTY_BYTES: usize = 1472;
const ARCH_NAME_OFFSET: usize = 1160;

pub static STACK_BYTES: AtomicUsize = AtomicUsize::new(DEFAULT_STACK_BYTES);
static HEAP_BYTES: AtomicUsize = AtomicUsize::new(8 << 20);

pub fn arch() -> Outcome<&'static Arch> {
    env::var(ARCH_VARIABLE).ok().and_then(|name| Arch::named(&name)).ok_or(Error::NoDevice)
}

fn arch_of(device: i32) -> Outcome<&'static Arch> {
    require(device == 0, Error::InvalidDevice).and(arch())
}

fn name_of(device: i32) -> Outcome<String> {
    Ok(format!("Emulated AMD {}", arch_of(device)?.name))
}

/// By `hipDeviceAttribute_t`.
fn attribute(attribute: u32, arch: &Arch) -> Outcome<usize> {
    Ok(match attribute {
        // ECC, compute mode, direct access to managed memory, integrated, multi-GPU board, pageable access, PCI.
        0 | 6 | 13 | 16 | 17 | 65 | 67..=69 => 0,
        // Concurrent kernels, concurrent managed access, cooperative launch, host atomics.
        8..=10 | 15 => 1,
        // The clocks of the shaders and of memory.
        5 | 60 => CLOCK_KILOHERTZ as usize,
        // The L2 cache.
        19 => 4 << 20,
        56 => MOST_THREADS,
        57 => THREADS_OF_UNIT,
        // The memory bus.
        59 => 256,
        63 => COMPUTE_UNITS,
        // Registers of a block, and of a compute unit.
        71 | 72 => 64 << 10,
        74 | 10002 => LDS_BYTES,
        // The wave size.
        87 if arch.generation == 9 => 64,
        87 => 32,
        // The real-time counter, in kHz.
        10017 => 100_000,
        _ => return Err(Error::InvalidValue),
    })
}

fn limit(which: u32) -> Outcome<&'static AtomicUsize> {
    match which {
        STACK_LIMIT => Ok(&STACK_BYTES),
        HEAP_LIMIT => Ok(&HEAP_BYTES),
        _ => Err(Error::UnsupportedLimit),
    }
}

entries! {
    fn hipInit(_: u32) { arch().map(|_| ()) }
    fn hipRuntimeGetVersion(version: Out<'_, u32>) { give(version, 60_300_000) }
    fn hipGetDeviceCount(count: Out<'_, u32>) { give(count, arch().is_ok().into()).and(arch().map(|_| ())) }
    fn hipDeviceGet(device: Out<'_, i32>, ordinal: i32) { arch_of(ordinal).and_then(|_| give(device, ordinal)) }
    fn hipGetDevice(device: Out<'_, i32>) { give(device, 0) }
    fn hipSetDevice(device: i32) { arch_of(device).map(|_| ()) }

    fn hipDeviceGetUuid(uuid: Out<'_, [u8; 16]>, device: i32) {
        arch_of(device).and_then(|_| give(uuid, *b"amd-emu device 0"))
    }

    fn hipDeviceTotalMem(bytes: Out<'_, usize>, device: i32) {
        arch_of(device).and_then(|_| give(bytes, memory::TOTAL))
    }

    fn hipDeviceCanAccessPeer(can: Out<'_, i32>, _: i32, peer: i32) { arch_of(peer).and_then(|_| give(can, 0)) }

    fn hipDeviceGetName(buffer: *mut MaybeUninit<u8>, length: i32, device: i32) {
        let name = name_of(device)? + "\0";
        require(!buffer.is_null() && length >= name.len() as i32, Error::InvalidValue)?;
        // SAFETY: the caller's buffer has that length.
        unsafe { std::slice::from_raw_parts_mut(buffer, name.len()) }.write_copy_of_slice(name.as_bytes());
        Ok(())
    }

    fn hipGetDevicePropertiesR0600(out: Out<'_, [u8; PROPERTY_BYTES]>, device: i32) {
        let arch = arch_of(device)?;
        let features = match arch.generation {
            9 => ":sramecc+:xnack-",
            _ => "",
        };
        let mut properties = [0; PROPERTY_BYTES];
        for (offset, text) in [(0, name_of(device)?), (ARCH_NAME_OFFSET, format!("{}{features}", arch.name))] {
            properties[offset..][..text.len()].copy_from_slice(text.as_bytes());
        }
        give(out, properties)
    }

    fn hipDeviceGetAttribute(value: Out<'_, i32>, which: u32, device: i32) {
        give(value, attribute(which, arch_of(device)?)? as i32)
    }

    fn hipDeviceGetLimit(value: Out<'_, usize>, which: u32) { give(value, limit(which)?.load(Ordering::Relaxed)) }

    fn hipDeviceSetLimit(which: u32, value: usize) {
        require(which != STACK_LIMIT || value < MOST_STACK_BYTES, Error::InvalidValue)?;
        limit(which).map(|limit| limit.store(value, Ordering::Relaxed))
    }

    fn hipDeviceGetStreamPriorityRange(least: Out<'_, i32>, greatest: Out<'_, i32>) {
        give(least, 1).and(give(greatest, -1))
    }

    fn hipDeviceSynchronize() {
        stream::wait_for_all();
        Ok(())
    }

    fn hipDeviceReset() {
        stream::wait_for_all();
        memory::free_all();
        HANDLES.lock().unwrap().retain(|_, object| !object.is::<stream::Stream>());
        Ok(())
    }
}
