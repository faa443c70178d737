//! A device's allocations, under each kind of [`Addressing`].
//!
//! Every launch must name all the memory that its kernel may reach, so device memory is cut from a few large blocks.

mod blocks;
mod mirrors;
mod ranges;
pub mod site;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use blocks::{Block, Reservation};
use mirrors::{Mirrors, Way};
use ranges::{GRAIN, Ranges};
use site::Site;

use super::context::{Context, Queue};
use super::description::Addressing;
use super::driver::Handle;
use super::streams::Streams;
use crate::backend::{MemoryKind, Place};
use crate::devices::cpu::heap::Heap;
use crate::{ErrorCode, Result, system};

const LEAST_BLOCK_BYTES: usize = 32 << 20;

pub struct Memory {
    context: Arc<Context>,
    /// For what the runtime itself moves, outside any stream.
    pub queue: Arc<Queue>,
    /// Serves [`Addressing::System`].
    heap: Heap,
    blocks: Blocks,
    free: Ranges,
    used: usize,
    /// The host's side of the pool, or of single buffers, by the start of its block.
    reservations: BTreeMap<usize, Reservation>,
    mirrors: Mirrors,
    /// Changes whenever [`Self::reachable_blocks`] may.
    generation: u64,
}

/// By address.
#[derive(Default)]
struct Blocks(BTreeMap<usize, Block>);

impl Blocks {
    fn holding(&self, address: usize) -> Option<&Block> {
        self.0.range(..=address).next_back().map(|(_, block)| block).filter(|block| block.range.contains(&address))
    }

    fn site(&self, address: usize) -> Site {
        match self.holding(address) {
            Some(Block { buffer: Some(buffer), range, .. }) => Site::Buffer(Arc::clone(buffer), address - range.start),
            _ => Site::Pointer(address),
        }
    }
}

fn page() -> usize {
    system::configuration(libc::_SC_PAGESIZE)
}

/// The size and the alignment of the range for an allocation. Ranges have a byte to spare, so that a pointer to the
/// end of one is not taken for the start of the next.
fn footprint(kind: MemoryKind, bytes: usize) -> (usize, usize) {
    let align = if kind == MemoryKind::Device { GRAIN } else { page() };
    ((bytes + 1).next_multiple_of(align), align)
}

