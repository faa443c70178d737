//! Binds a kernel to what the runtime passes: its arguments, variables, constants and shared memory.
//!
//! In the IR, a parameter or an array of the C kernel is a call without effects, named after it.

use std::collections::{BTreeMap, HashMap};

use anywarp_image::Specialisation;
use anywarp_image::opencl_abi::{Constants, DATA_ALIGN, Parameter};
use anywarp_llvm::{AttributePlace, Builder, Function, Global, Module, Opcode, Type, TypeKind, Value};

use super::builtin::{self, Builtin};
use crate::expr::{Code, Expr};
use crate::front::constants::Contents;
use crate::simt::{Axis, Primitive, SHARED_SPACE};
use crate::targets::common::layout::{Home, Layout};
use crate::targets::common::one_thread::{self, MAX_BLOCK, MAX_GRID};
use crate::targets::common::relocation::{self, Relocator};
use crate::targets::common::{Request, arguments, calls};

const PREFIX: &str = "anywarp.name.";

pub const SHARED: &str = "shared";
pub const STACK: &str = "stack";
/// The local memory of `library/emulated.cl`.
pub const SCRATCH: &str = "scratch";
pub const TICKET: &str = "ticket";
pub const SERVICES: &str = "services";

/// Every driver takes 1024 bytes of parameters, and may give each of them eight.
const MOST_SCALAR_ARGUMENTS: usize = 96;

#[derive(Default)]
pub struct Interface {
    /// The C type and the size of each scalar that is passed from the argument buffer, by its offset and name.
    scalars: BTreeMap<(u32, String), (&'static str, u32)>,
    variables: usize,
    pub static_shared_bytes: u32,
    has_dynamic_shared: bool,
    /// The size and the alignment of the stack.
    pub stack: Option<(u64, u32)>,
    pub uses_heap: bool,
}

pub fn read<'m>(builder: &Builder<'m>, name: &str, ty: Type<'m>) -> Value<'m> {
    let module = builder.module();
    let function = module.declare(&format!("{PREFIX}{name}"), ty.function(&[]));
    for attribute in ["nounwind", "willreturn", "speculatable", "memory"] {
        function.add_attribute(AttributePlace::Function, module.attribute(attribute, 0));
    }
    builder.call(function, &[])
}

pub fn name_read_by(call: Value<'_>) -> Option<String> {
    Some(call.callee()?.name().strip_prefix(PREFIX)?.to_owned())
}

/// A parameter that is an address.
pub fn pointer<'m>(builder: &Builder<'m>, name: &str) -> Value<'m> {
    let module = builder.module();
    builder.cast(Opcode::IntToPtr, read(builder, name, module.int(64)), module.pointer(0))
}

