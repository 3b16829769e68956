//! `drench helmfile`: the original's flags, output and exit codes.

use std::process::ExitCode;

use clap::Args;

#[derive(Args)]
pub struct Command {}

impl Command {
    pub fn run(self) -> ExitCode {
        ExitCode::FAILURE
    }
}
