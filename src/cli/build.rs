//! `drench build`.

use clap::{Args, ValueEnum};
use rayon::prelude::*;

use super::progress::Bar;
use super::project::{Failure, ProjectFlags, SAME, SelectionFlags};
use super::terminal;
use crate::diagnostic::{Result, Sources, in_order};
use crate::inputs::Files;
use crate::tree::Environment;
use crate::yaml::{self, Entry, Node, json, typing};

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    selection: SelectionFlags,
    /// YAML documents, or one JSON `List`
    #[arg(long, value_enum, default_value_t = Format::Yaml)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Yaml,
    Json,
}

impl Build {
    pub fn run(&self, files: &Files) -> Result<u8, Failure> {
        let outcome = self.project.load(files)?.render(&self.selection.selection(), &Bar::new());
        let Some(environments) = outcome.environments else {
            return Err(Failure(outcome.diagnostics));
        };
        terminal::report(&outcome.diagnostics, &files.sources);
        match self.format {
            Format::Yaml => terminal::print(documents(&environments))?,
            Format::Json => terminal::print([list(&environments)?.as_str(), "\n"])?,
        }
        Ok(SAME)
    }
}

/// Each object after a comment with its path in the tree.
fn documents(environments: &[Environment]) -> impl Iterator<Item = &str> {
    let all = environments
        .iter()
        .flat_map(|environment| environment.files.iter().map(move |file| (environment, file)));
    let parts = all.flat_map(|(environment, file)| {
        ["---\n", "# ", &environment.index.environment, "/", &file.entry.path, "\n", &file.text]
    });
    parts.skip(1)
}

fn list(environments: &[Environment]) -> Result<String> {
    let files: Vec<_> = environments.iter().flat_map(|environment| &environment.files).collect();
    let object = |text: &str| {
        typing::as_kubernetes(&yaml::parse_one(
            &Sources::default().add_file(String::new(), text.to_owned()),
        )?)
    };
    let items = in_order(files.par_iter().map(|file| object(&file.text)).collect())?;
    let text = |text| Node::string(text, Default::default());
    let fields = [
        ("apiVersion", text("v1")),
        ("kind", text("List")),
        ("items", Node::seq(items.into(), Default::default())),
    ];
    let list = Node::map(
        fields.into_iter().map(|(key, value)| Entry::new(key, value)).collect(),
        Default::default(),
    );
    Ok(json::to_string(&list, json::Options { indented: true, floats_only: false }))
}
