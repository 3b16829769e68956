//! `spec.providers` and `spec.tfstates`: where secret values and Terraform's outputs are kept.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Origin, Result, choices};
use crate::store::index::ProviderKind;
use crate::yaml::{At, Node, Text};

/// The one provider that needs no declaration.
pub const ONE_PASSWORD: &str = "default-op";

/// A place where `drench-apply` finds the values of a `genesissecret` manifest.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct ProviderSpec {
    /// What a GenesisSecret calls it. 1Password is built in, as `default-op`.
    name: At<Text>,
    /// `envfile` or `tfstate`. The block of that name has the details.
    #[serde(rename = "type")]
    kind: At<Text>,
    /// Settings for `type: envfile`.
    envfile: Option<At<FileSpec>>,
    /// Settings for `type: tfstate`.
    tfstate: Option<At<SourceSpec>>,
    #[schemars(skip)]
    onepassword: Option<Node>,
}

/// A file that is read when it is needed.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct FileSpec {
    /// Its path: absolute, or from the project's directory.
    path: At<Text>,
}

/// One of the project's Terraform states.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct SourceSpec {
    /// Its name in `spec.tfstates`.
    source: At<Text>,
}

/// A Terraform state.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct StateSpec {
    /// What providers call it.
    name: At<Text>,
    /// Where it is kept.
    backend: At<Backend>,
}

/// Where a Terraform state is kept.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Backend {
    /// Only `local` is supported.
    #[serde(rename = "type")]
    kind: At<Text>,
    /// Settings for `type: local`.
    local: Option<At<FileSpec>>,
    #[schemars(skip)]
    s3: Option<Node>,
}

#[derive(Default)]
pub struct Stores {
    /// Each provider's name, kind and file.
    providers: Vec<(Text, ProviderKind, At<Text>)>,
    states: Vec<(Text, At<Text>)>,
}

impl Stores {
    pub fn new(providers: &[ProviderSpec], states: &[StateSpec]) -> Result<Self> {
        refuse_repeats(providers.iter().map(|provider| &provider.name), "providers")?;
        refuse_repeats(states.iter().map(|state| &state.name), "Terraform states")?;
        let mut stores = Self::default();
        for StateSpec { name, backend } in states {
            stores.states.push((name.value.clone(), backend.file()?));
        }
        for provider in providers {
            let (kind, path) = provider.file(&stores)?;
            stores.providers.push((provider.name.value.clone(), kind, path));
        }
        Ok(stores)
    }

    /// A provider's kind, and its file unless it is 1Password.
    pub fn provider(&self, name: &At<Text>) -> Result<(ProviderKind, At<Text>)> {
        if name.is_empty() || name.value == ONE_PASSWORD {
            return Ok((ProviderKind::Op, At::default()));
        }
        let found = self.providers.iter().find(|(known, ..)| *known == name.value);
        found.map(|(_, kind, path)| (*kind, path.clone())).ok_or_else(|| {
            let known = self.providers.iter().map(|(known, ..)| known.as_str());
            Diagnostic::error(name.origin, format!("there is no provider `{}`", name.value))
                .note("providers are declared under `spec.providers` in the project file")
                .hint(choices(name, known.chain([ONE_PASSWORD])))
        })
    }

    /// The file of a Terraform state.
    pub fn state(&self, name: &At<Text>) -> Result<&At<Text>> {
        let found = self.states.iter().find(|(known, _)| *known == name.value);
        found.map(|(_, path)| path).ok_or_else(|| {
            let hint = match self.states.is_empty() {
                true => "declare it under `spec.tfstates`".to_owned(),
                false => choices(name, self.states.iter().map(|(known, _)| known)),
            };
            Diagnostic::error(name.origin, format!("there is no Terraform state `{}`", name.value))
                .hint(hint)
        })
    }
}

impl ProviderSpec {
    fn file(&self, stores: &Stores) -> Result<(ProviderKind, At<Text>)> {
        let built_in = |origin, message: &str| {
            Diagnostic::error(origin, message)
                .hint("remove this entry; a GenesisSecret that names no provider uses 1Password")
        };
        if self.name.value == ONE_PASSWORD {
            return Err(built_in(self.name.origin, "the name `default-op` is taken by 1Password"));
        }
        let blocks = [
            ("envfile", self.envfile.as_ref().map(|block| block.origin)),
            ("tfstate", self.tfstate.as_ref().map(|block| block.origin)),
            ("onepassword", self.onepassword.as_ref().map(|block| block.origin)),
        ];
        let file = match (self.kind.as_str(), &self.envfile, &self.tfstate) {
            ("onepassword", ..) => {
                return Err(built_in(self.kind.origin, "a 1Password provider cannot be declared"));
            }
            ("envfile", Some(block), _) => (ProviderKind::Envfile, block.path()?),
            ("tfstate", _, Some(block)) => {
                (ProviderKind::Tfstate, stores.state(&block.source)?.clone())
            }
            _ => return Err(lacks_block(&self.kind, &["envfile", "tfstate"])),
        };
        refuse_other_blocks(&self.kind, &blocks).map(|()| file)
    }
}

impl Backend {
    fn file(&self) -> Result<At<Text>> {
        match (self.kind.as_str(), &self.local) {
            ("s3", _) => Err(Diagnostic::error(
                self.kind.origin,
                "the `s3` backend is not supported: rendering never uses the network",
            )
            .hint(
                "run `terraform state pull > FILE` first, and name that file in a `local` backend",
            )),
            ("local", Some(block)) => {
                let other = [("s3", self.s3.as_ref().map(|block| block.origin))];
                refuse_other_blocks(&self.kind, &other).and_then(|()| block.path())
            }
            _ => Err(lacks_block(&self.kind, &["local"])),
        }
    }
}

impl FileSpec {
    fn path(&self) -> Result<At<Text>> {
        Some(self.path.clone()).filter(|path| !path.is_empty()).ok_or_else(|| {
            Diagnostic::error(self.path.origin, "the path is empty").hint("name a file")
        })
    }
}

fn lacks_block(kind: &At<Text>, known: &[&str]) -> Diagnostic {
    let name = kind.as_str();
    match known.contains(&name) {
        true => Diagnostic::error(kind.origin, format!("`type: {name}` needs `{name}`"))
            .hint(format!("add `{name}:` beside it")),
        false => Diagnostic::error(kind.origin, format!("unknown value `{name}`"))
            .hint(choices(name, known)),
    }
}

fn refuse_other_blocks(kind: &At<Text>, blocks: &[(&str, Option<Origin>)]) -> Result<()> {
    let mut others = blocks.iter().filter(|(name, _)| kind.value != *name);
    others.find_map(|(name, origin)| Some((name, (*origin)?))).map_or(Ok(()), |(name, origin)| {
        Err(Diagnostic::error(origin, format!("`type: {}` takes no `{name}`", kind.value))
            .hint("remove it, or change the `type`"))
    })
}

fn refuse_repeats<'a>(names: impl Iterator<Item = &'a At<Text>>, what: &str) -> Result<()> {
    let mut seen = rustc_hash::FxHashMap::default();
    for name in names {
        if let Some(first) = seen.insert(&name.value, name.origin) {
            let message = format!("there are two {what} named `{}`", name.value);
            return Err(Diagnostic::error(name.origin, message)
                .related(first, "the other one")
                .hint("give each its own name"));
        }
    }
    Ok(())
}
