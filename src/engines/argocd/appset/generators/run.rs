//! What the generators of one set share: their inputs, and their limits.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::super::cluster::Cluster;
use super::super::findings::Findings;
use super::super::parameters::{Parameter, Parameters};
use super::super::template::Templates;
use super::super::world::{Settings, World};
use super::checkout::Checkout;
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::kube::manifest::{LabelSelector, Resource};
use crate::yaml::{At, Text};

/// For one set. No generator may give more sets of parameters either.
const MAX_APPLICATIONS: usize = 10_000;
/// How many generators one set may run, and sets of parameters they may try, in all.
const MAX_WORK: usize = 100_000;

/// A generator's `values`.
pub type Values = BTreeMap<Text, At<Text>>;

/// One run of the generators of one set.
pub struct Generators<'a> {
    pub(super) set: &'a Resource,
    pub(super) world: &'a dyn World,
    pub(super) settings: &'a Settings<'a>,
    pub(super) templates: &'a Templates<'a>,
    pub(super) findings: &'a Findings,
    pub(super) clusters: OnceCell<Result<Vec<Cluster>>>,
    /// By URL and revision, since a matrix asks for the same again and again.
    pub(super) checkouts: RefCell<FxHashMap<[Text; 2], Rc<Checkout>>>,
    pub(super) answers_used: RefCell<Vec<Origin>>,
    pub(super) work: Cell<usize>,
}

/// The sets that a generator has given so far, less those that its selector drops.
pub struct Sink<'a> {
    pub(super) generators: &'a Generators<'a>,
    pub(super) selector: &'a LabelSelector,
    pub(super) origin: Origin,
    pub(super) sets: Vec<Parameters>,
}

impl Sink<'_> {
    pub fn push(&mut self, set: Parameters) -> Result<()> {
        self.generators.spend(self.origin)?;
        let is_selected = self.selector.is_empty() || {
            let flat = set.flattened();
            self.selector.matches_with(|key| Some(flat.get(key)?.as_string()?.text()))
        };
        self.sets.extend(is_selected.then_some(set));
        check_count(self.sets.len(), self.origin)
    }
}

impl<'a> Generators<'a> {
    pub fn new(
        set: &'a Resource,
        world: &'a dyn World,
        settings: &'a Settings,
        templates: &'a Templates,
        findings: &'a Findings,
    ) -> Self {
        let (clusters, checkouts, answers_used, work) = Default::default();
        Self { set, world, settings, templates, findings, clusters, checkouts, answers_used, work }
    }

    /// Adds `values`, each rendered with `set` as it was, so that none can read another.
    pub(super) fn with_values(&self, mut set: Parameters, values: &Values) -> Result<Parameters> {
        let scope = self.templates.with(&set);
        let rendered = values.iter().map(|(key, value)| Ok((key.clone(), scope.text(value)?)));
        let rendered = rendered.collect::<Result<_>>()?;
        self.add_values(&mut set, rendered);
        Ok(set)
    }

    pub(super) fn add_values(&self, set: &mut Parameters, values: Values) {
        let Some(first) = values.values().next() else { return };
        let mut map = Parameters::of_strings(first.origin);
        values
            .into_iter()
            .for_each(|(key, it)| map.insert(key, Parameter::string(it.value, it.origin)));
        set.nest("values", map, self.templates.is_flat());
    }

    pub(super) fn spend(&self, origin: Origin) -> Result<()> {
        self.work.set(self.work.get() + 1);
        if self.work.get() > MAX_WORK {
            let message = format!("the set's generators try more than {MAX_WORK} combinations");
            return Err(Diagnostic::error(origin, message).hint(
                "select earlier, beside the generators within the `matrix`, or split the set",
            ));
        }
        Ok(())
    }
}

pub fn check_count(count: usize, origin: Origin) -> Result<()> {
    if count > MAX_APPLICATIONS {
        let message = format!("this makes more than {MAX_APPLICATIONS} Applications");
        return Err(
            Diagnostic::error(origin, message).hint("narrow the generators, or split the set")
        );
    }
    Ok(())
}
