//! How a block's threads are dealt into gangs.

use std::mem::offset_of;

use anywarp_image::cpu_abi::Launch;
use anywarp_image::{MAX_BLOCK_THREADS, Specialisation, WARP_SIZE};
use anywarp_llvm::{Builder, Function, IntPredicate, Module, Opcode, Value};

use super::marker::Marker;
use super::profile::Profile;
use super::scalar::bound;
use super::unit::VectorUnit;
use crate::simt::shape::{Lanes, Linear, Shape};
use crate::simt::{Axis, Primitive, flat};
use crate::targets::cpu::environment;

const MANY_BLOCKS: u32 = 4096;

/// Threads are numbered row by row, and each run of `width` numbers is a gang.
#[derive(Clone, Debug)]
pub struct Gang {
    pub lanes: Lanes,
    /// The block's shape, if it is known.
    block: Option<[u32; 3]>,
    /// The numbers that one row takes. Where warps do not matter, rows are padded so that no gang cuts one unevenly.
    row: u32,
    /// [`Specialisation::has_even_rows`].
    has_even_rows: bool,
    /// A gang is a run of columns of one row instead, from as many blocks as it takes. Its index is that of the row.
    pub crosses_blocks: bool,
    pub grid: Option<[u32; 3]>,
}

impl Gang {
    pub fn choose(profile: &Profile, unit: VectorUnit, specialisation: &Specialisation) -> Self {
        let Specialisation { block, grid, small_allocations, has_even_rows, .. } = *specialisation;
        let gang = |width: u32, row: u32, crosses_blocks: bool| Self {
            lanes: Lanes { width: width as usize, small_allocations },
            block,
            row,
            has_even_rows,
            crosses_blocks,
            grid,
        };
        let [x, y, z] = block.unwrap_or([MAX_BLOCK_THREADS, 1, 1]);
        if profile.has_warps {
            return gang(WARP_SIZE.min((x * y * z).next_power_of_two()), x, false);
        }
        // Without a loop a kernel is bound by memory, which is best walked along whole rows. With one, tiles reuse it.
        let is_one_row = y * z == 1;
        let streams =
            !profile.has_loops && if is_one_row { x % profile.best_width != 0 } else { !profile.walks_columns };
        let has_columns = block.is_some() && profile.ignores_blocks && grid.is_none_or(|[blocks, _, _]| blocks > 1);
        // Workers claim few blocks at a time from a small grid, which would leave most lanes idle.
        let has_many_tiny_blocks = x * y * z < WARP_SIZE && grid.is_some_and(|[blocks, _, _]| blocks >= MANY_BLOCKS);
        if has_columns && (streams || has_many_tiny_blocks) {
            return gang(profile.best_width, profile.best_width, true);
        }

        let row = |width: u32| match x {
            _ if is_one_row => x,
            _ if x < width => x.next_power_of_two(),
            _ => x.next_multiple_of(width),
        };
        let padded = |width: u32| (row(width) * y * z).next_multiple_of(width);
        // Width is not worth many idle lanes, or more rows than have a scalar address each.
        let native = unit.lanes(4) as u32;
        let mut width = profile.best_width;
        while width > native && (4 * padded(width) > 5 * padded(native) || x > 1 && width > 4 * row(width)) {
            width /= 2;
        }
        gang(width.min((row(width) * y * z).next_power_of_two()), row(width), false)
    }

    pub fn width(&self) -> usize {
        self.lanes.width
    }

    pub fn is_one_row(&self) -> bool {
        self.block.is_none_or(|[_, y, z]| y * z == 1)
    }

    /// The threads of one row of a block.
    pub fn row_length(&self) -> u32 {
        self.block.map_or(MAX_BLOCK_THREADS, |[x, _, _]| x)
    }

    /// The most gangs that a block can have.
    pub fn most(&self) -> u32 {
        self.block.map_or(MAX_BLOCK_THREADS, |[_, y, z]| self.row * y * z).div_ceil(self.width() as u32)
    }

    /// The gangs of this launch's blocks.
    pub fn count<'m>(&self, builder: &Builder<'m>, launch: Value<'m>) -> Value<'m> {
        let word = builder.module().int(32);
        let ([_, y, z], row) = self.sizes(builder, || launch);
        let width = self.width() as u32;
        builder.udiv(builder.add(builder.mul(row, builder.mul(y, z)), word.constant(width - 1)), word.constant(width))
    }

