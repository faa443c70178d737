//! Describes a normalised module's kernels and variables for the manifest.

use std::collections::{HashMap, HashSet};

use anywarp_image::{
    Field, FieldKind, ImageError, ImageWriter, Kernel, Parameter, Relocation, Space, Variable, demangled,
};
use anywarp_llvm::{AttributePlace, Function, Global, Linkage, Module, Type, TypeKind, Value};

use super::constants::{Contents, globals_in};
use super::sycl::{self, features};
use crate::diagnostics::Diagnostics;
use crate::simt::SHARED_SPACE;

const CONSTANT_SPACE: u32 = 4;

/// CUDA's limits on one kernel.
const MOST_ARGUMENT_BYTES: usize = 32764;
const MOST_STATIC_SHARED_BYTES: u64 = 48 << 10;

/// A longer array among the arguments is data, not something to specialise on.
const LONGEST_ARRAY_OF_FIELDS: u64 = 16;

/// Host compilers assume this much of any array, and host code reaches managed variables directly.
const MANAGED_ALIGN: u32 = 16;

pub fn defined_kernels<'m>(module: &'m Module<'m>) -> impl Iterator<Item = Function<'m>> {
    module.functions().into_iter().filter(|it| super::normalise::is_kernel(*it))
}

pub fn kernels<'m>(module: &'m Module<'m>, diagnostics: &mut Diagnostics) -> Vec<Kernel> {
    let mut references = References::default();
    let describe = |function: Function<'m>| {
        let mut kernel = Kernel {
            name: function.name(),
            location: sycl::location(function).map(|line| line.to_string()).unwrap_or_default(),
            max_threads: max_threads(function),
            ..Kernel::default()
        };
        lay_out_parameters(module, function, &mut kernel);
        if kernel.argument_bytes() > MOST_ARGUMENT_BYTES {
            let bytes = kernel.argument_bytes();
            diagnostics.error(
                *function,
                format!("this kernel's arguments take {bytes} bytes; the limit is {MOST_ARGUMENT_BYTES}"),
            );
        }
        let reached = references.reachable_from(*function);
        kernel.features = features::of(&reached.iter().filter_map(|it| it.as_function()).collect::<Vec<_>>());
        let shared = static_shared_bytes(module, &reached);
        if shared > MOST_STATIC_SHARED_BYTES {
            let limit = format!("the limit is {MOST_STATIC_SHARED_BYTES}, and `extern __shared__` can have more");
            diagnostics.error(*function, format!("this kernel has {shared} bytes of __shared__ variables; {limit}"));
        }
        Kernel { static_shared_bytes: shared as u32, ..kernel }
    };
    defined_kernels(module).map(describe).collect()
}

fn max_threads(kernel: Function<'_>) -> Option<u32> {
    let bounds = kernel.attribute(AttributePlace::Function, "nvvm.maxntid")?.as_string()?;
    bounds.split(',').map(|bound| bound.parse::<u32>().ok()).product()
}

fn lay_out_parameters<'m>(module: &'m Module<'m>, function: Function<'m>, kernel: &mut Kernel) {
    for (index, parameter) in function.parameters().into_iter().enumerate() {
        let attribute = |name| function.attribute(AttributePlace::Parameter(index as u32), name);
        let by_value = attribute("byval").and_then(|it| it.as_type());
        let ty = by_value.unwrap_or(parameter.ty());
        let asked = by_value.and_then(|_| attribute("align")?.as_integer());
        let align = asked.map_or_else(|| module.align_of(ty), |align| align as u32);
        let offset = (kernel.argument_bytes() as u32).next_multiple_of(align);
        kernel.parameters.push(Parameter { offset, size: module.size_of(ty) as u32, align });
        add_fields(module, ty, offset, &mut kernel.fields);
    }
}

fn add_fields<'m>(module: &'m Module<'m>, ty: Type<'m>, offset: u32, fields: &mut Vec<Field>) {
    let size = module.size_of(ty) as u32;
    match ty.kind() {
        TypeKind::Pointer => fields.push(Field { offset, size, kind: FieldKind::Pointer }),
        TypeKind::Integer if size <= 8 => fields.push(Field { offset, size, kind: FieldKind::Integer }),
        // clang spells padding as arrays of bytes, and an empty class as one byte. Those hold anything.
        TypeKind::Array if ty.count() > LONGEST_ARRAY_OF_FIELDS || ty.element() == module.int(8) => {}
        TypeKind::Struct if size == 1 => {}
        TypeKind::Array | TypeKind::Struct => {
            for index in 0..ty.count() as u32 {
                add_fields(module, ty.member(index), offset + module.offset_of(ty, index) as u32, fields);
            }
        }
        _ => {}
    }
}

fn static_shared_bytes<'m>(module: &'m Module<'m>, reached: &HashSet<Value<'m>>) -> u64 {
    let globals = reached.iter().filter_map(|value| value.as_global());
    let mut shared: Vec<Global<'m>> =
        globals.filter(|it| it.address_space() == SHARED_SPACE && !it.is_declaration()).collect();
    shared.sort_by_key(|&global| (std::cmp::Reverse(alignment(module, global)), module.size_of(global.value_type())));
    let place =
        |end: u64, global| end.next_multiple_of(alignment(module, global).into()) + module.size_of(global.value_type());
    shared.into_iter().fold(0, place)
}

