//! Renders the sources of an Application, each with the tool that Argo CD would choose.

mod build_environment;
mod context;
mod directory;
mod helm;
mod jsonnet;
mod kustomize;
mod plugin;
mod root;
mod values;

use std::path::PathBuf;

pub use build_environment::REVISION;
pub use context::Renderer;
pub use directory::SKIP_MARKER;
pub use root::Roots;

use super::repository::Repository;
use super::spec::{self, SourceSpec};
use super::tool::Tool;
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::plain;
use crate::inputs::Found;
use crate::kube::manifest::Resource;
use crate::kube::transform::merge_patch;
use crate::yaml::{At, Kept, typing};
use build_environment::BuildEnvironment;
use context::Source;

impl<'a> Renderer<'a> {
    /// The objects of all sources, in order. One that fails hides no other's remote inputs.
    pub fn render(self, diagnostics: &mut Vec<Diagnostic>) -> Vec<Resource> {
        let mut objects = Vec::new();
        let sources = self.application.sources.iter().enumerate();
        for (at, source) in sources.filter(|(_, source)| !source.is_only_reference()) {
            let seed = format!("{} {at}", self.application.instance);
            match self.render_one(source, seed, diagnostics) {
                Ok(own) => objects.extend(own),
                Err(error) => diagnostics.push(error.or_at(source.node.origin)),
            }
        }
        objects
    }

    fn render_one(
        self,
        written: &'a Kept<SourceSpec>,
        seed: String,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        if !written.chart.is_empty() {
            let none = Default::default();
            let options = written.helm.as_deref().unwrap_or(&none);
            return match &written.plugin {
                Some(plugin) => plugin::render_remote(self, written, plugin, &seed, warnings),
                None => helm::render_remote(self, written, options, &seed, warnings),
            };
        }
        let repository = self.checkout.open_source(self.files(), written)?;
        let dir = self.directory(&repository, written)?;
        let overridden = self.overridden(written, &dir, warnings)?;
        let spec = overridden.as_ref().unwrap_or(written);
        let environment =
            BuildEnvironment::new(self.application, written, repository.revision.clone());
        let mut source = Source { renderer: self, repository, dir, environment, seed };
        let mut objects = source.render(spec, warnings)?;
        if let Some(placeholder) = source.environment.placeholder() {
            objects.iter_mut().for_each(|it| it.lineage.placeholders.push(placeholder.clone()));
        }
        Ok(objects)
    }

    fn directory(self, repository: &Repository, source: &Kept<SourceSpec>) -> Result<At<PathBuf>> {
        let origin = source.path.origin.or(source.node.origin);
        if source.path.starts_with('/') {
            return Err(Diagnostic::error(origin, "Argo CD takes no absolute `path`")
                .hint("remove the `/` at its start"));
        }
        let way = repository.locate(&repository.root, &source.path)?;
        match repository.find(self.files(), &way, origin)? {
            Found { path, is_dir: true } => Ok(At::new(path, origin)),
            _ => Err(Diagnostic::error(origin, format!("`{}` is a file", source.path.value))
                .hint("name its directory, and the file in `directory.include`")),
        }
    }

    /// The source with the files merged in that Argo CD's Image Updater writes, if there are any.
    fn overridden(
        self,
        source: &Kept<SourceSpec>,
        dir: &At<PathBuf>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Option<SourceSpec>> {
        let own = format!(".argocd-source-{}.yaml", self.application.instance);
        let mut merged = None;
        for name in [".argocd-source.yaml", &own] {
            let found = self.files().find_if_there(dir, name, dir.origin)?;
            let Some(found) = found.filter(|found| !found.is_dir) else { continue };
            let patch = plain::document(&*self.files().text(&found.path, dir.origin)?)?;
            if !patch.is_null() {
                let patch = typing::as_kubernetes(&patch.without_repeats())?;
                merged = Some(merge_patch(merged.as_ref().unwrap_or(&source.node), &patch));
            }
        }
        merged.map(|merged| spec::decode(&merged, warnings)).transpose()
    }
}

impl Source<'_> {
    fn render(
        &mut self,
        spec: &SourceSpec,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        let blocks = [
            spec.helm.as_ref().map(|block| (Some(Tool::Helm), block.origin)),
            spec.kustomize.as_ref().map(|block| (Some(Tool::Kustomize), block.origin)),
            spec.directory.as_ref().map(|block| (Some(Tool::Directory), block.origin)),
            spec.plugin.as_ref().map(|block| (None, block.origin)),
        ];
        let mut blocks = blocks.into_iter().flatten();
        let (first, second) = (blocks.next(), blocks.next());
        if let Some(((_, first), (_, second))) = first.zip(second) {
            let message =
                "a source takes only one of `helm`, `kustomize`, `directory` and `plugin`";
            return Err(Diagnostic::error(second, message)
                .related(first, "the other one")
                .hint("remove one of them"));
        }
        if let Some(plugin) = &spec.plugin {
            return plugin::render(self, plugin, warnings);
        }
        let tool = match first.and_then(|(tool, _)| tool) {
            Some(tool) => tool,
            None => Some(Tool::of(self.renderer.files(), &self.dir)?)
                .filter(|tool| !self.renderer.rendering.disabled.contains(tool))
                .unwrap_or(Tool::Directory),
        };
        match tool {
            Tool::Helm => {
                helm::render(self, spec.helm.as_deref().unwrap_or(&Default::default()), warnings)
            }
            Tool::Kustomize => {
                let none = Default::default();
                let options = spec.kustomize.as_deref().unwrap_or(&none);
                kustomize::render(self, options, self.renderer.rendering.build_options, warnings)
            }
            Tool::Directory => {
                let none = Default::default();
                directory::render(self, spec.directory.as_deref().unwrap_or(&none), warnings)
            }
        }
    }
}
