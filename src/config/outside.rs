//! What a project can reach besides its files: environment variables, Terraform's state and
//! 1Password. Only a `tazuna.yaml` asks for them. Each secret is remembered, so that it can be masked.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Origin, Result, Rule};
use crate::engines::genesis::stores::Stores;
use crate::inputs::{Files, Memo};
use crate::sensitive::{Subject, credentials, holds_credential};
use crate::store::registry::block_on;
use crate::store::secrets::{self, Redactor, op, tfstate};
use crate::yaml::{At, Node, Tag, Text};

/// A valid name, label and base64 text, so that it passes most checks.
const PLACEHOLDER: &str = "standin0";
/// For a variable whose own name says nothing, a shorter value is taken for a setting.
const SHORTEST_CREDENTIAL: usize = 6;

/// What becomes of a var that comes from 1Password.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum SecretVars {
    #[default]
    Refuse,
    /// It gets a placeholder, in the commands that keep no object.
    Placeholder,
    /// It gets its value, and any Secret may be plain, since the render only goes to a pipe.
    Resolve,
}

#[derive(Clone, Deserialize)]
pub struct OpField {
    pub key: OpKey,
    pub vault: At<Text>,
    pub item: At<Text>,
    pub field: At<Text>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OpKey {
    Id,
    Label,
}

type StateFile = (PathBuf, Vec<u8>);

#[derive(Default)]
pub struct Outside {
    /// The project's directory.
    dir: PathBuf,
    secret_vars: SecretVars,
    variables: Mutex<BTreeSet<Text>>,
    /// The variables and the addresses whose secret values have been read.
    sensitive: Mutex<BTreeSet<Text>>,
    /// The project file's own template has read such a value, which may be in any var.
    is_in_project_file: AtomicBool,
    /// States are kept by path and content: each job reads the file, so that a watch knows who depends on it.
    states: Memo<StateFile, Result<Arc<tfstate::State>>>,
    /// Locked while `op` runs, so that it asks to be unlocked only once.
    items: Mutex<FxHashMap<(Text, Text), Result<op::Item>>>,
    redactor: Mutex<Redactor>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn of_state(error: Diagnostic, origin: Origin) -> Diagnostic {
    error.or_at(origin).rule(Rule::TERRAFORM_STATE)
}

impl Outside {
    pub fn new(dir: &Path, secret_vars: SecretVars) -> Self {
        Self { dir: dir.to_owned(), secret_vars, ..Self::default() }
    }

    /// The value of the environment variable `name`, for the var `var`.
    pub fn variable(
        &self,
        var: &str,
        name: &At<Text>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Text> {
        let value = std::env::var(name.as_str()).map_err(|cause| {
            let (problem, hint) = match cause {
                std::env::VarError::NotPresent => ("is not set", "set it; it may be empty"),
                std::env::VarError::NotUnicode(_) => ("is not UTF-8", "encode it as base64"),
            };
            let message = format!("the environment variable `{}` {problem}", name.value);
            Diagnostic::error(name.origin, message).rule(Rule::UNSET_VARIABLE).hint(hint)
        })?;
        lock(&self.variables).insert(name.value.clone());
        let is_long = value.len() >= SHORTEST_CREDENTIAL;
        // The shell keeps its directory in `PWD`.
        let own =
            if name.value == "PWD" && Path::new(&value).is_absolute() { "" } else { name.as_str() };
        if holds_credential(own, &value) || (is_long && holds_credential(var, &value)) {
            lock(&self.redactor).add_with_words(&value);
            warnings.extend(self.refusal(name, "looks like a credential"));
        }
        Ok(value.into())
    }

    /// Refuses to write the value of `name`, except in a build with secrets, which stores nothing.
    fn refusal(&self, name: &At<Text>, reason: &str) -> Option<Diagnostic> {
        lock(&self.sensitive).insert(name.value.clone());
        if self.is_resolving() {
            return None;
        }
        let message = format!("`{}` {reason}, and would be written to the tree", name.value);
        let hint = "put it in a Secret with a `genesissecret` manifest; or run \
                    `drench build --with-secrets | drench-apply apply -`";
        Some(Diagnostic::warning(Rule::SENSITIVE_VAR, name.origin, message).hint(hint))
    }

    /// Whether a build with secrets may have put one into a var that reads these `names`.
    pub fn has_revealed<'n>(&self, mut names: impl Iterator<Item = &'n Text>) -> bool {
        let is_sensitive = |name: &Text| lock(&self.sensitive).contains(name);
        self.is_resolving() && (self.is_in_project_file.load(Relaxed) || names.any(is_sensitive))
    }

