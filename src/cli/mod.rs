//! The `drench` command line: flags in, text out. Nothing below this module prints.

mod build;
mod helm;
mod helmfile;
mod init;
mod kustomize;
mod progress;
mod project;
mod render;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Trees and templates are walked recursively, to limits that this leaves ample room for.
const STACK_BYTES: usize = 64 << 20;

/// Compiles DRY Kubernetes configuration into plain YAML for each environment.
#[derive(Parser)]
#[command(name = "drench", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a project, or adopt the sources that are here
    Init(init::Init),
    /// Write each environment's tree of plain YAML
    Render(render::Render),
    /// Print the same objects on standard output
    Build(build::Build),
    /// A stand-in for kustomize 5.8.1, with the same output
    #[command(subcommand)]
    Kustomize(kustomize::Command),
    /// A stand-in for Helm 4.2.0, with the same output
    Helm(Box<helm::Command>),
    /// A stand-in for helmfile 1.5.2, with the same output
    Helmfile(Box<helmfile::Command>),
}

/// Runs the program. This is not part of the library's interface.
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            let is_stand_in = std::env::args_os().nth(1).is_some_and(|command| {
                ["kustomize", "helm", "helmfile"].map(Into::into).contains(&command)
            });
            return ExitCode::from(match (error.use_stderr(), is_stand_in) {
                (false, _) => 0,
                (true, true) => 1,
                (true, false) => 2,
            });
        }
    };
    let run = || match cli.command {
        Command::Render(render) => project::run(|files| render.run(files)),
        Command::Build(build) => project::run(|files| build.run(files)),
        Command::Kustomize(command) => command.run(),
        Command::Helm(command) => command.run(),
        Command::Helmfile(command) => command.run(),
        Command::Init(init) => project::run(|files| init.run(files)),
    };
    match rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(run),
        Err(error) => {
            terminal::say(&format!("error: cannot start threads: {error}"));
            ExitCode::from(2)
        }
    }
}
