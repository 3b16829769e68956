//! Flux, offline: what kustomize-controller 1.9 and helm-controller would make of a repository.
//!
//! `rounds` follows Kustomizations and HelmReleases from a cluster's entry path, and hands each to
//! the kustomize or the Helm engine once the objects that it reads are known.

mod apply;
mod artifact;
mod catalog;
mod charts;
mod controllers;
mod engine;
mod followed;
mod gates;
mod id;
mod ignore;
mod kustomization;
mod links;
mod own_files;
mod packing;
pub mod placeholder;
mod release;
mod rounds;
mod sources;
mod spec;
mod units;
mod values;
mod verify;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

pub use engine::FluxSpec;
pub use id::PREFIXES;
pub use ignore::FILE_NAME as IGNORE_FILE;

use crate::engines::helm::Charts;
use crate::engines::kustomize::Watch;
use crate::inputs::{Files, Memo};
use crate::kube::manifest::{Predicate, Resource};
use crate::yaml::{At, Text};
use controllers::Distribution;
use gates::FeatureGates;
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

/// What the clusters of one run share, so that each file is read once.
struct Flux<'a> {
    files: &'a Files,
    watch: &'a Watch,
    charts: &'a Charts,
    views: &'a Views,
}

/// Each view is kept under a digest of all that decides what it shows.
type Views = Memo<Text, Arc<View>>;
