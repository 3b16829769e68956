//! A source's `verify`. Flux would check the signature, and a tree has none, so drench has to.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use serde::Deserialize;

use super::catalog::{Catalog, Stall};
use super::id::Id;
use super::placeholder;
use crate::diagnostic::{Diagnostic, Origin, Rule};
use crate::engines::units::Unit;
use crate::inputs::Files;
use crate::inputs::remote::{Kind, PublicKey, Remote, Signed, Trust};
use crate::kube::manifest::Resource;
use crate::kube::transform::substitute::holder;
use crate::yaml::{At, Decoder, Node, Rules, Text};

const ACCEPT: &str = "if you trust it as it is pinned, accept that";

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Verify {
    provider: Text,
    mode: At<Text>,
    secret_ref: SecretRef,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct SecretRef {
    name: At<Text>,
}

/// Why a signature is not verified, and the way out.
pub type Unverified = (String, String);

impl Verify {
    /// Its other fields are for keyless signatures.
    pub fn of(node: &Node) -> Result<At<Self>, Diagnostic> {
        Decoder::new(Rules { unknown_fields: true, ..Rules::default() }).decode(node)
    }
}

pub fn not_pinned_as_signed() -> Unverified {
    let hint = "run `drench vendor`; it cannot verify what a directory mirrors, or with a cosign \
                key that is not P-256";
    ("`drench.lock` notes no signature by its keys".into(), format!("{hint}; {ACCEPT}"))
}

pub fn of_checkout() -> Unverified {
    let hint = "verify the commit in CI before drench runs, and accept this";
    ("drench renders the files of the checkout, and no commit".into(), hint.into())
}

/// Finds the keys of sources among the objects of a cluster.
pub struct Verifier<'a> {
    pub files: &'a Files,
    pub catalog: &'a Catalog,
}

impl Verifier<'_> {
    /// The keys to verify `remote` with, which the object `source` describes.
    pub fn trust(
        &self,
        source: &Id,
        verify: &Verify,
        remote: &Remote,
    ) -> Result<Result<Trust, Unverified>, Stall> {
        let unverified = |why: &str| Ok(Err((why.to_owned(), ACCEPT.to_owned())));
        let signed = match (remote.key.kind, verify.mode.as_str()) {
            (Kind::Git, "" | "head" | "HEAD") => vec![Signed::Commit],
            (Kind::Git, "Tag") => vec![Signed::Tag],
            (Kind::Git, "TagAndHEAD") => vec![Signed::Commit, Signed::Tag],
            (Kind::Git, _) => {
                return Err(Diagnostic::error(verify.mode.origin, "Flux has no such mode")
                    .hint("write `HEAD`, `Tag` or `TagAndHEAD`")
                    .into());
            }
            _ if !remote.key.url.starts_with("oci://") => {
                return unverified("it is in no registry");
            }
            _ if !matches!(verify.provider.as_str(), "" | "cosign") => {
                return unverified("drench verifies only cosign's signatures");
            }
            _ => vec![Signed::Artifact],
        };
        let name = &verify.secret_ref.name;
        if name.is_empty() {
            return unverified("it names no key, and drench cannot verify a keyless signature");
        }
        let secret = At::new(source.refer("Secret", "", name), name.origin);
        let holders = [self.catalog.find(&secret, true)?, self.catalog.stand_ins.get(&secret)];
        let mut keys: Vec<PublicKey> =
            holders.into_iter().flatten().flat_map(|it| self.keys_in(it)).collect();
        keys.retain(|key| remote.key.kind == Kind::Git || key.name.ends_with(".pub"));
        keys.sort();
        keys.dedup();
        if keys.is_empty() {
            let why = format!("the repository holds no plain public key in {}", secret.value);
            return Ok(Err((why, format!("give that Secret in `flux.standIns`; or, {ACCEPT}"))));
        }
        Ok(Ok(Trust { signed, keys }))
    }

    /// A key that was itself fetched vouches for nothing: the source could have brought its own.
    fn keys_in(&self, secret: &Resource) -> Vec<PublicKey> {
        let is_own = |origin| self.files.is_fetched(origin) == Some(false);
        let known = holder::entries(secret).filter(|(_, _, value)| {
            !placeholder::is_unknown(secret, value) && is_own(value.origin.or(secret.name_origin()))
        });
        let keys = known.filter_map(|(field, key, value)| {
            let text = holder::text(secret, field, value).ok()?.value;
            Some(PublicKey { name: key.text.clone(), text })
        });
        keys.collect()
    }

    /// Notes that what comes of `source` is not verified, though `verify` asks for that.
    pub fn note_unverified(
        &self,
        source: &Resource,
        chart: &str,
        verify: Origin,
        (why, hint): Unverified,
    ) {
        let Some(id) = Id::of(source) else { return };
        let subject =
            if chart.is_empty() { id.to_string() } else { format!("the chart `{chart}` of {id}") };
        let message = format!("the signature of {subject} is not verified");
        // It points at the source, so that `spec.accept` can match that object.
        let finding = Diagnostic::warning(Rule::UNVERIFIED_SOURCE, source.name_origin(), message)
            .related(verify, "Flux would verify it")
            .note(why)
            .hint(hint);
        let mut unverified = self.catalog.unverified.lock().unwrap_or_else(PoisonError::into_inner);
        unverified.entry((id, chart.into())).or_insert(finding);
    }
}

/// Gives each finding to the unit that holds its source, or else to the entry.
pub fn report(catalog: &mut Catalog, units: &mut [Unit]) {
    let unverified =
        std::mem::take(catalog.unverified.get_mut().unwrap_or_else(PoisonError::into_inner));
    let mut holders = BTreeMap::new();
    for (at, unit) in units.iter().enumerate().filter(|_| !unverified.is_empty()) {
        holders.extend(unit.objects.iter().filter_map(Id::of).map(|id| (id, at)));
    }
    for ((source, _), finding) in unverified {
        units[holders.get(&source).copied().unwrap_or(0)].diagnostics.push(finding);
    }
}
