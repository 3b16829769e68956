//! A source with a plugin. None is run: each is rendered as the tools that it amounts to.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::context::{Renderer, Source};
use super::{directory, helm, kustomize};
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::argocd::config::BuildOptions;
use crate::engines::argocd::plugins::{Plugin, unknown};
use crate::engines::argocd::spec::{PluginOptions, PluginVariable, SourceSpec};
use crate::engines::argocd::tool::Tool;
use crate::engines::argocd::vault;
use crate::engines::helm::stream;
use crate::engines::kustomize::BuildCache;
use crate::inputs::{FileType, Files, Inputs};
use crate::kube::manifest::Resource;
use crate::yaml::At;

pub fn render(
    source: &mut Source,
    options: &At<PluginOptions>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Resource>> {
    let plugin = Plugin::of(options, source.renderer.plugins);
    let plugin = plugin.ok_or_else(|| unknown(options).into_error())?;
    let variable = |PluginVariable { name, value }: &PluginVariable| {
        (format!("ARGOCD_ENV_{}", name.value).into(), source.environment.expand(value).value)
    };
    source.environment.of_plugin = options.env.iter().map(variable).collect();
    let mut objects = match (&plugin.helm, &plugin.kustomize, &plugin.directory) {
        (Some(chart), Some(edits), _) => {
            let text = stream(&helm::documents(source, chart, warnings)?).concat();
            let path = source.dir.join(plugin.helm_output.as_deref().unwrap_or("all.yaml"));
            let files = source.renderer.files();
            let files = files.through(WithFile { files: files.clone(), path, text });
            kustomize::build(source, (&files, &BuildCache::default()), edits, BuildOptions::ALL)?
        }
        (Some(chart), ..) => helm::render(source, chart, warnings)?,
        (_, Some(edits), _) => kustomize::render(source, edits, BuildOptions::ALL, warnings)?,
        (_, _, Some(files)) => directory::render(source, files, warnings)?,
        (None, None, None) => match Tool::of(source.renderer.files(), &source.dir)? {
            Tool::Kustomize => {
                kustomize::render(source, &Default::default(), BuildOptions::ALL, warnings)?
            }
            Tool::Helm => helm::render(source, &Default::default(), warnings)?,
            Tool::Directory => directory::render(source, &Default::default(), warnings)?,
        },
    };
    objects.iter_mut().filter(|_| plugin.vault).for_each(vault::mark);
    Ok(objects)
}

/// A plugin that is handed a chart from a chart repository.
pub fn render_remote(
    renderer: Renderer,
    source: &SourceSpec,
    options: &At<PluginOptions>,
    seed: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Resource>> {
    let plugin = Plugin::of(options, renderer.plugins).filter(|it| it.kustomize.is_none());
    let plugin = plugin.ok_or_else(|| unknown(options).into_error())?;
    let options = plugin.helm.unwrap_or_default();
    let mut objects = helm::render_remote(renderer, source, &options, seed, warnings)?;
    objects.iter_mut().filter(|_| plugin.vault).for_each(vault::mark);
    Ok(objects)
}

/// The files, and one that a plugin has written among them.
struct WithFile {
    files: Files,
    path: PathBuf,
    text: Vec<u8>,
}

impl Inputs for WithFile {
    fn file_type(&self, path: &Path) -> io::Result<FileType> {
        if path == self.path { Ok(FileType::File) } else { self.files.inputs().file_type(path) }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path == self.path { Ok(self.text.clone()) } else { self.files.inputs().read(path) }
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        self.files.inputs().list(dir)
    }
}
