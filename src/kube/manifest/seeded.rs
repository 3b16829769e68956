//! Random values in objects. Every render has the same public seed, so none can serve as a secret.

use ecow::EcoVec;

use super::Resource;
use super::lineage::{RandomKind, SeededValue};
use crate::diagnostic::{Diagnostic, Origin, Rule};
use crate::sensitive::{self, Subject};
use crate::yaml::Node;

/// It takes the place of a draw, so that the verdict does not hang on what the draw looks like.
const NOISE: &str = "x7Kq2Zp9Lm4Rt8Vw";
/// A shorter word counts only where it stands alone.
const MIN_DISTINCTIVE_LENGTH: usize = 6;

impl SeededValue {
    /// The random values of `source`, marked for an object that takes a value from it.
    pub fn copies(source: &Resource) -> EcoVec<Self> {
        source.lineage.seeded.iter().map(|own| Self { is_copy: true, ..own.clone() }).collect()
    }

    /// Each is noted once, however often objects read from each other.
    pub fn add(copies: &[Self], target: &mut Resource) {
        let known = &mut target.lineage.seeded;
        for copy in copies {
            if !known.iter().any(|it| it.origin == copy.origin && it.words == copy.words) {
                known.push(copy.clone());
            }
        }
    }

    /// What is to be said of the random values that have stayed in a finished object.
    pub fn findings(resource: &Resource) -> impl Iterator<Item = Diagnostic> {
        resource.lineage.seeded.iter().filter_map(|seeded| seeded.finding(resource))
    }

    fn finding(&self, resource: &Resource) -> Option<Diagnostic> {
        let Self { function, kind, origin, .. } = self;
        let is_unseen = self.words.is_empty() && !self.is_copy;
        if !is_unseen && !self.is_in(&resource.root) {
            return None;
        }
        let reaches = format!("the result of `{function}` reaches {}", resource.describe());
        let is_in_data =
            || is_unseen || sensitive::data_of(&resource.root).iter().any(|it| self.is_in(it));
        let finding = if *kind != RandomKind::Salt && resource.is_secret() && is_in_data() {
            Diagnostic::error(*origin, reaches).rule(Rule::SEEDED_SECRET)
        } else if self.is_credential_in(&resource.root) {
            let message = format!("{reaches}, as a credential");
            Diagnostic::warning(Rule::SEEDED_CREDENTIAL, *origin, message)
        } else {
            let message =
                format!("`{function}` has a fixed seed, so that every render is the same");
            let warning = Diagnostic::warning(Rule::FIXED_SEED, *origin, message);
            return Some(warning.hint("set the value yourself if it must not be guessable"));
        };
        let own_line = if self.is_copy { Origin::UNKNOWN } else { self.via };
        let hint = "set the value, have the chart use an existing Secret, or leave this object \
                    out with `filter`";
        Some(
            finding
                .note("its seed is public, so anyone could work the value out")
                .hint(hint)
                .related(own_line.or(resource.name_origin()), "reached from here"),
        )
    }

    fn is_in(&self, node: &Node) -> bool {
        self.is_in_text(node.text())
            || node.entries().iter().any(|entry| self.is_in_text(&entry.key.text))
            || node.children().any(|child| self.is_in(child))
    }

    fn is_in_text(&self, text: &str) -> bool {
        self.words.iter().any(|word| match word.len() >= MIN_DISTINCTIVE_LENGTH {
            true => text.contains(word.as_str()),
            false => text.split(|c: char| !c.is_ascii_alphanumeric()).any(|own| *word == own),
        })
    }

    /// A hash of a random value, such as the checksum that restarts a pod, is no credential.
    fn is_credential_in(&self, root: &Node) -> bool {
        let without_hashes = root.map_scalars(|scalar, origin| {
            sensitive::is_digest(&scalar.text).then(|| Node::string("", origin))
        });
        match self.kind {
            RandomKind::Salt => false,
            // Whoever trusts the certificate trusts anyone who knows the seed.
            RandomKind::Key => self.is_in(&without_hashes),
            RandomKind::Value => {
                let credentials = |root| sensitive::credentials(root, Subject::Values);
                let noisy = root.map_scalars(|scalar, origin| {
                    let long =
                        self.words.iter().filter(|word| word.len() >= MIN_DISTINCTIVE_LENGTH);
                    let text = long.fold(scalar.text.clone(), |text, it| text.replace(it, NOISE));
                    (text != scalar.text).then(|| Node::string(text, origin))
                });
                credentials(root).iter().any(|it| self.is_in_text(it))
                    || credentials(&noisy).iter().any(|it| it.contains(NOISE))
            }
        }
    }
}
