//! A command group, from its recording to its submission.

use std::sync::Arc;
use std::time::Instant;

use anywarp_image::FieldKind;

use super::buffer::{self, Plan, Requirement};
use super::lane::Scratch;
use super::node::{self, Node, Released, Times};
use super::{Access, Block, Buffer, Errc, Event, Queue, Result, Space, host_threads, kernels, movement};
use crate::backend::{Address, Geometry, Hint, MemoryKind};
use crate::kernels::{Function, KernelCall};
use crate::{Command, Runtime, Stream};

/// The upper half of what a placeholder accessor holds in place of its address. No address has it.
const PLACEHOLDER_TAG: u64 = 0xa5c1_f00d;

pub struct Group {
    queue: Queue,
    dependencies: Vec<Arc<Node>>,
    requirements: Vec<Requirement>,
    /// What placeholder accessors hold, and their addresses on this device.
    placeholders: Vec<(u64, Address)>,
    local_bytes: usize,
    is_barrier: bool,
    steps: Vec<Step>,
    host_task: Option<Box<dyn FnOnce() + Send>>,
    scratch: Vec<Scratch>,
    /// Host memory that the steps read.
    sources: Vec<Box<[u8]>>,
    read_backs: Vec<ReadBack>,
}

enum Step {
    Command(Command),
    Prefetch(Address, usize),
}

type Reader = Box<dyn FnOnce(&[u8]) + Send>;

struct ReadBack {
    from: Block,
    reader: Reader,
}

impl Group {
    pub fn new(queue: &Queue) -> Self {
        Self {
            queue: queue.clone(),
            dependencies: Vec::new(),
            requirements: Vec::new(),
            placeholders: Vec::new(),
            local_bytes: 0,
            is_barrier: false,
            steps: Vec::new(),
            host_task: None,
            scratch: Vec::new(),
            sources: Vec::new(),
            read_backs: Vec::new(),
        }
    }

    pub fn depend_on(&mut self, event: &Event) {
        self.dependencies.push(Arc::clone(&event.node));
    }

    /// Puts the group after all earlier ones of its queue, and before all later ones.
    pub fn make_barrier(&mut self) {
        self.is_barrier = true;
    }

    /// Returns where the command finds the buffer.
    pub fn require(&mut self, buffer: &Buffer, access: Access) -> Result<Address> {
        let requirement = buffer.require(access, Some(&self.queue.lane))?;
        let address = requirement.address();
        self.requirements.push(requirement);
        Ok(address)
    }

    pub fn resolve_placeholder(&mut self, held: u64, address: Address) {
        self.placeholders.push((held, address));
    }

    /// Returns the offset within the kernel's dynamic shared memory.
    pub fn reserve_local(&mut self, bytes: usize, alignment: usize) -> usize {
        let offset = self.local_bytes.checked_next_multiple_of(alignment).unwrap_or(usize::MAX);
        self.local_bytes = offset.saturating_add(bytes);
        offset
    }

    /// Device memory that lasts as long as the command. It starts with `contents`, and is zero if there are none.
    pub fn scratch(&mut self, bytes: usize, contents: &[u8]) -> Result<Address> {
        let block = self.queue.lane.scratch(bytes)?;
        let address = block.memory.address();
        self.scratch.push(block);
        self.fill(Block::linear(address, bytes), if contents.is_empty() { &[0] } else { contents })?;
        Ok(address)
    }

    pub fn launch(&mut self, stub: Address, space: &Space, argument: &[u8]) -> Result<()> {
        let (function, device) = (kernels::by_stub(stub)?, self.queue.device());
        kernels::check_support(&function, device)?;
        let slices = space.slices(&function.kernel()?.features, device)?;
        self.allow_local_memory(&function)?;
        let mut argument = self.with_addresses(&function, argument)?;
        for slice in slices {
            if slice.first_block != [0; 2] {
                // A range kernel of several dimensions starts with these.
                argument[..8].copy_from_slice(slice.first_block.map(u32::to_ne_bytes).as_flattened());
            }
            let (grid, block) = (slice.grid, slice.block);
            let geometry = Geometry { grid, block, dynamic_shared_bytes: self.local_bytes, cooperative: false };
            // SAFETY: the kernel has one parameter, and `with_addresses` saw that the argument is as large.
            let call = unsafe { KernelCall::new(device, Arc::clone(&function), geometry, &argument.as_ptr()) }?;
            if self.queue.is_profiled {
                function.compile(device, block)?;
            }
            self.steps.push(Step::Command(Command::Kernel(call)));
        }
        Ok(())
    }

