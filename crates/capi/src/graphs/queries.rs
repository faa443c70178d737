//! Reading the nodes and edges of graphs back.

use std::ffi::{OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::{fs, iter};

use anywarp_capi_macro::entry;
use anywarp_runtime::backend::{Address, EventHandle, Fill};
use anywarp_runtime::graphs::Graph;
use anywarp_runtime::trace::KernelName;
use anywarp_runtime::{Command, ErrorCode, Handle, Result, Runtime};

use super::nodes::{FillParameters, KernelParameters};
use crate::copies::Copy3D;
use crate::kernels::Dim3;
use crate::pointers::{In, Out};

/// Defines a call that reads something from a node of one kind.
macro_rules! getter {
    ($name:ident, $type:ty, $command:pat => $value:expr) => {
        #[entry]
        fn $name(runtime: &'static Runtime, node: Handle, out: Out<$type>) -> Result<()> {
            runtime.with_node(node, |node| match node.command {
                $command => out.write($value),
                _ => Err(ErrorCode::InvalidValue.into()),
            })
        }
    };
}

getter!(cudaGraphEventRecordNodeGetEvent, EventHandle, Command::Record(event) => event);
getter!(cudaGraphEventWaitNodeGetEvent, EventHandle, Command::Wait(event) => event);
getter!(cudaGraphMemFreeNodeGetParams, Address, Command::Free(address) => address);
getter!(cudaGraphMemcpyNodeGetParams, Copy3D, Command::Copy(transfer) => transfer.into());
getter!(cudaGraphMemsetNodeGetParams, FillParameters, Command::Fill(Fill { destination, extent, value, element_bytes }) =>
    FillParameters {
        address: destination.address,
        pitch: destination.pitch,
        value,
        element_bytes: element_bytes as u32,
        width: extent.width / element_bytes,
        height: extent.height,
    }
);

#[entry]
fn cudaGraphKernelNodeGetParams(
    runtime: &'static Runtime,
    node: Handle,
    out: Out<KernelParameters<*const usize>>,
) -> Result<()> {
    runtime.with_node(node, |node| {
        let (call, arguments) = node.kernel()?;
        out.write(KernelParameters {
            stub: call.function.stub,
            grid: Dim3(call.geometry.grid),
            block: Dim3(call.geometry.block),
            shared_bytes: call.geometry.dynamic_shared_bytes as u32,
            arguments: arguments.as_ptr(),
            extra: Address::NULL,
        })
    })
}

/// The `cudaGraphNodeType`, and a word for it.
fn kind(command: &Command) -> (u32, &'static str) {
    match command {
        Command::Kernel(_) => (0, "kernel"),
        Command::Copy(_) => (1, "copy"),
        Command::Fill(_) => (2, "fill"),
        Command::Host(_) => (3, "host function"),
        Command::Graph(_) | Command::Foreign(_) => (4, "graph"),
        Command::Nothing => (5, "empty"),
        Command::Wait(_) => (6, "wait for event"),
        Command::Record(_) => (7, "record event"),
        Command::Allocate(_) => (10, "allocate"),
        Command::Free(_) => (11, "free"),
    }
}

#[entry]
fn cudaGraphNodeGetType(runtime: &'static Runtime, node: Handle, out: Out<u32>) -> Result<()> {
    runtime.with_node(node, |node| out.write(kind(&node.command).0))
}

#[entry]
fn cudaGraphNodeFindInClone(
    runtime: &'static Runtime,
    out: Out<Handle>,
    original: Handle,
    clone: Handle,
) -> Result<()> {
    runtime.with_graph(clone, |graph| {
        out.write(graph.nodes().find(|(_, node)| node.cloned_from == Some(original)).ok_or(ErrorCode::InvalidValue)?.0)
    })
}

/// Without a buffer, gives the count. With one, `count` is its size, and becomes the number of nodes put there.
fn list(nodes: Vec<Handle>, out: Out<Handle>, count: Out<usize>) -> Result<()> {
    if out.is_null() {
        return count.write(nodes.len());
    }
    let room = count.input().read()?;
    count.write(nodes.len().min(room))?;
    out.write_many(nodes.into_iter().chain(iter::repeat(Handle::NULL)).take(room))
}

/// Lists one end of some edges. Every edge is a full dependency, whose edge data is all zero.
fn list_ends(
    graph: &Graph,
    end: impl Fn((Handle, Handle)) -> Option<Handle>,
    out: Out<Handle>,
    edge_data: Out<u64>,
    count: Out<usize>,
) -> Result<()> {
    list(graph.edges().filter_map(end).collect(), out, count)?;
    if out.is_null() || edge_data.is_null() {
        Ok(())
    } else {
        edge_data.write_many(iter::repeat_n(0, count.input().read()?))
    }
}

#[entry]
fn cudaGraphGetNodes(runtime: &'static Runtime, graph: Handle, out: Out<Handle>, count: Out<usize>) -> Result<()> {
    runtime.with_graph(graph, |graph| list(graph.nodes().map(|(node, _)| node).collect(), out, count))
}

#[entry]
fn cudaGraphGetRootNodes(runtime: &'static Runtime, graph: Handle, out: Out<Handle>, count: Out<usize>) -> Result<()> {
    runtime.with_graph(graph, |graph| {
        list(graph.nodes().filter(|(_, node)| node.dependencies.is_empty()).map(|(node, _)| node).collect(), out, count)
    })
}

#[entry]
fn cudaGraphGetEdges(
    runtime: &'static Runtime,
    graph: Handle,
    from: Out<Handle>,
    to: Out<Handle>,
    edge_data: Out<u64>,
    count: Out<usize>,
) -> Result<()> {
    ErrorCode::InvalidValue.unless(from.is_null() == to.is_null())?;
    runtime.with_graph(graph, |graph| {
        list_ends(graph, |edge| Some(edge.0), from, edge_data, count)?;
        list_ends(graph, |edge| Some(edge.1), to, edge_data, count)
    })
}

#[entry]
fn cudaGraphNodeGetDependencies(
    runtime: &'static Runtime,
    node: Handle,
    out: Out<Handle>,
    edge_data: Out<u64>,
    count: Out<usize>,
) -> Result<()> {
    let end = |(from, to): (Handle, Handle)| (to == node).then_some(from);
    runtime.with_graph(runtime.graph_of(node)?, |graph| list_ends(graph, end, out, edge_data, count))
}

#[entry]
fn cudaGraphNodeGetDependentNodes(
    runtime: &'static Runtime,
    node: Handle,
    out: Out<Handle>,
    edge_data: Out<u64>,
    count: Out<usize>,
) -> Result<()> {
    let end = |(from, to): (Handle, Handle)| (from == node).then_some(to);
    runtime.with_graph(runtime.graph_of(node)?, |graph| list_ends(graph, end, out, edge_data, count))
}

#[entry]
fn cudaGraphDebugDotPrint(runtime: &'static Runtime, graph: Handle, path: In<c_char>, _flags: u32) -> Result<()> {
    let lines: String = runtime.with_graph(graph, |graph| {
        let nodes = graph.nodes().map(|(handle, node)| {
            let label = match &node.command {
                Command::Kernel(call) => KernelName(&call.function.name.to_string_lossy()).to_string(),
                other => kind(other).1.into(),
            };
            format!("  {} [label={label:?}];\n", handle.0)
        });
        Ok(nodes.chain(graph.edges().map(|(from, to)| format!("  {} -> {};\n", from.0, to.0))).collect())
    })?;
    let path = OsStr::from_bytes(path.text()?.to_bytes());
    fs::write(path, format!("digraph {{\n{lines}}}\n"))
        .map_err(|error| ErrorCode::OperatingSystem.because(format!("cannot write {}: {error}", path.display())))
}
