//! Runs an ApplicationSet's generators over what is known.

use super::appset::{self, Cluster, Generated, Repository, Settings, World};
use super::installation::ArgoCd;
use super::knowledge::Knowledge;
use crate::diagnostic::Result;
use crate::inputs::Files;
use crate::kube::manifest::Resource;
use crate::yaml::{At, Text};

struct Known<'a> {
    argo: &'a ArgoCd,
    files: &'a Files,
    knowledge: &'a Knowledge,
}

impl World for Known<'_> {
    fn repository(&self, url: &At<Text>, revision: &At<Text>) -> Result<Repository> {
        let checkout = &self.argo.checkout;
        let root = checkout.open(self.files, url, revision)?.root;
        let hidden = if root == checkout.root { checkout.hidden.clone() } else { Vec::new() };
        Ok(Repository { files: self.files.clone(), root, hidden })
    }

    fn clusters(&self) -> Result<Vec<Cluster>> {
        self.knowledge.all_clusters()
    }
}

pub fn generate(set: &Resource, argo: &ArgoCd, files: &Files, knowledge: &Knowledge) -> Generated {
    let settings = Settings {
        sources: &files.sources,
        answers: &argo.answers,
        new_globbing: knowledge.config.has_new_globbing(),
        version: knowledge.config.version.map(|version| version.0),
    };
    let mut generated = appset::generate(set, &Known { argo, files, knowledge }, &settings);
    for application in &mut generated.applications {
        application.lineage.placeholders = set.lineage.placeholders.clone();
    }
    generated
}
