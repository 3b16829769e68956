//! Keeps Secrets with plain data out of the tree, unless the project names them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use memchr::memmem::Finder;

use crate::diagnostic::{Diagnostic, Origin, Result, Rule, Sources, counted, listing};
use crate::engines::argocd::{REVISION, vault};
use crate::engines::flux::placeholder;
use crate::kube::manifest::Resource;
use crate::sensitive;
use crate::store::secrets::are_encrypted_files;
use crate::store::tree::{Environment, File};
use crate::yaml::print::{self, Layout};
use crate::yaml::{At, Node, Text};

const NAMES_SHOWN: usize = 12;
/// The length of `-` and a generator's hash.
const HASH_SUFFIX: usize = 11;

/// An object that carries a Secret has one of these in its printed text.
static MARKS: LazyLock<[Finder; 2]> =
    LazyLock::new(|| ["kind: Secret", "stringData"].map(Finder::new));

/// A Secret with a value that is not encrypted, or another object that holds such data.
#[derive(Clone)]
pub struct Plaintext {
    /// `namespace/name`, with `_default` for no namespace.
    name: String,
    /// The same without a generator's hash, which changes with the data.
    stable_name: String,
    /// The kind of the object that holds it, unless that is the Secret itself.
    kind: Option<Text>,
    origin: Origin,
    /// The unit that would write it. It is `None` for a Secret whose values other objects have read.
    pub unit: Option<Text>,
}

impl Plaintext {
    pub fn of(resource: &Resource) -> Option<Self> {
        Self::among(sensitive::data_of(&resource.root), resource)
    }

    /// Like `of`, with the Secrets inside it. Its printed `text` spares most objects the search.
    pub fn within(resource: &Resource, text: &str) -> Option<Self> {
        Self::of(resource).or_else(|| {
            // A schema describes the fields of a Secret, and may give examples.
            let may_carry_one = resource.kind() != "CustomResourceDefinition"
                && MARKS.iter().any(|mark| mark.find(text.as_bytes()).is_some())
                && !resource.is_secret();
            Self::among(may_carry_one.then(|| sensitive::nested_data(&resource.root))?, resource)
        })
    }

    pub fn of_unit(self, unit: &Text) -> Self {
        Self { unit: Some(unit.clone()), ..self }
    }

    fn among(data: Vec<&Node>, resource: &Resource) -> Option<Self> {
        let is_safe = |value: &Node| {
            let is_blank =
                value.is_void() || (value.as_scalar().is_some() && value.text().is_empty());
            is_blank
                || (!resource.lineage.placeholders.is_empty()
                    && (placeholder::is_whole_value(value.text())
                        || vault::is_whole_value(value.text())))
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
        data.into_iter().any(is_exposed).then(|| {
            let namespace = Some(resource.namespace())
                .filter(|namespace| !namespace.is_empty())
                .unwrap_or("_default");
            let name = format!("{namespace}/{}", resource.name());
            let stable = name
                .get(..name.len().saturating_sub(HASH_SUFFIX))
                .filter(|_| resource.lineage.hashed)
                .unwrap_or(&name);
            let origin = resource.root.origin;
            let kind = (!resource.is_secret()).then(|| resource.kind().into());
            Self { stable_name: stable.to_owned(), name, kind, origin, unit: None }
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

/// Every refused Secret of a run, for one error.
#[derive(Default)]
pub struct Exposed(BTreeMap<String, (Plaintext, Vec<Text>)>);

impl Exposed {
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
            let holder = secret.kind.as_ref().map(|kind| format!("within the {kind} "));
            let (holder, environments) = (holder.unwrap_or_default(), listing(environments, 3));
            error = error.note(format!("{holder}`{}`{place}, in {environments}", secret.name));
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

/// One error for all the placeholders of a run. Those of the Vault plugin are the sources' own.
pub fn refuse_placeholders(environments: &[Environment]) -> Option<Diagnostic> {
    let is_marked = |file: &&File| file.entry.placeholders.iter().any(|name| name != vault::NAME);
    let all = environments.iter().flat_map(|environment| &environment.files).filter(is_marked);
    let names: BTreeSet<_> = all.clone().flat_map(|it| &it.entry.placeholders).collect();
    let origin = all.clone().next()?.origin;
    let way_out = match names.iter().any(|name| *name == REVISION) {
        true => "give the checkout's commit as `argocd.commit`",
        false => {
            "give the values in `flux.standIns`, or leave what reads them to Flux with `flux.keep`"
        }
    };
    let message = format!(
        "{} would hold placeholders for values that only the cluster knows: {}",
        counted(all.count(), "object"),
        listing(names, NAMES_SHOWN)
    );
    let within = environments.iter().filter(|it| it.files.iter().any(|file| is_marked(&file)));
    let within: Vec<_> = within.map(|environment| &environment.index.environment).collect();
    let hint = format!(
        "{way_out}; or, for a tree that is only to be reviewed, put this under `spec:` in the project file"
    );
    let error = Diagnostic::error(origin, message).rule(Rule::PLACEHOLDER_IN_TREE);
    let error = error.within(&within, &[]).hint(hint);
    Some(error.paste("  secrets:\n    allowPlaceholders: true\n".into()))
}
