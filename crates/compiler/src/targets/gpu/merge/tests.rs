//! Which forms a kernel gets, and what they share. `tests/cases/nvidia` runs them on a GPU.

use anywarp_llvm::{Context, Opcode};

use super::*;

/// Each form's name with its loads and barriers, and why there are no more.
fn forms(body: &str) -> (Vec<(String, usize, usize)>, Vec<&'static str>) {
    let text = format!(
        "target triple = \"nvptx64-nvidia-cuda\"
        @tile = internal addrspace(3) global [64 x i32] undef
        define ptx_kernel void @kernel(ptr %data, i32 %width, i32 %backwards) {{
        entry:
            %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
            %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
            %of_block = getelementptr i32, ptr %data, i32 %block
            %of_thread = getelementptr i32, ptr %data, i32 %thread
            {body}
            ret void
        }}"
    );
    let context = Context::default();
    let mut module = context.parse(text.as_bytes()).unwrap();
    let launch = Specialisation { block: Some([128, 1, 1]), grid: Some([4000, 1, 1]), ..Specialisation::default() };
    let (entries, reasons) = run(&module, module.function("kernel").unwrap(), &launch);
    module.verify().unwrap();
    module
        .run_passes("function(sroa,instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg)", None)
        .unwrap();
    let describe = |entry: &Entry| {
        let instructions = module.function(&entry.name).unwrap().instructions();
        let loads = instructions.iter().filter(|it| it.is(Opcode::Load)).count();
        let barriers = instructions.iter().filter_map(|it| it.callee()).filter(|it| it.name().contains("barrier"));
        (entry.merging.to_string(), loads, barriers.count())
    };
    (entries.iter().map(describe).collect(), reasons)
}

const BARRIER: &str = "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)";

fn names(forms: &[(String, usize, usize)]) -> Vec<&str> {
    forms.iter().map(|(name, ..)| name.as_str()).collect()
}

#[test]
fn members_share_barriers_and_the_loads_that_are_the_same_for_all() {
    let (forms, reasons) = forms(&format!(
        "%value = load i32, ptr %of_thread
        {BARRIER}
        %unused = atomicrmw add ptr %of_block, i32 %value monotonic"
    ));
    let expected = [("4b1x1", 1, 1), ("1b4x1", 4, 1), ("8b1x1", 1, 1), ("2b1x1", 1, 1)];
    assert_eq!(
        forms.iter().map(|(name, loads, barriers)| (&**name, *loads, *barriers)).collect::<Vec<_>>()[..4],
        expected
    );
    assert!(reasons.is_empty());
}

#[test]
fn each_block_has_its_own_shared_memory() {
    let (forms, _) = forms(
        "%value = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 4)
        %sum = add i32 %value, %block
        %unused = atomicrmw add ptr %data, i32 %sum monotonic",
    );
    let loads = |name: &str| forms.iter().find(|form| form.0 == name).unwrap().1;
    assert_eq!((loads("4b1x1"), loads("1b4x1")), (4, 1));
}

#[test]
fn a_barrier_that_only_some_blocks_reach_leaves_threads_to_merge() {
    let (forms, reasons) = forms(&format!(
        "%is_first = icmp eq i32 %block, 0
        br i1 %is_first, label %wait, label %end
        wait:
        {BARRIER}
        br label %end
        end:"
    ));
    assert_eq!(names(&forms), ["1b4x1"]);
    assert!(reasons[0].contains("barrier"));
}

#[test]
fn a_shuffle_leaves_blocks_to_merge() {
    let (forms, reasons) = forms(
        "%value = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %thread, i32 1, i32 31)
        store i32 %value, ptr %of_thread",
    );
    assert_eq!(names(&forms), ["4b1x1", "8b1x1", "2b1x1"]);
    assert!(reasons[0].contains("warps"));
}

#[test]
fn ptx_that_reads_the_block_index_is_not_merged() {
    let (forms, _) = forms(
        "%index = call i32 asm \"mov.u32 $0, %ctaid.x;\", \"=r\"()
        store i32 %index, ptr %of_thread",
    );
    assert!(forms.is_empty());
}

#[test]
fn blocks_stand_abreast_only_if_their_threads_share_nothing() {
    let store = "store i32 %block, ptr %of_thread";
    assert!(names(&forms(store).0).contains(&"1b4x1_8a"));
    assert!(names(&forms(&format!("{store}\n{BARRIER}")).0).contains(&"1b4x1"));
}
