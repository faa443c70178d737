//! From a host's name for a kernel to code that runs: registration, compilation, the cache and specialisation.

mod ahead;
mod background;
mod cache;
mod facts;
mod helper;
mod launch;
mod module;
mod process;
mod registry;
mod variant;
mod variants;

pub(crate) use cache::Cache;
pub use launch::{FunctionAttributes, KernelCall};
pub use registry::Function;
pub(crate) use registry::Registry;
