//! Chooses the variant for each launch of a kernel.
//!
//! A *base* variant assumes the block shape, and is compiled when first needed. A *candidate* also assumes what recent
//! launches had in common, and is compiled in the background once launches that fit it have run for long enough.
//! Candidates follow from the sequence of launches, so a later run thinks of the same ones and finds them cached.

use std::cmp::Reverse;
use std::sync::Arc;

use anywarp_image::Specialisation;

use super::facts;
use super::variant::{Family, Variant};
use crate::backend::{Code, Geometry, Tuning};
use crate::settings::{self, Specialise};
use crate::{Result, Runtime};

/// Further block shapes share one variant, until they are hot.
const MAX_SHAPES: usize = 6;
const MAX_CANDIDATES: usize = 32;
/// What this many launches in a row have in common becomes a candidate.
const WINDOW: u32 = 16;
/// Enough for a kernel that takes turns among a few buffers.
const MAX_RECENT: usize = 4;

pub struct Variants {
    family: Arc<Family>,
    policy: Specialise,
    bases: Vec<Arc<Variant>>,
    /// Those that assume most come first.
    candidates: Vec<Arc<Variant>>,
    /// What is true of the current launch. Kept to reuse its buffers.
    facts: Specialisation,
    window: Specialisation,
    window_length: u32,
    /// Launches whose variant assumes all that is true of them. They hold until an allocation comes or goes.
    recent: Vec<(Geometry, Vec<u8>, Arc<dyn Code>)>,
    memory_changes: usize,
}

/// Compiling takes long, so it is left until the kernel's lock is released.
pub enum Choice {
    Ready(Arc<dyn Code>),
    Base(Arc<Variant>),
    /// A candidate to compile now, and the base in case that fails.
    Eager(Arc<Variant>, Arc<Variant>),
}

impl Choice {
    pub fn code(self) -> Result<Arc<dyn Code>> {
        match self {
            Self::Ready(code) => Ok(code),
            Self::Base(base) => base.code(),
            Self::Eager(candidate, base) => candidate.code().or_else(|_| base.code()),
        }
    }
}

impl Variants {
    pub fn new(family: Family) -> Result<Self> {
        let policy = if family.target.is_reference() { Specialise::Never } else { settings::specialise()? };
        Ok(Self {
            family: Arc::new(family),
            policy,
            bases: Vec::new(),
            candidates: Vec::new(),
            facts: Specialisation::default(),
            window: Specialisation::default(),
            window_length: 0,
            recent: Vec::new(),
            memory_changes: 0,
        })
    }

    pub fn base(&mut self, block: Option<[u32; 3]>) -> Result<Arc<Variant>> {
        // `cpu-ref` is the plain meaning of a kernel, so it assumes nothing.
        let may_assume = !self.family.target.is_reference();
        let small_allocations = may_assume && Runtime::get().memory.are_all_small();
        let exact = Specialisation { block: block.filter(|_| may_assume), small_allocations, ..Default::default() };
        let has_even_rows = exact.block.is_some_and(Specialisation::are_rows_even);
        let general = Specialisation { has_even_rows, small_allocations, ..Default::default() };
        let find = |wanted: &Specialisation| self.bases.iter().find(|base| base.specialisation() == wanted);
        let specialisation = if self.bases.len() < MAX_SHAPES || find(&exact).is_some() { exact } else { general };
        if let Some(base) = find(&specialisation) {
            return Ok(Arc::clone(base));
        }
        let base = Arc::new(Variant::new(&self.family, specialisation)?);
        self.bases.push(Arc::clone(&base));
        Ok(base)
    }

    /// The base for a launch. Rather than load one where that could deadlock, it takes one that suits any block.
    fn base_to_launch(&mut self, block: [u32; 3]) -> Result<Arc<Variant>> {
        let base = self.base(Some(block))?;
        if base.ready().is_some() || self.family.device.backend.can_load_now() {
            return Ok(base);
        }
        let general = self.base(None)?;
        Ok(if general.ready().is_some() { general } else { base })
    }

