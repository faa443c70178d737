//! Copies and fills between boxes of memory, as the runtime's commands.

use super::{Errc, Result};
use crate::backend::{Address, Extent};
use crate::memory::{Direction, Region};
use crate::{Command, ErrorCode, Runtime};

/// What a pointer and a size, or an accessor, covers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Block {
    address: Address,
    extent: Extent,
    pitch: usize,
    /// From one slice to the next.
    rows: usize,
}

impl Block {
    pub(super) fn linear(address: Address, bytes: usize) -> Self {
        Self::packed(address, Extent::linear(bytes))
    }

    fn packed(address: Address, extent: Extent) -> Self {
        Self { address, extent, pitch: extent.width, rows: extent.height }
    }

    pub(super) fn bytes(&self) -> usize {
        self.extent.bytes()
    }

    pub(super) fn is_packed(&self) -> bool {
        let Extent { width, height, depth } = self.extent;
        (self.pitch == width || height * depth == 1) && (self.rows == height || depth == 1)
    }

    /// As one row, if there are no gaps.
    fn flattened(self) -> Self {
        if self.is_packed() { Self::linear(self.address, self.bytes()) } else { self }
    }

    fn region(&self) -> Region {
        Region { address: self.address, pitch: self.pitch, rows: self.rows }
    }

    fn part(self, start: [usize; 3], [width, height, depth]: [usize; 3]) -> Self {
        Self { address: self.region().at(start).address, extent: Extent { width, height, depth }, ..self }
    }

    /// Boxes that hold the first `bytes` bytes: whole slices, whole rows, and the rest. Each comes with its offset.
    pub(super) fn leading(self, bytes: usize) -> [(usize, Self); 3] {
        let Extent { width, height, .. } = self.extent;
        let (slices, rows, rest) = (bytes / (width * height), bytes / width % height, bytes % width);
        [
            (0, self.part([0; 3], [width, height, slices])),
            (slices * width * height, self.part([0, 0, slices], [width, rows, 1])),
            (bytes - rest, self.part([0, rows, slices], [rest, 1, 1])),
        ]
    }

    pub(super) fn offset(self, start: usize, bytes: usize) -> Self {
        Self::linear(self.address.offset(start), bytes)
    }
}

/// The two have as many bytes, and either the same extent or one has no gaps.
pub(super) fn copy(to: Block, from: Block) -> Result<Command> {
    let (to, from) = match (to.is_packed(), from.is_packed()) {
        (true, true) => (to.flattened(), from.flattened()),
        (true, false) => (Block::packed(to.address, from.extent), from),
        (false, true) => (to, Block::packed(from.address, to.extent)),
        (false, false) => (to, from),
    };
    Runtime::get().copy_command(to.region(), from.region(), from.extent, Direction::DEFAULT).map_err(explain)
}

/// `pattern` must stay where it is until the commands have been queued.
pub(super) fn fill(to: Block, pattern: &[u8]) -> Result<Vec<Command>> {
    let (to, runtime) = (to.flattened(), Runtime::get());
    if to.bytes() == 0 {
        return Ok(Vec::new());
    }
    let repeats = |&bytes: &usize| {
        let is_aligned = (pattern.len() | to.address.get()).is_multiple_of(bytes);
        is_aligned && pattern.chunks(bytes).all(|chunk| *chunk == pattern[..bytes])
    };
    if let Some(bytes) = [1, 2, 4].into_iter().find(repeats).filter(|_| runtime.memory.find(to.address).is_some()) {
        let value = pattern[..bytes].iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        return Ok(vec![runtime.fill_command(to.region(), to.extent, value, bytes).map_err(explain)?]);
    }
    // Devices fill with no longer pattern, so one element is written and then doubled along each axis.
    let mut done = [pattern.len(), 1, 1];
    // SAFETY: the caller's promise.
    let source = Block::linear(unsafe { Address::new(pattern.as_ptr() as usize) }, pattern.len());
    let mut commands = vec![copy(to.part([0; 3], done), source)?];
    for (axis, size) in [to.extent.width, to.extent.height, to.extent.depth].into_iter().enumerate() {
        while done[axis] < size {
            let (mut start, mut extent) = ([0; 3], done);
            (start[axis], extent[axis]) = (done[axis], done[axis].min(size - done[axis]));
            commands.push(copy(to.part(start, extent), to.part([0; 3], extent))?);
            done[axis] += extent[axis];
        }
    }
    Ok(commands)
}

fn explain(error: crate::Error) -> super::Error {
    match error.code {
        ErrorCode::InvalidValue => Errc::Invalid.because("a pointer is null, or the bytes run past its allocation"),
        _ => error.into(),
    }
}