    fn allow_local_memory(&self, function: &Function) -> Result<()> {
        let (device, bytes) = (self.queue.device(), self.local_bytes);
        let (limits, fixed) = (device.limits()?, function.kernel()?.static_shared_bytes as usize);
        if bytes.saturating_add(fixed) <= limits.shared_bytes {
            return Ok(());
        }
        let most = limits.shared_bytes_on_request.saturating_sub(fixed);
        Errc::MemoryAllocation.unless(bytes <= most, || {
            format!("the local accessors take {bytes} bytes, and {} has {most} for them", device.name)
        })?;
        Ok(function.set_max_dynamic_shared_bytes(device, most as i32)?)
    }

    fn with_addresses(&self, function: &Function, argument: &[u8]) -> Result<Vec<u8>> {
        let (kernel, mut argument) = (function.kernel()?, argument.to_vec());
        Errc::Kernel.unless(kernel.parameters.len() == 1 && kernel.argument_bytes() == argument.len(), || {
            "the kernel's functor has another size on the device".into()
        })?;
        self.resolve_placeholders(&mut argument);
        let words = argument.as_chunks::<8>().0;
        let mut pointers = kernel.fields.iter().filter(|field| field.kind == FieldKind::Pointer);
        let is_unresolved =
            pointers.any(|field| u64::from_ne_bytes(words[field.offset as usize / 8]) >> 32 == PLACEHOLDER_TAG);
        Errc::KernelArgument
            .unless(!is_unresolved, || "a placeholder accessor was not given to handler::require".into())?;
        Ok(argument)
    }

    /// A functor is copied before its placeholder accessors have addresses, so they are found by what they hold.
    fn resolve_placeholders(&self, functor: &mut [u8]) {
        for &(held, address) in &self.placeholders {
            replace_words(functor, |word| (word == held).then_some(address));
        }
    }

    /// Programs give host tasks the accessors of kernels. This points those in `functor` at the host's replicas.
    pub fn move_to_host(&mut self, functor: &mut [u8]) -> Result<()> {
        self.resolve_placeholders(functor);
        let original = functor.as_chunks::<8>().0.to_vec();
        for requirement in &mut self.requirements {
            let (start, bytes) = (requirement.address().get(), requirement.bytes());
            let offset = |word: u64| (word as usize).checked_sub(start).filter(|&offset| offset < bytes);
            // An accessor that the functor holds out of sight must keep the replica that it points to.
            if original.iter().any(|word| offset(u64::from_ne_bytes(*word)).is_some()) {
                *requirement = requirement.on_host()?;
                replace_words(functor, |word| Some(requirement.address().offset(offset(word)?)));
            }
        }
        Ok(())
    }

    /// Copies all of `from` to the start of `to`, element after element.
    pub fn copy(&mut self, to: Block, mut from: Block) -> Result<()> {
        let bytes = from.bytes();
        Errc::Invalid.unless(bytes <= to.bytes(), || "the destination is smaller than the source".into())?;
        if bytes == 0 {
            return Ok(());
        }
        if to.is_packed() {
            return self.add_copy(to.offset(0, bytes), from);
        }
        if !from.is_packed() {
            let between = Block::linear(self.scratch(bytes, &[])?, bytes);
            self.add_copy(between, from)?;
            from = between;
        }
        let mut parts = to.leading(bytes).into_iter().filter(|(_, part)| part.bytes() > 0);
        parts.try_for_each(|(start, part)| self.add_copy(part, from.offset(start, part.bytes())))
    }

    pub fn fill(&mut self, to: Block, pattern: &[u8]) -> Result<()> {
        let pattern: Box<[u8]> = pattern.into();
        self.steps.extend(movement::fill(to, &pattern)?.into_iter().map(Step::Command));
        self.sources.push(pattern);
        Ok(())
    }

