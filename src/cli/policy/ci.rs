//! Findings as a CI service takes them: GitHub's workflow commands, and SARIF.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{self, Path, PathBuf};

use serde_json::{Value, json};

use crate::finding::{Finding, Span};
use crate::machine::files::real_path;
use crate::text::{printable, shortened};

/// Characters of a message, which may quote input of any length.
const MESSAGE: usize = 1000;

/// The checkout whose files the findings are about.
pub struct Repository(PathBuf);

/// Lines and columns from 1. Columns count characters, and the last is one past the end.
struct Region {
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

impl Repository {
    /// The nearest folder upward with `.git`. A checkout that was unpacked from an archive has none, so then `folder`.
    pub fn around(folder: &Path) -> Self {
        let folder = real_path(folder);
        Self(folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(&folder).to_owned())
    }

    /// One workflow command for each finding.
    pub fn annotations(&self, findings: &[Finding]) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let mut text = String::new();
        for finding in findings {
            let mut place = format!("file={}", property(&printable(&self.path(finding).to_string_lossy())));
            if let Some(Region { line, column, end_line, end_column }) = Region::of(finding) {
                _ = write!(place, ",line={line},endLine={end_line}");
                // GitHub takes columns only within one line.
                if line == end_line {
                    _ = write!(place, ",col={column},endColumn={end_column}");
                }
            }
            _ = writeln!(
                text,
                "::{} {place},title={}::{}",
                level(finding),
                finding.code,
                data(&message(finding))
            );
        }
        text
    }

    /// A SARIF 2.1.0 log with one run.
    pub fn sarif(&self, findings: &[Finding]) -> Value {
        let codes: BTreeSet<&str> = findings.iter().map(|finding| finding.code).collect();
        let rules = codes
            .iter()
            .map(|code| json!({"id": code, "shortDescription": {"text": code.replace('-', " ")}}));
        let results = findings.iter().map(|finding| {
            let mut location = json!({"artifactLocation": {"uri": uri(&self.path(finding))}});
            if let Some(Region { line, column, end_line, end_column }) = Region::of(finding) {
                location["region"] =
                    json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column});
            }
            // In SARIF, `[a](b)` is a link and `{0}` a placeholder.
            let text = message(finding).replace('{', "{{").replace('}', "}}").replace("](", "] (");
            json!({"ruleId": finding.code, "level": level(finding), "message": {"text": text}, "locations": [{"physicalLocation": location}]})
        });
        let driver =
            json!({"name": "apx", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()});
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results.collect::<Vec<_>>()}],
        })
    }

    /// A finding's file from the repository's root, or its absolute path if it lies outside.
    fn path(&self, finding: &Finding) -> PathBuf {
        let name = Path::new(&finding.source.name);
        let real = real_path(&path::absolute(name).unwrap_or_else(|_| name.to_owned()));
        match real.strip_prefix(&self.0) {
            Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
            Ok(rest) => rest.to_owned(),
            Err(_) => real,
        }
    }
}

impl Region {
    /// `None` for a finding about a file as a whole.
    fn of(finding: &Finding) -> Option<Self> {
        let (source, Span { start, end }) = (&finding.source, finding.span);
        let (line, column) = (source.line(start), source.column(start));
        (!source.text.is_empty()).then(|| Self {
            line,
            column,
            end_line: source.line(end),
            end_column: source.column(end),
        })
    }
}

fn level(finding: &Finding) -> &'static str {
    if finding.is_error() { "error" } else { "warning" }
}

fn message(finding: &Finding) -> String {
    let line = |text: &str| printable(&shortened(text, MESSAGE)).into_owned();
    let help =
        if finding.help.is_empty() { String::new() } else { format!("\nhelp: {}", line(&finding.help)) };
    line(&finding.message) + &help
}

fn uri(path: &Path) -> String {
    let mut uri = String::from(if path.is_absolute() { "file://" } else { "" });
    for byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(byte) => uri.push(char::from(*byte)),
            _ => _ = write!(uri, "%{byte:02X}"),
        }
    }
    uri
}
