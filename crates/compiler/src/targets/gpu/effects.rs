//! What an instruction means to other threads.

use anywarp_llvm::{AttributePlace, Function, Opcode, Ordering, Value};

/// In rising order of what it forbids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Arithmetic, control flow or a plain read.
    None,
    /// A plain write through operands that LLVM can see.
    Write,
    /// An atomic operation whose result is unused.
    Update,
    /// A plain read or write in inline PTX.
    HiddenAccess,
    /// An access or a fence through which a thread may learn of another's progress.
    Signal,
    /// `__syncthreads`.
    Barrier,
    /// It depends on which threads make it together, or on a thread's place in its warp.
    Exchange,
    Unknown,
}

impl Effect {
    /// The strongest of an instruction's effects.
    pub fn of(instruction: Value<'_>) -> Self {
        all(instruction).into_iter().max().unwrap_or(Self::None)
    }
}

pub fn signals(instruction: Value<'_>) -> bool {
    all(instruction).contains(&Effect::Signal)
}

fn all(instruction: Value<'_>) -> Vec<Effect> {
    use Opcode::*;
    let is_plain = || instruction.ordering() == Ordering::NotAtomic;
    match instruction.opcode() {
        // Old code counts on the lanes of a warp making these together.
        Some(Load | Store) if instruction.is_volatile() => vec![Effect::Signal, Effect::Exchange],
        Some(Load) if is_plain() => vec![],
        Some(Store) if is_plain() => vec![Effect::Write],
        Some(AtomicRmw) if instruction.users().is_empty() => vec![Effect::Update],
        Some(Load | Store | AtomicRmw | AtomicCmpXchg | Fence) => vec![Effect::Signal],
        Some(Alloca) if instruction.operand(0).as_unsigned() != Some(1) => vec![Effect::Unknown],
        Some(Call) => match (instruction.inline_asm(), instruction.callee().and_then(Function::intrinsic_name)) {
            (Some(asm), _) => of_ptx(&asm.template),
            (_, Some(name)) => of_intrinsic(instruction, &name).to_vec(),
            _ if instruction.callee().is_some_and(is_pure) => vec![],
            _ => vec![Effect::Unknown],
        },
        _ => vec![],
    }
}

/// PTX's opcodes and modifiers that matter. Intrinsics are named after them.
fn of_word(word: &str) -> &'static [Effect] {
    match word {
        "shfl" | "vote" | "match" | "redux" | "mma" | "movmatrix" => &[Effect::Exchange],
        "atom" | "atomic" | "fence" | "membar" | "nanosleep" => &[Effect::Signal],
        "relaxed" | "acquire" | "release" | "mmio" | "cv" | "cg" => &[Effect::Signal],
        "volatile" | "mbarrier" => &[Effect::Signal, Effect::Unknown],
        "bar" | "barrier" | "activemask" | "exit" | "trap" | "brkpt" | "call" | "cp" | "wmma" | "wgmma"
        | "ldmatrix" | "stmatrix" | "red" | "elect" | "griddepcontrol" | "setmaxnreg" | "mapa" | "tcgen05" => {
            &[Effect::Unknown]
        }
        _ => &[],
    }
}

fn of_intrinsic(call: Value<'_>, name: &str) -> &'static [Effect] {
    match name.split('.').collect::<Vec<&str>>()[1..] {
        ["memcpy" | "memmove" | "memset", ..] => &[Effect::Write],
        ["trap" | "debugtrap" | "stacksave" | "stackrestore" | "readcyclecounter"] => &[Effect::Unknown],
        ["nvvm", "barrier", "cta", "sync", "aligned", "all"] => &[Effect::Barrier],
        ["nvvm", "barrier", "cta", "red", _, "aligned", "all"] | ["nvvm", "bar", "warp", "sync"] => &[Effect::Exchange],
        ["nvvm", "read", "ptx", "sreg", "tid" | "ntid" | "ctaid" | "nctaid" | "warpsize", ..] => &[],
        ["nvvm", "read", "ptx", "sreg", "laneid" | "lanemask", ..] => &[Effect::Exchange],
        ["nvvm", "read", ..] => &[Effect::Unknown],
        ["nvvm", word, ..] if !of_word(word).is_empty() => of_word(word),
        ["nvvm", ..] if call.ty().is_void() || call.arguments().iter().any(|it| it.ty().is_pointer()) => {
            &[Effect::Unknown]
        }
        _ => &[],
    }
}

fn of_ptx(template: &str) -> Vec<Effect> {
    let words = template.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    // Operands are `$0` by now, so `%` marks a special register.
    let registers = template.split('%').skip(1);
    let registers = registers.map(|name| if name.starts_with("lane") { Effect::Exchange } else { Effect::Unknown });
    let mut effects: Vec<Effect> = words.flat_map(of_word).copied().chain(registers).collect();
    if template.contains('[') {
        // An exchange says nothing of memory, so it must not hide the access.
        effects.push(if effects.contains(&Effect::Exchange) { Effect::Unknown } else { Effect::HiddenAccess });
    }
    effects
}

/// Whether its result depends on its arguments alone, as with the slow paths of math functions.
fn is_pure(function: Function<'_>) -> bool {
    let attribute = |name: &str| function.attribute(AttributePlace::Function, name);
    let reads_register = |it: Value<'_>| it.callee().is_some_and(|callee| callee.name().starts_with("llvm.nvvm.read."));
    attribute("memory").and_then(|memory| memory.as_integer()) == Some(0)
        && attribute("norecurse").is_some()
        && function.instructions().into_iter().all(|it| Effect::of(it) <= Effect::Write && !reads_register(it))
}
