//! One history. What must hold is worked out here from the story alone, without the applier's rules.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::dice::Dice;
use super::faults::{Faulty, Trouble, is_same};
use super::release::{CANARY, MANIFESTS, Release, blank, name_of};
use crate::apply::cluster::{
    ApiResource, ApplyOptions, Client, DeleteOptions, Patch, Target, text_at,
};
use crate::apply::object::marks;
use crate::apply::plan::Plan;
use crate::apply::run;
use crate::apply::session::access::{Gate, User};
use crate::apply::session::graph::Graph;
use crate::apply::session::options::{Mode, Policy, Scope};
use crate::apply::session::report::{Counts, Event, Outcome};
use crate::apply::session::tracker::Tracker;
use crate::apply::session::{RoundConfig, Session};
use crate::apply::source::Source;
use crate::apply::state::lease::Lease;
use crate::apply::state::lock;
use crate::diagnostic::Failure;

const STEPS: usize = 6;
/// Far longer than anything takes that is not stuck.
const PATIENCE: Duration = Duration::from_secs(120);
const BRIEF_LEASE: Duration = Duration::from_millis(1500);

/// `Err` is the promise that was broken.
type Verdict = Result<(), String>;
type Snapshot = Vec<(Target, Value)>;

pub struct World {
    seed: u64,
    dice: Dice,
    cluster: Arc<dyn Client>,
    release: Release,
    /// Every object that anybody here may make.
    targets: Vec<Target>,
    /// The uids of what others have made, and drench was not told to adopt.
    foreign: BTreeSet<String>,
    story: RefCell<Vec<String>>,
}

fn require(holds: bool, promise: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(promise()) }
}

fn uid(object: &Value) -> &str {
    text_at(object, "/metadata/uid")
}

fn find<'s>(snapshot: &'s Snapshot, target: &Target) -> Option<&'s Value> {
    snapshot.iter().find(|it| is_same(&it.0, target)).map(|it| &it.1)
}

impl World {
    pub fn new(seed: u64, cluster: Arc<dyn Client>) -> Self {
        let mut dice = Dice(seed);
        let release = Release::first(&format!("s{seed}"), &mut dice);
        let mut targets: Vec<_> = release.pool.iter().map(|it| it.target.clone()).collect();
        let namespaced = targets.iter().filter(|it| ["till", "big"].contains(&it.name()));
        targets.extend(
            namespaced.map(|it| it.resource().target(it.namespace(), "theirs")).collect::<Vec<_>>(),
        );
        Self {
            seed,
            dice,
            cluster,
            release,
            targets,
            foreign: BTreeSet::new(),
            story: RefCell::default(),
        }
    }

    /// The error is the broken promise, and then the story.
    pub async fn live_through(mut self) -> Verdict {
        let verdict = self.all_steps().await;
        let definition = &self.targets[1];
        _ = self.cluster.delete(definition, &DeleteOptions::default()).await;
        verdict.map_err(|promise| {
            format!("seed {}: {promise}\n{}", self.seed, self.story.take().join("\n"))
        })
    }

    async fn all_steps(&mut self) -> Verdict {
        let base = ApiResource::namespaces().target("", &self.release.name);
        self.cluster
            .create(&base, &blank(&base), &ApplyOptions::new("kubectl-create"))
            .await
            .unwrap();
        for step in 0..STEPS {
            for _ in 0..self.dice.below(4).min(step * 4) {
                self.release.edit(&mut self.dice);
            }
            for _ in 0..self.dice.below(3) {
                self.meddle().await;
            }
            let dice = &mut self.dice;
            let trouble = match dice.below(12) {
                0..2 => Trouble::None,
                2..4 => Trouble::Noise(4 + dice.below(30)),
                4..6 => Trouble::Refused(dice.below(MANIFESTS)),
                6..8 => Trouble::Stuck(dice.below(MANIFESTS)),
                8..10 => Trouble::Killed(dice.below(60)),
                10 => Trouble::Unlistable([403, 429, 500][dice.below(3)]),
                _ => Trouble::Paused(4 + dice.below(40)),
            };
            let (prune, adopt, allow_destructive) =
                (!dice.one_in(4), dice.one_in(10), !dice.one_in(3));
            let mode = if dice.one_in(3) { Mode::Once } else { Mode::Continuous };
            if matches!(trouble, Trouble::Unlistable(_)) {
                self.leave_a_shared_namespace().await;
            }
            self.step(
                mode,
                Policy { prune, adopt, allow_destructive, ..Policy::default() },
                trouble,
            )
            .await?;
        }
        self.converge().await
    }

