//! Go's file patterns, for Helm, helmfile and Flux.

/// Braces multiply a pattern, up to this many times.
const MAX_ALTERNATIVES: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Go's `filepath.Match`, as in `.helmignore` and a helmfile: `*`, `?` and `[^a-z]`.
    Path,
    /// `.Files.Glob`, which adds `**` and `{a,b}`, and writes `[!a-z]`.
    Files,
}

#[derive(Clone, PartialEq)]
enum Part {
    Char(char),
    /// `?`
    One,
    Class {
        ranges: Vec<(char, char)>,
        negated: bool,
    },
    /// `*`, which stops at `/`.
    Run,
    /// `**`
    Anything,
}

type Alternatives = Vec<Vec<Part>>;

pub struct Glob(Alternatives);

impl Glob {
    pub fn new(pattern: &str, dialect: Dialect) -> Option<Self> {
        let mut chars = pattern.chars().peekable();
        let mut current = vec![Vec::new()];
        // For each open brace: what comes before it, and the alternatives that it has finished.
        let mut open: Vec<(Alternatives, Alternatives)> = Vec::new();
        while let Some(next) = chars.next() {
            let part = match (next, dialect, open.last_mut()) {
                ('{', Dialect::Files, _) => {
                    open.push((current.clone(), Vec::new()));
                    continue;
                }
                (',' | '}', _, Some((before, finished))) => {
                    finished.append(&mut current);
                    (finished.len() <= MAX_ALTERNATIVES).then_some(())?;
                    current = if next == ',' { before.clone() } else { open.pop()?.1 };
                    continue;
                }
                ('*', Dialect::Files, _) if chars.next_if_eq(&'*').is_some() => Part::Anything,
                ('*', ..) => Part::Run,
                ('?', ..) => Part::One,
                ('[', ..) => {
                    let negation = if dialect == Dialect::Path { '^' } else { '!' };
                    let negated = chars.next_if_eq(&negation).is_some();
                    Part::Class { ranges: ranges(&mut chars)?, negated }
                }
                ('\\', ..) => Part::Char(chars.next()?),
                _ => Part::Char(next),
            };
            current.iter_mut().for_each(|parts| parts.push(part.clone()));
        }
        open.is_empty().then_some(Self(current))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.iter().any(|parts| matches(parts, path))
    }
}

fn ranges(chars: &mut std::iter::Peekable<std::str::Chars>) -> Option<Vec<(char, char)>> {
    let member = |chars: &mut dyn Iterator<Item = char>| match chars.next()? {
        '\\' => chars.next(),
        ']' => None,
        member => Some(member),
    };
    let mut ranges = Vec::new();
    while ranges.is_empty() || chars.next_if_eq(&']').is_none() {
        let low = member(chars)?;
        ranges.push((low, if chars.next_if_eq(&'-').is_some() { member(chars)? } else { low }));
    }
    Some(ranges)
}

fn matches(mut parts: &[Part], whole: &str) -> bool {
    // Plain text at either end settles most paths.
    let (all, mut path) = (parts, whole);
    while let [Part::Char(first), rest @ ..] = parts {
        let Some(after) = path.strip_prefix(*first) else { return false };
        (parts, path) = (rest, after);
    }
    // Helm lets the two ends of `a/**/b` overlap, so that it matches `a/b`.
    if let [Part::Anything, suffix @ ..] = parts
        && suffix.iter().all(|part| matches!(part, Part::Char(_)))
        && all.len() > parts.len()
    {
        path = whole;
    }
    while let [rest @ .., Part::Char(last)] = parts {
        let Some(before) = path.strip_suffix(*last) else { return false };
        (parts, path) = (rest, before);
    }

    // `reached[n]`: the first n parts match all that has been read.
    let mut reached = vec![false; parts.len() + 1];
    reached[0] = true;
    let skip_runs = |reached: &mut [bool]| {
        for (at, part) in parts.iter().enumerate() {
            reached[at + 1] |= reached[at] && matches!(part, Part::Run | Part::Anything);
        }
    };
    skip_runs(&mut reached);
    for next in path.chars() {
        for (at, part) in parts.iter().enumerate().rev() {
            reached[at + 1] = match part {
                Part::Char(wanted) => reached[at] && next == *wanted,
                Part::One => reached[at] && next != '/',
                Part::Class { ranges, negated } => {
                    reached[at]
                        && ranges.iter().any(|(low, high)| (*low..=*high).contains(&next))
                            != *negated
                }
                Part::Run => reached[at + 1] && next != '/',
                Part::Anything => reached[at + 1],
            };
        }
        reached[0] = false;
        skip_runs(&mut reached);
    }
    reached[parts.len()]
}
