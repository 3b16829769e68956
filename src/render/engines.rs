//! What each type of manifest reads, and the engines that all jobs of a run share.

mod tally;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::Project;
use super::charts::ChartInput;
use super::file::{ManifestSpec, ManifestType};
use super::genesis::GenesisInput;
use super::helmfiles::HelmfileInput;
use super::job::{Job, Report};
use super::manifests::Manifest;
use super::render::Purpose;
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, in_order};
use crate::engines::flux::{Cluster, Flux};
use crate::engines::helm::{Charts, Target};
use crate::engines::kustomize::{self, Kustomizations, LoadRestrictor, Options, Watch};
use crate::engines::plain;
use crate::engines::template::{Scope, Templates};
use crate::inputs::Memo;
use crate::kube::manifest::Resource;
use crate::store::index;
use crate::store::tree::File;
use crate::yaml::{At, Node, Text};

/// drench's own files, which may lie among a manifest's.
const OWN_FILES: [&str; 4] = ["drench.yaml", "drench.yml", "drench.hint.yaml", "drench.hint.yml"];

pub enum Input {
    Kustomization { root: At<PathBuf>, restrictor: LoadRestrictor },
    Chart(Box<ChartInput>),
    Helmfile(Box<HelmfileInput>),
    Secrets(Box<GenesisInput>),
    Flux(Box<Cluster>),
    Templates(At<Listing>),
    Yaml(At<Listing>),
}

/// A file, a directory or a glob.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Listing {
    dir: PathBuf,
    path: Text,
    recursive: bool,
}

impl Input {
    /// `namespace` is the last that the overlays set.
    pub fn new(
        project: &Project,
        manifest: &Manifest,
        (spec, scope): (&ManifestSpec, &Scope),
        namespace: Option<&At<Text>>,
    ) -> Result<Self> {
        let own = manifest.own();
        let named_at = own.spec.path.as_ref().unwrap_or(&manifest.name).origin;
        let (dir, path) = &super::remote::source(project.files, &own.dir, spec)
            .map_err(|error| error.or_at(named_at))?;
        let listing = |settings: &Option<super::file::FilesSpec>| {
            let recursive = settings.as_ref().is_some_and(|settings| settings.recursive);
            At::new(
                Listing { dir: dir.to_owned(), path: path.value.clone(), recursive },
                path.origin,
            )
        };
        Ok(match spec.kind.as_deref() {
            Some(ManifestType::Helm) => {
                let chart =
                    At::new(project.files.find(dir, path.as_str(), path.origin)?, path.origin);
                let settings = spec.helm.clone().unwrap_or_default();
                Self::Chart(Box::new(ChartInput::new(
                    project,
                    (chart, &manifest.name),
                    &settings,
                    &own.dir,
                    namespace,
                )?))
            }
            Some(ManifestType::Helmfile) => Self::Helmfile(Box::new(HelmfileInput {
                path: At::new(
                    project.files.find(dir, path.as_str(), path.origin)?.path,
                    path.origin,
                ),
                spec: spec.helmfile.clone().unwrap_or_default(),
                namespace: namespace.cloned(),
                tazuna: manifest.tazuna.as_ref().and_then(|extras| extras.helmfile.clone()),
            })),
            Some(ManifestType::Genesissecret) => {
                let input = GenesisInput::new(project, manifest, path, scope);
                Self::Secrets(Box::new(
                    input.map_err(|it| it.or_rule(Rule::INVALID_GENESIS_SECRET))?,
                ))
            }
            Some(ManifestType::Flux) => {
                let settings = spec.flux.clone().unwrap_or_default();
                Self::Flux(Box::new(super::flux::cluster(
                    project,
                    manifest,
                    &settings,
                    (dir, path),
                )?))
            }
            Some(ManifestType::Template) => Self::Templates(listing(&spec.template)),
            Some(ManifestType::Yaml) => Self::Yaml(listing(&spec.yaml)),
            _ => {
                let found = project.files.find(dir, path.as_str(), path.origin)?;
                if !found.is_dir {
                    return Err(Diagnostic::error(
                        path.origin,
                        format!("`{}` is a file", path.value),
                    )
                    .hint("name the directory that holds the kustomization"));
                }
                let restrictor = spec.kustomize.as_ref().map(|settings| settings.load_restrictor);
                Self::Kustomization {
                    root: At::new(found.path, path.origin),
                    restrictor: restrictor.unwrap_or_default(),
                }
            }
        })
    }

    /// The rule for the kustomizations that it and its overlays read.
    pub fn restrictor(&self) -> LoadRestrictor {
        match self {
            Self::Kustomization { restrictor, .. } => *restrictor,
            _ => LoadRestrictor::RootOnly,
        }
    }

    pub fn kustomization(&self) -> Option<&PathBuf> {
        if let Self::Kustomization { root, .. } = self { Some(root) } else { None }
    }

