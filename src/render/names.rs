//! Names of projects, environments and manifests, which become directories, tags and labels.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Result};
use crate::yaml::{At, Text};

const MAX_LENGTH: usize = 100;

pub fn check(name: &At<Text>, role: &str) -> Result<()> {
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    let is_portable = name.starts_with(is_alphanumeric)
        && name.ends_with(is_alphanumeric)
        && name.chars().all(|c| is_alphanumeric(c) || "._-".contains(c));
    let lower = name.to_ascii_lowercase();
    let hint = if !is_portable || name.len() > MAX_LENGTH {
        format!(
            "use at most {MAX_LENGTH} letters, digits, `.`, `_` and `-`, with a letter or digit at each end"
        )
    } else if [".yaml", ".yml", ".json"].iter().any(|ending| lower.ends_with(ending))
        || matches!(lower.as_str(), "drench.index" | "drench.journal")
    {
        "its directory would be taken for a file; choose another name".to_owned()
    } else if role == "environment" && crate::store::tree::layout::is_reserved(name) {
        "Windows allows no directory of this name; choose another".to_owned()
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(name.origin, format!("`{}` is not a valid {role} name", name.value))
        .hint(hint))
}

/// Case does not count, because it does not on every file system.
pub fn repeats<'a>(names: impl IntoIterator<Item = &'a At<Text>>, role: &str) -> Vec<Diagnostic> {
    let mut seen = FxHashMap::default();
    let repeat = |name: &At<Text>| {
        let first = seen.insert(name.to_ascii_lowercase(), name.origin)?;
        Some(
            Diagnostic::error(name.origin, format!("there are two {role}s named `{}`", name.value))
                .related(first, "the other one")
                .hint("give each its own name, differing by more than case"),
        )
    };
    names.into_iter().filter_map(repeat).collect()
}

/// Orders `0..count` so that each comes after its `needs`; or finds a cycle, as the nodes on it and
/// the position among the last one's needs of the one that closes it.
pub fn topological(
    count: usize,
    needs: impl Fn(usize) -> Vec<usize>,
) -> Result<Vec<usize>, (Vec<usize>, usize)> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Done,
    }
    let mut states = vec![State::New; count];
    let mut order = Vec::with_capacity(count);
    for root in 0..count {
        let mut stack = Vec::new();
        let mut next = Some(root).filter(|root| states[*root] == State::New);
        loop {
            if let Some(node) = next.take() {
                states[node] = State::Open;
                stack.push((node, needs(node).into_iter().enumerate()));
            }
            let Some((node, remaining)) = stack.last_mut() else { break };
            match remaining.next() {
                Some((position, need)) if states[need] == State::Open => {
                    return Err((
                        stack
                            .iter()
                            .map(|(node, _)| *node)
                            .skip_while(|node| *node != need)
                            .collect(),
                        position,
                    ));
                }
                Some((_, need)) => next = Some(need).filter(|need| states[*need] == State::New),
                None => {
                    states[*node] = State::Done;
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    Ok(order)
}

/// "a -> b -> a".
pub fn cycle<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.into_iter().collect();
    names.iter().chain(names.first()).copied().collect::<Vec<_>>().join(" -> ")
}
