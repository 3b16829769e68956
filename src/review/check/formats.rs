//! A report as a summary, as JSON, as SARIF, and as annotations for GitHub Actions.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Finding, Report};
use crate::diagnostic::{Origin, Rule, Sources, counted, printable};
use crate::review::url_path;

const KINDS_SHOWN: usize = 10;

/// Lines and columns start at 1, and columns count characters.
#[derive(Serialize)]
struct Place {
    file: String,
    line: usize,
    column: usize,
}

impl Place {
    /// `None` for what no file holds, such as a flag.
    fn of(origin: Origin, sources: &Sources) -> Option<Self> {
        let at = sources.locate(origin).filter(|at| at.file.name() != "--set")?;
        let column = at.file.text[at.line_range().start..at.offset].chars().count() + 1;
        Some(Self { file: at.file.name().to_owned(), line: at.line(), column })
    }
}

impl Finding {
    fn level(&self) -> &'static str {
        if self.diagnostic.is_error() { "error" } else { "warning" }
    }

    fn place(&self, sources: &Sources) -> Option<Place> {
        Place::of(self.diagnostic.origin(), sources)
    }

    fn related(&self, sources: &Sources) -> impl Iterator<Item = (Place, &str)> {
        let related = self.diagnostic.parts().related.iter();
        related.filter_map(|(at, label)| Some((Place::of(*at, sources)?, label.as_str())))
    }

    /// The whole text of the finding, without source lines.
    fn prose(&self, sources: &Sources) -> String {
        let parts = self.diagnostic.parts();
        let related =
            self.related(sources).map(|(at, label)| format!("{}:{}: {label}", at.file, at.line));
        let lines = std::iter::once(self.diagnostic.message().to_owned())
            .chain(related)
            .chain(parts.notes.iter().cloned())
            .chain(parts.hint.map(|hint| format!("help: {hint}")))
            .chain(parts.paste.map(|lines| lines.trim_end().to_owned()));
        lines.collect::<Vec<_>>().join("\n")
    }
}

pub fn summary(report: &Report) -> String {
    let errors = report.errors();
    let mut text = format!(
        "Checked {} in {}: {}, {}\n",
        counted(report.objects, "object"),
        counted(report.environments, "environment"),
        counted(errors, "error"),
        counted(report.findings.len() - errors, "warning"),
    );
    let kinds = &report.without_schema;
    if !kinds.is_empty() {
        let objects = counted(kinds.values().sum(), "object");
        let _ = writeln!(text, "No schema for {objects} of {}:", counted(kinds.len(), "kind"));
        for ((api_version, kind), count) in kinds.iter().take(KINDS_SHOWN) {
            let _ = writeln!(
                text,
                "  {count} {} ({})",
                kind.escape_debug(),
                api_version.escape_debug()
            );
        }
        if kinds.len() > KINDS_SHOWN {
            let _ = writeln!(text, "  and {}", counted(kinds.len() - KINDS_SHOWN, "more kind"));
        }
    }
    text
}

pub fn json(report: &Report, sources: &Sources) -> String {
    let finding = |finding: &Finding| {
        let parts = finding.diagnostic.parts();
        let related =
            finding.related(sources).map(|(at, label)| json!({"location": at, "label": label}));
        json!({
            "severity": finding.level(),
            "rule": finding.rule(),
            "message": finding.diagnostic.message(),
            "location": finding.place(sources),
            "related": related.collect::<Value>(),
            "notes": parts.notes,
            "hint": parts.hint,
            "environments": parts.environments,
            "manifests": parts.manifests,
            "objects": finding.objects,
            "accept": finding.acceptance,
        })
    };
    let kinds = report.without_schema.iter().map(|((api_version, kind), objects)| {
        json!({"apiVersion": api_version, "kind": kind, "objects": objects})
    });
    let document = json!({
        "environments": report.environments,
        "objects": report.objects,
        "errors": report.errors(),
        "warnings": report.findings.len() - report.errors(),
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "withoutSchema": kinds.collect::<Value>(),
    });
    format!("{document:#}\n")
}

/// GitHub refuses a result with no location, so such a one is put on `project_file`.
pub fn sarif(report: &Report, project_file: &str, sources: &Sources) -> String {
    let location = |Place { file, line, column }| {
        json!({"physicalLocation": {
            "artifactLocation": {"uri": url_path(&file)},
            "region": {"startLine": line, "startColumn": column},
        }})
    };
    // Braces would be placeholders, and brackets links.
    let message = |text: &str| {
        let text = text.replace('{', "{{").replace('}', "}}");
        json!({"text": text.replace('[', "\\[").replace(']', "\\]")})
    };
    let result = |finding: &Finding| {
        let fallback = || Place { file: project_file.to_owned(), line: 1, column: 1 };
        let related = finding.related(sources).enumerate().map(|(id, (at, label))| {
            let mut related = location(at);
            (related["id"], related["message"]) = (id.into(), message(label));
            related
        });
        json!({
            "ruleId": finding.rule(),
            "level": finding.level(),
            "message": message(&finding.prose(sources)),
            "locations": [location(finding.place(sources).unwrap_or_else(fallback))],
            "relatedLocations": related.collect::<Value>(),
        })
    };
    let rules: BTreeSet<String> = report.findings.iter().map(Finding::rule).collect();
    let described = |id: &String| match Rule::named(id) {
        Some(rule) => json!({"id": id, "shortDescription": {"text": rule.summary()}}),
        None => json!({"id": id}),
    };
    let document = json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "drench",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(described).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": report.findings.iter().map(result).collect::<Value>(),
        }],
    });
    format!("{document:#}\n")
}

/// Workflow commands, one a line.
pub fn github(report: &Report, sources: &Sources) -> String {
    let data = |text: &str| {
        let line = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        printable(&line)
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = |finding: &Finding| {
        let place = finding.place(sources).map(|Place { file, line, column }| {
            format!("file={},line={line},col={column},", property(&file))
        });
        let title = property(&format!("drench {}", finding.rule()));
        let (level, message) = (finding.level(), data(&finding.prose(sources)));
        format!("::{level} {}title={title}::{message}\n", place.unwrap_or_default())
    };
    report.findings.iter().map(command).collect()
}