    /// The rule of an error that stops its engine, and that has no narrower one.
    pub fn rule(&self) -> Rule {
        match self {
            Self::Kustomization { .. } => Rule::KUSTOMIZE_ERROR,
            Self::Chart(_) => Rule::HELM_ERROR,
            Self::Helmfile(_) => Rule::HELMFILE_ERROR,
            Self::Flux(_) => Rule::FLUX_ERROR,
            Self::Templates(_) => Rule::TEMPLATE_ERROR,
            Self::Secrets(_) => Rule::INVALID_GENESIS_SECRET,
            Self::Yaml(_) => Rule::INVALID_SOURCE,
        }
    }

    /// What else to try when it gives no objects.
    pub fn hint_if_empty(&self) -> &'static str {
        match self {
            Self::Kustomization { .. } | Self::Chart(_) | Self::Flux(_) | Self::Secrets(_) => "",
            Self::Helmfile(_) => "its selectors and conditions may leave no release; ",
            Self::Templates(_) => {
                "it takes `*.j2` files, and those in subdirectories with `template: \
                 {recursive: true}`; "
            }
            Self::Yaml(_) => {
                "it takes `*.yaml`, `*.yml` and `*.json`, and those in subdirectories \
                 with `yaml: {recursive: true}`; "
            }
        }
    }
}

pub struct Engines<'a> {
    pub project: &'a Project<'a>,
    restricted: Kustomizations<'a>,
    unrestricted: Kustomizations<'a>,
    charts: Charts,
    flux: Flux<'a>,
    watch: Watch,
    /// By the address of an object's fields, which the entry keeps from being reused.
    printed: Memo<usize, (Node, Result<File>)>,
    tally: tally::Tally,
    templates: Templates,
    template_lists: Memo<Listing, Result<Arc<TemplateList>>>,
    yaml: Memo<Listing, Result<Vec<Resource>>>,
}

struct TemplateList {
    paths: Vec<PathBuf>,
    warnings: Vec<Diagnostic>,
}

impl<'a> Engines<'a> {
    /// Reads the kustomizations and charts of all `jobs`, each once.
    pub fn new(project: &'a Project, jobs: &[&Job], purpose: Purpose) -> Self {
        let watch = match purpose {
            Purpose::Write | Purpose::Review => Watch::Nothing,
            Purpose::Check => Watch::Effects(project.effects.clone()),
            Purpose::Explain | Purpose::Probe => Watch::History,
        };
        let load = |restrictor| {
            let under_rule = jobs.iter().filter(|job| job.input.restrictor() == restrictor);
            let roots: Vec<_> = under_rule.flat_map(|job| job.kustomizations()).cloned().collect();
            Kustomizations::load(
                project.files,
                Options { restrictor, strict: true, watch: watch.clone() },
                &roots,
            )
        };
        let charts = Charts::default();
        let distinct: BTreeMap<_, _> = jobs
            .iter()
            .filter_map(|job| {
                if let Input::Chart(input) = &job.input {
                    Some((&input.chart.path, &input.chart))
                } else {
                    None
                }
            })
            .collect();
        distinct
            .par_iter()
            .for_each(|(_, chart)| drop(charts.load(project.files, chart, chart.origin)));
        Self {
            project,
            restricted: load(LoadRestrictor::RootOnly),
            unrestricted: load(LoadRestrictor::None),
            charts,
            flux: Flux::new(project.files, watch.clone()),
            watch,
            printed: Memo::default(),
            tally: Default::default(),
            templates: Templates::new(project.files),
            template_lists: Memo::default(),
            yaml: Memo::default(),
        }
    }

    pub fn sources(&self) -> &crate::diagnostic::Sources {
        self.project.sources()
    }

