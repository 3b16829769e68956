//! Standard output for data; standard error for everything else.

use std::io::{self, Write};

use crate::diagnostic::{Diagnostic, Origin, Result, Sources};
use crate::inputs::{Disk, Files};

pub fn files() -> Result<Files> {
    let working_dir = std::env::current_dir().map_err(|error| {
        Diagnostic::error(Origin::UNKNOWN, format!("cannot find the working directory: {error}"))
            .hint("change to a directory that exists")
    })?;
    Ok(Files::new(Disk, working_dir))
}

/// A reader that has seen enough, such as `head`, is not an error.
pub fn print<'a>(parts: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match parts
        .into_iter()
        .try_for_each(|part| out.write_all(part.as_bytes()))
        .and_then(|()| out.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::error(Origin::UNKNOWN, format!("cannot write the output: {error}"))
                .hint("check that its destination has room"))
        }
        _ => Ok(()),
    }
}

/// There is nowhere left to report a failure of this.
pub fn say(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn report(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics {
        say(&(diagnostic.render(sources, true) + "\n"));
    }
}
