//! SYCL's queues, buffers and kernels, on the runtime's streams and memory.
//!
//! A command group becomes a [`node::Node`]. Streams keep device work in order, so a group goes to its queue's stream as
//! soon as all that it depends on has gone to some stream. Only what waits for the host is held back.

mod buffer;
pub mod devices;
mod error;
mod geometry;
mod group;
mod host_threads;
pub mod kernels;
mod lane;
mod movement;
mod node;
mod queue;
pub mod usm;

pub use anywarp_image::sycl::Aspect;
pub use buffer::{Access, Buffer, HostAccess};
pub use error::{Errc, Error, Result};
pub use geometry::Space;
pub use group::Group;
pub use movement::Block;
pub use queue::{Event, Queue};
