//! The host's side of [`anywarp_image::services_abi`]: it sets up the block, and reads what kernels have left there.

use std::ffi::{CStr, c_char};
use std::io::{self, Write};
use std::mem::offset_of;

use anywarp_image::services_abi::{Fault, GRANULE_BYTES, Header, LOG_OFFSET, Record, TO_STANDARD_ERROR};

use super::printf::{self, Values};
use crate::{ErrorCode, Result, trace};

const RECORD_BYTES: usize = size_of::<Record>();

/// Copies from this offset in the block, whatever kernels may be running.
pub type Read<'a> = &'a dyn Fn(usize, &mut [u8]) -> Result<()>;

/// Bytes to write at an offset in the block.
pub struct Patch {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

/// The memory that `malloc` in kernels draws on: a bitmap, and then granules.
pub struct KernelHeap {
    granules: usize,
}

impl KernelHeap {
    /// `limit` is `cudaLimitMallocHeapSize`.
    pub fn new(limit: usize) -> Self {
        Self { granules: (limit / GRANULE_BYTES as usize).clamp(1, 1 << 30).next_multiple_of(8 * 256) }
    }

    /// So many bytes at the start must be zero.
    pub fn zeroed_bytes(&self) -> usize {
        self.granules / 8
    }

    pub fn bytes(&self) -> usize {
        self.zeroed_bytes() + self.granules * GRANULE_BYTES as usize
    }

    /// Tells kernels that the heap is at this address.
    pub fn patch(&self, address: usize) -> Patch {
        let fields = [address + self.zeroed_bytes(), address, self.granules];
        Patch { offset: offset_of!(Header, heap), bytes: fields.map(usize::to_ne_bytes).concat() }
    }
}

pub struct Log {
    capacity: usize,
    /// The position of the first record that has not been written out.
    cursor: u32,
}

impl Log {
    /// `limit` is `cudaLimitPrintfFifoSize`. A record holds its format, so the log is larger than NVIDIA's would be.
    pub fn new(limit: usize) -> Self {
        Self { capacity: limit.saturating_mul(8).clamp(1 << 20, 1 << 30).next_power_of_two(), cursor: 0 }
    }

    /// The size of the whole block, which must be zeroed.
    pub fn block_bytes(&self) -> usize {
        LOG_OFFSET + self.capacity
    }

    /// Tells kernels the size of the log.
    pub fn patch(&self) -> Patch {
        Patch { offset: offset_of!(Header, log_mask), bytes: (self.capacity as u32 - 1).to_ne_bytes().into() }
    }

    /// Writes out what kernels have printed since the last call. The error is a kernel's fault.
    pub fn drain(&mut self, read: Read<'_>) -> Result<()> {
        let mut header = [0; offset_of!(Header, log_mask)];
        read(0, &mut header)?;
        let [output, errors] = self.take(word(&header, offset_of!(Header, written)), read)?;
        if !output.is_empty() {
            printf::write_out(&output);
        }
        // With standard error closed, there is nobody to tell.
        _ = io::stderr().write_all(&errors);
        check(word(&header, offset_of!(Header, fault)))
    }

