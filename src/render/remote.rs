//! Where a manifest's files are, which may be in a remote input; and what `vendor` needs of a project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::assemble::Assembly;
use super::file::{ManifestSpec, ManifestType};
use super::findings::Findings;
use super::job::{Rendered, Report};
use super::manifests::Manifest;
use super::render::Purpose;
use super::{Progress, Project, Selection};
use crate::diagnostic::{Diagnostic, Result};
use crate::inputs::Files;
use crate::inputs::remote::{Expect, Remote};
use crate::yaml::{At, Text};

/// A local directory, and the manifest's path from there. `dir` is that of its project file.
pub fn source(files: &Files, dir: &Path, spec: &ManifestSpec) -> Result<(PathBuf, At<Text>)> {
    if let Some(oras) = &spec.oras {
        return oras.source(files);
    }
    if let Some(At { value: chart, origin }) = chart(spec)? {
        let (dir, name) = files.remote(&chart, origin)?.place(".".into());
        return Ok((dir, At::new(name, origin)));
    }
    let path = spec.path.clone().unwrap_or_default();
    if path.is_empty() {
        return Err(Diagnostic::error(path.origin, "the path is empty")
            .hint("write `.` for the directory of this file"));
    }
    let expect = match spec.kind.as_deref() {
        Some(ManifestType::Kustomize) => Expect::Dir,
        _ => Expect::File,
    };
    let (dir, inside) = files.place(dir, &path, expect)?;
    Ok((dir, At::new(inside, path.origin)))
}

/// The chart that a manifest names in place of a `path`.
fn chart(spec: &ManifestSpec) -> Result<Option<At<Remote>>> {
    let Some(helm) = &spec.helm else { return Ok(None) };
    let refuse =
        |origin, message: &str, hint: &str| Err(Diagnostic::error(origin, message).hint(hint));
    let Some(first) = helm.remote() else { return Ok(None) };
    let version = helm.version.as_ref().map_or("", |version| version.as_str());
    let Some(chart) = helm.chart.as_ref().filter(|chart| !chart.is_empty()) else {
        return refuse(first, "a remote chart needs `chart`", "add its name in the repository");
    };
    let remote = match &helm.repository {
        Some(repository) => Remote::chart(repository, chart, version),
        None if chart.starts_with("oci://") => Remote::chart_at(chart, version),
        None => {
            let hint = "add its `https://` or `oci://` address; a local chart is named by `path`";
            return refuse(chart.origin, "a remote chart needs `repository`", hint);
        }
    };
    Ok(Some(At::new(remote, chart.origin)))
}

/// What would stop a render, by what it means for `vendor`.
pub struct Survey {
    /// Mistakes in the project, which may have kept it from naming an input.
    pub broken: Vec<Diagnostic>,
    /// Failures of a chart or of one of Flux's units, which the user may need the files to mend.
    /// What would have come after them is unknown.
    pub unfinished: Vec<Diagnostic>,
    /// Faults in objects, found when all had been read.
    pub flawed: Vec<Diagnostic>,
}

impl Project<'_> {
    /// From URL prefixes to other URLs, or to paths from the project's directory.
    pub fn mirrors(&self) -> &BTreeMap<Text, At<Text>> {
        &self.mirrors
    }

    /// Whether it is a `tazuna.yaml` with no name, whose index is always partial.
    pub fn is_unnamed(&self) -> bool {
        self.tazuna.as_ref().is_some_and(|tazuna| tazuna.is_unnamed)
    }

    pub fn has_manifests(&self, selection: &Selection) -> bool {
        self.select_manifests(selection).is_ok()
    }

    /// Whether it came of running a chart, or of what a remote one has printed.
    fn is_fault_of_chart(&self, manifest: &Manifest, error: &Diagnostic) -> bool {
        let helm = manifest.own().spec.helm.as_ref();
        let is_in_output = error.origin() == manifest.name.origin
            || self.files.is_fetched(error.origin()) == Some(true);
        error.is_from_chart() || (is_in_output && helm.is_some_and(|helm| helm.remote().is_some()))
    }

    /// Reads all that a render would.
    pub fn survey(&self, selection: &Selection, progress: &dyn Progress) -> Survey {
        let [mut broken, mut unfinished, mut flawed] = [(); 3].map(|()| Findings::default());
        let mut read = || {
            let selected = self.select_manifests(selection)?;
            let stages = self.stages(selection, &mut broken)?;
            let wanted = |_, manifest: usize| selected[manifest];
            let ran = self.run_together(Purpose::Write, &stages, &wanted, progress);
            for (stage, results) in stages.iter().zip(ran.results) {
                let results = results.into_iter().zip(self.manifests.iter()).zip(&selected);
                for ((result, manifest), _) in results.filter(|(_, is_selected)| **is_selected) {
                    let add = |findings: &mut Findings, name: &Text, found: Diagnostic| {
                        let environment = Some(&stage.environment.name.value);
                        findings.add(found.in_files(self.sources()), environment, Some(name));
                    };
                    let (name, stops, report) = match result {
                        None => continue,
                        Some(Err(error)) => (&manifest.name, vec![error], Report::default()),
                        // A Tazuna manifest reports even what has stopped it.
                        Some(Ok(Rendered { files, report, .. }))
                            if files.is_empty() && manifest.tazuna.is_some() =>
                        {
                            (&manifest.name, report.diagnostics, Report::default())
                        }
                        Some(Ok(rendered)) => (&manifest.name, Vec::new(), rendered.report),
                    };
                    for error in stops {
                        let is_charts = self.is_fault_of_chart(manifest, &error);
                        add(if is_charts { &mut unfinished } else { &mut broken }, name, error);
                    }
                    report
                        .of_parts
                        .into_iter()
                        .for_each(|(part, it)| add(&mut unfinished, &part, it));
                    report.diagnostics.into_iter().for_each(|found| add(&mut flawed, name, found));
                }
                drop(Assembly::new(self, stage, Vec::new(), &mut broken));
            }
            Ok(())
        };
        if let Err(error) = read() {
            broken.add(error, None, None);
        }
        let errors = |findings: Findings| {
            findings.into_diagnostics().into_iter().filter(Diagnostic::is_error).collect()
        };
        Survey { broken: errors(broken), unfinished: errors(unfinished), flawed: errors(flawed) }
    }
}
