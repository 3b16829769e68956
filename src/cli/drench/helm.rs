//! `drench helm`: the original's flags, output and exit codes.

use std::collections::HashSet;
use std::io::{Read, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Arg, ArgAction, Args, Subcommand};

use super::terminal;
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::engines::helm::{self, Chart, Document, HELM_VERSION, Release, SetForm, Values};
use crate::inputs::{Files, MAX_FILE_BYTES};

#[derive(Args)]
pub struct Command {
    /// The release's namespace [default: $HELM_NAMESPACE, or else `default`]
    #[arg(short, long, global = true, overrides_with = "namespace")]
    namespace: Option<String>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Render a chart
    Template(Box<Template>),
    /// Print the version of Helm that this matches
    Version {
        /// Accepted for scripts; the version is always short
        #[arg(long)]
        short: bool,
    },
}

#[derive(Args)]
#[command(args_override_self = true, mut_args = go_switch)]
struct Template {
    /// The release's name, if any, then the chart's directory or `.tgz`
    #[arg(value_name = "[NAME] CHART", required = true)]
    operands: Vec<String>,
    /// A values file, or `-` for standard input; later ones win
    #[arg(
        short = 'f',
        long,
        value_name = "FILE",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    values: Vec<String>,
    /// Set values, as in `a.b[0]=1,c={x,y}`
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Set values that stay strings
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
    /// Set values to the content of files
    #[arg(long, value_name = "KEY=FILE")]
    set_file: Vec<String>,
    /// Set values from JSON, or merge in a whole JSON object
    #[arg(long, value_name = "KEY=JSON")]
    set_json: Vec<String>,
    /// Set one value to a string, with no escapes
    #[arg(long, value_name = "KEY=TEXT")]
    set_literal: Vec<String>,
    /// The version in `.Capabilities.KubeVersion` [default: v1.36.0]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// Add to `.Capabilities.APIVersions`
    #[arg(short, long, value_name = "API", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Print only what these templates print; takes `*`, `?` and `[a-z]`
    #[arg(short, long, value_name = "PATH")]
    show_only: Vec<String>,
    /// A template that gives the release's name
    #[arg(long, value_name = "TEMPLATE")]
    name_template: Option<String>,
    /// Write a file for each template under this directory
    #[arg(long, value_name = "DIR")]
    output_dir: Option<String>,
    /// Print the files in `crds/` too
    #[arg(long)]
    include_crds: bool,
    /// Leave out hooks, tests included
    #[arg(long)]
    no_hooks: bool,
    /// Leave out tests
    #[arg(long)]
    skip_tests: bool,
    /// Set `.Release.IsUpgrade` in place of `.Release.IsInstall`
    #[arg(long)]
    is_upgrade: bool,
    /// Do not check the values against `values.schema.json`
    #[arg(long)]
    skip_schema_validation: bool,
}

/// Go's switches take `--flag=false` too.
pub(super) fn go_switch(arg: Arg) -> Arg {
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }
    arg.action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .default_value("false")
        .default_missing_value("true")
        .value_parser(clap::builder::BoolishValueParser::new())
        .value_name("BOOL")
        .hide_default_value(true)
        .hide_possible_values(true)
}

impl Command {
    pub fn run(self) -> ExitCode {
        let Some(files) = terminal::files() else { return ExitCode::FAILURE };
        let mut diagnostics = Vec::new();
        let result = match self.action {
            Action::Template(template) => template.run(self.namespace, files, &mut diagnostics),
            Action::Version { .. } => terminal::print_exactly([HELM_VERSION, "\n"]),
        };
        let code = if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        diagnostics.extend(result.err());
        terminal::report(&diagnostics, &files.sources);
        code
    }
}

impl Template {
    fn run(
        &self,
        namespace: Option<String>,
        files: &Files,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let (name, chart) = self.name_and_chart(files)?;
        let usual = Release::default();
        let namespace = namespace.or_else(|| std::env::var("HELM_NAMESPACE").ok());
        let release = Release {
            name: name.unwrap_or(usual.name),
            namespace: given(&namespace).map_or(usual.namespace, str::to_owned),
            kube_version: given(&self.kube_version).map_or(usual.kube_version, str::to_owned),
            api_versions: self.api_versions.iter().filter(|api| !api.is_empty()).cloned().collect(),
            is_upgrade: self.is_upgrade,
            skip_schema: self.skip_schema_validation,
            include_crds: self.include_crds,
            ..usual
        };
        let found = files.find(files.working_dir(), local(chart)?, Origin::UNKNOWN)?;
        let values = self.values(files)?;
        let chart = Chart::load(files, &found, Origin::UNKNOWN)?;
        let mut rendered = chart.render(files, &values, &release)?;
        *warnings = std::mem::take(&mut rendered.warnings);

        let is_left_out =
            |it: &Document| (self.no_hooks && it.is_hook()) || (self.skip_tests && it.is_test());
        let mut documents: Vec<_> =
            rendered.documents.iter().filter(|it| !is_left_out(it)).collect();
        if let Some(dir) = given(&self.output_dir) {
            let wrote = |path: &str| terminal::print_exactly(["wrote ", path, "\n"]);
            write_files(dir, &std::mem::take(&mut documents), wrote)?;
        }
        let pieces = helm::stream(documents);
        let result = match &self.show_only[..] {
            [] => terminal::print_exactly(pieces),
            patterns => terminal::print_exactly(helm::show_only(&pieces.concat(), patterns)?),
        };
        // The process is about to end, and freeing large trees takes time.
        std::mem::forget((chart, rendered));
        result
    }

