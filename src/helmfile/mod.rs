//! helmfile 1.5.2's state files.
