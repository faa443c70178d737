//! Finds and validates clang, CCCL and vendor SDKs.

mod bitcode;
mod caches;
mod content;
mod directories;
mod library;
mod machine;
mod part;
mod sdk;
mod search;

pub use caches::{KEY_DIGITS, cache_entries, cache_limit, create_private, private_cache};
pub use directories::{cache_dir, data_dir};
pub use library::is_library_header;
pub use machine::Machine;
pub use part::Part;
pub use search::{Found, Missing, Place, on_path};

/// The major version of LLVM that anywarp is built on.
pub const LLVM_VERSION: u32 = 22;

/// The release of Thrust, CUB and libcu++ that anywarp ships.
pub const CCCL_VERSION: &str = "3.5.0";
