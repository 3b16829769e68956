//! The `list` generator.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::super::parameters::{Parameter, Parameters, maps, parse};
use super::run::{Generators, Sink};
use crate::diagnostic::{Diagnostic, Result};
use crate::yaml::{At, Node, Text};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct List {
    elements: Option<Node>,
    elements_yaml: Option<At<Text>>,
    #[serde(rename = "template")]
    _template: Option<IgnoredAny>,
}

impl Generators<'_> {
    pub(super) fn list(&self, generator: &Node, sink: &mut Sink) -> Result<()> {
        let List { elements, elements_yaml, .. } = self.findings.decode(generator)?;
        for element in elements.as_ref().map_or(Ok(Vec::new()), maps)? {
            sink.push(if self.templates.is_flat() { flat(&element)? } else { element })?;
        }
        let Some(text) = elements_yaml else { return Ok(()) };
        // Even for flat templates, Argo CD neither checks nor flattens these.
        let more = parse(&self.settings.sources.add_scalar(text.origin, &text))?;
        more.as_ref().map_or(Ok(Vec::new()), maps)?.into_iter().try_for_each(|it| sink.push(it))
    }
}

/// Only strings, and a map of them as `values`.
fn flat(element: &Parameters) -> Result<Parameters> {
    let mut flat = Parameters::new(element.origin);
    for (key, value) in element.iter() {
        match (key.as_str(), value) {
            ("values", Parameter::Map(values)) => flat.nest(key, values.clone(), true),
            ("values", _) => {
                return Err(Diagnostic::error(
                    value.origin(),
                    "an element's `values` must be a map",
                )
                .hint("give the parameter another name, or set `goTemplate: true`"));
            }
            _ => flat.insert(key.clone(), value.clone()),
        }
    }
    match flat.values().find(|value| value.as_string().is_none()) {
        Some(value) => Err(Diagnostic::error(value.origin(), "this parameter must be a string")
            .hint("put it in quotes, or set `goTemplate: true`")),
        None => Ok(flat),
    }
}
