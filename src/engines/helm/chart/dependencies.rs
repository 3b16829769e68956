//! Supplies the dependencies that are not in a chart's `charts/`, as `helm dependency build` would.

use std::path::PathBuf;

use super::{Absent, Chart, Dependency, MAX_DEPTH};
use crate::diagnostic::{Diagnostic, Origin, Result, in_order};
use crate::inputs::remote::Remote;
use crate::inputs::{Files, Found};
use crate::yaml::Text;

impl Chart {
    /// A directory or a `.tgz`, named at `origin`.
    pub fn load(files: &Files, found: &Found, origin: Origin) -> Result<Self> {
        Self::load_with(files, found, origin, LocalArchives::Keep)
    }

    pub fn load_with(
        files: &Files,
        found: &Found,
        origin: Origin,
        archives: LocalArchives,
    ) -> Result<Self> {
        load(files, found, origin, archives, &[])
    }
}

/// What becomes of an archive in `charts/` that was packed from a `file://` dependency.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LocalArchives {
    /// Helm, kustomize and Flux render it.
    Keep,
    /// helmfile packs the source again.
    Rebuild,
}

/// `chain` holds the charts that depend on this one.
fn load(
    files: &Files,
    found: &Found,
    origin: Origin,
    archives: LocalArchives,
    chain: &[PathBuf],
) -> Result<Chart> {
    if chain.contains(&found.path) || chain.len() > MAX_DEPTH {
        let message = format!("the chart `{}` depends on itself", files.display(&found.path));
        return Err(Diagnostic::error(origin, message).hint("remove this dependency"));
    }
    let mut chart = Chart::load_alone(files, found, origin)?;
    if found.is_dir && files.is_projects_own(&found.path) {
        settle_archives(&mut chart, files, found, archives)?;
    }
    if !files.has_lock() {
        return Ok(chart);
    }
    let is_wanted = |dependency: &&Dependency| {
        !dependency.repository.is_empty()
            && chart.subcharts.iter().all(|present| present.name() != dependency.name)
    };
    let (mut absent, mut added) = (Vec::new(), Vec::<Chart>::new());
    let chain = [chain, std::slice::from_ref(&found.path)].concat();
    let supply = |dependency: &Dependency| {
        let Dependency { repository, name, origin, .. } = dependency;
        let place = match repository.strip_prefix("file://") {
            // It may be disabled; if it is not, the release fails as it does in Helm.
            Some(path) => files.find_if_there(&found.path, path, *origin)?,
            None => {
                let remote = Remote::chart(repository, name, &version(&chart, dependency, files)?);
                let vendored = files.remote_if_locked(&remote, *origin)?;
                if vendored.is_none() {
                    absent.push(Absent { key: dependency.key().clone(), remote, origin: *origin });
                }
                vendored.map(|vendored| vendored.found)
            }
        };
        let Some(place) = place else { return Ok(()) };
        let subchart = load(files, &place, *origin, LocalArchives::Keep, &chain)?;
        if !dependency.version.is_empty() && !dependency.is_met_by(&subchart.metadata) {
            let (name, version) = (subchart.name(), subchart.version());
            let message = format!("this dependency leads to the chart `{name}` `{version}`");
            return Err(Diagnostic::error(*origin, message).hint("correct its `name` or `version`"));
        }
        if !added
            .iter()
            .any(|it| (it.name(), it.version()) == (subchart.name(), subchart.version()))
        {
            added.push(subchart);
        }
        Ok(())
    };
    let wanted = chart.metadata.dependencies.iter().flatten().filter(is_wanted);
    in_order(wanted.map(supply).collect())?;
    chart.subcharts.append(&mut added);
    chart.absent = absent;
    Ok(chart)
}

/// Drops the archives that are to be packed again, and marks the others if their source has changed.
fn settle_archives(
    chart: &mut Chart,
    files: &Files,
    found: &Found,
    archives: LocalArchives,
) -> Result<()> {
    let (mut sourced, mut current) = (Vec::new(), Vec::new());
    for Dependency { repository, name, origin, .. } in chart.metadata.dependencies.iter().flatten()
    {
        let Some(path) = repository.strip_prefix("file://") else { continue };
        let is_its_archive = |it: &Chart| it.is_packed && it.name() == *name;
        if !chart.subcharts.iter().any(is_its_archive) {
            continue;
        }
        let place = files.find_if_there(&found.path, path, *origin);
        if archives == LocalArchives::Rebuild {
            if place?.is_some() {
                chart.subcharts.retain(|it| !is_its_archive(it));
            }
            continue;
        }
        // The archive is all that the render needs, so a source that cannot be read is no error.
        if let Ok(Some(place)) = place
            && let Ok(source) = Chart::load_alone(files, &place, *origin)
        {
            let packed = chart.subcharts.iter().enumerate().filter(|it| is_its_archive(it.1));
            sourced.extend(packed.clone().map(|it| it.0));
            current.extend(packed.filter(|it| it.1.is_packed_from(&source)).map(|it| it.0));
        }
    }
    // Two dependencies may have one name, and each its own source.
    sourced.into_iter().for_each(|at| chart.subcharts[at].is_outdated = !current.contains(&at));
    Ok(())
}

/// The version in `Chart.lock` or, if there is no such file, the dependency's range.
fn version(chart: &Chart, dependency: &Dependency, files: &Files) -> Result<Text> {
    let Some(lock) = &chart.lock else { return Ok(dependency.version.clone()) };
    lock.version(dependency, files)?.ok_or_else(|| {
        let (file, name) = (&lock.file.shown, &dependency.name);
        let message = format!("`{file}` has no version of `{name}` that fits this");
        Diagnostic::error(dependency.origin, message).hint(
            "run `helm dependency update`; or delete that file, and `drench.lock` does its work",
        )
    })
}

impl Chart {
    /// The version that a sound `Chart.lock` pins, if it pins one that fits.
    pub(in crate::engines::helm) fn locked_version(
        &self,
        wanted: &Dependency,
        files: &Files,
    ) -> Option<Text> {
        self.lock.as_ref()?.version(wanted, files).ok()?
    }
}
