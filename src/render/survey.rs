//! What `vendor` needs of a project: a render that reads all, and what would stop a real one.

use super::assemble::Assembly;
use super::context::Context;
use super::findings::Findings;
use super::output::Finding;
use super::progress::Progress;
use super::run::{Finished, run};
use super::stage::stages;
use crate::config::{Config, Location, Manifest, Selection};
use crate::diagnostic::Diagnostic;
use crate::inputs::Files;
use crate::yaml::Text;

/// What would stop a render, by what it means for `vendor`.
pub struct Survey {
    /// Mistakes in the project, which may have kept it from naming an input.
    pub broken: Vec<Diagnostic>,
    /// Failures of a chart or of one of several units, which the user may need the files to mend.
    /// What would have come after them is unknown.
    pub unfinished: Vec<Diagnostic>,
    /// Faults in objects, found when all had been read.
    pub flawed: Vec<Diagnostic>,
}

/// Reads all that a render would.
pub fn survey(
    config: &Config,
    files: &Files,
    selection: &Selection,
    progress: &dyn Progress,
) -> Survey {
    let context = &Context::untraced(config, files);
    let [mut broken, mut unfinished, mut flawed] = [(); 3].map(|()| Findings::default());
    let mut read = || {
        let selected = config.select_manifests(selection)?;
        let stages = stages(context, selection, &mut broken)?;
        for Finished { stage, manifest, result, .. } in
            run(context, &stages, &|_, at| selected[at], progress).jobs
        {
            let (environment, manifest) =
                (&stages[stage].environment.name, &config.manifests[manifest]);
            let mut add = |unit: &Text, found: Diagnostic, has_stopped_job: bool| {
                let findings = match has_stopped_job {
                    _ if *unit != manifest.name.value => &mut unfinished,
                    true if is_fault_of_chart(files, manifest, &found) => &mut unfinished,
                    true => &mut broken,
                    false => &mut flawed,
                };
                findings.add(found.in_files(&files.sources), Some(environment), Some(unit));
            };
            match result {
                Err(error) => add(&manifest.name, error, true),
                Ok(output) => {
                    let has_stopped = output.is_incomplete && !manifest.source.has_units();
                    for Finding { unit, diagnostic, .. } in output.findings {
                        add(&unit, diagnostic, has_stopped);
                    }
                }
            }
        }
        stages
            .iter()
            .for_each(|stage| drop(Assembly::new(context, stage, Vec::new(), &mut broken)));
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

/// Whether `error` came of running a chart, or of what a remote one has printed.
fn is_fault_of_chart(files: &Files, manifest: &Manifest, error: &Diagnostic) -> bool {
    let is_in_output =
        error.origin() == manifest.name.origin || files.is_fetched(error.origin()) == Some(true);
    error.is_from_chart()
        || (is_in_output && matches!(manifest.source.location, Location::RemoteChart))
}
