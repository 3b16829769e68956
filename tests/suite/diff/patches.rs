//! The JSON diff, applied to the old objects, gives the new ones.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::*;

/// One run of the program compares this many pairs.
const PAIRS: usize = 400;

/// Few values, so that two independent trees have much in common.
fn tree() -> impl Strategy<Value = Json> {
    let scalars = json!([
        null,
        true,
        1,
        "1",
        1.5,
        "",
        "on",
        "--a=1",
        "--a=2",
        "x.example/i:1",
        "x.example/i:2",
        "a: 1\nb: 2\n",
        "a: 1\nb: [3]\n",
        "{\"a\": 1}",
        "{\"a\":1}",
        "one\ntwo"
    ]);
    let keys = || select(vec!["a", "b", "~0/", "0", "", "-"]).prop_map(String::from);
    select(list(&scalars).to_vec()).prop_recursive(3, 24, 5, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..6).prop_map(Json::from),
            btree_map(keys(), inner.clone(), 0..5).prop_map(|map| json!(map)),
            named(inner),
        ]
    })
}

/// Items with names, which sometimes repeat.
fn named(value: impl Strategy<Value = Json>) -> impl Strategy<Value = Json> {
    let item = (select(vec!["a", "b", "c", "d", "e", "f", "g"]), value);
    vec(item.prop_map(|(name, value)| json!({"name": name, "value": value})), 0..5)
        .prop_map(Json::from)
}

/// The fields of an object besides its identity.
fn body() -> impl Strategy<Value = Json> {
    let order = Just(vec![1, 2, 2, 3]).prop_shuffle();
    (named(tree()), vec(tree(), 0..5), order, tree()).prop_map(|(env, args, order, extra)| {
        let container = json!({"name": "web", "env": env, "args": args, "command": order});
        json!({"spec": {"template": {"spec": {"containers": [container]}}}, "data": extra})
    })
}

/// RFC 6902, for the operations that the schema allows.
fn apply(object: &mut Json, operation: &Json) {
    let (parent, last) = operation["path"].as_str().unwrap().rsplit_once('/').unwrap();
    let (last, value) = (last.replace("~1", "/").replace("~0", "~"), operation["value"].clone());
    match (object.pointer_mut(parent).unwrap(), operation["op"].as_str().unwrap()) {
        (Json::Array(items), "add") => items.insert(last.parse().unwrap(), value),
        (Json::Array(items), "remove") => drop(items.remove(last.parse().unwrap())),
        (Json::Array(items), "replace") => items[last.parse::<usize>().unwrap()] = value,
        (Json::Object(map), "add") => assert!(map.insert(last, value).is_none()),
        (Json::Object(map), "remove") => assert!(map.remove(&last).is_some()),
        (Json::Object(map), "replace") => assert!(map.insert(last, value).is_some()),
        _ => panic!("cannot apply {operation}"),
    }
}

/// A Secret keeps the keys of its data, and nothing else of its values.
fn masked(mut object: Json) -> Json {
    if object["kind"] == "Secret" {
        object["stringData"].as_object_mut().unwrap().values_mut().for_each(|it| *it = Json::Null);
    }
    object
}

#[test]
fn the_json_diff_applied_to_the_old_objects_gives_the_new_ones() {
    let mut runner = TestRunner::deterministic();
    let secret = btree_map("[a-c]", "[xy]", 1..3).prop_map(|data| json!({"stringData": data}));
    let mut sides = [BTreeMap::new(), BTreeMap::new()];
    for at in 0..PAIRS {
        for (side, objects) in sides.iter_mut().enumerate() {
            let (api_version, kind, name, body) = match at % 10 {
                0 => ("v1", "Secret", format!("n{at}"), secret.clone().boxed()),
                1 => ("v1", "ConfigMap", format!("n{at}-7h{side}"), body().boxed()),
                2 => ("v1", "ConfigMap", format!("n{at}.{side}"), body().boxed()),
                _ => ("apps/v1", "Deployment", format!("n{at}"), body().boxed()),
            };
            let mut object = body.new_tree(&mut runner).unwrap().current();
            (object["apiVersion"], object["kind"]) = (json!(api_version), json!(kind));
            object["metadata"] = json!({"name": name});
            objects.insert(name, object);
        }
    }
    let [mut objects, new] = sides;
    let sandbox = project(&["dev"], "type: yaml, path: app.yaml");
    let write = |objects: &BTreeMap<String, Json>| {
        sandbox.write(
            "app.yaml",
            objects.values().map(|one| format!("---\n{one}\n")).collect::<String>(),
        );
    };
    write(&objects);
    sandbox.run("render").exits(0);
    write(&new);

    let report = report(&sandbox, "");
    let differing = new.iter().filter(|(name, object)| objects.get(*name) != Some(object)).count();
    assert_eq!(list(&report["objects"]).len(), differing + PAIRS / 10);
    let told = list(&report["changes"]).iter().flat_map(|change| list(&change["objects"]));
    let told: std::collections::BTreeSet<_> = told.map(Json::as_u64).collect();
    assert_eq!(told.len(), list(&report["objects"]).len());
    for entry in list(&report["objects"]) {
        let old = entry["old"]["name"].as_str().map(|name| objects.remove(name).unwrap());
        let Some(name) = entry["new"]["name"].as_str() else { continue };
        let mut object = old.unwrap_or_else(|| entry["content"].clone());
        entry["patch"].as_array().into_iter().flatten().for_each(|one| apply(&mut object, one));
        objects.insert(name.to_owned(), object);
    }
    assert!(objects.keys().eq(new.keys()));
    for (patched, new) in objects.into_values().zip(new.into_values()) {
        assert_eq!(masked(patched), masked(new));
    }
    for format in FORMATS {
        sandbox.run(&format!("diff --format {format}")).exits(1);
    }
}
