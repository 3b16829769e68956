//! What each program's tests hold it to.

use std::fs;
use std::path::Path;

use super::{Program, every_command, reference};

/// Each command has examples, and each of those runs that command, or one below it.
pub fn assert_examples_parse<P: Program>() {
    let commands = every_command::<P>();
    assert_eq!(P::EXAMPLES.split("\n\n").count(), commands.len(), "one paragraph for each command");
    let program = &commands[0].0;
    for (name, _) in &commands {
        let lines: Vec<_> = P::examples(name).filter(|line| !line.starts_with('#')).collect();
        assert!(!lines.is_empty(), "`{name}` has no example");
        for line in lines {
            let mut parts = line.split(['|', '>', '(', ')']).map(str::split_whitespace);
            let words = parts.find(|words| words.clone().next() == Some(program)).expect(line);
            let parsed =
                P::documented().try_get_matches_from(words.map(|it| it.trim_matches('\'')));
            let parsed = parsed.unwrap_or_else(|error| panic!("{line}: {error}"));
            let path = std::iter::successors(parsed.subcommand(), |(_, own)| own.subcommand());
            let run = path.fold(program.clone(), |run, (word, _)| format!("{run} {word}"));
            assert!(run.starts_with(name), "`{line}` is no example of `{name}`");
        }
    }
}

pub fn assert_reference_is_current<P: Program>(page: &str) {
    let (path, text) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(page), reference::page::<P>());
    if std::env::var_os("UPDATE_GOLDENS").is_some() {
        fs::write(&path, &text).unwrap();
    }
    let is_current = fs::read_to_string(&path).is_ok_and(|old| old.replace("\r\n", "\n") == text);
    assert!(is_current, "{page} is stale; scripts/update-goldens rewrites it");
}
