//! Keeps Secrets with plain data out of the tree, unless the project names them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Project;
use super::stage::Stage;
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, Sources, counted, listing};
use crate::flux::placeholder;
use crate::manifest::Resource;
use crate::secrets::are_encrypted_files;
use crate::sensitive::{self, Subject};
use crate::yaml::print::{self, Layout};
use crate::yaml::{At, Node, Text};

/// The length of `-` and a generator's hash.
const HASH_SUFFIX: usize = 11;

/// A Secret with a value that is not encrypted.
#[derive(Clone)]
pub struct Plaintext {
    /// `namespace/name`, with `_default` for no namespace.
    name: String,
    /// The same without a generator's hash, which changes with the data.
    stable_name: String,
    origin: Origin,
    /// As in its `Lineage`.
    pub part: Option<Text>,
}

impl Plaintext {
    pub fn of(resource: &Resource) -> Option<Self> {
        let is_safe = |value: &Node| {
            let is_blank =
                value.is_void() || (value.as_scalar().is_some() && value.text().is_empty());
            is_blank
                || (!resource.lineage.placeholders.is_empty()
                    && placeholder::is_whole_value(value.text()))
                || (resource.is_encrypted()
                    && value.text().starts_with("ENC[")
                    && value.text().ends_with(']'))
        };
        let is_exposed = |data: &Node| match data.as_map() {
            Some(entries) => {
                let rest = entries.iter().filter(|entry| !is_safe(&entry.value));
                !are_encrypted_files(
                    rest.map(|entry| (entry.key.text.as_str(), entry.value.text())),
                )
            }
            None => !is_safe(data),
        };
        let exposed =
            resource.is_secret() && sensitive::data_of(&resource.root).into_iter().any(is_exposed);
        exposed.then(|| {
            let namespace = Some(resource.namespace())
                .filter(|namespace| !namespace.is_empty())
                .unwrap_or("_default");
            let name = format!("{namespace}/{}", resource.name());
            let stable = name
                .get(..name.len().saturating_sub(HASH_SUFFIX))
                .filter(|_| resource.lineage.hashed)
                .unwrap_or(&name);
            let (origin, part) = (resource.root.origin, resource.lineage.part.clone());
            Self { stable_name: stable.to_owned(), name, origin, part }
        })
    }
}

pub struct Allowlist(GlobSet);

impl Allowlist {
    pub fn new(patterns: &[At<Text>]) -> Result<Self> {
        let invalid = |origin, problem: String| {
            Diagnostic::error(origin, problem).hint(
                "write `namespace/name`, with `*` for any text, and `_default` for no namespace",
            )
        };
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            if pattern.matches('/').count() != 1 {
                return Err(invalid(
                    pattern.origin,
                    format!("`{}` does not name a Secret", pattern.value),
                ));
            }
            set.add(
                GlobBuilder::new(pattern)
                    .build()
                    .map_err(|error| invalid(pattern.origin, error.to_string()))?,
            );
        }
        set.build().map(Self).map_err(|error| invalid(Origin::UNKNOWN, error.to_string()))
    }

    pub fn allows(&self, secret: &Plaintext) -> bool {
        self.0.is_match(&secret.name) || self.0.is_match(&secret.stable_name)
    }
}

impl Project<'_> {
    /// Those of an environment's vars that can be told from ordinary words, longest first.
    pub(super) fn credentials(&self, Stage { scope, manifests, .. }: &Stage) -> Vec<String> {
        let own = manifests.iter().flatten().flatten().filter(|own| own.vars != scope.vars);
        let of_vars =
            own.chain([scope]).flat_map(|it| sensitive::credentials(&it.vars, Subject::Values));
        let all: BTreeSet<String> = of_vars.chain(self.secrets_read()).collect();
        let mut all = Vec::from_iter(all.into_iter().filter(|value| sensitive::is_opaque(value)));
        all.sort_by_key(|value| Reverse(value.len()));
        all
    }
}

/// Every refused Secret of a run, for one error.
#[derive(Default)]
pub struct Refusals(BTreeMap<String, (Plaintext, Vec<Text>)>);

impl Refusals {
    pub fn add(&mut self, secret: &Plaintext, environment: &Text) {
        let (_, environments) =
            self.0.entry(secret.name.clone()).or_insert_with(|| (secret.clone(), Vec::new()));
        environments
            .extend((environments.last() != Some(environment)).then(|| environment.clone()));
    }

    /// `allowed` are the patterns that the project has already, so that the lines replace its own.
    pub fn into_error(self, allowed: &[At<Text>], sources: &Sources) -> Option<Diagnostic> {
        let (first, _) = self.0.values().next()?;
        let mut error = Diagnostic::error(
            first.origin,
            format!("{} would be written with plain data", counted(self.0.len(), "Secret")),
        )
        .rule(Rule::PLAINTEXT_SECRET)
        .masked_if(true);
        for (secret, environments) in self.0.values() {
            let place =
                sources.locate(secret.origin).map(|at| format!(" from {at}")).unwrap_or_default();
            error =
                error.note(format!("`{}`{place}, in {}", secret.name, listing(environments, 3)));
        }
        let new: BTreeSet<String> =
            self.0.values().map(|(secret, _)| globset::escape(&secret.stable_name)).collect();
        let patterns =
            allowed.iter().map(|pattern| pattern.as_str()).chain(new.iter().map(String::as_str));
        let list = print::to_string(
            &Node::seq(
                patterns.map(|pattern| Node::string(pattern, Origin::UNKNOWN)).collect(),
                Origin::UNKNOWN,
            ),
            Layout::Review,
        );
        let lines: String = list.lines().flat_map(|line| ["      ", line, "\n"]).collect();
        let hint = "encrypt them with SOPS; or, if their values may be seen in git, \
                    put this under `spec:` in the project file";
        Some(error.hint(hint).paste(format!("  secrets:\n    allowPlaintext:\n{lines}")))
    }
}
