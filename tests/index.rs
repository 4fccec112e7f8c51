//! The index only narrows: it finds every pattern that matches, and few that do not.

use std::collections::BTreeSet;

use apx::action::{Place, wildcard};
use apx::policy::{PatternKind, Policy};

/// Every two of `pieces` with `joint` between them.
fn pairs(pieces: &[&str], joint: &str) -> Vec<String> {
    pieces.iter().flat_map(|one| pieces.iter().map(move |other| format!("{one}{joint}{other}"))).collect()
}

fn found(look: impl FnOnce(&mut dyn FnMut(usize))) -> BTreeSet<usize> {
    let mut found = BTreeSet::new();
    look(&mut |id| _ = found.insert(id));
    found
}

#[test]
fn every_pattern_that_matches_is_found() {
    let globs = ["ab", "abcd", "*", "ab*", "*cd", "a*d", "*b*", "abcd*", "*abcd"];
    let rules = [
        ("deny tool \"#\"", "_"),
        ("deny mcp \"#\"", "/"),
        ("deny fetch \"#\"", "."),
        ("deny read \"/#\"", "/"),
        ("deny read \"**/#\"", "/"),
    ];
    let lines = rules
        .iter()
        .flat_map(|(rule, joint)| pairs(&globs, joint).into_iter().map(|it| rule.replace('#', &it)));
    let policy = Policy::from_text("policy.apxp", &lines.collect::<Vec<_>>().join("\n")).unwrap();
    let (index, place, mut matches) = (&policy.index, Place::imaginary(), 0);
    for name in pairs(&["ab", "abcd", "xabcd", "abx", "ab#cd", "ab#x#abcd"], "#") {
        let [tool, mcp, host] = ["_", "/", "."].map(|joint| name.replace('#', joint));
        let path = format!("/{mcp}");
        let found = found(|mut add| {
            index.for_tool(&tool, &mut add);
            index.for_mcp(&mcp, &mut add);
            index.for_host(&host, &mut add);
            index.for_path(&path, &mut add);
        });
        for (id, pattern) in policy.patterns.iter().enumerate() {
            let is_match = match &pattern.kind {
                PatternKind::Tool(pattern) => wildcard::star(pattern, &tool),
                PatternKind::Mcp(pattern) => wildcard::star(pattern, &mcp),
                PatternKind::Host(pattern) => wildcard::star(&pattern.name, &host),
                PatternKind::Path(pattern) => pattern.covers(&place, &path, false),
                PatternKind::Run(_) => false,
            };
            assert!(!is_match || found.contains(&id), "{} for {name}", policy.text(pattern.at));
            matches += usize::from(is_match);
        }
    }
    assert!(matches > 1000);
}

#[test]
fn patterns_that_differ_only_near_a_star_are_told_apart() {
    let rule =
        |n| format!("allow mcp \"one/t{n}_*\"\nallow fetch \"h{n}.*.com\"\nproject \"~/code/p{n}\" {{}}\n");
    let index = Policy::from_text("policy.apxp", &(100..600).map(rule).collect::<String>()).unwrap().index;
    let counts = [
        found(|mut add| index.for_mcp("one/t300_get", &mut add)),
        found(|mut add| index.for_host("h300.example.com", &mut add)),
        found(|mut add| index.for_project("/home/user/code/p300", &mut add)),
    ];
    assert!(counts.iter().all(|found| (1..5).contains(&found.len())), "{counts:?}");
}
