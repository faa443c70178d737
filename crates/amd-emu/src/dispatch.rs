//! Runs one launch. As many work-groups as the device would hold are resident, and their waves take turns of random
//! length. The sequence is the same in every run.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use crate::isa::{Flow, Surroundings, Workspace};
use crate::kernel::{Kernel, Setting};
use crate::memory::{Allocation, Kind, LDS_APERTURE, SCRATCH_APERTURE, View, reserve_addresses};
use crate::wave::{Wave, poisoned};

pub const COMPUTE_UNITS: usize = 8;
pub const THREADS_OF_UNIT: usize = 2048;
pub const LDS_BYTES: usize = 64 << 10;
const GROUPS_OF_UNIT: usize = 16;
const LONGEST_TURN: u64 = 256;

/// How many work-groups a compute unit holds.
pub fn occupancy(kernel: &Kernel, threads: usize, dynamic_lds: usize) -> usize {
    let by_threads = THREADS_OF_UNIT / threads.max(1).next_multiple_of(kernel.layout.lanes);
    GROUPS_OF_UNIT.min(by_threads).min(LDS_BYTES / (kernel.lds_bytes() + dynamic_lds).max(1))
}

#[derive(Clone, Copy)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_lds: usize,
}

impl Geometry {
    pub fn threads(&self) -> usize {
        self.block.iter().map(|&size| size as usize).product()
    }

    pub fn groups(&self) -> usize {
        self.grid.iter().map(|&size| size as usize).product()
    }
}

pub struct Dispatch {
    pub kernel: Arc<Kernel>,
    pub geometry: Geometry,
    pub scratch_bytes: usize,
    /// The argument segment, without its hidden arguments yet.
    pub arguments: Vec<u8>,
    /// How many instructions may run without any wave ending.
    pub step_limit: u64,
}

struct Group {
    id: [u32; 3],
    lds: Vec<u8>,
    /// Those that have not ended, each with its index and with what ended its last turn.
    waves: Vec<(usize, Wave, Flow)>,
}

impl Dispatch {
    pub fn run(mut self) -> Result<()> {
        let name = format!("kernel {} on {}", self.kernel.metadata.name, self.kernel.layout.arch.name);
        self.add_hidden_arguments().and_then(|()| self.run_groups()).context(name)
    }

    fn add_hidden_arguments(&mut self) -> Result<()> {
        let Geometry { grid, block, dynamic_lds } = self.geometry;
        for argument in &self.kernel.metadata.arguments {
            let Some(kind) = argument.kind.strip_prefix("hidden_") else { continue };
            let (kind, axis) = match kind.rsplit_once('_') {
                Some((kind, axis @ ("x" | "y" | "z"))) => (kind, usize::from(axis.as_bytes()[0] - b'x')),
                _ => (kind, 0),
            };
            let value = match kind {
                "block_count" => grid[axis].into(),
                "group_size" => block[axis].into(),
                "remainder" | "global_offset" => 0,
                "grid_dims" => 3,
                "dynamic_lds_size" => dynamic_lds as u64,
                "shared_base" => LDS_APERTURE >> 32,
                "private_base" => SCRATCH_APERTURE >> 32,
                // The real runtime's services are not here, so their pointers stay poison.
                _ => continue,
            };
            let place = self.arguments.get_mut(argument.offset..argument.offset + argument.size);
            place.context("an argument is outside its segment")?.copy_from_slice(&value.to_le_bytes()[..argument.size]);
        }
        Ok(())
    }

