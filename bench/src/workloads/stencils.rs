//! Stencils, image filters and wavefronts.

use crate::check::Element::{Byte, Double, Float, Integer};
use crate::plan::Plan;

super::workloads! {
    jacobi2d, jacobi_small in jacobi2d, heat3d, blur_tiled, sobel, lattice_boltzmann, edit_distance, cheapest_path,
    grey_scale, median_filter, fir_filter, knapsack,
}

fn jacobi2d(plan: &mut Plan) {
    jacobi_of(plan, plan.size(1900, 5500), [32, 8], 1);
}

fn jacobi_small(plan: &mut Plan) {
    jacobi_of(plan, plan.size(130, 700), [16, 16], 20);
}

fn jacobi_of(plan: &mut Plan, side: u32, block: [u32; 2], sweeps: usize) {
    let mut from = plan.floats(side * side, 1.0..2.0);
    let grids: Vec<_> = (0..sweeps.min(2)).map(|_| plan.output(side * side, Float)).collect();
    for &to in grids.iter().cycle().take(sweeps) {
        plan.launch("jacobi2d", [side, side], block, &[&from, &to, &side, &side]);
        from = to;
    }
}

fn heat3d(plan: &mut Plan) {
    let (nx, ny, nz) = (plan.size(140, 300), plan.size(110, 250), plan.size(90, 200));
    let (input, output) = (plan.doubles(nx * ny * nz, 0.0..1.0), plan.output(nx * ny * nz, Double));
    plan.launch("heat3d", [nx, ny, nz], [8, 8, 4], &[&input, &output, &nx, &ny, &nz, &0.1f64]);
}

fn blur_tiled(plan: &mut Plan) {
    let (width, height) = (plan.size(1280, 5120), plan.size(720, 2880));
    let (input, output) = (plan.floats(width * height, 0.0..1.0), plan.output(width * height, Float));
    plan.launch("blur_tiled", [width, height], [16, 16], &[&input, &output, &width, &height]);
}

fn sobel(plan: &mut Plan) {
    let (width, height) = (plan.size(1920, 7680), plan.size(1080, 4320));
    let (input, output) = (plan.bytes(width * height), plan.output(width * height, Byte));
    plan.launch("sobel", [width, height], [20, 10], &[&input, &output, &width, &height]);
}

fn lattice_boltzmann(plan: &mut Plan) {
    let (nx, ny) = (plan.size(600, 2400), plan.size(400, 1200));
    let (input, output) = (plan.floats(9 * nx * ny, 0.05..0.15), plan.output(9 * nx * ny, Float));
    let terrain = plan.bytes(nx * ny);
    plan.launch("lattice_boltzmann", [nx, ny], [64, 2], &[&input, &output, &terrain, &nx, &ny, &1.2f32]);
}

fn edit_distance(plan: &mut Plan) {
    let (pairs, length) = (plan.size(256, 16_384), 96);
    let (first, second, distances) =
        (plan.bytes(pairs * length), plan.bytes(pairs * length), plan.output(pairs, Integer));
    plan.launch("edit_distance", [pairs * length], [length], &[&first, &second, &distances]);
}

fn cheapest_path(plan: &mut Plan) {
    let (columns, rows) = (plan.size(100_000, 1_500_000), 20u32);
    let (costs, totals) = (plan.integers(columns * rows, 0..10), plan.output(columns, Integer));
    plan.launch("cheapest_path", [columns.div_ceil(256 - 2 * rows) * 256], [256], &[&costs, &totals, &columns, &rows]);
}

fn grey_scale(plan: &mut Plan) {
    let (width, height) = (plan.size(1920, 7680), plan.size(1080, 4320));
    let (colour, grey) = (plan.bytes(3 * width * height), plan.output(width * height, Byte));
    plan.launch("grey_scale", [width, height], [16, 16], &[&colour, &grey, &width, &height]);
}

fn median_filter(plan: &mut Plan) {
    let (width, height) = (plan.size(640, 3840), plan.size(480, 2160));
    let (input, output) = (plan.floats(width * height, 0.0..1.0), plan.output(width * height, Float));
    plan.launch("median_filter", [width, height], [32, 4], &[&input, &output, &width, &height]);
}

fn fir_filter(plan: &mut Plan) {
    let (n, tap_count) = (plan.size(500_000, 12_000_000), 33u32);
    let (signal, taps) = (plan.floats(n + tap_count, -1.0..1.0), plan.floats(tap_count, -1.0..1.0));
    let output = plan.output(n, Float);
    plan.launch("fir_filter", [n], [512], &[&signal, &taps, &output, &tap_count, &n]);
}

fn knapsack(plan: &mut Plan) {
    let capacities = plan.size(400_001, 6_000_001);
    let mut before = plan.integers(capacities, 0..1);
    let rows = [(); 2].map(|()| plan.output(capacities, Integer));
    for &after in rows.iter().cycle().take(12) {
        let (weight, value) = (plan.random.u32(1..capacities / 6), plan.random.u32(1..1000));
        plan.launch("knapsack", [capacities], [1024], &[&before, &after, &weight, &value, &capacities]);
        before = after;
    }
}
