//! Judges calls through the library, for the tests that are tables of verdicts.

use apx::{Call, Gate, Options, Stage};

use crate::support::Scratch;

/// A call as the tables spell it: JSON, `tool: path-or-url`, or a shell line.
pub fn call(text: &str) -> Call {
    if text.starts_with("{\"") {
        return serde_json::from_str(text).unwrap();
    }
    match text.split_once(": ").filter(|(tool, _)| tool.contains('_') && !tool.contains(' ')) {
        Some((tool, url)) if tool.starts_with("http") => Call::new(tool).arg("url", url),
        Some((tool, path)) => Call::new(tool).arg("path", path),
        None => Call::shell(text),
    }
}

impl Scratch {
    pub fn policy(&self, text: &str) -> &Self {
        self.write("~/.apx/policy.apxp", text)
    }

    /// `total` with the risk gate off, where only the policy's own rules stop anything.
    pub fn unguarded(&self) -> &Self {
        self.configure(serde_json::json!({"permission_mode": "total", "security_risk": {"enabled": false}}))
    }

    pub fn options(&self) -> Options {
        Options::new(self.home.clone(), &self.project)
    }

    pub fn gate(&self) -> Gate {
        Gate::open(self.options())
    }

    /// Checks a table in which each line is a verdict and a call. `broken` is a denial for a fault; `⏎` is a line end.
    #[track_caller]
    pub fn expect(&self, table: &str) -> &Self {
        self.expect_with(self.options(), table)
    }

    #[track_caller]
    pub fn expect_with(&self, options: Options, table: &str) -> &Self {
        let (mut gate, mut wrong) = (Gate::open(options), Vec::new());
        for (wanted, text) in table.lines().filter_map(|line| line.trim().split_once(' ')) {
            let decision = gate.decide(&call(
                &text.trim().replace('⏎', "\n").replace("@PROJECT@", self.project.to_str().unwrap()),
            ));
            let got = if decision.gate == Stage::Error { "broken" } else { decision.verdict.name() };
            if got != wanted {
                wrong.push(format!("{text}: wanted {wanted}, got {got} ({})", decision.reason));
            }
        }
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
        self
    }
}
