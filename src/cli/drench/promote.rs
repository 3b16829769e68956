//! `drench promote`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value as Json, json};

use super::inspect::printable;
use super::project::{Failure, Permission, SAME};
use super::render::Format;
use super::terminal;
use crate::config;
use crate::diagnostic::{Diagnostic, Origin};
use crate::edit::promote::{self, Effect};
use crate::inputs::Files;
use crate::render::credentials_of_vars;
use crate::sensitive::{self, Marks, Subject};

#[derive(Args)]
pub struct Promote {
    /// The environment to take the values from
    from: String,
    /// The environment to give them to
    to: String,
    /// The vars, as name or outer.inner (repeatable)
    #[arg(long = "var", value_name = "NAME", required = true, num_args = 1..)]
    vars: Vec<String>,
    /// The project file, or its directory [default: drench.yaml, here or above]
    #[arg(short, long, value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    permission: Permission,
    /// Print what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// How to print what changed
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

impl Promote {
    pub fn run(&self, files: &Files) -> Result<u8, Failure> {
        let files = &self.permission.grant(files);
        let path = config::locate(files, self.file.as_deref())?.path;
        let _lock = promote::lock(files, path.parent().unwrap_or(&path))?;
        let found = files.for_project(&path);
        let before = config::load(&found, &Default::default()).map_err(Failure)?;
        if before.format == config::Format::Tazuna {
            let message = "the environments of a Tazuna project have no vars to promote";
            return Err(Diagnostic::error(Origin::UNKNOWN, message).hint("edit the file").into());
        }
        let mut promotion =
            promote::promote(&before, &found.files, &self.from, &self.to, &self.vars)?;

        let edited = files.with_inputs(promotion.drafts.clone()).for_project(&path);
        let mut effects = config::load(&edited, &Default::default())
            .and_then(|after| promotion.verify((&before, &found.files), (&after, &edited.files)))
            .map_err(|errors| {
                terminal::report(&errors, &edited.files.sources);
                Diagnostic::error(Origin::UNKNOWN, "nothing was promoted")
                    .note("the lines above are as they would have been written")
            })?;
        if !self.dry_run {
            promotion.drafts.save(files)?;
        }
        if !files.sources.shows_secrets() {
            let known = credentials_of_vars(&before, std::iter::empty());
            effects.iter_mut().for_each(|effect| hide_secrets(effect, &known));
        }
        terminal::report(&promotion.warnings, &files.sources);
        let paths: Vec<String> = promotion.drafts.paths().map(|path| files.display(path)).collect();
        terminal::print([self.summary(&effects, &paths).as_str()])?;
        Ok(SAME)
    }

    fn summary(&self, effects: &[Effect], paths: &[String]) -> String {
        if self.format == Format::Json {
            let effects =
                effects.iter().map(|Effect { environment, var, old, new, file, line }| {
                    json!({
                        "environment": environment, "name": var, "old": old, "new": new,
                        "file": file, "line": line,
                    })
                });
            return format!("{:#}\n", json!({"vars": effects.collect::<Json>(), "files": paths}));
        }
        let row = |Effect { environment, var, old, new, file, line }: &Effect| {
            let change = match old {
                Some(old) if old == new => format!("stays {new}"),
                Some(old) => format!("{old} -> {new}"),
                None => format!("unset -> {new}"),
            };
            format!("{environment}: {var} {change}  # {file}:{line}")
        };
        let last = match (paths.join(", "), self.dry_run) {
            (paths, _) if paths.is_empty() => "Nothing to change".to_owned(),
            (paths, true) => format!("Would edit {paths}"),
            (paths, false) => format!("Edited {paths}"),
        };
        effects.iter().map(row).chain([last]).map(|line| printable(&line) + "\n").collect()
    }
}

/// The masks of two values differ if the values do, so that none is said to stay.
fn hide_secrets(Effect { var, old, new, .. }: &mut Effect, known: &[String]) {
    sensitive::mask_both([old.as_mut(), Some(new)], Subject::Named(var), Marks::IN_TEXT);
    sensitive::mask_known([old.as_mut(), Some(new)], known, Marks::IN_TEXT);
}
