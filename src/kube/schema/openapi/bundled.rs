//! Kubernetes' own schemas, which `scripts/kubernetes-schemas` takes from an API server.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::amendments::amend;
use super::schema::Schema;
use crate::diagnostic::Origin;
use crate::yaml::json;

const TEXT: &str = include_str!("../../../../schemas/kubernetes.json");

/// The file has a line for each kind and each definition, so only those in use are ever parsed.
static BUNDLE: LazyLock<Bundle> = LazyLock::new(|| {
    let mut bundle = Bundle::default();
    let entries = TEXT.lines().filter_map(|line| line.strip_prefix('"')?.split_once("\":"));
    for (key, value) in entries.map(|(key, value)| (key, value.trim_end_matches(','))) {
        if let Some((api_version, kind)) = key.split_once(' ') {
            bundle.kinds.entry(api_version).or_default().insert(kind, value.trim_matches('"'));
        } else if value != "{" {
            bundle.definitions.insert(key, (value, OnceLock::new()));
        }
    }
    bundle
});

#[derive(Default)]
struct Bundle {
    /// Names of definitions, by API version and then by kind.
    kinds: BTreeMap<&'static str, BTreeMap<&'static str, &'static str>>,
    definitions: FxHashMap<&'static str, (&'static str, OnceLock<Schema>)>,
}

pub fn definition(name: &str) -> Option<&'static Schema> {
    let (text, schema) = BUNDLE.definitions.get(name)?;
    Some(schema.get_or_init(|| {
        let node = json::parse(text, Origin::UNKNOWN).expect("a test reads every definition");
        let mut schema = Schema::read(&node);
        amend(name, &mut schema);
        schema
    }))
}

pub fn kind(api_version: &str, kind: &str) -> Option<&'static Schema> {
    definition(BUNDLE.kinds.get(api_version)?.get(kind)?)
}

/// Each API version with each of its kinds, sorted.
pub fn kinds() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    let all = BUNDLE.kinds.iter();
    all.flat_map(|(api_version, kinds)| kinds.keys().map(move |kind| (*api_version, *kind)))
}

impl Schema {
    /// The definition that this refers to, or else itself.
    pub fn resolved(&self) -> &Schema {
        self.reference.as_deref().and_then(definition).unwrap_or(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::schema::Release;

    #[test]
    fn reading_by_lines_finds_all_that_the_file_holds() {
        let whole: serde_json::Value = serde_json::from_str(TEXT).unwrap();
        assert_eq!(Release::parse(whole["version"].as_str().unwrap()), Some(Release::BUNDLED));
        assert_eq!(kinds().count(), whole["kinds"].as_object().unwrap().len());
        assert!(kinds().all(|(api_version, name)| kind(api_version, name).is_some()));
        let names = whole["definitions"].as_object().unwrap().keys().map(String::as_str);
        let targets = TEXT.split("\"$ref\":\"").skip(1).filter_map(|rest| rest.split('"').next());
        names.chain(targets).for_each(|name| assert!(definition(name).is_some(), "{name}"));
    }
}
