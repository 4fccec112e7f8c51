//! Findings as the editor shows them.

use std::collections::BTreeMap;
use std::sync::Arc;

use gen_lsp_types::{
    Code, Diagnostic, DiagnosticSeverity, DiagnosticTag, Message, PublishDiagnosticsParams, Range, Uri,
};

use super::lines::Lines;
use super::workspace::Workspace;
use crate::finding::Finding;
use crate::limits;
use crate::text::printable;

/// What the editor was last told about each file, by its URI.
#[derive(Default)]
pub(super) struct Published(BTreeMap<String, PublishDiagnosticsParams>);

impl Published {
    /// What the editor must be told after a check. That includes files which are used but not open.
    pub(super) fn update(&mut self, workspace: &Workspace) -> Vec<PublishDiagnosticsParams> {
        let empty = |uri: &Uri, version| PublishDiagnosticsParams {
            uri: uri.clone(),
            version,
            diagnostics: Vec::new(),
        };
        let mut now: BTreeMap<String, PublishDiagnosticsParams> = workspace
            .documents
            .iter()
            .map(|it| (it.uri.to_string(), empty(&it.uri, Some(it.version))))
            .collect();
        for checked in &workspace.checked {
            for findings in checked.findings.chunk_by(|one, other| Arc::ptr_eq(&one.source, &other.source)) {
                let source = &findings[0].source;
                let (own, lines) = (workspace.uri(&source.name), Lines::of(&source.text));
                // Two policies may share a file. An open one is shown as part of its own.
                let is_foreign = |uri: &Uri| workspace.view(uri).is_some() && !checked.members.contains(uri);
                let Some(uri) = own.as_ref().or(checked.members.first()).filter(|uri| !is_foreign(uri))
                else {
                    continue;
                };
                let shown = &mut now.entry(uri.to_string()).or_insert_with(|| empty(uri, None)).diagnostics;
                for finding in findings.iter().take(limits::EDITOR_FINDINGS - shown.len()) {
                    let diagnostic = match own {
                        Some(_) => diagnostic(finding, lines.range(finding.span)),
                        // A starter has no file to show it in.
                        None => {
                            let message = format!("in {}: {}", source.name, finding.message);
                            diagnostic(&Finding { message, ..finding.clone() }, Range::default())
                        }
                    };
                    if !shown.contains(&diagnostic) {
                        shown.push(diagnostic);
                    }
                }
            }
        }
        let gone =
            self.0.iter().filter(|(uri, _)| !now.contains_key(*uri)).map(|(_, old)| empty(&old.uri, None));
        let changed =
            now.iter().filter(|(uri, new)| self.0.get(*uri) != Some(new)).map(|(_, new)| new.clone());
        let news = gone.chain(changed).collect();
        self.0 = now;
        news
    }
}

pub(super) fn diagnostic(finding: &Finding, range: Range) -> Diagnostic {
    let help =
        if finding.help.is_empty() { String::new() } else { format!("\nhelp: {}", printable(&finding.help)) };
    Diagnostic {
        range,
        severity: Some(if finding.is_error() {
            DiagnosticSeverity::Error
        } else {
            DiagnosticSeverity::Warning
        }),
        code: Some(Code::String(finding.code.into())),
        source: Some("apx".into()),
        message: Message::String(format!("{finding}{help}")),
        tags: (finding.code == "unused-let").then(|| vec![DiagnosticTag::Unnecessary]),
        ..Diagnostic::default()
    }
}
