//! A kustomize source. Its options edit the kustomization file, as `kustomize edit` does.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::context::Source;
use super::helm::for_cluster;
use crate::diagnostic::{Diagnostic, Origin, Result, Rule};
use crate::engines::argocd::config::BuildOptions;
use crate::engines::argocd::spec::{KustomizeOptions, Pairs, Replicas, given};
use crate::engines::kustomize::{self, BuildCache, Edited, LoadRestrictor, Options};
use crate::inputs::Files;
use crate::kube::manifest::Resource;
use crate::yaml::{At, Entry, Kind, Map, Node, Tag, Text};

pub fn render(
    source: &Source,
    options: &KustomizeOptions,
    allowed: BuildOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Resource>> {
    warnings.extend(given(&options.version).map(|version| {
        let message = format!("this is built as by kustomize {}", kustomize::VERSION);
        Diagnostic::warning(Rule::DROPPED_ARGOCD_SETTING, version.origin, message)
            .hint("if the version matters, leave this Application to Argo CD with `argocd.keep`")
    }));
    let shared = source.renderer.shared;
    let with =
        |allowed| build(source, (shared.files, shared.build_cache(allowed)), options, allowed);
    with(allowed).map_err(|error| {
        match allowed != BuildOptions::ALL && with(BuildOptions::ALL).is_ok() {
            true => {
                error.note("Argo CD takes that flag from `kustomize.buildOptions` in `argocd-cm`")
            }
            false => error,
        }
    })
}

pub fn build(
    source: &Source,
    (files, build_cache): (&Files, &BuildCache),
    options: &KustomizeOptions,
    allowed: BuildOptions,
) -> Result<Vec<Resource>> {
    let Source { renderer, dir, .. } = source;
    let target = || for_cluster(renderer.target, &options.kube_version, &options.api_versions);
    let restrictor =
        if allowed.loads_any_file { LoadRestrictor::None } else { LoadRestrictor::RootOnly };
    let root = Edited {
        dir,
        options: Options {
            restrictor,
            strict: false,
            recording: renderer.shared.recording.clone(),
        },
        charts: allowed.has_helm.then(|| Arc::new(target())),
    };
    root.build(files, build_cache, |file| edit(file, options, source))
}

/// The order is that of Argo CD's commands.
fn edit(file: &mut Map, options: &KustomizeOptions, source: &Source) -> Result<()> {
    let expand = |text: &At<Text>| source.environment.expand(text);
    let replaced = [
        ("namePrefix", &options.name_prefix),
        ("nameSuffix", &options.name_suffix),
        ("namespace", &options.namespace),
    ];
    for (field, value) in replaced.into_iter().filter(|(_, value)| !value.is_empty()) {
        file.insert(field, text(value));
    }
    set_images(file, options.images.iter().map(expand))?;
    options.replicas.iter().try_for_each(|replicas| set_replicas(file, replicas))?;

    let expanded =
        |pairs: &Pairs| pairs.iter().map(|(key, it)| (key.clone(), expand(it))).collect();
    add_labels(file, &expanded(&options.common_labels), options)?;
    let annotations = match options.common_annotations_envsubst {
        true => &expanded(&options.common_annotations),
        false => &options.common_annotations,
    };
    let forces = (options.force_common_annotations, "forceCommonAnnotations");
    add_pairs(file, "commonAnnotations", annotations, forces)?;

    options.patches.iter().for_each(|patch| append(file, "patches", patch.clone()));
    for component in &options.components {
        let (files, origin) = (source.renderer.files(), component.origin);
        let is_listed = listed(file, "components").iter().any(|own| own.text() == **component);
        let is_dropped = options.ignore_missing_components
            && files.find_if_there(&source.dir, component.as_str(), origin)?.is_none();
        if !is_listed && !is_dropped {
            append(file, "components", text(component));
        }
    }
    Ok(())
}

fn text(text: &At<Text>) -> Node {
    Node::string(text.value.clone(), text.origin)
}

fn map<const N: usize>(fields: [(&str, Node); N], origin: Origin) -> Node {
    Node::map(fields.into_iter().map(|(key, value)| Entry::new(key, value)).collect(), origin)
}

fn listed<'a>(file: &'a Map, field: &str) -> &'a [Node] {
    file.get(field).map_or(&[], Node::items)
}

/// The collection under `field`. One of another kind stays, for the build to refuse.
fn collection<'a>(file: &'a mut Map, field: &str, kind: Kind, origin: Origin) -> &'a mut Node {
    let slot = file.get_or_insert_with(field, || Node::null(origin));
    if slot.is_null() {
        *slot = Node::empty(kind, origin);
    }
    slot
}

fn append(file: &mut Map, field: &str, item: Node) {
    if let Some(items) = collection(file, field, Kind::Seq, item.origin).as_seq_mut() {
        items.push(item);
    }
}

