//! Wording shared by many messages.

/// The candidate that `typed` was most likely meant to be, if any is near.
pub fn closest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = typed.to_lowercase();
    let limit = (typed.len() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(typed.len()) <= limit)
        .map(|candidate| {
            (strsim::osa_distance(&typed, &candidate.as_ref().to_lowercase()), candidate)
        })
        .filter(|(distance, _)| *distance <= limit)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// "`a`, `b`, `c`", cut short after `most` names.
pub fn listing<S: AsRef<str>>(names: impl IntoIterator<Item = S>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(most).map(|n| format!("`{}`", n.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// A hint for a name that is not among the `known` ones.
pub fn choices<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S> + Clone) -> String {
    match (closest(typed, known.clone()), listing(known, 40)) {
        (Some(near), _) => format!("did you mean `{}`?", near.as_ref()),
        (None, all) if all.is_empty() => "remove it".to_owned(),
        (None, all) => format!("use one of {all}"),
    }
}

/// A count with its noun, such as "1 object" or "2 objects".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
