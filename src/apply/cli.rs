//! The `drench-apply` command line.

use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Parser, Subcommand};
use serde_json::json;

use super::access::{Gate, User};
use super::board::Board;
use super::flags::{PolicyFlags, ScopeFlags};
use super::graph::Graph;
use super::options::{Mode, Policy};
use super::plan::Plan;
use super::printer::{Format, Printer};
use super::prune::{self, Ownership};
use super::report::{Counts, Event, Failure};
use super::session::{Session, Setting, guard};
use super::source::SourceFlags;
use super::state::{State, Unread};
use super::{lock, reconcile, refusal, scheduler, state, status};
use crate::cluster::KubeClient;
use crate::diagnostic::{Sources, counted};
use crate::help::{Manual, Program};
use crate::terminal::{self, DIFFERENT, FAILED, SAME};

/// Takes a rendered environment to a cluster. It asks the server before it writes, and deletes only
/// what is provably its own.
#[derive(Parser)]
#[command(name = "drench-apply", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

impl Program for Cli {
    const EXAMPLES: &str = include_str!("examples.txt");
}

#[derive(Subcommand)]
enum Command {
    /// Show what `apply` would do, with the server's verdict on each write; exit 1 if anything
    Plan(Change),
    /// Make the cluster match the source
    Apply(Change),
    /// Delete what the environment owns
    Destroy(Destroy),
    /// Show whether each object is ready
    Status(Common),
    /// Show the record of what was applied, and compare with it
    #[command(subcommand)]
    State(state::cli::Command),
    /// Apply a tag or directory again and again, and so repair drift
    Reconcile(reconcile::Flags),
    #[command(flatten)]
    Manual(Manual),
}

#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    pub source: SourceFlags,
    #[command(flatten)]
    pub scope: ScopeFlags,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Change {
    #[command(flatten)]
    pub policy: PolicyFlags,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
struct Destroy {
    /// Delete, Namespaces, PersistentVolumeClaims and CRDs too; without it, only list
    #[arg(long)]
    yes: bool,
    /// Wait until the objects are gone
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    common: Common,
}

/// Runs the program. This is not part of the library's interface.
pub fn main() -> ExitCode {
    let command = Cli::from_arguments().unwrap_or_else(|error| error.exit()).command;
    let run = async {
        match &command {
            Command::Plan(Change { policy, common }) => {
                common
                    .run_as(None, policy.policy(), async |session, out| plan(session, out).await)
                    .await
            }
            Command::Apply(Change { policy, common }) => {
                let apply = async |session: &Session<'_>, out: &_| {
                    carry_out(Plan::make(session).await?, out).await
                };
                common.run_as(Some("apply"), policy.policy(), apply).await
            }
            Command::Destroy(Destroy { yes, wait, common }) => {
                let destroy =
                    async |session: &Session<'_>, out: &_| destroy(session, *yes, out).await;
                let policy = Policy { wait: *wait, ..Policy::default() };
                common.run_as(yes.then_some("destroy"), policy, destroy).await
            }
            Command::State(command) => command.run().await,
            Command::Reconcile(flags) => flags.run().await,
            Command::Manual(manual) => manual.run::<Cli>().unwrap_or_else(|error| {
                terminal::report(&[error], &Sources::default());
                FAILED
            }),
            Command::Status(common) => {
                common.run(async |session, out| status(session, out).await).await
            }
        }
    };
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => ExitCode::from(runtime.block_on(run)),
        Err(error) => {
            terminal::say(&format!("error: cannot start: {error}"));
            ExitCode::from(FAILED)
        }
    }
}

