//! What a workload runs: its buffers and launches, the same for every contender.

use std::ops::Range;

use bytemuck::Pod;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::check::Element;

/// The kind of machine that a workload is sized for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Machine {
    Cpu,
    Gpu,
}

pub struct Plan {
    pub machine: Machine,
    pub random: Rng,
    /// The initial contents of each buffer.
    pub buffers: Vec<Vec<u8>>,
    pub outputs: Vec<(Buffer, Element)>,
    /// One run. Every run must do the same work, whatever earlier ones left in the buffers.
    pub launches: Vec<Launch>,
    /// The share of output elements that may differ, where rounding decides a branch.
    pub outliers: f64,
}

/// An index into [`Plan::buffers`].
#[derive(Clone, Copy)]
pub struct Buffer(pub usize);

pub struct Launch {
    pub kernel: &'static str,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub arguments: Vec<Argument>,
}

pub enum Argument {
    Buffer(Buffer),
    Scalar(Vec<u8>),
}

pub trait ToArgument {
    fn to_argument(&self) -> Argument;
}

impl ToArgument for Buffer {
    fn to_argument(&self) -> Argument {
        Argument::Buffer(*self)
    }
}

macro_rules! scalar_arguments {
    ($($scalar:ty),*) => {$(
        impl ToArgument for $scalar {
            fn to_argument(&self) -> Argument {
                Argument::Scalar(self.to_ne_bytes().to_vec())
            }
        }
    )*};
}
scalar_arguments!(u32, u64, f32, f64);

impl Plan {
    pub fn new(machine: Machine) -> Self {
        let random = Rng::with_seed(1);
        Self { machine, random, buffers: Vec::new(), outputs: Vec::new(), launches: Vec::new(), outliers: 0.0 }
    }

    pub fn size(&self, cpu: u32, gpu: u32) -> u32 {
        match self.machine {
            Machine::Cpu => cpu,
            Machine::Gpu => gpu,
        }
    }

    pub fn buffer<T: Pod>(&mut self, contents: &[T]) -> Buffer {
        self.buffers.push(bytemuck::cast_slice(contents).to_vec());
        Buffer(self.buffers.len() - 1)
    }

    pub fn generate<T: Pod>(&mut self, count: u32, mut element: impl FnMut(&mut Rng, u32) -> T) -> Buffer {
        let contents: Vec<T> = (0..count).map(|index| element(&mut self.random, index)).collect();
        self.buffer(&contents)
    }

    pub fn floats(&mut self, count: u32, range: Range<f32>) -> Buffer {
        self.generate(count, |random, _| range.start + random.f32() * (range.end - range.start))
    }

    pub fn doubles(&mut self, count: u32, range: Range<f64>) -> Buffer {
        self.generate(count, |random, _| range.start + random.f64() * (range.end - range.start))
    }

    /// Halves of either sign, with magnitudes from 1/16 to 2.
    pub fn halves(&mut self, count: u32) -> Buffer {
        self.generate(count, |random, _| random.u16(0x2c00..0x4000) | u16::from(random.bool()) << 15)
    }

    pub fn integers(&mut self, count: u32, range: Range<u32>) -> Buffer {
        self.generate(count, |random, _| random.u32(range.clone()))
    }

    pub fn bytes(&mut self, count: u32) -> Buffer {
        let mut contents = vec![0u8; count as usize];
        self.random.fill(&mut contents);
        self.buffer(&contents)
    }

    /// A zeroed buffer whose final contents are checked.
    pub fn output(&mut self, count: u32, element: Element) -> Buffer {
        self.buffers.push(vec![0; count as usize * element.bytes()]);
        let buffer = Buffer(self.buffers.len() - 1);
        self.outputs.push((buffer, element));
        buffer
    }

    /// Launches enough blocks to cover `threads`.
    pub fn launch<const N: usize>(
        &mut self,
        kernel: &'static str,
        threads: [u32; N],
        block: [u32; N],
        arguments: &[&dyn ToArgument],
    ) {
        let axis = |extents: [u32; N], axis: usize| extents.get(axis).copied().unwrap_or(1);
        self.launches.push(Launch {
            kernel,
            grid: std::array::from_fn(|index| axis(threads, index).div_ceil(axis(block, index))),
            block: std::array::from_fn(|index| axis(block, index)),
            arguments: arguments.iter().map(|argument| argument.to_argument()).collect(),
        });
    }
}
