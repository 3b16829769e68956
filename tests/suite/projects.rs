//! Each case in `fixtures/projects` against its transcript in `golden/projects`.

use crate::harness::{Case, Goldens};

#[test]
fn every_project_gives_its_golden_transcript() {
    Goldens::made_by_drench("projects").check(&Case::all("projects"), |case| {
        let default = if case.path.is_dir() { "render" } else { "build" };
        let transcript = case.sandbox().transcript(&case.commands(default));
        if transcript.contains("panicked at") { Err(transcript) } else { Ok(transcript) }
    });
}
