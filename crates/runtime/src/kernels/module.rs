//! A registered image, and the storage of its variables on each device.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use anywarp_image::{Image, ImageError, Manifest, Space};

use crate::backend::{Address, MemoryKind};
use crate::memory::Owned;
use crate::system::Unpoisoned;
use crate::{Device, Error, ErrorCode, Result, Runtime};

pub struct Module {
    /// `None` once the library that holds the image has been closed.
    source: RwLock<Option<Source>>,
    manifest: OnceLock<Result<Manifest>>,
    /// By device ordinal.
    instances: Mutex<BTreeMap<usize, Arc<Instance>>>,
}

struct Source {
    start: Address,
    /// Borrows the library's memory, and so is only lent under the lock.
    image: OnceLock<Result<Image<'static>>>,
}

/// A module's variables on one device, in the manifest's order.
pub struct Instance {
    pub addresses: Vec<Address>,
    storage: Vec<Arc<Owned>>,
}

fn unreadable(error: ImageError) -> Error {
    let help =
        if matches!(error, ImageError::NotAnImage) { ": rebuild all of its CUDA files with anywarp" } else { "" };
    ErrorCode::InvalidKernelImage.because(format!("cannot read this program's device code: {error}{help}"))
}

/// One image serves all of a process's devices, since they share its managed variables.
fn for_our_devices(portable: Image<'_>) -> Image<'_> {
    let devices = portable.nvidia_image().and_then(|_| Runtime::get().devices().ok());
    let newer = devices.and_then(|all| portable.newer_for(all.iter().map(|device| device.backend.target(false))));
    newer.unwrap_or(portable)
}

impl Module {
    /// Reads nothing yet: most programs register far more than they use.
    pub fn new(start: Address) -> Self {
        let source = RwLock::new(Some(Source { start, image: OnceLock::new() }));
        Self { source, manifest: OnceLock::new(), instances: Mutex::default() }
    }

    pub fn close(&self) {
        *self.source.write().unpoisoned() = None;
    }

    pub fn with_image<T>(&self, action: impl FnOnce(&Image<'_>) -> Result<T>) -> Result<T> {
        let source = self.source.read().unpoisoned();
        let source = source.as_ref().ok_or(ErrorCode::InvalidDeviceFunction)?;
        // SAFETY: the image is mapped until `close`, and any container of device code is longer than our header.
        let read = |length: usize| unsafe { std::slice::from_raw_parts(source.start.get() as *const u8, length) };
        let parse = || {
            Image::length(read(Image::HEADER_BYTES)).and_then(|length| Image::parse(read(length))).map(for_our_devices)
        };
        action(source.image.get_or_init(|| parse().map_err(unreadable)).as_ref().map_err(Clone::clone)?)
    }

    pub fn manifest(&self) -> Result<&Manifest> {
        let manifest = self.manifest.get_or_init(|| self.with_image(|image| Ok(image.manifest().clone())));
        manifest.as_ref().map_err(Clone::clone)
    }

    pub fn instance(&self, device: &'static Device) -> Result<Arc<Instance>> {
        let mut instances = self.instances.lock().unpoisoned();
        if let Some(instance) = instances.get(&device.ordinal) {
            return Ok(Arc::clone(instance));
        }
        let sibling = instances.values().next().map(|sibling| &**sibling);
        let instance = Arc::new(self.with_image(|image| Instance::new(image, device, sibling))?);
        instances.insert(device.ordinal, Arc::clone(&instance));
        Ok(instance)
    }

    /// The index of the managed variable that is stored at `address`.
    pub fn variable_at(&self, address: Address) -> Option<usize> {
        let instances = self.instances.lock().unpoisoned();
        let index = instances.values().next()?.addresses.iter().position(|&other| other == address)?;
        (self.manifest().ok()?.variables[index].space == Space::Managed).then_some(index)
    }

    /// Returns the devices that lose their instance: this one, and those that share its managed variables.
    pub fn forget(&self, device: &Device) -> Vec<usize> {
        let mut instances = self.instances.lock().unpoisoned();
        let lost = instances.extract_if(.., |&ordinal, instance| {
            ordinal == device.ordinal || instance.storage.iter().any(|memory| memory.device() == device)
        });
        lost.map(|(ordinal, _)| ordinal).collect()
    }
}

impl Instance {
    /// Managed variables exist once, so they come from `sibling`, an instance on another device, if there is one.
    fn new(image: &Image<'_>, device: &'static Device, sibling: Option<&Self>) -> Result<Self> {
        let variables = &image.manifest().variables;
        let kind = |space: Space| if space == Space::Managed { MemoryKind::Managed } else { MemoryKind::Device };
        let shared = |index: usize| sibling.filter(|_| variables[index].space == Space::Managed);
        let mut instance = Self { addresses: Vec::new(), storage: Vec::new() };
        for (index, variable) in variables.iter().enumerate() {
            let align = variable.align.max(1) as usize;
            let bytes = variable.size as usize + align.saturating_sub(256);
            let memory = match shared(index) {
                Some(sibling) => Arc::clone(&sibling.storage[index]),
                None => Arc::new(Runtime::get().memory.allocate_owned(device, kind(variable.space), bytes)?),
            };
            let start = memory.address();
            instance.addresses.push(start.offset(start.get().next_multiple_of(align) - start.get()));
            instance.storage.push(memory);
        }
        for (index, variable) in variables.iter().enumerate().filter(|&(index, _)| shared(index).is_none()) {
            let section = variable.initial_section.as_ref().map(|name| image.section(name).map_err(unreadable));
            let mut value = section.transpose()?.unwrap_or_default();
            for relocation in &variable.relocations {
                let pointer =
                    instance.addresses[relocation.target].get().wrapping_add_signed(relocation.addend as isize);
                let place = relocation.offset as usize..relocation.offset as usize + size_of::<usize>();
                value.resize(value.len().max(place.end), 0);
                value[place].copy_from_slice(&pointer.to_ne_bytes());
            }
            device.initialise(instance.addresses[index], kind(variable.space), &value, variable.size as usize)?;
            if variable.space == Space::Constant {
                device.backend.declare_constant(instance.addresses[index], variable.size as usize)?;
            }
        }
        Ok(instance)
    }
}
