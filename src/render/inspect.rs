//! A project's vars, without rendering it.

use super::context::Context;
use super::credentials::credentials_of_vars;
use super::findings::Findings;
use super::stage::{Stage, stages, stages_with_problems};
use crate::config::{Config, Manifest, Selection, vars};
use crate::diagnostic::{Diagnostic, Origin, Result, Sources};
use crate::inputs::Files;
use crate::sensitive::{self, Subject};
use crate::yaml::{Node, Text};

/// The vars of an environment, or of one manifest in it.
pub struct Settings {
    pub environment: Text,
    pub manifest: Option<Text>,
    /// The vars, sorted by name. Maps merge, so each of their values is listed on its own.
    pub vars: Vec<Setting>,
}

pub struct Setting {
    pub name: String,
    pub value: serde_json::Value,
    /// A file and a line in it, or `--set` and no line.
    pub file: String,
    pub line: Option<usize>,
}

/// Fails if the vars of a selected environment or manifest are wrong.
pub fn check_vars(
    config: &Config,
    files: &Files,
    selection: &Selection,
) -> Result<(), Vec<Diagnostic>> {
    let mut findings = Findings::default();
    stages(&Context::untraced(config, files), selection, &mut findings).map_err(|it| vec![it])?;
    if findings.has_errors() { Err(findings.into_diagnostics()) } else { Ok(()) }
}

/// The vars of each environment, or of each manifest if some are selected, and what is wrong
/// with them.
pub fn settings(
    config: &Config,
    files: &Files,
    selection: &Selection,
) -> Result<(Vec<Settings>, Vec<Diagnostic>)> {
    let mut findings = Findings::new(&config.accepted, false);
    config.warnings.iter().for_each(|warning| findings.add(warning.clone(), None, None));
    let selected = config.select_manifests(selection)?;
    let mut lines = Lines::default();
    let mut all = Vec::new();
    let stages = stages_with_problems(&Context::untraced(config, files), selection, &mut findings)?;
    let known = credentials_of_vars(config, stages.iter().flat_map(|(stage, _)| stage.scopes()));
    for (Stage { environment, scope, manifests }, _) in stages {
        let mut add = |manifest: Option<&Manifest>, values: &Node| {
            let mut vars = Vec::new();
            let is_shown = files.sources.shows_secrets();
            let masked = (!is_shown)
                .then(|| sensitive::without(&sensitive::masked(values, Subject::Object), &known));
            flatten(
                &files.sources,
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
                add(Some(&config.manifests[at]), &scope.vars);
            }
        }
    }
    Ok((all, findings.into_diagnostics()))
}

fn flatten(
    sources: &Sources,
    map: &Node,
    keys: &mut Vec<Text>,
    lines: &mut Lines,
    out: &mut Vec<Setting>,
) {
    for entry in map.entries() {
        keys.push(entry.key.text.clone());
        if entry.value.entries().is_empty() {
            let (file, line) = lines.place(entry.key.origin, sources);
            let name = vars::name(keys);
            out.push(Setting { name, value: vars::to_json(&entry.value), file, line });
        }
        flatten(sources, &entry.value, keys, lines, out);
        keys.pop();
    }
}

/// The offsets of each file's line breaks, so that a large var file is scanned only once.
#[derive(Default)]
struct Lines(rustc_hash::FxHashMap<String, Vec<usize>>);

impl Lines {
    fn place(&mut self, origin: Origin, sources: &Sources) -> (String, Option<usize>) {
        let Some(at) = sources.locate(origin) else { return Default::default() };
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
