//! Which kernel or variable each host address stands for.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use anywarp_image::{Kernel, Manifest, Space};

use super::module::Module;
use super::variants::Variants;
use crate::backend::Address;
use crate::system::Unpoisoned;
use crate::trace::KernelName;
use crate::{Device, ErrorCode, Handle, Result, Runtime};

#[derive(Default)]
pub(crate) struct Registry {
    tables: RwLock<Tables>,
    /// Rises whenever a variable may have moved.
    generation: AtomicU64,
}

/// Several images may register one address, as they do for a template that several files use. The first serves.
#[derive(Default)]
struct Tables {
    modules: BTreeMap<Handle, Arc<Module>>,
    functions: BTreeMap<(Address, Handle), Arc<Function>>,
    symbols: BTreeMap<(Address, Handle), Arc<Symbol>>,
}

pub struct Function {
    pub stub: Address,
    /// Mangled.
    pub name: CString,
    pub(super) module: Arc<Module>,
    index: OnceLock<Result<usize>>,
    /// By device ordinal.
    pub(super) variants: Mutex<BTreeMap<usize, Variants>>,
    /// These are -1 until the program sets them.
    pub(super) max_dynamic_shared_bytes: AtomicI32,
    pub(super) carveout: AtomicI32,
}

struct Symbol {
    name: String,
    module: Arc<Module>,
    index: OnceLock<Option<usize>>,
}

fn registered<T>(table: &BTreeMap<(Address, Handle), T>, address: Address) -> impl Iterator<Item = &T> {
    table.range((address, Handle::NULL)..).take_while(move |(key, _)| key.0 == address).map(|(_, entry)| entry)
}

impl Function {
    pub(super) fn index(&self) -> Result<usize> {
        let find = |manifest: &Manifest| {
            let name = self.name.to_string_lossy();
            if let Some(text) = manifest.mismatch(&name) {
                return Err(ErrorCode::InvalidDeviceFunction.because(text));
            }
            manifest.kernels.iter().position(|kernel| kernel.name == name).ok_or_else(|| {
                let (name, source) = (KernelName(&name), &manifest.source);
                ErrorCode::InvalidDeviceFunction.because(format!("the device code of {source} has no kernel {name}"))
            })
        };
        self.index.get_or_init(|| self.module.manifest().and_then(find)).clone()
    }

    pub(crate) fn kernel(&self) -> Result<&Kernel> {
        Ok(&self.module.manifest()?.kernels[self.index()?])
    }
}

impl Symbol {
    fn index(&self) -> Result<Option<usize>> {
        let variables = &self.module.manifest()?.variables;
        Ok(*self.index.get_or_init(|| variables.iter().position(|variable| variable.name == self.name)))
    }
}

impl Registry {
    /// Drops code and variables, so that their next use loads and initialises them again.
    pub fn forget(&self, device: &Device) {
        let tables = self.tables.read().unpoisoned();
        let lost: BTreeMap<Handle, Vec<usize>> =
            tables.modules.iter().map(|(&handle, module)| (handle, module.forget(device))).collect();
        self.generation.fetch_add(1, Ordering::AcqRel);
        for ((_, module), function) in &tables.functions {
            function.variants.lock().unpoisoned().retain(|ordinal, _| !lost[module].contains(ordinal));
        }
    }

    /// The module and the index of the variable that the host knows as `shadow`.
    fn variable(&self, shadow: Address) -> Result<Option<(Arc<Module>, usize)>> {
        for symbol in registered(&self.tables.read().unpoisoned().symbols, shadow) {
            if let Some(index) = symbol.index()? {
                return Ok(Some((Arc::clone(&symbol.module), index)));
            }
        }
        Ok(None)
    }
}

impl Runtime {
    pub fn register_module(&self, image: Address) -> Handle {
        let handle = Handle::new();
        self.registry.tables.write().unpoisoned().modules.insert(handle, Arc::new(Module::new(image)));
        handle
    }

