//! Where artifacts came from. It is attached to them, so it changes no digest.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Map, Value};
use url::Url;

use super::artifact::{EMPTY, EMPTY_TYPE, PROVENANCE_TYPE};
use super::oci::{REVISION, SOURCE};
use super::repository::describe;
use super::{Artifact, Manifest};

pub struct Provenance(Map<String, Value>);

impl Provenance {
    /// git is asked in `dir` for what is not given. Without git, or outside a repository, that part
    /// is left out, as is one that is given empty.
    pub fn new(source: Option<&str>, revision: Option<&str>, dir: Option<&Path>) -> Self {
        let git = |arguments: &[&str]| {
            let output =
                Command::new("git").args(arguments).current_dir(dir?).stdin(Stdio::null()).output();
            let output = output.ok().filter(|output| output.status.success())?;
            Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        let source = source.map(without_secrets).or_else(|| {
            let origin = git(&["config", "--get", "remote.origin.url"])?;
            // A path on this machine would tell readers nothing.
            (origin.contains(':') && !origin.starts_with("file:")).then(|| without_secrets(&origin))
        });
        let head = || git(&["describe", "--always", "--dirty", "--no-abbrev", "--exclude=*"]);
        let fields = [(REVISION, revision.map(str::to_owned).or_else(head)), (SOURCE, source)];
        let known =
            fields.into_iter().filter_map(|(key, text)| Some((key.to_owned(), text?.into())));
        Self(known.filter(|(_, text)| text != "").collect())
    }

    /// The referrer to attach, whose only blob is the empty one.
    pub(super) fn record(&self, artifact: &Artifact) -> Option<Manifest> {
        let (layer, annotations) = (describe(EMPTY_TYPE, &EMPTY), self.0.clone().into());
        (!self.0.is_empty()).then(|| artifact.referrer(PROVENANCE_TYPE, layer, annotations))
    }
}

/// CI systems clone with a token as the user, the password or the query.
fn without_secrets(address: &str) -> String {
    match Url::parse(address) {
        Ok(url) if url.has_host() => {
            format!(
                "{}://{}",
                url.scheme(),
                &url[url::Position::BeforeHost..url::Position::AfterPath]
            )
        }
        _ => address.rsplit('@').next().unwrap_or_default().to_owned(),
    }
}
