//! A release's documents as `helmfile template` prints them.
//!
//! helmfile can print only charts. So it renders a release that it must change, or that is not a
//! chart, into files, edits those, and has Helm print them again as a chart of fixed text.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Content, Release};
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::helm::{self, Chart, Charts, Document, Values};
use crate::engines::kustomize::Wrapped;
use crate::inputs::Files;
use crate::kube::manifest::Resource;
use crate::yaml::print::{self, Layout};
use crate::yaml::{self, Node};

/// Texts by their paths in a chart.
type Texts = BTreeMap<String, String>;

impl Release {
    pub fn documents(
        &self,
        files: &Files,
        charts: &Charts,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Document>> {
        let dir_name =
            |dir: &Path| dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (name, rendered) = match &*self.content {
            Content::Chart(found) => {
                let chart = self.chart(files, charts, found)?;
                let rendered = chart.render(files, &self.values()?, &self.helm)?;
                warnings.extend(rendered.warnings);
                if self.changes.is_empty() {
                    return Ok(rendered.documents);
                }
                (chart.name().to_owned(), rendered.documents)
            }
            Content::Kustomization(dir) => {
                let text = printed(&self.plain_objects(files, None, warnings)?)
                    .collect::<Vec<_>>()
                    .join("---\n");
                let texts = [("templates/kustomized.yaml".to_owned(), text)].into();
                (dir_name(dir), self.as_chart(files, &dir_name(dir), texts)?)
            }
            Content::Manifests(dir, sources) => {
                // Here an error can still name the user's own file.
                sources
                    .iter()
                    .try_for_each(|(_, source)| yaml::parse_documents(source).map(drop))?;
                let texts = sources
                    .iter()
                    .map(|(name, source)| (format!("templates/{name}"), source.text.clone()));
                (dir_name(dir), self.as_chart(files, &dir_name(dir), texts.collect())?)
            }
        };
        let mut texts = Texts::new();
        for document in &rendered {
            let path = document.path.split_once('/').map_or("", |(_, inside)| inside);
            texts
                .entry(path.to_owned())
                .or_default()
                .extend(document.pieces().map(String::from_utf8_lossy));
        }
        let source = |path: &str, text: &str| {
            files.sources.add_file(format!("{name}/{path}, as rendered"), text.to_owned())
        };
        if !self.changes.default_namespace.is_empty() {
            for (path, text) in &mut texts {
                *text =
                    print::reprint_all(&source(path, text), &files.sources, |root: &mut Node| {
                        self.changes.add_namespace(root)
                    })?;
            }
        }
        if self.changes.has_patches() && !texts.is_empty() {
            let sources = texts.iter().map(|(path, text)| source(path, text)).collect();
            let objects = self.patched(files, Wrapped::Files(sources), warnings)?;
            let crds = if texts.keys().any(|path| path.starts_with("templates/crds/")) {
                "templates/crds"
            } else {
                "crds"
            };
            texts.clear();
            for (object, text) in objects.iter().zip(printed(&objects)) {
                let path = match object.kind() {
                    "CustomResourceDefinition" => format!("{crds}/patched_crds.yaml"),
                    _ => "templates/patched_resources.yaml".to_owned(),
                };
                texts.entry(path).or_default().extend([&text, "---\n"]);
            }
        }
        self.as_chart(files, &name, texts)
    }

    /// What Helm makes of a chart whose templates print these texts as they are.
    fn as_chart(&self, files: &Files, name: &str, texts: Texts) -> Result<Vec<Document>> {
        let metadata = serde_json::json!({ "apiVersion": "v2", "name": name, "version": "1.0.0" });
        let mut entries = vec![("Chart.yaml".to_owned(), metadata.to_string())];
        for (path, text) in texts {
            // Actions cannot occur in text, so each opening brace pair is printed by one.
            let fixed = || text.replace("{{", "{{`{{`}}");
            entries.push(match path.split('/').next() {
                Some("crds") => (path, text),
                Some("charts") => (format!("templates/{path}"), fixed()),
                _ => (path, fixed()),
            });
        }
        let entries = entries
            .into_iter()
            .map(|(path, text)| (path.clone(), format!("{name}/{path}"), text.into_bytes()));
        let release = helm::Release { skip_schema: true, ..self.helm.clone() };
        Ok(Chart::from_memory(entries, &files.sources)?
            .render(files, &Values::default(), &release)?
            .documents)
    }
}

fn printed(objects: &[Resource]) -> impl Iterator<Item = String> {
    objects.iter().map(|object| print::to_string(&object.root, Layout::Kustomize))
}
