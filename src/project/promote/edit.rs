//! Changes the text of a YAML file so that it reads as other data, and touches nothing else.
//!
//! Three trees are walked together: `syntax` is what was typed, with aliases and `<<` as they
//! stand; `old` is what that means; `new` is what it should mean.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::spell::Speller;
use crate::diagnostic::{Diagnostic, Origin, Result, Source, Sources};
use crate::yaml::{self, Entry, Map, Node, Style, Tag, Value};

const BREAKS: [char; 2] = ['\r', '\n'];

/// The text that reads as `new`, where `source` reads as `old`.
pub fn rewrite(source: &Source, old: &Node, new: &Node) -> Result<String> {
    let parse = |text: &str| Sources::default().add_file(String::new(), text.to_owned());
    let first_break = source.text.find(BREAKS).map_or("", |at| &source.text[at..]);
    let newline =
        ["\r\n", "\r"].into_iter().find(|end| first_break.starts_with(end)).unwrap_or("\n");
    let padding = if source.text.ends_with(BREAKS) { "" } else { newline };
    let padded = parse(&format!("{}{padding}", source.text));
    let syntax = yaml::parse_verbatim(&padded).ok().flatten().unwrap_or_else(|| old.clone());
    let ends =
        yaml::scalar_spans(&padded.text).into_iter().map(|span| (span.start, span.end)).collect();

    let mut editor = Editor {
        text: &padded.text,
        ends,
        speller: Speller { step: 2, is_json: source.name().ends_with(".json"), is_flat: false },
        edits: Vec::new(),
        anchor: None,
    };
    editor.speller.step = editor.step(&syntax).unwrap_or(2);
    // A block scalar can swallow the comment below it, or lose its last line break to the file's end.
    for is_flat in [false, true] {
        editor.speller.is_flat = is_flat;
        if !editor.update(&syntax, old, new, false) {
            let (head, body) = Speller { step: 0, is_flat: true, ..editor.speller }.block(new, 0);
            editor.edits.push((start(&syntax)..editor.end(&syntax), head + &body));
        }
        let text = editor.apply(newline);
        let text = text.strip_suffix(padding).unwrap_or(&text);
        if yaml::parse_one(&parse(text)).is_ok_and(|read| read == *new) {
            return Ok(text.to_owned());
        }
    }
    Err(match editor.anchor {
        Some(at) => Diagnostic::error(
            source.origin(at),
            "other values are aliases of this one, and would change with it",
        )
        .hint("write the value out where its alias stands, or edit it by hand"),
        None => Diagnostic::error(
            Origin::UNKNOWN,
            format!("`{}` is laid out in a way that cannot be edited safely", source.name()),
        )
        .hint("edit the value by hand"),
    })
}

struct Editor<'a> {
    /// Ends with a line break.
    text: &'a str,
    /// The end of each scalar, by its start.
    ends: FxHashMap<usize, usize>,
    speller: Speller,
    edits: Vec<(Range<usize>, String)>,
    /// The innermost anchor whose value is changed.
    anchor: Option<usize>,
}

/// An entry or item as it was typed, from its key or dash.
struct Member {
    span: Range<usize>,
    is_kept: bool,
}

