//! Finds the lines of a file that may belong to a Secret.
//!
//! It goes by the look of the text, because the file may not parse. So it errs on the side of masking.

use std::sync::{LazyLock, OnceLock};

use regex_lite::Regex;

static SECRET_MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)kind[\\"']*\s*:\s*[\\"']*(Secret\b|Opaque\b|kubernetes\.io/)|secretGenerator|string[-_]?Data"#)
        .expect("valid pattern")
});

static KIND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\bkind["']?\s*:\s*["']?(\w+)"#).expect("valid pattern"));

static PROJECT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^apiVersion: *["']?drench/"#).expect("valid pattern"));

/// Matches a `data` key at the top level of block YAML, or anywhere in JSON.
static DATA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^data\s*:|"data"\s*:"#).expect("valid pattern"));

/// What is known of a text's documents, since one text can have thousands of errors.
#[derive(Debug, Default)]
pub struct Secrecy {
    /// Where each document starts, and its kind once that is known.
    documents: OnceLock<Vec<(usize, OnceLock<DocumentKind>)>>,
    has_mark: OnceLock<bool>,
}

#[derive(Clone, Copy, Debug)]
enum DocumentKind {
    Project,
    Secret,
    /// The document is no Secret, but mentions Secrets.
    Mixed,
    Clear,
}

impl Secrecy {
    /// Whether the line that starts at `line` may hold part of a Secret. `text` is always the same.
    pub fn may_be_secret(&self, text: &str, line: usize) -> bool {
        let documents = self.documents.get_or_init(|| {
            let starts = rows(text).filter(|(at, row)| *at == 0 || starts_document(row));
            starts.map(|(at, _)| (at, OnceLock::new())).collect()
        });
        let next = documents.partition_point(|(start, _)| *start <= line);
        let Some((start, verdict)) = documents[..next].last() else { return false };
        let document = &text[*start..documents.get(next).map_or(text.len(), |(end, _)| *end)];
        match verdict.get_or_init(|| self.classify(text, document)) {
            // It names Secrets in filters and references, and holds their data only in patches.
            DocumentKind::Project => {
                SECRET_MARK.is_match(patches_around(text, line)) || is_under_data(text, line)
            }
            DocumentKind::Secret => true,
            DocumentKind::Mixed => is_in_secret_field(document, line - start),
            DocumentKind::Clear => false,
        }
    }

    fn classify(&self, text: &str, document: &str) -> DocumentKind {
        if PROJECT.is_match(document) {
            return DocumentKind::Project;
        }
        let is_secret = |row: &str| !row.starts_with([' ', '\t', '-']) && SECRET_MARK.is_match(row);
        // The typo may be in the kind itself, or may have cut the document in two.
        let kinds: Vec<&str> =
            KIND.captures_iter(document).map(|kind| kind.extract::<1>().1[0]).collect();
        let has_mark = SECRET_MARK.is_match(document);
        let is_fragment = kinds.is_empty() && !has_mark;
        if document.lines().any(|row| is_secret(row) && !row.starts_with("secretGenerator"))
            || (DATA.is_match(document) && !kinds.contains(&"ConfigMap"))
            || (is_fragment && *self.has_mark.get_or_init(|| SECRET_MARK.is_match(text)))
        {
            return DocumentKind::Secret;
        }
        if has_mark { DocumentKind::Mixed } else { DocumentKind::Clear }
    }
}

fn is_in_secret_field(document: &str, line: usize) -> bool {
    // A kustomization or a List speaks of many things, so only the field at hand counts.
    let starts_field = |row: &str| {
        let key = row.split_once(':').map_or("", |(key, _)| key);
        starts_document(row) || (!key.is_empty() && key.bytes().all(|b| b.is_ascii_alphanumeric()))
    };
    let field = section(document, line, starts_field);
    SECRET_MARK.is_match(field) || !is_known_field(field)
}

/// The line, and then those above it that are indented less and less.
fn enclosing(text: &str, line: usize) -> impl Iterator<Item = (usize, &str)> {
    let end = text[line..].find('\n').map_or(text.len(), |length| line + length + 1);
    let (mut at, mut depth) = (end, usize::MAX);
    let mut rows = text[..end].split_inclusive('\n').rev();
    std::iter::from_fn(move || {
        while depth > 0 {
            let row = rows.next()?;
            at -= row.len();
            if let Some(own) = indentation(row).filter(|own| *own < depth) {
                depth = own;
                return Some((at, row));
            }
        }
        None
    })
}

/// A list's dash counts as indentation. `None` for a blank line.
fn indentation(row: &str) -> Option<usize> {
    row.find(|c: char| !c.is_whitespace() && c != '-')
}

/// The `patches` field that the line is in, or empty text.
fn patches_around(text: &str, line: usize) -> &str {
    let Some((start, first)) = enclosing(text, line).find(|(_, row)| row.contains("patches"))
    else {
        return "";
    };
    let rows = text[start + first.len()..].split_inclusive('\n');
    let inner =
        rows.take_while(|row| indentation(row).is_none_or(|own| Some(own) > indentation(first)));
    &text[start..start + first.len() + inner.map(str::len).sum::<usize>()]
}

/// A line that lost its indentation and fell out of a patch for a Secret counts too.
fn is_under_data(text: &str, line: usize) -> bool {
    let previous = text[..line].trim_end().rfind('\n').map_or(0, |at| at + 1);
    let starts_entry = text[line..].trim_start().starts_with("- ");
    enclosing(text, line).any(|(_, row)| row.contains("stringData"))
        || (!starts_entry && SECRET_MARK.is_match(patches_around(text, previous)))
}

/// `-----BEGIN` starts no document, but a key that was pasted without indentation.
fn starts_document(row: &str) -> bool {
    row.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

/// A line that lost its indentation looks like a field, so only these count as a fresh start.
fn is_known_field(field: &str) -> bool {
    const FIELDS: &str = "resources bases components apiVersion kind metadata namespace namePrefix \
        nameSuffix labels commonLabels commonAnnotations images replicas configMapGenerator \
        generatorOptions patches patchesStrategicMerge patchesJson6902 transformers generators \
        configurations crds openapi vars sortOptions buildMetadata helmCharts";
    FIELDS.split(' ').any(|name| field.split(':').next() == Some(name))
}

/// The run of lines around `line` from one boundary up to the next.
fn section(text: &str, line: usize, is_boundary: impl Fn(&str) -> bool) -> &str {
    let end = text[line..].find('\n').map_or(text.len(), |length| line + length + 1);
    let above = text[..end].split_inclusive('\n').rev();
    let mut start = end;
    for row in above {
        start -= row.len();
        if is_boundary(row) {
            break;
        }
    }
    let next = rows(&text[end..]).find(|(_, row)| is_boundary(row));
    &text[start..next.map_or(text.len(), |(at, _)| end + at)]
}

/// Each line, after its offset.
fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n')
        .scan(0, |at, row| Some((std::mem::replace(at, *at + row.len()), row)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masks(text: &str, line: &str) -> bool {
        Secrecy::default().may_be_secret(text, text.find(line).unwrap())
    }

    #[test]
    fn only_the_secret_document_is_masked() {
        let text = "kind: ConfigMap\ndata:\n  a: b\n---\ndata:\n  pin: x\nkind: \"Secret\"\n";
        assert!(!masks(text, "  a: b"));
        assert!(masks(text, "  pin: x"));
    }

    #[test]
    fn only_the_secret_fields_of_a_kustomization_are_masked() {
        let text = "resources:\n- a.yaml\nsecretGenerator:\n- literals:\n  - pin=x\nstray: y\n\
                    patches:\n- patch: |\n    kind: Secret\n    data: {k: v}\nimages:\n- name: i\n";
        assert!(!masks(text, "- a.yaml"));
        assert!(masks(text, "  - pin=x"));
        assert!(masks(text, "stray: y"));
        assert!(masks(text, "    data: {k: v}"));
        assert!(!masks(text, "- name: i"));
    }

    #[test]
    fn only_the_patches_for_secrets_in_a_project_are_masked() {
        let text = "apiVersion: drench/v1\nspec:\n  manifests:\n  - filter: {kind: Secret}\n    \
                    overlay:\n      patches:\n      - patch: |\n          data:\n            pin: x\n        \
                    target: {kind: Secret}\n  fallen: out\n  - name: b\n    overlay:\n      patches:\n      - path: p\n";
        assert!(!masks(text, "  - filter"));
        assert!(masks(text, "            pin: x"));
        assert!(masks(text, "  fallen"));
        assert!(!masks(text, "  - name: b"));
        assert!(!masks(text, "      - path: p"));
    }

    #[test]
    fn json_and_flow_secrets_are_masked() {
        assert!(masks("{\n  \"kind\": \"Secret\",\n  \"data\": {\"k\": 1}\n}", "  \"data\""));
        assert!(masks("{kind: Secret, data: {k: v}}", "{kind"));
    }

    #[test]
    fn data_is_masked_unless_it_is_known_to_be_a_config_maps() {
        assert!(masks("kind: Secert\ndata:\n  pin: x\n", "  pin"));
        assert!(masks("{\n\"data\": {\"pin\": 1}\n}", "\"data"));
        assert!(!masks("kind: Deployment\nspec:\n  data: x\n", "  data"));
    }

    #[test]
    fn the_rest_of_a_secret_after_a_stray_separator_is_masked() {
        assert!(masks("kind: Secret\ndata:\n  a: b\n---\n  pin: x\n", "  pin"));
    }
}
