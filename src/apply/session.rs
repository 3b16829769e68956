//! One run's view: which manifests it is about, and as whom it reaches which cluster.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use rustc_hash::FxHashSet;

use super::report::Event;
use super::source::Source;
use super::{order, refusal};
use crate::cluster::{Client, Connection, Discovery, KubeClient, parse_duration};
use crate::diagnostic::{Diagnostic, Origin, Result, listing};
use crate::index::{ApplySettings, Index, ManifestEntry, SecretKey, select_manifests};
use crate::manifest::Pattern;
use crate::yaml::Text;

#[derive(Args, Clone, Default)]
pub struct Scope {
    /// Only these manifests (repeatable; globs)
    #[arg(short, long = "manifest", value_name = "MANIFEST")]
    manifests: Vec<String>,
    /// Only manifests with one of these tags; their dependencies are not added
    #[arg(short, long, value_name = "A,B", value_delimiter = ',')]
    tags: Vec<String>,
    /// Where objects that name no namespace go [default: the context's]
    #[arg(short, long, value_name = "NAMESPACE")]
    namespace: Option<String>,
    /// The ServiceAccount to act as for a manifest that names none
    #[arg(long, value_name = "NAME")]
    default_service_account: Option<String>,
    /// How long each wait may take [default: the manifest's `apply.timeout`]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Where the relative paths of secret providers start
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub secrets_dir: PathBuf,
    /// Let secret providers read this directory or file, though it lies outside (repeatable)
    #[arg(long, value_name = "PATH")]
    pub allow_path: Vec<PathBuf>,
    /// Show the values that are otherwise masked as secret
    #[arg(long)]
    pub show_secrets: bool,
    #[command(flatten)]
    pub connection: Connection,
}

pub struct Session<'a> {
    pub source: &'a Source,
    pub scope: &'a Scope,
    /// The kubeconfig's own cluster and user. State, keys and other kubeconfigs are read here.
    pub home: KubeClient,
    /// The first is `home`'s.
    pub clusters: Vec<Cluster>,
    /// Those of the index, in its order.
    pub manifests: Vec<Manifest<'a>>,
    has_held_back: bool,
    report: &'a dyn Fn(Event),
    said: RefCell<FxHashSet<Diagnostic>>,
}

pub struct Cluster {
    /// The namespace and Secret of its kubeconfig.
    through: Option<(Text, SecretKey)>,
    /// Its own user, and then each ServiceAccount that the run acts as there.
    pub users: Vec<KubeClient>,
    accounts: Vec<Option<(Text, Text)>>,
    pub discovery: Discovery,
}

pub struct Manifest<'a> {
    pub entry: &'a ManifestEntry,
    pub settings: ApplySettings,
    pub layer: usize,
    pub selected: bool,
    rests: bool,
    /// Where it goes, and which of the users there applies it. Valid only if it is selected.
    pub cluster: usize,
    user: usize,
}

impl Manifest<'_> {
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    pub fn is_suspended(&self) -> bool {
        self.settings.suspend == Some(true)
    }

    /// Whether this run may write its objects.
    pub fn is_active(&self) -> bool {
        self.selected && !self.rests && !self.is_suspended()
    }
}

impl<'a> Session<'a> {
    /// No request is sent before the context has passed the guard.
    pub async fn open(
        source: &'a Source,
        scope: &'a Scope,
        report: &'a dyn Fn(Event),
    ) -> Result<Self> {
        let index = &source.index;
        let tags: Vec<String> = scope.tags.iter().map(|tag| tag.trim().to_owned()).collect();
        let subjects = index.manifests.iter().map(|one| (order::names(one), one.tags.iter()));
        let selected = select_manifests(&scope.manifests, &tags, subjects)?;
        let layers = order::layers(&index.manifests)?;
        let home = KubeClient::open(&scope.connection)?;
        guard(index, home.context())?;
        let home = scope.namespace.as_ref().map_or(home.clone(), |name| home.in_namespace(name));
        let clusters = vec![Cluster::open(None, home.clone()).await?];
        let (manifests, has_held_back, said) = Default::default();
        let mut session =
            Self { source, scope, home, clusters, manifests, has_held_back, report, said };
        for ((entry, mut selected), layer) in index.manifests.iter().zip(selected).zip(layers) {
            let settings = index.apply_settings(entry);
            let place = if selected { session.reach(&settings).await } else { Ok((0, 0)) };
            let (cluster, user) = match place {
                Ok(place) => place,
                // Suspending a manifest is how to go on while its cluster is down.
                Err(error) if settings.suspend == Some(true) => {
                    session.warn(error.within(&[], &[&entry.name]));
                    selected = false;
                    (0, 0)
                }
                Err(error) => return Err(error.within(&[], &[&entry.name])),
            };
            let manifest =
                Manifest { entry, settings, layer, selected, rests: false, cluster, user };
            session.manifests.push(manifest);
        }
        // An object may have moved to one of these, and only its cluster can tell its address.
        for manifest in session.manifests.iter_mut().filter(|manifest| !manifest.selected) {
            let through = way_to(&manifest.settings);
            manifest.cluster =
                session.clusters.iter().position(|it| it.through == through).unwrap_or(0);
        }
        Ok(session)
    }

