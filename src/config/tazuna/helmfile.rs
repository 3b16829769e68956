//! What Tazuna adds to a helmfile: where it is looked for, its vars, and their hints.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{HelmfileOptions, Var, VarSource};
use super::hints;
use crate::config::hints::has_expression;
use crate::config::outside::Outside;
use crate::config::{environments, vars};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule};
use crate::engines::genesis::stores::Stores;
use crate::engines::helm::Document;
use crate::engines::helmfile::{self, Dialect, Preset};
use crate::inputs::Files;
use crate::store::secrets::{op, tfstate};
use crate::yaml::{At, Entry, Node, Text, json};

const FILE_NAMES: [&str; 4] =
    ["helmfile.yaml.gotmpl", "helmfile.yaml", "helmfile.yml.gotmpl", "helmfile.yml"];

pub struct Helmfile {
    pub options: HelmfileOptions,
    pub stores: Arc<Stores>,
    pub outside: Arc<Outside>,
    /// The manifest has a `helm.hooks` of its own.
    pub chooses_hooks: bool,
}

impl Helmfile {
    /// Refuses what is wrong whatever the values are.
    pub fn check(&self, warnings: &mut Vec<Diagnostic>) -> Result<()> {
        if !self.options.kube_version.is_empty() {
            environments::check_version(&self.options.kube_version)?;
        }
        self.options
            .vars
            .iter()
            .try_for_each(|(name, var)| check(name, var, &self.stores, warnings))
    }

    fn value(
        &self,
        name: &str,
        var: &Var,
        files: &Files,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Node> {
        let text = |text: &At<Text>| Node::string(text.value.clone(), text.origin);
        Ok(match (*var.from, var) {
            (VarSource::Env, Var { env: Some(variable), .. }) => {
                Node::string(self.outside.variable(name, variable, warnings)?, variable.origin)
            }
            (VarSource::Op, Var { op: Some(field), .. }) => self.outside.secret(name, field)?,
            (VarSource::Tfstate, Var { tfstate: Some(wanted), .. }) => {
                let address = &wanted.address;
                let state =
                    self.outside.state((files, &self.stores), &wanted.source, address, warnings)?;
                let value = state.present(address).map_err(|error| error.or_at(address.origin))?;
                json::from_value(value, address.origin)
            }
            (_, Var { static_slice: Some(items), .. }) => {
                Node::seq(items.iter().map(text).collect(), items.origin)
            }
            (_, Var { static_map: Some(pairs), .. }) => {
                let entries = pairs.iter().map(|(key, value)| Entry::new(key.clone(), text(value)));
                Node::map(entries.collect(), pairs.origin)
            }
            _ => text(&var.text.clone().unwrap_or_default()),
        })
    }
}

impl Preset for Helmfile {
    fn has_secret_values(&self) -> bool {
        let vars = || self.options.vars.values();
        let addresses = vars().filter_map(|var| Some(&var.tfstate.as_ref()?.address));
        let names = vars().filter_map(|var| var.env.as_ref()).chain(addresses);
        vars().any(|var| *var.from == VarSource::Op)
            || self.outside.has_revealed(names.map(|name| &name.value))
    }