impl Interface {
    /// Moves shared memory and the runtime's variables out of the module, and answers the queries about sizes.
    pub fn bind_storage<'m>(&mut self, module: &'m Module<'m>, request: &Request<'_>, layout: &Layout<'m>) {
        self.variables = request.manifest.variables.len();
        self.static_shared_bytes = layout.dynamic_shared_offset;
        let is_dynamic = |global: Global<'m>| global.address_space() == SHARED_SPACE && global.is_declaration();
        self.has_dynamic_shared = module.globals().into_iter().any(is_dynamic);
        let moves = |global: Global<'m>| layout.home(*global).is_some_and(|home| !matches!(home, Home::Arguments));
        let address = |relocator: &mut Relocator<'_, 'm>, global: Global<'m>| match layout.home(*global) {
            Some(Home::Runtime { index, .. }) => pointer(&relocator.builder, &format!("variable{index}")),
            Some(Home::Shared { offset }) => {
                relocator.builder.offset_by(Primitive::SharedBase.call(&relocator.builder, &[]), offset.into())
            }
            _ => relocator.copy_to_stack(global),
        };
        calls::definitions(module).into_iter().for_each(|it| relocation::relocate(module, it, &moves, &address));

        let builder = calls::builder_at_start(module, calls::definitions(module)[0]);
        let (code, word) = (Code(&builder), module.int(32));
        answer(code, Primitive::SharedBase, || {
            let base = read(code.0, SHARED, module.pointer(0));
            base.add_attribute(AttributePlace::Return, module.attribute("align", DATA_ALIGN as u64));
            code.of(base)
        });
        answer(code, Primitive::StaticSharedBytes, || code.int(32, layout.dynamic_shared_offset));
        answer(code, Primitive::DynamicSharedBytes, || code.of(read(code.0, "dynamic_shared_bytes", word)));
        answer(code, Primitive::Lane, || {
            let [x, y, z] = Axis::ALL.map(|axis| code.primitive(Primitive::ThreadIndex(axis), &[]));
            let [width, height, _] = Axis::ALL.map(|axis| code.primitive(Primitive::BlockSize(axis), &[]));
            (x + width * (y + height * z)) & 31
        });
        for (index, axis) in Axis::ALL.into_iter().enumerate() {
            let known = [request.specialisation.block, request.specialisation.grid];
            for (query, sizes) in [Primitive::BlockSize(axis), Primitive::GridSize(axis)].into_iter().zip(known) {
                sizes.inspect(|sizes| answer(code, query, || code.int(32, sizes[index])));
            }
        }
    }

    /// Passes each scalar that the kernel reads from its arguments as a parameter. If it reads them in any other way,
    /// or reads too many, the rest comes from a copy in memory.
    pub fn bind_arguments<'m>(&mut self, module: &'m Module<'m>, request: &Request<'_>) {
        let Some((buffer, kernel)) = arguments::buffer(module).zip(module.function(&request.kernel.name)) else {
            return;
        };
        for load in kernel.instructions() {
            let Some(offset) = arguments::offset_read_by(module, load) else { continue };
            let (c_type, ty) = match (load.ty().kind(), module.bits_of(load.ty())) {
                (TypeKind::Float, _) => ("float", load.ty()),
                (TypeKind::Double, _) => ("double", load.ty()),
                (_, bits) => {
                    match [(8, "uchar"), (16, "ushort"), (32, "int"), (64, "long")].iter().find(|it| it.0 == bits) {
                        Some((_, c_type)) => (*c_type, module.int(bits)),
                        None => continue,
                    }
                }
            };
            let key = (offset as u32, format!("{c_type}_at{offset}"));
            if self.scalars.len() == MOST_SCALAR_ARGUMENTS && !self.scalars.contains_key(&key) {
                continue;
            }
            let builder = calls::builder_at_start(module, kernel);
            let mut value = read(&builder, &key.1, ty);
            if request.specialisation.aligned_pointers.contains(&key.0) && c_type == "long" {
                value = builder.and(value, ty.constant(!(Specialisation::POINTER_ALIGN - 1)));
            }
            module.replace(load, builder.reinterpret(value, load.ty()));
            self.scalars.insert(key, (c_type, module.size_of(ty) as u32));
        }
        relocation::relocate(module, kernel, &|global| global == buffer, &|it, _| pointer(&it.builder, "arguments"));
    }

    /// The declarations of the parameters that the code names.
    pub fn parameters(&self, is_named: impl Fn(&str) -> bool) -> Vec<(String, Parameter)> {
        let scalars = (self.scalars.iter())
            .map(|((offset, name), &(ty, size))| (ty, name.clone(), Parameter::Arguments { offset: *offset, size }));
        let variables =
            (0..self.variables).map(|index| ("long", format!("variable{index}"), Parameter::Variable(index)));
        let others = [
            ("long", "arguments", Parameter::ArgumentsInMemory),
            ("long", "constants", Parameter::Constants),
            ("global char *", "pool", Parameter::Pool),
            ("ulong", "pool_base", Parameter::PoolBase),
            ("int", "dynamic_shared_bytes", Parameter::DynamicSharedBytes),
            ("long", TICKET, Parameter::Ticket),
            ("long", SERVICES, Parameter::Services { uses_heap: self.uses_heap }),
        ];
        let all = scalars.chain(variables).chain(others.map(|(ty, name, parameter)| (ty, name.to_owned(), parameter)));
        let declare = |(ty, name, parameter): (&str, String, _)| (format!("{ty} {name}").replace("* ", "*"), parameter);
        let mut parameters: Vec<_> = all.filter(|(_, name, _)| is_named(name)).map(declare).collect();
        if self.has_dynamic_shared && is_named(SHARED) {
            let parameter = Parameter::Shared { static_bytes: self.static_shared_bytes };
            // The type gives the alignment.
            parameters.push(("local long16 *shared_memory".into(), parameter));
        }
        parameters
    }

    /// The declarations of the arrays that the code names.
    pub fn local_memory(&self, is_named: impl Fn(&str) -> bool) -> Vec<String> {
        let shared = match self.has_dynamic_shared {
            true => format!("local char *{SHARED} = (local char *)shared_memory;"),
            false => format!(
                "local char {SHARED}[{}] __attribute__((aligned({DATA_ALIGN})));",
                self.static_shared_bytes.max(1)
            ),
        };
        let (bytes, align) = self.stack.unwrap_or((1, 1));
        let stack = format!("char {STACK}[{bytes}] __attribute__((aligned({align})));");
        let all = [(SHARED, shared), (SCRATCH, format!("local struct Scratch {SCRATCH}[1];")), (STACK, stack)];
        all.into_iter().filter(|(name, _)| is_named(name)).map(|(_, declaration)| declaration).collect()
    }
}

