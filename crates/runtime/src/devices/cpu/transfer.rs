//! Copies and fills, in pieces that threads can share.

use std::ops::Range;
use std::{ptr, slice};

use crate::backend::{Address, Extent, Fill, Place, Transfer};

const PIECE_BYTES: usize = 64 << 10;
/// About what one core moves through its caches.
const BYTES_PER_NANOSECOND: f32 = 24.0;

pub struct Movement {
    destination: Place,
    source: Source,
    extent: Extent,
    /// Owns the source, where that was saved from pageable memory.
    _staged: Vec<u8>,
}

enum Source {
    Memory(Place),
    Pattern { value: u32, bytes: usize },
}

impl From<Transfer> for Movement {
    fn from(Transfer { destination, source, extent }: Transfer) -> Self {
        Self { destination, source: Source::Memory(source), extent, _staged: Vec::new() }
    }
}

impl From<Fill> for Movement {
    fn from(Fill { destination, extent, value, element_bytes }: Fill) -> Self {
        Self { destination, source: Source::Pattern { value, bytes: element_bytes }, extent, _staged: Vec::new() }
    }
}

/// Reads the source now. Returns the same copy from a buffer, which must be kept until that copy has run.
pub fn save_source(transfer: Transfer) -> (Transfer, Vec<u8>) {
    let extent = transfer.extent;
    let mut buffer = vec![0_u8; extent.bytes()];
    // SAFETY: the caller keeps the buffer for as long as it uses the address.
    let address = unsafe { Address::new(buffer.as_mut_ptr() as usize) };
    let saved = Place { address, pitch: extent.width, slice_pitch: extent.width * extent.height, kind: None };
    Movement::from(Transfer { destination: saved, ..transfer }).run_all();
    (Transfer { source: saved, ..transfer }, buffer)
}

impl Movement {
    /// A copy that has already read its source.
    pub fn staged(transfer: Transfer) -> Self {
        let (transfer, buffer) = save_source(transfer);
        Self { _staged: buffer, ..transfer.into() }
    }

    pub fn bytes(&self) -> usize {
        self.extent.bytes()
    }

    /// A copy onto itself is undefined in CUDA, but one piece at least makes it `memmove`.
    fn piece_bytes(&self) -> usize {
        match self.source {
            Source::Memory(source) if source.address.get().abs_diff(self.destination.address.get()) < self.bytes() => {
                self.bytes()
            }
            _ => PIECE_BYTES,
        }
    }

    pub fn pieces(&self) -> u64 {
        self.bytes().div_ceil(self.piece_bytes()) as u64
    }

    pub fn piece_nanoseconds(&self) -> f32 {
        self.piece_bytes().min(self.bytes()) as f32 / BYTES_PER_NANOSECOND
    }

    pub fn run_all(&self) {
        self.run(0..self.pieces());
    }

    /// Pieces count bytes through the box, row after row.
    pub fn run(&self, pieces: Range<u64>) {
        let Extent { width, height, .. } = self.extent;
        let mut position = pieces.start as usize * self.piece_bytes();
        let end = self.bytes().min(pieces.end as usize * self.piece_bytes());
        while position < end {
            let (row, column) = (position / width, position % width);
            let length = (width - column).min(end - position);
            let locate = |place: &Place| {
                place.address.offset(row / height * place.slice_pitch + row % height * place.pitch + column).get()
            };
            let target = locate(&self.destination) as *mut u8;
            // SAFETY: an `Address` is valid for the box that comes with it, and a pattern divides its start and width.
            unsafe {
                match self.source {
                    Source::Memory(source) => ptr::copy(locate(&source) as *const u8, target, length),
                    Source::Pattern { value, bytes: 1 } => target.write_bytes(value as u8, length),
                    Source::Pattern { value, bytes: 2 } => {
                        slice::from_raw_parts_mut(target.cast::<u16>(), length / 2).fill(value as u16);
                    }
                    Source::Pattern { value, .. } => {
                        slice::from_raw_parts_mut(target.cast::<u32>(), length / 4).fill(value);
                    }
                }
            }
            position += length;
        }
    }
}
