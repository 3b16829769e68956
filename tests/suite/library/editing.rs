//! Fields, serde types and transforms.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::num::ParseIntError;

use drench::{Manifest, Predicate, Resource};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{names, only, parse, problem};

const OVEN: &str = "\
apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: main
spec:
  racks: [top, bottom]
  heat: {gas: {mark: 4}}
  door: glass
  ports: {'80': true}
";

fn field(resource: &Resource, path: &str) -> Value {
    resource.get(&path.split('.').collect::<Vec<_>>()).unwrap().unwrap_or_default()
}

#[test]
fn fields_are_set_and_removed_in_a_copy() {
    let original = only(OVEN);
    let mut oven = original.clone();
    oven.set(&["spec", "racks", "1"], "no").unwrap();
    oven.set(&["spec", "racks", "-"], "a: b\nc: d").unwrap();
    oven.set(&["spec", "timers", "-", "minutes"], &1.5).unwrap();
    oven.set(&["metadata", "annotations", "a.b/c"], "007").unwrap();
    for path in [&["spec", "racks", "0"][..], &["spec", "heat"], &["status", "absent"]] {
        oven.remove(path).unwrap();
    }
    let expected = json!({
        "racks": ["no", "a: b\nc: d"], "door": "glass", "ports": {"80": true},
        "timers": [{"minutes": 1.5}],
    });
    assert_eq!(field(&only(&oven.to_yaml()), "spec"), expected);
    assert_eq!((oven.annotation("a.b/c"), oven.label("a.b/c")), (Some("007"), None));
    assert_eq!(oven.get::<Value>(&["status"]).unwrap(), None);
    assert_eq!(original, only(OVEN));
}

