//! What a `flux` manifest says of its cluster.

use std::path::PathBuf;

use super::controllers::Distribution;
use super::gates::FeatureGates;
use crate::kube::manifest::{Predicate, Resource};
use crate::yaml::{At, Text};

/// One cluster of a repository.
pub struct Cluster {
    /// The manifest's name, which names an entry that no Kustomization describes.
    pub name: Text,
    pub entry: At<PathBuf>,
    /// The directory that Flux's paths start from.
    pub checkout: PathBuf,
    /// drench's own files in the checkout, which no generated kustomization lists.
    pub hidden: Vec<PathBuf>,
    /// The tree, and the directory of remote inputs. Neither need exist yet.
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