    pub fn kustomize(&self, input: &Input) -> &Kustomizations<'a> {
        match input.restrictor() {
            LoadRestrictor::RootOnly => &self.restricted,
            LoadRestrictor::None => &self.unrestricted,
        }
    }

    /// CustomResourceDefinitions are most of a tree's bytes, and are seldom changed, so one that
    /// environments share is printed and hashed once.
    pub fn print(&self, resource: &Resource, manifest: &Text) -> Result<File> {
        self.tally.count(|| self.print_once(resource, manifest))
    }

    fn print_once(&self, resource: &Resource, manifest: &Text) -> Result<File> {
        if resource.kind() != "CustomResourceDefinition" {
            return File::new(resource, manifest);
        }
        let print = || (resource.root.clone(), File::new(resource, manifest));
        let mut file =
            self.printed.get_or_make(&resource.root.entries().as_ptr().addr(), print).1?;
        file.entry.manifest = manifest.clone();
        Ok(file)
    }

    /// In no fixed order.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        [
            self.restricted.take_warnings(),
            self.unrestricted.take_warnings(),
            self.flux.take_warnings(),
        ]
        .concat()
    }

    /// What the overlays start from.
    pub fn base<'i>(
        &self,
        input: &'i Input,
        (scope, target): (&Scope, &Target),
        is_edited: bool,
        report: &mut Report,
    ) -> Result<kustomize::Base<'i>> {
        let warnings = &mut report.diagnostics;
        let (objects, origin) = match input {
            Input::Kustomization { root, .. } => return Ok(kustomize::Base::Root(root)),
            Input::Templates(listing) => {
                (self.render_templates(listing, scope, warnings), listing.origin)
            }
            Input::Chart(input) => {
                let files = self.project.files;
                let chart = self.charts.load(files, &input.chart, input.chart.origin)?;
                (input.render(&chart, files, target, warnings), input.chart.origin)
            }
            Input::Helmfile(input) => (
                input.render(
                    self.project.files,
                    (&self.charts, &self.watch),
                    (scope, target),
                    warnings,
                ),
                input.path.origin,
            ),
            Input::Secrets(input) => {
                warnings.extend(input.warnings.iter().cloned());
                return Ok(kustomize::Base::Objects(input.blanks.clone()));
            }
            Input::Flux(cluster) => (
                Ok(super::flux::expand(&self.flux, (cluster, target), is_edited, report)),
                cluster.entry.origin,
            ),
            Input::Yaml(listing) => (self.read_yaml(listing), listing.origin),
        };
        objects.map(kustomize::Base::Objects).map_err(|error| error.or_at(origin))
    }

    fn read_yaml(&self, listing: &Listing) -> Result<Vec<Resource>> {
        self.yaml.get_or_make(listing, || {
            plain::read_all(
                self.project.files,
                &self.list(listing, &plain::ENDINGS)?,
                Origin::UNKNOWN,
            )
        })
    }

    fn render_templates(
        &self,
        listing: &Listing,
        scope: &Scope,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Resource>> {
        let list = self.template_lists.get_or_make(listing, || self.list_templates(listing))?;
        warnings.extend(list.warnings.iter().cloned());
        let render = |path: &PathBuf| {
            let (mut resources, mut said) = (Vec::new(), Vec::new());
            for document in self.templates.render(path, scope, &mut said)? {
                plain::add_objects(&document, &mut resources)?;
            }
            Ok((resources, said))
        };
        let (resources, said): (Vec<_>, Vec<_>) =
            in_order(list.paths.par_iter().map(render).collect())?.into_iter().unzip();
        warnings.extend(said.into_iter().flatten());
        Ok(resources.into_iter().flatten().collect())
    }

    /// A directory or a glob never leads to drench's own files, or into `vendor/` or an environment's
    /// tree. Other files below `output` are the user's.
    fn list(
        &self,
        Listing { dir, path, recursive }: &Listing,
        endings: &[&str],
    ) -> Result<Vec<PathBuf>> {
        let Project { files, dir: project_dir, output, .. } = self.project;
        let mut paths = plain::list(files, dir, path, Origin::UNKNOWN, *recursive, endings)?;
        let tree =
            files.try_find(project_dir, Path::new(output.as_str())).ok().map(|found| found.path);
        let trees: Vec<_> = tree.iter().chain(&self.project.other_tree).collect();
        let is_rendered = |tree: &Path, path: &Path| {
            let mut below = path.strip_prefix(tree).into_iter().flatten();
            let (Some(name), Some(_)) = (below.next(), below.next()) else { return false };
            // Beside the sources, a directory of an environment's name is as likely one of them.
            (!project_dir.starts_with(tree) && self.project.renders(&name.to_string_lossy()))
                || files.try_find(tree, &Path::new(name).join(index::FILE_NAME)).is_ok()
        };
        let is_remote = files.is_vendored(&dir.join(path.as_str()));
        paths.retain(|path| {
            !OWN_FILES.iter().any(|name| path.ends_with(name))
                && (is_remote || !files.is_vendored(path))
                && !trees.iter().any(|tree| is_rendered(tree, path))
        });
        Ok(paths)
    }

    fn list_templates(&self, listing: &Listing) -> Result<Arc<TemplateList>> {
        let files = self.project.files;
        let named = files.try_find(&listing.dir, Path::new(listing.path.as_str())).ok();
        if let Some(file) = named.as_ref().filter(|found| !found.is_dir) {
            return Ok(Arc::new(TemplateList {
                paths: vec![file.path.clone()],
                warnings: Vec::new(),
            }));
        }
        let mut paths = self.list(listing, &[".j2", ".yaml", ".yml"])?;
        paths.retain(|path| {
            path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"_"))
        });
        let is_template = |path: &PathBuf| {
            named.is_none() || path.extension().is_some_and(|end| end.eq_ignore_ascii_case("j2"))
        };
        let (paths, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_template);
        let left_out = |path: &PathBuf| {
            let source = files.text(path, Origin::UNKNOWN).ok()?;
            let (at, _) = source
                .text
                .match_indices("apiVersion:")
                .find(|(at, _)| *at == 0 || source.text[..*at].ends_with('\n'))?;
            Some(
                Diagnostic::warning(
                    Rule::IGNORED_FILE,
                    source.origin(at),
                    "this file is left out, because a `template` manifest takes only `*.j2`",
                )
                .hint("add `.j2` to its name; or, if a template reads it, start its name with `_`"),
            )
        };
        Ok(Arc::new(TemplateList { paths, warnings: others.iter().filter_map(left_out).collect() }))
    }
}