    /// The block's shape, and the numbers that a row takes.
    fn sizes<'m>(&self, builder: &Builder<'m>, launch: impl Fn() -> Value<'m>) -> ([Value<'m>; 3], Value<'m>) {
        let word = builder.module().int(32);
        let Some(block) = self.block else {
            let size = |axis: usize| {
                environment::invariant_load(builder, word, launch(), offset_of!(Launch, block) + 4 * axis)
            };
            let mut sizes = [0, 1, 2].map(size);
            if self.has_even_rows {
                // This changes nothing, but shows that each run of lanes lies in one row.
                sizes[0] = builder.and(sizes[0], word.constant(!(Specialisation::EVEN_ROW - 1)));
            }
            return (sizes, sizes[0]);
        };
        (block.map(|size| word.constant(size)), word.constant(self.row))
    }

    /// Computes thread indices from the gang and the lane, and ends the lanes that are padding.
    pub fn place_threads<'m>(&self, module: &'m Module<'m>, kernel: Function<'m>) {
        let first = kernel.entry().instructions().into_iter().find(|instruction| !instruction.is(Opcode::Alloca));
        let (first, body) = (first.expect("a block has a terminator"), kernel.entry());
        let builder = Builder::before(module, first);
        builder.split_before(first);
        let exists = self.answer_queries(&builder, kernel);
        if exists.is_constant() {
            builder.jump(body);
            return;
        }
        let padding = builder.new_block("padding");
        builder.branch(exists, body, padding);
        builder.move_to_end(padding);
        builder.ret(None);
    }

    /// Returns whether the lane holds a thread.
    fn answer_queries<'m>(&self, builder: &Builder<'m>, kernel: Function<'m>) -> Value<'m> {
        let (module, width) = (builder.module(), self.width() as u32);
        let word = module.int(32);
        let index = |marker: Marker, limit: u32| match limit {
            1 => word.zero(),
            _ => {
                let index = marker.call(builder, word, &[]);
                bound(module, index, limit);
                index
            }
        };
        let (gang, lane) = (index(Marker::Gang, self.most()), index(Marker::Lane, width));
        let number = builder.add(builder.mul(gang, word.constant(width)), lane);
        let ([size_x, size_y, size_z], row) = self.sizes(builder, || Primitive::Launch.call(builder, &[]));
        let split = |number: Value<'m>, by: Value<'m>, runs: Value<'m>| match runs.as_unsigned() {
            Some(1) => (number, word.zero()),
            _ => (builder.urem(number, by), builder.udiv(number, by)),
        };
        let rows = builder.mul(size_y, size_z);
        let (x, row_index) = split(number, row, rows);
        let (y, z) = split(row_index, size_y, size_z);
        let in_block = if row == size_x { number } else { builder.add(builder.mul(row_index, size_x), x) };
        let in_warp = builder.and(in_block, word.constant(WARP_SIZE - 1));
        let indices = Axis::ALL.map(Primitive::ThreadIndex).into_iter().zip([x, y, z]);
        for (query, answer) in indices.chain([(Primitive::Lane, in_warp)]) {
            query.calls(module).into_iter().for_each(|call| module.replace(call, answer));
        }
        for column in kernel.instructions().into_iter().filter(|&it| Marker::of(it) == Some(Marker::Column)) {
            module.replace(column, self.column(builder, column, if self.crosses_blocks { lane } else { x }));
        }

        if self.crosses_blocks {
            return Marker::HasColumn.call(builder, module.int(1), &[]);
        }
        if self.block.is_some_and(|[x, y, z]| x * y * z == self.most() * width) {
            return module.int(1).all_ones();
        }
        builder.and(builder.icmp(IntPredicate::Ult, x, size_x), builder.icmp(IntPredicate::Ult, row_index, rows))
    }

    /// The value of a [`Marker::Column`], for a thread at `x` in its gang or its block.
    fn column<'m>(&self, builder: &Builder<'m>, column: Value<'m>, x: Value<'m>) -> Value<'m> {
        let (module, ty) = (builder.module(), column.ty());
        let (run, length) = match self.crosses_blocks {
            true => (Marker::ColumnRun.call(builder, ty, &[]), self.width() as u32),
            false => (Primitive::BlockIndex(Axis::X).call(builder, &[]), self.row_length()),
        };
        let columns = self.grid.and_then(|[blocks, _, _]| blocks.checked_mul(self.row_length()));
        columns.into_iter().for_each(|columns| bound(module, run, columns.div_ceil(length)));
        builder.add(builder.mul(builder.resize(run, ty, false), ty.constant(length)), builder.resize(x, ty, false))
    }

    /// The shape of a marker that does not depend on a slot.
    pub fn shape_of(&self, instruction: Value<'_>) -> Option<Shape> {
        Some(Shape::Linear(match Marker::of(instruction)? {
            Marker::Lane => Linear::new(32, self.width(), 32, 0..self.width() as i64),
            Marker::Gang | Marker::ColumnRun | Marker::Private | Marker::Votes => flat(instruction.ty(), self.width()),
            _ => return None,
        }))
    }
}
