//! From SYCL's ranges to grids and blocks.

use anywarp_image::WARP_SIZE;
use anywarp_image::sycl::{Features, padded};

use super::{Errc, Result};
use crate::Device;
use crate::backend::Attribute;

/// The index space of a launch, in SYCL's order.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Space {
    form: u32,
    dimensions: u32,
    /// The most items that the kernel's indices can count.
    most_items: u64,
    global: [u64; 3],
    local: [u64; 3],
}

/// The kernel tests its indices against `global`, so any block will do.
const RANGE: u32 = 0;
const ND_RANGE: u32 = 1;
/// `global` counts work-groups, which all lie along x. `local` is zeros if the program gave none, as in a single task.
const HIERARCHICAL: u32 = 2;

const RANGE_THREADS: u64 = 256;
/// The widest block of a range with several rows.
const RANGE_WIDTH: u64 = 64;

/// A grid has few blocks along y and z, so a range may take several launches.
#[derive(Debug, PartialEq)]
pub(super) struct Slice {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Along y and z.
    pub first_block: [u32; 2],
}

impl Space {
    fn global(&self) -> &[u64] {
        &self.global[..self.dimensions as usize]
    }

    fn local(&self) -> &[u64] {
        &self.local[..self.dimensions as usize]
    }

    pub(super) fn slices(&self, features: &Features, device: &Device) -> Result<Vec<Slice>> {
        let items = self.global().iter().fold(1u64, |items, &size| items.saturating_mul(size));
        if items == 0 {
            return Ok(Vec::new());
        }
        Errc::NdRange.unless(items <= self.most_items, || {
            format!("the range {:?} does not fit in an int; build with -fno-sycl-id-queries-fit-in-int", self.global())
        })?;
        if self.form == ND_RANGE || (self.form == HIERARCHICAL && self.local[0] != 0) {
            self.check_group(features, device)?;
        }
        let (global, most) = (padded(self.global()), device.limits()?.grid.map(u64::from));
        let block = match features.required_block() {
            Some(block) => block.map(u64::from),
            None if self.form == RANGE => block_for(global, device)?,
            // Programs count on this, as does the conformance suite.
            None if self.local[0] == 0 => [1; 3],
            None => padded(self.local()),
        };
        let grid = match self.form {
            HIERARCHICAL => [items, 1, 1],
            _ => std::array::from_fn(|axis| global[axis].div_ceil(block[axis])),
        };
        let fits = grid[0] <= most[0] && (self.form == RANGE || (grid[1] <= most[1] && grid[2] <= most[2]));
        Errc::NdRange.unless(fits && grid.iter().all(|&blocks| blocks <= u32::MAX.into()), || {
            format!("there are {grid:?} work-groups, last dimension first, and {} allows {most:?}", device.name)
        })?;
        Ok(cut(grid, most, block))
    }

    fn check_group(&self, features: &Features, device: &Device) -> Result<()> {
        let (local, limits) = (self.local(), device.limits()?);
        if let Some(required) = &features.required_group {
            Errc::NdRange.unless(required.0 == local, || {
                format!("the kernel requires work-groups of {:?}, and was given {local:?}", required.0)
            })?;
        }
        let fits = padded(local).into_iter().zip(limits.block).all(|(size, most)| (1..=most.into()).contains(&size));
        Errc::NdRange.unless(fits && local.iter().product::<u64>() <= limits.threads.into(), || {
            let (name, threads, [x, y, z]) = (&device.name, limits.threads, limits.block);
            format!(
                "a work-group of {local:?} does not fit {name}, which allows {threads} items within {:?}",
                [z, y, x]
            )
        })?;
        let divides = self.global().iter().zip(local).all(|(whole, part)| whole.is_multiple_of(*part));
        Errc::NdRange.unless(divides || self.form == HIERARCHICAL, || {
            format!("the work-group size {local:?} does not divide the range {:?}", self.global())
        })
    }
}

/// Each shape of block is compiled anew, so there are few.
fn block_for(range: [u64; 3], device: &Device) -> Result<[u64; 3]> {
    let limits = device.limits()?;
    // A short range of long items must still reach every core.
    let enough = 4 * RANGE_THREADS * device.attribute(Attribute::MultiProcessorCount)? as u64;
    let threads = if range.iter().product::<u64>() >= enough { RANGE_THREADS } else { WARP_SIZE.into() };
    Ok(shape(range, threads.min(1 << limits.threads.ilog2()), limits.block[2].into()))
}

fn shape(range: [u64; 3], threads: u64, deepest: u64) -> [u64; 3] {
    let [width, height, depth] = range.map(|size| size.min(threads).next_power_of_two());
    let narrowest = width.min(RANGE_WIDTH);
    let y = height.min(threads / narrowest);
    let z = depth.min(threads / (narrowest * y)).min(1 << deepest.ilog2());
    [threads / (y * z), y, z]
}

fn cut(grid: [u64; 3], most: [u64; 3], block: [u64; 3]) -> Vec<Slice> {
    let starts = |axis: usize| (0..grid[axis]).step_by(most[axis] as usize);
    let slice = |y: u64, z: u64| Slice {
        grid: [grid[0], most[1].min(grid[1] - y), most[2].min(grid[2] - z)].map(|blocks| blocks as u32),
        block: block.map(|threads| threads as u32),
        first_block: [y as u32, z as u32],
    };
    starts(2).flat_map(|z| starts(1).map(move |y| slice(y, z))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_follows_the_shape_of_its_range() {
        assert_eq!(shape([1 << 20, 1, 1], 256, 64), [256, 1, 1]);
        assert_eq!(shape([1000, 1000, 1], 256, 64), [64, 4, 1]);
        assert_eq!(shape([3, 1000, 1], 256, 64), [4, 64, 1]);
        assert_eq!(shape([1, 1, 1 << 20], 256, 64), [4, 1, 64]);
        assert_eq!(shape([5, 1, 1], 32, 64), [32, 1, 1]);
    }

    #[test]
    fn slices_cover_a_tall_grid_once() {
        let slices = cut([2, 25, 1], [100, 10, 10], [1; 3]);
        let rows: Vec<(u32, u32)> = slices.iter().map(|slice| (slice.first_block[0], slice.grid[1])).collect();
        assert_eq!(rows, [(0, 10), (10, 10), (20, 5)]);
    }
}
