//! An environment's index, less its objects.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::stage::Stage;
use super::{delivery, settings};
use crate::config::file::MatchMode;
use crate::diagnostic::{Diagnostic, Result, Rule};
use crate::kube::manifest::go_regex;
use crate::store::index::{Index, ManifestEntry, SecretRef};
use crate::store::tree::File;
use crate::yaml::{At, Text};

/// `units` has those of each manifest that has rendered.
pub fn index(
    context: &Context,
    stage: &Stage,
    units: Vec<Vec<At<ManifestEntry>>>,
) -> Result<Index> {
    let (config, sources) = (context.config, &context.files.sources);
    let Stage { environment, scope, manifests } = stage;
    // The pipeline has reported a `delivery` that is wrong.
    let deliveries = delivery::of_stage(config, stage).ok();
    let shared = deliveries.as_ref().and_then(|all| all.shared.record());
    let is_enabled = |at: &usize| !matches!(manifests[*at], Ok(None));
    let entry = |at: usize| {
        let manifest = &config.manifests[at];
        let own_scope = manifests[at].as_ref().ok().and_then(Option::as_ref).unwrap_or(scope);
        let blocks = manifest.levels.iter().filter_map(|level| level.apply.as_ref());
        Ok(ManifestEntry {
            name: manifest.name.value.clone(),
            tags: manifest.tags.clone(),
            depends_on: config
                .needs(at, |at| is_enabled(&at))
                .into_iter()
                .map(|at| config.manifests[at].name.value.clone())
                .collect(),
            parallel: manifest.parallel_group().cloned().unwrap_or_default(),
            apply: settings::apply(blocks, own_scope, sources)?,
            delivery: (deliveries.as_ref().and_then(|all| all.of(&manifest.name).record()))
                .filter(|own| Some(own) != shared.as_ref()),
            tests: settings::tests(&manifest.own().tests, own_scope, sources)?,
            ..ManifestEntry::default()
        })
    };
    let guard = |pattern| {
        scope
            .expand_text(pattern)
            .and_then(|pattern| go_regex(&pattern, pattern.origin).map(|_| pattern.value))
    };
    Ok(Index {
        project: config.name.clone(),
        environment: environment.name.value.clone(),
        context_matches: environment.context_matches.iter().map(guard).collect::<Result<_>>()?,
        context_match_mode: if environment.context_match_mode == Some(MatchMode::And) {
            "and".into()
        } else {
            Text::new()
        },
        apply: settings::apply(
            environment.lineage.iter().filter_map(|declared| declared.spec.apply.as_ref()),
            scope,
            sources,
        )?,
        delivery: shared.clone(),
        is_partial: config.is_unnamed,
        tests: settings::tests(&environment.tests, scope, sources)?,
        manifests: with_units(
            (0..manifests.len()).filter(is_enabled).map(entry).collect::<Result<_>>()?,
            units,
        )?,
        ..Index::default()
    })
}

/// The entries of the declared manifests, with the units of each in its place. In a `dependsOn`, the
/// name of a manifest stands for all its units.
pub fn with_units(
    declared: Vec<ManifestEntry>,
    units: Vec<Vec<At<ManifestEntry>>>,
) -> Result<Vec<ManifestEntry>> {
    let owner = |unit: &ManifestEntry| {
        if unit.part_of.is_empty() { &unit.name } else { &unit.part_of }.clone()
    };
    let mut by_name: FxHashMap<Text, _> =
        units.into_iter().filter_map(|units| Some((owner(units.first()?), units))).collect();
    let mut names: FxHashSet<Text> =
        declared.iter().map(|it| it.name.to_ascii_lowercase()).collect();
    let mut all = Vec::with_capacity(declared.len());
    for entry in declared {
        let Some(units) = by_name.remove(&entry.name) else {
            all.push(entry);
            continue;
        };
        for (at, At { value: unit, origin }) in units.into_iter().enumerate() {
            if !unit.part_of.is_empty() && !names.insert(unit.name.to_ascii_lowercase()) {
                let message = format!("there are two manifests named `{}`", unit.name);
                return Err(Diagnostic::error(origin, message)
                    .hint("rename the other one, or have only one manifest reach this object"));
            }
            all.push(ManifestEntry {
                tags: entry.tags.clone(),
                depends_on: if at == 0 { entry.depends_on.clone() } else { unit.depends_on },
                parallel: entry.parallel.clone(),
                apply: entry.apply.clone().or(unit.apply),
                delivery: entry.delivery.clone().filter(|_| at == 0),
                tests: entry.tests.clone(),
                ..unit
            });
        }
    }
    Ok(all)
}

/// Puts each reference in its manifest's entry, and gives an error for each Secret that is made twice.
pub fn add_secret_refs(
    index: &mut Index,
    generated: Vec<(Text, At<SecretRef>)>,
    files: &[File],
) -> Vec<Diagnostic> {
    let secrets = files.iter().filter(|file| matches!(file.entry.identity(), ["", "Secret", ..]));
    let mut makers: FxHashMap<_, _> = secrets
        .map(|File { entry, origin, .. }| {
            ((entry.namespace.clone(), entry.name.clone()), (entry.manifest.clone(), *origin))
        })
        .collect();
    let (mut errors, mut by_manifest) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
    for (manifest, At { value: secret, origin }) in generated {
        let identity = (secret.namespace.clone(), secret.name.clone());
        if let Some((other, first)) = makers.insert(identity, (manifest.clone(), origin)) {
            let message = format!(
                "`{manifest}` generates {}, which `{other}` has already",
                secret.describe()
            );
            errors.push(
                Diagnostic::error(origin, message)
                    .rule(Rule::DUPLICATE_OBJECT)
                    .related(first, "the other one")
                    .hint("remove one, or give it another name or namespace"),
            );
        }
        by_manifest.entry(manifest).or_default().push(secret);
    }
    for entry in &mut index.manifests {
        entry.secrets = by_manifest.remove(&entry.name).unwrap_or_default();
    }
    errors
}
