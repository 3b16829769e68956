//! The generators that ask a server, and so take their answers from the project.

use super::super::answer::{Answer, Remote};
use super::super::functions::{SLUG_LENGTH, normalize, slug};
use super::super::parameters::{Parameter, Parameters};
use super::kind::Kind;
use super::run::{Generators, Sink, Values};
use crate::diagnostic::{Diagnostic, Result, Rule, choices};
use crate::kube::transform::write::expect;
use crate::yaml::{self, Node, Tag, typing};

/// A parameter that Argo CD works out from another, unless the answer gives it.
type Derived = (&'static str, &'static str, fn(&str) -> Option<String>);

fn example(remote: Remote) -> &'static str {
    match remote {
        Remote::PullRequest => "{number: 1, branch: BRANCH, target_branch: main, head_sha: SHA}",
        Remote::ScmProvider => "{organization: OWNER, repository: NAME, url: URL, branch: main}",
        Remote::ClusterDecisionResource => "{name: NAME, server: URL}",
        Remote::Plugin => "{KEY: VALUE}",
    }
}

impl Generators<'_> {
    pub(super) fn answered(&self, remote: Remote, generator: &Node, sink: &mut Sink) -> Result<()> {
        expect(generator, yaml::Kind::Map)?;
        let (namespace, name) = (self.set.namespace(), self.set.name());
        let fits = |answer: &&Answer| {
            answer.generator == remote
                && answer.set.split_once('/').unwrap_or((namespace, &answer.set))
                    == (namespace, name)
                && answer.r#match.as_ref().is_none_or(|fields| is_within(fields, generator))
        };
        let answer = self.settings.answers.iter().find(fits);
        let answer = answer.ok_or_else(|| unanswered(name, remote, generator))?;
        self.answers_used.borrow_mut().push(answer.set.origin);

        let values = generator.get("values").map(|it| self.findings.decode::<Values>(it));
        let (values, is_flat) = (values.transpose()?.unwrap_or_default(), self.templates.is_flat());
        for given in &answer.parameters {
            expect(given, yaml::Kind::Map)?;
            sink.push(match remote {
                Remote::PullRequest => self.with_values(pull_request(given, is_flat)?, &values)?,
                Remote::ScmProvider => self.with_values(repository(given)?, &values)?,
                Remote::Plugin => self.with_values(result(given, generator, is_flat)?, &values)?,
                Remote::ClusterDecisionResource => {
                    let mut set = decision(given)?;
                    self.add_values(&mut set, values.clone());
                    set
                }
            })?;
        }
        Ok(())
    }
}

fn unanswered(set: &str, remote: Remote, generator: &Node) -> Diagnostic {
    let (kind, example) = (Kind::Remote(remote).name(), example(remote));
    let message = format!("a `{kind}` generator asks a server, so the set is not followed");
    let set = serde_json::Value::from(set);
    Diagnostic::error(generator.origin, message)
        .rule(Rule::UNANSWERED_GENERATOR)
        .hint("declare its answer in the manifest's `argocd`; `parameters: []` says that it has none")
        .paste(format!(
            "generators:\n  - set: {set}\n    generator: {kind}\n    parameters:\n      - {example}\n"
        ))
}

/// Whether `whole` has all that `part` has.
fn is_within(part: &Node, whole: &Node) -> bool {
    match (&part.value, whole.kind() == part.kind()) {
        (_, false) => false,
        (yaml::Value::Scalar(_), _) => part.text() == whole.text(),
        (yaml::Value::Seq { items, .. }, _) => {
            items.iter().all(|item| whole.items().iter().any(|other| is_within(item, other)))
        }
        (yaml::Value::Map { entries, .. }, _) => (entries.iter())
            .all(|it| whole.get(&it.key.text).is_some_and(|other| is_within(&it.value, other))),
    }
}

