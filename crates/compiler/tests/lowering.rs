//! Runs each `.ll` file under `lowering/`. A file's comments say what to do and what must come of it:
//!
//! | Line | Meaning |
//! |---|---|
//! | `; Run: normalise lower instcombine` | Our stages and LLVM's passes, in order |
//! | `; Has: TEXT` | The result holds this, after what the previous such line found |
//! | `; Lacks: TEXT` | The result does not hold this |
//! | `; Error: TEXT` | An error holds this. Without such a line there may be none. |

use std::fs;
use std::path::Path;

use anywarp_compiler::diagnostics::Diagnostics;
use anywarp_compiler::front::normalise;
use anywarp_compiler::lower;
use anywarp_compiler::targets::common::services;
use anywarp_llvm::Context;

const HEADER: &str = "target triple = \"nvptx64-nvidia-cuda\"\n";

/// The resulting module and the errors, as text.
fn run(ir: &str, stages: &str) -> (String, String) {
    let context = Context::default();
    let mut module = context.parse(format!("{HEADER}{ir}").as_bytes()).unwrap();
    let mut diagnostics = Diagnostics::default();
    for stage in stages.split_whitespace() {
        match stage {
            "normalise" => normalise::run(&mut module),
            "fuse" => normalise::fuse(&mut module),
            "lower" => lower::run(&mut module, &mut diagnostics),
            "services" => _ = services::lower(&module, &|builder| builder.block().function().parameters()[0]),
            passes => module.run_passes(passes, None).unwrap(),
        }
        module.verify().unwrap();
    }
    (module.to_string(), diagnostics.to_string())
}

fn check(path: &Path) {
    let ir = fs::read_to_string(path).unwrap();
    let lines = |label: &'static str| ir.lines().filter_map(move |line| line.trim().strip_prefix(label));
    let (result, errors) = run(&ir, lines("; Run: ").next().expect("the file says what to run"));
    let name = path.display();
    let mut rest = result.as_str();
    for text in lines("; Has: ") {
        rest = rest.split_once(text).unwrap_or_else(|| panic!("{name}: `{text}` is not in:\n{rest}")).1;
    }
    for text in lines("; Lacks: ") {
        assert!(!result.contains(text), "{name}: `{text}` is in:\n{result}");
    }
    for text in lines("; Error: ") {
        assert!(errors.contains(text), "{name}: `{text}` is not in:\n{errors}");
    }
    assert!(errors.is_empty() || lines("; Error: ").next().is_some(), "{name}:\n{errors}");
}

#[test]
fn files() {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lowering")).unwrap();
    assert!(entries.map(|entry| check(&entry.unwrap().path())).count() > 0);
}

/// Any opcode, with any types and operands, gives valid IR or an error, and never a panic.
#[test]
fn malformed_instructions_are_reported() {
    let words = |list: &'static str| list.split_whitespace().collect::<Vec<&str>>();
    let opcodes = words(
        "add addc.cc mul.wide mad.hi mad24.hi div.rz rem sad dp2a.lo fma.rm rcp ex2 copysign abs min.NaN testp.normal \
         lop3 cnot shl shf.l.clamp bfind bfe bfi bmsk.wrap szext.clamp fns prmt.rc8 set.lt setp.eq.and selp slct cvt \
         cvt.rzi cvt.rm.sat cvt.pack.sat cvt.rna mov mov.v2 cvta.to.shared isspacep.local vshl.clamp vset.eq vmad.sat \
         vadd4.sat ld.v2 ld.volatile.v4 st.relaxed.v2 cp.async.ca atom.add atom.cas red.max.v2 atom.exch bar.red.popc \
         bar.sync mbarrier.arrive shfl.sync.up vote.all match.all.sync redux.sync.min mma.m8n8k4.row.col \
         mma.m8n8k16.row.col wmma.load.a.row.m16n16k16 wmma.store.d.col.m8n8k32 ldmatrix.m8n8.x1 bra nanosleep",
    );
    let types =
        words(".pred .b1 .u4 .s8 .b16 .u32 .s32 .b32 .s64 .b64 .b128 .f16 .f16x2 .bf16 .tf32 .f32 .f64 .f32x2 .s16x2");
    let operands = words("$0 $0 $0 $1 $1 $2 $3 p !p 4 1.5 _ [$2] [$3+4] {$0,$1} {$0} {} $0|p $1.b3 $0.w -$1 %tid.x");
    let mut state = 1_u64;
    let mut below = |count: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % count
    };
    let (mut accepted, mut panicked) = (0, Vec::new());
    for _ in 0..8_000 {
        let opcode = opcodes[below(opcodes.len())];
        let types: String = (0..[1, 1, 1, 2, 2, 3, 4][below(7)]).map(|_| types[below(types.len())]).collect();
        let operands: Vec<&str> = (0..1 + below(5)).map(|_| operands[below(operands.len())]).collect();
        let ptx = format!("{{ .reg .pred p; {opcode}{types} {}; }}", operands.join(", "));
        let ir = format!(
            "define i32 @f(float %a, i64 %b, ptr %c) {{
               %r = call i32 asm \"{ptx}\", \"=r,f,l,l\"(float %a, i64 %b, ptr %c)
               ret i32 %r
             }}"
        );
        match std::panic::catch_unwind(|| run(&ir, "lower")) {
            Ok((_, errors)) => accepted += usize::from(errors.is_empty()),
            Err(_) => panicked.push(ptx),
        }
    }
    assert!(panicked.is_empty(), "{panicked:#?}");
    assert!(accepted > 20, "only {accepted} instructions were well formed");
}