impl Editor<'_> {
    fn apply(&mut self, newline: &str) -> String {
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut out, mut done) = (String::new(), 0);
        for (range, text) in self.edits.drain(..) {
            out.extend([&self.text[done..range.start.max(done)], &text.replace('\n', newline)]);
            done = done.max(range.end);
        }
        out + &self.text[done..]
    }

    /// Edits the value where it stands. False, with no edit made, if it must be written anew.
    fn update(&mut self, syntax: &Node, old: &Node, new: &Node, in_flow: bool) -> bool {
        if old == new {
            return true;
        }
        if self.text[start(syntax)..].starts_with('&') && !self.opens_with_key(syntax) {
            self.anchor = Some(start(syntax));
        }
        match (&syntax.value, &old.value, &new.value) {
            (
                Value::Map { .. },
                Value::Map { entries: old, .. },
                Value::Map { entries: new, .. },
            ) => self.update_map(syntax, old, new),
            (Value::Seq { .. }, _, Value::Seq { .. }) => {
                self.update_list(syntax, old.items(), new.items())
            }
            (
                Value::Scalar(alias),
                Value::Map { entries: old, .. },
                Value::Map { entries: new, .. },
            ) if old.iter().all(|entry| new.get(&entry.key.text).is_some()) => {
                let own = new.iter().filter(|entry| old.get(&entry.key.text) != Some(&entry.value));
                let own: Vec<_> = own.map(|entry| self.speller.pair(entry)).collect();
                self.replace(syntax, format!("{{<<: {}, {}}}", alias.text, own.join(", ")))
            }
            (Value::Scalar(was), ..)
                if !is_block_scalar(syntax) && self.end(syntax) > start(syntax) =>
            {
                let mut new = new.clone();
                if let Some(scalar) = new.as_scalar_mut().filter(|_| old.tag() == Some(Tag::Str)) {
                    scalar.style = was.style;
                }
                (in_flow || self.speller.block(&new, 0).1.is_empty())
                    && self.replace(syntax, self.speller.inline(&new, in_flow))
            }
            _ if in_flow || syntax.is_flow() => {
                self.replace(syntax, self.speller.inline(new, in_flow))
            }
            _ => false,
        }
    }

    fn replace(&mut self, syntax: &Node, text: String) -> bool {
        let space = if self.text[..start(syntax)].ends_with(':') && !self.speller.is_json {
            " "
        } else {
            ""
        };
        let text = format!("{space}{}{text}", self.anchor_of(syntax));
        self.edits.push((start(syntax)..self.end(syntax), text));
        true
    }

    fn update_map(&mut self, syntax: &Node, old: &Map, new: &Map) -> bool {
        let typed = syntax.as_map().cloned().unwrap_or_default();
        let (in_text, in_old, in_new) = (typed.finder(), old.finder(), new.finder());
        let member = |Entry { key, value }: &Entry| Member {
            span: key.origin.offset as usize..self.end(value),
            is_kept: in_new.get(&key.text).is_some() || key.text == "<<",
        };
        let members: Vec<Member> = typed.iter().map(member).collect();
        let is_merged_and_gone =
            |entry: &Entry| in_new.get(&entry.key.text).or(in_text.get(&entry.key.text)).is_none();
        let is_added = |entry: &&Entry| {
            in_text.get(&entry.key.text).is_none()
                && in_old.get(&entry.key.text) != Some(&entry.value)
        };
        let column = members.first().map_or(0, |first| self.column(first.span.start));
        let spell = |entry| {
            if syntax.is_flow() {
                self.speller.pair(entry)
            } else {
                self.speller.entry(entry, column)
            }
        };
        let added: Vec<String> = new.iter().filter(is_added).map(spell).collect();
        if old.iter().any(is_merged_and_gone)
            || !self.can_splice(syntax, &members, members.len(), &added)
        {
            return syntax.is_flow()
                && self.replace(
                    syntax,
                    self.speller.inline(&Node::map(new.clone(), Origin::UNKNOWN), true),
                );
        }
        for entry in typed.iter() {
            if let (Some(old), Some(new)) =
                (in_old.get(&entry.key.text), in_new.get(&entry.key.text))
                && !self.update(&entry.value, old, new, syntax.is_flow())
            {
                self.write_anew(entry, new);
            }
        }
        self.splice(syntax, &members, members.len(), &added);
        true
    }

    /// Items that are the same at the start and at the end stay. Those between change one by one.
    fn update_list(&mut self, syntax: &Node, old: &[Node], new: &[Node]) -> bool {
        let same_start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tails = old[same_start..].iter().rev().zip(new[same_start..].iter().rev());
        let same_end = tails.take_while(|(a, b)| a == b).count();
        let (old_end, new_end) = (old.len() - same_end, new.len() - same_end);
        let paired = old_end.min(new_end);

        let member = |(at, item): (usize, &Node)| {
            let dash = self.text[..start(item)].rfind('-').filter(|_| !syntax.is_flow());
            Member {
                span: dash.unwrap_or(start(item))..self.end(item),
                is_kept: !(paired..old_end).contains(&at),
            }
        };
        let members: Vec<Member> = syntax.items().iter().enumerate().map(member).collect();
        let column = members.first().map_or(0, |first| self.column(first.span.start));
        let spell = |item| {
            if syntax.is_flow() {
                self.speller.inline(item, true)
            } else {
                self.speller.item(item, column)
            }
        };
        let added: Vec<String> = new[paired..new_end].iter().map(spell).collect();
        if !self.can_splice(syntax, &members, paired, &added) {
            return syntax.is_flow()
                && self.replace(
                    syntax,
                    self.speller.inline(&Node::seq(new.into(), Origin::UNKNOWN), true),
                );
        }
        for at in same_start..paired {
            if !self.update(&syntax.items()[at], &old[at], &new[at], syntax.is_flow()) {
                let Range { start, end } = members[at].span;
                let text = self.speller.item(&new[at], column).trim_start().to_owned();
                self.edits.push((start..self.next_line(end), text));
            }
        }
        self.splice(syntax, &members, paired, &added);
        true
    }

    /// Lines can come and go only if something is left, and the first is not shared with a dash.
    fn can_splice(
        &self,
        syntax: &Node,
        members: &[Member],
        position: usize,
        added: &[String],
    ) -> bool {
        let has_kept = members.iter().any(|member| member.is_kept);
        match members.first() {
            Some(first) if !syntax.is_flow() => {
                (has_kept || !added.is_empty())
                    && (self.starts_line(first.span.start) || (first.is_kept && position > 0))
            }
            _ => has_kept,
        }
    }

    /// Removes the members that are not kept, and puts `added` before the one at `position`.
    fn splice(&mut self, syntax: &Node, members: &[Member], position: usize, added: &[String]) {
        if syntax.is_flow() {
            return self.splice_flow(members, position, added);
        }
        let place = match position.checked_sub(1) {
            Some(before) => self.next_line(members[before].span.end),
            None => self.line_start(members[0].span.start),
        };
        self.edits.push((place..place, added.concat()));
        for Member { span, .. } in members.iter().filter(|member| !member.is_kept) {
            self.edits.push((self.line_start(span.start)..self.next_line(span.end), String::new()));
        }
    }

    fn splice_flow(&mut self, members: &[Member], position: usize, added: &[String]) {
        let last = members.iter().rposition(|member| member.is_kept).unwrap_or(0);
        let Range { start, end } = members[last].span;
        let comma = match self.starts_line(start) {
            true => format!(",\n{:1$}", "", self.column(start)),
            false => ", ".to_owned(),
        };
        if position <= last {
            let place = members[position].span.start;
            self.edits
                .push((place..place, added.iter().map(|text| text.clone() + &comma).collect()));
        } else {
            self.edits.push((end..end, added.iter().map(|text| comma.clone() + text).collect()));
        }
        for pair in members[..=last].windows(2).filter(|pair| !pair[0].is_kept) {
            self.edits.push((pair[0].span.start..pair[1].span.start, String::new()));
        }
        self.edits.push((end..members[members.len() - 1].span.end, String::new()));
    }

    /// Replaces the value of a block map's entry, and keeps the comment on the key's line.
    fn write_anew(&mut self, Entry { key, value }: &Entry, new: &Node) {
        let key = key.origin.offset as usize;
        let key_end = self.ends.get(&key).copied().unwrap_or(key);
        let colon = key_end + self.text[key_end..].find(':').map_or(0, |at| at + 1);
        let end = self.end(value).max(colon);
        let head_end = if value.as_scalar().is_some() && !is_block_scalar(value) {
            end
        } else {
            let line = self.text[colon..].split(BREAKS).next().unwrap_or_default();
            colon + line.split('#').next().unwrap_or_default().trim_end().len()
        };
        let (head, body) = self.speller.block(new, self.column(key));
        let head = format!(" {}{head}", self.anchor_of(value));
        self.edits.push((colon..head_end, head.trim_end().to_owned()));
        self.edits.push((self.next_line(head_end)..self.next_line(end), body));
    }

    /// `&name `, or nothing.
    fn anchor_of(&self, syntax: &Node) -> String {
        let word = self.text[start(syntax)..].split_ascii_whitespace().next().unwrap_or_default();
        let is_anchor = self.text[start(syntax)..].starts_with('&') && !self.opens_with_key(syntax);
        if is_anchor { format!("{word} ") } else { String::new() }
    }

    fn opens_with_key(&self, syntax: &Node) -> bool {
        syntax.entries().first().is_some_and(|entry| entry.key.origin == syntax.origin)
    }

    /// Just past the last character of the value.
    fn end(&self, syntax: &Node) -> usize {
        let start = start(syntax);
        if let Some(scalar) = syntax.as_scalar() {
            let end = self.ends.get(&start).copied().unwrap_or(start + scalar.text.len());
            let typed = &self.text[start..end];
            // Blank lines after a block scalar are layout, unless they are part of its value.
            return start
                + match scalar.text.ends_with("\n\n") && is_block_scalar(syntax) {
                    true => {
                        typed.len() - typed.len().min(if typed.ends_with("\r\n") { 2 } else { 1 })
                    }
                    false => typed.trim_ascii_end().len(),
                };
        }
        let mut end = syntax.children().last().map_or(start, |last| self.end(last));
        while syntax.is_flow()
            && let Some(next) = self.text[end..].find([']', '}', '#'])
        {
            end += next;
            if !self.text[end..].starts_with('#') {
                return end + 1;
            }
            end = self.next_line(end);
        }
        end
    }

    /// How much deeper than its key the first nested block map is indented.
    fn step(&self, syntax: &Node) -> Option<usize> {
        let column = |entry: &Entry| self.column(entry.key.origin.offset as usize);
        let mut blocks =
            syntax.entries().iter().filter(|entry| !syntax.is_flow() && !entry.value.is_flow());
        blocks.find_map(|outer| column(outer.value.entries().first()?).checked_sub(column(outer)))
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind(BREAKS).map_or(0, |end| end + 1)
    }

    fn next_line(&self, at: usize) -> usize {
        let end = self.text[at..].find(BREAKS).map_or(self.text.len(), |end| at + end + 1);
        end + usize::from(self.text[..end].ends_with('\r') && self.text[end..].starts_with('\n'))
    }

    fn column(&self, at: usize) -> usize {
        at - self.line_start(at)
    }

    fn starts_line(&self, at: usize) -> bool {
        self.text[self.line_start(at)..at].trim().is_empty()
    }
}