    /// The code to run, and the better variant that the launch should be credited to.
    pub fn choose(&mut self, geometry: &Geometry, arguments: &[u8]) -> Result<(Choice, Option<Arc<Variant>>)> {
        if self.policy == Specialise::Never {
            return Ok((Choice::Base(self.base_to_launch(geometry.block)?), None));
        }
        let (memory, changes) = (&Runtime::get().memory, Runtime::get().memory.changes());
        if std::mem::replace(&mut self.memory_changes, changes) != changes {
            self.recent.clear();
        }
        if let Some((.., code)) = self.recent.iter().find(|(shape, bytes, _)| shape == geometry && bytes == arguments) {
            return Ok((Choice::Ready(Arc::clone(code)), None));
        }
        let fields = &self.family.module.manifest()?.kernels[self.family.index].fields;
        memory.with_starts(|start_of| facts::gather(&mut self.facts, fields, arguments, geometry, start_of));
        self.facts.small_allocations = memory.are_all_small();
        self.propose()?;
        let mut fitting = self.fitting();
        let best = fitting.next();
        if let Some(code) = best.and_then(|best| best.ready()) {
            let is_exact = best.is_some_and(|best| facts::weight(best.specialisation()) == facts::weight(&self.facts));
            drop(fitting);
            // Once it is full, a kernel whose arguments keep changing pays for no more copies of them.
            if is_exact && self.recent.len() < MAX_RECENT {
                self.recent.push((*geometry, arguments.into(), Arc::clone(&code)));
            }
            return Ok((Choice::Ready(code), None));
        }
        let (best, ready) = (best.cloned(), fitting.find_map(|candidate| candidate.ready()));
        drop(fitting);
        let choice = match (&best, ready) {
            (Some(best), _) if self.policy == Specialise::Always && !best.is_requested() && self.family.may_tune() => {
                Choice::Eager(Arc::clone(best), self.base(Some(geometry.block))?)
            }
            (_, Some(code)) => Choice::Ready(code),
            (_, None) => Choice::Base(self.base_to_launch(geometry.block)?),
        };
        Ok((choice, best))
    }

    fn fitting(&self) -> impl Iterator<Item = &Arc<Variant>> {
        self.candidates.iter().filter(|candidate| facts::allow(&self.facts, candidate.specialisation()))
    }

    /// Makes sure that a candidate fits the current launch, and adds one at the end of each window.
    fn propose(&mut self) -> Result<()> {
        if self.fitting().next().is_none() {
            let mut common = self.facts.clone();
            let same_block = |other: &&Arc<Variant>| other.specialisation().block == common.block;
            let earlier =
                self.candidates.iter().rfind(same_block).map(|most_general| most_general.specialisation().clone());
            // A seed, or a field that was never set, differs from run to run, and the exact variant is never cached.
            let earlier =
                earlier.or_else(|| (!self.family.is_cached(&common)).then(|| self.family.last_run(&common))?);
            earlier.inspect(|earlier| facts::narrow(&mut common, earlier));
            self.add(common)?;
        }
        if self.window_length == 0 {
            self.window.clone_from(&self.facts);
        }
        facts::narrow(&mut self.window, &self.facts);
        self.window_length = (self.window_length + 1) % WINDOW;
        let is_news = |window: &Specialisation| {
            self.fitting().next().is_none_or(|best| facts::weight(window) > facts::weight(best.specialisation()))
        };
        if self.window_length == 0 && self.window.block.is_some() && is_news(&self.window) {
            self.add(self.window.clone())?;
        }
        Ok(())
    }

    fn add(&mut self, assumed: Specialisation) -> Result<()> {
        if self.candidates.len() == MAX_CANDIDATES {
            let Some(unused) = self.candidates.iter().position(|other| !other.is_requested()) else { return Ok(()) };
            self.candidates.remove(unused);
        }
        let parent = self.candidates.iter().rfind(|other| facts::allow(&assumed, other.specialisation())).cloned();
        self.candidates.push(Variant::optional(&self.family, assumed, parent)?);
        self.candidates.sort_by_key(|candidate| Reverse(facts::weight(candidate.specialisation())));
        Ok(())
    }
}
