//! Calls that are declared, so that programs which seldom reach them still build, and that always fail.

use anywarp_capi_macro::entry;
use anywarp_runtime::{ErrorCode, Result, Runtime};

/// The C calling convention lets these ignore their arguments.
macro_rules! unsupported {
    ($($reason:literal: $($name:ident),*;)*) => {$($(
        #[entry]
        fn $name(_runtime: &'static Runtime) -> Result<()> {
            Err(ErrorCode::NotSupported.because($reason))
        }
    )*)*};
}

unsupported! {
    "anywarp does not implement the driver API": cudaGetFuncBySymbol, cudaGetKernel;
    "advice about managed memory cannot be read back": cudaMemRangeGetAttribute;
    "pools cannot be shared between processes": cudaMemPoolExportToShareableHandle, cudaMemPoolImportFromShareableHandle,
        cudaMemPoolExportPointer, cudaMemPoolImportPointer;
}
