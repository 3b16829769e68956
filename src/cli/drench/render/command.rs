//! The flags of `drench render`, and how it updates the tree.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use rayon::prelude::*;
use serde_json::json;

use crate::cli::drench::progress::Bar;
use crate::cli::drench::project::{
    DIFFERENT, Failure, ProjectFlags, SAME, SelectionFlags, ShardFlag, variables_line,
};
use crate::cli::terminal;
use crate::config::{Config, Selection};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, counted};
use crate::inputs::{Files, paths};
use crate::render::{Progress, Rendered, Request, render};
use crate::store::index;
use crate::store::tree::{Change, Environment, Plan, Safeguards, Tree};
use crate::yaml::Text;

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    pub(super) project: ProjectFlags,
    #[command(flatten)]
    pub(super) selection: SelectionFlags,
    #[command(flatten)]
    pub(super) part: ShardFlag,
    /// Write the tree here, in place of `spec.output`
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Write nothing; list what differs from the tree on disk, and exit 1 if anything does
    #[arg(long, conflicts_with = "force")]
    check: bool,
    /// Overwrite and remove rendered files even if they were edited by hand
    #[arg(long)]
    force: bool,
    /// Keep running, and after each edit render again what it affects
    #[arg(long, conflicts_with = "check")]
    pub(super) watch: bool,
    /// How to print what changed
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// A path from the tree's root, and how it differs from the render.
type Difference = (String, &'static str);

pub struct Delivery {
    pub(super) warnings: Vec<Diagnostic>,
    summary: String,
    differs: bool,
    pub(super) has_written: bool,
}

impl Delivery {
    pub(super) fn report(&self, files: &Files) -> Result<()> {
        terminal::report(&self.warnings, &files.sources);
        terminal::print([&self.summary])
    }
}

impl Render {
    pub fn run_once(&self, selection: &Selection, files: &Files) -> Result<u8, Failure> {
        let (config, files) = &self.with_output(self.project.load(files)?);
        // A wrong `output` need not wait for the render.
        self.tree(config, files)?;
        let mut bar = Bar::new();
        let rendered = render(config, files, Request::tree(selection, &bar));
        let Rendered { environments, diagnostics, .. } =
            rendered.succeeded(config).map_err(Failure)?;
        let seeks_leftovers = selection.speaks_for_all_environments();
        let delivery =
            self.deliver((config, files), (&environments, diagnostics), seeks_leftovers, &mut bar)?;
        delivery.report(files)?;
        // The process is about to end, and freeing a large render takes time.
        std::mem::forget(environments);
        Ok(if self.check && delivery.differs { DIFFERENT } else { SAME })
    }

    /// Compares the environments with the tree, and writes them.
    pub(super) fn deliver(
        &self,
        (config, files): (&Config, &Files),
        (environments, mut diagnostics): (&[Environment], Vec<Diagnostic>),
        seeks_leftovers: bool,
        bar: &mut Bar,
    ) -> Result<Delivery, Failure> {
        let tree = self.tree(config, files)?;
        let lock = tree.lock(!self.check, || bar.say_tree_is_busy())?;
        let safeguards = if self.check || self.force { Safeguards::Off } else { Safeguards::On };
        let mut plans = Vec::new();
        for plan in environments
            .par_iter()
            .map(|environment| tree.plan(environment, safeguards))
            .collect::<Vec<_>>()
        {
            plan.map_or_else(|error| diagnostics.push(error), |plan| plans.push(plan));
        }
        if plans.len() < environments.len() {
            return Err(Failure(diagnostics));
        }
        if !self.check {
            bar.start(
                "Writing",
                plans
                    .iter()
                    .flat_map(|plan| &plan.changes)
                    .filter(|(_, change)| *change != Change::Removed)
                    .count(),
            );
            tree.write(&lock, &plans, &|count| bar.advance(count))?;
        }
        bar.end();

        let mut differences: Vec<Difference> = plans.iter().flat_map(differences).collect();
        if seeks_leftovers {
            let leftovers = tree.leftovers(&config.name, |name| config.renders(name));
            differences.extend(leftovers.into_iter().map(|name| (name, "leftover")));
        }
        diagnostics.extend(line_endings(&tree, &plans));
        diagnostics.extend(differences.iter().filter_map(|difference| warning(&tree, difference)));

        let objects = environments.iter().map(|environment| environment.files.len()).sum();
        let counts = (objects, environments.len());
        Ok(Delivery {
            summary: self.summary(&tree, &differences, counts, &config.outside.variables_read()),
            warnings: diagnostics,
            differs: !differences.is_empty(),
            has_written: plans.iter().any(Plan::has_work),
        })
    }

    pub(super) fn with_output(&self, (mut config, files): (Config, Files)) -> (Config, Files) {
        config.other_tree = self.output.as_ref().map(|output| {
            files.unconfined().destination(&paths::clean(&files.working_dir().join(output)))
        });
        (config, files)
    }

    fn tree<'a>(&self, config: &Config, files: &'a Files) -> Result<Tree<'a>> {
        let root = match &self.output {
            Some(output) => paths::clean(&files.working_dir().join(output)),
            None => config.tree_root(files)?,
        };
        Ok(Tree { root, files })
    }

    fn summary(
        &self,
        tree: &Tree,
        differences: &[Difference],
        (objects, environments): (usize, usize),
        variables: &[Text],
    ) -> String {
        if self.format == Format::Json {
            let changes: Vec<_> = differences
                .iter()
                .map(|(path, change)| json!({"path": path, "change": change}))
                .collect();
            let mut summary =
                json!({"objects": objects, "environments": environments, "changes": changes});
            if !variables.is_empty() {
                summary["environmentVariables"] = json!(variables);
            }
            return format!("{summary:#}\n");
        }
        let count = |wanted: &str| {
            differences
                .iter()
                .filter(|(path, change)| *change == wanted && !path.ends_with(index::FILE_NAME))
                .count()
        };
        let mut counts: Vec<String> =
            ["added", "changed", "removed", "stray", "leftover", "interrupted"]
                .into_iter()
                .filter(|change| count(change) > 0 && (self.check || *change != "interrupted"))
                .map(|change| format!("{} {change}", count(change)))
                .collect();
        if counts.is_empty() {
            let index_differs =
                differences.iter().any(|(path, _)| path.ends_with(index::FILE_NAME));
            counts.push(if index_differs { "only the index changed" } else { "no changes" }.into());
        }
        let (verb, counts) = (if self.check { "Checked" } else { "Rendered" }, counts.join(", "));
        let line = format!(
            "{verb} {} in {}: {counts}\n",
            counted(objects, "object"),
            counted(environments, "environment")
        );
        let listed = differences.iter().filter(|_| self.check).map(|(path, change)| {
            format!("{change:<11} {}\n", tree.files.display(&tree.root.join(path)))
        });
        listed.chain(variables_line(variables).map(|line| line + "\n")).chain([line]).collect()
    }
}

