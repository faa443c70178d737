//! Instantiated graphs.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::sync::{Arc, Mutex};

use super::recording::Recording;
use super::{Graph, Tables, graph};
use crate::backend::Address;
use crate::events::Fence;
use crate::system::Unpoisoned;
use crate::{Command, Device, ErrorCode, Handle, Result, Runtime, Stream};

pub(super) struct Executable {
    pub device: &'static Device,
    /// In running order. Shared with launches in progress, so that they need not hold the lock.
    steps: Arc<Vec<Step>>,
    /// Launches of one executable never overlap.
    turn: Arc<Fence>,
    /// Replaced whenever a step changes.
    recording: Arc<Mutex<Recording>>,
}

#[derive(Clone)]
struct Step {
    node: Handle,
    command: Command,
    /// Indices of earlier steps.
    dependencies: Vec<usize>,
    enabled: bool,
}

/// Why an executable cannot take a graph's commands, with the number of its `cudaGraphExecUpdateResult`.
#[derive(Clone, Copy)]
pub enum UpdateFailure {
    Topology = 2,
    NodeKind = 3,
}

fn steps(graph: &Graph) -> Result<Vec<Step>> {
    let order = graph.in_order()?;
    let indices: BTreeMap<Handle, usize> = order.iter().map(|&(node, _)| node).zip(0..).collect();
    let step = |&(handle, node): &(Handle, &graph::Node)| {
        let mut dependencies: Vec<usize> = node.dependencies.iter().map(|other| indices[other]).collect();
        dependencies.sort_unstable();
        Step { node: handle, command: node.command.clone(), dependencies, enabled: true }
    };
    Ok(order.iter().map(step).collect())
}

impl Executable {
    fn steps_to_change(&mut self) -> &mut Vec<Step> {
        self.recording = Arc::default();
        Arc::make_mut(&mut self.steps)
    }
}

impl Tables {
    fn executable(&mut self, handle: Handle) -> Result<&mut Executable> {
        Ok(self.executables.get_mut(&handle).ok_or(ErrorCode::InvalidValue)?)
    }

    fn step(&mut self, executable: Handle, node: Handle) -> Result<&mut Step> {
        let steps = self.executable(executable)?.steps_to_change();
        Ok(steps.iter_mut().find(|step| step.node == node).ok_or(ErrorCode::InvalidValue)?)
    }
}

impl Runtime {
    pub fn instantiate(&'static self, graph: Handle) -> Result<Handle> {
        let (device, handle) = (self.current_device()?, Handle::new());
        let mut tables = self.graphs.lock();
        let steps = Arc::new(steps(tables.graph(graph)?)?);
        tables
            .executables
            .insert(handle, Executable { device, steps, turn: Arc::default(), recording: Arc::default() });
        Ok(handle)
    }

    pub fn check_executable(&self, handle: Handle) -> Result<()> {
        self.graphs.lock().executable(handle).map(drop)
    }

    pub fn destroy_executable(&self, handle: Handle) -> Result<()> {
        ErrorCode::InvalidValue.unless(self.graphs.lock().executables.remove(&handle).is_some())
    }

    pub fn replace_step(&self, executable: Handle, node: Handle, command: Command) -> Result<()> {
        graph::replace(&mut self.graphs.lock().step(executable, node)?.command, command)
    }

    pub fn enable_step(&self, executable: Handle, node: Handle, enabled: bool) -> Result<()> {
        self.graphs.lock().step(executable, node).map(|step| step.enabled = enabled)
    }

    pub fn is_step_enabled(&self, executable: Handle, node: Handle) -> Result<bool> {
        self.graphs.lock().step(executable, node).map(|step| step.enabled)
    }

    /// Gives the executable the commands of a graph of the same shape, or says at which of its nodes the shapes differ.
    pub fn update_executable(&self, handle: Handle, graph: Handle) -> Result<Option<(UpdateFailure, Handle)>> {
        let mut tables = self.graphs.lock();
        let new = steps(tables.graph(graph)?)?;
        let old = tables.executable(handle)?.steps_to_change();
        if old.len() != new.len() {
            return Ok(Some((UpdateFailure::Topology, Handle::NULL)));
        }
        for (old, new) in old.iter().zip(&new) {
            if old.dependencies != new.dependencies {
                return Ok(Some((UpdateFailure::Topology, new.node)));
            }
            if discriminant(&old.command) != discriminant(&new.command) {
                return Ok(Some((UpdateFailure::NodeKind, new.node)));
            }
        }
        old.iter_mut().zip(new).for_each(|(old, new)| old.command = new.command);
        Ok(None)
    }

    pub fn launch_graph(&'static self, handle: Handle, stream: Stream) -> Result<()> {
        let parts =
            |it: &mut Executable| (Arc::clone(&it.steps), Arc::clone(&it.turn), Arc::clone(&it.recording), it.device);
        let (steps, turn, recording, device) = self.graphs.lock().executable(handle).map(parts)?;
        let commands: Vec<&Command> = steps.iter().filter(|step| step.enabled).map(|step| &step.command).collect();
        if self.graphs.capture_point(stream)?.is_some() {
            return self.enqueue(stream, Command::Graph(commands.into_iter().cloned().collect()));
        }
        turn.take_turn(stream, || match device == stream.device {
            true => recording.lock().unpoisoned().launch(self, stream, &commands),
            false => commands.iter().try_for_each(|command| self.replay(stream, command)),
        })
    }

    /// The program has the address of a variable. If that is a constant, launches must refresh their copies of it from
    /// now on, which recorded ones do not.
    pub fn expose_variable(&self, address: Address) -> Result<()> {
        if self.current_device()?.backend.expose_constant(address)? {
            self.graphs.lock().executables.values_mut().for_each(|it| it.recording = Arc::default());
        }
        Ok(())
    }
}
