//! What the SYCL headers call. Each entry returns a `sycl::errc`, and leaves its message for `__anywarpSyclMessage`.
//!
//! Programs never see these entries. The headers own each object through a smart pointer, so handles are plain boxes.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use anywarp_runtime::sycl::{Errc, Result};
use anywarp_runtime::trace::{self, Topic};

use crate::pointers::In;

/// Exports each function, which is written as if it returned `Result<()>`.
macro_rules! entries {
    ($($(#[$note:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        $(#[$note])*
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> u32 {
            $crate::sycl::enter(stringify!($name), || $body)
        }
    )*};
}

mod commands;
mod memory;
mod queries;

thread_local! {
    /// It has no destructor, so it still works in static destructors.
    static MESSAGE: Cell<*mut c_char> = const { Cell::new(std::ptr::null_mut()) };
}

#[inline]
fn enter(name: &str, body: impl FnOnce() -> Result<()>) -> u32 {
    let start = trace::is_on(Topic::Calls).then(Instant::now);
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    let result = outcome.unwrap_or_else(|_| Err(Errc::Runtime.because("this is a bug in anywarp")));
    if let Some(time) = start.map(|start| start.elapsed()) {
        trace::line(Topic::Calls, || format!("{name} = {result:?} in {time:.1?}"));
    }
    result.map_or_else(
        |error| {
            set_message(&error.message);
            error.code as u32
        },
        |()| 0,
    )
}

/// This is also how a query answers with text.
fn set_message(text: &str) {
    let old = MESSAGE.replace(CString::new(text).unwrap_or_default().into_raw());
    if !old.is_null() {
        // SAFETY: it came from `into_raw` above, and the headers copy a message before their next call.
        drop(unsafe { CString::from_raw(old) });
    }
}

#[unsafe(no_mangle)]
extern "C" fn __anywarpSyclMessage() -> *const c_char {
    MESSAGE.get()
}

fn bytes<'a>(start: In<u8>, length: usize) -> &'a [u8] {
    // SAFETY: the headers' promise, which `In` carries, and which holds for the length of the call.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.raw(), length) } }
}
