//! Managed and pinned memory, where the host and the device cannot simply share it.
//!
//! Such memory is *lent* to the device before a launch, and *reclaimed* when the host has waited. Most pinned memory
//! only ever serves copies, so it is left alone until its address is seen on the way to the device.

use std::collections::BTreeMap;
use std::ops::Range;
use std::slice;

use super::super::context::Queue;
use super::super::driver::{Svm, call};
use super::super::streams::Streams;
use super::site::Site;
use crate::Result;

const MAP_READ_AND_WRITE: u64 = 3;
const BLOCKING: u32 = 1;

pub enum Way {
    /// Coarse-grained SVM, which is mapped while the host has it.
    Mapped(Svm),
    /// The device has a copy. The vector is what both sides last agreed on, so each can tell what the other changed.
    Copied(Vec<u8>),
}

struct Mirror {
    host: Range<usize>,
    /// Where kernels find the start.
    device: usize,
    way: Way,
    /// A kernel may know its address.
    is_reachable: bool,
    is_lent: bool,
}

impl Mirror {
    fn contents(&self) -> &[u8] {
        // SAFETY: the memory is the host's to read until it is removed, unless it is unmapped, which callers check.
        unsafe { slice::from_raw_parts(self.host.start as *const u8, self.host.len()) }
    }

    fn needs_lending(&self) -> bool {
        self.is_reachable && (!self.is_lent || matches!(&self.way, Way::Copied(agreed) if agreed != self.contents()))
    }

    fn lend(&mut self, queue: &Queue, site: &Site) -> Result<()> {
        if let Way::Mapped(svm) = self.way {
            call!(svm, clEnqueueSVMUnmap(queue.handle, self.device, 0, 0, 0)).and_then(|()| queue.finish())?;
        } else if !matches!(&self.way, Way::Copied(agreed) if agreed == self.contents()) {
            let contents = self.contents().to_vec();
            site.write(queue, &contents)?;
            self.way = Way::Copied(contents);
        }
        self.is_lent = true;
        Ok(())
    }

    fn reclaim(&mut self, queue: &Queue, site: &Site) -> Result<()> {
        let bytes = self.host.len();
        match &mut self.way {
            Way::Mapped(svm) => {
                call!(svm, clEnqueueSVMMap(queue.handle, BLOCKING, MAP_READ_AND_WRITE, self.device, bytes, 0, 0, 0))?;
            }
            Way::Copied(agreed) => {
                let mut latest = vec![0; bytes];
                site.read(queue, &mut latest)?;
                for index in differences(agreed, &latest) {
                    // SAFETY: the byte is within the mirror. Its neighbours, which the host may be writing, are left.
                    unsafe { (self.host.start as *mut u8).add(index).write(latest[index]) };
                }
                *agreed = latest;
            }
        }
        self.is_lent = false;
        Ok(())
    }
}

fn differences<'a>(old: &'a [u8], new: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    const STRIDE: usize = 512;
    let pieces = old.chunks(STRIDE).zip(new.chunks(STRIDE)).enumerate().filter(|(_, (old, new))| old != new);
    let places = pieces.flat_map(|(piece, (old, _))| piece * STRIDE..piece * STRIDE + old.len());
    places.filter(|&index| old[index] != new[index])
}

/// Finds where the driver keeps an address.
pub type Locate<'a> = &'a dyn Fn(usize) -> Site;

#[derive(Default)]
pub struct Mirrors {
    /// By host address.
    all: BTreeMap<usize, Mirror>,
    /// From the device addresses at which unreachable ones start, to their host addresses.
    hidden: BTreeMap<usize, usize>,
}

impl Mirrors {
    pub fn insert(
        &mut self,
        host: Range<usize>,
        device: usize,
        way: Way,
        is_managed: bool,
        queue: &Queue,
    ) -> Result<()> {
        let mut mirror = Mirror { host, device, way, is_reachable: is_managed, is_lent: false };
        if matches!(mirror.way, Way::Mapped(_)) {
            mirror.reclaim(queue, &Site::Pointer(device))?;
        }
        if !is_managed {
            self.hidden.insert(device, mirror.host.start);
        }
        self.all.insert(mirror.host.start, mirror);
        Ok(())
    }

