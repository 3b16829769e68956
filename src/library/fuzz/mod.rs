//! What must hold for any text that one of our parsers is given. `fuzz/` searches for a text that
//! breaks it, and the test here replays `fixtures/fuzz`.

mod field_path;
mod index;
mod selector;
mod substitution;
mod template;
mod yaml;

pub use field_path::field_path;
pub use index::index;
pub use selector::selector;
pub use substitution::substitution;
pub use template::template;
pub use yaml::yaml;

use crate::diagnostic::{Result, Sources};
use crate::yaml::{Node, parse_one, typing};

/// The value, or none once the error has been shown, since showing it cuts into the same text.
fn accepted<T>(result: Result<T>, sources: &Sources) -> Option<T> {
    result.inspect_err(|error| assert!(!error.render(sources, false).is_empty())).ok()
}

/// Text that must be one valid document, as Kubernetes reads it.
fn read(text: &str) -> Node {
    let source = Sources::default().add_file("printed".into(), text.into());
    let typed = parse_one(&source).and_then(|root| typing::as_kubernetes(&root));
    typed.unwrap_or_else(|error| panic!("{error}: {text:?}"))
}

#[test]
fn every_seed_and_finding_passes() {
    let targets = [
        ("field_path", field_path as fn(&str)),
        ("index", index),
        ("selector", selector),
        ("substitution", substitution),
        ("template", template),
        ("yaml", yaml),
    ];
    let seeds = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/fuzz");
    for (name, target) in targets {
        for entry in std::fs::read_dir(seeds.join(name)).unwrap() {
            let path = entry.unwrap().path();
            eprintln!("{}", path.display());
            target(&std::fs::read_to_string(path).unwrap());
        }
    }
}
