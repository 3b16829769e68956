//! Crashes, which only a test that drives the steps itself can place exactly; and properties.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Environment, File, Safeguards, Tree, layout};
use crate::diagnostic::{Origin, Sources};
use crate::index::{Index, ManifestEntry, ObjectEntry, is_object_path};
use crate::inputs::{Disk, Files};
use crate::manifest::Resource;
use crate::schema::Scope;
use crate::yaml::print::{self, Layout};
use crate::yaml::{self, Entry, Map, Node, Tag, Text, typing};

/// ConfigMaps, each as its manifest, namespace, name and one value.
type State = &'static [[&'static str; 4]];

const OLD: State = &[
    ["web", "shop", "kept", "1"],
    ["web", "shop", "edited", "1"],
    ["web", "attic", "removed", "1"],
    ["db", "shop", "also-edited", "1"],
    ["cache", "shop", "removed-with-its-manifest", "1"],
];
const NEW: State = &[
    ["web", "shop", "kept", "1"],
    ["web", "shop", "edited", "2"],
    ["web", "cellar", "added", "2"],
    ["db", "shop", "also-edited", "2"],
    ["queue", "shop", "added-with-its-manifest", "2"],
];
const LATER: State = &[["web", "shop", "edited", "3"], ["db", "shop", "also-edited", "3"]];

fn parse(text: &str) -> Node {
    yaml::parse_one(&Sources::default().add_file("t".into(), text.into())).unwrap()
}

fn environment(state: State, only: Option<&str>) -> Environment {
    let file = |[manifest, namespace, name, value]: &[&str; 4]| {
        let root = parse(&format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: {namespace}}},
              data: {{value: '{value}'}}}}"
        ));
        let mut file = File::new(&Resource::new(root), &Text::from(*manifest)).unwrap();
        file.entry.path = layout::path(&file.entry, Scope::Namespaced);
        file
    };
    let chosen = state.iter().filter(|object| only.is_none_or(|only| object[0] == only));
    Environment {
        expanded: Vec::new(),
        index: Index { project: "p".into(), environment: "dev".into(), ..Index::default() },
        files: chosen.map(file).collect(),
        only: only.map(|name| vec![name.into()]),
    }
}

struct Scratch {
    dir: tempfile::TempDir,
    files: Files,
}

impl Scratch {
    fn holding(state: State) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let scratch = Self { files: Files::new(Disk, dir.path().into()), dir };
        scratch.render(state, None);
        scratch
    }

    fn tree(&self) -> Tree<'_> {
        Tree { root: self.dir.path().into(), files: &self.files }
    }

    fn render(&self, state: State, only: Option<&str>) {
        let (tree, wanted) = (self.tree(), environment(state, only));
        let lock = tree.lock(true, || panic!("the lock is taken")).unwrap();
        tree.write(&lock, &[tree.plan(&wanted, Safeguards::On).unwrap()], &|_| ()).unwrap();
    }

    /// Stops after `count` steps. False if that was all of them.
    fn crash(&self, state: State, only: Option<&str>, count: usize) -> bool {
        let (tree, wanted) = (self.tree(), environment(state, only));
        let plan = tree.plan(&wanted, Safeguards::On).unwrap();
        let stage = tree.root.join(".drench-stage");
        let _ = fs::remove_dir_all(&stage);
        fs::create_dir(&stage).unwrap();
        let staged = stage.join("dev");
        tree.stage(&plan, &staged, &|_| ()).unwrap();
        let steps = plan.steps();
        steps.iter().take(count).for_each(|step| tree.perform(*step, &plan, &staged).unwrap());
        count < steps.len()
    }

    /// Files and directories, hidden ones too.
    fn contents(&self) -> BTreeMap<String, Option<String>> {
        let entry = |entry: walkdir::DirEntry| {
            let path = entry.path().strip_prefix(self.dir.path()).unwrap();
            (path.display().to_string(), fs::read_to_string(entry.path()).ok())
        };
        walkdir::WalkDir::new(self.dir.path()).into_iter().map(Result::unwrap).map(entry).collect()
    }
}

/// A tree for each point at which the write from `OLD` to `NEW` can stop.
fn crashed(only: Option<&'static str>) -> impl Iterator<Item = (usize, Scratch)> {
    let all = (0..).map(|count| (count, Scratch::holding(OLD)));
    all.take_while(move |(count, scratch)| scratch.crash(NEW, only, *count))
}

