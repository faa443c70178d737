//! Capturing, instantiating and launching graphs.

mod nodes;
mod queries;

use std::ffi::c_int;

use anywarp_capi_macro::entry;
use anywarp_runtime::backend::Address;
use anywarp_runtime::graphs::CaptureMode;
use anywarp_runtime::{ErrorCode, Handle, Result, Runtime, Stream};

use crate::pointers::{In, Out};

#[entry]
fn cudaStreamBeginCapture(runtime: &'static Runtime, stream: Stream, mode: CaptureMode) -> Result<()> {
    runtime.begin_capture(stream, mode)
}

#[entry]
fn cudaStreamEndCapture(runtime: &'static Runtime, stream: Stream, out: Out<Handle>) -> Result<()> {
    out.create_or_null(|| runtime.end_capture(stream))
}

#[entry]
fn cudaStreamIsCapturing(runtime: &'static Runtime, stream: Stream, status: Out<u32>) -> Result<()> {
    status.write(runtime.capture_info(stream).map_or(0, |info| 1 + u32::from(info.invalidated)))
}

#[entry]
fn cudaStreamGetCaptureInfo(
    runtime: &'static Runtime,
    stream: Stream,
    status: Out<u32>,
    id: Out<u64>,
    graph: Out<Handle>,
    dependencies: Out<*const Handle>,
    edge_data: Out<Address>,
    count: Out<usize>,
) -> Result<()> {
    if let Some(info) = runtime.capture_info(stream) {
        id.offer(info.graph.0 as u64);
        graph.offer(info.graph);
        dependencies.offer(info.frontier.cast());
        edge_data.offer(Address::NULL);
        count.offer(info.frontier.len());
    }
    cudaStreamIsCapturing(runtime, stream, status)
}

/// Edge data only ever weakens an edge, so a full dependency is always right.
#[entry]
fn cudaStreamUpdateCaptureDependencies(
    runtime: &'static Runtime,
    stream: Stream,
    nodes: In<Handle>,
    _edge_data: Address,
    count: usize,
    flags: u32,
) -> Result<()> {
    ErrorCode::InvalidValue.unless(flags <= 1)?;
    runtime.update_capture_dependencies(stream, &nodes.read_many(count)?, flags == 1)
}

#[entry]
fn cudaThreadExchangeStreamCaptureMode(runtime: &'static Runtime, mode: Out<CaptureMode>) -> Result<()> {
    mode.write(runtime.exchange_capture_mode(mode.input().read()?)?)
}

#[entry]
fn cudaGraphCreate(runtime: &'static Runtime, out: Out<Handle>, flags: u32) -> Result<()> {
    out.create(|| ErrorCode::InvalidValue.unless(flags == 0).map(|()| runtime.create_graph()))
}

#[entry]
fn cudaGraphClone(runtime: &'static Runtime, out: Out<Handle>, graph: Handle) -> Result<()> {
    out.create(|| runtime.clone_graph(graph))
}

#[entry]
fn cudaGraphDestroy(runtime: &'static Runtime, graph: Handle) -> Result<()> {
    runtime.destroy_graph(graph)
}

#[entry]
fn cudaGraphInstantiate(runtime: &'static Runtime, out: Out<Handle>, graph: Handle, flags: u64) -> Result<()> {
    const DEVICE_LAUNCH: u64 = 4;
    if flags & DEVICE_LAUNCH != 0 {
        return Err(ErrorCode::NotSupported.because("kernels cannot launch graphs"));
    }
    out.create(|| runtime.instantiate(graph))
}

#[entry]
fn cudaGraphInstantiateWithFlags(runtime: &'static Runtime, out: Out<Handle>, graph: Handle, flags: u64) -> Result<()> {
    cudaGraphInstantiate(runtime, out, graph, flags)
}

#[entry]
fn cudaGraphNodeSetEnabled(runtime: &'static Runtime, executable: Handle, node: Handle, enabled: u32) -> Result<()> {
    runtime.enable_step(executable, node, enabled != 0)
}

#[entry]
fn cudaGraphNodeGetEnabled(runtime: &'static Runtime, executable: Handle, node: Handle, out: Out<u32>) -> Result<()> {
    out.write(runtime.is_step_enabled(executable, node)?.into())
}

#[derive(Default)]
#[repr(C)]
struct UpdateResult {
    result: u32,
    node: Handle,
    from_node: Handle,
}

#[entry]
fn cudaGraphExecUpdate(
    runtime: &'static Runtime,
    executable: Handle,
    graph: Handle,
    out: Out<UpdateResult>,
) -> Result<()> {
    let failure = runtime.update_executable(executable, graph)?;
    let (result, node) = failure.map_or((0, Handle::NULL), |(reason, node)| (reason as u32, node));
    out.offer(UpdateResult { result, node, from_node: Handle::NULL });
    ErrorCode::GraphExecUpdateFailure.unless(failure.is_none())
}

/// Graphs are replayed from the host, so there is nothing to upload.
#[entry]
fn cudaGraphUpload(runtime: &'static Runtime, executable: Handle, _stream: Stream) -> Result<()> {
    runtime.check_executable(executable)
}

#[entry]
fn cudaGraphLaunch(runtime: &'static Runtime, executable: Handle, stream: Stream) -> Result<()> {
    runtime.launch_graph(executable, stream)
}

#[entry]
fn cudaGraphExecDestroy(runtime: &'static Runtime, executable: Handle) -> Result<()> {
    runtime.destroy_executable(executable)
}

/// Memory that no graph holds is freed at each synchronisation anyway.
#[entry]
fn cudaDeviceGraphMemTrim(runtime: &'static Runtime, ordinal: c_int) -> Result<()> {
    runtime.device(ordinal).map(drop)
}

/// A graph holds its memory for as long as it lives, so what is used is what is reserved.
#[entry]
fn cudaDeviceGetGraphMemAttribute(
    runtime: &'static Runtime,
    ordinal: c_int,
    attribute: u32,
    out: Out<u64>,
) -> Result<()> {
    match attribute {
        0 | 2 => out.write(runtime.graph_bytes(runtime.device(ordinal)?) as u64),
        1 | 3 => Err(ErrorCode::NotSupported.because("the peak of graph memory is not tracked")),
        _ => Err(ErrorCode::InvalidValue.into()),
    }
}
