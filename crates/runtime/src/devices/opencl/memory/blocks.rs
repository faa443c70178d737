//! Memory as the driver hands it out.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use super::super::context::{Context, MEM_READ_WRITE, Object};
use super::super::description::Addressing;
use super::super::driver::{Info, create, raw};
use super::super::exit;
use super::ranges::GRAIN;
use crate::backend::MemoryKind;
use crate::{ErrorCode, Result};

const MEM_USE_HOST_POINTER: u64 = 1 << 3;
const MEM_SVM_FINE_GRAIN: u64 = 1 << 10;
const MEM_PRIVATE_ADDRESS: u64 = 0x5000;
const MEM_DEVICE_ADDRESS: u32 = 0x5001;

pub struct Block {
    /// The addresses that kernels use.
    pub range: Range<usize>,
    /// Where copies and fills go through a buffer. It is released before the memory that it stands on.
    pub buffer: Option<Arc<Object>>,
    _memory: Option<Virtual>,
}

/// An allocation of SVM or USM.
struct Virtual {
    context: Arc<Context>,
    address: usize,
}

impl Block {
    /// A plain buffer that stands for these addresses.
    pub fn pool(context: &Context, range: Range<usize>) -> Result<Self> {
        Ok(Self { buffer: Some(Arc::new(context.buffer(0, range.len(), 0)?)), range, _memory: None })
    }

    pub fn new(context: &Arc<Context>, kind: MemoryKind, bytes: usize) -> Result<Self> {
        let (handle, device) = (context.handle, context.device.id);
        let own = |address: usize| {
            ErrorCode::MemoryAllocation.unless(address != 0).map(|()| Virtual { context: Arc::clone(context), address })
        };
        // Drivers need not honour an alignment beyond that of their widest type.
        let bytes = bytes + GRAIN;
        let (address, buffer, memory) = match context.device.addressing {
            Addressing::Usm { usm, migrates, .. } => {
                let memory = own(match kind {
                    MemoryKind::Device => create!(usm, clDeviceMemAllocINTEL(handle, device, 0, bytes, 0)),
                    MemoryKind::Managed if migrates => create!(usm, clSharedMemAllocINTEL(handle, device, 0, bytes, 0)),
                    _ => create!(usm, clHostMemAllocINTEL(handle, 0, bytes, 0)),
                }?)?;
                (memory.address, None, Some(memory))
            }
            Addressing::Svm { svm, is_fine } => {
                let grain = if is_fine && kind != MemoryKind::Device { MEM_SVM_FINE_GRAIN } else { 0 };
                let memory = own(raw!(svm, clSVMAlloc(handle, MEM_READ_WRITE | grain, bytes, 0)))?;
                (memory.address, Some(context.buffer(MEM_USE_HOST_POINTER, bytes, memory.address)?), Some(memory))
            }
            Addressing::BufferAddresses(driver) => {
                let properties = [MEM_PRIVATE_ADDRESS, 1, 0];
                let buffer =
                    create!(driver, clCreateBufferWithProperties(handle, &properties, MEM_READ_WRITE, bytes, 0))?;
                let buffer = Object::new(buffer, context.driver.clReleaseMemObject);
                let address = Info::of(context.driver.clGetMemObjectInfo, buffer.handle, MEM_DEVICE_ADDRESS).number();
                ErrorCode::MemoryAllocation.unless(address != 0)?;
                (address, Some(buffer), None)
            }
            Addressing::System | Addressing::Pool => unreachable!("these take no blocks from the driver"),
        };
        Ok(Self { range: address..address + bytes, buffer: buffer.map(Arc::new), _memory: memory })
    }

    /// The aligned part. It stops short of the end, so that it never touches another block's.
    pub fn usable(&self) -> Range<usize> {
        let start = self.range.start.next_multiple_of(GRAIN);
        start..start + self.range.len() - GRAIN
    }
}

impl Drop for Virtual {
    fn drop(&mut self) {
        match self.context.device.addressing {
            _ if exit::has_begun() => {}
            Addressing::Usm { usm, .. } => _ = raw!(usm, clMemFreeINTEL(self.context.handle, self.address)),
            Addressing::Svm { svm, .. } => raw!(svm, clSVMFree(self.context.handle, self.address)),
            _ => {}
        }
    }
}

/// Addresses of the host's that nothing else will be given. They fault until they are opened.
pub struct Reservation(pub Range<usize>);

impl Reservation {
    /// `start` is 0 for anywhere.
    pub fn new(start: usize, length: usize) -> Result<Self> {
        let place = if start == 0 { 0 } else { libc::MAP_FIXED_NOREPLACE };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | place;
        // SAFETY: without MAP_FIXED, a new mapping replaces nothing.
        let start = unsafe { libc::mmap(start as *mut c_void, length, libc::PROT_NONE, flags, -1, 0) };
        ErrorCode::MemoryAllocation.unless(start != libc::MAP_FAILED)?;
        Ok(Self(start as usize..start as usize + length))
    }

    pub fn open(&self, pages: Range<usize>) -> Result<()> {
        self.protect(pages, libc::PROT_READ | libc::PROT_WRITE)
    }

    /// Their contents are given up.
    pub fn close(&self, pages: Range<usize>) -> Result<()> {
        self.protect(pages.clone(), libc::PROT_NONE)?;
        // SAFETY: the pages are this reservation's own, and nothing can read them now.
        unsafe { libc::madvise(pages.start as *mut c_void, pages.len(), libc::MADV_DONTNEED) };
        Ok(())
    }

    fn protect(&self, pages: Range<usize>, protection: i32) -> Result<()> {
        assert!(self.0.start <= pages.start && pages.end <= self.0.end);
        // SAFETY: the pages are this reservation's own, and no reference points into them.
        let status = unsafe { libc::mprotect(pages.start as *mut c_void, pages.len(), protection) };
        ErrorCode::MemoryAllocation.unless(status == 0)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the range is this reservation's own.
        unsafe { libc::munmap(self.0.start as *mut c_void, self.0.len()) };
    }
}
