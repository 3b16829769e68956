//! Turns the index's references into Secrets.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::BoxFuture;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::envfile::EnvFile;
use super::op::Item;
use super::tfstate::State;
use super::{Revealed, error};
use crate::diagnostic::{Origin, Result};
use crate::inputs::{Disk, Files};
use crate::store::index::{ProviderKind, SecretRef, ValueRef};
use crate::yaml::Text;

/// A place where values are kept. Each reads an item or a file once, however often it is asked.
trait Provider: Send {
    fn value<'a>(&'a mut self, wanted: &'a ValueRef) -> BoxFuture<'a, Result<String>>;
}

/// The providers of one run. The next run makes its own, and so sees values that have changed.
pub struct Providers {
    op: OnePassword,
    envfile: FromFiles<EnvFile>,
    tfstate: FromFiles<State>,
}

impl Providers {
    /// Relative paths start at `dir`. Files are read from its project, and from the `allowed` paths.
    pub fn new(dir: &Path, allowed: &[PathBuf]) -> Self {
        let place = &Place { dir: dir.to_owned(), allowed: allowed.to_vec() };
        Self {
            op: OnePassword::default(),
            envfile: FromFiles::new(place, EnvFile::parse, EnvFile::text),
            tfstate: FromFiles::new(place, State::parse, State::text),
        }
    }

    /// The values are in `data`, because a server would keep a key that `stringData` has lost.
    pub async fn secret(&mut self, reference: &SecretRef) -> Result<Revealed> {
        let known = blank(reference);
        let mut object = known.clone();
        for (key, wanted) in &reference.keys {
            let provider: &mut dyn Provider = match wanted.provider {
                ProviderKind::Op => &mut self.op,
                ProviderKind::Envfile => &mut self.envfile,
                ProviderKind::Tfstate => &mut self.tfstate,
            };
            let value = provider.value(wanted).await.map_err(|error| {
                error.note(format!("for the key `{key}` of {}", reference.describe()))
            })?;
            object["data"][key.as_str()] = BASE64_STANDARD.encode(value).into();
        }
        Ok(Revealed::beyond(&known, object))
    }
}

/// The Secret without its data, for commands that only need to find it.
pub fn blank(reference: &SecretRef) -> Value {
    let SecretRef { name, namespace, kind, labels, annotations, .. } = reference;
    let mut metadata = json!({"name": name, "namespace": namespace});
    for (field, entries) in [("labels", labels), ("annotations", annotations)] {
        if !entries.is_empty() {
            metadata[field] = json!(entries);
        }
    }
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": kind})
}

#[derive(Default)]
struct OnePassword(FxHashMap<(Text, Text), Result<Item>>);

impl Provider for OnePassword {
    fn value<'a>(&'a mut self, wanted: &'a ValueRef) -> BoxFuture<'a, Result<String>> {
        Box::pin(async move {
            let key = (wanted.vault.clone(), wanted.item.clone());
            if !self.0.contains_key(&key) {
                self.0.insert(key.clone(), Item::get(&wanted.vault, &wanted.item).await);
            }
            let item = self.0[&key].as_ref().map_err(Clone::clone)?;
            Ok(item.last(&wanted.field, wanted.by_label)?.to_owned())
        })
    }
}

type Parse<T> = fn(name: &str, text: &str) -> Result<T>;
type Find<T> = fn(&T, field: &str) -> Result<String>;

struct FromFiles<T> {
    place: Place,
    parse: Parse<T>,
    find: Find<T>,
    read: FxHashMap<Text, Result<T>>,
}

impl<T> FromFiles<T> {
    fn new(place: &Place, parse: Parse<T>, find: Find<T>) -> Self {
        Self { place: place.clone(), parse, find, read: FxHashMap::default() }
    }
}

impl<T: Send> Provider for FromFiles<T> {
    fn value<'a>(&'a mut self, wanted: &'a ValueRef) -> BoxFuture<'a, Result<String>> {
        let read = || (self.parse)(&wanted.path, &self.place.text(&wanted.path)?);
        let file = self.read.entry(wanted.path.clone()).or_insert_with(read);
        let value =
            file.as_ref().map_err(Clone::clone).and_then(|file| (self.find)(file, &wanted.field));
        Box::pin(std::future::ready(value))
    }
}

/// Where files of values may be. Their paths are the index's, so they are confined as a project's are.
#[derive(Clone)]
struct Place {
    dir: PathBuf,
    allowed: Vec<PathBuf>,
}

impl Place {
    fn text(&self, path: &str) -> Result<String> {
        let failure = |cause: std::io::Error| {
            error(format!("cannot read `{path}`: {cause}"))
                .hint("run this in the project's directory, or name that with `--secrets-dir`")
        };
        let dir = self.dir.canonicalize().map_err(failure)?;
        // A container starts there, with its ServiceAccount's token in reach.
        if dir.parent().is_none() {
            return Err(failure(std::io::Error::other("the top of the file system is no project")));
        }
        let files = Files::new(Disk, std::env::current_dir().map_err(failure)?);
        let files = files.allowing(&self.allowed).confined_to(&dir);
        files.find_if_there(&dir, path, Origin::UNKNOWN)?;
        let found = files.try_find(&dir, Path::new(path)).map_err(failure)?;
        super::text_of(path, &files.bytes(&found.path, Origin::UNKNOWN)?)
    }
}
