//! A plan as text. What many objects have in common is said once, and every object is still named.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::apply::session::report::{Action, Line, Remarks, Verdict};
use crate::diagnostic::counted;

/// Up to this many objects are easier to read one by one.
const FEW: usize = 8;
const WIDTH: usize = 100;

/// `steps` have a flag that says whether to show their changes.
pub fn lines(steps: &[(&Line, bool)]) -> Vec<String> {
    let changes_of = |(line, shows): &(&Line, bool)| -> Vec<String> {
        line.changes.iter().filter(|_| *shows).map(ToString::to_string).collect()
    };
    let changes: Vec<Vec<String>> = steps.iter().map(changes_of).collect();
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    changes.iter().flatten().for_each(|change| *counts.entry(change).or_default() += 1);
    // drench's own marks differ by manifest, and say the same in each.
    let is_a_mark =
        |change: &str| change.starts_with("+ metadata.") && change.contains("[\"drench/");
    let marked = changes.iter().filter(|own| own.iter().any(|it| is_a_mark(it))).count();

    let (mut groups, mut positions) = (Vec::<Group>::new(), FxHashMap::default());
    for (at, ((line, _), changes)) in steps.iter().zip(&changes).enumerate() {
        let shown = changes.iter().map(String::as_str).filter(|it| marked <= FEW || !is_a_mark(it));
        let changes: Vec<&str> = shown.collect();
        let remarks = Remarks(line).to_string();
        // What is created or deleted for no common reason is worth a line each.
        let has_a_cause =
            !line.notes.is_empty() || line.verdict.is_some_and(|it| it != Verdict::Accepted);
        let may_join = (has_a_cause || line.action == Action::Update)
            && changes.iter().all(|it| counts[it] > FEW);
        let key = (line.action, remarks.clone(), changes.clone());
        let group =
            if may_join { *positions.entry(key).or_insert(groups.len()) } else { groups.len() };
        if group == groups.len() {
            groups.push(Group { members: Vec::new(), remarks, changes });
        }
        groups[group].members.push((at, line));
    }
    let mut texts: Vec<(usize, String)> = groups.iter().flat_map(Group::texts).collect();
    texts.sort_by_key(|(at, _)| *at);
    let footer =
        format!("note: {} get drench's owner label and annotations", counted(marked, "object"));
    texts.into_iter().map(|(_, text)| text).chain((marked > FEW).then_some(footer)).collect()
}

struct Group<'a> {
    /// Each with its position in the plan.
    members: Vec<(usize, &'a Line)>,
    remarks: String,
    changes: Vec<&'a str>,
}

impl Group<'_> {
    fn texts(&self) -> Vec<(usize, String)> {
        let changes: String = self.changes.iter().map(|change| format!("\n{change}")).collect();
        let changes = changes.replace('\n', "\n    ");
        if self.members.len() <= FEW {
            return self
                .members
                .iter()
                .map(|(at, line)| (*at, format!("{line}{changes}")))
                .collect();
        }
        let mut by_place: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for (_, Line { subject, .. }) in &self.members {
            by_place.entry((&subject.namespace, &subject.kind)).or_default().push(&subject.name);
        }
        let ((at, first), count) = (self.members[0], counted(self.members.len(), "object"));
        let mut text = format!("{:<7} {count}{}{changes}", first.action.words()[0], self.remarks);
        for ((namespace, kind), names) in by_place {
            let mut row =
                format!("  {kind}{}{namespace}:", if namespace.is_empty() { "" } else { " in " });
            for name in names {
                if row.len() + name.len() >= WIDTH && !row.ends_with(':') {
                    text = format!("{text}\n{}", std::mem::replace(&mut row, "   ".into()));
                }
                row = format!("{row} {name}");
            }
            text = format!("{text}\n{row}");
        }
        vec![(at, text)]
    }
}
