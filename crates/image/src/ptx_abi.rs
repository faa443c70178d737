//! What the PTX for one kernel defines, and what the runtime must fill in before it launches.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What every entry takes, in this order.
pub enum Parameter {
    /// The whole argument buffer, or one byte if that is empty.
    Arguments,
    /// The grid's extent along x, as the program gave it.
    Width,
    /// 32 bits. All are set if the blocks are to run from last to first, and else none.
    Backwards,
}

/// An array with the address of each variable in [`Program::addressed`].
pub const ADDRESSES: &str = "__anywarp_addresses";

/// The code's own copy, in the constant bank, of the manifest's variable with this index.
pub fn constant_copy(variable: usize) -> String {
    format!("__anywarp_constant_{variable}")
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// Forms of the kernel that give the same results. The first merges nothing, and the more promising of the others
    /// come earlier.
    pub entries: Vec<Entry>,
    /// The entry to run until some have been timed.
    #[serde(default)]
    pub favourite: usize,
    /// Variables that the code reaches through [`ADDRESSES`], as indices into the manifest's.
    pub addressed: Vec<usize>,
    /// Variables that have a [`constant_copy`], which the runtime keeps up to date.
    pub copied: Vec<usize>,
    /// A block may wait for another, so the program may rely on how many run at once.
    pub may_wait: bool,
    /// The entries heed [`Parameter::Backwards`].
    #[serde(default)]
    pub is_reversible: bool,
    /// The code ends in this many bytes that are the PTX before them, assembled.
    #[serde(default)]
    pub assembled_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The kernel's name; for all but the first, with an underscore and a label.
    pub name: String,
    pub merging: Merging,
}

/// How many of the program's threads each thread of the GPU stands for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Merging {
    /// Neighbouring blocks along x. The entry needs that many times the dynamic shared memory, each share rounded up to
    /// [`SHARED_ALIGN`].
    pub blocks: u32,
    /// Threads along x and along y. Each divides the block's extent.
    pub threads: [u32; 2],
    /// Those along y lie evenly spread over the block, rather than next to each other.
    #[serde(default)]
    pub has_spread_rows: bool,
    /// How many blocks, after all that, stand side by side along x in one block of the GPU.
    #[serde(default = "alone")]
    pub abreast: u32,
}

fn alone() -> u32 {
    Merging::NONE.abreast
}

pub const SHARED_ALIGN: u32 = 128;

impl Merging {
    pub const NONE: Self = Self { blocks: 1, threads: [1, 1], has_spread_rows: false, abreast: 1 };

    pub fn launch_block(self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        [x / self.threads[0] * self.abreast, y / self.threads[1], z]
    }

    /// Blocks that are left over after the last whole group run one by one.
    pub fn launch_width(self, width: u32) -> u32 {
        (width / self.blocks + width % self.blocks).div_ceil(self.abreast)
    }
}

impl fmt::Display for Merging {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { blocks, threads: [x, y], has_spread_rows, abreast } = *self;
        write!(formatter, "{blocks}b{x}x{y}{}", if has_spread_rows { "s" } else { "" })?;
        if abreast > 1 { write!(formatter, "_{abreast}a") } else { Ok(()) }
    }
}
