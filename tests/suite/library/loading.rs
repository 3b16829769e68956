//! Manifests from files, streams and resources.

use std::error::Error as _;
use std::io;

use drench::{Manifest, Resource};
use serde_json::{Value, json};

use super::{names, on_ordinary_stack, only, parse, problem};
use crate::harness::Sandbox;

fn service(name: &str) -> String {
    format!("apiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\n")
}

fn config() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("config/b.yaml", service("b1") + "---\n---\n" + &service("b2"));
    sandbox.write("config/a.yml", service("a"));
    sandbox.write("config/c.json", r#"{"apiVersion":"v1","kind":"Pod","metadata":{"name":"c"}}"#);
    sandbox.write("config/README.md", "# Not: [YAML");
    sandbox.write("config/.hidden.yaml", service("hidden"));
    sandbox.write("config/more/d.yaml", service("d"));
    sandbox.symlink("config/more/loop", "..");
    sandbox
}

#[test]
fn a_path_is_a_file_a_directory_or_a_glob() {
    let sandbox = config();
    let load = |path| names(&Manifest::from_path(sandbox.path(path)).unwrap());
    assert_eq!(load("config/b.yaml"), "b1 b2");
    assert_eq!(load("config"), "a b1 b2 c");
    assert_eq!(load("config/**/*.yaml"), "b1 b2 d");
    let all = Manifest::from_path_recursive(sandbox.path("config")).unwrap();
    assert_eq!(names(&all), "a b1 b2 c d");
}

#[test]
fn a_list_is_read_in_order_and_a_later_entry_wins() {
    let sandbox = config();
    sandbox.write("custom.yaml", service("d") + "spec: {type: NodePort}\n");
    let list = ["config/more", "config/a.yml", "custom.yaml"]
        .map(|path| sandbox.path(path).display().to_string());
    let manifest = Manifest::from_list(&list.join(", ")).unwrap();
    assert_eq!(names(&manifest), "d a");
    assert_eq!(manifest.resources()[0].get(&["spec", "type"]).unwrap(), Some(json!("NodePort")));
}

#[test]
fn a_path_that_gives_nothing_is_an_error() {
    let sandbox = config();
    let error = Manifest::from_path(sandbox.path("config/a.yaml")).unwrap_err().to_string();
    assert!(error.contains("does not exist") && error.contains("a.yml`?"), "{error}");
    for path in ["", "config/*.j2"] {
        assert!(
            problem(Manifest::from_path(sandbox.path(path))).ends_with("no YAML or JSON files")
        );
    }
    let list = format!("{},", sandbox.path("config").display());
    assert_eq!(problem(Manifest::from_list(&list)), "the path is empty");
    let error = Manifest::from_path("http://me:token@localhost/a.yaml").unwrap_err().to_string();
    assert!(error.starts_with("this is a URL") && !error.contains("token"), "{error}");
}

#[test]
fn an_error_shows_its_file_line_and_fix() {
    let sandbox = config();
    sandbox.write("config/e.yaml", service("e") + "\tspec: {}\n");
    let error = Manifest::from_path(sandbox.path("config")).unwrap_err().to_string();
    assert!(error.starts_with("invalid YAML"), "{error}");
    assert!(error.contains("config/e.yaml:5") && error.contains("indented with a tab"), "{error}");
}

#[test]
fn what_is_not_an_object_is_refused() {
    let cases = [
        ("just text", "<input>:1: expected a Kubernetes object, found a string"),
        ("{apiVersion: v1, metadata: {name: a}}", "<input>:1: the object has no `kind`"),
        ("\n{kind: Pod, metadata: {name: a}}", "<input>:2: this Pod has no `apiVersion`"),
        ("{apiVersion: v1, kind: AllowList}", "<input>:1: this AllowList has no `metadata.name`"),
        (&service("no"), "<input>:4: `metadata.name` must be a string, not a boolean"),
    ];
    for (text, expected) in cases {
        assert_eq!(problem(text.parse::<Manifest>()), expected);
    }
}