/// Each takes the place of the whole entry of its name, and the entries end up sorted.
fn set_images(file: &mut Map, arguments: impl Iterator<Item = At<Text>>) -> Result<()> {
    let name = |entry: &Node| Text::from(entry.text_of("name"));
    let entries = listed(file, "images").iter().chain(listed(file, "imageTags"));
    let own: BTreeMap<Text, Node> =
        entries.rev().map(|entry| (name(entry), entry.clone())).collect();
    let (mut all, mut origin) = (own.clone(), None);
    for argument in arguments {
        let entry = image(&argument, &own)?;
        all.insert(name(&entry), entry);
        origin = Some(argument.origin);
    }
    if let Some(origin) = origin {
        file.remove("imageTags");
        file.insert("images", Node::seq(all.into_values().collect(), origin));
    }
    Ok(())
}

/// Reads `[NAME=]NEW_NAME[:TAG][@DIGEST]`, in which `*` keeps what the file has.
fn image(argument: &At<Text>, own: &BTreeMap<Text, Node>) -> Result<Node> {
    let (name, new) =
        argument.split_once('=').map_or((None, argument.as_str()), |(name, new)| (Some(name), new));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (new, tag) =
        new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((new, ""));
    if name.is_none() && tag.is_empty() && digest.is_empty() {
        return Err(Diagnostic::error(argument.origin, "this image changes nothing")
            .hint("write `NAME:TAG`, `NAME@DIGEST` or `NAME=NEW_NAME[:TAG]`"));
    }
    let (name, new) = name.map_or((new, ""), |name| (name, new));
    let entry = |(field, value): (&str, &str)| {
        let value = match value {
            "" => None,
            "*" => own.get(name)?.get(field).cloned(),
            _ => Some(Node::string(value, argument.origin)),
        };
        Some(Entry::new(field, value?))
    };
    let fields = [("name", name), ("newName", new), ("newTag", tag), ("digest", digest)];
    Ok(Node::map(fields.into_iter().filter_map(entry).collect(), argument.origin))
}

fn set_replicas(file: &mut Map, Replicas { name, count }: &Replicas) -> Result<()> {
    let number: u32 = count.text().parse().map_err(|_| {
        Diagnostic::error(count.origin, "this is not a count of replicas").hint("write digits")
    })?;
    let count = Node::plain(number.to_string(), Tag::Int, count.origin);
    if let Some(all) = file.get_mut("replicas").and_then(Node::as_seq_mut) {
        all.retain(|own| own.text_of("name") != **name);
    }
    append(file, "replicas", map([("name", text(name)), ("count", count)], name.origin));
    Ok(())
}

fn add_labels(file: &mut Map, labels: &Pairs, options: &KustomizeOptions) -> Result<()> {
    let Some(origin) = labels.values().next().map(|first| first.origin) else { return Ok(()) };
    let (forces, templates) =
        ((options.force_common_labels, "forceCommonLabels"), &options.label_include_templates);
    if !options.label_without_selector && templates.value {
        let message = "`labelIncludeTemplates` needs `labelWithoutSelector`";
        return Err(Diagnostic::error(templates.origin, message).hint("set both, or neither"));
    }
    if !options.label_without_selector {
        return add_pairs(file, "commonLabels", labels, forces);
    }
    let is_alike = |entry: &Node| {
        entry.text_of("includeSelectors") != "true"
            && (entry.text_of("includeTemplates") == "true") == templates.value
    };
    if !listed(file, "labels").iter().any(is_alike) {
        let flag = Node::bool(templates.value, origin);
        append(file, "labels", map([("includeTemplates", flag)], origin));
    }
    let entries = file.get_mut("labels").and_then(Node::as_seq_mut);
    let entry = entries.and_then(|all| all.make_mut().iter_mut().find(|entry| is_alike(entry)));
    entry.and_then(Node::as_map_mut).map_or(Ok(()), |it| add_pairs(it, "pairs", labels, forces))
}

/// `forces` says whether a key may be there already, and names the option for that.
fn add_pairs(holder: &mut Map, field: &str, pairs: &Pairs, forces: (bool, &str)) -> Result<()> {
    for (key, value) in pairs {
        let Some(all) = collection(holder, field, Kind::Map, value.origin).as_map_mut() else {
            continue;
        };
        if let Some(own) = all.get(key).filter(|_| !forces.0) {
            let message = format!("the kustomization sets `{key}` already");
            return Err(Diagnostic::error(value.origin, message)
                .related(own.origin, "here")
                .hint(format!("remove one of them, or set `{}: true`", forces.1)));
        }
        // `kustomize edit` takes off one pair of double quotes.
        let bare = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        all.insert(key, Node::string(bare.unwrap_or(value.as_str()), value.origin));
    }
    Ok(())
}