#[test]
fn an_edit_that_fails_changes_nothing() {
    let mut oven = only(OVEN);
    let cases = [
        (oven.set(&["spec", "door", "lock"], &1), "<input>:8: a string has no field `lock`"),
        (
            oven.set(&["spec", "racks", "2"], &1),
            "<input>:6: this list has 2 items, and none is `2`",
        ),
        (
            oven.set(&["status", "log", "0"], &1),
            "<input>:1: this list has 0 items, and none is `0`",
        ),
        (oven.set(&["kind"], &1), "<input>:1: `kind` must be a string, not a number"),
        (oven.remove(&["metadata"]), "<input>:1: this Oven has no `metadata.name`"),
        (oven.remove(&[]), "<input>:1: the object has no `kind`"),
        (
            oven.set(&["spec"], &BTreeMap::from([((1, 2), 3)])),
            "<input>:1: cannot convert the value: key must be a string",
        ),
    ];
    for (result, expected) in cases {
        assert_eq!(problem(result), expected);
    }
    assert_eq!(oven, only(OVEN));
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Oven {
    #[serde(flatten)]
    header: BTreeMap<String, Value>,
    spec: Spec,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Spec {
    racks: (String, String),
    heat: Heat,
    door: Option<Door>,
    ports: BTreeMap<u16, bool>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Heat {
    Gas { mark: u8 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Door {
    Glass,
}

#[test]
fn serde_types_convert_as_they_do_from_json() {
    let resource = only(OVEN);
    let oven: Oven = resource.to_typed().unwrap();
    assert_eq!(oven, serde_json::from_str(&serde_json::to_string(&resource).unwrap()).unwrap());
    assert_eq!(oven.spec.heat, Heat::Gas { mark: 4 });
    assert_eq!(Resource::from_typed(&oven).unwrap(), resource);
}

#[test]
fn a_field_that_does_not_fit_its_type_is_reported_at_its_line() {
    let cases = [
        ("top,", "1,", "6: expected a string, found a number"),
        ("top,", "a, b,", "6: invalid length 3, expected 2 elements in sequence"),
        ("mark: 4", "mark: 400", "7: this value does not fit u8"),
        ("{mark: 4}", "{}", "7: missing field `mark`"),
        ("glass", "glas", "8: unknown value"),
        ("door", "dor", "8: unknown field `dor`"),
        ("'80'", "http", "9: expected u16, found a string"),
    ];
    for (old, new, expected) in cases {
        let result = only(&OVEN.replace(old, new)).to_typed::<Oven>();
        assert_eq!(problem(result), format!("<input>:{expected}"));
    }
}

#[test]
fn no_error_or_debug_text_shows_a_secret_value() {
    #[derive(Debug, Deserialize)]
    #[serde(try_from = "String")]
    struct Talkative;
    impl TryFrom<String> for Talkative {
        type Error = String;
        fn try_from(text: String) -> Result<Self, String> {
            Err(format!("bad value {text}"))
        }
    }
    let manifest =
        parse("{apiVersion: v1, kind: Secret, metadata: {name: till}, data: {pin: hunter2}}");
    let (secret, pin) = (&manifest.resources()[0], ["data", "pin"]);
    let texts = [
        format!("{manifest:#?}"),
        format!("{:?}", secret.get::<u32>(&pin)),
        format!("{:?}", secret.get::<Door>(&pin)),
        format!("{:?}", secret.get::<Talkative>(&pin)),
        format!("{:?}", secret.clone().set(&["data", "pin", "x"], &1)),
        format!("{:?}", manifest.transform(|_| Err("no".into()))),
    ];
    for text in texts {
        assert!(text.contains("Secret `till`") && !text.contains("hunter2"), "{text}");
    }
    assert_eq!(
        problem(only(OVEN).get::<Talkative>(&["spec", "door"])),
        "<input>:8: bad value glass"
    );
}

#[test]
fn a_transform_that_fails_names_the_resource_and_keeps_the_cause() {
    let manifest = parse(&format!("{}---\n{OVEN}", OVEN.replace("main", "'7'")));
    let before = manifest.to_yaml();
    let result = manifest.transform(|oven| {
        let number: u8 = oven.name().parse()?;
        Ok(oven.set(&["spec", "number"], &number)?)
    });
    let error = result.as_ref().unwrap_err();
    assert!(error.source().unwrap().is::<ParseIntError>());
    assert!(error.to_string().contains("in Oven `main`"));
    assert_eq!(problem(result), "<input>:11: invalid digit found in string");
    assert_eq!(manifest.to_yaml(), before);

    let own = manifest.transform(|oven| Ok(oven.set(&["spec", "door", "lock"], &1)?));
    assert_eq!(problem(own), "<input>:8: a string has no field `lock`");
}

#[test]
fn a_transform_merges_equal_resources_and_refuses_to_lose_one() {
    let menus = |second: &str| {
        parse(&format!(
            "- {{apiVersion: v1, kind: ConfigMap, metadata: {{name: menu, namespace: a}}, data: {{k: tea}}}}\n\
             - {{apiVersion: v1, kind: ConfigMap, metadata: {{name: menu, namespace: b}}, data: {{k: {second}}}}}"
        ))
    };
    assert_eq!(names(&menus("tea").inject_namespace("shop").unwrap()), "menu");
    assert_eq!(
        problem(menus("cake").inject_namespace("shop")),
        "<input>:2: ConfigMap `a/menu` and ConfigMap `b/menu` would both become ConfigMap `shop/menu`"
    );
}

/// Every `HERE` is to follow the namespace, and nothing else.
const INSTALL: &str = "
- {apiVersion: v1, kind: Namespace, metadata: {name: HERE}}
- {apiVersion: v1, kind: Service, metadata: {name: web, namespace: HERE}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: read, namespace: HERE}
  subjects: [{kind: ServiceAccount, name: web, namespace: HERE}, {kind: Group, name: cooks}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: all}
  subjects: [{kind: ServiceAccount, name: web, namespace: HERE}]
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: none}, subjects: ~}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: {name: mutate}
  webhooks: [{clientConfig: {service: {name: web, namespace: HERE}}}, {clientConfig: {url: x}}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: validate}
  webhooks: [{clientConfig: {service: {name: web, namespace: HERE}}}]
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: remote}
  spec: {service: {name: web, namespace: HERE}}
- {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: local}, spec: {service: ~}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: mills.bakery.example}
  spec:
    group: bakery.example
    names: {kind: Mill}
    scope: Cluster
    conversion: {webhook: {clientConfig: {service: {name: web, namespace: HERE}}}}
- apiVersion: apiextensions.k8s.io/v1beta1
  kind: CustomResourceDefinition
  metadata: {name: old.bakery.example}
  spec: {conversion: {webhookClientConfig: {service: {name: web, namespace: HERE}}}}
- {apiVersion: bakery.example/v1, kind: Mill, metadata: {name: mill}}
- {apiVersion: bakery.example/v1, kind: Namespace, metadata: {name: lookalike, namespace: HERE}}
";

fn install(namespace: &str) -> Manifest {
    parse(&INSTALL.replace("HERE", namespace))
}

#[test]
fn a_namespace_reaches_objects_and_the_references_to_them() {
    let unset = parse(&INSTALL.replace(", namespace: HERE", ""));
    for manifest in [install("system"), unset] {
        let moved = manifest.inject_namespace("no").unwrap();
        assert_eq!(moved.to_yaml(), install("'no'").to_yaml());
    }
}

#[test]
fn a_scope_is_known_after_its_crd_is_filtered_out() {
    let rest = |manifest: Manifest| manifest.filter(&Predicate::no_crds());
    let appended = Manifest::default().append(&rest(install("system")));
    assert_eq!(appended.inject_namespace("shop").unwrap(), rest(install("shop")));
}

#[test]
fn a_bad_namespace_or_reference_is_refused() {
    for name in ["", "Shop", "-shop", "$NAMESPACE", "a.b", &"a".repeat(64)] {
        assert!(problem(install("a").inject_namespace(name)).ends_with("not a valid namespace"));
    }
    let odd = parse(&INSTALL.replace("spec: {service: ~}", "spec: {service: web}"));
    assert_eq!(problem(odd.inject_namespace("shop")), "<input>:25: expected a map, found a string");
}

fn owner(namespace: Option<&str>, uid: &str) -> Value {
    json!({
        "apiVersion": "bakery.example/v1",
        "kind": "Oven",
        "metadata": {"name": "main", "namespace": namespace, "uid": uid},
    })
}

fn owned(manifest: &Manifest) -> String {
    names(
        &manifest.filter(&Predicate::new(|one| field(one, "metadata.ownerReferences").is_array())),
    )
}

#[test]
fn an_owner_controls_what_kubernetes_lets_it_own() {
    let manifest = install("shop").append(&parse(OVEN));
    let by_namespaced = manifest.inject_owner(&owner(Some("shop"), "1")).unwrap();
    assert_eq!(owned(&by_namespaced), "web read lookalike");
    let by_cluster_scoped = manifest.inject_owner(&owner(None, "1")).unwrap();
    assert_eq!(owned(&by_cluster_scoped), names(&install("shop")));
    assert_eq!(
        problem(manifest.inject_owner(&owner(Some("other"), "1"))),
        "<input>:3: Oven `other/main` cannot own an object in another namespace"
    );
    assert_eq!(
        problem(manifest.inject_owner(&owner(None, ""))),
        "the owner, Oven `main`, has no `metadata.uid`"
    );
}

#[test]
fn other_owners_stay_but_there_is_one_controller() {
    let text = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n  ownerReferences:\n  \
                - {apiVersion: v1, kind: Node, name: seven, uid: u, controller: false}\n";
    let once = parse(text).inject_owner(&owner(None, "1")).unwrap();
    let recreated = once.inject_owner(&owner(None, "2")).unwrap();
    let expected = json!([
        {"apiVersion": "v1", "kind": "Node", "name": "seven", "uid": "u", "controller": false},
        {
            "apiVersion": "bakery.example/v1", "kind": "Oven", "name": "main", "uid": "2",
            "controller": true, "blockOwnerDeletion": true,
        },
    ]);
    assert_eq!(field(&recreated.resources()[0], "metadata.ownerReferences"), expected);
    assert_eq!(
        problem(parse(&text.replace("false", "true")).inject_owner(&owner(None, "1"))),
        "<input>:6: Node `seven` controls this object already"
    );
}
