//! Ranges of versions, such as `>=1.2, <2 || ^3.x`.

use super::version::{Parts, Version};

const MAX_BYTES: usize = 512;
const MAX_ALTERNATIVES: usize = 32;

/// Alternatives, each a list of bounds that must all hold.
#[derive(Clone, Debug)]
pub struct Constraints(Vec<Vec<Bound>>);

#[derive(Clone, Debug)]
struct Bound {
    operator: Operator,
    version: Version,
    /// How many numbers precede the first wildcard or the end.
    given: usize,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Is,
    IsNot,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

/// A spelling comes before any that it starts with.
const OPERATORS: [(&str, Operator); 12] = [
    ("!=", Operator::IsNot),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    ("=", Operator::Is),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
    ("", Operator::Is),
];

impl Constraints {
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > MAX_BYTES || text.split("||").count() > MAX_ALTERNATIVES {
            return None;
        }
        text.split("||").map(bounds).collect::<Option<_>>().map(Self)
    }

    /// A prerelease satisfies only an alternative that names one.
    pub fn allows(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            let names_prerelease = bounds.iter().any(|bound| !bound.version.prerelease.is_empty());
            (version.prerelease.is_empty() || names_prerelease)
                && bounds.iter().all(|bound| bound.holds(version))
        })
    }

    /// A prerelease satisfies only a bound that names one, or that excludes one exact version.
    pub fn allows_by_each_bound(&self, version: &Version) -> bool {
        let holds = |bound: &Bound| {
            let is_open = !bound.version.prerelease.is_empty()
                || matches!((bound.operator, bound.given), (Operator::IsNot, 3));
            (version.prerelease.is_empty() || is_open) && bound.holds(version)
        };
        self.0.iter().any(|bounds| bounds.iter().all(holds))
    }
}

fn bounds(text: &str) -> Option<Vec<Bound>> {
    let mut bounds = Vec::new();
    for clause in text.split(',') {
        let mut rest = clause.trim_ascii();
        let mut needs_bound = true;
        while let [low, "-", high] = rest.split_ascii_whitespace().take(3).collect::<Vec<_>>()[..] {
            bounds.push(Bound::new(Operator::AtLeast, low)?);
            bounds.push(Bound::new(Operator::AtMost, high)?);
            (rest, needs_bound) = ((0..3).fold(rest, |rest, _| word(rest).1), false);
        }
        while std::mem::take(&mut needs_bound) || !rest.is_empty() {
            let (sign, operator) = OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign))?;
            let version;
            (version, rest) = word(rest[sign.len()..].trim_ascii_start());
            bounds.push(Bound::new(*operator, version)?);
        }
    }
    Some(bounds)
}

/// The first word, and the text from the second on.
fn word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or((text, ""));
    (word, rest.trim_ascii_start())
}

impl Bound {
    fn new(operator: Operator, text: &str) -> Option<Self> {
        let mut parts = Parts::of(text)?;
        let fits = |b: u8| b.is_ascii_digit() || b"xX*".contains(&b);
        if parts.numbers.iter().any(|number| number.is_empty() || !number.bytes().all(fits)) {
            return None;
        }
        let given = parts.numbers.iter().take_while(|n| !matches!(**n, "x" | "X" | "*")).count();
        parts.numbers.truncate(given);
        Some(Self { operator, version: parts.into_version()?, given })
    }

    fn holds(&self, version: &Version) -> bool {
        let numbers = |v: &Version| [v.major, v.minor, v.patch];
        let (theirs, ours) = (numbers(version), numbers(&self.version));
        let first = |count: usize| theirs[..count].cmp(&ours[..count]);
        let whole = version.compare(&self.version);
        match (self.operator, self.given) {
            (Operator::Below, _) => whole.is_lt(),
            (Operator::AtLeast, _) => whole.is_ge(),
            (Operator::Above, given @ (1 | 2)) => first(given).is_gt(),
            (Operator::Above, _) => whole.is_gt(),
            (Operator::AtMost, 3) => whole.is_le(),
            (Operator::AtMost, 1) => first(1).is_le(),
            (Operator::AtMost, _) => first(2).is_le(),
            (Operator::IsNot, 1) => first(1).is_ne(),
            (Operator::IsNot, 2) => {
                first(2).is_ne() || version.prerelease != self.version.prerelease
            }
            (Operator::IsNot, _) => whole.is_ne(),
            (Operator::Is, 3) => whole.is_eq(),
            (Operator::Is | Operator::Tilde, 0 | 3) if ours == [0; 3] => whole.is_ge(),
            (Operator::Is | Operator::Tilde, given) => whole.is_ge() && first(given.min(2)).is_eq(),
            (Operator::Caret, given) => {
                // All is fixed up to the first number that is not 0, or the last one given.
                let fixed = (1..3).find(|count| ours[count - 1] > 0 || *count == given);
                whole.is_ge() && first(fixed.unwrap_or(3)).is_eq()
            }
        }
    }
}
