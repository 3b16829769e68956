//! The life of one custom resource, with kubectl as the witness.

use super::*;

const CRONTAB: &str = "crontabs.NAME.example nightly";

fn declare(site: &Site, replicas: Option<u32>) {
    let crontab = replicas.map(|count| custom("CronTab", "v1", "nightly, namespace: NAME", count));
    site.declare(&[("base", "", &[NAMESPACE]), ("cron", "", &Vec::from_iter(crontab.as_deref()))]);
}

fn owner(site: &Site) -> Value {
    site.get(CRONTAB).unwrap()["metadata"]["labels"]["drench/owner"].take()
}

fn install(site: &Site) {
    site.send("apply", &[&definition("CronTab", &["v1"], 1)]);
    site.until_served();
}

#[test]
#[ignore = "needs cluster"]
fn ten_steps_from_no_crd_to_destroy() {
    let site = Site::new("ten");
    let _apis = Cluster::keep_apis_up();
    declare(&site, Some(2));

    site.run("plan")
        .exits(2)
        .says("cannot apply CronTab `ten/nightly`: the server has no kind CronTab in `ten.example/v1`")
        .says("install the CustomResourceDefinition `crontabs.ten.example`");

    install(&site);

    site.run("plan")
        .exits(1)
        .prints("create  Namespace ten [ACCEPTED]\n")
        .prints("create  CronTab ten/nightly [NOT SUBMITTED] waits for Namespace ten\n")
        .prints("Plan: 2 to add, 0 to change, 0 to destroy\n");
    assert_eq!(site.get("namespace NAME"), None);
    site.run("apply -m base").exits(0).prints("Applied: 1 added, 0 changed, 0 destroyed\n");
    assert!(site.get("namespace NAME").is_some());

    site.run("plan").exits(1).prints("create  CronTab ten/nightly [ACCEPTED]\nPlan: 1 to add,");
    assert_eq!(site.get(CRONTAB), None);

    site.run("apply").exits(0);
    assert_eq!(owner(&site), "ten.default");

    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);

    site.delete_state();
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);

    declare(&site, None);
    assert_eq!(
        site.run("plan --prune").exits(1).stdout,
        "destroy CronTab ten/nightly\nPlan: 0 to add, 0 to change, 1 to destroy\n"
    );
    site.run("apply --prune").exits(0);
    assert_eq!(site.get(CRONTAB), None);

    declare(&site, Some(2));
    site.run("apply").exits(0).prints("create  CronTab ten/nightly [ACCEPTED]\n");
    assert_eq!(owner(&site), "ten.default");

    site.run("destroy").exits(2).prints("2 to destroy").says("pass `--yes`");
    assert!(site.get(CRONTAB).is_some());
    let destroyed = site.run("destroy --yes --wait").exits(0).prints("Destroyed: 2 objects\n");
    in_order(&destroyed.stderr, &["destroyed CronTab", "destroyed Namespace"]);
    assert_eq!((site.get(CRONTAB), site.get("namespace NAME")), (None, None));
    assert!(site.get("crd crontabs.NAME.example").is_some());
    let state = site.cluster.get("configmaps -n drench -l drench/state-of=ten.default");
    assert!(state.is_none_or(|list| list["items"] == json!([])));
}

#[test]
#[ignore = "needs cluster"]
fn four_controls() {
    let site = Site::new("four");
    install(&site);
    declare(&site, Some(2));
    let applied = site.run("apply").exits(0);
    in_order(&applied.stdout, &["nightly [NOT SUBMITTED]", "nightly [ACCEPTED]"]);

    let before = site.get(CRONTAB);
    let (zero, bystander) = (custom("CronTab", "v1", "nightly", 0), config_map("bystander", ""));
    site.declare(&[("base", "", &[NAMESPACE, &bystander]), ("cron", "", &[&zero])]);
    for command in ["plan", "apply"] {
        site.run(command)
            .exits(2)
            .prints("update  CronTab four/nightly [REJECTED]\n")
            .says("spec.replicas in body should be greater than or equal to 1");
    }
    assert_eq!((site.get(CRONTAB), site.get("configmap bystander")), (before, None));

    let strip = || site.kubectl(&format!("label {CRONTAB} drench/owner-"));
    declare(&site, Some(2));
    strip();
    site.run("plan").exits(1).prints(
        "update  CronTab four/nightly [ACCEPTED]\n    + metadata.labels[\"drench/owner\"]: \"four.default\"\n",
    );
    site.run("apply").exits(0);
    assert_eq!(owner(&site), "four.default");

    strip();
    declare(&site, None);
    assert_eq!(site.run("plan --prune").exits(0).stdout, NOTHING);

    declare(&site, Some(2));
    site.kubectl(&format!("delete {CRONTAB}"));
    site.run("apply").exits(0).prints("create  CronTab four/nightly [ACCEPTED]\n");
    assert_eq!(owner(&site), "four.default");
}

#[test]
#[ignore = "needs cluster, corpus"]
fn argo_cd_applies_and_its_second_plan_is_empty() {
    let corpus = crate::harness::corpus("kustomize/real/argo-cd/manifests/cluster-install");
    let site = Site::in_namespace("argocd");
    let built = site.sandbox.run(&format!("kustomize build {}", corpus.display())).exits(0).stdout;
    site.sandbox.write("argocd.yaml", &built);
    let run = |command| {
        site.cluster.run(&site.sandbox, &format!("{command} argocd.yaml --name argocd -n argocd"))
    };
    let objects = built.matches("\n---\n").count() + 1;
    assert!(objects > 50);
    run("apply").exits(0).prints(&format!("Applied: {objects} added,"));
    assert_eq!(run("plan").exits(0).stdout, NOTHING);
}
