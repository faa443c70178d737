//! How an AMD GPU looks as a CUDA device: an `sm_80` with warps of 32 lanes, and with its own sizes and features.

use crate::backend::Attribute;
use crate::devices::cpu::machine;

/// An attribute of HIP's that has no like in CUDA.
pub const STEADY_COUNTER_KHZ: u32 = 10_017;

/// The `hipDeviceAttribute_t` that answers, where the hardware decides.
pub fn in_hip(attribute: Attribute) -> Option<u32> {
    use Attribute as A;
    Some(match attribute {
        A::EccEnabled => 0,
        A::ComputeMode => 6,
        A::ConcurrentManagedAccess => 9,
        A::CooperativeLaunch => 10,
        A::DirectManagedMemAccessFromHost => 13,
        A::HostNativeAtomicSupported => 15,
        A::Integrated => 16,
        A::IsMultiGpuBoard => 17,
        A::L2CacheSize => 19,
        A::MaxThreadsPerMultiProcessor => 57,
        A::GlobalMemoryBusWidth => 59,
        A::MemoryClockRate => 60,
        A::MultiProcessorCount => 63,
        A::PageableMemoryAccess => 65,
        A::PciBusId => 67,
        A::PciDeviceId => 68,
        A::PciDomainId => 69,
        A::MaxRegistersPerBlock => 71,
        A::MaxRegistersPerMultiprocessor => 72,
        A::MaxSharedMemoryPerBlockOptin => 74,
        A::MaxSharedMemoryPerMultiprocessor => 10_002,
        _ => return None,
    })
}

/// Any other attribute.
pub fn fixed(attribute: Attribute) -> i32 {
    match attribute {
        Attribute::ReservedSharedMemoryPerBlock | Attribute::HostRegisterReadOnlySupported => 0,
        _ => machine::attribute(attribute, 1),
    }
}
