//! A credential stays one when a template puts it under a name that says nothing.

use std::borrow::Cow;

use super::pair::Marks;
use super::tree::Tree;

/// Masks the `known` values, which are those of the new side. What stood in their place before was
/// their forerunner, and is masked too. Returns whether anything was.
pub fn mask_known<T: Tree>(
    [mut old, new]: [Option<&mut T>; 2],
    known: &[String],
    whole: Marks,
) -> bool {
    let search = Search { known, whole };
    let is_in_new = new.is_some_and(|new| search.mask(old.as_deref_mut(), new));
    old.is_some_and(|old| search.mask(None, old)) || is_in_new
}

struct Search<'a> {
    known: &'a [String],
    whole: Marks,
}

impl Search<'_> {
    fn is_in(&self, node: &impl Tree) -> bool {
        match node.scalar() {
            Some(text) => self.known.iter().any(|value| text.contains(value)),
            None => node.children().any(|(_, child)| self.is_in(child)),
        }
    }

    fn mask<T: Tree>(&self, mut old: Option<&mut T>, new: &mut T) -> bool {
        if self.known.is_empty() || !self.is_in(new) {
            return false;
        }
        let Some(text) = new.scalar().map(|text| text.into_owned()) else {
            for at in 0..new.children().count() {
                let same = old.as_deref().and_then(|old| counterpart(old, new, at));
                let old = old.as_deref_mut().zip(same).map(|(old, at)| old.child_mut(at));
                self.mask(old, new.child_mut(at));
            }
            return true;
        };
        // Where the old text has the same credentials, the rest of it shows what has changed.
        let lacks_one = |before: Cow<str>| {
            self.known.iter().any(|value| text.contains(value) && !before.contains(value))
        };
        let changed = old.filter(|old| old.scalar().is_some_and(lacks_one));
        let marks = if self.known.contains(&text) { self.whole } else { Marks::IN_TEXT };
        let mark = if changed.is_some() { marks.differing[1] } else { marks.same };
        new.set_text(self.known.iter().fold(text, |text, value| text.replace(value, mark)));
        if let Some(old) = changed {
            old.set_text(self.whole.differing[0].into());
        }
        true
    }
}

/// Where `old` has the child that `new` has at `at`: by its key, its name, or else its position.
fn counterpart<T: Tree>(old: &T, new: &T, at: usize) -> Option<usize> {
    let (key, child) = new.children().nth(at)?;
    let name = child.text_at("name");
    let mut others = old.children().enumerate();
    others.position(|(own_at, (own_key, own))| match key {
        Some(_) => own_key == key,
        None if name.is_empty() => own_at == at,
        None => own.text_at("name") == name,
    })
}