fn pull_request(given: &Node, is_flat: bool) -> Result<Parameters> {
    // Argo CD spells other letters in ASCII by a table that drench does not have.
    let slugged = |branch: &str| branch.is_ascii().then(|| slug(branch, SLUG_LENGTH));
    let derived: [Derived; 4] = [
        ("branch_slug", "branch", slugged),
        ("target_branch_slug", "target_branch", slugged),
        ("head_short_sha", "head_sha", shortened::<8>),
        ("head_short_sha_7", "head_sha", shortened::<7>),
    ];
    let keys = ["number", "title", "author", "branch", "target_branch", "head_sha"];
    let mut set = from_forge(given, &keys, &derived)?;
    if !is_flat {
        let labels = labels(given)?.iter().map(|it| Parameter::string(it.text(), it.origin));
        set.insert("labels", Parameter::strings(labels, given.origin));
    }
    Ok(set)
}

fn repository(given: &Node) -> Result<Parameters> {
    let derived: [Derived; 3] = [
        ("branchNormalized", "branch", |branch| Some(normalize(branch))),
        ("short_sha", "sha", shortened::<8>),
        ("short_sha_7", "sha", shortened::<7>),
    ];
    let keys = ["organization", "repository", "repository_id", "url", "branch", "sha"];
    let mut set = from_forge(given, &keys, &derived)?;
    if let Some(id) = given.get("repository_id").filter(|id| id.tag() == Some(Tag::Int))
        && let Ok(number) = id.text().parse()
    {
        set.insert("repository_id", Parameter::Integer(number, id.origin));
    }
    let labels = Vec::from_iter(labels(given)?.iter().map(Node::text));
    set.insert("labels", Parameter::string(labels.join(","), given.origin));
    Ok(set)
}

fn shortened<const LENGTH: usize>(hash: &str) -> Option<String> {
    Some(hash.chars().take(LENGTH).collect())
}

fn labels(given: &Node) -> Result<&[Node]> {
    let Some(labels) = given.get("labels").filter(|it| !it.is_null()) else { return Ok(&[]) };
    expect(labels, yaml::Kind::Seq).map(|()| labels.items())
}

/// Each is a string as it is spelled, so that a hash of digits stays whole. A missing one is empty.
fn from_forge(given: &Node, keys: &[&str], derived: &[Derived]) -> Result<Parameters> {
    let known = keys.iter().copied().chain(derived.iter().map(|it| it.0)).chain(["labels"]);
    for yaml::Entry { key, value } in given.entries().iter().filter(|it| it.key.text != "labels") {
        if !known.clone().any(|name| name == key.text) {
            return Err(Diagnostic::error(key.origin, format!("unknown parameter `{}`", key.text))
                .hint(choices(&key.text, known)));
        }
        expect(value, yaml::Kind::Scalar)?;
    }
    let origin = |key| given.get(key).unwrap_or(given).origin;
    let mut set = Parameters::new(given.origin);
    keys.iter()
        .for_each(|key| set.insert(*key, Parameter::string(given.text_of(key), origin(key))));
    for &(key, from, derive) in derived {
        let value = match given.get(key) {
            Some(own) => Parameter::string(own.text(), own.origin),
            None => {
                let text = derive(given.text_of(from)).ok_or_else(|| {
                    Diagnostic::error(
                        origin(from),
                        format!("`{key}` cannot be worked out from this"),
                    )
                    .hint(format!("give `{key}` too"))
                })?;
                Parameter::string(text, origin(from))
            }
        };
        set.insert(key, value);
    }
    Ok(set)
}

fn decision(given: &Node) -> Result<Parameters> {
    if given.get("name").is_none() || given.get("server").is_none() {
        return Err(Diagnostic::error(given.origin, "a decision needs its cluster")
            .hint("give it the cluster's `name` and `server`"));
    }
    let mut set = Parameters::new(given.origin);
    let entries = Parameters::from_json(&typing::as_kubernetes(given)?);
    entries.iter().for_each(|(key, value)| set.insert(key.clone(), value.as_text()));
    Ok(set)
}

fn result(given: &Node, plugin: &Node, is_flat: bool) -> Result<Parameters> {
    let set = Parameters::from_json(&typing::as_kubernetes(given)?);
    let mut set = if is_flat { set.flattened() } else { set };
    let input = plugin.get("input").and_then(|input| input.get("parameters"));
    let mut nested = input.map_or_else(|| Parameters::new(plugin.origin), Parameters::from_json);
    for key in ["parameters", "input"] {
        let inner = std::mem::replace(&mut nested, Parameters::new(plugin.origin));
        nested.nest(key, inner, false);
    }
    set.nest("generator", nested, false);
    Ok(set)
}
