//! The OpenCL target: OpenCL C for one kernel, specialised for its launch. The driver turns that into machine code.
//!
//! The kernel becomes one function over scalars. LLVM only simplifies it, and leaves the rest to the driver's compiler.

mod approximations;
mod arrays;
mod builtin;
mod convergence;
mod indices;
mod interface;
mod legalise;
mod recursion;
mod services;
mod source;
mod spaces;

use anyhow::{Context, Result};
use anywarp_image::opencl_abi::{Features, Program, Warps};
use anywarp_image::{Compiled, Execution};
use anywarp_llvm::{AttributePlace, Function, Module, Opcode, TargetMachine};

use super::common::layout::Layout;
use super::common::one_thread::{self, FINISH, SIMPLIFY, UNROLL};
use super::common::{Request, aggregates, alignment, arguments, calls, inlining, origins};
use super::gpu::copies;
use crate::diagnostics::Diagnostics;
use crate::lower;
use crate::pipeline::{Emit, checkpoint};
use interface::Interface;

const INLINE: &str = "cgscc(inline<only-mandatory>,function(sroa<preserve-cfg>)),globaldce";
/// The form that the analyses and the writer need. LLVM crashes where a `switch` enters an irreducible cycle.
const REDUCIBLE: &str = "lower-switch,fix-irreducible";
/// For loops that index a private array, which may then become values. Each time frees the counts of inner loops.
const UNROLL_TO_BOUNDS: &str = "loop-unroll<O3;upperbound;no-partial;no-runtime;no-peeling>";
const DEEPEST_UNROLLING: usize = 2;
const LLVM_OPTIONS: [&str; 3] = ["-unroll-max-upperbound=16", "-expand-div-rem-bits=64", "-expand-fp-convert-bits=64"];

pub fn compile(module: Module<'_>, request: &Request<'_>, features: &Features) -> Result<(Vec<u8>, Compiled)> {
    // Drivers differ in how they deal other shapes into sub-groups.
    let is_ragged = features.warps == Warps::SubGroups && !convergence::has_whole_rows(request.specialisation.block);
    let features = &Features { warps: if is_ragged { Warps::Emulated } else { features.warps }, ..*features };
    anywarp_llvm::set_options(&LLVM_OPTIONS);
    // The device pass's own. It only tells LLVM that branches diverge, and what unrolling costs on a GPU.
    let machine = TargetMachine::new(&module.triple(), "sm_80", "", true)?;
    let mut steps = Translation {
        module,
        request,
        features,
        machine,
        interface: Interface::default(),
        program: Program::default(),
    };
    steps.bind()?;
    steps.simplify()?;
    steps.converge()?;
    steps.legalise()?;
    steps.finish()?;
    let Translation { module, interface, mut program, .. } = steps;
    let kernel = module.function(&request.kernel.name).context("the kernel was lost")?;
    let text = source::write(&module, kernel, request, features, &interface, &mut program)?;
    program.options = if features.ordered_atomics { "-cl-std=CL3.0" } else { "" }.into();
    let code = if request.form == Emit::Ir { module.to_string() } else { text };
    Ok((code.into_bytes(), Compiled { execution: Execution::OpenCl(program), remarks: Vec::new() }))
}

struct Translation<'a, 'c> {
    module: Module<'c>,
    request: &'a Request<'a>,
    features: &'a Features,
    machine: TargetMachine,
    interface: Interface,
    program: Program,
}