    /// Returns its device addresses.
    pub fn remove(&mut self, host: usize, queue: &Queue) -> Result<Option<Range<usize>>> {
        let Some(mut mirror) = self.all.remove(&host) else { return Ok(None) };
        self.hidden.remove(&mirror.device);
        if matches!(mirror.way, Way::Mapped(_)) && !mirror.is_lent {
            mirror.lend(queue, &Site::Pointer(mirror.device))?;
        }
        Ok(Some(mirror.device..mirror.device + mirror.host.len()))
    }

    /// The device's address for a host address in memory that kernels may reach.
    pub fn reachable(&self, host: usize) -> Option<usize> {
        let (_, mirror) = self.all.range(..=host).next_back()?;
        (mirror.is_reachable && mirror.host.contains(&host)).then(|| mirror.device + (host - mirror.host.start))
    }

    /// Whether these device addresses hold SVM that stays mapped while kernels run.
    pub fn keeps_mapped(&self, device: Range<usize>) -> bool {
        self.hidden.range(device).any(|(_, host)| matches!(self.all[host].way, Way::Mapped(_)))
    }

    pub fn hidden_count(&self) -> usize {
        self.hidden.len()
    }

    /// The hidden mirrors that any aligned word of `bytes` points into, by device address.
    fn mentioned(&self, bytes: &[u8]) -> Vec<usize> {
        let end = |(start, host): (&usize, &usize)| start + self.all[host].host.len();
        let (Some((&low, _)), Some(high)) = (self.hidden.first_key_value(), self.hidden.last_key_value().map(end))
        else {
            return Vec::new();
        };
        let words = bytes.as_chunks().0.iter().map(|&word| usize::from_ne_bytes(word));
        let holder = |word: usize| self.hidden.range(..=word).next_back().filter(|&it| word <= end(it)).map(|it| *it.0);
        words.filter(|word| word.wrapping_sub(low) <= high - low).filter_map(holder).collect()
    }

    fn reveal(&mut self, mentioned: Vec<usize>, streams: &mut Streams) -> Result<()> {
        for host in mentioned.into_iter().filter_map(|device| self.hidden.remove(&device)) {
            // Queued copies still take it for host memory.
            streams.finish_all()?;
            self.all.entry(host).and_modify(|mirror| mirror.is_reachable = true);
        }
        Ok(())
    }

    /// These bytes are on their way to the device.
    pub fn notice(&mut self, bytes: &[u8], streams: &mut Streams) -> Result<()> {
        self.reveal(self.mentioned(bytes), streams)
    }

    /// Lets the device see what the host has written.
    pub fn lend(&mut self, queue: &Queue, streams: &mut Streams, locate: Locate<'_>) -> Result<()> {
        if !self.are_any_reachable() {
            return Ok(());
        }
        if self.all.values().any(|mirror| mirror.is_lent && mirror.needs_lending()) {
            self.reclaim(queue, streams, locate)?;
        }
        let mut mentioned = Vec::new();
        for mirror in self.all.values().filter(|mirror| mirror.is_reachable && !mirror.is_lent) {
            mentioned.extend(self.mentioned(mirror.contents()));
        }
        for mirror in self.all.values_mut().filter(|mirror| mirror.is_reachable && !mirror.is_lent) {
            mirror.lend(queue, &locate(mirror.device))?;
        }
        if mentioned.is_empty() {
            return Ok(());
        }
        self.reveal(mentioned, streams).and_then(|()| self.lend(queue, streams, locate))
    }

    pub fn are_any_lent(&self) -> bool {
        self.are_any_reachable() && self.all.values().any(|mirror| mirror.is_lent)
    }

    pub fn are_any_reachable(&self) -> bool {
        self.all.len() > self.hidden.len()
    }

    /// Lets the host see what the device has written. No kernel may be running then, on any stream.
    pub fn reclaim(&mut self, queue: &Queue, streams: &mut Streams, locate: Locate<'_>) -> Result<()> {
        if !self.are_any_reachable() {
            return Ok(());
        }
        for mirror in self.all.values_mut().filter(|mirror| mirror.is_lent) {
            streams.finish_all()?;
            mirror.reclaim(queue, &locate(mirror.device))?;
        }
        Ok(())
    }
}
