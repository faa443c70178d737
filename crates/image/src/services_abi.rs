//! The block of device memory through which kernels print, report faults and allocate, where the driver offers none of
//! that. It is a [`Header`] and then a log, and starts out zero but for the fields that the host sets.
//!
//! The log is a ring that the host only reads, so it can do that while kernels run. As on NVIDIA's GPUs, new output
//! overwrites old. A *position* counts the bytes that were ever reserved, and wraps at 2^32.
//!
//! A record is a [`Record`], the format with its nul, and the values in order without padding. A string is its bytes
//! and a nul.

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Header {
    /// A [`Fault`], or 0.
    pub fault: u32,
    /// The position after the latest record.
    pub written: u32,
    /// Set by the host: the size of the log, which is a power of two, less one.
    pub log_mask: u32,
    /// Where in the heap the next search starts, in granules.
    pub heap_cursor: u32,
    /// Set by the host before a kernel that allocates.
    pub heap: Heap,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Heap {
    pub start: u64,
    /// The address of 32-bit words with one bit for each granule, set while it is in use.
    pub bitmap: u64,
    /// A multiple of 32, and at most 2^30.
    pub granules: u64,
}

/// An allocation is whole granules. The first holds their number.
pub const GRANULE_BYTES: u32 = 16;

/// Where the log starts in the block.
pub const LOG_OFFSET: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub enum Fault {
    Trap = 1,
    Assertion = 2,
    BadFree = 3,
}

/// It starts at a multiple of its own size.
#[repr(C)]
pub struct Record {
    /// The record's position with every bit inverted, written last.
    pub stamp: u32,
    /// The whole record's size with its padding, plus [`TO_STANDARD_ERROR`].
    pub bytes: u32,
}

pub const TO_STANDARD_ERROR: u32 = 1;

/// What may stand between a `%` and its conversion.
pub const MODIFIERS: &[u8] = b"#0- +'.*123456789hlLqjzt";
/// These make an integer 64 bits wide.
pub const LONG_MODIFIERS: &[u8] = b"lLqjzt";
pub const INTEGER_CONVERSIONS: &[u8] = b"diouxX";
/// Beside the integers, `c` takes 32 bits, `s` a string, and these 64 bits.
pub const WIDE_CONVERSIONS: &[u8] = b"peEfFgGaA";
