//! Building and changing the nodes of graphs.

use std::iter;

use anywarp_capi_macro::entry;
use anywarp_runtime::backend::{Address, EventHandle, Extent};
use anywarp_runtime::memory::{Direction, Region};
use anywarp_runtime::{Command, ErrorCode, Handle, Result, Runtime};

use crate::copies::{Copy3D, cudaMemcpy, cudaMemcpy3D, cudaMemcpyFromSymbol, cudaMemcpyToSymbol};
use crate::kernels::{self, AttributeValue, Dim3};
use crate::memory::PoolProperties;
use crate::pointers::{In, Out};
use crate::streams::{self, HostFunction};

/// A `cudaKernelNodeParams`, whose arguments are `In` or lent to the program.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct KernelParameters<Arguments> {
    pub stub: Address,
    pub grid: Dim3,
    pub block: Dim3,
    pub shared_bytes: u32,
    pub arguments: Arguments,
    pub extra: Address,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FillParameters {
    pub address: Address,
    pub pitch: usize,
    pub value: u32,
    pub element_bytes: u32,
    pub width: usize,
    pub height: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct HostParameters {
    function: HostFunction,
    data: Address,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct AllocationParameters {
    pool: PoolProperties,
    accesses: Address,
    access_count: usize,
    bytes: usize,
    address: Address,
}

fn kernel(runtime: &'static Runtime, parameters: In<KernelParameters<In<*const u8>>>) -> Result<Command> {
    let KernelParameters { stub, grid, block, shared_bytes, arguments, extra } = parameters.read()?;
    if arguments.raw().is_null() && !extra.is_null() {
        return Err(ErrorCode::NotSupported.because("arguments must be in `kernelParams`, not in `extra`"));
    }
    let geometry = kernels::geometry(grid, block, shared_bytes as usize, false);
    kernels::kernel_command(runtime, runtime.current_device()?, stub, geometry, arguments)
}

fn fill(runtime: &'static Runtime, parameters: In<FillParameters>) -> Result<Command> {
    let FillParameters { address, pitch, value, element_bytes, width, height } = parameters.read()?;
    let extent = Extent { width: width.saturating_mul(element_bytes as usize), height, depth: 1 };
    runtime.fill_command(Region::pitched(address, pitch), extent, value, element_bytes as usize)
}

fn host(_runtime: &Runtime, parameters: In<HostParameters>) -> Result<Command> {
    parameters.read().and_then(|HostParameters { function, data }| streams::host_command(function, data))
}

fn allocation(runtime: &'static Runtime, parameters: Out<AllocationParameters>) -> Result<Command> {
    let given = parameters.input().read()?;
    let device = given.pool.location.device(runtime)?.ok_or(ErrorCode::InvalidValue)?;
    let (address, command) = runtime.graph_allocation(device, given.bytes)?;
    parameters.write(AllocationParameters { address, ..given }).map(|()| command)
}

fn free(runtime: &'static Runtime, address: Address) -> Result<Command> {
    ErrorCode::InvalidValue.unless(runtime.allocation(address)?.is_some()).map(|()| Command::Free(address))
}

fn nothing(_runtime: &Runtime) -> Result<Command> {
    Ok(Command::Nothing)
}

fn record(runtime: &Runtime, event: EventHandle) -> Result<Command> {
    runtime.check_event(event).map(|()| Command::Record(event))
}

fn wait(runtime: &Runtime, event: EventHandle) -> Result<Command> {
    runtime.check_event(event).map(|()| Command::Wait(event))
}

/// Defines the call that adds a kind of node, and those that change one in a graph and in an executable.
macro_rules! node_kind {
    ($add:ident, $set:ident, $set_executable:ident, $parameters:tt, $command:path) => {
        node_kind!($add, $parameters, $command);
        node_kind!(@set $set, $set_executable, $parameters, $command);
    };
    ($add:ident, ($($name:ident: $type:ty),*), $command:path) => {
        #[entry]
        fn $add(
            runtime: &'static Runtime, out: Out<Handle>, graph: Handle, after: In<Handle>, count: usize, $($name: $type),*
        ) -> Result<()> {
            out.create(|| runtime.add_node(graph, &after.read_many(count)?, $command(runtime, $($name),*)?))
        }
    };
    (@set $set:ident, $set_executable:ident, ($($name:ident: $type:ty),*), $command:path) => {
        #[entry]
        fn $set(runtime: &'static Runtime, node: Handle, $($name: $type),*) -> Result<()> {
            let command = $command(runtime, $($name),*)?;
            runtime.with_node(node, |node| node.replace(command))
        }

        #[entry]
        fn $set_executable(runtime: &'static Runtime, executable: Handle, node: Handle, $($name: $type),*) -> Result<()> {
            runtime.replace_step(executable, node, $command(runtime, $($name),*)?)
        }
    };
}

node_kind!(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
    (parameters: In<KernelParameters<In<*const u8>>>), kernel);
node_kind!(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
    (parameters: In<Copy3D>), cudaMemcpy3D);
node_kind!(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D,
    (to: Address, from: Address, bytes: usize, kind: Direction), cudaMemcpy);
node_kind!(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
    (parameters: In<FillParameters>), fill);
node_kind!(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
    (parameters: In<HostParameters>), host);
node_kind!(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol, cudaGraphExecMemcpyNodeSetParamsToSymbol,
    (symbol: Address, from: Address, bytes: usize, offset: usize, kind: Direction), cudaMemcpyToSymbol);
node_kind!(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
    cudaGraphExecMemcpyNodeSetParamsFromSymbol,
    (to: Address, symbol: Address, bytes: usize, offset: usize, kind: Direction), cudaMemcpyFromSymbol);
node_kind!(cudaGraphAddChildGraphNode, (child: Handle), Runtime::child_graph_command);
node_kind!(cudaGraphAddEmptyNode, (), nothing);
node_kind!(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent,
    (event: EventHandle), record);
node_kind!(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent,
    (event: EventHandle), wait);
node_kind!(cudaGraphAddMemAllocNode, (parameters: Out<AllocationParameters>), allocation);
node_kind!(cudaGraphAddMemFreeNode, (address: Address), free);

#[entry]
fn cudaGraphExecChildGraphNodeSetParams(
    runtime: &'static Runtime,
    executable: Handle,
    node: Handle,
    child: Handle,
) -> Result<()> {
    runtime.replace_step(executable, node, runtime.child_graph_command(child)?)
}

#[entry]
fn cudaGraphKernelNodeSetAttribute(
    runtime: &'static Runtime,
    node: Handle,
    id: u32,
    value: In<AttributeValue>,
) -> Result<()> {
    runtime.with_node(node, |node| match &mut node.command {
        Command::Kernel(call) => kernels::apply_attribute(&mut call.geometry, id, value.read()?),
        _ => Err(ErrorCode::InvalidValue.into()),
    })
}

#[entry]
fn cudaGraphDestroyNode(runtime: &'static Runtime, node: Handle) -> Result<()> {
    runtime.destroy_node(node)
}

#[entry]
fn cudaGraphAddDependencies(
    runtime: &'static Runtime,
    graph: Handle,
    from: In<Handle>,
    to: In<Handle>,
    _edge_data: Address,
    count: usize,
) -> Result<()> {
    let mut edges = iter::zip(from.read_many(count)?, to.read_many(count)?);
    runtime.with_graph(graph, |graph| edges.try_for_each(|(from, to)| graph.add_edge(from, to)))
}

#[entry]
fn cudaGraphRemoveDependencies(
    runtime: &'static Runtime,
    graph: Handle,
    from: In<Handle>,
    to: In<Handle>,
    _edge_data: Address,
    count: usize,
) -> Result<()> {
    let mut edges = iter::zip(from.read_many(count)?, to.read_many(count)?);
    runtime.with_graph(graph, |graph| edges.try_for_each(|(from, to)| graph.remove_edge(from, to)))
}
