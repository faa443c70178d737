//! The memory that kernels can reach, with its bounds.
//!
//! Device memory has addresses at which the host has nothing, and they are never used twice. So host code that reads it
//! crashes, and a kernel that uses it after it is freed is stopped.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, RwLock};

use anyhow::{Result, bail};

use crate::wave::POISON;

/// Where flat addresses reach a work-group's LDS, and a lane's scratch.
pub const LDS_APERTURE: u64 = 1 << 48;
pub const SCRATCH_APERTURE: u64 = 2 << 48;

const DEVICE_ADDRESSES: std::ops::Range<u64> = 0x2000_0000_0000..0x4000_0000_0000;
const PAGE: usize = 4096;
/// More would only make huge, mostly unused allocations slow.
const MOST_POISONED: usize = 256 << 20;
/// Compilers widen a load as far as its alignment shows that it stays on the page.
const WIDEST_LOAD: u64 = 64;

static REGIONS: RwLock<BTreeMap<u64, Arc<Region>>> = RwLock::new(BTreeMap::new());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    /// Code, constants and kernel arguments.
    ReadOnly,
    Pinned,
    Managed,
    /// The program's own memory.
    Registered,
}

pub struct Region {
    pub address: u64,
    pub length: usize,
    pub kind: Kind,
    /// Where the bytes are in this process.
    host: usize,
}

impl Drop for Region {
    fn drop(&mut self) {
        if self.kind != Kind::Registered {
            // SAFETY: `Allocation::at` mapped this, and nothing else refers to it now.
            unsafe { libc::munmap(self.host as *mut _, self.length + PAGE) };
        }
    }
}

impl Region {
    pub fn holding(address: u64) -> Option<Arc<Self>> {
        let regions = REGIONS.read().unwrap();
        regions.range(..=address).next_back().map(|(_, region)| region).filter(|region| region.holds(address)).cloned()
    }

    fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.address) < self.length as u64
    }

    /// Where the host has these bytes, which start in this region.
    pub fn on_host(&self, address: u64, length: usize) -> Option<usize> {
        let offset = (address - self.address) as usize;
        (length <= self.length - offset).then_some(self.host + offset)
    }
}

pub fn is_device_address(address: u64) -> bool {
    DEVICE_ADDRESSES.contains(&address)
}

/// Unused addresses, with a gap on each side.
pub fn reserve_addresses(length: usize) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(DEVICE_ADDRESSES.start);
    const GAP: u64 = 1 << 20;
    NEXT.fetch_add((length as u64).next_multiple_of(GAP) + GAP, Ordering::Relaxed) + GAP
}

/// Kernels can reach a region while this lives.
pub struct Allocation(pub Arc<Region>);

impl Allocation {
    /// Device memory is poisoned. The other kinds are zero, as they come from the system.
    pub fn new(kind: Kind, length: usize) -> Result<Self> {
        let allocation = Self::at(kind, (kind == Kind::Device).then(|| reserve_addresses(length)), length)?;
        if kind == Kind::Device {
            let words = length.min(MOST_POISONED).div_ceil(POISON.len());
            // SAFETY: the mapping is a page longer than the region, and nobody has its address yet.
            unsafe { std::slice::from_raw_parts_mut(allocation.0.host as *mut [u8; 4], words) }.fill(POISON);
        }
        Ok(allocation)
    }

    pub fn copy_of(kind: Kind, address: u64, bytes: &[u8]) -> Result<Self> {
        let allocation = Self::at(kind, Some(address), bytes.len())?;
        // SAFETY: the fresh mapping is that long.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), allocation.0.host as *mut u8, bytes.len()) };
        Ok(allocation)
    }

    /// # Safety
    /// The memory stays valid while kernels or copies use it.
    pub unsafe fn register(host: usize, length: usize) -> Self {
        Self::publish(Region { address: host as u64, length, kind: Kind::Registered, host })
    }

    fn at(kind: Kind, address: Option<u64>, length: usize) -> Result<Self> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping disturbs no other.
        let host = unsafe { libc::mmap(ptr::null_mut(), length + PAGE, access, flags | libc::MAP_NORESERVE, -1, 0) };
        if host == libc::MAP_FAILED {
            bail!(std::io::Error::last_os_error());
        }
        Ok(Self::publish(Region { address: address.unwrap_or(host as u64), length, kind, host: host as usize }))
    }

    fn publish(region: Region) -> Self {
        let region = Arc::new(region);
        REGIONS.write().unwrap().insert(region.address, region.clone());
        Self(region)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        REGIONS.write().unwrap().remove(&self.0.address);
    }
}

