//! The short cuts of name patterns against a regular expression, and the logic of label selectors.

use crate::diagnostic::Origin;
use crate::kube::manifest::{LabelSelector, Pattern};
use crate::kube::re2::Regex;
use crate::yaml::{Entry, Node};

const AT: Origin = Origin::UNKNOWN;

/// The first line is the selector. Each other line is a name, and a label as `key=value`.
pub fn selector(text: &str) {
    let (selector, subjects) = text.split_once('\n').unwrap_or((text, ""));
    as_pattern(selector, subjects);
    as_label_selector(selector, subjects);
}

fn as_pattern(text: &str, subjects: &str) {
    let reference = Regex::new(&format!("^(?:{text})$")).ok();
    let pattern = Pattern::new(&text.into(), AT).ok();
    assert_eq!(pattern.is_some(), reference.is_some(), "{text:?}");
    let Some((pattern, reference)) = pattern.zip(reference) else { return };
    for subject in subjects.lines().chain([subjects, text]) {
        let matches = pattern.matches(subject);
        assert_eq!(matches, text.is_empty() || reference.is_match(subject), "{subject:?}");
        assert!(!matches || subject.starts_with(pattern.prefix()), "{subject:?}");
        assert!(pattern.literal().is_none_or(|only| matches == (subject == only)));
    }
}

fn as_label_selector(text: &str, subjects: &str) {
    let label = |(key, value)| Entry::new(key, Node::string(value, AT));
    let labels = subjects.lines().filter_map(|line| line.split_once('=')).map(label);
    let labels = Node::map(labels.collect(), AT);
    let test = |text: &str| {
        let selector = LabelSelector::parse(text, AT).ok().filter(|it| !it.is_empty())?;
        Some(selector.matches(Some(&labels)))
    };
    let whole = test(text);
    for (at, _) in text.match_indices(',').take(8) {
        if let Some((left, right)) = test(&text[..at]).zip(test(&text[at + 1..])) {
            assert_eq!(whole, Some(left && right), "a comma means `and`");
        }
    }
    let Some(whole) = whole else { return };
    assert_eq!(test(&text.replace(',', " , ").replace('(', "( ")), Some(whole));
    if !text.contains(',') {
        let opposites = [("!=", "=="), (" notin ", " in ")];
        for (no, yes) in opposites.into_iter().filter(|(no, _)| text.contains(no)) {
            assert!(test(&text.replacen(no, yes, 1)).is_none_or(|opposite| opposite != whole));
        }
    }
}
