//! The `$ARGOCD_APP_…` variables, which some of a source's options may read.

use std::sync::{LazyLock, OnceLock};

use regex_lite::{Captures, Regex};

use crate::diagnostic::Origin;
use crate::engines::argocd::application::Application;
use crate::engines::argocd::spec::SourceSpec;
use crate::store::index::placeholder;
use crate::yaml::{At, Text};

pub const REVISION: &str = "ARGOCD_APP_REVISION";

/// These are the forms that Go's `os.Expand` knows. It drops a `${` that is never closed.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:\{([^}]*)\}|([*#$@!?0-9-]|\w+)|\{)").expect("the pattern is valid")
});

pub struct BuildEnvironment<'a> {
    application: &'a Application,
    source: &'a SourceSpec,
    /// This is the commit or the chart's version, if it is known.
    revision: Option<Text>,
    /// A plugin has these too.
    pub of_plugin: Vec<(Text, Text)>,
    first_unknown: OnceLock<Origin>,
}

impl<'a> BuildEnvironment<'a> {
    pub fn new(
        application: &'a Application,
        source: &'a SourceSpec,
        revision: Option<Text>,
    ) -> Self {
        Self {
            application,
            source,
            revision,
            of_plugin: Vec::new(),
            first_unknown: OnceLock::new(),
        }
    }

    /// As in Argo CD, a name that is not known gives nothing.
    pub fn expand(&self, text: &At<Text>) -> At<Text> {
        if !text.contains('$') {
            return text.clone();
        }
        let value = |found: &Captures| {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            self.value(name, text.origin)
        };
        At::new(VARIABLE.replace_all(text, value).into(), text.origin)
    }

    pub fn url(&self) -> &str {
        &self.source.url
    }

    /// The placeholder that has stood in for the revision, if an option has read that.
    pub fn placeholder(&self) -> Option<At<Text>> {
        self.first_unknown.get().map(|origin| At::new(REVISION.into(), *origin))
    }

    fn value(&self, name: &str, origin: Origin) -> String {
        let Self { application, source, .. } = self;
        let revision = |length: usize| match &self.revision {
            Some(revision) => revision.chars().take(length).collect(),
            None => {
                self.first_unknown.get_or_init(|| origin);
                format!("{}argocd-app-revision", placeholder::PREFIX)
            }
        };
        let text: &str = match name {
            "$" => "$",
            "ARGOCD_APP_NAME" => &application.instance,
            "ARGOCD_APP_NAMESPACE" => application.namespace(),
            "ARGOCD_APP_PROJECT_NAME" => application.project(),
            "ARGOCD_APP_SOURCE_PATH" => &source.path,
            "ARGOCD_APP_SOURCE_REPO_URL" => &source.url,
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => &source.target_revision,
            REVISION => return revision(usize::MAX),
            "ARGOCD_APP_REVISION_SHORT" => return revision(7),
            "ARGOCD_APP_REVISION_SHORT_8" => return revision(8),
            _ => self.of_plugin.iter().rfind(|(own, _)| own == name).map_or("", |(_, value)| value),
        };
        text.to_owned()
    }
}
