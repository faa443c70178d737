//! Copies and fills, as commands for the driver.

use std::sync::Arc;

use super::super::context::{Object, Queue};
use super::super::description::Addressing;
use super::super::driver::call;
use crate::Result;
use crate::backend::{Extent, Fill, Place, Transfer};

/// How the driver names a byte.
#[derive(Clone)]
pub enum Site {
    /// Host memory or USM.
    Pointer(usize),
    Buffer(Arc<Object>, usize),
}

impl Site {
    pub fn offset(&self, bytes: usize) -> Self {
        match self {
            Self::Pointer(address) => Self::Pointer(address + bytes),
            Self::Buffer(buffer, offset) => Self::Buffer(Arc::clone(buffer), offset + bytes),
        }
    }

    /// The queue has nothing else to do.
    pub fn read(&self, queue: &Queue, bytes: &mut [u8]) -> Result<()> {
        copy_now(queue, &Self::Pointer(bytes.as_mut_ptr() as usize), self, bytes.len())
    }

    /// The queue has nothing else to do.
    pub fn write(&self, queue: &Queue, bytes: &[u8]) -> Result<()> {
        copy_now(queue, self, &Self::Pointer(bytes.as_ptr() as usize), bytes.len())
    }
}

pub fn copy_now(queue: &Queue, to: &Site, from: &Site, bytes: usize) -> Result<()> {
    if let (&Site::Pointer(to), &Site::Pointer(from), Addressing::System) = (to, from, queue.device.addressing) {
        // SAFETY: both are host memory of the runtime's own, of at least this size.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) };
        return Ok(());
    }
    copy(queue, to, from, bytes).and_then(|()| queue.finish())
}

/// Two pointers need USM.
fn copy(queue: &Queue, to: &Site, from: &Site, bytes: usize) -> Result<()> {
    let (driver, handle) = (&queue.device.loader.driver, queue.handle);
    match (to, from, queue.device.addressing) {
        _ if bytes == 0 => Ok(()),
        (Site::Buffer(to, start), Site::Buffer(from, offset), _) => {
            call!(driver, clEnqueueCopyBuffer(handle, from.handle, to.handle, *offset, *start, bytes, 0, 0, 0))
        }
        (Site::Buffer(to, offset), Site::Pointer(from), _) => {
            call!(driver, clEnqueueWriteBuffer(handle, to.handle, 0, *offset, bytes, *from, 0, 0, 0))
        }
        (Site::Pointer(to), Site::Buffer(from, offset), _) => {
            call!(driver, clEnqueueReadBuffer(handle, from.handle, 0, *offset, bytes, *to, 0, 0, 0))
        }
        (Site::Pointer(to), Site::Pointer(from), Addressing::Usm { usm, .. }) => {
            call!(usm, clEnqueueMemcpyINTEL(handle, 0, *to, *from, bytes, 0, 0, 0))
        }
        _ => unreachable!("the host copies its own memory"),
    }
}

/// The offsets of a box's rows in two places, and their length. A box without gaps is one row.
fn rows(places: [Place; 2], extent: Extent) -> (impl Iterator<Item = [usize; 2]>, usize) {
    let is_dense = |place: &Place| place.pitch == extent.width && place.slice_pitch == extent.width * extent.height;
    let Extent { width, height, depth } =
        if places.iter().all(is_dense) { Extent::linear(extent.bytes()) } else { extent };
    let offsets = move |row: usize| places.map(|place| row / height * place.slice_pitch + row % height * place.pitch);
    ((0..height * depth).map(offsets), width)
}

/// `to` and `from` are where the transfer's places start.
pub fn copy_box(queue: &Queue, to: &Site, from: &Site, transfer: &Transfer) -> Result<()> {
    let Transfer { destination, source, extent } = *transfer;
    let (driver, region) = (&queue.device.loader.driver, [extent.width, extent.height, extent.depth]);
    macro_rules! rectangle {
        ($function:ident, $buffer:expr, $offset:expr, $inside:expr, $host:expr, $outside:expr) => {{
            let (corner, [pitch, slice]) = ([*$offset, 0, 0], [$inside.pitch, $inside.slice_pitch]);
            let (buffer, [host_pitch, host_slice]) = ($buffer.handle, [$outside.pitch, $outside.slice_pitch]);
            call!(
                driver,
                $function(
                    queue.handle,
                    buffer,
                    0,
                    &corner,
                    &[0; 3],
                    &region,
                    pitch,
                    slice,
                    host_pitch,
                    host_slice,
                    *$host,
                    0,
                    0,
                    0
                )
            )
        }};
    }
    match (to, from) {
        (Site::Buffer(buffer, offset), Site::Pointer(host)) if !extent.is_linear() => {
            rectangle!(clEnqueueWriteBufferRect, buffer, offset, destination, host, source)
        }
        (Site::Pointer(host), Site::Buffer(buffer, offset)) if !extent.is_linear() => {
            rectangle!(clEnqueueReadBufferRect, buffer, offset, source, host, destination)
        }
        _ => {
            let (mut offsets, width) = rows([destination, source], extent);
            offsets.try_for_each(|[into, out_of]| copy(queue, &to.offset(into), &from.offset(out_of), width))
        }
    }
}

/// `to` is where the fill's place starts. A pointer needs USM.
pub fn fill(queue: &Queue, to: &Site, fill: &Fill) -> Result<()> {
    let (driver, handle) = (&queue.device.loader.driver, queue.handle);
    let (mut offsets, width) = rows([fill.destination; 2], fill.extent);
    offsets.try_for_each(|[offset, _]| {
        // Drivers write one pattern at a time, so a wider one is faster.
        let is_wide = (fill.destination.address.offset(offset).get() | width).is_multiple_of(4);
        let (value, size) = match fill.element_bytes {
            1 if is_wide => (u32::from(fill.value as u8) * 0x0101_0101, 4),
            size => (fill.value, size),
        };
        match (to.offset(offset), queue.device.addressing) {
            (Site::Buffer(buffer, offset), _) => {
                call!(driver, clEnqueueFillBuffer(handle, buffer.handle, &value, size, offset, width, 0, 0, 0))
            }
            (Site::Pointer(to), Addressing::Usm { usm, .. }) => {
                call!(usm, clEnqueueMemFillINTEL(handle, to, &value, size, width, 0, 0, 0))
            }
            _ => unreachable!("the host fills its own memory"),
        }
    })
}
