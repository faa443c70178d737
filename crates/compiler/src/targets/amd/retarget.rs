//! Makes a lowered module one for an AMD GPU. Both vendors number their address spaces alike, and lay out types alike.

use anywarp_image::MAX_BLOCK_THREADS;
use anywarp_image::amd_abi::Launch;
use anywarp_llvm::{AttributePlace, Builder, Function, Module, Opcode, TargetMachine, Value};

use crate::front::normalise;
use crate::simt::SHARED_SPACE;
use crate::targets::common::calls;
use crate::targets::gpu::CONSTANT_SPACE;

const AMDGPU_KERNEL: u32 = 91;
const C_CONVENTION: u32 = 0;
/// Version 6 needs ROCm 6.3.
const CODE_OBJECT_VERSION: u32 = 500;
const WIDEST_ACCESS: u32 = 16;
/// Gives a kernel the address of its parameters, which start with the [`Launch`].
pub const ARGUMENTS: &str = "llvm.amdgcn.kernarg.segment.ptr";
const REQUIRED_BLOCK: &str = "reqd_work_group_size";

pub fn run(module: &mut Module<'_>, machine: &TargetMachine) {
    module.set_triple(&machine.triple());
    module.set_data_layout(&machine.data_layout());
    module.add_flag("amdhsa_code_object_version", CODE_OBJECT_VERSION);
    join_dynamic_shared(module);
    align_shared_arrays(module);
    // Code then reaches what the runtime fills in without a table of addresses.
    module.globals().into_iter().filter(|it| it.is_externally_initialized()).for_each(|global| global.protect());
    for function in calls::definitions(module) {
        move_locals(module, function);
        if normalise::is_kernel(function) { adapt_kernel(module, function) } else { adapt_function(function) }
    }
}

pub fn is_kernel(function: Function<'_>) -> bool {
    function.calling_convention() == AMDGPU_KERNEL
}

/// The one shape of block that a kernel is compiled for, if there is one.
pub fn required_block(kernel: Function<'_>) -> Option<[u32; 3]> {
    extents(kernel, "nvvm.reqntid")
}

/// One to three numbers, padded with ones. With fewer than three, LLVM silently drops the code object's metadata.
fn extents(kernel: Function<'_>, attribute: &str) -> Option<[u32; 3]> {
    let text = kernel.attribute(AttributePlace::Function, attribute)?.as_string()?;
    let mut numbers = text.split(',').map(|number| number.parse().unwrap_or(1));
    Some([(); 3].map(|()| numbers.next().unwrap_or(1)))
}

/// The most threads that a block of the kernel may have.
pub fn most_threads(kernel: Function<'_>) -> u32 {
    let bounds = required_block(kernel).or_else(|| extents(kernel, "nvvm.maxntid"));
    bounds.map_or(MAX_BLOCK_THREADS, |extents| extents.into_iter().fold(1, u32::saturating_mul).min(MAX_BLOCK_THREADS))
}

