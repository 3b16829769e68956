//! The passwords that programs take by a flag that does not say so.

use super::value::is_inert;

/// A flag that takes a password. Both texts have the spaces that they have in a line of shell.
pub struct Flag {
    pub program: &'static str,
    pub text: &'static str,
}

pub static SHORT_FLAGS: [Flag; 12] = [
    Flag { program: "mysql", text: " -p" },
    Flag { program: "mariadb", text: " -p" },
    Flag { program: "redis-cli", text: " -a " },
    Flag { program: "valkey-cli", text: " -a " },
    Flag { program: "mongosh", text: " -p " },
    Flag { program: "ldapsearch", text: " -w " },
    Flag { program: "sshpass", text: " -p " },
    Flag { program: " login ", text: " -p " },
    Flag { program: "IDENTIFIED", text: " BY " },
    Flag { program: "curl", text: " -u " },
    Flag { program: "curl", text: " --user " },
    Flag { program: "curl", text: " --proxy-user " },
];

impl Flag {
    /// curl takes the user's name with it.
    pub fn password<'t>(&self, argument: &'t str) -> Option<&'t str> {
        if self.program == "curl" { Some(argument.split_once(':')?.1) } else { Some(argument) }
    }
}

/// A command that is written as a list, and is read item by item.
#[derive(Clone, Copy, Default)]
pub struct Command {
    /// For each of `SHORT_FLAGS`, whether an item has named its program.
    named: [bool; SHORT_FLAGS.len()],
    /// The flag that the last item was.
    awaited: Option<&'static Flag>,
}

impl Command {
    /// Gives the end of the item, if that is a password.
    pub fn read<'t>(&mut self, item: &'t str) -> Option<&'t str> {
        let password = if item.starts_with('-') {
            let mut flags = SHORT_FLAGS.iter().zip(self.named).filter(|(_, is_named)| *is_named);
            let given = flags.find_map(|(it, _)| Some((it, item.strip_prefix(it.text.trim())?)));
            self.awaited =
                given.filter(|it| it.1.is_empty() && it.0.text.ends_with(' ')).map(|it| it.0);
            given.and_then(|(flag, rest)| flag.password(rest))
        } else if let Some(flag) = self.awaited.take() {
            flag.password(item)
        } else {
            let program = item.rsplit('/').next().filter(|it| !it.contains([' ', ':', '.']))?;
            for (flag, is_named) in SHORT_FLAGS.iter().zip(&mut self.named) {
                *is_named |= program.starts_with(flag.program.trim());
            }
            None
        };
        password.filter(|it| !is_inert(it))
    }
}

/// The passwords of the commands that a YAML or JSON text writes as lists.
pub fn passwords_in_lists(text: &str) -> impl Iterator<Item = &str> {
    let has_program = SHORT_FLAGS.iter().any(|flag| text.contains(flag.program.trim()));
    let items = if has_program { text } else { "" }.split(['\n', ',', '[', ']']);
    let mut command = Command::default();
    items.filter_map(move |item| {
        let item = item.trim().trim_start_matches("- ");
        let is_key = item.ends_with(':') || item.contains(": ");
        if is_key && !item.contains("args") {
            command = Command::default();
        }
        let item = item.trim_matches(['"', '\'', '\\']);
        if is_key || item.is_empty() { None } else { command.read(item) }
    })
}
