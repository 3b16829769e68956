//! The secret values in an object of any kind, or in a var.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::command::Command;
use super::name::{self, Suspicion};
use super::secret::{SecretField, has_data, is_secret, is_string_data};
use super::slices::{is_among, range_in, replace};
use super::tree::Tree;
use super::value::{decoded, is_digest};
use super::{MASK, text};

const CIPHERTEXT: &str = "ENC[";
const KEYED: &str = "items matchExpressions matchFields tolerations taints";

/// What kind of tree is searched, which decides what in it is secret.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// If it is a Secret, all of its data is secret.
    Object,
    /// Like `Object`, but annotations that hold only a hash of secret values are not secret.
    Values,
    /// An object that may be seen in git. A Secret's data is decoded, and judged like other values.
    Committed,
    /// The value of a var or a chart's value, with its dotted name.
    Named(&'a str),
}

/// A node that cannot be shown as it is.
pub struct Finding {
    /// Which child leads to it, at each level.
    pub steps: Vec<usize>,
    /// A hash of the field's path. It is equal in two versions of an object, even if items have
    /// moved.
    pub place: u64,
    /// What to show, but for the spans.
    pub text: String,
    pub spans: Vec<Range<usize>>,
}

impl Finding {
    pub fn is_whole(&self) -> bool {
        let starts = self.spans.iter().map(|span| span.start).chain([self.text.len()]);
        let ends = [0].into_iter().chain(self.spans.iter().map(|span| span.end));
        !self.spans.is_empty()
            && ends.zip(starts).all(|(end, start)| self.text[end..start].trim().is_empty())
    }

    pub fn secrets(&self) -> Vec<&str> {
        match self.is_whole() {
            true => vec![&self.text],
            false => self.spans.iter().map(|span| &self.text[span.clone()]).collect(),
        }
    }

    /// `mark` gets the position of each of `secrets`.
    pub fn hide<'m>(&self, root: &mut impl Tree, mark: impl Fn(usize) -> &'m str) {
        let text =
            if self.is_whole() { mark(0).into() } else { replace(&self.text, &self.spans, mark) };
        self.steps.iter().fold(root, |node, at| node.child_mut(*at)).set_text(text);
    }
}

/// The tree with `***` for all that is secret.
pub fn masked<T: Tree>(root: &T, subject: Subject) -> T {
    let mut masked = root.clone();
    find(root, subject).iter().for_each(|finding| finding.hide(&mut masked, |_| MASK));
    masked
}

/// What `masked` hides.
pub fn credentials(root: &impl Tree, subject: Subject) -> Vec<String> {
    find(root, subject).iter().flat_map(Finding::secrets).map(String::from).collect()
}

pub fn find(root: &impl Tree, subject: Subject) -> Vec<Finding> {
    let mut walk = Walk {
        shows_data: matches!(subject, Subject::Committed),
        shows_checksums: matches!(subject, Subject::Values),
        has_ciphertext: root.field("sops").is_some(),
        steps: Vec::new(),
        found: Vec::new(),
    };
    let suspicion = match subject {
        Subject::Named(name) => name::of_dotted(name),
        _ => Suspicion::None,
    };
    walk.node(root, Position { key: "", place: 0, suspicion, command: Command::default() });
    walk.found
}

#[derive(Clone, Copy)]
struct Position<'t> {
    /// The nearest key above.
    key: &'t str,
    place: u64,
    suspicion: Suspicion,
    /// The container's `command`, while its `args` are walked.
    command: Command,
}

struct Walk {
    shows_data: bool,
    shows_checksums: bool,
    has_ciphertext: bool,
    steps: Vec<usize>,
    found: Vec<Finding>,
}

impl Walk {
    fn node<T: Tree>(&mut self, node: &T, at: Position) {
        if let Some(value) = node.scalar() {
            // Ciphertext is no secret, but nobody can read it.
            if self.has_ciphertext && (value.starts_with(CIPHERTEXT) || at.key == "enc") {
                return self.whole(node, at);
            }
            let spans = text::spans_of_value(&value, at.suspicion);
            if !spans.is_empty() {
                self.add(value.into_owned(), spans, at);
            }
        } else if self.steps.len() == 1 && is_string_data(at.key) {
            self.secret(node, SecretField::Data, Position { suspicion: Suspicion::Possible, ..at });
        } else if is_secret(node) && (self.steps.is_empty() || has_data(node)) {
            // Inside an object, `kind: Secret` without data is a reference to one.
            let name = node.field("metadata").map(|it| it.text_at("name")).unwrap_or_default();
            let suspicion = name::suspicion(&name).max(Suspicion::Possible);
            self.secret(node, SecretField::Root, Position { suspicion, ..at });
        } else if at.suspicion >= Suspicion::Likely && is_misread(node) {
            self.whole(node, at);
        } else {
            let (mut flag, mut command) = (Suspicion::None, at.command);
            self.children(node, at, |walk, key, child, below| {
                let suspicion = match key {
                    Some(key) if is_checksum(at.key, key, child) && walk.shows_checksums => return,
                    Some(key) => of_field(node, key, child, at),
                    None => at.suspicion.max(flag),
                };
                let item = child.scalar().filter(|_| key.is_none());
                flag = name::after_flag(item.as_deref().unwrap_or_default());
                if let Some(item) = item
                    && let Some(password) = command.read(&item).map(|it| range_in(&item, it))
                {
                    return walk.add(item.into_owned(), vec![password], below);
                }
                let command =
                    if key == Some("args") { command_of(node) } else { Command::default() };
                walk.node(child, Position { suspicion, command, ..below });
            });
        }
    }