/// Puts a [`Launch`] ahead of the parameters, and states the launch bounds in AMD's terms.
fn adapt_kernel<'m>(module: &'m Module<'m>, old: Function<'m>) {
    let (parameters, constant) = (old.parameters(), module.pointer(CONSTANT_SPACE));
    let rest = parameters[1..].iter().map(|parameter| parameter.ty());
    let types: Vec<_> = [constant, constant].into_iter().chain(rest).collect();
    let kernel = calls::with_signature(module, old, module.void().function(&types));
    kernel.set_calling_convention(AMDGPU_KERNEL);
    let of_buffer = |name: &str| old.attribute(AttributePlace::Parameter(0), name).expect("the buffer is described");
    let launch = (module.int(8).array(size_of::<Launch>() as u64), align_of::<Launch>() as u64);
    let buffer = (of_buffer("byval").as_type().expect("a type"), of_buffer("align").as_integer().expect("a number"));
    for (index, (ty, align)) in (0..).zip([launch, buffer]) {
        kernel.add_attribute(AttributePlace::Parameter(index), module.type_attribute("byref", ty));
        kernel.add_attribute(AttributePlace::Parameter(index), module.attribute("align", align));
    }

    // From one base, each argument is a single load with a constant offset.
    let builder = calls::builder_at_start(module, kernel);
    let (segment, offset) =
        (builder.intrinsic(ARGUMENTS, &[], &[]), module.size_of(launch.0).next_multiple_of(buffer.1));
    let bytes = offset + module.size_of(buffer.0);
    segment.add_attribute(AttributePlace::Return, module.attribute("dereferenceable", bytes));
    segment.add_attribute(AttributePlace::Return, module.attribute("align", buffer.1.max(16)));
    let arguments = builder.offset_by(segment, offset as i64);
    parameters[0].replace_uses_with(builder.cast(Opcode::AddrSpaceCast, arguments, parameters[0].ty()));
    parameters[1..].iter().zip(&kernel.parameters()[2..]).for_each(|(old, &new)| old.replace_uses_with(new));

    let (block, most) = (required_block(kernel), most_threads(kernel));
    let threads = format!("{},{most}", if block.is_some() { most } else { 1 });
    for (key, value) in [("amdgpu-flat-work-group-size", threads.as_str()), ("uniform-work-group-size", "true")] {
        kernel.add_attribute(AttributePlace::Function, module.string_attribute(key, value));
    }
    if let Some(block) = block {
        let extents = block.map(|extent| module.metadata_constant(module.int(32).constant(extent)));
        kernel.attach(REQUIRED_BLOCK, module.metadata_node(&extents));
    }
    adopt(kernel);
}

fn adapt_function(function: Function<'_>) {
    for site in function.calls().into_iter().chain([*function]) {
        site.set_calling_convention(C_CONVENTION);
        // `__restrict__` speaks of one thread, and must not let an access cross a barrier.
        for index in 0..function.parameters().len() as u32 {
            site.remove_attribute(AttributePlace::Parameter(index), "noalias");
        }
    }
    adopt(function);
}

/// Compiles a function for the machine's processor, whatever it was written for.
pub fn adopt(function: Function<'_>) {
    for name in ["target-cpu", "target-features", "frame-pointer"] {
        function.remove_attribute(AttributePlace::Function, name);
    }
}

/// AMD's stack is an address space of its own.
fn move_locals<'m>(module: &'m Module<'m>, function: Function<'m>) {
    let is_generic = |it: &Value<'m>| it.is(Opcode::Alloca) && it.ty() == module.pointer(0);
    for old in function.instructions().into_iter().filter(is_generic) {
        let builder = Builder::before(module, old);
        let new = builder.allocate(old.allocated_type(), old.operand(0));
        new.set_alignment(old.alignment());
        let generic = builder.cast(Opcode::AddrSpaceCast, new, old.ty());
        for user in old.users() {
            if let Some(marker) = user.callee().and_then(Function::intrinsic_name).filter(|it| it.contains("lifetime"))
            {
                Builder::before(module, user).intrinsic(&marker, &[new.ty()], &[new]);
                module.erase(user);
            }
        }
        module.replace(old, generic);
    }
}

/// Every `extern __shared__` variable starts at the same address, whatever its type.
fn join_dynamic_shared(module: &Module<'_>) {
    let mut dynamic = module.globals();
    dynamic.retain(|global| global.address_space() == SHARED_SPACE && global.is_declaration());
    if let Some(align) = dynamic.iter().map(|global| global.alignment().max(WIDEST_ACCESS)).max() {
        let all = module.add_global("dynamic_shared", module.int(8).array(0), SHARED_SPACE);
        all.set_alignment(align);
        dynamic.iter().for_each(|global| global.replace_uses_with(*all));
    }
}

/// Neighbouring elements can then move in one instruction.
fn align_shared_arrays(module: &Module<'_>) {
    for global in module.globals().into_iter().filter(|global| global.address_space() == SHARED_SPACE) {
        if module.size_of(global.value_type()) >= WIDEST_ACCESS.into() {
            global.set_alignment(global.alignment().max(WIDEST_ACCESS));
        }
    }
}
