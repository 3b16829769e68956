//! Standard output for data; standard error for everything else.

use std::io::{self, Write};

use crate::diagnostic::{Colours, Diagnostic, Origin, Result, Sources, counted, inert};
use crate::inputs::Files;

pub const SAME: u8 = 0;
pub const DIFFERENT: u8 = 1;
pub const FAILED: u8 = 2;

const MOST_SHOWN: usize = 200;

/// The files of this run. They are never freed, which would only slow the exit down.
pub fn files() -> Option<&'static Files> {
    let files = Files::on_disk().inspect_err(|error| say(&format!("error: {}", error.message())));
    Some(Box::leak(Box::new(files.ok()?)))
}

/// For a report, as text or JSON. Users' text in it is [`inert`].
pub fn print(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    let text = parts.into_iter().fold(String::new(), |text, part| text + part.as_ref());
    print_exactly([inert(&text, Colours::Escaped).as_bytes()])
}

/// For a report with colours of its own, whose writer has dealt with users' escapes.
pub fn print_styled(text: &str) -> Result<()> {
    print_exactly([inert(text, Colours::Kept).as_bytes()])
}

/// For data whose bytes matter. A reader that has seen enough, such as `head`, is not an error.
pub fn print_exactly(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match parts
        .into_iter()
        .try_for_each(|part| out.write_all(part.as_ref()))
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
    say_with(text, Colours::Escaped);
}

fn say_with(text: &str, colours: Colours) {
    let _ = writeln!(anstream::stderr(), "{}", inert(text, colours));
}

pub fn report(diagnostics: &[Diagnostic], sources: &Sources) {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        diagnostics.iter().partition(|diagnostic| diagnostic.is_error());
    for (group, noun) in [(warnings, "more warning"), (errors, "more error")] {
        group.iter().take(MOST_SHOWN).for_each(|diagnostic| {
            say_with(&(diagnostic.render(sources, true) + "\n"), Colours::Kept)
        });
        if group.len() > MOST_SHOWN {
            say(&format!("and {}", counted(group.len() - MOST_SHOWN, noun)));
        }
    }
}
