//! Renders a project again after each edit, and builds only the jobs that the edit has spoiled.

mod basis;
mod recall;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use super::context::Context;
use super::pipeline::{Rendered, Request, render_with};
use super::progress::Progress;
use crate::config::{Config, Selection};
use crate::diagnostic::{Diagnostic, Failure, Sources};
use crate::inputs::{Files, Snapshot};
use crate::yaml::Text;
use recall::Recall;

/// Every text that was read or printed is kept for messages, outdated ones too. Once they have
/// doubled, and grown by this much, the watch starts afresh.
const SPARE_BYTES: usize = 256 << 20;

/// The program around a watch.
pub trait Host {
    /// Loads the project, and gives it with the reader of its files.
    fn load(&self, files: &Files) -> Result<(Config, Files), Failure>;

    fn progress(&self) -> &dyn Progress;

    /// Says whether the environments have reached the tree. If not, the next round has them again.
    fn finish(&mut self, round: Result<Round, Failure>, files: &Files) -> bool;

    /// Returns once a refresh of the snapshot has spoiled something, or to have a failed round
    /// again. False ends the watch.
    fn wait(&mut self) -> bool;
}

/// The environments that may differ from the tree, each complete.
pub struct Round<'r> {
    pub config: &'r Config,
    pub files: &'r Files,
    pub rendered: Result<Rendered, Vec<Diagnostic>>,
    /// How many jobs were built for it, and not recalled.
    pub built: usize,
    /// The project file may have changed, and with it the list of environments.
    pub is_first_of_project: bool,
}

/// `files` gives the working directory and the permissions; all is read from `snapshot`.
pub fn watch(files: &Files, snapshot: &Snapshot, selection: &Selection, host: &mut impl Host) {
    while watch_afresh(files, snapshot, selection, host).is_some() {}
}

/// Gives `None` once the host ends the watch.
fn watch_afresh(
    model: &Files,
    snapshot: &Snapshot,
    selection: &Selection,
    host: &mut impl Host,
) -> Option<()> {
    let mut model = model.clone();
    model.sources = Sources::interning();
    let recall = Recall::new(model.clone(), snapshot.clone());
    let mut most_bytes = None;
    loop {
        let (files, freshness) = recall.reader();
        let loaded = host.load(&files).and_then(|(config, own_files)| {
            let names = config.environment_names(selection)?;
            Ok((config, own_files, names))
        });
        let (config, own_files, names) = match loaded {
            Ok(loaded) => loaded,
            Err(failure) => {
                host.finish(Err(failure), &files);
                while freshness.holds() {
                    host.wait().then_some(())?;
                }
                continue;
            }
        };

        recall.note_load();
        let context = Context::untraced(&config, &own_files);
        let mut unwritten: BTreeSet<Text> = names.iter().cloned().collect();
        let mut is_first_of_project = true;
        while freshness.holds() {
            let spoiled = recall.forget_spoiled();
            unwritten.extend(names.iter().filter(|name| spoiled.contains(*name)).cloned());
            if is_first_of_project || !unwritten.is_empty() {
                // Which units a glob names is settled over all environments.
                let part =
                    match unwritten.len() == names.len() || config.may_select_units(selection) {
                        true => selection.clone(),
                        false => narrowed(selection, &unwritten),
                    };
                let rendered = render_with(
                    &context,
                    Request::tree(&part, host.progress()),
                    &|context, stages, wanted, progress| {
                        recall.run(context, stages, wanted, progress)
                    },
                );
                let round = Round {
                    config: &config,
                    // What the host reads is the tree, which is no input.
                    files: &model.for_project(&config.path).files,
                    rendered: rendered.succeeded(&config),
                    built: recall.take_built(),
                    is_first_of_project,
                };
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
fn narrowed(selection: &Selection, unwritten: &BTreeSet<Text>) -> Selection {
    let environments = unwritten.iter().map(Text::to_string).collect();
    Selection { environments, shard: None, ..selection.clone() }
}