fn start(syntax: &Node) -> usize {
    syntax.origin.offset as usize
}

fn is_block_scalar(syntax: &Node) -> bool {
    syntax.as_scalar().is_some_and(|scalar| matches!(scalar.style, Style::Literal | Style::Folded))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value as Json;

    use super::*;
    use crate::yaml::print::{self, Layout};

    fn read(text: &str) -> Node {
        yaml::parse_one(&Sources::default().add_file(String::new(), text.to_owned())).unwrap()
    }

    fn data() -> impl Strategy<Value = Json> {
        let text = prop_oneof![
            "[ab]",
            "[a1 :#,'\"\\\\\n\t{\\[&*|é\u{85}\u{2028}-]{0,6}",
            Just("no".to_owned())
        ];
        let leaf =
            prop_oneof![Just(Json::Null), (0..3).prop_map(Json::from), text.prop_map(Json::from)];
        leaf.prop_recursive(3, 24, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
                prop::collection::btree_map("[a-d]", inner, 0..4).prop_map(Json::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_value_becomes_any_other_and_its_neighbours_stay(
            old in data(), new in data(), layout in 0..3, newline in "\r?\n",
        ) {
            let tree = |value| yaml::json::from_value(&serde_json::json!({"v": value}), Origin::UNKNOWN);
            let flow = Speller { step: 2, is_json: false, is_flat: true };
            let middle = match layout {
                0 => print::to_string(&tree(&old), Layout::Review),
                1 => flow.entry(&tree(&old).entries()[0], 0),
                _ => Speller { step: 4, is_flat: false, ..flow }.entry(&tree(&old).entries()[0], 0),
            };
            let (head, tail) = (format!("a:  1 # one{newline}"), format!("# two{newline}z: [ 2 ]"));
            let text = format!("{head}{}{tail}", middle.replace('\n', &newline));
            let mut wanted = read(&text);
            *wanted.get_mut("v").unwrap() = tree(&new).remove("v").unwrap();

            let source = Sources::default().add_file("vars.yaml".into(), text.clone());
            let edited = rewrite(&source, &read(&text), &wanted).expect(&text);
            prop_assert_eq!(read(&edited), wanted);
            prop_assert!(edited.starts_with(&head) && edited.ends_with(&tail), "{edited}");
            prop_assert_eq!(edited.matches('\n').count(), edited.matches(&newline).count());
        }
    }
}
