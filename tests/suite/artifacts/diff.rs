//! `diff` against what is published, and the digests that it shows.

use super::*;

#[test]
fn the_base_is_what_was_pushed() {
    let (sandbox, registry) = (shop(), Server::registry());
    let repository = format!("oci://{}/shop", registry.host);
    let diff = |rest: &str| sandbox.run(&format!("diff --base {repository}{rest}"));
    let statuses = |rest: &str| {
        let json = parse(diff(&format!("{rest} --format json")).stdout.as_bytes());
        let environments = json["environments"].as_array().unwrap().iter();
        environments
            .map(|one| format!("{} {}", one["name"], one["status"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    diff("").exits(1).says("holds no rendered tree").says("`drench push`");
    sandbox.run(&format!("push {repository} -e dev --also-tag v1")).exits(0);
    assert_eq!(statuses(""), ["dev same", "prod added"]);
    sandbox.run(&format!("push {repository}")).exits(0);
    diff("").exits(0);

    serve_in(&sandbox, "dev", "kale");
    diff("").exits(1).prints("data.soup: leek → kale");
    diff(" -e prod").exits(0);
    assert_eq!(statuses(":dev-v1"), ["dev changed"]);
    diff(":dev-v1 -e prod").exits(2).says("is of `dev`");
    diff(":dev-v2").exits(2).says("has no `dev-v2`");
}

#[test]
fn a_registry_that_fails_never_reads_as_new_environments() {
    let (sandbox, broken) = (shop(), Server::start(|_| Reply::status(500)));
    let run = sandbox.run(&format!("diff --base oci://{}/shop --http-retries 0", broken.host));
    assert_eq!(run.exits(2).says("answered 500").stdout, "");
}

#[test]
fn the_digests_of_a_review_are_those_of_the_later_push() {
    let sandbox = shop();
    sandbox.write("dev.yaml", objects("kale"));
    let reviews = ["text", "markdown", "html", "json"]
        .map(|format| sandbox.run(&format!("diff --digests --format {format}")).exits(1).stdout);
    assert!(!sandbox.run("diff").exits(1).stdout.contains("sha256:"));
    sandbox.run("diff --digests -m web").exits(2).says("cannot be used with");
    sandbox.run("render").exits(0);
    let pushed = sandbox.run("push oci-layout://store").exits(0);
    let [text, markdown, html, json] = reviews;
    for (at, name) in ["dev", "prod"].into_iter().enumerate() {
        let digest = digest_in(&pushed, name);
        assert!(text.contains(&format!("  {name:4}  {digest}\n")), "{text}");
        assert!(markdown.contains(&format!("| `{name}` | `{digest}` |")), "{markdown}");
        assert!(html.contains(&format!("[\"{name}\",\"{digest}\"]")));
        assert_eq!(parse(json.as_bytes())["environments"][at]["digest"], digest);
    }
    let schema = std::fs::read(crate::harness::repository("schemas/diff.schema.json")).unwrap();
    assert!(jsonschema::is_valid(&parse(&schema), &parse(json.as_bytes())));
}
