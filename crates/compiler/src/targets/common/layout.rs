//! Where each variable lives: in the runtime's storage, or at an offset in the block's shared memory.

use std::collections::HashMap;

use anywarp_image::Space;
use anywarp_llvm::{Global, Module, Value};

use super::{Request, arguments, relocation};
use crate::simt::SHARED_SPACE;

/// The widest vector of any processor, and a cache line.
const VECTOR_BYTES: u64 = 64;

#[derive(Clone, Copy, Debug)]
pub enum Home {
    Arguments,
    /// The manifest's variable with this index.
    Runtime {
        index: usize,
        space: Space,
    },
    Shared {
        offset: u32,
    },
    /// A constant that holds the address of shared memory, such as the initial value of a local array of pointers.
    Stack,
}

pub struct Layout<'m> {
    homes: HashMap<Value<'m>, Home>,
    pub dynamic_shared_offset: u32,
}

impl<'m> Layout<'m> {
    pub fn new(module: &'m Module<'m>, request: &Request<'_>) -> Self {
        let mut homes = HashMap::new();
        homes.extend(arguments::buffer(module).map(|buffer| (*buffer, Home::Arguments)));
        for (index, variable) in request.manifest.variables.iter().enumerate() {
            let home = Home::Runtime { index, space: variable.space };
            homes.extend(module.global(&variable.name).map(|global| (*global, home)));
        }
        let shared = module.globals().into_iter().filter(|global| global.address_space() == SHARED_SPACE);
        let (dynamic, fixed): (Vec<Global<'m>>, Vec<Global<'m>>) = shared.partition(|global| global.is_declaration());
        let mut end: u64 = 0;
        for global in fixed {
            let size = module.size_of(global.value_type());
            let align = size.next_power_of_two().min(VECTOR_BYTES).max(global.alignment().into());
            let offset = end.next_multiple_of(align);
            homes.insert(*global, Home::Shared { offset: offset as u32 });
            end = offset + size;
        }
        let align = dynamic.iter().map(|global| global.alignment().into()).fold(VECTOR_BYTES, u64::max);
        let dynamic_shared_offset = end.next_multiple_of(align) as u32;
        homes.extend(dynamic.iter().map(|global| (**global, Home::Shared { offset: dynamic_shared_offset })));

        let mut layout = Self { homes, dynamic_shared_offset };
        while let Some(global) = module.globals().into_iter().find(|global| layout.holds_moved_address(*global)) {
            layout.homes.insert(*global, Home::Stack);
        }
        layout
    }

    pub fn home(&self, value: Value<'m>) -> Option<Home> {
        self.homes.get(&value).copied()
    }

    fn holds_moved_address(&self, global: Global<'m>) -> bool {
        !self.moves(global) && global.initializer().is_some_and(|value| relocation::names(value, &|it| self.moves(it)))
    }

    pub fn moves(&self, global: Global<'m>) -> bool {
        self.homes.contains_key(&global)
    }
}
