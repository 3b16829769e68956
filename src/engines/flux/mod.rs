//! Flux, offline: what kustomize-controller 1.9 and helm-controller would make of a repository.
//!
//! `rounds` follows Kustomizations and HelmReleases from a cluster's entry path, and hands each to
//! the kustomize or the Helm engine once the objects that it reads are known.

mod apply;
mod artifact;
mod catalog;
mod charts;
mod cluster;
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

pub use cluster::Cluster;
pub use engine::FluxSpec;
pub use id::PREFIXES;
pub use ignore::FILE_NAME as IGNORE_FILE;
