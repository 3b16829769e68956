//! A kustomize source, as a manifest of type `kustomize`.
//!
//! Argo CD edits the kustomization, and an overlay is laid over it. So an option that would replace
//! one of the file's own fields needs care.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::helm::CLUSTER_NOTE;
use super::source::{Context, Converted, HOME};
use super::{Outcome, flag, given, list};
use crate::diagnostic::Origin;
use crate::edit::init::project_file::{map, text};
use crate::edit::init::scan::{join, listed};
use crate::engines::kustomize::{FILE_NAMES, Finish, Kustomizations};
use crate::engines::template::is_template;
use crate::yaml::print::{self, Layout};
use crate::yaml::{Node, Tag};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    name_prefix: String,
    name_suffix: String,
    namespace: String,
    images: Vec<String>,
    replicas: Vec<Replicas>,
    common_labels: BTreeMap<String, String>,
    label_without_selector: bool,
    label_include_templates: bool,
    common_annotations: BTreeMap<String, String>,
    common_annotations_envsubst: bool,
    patches: Vec<Node>,
    components: Vec<String>,
    ignore_missing_components: bool,
    kube_version: String,
    api_versions: Vec<String>,
    version: String,
    #[serde(rename = "forceCommonLabels")]
    _force_labels: bool,
    #[serde(rename = "forceCommonAnnotations")]
    _force_annotations: bool,
}

#[derive(Deserialize)]
struct Replicas {
    name: String,
    /// A number, or one in quotes.
    count: String,
}

pub fn convert(context: &Context, options: &Options) -> Outcome<Converted> {
    let scan = context.scan;
    let file = match context.dir {
        Some(dir) => {
            let mut names = FILE_NAMES.iter().map(|name| join(dir, name));
            let path = names.find(|path| scan.is_file(path));
            scan.parse(scan.text(&path.ok_or("its directory has no kustomization")?))
        }
        None => map([]),
    };
    let mut converted = Converted { kind: "kustomize", ..Converted::default() };

    let affix = |field: &str, wanted: &str| match file.text_of(field) {
        own if own == wanted || wanted.is_empty() => Ok(text("")),
        "" => Ok(text(wanted)),
        _ => Err(format!("its `{field}` replaces the kustomization's; move it into that file")),
    };
    let mut components = Vec::new();
    for component in &options.components {
        match context.resolve(component) {
            Some(found)
                if listed(&file, "components")
                    .iter()
                    .any(|own| context.resolve(own.text()).as_ref() == Some(&found)) => {}
            Some(found) => components.push(found),
            None if options.ignore_missing_components && context.dir.is_some() => {}
            None => return Err("one of its `components` is not in this directory".into()),
        }
    }
    converted.used.clone_from(&components);
    let mut patches = &options.patches[..];
    if let Some(component) = component(context, options, &mut converted.notes)? {
        let component = print::to_string(&component, Layout::Unsorted);
        converted.files.push(("kustomization.yaml", component));
        components.push(HOME.into());
        patches = &[];
    }
    let patches = patches.iter().map(|entry| patch(context, entry));
    let images = options.images.iter().map(|image| self::image(&context.substitute(image)?, &file));
    let overlay = given([
        ("components", list(components.iter().map(text))),
        ("patches", list(patches.collect::<Outcome<Vec<_>>>()?)),
        ("targetNamespace", text(&options.namespace)),
        ("namePrefix", affix("namePrefix", &options.name_prefix)?),
        ("nameSuffix", affix("nameSuffix", &options.name_suffix)?),
        ("images", list(images.collect::<Outcome<Vec<_>>>()?)),
    ]);
    converted.fields.push(("path", text(context.path)));
    converted.fields.extend(context.default_namespace());
    converted.fields.extend((!overlay.is_void()).then_some(("overlay", overlay)));
    if !listed(&file, "helmCharts").is_empty() {
        converted.fields.push(("helm", map([("lookup", text("absent"))])));
    }

    if !options.kube_version.is_empty() || !options.api_versions.is_empty() {
        converted.notes.push(CLUSTER_NOTE.into());
    }
    if !options.version.is_empty() {
        converted
            .notes
            .push(format!("it is built as by kustomize {}", crate::engines::kustomize::VERSION));
    }
    let renames = [
        "namespace",
        "namePrefix",
        "nameSuffix",
        "labels",
        "commonLabels",
        "images",
        "replacements",
    ];
    if !(options.patches.is_empty() && converted.used.is_empty())
        && renames.iter().any(|field| file.get(field).is_some())
    {
        converted.notes.push(
            "its patches and components now run after the kustomization's other fields".into(),
        );
    }
    let Some(root) = context.dir.map(|dir| scan.absolute(dir)) else {
        if !(options.name_prefix.is_empty()
            && options.name_suffix.is_empty()
            && options.images.is_empty())
        {
            converted
                .notes
                .push("its affixes and images now add to the kustomization's own".into());
        }
        return Ok(converted);
    };
    let options = crate::engines::kustomize::Options { strict: true, ..Default::default() };
    let engine = Kustomizations::load(scan.files, options, std::slice::from_ref(&root));
    let built = engine.build(&root, Origin::UNKNOWN, Finish::default());
    converted.objects = built.map(|built| built.resources).unwrap_or_default();
    Ok(converted)
}