    /// Waits for nothing, since this also runs at exit. Queued kernels keep their code and their variables.
    pub fn unregister_module(&self, handle: Handle) {
        let mut tables = self.registry.tables.write().unpoisoned();
        tables.functions.retain(|key, _| key.1 != handle);
        tables.symbols.retain(|key, _| key.1 != handle);
        let module = tables.modules.remove(&handle);
        self.registry.generation.fetch_add(1, Ordering::AcqRel);
        drop(tables);
        module.inspect(|module| module.close());
    }

    pub fn register_function(&self, handle: Handle, stub: Address, name: CString) {
        let mut tables = self.registry.tables.write().unpoisoned();
        let Some(module) = tables.modules.get(&handle).cloned() else { return };
        let function = Function {
            stub,
            name,
            module,
            index: OnceLock::new(),
            variants: Mutex::default(),
            max_dynamic_shared_bytes: AtomicI32::new(-1),
            carveout: AtomicI32::new(-1),
        };
        tables.functions.insert((stub, handle), Arc::new(function));
    }

    pub fn register_variable(&self, handle: Handle, shadow: Address, name: String) {
        let mut tables = self.registry.tables.write().unpoisoned();
        let Some(module) = tables.modules.get(&handle).cloned() else { return };
        self.registry.generation.fetch_add(1, Ordering::AcqRel);
        tables.symbols.insert((shadow, handle), Arc::new(Symbol { name, module, index: OnceLock::new() }));
    }

    pub fn function(&self, stub: Address) -> Result<Arc<Function>> {
        let tables = self.registry.tables.read().unpoisoned();
        let usable = registered(&tables.functions, stub).find(|function| function.index().is_ok());
        let function = usable.or_else(|| registered(&tables.functions, stub).next());
        let function = function.ok_or(ErrorCode::InvalidResourceHandle)?;
        function.index().map(|_| Arc::clone(function))
    }

    /// The address and size of a variable on the current device.
    pub fn symbol(&'static self, symbol: Address) -> Result<(Address, usize)> {
        self.symbol_on(self.current_device()?, symbol)
    }

    pub(crate) fn symbol_on(&self, device: &'static Device, symbol: Address) -> Result<(Address, usize)> {
        let locate = |(module, index): (Arc<Module>, usize)| -> Result<(Address, usize)> {
            Ok((module.instance(device)?.addresses[index], module.manifest()?.variables[index].size as usize))
        };
        if let Some(variable) = self.registry.variable(symbol)? {
            return locate(variable);
        }
        // The host knows a managed variable by its real address.
        let modules: Vec<Arc<Module>> = self.registry.tables.read().unpoisoned().modules.values().cloned().collect();
        let managed = modules.into_iter().find_map(|module| module.variable_at(symbol).map(|index| (module, index)));
        locate(managed.ok_or(ErrorCode::InvalidSymbol)?)
    }

    /// Where the host finds a variable: its managed storage if it has any, else `shadow` itself.
    #[inline]
    pub fn host_address(&'static self, shadow: Address) -> Result<Address> {
        // Host code asks at every access, so recent answers are kept: the shadow, the generation and the address.
        thread_local! {
            static RECENT: [Cell<(Address, u64, Address)>; 13] =
                const { [const { Cell::new((Address::NULL, 0, Address::NULL)) }; _] };
        }
        let generation = self.registry.generation.load(Ordering::Acquire);
        RECENT.with(|recent| {
            let slot = &recent[shadow.get() % recent.len()];
            if (slot.get().0, slot.get().1) != (shadow, generation) {
                slot.set((shadow, generation, self.find_host_address(shadow)?));
            }
            Ok(slot.get().2)
        })
    }

    #[cold]
    fn find_host_address(&'static self, shadow: Address) -> Result<Address> {
        match self.registry.variable(shadow)? {
            Some((module, index)) if module.manifest()?.variables[index].space == Space::Managed => {
                Ok(module.instance(self.selected_device()?)?.addresses[index])
            }
            _ => Ok(shadow),
        }
    }
}
