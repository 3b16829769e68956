//! Where a manifest's files are, which may be in a remote input; and what `vendor` needs of a project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::assemble::Assembly;
use super::file::{ManifestSpec, ManifestType};
use super::findings::Findings;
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

    /// Reads all that a render would, and gives the errors that may have kept it from reading more.
    pub fn survey(&self, selection: &Selection, progress: &dyn Progress) -> Vec<Diagnostic> {
        let mut findings = Findings::default();
        let mut read = || {
            let selected = self.select_manifests(selection)?;
            let stages = self.stages(selection, &mut findings)?;
            let wanted = |_, manifest: usize| selected[manifest];
            self.run(Purpose::Write, &stages, &wanted, progress, &mut findings);
            stages
                .iter()
                .for_each(|stage| drop(Assembly::new(self, stage, Vec::new(), &mut findings)));
            Ok(())
        };
        let failure = read().err();
        let mut errors: Vec<_> = findings.into_diagnostics().into_iter().chain(failure).collect();
        errors.retain(Diagnostic::is_error);
        errors
    }
}
