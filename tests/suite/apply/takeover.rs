//! Adopting what another tool deployed, to the end.

use super::*;

#[test]
#[ignore = "needs cluster"]
fn fields_that_go_do_not_count_against_the_new_ones() {
    let site = Site::in_namespace("swapped");
    let web = |volume: &str| {
        deployment("web", 1)
            .replace("containers:", &format!("volumes: [{{name: v, {volume}}}], containers:"))
    };
    site.send("create --field-manager helm-controller", &[&web("configMap: {name: a}")]);
    site.declare(&[("app", "", &[&web("secret: {secretName: a}")])]);
    site.run("plan").exits(2).says("belongs to Flux");
    site.run("apply --adopt")
        .exits(0)
        .prints("- spec.template.spec.volumes[name=v].configMap.name");
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);
}

#[test]
#[ignore = "needs cluster"]
fn a_takeover_that_would_drop_an_immutable_field_is_rejected_before_any_write() {
    let site = Site::in_namespace("rigid");
    let secret = |fields: &str| {
        format!("{{apiVersion: v1, kind: Secret, metadata: {{name: till}}, {fields}}}")
    };
    site.send("apply --server-side", &[&secret("type: acme.example/pin")]);
    site.declare(&[("app", "", &[&config_map("menu", ""), &secret("data: {}")])]);
    site.run("apply --adopt").exits(2).prints("Secret rigid/till [REJECTED]").says("immutable");
    assert_eq!(site.names("configmaps"), "");
}

#[test]
#[ignore = "needs cluster, helm"]
fn helm_uninstalls_only_what_was_not_adopted_and_the_plan_names_that() {
    let site = Site::in_namespace("charted");
    let helm = |arguments: &str| {
        let mut command = site.sandbox.program("helm", &format!("{arguments} -n charted"));
        Run::of(command.env("KUBECONFIG", site.cluster.kubeconfig())).exits(0)
    };
    let (menu, card) = (config_map("menu", ""), config_map("card", ""));
    let secret =
        "{apiVersion: v1, kind: Secret, metadata: {name: till}, stringData: {pin: hunter2}}";
    site.sandbox.write("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n");
    let repeating = config_map("card, labels: {a: b, a: b}", "");
    for (name, object) in [("a", &*menu), ("b", secret), ("c", &*repeating)] {
        site.sandbox
            .write(&format!("chart/templates/{name}.yaml"), format!("# An object\n{object}"));
    }
    helm("install shop ./chart --server-side=false");
    helm("upgrade shop ./chart");
    site.declare(&[("one", "", &[&menu]), ("two", "", &[&card])]);
    let plan =
        site.run("plan --adopt").exits(1).says("`charted/shop` has 1 object that the source lacks");
    assert!(plan.stderr.contains("Secret `till`") && !plan.stderr.contains("hunter2"), "{plan}");
    site.run("apply --adopt").exits(0);
    helm("uninstall shop");
    assert_eq!(site.names("configmaps,secrets"), "card menu");
}
