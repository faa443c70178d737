//! Which kernels take turns. `tests/cases/progress` runs those that do.

use anywarp_llvm::Context;

use super::*;

/// Whether a kernel of 128 threads takes turns on waves of 32 lanes, and of 64.
fn takes_turns(body: &str) -> [bool; 2] {
    let text = format!(
        "target datalayout = \"A5\"
        target triple = \"amdgcn-amd-amdhsa\"
        declare void @anywarp.barrier() convergent
        declare i32 @anywarp.shuffle(i32, i32, i32) convergent
        define amdgpu_kernel void @kernel(ptr %data) {{
        entry:
            %thread = call i32 @llvm.amdgcn.workitem.id.x()
            %own = getelementptr i32, ptr %data, i32 %thread
            %is_odd = trunc i32 %thread to i1
            %in_first_warp = icmp ult i32 %thread, 32
            {body}
        end:
            ret void
        }}"
    );
    [32, 64].map(|size| {
        let context = Context::default();
        let mut module = context.parse(text.as_bytes()).unwrap();
        let changed = run(&mut module, Wave { size }, |_| Some([128, 1, 1])).unwrap();
        module.verify().unwrap();
        !changed.is_empty()
    })
}

fn branch(condition: &str, taken: &str, otherwise: &str) -> String {
    format!("br i1 {condition}, label %a, label %b\na: {taken}\nbr label %end\nb: {otherwise}\nbr label %end")
}

fn spin(address: &str) -> String {
    format!(
        "br label %spin
        spin: %flag = load volatile i1, ptr {address}
        br i1 %flag, label %after, label %spin
        after:"
    )
}

const BARRIER: &str = "call void @anywarp.barrier()";
const SHUFFLE: &str = "call i32 @anywarp.shuffle(i32 -1, i32 %thread, i32 0)";
const STORE: &str = "store i32 1, ptr %own";

#[test]
fn a_wait_takes_turns_only_if_the_wave_has_more_to_write() {
    assert_eq!(takes_turns(&format!("{} {STORE}\nbr label %end", spin("%own"))), [true, true]);
    assert_eq!(takes_turns(&format!("{} br label %end", spin("%own"))), [false, false]);
    assert_eq!(takes_turns(&format!("{} {STORE}\nbr label %end", spin("%data"))), [false, false]);
    assert_eq!(takes_turns(&format!("{} {BARRIER}\n{STORE}\nbr label %end", spin("%own"))), [false, false]);
}

#[test]
fn warps_can_hold_each_other_up_only_within_one_wave() {
    assert_eq!(takes_turns(&branch("%in_first_warp", &spin("%data"), STORE)), [false, true]);
    assert_eq!(takes_turns(&branch("%in_first_warp", BARRIER, BARRIER)), [false, true]);
}

#[test]
fn lanes_that_only_return_cost_nothing() {
    assert_eq!(takes_turns(&branch("%is_odd", BARRIER, "")), [false, false]);
    assert_eq!(takes_turns(&branch("%is_odd", BARRIER, STORE)), [true, true]);
}

#[test]
fn warp_operations_meet_only_if_a_warp_has_them_on_both_sides() {
    assert_eq!(takes_turns(&branch("%is_odd", SHUFFLE, SHUFFLE)), [true, true]);
    assert_eq!(takes_turns(&branch("%is_odd", SHUFFLE, STORE)), [false, false]);
    assert_eq!(takes_turns(&branch("%in_first_warp", SHUFFLE, SHUFFLE)), [false, false]);
}
