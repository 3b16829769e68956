//! What a render records on request, besides its files.

use std::sync::Arc;

use crate::config::accept::Used;
use crate::diagnostic::{Effects, Origin};
use crate::engines::helm::{ValueObserver, ValueTraces};
use crate::engines::kustomize::Recording;
use crate::engines::template::Reads;
use crate::yaml::{Node, Text};

/// What to record. The default is nothing, which costs nothing.
#[derive(Clone, Copy, Default)]
pub struct Tracing {
    /// Each file keeps its `object`, whose fields have their origins.
    pub objects: bool,
    /// Each environment gets its `credentials`, for masking.
    pub credentials: bool,
    /// Each object keeps its earlier states.
    pub history: bool,
    /// Which vars are read.
    pub vars: bool,
    /// Whether each rule and chart value has an effect. Those that have none give warnings.
    pub effects: bool,
    /// Which of a chart's values are behind each piece of its output.
    pub values: bool,
}

/// What one job has read, and to what effect. A part that was not asked for is `None`.
#[derive(Clone, Default)]
pub struct Record {
    pub vars: Option<Arc<Reads>>,
    pub effects: Option<Arc<Effects>>,
    values: Option<Arc<ValueTraces>>,
}

/// The records of a run.
#[derive(Default)]
pub struct Trace {
    /// The record of the work that jobs share: the vars of environments, and kustomizations.
    pub shared: Record,
    pub jobs: Vec<JobRecord>,
    pub accepted: Used,
}

pub struct JobRecord {
    pub manifest: Text,
    pub record: Record,
}

impl Record {
    pub fn new(tracing: Tracing) -> Self {
        Self {
            vars: tracing.vars.then(Arc::default),
            effects: tracing.effects.then(Arc::default),
            values: tracing.values.then(Arc::default),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.vars.is_none() && self.effects.is_none() && self.values.is_none()
    }

    /// How charts write to it.
    pub fn observer(&self) -> Option<ValueObserver> {
        let effects = self.effects.clone().map(ValueObserver::Effects);
        effects.or_else(|| self.values.clone().map(ValueObserver::ValueTraces))
    }

    /// How kustomizations write to it.
    pub fn recording(&self, tracing: Tracing) -> Recording {
        match self.effects.clone() {
            Some(effects) => Recording::Effects(effects),
            None if tracing.history => Recording::History,
            None => Recording::Nothing,
        }
    }
}

impl Trace {
    /// The shared record, and those of the jobs of `manifest`, or of all jobs.
    fn records(&self, manifest: Option<&str>) -> impl Iterator<Item = &Record> {
        let jobs =
            self.jobs.iter().filter(move |it| manifest.is_none_or(|name| it.manifest == name));
        jobs.map(|job| &job.record).chain([&self.shared])
    }

    /// The vars that `manifest` has read, or that anything has.
    pub fn vars_read(&self, manifest: Option<&str>) -> Reads {
        let all = Reads::default();
        self.records(manifest).flat_map(|record| &record.vars).for_each(|reads| all.add(reads));
        all
    }

    pub fn effects(&self) -> Effects {
        let all = Effects::default();
        self.records(None).flat_map(|record| &record.effects).for_each(|effects| all.add(effects));
        all
    }

    /// The name of each chart value behind the scalar at `origin`, and its layers, weakest first.
    pub fn values_behind(&self, origin: Origin) -> Vec<(String, Vec<Node>)> {
        self.records(None)
            .flat_map(|record| &record.values)
            .flat_map(|it| it.behind(origin))
            .collect()
    }
}
