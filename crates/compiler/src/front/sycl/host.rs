//! Gives the host pass's module the start-up code that clang writes for CUDA.

use anyhow::Result;
use anywarp_llvm::{Builder, Module, Value};

use super::{marked, variables};
use crate::front::agreement::Interface;

const COMMON: &str = r#"
@placeholder = private constant [1 x i8] zeroinitializer
@__cuda_fatbin_wrapper = internal constant { i32, i32, ptr, ptr } { i32 1180844977, i32 1, ptr @placeholder, ptr null }
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @__cuda_module_ctor, ptr null }]

define internal void @__cuda_register_globals(ptr %module) {
  ret void
}
"#;

const FOR_IMAGE: &str = r#"
@__cuda_gpubin_handle = internal global ptr null
declare ptr @__cudaRegisterFatBinary(ptr)
declare void @__cudaUnregisterFatBinary(ptr)
declare i32 @atexit(ptr)

define internal void @__cuda_module_ctor() {
  %module = call ptr @__cudaRegisterFatBinary(ptr @__cuda_fatbin_wrapper)
  store ptr %module, ptr @__cuda_gpubin_handle
  call void @__cuda_register_globals(ptr %module)
  call i32 @atexit(ptr @__cuda_module_dtor)
  ret void
}

define internal void @__cuda_module_dtor() {
  %module = load ptr, ptr @__cuda_gpubin_handle
  call void @__cudaUnregisterFatBinary(ptr %module)
  ret void
}
"#;

const FOR_UNIT: &str = r#"
declare void @__cudaRegisterLinkedBinary(ptr, ptr)

define internal void @__cuda_module_ctor() {
  call void @__cudaRegisterLinkedBinary(ptr @__cuda_register_globals, ptr @__cuda_fatbin_wrapper)
  ret void
}
"#;

pub fn add_registration(module: &mut Module<'_>, device: &Interface) -> Result<()> {
    let separable = device.separable;
    let is_cuda = module.global("__cuda_fatbin_wrapper").is_some();
    if is_cuda || (marked(module, "kernel").is_empty() && !separable) {
        return Ok(());
    }
    let start_up =
        module.context().parse([COMMON, if separable { FOR_UNIT } else { FOR_IMAGE }].concat().as_bytes())?;
    start_up.set_triple(&module.triple());
    start_up.set_data_layout(&module.data_layout());
    module.link(start_up)?;
    register_all(module, device);
    Ok(())
}

fn register_all<'m>(module: &'m Module<'m>, device: &Interface) {
    let function = module.function("__cuda_register_globals").expect("it was just linked in");
    let builder = Builder::before(module, function.instructions()[0]);
    let (handle, pointer) = (function.parameters()[0], module.pointer(0));
    let register = |entry: &str, subject: Value<'m>, name: &str| {
        let name = *module.add_constant("anywarp.name", module.bytes(format!("{name}\0").as_bytes()));
        builder.call(module.declare(entry, module.void().function(&[pointer; 4])), &[handle, subject, name, name]);
    };
    let identify = module.declare("__anywarpSyclRegisterKernel", module.void().function(&[pointer; 2]));
    for (stub, arguments) in marked(module, "kernel") {
        register("__cudaRegisterFunction", *stub, &stub.name());
        builder.call(identify, &[*stub, arguments[0]]);
    }
    for variable in variables::changing(module) {
        if let Some(name) = device.name_of_variable(&variable.name()) {
            register("__cudaRegisterVar", *variable, name);
        }
    }
}