impl Memory {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        Ok(Self {
            queue: Arc::new(context.queue(false)?),
            heap: Heap::new(GRAIN, context.device.memory_bytes),
            context,
            blocks: Blocks::default(),
            free: Ranges::default(),
            used: 0,
            reservations: BTreeMap::new(),
            mirrors: Mirrors::default(),
            generation: 1,
        })
    }

    pub fn available(&self) -> usize {
        self.context.device.memory_bytes.saturating_sub(self.used)
    }

    pub fn allocate(&mut self, kind: MemoryKind, bytes: usize, streams: &mut Streams) -> Result<usize> {
        let device = self.context.device;
        if matches!(device.addressing, Addressing::Pool) && bytes > self.available() {
            return Err(self.beyond_limit("all allocations together"));
        }
        ErrorCode::MemoryAllocation.unless(bytes <= self.available())?;
        let address = match device.addressing {
            Addressing::System => self.heap.allocate(bytes).ok_or(ErrorCode::MemoryAllocation)?,
            Addressing::Pool => self.cut(kind, bytes, streams)?,
            _ if kind == MemoryKind::Device => self.cut(kind, bytes, streams)?,
            _ => self.add_block(kind, footprint(kind, bytes).0 + page())?.usable().start.next_multiple_of(page()),
        };
        self.used += bytes;
        if kind != MemoryKind::Device
            && let Err(error) = self.share(kind, address, bytes)
        {
            return self.free(kind, address, bytes).and(Err(error));
        }
        Ok(address)
    }

    fn beyond_limit(&self, what: &str) -> crate::Error {
        let (name, mebibytes) = (&self.context.device.name, self.context.device.max_allocation >> 20);
        ErrorCode::MemoryAllocation.because(format!("on {name}, {what} must fit in one buffer of {mebibytes} MiB"))
    }

    /// Lets the host use an allocation at the same address.
    fn share(&mut self, kind: MemoryKind, address: usize, bytes: usize) -> Result<()> {
        let (device, pages) = (self.context.device, address..address + footprint(kind, bytes).0);
        let way = match device.addressing {
            Addressing::System | Addressing::Usm { .. } | Addressing::Svm { is_fine: true, .. } => return Ok(()),
            Addressing::BufferAddresses(_) if device.is_cpu => return Ok(()),
            Addressing::Svm { svm, .. } => Way::Mapped(svm),
            Addressing::BufferAddresses(_) | Addressing::Pool => {
                let block = self.blocks.holding(address).map_or(0, |block| block.range.start);
                if let Entry::Vacant(entry) = self.reservations.entry(block) {
                    let reservation = Reservation::new(address, pages.len()).map_err(|_| {
                        let reason = format!("the host cannot use the address that {} gave a buffer", device.name);
                        ErrorCode::NotSupported.because(reason + "; try ANYWARP_OPENCL_DISABLE=device-addresses")
                    })?;
                    entry.insert(reservation);
                }
                self.reservations[&block].open(pages)?;
                Way::Copied(Vec::new())
            }
        };
        self.mirrors.insert(address..address + bytes, address, way, kind == MemoryKind::Managed, &self.queue)
    }

    fn cut(&mut self, kind: MemoryKind, bytes: usize, streams: &mut Streams) -> Result<usize> {
        let (length, align) = footprint(kind, bytes);
        if let Some(address) = self.free.take(length, align) {
            // The block may have been empty.
            self.generation += u64::from(self.blocks.holding(address).is_some_and(|it| it.usable().start == address));
            return Ok(address);
        }
        if matches!(self.context.device.addressing, Addressing::Pool) {
            self.grow_pool(length + align, streams)?;
        } else {
            let usable = self.add_block(kind, length.max(LEAST_BLOCK_BYTES))?.usable();
            self.free.give(usable);
        }
        self.free.take(length, align).ok_or_else(|| self.beyond_limit("all allocations together"))
    }

    fn add_block(&mut self, kind: MemoryKind, bytes: usize) -> Result<&Block> {
        // Some drivers find out that they are full only when a kernel runs.
        self.trim(self.available().saturating_sub(bytes) / 4);
        let block = Block::new(&self.context, kind, bytes).or_else(|_| {
            self.trim(0);
            Block::new(&self.context, kind, bytes)
        });
        let is_too_large = bytes + GRAIN > self.context.device.max_allocation;
        let block = block.map_err(|error| if is_too_large { self.beyond_limit("an allocation") } else { error })?;
        self.generation += 1;
        Ok(self.blocks.0.entry(block.range.start).or_insert(block))
    }

    /// Gives empty blocks back to the driver, but for so many bytes of them.
    fn trim(&mut self, mut kept: usize) {
        self.generation += 1;
        self.blocks.0.retain(|_, block| {
            let stays = !self.free.holds(&block.usable())
                || kept.checked_sub(block.range.len()).map(|left| kept = left).is_some();
            if !stays {
                self.free.remove(&block.usable());
            }
            stays
        });
    }

    /// Addresses are offsets from a base that never changes, so the contents can move to a larger buffer.
    fn grow_pool(&mut self, more: usize, streams: &mut Streams) -> Result<()> {
        let limit = self.context.device.max_allocation / page() * page();
        if self.reservations.is_empty() {
            let reservation = Reservation::new(0, limit)?;
            self.reservations.insert(reservation.0.start, reservation);
        }
        let base = self.reservations.keys().copied().next().expect("there is one now");
        let old = self.blocks.holding(base).map_or(0, |block| block.range.len());
        let new = (old + more.max(old / 2).max(LEAST_BLOCK_BYTES)).next_multiple_of(page()).min(limit);
        if new > old {
            let (block, before) = (Block::pool(&self.context, base..base + new)?, self.blocks.site(base));
            let after = Site::Buffer(block.buffer.clone().expect("a pool is a buffer"), 0);
            if old > 0 {
                streams.finish_all()?;
                site::copy_now(&self.queue, &after, &before, old)?;
            }
            self.blocks.0.insert(base, block);
            self.free.give(base + old..base + new);
            self.generation += 1;
        }
        Ok(())
    }

    pub fn free(&mut self, kind: MemoryKind, address: usize, bytes: usize) -> Result<()> {
        self.used -= bytes;
        self.mirrors.remove(address, &self.queue)?;
        let range = address..address + footprint(kind, bytes).0;
        let (block, usable) = self.blocks.holding(address).map_or((0, 0..0), |it| (it.range.start, it.usable()));
        match self.context.device.addressing {
            Addressing::System => self.heap.free(address, bytes),
            Addressing::Pool => {
                if kind != MemoryKind::Device {
                    self.reservations[&block].close(range.clone())?;
                }
                self.free.give(range);
            }
            _ if kind == MemoryKind::Device => {
                if self.free.give(range) == usable {
                    self.trim(self.context.device.memory_bytes / 8);
                }
            }
            _ => {
                self.blocks.0.remove(&block);
                self.reservations.remove(&block);
                self.generation += 1;
            }
        }
        Ok(())
    }

    /// Returns the address that kernels use for the program's own memory.
    pub fn register(&mut self, host: usize, bytes: usize, streams: &mut Streams) -> Result<usize> {
        if matches!(self.context.device.addressing, Addressing::System) {
            return Ok(host);
        }
        // The copy keeps the alignment of the original.
        let device = self.allocate(MemoryKind::Device, bytes + GRAIN, streams)? + host % GRAIN;
        self.mirrors.insert(host..host + bytes, device, Way::Copied(Vec::new()), false, &self.queue).map(|()| device)
    }

    pub fn unregister(&mut self, host: usize) -> Result<()> {
        let Some(device) = self.mirrors.remove(host, &self.queue)? else { return Ok(()) };
        self.free(MemoryKind::Device, device.start / GRAIN * GRAIN, device.len() + GRAIN)
    }

    /// A kernel takes the pool even if nothing has been allocated.
    pub fn make_pool(&mut self, streams: &mut Streams) -> Result<()> {
        if self.blocks.0.is_empty() { self.grow_pool(0, streams) } else { Ok(()) }
    }

    /// The pool's base and its buffer.
    pub fn pool(&self) -> (usize, Handle) {
        let (&base, block) = self.blocks.0.first_key_value().expect("the pool has been made");
        (base, block.buffer.as_ref().expect("a pool is a buffer").handle)
    }

    /// Where the driver keeps device memory.
    pub fn site(&self, address: usize) -> Site {
        self.blocks.site(address)
    }

    /// Where a copy or a fill that is about to be queued must take place.
    pub fn prepare(&mut self, place: Place, streams: &mut Streams) -> Result<Site> {
        let address = place.address.get();
        match self.mirrors.reachable(address).filter(|_| place.kind.is_some()) {
            Some(device) => self.lend(streams).map(|()| self.site(device)),
            None if place.kind == Some(MemoryKind::Device) => Ok(self.site(address)),
            None => Ok(Site::Pointer(address)),
        }
    }

    /// These bytes, which may hold pointers, are on their way to the device.
    pub fn notice(&mut self, bytes: &[u8], streams: &mut Streams) -> Result<()> {
        self.mirrors.notice(bytes, streams)
    }

    /// Whether some memory must be lent and reclaimed.
    pub fn has_mirrors(&self) -> bool {
        self.mirrors.are_any_reachable()
    }

    pub fn is_lent(&self) -> bool {
        self.mirrors.are_any_lent()
    }

    pub fn lend(&mut self, streams: &mut Streams) -> Result<()> {
        self.mirrors.lend(&self.queue, streams, &|address| self.blocks.site(address))
    }

    pub fn reclaim(&mut self, streams: &mut Streams) -> Result<()> {
        self.mirrors.reclaim(&self.queue, streams, &|address| self.blocks.site(address))
    }

    /// Differs after any change to [`Self::reachable_blocks`], or to the pool.
    pub fn generation(&self) -> (u64, usize) {
        (self.generation, self.mirrors.hidden_count())
    }

    /// The start of each block that a kernel may use. Each costs a launch half a microsecond on NVIDIA's driver.
    pub fn reachable_blocks(&self) -> Vec<usize> {
        let is_used =
            |block: &&Block| !self.free.holds(&block.usable()) && !self.mirrors.keeps_mapped(block.range.clone());
        self.blocks.0.values().filter(is_used).map(|block| block.range.start).collect()
    }
}
