//! What the processor's vector unit offers.

use anywarp_llvm::{AttributePlace, Builder, Context, Function, Module, Output, TargetMachine};

#[derive(Clone, Copy, Debug)]
pub struct VectorUnit {
    pub register_bytes: usize,
    pub is_x86: bool,
}

pub const CACHE_LINE: u64 = 64;
/// No page is smaller.
pub const PAGE_BYTES: u64 = 4096;

const PROBE_BYTES: usize = 64;

impl VectorUnit {
    /// Counts the instructions that one long division needs, since LLVM's C API does not tell.
    pub fn of(context: &Context, machine: &TargetMachine) -> anyhow::Result<Self> {
        let mut probe = context.empty_module("probe");
        probe.set_triple(&machine.triple());
        let ty = probe.float(32).vector(PROBE_BYTES as u32 / 4);
        let function = probe.add_function("probe", probe.void().function(&[probe.pointer(0)]));
        favour_vectors(&probe, function, machine);
        let builder = Builder::at_end(&probe, function.append_block(""));
        let address = function.parameters()[0];
        let quotient = builder.binary(anywarp_llvm::Opcode::FDiv, ty.float_constant(3.0), builder.load(ty, address));
        builder.store(quotient, address);
        builder.ret(None);
        drop(builder);
        let divisions = String::from_utf8(machine.emit(&mut probe, Output::Assembly)?)?.matches("div").count();
        Ok(Self { register_bytes: PROBE_BYTES / divisions.clamp(1, 4), is_x86: machine.triple().starts_with("x86_64") })
    }

    /// Whether any instruction can be masked at no cost, as with AVX-512.
    pub fn has_masks(self) -> bool {
        self.register_bytes >= 64
    }

    pub fn register_file_bytes(self) -> usize {
        self.register_bytes * if self.is_x86 && !self.has_masks() { 16 } else { 32 }
    }

    /// The elements of `size` bytes that one register holds.
    pub fn lanes(self, size: usize) -> usize {
        (self.register_bytes / size).max(1)
    }
}

/// Overrides tuning that LLVM chose for ordinary code, in which wide vectors and gathers are rare.
pub fn favour_vectors(module: &Module<'_>, function: Function<'_>, machine: &TargetMachine) {
    let features = format!("{},+fast-gather", machine.features());
    let x86 = machine.triple().starts_with("x86_64").then_some(("target-features", features.trim_start_matches(',')));
    for (key, value) in [("prefer-vector-width", "512"), ("min-legal-vector-width", "512")].into_iter().chain(x86) {
        function.add_attribute(AttributePlace::Function, module.string_attribute(key, value));
    }
}