    /// The HSA packet that a kernel may read its sizes from.
    fn packet(&self, arguments: u64) -> Vec<u8> {
        let Geometry { grid, block, dynamic_lds } = self.geometry;
        let header = [2 | 3 << 16, block[0] | block[1] << 16, block[2]];
        let sizes = [0, 1, 2].map(|axis| grid[axis].wrapping_mul(block[axis]));
        let segments = [self.scratch_bytes as u32, (self.kernel.lds_bytes() + dynamic_lds) as u32];
        let pointers = [0, 0, arguments as u32, (arguments >> 32) as u32, 0, 0, 0, 0];
        [&header[..], &sizes, &segments, &pointers].concat().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    fn run_groups(&self) -> Result<()> {
        let (kernel, Geometry { grid, block, dynamic_lds }) = (&self.kernel, self.geometry);
        let read_only = |bytes: &[u8]| Allocation::copy_of(Kind::ReadOnly, reserve_addresses(bytes.len()), bytes);
        let arguments = read_only(&self.arguments)?;
        let packet = read_only(&self.packet(arguments.0.address))?;
        let setting = Setting {
            packet: packet.0.address,
            arguments: arguments.0.address,
            block,
            scratch_bytes: self.scratch_bytes,
        };

        let ids = (0..grid[2]).flat_map(|z| (0..grid[1]).flat_map(move |y| (0..grid[0]).map(move |x| [x, y, z])));
        let mut waiting = ids.map(|id| {
            let waves = 0..self.geometry.threads().div_ceil(kernel.layout.lanes);
            let waves = waves.map(|index| (index, kernel.start_wave(&setting, id, index), Flow::Next)).collect();
            Group { id, lds: poisoned(kernel.lds_bytes() + dynamic_lds), waves }
        });
        let capacity = COMPUTE_UNITS * occupancy(kernel, self.geometry.threads(), dynamic_lds);
        let (mut memory, mut workspace) = (View::default(), Workspace::default());
        let (mut resident, mut random, mut steps) = (Vec::new(), fastrand::Rng::with_seed(0), 0);
        loop {
            resident.extend(waiting.by_ref().take(capacity - resident.len()));
            if resident.is_empty() {
                return Ok(());
            }
            for Group { id, lds, waves } in &mut resident {
                let mut surroundings = Surroundings { lds, memory: &mut memory, workspace: &mut workspace };
                for (index, wave, flow) in waves.iter_mut().filter(|(.., flow)| *flow != Flow::Barrier) {
                    let turn = self.take_turn(wave, &mut surroundings, random.u64(1..=LONGEST_TURN), &mut steps);
                    *flow = turn.with_context(|| format!("work-group {id:?}, wave {index}"))?;
                }
                waves.retain(|(.., flow)| *flow != Flow::End);
                if waves.iter().all(|(.., flow)| *flow == Flow::Barrier) {
                    waves.iter_mut().for_each(|(.., flow)| *flow = Flow::Next);
                }
            }
            resident.retain(|group| !group.waves.is_empty());
        }
    }

    fn take_turn(
        &self,
        wave: &mut Wave,
        surroundings: &mut Surroundings<'_>,
        length: u64,
        steps: &mut u64,
    ) -> Result<Flow> {
        for _ in 0..length {
            let pc = wave.pc;
            let flow = self.kernel.step(pc).and_then(|(step, bytes)| {
                *steps += 1;
                if *steps > self.step_limit {
                    bail!(
                        "step limit: no wave has ended in {} instructions (EXEC is {:#x})",
                        self.step_limit,
                        wave.exec()
                    );
                }
                wave.pc += u64::from(*bytes);
                step(wave, surroundings)
            });
            match flow.map_err(|cause| self.locate(pc, &cause))? {
                Flow::Next => {}
                Flow::End => {
                    *steps = 0;
                    return Ok(Flow::End);
                }
                other => return Ok(other),
            }
        }
        Ok(Flow::Next)
    }

    /// The address is the one that `llvm-objdump` shows.
    #[cold]
    fn locate(&self, pc: u64, cause: &anyhow::Error) -> anyhow::Error {
        match self.kernel.line(pc) {
            Some(line) => anyhow!("`{}` at {:#x}: {cause:#}", line.text, pc - self.kernel.program.base),
            None => anyhow!("a jump to {pc:#x}: {cause:#}"),
        }
    }
}