    fn tell(&self, line: String) {
        self.story.borrow_mut().push(line);
    }

    fn owner(&self) -> String {
        marks::owner(&self.release.name, "prod")
    }

    /// A person or another owner changes one object. The server may refuse, as for want of a Namespace.
    async fn meddle(&mut self) {
        let target = &self.targets[self.dice.below(self.targets.len())];
        let (cluster, mut object, by_hand) =
            (&self.cluster, blank(target), ApplyOptions::new("kubectl-edit"));
        let edit = |metadata: Value| Patch::Merge(json!({"metadata": metadata}));
        let live = cluster.get(target).await.unwrap();
        let (deed, outcome) = match (&live, self.dice.below(4)) {
            (None, _) if !self.is_served(target).await => return,
            (None, 0) => {
                marks::put(
                    &mut object,
                    "rival.prod",
                    "m0",
                    marks::Retention::of(&Default::default()),
                );
                (
                    "a rival applies",
                    cluster.apply(target, &object, &ApplyOptions::new(marks::FIELD_MANAGER)).await,
                )
            }
            (None, _) => ("somebody creates", cluster.create(target, &object, &by_hand).await),
            (Some(_), 0) => {
                let keep = edit(
                    json!({"annotations": {"argocd.argoproj.io/sync-options": "Prune=false"}}),
                );
                ("somebody protects", cluster.patch(target, &keep, &by_hand).await)
            }
            (Some(_), 1) if target.resource().is_namespaced() => {
                cluster.delete(target, &DeleteOptions::default()).await.unwrap();
                return self.tell(format!("somebody deletes {target}"));
            }
            (Some(live), _) if marks::label(live, marks::OWNER) != Some(&self.owner()) => return,
            (Some(_), _) => (
                "somebody edits",
                cluster.patch(target, &edit(json!({"labels": {"version": "x"}})), &by_hand).await,
            ),
        };
        if let Ok(applied) = outcome {
            self.foreign.extend(live.is_none().then(|| uid(&applied.object).to_owned()));
            self.tell(format!("{deed} {target}"));
        }
    }

    /// Somebody keeps a Secret in the project's Namespace, which then leaves the source.
    async fn leave_a_shared_namespace(&mut self) {
        let theirs = ApiResource::secrets().target(self.targets[0].name(), "theirs");
        let by_hand = ApplyOptions::new("kubectl-create");
        if let Ok(applied) = self.cluster.create(&theirs, &blank(&theirs), &by_hand).await {
            self.foreign.insert(uid(&applied.object).to_owned());
            self.tell(format!("somebody creates {theirs}"));
        }
        self.release.drop_namespace();
    }

    async fn is_served(&self, target: &Target) -> bool {
        let kind = target.resource();
        self.cluster.discover().await.unwrap().get(kind.api_version(), kind.kind()).is_some()
    }

    /// Once all that is being deleted has gone, and discovery has caught up.
    async fn settled(&self) -> Snapshot {
        loop {
            let all = self.snapshot().await;
            let is_known = find(&all, &self.targets[1]).is_some()
                == self.is_served(self.targets.last().unwrap()).await;
            if is_known && all.iter().all(|it| it.1["metadata"]["deletionTimestamp"].is_null()) {
                return all;
            }
            sleep(Duration::from_millis(500)).await;
        }
    }

    async fn snapshot(&self) -> Snapshot {
        let read = async |target: &Target| {
            Some((target.clone(), self.cluster.get(target).await.unwrap()?))
        };
        futures::future::join_all(self.targets.iter().map(read))
            .await
            .into_iter()
            .flatten()
            .collect()
    }

