//! How the runtime calls CPU kernels, and how they call back. Generated code finds fields with `offset_of!`.

use std::ffi::{c_char, c_void};

/// The symbol of a vectorised kernel's [`BlocksEntry`].
pub const BLOCKS_ENTRY: &str = "anywarp_run_blocks";

/// Runs the blocks `first..first + count`, in rising order with x fastest.
///
/// `shared` and `workspace` belong to the calling worker, and may hold anything. Both are aligned to
/// [`SCRATCH_ALIGN`] and have [`SCRATCH_MARGIN`] writable bytes before and after them.
pub type BlocksEntry =
    unsafe extern "C" fn(launch: *const Launch, shared: *mut u8, workspace: *mut u8, first: u64, count: u64);

pub const SCRATCH_ALIGN: usize = 4096;

/// Lets a vector access to scratch memory cover idle lanes without a mask.
pub const SCRATCH_MARGIN: usize = 8192;

/// The alignment of [`Launch::arguments`].
pub const ARGUMENT_ALIGN: usize = 128;

/// One launch. It does not change while the kernel runs.
#[repr(C)]
pub struct Launch {
    /// Every argument, at its parameter's offset.
    pub arguments: *const u8,
    /// The address of each variable of the manifest, in its order.
    pub variables: *const *mut u8,
    pub services: *const Services,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    /// The size of the last-level caches, divided by the threads of the grid.
    pub cache_bytes_per_thread: u32,
}

/// What a kernel asks of the runtime. Any of these may abandon the block instead of returning.
#[repr(C)]
pub struct Services {
    /// `arguments` holds the values at their natural alignment, as CUDA's `vprintf` takes them.
    pub printf: unsafe extern "C" fn(format: *const c_char, arguments: *const u8) -> i32,
    /// `position` is the block index, then the thread index.
    pub assert_failed: unsafe extern "C" fn(
        message: *const c_char,
        file: *const c_char,
        line: u32,
        function: *const c_char,
        position: *const [u32; 6],
    ) -> !,
    pub trap: unsafe extern "C" fn() -> !,
    pub malloc: unsafe extern "C" fn(bytes: u64) -> *mut c_void,
    pub free: unsafe extern "C" fn(pointer: *mut c_void),
    /// A monotonic clock.
    pub nanoseconds: unsafe extern "C" fn() -> u64,
    /// Every running thread of the block is waiting, and has been for `rounds` calls in a row.
    pub stalled: unsafe extern "C" fn(rounds: u64),
}