fn alignment<'m>(module: &'m Module<'m>, global: Global<'m>) -> u32 {
    global.alignment().max(module.align_of(global.value_type()))
}

/// What each function or global names directly.
#[derive(Default)]
struct References<'m>(HashMap<Value<'m>, Vec<Value<'m>>>);

impl<'m> References<'m> {
    fn of(&mut self, owner: Value<'m>) -> &[Value<'m>] {
        self.0.entry(owner).or_insert_with(|| {
            let mut found = Vec::new();
            let instructions = owner.as_function().map(Function::instructions).unwrap_or_default();
            let operands = instructions.into_iter().flat_map(Value::operands);
            operands.chain(owner.as_global().and_then(Global::initializer)).for_each(|it| globals_in(it, &mut found));
            found
        })
    }

    fn reachable_from(&mut self, root: Value<'m>) -> HashSet<Value<'m>> {
        let (mut reached, mut pending) = (HashSet::from([root]), vec![root]);
        while let Some(owner) = pending.pop() {
            pending.extend(self.of(owner).iter().filter(|&&value| reached.insert(value)));
        }
        reached
    }
}

/// Lists what the runtime must own, and writes each initial value as a section.
pub fn variables<'m>(
    module: &'m Module<'m>,
    managed: &HashSet<String>,
    writer: &mut ImageWriter,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Variable>, ImageError> {
    report_undefined_variables(module, diagnostics);
    let owned = owned_by_runtime(module);
    let mut variables = Vec::new();
    for (index, &global) in owned.iter().enumerate() {
        if global.name().is_empty() {
            global.set_name("anywarp.constant");
        }
        let contents = Contents::of(module, global);
        let relocation = |pointer: &super::constants::Pointer<'m>| {
            let target = owned.iter().position(|&other| other == pointer.target)?;
            Some(Relocation { offset: pointer.offset, target, addend: pointer.addend })
        };
        let relocations: Vec<Relocation> = contents.pointers.iter().filter_map(relocation).collect();
        if contents.incomplete || relocations.len() < contents.pointers.len() {
            let problem = "holds something other than numbers and addresses of defined device variables";
            diagnostics.error(*global, format!("the initial value of `{}` {problem}", demangled(&global.name())));
        }
        let initial_section = (!contents.bytes.is_empty()).then(|| format!("variable/{index}"));
        if let Some(section) = &initial_section {
            writer.add_section(section, &contents.bytes)?;
        }
        let (space, least_align) = match global.address_space() {
            _ if managed.contains(&global.name()) => (Space::Managed, MANAGED_ALIGN),
            CONSTANT_SPACE => (Space::Constant, 1),
            _ => (Space::Global, 1),
        };
        let (size, align) = (module.size_of(global.value_type()), alignment(module, global).max(least_align));
        variables.push(Variable { name: global.name(), space, size, align, initial_section, relocations });
    }
    Ok(variables)
}

fn report_undefined_variables<'m>(module: &'m Module<'m>, diagnostics: &mut Diagnostics) {
    // `threadIdx` and its kin are weak, and have no storage.
    let is_undefined = |it: &Global<'m>| {
        it.is_declaration() && it.address_space() != SHARED_SPACE && it.linkage() == Linkage::External
    };
    for global in module.globals().into_iter().filter(is_undefined) {
        for user in instructions_using(*global) {
            let (name, advice) = (demangled(&global.name()), "if another file defines it, build both with -rdc=true");
            diagnostics.error(user, format!("the device variable `{name}` is not defined; {advice}"));
        }
    }
}

/// Looks through constant expressions.
pub fn instructions_using(value: Value<'_>) -> Vec<Value<'_>> {
    let (mut found, mut users) = (Vec::new(), value.users());
    while let Some(user) = users.pop() {
        if user.is_instruction() {
            found.push(user);
        } else if user.is_constant_expression() {
            users.extend(user.users());
        }
    }
    found
}

/// Whatever can change, and the constants that it points to or that point to it. Other constants stay in the code,
/// where they fold.
fn owned_by_runtime<'m>(module: &'m Module<'m>) -> Vec<Global<'m>> {
    let mut globals = module.globals();
    globals.retain(|global| {
        let is_llvms = global.name().starts_with("llvm.") || global.section() == "llvm.metadata";
        global.address_space() != SHARED_SPACE && !global.is_declaration() && !is_llvms
    });
    let changing = globals.iter().filter(|global| !global.is_read_only() || global.is_externally_initialized());
    let mut owned: HashSet<Value<'m>> = changing.map(|global| **global).collect();
    let mut references = References::default();
    loop {
        let before = owned.len();
        for &global in &globals {
            let targets = references.of(*global);
            if owned.contains(&global) || targets.iter().any(|target| owned.contains(target)) {
                owned.extend(targets.iter().chain([&*global]));
            }
        }
        if owned.len() == before {
            globals.retain(|global| owned.contains(global));
            return globals;
        }
    }
}
