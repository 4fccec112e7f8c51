//! The manual says what the product does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Scratch;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files(folder: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = paths.flat_map(|path| match path.extension() {
        _ if path.is_dir() => files(&path, extension),
        Some(it) if it == extension => vec![(path.clone(), fs::read_to_string(path).unwrap())],
        _ => Vec::new(),
    });
    found.collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let readme = Path::new(ROOT).join("README.md");
    files(&Path::new(ROOT).join("docs"), "md")
        .into_iter()
        .chain([(readme.clone(), fs::read_to_string(readme).unwrap())])
        .collect()
}

pub fn fences<'t>(text: &'t str, language: &str) -> Vec<&'t str> {
    text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

#[test]
fn every_policy_passes_check_and_its_own_tests() {
    let (scratch, mut count) = (Scratch::new(), 0);
    for (page, text) in pages() {
        for policy in fences(&text, "apxp") {
            let done = scratch.policy(policy).run("policy check");
            assert!(done.code == 0 && done.stderr.is_empty(), "{}:\n{}", page.display(), done.stderr);
            if policy.contains("expect ") {
                scratch.run("policy test").exits(0);
            }
            count += 1;
        }
    }
    assert!(count > 10);
}

#[test]
fn the_catalog_entries_in_the_docs_pass_check() {
    let scratch = Scratch::new();
    for entries in fences(include_str!("../docs/catalog.md"), "toml") {
        scratch.write("entries.toml", entries).run("policy check entries.toml").ok();
    }
}

#[test]
fn the_readme_shows_real_output() {
    let (readme, scratch) = (include_str!("../README.md"), Scratch::new());
    let explanation = scratch.apx(&["policy", "explain", "rm -rf build"]).run().ok().stdout;
    assert!(readme.contains(&explanation), "{explanation}");
    let diagnostic =
        scratch.policy("agent reviewer { autonomy permissive }").run("policy check").exits(1).stderr;
    assert!(readme.contains(diagnostic.trim_end()), "{diagnostic}");
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    for (page, text) in pages() {
        for target in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.is_empty() && !target.contains(':'))
        {
            assert!(page.parent().unwrap().join(target).exists(), "{} links to {target}", page.display());
        }
        let name = page.strip_prefix(ROOT).unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || include_str!("../README.md").contains(&format!("]({name})")),
            "the README lacks {name}"
        );
    }
}

#[test]
fn every_diagnostic_code_is_listed() {
    let (page, mut count) = (include_str!("../docs/diagnostics.md"), 0);
    for (path, text) in files(&Path::new(ROOT).join("src"), "rs") {
        for call in [
            "error(",
            "warning(",
            "warn(",
            "unknown(",
            "suggest(",
            "unknown_mode(",
            "unknown_name(",
            "about(path,",
            "about(&path,",
        ] {
            let codes = text
                .split(call)
                .skip(1)
                .filter_map(|rest| rest.trim_start().strip_prefix('"')?.split('"').next());
            for code in codes.filter(|code| {
                code.contains('-') && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
            }) {
                assert!(
                    page.contains(&format!("`{code}`"))
                        || text.contains(&format!("Check::passed(\"{code}\"")),
                    "{code} of {} is not in docs/diagnostics.md",
                    path.display()
                );
                count += 1;
            }
        }
    }
    assert!(count > 40);
}

#[test]
fn each_folder_imports_only_from_those_above_it_and_the_core_does_no_io() {
    let layers: [&[&str]; 8] = [
        &["action"],
        &["syntax"],
        &["policy"],
        &["eval"],
        &["analysis"],
        &["machine"],
        &["agent", "hook", "mcp", "lsp"],
        &["cli"],
    ];
    for (depth, folder) in
        layers.iter().enumerate().flat_map(|(depth, layer)| layer.iter().map(move |folder| (depth, *folder)))
    {
        let forbidden = layers[depth..]
            .iter()
            .flat_map(|layer| layer.iter())
            .filter(|other| **other != folder && (folder, **other) != ("agent", "mcp"));
        let mut forbidden: Vec<String> = forbidden.map(|other| format!("crate::{other}::")).collect();
        forbidden.extend(
            ["std::fs", "std::env", "std::process", "std::io"]
                .map(String::from)
                .into_iter()
                .filter(|_| depth < 5),
        );
        for (path, text) in files(&Path::new(ROOT).join("src").join(folder), "rs") {
            assert_eq!(forbidden.iter().find(|import| text.contains(*import)), None, "in {}", path.display());
        }
    }
}
