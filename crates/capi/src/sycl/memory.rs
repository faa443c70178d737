//! Unified shared memory and buffers.

use anywarp_runtime::backend::{Address, MemoryKind};
use anywarp_runtime::sycl::{Access, Buffer, Errc, HostAccess, devices, usm};

use crate::pointers::Out;

/// By `sycl::usm::alloc`, whose next value is `unknown`.
const KINDS: [MemoryKind; 3] = [MemoryKind::Pinned, MemoryKind::Device, MemoryKind::Managed];

entries! {
    fn __anywarpSyclAllocate(device: usize, context: u64, kind: usize, bytes: usize, alignment: usize, out: Out<Address>) {
        let kind = *KINDS.get(kind).ok_or_else(|| Errc::MemoryAllocation.because("the kind of memory is unknown"))?;
        Ok(out.write(usm::allocate(devices::get(device)?, kind, bytes, alignment, context)?)?)
    }

    fn __anywarpSyclFree(address: Address) {
        usm::free(address)
    }

    fn __anywarpSyclFindAllocation(address: Address, context: u64, kind: Out<usize>, device: Out<usize>) {
        let found = usm::find(address, context);
        device.offer(found.map_or(0, |(_, device)| device.ordinal));
        Ok(kind.write(KINDS.iter().take_while(|&&kind| found.is_none_or(|found| found.0 != kind)).count())?)
    }

    fn __anywarpSyclVariable(on_host: Address, device: usize, out: Out<Address>) {
        Ok(out.write(usm::variable(on_host, devices::get(device)?)?)?)
    }

    /// `memory` may be null.
    fn __anywarpSyclCreateBuffer(bytes: usize, memory: Address, out: Out<Box<Buffer>>) {
        Ok(out.write(Box::new(Buffer::new(bytes, Some(memory).filter(|memory| !memory.is_null()))))?)
    }

    fn __anywarpSyclCreateSubBuffer(whole: &Buffer, offset: usize, bytes: usize, out: Out<Box<Buffer>>) {
        Ok(out.write(Box::new(whole.part(offset, bytes)))?)
    }

    fn __anywarpSyclWaitForBuffer(buffer: &Buffer) {
        buffer.wait()
    }

    fn __anywarpSyclReleaseBuffer(buffer: Box<Buffer>) {
        drop(buffer);
        Ok(())
    }

    fn __anywarpSyclIsBufferWritten(buffer: &Buffer, out: Out<bool>) {
        Ok(out.write(buffer.is_written())?)
    }

    fn __anywarpSyclHostAddress(buffer: &Buffer, out: Out<Address>) {
        Ok(out.write(buffer.host_address()?)?)
    }

    fn __anywarpSyclAccessOnHost(buffer: &Buffer, access: &Access, out: Out<Box<HostAccess>>) {
        Ok(out.write(Box::new(buffer.access_on_host(*access)?))?)
    }

    fn __anywarpSyclReleaseHostAccess(access: Box<HostAccess>) {
        drop(access);
        Ok(())
    }
}
