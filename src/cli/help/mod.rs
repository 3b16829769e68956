//! What both programs say of themselves: examples in `--help`, completions and man pages.

mod man;
#[cfg(test)]
mod reference;
#[cfg(test)]
pub mod testing;

use clap::builder::StyledStr;
use clap::{Command, CommandFactory, Parser};

pub use self::man::Manual;

/// A program's command line, with its examples.
pub trait Program: Parser {
    /// A paragraph for each command: its full name, then lines that a shell would take.
    const EXAMPLES: &str;

    fn documented() -> Command {
        documented::<Self>(<Self as CommandFactory>::command())
    }

    fn from_arguments() -> std::result::Result<Self, clap::Error> {
        // Only help needs the examples, and clap gives help as an error.
        Self::try_parse()
            .or_else(|_| Self::from_arg_matches_mut(&mut Self::documented().try_get_matches()?))
    }

    /// `name` is such as `drench export flux`.
    fn examples(name: &str) -> impl Iterator<Item = &'static str> {
        let mut paragraphs = Self::EXAMPLES.split("\n\n").map(str::lines);
        let own = paragraphs.find(|lines| lines.clone().next() == Some(name));
        own.into_iter().flatten().skip(1).map(str::trim)
    }
}

fn documented<P: Program>(mut program: Command) -> Command {
    program.build();
    let name = program.get_name().to_owned();
    with_examples::<P>(program, &name)
}

fn with_examples<P: Program>(command: Command, name: &str) -> Command {
    if command.get_name() == "help" {
        return command;
    }
    let heading = *command.get_styles().get_header();
    let lines: String = P::examples(name).flat_map(|line| ["\n  ", line]).collect();
    let help = StyledStr::from(format!("{heading}Examples:{heading:#}{lines}"));
    command.after_help(help).mut_subcommands(|subcommand| {
        let name = format!("{name} {}", subcommand.get_name());
        with_examples::<P>(subcommand, &name)
    })
}

/// The program and every command below it, parents first, each under its full name.
fn every_command<P: Program>() -> Vec<(String, Command)> {
    let program = documented::<P>(P::command().disable_help_subcommand(true));
    let (mut all, mut pending) = (Vec::new(), vec![(program.get_name().to_owned(), program)]);
    while let Some((name, command)) = pending.pop() {
        let named = |child: &Command| (format!("{name} {}", child.get_name()), child.clone());
        let children: Vec<_> = command.get_subcommands().map(named).collect();
        pending.extend(children.into_iter().rev());
        all.push((name, command));
    }
    all
}
