//! `drench push` and `drench pull`, and the registries that they talk to.
