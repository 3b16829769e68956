//! The commands that write completions and man pages.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::{Command, Subcommand};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{Program, every_command};
use crate::cli::terminal;
use crate::diagnostic::{Diagnostic, Origin, Result};

#[derive(Subcommand)]
pub enum Manual {
    /// Print a script that completes commands and flags in a shell
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Write a man page for each command
    Man {
        /// The directory to hold them; created if it is missing
        dir: PathBuf,
    },
}

impl Manual {
    pub fn run<P: Program>(&self) -> Result<u8> {
        let text = match self {
            Self::Completions { shell } => {
                let (mut program, mut script) = (P::documented(), Vec::new());
                let name = program.get_name().to_owned();
                clap_complete::generate(*shell, &mut program, name, &mut script);
                script
            }
            Self::Man { dir } => {
                let count = write::<P>(dir)?;
                format!("Wrote {count} man pages to {}\n", dir.display()).into()
            }
        };
        terminal::print_exactly([text]).map(|()| terminal::SAME)
    }
}

/// Writes the man pages, and returns their number.
fn write<P: Program>(dir: &Path) -> Result<usize> {
    let commands = every_command::<P>();
    let write_page = |(name, command): &(String, Command)| {
        // The examples get a section of their own, where their lines are not filled.
        let man = Man::new(command.clone().after_help(None::<&str>))
            // An empty date would vanish, and the next fields would move up.
            .date(" ")
            .source(concat!("drench ", env!("CARGO_PKG_VERSION")))
            .manual("drench manual");
        let mut page = Vec::new();
        man.render(&mut page)?;
        let mut examples = Roff::new();
        examples.control("SH", ["EXAMPLES"]).control("nf", []);
        for line in P::examples(name) {
            examples.text([roman(line)]);
        }
        examples.control("fi", []).to_writer(&mut page)?;
        fs::write(dir.join(man.get_filename()), page)
    };
    let failure = |error: io::Error| {
        Diagnostic::error(Origin::UNKNOWN, format!("cannot write to `{}`: {error}", dir.display()))
            .hint("name a directory that this user may write to, such as ~/.local/share/man/man1")
    };
    fs::create_dir_all(dir)
        .and_then(|()| commands.iter().try_for_each(write_page))
        .map_err(failure)?;
    Ok(commands.len())
}