    async fn reach(&mut self, settings: &ApplySettings) -> Result<(usize, usize)> {
        let namespace = settings.namespace();
        let through = way_to(settings);
        let known = self.clusters.iter().position(|cluster| cluster.through == through);
        if let (None, Some((_, secret))) = (known, &through) {
            let client = self.home.through_secret(namespace, &secret.name, secret.key.as_deref());
            let client = client.await?;
            let client = self
                .scope
                .namespace
                .as_ref()
                .map_or(client.clone(), |name| client.in_namespace(name));
            self.clusters.push(Cluster::open(through, client).await?);
        }
        let at = known.unwrap_or(self.clusters.len() - 1);
        let account = self.account(settings);
        let cluster = &mut self.clusters[at];
        let user = cluster.accounts.iter().position(|known| *known == account);
        if let (None, Some((namespace, name))) = (user, &account) {
            cluster.users.push(cluster.users[0].as_service_account(namespace, name)?);
            cluster.accounts.push(account);
        }
        Ok((at, user.unwrap_or(cluster.users.len() - 1)))
    }

    fn account(&self, settings: &ApplySettings) -> Option<(Text, Text)> {
        let own = settings.service_account_name.as_deref().filter(|name| !name.is_empty());
        let name = own.or(self.scope.default_service_account.as_deref())?;
        Some((settings.namespace().into(), name.into()))
    }

    pub fn client_of(&self, manifest: usize) -> &KubeClient {
        let manifest = &self.manifests[manifest];
        &self.clusters[manifest.cluster].users[manifest.user]
    }

    /// Who deletes the objects of a manifest that is no longer declared.
    pub fn client_for_removed(&self, cluster: usize) -> Result<KubeClient> {
        let own = &self.clusters[cluster].users[0];
        match self.account(&self.source.index.apply) {
            Some((namespace, name)) => own.as_service_account(&namespace, &name),
            None => Ok(own.clone()),
        }
    }

    pub fn is_same_server(&self, a: usize, b: usize) -> bool {
        self.clusters[a].users[0].server() == self.clusters[b].users[0].server()
    }

    /// Leaves these manifests alone in this run, as if they were suspended.
    pub fn rest(&mut self, rests: impl Fn(&str) -> bool) {
        self.manifests.iter_mut().for_each(|manifest| manifest.rests = rests(manifest.name()));
    }

    /// Leaves these manifests out for a fault, after which the run must prune nothing.
    pub fn hold_back(&mut self, manifests: &[usize]) {
        manifests.iter().for_each(|at| self.manifests[*at].rests = true);
        self.has_held_back = true;
    }

    pub fn has_held_back(&self) -> bool {
        self.has_held_back
    }

    /// Whether the run must leave alone the objects of manifests that it does not know.
    pub fn is_narrowed(&self) -> bool {
        !self.scope.manifests.is_empty()
            || !self.scope.tags.is_empty()
            || self.has_held_back
            || self.source.index.is_partial
            || self.source.index.apply.suspend == Some(true)
    }

    pub fn timeout(&self, manifest: Option<usize>) -> Duration {
        let settings = manifest.map_or(&self.source.index.apply, |at| &self.manifests[at].settings);
        self.scope.timeout.unwrap_or(settings.timeout())
    }

    pub fn report(&self, event: Event) {
        (self.report)(event);
    }

    pub fn progress(&self, text: &str) {
        self.report(Event::Progress(text));
    }

    pub fn progress_once(&self, text: &str) {
        if self.said.borrow_mut().insert(refusal(text)) {
            self.progress(text);
        }
    }

    /// Says each thing once.
    pub fn warn(&self, warning: Diagnostic) {
        let warning = warning.demoted();
        if self.said.borrow_mut().insert(warning.clone()) {
            self.report(Event::Warning(&warning));
        }
    }
}

impl Cluster {
    async fn open(through: Option<(Text, SecretKey)>, client: KubeClient) -> Result<Self> {
        let discovery = client.discover().await;
        let discovery = discovery.map_err(|error| error.diagnostic("list the server's kinds"))?;
        Ok(Self { through, users: vec![client], accounts: vec![None], discovery })
    }
}

fn way_to(settings: &ApplySettings) -> Option<(Text, SecretKey)> {
    settings.kube_config.as_ref().map(|it| (settings.namespace().into(), it.secret_ref.clone()))
}

pub fn guard(index: &Index, context: &str) -> Result<()> {
    let patterns = &index.context_matches;
    let mut hits = 0;
    for pattern in patterns {
        let compiled = Pattern::new(pattern, Origin::UNKNOWN)?;
        hits += usize::from(!compiled.is_any() && compiled.matches(context));
    }
    let needs_all = index.context_match_mode == "and";
    if hits == patterns.len() || (hits > 0 && !needs_all) {
        return Ok(());
    }
    let (environment, patterns) = (&index.environment, listing(patterns, 10));
    Err(refusal(format!("the context `{context}` is not one for the environment `{environment}`"))
        .note(format!(
            "by `context_matches`, its whole name must match {} of {patterns}",
            if needs_all { "all" } else { "one" }
        ))
        .hint("choose another with `--context`"))
}
