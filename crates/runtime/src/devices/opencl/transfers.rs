//! Copies and fills: by the host where it reaches both sides, and otherwise by the driver.

use std::slice;

use super::description::Addressing;
use super::memory::site::{self, Site};
use super::session::{Sequel, Session};
use super::streams::Covered;
use crate::Result;
use crate::backend::{Address, Extent, Fill, MemoryKind, Place, StreamHandle, Transfer};
use crate::devices::cpu::transfer::{self, Movement};

/// Up to this size, the thread that asks does the work if the stream is clear, and saves a pageable source if not.
const SMALL_BYTES: usize = 64 << 10;

impl Session {
    fn is_for_host(&self, sites: &[&Site]) -> bool {
        !matches!(self.context.device.addressing, Addressing::Usm { .. })
            && sites.iter().all(|site| matches!(site, Site::Pointer(_)))
    }

    pub(super) fn copy(&mut self, handle: StreamHandle, mut transfer: Transfer) -> Result<Sequel> {
        let Transfer { destination, source, extent } = transfer;
        if destination.address == source.address {
            return Ok(Sequel::Nothing);
        }
        let (to, mut from) =
            (self.memory.prepare(destination, &mut self.streams)?, self.memory.prepare(source, &mut self.streams)?);
        let (is_small, is_for_host) = (extent.bytes() <= SMALL_BYTES, self.is_for_host(&[&to, &from]));
        let must_wait = destination.kind.is_none() || (source.kind.is_none() && !is_small);
        if is_for_host && (must_wait || (is_small && self.streams.is_clear(handle))) {
            return Ok(Sequel::Wait(must_wait.then(|| self.streams.ahead_of(handle)), Some(transfer.into())));
        }
        if let (Site::Buffer(..), &Site::Pointer(start)) = (&to, &from) {
            let span = source.span(extent).len();
            // SAFETY: the source is host memory, which the program lets the copy read.
            self.memory.notice(unsafe { slice::from_raw_parts(start as *const u8, span) }, &mut self.streams)?;
        }
        let mut saved = Vec::new();
        if source.kind.is_none() && !must_wait {
            (transfer, saved) = transfer::save_source(transfer);
            from = Site::Pointer(transfer.source.address.get());
        }
        let stream = self.streams.open(handle)?;
        if is_for_host {
            stream.host.enqueue_brief(&self.context, &stream.queue, move || Movement::from(transfer).run_all())?;
        } else {
            site::copy_box(&stream.queue, &to, &from, &transfer)?;
        }
        if !saved.is_empty() {
            stream.keep(saved)?;
        }
        if must_wait { Ok(Sequel::Wait(Some(Covered::by(handle)), None)) } else { stream.send().map(Sequel::from) }
    }

    /// Copies a few bytes to device memory, in the stream's order.
    pub(super) fn upload(&mut self, handle: StreamHandle, address: usize, bytes: &[u8]) -> Result<()> {
        let place = |address: usize, kind: Option<MemoryKind>| Place {
            // SAFETY: the destination is the session's own, and a small pageable source is read at once.
            address: unsafe { Address::new(address) },
            pitch: bytes.len(),
            slice_pitch: bytes.len(),
            kind,
        };
        let (destination, source) = (place(address, Some(MemoryKind::Device)), place(bytes.as_ptr() as usize, None));
        if let Sequel::Wait(_, Some(movement)) =
            self.copy(handle, Transfer { destination, source, extent: Extent::linear(bytes.len()) })?
        {
            movement.run_all();
        }
        Ok(())
    }

    pub(super) fn fill(&mut self, handle: StreamHandle, fill: Fill) -> Result<Sequel> {
        let to = self.memory.prepare(fill.destination, &mut self.streams)?;
        let is_for_host = self.is_for_host(&[&to]);
        if is_for_host && fill.extent.bytes() <= SMALL_BYTES && self.streams.is_clear(handle) {
            return Ok(Sequel::Wait(None, Some(fill.into())));
        }
        let stream = self.streams.open(handle)?;
        if is_for_host {
            stream.host.enqueue_brief(&self.context, &stream.queue, move || Movement::from(fill).run_all())?;
        } else {
            site::fill(&stream.queue, &to, &fill)?;
        }
        stream.send().map(Sequel::from)
    }
}
