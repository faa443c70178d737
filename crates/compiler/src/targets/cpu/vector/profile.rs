//! What a kernel does, as far as that decides how its threads are best dealt into gangs.

use std::collections::HashSet;

use anywarp_llvm::{Function, Module, Opcode, Value};

use super::aggregates::leaves;
use super::marker::Marker;
use super::unit::VectorUnit;
use crate::simt::cfg::Cfg;
use crate::simt::shape::{Lanes, Linear, Shape};
use crate::simt::uniformity::Uniformity;
use crate::simt::{Axis, Primitive, flat, is_ordered};
use crate::targets::cpu::calls;

/// Past this many instructions, a kernel has enough independent work, and wider code only compiles slower.
const LARGE_KERNEL: usize = 1000;
/// What a gather or a scatter adds to that count.
const IRREGULAR_ACCESS: usize = 10;

pub struct Profile {
    /// It has warp operations, or volatile accesses that a warp makes together.
    pub has_warps: bool,
    pub has_loops: bool,
    /// Its threads know their place along x only by their column, and neither share memory nor wait.
    pub ignores_blocks: bool,
    /// Somewhere, threads next to each other touch different cache lines, as in a transpose.
    pub walks_columns: bool,
    /// Several registers to a value hide latency and share the scalar work, as long as what loops carry still fits.
    pub best_width: u32,
}

impl Profile {
    pub fn of<'m>(module: &'m Module<'m>, kernel: Function<'m>, unit: VectorUnit) -> Self {
        let view = RowView::of(module, kernel, unit);
        let cfg = &view.cfg;
        let instructions: Vec<Value<'m>> = cfg.instructions(0..cfg.len()).collect();
        let primitives: HashSet<Primitive> = instructions.iter().filter_map(|&it| Primitive::of(it)).collect();
        let has_warps = primitives.iter().any(|it| it.is_collective() || *it == Primitive::ActiveMask)
            || instructions.iter().any(|it| it.is_volatile());
        let has_loops = cfg.headers().next().is_some();
        let tells_blocks = |primitive: &Primitive| match primitive {
            Primitive::BlockIndex(axis) | Primitive::ThreadIndex(axis) => *axis == Axis::X,
            other => *other != Primitive::Launch,
        };
        let may_wait = has_loops
            && instructions
                .iter()
                .any(|&it| is_ordered(it) || it.is(Opcode::Fence) || calls::defined_callee(it).is_some());
        let is_irregular =
            |it: &&Value<'m>| it.address().is_some_and(|address| view.is_far_apart(address) != Some(false));
        let size = instructions.len() + IRREGULAR_ACCESS * instructions.iter().filter(is_irregular).count();
        let is_innermost = |&header: &usize| cfg.body(header).skip(1).all(|block| !cfg.is_header(block));
        let fitting = cfg.headers().filter(is_innermost).map(|header| view.fitting_width(module, header, unit));
        Self {
            has_warps,
            has_loops,
            ignores_blocks: !has_warps && !may_wait && !primitives.iter().any(tells_blocks),
            walks_columns: instructions
                .iter()
                .filter_map(|it| it.address())
                .any(|it| view.is_far_apart(it) == Some(true)),
            best_width: fitting.fold(unit.lanes(4) * if size > LARGE_KERNEL { 2 } else { 4 }, usize::min) as u32,
        }
    }
}

/// A kernel as a gang of one register would see it, if that gang lay within a row.
pub struct RowView<'m> {
    pub cfg: Cfg<'m>,
    pub uniformity: Uniformity<'m>,
}

impl<'m> RowView<'m> {
    pub fn of(module: &'m Module<'m>, kernel: Function<'m>, unit: VectorUnit) -> Self {
        let (cfg, width) = (Cfg::of(kernel), unit.lanes(4));
        let index_shape = |index: Value<'m>| {
            let rising = || Some(Linear::new(index.ty().int_bits()?, width, width.ilog2(), 0..width as i64));
            match Primitive::of(index) {
                Some(Primitive::ThreadIndex(Axis::X) | Primitive::Lane) => rising(),
                Some(Primitive::ThreadIndex(_)) => Some(flat(index.ty(), width)),
                _ => (Marker::of(index)? == Marker::Column).then(rising)?,
            }
        };
        let lanes = Lanes { width, small_allocations: true };
        Self { uniformity: Uniformity::analyse(module, &cfg, lanes, |it| index_shape(it).map(Shape::Linear)), cfg }
    }

    /// Whether threads next to each other touch different cache lines, if that is known.
    pub fn is_far_apart(&self, address: Value<'m>) -> Option<bool> {
        self.uniformity.shape(address).linear().map(|shape| shape.distance(0, 1).unsigned_abs() >= 64)
    }

    /// The most lanes for which the vectors that a loop keeps leave a quarter of the registers free.
    fn fitting_width(&self, module: &Module<'_>, header: usize, unit: VectorUnit) -> usize {
        let (cfg, body, phis) = (&self.cfg, self.cfg.body(header), self.cfg.blocks[header].phis());
        let is_outside = |value: &Value<'m>| cfg.home(*value).is_some_and(|home| !body.contains(&home));
        let invariants = cfg.instructions(body.clone()).skip(phis.len()).flat_map(Value::operands).filter(is_outside);
        // A float that a loop carries is a vector even if only its row tells threads apart.
        let varies = |it: &Value<'m>| self.uniformity.shape(*it) == Shape::Varying;
        let is_vector = |it: &Value<'m>| varies(it) || phis.contains(it) && it.ty().is_float();
        let held: HashSet<Value<'m>> = phis.iter().copied().chain(invariants).filter(is_vector).collect();
        // The loads of a transposed group all arrive at once.
        let is_in_strip = |it: &Value<'m>| it.is(Opcode::Load) && self.is_far_apart(it.operand(0)) != Some(false);
        let strips = cfg.instructions(body.clone()).filter(is_in_strip).skip(4).take(8);
        let types = held.into_iter().chain(strips).flat_map(|it| leaves(it.ty()));
        let types: Vec<_> = types.collect();

        let bytes = types.iter().map(|&it| module.size_of(it) as usize).sum::<usize>().max(1);
        let long = types.iter().filter(|it| !it.is_pointer() && module.size_of(**it) == 8).count();
        let one_register = unit.lanes(if 2 * long > types.len() { 8 } else { 4 });
        // Floating-point operations take several cycles. A second narrow register hides more of those than its spills cost.
        let least =
            if types.iter().any(|it| it.is_float()) && !unit.has_masks() { 2 * one_register } else { one_register };
        1 << (unit.register_file_bytes() * 3 / 4 / bytes).max(least).ilog2()
    }
}
