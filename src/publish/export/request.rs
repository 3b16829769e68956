//! What is asked of an export.

use super::source::Source;

pub enum Controller {
    Flux,
    /// Argo CD, with the name of the plugin that decrypts SOPS objects.
    ArgoCd(Option<String>),
}

pub struct Request {
    pub controller: Controller,
    pub source: Source,
    /// Give the first step of a cut-over, which can delete nothing.
    pub handover: bool,
}