    fn add_copy(&mut self, to: Block, from: Block) -> Result<()> {
        self.steps.push(Step::Command(movement::copy(to, from)?));
        Ok(())
    }

    pub fn prefetch(&mut self, address: Address, bytes: usize) {
        let allocation = Runtime::get().memory.find(address).filter(|found| found.kind == MemoryKind::Managed);
        let bytes = allocation.map_or(0, |found| bytes.min(found.start.get() + found.bytes - address.get()));
        self.steps.extend((bytes > 0).then_some(Step::Prefetch(address, bytes)));
    }

    /// Hands device memory to `reader` after the group's other work.
    pub fn read_back(&mut self, address: Address, bytes: usize, reader: Reader) {
        self.read_backs.push(ReadBack { from: Block::linear(address, bytes), reader });
    }

    pub fn set_host_task(&mut self, task: Box<dyn FnOnce() + Send>) {
        self.host_task = Some(task);
    }

    pub fn submit(mut self) -> Result<Event> {
        let lane = Arc::clone(&self.queue.lane);
        let node = Node::new(self.host_task.is_none().then(|| Arc::clone(&lane)));
        let (event, mut plan) = (Event::new(&node, &self.queue), Plan::default());
        plan.dependencies = std::mem::take(&mut self.dependencies);
        let planning = buffer::planning();
        let planned = plan.add(&self.requirements, &node);
        let planned = planned.map(|()| self.queue.admit(&node, self.is_barrier, &mut plan.dependencies));
        drop(planning);
        let dependencies = plan.start();
        planned?;
        node::after(dependencies, move |dependencies| self.start(node, dependencies));
        lane.take_failure().map(|()| event)
    }

    fn start(mut self, node: Arc<Node>, dependencies: &[Arc<Node>]) -> Released {
        let (lane, timed) = (Arc::clone(&self.queue.lane), self.queue.is_profiled);
        let Some(task) = self.host_task.take() else {
            return lane.issue(&node, dependencies, timed, |stream| self.enqueue(stream));
        };
        let (own, dependencies) = (Arc::clone(&node), dependencies.to_vec());
        match host_threads::run(move || self.run_on_host(task, &own, &dependencies)) {
            Ok(()) => Released::new(),
            Err(error) => {
                lane.fail(error);
                node.set_issued(0)
            }
        }
    }

    fn enqueue(self, stream: Stream) -> Result<()> {
        let (runtime, device) = (Runtime::get(), stream.device);
        for step in self.steps {
            match step {
                Step::Command(command) => runtime.enqueue(stream, command)?,
                Step::Prefetch(address, bytes) => {
                    let hint = Hint::Prefetch { stream: stream.handle, device: Some(device.ordinal) };
                    // A hint that the device will not take changes no result.
                    _ = device.backend.hint(address, bytes, hint);
                }
            }
        }
        for ReadBack { from, reader } in self.read_backs {
            let mut bytes = vec![0u8; from.bytes()];
            // SAFETY: a pageable destination has been written when the copy is queued.
            let to = Block::linear(unsafe { Address::new(bytes.as_mut_ptr() as usize) }, bytes.len());
            runtime.enqueue(stream, movement::copy(to, from)?)?;
            reader(&bytes);
        }
        self.queue.lane.recycle(self.scratch);
        Ok(())
    }

    fn run_on_host(self, task: Box<dyn FnOnce() + Send>, node: &Node, dependencies: &[Arc<Node>]) {
        match dependencies.iter().try_for_each(|dependency| dependency.wait()) {
            Ok(()) => {
                let start = Instant::now();
                task();
                _ = node.times.set(Times::Host([start, Instant::now()]));
            }
            Err(error) => self.queue.lane.fail(error),
        }
        node.finish();
    }
}

fn replace_words(bytes: &mut [u8], replacement: impl Fn(u64) -> Option<Address>) {
    for word in bytes.as_chunks_mut::<8>().0 {
        if let Some(address) = replacement(u64::from_ne_bytes(*word)) {
            *word = address.get().to_ne_bytes();
        }
    }
}
