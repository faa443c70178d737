//! Times anywarp beside its peers, and checks that they all give the same answers.

mod amd;
mod builds;
mod check;
mod contender;
mod plan;
mod race;
mod suites;
mod sycl;
mod table;
mod timing;
mod worker;
mod workloads;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::plan::Machine;
use crate::suites::Suite;
use crate::timing::Method;

/// Times anywarp beside its peers. A ratio above 1 means that anywarp is faster than all of them.
#[derive(Parser)]
struct Options {
    /// Run only the kernels whose names contain one of these.
    filters: Vec<String>,
    /// What to measure; several may be given, with commas between them.
    #[arg(long, short, value_delimiter = ',', default_value = "kernels")]
    suite: Vec<Suite>,
    /// anywarp's device, which also decides the peers and the sizes.
    #[arg(long, default_value = "cpu", value_parser = ["cpu", "cpu-ref", "nvidia"])]
    device: String,
    /// Run anywarp on this OpenCL driver instead, beside the same kernels as OpenCL C on that driver.
    #[arg(long, value_name = "DRIVER", value_parser = ["pocl", "intel", "nvidia"], conflicts_with = "device")]
    opencl: Option<String>,
    #[command(flatten)]
    method: Method,
    /// The architecture that nvcc and anywarp build for. [default: native on `nvidia`, else sm_80]
    #[arg(long)]
    arch: Option<String>,
    /// Run no peer, as when profiling.
    #[arg(long)]
    alone: bool,
    /// Keep the peers' times and outputs, and use those that are kept. For tuning, never for reporting.
    #[arg(long)]
    reuse_peers: bool,
    /// Where bench/install-peers put the peers.
    #[arg(long, env = "ANYWARP_BENCH_PEERS", default_value = "target/peers")]
    peers: PathBuf,
    /// The program under test, if not the one beside this.
    #[arg(long)]
    anywarp: Option<PathBuf>,
    /// Where libraries, caches and outputs go.
    #[arg(long, default_value = "target/bench")]
    work: PathBuf,
    #[command(subcommand)]
    role: Option<Role>,
}

#[derive(Subcommand)]
enum Role {
    #[command(hide = true)]
    Worker { cores: Option<usize> },
}

impl Options {
    fn machine(&self) -> Machine {
        if self.opencl.as_ref().unwrap_or(&self.device) == "nvidia" { Machine::Gpu } else { Machine::Cpu }
    }

    fn architecture_flag(&self) -> String {
        let named = self.arch.as_deref().filter(|name| !name.starts_with("gfx"));
        format!("-arch={}", named.unwrap_or(if self.device == "nvidia" { "native" } else { "sm_80" }))
    }

    fn selects(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(Role::Worker { cores }) = options.role {
        return worker::serve(cores);
    }
    let outcomes: Vec<Result<()>> = options.suite.iter().map(|suite| suite.run(&options)).collect();
    outcomes.into_iter().collect()
}