#[test]
fn after_a_crash_at_any_step_the_next_run_gives_the_tree_of_its_own_sources() {
    for next in [NEW, OLD, LATER] {
        let clean = Scratch::holding(next).contents();
        let repaired = crashed(None).inspect(|(count, scratch)| {
            scratch.render(next, None);
            assert_eq!(scratch.contents(), clean, "after {count} steps");
        });
        assert!(repaired.count() > 10);
    }
}

#[test]
fn a_crash_during_a_repair_is_repaired_too() {
    let clean = Scratch::holding(OLD).contents();
    for (first, _) in crashed(None).step_by(3) {
        for second in 0.. {
            let scratch = Scratch::holding(OLD);
            scratch.crash(NEW, None, first);
            let stopped_early = scratch.crash(LATER, None, second);
            scratch.render(OLD, None);
            assert_eq!(scratch.contents(), clean, "after {first} steps, then {second}");
            if !stopped_early {
                break;
            }
        }
    }
}

#[test]
fn a_narrowed_run_repairs_its_own_crash() {
    let clean = Scratch::holding(OLD);
    clean.render(NEW, Some("web"));
    for (count, scratch) in crashed(Some("web")) {
        scratch.render(NEW, Some("web"));
        assert_eq!(scratch.contents(), clean.contents(), "after {count} steps");
    }
}

#[test]
fn a_narrowed_run_keeps_the_record_of_a_crash_in_other_manifests() {
    let clean = Scratch::holding(LATER).contents();
    for (count, scratch) in crashed(None) {
        scratch.render(LATER, Some("web"));
        scratch.render(LATER, None);
        assert_eq!(scratch.contents(), clean, "after {count} steps");
    }
}

#[test]
fn a_hand_edit_after_a_crash_is_still_refused() {
    for (count, scratch) in crashed(None) {
        fs::write(scratch.dir.path().join("dev/web/shop/configmap_edited.yaml"), "mine").unwrap();
        let error = scratch.tree().plan(&environment(NEW, None), Safeguards::On).err();
        assert!(error.is_some_and(|error| error.message().contains("hand edits")), "{count}");
    }
}

#[test]
fn a_probe_that_a_crash_left_is_removed() {
    let scratch = Scratch::holding(OLD);
    let clean = scratch.contents();
    for dir in ["dev", "dev/web/shop"].map(Path::new) {
        fs::write(scratch.dir.path().join(dir).join(super::write::PROBE), "").unwrap();
    }
    scratch.render(OLD, None);
    assert_eq!(scratch.contents(), clean);
}

/// Text made of the pieces that mean something to YAML.
fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        " ",
        "  ",
        "\n",
        "\n\n",
        "\t",
        "\r",
        "\r\n",
        ":",
        ": ",
        "#",
        " #",
        "-",
        "- ",
        "---",
        "...",
        "?",
        "|",
        ">",
        "'",
        "\"",
        "\\",
        "{",
        "}",
        "[",
        ",",
        "&",
        "*",
        "!",
        "%",
        "@",
        "`",
        "~",
        "=",
        "<<",
        "<<<<<<<",
        "a",
        "y",
        "No",
        "on",
        "null",
        "true",
        "0",
        "1",
        "30",
        "0x",
        "0o",
        "0b",
        "e",
        "E",
        ".",
        "_",
        "+",
        ".inf",
        ".nan",
        "2031-04-05",
        "T",
        "Z",
        "é",
        "🍞",
        "\0",
        "\u{7f}",
        "\u{85}",
        "\u{a0}",
        "\u{2028}",
        "\u{feff}",
    ];
    prop::collection::vec(prop::sample::select(PIECES), 0..5).prop_map(|pieces| pieces.concat())
}

fn typed_node() -> impl Strategy<Value = Node> {
    const AT: Origin = Origin::UNKNOWN;
    let number = |text: String| typing::as_kubernetes(&parse(&text)).unwrap();
    let scalar = prop_oneof![
        6 => awkward_text().prop_map(|text| Node::string(text, AT)),
        1 => any::<i64>().prop_map(move |value| number(value.to_string())),
        1 => prop::num::f64::NORMAL.prop_map(move |value| number(format!("{value:e}"))),
        1 => any::<bool>().prop_map(|value| Node::bool(value, AT)),
        1 => Just(Node::plain("null", Tag::Null, AT)),
    ];
    scalar.prop_recursive(3, 24, 4, |inner| {
        let map = |entries: BTreeMap<String, Node>| {
            let entries = entries.into_iter().map(|(key, value)| Entry::new(key, value));
            Node::map(entries.collect::<Map>(), AT)
        };
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4)
                .prop_map(|items| Node::seq(items.into(), AT)),
            prop::collection::btree_map(awkward_text(), inner, 0..4).prop_map(map),
        ]
    })
}

