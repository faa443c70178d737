//! What becomes a `sycl::exception`.

use crate::ErrorCode;

pub type Result<T> = std::result::Result<T, Error>;

/// A `sycl::errc`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Errc {
    Runtime = 1,
    Kernel = 2,
    NdRange = 4,
    KernelArgument = 6,
    Build = 7,
    Invalid = 8,
    MemoryAllocation = 9,
    FeatureNotSupported = 12,
    KernelNotSupported = 13,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub code: Errc,
    pub message: String,
}

impl Errc {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }

    /// `Ok` if `condition` holds, else this error.
    pub fn unless(self, condition: bool, message: impl FnOnce() -> String) -> Result<()> {
        if condition { Ok(()) } else { Err(self.because(message())) }
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        let code = match error.code {
            ErrorCode::InvalidValue => Errc::Invalid,
            ErrorCode::MemoryAllocation => Errc::MemoryAllocation,
            ErrorCode::InvalidDeviceFunction => Errc::Kernel,
            ErrorCode::LaunchOutOfResources => Errc::NdRange,
            ErrorCode::NotSupported => Errc::FeatureNotSupported,
            ErrorCode::JitCompilerNotFound | ErrorCode::InvalidPtx | ErrorCode::InvalidKernelImage => Errc::Build,
            ErrorCode::NoKernelImageForDevice => Errc::KernelNotSupported,
            _ => Errc::Runtime,
        };
        code.because(error.to_string())
    }
}
