//! What the manual says is true.

use std::fs;

use serde_json::Value;

use crate::harness::{Case, Run, Sandbox, repository};

fn page(name: &str) -> String {
    fs::read_to_string(repository(name)).unwrap()
}

/// The page as it would be with the real output under each `$` line. A block with a title is a file.
fn replayed(text: &str, sandbox: &Sandbox) -> String {
    let replay = |(at, block): (usize, &str)| {
        let (info, body) = block.split_once('\n').filter(|_| at % 2 == 1).unwrap_or_default();
        if let Some((_, path)) = info.split_once("title=") {
            sandbox.write(path.trim_matches('"'), body);
        }
        if info != "console" {
            return block.to_owned();
        }
        let commands = body.lines().filter_map(|line| line.strip_prefix("$ "));
        commands.fold(format!("{info}\n"), |block, command| {
            let Run { stdout, stderr, .. } = match command.split_once(' ').unwrap() {
                ("drench", arguments) => sandbox.run(arguments),
                (program, arguments) => Run::of(&mut sandbox.program(program, arguments)),
            };
            format!("{block}{}\n", format!("$ {command}\n{stderr}{stdout}").trim_end())
        })
    };
    text.split("```").enumerate().map(replay).collect::<Vec<_>>().join("```")
}

fn assert_transcript_is_real(name: &str, sandbox: &Sandbox) {
    let text = page(name);
    let real = replayed(&text, sandbox);
    if std::env::var_os("UPDATE_GOLDENS").is_some() {
        return fs::write(repository(name), real).unwrap();
    }
    assert!(text.contains("$ drench render"));
    assert_eq!(real, text);
}

#[test]
fn the_tutorial_is_its_own_golden_transcript() {
    assert_transcript_is_real("docs/start/tutorial.md", &Sandbox::new());
}

#[test]
fn the_readme_is_its_own_golden_transcript() {
    assert_transcript_is_real("README.md", &Case::named("projects", "shop").sandbox());
}

/// The Markdown files in a folder of the repository and below it, as paths from the repository's root.
fn pages_in(folder: &str) -> Vec<String> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(repository(folder)).unwrap() {
        let path = format!("{folder}/{}", entry.unwrap().file_name().to_str().unwrap());
        if repository(&path).is_dir() {
            pages.extend(pages_in(&path));
        } else if path.ends_with(".md") {
            pages.push(path);
        }
    }
    pages
}

#[test]
fn the_index_links_every_page() {
    let index = page("docs/README.md");
    let mut missing = pages_in("docs");
    missing.retain(|name| !index.contains(&format!("({})", &name["docs/".len()..])));
    assert_eq!(missing, ["docs/README.md"]);
}

#[test]
fn few_pages_are_at_the_top() {
    let mut top = pages_in("docs");
    top.retain(|name| name.matches('/').count() == 1);
    assert!(top.len() <= 6, "{top:#?}");
}

/// cargo refuses to choose between it and the package in `fuzz/`.
#[test]
fn the_workflows_name_the_package_that_they_install() {
    let files = fs::read_dir(repository("docs/ci")).unwrap();
    let text: String =
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let installs: Vec<_> = text.lines().filter(|line| line.contains(" --git ")).collect();
    assert!(!installs.is_empty());
    assert!(installs.iter().all(|line| line.ends_with(" drench")), "{installs:#?}");
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    heading.trim().to_lowercase().chars().filter(kept).collect::<String>().replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let others = ["README.md", "CHANGELOG.md", "fuzz/README.md"].map(String::from);
    let mut broken = Vec::new();
    for name in pages_in("docs").into_iter().chain(others) {
        for found in link.captures_iter(&page(&name)) {
            let path = match &found[1] {
                "" => repository(&name),
                other => repository(&name).parent().unwrap().join(other),
            };
            let has_heading = |wanted: regex::Match| {
                let text = fs::read_to_string(&path).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                headings.any(|line| anchor(line.trim_start_matches('#')) == wanted.as_str())
            };
            if !path.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{name}: {}", &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

fn field_names(schema: &Value, names: &mut Vec<String>) {
    let fields = schema.get("properties").and_then(Value::as_object);
    names.extend(fields.into_iter().flat_map(|fields| fields.keys().cloned()));
    let children = schema.as_object().into_iter().flat_map(|map| map.values());
    for child in children.chain(schema.as_array().into_iter().flatten()) {
        field_names(child, names);
    }
}

#[test]
fn every_field_of_the_schemas_is_in_the_manual() {
    let manual: String = pages_in("docs").iter().map(|name| page(name)).collect();
    let mut names = Vec::new();
    for schema in ["schemas/drench.schema.json", "schemas/drench.hint.schema.json"] {
        field_names(&serde_json::from_str(&page(schema)).unwrap(), &mut names);
    }
    assert!(names.len() > 50);
    let is_named = |name: &String| {
        ["`_`", "`_: ", "._`", "`_.", "._."]
            .iter()
            .any(|form| manual.contains(&form.replace('_', name)))
    };
    names.retain(|name| !is_named(name));
    assert_eq!(names, [""; 0]);
}
