//! Copies and fills, of up to three dimensions.

use std::fmt;
use std::ops::Range;

use super::MemoryKind;

/// A host or device address that back ends may read and write through.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Address(usize);

impl Address {
    pub const NULL: Self = Self(0);

    /// # Safety
    /// The memory must be valid for all that is then done with the address, for as long as that takes. Addresses that
    /// come through the C API carry the program's promise of this.
    pub unsafe fn new(address: usize) -> Self {
        Self(address)
    }

    pub fn get(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn offset(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}

/// A box of memory. `width` counts bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Extent {
    pub width: usize,
    pub height: usize,
    pub depth: usize,
}

impl Extent {
    pub fn linear(bytes: usize) -> Self {
        Self { width: bytes, height: 1, depth: 1 }
    }

    pub fn bytes(&self) -> usize {
        self.width.saturating_mul(self.height).saturating_mul(self.depth)
    }

    pub fn is_linear(&self) -> bool {
        self.height == 1 && self.depth == 1
    }
}

/// Where a box starts, and how its rows and slices are spaced.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub address: Address,
    pub pitch: usize,
    /// A multiple of `pitch`.
    pub slice_pitch: usize,
    /// `None` is pageable host memory.
    pub kind: Option<MemoryKind>,
}

impl Place {
    /// From the first byte of a box to its last.
    pub fn span(self, extent: Extent) -> Range<usize> {
        let last_row = self.address.get() + (extent.depth - 1) * self.slice_pitch + (extent.height - 1) * self.pitch;
        self.address.get()..last_row + extent.width
    }
}

/// A copy that is not empty. When `submit` returns, a pageable source has been read and a pageable destination written.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub destination: Place,
    pub source: Place,
    pub extent: Extent,
}

/// A fill that is not empty.
#[derive(Clone, Copy, Debug)]
pub struct Fill {
    pub destination: Place,
    pub extent: Extent,
    /// Its low `element_bytes` bytes are the pattern.
    pub value: u32,
    /// 1, 2 or 4. It divides the address, the pitch and the width.
    pub element_bytes: usize,
}
