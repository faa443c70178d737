//! Code for each kind of device.

pub mod amd;
pub mod common;
pub mod cpu;
pub mod gpu;
pub mod nvidia;
pub mod opencl;