    /// One run, and the promises that hold whatever happens to it. True if it has succeeded.
    async fn step(&mut self, mode: Mode, policy: Policy, trouble: Trouble) -> Result<bool, String> {
        let Policy { prune, adopt, allow_destructive, .. } = policy;
        self.tell(format!("{mode:?}, {trouble:?}, prune {prune}, adopt {adopt}, destructive {allow_destructive}:{}", self.release));
        let (before, dice) = (self.settled().await, Dice(self.dice.below(usize::MAX) as u64));
        let said = self.story.borrow().len();
        let independent = self.independent(&before, mode, policy, trouble);
        let (victim, stuck) = match trouble {
            Trouble::Refused(manifest) => (Some(manifest), None),
            Trouble::Stuck(manifest) => (None, Some(manifest)),
            _ => (None, None),
        };
        let refused =
            self.release.declared().filter(|it| Some(it.1) == victim).map(|it| it.0.target.clone());
        let faulty = Arc::new(Faulty::new(
            self.cluster.clone(),
            &self.release.name,
            trouble,
            refused.collect(),
            dice,
        ));
        let (source, gate) = (self.release.source(stuck), Arc::new(Gate::default()));
        let lease = Lease::new(&*self.cluster, &source.owner, "", PATIENCE, &gate).target;
        // A one-off run prunes last, and so not beside a wait.
        let prunes = allow_destructive && (mode == Mode::Continuous || stuck.is_none());
        let are_through = async || self.are_through(&independent, prunes.then_some(policy)).await;

        let has_succeeded = {
            let mut run =
                std::pin::pin!(self.run(&source, (mode, policy), &faulty, &gate, trouble));
            let others_are_through = async {
                sleep(Duration::from_millis(300)).await;
                while are_through().await.is_err() {
                    sleep(Duration::from_secs(1)).await;
                }
            };
            tokio::select! {
                biased;
                () = faulty.interruption.notified() => match trouble {
                    Trouble::Paused(_) => {
                        sleep(BRIEF_LEASE).await;
                        let released = Patch::Merge(json!({"spec": {"holderIdentity": null}}));
                        let taken = self.cluster.patch(&lease, &released, &ApplyOptions::new("another")).await;
                        faulty.has_lost_the_lease.store(taken.is_ok(), SeqCst);
                        run.await
                    }
                    _ => false,
                },
                has_succeeded = &mut run => has_succeeded,
                _ = timeout(PATIENCE / 2, others_are_through), if stuck.is_some() => false,
            }
        };
        // A request that was under way may still arrive, and the next run would wait out the Lease.
        sleep(Duration::from_millis(if has_succeeded { 0 } else { 300 })).await;
        self.cluster.delete(&lease, &DeleteOptions::default()).await.unwrap();

        let after = self.settled().await;
        require(!faulty.has_written_without_it.load(SeqCst), || {
            "it wrote after it had lost the Lease".into()
        })?;
        let spellings = [CANARY.to_owned(), BASE64_STANDARD.encode(&CANARY[..9])];
        let leak = self.story.borrow()[said..]
            .iter()
            .find(|line| spellings.iter().any(|it| line.contains(it)))
            .cloned();
        require(leak.is_none(), || format!("it printed a secret: {leak:?}"))?;
        are_through().await.map_err(|why| format!("an independent manifest was stopped: {why}"))?;
        for (target, old) in &before {
            self.check_fate(target, old, find(&after, target), policy)?;
        }
        if adopt {
            // It was told to adopt these, whether or not it got so far.
            let told =
                self.release.declared().filter_map(|(thing, _)| find(&before, &thing.target));
            told.for_each(|live| _ = self.foreign.remove(uid(live)));
        }
        Ok(has_succeeded)
    }

