//! What `check` and `explain` learn from the charts that a project renders.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Chart, Unread, ValueTrace, Values};
use crate::diagnostic::{Diagnostic, Effect, Effects, Origin, Rule};
use crate::yaml::{Node, Text};

#[derive(Clone)]
pub enum ValueObserver {
    /// Notes whether each of the user's values was read.
    Effects(Arc<Effects>),
    ValueTraces(Arc<ValueTraces>),
}

/// Which values are behind which text, for each release.
#[derive(Default)]
pub struct ValueTraces(Mutex<Vec<(ValueTrace, Arc<Chart>, Values)>>);

impl ValueTraces {
    /// The name of each value behind the scalar at `origin`, and its layers, weakest first.
    pub fn behind(&self, origin: Origin) -> Vec<(String, Vec<Node>)> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let of_release = |(trace, chart, values): &(ValueTrace, Arc<Chart>, Values)| {
            let named = |path: Vec<Text>| {
                (format!(".Values.{}", path.join(".")), chart.layers(values, &path))
            };
            trace.behind(origin).into_iter().map(named).collect::<Vec<_>>()
        };
        all.iter().flat_map(of_release).collect()
    }
}

impl ValueObserver {
    pub(super) fn note(&self, trace: ValueTrace, chart: &Arc<Chart>, values: &Values) {
        match self {
            Self::ValueTraces(traces) => {
                let mut all = traces.0.lock().unwrap_or_else(PoisonError::into_inner);
                all.push((trace, chart.clone(), values.clone()));
            }
            Self::Effects(effects) => {
                let unread = trace.unread.iter().map(|unread| (unread.origin, unread)).collect();
                let recorder = EffectRecorder { unread, chart, effects };
                values.trees().for_each(|(root, _)| recorder.note(root, &mut Vec::new()));
            }
        }
    }
}

struct EffectRecorder<'a> {
    unread: FxHashMap<Origin, &'a Unread>,
    chart: &'a Chart,
    effects: &'a Effects,
}

impl EffectRecorder<'_> {
    fn note(&self, map: &Node, path: &mut Vec<Text>) {
        for entry in map.entries() {
            path.push(entry.key.text.clone());
            // A copy of the chart's defaults holds many values that its owner never chose.
            let is_default =
                || self.chart.layers(&Values::default(), path).last() == Some(&entry.value);
            match self.unread.get(&entry.key.origin).filter(|_| !is_default()) {
                Some(unread) => self.effects.note(entry.key.origin, self.effect(unread)),
                None => {
                    self.effects.note(entry.key.origin, Effect::Some);
                    self.note(&entry.value, path);
                }
            }
            path.pop();
        }
    }

    fn effect(&self, Unread { path, origin, is_known, near }: &Unread) -> Effect {
        let warning = Diagnostic::warning(
            Rule::UNREAD_VALUE,
            *origin,
            format!("no template reads the value `{path}`"),
        )
        .masked_if_credential(path);
        match (is_known, near) {
            (true, _) => Effect::Idle(
                warning.hint("turn on the part of the chart that reads it, or remove it"),
            ),
            (_, Some(near)) => Effect::Unused(warning.hint(format!("did you mean `{near}`?"))),
            _ => Effect::Unused(
                warning.hint("compare it with the chart's `values.yaml`, or remove it"),
            ),
        }
    }
}
