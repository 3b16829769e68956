//! The releases of Helm, and how those before 4.2.0 make other objects of the same chart.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HelmVersion(pub u32, pub u32, pub u32);

impl Default for HelmVersion {
    fn default() -> Self {
        Self::OWN
    }
}

impl HelmVersion {
    /// The one whose bytes the stand-in prints.
    pub const OWN: Self = Self(4, 2, 0);
    /// What a bare `3` means. Tests compare drench with this release.
    pub const THREE: Self = Self(3, 19, 0);

    /// Reads `3`, `3.17`, `v3.17.3` and `v3.17.3+ge4da497`.
    pub fn parse(text: &str) -> Option<Self> {
        let core = text.strip_prefix('v').unwrap_or(text).split(['+', '-']).next()?;
        let numbers: Vec<u32> = core.split('.').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        match numbers[..] {
            [3] => Some(Self::THREE),
            [4] => Some(Self::OWN),
            [major @ (3 | 4), minor] => Some(Self(major, minor, 0)),
            [major @ (3 | 4), minor, patch] => Some(Self(major, minor, patch)),
            _ => None,
        }
    }

    pub fn is_three(self) -> bool {
        self.0 == 3
    }

    /// A null in a chart's `values.yaml` is a value, and so deletes the default of a subchart.
    pub(super) fn keeps_default_nulls(self) -> bool {
        self < Self(4, 2, 0)
    }

    /// Below the top level, a user's null stays where the default is null too.
    pub(super) fn keeps_null_over_null(self) -> bool {
        self >= if self.is_three() { Self(3, 20, 1) } else { Self(4, 1, 3) }
    }

    /// In a map that the defaults have too, every null of the user's is deleted.
    pub(super) fn deletes_nulls_without_default(self) -> bool {
        self >= Self(3, 19, 5) && !self.keeps_null_over_null()
    }

    /// A user's null reaches a subchart even where the parent's defaults have that key.
    pub(super) fn passes_nulls_to_subcharts(self) -> bool {
        self >= Self(3, 17, 1)
    }

    /// White space at the end of what a template prints is dropped.
    pub(super) fn trims_templates(self) -> bool {
        self < Self(4, 2, 0)
    }
}

impl fmt::Display for HelmVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
