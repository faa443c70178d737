//! What the OpenCL C for one kernel assumes of the driver, and what the runtime must pass to it.
//!
//! The source defines one kernel, [`ENTRY`]. It is launched in three dimensions with no offset, with the block as the
//! local size and the grid times the block as the global size.
//!
//! Wherever a pointer is stored, it is the 64-bit address that the host program knows. The two highest bits are clear in
//! such an address: a kernel sets them in pointers to its own shared and private memory.

use std::fmt;

use serde::{Deserialize, Serialize};

pub const ENTRY: &str = "anywarp_kernel";

/// The build option that makes a program that [uses sub-groups](Program::uses_sub_groups) do without them.
pub const WITHOUT_SUB_GROUPS: &str = "-D WITHOUT_SUB_GROUPS";

/// The alignment of [`Parameter::Constants`] and [`Parameter::ArgumentsInMemory`].
pub const DATA_ALIGN: usize = 128;

/// The most local memory that a kernel takes for itself, beside the program's shared memory.
pub const RESERVED_LOCAL_BYTES: u32 = 19 << 10;

/// What generated code may use. The default is a plain OpenCL 1.2 driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Features {
    pub memory: Memory,
    pub warps: Warps,
    /// `cl_khr_fp64`.
    pub doubles: bool,
    /// `cl_khr_int64_base_atomics`.
    pub long_atomics: bool,
    /// OpenCL C 3.0, with sequentially consistent atomics of device scope.
    pub ordered_atomics: bool,
    /// The driver may repeat a load after a barrier and so read a later value, as PoCL 7.1 does.
    pub repeats_loads: bool,
    /// The driver may miscompile a barrier under a branch, even one that all work-items agree on, as PoCL does.
    pub needs_flat_barriers: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Memory {
    /// All memory lies in one buffer, at its address less a base.
    #[default]
    Pooled,
    /// An address is a `global` pointer as it stands: SVM, USM or buffer device addresses.
    Addressed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Warps {
    /// Lanes exchange values through local memory.
    #[default]
    Emulated,
    /// `cl_intel_required_subgroup_size` with 32, `cl_khr_subgroup_shuffle` and `cl_khr_subgroup_ballot`.
    SubGroups,
    /// NVIDIA's driver on Volta or later, which takes inline PTX.
    Ptx,
}

impl Features {
    /// For `anywarp inspect`, which has no device to ask: a common driver, or one with a kind of warp or no pointers.
    pub fn named(name: &str) -> Option<Self> {
        let (memory, warps) = match name.strip_prefix("opencl")? {
            "" => (Memory::Addressed, Warps::Emulated),
            ":plain" => (Memory::Pooled, Warps::Emulated),
            ":pocl" | ":intel" => (Memory::Addressed, Warps::SubGroups),
            ":nvidia" => (Memory::Addressed, Warps::Ptx),
            _ => return None,
        };
        let is_pocl = name.ends_with("pocl");
        Some(Self {
            memory,
            warps,
            doubles: true,
            long_atomics: true,
            ordered_atomics: false,
            repeats_loads: is_pocl,
            needs_flat_barriers: is_pocl,
        })
    }

    pub fn has(&self, need: Need) -> bool {
        match need {
            Need::Doubles => self.doubles,
            Need::LongAtomics => self.long_atomics,
        }
    }
}

/// A feature that a kernel cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Need {
    Doubles,
    LongAtomics,
}

impl fmt::Display for Need {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Doubles => "double precision (cl_khr_fp64)",
            Self::LongAtomics => "64-bit atomics (cl_khr_int64_base_atomics)",
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// The source is written even if the device lacks one of these, but must then not be built.
    pub needs: Vec<Need>,
    /// For `clBuildProgram`. The runtime adds `-cl-fp32-correctly-rounded-divide-sqrt` where the device has that.
    pub options: String,
    /// Those of [`ENTRY`], in order.
    pub parameters: Vec<Parameter>,
    pub constants: Constants,
    /// A block may wait for another.
    pub may_wait: bool,
    pub uses_sub_groups: bool,
    /// How barriers and warp operations are carried out, for the trace.
    pub summary: String,
}

/// An address is passed as a `ulong`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Parameter {
    /// These bytes of the argument buffer, by value. Any past its end are zero.
    Arguments { offset: u32, size: u32 },
    /// The address of a copy of the argument buffer, which is too large to pass by value.
    ArgumentsInMemory,
    /// The buffer of [`Memory::Pooled`].
    Pool,
    /// The address that its first byte stands for, a multiple of 4096.
    PoolBase,
    /// The address of the manifest's variable with this index.
    Variable(usize),
    /// The address of a copy of [`Program::constants`]. Other kernels may be handed pointers into it.
    Constants,
    /// Local memory: this many bytes, then the launch's dynamic shared memory. At least one byte in all.
    Shared { static_bytes: u32 },
    /// The launch's bytes of dynamic shared memory, as a `uint`.
    DynamicSharedBytes,
    /// The address of a `uint` that is zero, and that no other running kernel has. The kernel leaves it zero.
    Ticket,
    /// The address of the block through which kernels print, report faults and reach the heap.
    Services { uses_heap: bool },
}

/// Read-only data whose address the kernel takes: strings, tables, tables of virtual functions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Constants {
    pub bytes: Vec<u8>,
    /// Offsets of 64-bit numbers to which the copy's own address must be added.
    pub own_pointers: Vec<u64>,
}
