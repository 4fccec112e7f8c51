//! Generated policies, sample commands and a scratch home.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use apx::{Gate, Home, Options};
use serde_json::Value;
use tempfile::TempDir;

use crate::Outcome;

/// Lines of the sorts that agents run, for when no file of real ones is given.
pub const LINES: [&str; 12] = [
    "ls -la src",
    "git status --short",
    "git log --oneline -20 | head -5",
    "cat src/main.rs | wc -l",
    "grep -n 'fn main' src/main.rs",
    "sed -n '10,60p' src/lib.rs",
    "cd api && cargo test --workspace 2>&1 | tail -20",
    "find . -name '*.rs' -not -path './target/*' | head",
    "git add -A && git commit -m 'Tidy the parser'",
    "python3 -m pytest -x tests/test_api.py",
    "rm -rf build",
    "curl -s https://example.com/status | jq .state",
];

/// The `command` of each line of a file of JSON lines.
pub fn lines_in(path: &str) -> Outcome<Vec<String>> {
    let command = |line: &str| {
        Ok(serde_json::from_str::<Value>(line)?["command"]
            .as_str()
            .ok_or("a line has no `command`")?
            .to_owned())
    };
    fs::read_to_string(path)?.lines().map(command).collect()
}

/// A policy of `count` rules of every kind, on programs and folders that real commands use too.
pub fn mixed_rules(count: usize) -> String {
    let rule = |n: usize| match n % 10 {
        0 => format!("allow run \"task{n} build\""),
        1 => format!("deny run \"git push origin release-{n}\""),
        2 => format!("allow run \"npm run script{n}\""),
        3 => format!("allow write \"./packages/p{n}/src\""),
        4 => format!("deny read \"~/private/area{n}\", \"*.secret{n}\""),
        5 => format!("allow fetch \"*.service{n}.example.com\""),
        6 => format!("allow mcp \"server{n}/search_*\" unless args.scope == \"all\""),
        7 => format!("agent helper{n} {{ deny write, exec }}"),
        8 => format!("ask run \"make deploy{n}\" because \"it ships\""),
        _ => format!("deny send when agent == \"intern{n}\""),
    };
    (0..count).map(|n| rule(n) + "\n").collect()
}

/// A throwaway home with a project.
pub struct Machine {
    _folder: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
}

impl Machine {
    pub fn new(policy: Option<&str>) -> Outcome<Self> {
        let folder = TempDir::new()?;
        let home = folder.path().canonicalize()?;
        let project = home.join("project");
        for made in [project.join(".git"), project.join("src"), home.join(".apx")] {
            fs::create_dir_all(made)?;
        }
        fs::write(project.join("src/main.rs"), "")?;
        policy.map(|policy| fs::write(home.join(".apx/policy.apxp"), policy)).transpose()?;
        Ok(Self { _folder: folder, home, project })
    }

    pub fn gate(&self) -> Gate {
        Gate::open(Options::new(Home::of_user(&self.home), &self.project))
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(&self.project)
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", "/usr/bin:/bin");
        command
    }
}
