//! Compares outputs with a directory of golden files, one for each case.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rayon::prelude::*;

use super::{Case, repository};

const CONTEXT_LINES: usize = 8;

pub struct Goldens {
    dir: String,
    ending: &'static str,
    /// What writes them.
    script: &'static str,
    is_updating: bool,
}

impl Goldens {
    /// `golden/GROUP/NAME.txt`, which `UPDATE_GOLDENS=1` rewrites.
    pub fn made_by_drench(group: &str) -> Self {
        let is_updating = std::env::var_os("UPDATE_GOLDENS").is_some_and(|value| value == "1");
        let script = "scripts/update-goldens";
        Self { dir: format!("golden/{group}"), ending: "txt", script, is_updating }
    }

    /// `golden/GROUP/NAME.yaml`, which come from a real program, so no test rewrites them.
    pub fn recorded(group: &str) -> Self {
        let script = "scripts/record-goldens";
        Self { dir: format!("golden/{group}"), ending: "yaml", script, is_updating: false }
    }

    /// Fails once, naming every case that differs and every golden that has no case.
    pub fn check(&self, cases: &[Case], output: impl Fn(&Case) -> Result<String, String> + Sync) {
        let dir = repository(&self.dir);
        if self.is_updating {
            fs::create_dir_all(&dir).unwrap();
        }
        let golden = |case: &Case| dir.join(format!("{}.{}", case.name, self.ending));
        let problem = |case: &Case| {
            let problem = output(case).and_then(|text| self.compare(&golden(case), &text)).err()?;
            Some(format!("{}: {problem}", case.name))
        };
        let mut problems: Vec<String> = cases.par_iter().filter_map(problem).collect();

        let wanted: BTreeSet<_> = cases.iter().map(golden).collect();
        assert_eq!(wanted.len(), cases.len(), "two cases have one name");
        let present = fs::read_dir(&dir).into_iter().flatten().map(|entry| entry.unwrap().path());
        for stale in present.filter(|path| !wanted.contains(path)) {
            if self.is_updating {
                fs::remove_file(stale).unwrap();
            } else {
                problems.push(format!("{} has no case", stale.display()));
            }
        }
        let Self { dir, script, .. } = self;
        assert!(problems.is_empty(), "{}\n\n{script} rewrites {dir}", problems.join("\n\n"));
    }

    fn compare(&self, path: &Path, actual: &str) -> Result<(), String> {
        match fs::read_to_string(path) {
            Ok(expected) if expected == actual => Ok(()),
            _ if self.is_updating => fs::write(path, actual).map_err(|error| error.to_string()),
            Ok(expected) => Err(first_difference(&expected, actual)),
            Err(error) => Err(format!("cannot read its golden: {error}")),
        }
    }
}

fn first_difference(expected: &str, actual: &str) -> String {
    let same = expected.split('\n').zip(actual.split('\n')).take_while(|(a, b)| a == b).count();
    let show = |sign: char, text: &str| -> String {
        let lines = text.split('\n').skip(same).take(CONTEXT_LINES);
        lines.map(|line| format!("\n{sign} {line:?}")).collect()
    };
    format!("differs from line {}{}{}", same + 1, show('-', expected), show('+', actual))
}
