//! A program's page of the manual, in Markdown.

use clap::{Arg, ArgAction, Command};

use super::{Program, every_command};

/// A flag that this many commands have is described once.
const SHARED_BY: usize = 4;
const TABLE_HEAD: &str = "| Argument | Meaning |\n|---|---|\n";

pub fn page<P: Program>() -> String {
    let commands = every_command::<P>();
    let all_rows: Vec<String> =
        commands.iter().flat_map(|(_, command)| arguments(command).map(row)).collect();
    let is_shared = |row: &String| all_rows.iter().filter(|own| *own == row).count() >= SHARED_BY;

    let mut text = String::from(
        "<!-- scripts/update-goldens writes this page from the program's `--help`. -->\n",
    );
    for (name, command) in &commands {
        let level = if name.contains(' ') { "##" } else { "#" };
        let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
        text += &format!("\n{level} {name}\n\n{}.\n\n```\n{usage}\n```\n", about(command));
        if command.has_subcommands() {
            text += "\n| Command | What it does |\n|---|---|\n";
        }
        for child in command.get_subcommands() {
            let (own, anchor) = (child.get_name(), name.replace(' ', "-"));
            text += &format!("| [`{own}`](#{anchor}-{own}) | {} |\n", cell(&about(child)));
        }
        let (shared, own): (Vec<_>, Vec<_>) =
            arguments(command).partition(|argument| is_shared(&row(argument)));
        if !own.is_empty() {
            text += &format!("\n{TABLE_HEAD}{}", own.into_iter().map(row).collect::<String>());
        }
        if !shared.is_empty() {
            let names: Vec<_> =
                shared.into_iter().map(|it| format!("`{}`", short_name(it))).collect();
            text += &format!("\n[Shared](#shared-arguments): {}.\n", names.join(", "));
        }
        text += &format!("\n```sh\n{}\n```\n", P::examples(name).collect::<Vec<_>>().join("\n"));
    }
    text += &format!("\n## Shared arguments\n\n{TABLE_HEAD}");
    for (at, row) in all_rows.iter().enumerate() {
        if is_shared(row) && !all_rows[..at].contains(row) {
            text += row;
        }
    }
    text
}

fn about(command: &Command) -> String {
    command.get_about().expect("every command says what it does").to_string()
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    let is_help =
        |argument: &Arg| matches!(argument.get_action(), ArgAction::Help | ArgAction::Version);
    command.get_arguments().filter(move |argument| !argument.is_hide_set() && !is_help(argument))
}

fn short_name(argument: &Arg) -> String {
    argument.get_long().map_or_else(|| argument.to_string(), |long| format!("--{long}"))
}

fn row(argument: &Arg) -> String {
    let short = argument.get_short().map(|short| format!("-{short}"));
    let aliases = argument.get_visible_aliases().into_iter().flatten();
    let names = short.into_iter().chain([argument.to_string()]);
    let names = names.chain(aliases.map(|alias| format!("--{alias}")));
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();

    let mut meaning = argument.get_help().expect("every argument has help").to_string();
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values().into_iter().map(|value| {
            let help = value.get_help().map(|help| format!(" ({help})")).unwrap_or_default();
            format!("`{}`{help}", value.get_name())
        });
        let values: Vec<_> = values.collect();
        if !values.is_empty() && !argument.is_hide_possible_values_set() {
            meaning += &format!(": {}", values.join(", "));
        }
        if let ([default], false) =
            (argument.get_default_values(), argument.is_hide_default_value_set())
        {
            meaning += &format!(" [default: `{}`]", default.display());
        }
    }
    format!("| {} | {} |\n", cell(&names.join(", ")), cell(&meaning))
}

/// Outside code, Markdown would take `$` for mathematics and `~` for a strike-through.
fn cell(text: &str) -> String {
    let escape = |(at, part): (usize, &str)| match at % 2 {
        0 => part.replace('$', r"\$").replace('~', r"\~"),
        _ => part.to_owned(),
    };
    text.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`").replace('|', r"\|")
}
