//! `drench build`.

use clap::{Args, ValueEnum};
use rayon::prelude::*;

use super::progress::Bar;
use super::project::{Failure, ProjectFlags, SAME, SelectionFlags, variables_line};
use super::{terminal, with_secrets};
use crate::config::SecretVars;
use crate::diagnostic::{Result, Sources, counted, in_order};
use crate::inputs::Files;
use crate::render::{Rendered, Request, render};
use crate::store::tree::Environment;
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
    /// Resolve vars from 1Password, and write one environment's tar to a pipe, for `drench-apply apply -`
    #[arg(long, conflicts_with = "format")]
    with_secrets: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    #[value(alias = "text")]
    Yaml,
    Json,
}

impl Build {
    pub fn run(&self, files: &Files) -> Result<u8, Failure> {
        let secret_vars = if self.with_secrets { SecretVars::Resolve } else { SecretVars::Refuse };
        let (config, files) = &self.project.load_with(files, secret_vars)?;
        let selection = self.selection.selection();
        if self.with_secrets {
            with_secrets::check(config, &selection)?;
        }
        let rendered = render(config, files, Request::tree(&selection, &Bar::new()));
        let Rendered { environments, diagnostics, .. } =
            rendered.succeeded(config).map_err(Failure)?;
        terminal::report(&diagnostics, &files.sources);
        variables_line(&config.outside.variables_read()).inspect(|line| terminal::say(line));
        if self.with_secrets {
            terminal::print_exactly(environments.into_iter().map(with_secrets::tar))?;
            return Ok(SAME);
        }
        let manifests = environments.iter().flat_map(|environment| &environment.index.manifests);
        let generated: usize = manifests.map(|manifest| manifest.secrets.len()).sum();
        if generated > 0 {
            let count = counted(generated, "generated Secret");
            terminal::say(&format!("Left out {count}, which only `drench-apply` can make"));
        }
        match self.format {
            Format::Yaml => terminal::print_exactly(documents(&environments))?,
            Format::Json => terminal::print_exactly([list(&environments)?.as_str(), "\n"])?,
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
    Ok(json_list(items))
}

pub fn json_list(items: Vec<Node>) -> String {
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
    json::to_string(&list, json::Options { indented: true, floats_only: false })
}