impl Translation<'_, '_> {
    fn kernel(&self) -> Function<'_> {
        self.module.function(&self.request.kernel.name).expect("passes keep the kernel, which is external")
    }

    fn run(&mut self, passes: &str) -> Result<()> {
        Ok(self.module.run_passes(&format!("function({passes})"), Some(&self.machine))?)
    }

    fn is_ptx(&self) -> bool {
        self.features.warps == Warps::Ptx
    }

    /// Leaves one function, with the job's assumptions applied.
    fn bind(&mut self) -> Result<()> {
        let (request, mut diagnostics) = (self.request, Diagnostics::default());
        if self.is_ptx() {
            approximations::link(&mut self.module, &mut diagnostics);
        }
        lower::run(&mut self.module, &mut diagnostics);
        diagnostics.into_result()?;
        checkpoint(&mut self.module, "lowered")?;
        alignment::run(&self.module);
        allow_inlining(&self.module);
        self.run("sroa<preserve-cfg>")?;
        inlining::mark(&self.module, self.kernel());
        self.module.run_passes(INLINE, None)?;
        arguments::bind(&self.module, self.kernel(), request.kernel, true)?;
        self.run("sroa<preserve-cfg>")?;

        copies::expand(&self.module, self.kernel());
        let layout = Layout::new(&self.module, request);
        origins::annotate(&self.module, &layout, &request.specialisation.disjoint_pointers);
        arguments::fold_known(&self.module, &request.specialisation.arguments);
        self.interface.bind_storage(&self.module, request, &layout);
        self.module.run_passes("globaldce", None)?;
        if calls::definitions(&self.module).len() > 1 {
            // A line belongs to one function.
            self.module.strip_debug_info();
            self.run(SIMPLIFY)?;
            self.module.run_passes("globaldce", None)?;
            let stack_bytes = recursion::stack_bytes(request.specialisation.block, self.is_ptx());
            recursion::run(&self.module, self.kernel(), stack_bytes);
        }
        checkpoint(&mut self.module, "bound")
    }

    /// Leaves scalars, in a function that is optimised as one thread's code.
    fn simplify(&mut self) -> Result<()> {
        one_thread::bound_indices(&self.module, self.request.specialisation);
        convergence::mark_lock_step(&self.module, self.kernel());
        self.run(&format!("lower-expect,lower-constant-intrinsics,{SIMPLIFY},sccp,{UNROLL},{SIMPLIFY},{UNROLL},sroa"))?;
        for _ in 0..DEEPEST_UNROLLING {
            if self.kernel().entry().instructions().into_iter().any(|it| it.is(Opcode::Alloca)) {
                self.run(&format!("{UNROLL_TO_BOUNDS},{SIMPLIFY},sroa"))?;
            }
        }
        arrays::spell_out_choices(&self.module, self.kernel());
        aggregates::expand_block_copies(&self.module, self.kernel());
        self.run(&format!("adce,{SIMPLIFY},{FINISH},{SIMPLIFY}"))?;
        self.scalarise()?;
        self.run(SIMPLIFY)?;
        checkpoint(&mut self.module, "simplified")
    }

    fn scalarise(&mut self) -> Result<()> {
        legalise::memory::expand_long_copies(&self.module, self.kernel());
        legalise::memory::split_aggregates(&self.module, self.kernel());
        self.run("instsimplify,adce")?;
        aggregates::expand_vector_casts(&self.module, self.kernel());
        self.run("expand-reductions,scalarizer<load-store>,instsimplify,adce")
    }

    /// Leaves no primitive.
    fn converge(&mut self) -> Result<()> {
        self.interface.bind_arguments(&self.module, self.request);
        self.run(&format!("early-cse,infer-alignment,{REDUCIBLE},loop-simplify"))?;
        services::end_waits_at_faults(&self.module, self.kernel());
        services::return_after_faults(&self.module);
        self.run(&format!("mergereturn,{REDUCIBLE},loop-simplify,lcssa"))?;
        let outcome = convergence::run(&self.module, self.kernel(), self.features, self.request.specialisation.block);
        self.interface.uses_heap = services::lower(&self.module, self.kernel(), self.is_ptx());
        interface::bind_position(&self.module, self.kernel(), self.request.specialisation, outcome.takes_tickets);
        (self.program.may_wait, self.program.summary) = (outcome.may_wait, outcome.summary);
        self.module.run_passes(INLINE, None)?;
        checkpoint(&mut self.module, "converged")
    }

    /// Leaves only operations and types that OpenCL C has.
    fn legalise(&mut self) -> Result<()> {
        self.run("sroa,simplifycfg,early-cse,instcombine<no-verify-fixpoint>,adce")?;
        self.scalarise()?;
        legalise::intrinsics::drop_hints(&self.module, self.kernel());
        legalise::atomics::run(&self.module, self.kernel(), self.is_ptx());
        legalise::floats::run(&self.module, self.kernel());
        if !self.features.doubles {
            legalise::floats::store_doubles_as_bits(&self.module, self.kernel());
        }
        legalise::intrinsics::run(&self.module, self.kernel());
        // This spells out wide divisions and conversions, with intrinsics of its own.
        self.module.run_passes("require<libcall-lowering-info>,function(expand-ir-insts<O2>)", Some(&self.machine))?;
        legalise::intrinsics::run(&self.module, self.kernel());
        legalise::memory::split_odd_accesses(&self.module, self.kernel());
        self.run(&format!("instsimplify,simplifycfg,{REDUCIBLE}"))?;
        legalise::wide::run(&self.module, self.kernel());
        Ok(())
    }

    /// Shapes accesses for the driver, and places what is left in memory. No pass that could undo that follows.
    fn finish(&mut self) -> Result<()> {
        if self.is_ptx() {
            // Without a machine it makes only what OpenCL has: aligned vectors of up to 16 bytes, and no masks.
            self.module.run_passes("function(adce,load-store-vectorizer)", None)?;
            aggregates::expand_vector_casts(&self.module, self.kernel());
            self.run("scalarizer")?;
        } else {
            indices::widen(&self.module, self.kernel());
        }
        self.run("early-cse,instsimplify,adce")?;
        self.module.run_passes("globaldce", None)?;
        self.program.constants = interface::bind_constants(&self.module, self.kernel());
        self.run(&format!("early-cse,adce,{REDUCIBLE}"))?;
        if self.features.repeats_loads {
            legalise::memory::keep_loaded_values(&self.module, self.kernel());
        }
        legalise::atomics::compare_found_values(&self.module, self.kernel());
        self.interface.stack = spaces::gather_private(&self.module, self.kernel());
        checkpoint(&mut self.module, "final")?;
        // A broken module can give wrong code without a word.
        Ok(self.module.verify()?)
    }
}

fn allow_inlining(module: &Module<'_>) {
    for function in calls::definitions(module) {
        for site in function.calls().into_iter().chain([*function]) {
            ["noinline", "optnone"].iter().for_each(|name| site.remove_attribute(AttributePlace::Function, name));
            // `__restrict__` speaks of one thread, and must not let an access cross a barrier.
            for index in 0..function.parameters().len() {
                site.remove_attribute(AttributePlace::Parameter(index as u32), "noalias");
            }
        }
    }
}
