//! Graphs, hashing and searching.

use crate::check::Element::Integer;
use crate::plan::Plan;

super::workloads! {
    bfs, floyd_warshall, chacha, hash_table, string_search, collatz,
}

fn bfs(plan: &mut Plan) {
    let nodes = plan.size(200_000, 3_000_000);
    let (starts, edges, _) = super::algebra::sparse_rows(plan, nodes, 5);
    let depths = plan.output(nodes, Integer);
    plan.launch("bfs_start", [nodes], [512], &[&depths, &nodes]);
    for level in 0..8u32 {
        plan.launch("bfs_level", [nodes], [512], &[&starts, &edges, &depths, &level, &nodes]);
    }
}

fn floyd_warshall(plan: &mut Plan) {
    let n = plan.size(500, 3000);
    let (edges, distances) = (plan.integers(n * n, 1..1000), plan.output(n * n, Integer));
    plan.launch("copy_edges", [n * n], [256], &[&edges, &distances, &(n * n)]);
    for via in 0..24u32 {
        plan.launch("floyd_warshall", [n, n], [16, 16], &[&distances, &via, &n]);
    }
}

fn chacha(plan: &mut Plan) {
    let blocks = plan.size(100_000, 2_000_000);
    let (state, stream) = (plan.integers(16, 0..u32::MAX), plan.output(blocks * 16, Integer));
    plan.launch("chacha", [blocks], [128], &[&state, &stream, &blocks]);
}

fn hash_table(plan: &mut Plan) {
    let slots = plan.size(1 << 19, 1 << 23);
    let n = slots / 2;
    let (table, found) = (plan.integers(slots, 0..1), plan.output(n, Integer));
    let (keys, queries) = (plan.integers(n, 1..4 * n), plan.integers(n, 1..4 * n));
    plan.launch("table_clear", [slots], [256], &[&table, &slots]);
    plan.launch("table_insert", [n], [256], &[&table, &slots, &keys, &n]);
    plan.launch("table_find", [n], [256], &[&table, &slots, &queries, &found, &n]);
}

fn string_search(plan: &mut Plan) {
    let (n, count, length) = (plan.size(300_000, 10_000_000), 8u32, 6u32);
    let [text, patterns] = [n, count * length].map(|size| plan.generate(size, |random, _| b"ACGT"[random.usize(..4)]));
    let matches = plan.output(count, Integer);
    plan.launch("string_search", [n], [256], &[&text, &patterns, &matches, &count, &length, &n]);
}

fn collatz(plan: &mut Plan) {
    let n = plan.size(30_000, 2_000_000);
    let lengths = plan.output(n, Integer);
    plan.launch("collatz", [n], [128], &[&lengths, &n]);
}
