//! The C entry points of the runtime. Each converts its arguments and delegates.
//!
//! The program answers for its pointers, as CUDA's documentation of each call says. Null ones are refused.

mod arrays;
mod call;
mod copies;
mod devices;
mod graphs;
mod kernels;
mod memory;
mod pointers;
mod properties;
mod registration;
mod sharing;
mod streams;
mod sycl;
mod unsupported;
