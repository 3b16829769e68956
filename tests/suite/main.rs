//! Tests of the `drench` program. They are one binary, because each binary costs a link.

mod harness;

mod accept;
mod apply;
mod argocd;
mod artifacts;
mod capabilities;
mod check;
mod cluster;
mod commands;
mod diff;
mod docs;
mod explain;
mod export;
mod failures;
mod flux;
mod flux_sources;
mod flux_versions;
mod helm;
mod helm_three;
mod helmfile;
mod help;
mod hints;
mod init;
mod input;
mod kustomize;
mod language;
mod library;
mod projects;
mod random;
mod secrets;
mod stored;
mod structure;
mod tazuna;
mod tree;
mod vendor;