/// Global memory as one launch sees it.
#[derive(Default)]
pub struct View {
    /// The latest comes first.
    recent: Vec<Arc<Region>>,
}

impl View {
    #[inline(always)]
    pub fn bytes(&mut self, address: u64, length: usize, writes: bool) -> Result<Bytes<'_>> {
        if !self.recent.first().is_some_and(|region| region.holds(address)) {
            self.bring_forward(address, length, writes)?;
        }
        let region = &self.recent[0];
        let end = region.address + region.length as u64;
        if address + length as u64 > if writes { end } else { end.next_multiple_of(WIDEST_LOAD) } {
            return Err(out_of_bounds(address, length, writes));
        }
        if writes && region.kind == Kind::ReadOnly {
            bail!("a write at {address:#x} is to read-only memory");
        }
        Ok(Bytes { start: (region.host + (address - region.address) as usize) as *mut u8, length, memory: PhantomData })
    }

    #[inline(never)]
    fn bring_forward(&mut self, address: u64, length: usize, writes: bool) -> Result<()> {
        let index = self.recent.iter().position(|region| region.holds(address)).unwrap_or(self.recent.len());
        if index == self.recent.len() {
            self.recent.push(Region::holding(address).ok_or_else(|| out_of_bounds(address, length, writes))?);
        }
        self.recent.swap(0, index);
        Ok(())
    }
}

fn describe(length: usize, writes: bool) -> String {
    format!("a {} of {length} bytes", if writes { "write" } else { "read" })
}

#[cold]
fn out_of_bounds(address: u64, length: usize, writes: bool) -> anyhow::Error {
    let regions = REGIONS.read().unwrap();
    let nearest = regions.values().map(|region| (address.wrapping_sub(region.address) as i64, region.length));
    let nearest = nearest.min_by_key(|&(offset, length)| offset.abs_diff(offset.clamp(0, length as i64)));
    let hint = nearest.filter(|&(offset, length)| offset.unsigned_abs() < (length + 16 * PAGE) as u64);
    let hint = hint.map(|(offset, length)| format!(", at offset {offset} of an allocation of {length} bytes"));
    anyhow::anyhow!("{} at {address:#x} is out of bounds{}", describe(length, writes), hint.unwrap_or_default())
}

/// Bytes whose bounds have been checked. The host and other streams' kernels may be using them too.
pub struct Bytes<'a> {
    start: *mut u8,
    length: usize,
    memory: PhantomData<&'a mut [u8]>,
}

impl<'a> Bytes<'a> {
    /// Part of a work-group's or a lane's own memory.
    #[inline(always)]
    pub fn within(memory: &'a mut [u8], offset: u32, length: usize, writes: bool, name: &str) -> Result<Self> {
        let size = memory.len();
        match memory.get_mut(offset as usize..offset as usize + length) {
            Some(bytes) => Ok(Self { start: bytes.as_mut_ptr(), length, memory: PhantomData }),
            None => bail!("{} at offset {offset} is out of bounds of {size} bytes of {name}", describe(length, writes)),
        }
    }

    #[inline]
    pub fn read(self, to: &mut [u8]) {
        // SAFETY: both sides have that length.
        unsafe { copy(self.start, to[..self.length].as_mut_ptr(), self.length) }
    }

    #[inline]
    pub fn write(self, from: &[u8]) {
        // SAFETY: both sides have that length.
        unsafe { copy(from[..self.length].as_ptr(), self.start, self.length) }
    }

    /// Changes an aligned value of four or eight bytes atomically, and returns the old one.
    pub fn update(self, mut change: impl FnMut(u64) -> u64) -> u64 {
        const ORDER: Ordering = Ordering::SeqCst;
        assert!(matches!(self.length, 4 | 8) && self.start.addr().is_multiple_of(self.length));
        // SAFETY: the bytes are valid, and aligned as just checked.
        unsafe {
            match self.length {
                4 => {
                    AtomicU32::from_ptr(self.start.cast()).update(ORDER, ORDER, |old| change(old.into()) as u32).into()
                }
                _ => AtomicU64::from_ptr(self.start.cast()).update(ORDER, ORDER, change),
            }
        }
    }
}

/// The usual sizes are single moves, which are quick and do not tear.
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, length: usize) {
    // SAFETY: the caller's promise that both are valid for `length` bytes.
    unsafe {
        match length {
            4 => ptr::copy(from, to, 4),
            8 => ptr::copy(from, to, 8),
            16 => ptr::copy(from, to, 16),
            _ => ptr::copy(from, to, length),
        }
    }
}
