//! What the output cannot show: origins, and how often files are read.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Finish, Kustomizations, Options};
use crate::diagnostic::Origin;
use crate::inputs::{FileType, Files, Inputs, Memory};
use crate::kube::manifest::Resource;
use crate::kube::transform::field_path;
use crate::yaml::Node;

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - name: web
        image: web
        args: [--listen, $(PORT)]
        envFrom:
        - configMapRef: {name: menu}
        env:
        - {name: MODE, value: base}
        - {name: DISH, value: ''}
";
const BASE: &str = "\
resources: [web.yaml]
configMapGenerator:
- name: menu
  envs: [menu.env]
  literals:
  - PORT=80
";
const OVERLAY: &str = "\
resources: [../base]
components: [../shared]
namespace: shop
namePrefix: eu-
labels:
- pairs:
    region: eu
images:
- name: web
  newTag: v2
replicas:
- name: web
  count: 3
patches:
- target: {kind: Deployment}
  patch: |
    - op: add
      path: /spec/paused
      value: true
replacements:
- source: {kind: ConfigMap, fieldPath: data.DISH}
  targets:
  - select: {kind: Deployment}
    fieldPaths: ['spec.template.spec.containers.0.env.[name=DISH].value']
vars:
- {name: PORT, objref: {apiVersion: v1, kind: ConfigMap, name: menu}, fieldref: {fieldPath: data.PORT}}
";
const MODE: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
      - name: web
        env:
        - {name: MODE, value: live}
";

fn shop() -> Memory {
    let mut memory = Memory::default();
    memory.insert("base/web.yaml", DEPLOYMENT);
    memory.insert("base/menu.env", "# today\nDISH=rye\n");
    memory.insert("base/kustomization.yaml", BASE);
    memory.insert("shared/kustomization.yaml", "kind: Component\npatches: [{path: mode.yaml}]\n");
    memory.insert("shared/mode.yaml", MODE);
    for region in ["eu", "us", "ap"] {
        memory.insert(
            format!("{region}/kustomization.yaml"),
            OVERLAY.replace("eu-", &format!("{region}-")),
        );
    }
    memory
}

fn build(files: &Files, roots: &[&str]) -> Vec<Vec<Resource>> {
    let roots: Vec<PathBuf> = roots.iter().map(PathBuf::from).collect();
    let loaded = Kustomizations::load(files, Options::default(), &roots);
    roots
        .iter()
        .map(|root| loaded.build(root, Origin::UNKNOWN, Finish::default()).unwrap().resources)
        .collect()
}

#[test]
fn each_field_knows_the_line_that_set_it() {
    let files = Files::new(shop(), "/".into());
    let built = build(&files, &["/eu"]).remove(0);
    let deployment = built.iter().find(|resource| resource.kind() == "Deployment").unwrap();
    let expected = [
        ("kind", "base/web.yaml:2"),
        ("metadata.name", "eu/kustomization.yaml:4"),
        ("metadata.namespace", "eu/kustomization.yaml:3"),
        ("metadata.labels.region", "eu/kustomization.yaml:7"),
        ("spec.replicas", "eu/kustomization.yaml:13"),
        ("spec.paused", "eu/kustomization.yaml:19"),
        ("POD.image", "eu/kustomization.yaml:10"),
        ("POD.args.0", "base/web.yaml:12"),
        ("POD.args.1", "base/kustomization.yaml:6"),
        ("POD.env.[name=MODE].value", "shared/mode.yaml:10"),
        ("POD.env.[name=DISH].value", "base/menu.env:2"),
        ("POD.envFrom.0.configMapRef.name", "eu/kustomization.yaml:4"),
    ];
    for (path, line) in expected {
        let parts = field_path::split(&path.replace("POD", "spec.template.spec.containers.0"));
        let field = field_path::lookup(
            &deployment.root,
            &field_path::parse(parts, Origin::UNKNOWN).unwrap(),
        );
        assert_eq!(
            files.sources.locate(field.unwrap().unwrap().origin).unwrap().to_string(),
            line,
            "{path}"
        );
    }
    fn all_known(node: &Node) -> bool {
        node.origin.is_known()
            && node.entries().iter().all(|entry| entry.key.origin.is_known())
            && node.children().all(all_known)
    }
    assert!(built.iter().all(|resource| all_known(&resource.root)));
}

#[test]
fn a_shared_base_gives_what_an_unshared_one_does() {
    let files = Files::new(shop(), "/".into());
    let roots = ["/eu", "/us", "/base", "/ap", "/eu"];
    let trees = |resources: &[Resource]| {
        resources.iter().map(|resource| resource.root.clone()).collect::<Vec<_>>()
    };
    for (root, shared) in roots.iter().zip(build(&files, &roots)) {
        assert_eq!(trees(&shared), trees(&build(&files, &[root])[0]), "{root}");
    }
}

struct Counting(Memory, Arc<Mutex<Vec<PathBuf>>>);

impl Inputs for Counting {
    fn file_type(&self, path: &Path) -> io::Result<FileType> {
        self.0.file_type(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.1.lock().unwrap().push(path.to_owned());
        self.0.read(path)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        self.0.list(dir)
    }
}

#[test]
fn each_file_is_read_once() {
    let reads = Arc::default();
    build(&Files::new(Counting(shop(), Arc::clone(&reads)), "/".into()), &["/eu", "/us", "/ap"]);
    let mut reads = reads.lock().unwrap().clone();
    assert_eq!(reads.len(), 8);
    reads.sort();
    reads.dedup();
    assert_eq!(reads.len(), 8);
}

fn build_with(fields: &str) -> crate::diagnostic::Result<Node> {
    let mut memory = Memory::default();
    memory.insert("menu.yaml", "{kind: Menu, metadata: {name: m}, dishes: [{bread: rye}]}");
    memory.insert("kustomization.yaml", format!("resources: [menu.yaml]\n{fields}"));
    let (files, roots) = (Files::new(memory, "/".into()), [PathBuf::from("/")]);
    let loaded = Kustomizations::load(&files, Options::default(), &roots);
    Ok(loaded.build(&roots[0], Origin::UNKNOWN, Finish::default())?.resources.remove(0).root)
}

#[test]
fn a_replacement_may_overwrite_the_item_that_holds_its_source() {
    let menu = build_with(
        "replacements:
- source: {name: m, fieldPath: dishes.0.bread}
  targets: [{select: {name: m}, fieldPaths: ['dishes.[=rye].bread']}]",
    );
    let menu = menu.unwrap();
    assert_eq!(menu.get("dishes").unwrap().items(), [Node::string("rye", Origin::UNKNOWN)]);
}

#[test]
fn a_value_is_not_added_at_a_path_too_deep_to_create() {
    let error = build_with(&format!(
        "transformers:
- |
  apiVersion: builtin
  kind: ValueAddTransformer
  metadata: {{name: v}}
  value: x
  targets: [{{fieldPath: {}}}]",
        "/a".repeat(100_000)
    ));
    assert_eq!(error.unwrap_err().message(), "the field path has more than 255 parts");
}
