//! helmfile
