//! A credential stays one when a template puts it under a name that says nothing.

use std::borrow::Cow;

use super::MASK;
use super::pair::Marks;
use super::tree::Tree;

/// A shorter credential would also be found in words that have nothing to do with it.
const MIN_DISTINCTIVE_LENGTH: usize = 4;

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
    fn mask<T: Tree>(&self, mut old: Option<&mut T>, new: &mut T) -> bool {
        if self.known.is_empty() || !holds_any(new, self.known) {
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

/// The tree with `***` for each of the `known` values.
pub fn without<T: Tree>(root: &T, known: &[String]) -> T {
    let mut masked = root.clone();
    hide(&mut masked, known);
    masked
}

fn hide(node: &mut impl Tree, known: &[String]) {
    if !holds_any(node, known) {
        return;
    }
    let Some(text) = node.scalar() else {
        return (0..node.children().count()).for_each(|at| hide(node.child_mut(at), known));
    };
    let found = known.iter().filter(|it| it.len() >= MIN_DISTINCTIVE_LENGTH || **it == text);
    let masked = found.fold(text.to_string(), |text, secret| text.replace(secret, MASK));
    if masked != text {
        node.set_text(masked);
    }
}

fn holds_any(node: &impl Tree, known: &[String]) -> bool {
    match node.scalar() {
        Some(text) => known.iter().any(|value| text.contains(value)),
        None => node.children().any(|(_, child)| holds_any(child, known)),
    }
}
