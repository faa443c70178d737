//! Machine-learning operators.

use crate::check::Element::{Float, Half, Integer};
use crate::plan::Plan;

super::workloads! {
    softmax, layer_norm, gelu_half, gemv_quantised, conv_layer, kmeans, attention, permute_heads, adam, nearest_k,
    max_pool, rotary,
}

fn softmax(plan: &mut Plan) {
    let (rows, columns) = (plan.size(1000, 24_000), 1000);
    let (input, output) = (plan.floats(rows * columns, -4.0..4.0), plan.output(rows * columns, Float));
    plan.launch("softmax", [rows * 128], [128], &[&input, &output, &columns]);
}

fn layer_norm(plan: &mut Plan) {
    let (rows, channels) = (plan.size(2048, 32_768), 768);
    let (input, output) = (plan.floats(rows * channels, -1.0..2.0), plan.output(rows * channels, Float));
    let (gain, bias) = (plan.floats(channels, 0.5..1.5), plan.floats(channels, -1.0..1.0));
    plan.launch("layer_norm", [rows * 32], [128], &[&input, &gain, &bias, &output, &channels]);
}

fn gelu_half(plan: &mut Plan) {
    let channels: u32 = 3072;
    let n = plan.size(300, 10_000) * channels;
    let (input, bias, output) = (plan.halves(n), plan.halves(channels), plan.output(n, Half));
    plan.launch("gelu_half", [n], [512], &[&input, &bias, &output, &channels, &n]);
}

fn gemv_quantised(plan: &mut Plan) {
    let (rows, columns) = (plan.size(1024, 32_000), 4096);
    let (weights, scales) = (plan.bytes(rows * columns / 2), plan.halves(rows * columns / 32));
    let (x, y) = (plan.floats(columns, -1.0..1.0), plan.output(rows, Float));
    plan.launch("gemv_quantised", [rows * 32], [64], &[&weights, &scales, &x, &y, &columns]);
}

fn conv_layer(plan: &mut Plan) {
    let (images, channels, side, window) = (plan.size(4, 64), plan.size(16, 32), 28u32, 3u32);
    let outputs = images * channels * side * side;
    let (input, output) = (plan.floats(outputs, -1.0..1.0), plan.output(outputs, Float));
    let filters = plan.floats(channels * channels * window * window, -1.0..1.0);
    plan.launch("conv_layer", [outputs], [256], &[&input, &filters, &output, &channels, &side, &window, &outputs]);
}

fn kmeans(plan: &mut Plan) {
    let (points, dimensions, clusters) = (plan.size(60_000, 1_000_000), 20u32, 12u32);
    let (features, centres) =
        (plan.floats(points * dimensions, 0.0..1.0), plan.floats(clusters * dimensions, 0.0..1.0));
    let nearest = plan.output(points, Integer);
    plan.outliers = 1e-4;
    plan.launch("kmeans", [points], [256], &[&features, &centres, &nearest, &dimensions, &clusters, &points]);
}

fn attention(plan: &mut Plan) {
    let (heads, length) = (plan.size(8, 384), plan.size(256, 512));
    let [q, k, v] = [(); 3].map(|()| plan.floats(heads * length * 32, -1.0..1.0));
    let output = plan.output(heads * length * 32, Float);
    plan.launch("attention", [length, heads], [64, 1], &[&q, &k, &v, &output, &length]);
}

fn permute_heads(plan: &mut Plan) {
    let (times, heads, channels) = (500u32, 12u32, 80u32);
    let n = plan.size(3, 48) * times * heads * channels;
    let (input, output) = (plan.floats(n, -1.0..1.0), plan.output(n, Float));
    plan.launch("permute_heads", [n], [256], &[&input, &output, &times, &heads, &channels, &u64::from(n)]);
}

/// Its arrays are several times a processor's last cache.
fn adam(plan: &mut Plan) {
    let n = plan.size(10_000_000, 20_000_000);
    let (weights, gradients, means) = (plan.output(n, Float), plan.floats(n, 0.1..1.0), plan.output(n, Float));
    let variances = plan.floats(n, 0.1..1.0);
    let threads = plan.size(320, 2048) * 512;
    plan.launch("adam", [threads], [512], &[&weights, &gradients, &means, &variances, &1e-3f32, &u64::from(n)]);
}

fn nearest_k(plan: &mut Plan) {
    let (query_count, point_count) = (plan.size(4000, 200_000), 600u32);
    let (queries, points) = (plan.floats(3 * query_count, 0.0..1.0), plan.floats(3 * point_count, 0.0..1.0));
    let distances = plan.output(8 * query_count, Float);
    plan.launch("nearest_k", [query_count], [128], &[&queries, &points, &distances, &point_count, &query_count]);
}

fn max_pool(plan: &mut Plan) {
    let (planes, side, pooled) = (plan.size(384, 8192), 55u32, 27u32);
    let outputs = planes * pooled * pooled;
    let input = plan.floats(planes * side * side, -1.0..1.0);
    let (output, places) = (plan.output(outputs, Float), plan.output(outputs, Integer));
    plan.launch("max_pool", [outputs], [512], &[&input, &output, &places, &side, &pooled, &3u32, &2u32, &outputs]);
}

fn rotary(plan: &mut Plan) {
    let (length, heads, pairs) = (plan.size(512, 2048), 24u32, 40u32);
    let n = plan.size(1, 4) * length * heads * pairs * 2;
    let (input, output) = (plan.floats(n, -1.0..1.0), plan.output(n, Float));
    let [cosines, sines] = [(); 2].map(|()| plan.floats(length * pairs, -1.0..1.0));
    plan.launch("rotary", [n / 2], [pairs], &[&input, &cosines, &sines, &output, &heads, &length]);
}
