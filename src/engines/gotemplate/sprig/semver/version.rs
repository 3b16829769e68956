//! Versions as Helm reads them: the `v` and the minor and patch numbers are optional.

use std::cmp::Ordering;
use std::fmt;

const MAX_BYTES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    pub prerelease: String,
    pub metadata: String,
}

/// A version's text, cut into its parts. The labels are checked, and the numbers not yet.
pub(super) struct Parts<'a> {
    pub numbers: Vec<&'a str>,
    pub prerelease: &'a str,
    pub metadata: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let cut = |text: &'a str, mark: char| match text.split_once(mark) {
            Some((before, label)) => is_label(label).then_some((before, label)),
            None => Some((text, "")),
        };
        let (text, metadata) = cut(text.strip_prefix('v').unwrap_or(text), '+')?;
        let (text, prerelease) = cut(text, '-')?;
        let numbers: Vec<&str> = text.split('.').collect();
        (numbers.len() <= 3).then_some(Self { numbers, prerelease, metadata })
    }

    /// Absent numbers are 0.
    pub fn into_version(self) -> Option<Version> {
        let number = |at: usize| self.numbers.get(at).map_or(Some(0), |digits| digits.parse().ok());
        is_prerelease(self.prerelease).then_some(Version {
            major: number(0)?,
            minor: number(1)?,
            patch: number(2)?,
            prerelease: self.prerelease.into(),
            metadata: self.metadata.into(),
        })
    }
}

/// Dotted words of letters, digits and hyphens.
fn is_label(text: &str) -> bool {
    let fits = |b: u8| b.is_ascii_alphanumeric() || b == b'-';
    text.split('.').all(|word| !word.is_empty() && word.bytes().all(fits))
}

/// Whether no number in a label has a leading zero.
fn is_prerelease(label: &str) -> bool {
    let is_padded = |word: &str| {
        word.len() > 1 && word.starts_with('0') && word.bytes().all(|b| b.is_ascii_digit())
    };
    !label.split('.').any(is_padded)
}

impl Version {
    pub(super) fn release(major: u64, minor: u64, patch: u64) -> Self {
        Self { major, minor, patch, prerelease: String::new(), metadata: String::new() }
    }

    pub fn parse(text: &str) -> Option<Self> {
        Parts::of(text).filter(|_| text.len() <= MAX_BYTES)?.into_version()
    }

    /// Semantic precedence, in which metadata does not count.
    pub fn compare(&self, other: &Self) -> Ordering {
        let rank = |v: &Self| (v.major, v.minor, v.patch, v.prerelease.is_empty());
        rank(self).cmp(&rank(other)).then_with(|| self.words().cmp(other.words()))
    }

    /// `Ok` sorts before `Err`, as numbers do before other words.
    fn words(&self) -> impl Iterator<Item = Result<u64, &str>> {
        self.prerelease.split('.').map(|word| word.parse().map_err(|_| word))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        [('-', &self.prerelease), ('+', &self.metadata)]
            .into_iter()
            .filter(|(_, label)| !label.is_empty())
            .try_for_each(|(mark, label)| write!(f, "{mark}{label}"))
    }
}
