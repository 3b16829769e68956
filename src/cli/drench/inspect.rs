//! `drench vars`, `drench tags` and `drench graph`.

use std::collections::BTreeMap;

use clap::{Args, ValueEnum};
use globset::Glob;
use serde_json::{Value as Json, json};

use super::progress::Bar;
use super::project::{FAILED, Failure, ProjectFlags, SAME, SelectionFlags};
use super::render::Format;
use super::terminal;
use crate::diagnostic::{Diagnostic, Origin};
use crate::inputs::Files;
use crate::render::{self, Listed, Settings};
use crate::yaml::{self, print};

/// One long value does not push every line's place to the right.
const WIDEST_COLUMN: usize = 48;

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    selection: SelectionFlags,
    /// How to print the list
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Args)]
pub struct Graph {
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    selection: SelectionFlags,
    /// How to print the graph
    #[arg(long, value_enum, default_value_t = GraphFormat::Text)]
    format: GraphFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum GraphFormat {
    Text,
    Dot,
    Mermaid,
    Json,
}

impl Inspect {
    /// Vars that break a hint are still printed, since this is how to find out why.
    pub fn vars(&self, files: &Files) -> Result<u8, Failure> {
        let (config, files) = &self.project.load(files)?;
        let (all, diagnostics) = render::settings(config, files, &self.selection.selection())?;
        let text = match self.format {
            Format::Text => all.iter().map(table).collect::<Vec<_>>().join("\n"),
            Format::Json => format!("{:#}\n", all.iter().map(settings_json).collect::<Json>()),
        };
        terminal::print([text.as_str()])?;
        terminal::report(&diagnostics, &files.sources);
        Ok(if diagnostics.iter().any(Diagnostic::is_error) { FAILED } else { SAME })
    }

    pub fn tags(&self, files: &Files) -> Result<u8, Failure> {
        let selection = self.selection.selection();
        let (config, files) = &self.project.load(files)?;
        let listed = render::list(config, files, &selection).map_err(Failure)?;
        let globs = selection.tags.iter().flat_map(|tag| Glob::new(tag));
        let globs: Vec<_> = globs.map(|glob| glob.compile_matcher()).collect();
        let mut tags: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for Listed { name, tags: own, .. } in &listed {
            own.iter().for_each(|tag| tags.entry(tag).or_default().push(name));
        }
        tags.retain(|tag, _| {
            globs.is_empty()
                || globs.iter().any(|glob| glob.glob().glob() == *tag || glob.is_match(tag))
        });
        let text = match self.format {
            Format::Text if tags.is_empty() => String::new(),
            Format::Text => {
                let tags = yaml::json::from_value(&json!(tags), Origin::UNKNOWN);
                print::to_string(&tags, print::Layout::Unsorted)
            }
            Format::Json => format!("{:#}\n", json!(tags)),
        };
        terminal::print([text.as_str()])?;
        Ok(SAME)
    }
}

fn table(Settings { environment, manifest, vars }: &Settings) -> String {
    let cells: Vec<String> =
        vars.iter().map(|var| printable(&format!("{}: {}", var.name, var.value))).collect();
    let widths = cells.iter().map(|cell| cell.chars().count());
    let width = widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0);
    let rows = vars.iter().zip(&cells).map(|(var, cell)| {
        let line = var.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("  {cell:width$}  # {}{line}\n", printable(&var.file))
    });
    let manifest = manifest.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
    format!("{environment}{manifest}:\n{}", rows.collect::<String>())
}

/// Users' text must not break a line or steer the terminal.
pub fn printable(text: &str) -> String {
    let escape =
        |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    text.chars().map(escape).collect()
}

fn settings_json(Settings { environment, manifest, vars }: &Settings) -> Json {
    let vars = vars.iter().map(
        |var| json!({"name": var.name, "value": var.value, "file": var.file, "line": var.line}),
    );
    json!({"environment": environment, "manifest": manifest, "vars": vars.collect::<Json>()})
}

impl Graph {
    /// Names hold only letters, digits, `.`, `_` and `-`. In quotes none is a keyword of DOT or
    /// Mermaid, and only `_` needs an escape, as Mermaid reads labels as Markdown.
    pub fn run(&self, files: &Files) -> Result<u8, Failure> {
        let (config, files) = &self.project.load(files)?;
        let listed = render::list_units(config, files, &self.selection.selection(), &Bar::new())
            .map_err(Failure)?;
        let name = |at: usize| listed[at].name.as_str();
        let needs =
            |at: usize| listed[at].depends_on.iter().map(|need| name(*need)).collect::<Vec<_>>();
        let nodes =
            |line: &dyn Fn(usize) -> String| (0..listed.len()).map(line).collect::<String>();
        let edges = |line: &dyn Fn(usize, usize) -> String| {
            nodes(&|at| listed[at].depends_on.iter().map(|need| line(*need, at)).collect())
        };
        let text = match self.format {
            GraphFormat::Text => nodes(&|at| match needs(at).as_slice() {
                [] => format!("{}\n", name(at)),
                needs => format!("{} (after {})\n", name(at), needs.join(", ")),
            }),
            GraphFormat::Dot => format!(
                "digraph \"{}\" {{\n  rankdir=LR;\n{}{}}}\n",
                config.name,
                nodes(&|at| format!("  \"{}\";\n", name(at))),
                edges(&|need, at| format!("  \"{}\" -> \"{}\";\n", name(need), name(at))),
            ),
            GraphFormat::Mermaid => format!(
                "flowchart LR\n{}{}",
                nodes(&|at| format!("  m{at}[\"{}\"]\n", name(at).replace('_', "#95;"))),
                edges(&|need, at| format!("  m{need} --> m{at}\n")),
            ),
            GraphFormat::Json => {
                let node =
                    |at| json!({"name": name(at), "tags": listed[at].tags, "dependsOn": needs(at)});
                format!("{:#}\n", (0..listed.len()).map(node).collect::<Json>())
            }
        };
        terminal::print([text.as_str()])?;
        Ok(SAME)
    }
}
