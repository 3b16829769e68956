//! Renders a project again after each edit, and builds only the jobs that the edit has spoiled.

mod basis;
mod recall;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

pub(super) use recall::Recall;

use super::flux::may_name_part;
use super::render::Outcome;
use super::{Progress, Project, Selection};
use crate::diagnostic::{Failure, Sources};
use crate::inputs::{Files, ProjectFiles, Snapshot};
use crate::yaml::Text;

/// Every text that was read or printed is kept for messages, outdated ones too. Once they have
/// doubled, and grown by this much, the watch starts afresh.
const SPARE_BYTES: usize = 256 << 20;

/// The program around a watch.
pub trait Host {
    /// The project file or its directory, if the user has named one.
    fn project_path(&self) -> Option<&Path>;

    fn load<'a>(&self, files: &'a ProjectFiles) -> Result<Project<'a>, Failure>;

    fn progress(&self) -> &dyn Progress;

    /// Says whether the environments have reached the tree. If not, the next round has them again.
    fn finish(&mut self, round: Result<Round, Failure>, files: &Files) -> bool;

    /// Returns once a refresh of the snapshot has spoiled something, or to have a failed round
    /// again. False ends the watch.
    fn wait(&mut self) -> bool;
}

/// The environments that may differ from the tree, each complete.
pub struct Round<'r> {
    pub project: &'r Project<'r>,
    pub outcome: Outcome,
    /// How many jobs were built for it, and not recalled.
    pub built: usize,
    /// The project file may have changed, and with it the list of environments.
    pub is_first_of_project: bool,
}

/// `files` gives the working directory and the permissions; all is read from `snapshot`.
pub fn watch(files: &Files, snapshot: &Snapshot, selection: &Selection, host: &mut impl Host) {
    while watch_afresh(files, snapshot, selection, host).is_some() {}
}

/// `None` once the host has had enough.
fn watch_afresh(
    model: &Files,
    snapshot: &Snapshot,
    selection: &Selection,
    host: &mut impl Host,
) -> Option<()> {
    let mut model = model.clone();
    model.sources = Sources::interning();
    let recall = Arc::new(Recall::new(model.clone(), snapshot.clone()));
    let mut most_bytes = None;
    loop {
        let (files, freshness) = recall.reader();
        let found = super::open(&files, host.project_path());
        let loaded = found.as_ref().map_err(|error| error.clone().into()).and_then(|found| {
            let project = host.load(found)?;
            let names = project.environment_names(selection)?;
            Ok((project.recalling(&recall), names))
        });
        let (project, names) = match loaded {
            Ok(loaded) => loaded,
            Err(failure) => {
                host.finish(Err(failure), &files);
                while freshness.holds() {
                    host.wait().then_some(())?;
                }
                continue;
            }
        };

        let mut unwritten: BTreeSet<Text> = names.iter().cloned().collect();
        let mut is_first_of_project = true;
        while freshness.holds() {
            let spoiled = recall.forget_spoiled();
            unwritten.extend(names.iter().filter(|name| spoiled.contains(*name)).cloned());
            if is_first_of_project || !unwritten.is_empty() {
                let part = narrowed(selection, &unwritten, names.len());
                let outcome = project.render(&part, host.progress());
                let built = recall.take_built();
                // What the host reads is the tree, which is no input.
                let live = model.for_project(&project.path).files;
                let project = &project.reading(&live);
                let round = Round { project, outcome, built, is_first_of_project };
                if host.finish(Ok(round), &files) {
                    unwritten.clear();
                    is_first_of_project = false;
                }
            }
            let bytes = model.sources.bytes();
            host.wait().then_some(())?;
            if bytes > *most_bytes.get_or_insert(2 * bytes + SPARE_BYTES) {
                return Some(());
            }
        }
    }
}

/// The selection, for only the `unwritten` of its environments.
fn narrowed(selection: &Selection, unwritten: &BTreeSet<Text>, selected: usize) -> Selection {
    // Which parts of a `flux` manifest a pattern names is settled over all environments.
    if unwritten.len() == selected || selection.manifests.iter().any(|it| may_name_part(it)) {
        return selection.clone();
    }
    let environments = unwritten.iter().map(Text::to_string).collect();
    Selection { environments, shard: None, ..selection.clone() }
}
