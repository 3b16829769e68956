//! `drench render --watch`.

use std::time::{Duration, Instant};

use super::command::Render;
use super::file_events::FileEvents;
use crate::cli::drench::progress::Bar;
use crate::cli::drench::project::{ProjectFlags, load};
use crate::cli::terminal::{self, SAME};
use crate::config::{self, Config, Selection};
use crate::diagnostic::{Diagnostic, Failure, Result, Sources, counted};
use crate::inputs::{Disk, Files, Snapshot};
use crate::render::watch::{Host, Round, watch};
use crate::render::{Progress, Rendered};

/// Some editors move a file away before they write it, so an error waits this long for the next edit.
const GRACE: Duration = Duration::from_millis(100);
/// The tree is not watched, so a write that it has refused is tried again this often.
const RETRY: Duration = Duration::from_secs(1);

struct Session<'a> {
    command: &'a Render,
    selection: &'a Selection,
    snapshot: Snapshot,
    events: FileEvents,
    round_start: Instant,
    bar: Bar,
    /// What the last round that was reported found. A round with no news prints nothing, since the
    /// output may go to a file that a chart reads.
    told: Option<Vec<Diagnostic>>,
    untold: Option<(Vec<Diagnostic>, Sources)>,
    was_write_refused: bool,
    /// What makes it impossible to go on.
    fault: Option<Diagnostic>,
}

/// Ends only by a signal, or if the system refuses to watch.
pub fn run(command: &Render, selection: &Selection, files: &Files) -> Result<u8, Failure> {
    let files = &command.project.permission.grant(files);
    let snapshot = Snapshot::new(Disk);
    let mut session = Session {
        command,
        selection,
        snapshot: snapshot.clone(),
        events: FileEvents::new()?,
        round_start: Instant::now(),
        bar: Bar::new(),
        told: None,
        untold: None,
        was_write_refused: false,
        fault: None,
    };
    watch(files, &snapshot, selection, &mut session);
    session.fault.map_or(Ok(SAME), |fault| Err(fault.into()))
}

impl Session<'_> {
    fn write(&mut self, round: Round) -> Result<(), Failure> {
        let Round { config, files, rendered, built, is_first_of_project } = round;
        self.events.expect_below(&config.dir)?;
        let Rendered { environments, diagnostics, .. } = rendered.map_err(Failure)?;
        let seeks_leftovers = is_first_of_project && self.selection.speaks_for_all_environments();
        let rendered = (&environments[..], diagnostics);
        let delivery =
            self.command.deliver((config, files), rendered, seeks_leftovers, &mut self.bar);
        let delivery = delivery.inspect_err(|_| self.was_write_refused = true)?;
        if delivery.has_written || self.told.as_ref() != Some(&delivery.warnings) {
            delivery.report(files)?;
            let milliseconds = self.round_start.elapsed().as_millis();
            let built = counted(built, "manifest");
            terminal::say(&format!("Built {built} in {milliseconds} ms; watching for changes"));
            self.told = Some(delivery.warnings);
        }
        Ok(())
    }

    fn await_change(&mut self) -> Result<()> {
        // These were read before they had a watch, so they may have changed unheard.
        let mut paths = self.events.watch(self.snapshot.take_new_dirs())?;
        let start = Instant::now();
        let retries = std::mem::take(&mut self.was_write_refused);
        self.round_start = start;
        while !self.snapshot.refresh(&paths) {
            if let Some((errors, sources)) = self.untold.take_if(|_| start.elapsed() >= GRACE) {
                terminal::report(&errors, &sources);
                terminal::say("The render failed; watching for changes");
                self.told = Some(errors);
            }
            let patience = match self.untold {
                Some(_) => GRACE,
                None if retries && start.elapsed() >= RETRY => break,
                None if retries => RETRY,
                None => Duration::MAX,
            };
            paths = self.events.next(patience.saturating_sub(start.elapsed()))?;
            self.round_start = Instant::now();
        }
        Ok(())
    }
}

impl Host for Session<'_> {
    fn load(&self, files: &Files) -> Result<(Config, Files), Failure> {
        let ProjectFlags { file, set, .. } = &self.command.project;
        let options = config::Options { overrides: set.clone(), ..Default::default() };
        Ok(self.command.with_output(load(files, file.as_deref(), &options)?))
    }

    fn progress(&self) -> &dyn Progress {
        &self.bar
    }

    fn finish(&mut self, round: Result<Round, Failure>, files: &Files) -> bool {
        let failure = round.and_then(|round| self.write(round)).err();
        let is_written = failure.is_none();
        let news = failure.filter(|Failure(errors)| self.told.as_ref() != Some(errors));
        self.untold = news.map(|Failure(errors)| (errors, files.sources.clone()));
        is_written
    }

    fn wait(&mut self) -> bool {
        self.bar.end();
        self.fault = self.await_change().err();
        self.bar = Bar::new();
        self.fault.is_none()
    }
}
