//! A Helm source, as a manifest of type `helm`.

use globset::GlobBuilder;
use serde::Deserialize;
use serde_json::Value as Json;

use super::source::{Context, Converted, HOME, parse};
use super::{Outcome, flag, given, list, remote};
use crate::diagnostic::{Origin, Result};
use crate::edit::init::project_file::{or_dot, text};
use crate::edit::init::scan::{Scan, join};
use crate::engines::helm::{Charts, Release, SetForm, Typing, Values};
use crate::engines::plain;
use crate::engines::template::is_template;
use crate::kube::manifest::Resource;
use crate::yaml::print::{self, Layout};
use crate::yaml::{Node, json};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    release_name: String,
    namespace: String,
    value_files: Vec<String>,
    ignore_missing_value_files: bool,
    values: String,
    values_object: Option<Node>,
    parameters: Vec<Parameter>,
    file_parameters: Vec<FileParameter>,
    skip_crds: bool,
    skip_tests: bool,
    skip_schema_validation: bool,
    kube_version: String,
    api_versions: Vec<String>,
    #[serde(rename = "passCredentials")]
    _pass_credentials: bool,
    #[serde(rename = "version")]
    _version: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Parameter {
    name: String,
    value: String,
    force_string: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FileParameter {
    name: String,
    path: String,
}

pub fn convert(
    context: &Context,
    options: &Options,
    may_have_children: bool,
) -> Outcome<Converted> {
    let Context { scan, application, spec, dir, .. } = *context;
    let mut converted = Converted { kind: "helm", ..Converted::default() };
    let first = |texts: [&str; 2]| {
        texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default().to_owned()
    };
    let release = first([&options.release_name, &application.name]);
    let namespace = first([&options.namespace, application.destination("namespace")]);

    let mut settings = Vec::new();
    match context.path {
        path if !path.is_empty() => converted.fields.push(("path", text(path))),
        _ => {
            let [repository, chart] = remote::chart(spec)?;
            converted.shown = format!("{chart} {}", spec.target_revision);
            settings.extend([
                ("repository", text(repository)),
                ("chart", text(chart)),
                ("version", text(&spec.target_revision)),
            ]);
        }
    }
    let (entries, values) = values(context, options, &mut converted)?;
    settings.extend([
        ("release", text(&release)),
        ("namespace", text(&namespace)),
        ("values", list(entries)),
        // Argo CD renders with `helm template`, where every lookup is empty.
        ("lookup", text("absent")),
    ]);
    settings.extend(options.skip_crds.then(|| ("includeCRDs", flag(false))));
    settings.extend(options.skip_tests.then(|| ("hooks", text("install"))));
    converted.fields.push(("helm", given(settings)));

    let notes = [
        (options.skip_schema_validation, "`skipSchemaValidation` is not kept"),
        (!options.kube_version.is_empty() || !options.api_versions.is_empty(), CLUSTER_NOTE),
        (!options.file_parameters.is_empty(), "its `fileParameters` are copied into the values"),
        (
            !options.namespace.is_empty() && namespace != application.destination("namespace"),
            "objects that name no namespace get `helm.namespace`, not the destination's",
        ),
    ];
    converted
        .notes
        .extend(notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()));
    if let Some(dir) = dir.filter(|_| may_have_children) {
        match render(scan, dir, &values, [&release, &namespace]) {
            Ok(objects) => converted.objects = objects,
            Err(error) => converted.notes.push(format!("its Applications were not read: {error}")),
        }
    }
    Ok(converted)
}

pub const CLUSTER_NOTE: &str = "set its `kubeVersion` and `apiVersions` on the environment";

/// The entries of `helm.values`, and the same for a render here.
fn values(
    context: &Context,
    options: &Options,
    converted: &mut Converted,
) -> Outcome<(Vec<Node>, Values)> {
    let scan = context.scan;
    let (mut entries, mut all) = (Vec::new(), Values::default());
    for path in value_files(context, options, converted)? {
        let source = scan.files.text(&scan.absolute(&path), Origin::UNKNOWN).ok();
        // The first render reports a file that is missing or wrong.
        source.into_iter().for_each(|source| drop(all.add_file(&source)));
        entries.push(text(path + if options.ignore_missing_value_files { "?" } else { "" }));
    }
    let inline = match &options.values_object {
        Some(object) => object.clone(),
        None => {
            parse(scan, &options.values).map_err(|error| format!("in its `values`, {error}"))?
        }
    };
    all.add_tree(inline.clone(), Typing::File).map_err(|error| error.to_string())?;
    let parameters = parameters(context, options, &mut all)?;
    for (file, tree) in [("values.yaml", inline), ("parameters.yaml", parameters)] {
        let printed = print::to_string(&tree, Layout::Unsorted);
        // A file is no template, so braces stay readable there.
        if is_template(&printed) {
            entries.push(text(format!("{HOME}/{file}")));
            converted.files.push((file, printed));
        } else if !tree.is_void() {
            entries.push(tree);
        }
    }
    Ok((entries, all))
}

