//! What `pull` does to its directory.

use std::os::unix::fs::MetadataExt;

use super::*;

#[test]
fn a_directory_is_replaced_whole_and_loses_nothing_of_the_users() {
    let sandbox = shop();
    let pull =
        |flags: &str| sandbox.run(&format!("pull oci-layout://store:dev -o out/dev {flags}"));
    let pushed = sandbox.run("push oci-layout://store").exits(0);
    assert_eq!(
        parse(pull("--format json").exits(0).stdout.as_bytes())["digest"],
        digest_in(&pushed, "dev")
    );
    assert_eq!(sandbox.snapshot("out/dev"), sandbox.snapshot("rendered/dev"));
    let inode = || sandbox.path("out/dev").metadata().unwrap().ino();
    let before = inode();
    pull("").exits(0);
    assert_eq!(inode(), before);

    sandbox.write("dev.yaml", objects("kale").replace("name: menu", "name: card"));
    sandbox.run("render").exits(0);
    sandbox.run("push oci-layout://store").exits(0);
    sandbox.write("out/dev/web/OWNERS", "bakers\n");
    sandbox.write("out/dev/web/shop/configmap_menu.yaml", "edited");
    sandbox.write("out/dev/extra.yaml", "mine");
    let edited = sandbox.snapshot("out");
    pull("").exits(2).says("would lose hand edits").says("`--force`");
    pull("--force").exits(2).says("does not list `extra.yaml`");
    assert_eq!(sandbox.snapshot("out"), edited);

    std::fs::remove_file(sandbox.path("out/dev/extra.yaml")).unwrap();
    sandbox.write("out/.drench-pull-killed/new/web/shop/half.yaml", "");
    std::fs::create_dir_all(sandbox.path("out/dev/.git/refs")).unwrap();
    pull("--force").exits(0);
    assert!(sandbox.path("out/dev/.git/refs").is_dir());
    let mut expected = sandbox.snapshot("rendered/dev");
    expected.insert("web/OWNERS".into(), "bakers\n".into());
    assert_eq!(sandbox.snapshot("out/dev"), expected);
    assert_eq!(sandbox.path("out").read_dir().unwrap().count(), 1);
}

#[test]
fn other_directories_are_left_alone() {
    let sandbox = shop();
    sandbox.run("push oci-layout://store").exits(0);
    let before = sandbox.snapshot("");
    for (output, message) in [
        ("rendered", "has files, and no `drench.index`"),
        (".", "cannot hold the working directory"),
        ("dev.yaml", "cannot read `dev.yaml`"),
    ] {
        sandbox
            .run(&format!("pull oci-layout://store:dev --force -o {output}"))
            .exits(2)
            .says(message);
    }
    assert_eq!(sandbox.snapshot(""), before);
}

#[test]
fn a_tag_is_read_once_and_a_digest_outlives_it() {
    let (sandbox, registry) = published();
    let (old, repository) =
        (sandbox.snapshot("rendered/dev"), format!("oci://{}/shop", registry.host));
    let digest = digest_in(&sandbox.run(&format!("pull {repository}:dev -o out")).exits(0), "dev");
    assert_eq!(
        registry.requests().iter().filter(|one| one.path.contains("/manifests/")).count(),
        1
    );
    serve_in(&sandbox, "dev", "kale");
    sandbox.run(&format!("push {repository}")).exits(0);
    sandbox.run(&format!("pull {repository}:dev@{digest} -o pinned")).exits(0);
    assert_eq!(sandbox.snapshot("pinned"), old);
}

#[test]
fn a_missing_tag_is_answered_with_those_that_exist() {
    let (sandbox, registry) = published();
    let repository = format!("oci://{}/shop", registry.host);
    sandbox.run(&format!("push {repository} --also-tag v1")).exits(0);
    sandbox.run(&format!("pull {repository}:prd -o out")).exits(2).says("did you mean `prod`?");
    sandbox
        .run(&format!("pull {repository} -o out"))
        .exits(2)
        .says("use one of `dev`, `dev-v1`, `prod`, `prod-v1`");
    sandbox
        .run(&format!("pull {repository}s:dev -o out"))
        .exits(2)
        .says("check the repository's name");
    sandbox.run("pull oci-layout://nowhere:dev -o out").exits(2).says("is no OCI layout");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_damaged_layout_is_refused_and_a_push_repairs_it() {
    let sandbox = shop();
    let digest = digest_in(&sandbox.run("push oci-layout://store").exits(0), "dev");
    let blob = |digest: &str| format!("store/blobs/{}", digest.replace(':', "/"));
    let manifest = parse(sandbox.read(&blob(&digest)).as_bytes());
    for damaged in [manifest["layers"][0]["digest"].as_str().unwrap(), &digest] {
        sandbox.write(&blob(damaged), "{}");
        sandbox
            .run("pull oci-layout://store:dev -o out")
            .exits(2)
            .says("does not match its digest");
        sandbox.run("push oci-layout://store").exits(0);
        sandbox.run("pull oci-layout://store:dev -o out").exits(0);
    }
}

#[test]
fn what_is_kept_keeps_its_mode_and_time() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = shop();
    sandbox.run("push oci-layout://store").exits(0);
    sandbox.run("pull oci-layout://store:dev -o out").exits(0);
    sandbox.write("out/keys/age.txt", "mine");
    let modes =
        [("out", 0o750), ("out/web", 0o710), ("out/keys", 0o700), ("out/keys/age.txt", 0o400)];
    for (path, mode) in modes {
        std::fs::set_permissions(sandbox.path(path), PermissionsExt::from_mode(mode)).unwrap();
    }
    let about = |path| sandbox.path(path).metadata().unwrap();
    let written = about("out/keys/age.txt").modified().unwrap();
    sandbox.run("pull oci-layout://store:prod -o out").exits(0);
    assert_eq!(modes.map(|(path, _)| (path, about(path).mode() & 0o777)), modes);
    assert_eq!(about("out/keys/age.txt").modified().unwrap(), written);
}
