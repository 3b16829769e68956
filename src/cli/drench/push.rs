//! `drench push`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use rayon::prelude::*;
use serde_json::json;

use super::progress::Bar;
use super::project::{Failure, Permission, SAME, ShardFlag};
use super::render::Format;
use super::terminal;
use crate::config::Selection;
use crate::diagnostic::{Diagnostic, Origin, Result, counted, listing};
use crate::inputs::{Files, paths};
use crate::publish::oci::{self, Provenance, Shipment, SignKey, TagState};
use crate::render::Progress;
use crate::store::registry::{self, Contents, Reference};
use crate::store::tree::Tree;
use crate::yaml::Text;

#[derive(Args)]
pub struct Push {
    /// oci://HOST/REPOSITORY or oci-layout://DIR; with :TAG, for one environment
    reference: String,
    /// The project file, or its directory [default: drench.yaml, here or above]
    #[arg(short, long, value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    permission: Permission,
    /// Only these environments (repeatable; globs)
    #[arg(short, long = "env", visible_alias = "environment", value_name = "ENV")]
    environments: Vec<String>,
    #[command(flatten)]
    part: ShardFlag,
    /// Push these environments' directories, with no project
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = ["file", "environments", "shard"])]
    from: Vec<PathBuf>,
    /// Also tag each artifact as ENV-TEXT, which keeps this release (repeatable)
    #[arg(long, value_name = "TEXT")]
    also_tag: Vec<String>,
    /// Sign with this cosign key, whose password is in COSIGN_PASSWORD
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    sign_key: Option<PathBuf>,
    /// The repository of the sources, for the record [default: git's remote "origin"]
    #[arg(long, value_name = "URL")]
    source: Option<String>,
    /// The commit of the sources, for the record [default: git's HEAD]
    #[arg(long, value_name = "TEXT")]
    revision: Option<String>,
    /// Check the tree and print the digests, with no network
    #[arg(long)]
    dry_run: bool,
    /// How to print what was pushed
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    network: registry::Options,
}

/// What there is to push.
struct Batch {
    /// For each environment, its name and its artifact.
    artifacts: Vec<(Text, registry::Artifact)>,
    /// All that the project has, selected or not: each name is a tag that is spoken for.
    known: Vec<Text>,
    /// Where git is asked about the sources, if they are at hand.
    project_dir: Option<PathBuf>,
}

impl Push {
    pub fn run(&self, files: &Files) -> Result<u8, Failure> {
        let reference = Reference::parse(&self.reference)?;
        if reference.digest().is_some() {
            return Err(
                error("an artifact's digest follows from its content", "leave `@…` out").into()
            );
        }
        if reference.tag().is_some() && self.part.shard.is_some() {
            let hint = "leave the tag out, and each environment gets its own";
            return Err(error("every shard would write this one tag", hint).into());
        }
        let key = self.sign_key.as_deref().map(SignKey::read).transpose()?;
        let bar = Bar::new();
        let batch = self.batch(files, &bar)?;
        let (names, artifacts): (Vec<_>, Vec<_>) = batch.artifacts.into_iter().unzip();
        let tags = self.tags(&reference, &names, &batch.known)?;
        let shipments: Vec<_> = artifacts
            .into_iter()
            .zip(tags)
            .map(|(artifact, tags)| Shipment { artifact, tags })
            .collect();

        let (mut summary, mut warnings) = (None, Vec::new());
        if !self.dry_run && !shipments.is_empty() {
            let client = bar.client(&self.network)?;
            let (source, revision) = (self.source.as_deref(), self.revision.as_deref());
            let provenance = &Provenance::new(source, revision, batch.project_dir.as_deref());
            bar.start("Uploading and tagging", 2 * shipments.len());
            let advance = &|| bar.advance(1);
            let push = oci::Push { shipments: &shipments, provenance, key: key.as_ref(), advance };
            let pushed = registry::block_on(push.to(&client, &reference));
            let mut pushed = pushed.map_err(|error| error.note("no tag was moved"))?;
            let states = tag_states(&shipments, &pushed.tags);
            if !pushed.errors.is_empty() {
                let unfinished =
                    error("the push is not complete", "push again; it repeats nothing");
                pushed.errors.push(states.into_iter().fold(unfinished, Diagnostic::note));
                return Err(Failure(pushed.errors));
            }
            warnings = pushed.warnings;
            let moved =
                pushed.tags.iter().flatten().filter(|state| **state == TagState::Moved).count();
            let pushed = counted(shipments.len(), "environment");
            summary = Some(format!("Pushed {pushed}: {} moved", counted(moved, "tag")));
        }
        drop(bar);
        terminal::report(&warnings, &files.sources);
        terminal::print([self.report(&reference, &names, &shipments)])?;
        summary.inspect(|summary| terminal::say(summary));
        Ok(SAME)
    }