    fn name_and_chart(&self, files: &Files) -> Result<(Option<String>, &str)> {
        let refuse = |message, hint| Err(Diagnostic::error(Origin::UNKNOWN, message).hint(hint));
        match (&self.operands[..], given(&self.name_template)) {
            ([chart], None) => Ok((None, chart)),
            ([chart], Some(template)) => {
                let source = files.sources.add_file("--name-template".into(), template.into());
                Ok((Some(helm::name_from_template(source, false)?), chart))
            }
            ([name, chart], None) => Ok((Some(name.clone()), chart)),
            ([_, _], Some(_)) => {
                refuse("the release has both a name and `--name-template`", "remove one")
            }
            _ => refuse(
                "there are more than two arguments",
                "give the release's name, then the chart",
            ),
        }
    }

    fn values(&self, files: &Files) -> Result<Values> {
        let mut values = Values::default();
        for path in self.values.iter().filter(|path| !path.is_empty()) {
            values.add_file(&read_values(local(path)?, files)?)?;
        }
        let forms = [
            (SetForm::Json, &self.set_json),
            (SetForm::Typed, &self.set),
            (SetForm::String, &self.set_string),
            (SetForm::File, &self.set_file),
            (SetForm::Literal, &self.set_literal),
        ];
        for (form, all) in forms {
            all.iter().for_each(|text| values.add_set(form, text.clone(), Origin::UNKNOWN));
        }
        Ok(values)
    }
}

/// Helm takes an empty flag as one not given.
fn given(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|text| !text.is_empty())
}

fn local(path: &str) -> Result<&str> {
    match path.split_once("://") {
        // The rest may hold a password.
        Some((scheme, _)) => Err(Diagnostic::error(
            Origin::UNKNOWN,
            format!("`{scheme}://` addresses are not fetched"),
        )
        .hint("download the file, as `helm pull` does for a chart, and name the copy")),
        None => Ok(path),
    }
}

/// Scripts pass pipes here, as `-` and as `<(...)`, and `Files` reads none.
fn read_values(path: &str, files: &Files) -> Result<std::sync::Arc<crate::diagnostic::Source>> {
    let pipe: std::io::Result<Box<dyn Read>> = match path {
        "-" => Ok(Box::new(std::io::stdin())),
        _ if Path::new(path).metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) => {
            std::fs::File::open(path).map(|file| Box::new(file) as _)
        }
        _ => {
            return files.text(
                &files.find(files.working_dir(), path, Origin::UNKNOWN)?.path,
                Origin::UNKNOWN,
            );
        }
    };
    let mut bytes = Vec::new();
    let read = pipe.and_then(|pipe| pipe.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let read = read.and_then(|size| match size as u64 {
        0..=MAX_FILE_BYTES if !is_malformed => Ok(()),
        0..=MAX_FILE_BYTES => Err(std::io::Error::other("it is not valid UTF-8")),
        _ => Err(std::io::ErrorKind::FileTooLarge.into()),
    });
    read.map_err(|error| {
        Diagnostic::error(Origin::UNKNOWN, format!("cannot read `{path}`: {error}"))
    })?;
    Ok(files.sources.add_file(path.to_owned(), text.into_owned()))
}

/// Helm adds hooks to a file left by an earlier run, and so doubles them. Here a file starts anew.
pub(super) fn write_files(
    dir: &str,
    documents: &[&Document],
    wrote: impl Fn(&str) -> Result<()>,
) -> Result<()> {
    let mut started = HashSet::new();
    for document in documents {
        let path = format!("{dir}/{}", document.path);
        let is_new = started.insert(&document.path);
        let write = || {
            Path::new(&path).parent().map_or(Ok(()), std::fs::create_dir_all)?;
            let mut options = std::fs::File::options();
            options.create(true).write(true).truncate(is_new).append(!is_new);
            options.open(&path)?.write_all(&document.pieces().concat())
        };
        write().map_err(|error| {
            Diagnostic::error(Origin::UNKNOWN, format!("cannot write `{path}`: {error}"))
                .hint("check that the directory is writable")
        })?;
        wrote(&path)?;
    }
    Ok(())
}
