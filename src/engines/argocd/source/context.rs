//! What the tools are given.

use std::path::PathBuf;

use super::build_environment::BuildEnvironment;
use crate::engines::argocd::application::Application;
use crate::engines::argocd::cache::Shared;
use crate::engines::argocd::config::Rendering;
use crate::engines::argocd::plugins::Plugins;
use crate::engines::argocd::repository::{Checkout, Repository};
use crate::engines::helm::Target;
use crate::inputs::Files;
use crate::yaml::At;

/// All that the sources of one Application are rendered with.
#[derive(Clone, Copy)]
pub struct Renderer<'a> {
    pub shared: &'a Shared<'a>,
    pub checkout: &'a Checkout,
    pub plugins: &'a Plugins,
    pub rendering: &'a Rendering,
    pub target: &'a Target,
    pub application: &'a Application,
}

/// One source whose directory has been found.
pub struct Source<'a> {
    pub renderer: Renderer<'a>,
    pub repository: Repository,
    pub dir: At<PathBuf>,
    pub environment: BuildEnvironment<'a>,
    /// This tells its hooks from those of any other source.
    pub seed: String,
}

impl<'a> Renderer<'a> {
    pub fn files(&self) -> &'a Files {
        self.shared.files
    }
}