    fn batch(&self, files: &Files, bar: &Bar) -> Result<Batch, Failure> {
        if !self.from.is_empty() {
            let artifacts = pack(&self.from, &|_, _| Ok(()), bar)?;
            let known = artifacts.iter().map(|(name, _)| name.clone()).collect();
            return Ok(Batch { artifacts, known, project_dir: None });
        }
        let (files, path) = (&self.permission.grant(files), self.file.as_deref());
        let (project, files) = &super::project::load(files, path, &Default::default())?;
        let (environments, shard) = (self.environments.clone(), self.part.shard);
        let selection = Selection { environments, shard, ..Selection::default() };
        let names = project.environment_names(&selection)?;
        let tree = Tree { root: project.tree_root(files)?, files };
        let permit = |name: &Text| files.permit(&tree.root.join(name.as_str()), Origin::UNKNOWN);
        names.iter().try_for_each(permit)?;
        let _lock = tree.lock(false, || bar.say_tree_is_busy())?;
        let dir =
            |name: &Text| paths::relative(&tree.root.join(name.as_str()), files.working_dir());
        let dirs: Vec<PathBuf> = names.iter().map(dir).collect();
        let (project_name, is_unnamed) = (&project.name, project.is_unnamed);
        let check = |at: usize, contents: &Contents| {
            let index = contents.index();
            // Flux and Argo CD would prune all that a narrowed render has left out.
            if index.is_partial && !is_unnamed {
                let message = format!("`{}` holds only some manifests", dirs[at].display());
                return Err(error(message, "run `drench render` with no `-m` or `--tags`"));
            }
            // A copied directory would put one environment's objects under another's tag.
            if index.project == *project_name && index.environment == names[at] {
                return Ok(());
            }
            let (dir, environment, project) =
                (dirs[at].display(), &index.environment, &index.project);
            let message =
                format!("`{dir}` is the tree of `{environment}` in the project `{project}`");
            Err(error(message, "write it afresh with `drench render --force`"))
        };
        let (artifacts, known) =
            (pack(&dirs, &check, bar)?, project.environment_names(&Selection::default())?);
        Ok(Batch { artifacts, known, project_dir: Some(project.dir.clone()) })
    }

