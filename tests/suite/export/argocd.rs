//! The cut-over of `docs/guides/export.md`, with the real Argo CD at work.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::applicationsets::{URL, objects};
use crate::harness::{ArgoCd, Case, Registry, Run, Sandbox};

const KINDS: &str = "deployments,services,configmaps";

/// Two copies of one repository, each with Applications and a namespace that start with its name.
struct Shop<'a> {
    name: &'static str,
    argocd: &'a ArgoCd,
    sandbox: Sandbox,
    /// Where the tree is published.
    source: String,
}

impl<'a> Shop<'a> {
    fn open(argocd: &'a ArgoCd, name: &'static str, registry: Option<&str>) -> Self {
        let sandbox = Sandbox::new();
        let url =
            format!("file://{}/.git", sandbox.path("").display().to_string().trim_end_matches('/'));
        for (path, text) in Case::named("cut-over", "argocd").sandbox().snapshot("") {
            sandbox.write(&path, text.replace(URL, &url).replace("SHOP", name));
        }
        let source = registry.map_or(url.clone(), |host| format!("oci://{host}/{name}"));
        let shop = Self { name, argocd, sandbox, source };
        shop.git("init -q");
        shop.git(&format!("remote add origin {url}"));
        shop.commit();
        shop.kubectl("create -f -", &shop.sandbox.read("root.yaml"));
        shop
    }

    fn git(&self, arguments: &str) {
        Run::of(&mut self.sandbox.program("git", arguments)).exits(0);
    }

    fn commit(&self) {
        self.git("add -A");
        self.git("-c user.name=t -c user.email=t@example commit -qm change --allow-empty");
    }

    fn kubectl(&self, arguments: &str, input: &str) -> String {
        self.argocd.cluster.kubectl_with(arguments, input).exits(0).stdout
    }

    fn items(&self, what: &str) -> Vec<Value> {
        let list: Value =
            serde_json::from_str(&self.kubectl(&format!("get {what} -o json"), "")).unwrap();
        list["items"].as_array().unwrap().clone()
    }

    /// By `KIND/NAME`.
    fn live(&self) -> BTreeMap<String, Value> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let named = |it: Value| (text(&it["kind"]) + "/" + &text(&it["metadata"]["name"]), it);
        self.items(&format!("{KINDS} -n {}", self.name)).into_iter().map(named).collect()
    }

    /// What must not change: each object's uid, and each workload's pod template.
    fn identities(&self) -> BTreeMap<String, [Value; 2]> {
        let identity = |it: Value| [it["metadata"]["uid"].clone(), it["spec"]["template"].clone()];
        self.live().into_iter().map(|(name, object)| (name, identity(object))).collect()
    }

    fn publish(&self) {
        self.sandbox.run("render").exits(0);
        match self.source.starts_with("oci://") {
            true => drop(self.sandbox.run(&format!("push {}", self.source)).exits(0)),
            false => self.commit(),
        }
    }

    fn export(&self, flags: &str) -> Run {
        // `export` takes no `file://`, which no cluster could reach.
        let source = if self.source.starts_with("file://") { URL } else { &self.source };
        let mut run = self.sandbox.run(&format!("export argocd --source {source}{flags}")).exits(0);
        run.stdout = run.stdout.replace(source, &self.source);
        run
    }

    /// Replaces the Applications, has each sync, and waits for that.
    fn deliver(&self, flags: &str) {
        let printed = self.export(flags).stdout;
        // The controller may write to one between kubectl's read and its write.
        let replace = || self.argocd.cluster.kubectl_with("replace -f -", &printed);
        self.argocd.until("the replacement", || {
            let run = replace();
            assert!(run.code == 0 || run.stderr.contains("(Conflict)"), "{run}");
            run.code == 0
        });
        for application in objects(&printed) {
            let name = application["metadata"]["name"].as_str().unwrap();
            let sync = format!("app sync {name} --async");
            self.argocd.until("a free moment to sync", || self.argocd.run(&sync).code == 0);
            self.argocd.until("the sync", || {
                let live = self.argocd.cluster.get(&format!("application {name}")).unwrap();
                let state = &live["status"]["operationState"];
                state["phase"] == "Succeeded"
                    && state["syncResult"]["source"] == live["spec"]["source"]
            });
        }
    }

    fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.sandbox.read(path);
        assert!(text.contains(from), "{text}");
        self.sandbox.write(path, text.replacen(from, to, 1));
    }

    fn cut_over(&self) {
        let (argocd, name) = (self.argocd, self.name);
        argocd.until("the first sync", || self.live().len() == 7);
        let before = self.identities();

        self.sandbox.run("init").exits(0);
        let told = self.export("").says("automated pruning is off").stderr;
        let overlay = told.lines().skip_while(|line| *line != "overlay:").take(5);
        let overlay: String = overlay.map(|line| format!("    {line}\n")).collect();
        self.sandbox.write("drench.yaml", self.sandbox.read("drench.yaml") + &overlay);
        self.publish();

        argocd.run(&format!("app set {name}-root --sync-policy none")).exits(0);
        self.kubectl(&format!("delete applicationset {name}-stalls --cascade=orphan"), "");
        self.deliver(" --handover");
        assert_eq!(self.identities(), before);
        self.deliver("");
        assert_eq!(self.identities(), before);

        // With an artifact, nothing is committed, so the change can only come through the tree.
        self.edit("stalls/cart/kustomization.yaml", "'1.0'", "'2.0'");
        self.edit("web/values.yaml", "extras: true", "extras: false");
        self.publish();
        argocd.until("the change and the removal", || {
            let live = self.live();
            let image =
                &live["Deployment/cart"]["spec"]["template"]["spec"]["containers"][0]["image"];
            image == "registry.example/stall:2.0" && !live.contains_key("ConfigMap/menu")
        });
        let (mut expected, mut after) = (before, self.identities());
        expected.remove("ConfigMap/menu");
        for side in [&mut expected, &mut after] {
            side.get_mut("Deployment/cart").unwrap()[1] = Value::Null;
        }
        assert_eq!(after, expected, "ConfigMap/recipes, which Helm keeps, must stay too");
    }
}

/// The collector learns of new kinds only every half minute. Until then `--cascade=orphan` would
/// leave the Applications their owner, and they would be collected later.
fn await_garbage_collector(argocd: &ArgoCd) {
    let probe = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: probe
  ownerReferences:
    - {apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: gone, uid: gone}
spec: {project: default, destination: {name: in-cluster}}
";
    argocd.cluster.kubectl_with("create -f -", probe).exits(0);
    argocd.until("the garbage collector", || argocd.cluster.get("application probe").is_none());
}

#[test]
#[ignore = "needs argo, docker-registry"]
fn the_cut_over_replaces_no_object_and_then_changes_arrive_from_git_and_from_a_registry() {
    ArgoCd::around(&["--sync"], |argocd| {
        let host = &Registry::open().host;
        let repository = format!(
            "apiVersion: v1
kind: Secret
metadata: {{name: registry, labels: {{argocd.argoproj.io/secret-type: repository}}}}
stringData: {{url: 'oci://{host}/artifact', type: oci, insecureOCIForceHttp: 'true'}}
"
        );
        argocd.cluster.kubectl_with("create -f -", &repository).exits(0);
        await_garbage_collector(argocd);
        std::thread::scope(|scope| {
            scope.spawn(|| Shop::open(argocd, "branch", None).cut_over());
            scope.spawn(|| Shop::open(argocd, "artifact", Some(host)).cut_over());
        });
    });
}