fn differences(plan: &Plan) -> Vec<Difference> {
    let word = |change: &Change| match change {
        Change::Added => "added",
        Change::Changed => "changed",
        Change::Removed => "removed",
    };
    let index = plan
        .index
        .as_ref()
        .map(|_| (index::FILE_NAME, if plan.had_index { "changed" } else { "added" }));
    let changes = plan.changes.iter().map(|(path, change)| (path.as_str(), word(change)));
    let all = index
        .into_iter()
        .chain(changes)
        .chain(plan.strays.iter().map(|path| (path.as_str(), "stray")));
    let mut all: Vec<Difference> =
        all.map(|(path, change)| (format!("{}/{path}", plan.environment), change)).collect();
    all.extend(plan.was_interrupted.then(|| (plan.environment.to_string(), "interrupted")));
    all
}

fn line_endings(tree: &Tree, plans: &[Plan]) -> Option<Diagnostic> {
    let count: usize = plans.iter().map(|plan| plan.converted).sum();
    (count > 0).then(|| {
        let message = format!("found CRLF line endings in {}", counted(count, "rendered file"));
        let attributes = tree.files.display(&tree.root.join(".gitattributes"));
        Diagnostic::warning(Rule::CRLF_TREE, Origin::UNKNOWN, message)
            .note("git may convert them on checkout, and then their hashes differ from the index")
            .hint(format!("put `* -text` in `{attributes}`"))
    })
}

/// drench deletes only what an index of the project lists, so these are left to the user.
fn warning(tree: &Tree, (path, change): &Difference) -> Option<Diagnostic> {
    let name = || tree.files.display(&tree.root.join(path));
    let (message, hint) = match *change {
        "stray" => (
            format!("`{}` is not in the index, but would be applied with the tree", name()),
            "delete it, or move it into a manifest",
        ),
        "leftover" => (
            format!("`{}` is the tree of an environment that the project no longer has", name()),
            "delete it once nothing deploys from it",
        ),
        _ => return None,
    };
    Some(Diagnostic::warning(Rule::STRAY_IN_TREE, Origin::UNKNOWN, message).hint(hint))
}