impl Common {
    /// Loads the source, passes the guard, runs a command that gives an exit code, and reports.
    pub async fn run(
        &self,
        command: impl AsyncFnOnce(&Session<'_>, &Printer) -> Result<u8, Failure>,
    ) -> u8 {
        self.run_as(None, Policy::default(), command).await
    }

    /// A command that writes gives its name as `writer`, and holds the environment's Lease.
    pub async fn run_as(
        &self,
        writer: Option<&str>,
        policy: Policy,
        command: impl AsyncFnOnce(&Session<'_>, &Printer) -> Result<u8, Failure>,
    ) -> u8 {
        let (out, scope) = (Printer::new(self.format), &self.scope.scope());
        if scope.show_secrets {
            out.sources.show_secrets();
        }
        let outcome = async {
            let source = self.source.load(&out.sources).await?;
            out.field("owner", json!(source.owner));
            out.field("digest", json!(source.digest));
            let (report, mode) = (|event: Event| out.event(event), Mode::Once);
            let board = &Board::new(Graph::new(&source.index.manifests, mode)?);
            let setting = Setting { source: &source, scope, policy, mode, board, report: &report };
            let (client, gate) =
                (Arc::new(KubeClient::open(&self.scope.connection)?), Arc::new(Gate::default()));
            // No request is sent before the context has passed.
            guard(&source.index, client.context())?;
            let work = async {
                let home = User::new(client.clone(), scope.namespace.clone(), gate.clone());
                let session = Session::open(setting, home, None).await?;
                let (owner, context) = (&source.owner, client.context());
                out.field("context", json!(context));
                let digest = source.digest.as_ref().map_or(String::new(), |it| format!(" at {it}"));
                session.progress(&format!("`{owner}`{digest}, context `{context}`"));
                command(&session, &out).await
            };
            match writer {
                Some(name) => {
                    lock::hold((name, lock::LEASE_DURATION), (&*client, &gate), &setting, work)
                        .await
                }
                None => work.await,
            }
        };
        let (code, errors) = match outcome.await {
            Ok(code) => (code, Vec::new()),
            Err(Failure(errors)) => (FAILED, errors),
        };
        out.finish(&errors).map(|()| code).unwrap_or_else(|error| {
            terminal::report(&[error], &out.sources);
            FAILED
        })
    }
}

async fn plan(session: &Session<'_>, out: &Printer) -> Result<u8, Failure> {
    let plan = Plan::make(session).await?;
    session.report(Event::Steps(&plan.lines()));
    plan.rejections()?;
    for objection in plan.round.ownership.objections() {
        session.warn(objection.note("`apply` would refuse this plan"));
    }
    Ok(if sum_up_plan(plan.counts(), out) == Counts::default() { SAME } else { DIFFERENT })
}

fn sum_up_plan(counts: Counts, out: &Printer) -> Counts {
    let Counts { add, change, destroy } = counts;
    out.text(&format!("Plan: {add} to add, {change} to change, {destroy} to destroy"));
    out.field("summary", json!(counts));
    counts
}

pub async fn carry_out(plan: Plan<'_, '_>, out: &Printer) -> Result<u8, Failure> {
    let counts = scheduler::apply_once(plan).await?;
    let Counts { add, change, destroy } = counts;
    out.text(&format!("Applied: {add} added, {change} changed, {destroy} destroyed"));
    out.field("summary", json!(counts));
    Ok(SAME)
}

async fn destroy(session: &Session<'_>, has_consent: bool, out: &Printer) -> Result<u8, Failure> {
    let state = match State::read_or_warn(session).await {
        Err(Unread::Failed) => {
            return Err(refusal("nothing is destroyed while State cannot be read").into());
        }
        state => state.ok(),
    };
    let ownership = Ownership::for_destroying(session, state.as_ref()).await?;
    let lines: Vec<_> = ownership.lines().collect();
    session.report(Event::Steps(&lines));
    if !has_consent {
        sum_up_plan(Counts::of(lines.iter().map(|line| line.action)), out);
        return Err(refusal("nothing is destroyed without consent").hint("pass `--yes`").into());
    }
    let destroy = prune::destroy(session, &ownership, state.as_ref()).await?;
    out.text(&format!("Destroyed: {}", counted(destroy, "object")));
    out.field("summary", json!(Counts { destroy, ..Counts::default() }));
    Ok(SAME)
}

/// An object that is not ready is an answer. Only one that cannot be read is an error.
async fn status(session: &Session<'_>, out: &Printer) -> Result<u8, Failure> {
    let all = status::of(session).await?;
    for one in &all {
        let message = one.message.as_ref().map_or(String::new(), |it| format!(" ({it})"));
        out.text(&format!("{:<8} {}{message}", one.status, one.subject));
    }
    let count = |status| all.iter().filter(|one| one.status == status).count();
    out.text(&format!("Status: {} of {} ready", count("Ready"), all.len()));
    out.field("objects", json!(all));
    match count("Error") {
        0 => Ok(SAME),
        unread => Err(refusal(format!("cannot read {}", counted(unread, "object"))).into()),
    }
}

#[cfg(test)]
mod tests {
    use crate::help::testing;

    #[test]
    fn every_example_parses() {
        testing::assert_examples_parse::<super::Cli>();
    }

    #[test]
    fn the_reference_is_its_own_golden() {
        testing::assert_reference_is_current::<super::Cli>("docs/reference/drench-apply.md");
    }
}
