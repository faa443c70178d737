//! The architectures, and the traits of each that the rest of the emulator asks about.

#[derive(Debug, PartialEq, Eq)]
pub struct Arch {
    pub name: &'static str,
    /// The low byte of a code object's ELF flags.
    pub machine: u32,
    pub generation: u32,
    /// Accumulation registers follow the vector registers in one file.
    pub accumulators: bool,
    /// The three ids of a work-item share the first vector register.
    pub packed_ids: bool,
    /// The hardware knows where a wave's scratch is, so the kernel need not tell it.
    pub architected_scratch: bool,
}

const GFX906: Arch = Arch {
    name: "gfx906",
    machine: 0x2f,
    generation: 9,
    accumulators: false,
    packed_ids: false,
    architected_scratch: false,
};

pub static ARCHITECTURES: [Arch; 6] = [
    GFX906,
    Arch { name: "gfx90a", machine: 0x3f, accumulators: true, packed_ids: true, ..GFX906 },
    Arch { name: "gfx942", machine: 0x4c, accumulators: true, packed_ids: true, architected_scratch: true, ..GFX906 },
    Arch { name: "gfx1031", machine: 0x37, generation: 10, ..GFX906 },
    Arch { name: "gfx1100", machine: 0x41, generation: 11, packed_ids: true, architected_scratch: true, ..GFX906 },
    Arch { name: "gfx1201", machine: 0x4e, generation: 12, packed_ids: true, architected_scratch: true, ..GFX906 },
];

impl Arch {
    pub fn named(name: &str) -> Option<&'static Self> {
        ARCHITECTURES.iter().find(|arch| arch.name == name)
    }
}
