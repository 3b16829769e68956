//! Flux, offline: what kustomize-controller 1.9 and helm-controller would make of a repository.
//!
//! `rounds` follows Kustomizations and HelmReleases from a cluster's entry path, and hands each to
//! the kustomize or the Helm engine once the objects that it reads are known.

mod apply;
mod artifact;
mod catalog;
mod charts;
mod controllers;
mod gates;
mod id;
mod ignore;
mod kustomization;
mod links;
mod own_files;
mod packing;
mod parts;
pub mod placeholder;
mod release;
mod rounds;
mod sources;
mod spec;
mod unit;
mod values;
mod verify;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

pub use controllers::Distribution;
pub use gates::FeatureGates;
pub use id::{Id, PREFIXES, is_flux_group};
pub use ignore::FILE_NAME as IGNORE_FILE;
pub use parts::Part;

use crate::diagnostic::Diagnostic;
use crate::engines::helm::{Charts, Target};
use crate::engines::kustomize::Watch;
use crate::inputs::{Files, Memo};
use crate::kube::manifest::{Predicate, Resource};
use crate::store::index::ApplySettings;
use crate::yaml::{At, Text};
use view::View;

/// One cluster of a repository.
pub struct Cluster {
    /// The declared manifest's, which names an entry that no Kustomization describes.
    pub name: Text,
    pub entry: At<PathBuf>,
    /// The directory that Flux's paths start from.
    pub checkout: PathBuf,
    /// drench's own files in the checkout, which no generated kustomization lists.
    pub hidden: Vec<PathBuf>,
    /// Of those, the tree, and the directory of remote inputs. Neither need exist yet.
    pub tree: PathBuf,
    pub vendor: PathBuf,
    /// The namespace and name of each source that is the checkout.
    pub selves: Vec<[Text; 2]>,
    /// The Kustomizations and HelmReleases to leave as they are.
    pub keep: Predicate,
    /// Objects that exist only in the cluster.
    pub stand_ins: Vec<Resource>,
    pub gates: FeatureGates,
    pub version: Option<Distribution>,
}

/// With an error among the diagnostics, the parts hold only what did render.
pub struct Expansion {
    /// The entry comes first.
    pub parts: Vec<Part>,
    /// The Secrets whose values were read, and so may be in any object.
    pub secrets: Vec<Resource>,
    /// Each with the name of its part.
    pub diagnostics: Vec<(Text, Diagnostic)>,
}

/// Tells the clusters that the parts of a manifest go to apart. The environment's own is `""`.
pub fn cluster_of(settings: &ApplySettings) -> Text {
    let secret = settings.kube_config.as_ref().map(|it| &it.secret_ref);
    secret.map_or(Text::new(), |it| {
        format!("{}/{} {:?}", settings.namespace(), it.name, it.key).into()
    })
}

/// What the clusters of one run share, so that each file is read once.
pub struct Flux<'a> {
    files: &'a Files,
    watch: Watch,
    charts: Charts,
    /// By a digest of all that decides what each shows.
    views: Memo<Text, Arc<View>>,
}

impl<'a> Flux<'a> {
    pub fn new(files: &'a Files, watch: Watch) -> Self {
        Self { files, watch, charts: Charts::default(), views: Memo::default() }
    }

    pub fn expand(&self, cluster: &Cluster, target: &Target) -> Expansion {
        rounds::expand(self, cluster, target)
    }

    /// Those of the kustomizations, in no fixed order.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.views.values().iter().flat_map(|view| view.shelf.take_warnings()).collect()
    }
}
