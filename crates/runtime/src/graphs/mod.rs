//! Graphs of commands. A launch replays a graph on one stream, in an order that keeps its dependencies.

mod capture;
mod executable;
mod graph;
mod recording;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};

pub(crate) use capture::CapturePoint;
pub use capture::{CaptureInfo, CaptureMode};
pub use executable::UpdateFailure;
pub use graph::{Graph, Node};

use crate::system::Unpoisoned;
use crate::{Command, Device, ErrorCode, Handle, Result, Runtime};

#[derive(Default)]
pub(crate) struct Graphs {
    tables: Mutex<Tables>,
    /// Spares ordinary work the lock.
    any_capture: AtomicBool,
}

#[derive(Default)]
struct Tables {
    graphs: BTreeMap<Handle, Graph>,
    /// The graph of each node.
    owners: BTreeMap<Handle, Handle>,
    executables: BTreeMap<Handle, executable::Executable>,
    /// By the graph that each fills.
    captures: BTreeMap<Handle, capture::Capture>,
}

impl Graphs {
    fn lock(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock().unpoisoned()
    }

    pub fn forget(&self, device: &Device) {
        let mut tables = self.lock();
        tables.executables.retain(|_, executable| executable.device != device);
        tables.captures.retain(|_, capture| capture.origin.device != device);
    }
}

impl Tables {
    fn graph(&mut self, handle: Handle) -> Result<&mut Graph> {
        Ok(self.graphs.get_mut(&handle).ok_or(ErrorCode::InvalidValue)?)
    }

    fn owner(&self, node: Handle) -> Result<Handle> {
        Ok(*self.owners.get(&node).ok_or(ErrorCode::InvalidValue)?)
    }

    fn insert(&mut self, graph: Graph) -> Handle {
        let handle = Handle::new();
        self.owners.extend(graph.nodes().map(|(node, _)| (node, handle)));
        self.graphs.insert(handle, graph);
        handle
    }

    fn remove(&mut self, handle: Handle) -> Result<()> {
        let graph = self.graphs.remove(&handle).ok_or(ErrorCode::InvalidValue)?;
        graph.nodes().for_each(|(node, _)| _ = self.owners.remove(&node));
        Ok(())
    }

    fn add_node(&mut self, graph: Handle, dependencies: &[Handle], command: Command) -> Result<Handle> {
        let node = self.graph(graph)?.add(dependencies, command)?;
        self.owners.insert(node, graph);
        Ok(node)
    }
}

impl Runtime {
    pub fn create_graph(&self) -> Handle {
        self.graphs.lock().insert(Graph::default())
    }

    pub fn clone_graph(&self, handle: Handle) -> Result<Handle> {
        let mut tables = self.graphs.lock();
        let clone = tables.graph(handle)?.duplicate();
        Ok(tables.insert(clone))
    }

    pub fn destroy_graph(&self, handle: Handle) -> Result<()> {
        let mut tables = self.graphs.lock();
        ErrorCode::IllegalState.unless(!tables.captures.contains_key(&handle))?;
        tables.remove(handle)
    }

    pub fn with_graph<T>(&self, handle: Handle, action: impl FnOnce(&mut Graph) -> Result<T>) -> Result<T> {
        action(self.graphs.lock().graph(handle)?)
    }

    pub fn graph_of(&self, node: Handle) -> Result<Handle> {
        self.graphs.lock().owner(node)
    }

    pub fn with_node<T>(&self, node: Handle, action: impl FnOnce(&mut Node) -> Result<T>) -> Result<T> {
        self.with_graph(self.graph_of(node)?, |graph| action(graph.node(node)?))
    }

    pub fn add_node(&self, graph: Handle, dependencies: &[Handle], command: Command) -> Result<Handle> {
        self.graphs.lock().add_node(graph, dependencies, command)
    }

    pub fn destroy_node(&self, node: Handle) -> Result<()> {
        let mut tables = self.graphs.lock();
        let graph = tables.owners.remove(&node).ok_or(ErrorCode::InvalidValue)?;
        tables.graph(graph)?.remove(node);
        Ok(())
    }

    /// The command of a node that runs a copy of another graph.
    pub fn child_graph_command(&self, child: Handle) -> Result<Command> {
        self.with_graph(child, |graph| {
            let commands: Arc<[Command]> = graph.in_order()?.iter().map(|(_, node)| node.command.clone()).collect();
            Ok(Command::Graph(commands))
        })
    }
}
