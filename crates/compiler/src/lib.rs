//! The device compiler: from clang's device module to code for one launch on one device.

pub mod diagnostics;
mod expr;
mod flow;
pub mod front;
pub mod lower;
pub mod math;
pub mod pipeline;
pub mod simt;
pub mod targets;