    async fn run(
        &self,
        source: &Source,
        (mode, policy): (Mode, Policy),
        faulty: &Arc<Faulty>,
        gate: &Arc<Gate>,
        trouble: Trouble,
    ) -> bool {
        let report = |event: Event| match event {
            Event::Planned(lines) => {
                lines.iter().for_each(|it| self.tell(format!("    {it} {:?}", it.changes)))
            }
            Event::Done(line) => self.tell(format!("    done: {line}")),
            Event::Progress(text) => self.tell(format!("    {text}")),
            Event::Warning(warning) => {
                self.tell(format!("    {warning}: {:?}", warning.parts().notes))
            }
        };
        let tracker = &Tracker::new(Graph::new(&source.index.manifests, mode).unwrap());
        let scope = &Scope { timeout: Some(PATIENCE), ..Scope::default() };
        let config = RoundConfig { source, scope, policy, mode, tracker, report: &report };
        let errors = RefCell::new(Vec::new());
        let work = async {
            let session =
                Session::open(config, User::new(faulty.clone(), None, gate.clone()), None).await?;
            if mode == Mode::Continuous {
                let ended = |outcome: Outcome| errors.borrow_mut().extend(outcome.errors);
                return Failure::unless_empty(run::reconcile(&session, &ended).await?.errors);
            }
            run::apply_once(Plan::make(&session).await?).await.map(drop)
        };
        let length = if matches!(trouble, Trouble::Paused(_)) { BRIEF_LEASE } else { PATIENCE };
        let last = lock::hold(("simulation", length), (&**faulty, gate), &config, work).await.err();
        let errors: Vec<_> =
            errors.take().into_iter().chain(last.into_iter().flat_map(|it| it.0)).collect();
        errors.iter().for_each(|it| self.tell(format!("    error: {it}: {:?}", it.parts().notes)));
        errors.is_empty()
    }

    /// The manifests that nothing stands in the way of.
    fn independent(
        &self,
        before: &Snapshot,
        mode: Mode,
        policy: Policy,
        trouble: Trouble,
    ) -> Vec<usize> {
        let release = &self.release;
        let mut troubled = match trouble {
            Trouble::None => BTreeSet::new(),
            Trouble::Refused(manifest) | Trouble::Stuck(manifest) => [manifest].into(),
            _ => return Vec::new(),
        };
        let is_a_rivals = |target| {
            find(before, target)
                .is_some_and(|it| marks::label(it, marks::OWNER) == Some("rival.prod"))
        };
        let conflicts: Vec<_> =
            release.declared().filter(|it| !policy.adopt && is_a_rivals(&it.0.target)).collect();
        // A one-off run is refused as a whole, for a conflict or for want of consent.
        let may_be_refused = !policy.allow_destructive
            && (mode == Mode::Once || release.declared().next().is_none());
        if may_be_refused || (mode == Mode::Once && !conflicts.is_empty()) {
            return Vec::new();
        }
        troubled.extend(conflicts.iter().map(|it| it.1));
        let is_a_sequence = mode == Mode::Once
            && release.manifests.iter().flatten().all(|it| it.depends_on.is_empty());
        // In a one-off run, a custom resource also waits for a change to its definition.
        let awaits_an_update = |target: &Target| mode == Mode::Once && *target == self.targets[1];
        for at in (0..MANIFESTS).cycle().take(MANIFESTS * MANIFESTS) {
            let mut needs =
                release.manifests[at].as_ref().map_or(Vec::new(), |it| it.depends_on.clone());
            needs.extend((0..at).filter(|_| is_a_sequence));
            let foundations = release.declared().filter(|it| it.1 == at).flat_map(|it| &it.0.needs);
            let missing = foundations
                .map(|at| &release.pool[*at])
                .filter(|it| find(before, &it.target).is_none() || awaits_an_update(&it.target));
            needs.extend(missing.filter_map(|it| it.manifest));
            troubled.extend(needs.iter().any(|other| troubled.contains(other)).then_some(at));
        }
        (0..MANIFESTS)
            .filter(|at| !troubled.contains(at) && release.manifests[*at].is_some())
            .collect()
    }

