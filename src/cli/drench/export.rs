//! `drench export`.

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};

use super::build::{self, Format};
use super::progress::Bar;
use super::project::{Failure, ProjectFlags, SAME, SelectionFlags};
use super::terminal;
use crate::inputs::Files;
use crate::publish::export::{self, Controller, Request, Source, SourceSpec};
use crate::yaml::print::{self, Layout};

#[derive(Subcommand)]
pub enum Export {
    /// A source, and a Kustomization for each manifest
    Flux(Flags),
    /// An Application for each manifest
    Argocd {
        #[command(flatten)]
        flags: Flags,
        /// The config management plugin that decrypts SOPS objects
        #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
        plugin: Option<String>,
    },
}

#[derive(Args)]
pub struct Flags {
    /// Where the tree is: oci://HOST/REPO or a git URL; for Flux also s3://BUCKET, gs://BUCKET, or
    /// KIND/NAME of a source that it has
    #[arg(long, value_name = "URL")]
    source: String,
    /// A git branch, commit, or refs/tags/TAG [default: main for Flux, HEAD for Argo CD]
    #[arg(long, value_name = "REF", value_parser = NonEmptyStringValueParser::new())]
    revision: Option<String>,
    /// The directory of the environments in the repository or bucket [default: spec.output in git]
    #[arg(long, value_name = "DIR")]
    path: Option<String>,
    /// Print the first step of a cut-over: old names kept, releases suspended, pruning off
    #[arg(long)]
    handover: bool,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    selection: SelectionFlags,
    /// YAML documents, or one JSON `List`
    #[arg(long, value_enum, default_value_t = Format::Yaml)]
    format: Format,
}

impl Export {
    pub fn run(self, files: &Files) -> Result<u8, Failure> {
        let (flags, controller) = match self {
            Self::Flux(flags) => (flags, Controller::Flux),
            Self::Argocd { flags, plugin } => (flags, Controller::ArgoCd(plugin)),
        };
        let (config, files) = &flags.project.load(files)?;
        let (revision, path) = (flags.revision.as_deref(), flags.path.as_deref());
        let spec = SourceSpec { source: &flags.source, revision, path };
        let source = Source::new(&spec, files, config)?;
        let request = Request { controller, source, handover: flags.handover };
        let export =
            export::export((config, files), &flags.selection.selection(), &request, &Bar::new())
                .map_err(Failure)?;
        terminal::report(&export.warnings, &files.sources);
        let text = match flags.format {
            Format::Json => build::json_list(export.objects) + "\n",
            Format::Yaml => {
                let each = export.objects.iter().map(|one| print::to_string(one, Layout::Review));
                each.collect::<Vec<_>>().join("---\n")
            }
        };
        terminal::print_exactly([text])?;
        Ok(SAME)
    }
}