    /// For each environment; the tag that clusters follow comes last.
    fn tags(
        &self,
        reference: &Reference,
        names: &[Text],
        known: &[Text],
    ) -> Result<Vec<Vec<String>>> {
        if reference.tag().is_some() && names.len() > 1 {
            let message = format!("one tag cannot name {}", counted(names.len(), "environment"));
            return Err(error(message, "choose one with `-e`, or leave the tag out"));
        }
        let (mut all, mut taken) = (Vec::new(), BTreeSet::new());
        if self.part.shard.is_some() {
            // The other shards write theirs.
            for other in known.iter().filter(|other| !names.contains(other)) {
                taken.extend(self.also_tag.iter().map(|text| format!("{other}-{text}")));
            }
        }
        for name in names {
            let mut tags: Vec<String> =
                self.also_tag.iter().map(|text| format!("{name}-{text}")).collect();
            if self.also_tag.iter().any(String::is_empty) {
                return Err(error("`--also-tag` is empty", "give it a version or a commit"));
            }
            if let Some(tag) = tags.iter().find(|tag| known.iter().any(|other| other == *tag)) {
                let message = format!(
                    "`--also-tag` would put `{name}` under the tag of the environment `{tag}`"
                );
                return Err(error(message, "choose another text"));
            }
            let own = reference.tag().unwrap_or(name);
            if own != name.as_str() && known.iter().any(|other| other == own) {
                let message =
                    format!("this would put `{name}` under the tag of the environment `{own}`");
                return Err(error(message, "leave the tag out, or choose another"));
            }
            tags.push(own.to_owned());
            for tag in &tags {
                reference.with_tag(tag)?;
                if !taken.insert(tag.clone()) {
                    let hint = "name each environment and each `--also-tag` once";
                    return Err(error(format!("the tag `{tag}` would be written twice"), hint));
                }
            }
            all.push(tags);
        }
        Ok(all)
    }

    fn report(&self, reference: &Reference, names: &[Text], shipments: &[Shipment]) -> String {
        let pinned = |one: &Shipment| format!("{}@{}", reference.repository(), one.artifact.digest);
        let each = names.iter().zip(shipments);
        if self.format == Format::Text {
            return each.map(|(name, one)| format!("{name} {}\n", pinned(one))).collect();
        }
        let entry = |(name, one): (&Text, &Shipment)| {
            let (digest, tags) = (&one.artifact.digest, &one.tags);
            json!({"name": name, "reference": pinned(one), "digest": digest, "tags": tags})
        };
        format!("{:#}\n", json!({"environments": each.map(entry).collect::<Vec<_>>()}))
    }
}

fn pack(
    dirs: &[PathBuf],
    check: &(dyn Fn(usize, &Contents) -> Result<()> + Sync),
    bar: &Bar,
) -> Result<Vec<(Text, registry::Artifact)>, Failure> {
    bar.start("Packing", dirs.len());
    let pack = |at: usize, dir: &Path| -> Result<_> {
        let contents = Contents::from_dir(dir)?;
        check(at, &contents)?;
        contents.refuse_placeholders()?;
        if contents.index().objects.iter().any(|entry| entry.sensitive) {
            let message = format!("`{}` may hold secret values", dir.display());
            return Err(error(
                message,
                "push what `drench render` writes, not `build --with-secrets`",
            ));
        }
        let packed = (contents.index().environment.clone(), contents.artifact());
        bar.advance(1);
        Ok(packed)
    };
    let results: Vec<_> = dirs.par_iter().enumerate().map(|(at, dir)| pack(at, dir)).collect();
    let errors: Vec<_> =
        results.iter().filter_map(|result| result.as_ref().err().cloned()).collect();
    if errors.is_empty() {
        Ok(results.into_iter().flatten().collect())
    } else {
        Err(Failure(errors))
    }
}

/// A line for each state that some tag is in.
fn tag_states(shipments: &[Shipment], states: &[Vec<TagState>]) -> Vec<String> {
    let tags = || shipments.iter().flat_map(|one| &one.tags).zip(states.iter().flatten());
    let line = |(wanted, label): (TagState, &str)| {
        let names =
            listing(tags().filter(|(_, state)| **state == wanted).map(|(tag, _)| tag), usize::MAX);
        (!names.is_empty()).then(|| format!("{label}: {names}"))
    };
    let labels = [
        (TagState::Moved, "moved"),
        (TagState::NotMoved, "not moved"),
        (TagState::Unknown, "old or new, the registry did not say which"),
        (TagState::Unexpected, "now neither the old artifact nor the new"),
        (TagState::Unchanged, "current already"),
    ];
    labels.into_iter().filter_map(line).collect()
}

fn error(message: impl Into<String>, hint: &str) -> Diagnostic {
    Diagnostic::error(Origin::UNKNOWN, message).hint(hint)
}
