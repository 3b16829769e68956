//! The way from the top of a tree to a node, by which a finding names it.

use std::fmt;

use super::{Node, Scalar};
use crate::diagnostic::Origin;

/// It prints as `env[2].value`, and costs nothing until then.
#[derive(Clone, Copy)]
pub enum Trail<'a> {
    Top,
    Key(&'a Trail<'a>, &'a str),
    Item(&'a Trail<'a>, usize),
}

impl fmt::Display for Trail<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Top => Ok(()),
            Self::Key(Self::Top, key) => f.write_str(key),
            Self::Key(outer, key) => write!(f, "{outer}.{key}"),
            Self::Item(outer, at) => write!(f, "{outer}[{at}]"),
        }
    }
}

impl<'a> Trail<'a> {
    /// The way to the child at position `at` of `node`, to which this leads.
    pub fn child(&'a self, node: &'a Node, at: usize) -> Self {
        node.entries().get(at).map_or(Self::Item(self, at), |it| Self::Key(self, &it.key.text))
    }
}

impl Node {
    /// Like `with_scalars`, for a tree at `trail`. `rewrite` also learns the way to each scalar.
    pub fn map_scalars_on(
        &self,
        trail: &Trail,
        rewrite: &mut impl FnMut(&Scalar, Origin, &Trail) -> Option<Node>,
    ) -> Option<Node> {
        if let Some(scalar) = self.as_scalar() {
            return rewrite(scalar, self.origin, trail);
        }
        let mut at = 0;
        let Ok(changed) = self.with_children(|child| {
            at += 1;
            let changed = child.map_scalars_on(&trail.child(self, at - 1), rewrite);
            Ok::<_, std::convert::Infallible>(changed)
        });
        changed
    }

    /// Visits each scalar of a tree at `trail`.
    pub fn each_scalar_on(&self, trail: &Trail, visit: &mut impl FnMut(&Node, &Trail)) {
        self.map_scalars_on(trail, &mut |scalar, origin, trail| {
            visit(&scalar.clone().at(origin), trail);
            None
        });
    }
}
