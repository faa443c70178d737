//! The dialect, analyses and passes that targets share.

pub mod address;
pub mod cfg;
pub mod fork;
mod primitive;
mod reach;
pub mod shape;
#[cfg(test)]
mod tests;
mod transfer;
pub mod uniformity;
pub mod waiting;

pub use primitive::{Axis, Primitive};
pub use reach::Reach;
pub use transfer::{arithmetic_bits, flat, is_ordered};

/// LLVM's address space for `__shared__` memory.
pub const SHARED_SPACE: u32 = 3;
