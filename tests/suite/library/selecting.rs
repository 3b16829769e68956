//! `filter`, `append` and the orders.

use drench::{Manifest, Predicate};

use super::{names, parse};

fn shop() -> Manifest {
    parse(
        "
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: hook}
- {apiVersion: bakery.example/v1, kind: Service, metadata: {name: oven, annotations: {note: hot}}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: front, team: shop}}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: db, labels: {tier: back, canary: ''}}}
- {apiVersion: v1, kind: Service, metadata: {name: door, labels: {team: shop}}}
- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
",
    )
}

#[test]
fn each_predicate_picks_its_resources() {
    let both = [("tier", "front"), ("team", "shop")];
    let cases = [
        (Predicate::everything(), "hook oven web db door crd shop"),
        (Predicate::all([]), "hook oven web db door crd shop"),
        (Predicate::nothing(), ""),
        (Predicate::any([]), ""),
        (Predicate::name("web"), "web"),
        (Predicate::name("w.b"), ""),
        (Predicate::kind("Service"), "oven door"),
        (Predicate::gvk("", "v1", "Service"), "door"),
        (Predicate::gvk("apps", "", "Deployment"), "web db"),
        (Predicate::gvk("apps", "v2", "Deployment"), ""),
        (Predicate::label("tier", "back"), "db"),
        (Predicate::label("tier", ""), "web db"),
        (Predicate::label("canary", ""), "db"),
        (Predicate::label("note", ""), ""),
        (Predicate::all_labels(both), "web"),
        (Predicate::any_label(both), "web door"),
        (Predicate::annotation("note", ""), "oven"),
        (Predicate::annotation("note", "cold"), ""),
        (Predicate::crds(), "crd"),
        (Predicate::no_crds(), "hook oven web db door shop"),
        (Predicate::all([Predicate::kind("Deployment"), !Predicate::name("web")]), "db"),
        (Predicate::any([Predicate::crds(), Predicate::name("db")]), "db crd"),
        (Predicate::new(|resource| resource.name().starts_with('d')), "db door"),
    ];
    let shop = shop();
    for (at, (predicate, expected)) in cases.iter().enumerate() {
        assert_eq!(names(&shop.filter(predicate)), *expected, "case {at}");
    }
}

const LATER: &str = "
- {apiVersion: apps/v2, kind: Deployment, metadata: {name: web}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: db, namespace: other}}
- {apiVersion: v1, kind: Service, metadata: {name: oven}}
";

#[test]
fn identity_counts_group_and_namespace_but_not_version() {
    assert_eq!(names(&shop().filter(&Predicate::among(&parse(LATER)))), "web");
}

#[test]
fn an_appended_resource_takes_the_place_of_its_namesake() {
    let (shop, later) = (shop(), parse(LATER));
    let both = shop.append(&later);
    assert_eq!(names(&both), "hook oven web db door crd shop db oven");
    assert_eq!(both.resources()[2], later.resources()[0]);
    assert_eq!(shop, self::shop());
    assert_eq!(shop.append(&shop), shop);
}

#[test]
fn sorting_is_stable() {
    assert_eq!(names(&shop().sort_by_kind()), "shop crd oven door web db hook");
    let by_length = shop().sort_by(|a, b| a.name().len().cmp(&b.name().len()));
    assert_eq!(names(&by_length), "db web crd hook oven door shop");
}