    /// All that has been read so far was read by the project file's own template.
    pub fn end_project_file(&self) {
        self.is_in_project_file.store(!lock(&self.sensitive).is_empty(), Relaxed);
    }

    fn is_resolving(&self) -> bool {
        self.secret_vars == SecretVars::Resolve
    }

    /// The names of the environment variables that have been read, sorted.
    pub fn variables_read(&self) -> Vec<Text> {
        lock(&self.variables).iter().cloned().collect()
    }

    /// The state called `source`, from which `address` is about to be read.
    pub fn state(
        &self,
        (files, stores): (&Files, &Stores),
        source: &At<Text>,
        address: &At<Text>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Arc<tfstate::State>> {
        let path = stores.state(source)?;
        let found = files.find(&self.dir, path.as_str(), path.origin)?.path;
        let name = files.display(&found);
        let bytes = files.bytes(&found, path.origin)?;
        let file = (found, bytes);
        let read = || {
            let text = secrets::text_of(&name, &file.1)?;
            tfstate::State::parse(&name, &text).map(Arc::new)
        };
        let state =
            self.states.get_or_make(&file, read).map_err(|error| of_state(error, path.origin))?;
        let value = state.value(address).map_err(|error| of_state(error, address.origin))?;
        if state.is_sensitive(address) {
            lock(&self.redactor).add_all(value);
            warnings.extend(self.refusal(address, "is sensitive"));
        } else if !credentials(value, Subject::Named(address)).is_empty() {
            lock(&self.redactor).add_all(value);
            warnings.extend(self.refusal(address, "looks like a credential"));
        }
        Ok(state)
    }

    pub fn secret(&self, var: &str, wanted: &At<OpField>) -> Result<Node> {
        match self.secret_vars {
            SecretVars::Refuse => Err(Diagnostic::error(
                wanted.origin,
                format!("the var `{var}` comes from 1Password, so it is never written or shown"),
            )
            .rule(Rule::UNRESOLVED_SECRET)
            .hint("run `drench build --with-secrets | drench-apply apply -`; or leave this manifest out with `-m` or `--tags`; or move the value to a `genesissecret` manifest")),
            // Hints take an open value for one that is not known yet.
            SecretVars::Placeholder => Ok(Node::plain(PLACEHOLDER, Tag::Open, wanted.origin)),
            SecretVars::Resolve => {
                let OpField { key, vault, item, field } = &wanted.value;
                let mut items = lock(&self.items);
                let get = || block_on(op::Item::get(vault, item));
                let item = items.entry((vault.value.clone(), item.value.clone())).or_insert_with(get);
                let item = item.as_ref().map_err(|error| error.clone().or_at(wanted.origin))?;
                let value = item.first(field, *key == OpKey::Label);
                let value = value.map_err(|error| error.or_at(field.origin))?;
                lock(&self.redactor).add_with_words(value);
                Ok(Node::string(value, wanted.origin))
            }
        }
    }

    /// The secret values that have been read, in each of their spellings.
    pub fn secrets_read(&self) -> Vec<String> {
        lock(&self.redactor).spellings().cloned().collect()
    }

    /// A template can put a value into any message, as with `fail`.
    pub fn redact(&self, diagnostic: Diagnostic) -> Diagnostic {
        let redactor = lock(&self.redactor);
        diagnostic.reworded(|text| redactor.redact(text))
    }
}
