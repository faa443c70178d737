//! The state of one wave.

/// What fresh registers and memory hold: a NaN of every size, and a wild address.
pub const POISON: [u8; 4] = [0xad, 0xfe, 0xfd, 0xff];

/// Vector instructions are carried out for this many lanes at a time.
pub const CHUNK: usize = 32;

/// Places in [`Wave::scalars`] after the numbered registers.
pub mod special {
    pub const VCC: usize = 106;
    pub const TRAP_TEMPORARIES: usize = 108;
    pub const M0: usize = 124;
    pub const EXEC: usize = 126;
    pub const FLAT_SCRATCH: usize = 128;
    /// Takes what is written to `null`.
    pub const DISCARD: usize = 130;
    pub const SCC: usize = 132;
    pub const MODE: usize = 133;
    pub const COUNT: usize = 134;
}

/// Fields of the MODE register.
pub mod mode {
    pub const ROUNDING: u32 = 0xf;
    pub const DENORMALS_SHIFT: u32 = 4;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const REGISTER_INDEXING: u32 = 1 << 27;
}

pub struct Wave {
    pub lanes: usize,
    /// The address of the next instruction.
    pub pc: u64,
    pub scalars: [u32; special::COUNT],
    /// Register after register, with a spare one at the end for operands that come from other lanes.
    vectors: Vec<u32>,
    /// Lane after lane.
    pub scratch: Vec<u8>,
    /// Where the kernel is told that its scratch is.
    pub scratch_address: u64,
}

impl Wave {
    pub fn poisoned(lanes: usize, vector_registers: usize, scratch_of_lane: usize) -> Self {
        let poison = u32::from_le_bytes(POISON);
        let mut scalars = [poison; special::COUNT];
        scalars[special::SCC] = 1;
        let vectors = vec![poison; (vector_registers + 1) * lanes];
        Self { lanes, pc: 0, scalars, vectors, scratch: poisoned(scratch_of_lane * lanes), scratch_address: 0 }
    }

    pub fn pair(&self, register: usize) -> u64 {
        u64::from(self.scalars[register]) | u64::from(self.scalars[register + 1]) << 32
    }

    pub fn set_pair(&mut self, register: usize, value: u64) {
        self.scalars[register] = value as u32;
        self.scalars[register + 1] = (value >> 32) as u32;
    }

    /// A bit for each lane: one register or two.
    pub fn mask(&self, register: usize) -> u64 {
        if self.lanes == 64 { self.pair(register) } else { self.scalars[register].into() }
    }

    pub fn set_mask(&mut self, register: usize, mask: u64) {
        if self.lanes == 64 { self.set_pair(register, mask) } else { self.scalars[register] = mask as u32 }
    }

    pub fn exec(&self) -> u64 {
        self.mask(special::EXEC)
    }

    pub fn row(&self, register: usize) -> &[u32] {
        &self.vectors[register * self.lanes..][..self.lanes]
    }

    pub fn row_mut(&mut self, register: usize) -> &mut [u32] {
        &mut self.vectors[register * self.lanes..][..self.lanes]
    }

    pub fn chunk(&self, register: usize, chunk: usize) -> &[u32; CHUNK] {
        &self.row(register).as_chunks().0[chunk]
    }

    pub fn chunk_mut(&mut self, register: usize, chunk: usize) -> &mut [u32; CHUNK] {
        &mut self.row_mut(register).as_chunks_mut().0[chunk]
    }
}

pub fn poisoned(bytes: usize) -> Vec<u8> {
    let mut memory = POISON.repeat(bytes.div_ceil(POISON.len()));
    memory.truncate(bytes);
    memory
}

/// The lanes whose bits are set, lowest first.
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