    /// `options` as Tazuna would have them. Their state values, from `--set`, win over the vars.
    fn adjust(
        &self,
        mut options: helmfile::Options,
        files: &Files,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<helmfile::Options> {
        let mut given = Vec::new();
        for (name, var) in &self.options.vars {
            given.push(Entry::new(name.clone(), self.value(name, var, files, warnings)?));
        }
        let given = Node::map(given.into_iter().collect(), Origin::UNKNOWN);
        let given = options.state_values.iter().fold(given, |all, more| vars::merge(&all, more));
        let is_static = |name: &str| {
            self.options.vars.get(name).is_none_or(|var| *var.from == VarSource::Static)
        };
        let values = hints::checked(files, &options.path, &given, &is_static, warnings)?;
        options.state_values = vec![settled(&values)];

        if let Some(file) = find(files, &options.path) {
            (options.path.value, options.looks_for_default) = (file, false);
        }
        if !self.options.all_features {
            options.dialect = Dialect::of_tazuna(files, &options.path, warnings)?;
        }
        options.falls_back_to_default = options.dialect == Dialect::Helmfile;
        let path = |path: &At<Text>| Node::string(path.value.clone(), path.origin);
        options.extra_values = self.options.extra_value_files.iter().map(path).collect();
        options.kube_version = self.options.kube_version.to_string();
        // Tazuna renders a chart as it finds it.
        options.builds_dependencies = false;
        options.helm.include_crds = self.options.include_crds;
        Ok(options)
    }

    fn drop_documents(
        &self,
        documents: &mut Vec<Document>,
        origin: Origin,
        files: &Files,
        warnings: &mut Vec<Diagnostic>,
    ) {
        let drops_hooks = !self.chooses_hooks && !self.options.all_features;
        if drops_hooks && documents.iter().any(Document::is_hook) {
            documents.retain(|document| !document.is_hook());
            warnings.push(
                Diagnostic::warning(Rule::TAZUNA_DROPPED_HOOKS, origin, "this release's hooks are left out")
                    .note("the newer Tazuna does the same, though the older applied them")
                    .hint("set `helm: {hooks: install}` on the manifest to run them, or `helm: {hooks: none}` to accept this"),
            );
        }
        documents.retain(|document| {
            let roots = document.lacks_kind().then(|| document.roots(&files.sources));
            let Some(Ok([root])) =
                roots.map(|roots| <[Node; 1]>::try_from(roots.unwrap_or_default()))
            else {
                return true;
            };
            let warning = Diagnostic::warning(
                Rule::TAZUNA_NO_KIND,
                root.origin,
                "this document has no `kind`, so it is left out",
            );
            warnings.extend(
                (!root.is_void()).then(|| warning.masked_if(true).hint("add `kind`, or remove it")),
            );
            false
        });
    }
}

/// Finds the helmfile, unless `path` is a file or has only what helmfile itself looks for.
fn find(files: &Files, path: &Path) -> Option<PathBuf> {
    let name = FILE_NAMES
        .into_iter()
        .find(|name| !matches!(files.find_if_there(path, name, Origin::UNKNOWN), Ok(None)));
    Some(path.join(name?))
}

/// Makes each placeholder an ordinary string.
fn settled(values: &Node) -> Node {
    let mut values = values.clone();
    for entry in values.as_map_mut().into_iter().flat_map(|map| map.make_mut()) {
        if has_expression(&entry.value) && entry.value.as_scalar().is_some() {
            entry.value = Node::string(entry.value.text(), entry.value.origin);
        }
    }
    values
}

fn check(name: &str, var: &At<Var>, stores: &Stores, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let fields = [
        ("static", VarSource::Static, var.text.as_ref().map(|field| field.origin)),
        ("staticSlice", VarSource::Static, var.static_slice.as_ref().map(|field| field.origin)),
        ("staticMap", VarSource::Static, var.static_map.as_ref().map(|field| field.origin)),
        (
            "env",
            VarSource::Env,
            var.env.as_ref().filter(|name| !name.is_empty()).map(|field| field.origin),
        ),
        ("op", VarSource::Op, var.op.as_ref().map(|field| field.origin)),
        ("tfstate", VarSource::Tfstate, var.tfstate.as_ref().map(|field| field.origin)),
    ];
    let (own, others): (Vec<_>, Vec<_>) =
        fields.into_iter().partition(|(_, source, _)| *source == *var.from);
    if own.iter().filter(|(.., origin)| origin.is_some()).count() != 1 {
        let names = crate::diagnostic::listing(own.iter().map(|(field, ..)| field), own.len());
        let one_of = if own.len() > 1 { "exactly one of " } else { "" };
        return Err(Diagnostic::error(
            var.from.origin,
            format!("the var `{name}` needs {one_of}{names}"),
        )
        .masked_if_credential(name)
        .hint("write it beside `from`, or change `from`"));
    }
    warnings.extend(others.into_iter().filter_map(|(field, _, origin)| {
        let message = format!("`{field}` has no effect, because `from` names another source");
        Some(
            Diagnostic::warning(Rule::TAZUNA_IGNORED_FIELD, origin?, message)
                .masked_if(true)
                .hint("remove it"),
        )
    }));
    match (*var.from, &var.op, &var.tfstate) {
        (VarSource::Op, Some(field), _) => {
            [("vault", &field.vault), ("item", &field.item)].into_iter().try_for_each(
                |(role, name)| op::check_name(role, name).map_err(|error| error.or_at(name.origin)),
            )
        }
        (VarSource::Tfstate, _, Some(wanted)) => {
            stores.state(&wanted.source)?;
            let address = tfstate::Address::parse(&wanted.address);
            address.map(drop).map_err(|error| error.or_at(wanted.address.origin))
        }
        _ => Ok(()),
    }
}
