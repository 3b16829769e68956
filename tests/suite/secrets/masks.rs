//! Credentials that an expression or a parser has moved away from their names.

use super::*;

#[test]
fn a_var_that_is_made_of_a_credential_is_masked() {
    let vars = "vars: {login: 'me/{{ vars.token }}', loud: '{{ vars.token | upper }}', host: 'db.{{ env }}'}
  environments: {dev: {vars: {token: hunter}}, prod: {vars: {token: hunter42x}}}";
    let sandbox = project("shop", vars, "");
    let run = |command: &str| {
        let run = discreetly(&mut sandbox.command(command)).exits(0);
        assert!(!run.stdout.contains("HUNTER"), "{run}");
        run
    };
    run("vars").prints("me/***").prints("db.prod");
    run("promote prod dev --var login loud --format json").prints("me/(hidden new)");
    run("vars -e dev --format json");
    sandbox.run("vars --show-secrets").prints("me/hunter42x");
}

#[test]
fn an_error_quotes_no_piece_of_a_credential() {
    let app = "    - {name: app, type: kustomize, path: app}";
    for source in
        ["files: [token=hunter]", "literals: [a=b, 'token:hunter']", "literals: [pin hunter]"]
    {
        let sandbox = project("shop", "", app);
        sandbox
            .write("app/kustomization.yaml", format!("configMapGenerator:\n- name: a\n  {source}"));
        discreetly(&mut sandbox.command("check")).exits(2);
    }
    let with = |value: &str| project("shop", &format!("vars: {{token: '{value}'}}"), "");
    discreetly(&mut with("x{{hunter}}y").command("check")).exits(2).says("`***` is not defined");
    with("x{{ vars.missing }}").run("check").exits(2).says("`vars.missing` is not defined");
}
