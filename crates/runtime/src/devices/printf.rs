//! Formats what kernels print, with the host's C library.

use std::ffi::{CString, c_char, c_int};

use anywarp_image::services_abi::{INTEGER_CONVERSIONS, LONG_MODIFIERS, MODIFIERS, WIDE_CONVERSIONS};

/// The arguments of one `printf`, in order.
pub trait Values {
    fn are_absent(&self) -> bool;
    fn next<const N: usize>(&mut self) -> [u8; N];
    fn string(&mut self) -> *const c_char;
}

/// Goes through C's `stdout`, to keep its place among what the host prints.
pub fn write_out(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: the buffer is valid for its length.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

/// # Safety
/// Each string that `values` gives is one that C's `printf` may read.
pub unsafe fn expand(mut format: &[u8], values: &mut impl Values) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        let Some(length) = format[start + 1..].iter().position(|byte| !MODIFIERS.contains(byte)) else { break };
        text.extend(&format[..start]);
        let (directive, rest) = format[start..].split_at(length + 2);
        // SAFETY: the caller's promise.
        unsafe { convert(directive, values, &mut text) };
        format = rest;
    }
    text.extend(format);
    text
}

/// # Safety
/// As for [`expand`].
unsafe fn convert(directive: &[u8], values: &mut impl Values, text: &mut Vec<u8>) {
    let (&conversion, modifiers) = directive.split_last().expect("a directive has a conversion");
    if conversion == b'%' {
        return text.push(b'%');
    }
    let is_integer = INTEGER_CONVERSIONS.contains(&conversion);
    if !(is_integer || WIDE_CONVERSIONS.contains(&conversion) || b"cs".contains(&conversion)) || values.are_absent() {
        return text.extend(directive);
    }
    let is_long = is_integer && modifiers.iter().any(|byte| LONG_MODIFIERS.contains(byte));
    let mut format = Vec::new();
    for &byte in modifiers.iter().filter(|byte| !LONG_MODIFIERS.contains(byte)) {
        match byte {
            b'*' => match c_int::from_ne_bytes(values.next()) {
                ..0 if format.ends_with(b".") => drop(format.pop()),
                number => format.extend(number.to_string().bytes()),
            },
            _ => format.push(byte),
        }
    }
    format.extend(if is_long { &b"ll"[..] } else { b"" });
    format.push(conversion);
    let format = CString::new(format).expect("a directive has no nul");
    macro_rules! print {
        ($value:expr) => {{
            let value = $value;
            // SAFETY: the value has the type that the directive names, and the buffer the size that was asked for.
            unsafe {
                let length = libc::snprintf(std::ptr::null_mut(), 0, format.as_ptr(), value).max(0) as usize;
                let start = text.len();
                text.resize(start + length + 1, 0);
                libc::snprintf(text[start..].as_mut_ptr().cast(), length + 1, format.as_ptr(), value);
                text.pop();
            }
        }};
    }
    match conversion {
        b's' => print!(values.string()),
        _ if is_long || conversion == b'p' => print!(i64::from_ne_bytes(values.next())),
        _ if is_integer || conversion == b'c' => print!(c_int::from_ne_bytes(values.next())),
        _ => print!(f64::from_ne_bytes(values.next())),
    }
}