#[test]
fn text_is_read_as_people_save_it() {
    let text = service("web") + "spec:\n  note: |\n    tea\n    cake\n  port: 80\n";
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.trim_end().into()];
    for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(Manifest::from_reader(&bytes[..]).unwrap(), parse(&text));
    }
    let latin1 = b"kind: Pod\nnote: caf\xe9\n";
    assert_eq!(
        problem(Manifest::from_reader(&latin1[..])),
        "<input>:2: the file is not valid UTF-8"
    );
    assert_eq!(parse("# nothing\n---\n"), Manifest::default());
}

#[test]
fn values_are_typed_as_kubectl_types_them_and_lists_are_opened() {
    let pod = only(
        "kind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata: {name: a}\n  \
         spec: [NO, 0755, 1.10, '007', 2031-04-05, -3, 18446744073709551615, ~]\n",
    );
    let expected = json!([false, 493, 1.1, "007", "2031-04-05", -3, u64::MAX, null]);
    assert_eq!(pod.get::<Value>(&["spec"]).unwrap().unwrap(), expected);
    assert_eq!(serde_json::to_value(&pod).unwrap()["spec"], expected);
    assert_eq!(only(&pod.to_yaml()), pod);
}

#[test]
fn a_reader_that_fails_or_never_ends_is_an_error() {
    struct Broken;
    impl io::Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::TimedOut.into())
        }
    }
    let error = Manifest::from_reader(Broken).unwrap_err();
    let cause = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!(cause.kind(), io::ErrorKind::TimedOut);
    let error = Manifest::from_reader(io::repeat(b' ')).unwrap_err().to_string();
    assert!(error.contains("the limit is 256 MiB"), "{error}");
}

#[test]
fn a_manifest_round_trips_through_yaml_and_its_resources() {
    let manifest = parse(&(service("b") + "---\n" + &service("a")));
    assert_eq!(parse(&manifest.to_yaml()), manifest);
    assert_eq!(Manifest::from(manifest.resources().to_vec()), manifest);
    let json = serde_json::to_string(manifest.resources()).unwrap();
    let resources: Vec<Resource> = serde_json::from_str(&json).unwrap();
    assert_eq!(resources.into_iter().collect::<Manifest>(), manifest);
    let error = serde_json::from_str::<Resource>("{}").unwrap_err();
    assert_eq!(error.to_string(), "the object has no `kind`");
}

#[test]
fn an_encrypted_object_keeps_the_order_that_its_mac_covers() {
    let plain = service("web") + "spec:\n  zed: 1\n  abc: 2\n";
    assert!(parse(&plain).to_yaml().ends_with("  abc: 2\n  zed: 1\n"));
    let encrypted = plain + "sops:\n  mac: ENC[x]\n";
    assert_eq!(parse(&encrypted).to_yaml(), encrypted);
}

#[test]
fn the_deepest_object_works_on_an_ordinary_stack_and_a_deeper_one_is_refused() {
    on_ordinary_stack(|| {
        let nested = |levels| {
            format!("{}spec: {}1{}", service("deep"), "{a: ".repeat(levels), "}".repeat(levels))
        };
        let deepest = only(&nested(255));
        let value: Value = deepest.to_typed().unwrap();
        assert_eq!(Resource::from_typed(&value).unwrap(), deepest);
        assert_eq!(Resource::from_typed(&deepest).unwrap(), only(&deepest.to_yaml()));
        for levels in [256, 5_000] {
            assert!(problem(nested(levels).parse::<Manifest>()).ends_with("256 levels deep"));
        }
        let too_deep = "<input>:1: the value is nested more than 256 levels deep";
        assert_eq!(problem(deepest.clone().set(&["copy"], &value)), too_deep);
        assert_eq!(problem(deepest.clone().set(&vec!["a"; 100_000], &1)), too_deep);

        struct Endless;
        impl serde::Serialize for Endless {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_seq([Endless])
            }
        }
        assert!(problem(Resource::from_typed(&Endless)).ends_with("256 levels deep"));
    });
}
