//! Man pages.

use std::path::Path;
use std::{fs, io};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{Program, every_command};
use crate::diagnostic::{Diagnostic, Origin, Result};

/// How many it wrote.
pub fn write<P: Program>(dir: &Path) -> Result<usize> {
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