fn value_files(
    context: &Context,
    options: &Options,
    converted: &mut Converted,
) -> Outcome<Vec<String>> {
    // A remote chart applies its own `values.yaml` anyway.
    let is_needed =
        |file: &&String| context.dir.is_some() || file.trim_start_matches("./") != "values.yaml";
    let files = options.value_files.iter().filter(is_needed);
    let named: Vec<String> = files.map(|file| locate(context, file)).collect::<Outcome<_>>()?;
    let mut paths: Vec<String> = Vec::new();
    for path in &named {
        let mut matches = vec![path];
        if path.contains(['*', '?', '[']) {
            let glob = GlobBuilder::new(path).literal_separator(true).build();
            let glob = glob.map_err(|error| error.to_string())?.compile_matcher();
            // A file that is also named keeps that place.
            matches = (context.scan.paths.iter())
                .filter(|file| glob.is_match(file) && !named.contains(file))
                .collect();
            converted.notes.push(format!("`{path}` is written out, so add any new file"));
        }
        matches.retain(|file| !paths.contains(file));
        paths.extend(matches.into_iter().cloned());
    }
    Ok(paths)
}

/// A file that the options name, from the project.
fn locate(context: &Context, file: &str) -> Outcome<String> {
    let Context { scan, repository, application, spec, dir, .. } = *context;
    let path = match application.referenced(file) {
        _ if file.contains("://") => return Err("a file of its values is a URL".into()),
        Some((url, path)) if repository.is_own(url) => path.to_owned(),
        Some(_) => return Err(format!("`{file}` is in another repository")),
        None if dir.is_none() => return Err(format!("`{file}` is inside a remote chart")),
        None if file.starts_with('/') => file.to_owned(),
        None => join(&spec.path, file),
    };
    (repository.locate(scan, &context.substitute(&path)?))
        .ok_or_else(|| format!("`{file}` is outside this directory"))
}

/// A map with the effect of the parameters, which are added to `all`.
fn parameters(context: &Context, options: &Options, all: &mut Values) -> Outcome<Node> {
    let mut sets = Vec::new();
    for is_string in [false, true] {
        for Parameter { name, value, .. } in
            options.parameters.iter().filter(|one| one.force_string == is_string)
        {
            let mut value = context.substitute(value)?;
            if !(value.starts_with('{') && value.ends_with('}')) {
                value = value.replace("\\,", ",").replace(',', "\\,");
            }
            sets.push((
                if is_string { SetForm::String } else { SetForm::Typed },
                format!("{name}={value}"),
            ));
        }
    }
    for FileParameter { name, path } in &options.file_parameters {
        let path = context.scan.absolute(&locate(context, path)?);
        let source =
            context.scan.files.text(&path, Origin::UNKNOWN).map_err(|error| error.to_string())?;
        sets.push((SetForm::Json, format!("{name}={}", Json::from(source.text.as_str()))));
    }
    if sets.is_empty() {
        return Ok(Node::null(Origin::UNKNOWN));
    }
    let mut own = Values::default();
    for (form, assignment) in sets {
        own.add_set(form, assignment.clone(), Origin::UNKNOWN);
        all.add_set(form, assignment, Origin::UNKNOWN);
    }
    let merged = |values: &Values| {
        values.to_json(context.scan.files).map_err(|error| format!("in its `parameters`, {error}"))
    };
    Ok(json::from_value(&with_lists_of(merged(&own)?, &merged(all)?), Origin::UNKNOWN))
}

/// A parameter can set one item of a list, but a map of values replaces the whole list.
fn with_lists_of(own: Json, all: &Json) -> Json {
    match own {
        Json::Object(fields) => {
            let field = |(key, value): (String, Json)| {
                let value = with_lists_of(value, &all[&key]);
                (key, value)
            };
            fields.into_iter().map(field).collect()
        }
        Json::Array(_) => all.clone(),
        scalar => scalar,
    }
}

pub fn render(
    scan: &Scan,
    dir: &str,
    values: &Values,
    [name, namespace]: [&str; 2],
) -> Result<Vec<Resource>> {
    let files = scan.files;
    let found = files.find(scan.root, or_dot(dir), Origin::UNKNOWN)?;
    let chart = Charts::default().load(files, &found, Origin::UNKNOWN)?;
    let release = Release {
        name: name.into(),
        namespace: namespace.into(),
        pure: true,
        ..Release::default()
    };
    let mut objects = Vec::new();
    for document in chart.render(files, values, &release)?.documents {
        for root in document.roots(&files.sources)? {
            plain::add_objects(&root.without_repeats(), &mut objects)?;
        }
    }
    Ok(objects)
}
