//! The `drench-apply` command line.

use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use serde_json::json;

use super::orphans::{self, Removal};
use super::plan::{self, Plan, Policy};
use super::printer::{Format, Printer};
use super::report::{Counts, Event, Failure};
use super::session::{Scope, Session};
use super::source::SourceFlags;
use super::{act, lock, reconcile, refusal, remove, state, status};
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
    pub scope: Scope,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Change {
    #[command(flatten)]
    pub policy: Policy,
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
            Command::Plan(flags) => {
                flags.common.run(async |session, out| plan(session, &flags.policy, out).await).await
            }
            Command::Apply(flags) => {
                let apply =
                    async |session: &Session<'_>, out: &_| apply(session, &flags.policy, out).await;
                flags.common.run_as(Some("apply"), apply).await
            }
            Command::Destroy(flags) => {
                let destroy =
                    async |session: &Session<'_>, out: &_| destroy(session, flags, out).await;
                flags.common.run_as(flags.yes.then_some("destroy"), destroy).await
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
        self.run_as(None, command).await
    }

    /// A command that writes gives its name as `writer`, and holds the environment's Lease.
    pub async fn run_as(
        &self,
        writer: Option<&str>,
        command: impl AsyncFnOnce(&Session<'_>, &Printer) -> Result<u8, Failure>,
    ) -> u8 {
        let out = Printer::new(self.format);
        if self.scope.show_secrets {
            out.sources.show_secrets();
        }
        let outcome = async {
            let source = self.source.load(&out.sources).await?;
            out.field("owner", json!(source.owner));
            out.field("digest", json!(source.digest));
            let report = |event: Event| out.event(event);
            let work = async {
                let session = Session::open(&source, &self.scope, &report).await?;
                let (owner, context) = (&source.owner, session.home.context());
                out.field("context", json!(context));
                let digest = source.digest.as_ref().map_or(String::new(), |it| format!(" at {it}"));
                session.progress(&format!("`{owner}`{digest}, context `{context}`"));
                command(&session, &out).await
            };
            match writer {
                Some(name) => lock::hold(name, (&source, &self.scope), &report, work).await,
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

async fn plan(session: &Session<'_>, policy: &Policy, out: &Printer) -> Result<u8, Failure> {
    let plan = plan::make(session, policy).await?;
    plan.lines(session).iter().for_each(|line| session.report(Event::Step(line)));
    plan.rejections()?;
    for objection in &plan.objections {
        session.warn(objection.clone().note("`apply` would refuse this plan"));
    }
    Ok(if sum_up_plan(plan.counts(), out) == Counts::default() { SAME } else { DIFFERENT })
}

fn sum_up_plan(counts: Counts, out: &Printer) -> Counts {
    let Counts { add, change, destroy } = counts;
    out.text(&format!("Plan: {add} to add, {change} to change, {destroy} to destroy"));
    out.field("summary", json!(counts));
    counts
}

async fn apply(session: &Session<'_>, policy: &Policy, out: &Printer) -> Result<u8, Failure> {
    carry_out(session, plan::make(session, policy).await?, policy, out).await
}

pub async fn carry_out<'a>(
    session: &Session<'a>,
    plan: Plan<'a>,
    policy: &Policy,
    out: &Printer,
) -> Result<u8, Failure> {
    let counts = act::apply(session, plan, policy).await?;
    let Counts { add, change, destroy } = counts;
    out.text(&format!("Applied: {add} added, {change} changed, {destroy} destroyed"));
    out.field("summary", json!(counts));
    Ok(SAME)
}

async fn destroy(session: &Session<'_>, flags: &Destroy, out: &Printer) -> Result<u8, Failure> {
    let removals = remove::everything(session).await?;
    let lines: Vec<_> = orphans::news(&removals).map(Removal::line).collect();
    lines.iter().for_each(|line| session.report(Event::Step(line)));
    if !flags.yes {
        sum_up_plan(Counts::of(lines.iter().map(|line| line.action)), out);
        return Err(refusal("nothing is destroyed without consent").hint("pass `--yes`").into());
    }
    let destroy = remove::destroy(session, &removals, flags.wait).await?;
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
        testing::assert_reference_is_current::<super::Cli>("docs/reference-apply.md");
    }
}
