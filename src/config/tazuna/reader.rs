//! Puts the readings of all environments together.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use super::file::{field, map};
use super::templated_files::TemplatedFiles;
use super::variant::{self, Parts, Variant, is_unnamed};
use crate::config::manifests::Manifest;
use crate::config::project::{Config, Format};
use crate::config::reader::{self, Options};
use crate::config::vars;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::inputs::Files;
use crate::store::index::UNNAMED_PROJECT;
use crate::yaml::{At, Entry, Node, decode};

pub const FILE_NAMES: [&str; 2] = ["tazuna.yaml", "tazuna.yml"];
/// The environment that stands for running Tazuna without `-e`.
const DEFAULT: &str = "default";

/// Tazuna asks for neither `apiVersion` nor `kind`, and its file may not be YAML until it has run.
pub fn is_project(path: &Path, source: &Source) -> bool {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?m)^[\s{]*["']?(?:apiVersion|kind)["']?\s*:\s*["']?(drench/|tazuna\.|Tazuna\b)?"#,
        )
        .expect("valid pattern")
    });
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut heads = HEAD.captures_iter(&source.text);
    match heads.find_map(|head| head.get(1)).map(|mark| mark.as_str()) {
        Some(mark) => mark != "drench/",
        None if name.starts_with("drench.") => false,
        None => {
            let has_head =
                |line: &str| line.starts_with("apiVersion:") || line.starts_with("kind:");
            name.starts_with("tazuna")
                || (!source.text.lines().any(has_head) && source.text.contains("manifests"))
        }
    }
}

pub fn read(
    files: &Files,
    path: &Path,
    source: &Arc<Source>,
    options: &Options,
) -> Result<Config, Vec<Diagnostic>> {
    let inputs = TemplatedFiles::new(files, path, options.secret_vars);
    let outline = inputs.outline(source, "").map_err(|error| vec![error])?;
    let declared = field(&outline, "spec").and_then(|spec| field(spec, "environments"));
    let declared = declared.map_or(&[][..], Node::entries).iter();
    let mut names: Vec<_> =
        declared.map(|entry| (At::new(entry.key.text.clone(), entry.key.origin), true)).collect();
    let has_default = names.iter().any(|(name, _)| name.eq_ignore_ascii_case(DEFAULT));
    let has_spare_default = !has_default && !names.is_empty();
    names.extend((!has_default).then(|| (At::new(DEFAULT.into(), outline.origin), false)));

    let (mut variants, mut manifests) = (Vec::new(), Vec::new());
    let (mut environments, mut first, mut failures) = (Vec::new(), None, Vec::new());
    for (name, is_declared) in &names {
        let mut variant = Variant::default();
        let template = if *is_declared { name.as_str() } else { "" };
        let read = variant::read(&inputs, source, (name, template), &mut variant);
        let is_spare = has_spare_default && !is_declared;
        let settings = match read {
            Ok(Parts { project, environment, manifests: own }) => {
                let offset = manifests.len();
                manifests.extend(own.into_iter().map(|mut manifest: Manifest| {
                    manifest.depends_on.iter_mut().for_each(|at| *at += offset);
                    manifest
                }));
                first = first.or((!is_spare).then_some(project));
                environment
            }
            Err(errors) => {
                variant.diagnostics.extend(errors);
                failures.extend(variant.diagnostics.iter().filter(|_| !is_spare).cloned());
                Node::null(name.origin)
            }
        };
        let mut entry = Entry::new(name.value.clone(), settings);
        entry.key.origin = name.origin;
        environments.push(entry);
        for diagnostic in &mut variant.diagnostics {
            *diagnostic = diagnostic.clone().in_files(&files.sources);
        }
        variants.push(variant);
    }
    inputs.outside.end_project_file();
    let redact = |error| inputs.outside.redact(error);
    let mut project = first.ok_or_else(|| failures.into_iter().map(redact).collect::<Vec<_>>())?;
    let is_unnamed = is_unnamed(project.get("metadata"));
    let origin = project.origin;
    let rest = map(
        origin,
        [
            (
                "metadata",
                is_unnamed
                    .then(|| map(origin, [("name", Some(Node::string(UNNAMED_PROJECT, origin)))])),
            ),
            (
                "spec",
                Some(map(
                    origin,
                    [("environments", Some(Node::map(environments.into_iter().collect(), origin)))],
                )),
            ),
        ],
    );
    project = vars::merge(&project, &rest);
    let file = decode(&project).map_err(|error| vec![error])?;
    let mut config = reader::read(files, path, file, Some(manifests), options)?;
    for (environment, variant) in config.environments.iter_mut().zip(variants) {
        environment.is_on_request = has_spare_default && environment.name.value == DEFAULT;
        // Tazuna takes an environment with no objects, and a warning has said so.
        environment.may_be_empty = true;
        (environment.tests, environment.diagnostics) = (variant.tests, variant.diagnostics);
    }
    Ok(Config { format: Format::Tazuna, is_unnamed, outside: inputs.outside, ..config })
}