    pub(super) fn children<'t, T: Tree>(
        &mut self,
        node: &'t T,
        at: Position<'t>,
        mut visit: impl FnMut(&mut Self, Option<&'t str>, &'t T, Position<'t>),
    ) {
        for (step, (key, child)) in node.children().enumerate() {
            let label = key.map_or_else(|| child.text_at("name"), Cow::from);
            let place = FxBuildHasher.hash_one((at.place, label));
            self.steps.push(step);
            visit(self, key, child, Position { key: key.unwrap_or(at.key), place, ..at });
            self.steps.pop();
        }
    }

    fn secret<T: Tree>(&mut self, node: &T, part: SecretField, at: Position) {
        let is_map = node.children().next().is_some_and(|(key, _)| key.is_some());
        match part {
            SecretField::Data if is_map => {
                let is_in_place = self.shows_data && self.steps.len() == 1;
                self.children(node, at, |walk, _, value, below| match (at.key, value.scalar()) {
                    ("stringData", Some(text)) if is_in_place => walk.committed_value(&text, below),
                    ("data", Some(text)) if is_in_place => match decoded(&text) {
                        Some(text) => walk.committed_value(&text, below),
                        None => walk.whole(value, below),
                    },
                    _ => walk.whole(value, below),
                });
            }
            SecretField::Data if node.scalar().is_none() && node.children().next().is_none() => {}
            SecretField::Data => self.whole(node, at),
            _ => self.children(node, at, |walk, key, child, below| {
                let key = key.unwrap_or_default();
                match part.below(key, child) {
                    SecretField::Public => {
                        let open = Position { suspicion: Suspicion::None, ..at };
                        let suspicion = of_field(node, key, child, open);
                        walk.node(child, Position { suspicion, ..below });
                    }
                    part => walk.secret(child, part, below),
                }
            }),
        }
    }

    /// A value of a Secret that is in git. Less doubt is enough to hide it than elsewhere.
    fn committed_value(&mut self, value: &str, at: Position) {
        let is_word = !value.trim().contains(char::is_whitespace);
        let suspicion = match name::suspicion(at.key) {
            Suspicion::Possible | Suspicion::Likely if is_word => Suspicion::Certain,
            _ if value.contains(CIPHERTEXT) => Suspicion::Certain,
            _ if is_word => at.suspicion.below(at.key).max(Suspicion::Possible),
            own => own.max(Suspicion::Possible),
        };
        let mut spans = text::spans_of_value(value, suspicion);
        spans.extend(text::random_words(value).chain(text::opaque_keys(value)));
        self.add(value.into(), text::tidy(value, spans), at);
    }

    fn whole(&mut self, node: &impl Tree, at: Position) {
        let text = node.scalar().map_or_else(|| node.to_json(), Cow::into_owned);
        let all = 0..text.len();
        self.add(text, vec![all], at);
    }

    fn add(&mut self, text: String, spans: Vec<Range<usize>>, at: Position) {
        self.found.push(Finding { steps: self.steps.clone(), place: at.place, text, spans });
    }
}

/// The program that a container's `args` are for.
fn command_of(container: &impl Tree) -> Command {
    let mut command = Command::default();
    let items = container.field("command").into_iter().flat_map(Tree::children);
    items.filter_map(|(_, item)| item.scalar()).for_each(|item| _ = command.read(&item));
    command
}

/// A password in braces is read as a map with no values.
fn is_misread(node: &impl Tree) -> bool {
    let mut children = node.children().peekable();
    children.peek().is_some()
        && children.all(|(key, child)| key.is_some() && child.to_json() == "null")
}

fn of_field<T: Tree>(map: &T, key: &str, value: &T, at: Position) -> Suspicion {
    let own = at.suspicion.below(key);
    match key {
        "value" => {
            let names = map.children().filter(|(key, _)| key.is_some_and(name::is_naming));
            names.filter_map(|(_, name)| Some(name::of_named(&name.scalar()?))).fold(own, Ord::max)
        }
        // In a reference, a volume or a selector, this is the name of a key.
        "key" if at.key.ends_with("Ref") || is_among(at.key, KEYED) => Suspicion::None,
        // In an ExternalSecret, this is the name of a key.
        "secretKey" if map.field("remoteRef").is_some() => Suspicion::None,
        _ if is_checksum(at.key, key, value) => Suspicion::Certain,
        _ => own,
    }
}

/// Whether an annotation may be a hash of a Secret, from which a short one can be guessed.
fn is_checksum(parent: &str, key: &str, value: &impl Tree) -> bool {
    if !parent.ends_with("nnotations") {
        return false;
    }
    let (key, text) = (key.to_ascii_lowercase(), value.scalar().unwrap_or_default());
    key.contains("checksum") || (is_digest(&text) && key.contains("hash"))
}
