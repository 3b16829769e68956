//! Makes random text from the rules in `fixtures/random`.
//!
//! ```text
//! -- name --           the lines below are one choice; repeat the header for another
//! -- name (lines) --   each line below is a choice
//! -- name (nests) --   the same, but the deeper such rules nest, the likelier is the first line
//! «name»               a choice of that rule, its later lines indented like this one
//! «a¦b¦c»              one of these texts
//! ¿ and ‽              after the indentation: keep this line and those under it one time in 2, or in 6
//! ⏎                    a line break
//! ```

use std::collections::HashMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::harness::repository;

const MAX_NESTING: usize = 4;

#[derive(Default)]
struct Rule {
    choices: Vec<String>,
    nests: bool,
}

pub struct Grammar(HashMap<String, Rule>);

impl Grammar {
    /// The rules of that file, and the scalars that all files share.
    pub fn load(name: &str) -> Self {
        let mut rules: HashMap<String, Rule> = HashMap::new();
        for name in ["scalars", name] {
            let path = repository(&format!("fixtures/random/{name}.txt"));
            for section in std::fs::read_to_string(path).unwrap().split("\n-- ").skip(1) {
                let (header, body) = section.split_once(" --\n").unwrap();
                let (name, form) = header.split_once(' ').unwrap_or((header, ""));
                let rule = rules.entry(name.into()).or_default();
                rule.nests = form == "(nests)";
                match form {
                    "" => rule.choices.push(body.trim_end().into()),
                    _ => rule.choices.extend(body.trim_end().lines().map(String::from)),
                }
            }
        }
        Self(rules)
    }

    pub fn seeded(&self, seed: u64) -> Writer<'_> {
        let random = ChaCha8Rng::seed_from_u64(seed);
        Writer { grammar: self, random, fixed: HashMap::new(), nesting: 0 }
    }
}

pub struct Writer<'a> {
    grammar: &'a Grammar,
    random: ChaCha8Rng,
    fixed: HashMap<&'static str, String>,
    nesting: usize,
}

impl Writer<'_> {
    pub fn below(&mut self, end: usize) -> usize {
        self.random.next_u32() as usize % end
    }

    /// From now on, `«name»` is what `text` expands to this once.
    pub fn fix(&mut self, name: &'static str, text: &str) {
        let text = self.expand(text);
        self.fixed.insert(name, text);
    }

    pub fn rule(&mut self, name: &str) -> String {
        if let Some(text) = self.fixed.get(name) {
            return text.clone();
        }
        let rule = self.grammar.0.get(name).unwrap_or_else(|| panic!("there is no rule {name:?}"));
        let stops = rule.nests && self.below(MAX_NESTING) < self.nesting;
        let choice = if stops { 0 } else { self.below(rule.choices.len()) };
        self.nesting += usize::from(rule.nests);
        let text = self.expand(&rule.choices[choice]);
        self.nesting -= usize::from(rule.nests);
        text
    }

    fn expand(&mut self, text: &str) -> String {
        let (mut lines, mut dropped_at) = (Vec::new(), None);
        for line in text.lines() {
            let content = line.trim_start_matches(' ');
            let indent = &line[..line.len() - content.len()];
            if dropped_at.is_some_and(|dropped| indent.len() > dropped) {
                continue;
            }
            let odds = if content.starts_with('‽') { 6 } else { 2 };
            let optional = content.strip_prefix(['¿', '‽']);
            dropped_at = optional.filter(|_| self.below(odds) > 0).map(|_| indent.len());
            if dropped_at.is_none() {
                let content = optional.unwrap_or(content);
                let inner = if content.starts_with("- ") { "  " } else { "" };
                let content = self.line(content).replace('\n', &format!("\n{indent}{inner}"));
                lines.push(format!("{indent}{content}"));
            }
        }
        lines.join("\n")
    }

    fn line(&mut self, text: &str) -> String {
        let Some((before, rest)) = text.split_once('«') else { return text.replace('⏎', "\n") };
        let mut depth = 1;
        let mut depth_after = |c| {
            depth += i32::from(c == '«') - i32::from(c == '»');
            depth
        };
        let end = rest.find(|c| depth_after(c) == 0).unwrap_or_else(|| panic!("no » in {text}"));
        let choices: Vec<&str> = rest[..end].split(|c| depth_after(c) == 0 && c == '¦').collect();
        let choice = self.below(choices.len());
        let chosen = match choices[..] {
            [name] => self.rule(name),
            _ => self.line(choices[choice]),
        };
        before.replace('⏎', "\n") + &chosen + &self.line(&rest[end + '»'.len_utf8()..])
    }
}
