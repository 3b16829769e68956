//! Whatever is read here, libyaml reads the same way.

use std::path::Path;

use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::yaml::reads_as_in_libyaml as compare;

#[test]
fn a_final_end_marker_needs_no_libyaml() {
    for text in ["a: 1\n...\n", "a:\n\n- b: c\n\n...\n", "a: |\n  b\n...\n", "a\n---\nb\n...\n"] {
        assert!(compare(text), "{text:?}");
    }
}

/// Set `DRENCH_YAML_CASES` for a longer run.
#[test]
fn random_lines_read_as_in_libyaml() {
    let heads = [
        "",
        "k:\n",
        "k: x\n",
        "k: |\n",
        "k: >\n",
        "k:\n  l:\n",
        "k:\n- l: 'x\n",
        "k: \"\n",
        "k: [\n",
        "- {\n",
    ];
    let starts = [
        "a: ", "b : ", "c:", "1:", "- ", "-", "- e: ", "- - ", "'f': ", "\"g\":", "", "", "", "# ",
    ];
    let ends = [
        "",
        "",
        "",
        "x",
        "x",
        "x y",
        "x: y",
        "x:",
        ":x",
        "x:y",
        "x #c",
        "x#c: ",
        "#c",
        "|",
        ">",
        ">-",
        "|2",
        "|+",
        ">1+",
        "|-+",
        "| #c",
        "|#",
        "'x'",
        "'x",
        "x'",
        "'x''",
        "''",
        "\"x\"",
        "\"x\\",
        "x\"",
        "\\ ",
        "\\n",
        "\\u00e9",
        "\"\\q\"",
        "\"x\"y",
        "[]",
        "{}",
        "[a, 'b']",
        "{a: b}",
        "{\"a\":1}",
        "{a:b}",
        "[a:]",
        "[a b",
        "[",
        "{",
        "]",
        "}",
        ",",
        ":",
        "-",
        "- x",
        "-x",
        "? x",
        "?",
        "&a",
        "*a",
        "<<: {}",
        "@",
        "%",
        "---",
        "...",
        "é",
        "\u{a0}",
        "\u{85}",
        "\t",
        " ",
        "   ",
        "~",
        "0x1",
    ];
    let cases = std::env::var("DRENCH_YAML_CASES").map_or(60_000, |cases| cases.parse().unwrap());
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut pick = |all: &[&'static str]| all[random.next_u32() as usize % all.len()];
    let mut read = 0;
    for case in 0..cases {
        let mut text = pick(&heads).to_owned();
        for _ in 0..=case % 4 {
            text.extend([
                pick(&["", "", " ", "  ", "  ", "   ", "    "]),
                pick(&starts),
                pick(&ends),
            ]);
            text.extend([
                if case % 3 == 0 { pick(&ends) } else { "" },
                pick(&["\n", "\n", "\n", "\n\n", ""]),
            ]);
        }
        read += usize::from(compare(&text));
        if case % 8 == 0 {
            compare(&(text + "...\n"));
        }
    }
    assert!(read > cases / 10, "{read}");
}

/// Set `DRENCH_YAML_DIR` to compare the files of another directory.
#[test]
fn real_files_read_as_in_libyaml() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("golden");
    let dir = std::env::var_os("DRENCH_YAML_DIR").map_or(own, Into::into);
    let texts = walkdir::WalkDir::new(dir)
        .into_iter()
        .flat_map(|entry| std::fs::read_to_string(entry.unwrap().path()));
    let read = texts.filter(|text| compare(text)).count();
    eprintln!("{read} files");
    assert!(read > 100, "{read}");
}