/// Numbers are left as they are written, so only their spelling is made the same.
fn as_yaml_1_2(node: &Node) -> Node {
    let respell = &|node: &Node| match node.tag() {
        Some(Tag::Int | Tag::Float) => typing::as_kubernetes(node).unwrap(),
        Some(_) => node.clone(),
        None => as_yaml_1_2(node),
    };
    let copy = node.with_children(|child| Ok::<_, ()>(Some(respell(child)))).unwrap();
    assert!(node.entries().iter().all(|entry| entry.key.is_string));
    copy.unwrap_or_else(|| node.clone())
}

/// Few letters, so that names which differ only slightly do meet.
fn identity() -> impl Strategy<Value = ObjectEntry> {
    let part = || prop_oneof![4 => "[aAb:._é -]{1,3}", 1 => "aux|AUX|com1|a{150,152}[abA]"];
    let namespace = prop_oneof![part(), "|_default|_cluster|default"];
    ("[AB]\\.?[a_]?|Aux", prop_oneof!["", part()], namespace, part()).prop_map(
        |(kind, group, namespace, name)| ObjectEntry {
            manifest: "m".into(),
            api_version: if group.is_empty() { "v1".into() } else { format!("{group}/v1").into() },
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.into(),
            ..ObjectEntry::default()
        },
    )
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_printed_object_reads_back_the_same_as_yaml_1_1_and_1_2(node in typed_node()) {
        let object = Node::map([Entry::new("spec", node)].into_iter().collect(), Origin::UNKNOWN);
        let text = print::to_string(&object, Layout::Review);
        let parsed = parse(&text);
        prop_assert_eq!(&typing::as_kubernetes(&parsed).unwrap(), &object, "{}", text);
        prop_assert_eq!(&as_yaml_1_2(&parsed), &object, "{}", text);
        prop_assert!(!text.contains('\r') && !crate::index::has_conflict_markers(&text));
    }

    #[test]
    fn paths_are_portable_and_never_collide_ignoring_case(
        entries in prop::collection::vec(identity(), 40),
    ) {
        let mut owners = BTreeMap::new();
        for entry in &entries {
            let path = layout::path(entry, Scope::Namespaced);
            prop_assert!(is_object_path(&path), "{}", path);
            let is_portable =
                |part: &str| part.len() <= 143 && !layout::is_reserved(part) && !part.ends_with('.');
            prop_assert!(path.split('/').all(is_portable), "{}", path);
            let owner = *owners.entry(path.to_lowercase()).or_insert(entry.identity());
            prop_assert_eq!(owner, entry.identity(), "{}", path);
        }
    }

    #[test]
    fn an_index_reads_back_whatever_text_it_holds(text in awkward_text(), mac_broken: bool) {
        prop_assume!(!text.is_empty());
        let text = || Text::from(text.as_str());
        let check = crate::index::HealthCheck { api_version: None, kind: text(), name: text(), namespace: Some(text()) };
        let apply = crate::index::ApplySettings {
            prune: Some(mac_broken),
            health_checks: Some(vec![check.clone(), check]),
            health_check_exprs: Some(Vec::new()),
            service_account_name: Some(text()),
            ..Default::default()
        };
        let index = Index {
            apply: apply.clone(),
            project: text(),
            environment: text(),
            context_matches: vec![text(), Text::new(), text()],
            context_match_mode: "and".into(),
            manifests: vec![
                ManifestEntry { name: text(), tags: vec![text()], ..ManifestEntry::default() },
                ManifestEntry { name: text(), depends_on: vec![text()], parallel: text(), apply, ..ManifestEntry::default() },
            ],
            objects: vec![ObjectEntry {
                path: "m/_default/a_b.yaml".into(),
                manifest: text(),
                api_version: text(),
                kind: text(),
                namespace: text(),
                name: text(),
                sha256: "0".repeat(64).into(),
                content_hash: format!("1e{}", "7".repeat(62)).into(),
                mac_broken,
                sensitive: !mac_broken,
                placeholders: vec![text()],
            }],
            _format: Some(1),
            ..Index::default()
        };
        let source = Sources::default().add_file("t".into(), index.to_text());
        prop_assert_eq!(Index::parse(&source).unwrap(), index);
    }
}
