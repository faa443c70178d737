//! The values of `cudaLimit`, for devices whose driver keeps none.

use crate::{ErrorCode, Result};

const PRINTF_FIFO: usize = 1;
const MALLOC_HEAP: usize = 2;

pub struct Limits([usize; 7]);

impl Default for Limits {
    fn default() -> Self {
        Self([1024, 1 << 20, 8 << 20, 2, 2048, 64, 0])
    }
}

impl Limits {
    pub fn get(&self, limit: u32) -> Result<usize> {
        Ok(*self.0.get(limit as usize).ok_or(ErrorCode::UnsupportedLimit)?)
    }

    /// `memory` is the device's size.
    pub fn set(&mut self, limit: u32, value: usize, memory: usize) -> Result<()> {
        ErrorCode::MemoryAllocation.unless(limit as usize != MALLOC_HEAP || value <= memory)?;
        *self.0.get_mut(limit as usize).ok_or(ErrorCode::UnsupportedLimit)? = value;
        Ok(())
    }

    pub fn printf_bytes(&self) -> usize {
        self.0[PRINTF_FIFO]
    }

    pub fn heap_bytes(&self) -> usize {
        self.0[MALLOC_HEAP]
    }
}