    /// Whether the manifests' objects are as declared, and with `pruning` whether their orphans have gone.
    async fn are_through(&self, manifests: &[usize], pruning: Option<Policy>) -> Verdict {
        if manifests.is_empty() {
            return Ok(());
        }
        let (now, owner) = (self.snapshot().await, self.owner());
        for thing in &self.release.pool {
            let (target, live) = (&thing.target, find(&now, &thing.target));
            match (thing.manifest, live) {
                (Some(at), _) if manifests.contains(&at) => {
                    let marks = live.map(|it| {
                        (
                            marks::label(it, "version"),
                            marks::label(it, marks::OWNER),
                            marks::manifest(it),
                        )
                    });
                    let expected =
                        (Some(&*thing.version.to_string()), Some(&*owner), &*name_of(at));
                    require(marks == Some(expected), || format!("{target} is not as declared"))?;
                }
                (None, Some(live))
                    if target.resource().is_namespaced()
                        && marks::label(live, marks::OWNER) == Some(&owner) =>
                {
                    let at = manifests.iter().find(|at| name_of(**at) == marks::manifest(live));
                    let prune =
                        at.and_then(|at| self.release.manifests[*at].as_ref()).map(|it| it.prune);
                    let is_due =
                        prune.zip(pruning).is_some_and(|(own, policy)| own.unwrap_or(policy.prune));
                    // A run that was told to adopt it may not have got so far.
                    let may_stay = self.is_kept(live) || marks::was_found(live);
                    require(!is_due || may_stay, || format!("{target} is not pruned"))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn is_kept(&self, live: &Value) -> bool {
        let marks = ["helm.sh/resource-policy", "argocd.argoproj.io/sync-options"];
        let manifests = self.release.manifests.iter().enumerate();
        let own = manifests
            .filter(|it| name_of(it.0) == marks::manifest(live))
            .find_map(|it| it.1.as_ref());
        let is_forbidden = own
            .map_or(marks::annotation(live, "drench/prune") == Some("disabled"), |it| {
                it.prune == Some(false)
            });
        is_forbidden || marks.iter().any(|key| marks::annotation(live, key).is_some())
    }

    fn check_fate(
        &self,
        target: &Target,
        old: &Value,
        new: Option<&Value>,
        policy: Policy,
    ) -> Verdict {
        let is_declared = self.release.declared().any(|it| is_same(&it.0.target, target));
        if marks::label(old, marks::OWNER) == Some("rival.prod") && !(policy.adopt && is_declared) {
            return require(
                new == Some(old)
                    || new.is_some_and(|it| it["metadata"]["labels"] == old["metadata"]["labels"]),
                || format!("the rival's {target} was changed or deleted"),
            );
        }
        let why = match () {
            () if is_declared => "declared",
            () if self.foreign.contains(uid(old)) => "foreign",
            () if self.is_kept(old) => "kept",
            () if !target.resource().is_namespaced() && !policy.allow_destructive => "precious",
            () => return Ok(()),
        };
        require(new.is_some_and(|new| uid(new) == uid(old)), || {
            format!("{target} is {why}, and was deleted")
        })
    }

    /// Once the faults end, and the rival gives way, one round is enough.
    async fn converge(&mut self) -> Verdict {
        let is_a_rivals = |live: &Value| marks::label(live, marks::OWNER) == Some("rival.prod");
        let now = self.settled().await;
        let adopt =
            self.release.declared().any(|it| find(&now, &it.0.target).is_some_and(is_a_rivals));
        let policy = Policy { prune: true, adopt, allow_destructive: true, ..Policy::default() };
        let has_succeeded = self.step(Mode::Continuous, policy, Trouble::None).await?;
        require(has_succeeded, || "the last round failed".into())?;

        let (source, mode) = (&self.release.source(None), Mode::Once);
        let tracker = &Tracker::new(Graph::new(&source.index.manifests, mode).unwrap());
        let config = RoundConfig {
            source,
            scope: &Scope::default(),
            policy,
            mode,
            tracker,
            report: &|_| {},
        };
        let client = Faulty::new(
            self.cluster.clone(),
            &self.release.name,
            Trouble::None,
            Vec::new(),
            Dice(0),
        );
        let session =
            Session::open(config, User::new(Arc::new(client), None, Arc::default()), None)
                .await
                .unwrap();
        let plan = Plan::make(&session).await.unwrap();
        let left = || plan.lines().iter().map(ToString::to_string).collect::<Vec<_>>();
        require(plan.counts() == Counts::default(), || {
            format!("a second round is needed for {:?}", left())
        })
    }
}
