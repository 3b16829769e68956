//! `postBuild` keeps what is escaped or exempt, and reads only the variables that it names.

use super::{accepted, read};
use crate::diagnostic::{Origin, Sources};
use crate::kube::manifest::Resource;
use crate::kube::transform::substitute::{Substitution, Variable, hides_dollars};
use crate::yaml::print::{self, Layout};
use crate::yaml::{At, Key, Node};

/// The first line is the value of `v`, and the rest is a string in an object.
pub fn substitution(text: &str) {
    let (value, text) = text.split_once('\n').unwrap_or(("", text));
    let sources = Sources::default();
    let origin = sources.add_file("input".into(), text.into()).origin(0);
    let variables = [("v", value), ("n", "2"), ("e", ""), ("p", "eu/Éclair.tar.gz")];
    let all = knowing(variables.into_iter());
    let run = |substitution: &Substitution, text: &str| {
        let (mut object, mut warnings) = (holding(text, origin), Vec::new());
        accepted(substitution.apply(&mut object, &mut warnings), &sources)?;
        assert!(warnings.iter().all(|warning| warning.render(&sources, false).contains("warning")));
        Some(object.root)
    };

    let unchanged = Some(holding(text, origin).root);
    if !hides_dollars(text) {
        assert_eq!(run(&all, &text.replace('$', "$$")), unchanged);
    }
    let mut exempting = all.clone();
    exempting.exempt.push(origin);
    assert_eq!(run(&exempting, text), unchanged);

    let Some(result) = run(&all, text) else { return };
    assert_eq!(read(&print::to_string(&result, Layout::Review)), result);
    let names = all.names_read(&holding(text, origin));
    let is_read = |(name, _): &(&str, &str)| names.iter().any(|read| read.value == *name);
    assert_eq!(run(&knowing(variables.into_iter().filter(is_read)), text), Some(result));
}

fn knowing<'a>(variables: impl Iterator<Item = (&'a str, &'a str)>) -> Substitution {
    let mut substitution = Substitution::default();
    for (name, value) in variables {
        let text = At::new(value.into(), Origin::UNKNOWN);
        let variable = Variable { text, is_meant_as_string: true };
        substitution.set(&Key::new(name, Origin::UNKNOWN), variable).unwrap();
    }
    substitution
}

fn holding(text: &str, origin: Origin) -> Resource {
    let mut root = read("{apiVersion: v1, kind: Thing, metadata: {name: a}}");
    root.as_map_mut().unwrap().insert("field", Node::string(text, origin));
    Resource::new(root)
}