/// Gathers the variables that are left, which are read-only, for the runtime to keep in global memory.
pub fn bind_constants<'m>(module: &'m Module<'m>, kernel: Function<'m>) -> Constants {
    let (mut constants, mut offsets, mut pointers) = (Constants::default(), HashMap::new(), Vec::new());
    for global in module.globals().into_iter().filter(|global| !global.is_declaration()) {
        let align = global.alignment().max(module.align_of(global.value_type())) as usize;
        let (start, contents) = (constants.bytes.len().next_multiple_of(align), Contents::of(module, global));
        constants.bytes.resize(start, 0);
        constants.bytes.extend(contents.bytes);
        constants.bytes.resize(start + module.size_of(global.value_type()).max(1) as usize, 0);
        pointers.extend(contents.pointers.into_iter().map(|pointer| (start + pointer.offset as usize, pointer)));
        offsets.insert(*global, start as i64);
    }
    // What is only declared, such as type information, is never read.
    for (at, pointer) in pointers {
        let Some(target) = offsets.get(&*pointer.target) else { continue };
        constants.bytes[at..][..8].copy_from_slice(&(target + pointer.addend).to_le_bytes());
        constants.own_pointers.push(at as u64);
    }
    relocation::relocate(module, kernel, &|_| true, &|it, global| {
        it.builder.offset_by(pointer(&it.builder, "constants"), offsets.get(&*global).copied().unwrap_or(0))
    });
    constants
}

/// Replaces the queries about the thread's position. A block that `takes_ticket` has that as its number.
pub fn bind_position<'m>(module: &'m Module<'m>, kernel: Function<'m>, known: &Specialisation, takes_ticket: bool) {
    let builder = calls::builder_at_start(module, kernel);
    let code = Code(&builder);
    // With its range, an index that is cut to 32 bits and widened again folds. Vectorisers lose sight of it otherwise.
    let query = |name: &str, axis: usize, limit: u32| {
        let size = Builtin::Pure.call(code, name, module.int(64), &[code.int(32, axis as u32)]);
        one_thread::bound(module, size.value, limit);
        size.unsigned(32)
    };
    let (block, grid) = (known.block.unwrap_or(MAX_BLOCK), known.grid.unwrap_or(MAX_GRID));
    let blocks = |axis: usize| query("get_num_groups", axis, grid[axis] + 1);
    let is_asked = Axis::ALL.iter().any(|&axis| !Primitive::BlockIndex(axis).calls(module).is_empty());
    let take_ticket = || builtin::emulate(code, "take_ticket", module.int(32), &[code.of(pointer(&builder, TICKET))]);
    let ticket = (takes_ticket && is_asked).then(take_ticket);
    for (index, axis) in Axis::ALL.into_iter().enumerate() {
        answer(code, Primitive::ThreadIndex(axis), || query("get_local_id", index, block[index]));
        answer(code, Primitive::BlockSize(axis), || query("get_local_size", index, block[index] + 1));
        answer(code, Primitive::GridSize(axis), || blocks(index));
        answer(code, Primitive::BlockIndex(axis), || match ticket {
            Some(ticket) => {
                (0..index).fold(ticket, |rest, axis| rest / blocks(axis)).binary(Opcode::URem, blocks(index))
            }
            None => query("get_group_id", index, grid[index]),
        });
    }
}

pub fn answer<'b>(code: Code<'b>, query: Primitive, value: impl Fn() -> Expr<'b>) {
    for call in query.calls(code.module()) {
        code.0.move_before(call);
        code.module().replace(call, value().value);
    }
}