/// A Component for what an overlay cannot do: it sets no replicas, selectors or pod templates, and
/// its patches are templates. The Component then takes the patches, which must come first.
fn component(
    context: &Context,
    options: &Options,
    notes: &mut Vec<String>,
) -> Outcome<Option<Node>> {
    if options.common_labels.is_empty()
        && options.common_annotations.is_empty()
        && options.replicas.is_empty()
        && !options.patches.iter().any(|entry| is_template(entry.text_of("patch")))
    {
        return Ok(None);
    }
    let mut patches = options.patches.clone();
    for entry in &mut patches {
        // A Component reads no file outside its directory.
        if let (Some(path), Some(fields)) = (patch_file(context, entry)?, entry.as_map_mut()) {
            fields.remove("path");
            fields.insert("patch", text(context.scan.text(&path)));
            notes.push(format!("the patch `{path}` is copied into its Component"));
        }
    }
    let pairs = |pairs: &BTreeMap<String, String>, substitutes: bool| -> Outcome<Node> {
        let value = |value: &String| {
            if substitutes { context.substitute(value) } else { Ok(value.clone()) }
        };
        let pairs = pairs.iter().map(|(key, given)| Ok((key.as_str(), text(value(given)?))));
        Ok(map(pairs.collect::<Outcome<Vec<_>>>()?))
    };
    let labels = map([
        ("pairs", pairs(&options.common_labels, true)?),
        ("includeSelectors", flag(!options.label_without_selector)),
        ("includeTemplates", flag(options.label_include_templates)),
    ]);
    let replicas = |Replicas { name, count }: &Replicas| {
        let count: u32 = count.parse().map_err(|_| "a count of its `replicas` is not a number")?;
        let count = Node::plain(count.to_string(), Tag::Int, Origin::UNKNOWN);
        Ok(map([("name", text(name)), ("count", count)]))
    };
    Ok(Some(given([
        ("apiVersion", text("kustomize.config.k8s.io/v1alpha1")),
        ("kind", text("Component")),
        ("patches", list(patches)),
        ("labels", list((!options.common_labels.is_empty()).then_some(labels))),
        (
            "commonAnnotations",
            pairs(&options.common_annotations, options.common_annotations_envsubst)?,
        ),
        ("replicas", list(options.replicas.iter().map(replicas).collect::<Outcome<Vec<_>>>()?)),
    ])))
}

fn patch_file(context: &Context, entry: &Node) -> Outcome<Option<String>> {
    let path = Some(entry.text_of("path")).filter(|path| !path.is_empty());
    let find =
        |path| context.resolve(path).ok_or(format!("its patch `{path}` is not in this directory"));
    path.map(find).transpose()
}

fn patch(context: &Context, entry: &Node) -> Outcome<Node> {
    let own = |field: &str| entry.get(field).cloned().unwrap_or_else(|| text(""));
    let (body, path) = (own("patch"), text(patch_file(context, entry)?.unwrap_or_default()));
    // kustomize lets a target match nothing.
    let optional = entry.get("target").map_or_else(|| text(""), |_| flag(true));
    let fields =
        [("target", own("target")), ("patch", body), ("path", path), ("options", own("options"))];
    Ok(given(fields.into_iter().chain([("optional", optional)])))
}

/// `[NAME=]NEW_NAME[:TAG][@DIGEST]`, which replaces the kustomization's own rule for that name.
fn image(argument: &str, file: &Node) -> Outcome<Node> {
    let (name, wanted) =
        argument.split_once('=').map_or((None, argument), |(name, new)| (Some(name), new));
    let (wanted, digest) = wanted.split_once('@').unwrap_or((wanted, ""));
    let (new_name, tag) =
        wanted.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((wanted, ""));
    let name = name.unwrap_or(new_name);
    let own = listed(file, "images").iter().find(|rule| rule.text_of("name") == name);
    let own = |field: &str| own.map_or("", |rule| rule.text_of(field));
    let built_name = Some(own("newName")).filter(|name| !name.is_empty()).unwrap_or(name);
    let new_name = if new_name == "*" { built_name } else { new_name };
    let keeps_version = [tag, digest].contains(&"*");
    let [tag, digest] = [(tag, "newTag"), (digest, "digest")]
        .map(|(part, field)| if part == "*" { own(field) } else { part });
    if !keeps_version
        && tag.is_empty()
        && digest.is_empty()
        && !(own("newTag").is_empty() && own("digest").is_empty())
    {
        return Err(format!("it undoes the kustomization's tag for `{name}`; change that file"));
    }
    Ok(given([
        ("name", text(built_name)),
        (
            "newName",
            text(if new_name == built_name && !(tag.is_empty() && digest.is_empty()) {
                ""
            } else {
                new_name
            }),
        ),
        ("newTag", text(tag)),
        ("digest", text(digest)),
        ("optional", flag(true)),
    ]))
}
