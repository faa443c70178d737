//! Memory, streams, events and launches, on every device.
//!
//! [`Runtime`] checks every argument and handle, and keeps all state that does not depend on the kind of device. Below
//! it, each [`backend::Backend`] in `devices` only translates.

pub mod backend;
mod command;
mod device;
mod devices;
mod error;
mod events;
pub mod graphs;
mod handles;
pub mod kernels;
pub mod memory;
mod runtime;
mod settings;
mod spin;
mod streams;
pub mod sycl;
mod system;
pub mod trace;

pub use command::Command;
pub use device::Device;
pub use devices::{default_device, device_report};
pub use error::{Error, ErrorCode, Result};
pub use handles::Handle;
pub use runtime::Runtime;
pub use streams::Stream;
