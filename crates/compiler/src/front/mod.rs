//! Build-time work: from clang's two modules to a host module with an embedded image.

pub mod agreement;
pub mod constants;
mod describe;
pub mod device;
pub mod host;
pub mod normalise;
mod sycl;
