//! What a project holds, without rendering it.

use super::findings::Findings;
use super::manifests::Manifest;
use super::stage::Stage;
use super::{Project, Selection, names, vars};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::sensitive::{self, Subject};
use crate::yaml::{Node, Text};

/// The vars of an environment, or of one manifest in it.
pub struct Settings {
    pub environment: Text,
    pub manifest: Option<Text>,
    /// By name. Maps merge, so each of their values is listed on its own.
    pub vars: Vec<Setting>,
}

pub struct Setting {
    pub name: String,
    pub value: serde_json::Value,
    /// A file and a line in it, or `--set` and no line.
    pub file: String,
    pub line: Option<usize>,
}

pub struct Listed {
    pub name: Text,
    pub tags: Vec<Text>,
    /// Positions among the manifests that are listed.
    pub depends_on: Vec<usize>,
}

impl Project<'_> {
    /// The vars of each environment, or of each manifest if some are selected, and what is wrong
    /// with them.
    pub fn settings(&self, selection: &Selection) -> Result<(Vec<Settings>, Vec<Diagnostic>)> {
        let mut findings = Findings::new(&self.accepted, false);
        self.warnings.iter().for_each(|warning| findings.add(warning.clone(), None, None));
        let selected = self.select_manifests(selection)?;
        let mut lines = Lines::default();
        let mut all = Vec::new();
        let stages = self.examine(selection, &mut findings)?;
        let known = self.credentials_of_vars(stages.iter().flat_map(|(stage, _)| stage.scopes()));
        for (Stage { environment, scope, manifests }, _) in stages {
            let mut add = |manifest: Option<&Manifest>, values: &Node| {
                let mut vars = Vec::new();
                let is_shown = self.files.sources.shows_secrets();
                let masked = (!is_shown).then(|| {
                    sensitive::without(&sensitive::masked(values, Subject::Object), &known)
                });
                self.flatten(
                    masked.as_ref().unwrap_or(values),
                    &mut Vec::new(),
                    &mut lines,
                    &mut vars,
                );
                vars.sort_by(|a, b| a.name.cmp(&b.name));
                let manifest = manifest.map(|manifest| manifest.name.value.clone());
                all.push(Settings { environment: environment.name.value.clone(), manifest, vars });
            };
            if selection.has_all_manifests() {
                add(None, &scope.vars);
                continue;
            }
            for (at, scope) in manifests.iter().enumerate().filter(|(at, _)| selected[*at]) {
                if let Ok(Some(scope)) = scope {
                    add(Some(&self.manifests[at]), &scope.vars);
                }
            }
        }
        Ok((all, findings.into_diagnostics()))
    }

    fn flatten(&self, map: &Node, keys: &mut Vec<Text>, lines: &mut Lines, out: &mut Vec<Setting>) {
        for entry in map.entries() {
            keys.push(entry.key.text.clone());
            if entry.value.entries().is_empty() {
                let (file, line) = lines.place(entry.key.origin, self);
                let name = vars::name(keys);
                out.push(Setting { name, value: vars::to_json(&entry.value), file, line });
            }
            self.flatten(&entry.value, keys, lines, out);
            keys.pop();
        }
    }

    /// The selected manifests, each after those that it depends on. If environments are selected,
    /// only the manifests that one of them has.
    pub fn list(&self, selection: &Selection) -> Result<Vec<Listed>, Vec<Diagnostic>> {
        let mut chosen = self.select_manifests(selection).map_err(|error| vec![error])?;
        let mut is_enabled = vec![true; chosen.len()];
        if !selection.environments.is_empty() || self.is_tazuna() {
            let mut findings = Findings::default();
            let stages = self.stages(selection, &mut findings).map_err(|error| vec![error])?;
            if findings.has_errors() {
                return Err(findings.into_diagnostics());
            }
            for (at, chosen) in chosen.iter_mut().enumerate() {
                is_enabled[at] =
                    stages.iter().any(|stage| matches!(stage.manifests[at], Ok(Some(_))));
                *chosen &= is_enabled[at];
            }
        }
        // A cycle was refused when the project was loaded.
        let needs = |at: usize| self.manifests[at].depends_on.clone();
        let order = names::topological(chosen.len(), needs).unwrap_or_default();
        let mut positions = vec![None; chosen.len()];
        let (mut listed, mut by_name) = (Vec::<Listed>::new(), rustc_hash::FxHashMap::default());
        for at in order.into_iter().filter(|at| chosen[*at]) {
            let Manifest { name, tags, .. } = &self.manifests[at];
            // Each environment of a Tazuna project has its own copy of a manifest.
            let position = *by_name.entry(&name.value).or_insert(listed.len());
            positions[at] = Some(position);
            if let Some(first) = listed.get_mut(position) {
                first.tags.extend(tags.iter().cloned());
                first.tags.sort_unstable();
                first.tags.dedup();
                continue;
            }
            let needs = self.needs(at, |at| is_enabled[at]);
            let depends_on = needs.into_iter().filter_map(|need| positions[need]).collect();
            listed.push(Listed { name: name.value.clone(), tags: tags.clone(), depends_on });
        }
        Ok(listed)
    }
}

/// The offsets of each file's line breaks, so that a large var file is scanned only once.
#[derive(Default)]
struct Lines(rustc_hash::FxHashMap<String, Vec<usize>>);

impl Lines {
    fn place(&mut self, origin: Origin, project: &Project) -> (String, Option<usize>) {
        let Some(at) = project.files.sources.locate(origin) else { return Default::default() };
        let file = at.file.name().to_owned();
        let breaks = || memchr::memchr_iter(b'\n', at.file.text.as_bytes()).collect();
        let line = (file != vars::OVERRIDES).then(|| {
            self.0
                .entry(file.clone())
                .or_insert_with(breaks)
                .partition_point(|end| *end < at.offset)
                + 1
        });
        (file, line)
    }
}
