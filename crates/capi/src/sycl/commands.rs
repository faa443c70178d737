//! Queues, command groups and events.

use anywarp_runtime::backend::Address;
use anywarp_runtime::sycl::{Access, Block, Buffer, Event, Group, Queue, Space, devices};

use super::bytes;
use crate::pointers::{In, Out};

/// A C++ function object, which the runtime owns from the call on. It throws nothing.
#[repr(C)]
struct Callback {
    object: Address,
    call: extern "C" fn(Address, *const u8),
    destroy: extern "C" fn(Address),
}

impl Callback {
    fn call(self, data: *const u8) {
        (self.call)(self.object, data);
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        (self.destroy)(self.object);
    }
}

entries! {
    fn __anywarpSyclCreateQueue(device: usize, in_order: bool, profiled: bool, out: Out<Box<Queue>>) {
        Ok(out.write(Box::new(Queue::new(devices::get(device)?, in_order, profiled)?))?)
    }

    fn __anywarpSyclReleaseQueue(queue: Box<Queue>) {
        drop(queue);
        Ok(())
    }

    fn __anywarpSyclWaitForQueue(queue: &Queue) {
        queue.wait()
    }

    fn __anywarpSyclIsQueueEmpty(queue: &Queue, out: Out<bool>) {
        Ok(out.write(queue.is_empty())?)
    }

    fn __anywarpSyclBeginGroup(queue: &Queue, out: Out<Box<Group>>) {
        Ok(out.write(Box::new(Group::new(queue)))?)
    }

    fn __anywarpSyclAbandonGroup(group: Box<Group>) {
        drop(group);
        Ok(())
    }

    fn __anywarpSyclSubmitGroup(group: Box<Group>, out: Out<Box<Event>>) {
        Ok(out.write(Box::new(group.submit()?))?)
    }

    fn __anywarpSyclDependOn(group: &mut Group, event: &Event) {
        group.depend_on(event);
        Ok(())
    }

    fn __anywarpSyclMakeBarrier(group: &mut Group) {
        group.make_barrier();
        Ok(())
    }

    fn __anywarpSyclRequire(group: &mut Group, buffer: &Buffer, access: &Access, out: Out<Address>) {
        Ok(out.write(group.require(buffer, *access)?)?)
    }

    fn __anywarpSyclResolvePlaceholder(group: &mut Group, held: u64, address: Address) {
        group.resolve_placeholder(held, address);
        Ok(())
    }

    fn __anywarpSyclReserveLocal(group: &mut Group, size: usize, alignment: usize, out: Out<usize>) {
        Ok(out.write(group.reserve_local(size, alignment))?)
    }

    /// `contents` is null for zeros.
    fn __anywarpSyclScratch(group: &mut Group, contents: In<u8>, size: usize, out: Out<Address>) {
        Ok(out.write(group.scratch(size, bytes(contents, if contents.raw().is_null() { 0 } else { size }))?)?)
    }

    fn __anywarpSyclLaunch(group: &mut Group, stub: Address, space: &Space, functor: In<u8>, size: usize) {
        group.launch(stub, space, bytes(functor, size))
    }

    fn __anywarpSyclCopy(group: &mut Group, to: &Block, from: &Block) {
        group.copy(*to, *from)
    }

    fn __anywarpSyclFill(group: &mut Group, to: &Block, pattern: In<u8>, size: usize) {
        group.fill(*to, bytes(pattern, size))
    }

    fn __anywarpSyclPrefetch(group: &mut Group, address: Address, size: usize) {
        group.prefetch(address, size);
        Ok(())
    }

    fn __anywarpSyclReadBack(group: &mut Group, address: Address, size: usize, reader: Callback) {
        group.read_back(address, size, Box::new(|copy| reader.call(copy.as_ptr())));
        Ok(())
    }

    fn __anywarpSyclHostTask(group: &mut Group, task: Callback, size: usize) {
        // SAFETY: the header gives the size of the object, which nothing else uses until the group is submitted.
        let captures = unsafe { std::slice::from_raw_parts_mut(task.object.get() as *mut u8, size) };
        group.move_to_host(captures)?;
        group.set_host_task(Box::new(|| task.call(std::ptr::null())));
        Ok(())
    }

    fn __anywarpSyclReleaseEvent(event: Box<Event>) {
        drop(event);
        Ok(())
    }

    fn __anywarpSyclWaitForEvent(event: &Event) {
        event.wait()
    }

    fn __anywarpSyclIsEventComplete(event: &Event, out: Out<bool>) {
        Ok(out.write(event.is_complete())?)
    }

    fn __anywarpSyclEventTime(event: &Event, moment: usize, out: Out<u64>) {
        Ok(out.write(event.time(moment)?)?)
    }
}
