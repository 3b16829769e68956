//! `drench kustomize`: the original's flags, output and exit codes.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{ArgAction, Args, Subcommand};
use rayon::prelude::*;

use super::terminal;
use crate::diagnostic::{Diagnostic, Origin, Result, in_source_order};
use crate::engines::helm::Release;
use crate::engines::kustomize::{Finish, Kustomizations, LoadRestrictor, Options, VERSION};
use crate::inputs::Files;
use crate::inputs::remote::Expect;
use crate::yaml::At;
use crate::yaml::print::{self, Layout};

#[derive(Subcommand)]
pub enum Command {
    /// Build a kustomization
    Build(Box<Build>),
    /// Print the version of kustomize that this matches
    Version,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Build {
    /// The directory that holds the kustomization file
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Write to this file, or to one file for each object if it is a directory
    #[arg(short, long, value_name = "PATH", value_parser = |path: &str| Ok::<_, String>(PathBuf::from(path)))]
    output: Option<PathBuf>,
    /// Whether a kustomization may read files outside its directory
    #[arg(long, value_name = "RULE", default_value = "LoadRestrictionsRootOnly", value_parser = ["LoadRestrictionsRootOnly", "LoadRestrictionsNone", ""], hide_possible_values = true)]
    load_restrictor: String,
    /// The order of objects, unless the kustomization has `sortOptions`
    #[arg(long, value_name = "ORDER", default_value = "legacy", value_parser = ["legacy", "none"])]
    reorder: String,
    /// The Kubernetes version for charts that name none
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,
    /// API versions for charts that name none (repeatable)
    #[arg(long, value_name = "API", value_delimiter = ',')]
    helm_api_versions: Vec<String>,
    #[command(flatten)]
    switches: Switches,
}

/// Go's flags take `--flag=false`.
macro_rules! switches {
    ($($switch:ident)* ; $($option:ident)*) => {
        #[derive(Args)]
        struct Switches {
            /// Label every object `app.kubernetes.io/managed-by`
            #[arg(long, action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
            enable_managedby_label: Option<bool>,
            /// Render `helmCharts`
            #[arg(long, action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
            enable_helm: Option<bool>,
            // The rest matter only to other programs, which drench never runs.
            $(
                #[arg(long, hide = true, action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
                $switch: Option<Option<bool>>,
            )*
            $(
                #[arg(long, hide = true)]
                $option: Vec<String>,
            )*
            #[arg(short, long, hide = true)]
            env: Vec<String>,
        }
    };
}

switches! {
    as_current_user enable_alpha_plugins enable_exec helm_debug network stack_trace;
    helm_command mount network_name
}

impl Command {
    pub fn run(self) -> ExitCode {
        let Some(files) = terminal::files() else { return ExitCode::FAILURE };
        let mut diagnostics = Vec::new();
        let result = match self {
            Self::Build(build) => build.run(files, &mut diagnostics),
            Self::Version => terminal::print_exactly([VERSION, "\n"]),
        };
        let code = if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        diagnostics.extend(result.err());
        terminal::report(&diagnostics, &files.sources);
        code
    }
}

impl Build {
    fn run(&self, files: &Files, warnings: &mut Vec<Diagnostic>) -> Result<()> {
        let files = &files.with_nearest_lock();
        let root = match self.dir.to_str() {
            Some(dir) => files.find_anywhere(
                files.working_dir(),
                &At::new(dir.into(), Origin::UNKNOWN),
                Expect::Dir,
            )?,
            None => files.find(files.working_dir(), &self.dir, Origin::UNKNOWN)?,
        };
        if !root.is_dir {
            return Err(Diagnostic::error(
                Origin::UNKNOWN,
                format!("`{}` is a file", self.dir.display()),
            )
            .hint("name the directory that holds the kustomization"));
        }
        let output = self.output.as_deref().filter(|path| !path.as_os_str().is_empty());
        let restrictor = if self.load_restrictor == "LoadRestrictionsNone" {
            LoadRestrictor::None
        } else {
            LoadRestrictor::RootOnly
        };
        let finish = Finish {
            unsorted: self.reorder == "none",
            managed_by_label: self.switches.enable_managedby_label == Some(true)
                || std::env::var_os("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL")
                    .is_some_and(|value| value == "on"),
            separate_files: output.is_some_and(Path::is_dir),
        };
        let mut kustomizations = Kustomizations::load(
            files,
            Options { restrictor, ..Options::default() },
            std::slice::from_ref(&root.path),
        );
        if self.switches.enable_helm == Some(true) {
            let mut release =
                Release { api_versions: self.helm_api_versions.clone(), ..Release::default() };
            release.kube_version = self
                .helm_kube_version
                .clone()
                .filter(|version| !version.is_empty())
                .unwrap_or(release.kube_version);
            kustomizations.enable_helm(release);
        }
        let built = kustomizations.build(&root.path, Origin::UNKNOWN, finish);
        *warnings = in_source_order(kustomizations.take_warnings(), &files.sources);
        let built = built?;

        let texts: Vec<String> = built
            .resources
            .par_iter()
            .map(|resource| print::to_string(&resource.root, Layout::Kustomize))
            .collect();
        let result = match output {
            Some(dir) if finish.separate_files => write_each(dir, &built.file_names(), &texts),
            Some(file) => write(file, &texts.join("---\n")),
            None => terminal::print_exactly(texts.iter().flat_map(|text| ["---\n", text]).skip(1)),
        };
        // The process is about to end, and freeing large trees takes time.
        std::mem::forget((kustomizations, built, texts));
        result
    }
}

fn write_each(dir: &Path, names: &[String], texts: &[String]) -> Result<()> {
    if let Some(name) = names.iter().find(|name| name.contains('/')) {
        return Err(Diagnostic::error(Origin::UNKNOWN, format!("`{name}` is not a file name"))
            .hint("remove the `/` from the object's name"));
    }
    names.iter().zip(texts).try_for_each(|(name, text)| write(&dir.join(name), text))
}

fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).map_err(|error| {
        Diagnostic::error(Origin::UNKNOWN, format!("cannot write `{}`: {error}", path.display()))
            .hint("check that its directory exists and is writable")
    })
}
