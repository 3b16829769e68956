//! The functions that earlier releases of Helm lack, or answer otherwise.

use super::function;
use crate::engines::gotemplate::sprig::semver;
use crate::engines::gotemplate::{Function, Functions};
use crate::engines::helm::HelmVersion;

/// Each function, and the first release that has it as it is today.
const CHANGES: [(&str, HelmVersion); 5] = [
    ("mustToToml", HelmVersion(4, 2, 0)),
    ("mustToYaml", HelmVersion(4, 0, 0)),
    ("semverCompare", HelmVersion(3, 19, 0)),
    ("fromToml", HelmVersion(3, 17, 0)),
    ("toYamlPretty", HelmVersion(3, 17, 0)),
];

fn changed_since(version: HelmVersion) -> impl Iterator<Item = &'static str> {
    CHANGES.into_iter().filter(move |(_, since)| version < *since).map(|(name, _)| name)
}

pub fn functions_of(version: HelmVersion) -> Functions {
    match changed_since(version).count() {
        0 => function,
        1 => before::<1>,
        2 => before::<2>,
        3 => before::<3>,
        _ => before::<5>,
    }
}

/// The functions as they were before the first `COUNT` of the changes.
fn before<const COUNT: usize>(name: &str) -> Option<Function> {
    match CHANGES[..COUNT].iter().find(|change| change.0 == name) {
        Some(("semverCompare", _)) => Some(semver::OLDER_COMPARE),
        Some(_) => None,
        None => function(name),
    }
}

/// Whether a template may call one of them, and so must be parsed for this release.
pub fn may_differ(template: &str, version: HelmVersion) -> bool {
    changed_since(version).any(|name| template.contains(name))
}