    /// The text for standard output and for standard error, from the whole records before `written`.
    fn take(&mut self, written: u32, read: Read<'_>) -> Result<[Vec<u8>; 2]> {
        let has_overflowed = written.wrapping_sub(self.cursor) as usize > self.capacity;
        if has_overflowed {
            trace::report(format_args!("kernels printed too much, and some is lost; raise cudaLimitPrintfFifoSize"));
            self.cursor = written.wrapping_sub(self.capacity as u32);
        }
        let mut bytes = vec![0; written.wrapping_sub(self.cursor) as usize];
        let (start, length) = (self.cursor as usize % self.capacity, bytes.len());
        let (before_wrap, after_wrap) = bytes.split_at_mut(length.min(self.capacity - start));
        for (offset, part) in [(start, before_wrap), (0, after_wrap)].into_iter().filter(|(_, part)| !part.is_empty()) {
            read(LOG_OFFSET + offset, part)?;
        }
        let (mut texts, mut rest) = ([Vec::new(), Vec::new()], &bytes[..]);
        while rest.len() >= RECORD_BYTES {
            let (stamp, size) = (word(rest, offset_of!(Record, stamp)), word(rest, offset_of!(Record, bytes)));
            let body = rest.get(RECORD_BYTES..size as usize / RECORD_BYTES * RECORD_BYTES);
            let used = match body.filter(|_| stamp == !self.cursor) {
                Some(body) => {
                    let mut values = Packed(body);
                    // SAFETY: `Packed` gives only strings that end in a nul.
                    let text = unsafe { printf::expand(values.text().to_bytes(), &mut values) };
                    texts[(size & TO_STANDARD_ERROR) as usize].extend(text);
                    RECORD_BYTES + body.len()
                }
                None if has_overflowed => RECORD_BYTES,
                // A running kernel is still writing it.
                None => break,
            };
            (rest, self.cursor) = (&rest[used..], self.cursor.wrapping_add(used as u32));
        }
        Ok(texts)
    }
}

/// The error for a value of [`Header::fault`].
pub fn check(fault: u32) -> Result<()> {
    match fault {
        0 => Ok(()),
        fault if fault == Fault::Assertion as u32 => Err(ErrorCode::Assert.into()),
        fault if fault == Fault::Trap as u32 => Err(ErrorCode::LaunchFailure.because("a kernel trapped")),
        _ => Err(ErrorCode::LaunchFailure.because("a kernel freed memory that `malloc` did not give it")),
    }
}

fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_ne_bytes(Packed(&bytes[offset..]).next())
}

/// What is left of a record. One that was overwritten reads as zeros past its end.
struct Packed<'a>(&'a [u8]);

impl<'a> Packed<'a> {
    fn text(&mut self) -> &'a CStr {
        let text = CStr::from_bytes_until_nul(self.0).unwrap_or_default();
        self.0 = self.0.get(text.count_bytes() + 1..).unwrap_or_default();
        text
    }
}

impl Values for Packed<'_> {
    fn are_absent(&self) -> bool {
        self.0.is_empty()
    }

    fn next<const N: usize>(&mut self) -> [u8; N] {
        let (value, rest) = self.0.split_first_chunk().unwrap_or((&[0; N], &[]));
        self.0 = rest;
        *value
    }

    fn string(&mut self) -> *const c_char {
        self.text().as_ptr()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes `printf("%d %s\n", number, "x")` as a kernel would, and returns the position after it.
    fn print(ring: &mut [u8], start: u32, number: u32, is_whole: bool) -> u32 {
        let body = [&b"%d %s\n\0"[..], &number.to_ne_bytes(), b"x\0\0\0\0"].concat();
        let header = [if is_whole { !start } else { 0 }, 24].map(u32::to_ne_bytes);
        for (index, byte) in header.as_flattened().iter().chain(&body).enumerate() {
            ring[(start as usize + index) % ring.len()] = *byte;
        }
        start.wrapping_add(24)
    }

    fn take(log: &mut Log, ring: &[u8], written: u32) -> String {
        let read = |offset: usize, bytes: &mut [u8]| {
            bytes.copy_from_slice(&ring[offset - LOG_OFFSET..][..bytes.len()]);
            Ok(())
        };
        String::from_utf8(log.take(written, &read).unwrap()[0].clone()).unwrap()
    }

    #[test]
    fn a_record_waits_until_it_is_whole_and_may_wrap() {
        let start = 0_u32.wrapping_sub(40);
        let (mut log, mut ring) = (Log { capacity: 128, cursor: start }, [0; 128]);
        let second = print(&mut ring, start, 1, true);
        let third = print(&mut ring, second, 2, false);
        let end = print(&mut ring, third, 3, true);
        assert_eq!(take(&mut log, &ring, end), "1 x\n");
        print(&mut ring, second, 2, true);
        assert_eq!([take(&mut log, &ring, end), take(&mut log, &ring, end)], ["2 x\n3 x\n", ""]);
    }

    #[test]
    fn after_an_overflow_the_latest_records_are_kept() {
        let (mut log, mut ring) = (Log { capacity: 64, cursor: 0 }, [0; 64]);
        let end = (0..9).fold(0, |start, number| print(&mut ring, start, number, true));
        assert_eq!(take(&mut log, &ring, end), "7 x\n8 x\n");
    }
}
