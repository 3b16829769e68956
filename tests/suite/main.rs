//! Tests of the `drench` program. They are one binary, because each binary costs a link.

mod harness;

mod kustomize;
mod projects;
