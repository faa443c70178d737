//! Tries the places where a part may be, and remembers why each was refused.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::{Machine, Part};

/// Somewhere to look.
#[derive(Clone, Debug)]
pub struct Place {
    pub path: PathBuf,
    /// Why this place is looked at.
    pub reason: String,
    /// What is wrong with it, once that is known.
    pub fault: Option<String>,
}

impl Place {
    pub(crate) fn all(paths: impl IntoIterator<Item = PathBuf>, reason: &str) -> Vec<Self> {
        paths.into_iter().map(|path| Self { path, reason: reason.into(), fault: None }).collect()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.path.display(), self.reason)?;
        self.fault.iter().try_for_each(|fault| write!(formatter, ": {fault}"))
    }
}

#[derive(Clone, Debug)]
pub struct Found {
    pub path: PathBuf,
    /// Why this place was looked at.
    pub reason: String,
    /// What the copy says of itself, where it does.
    pub version: Option<String>,
    /// The places that were tried first.
    pub refused: Vec<Place>,
}

#[derive(Debug, thiserror::Error)]
pub struct Missing {
    pub part: Part,
    pub refused: Vec<Place>,
}

impl Missing {
    pub fn remedy(&self) -> String {
        format!("{}, or set {}", self.part.remedy(), self.part.variable())
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot find {}", self.part.name())?;
        self.refused.iter().try_for_each(|place| write!(formatter, "\n  {place}"))?;
        write!(formatter, "\n  help: {}", self.remedy())
    }
}

impl Part {
    /// The first place that holds a usable copy. A path in [`Self::variable`] is the only one tried.
    pub fn find(self) -> Result<Found, Missing> {
        self.find_on(&Machine::this(), |_| Ok(()))
    }

    /// `accept` has the last word on a copy that looks right.
    pub fn find_on(
        self,
        machine: &Machine,
        mut accept: impl FnMut(&Path) -> Result<(), String>,
    ) -> Result<Found, Missing> {
        let places = match machine.path(self.variable()) {
            Some(path) => Place::all([path], self.variable()),
            None => self.places(machine),
        };
        let (mut refused, mut tried) = (Vec::new(), HashSet::new());
        for Place { path, reason, fault } in places {
            if !tried.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                continue;
            }
            let checked = fault.or_else(|| absence(&path)).map_or_else(|| self.validate(&path), Err);
            match checked.and_then(|version| accept(&path).map(|()| version)) {
                Ok(version) => return Ok(Found { path, reason, version, refused }),
                Err(fault) => refused.push(Place { path, reason, fault: Some(fault) }),
            }
        }
        Err(Missing { part: self, refused })
    }
}

/// Why there is nothing at `path`, if so.
pub fn absence(path: &Path) -> Option<String> {
    let error = path.metadata().err()?;
    Some(match path.read_link() {
        Ok(target) => format!("is a dangling link to {}", target.display()),
        Err(_) if error.kind() == std::io::ErrorKind::NotFound => "not there".into(),
        Err(_) => error.to_string(),
    })
}

/// Every file called `name` in a directory on PATH, in order.
pub fn on_path(name: &str) -> Vec<PathBuf> {
    Machine::this().on_path(name)
}
