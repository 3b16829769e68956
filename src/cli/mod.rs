//! The `drench` command line: flags in, text out. Nothing below this module prints.

mod build;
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
    /// Write each environment's tree of plain YAML
    Render(render::Render),
    /// Print the same objects on standard output
    Build(build::Build),
    /// A stand-in for kustomize 5.8.1, with the same output
    #[command(subcommand)]
    Kustomize(kustomize::Command),
}

/// Runs the program. This is not part of the library's interface.
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            let is_stand_in =
                std::env::args_os().nth(1).is_some_and(|command| command == "kustomize");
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
    };
    match rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(run),
        Err(error) => {
            terminal::say(&format!("error: cannot start threads: {error}"));
            ExitCode::from(2)
        }
    }
}
