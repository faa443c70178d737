//! For `-G`: lets a debugger find `threadIdx` and its kin, and the variables that leave the module.
//!
//! All of them are described as paths from one thread-local pointer, to the [`Thread`] that is running.

use std::mem::offset_of;

use anyhow::Result;
use anywarp_image::cpu_abi::Launch;
use anywarp_image::fiber_abi::Thread;
use anywarp_llvm::{AttributePlace, Module};

use super::fibers::CURRENT_THREAD;
use crate::targets::common::layout::{Home, Layout};
use crate::targets::common::{Request, calls};

const DW_OP_DEREF: u64 = 0x06;
const DW_OP_PLUS_UCONST: u64 = 0x23;

/// Keeps passes from taking variables out of memory, and functions out of the call stack.
pub fn keep_as_written(module: &Module<'_>) {
    for function in calls::definitions(module) {
        if function.attribute(AttributePlace::Function, "alwaysinline").is_none() {
            for name in ["noinline", "optnone"] {
                function.add_attribute(AttributePlace::Function, module.attribute(name, 0));
            }
            ["optsize", "minsize"].iter().for_each(|name| function.remove_attribute(AttributePlace::Function, name));
        }
    }
}

/// A DWARF expression that follows a pointer and adds an offset, once for each offset.
fn path(offsets: &[usize]) -> Vec<u64> {
    offsets.iter().flat_map(|&offset| [DW_OP_DEREF, DW_OP_PLUS_UCONST, offset as u64]).collect()
}

pub fn describe_variables(module: &mut Module<'_>, request: &Request<'_>) -> Result<()> {
    module.link(module.context().parse(built_in_variables().as_bytes())?)?;
    let current = module.global(CURRENT_THREAD).expect("it has just been linked in");
    let layout = Layout::new(module, request);
    for global in module.globals() {
        let offsets = match layout.home(*global) {
            Some(Home::Shared { offset }) => vec![offset_of!(Thread, shared), offset as usize],
            Some(Home::Runtime { index, .. }) => {
                vec![offset_of!(Thread, launch), offset_of!(Launch, variables), index * size_of::<usize>(), 0]
            }
            _ => continue,
        };
        module.move_debug_variables(global, current, &path(&offsets));
    }
    Ok(())
}

fn built_in_variables() -> String {
    let launch = offset_of!(Thread, launch);
    let variables: [(&str, &[usize]); 4] = [
        ("threadIdx", &[offset_of!(Thread, thread_index)]),
        ("blockIdx", &[offset_of!(Thread, block_index)]),
        ("blockDim", &[launch, offset_of!(Launch, block)]),
        ("gridDim", &[launch, offset_of!(Launch, grid)]),
    ];
    let describe = |(number, (name, offsets)): (usize, (&str, &[usize]))| {
        let steps: Vec<String> = path(offsets).iter().map(u64::to_string).collect();
        format!(
            "!1{number} = !DIGlobalVariableExpression(var: !2{number}, expr: !DIExpression({}))
            !2{number} = distinct !DIGlobalVariable(name: \"{name}\", scope: !0, type: !2, isDefinition: true)\n",
            steps.join(", ")
        )
    };
    let descriptions: String = variables.into_iter().enumerate().map(describe).collect();
    format!(
        r#"@{CURRENT_THREAD} = thread_local global ptr null, !dbg !10, !dbg !11, !dbg !12, !dbg !13
        !llvm.dbg.cu = !{{!0}}
        !llvm.module.flags = !{{!6}}
        !6 = !{{i32 2, !"Debug Info Version", i32 3}}
        !0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, emissionKind: FullDebug,
            file: !DIFile(filename: "built-in variables", directory: ""), globals: !{{!10, !11, !12, !13}})
        !1 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
        !2 = !DICompositeType(tag: DW_TAG_structure_type, size: 96, elements: !{{!3, !4, !5}})
        !3 = !DIDerivedType(tag: DW_TAG_member, name: "x", scope: !2, baseType: !1, size: 32)
        !4 = !DIDerivedType(tag: DW_TAG_member, name: "y", scope: !2, baseType: !1, size: 32, offset: 32)
        !5 = !DIDerivedType(tag: DW_TAG_member, name: "z", scope: !2, baseType: !1, size: 32, offset: 64)
        {descriptions}"#
    )
}
