//! Steps that every target takes with a kernel.

pub mod aggregates;
pub mod aliasing;
pub mod alignment;
pub mod arguments;
pub mod calls;
pub mod inlining;
pub mod layout;
pub mod link;
pub mod loops;
pub mod one_thread;
pub mod origins;
pub mod pointers;
pub mod relocation;
pub mod resume;
pub mod services;
pub mod ssa;

use anywarp_image::{Kernel, Manifest, Specialisation};

use crate::pipeline::Emit;

pub struct Request<'a> {
    pub manifest: &'a Manifest,
    pub kernel: &'a Kernel,
    pub specialisation: &'a Specialisation,
    pub form: Emit,
}
